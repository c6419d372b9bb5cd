//! Loops. A variable that a loop changes becomes a recurrence, and the body is run once for all
//! iterations. Which variables those are is learnt by running the body and undoing it.

use std::rc::Rc;

use super::Interpreter;
use super::flow::Mark;
use super::host::state::HostCheckpoint;
use super::store::Slot;
use super::value::{Arg, Handle, Key, Operand, Place, Ty, Value};
use crate::api::devices::MOST_SIZES;
use crate::ir::host::Action;
use crate::ir::kernel::{Counts, Kernel};
use crate::ir::program;
use crate::ir::term::{Departure, LoopId, Op, PathId, Reason, Term, fingerprint};
use crate::limits::MOST_TABLE_LAPS;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Loop, Stmt, StmtKind, UnaryOp, Variable};
use crate::syntax::visit::{self, Visit};

/// What to restore when a pass over a loop is undone.
struct Checkpoint {
    mark: Mark,
    cells: usize,
    journal: usize,
    kernels: usize,
    contexts: usize,
    host: HostCheckpoint,
    events: Option<Counts>,
    effects: usize,
}

/// The position of the last of these statements that holds a `goto` to the label.
pub fn last_jump_to(label: Symbol, stmts: &[Stmt]) -> Option<usize> {
    struct Finder(Symbol, bool);
    impl<'a> Visit<'a> for Finder {
        fn stmt(&mut self, stmt: &'a Stmt) {
            self.1 |= matches!(stmt.kind, StmtKind::Goto(target) if target.name == self.0);
            visit::walk_stmt(self, stmt);
        }
    }
    stmts.iter().rposition(|stmt| {
        let mut finder = Finder(label, false);
        finder.stmt(stmt);
        finder.1
    })
}

/// Whether some code holds a `break`.
pub fn breaks(stmt: &Stmt) -> bool {
    struct Finder(bool);
    impl<'a> Visit<'a> for Finder {
        fn stmt(&mut self, stmt: &'a Stmt) {
            self.0 |= matches!(stmt.kind, StmtKind::Break);
            visit::walk_stmt(self, stmt);
        }
    }
    let mut finder = Finder(false);
    finder.stmt(stmt);
    finder.0
}

fn plain_name(expr: &Expr) -> Option<Symbol> {
    if let ExprKind::Name(path) = &expr.kind { Some(path.unqualified()) } else { None }
}

/// The variable that an expression assigns, steps or takes the address of.
fn changed_name(expr: &Expr) -> Option<Symbol> {
    match &expr.kind {
        ExprKind::Assign(_, target, _) | ExprKind::Unary(_, target) => plain_name(target),
        _ => None,
    }
}

/// Whether a loop's body stores to an array at the counter, and whether it does more than arithmetic.
struct TableFinder {
    counter: Symbol,
    fills: bool,
    does_more: bool,
}

impl<'a> Visit<'a> for TableFinder {
    fn stmt(&mut self, stmt: &'a Stmt) {
        self.does_more |= match &stmt.kind {
            StmtKind::Expr(expr) => matches!(expr.kind, ExprKind::Call(..)),
            other => matches!(other, StmtKind::Loop(_) | StmtKind::ForEach { .. }),
        };
        visit::walk_stmt(self, stmt);
    }

    fn expr(&mut self, expr: &'a Expr) {
        self.does_more |= changed_name(expr) == Some(self.counter) || matches!(expr.kind, ExprKind::Lambda(_));
        if let ExprKind::Assign(_, target, _) = &expr.kind
            && let ExprKind::Index(_, index) = &target.kind
        {
            self.fills |= plain_name(index) == Some(self.counter);
        }
        visit::walk_expr(self, expr);
    }
}

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn plain_loop(&mut self, stmt: &'a Stmt, repeat: &'a Loop) {
        let env = self.context.env.clone();
        repeat.init.iter().for_each(|init| self.stmt(init));
        let condition = repeat.condition.as_ref();
        let never = condition.is_some_and(|test| matches!(test.kind, ExprKind::Int(0, _) | ExprKind::Bool(false)));
        if repeat.tests_last && never {
            self.unrolled(1, |this, _| this.loop_body(&repeat.body));
        } else if self.is_exact() && self.peel(repeat) {
            // Its test stayed constant to the end.
        } else if let Some(laps) = self.table_laps(repeat) {
            self.unrolled(laps, |this, _| {
                this.loop_body(&repeat.body);
                repeat.step.iter().for_each(|step| drop(this.operand(step)));
            });
        } else {
            let last = repeat.step.as_ref().or(condition).filter(|_| !repeat.tests_last);
            let header = match (last, condition) {
                (Some(last), _) => {
                    repeat.init.as_ref().map_or(condition.unwrap_or(last).loc, |init| init.loc).to(last.loc)
                }
                (None, Some(test)) => test.loc,
                (None, None) => Loc { site: stmt.loc.site.head(), spelling: stmt.loc.spelling.head() },
            };
            self.repeat(stmt, header, Departure::Break, &mut |this| {
                this.loop_test(condition.filter(|_| !repeat.tests_last));
                this.loop_body(&repeat.body);
                if this.path != PathId::DEAD {
                    repeat.step.iter().for_each(|step| drop(this.operand(step)));
                    this.loop_test(condition.filter(|_| repeat.tests_last));
                }
            });
        }
        self.context.env = env;
    }

    /// The number of iterations of a short host loop that fills a table. They are run one by one, since a recurrence
    /// would lose which element holds what.
    fn table_laps(&mut self, repeat: &'a Loop) -> Option<usize> {
        let (ExprKind::Binary(BinaryOp::Lt, counter, bound), Some(step)) =
            (&repeat.condition.as_ref()?.kind, &repeat.step)
        else {
            return None;
        };
        let counter_name = plain_name(counter).filter(|_| !self.on_device())?;
        let mut finder = TableFinder { counter: counter_name, fills: false, does_more: false };
        finder.stmt(&repeat.body);
        let counts_up = changed_name(step) == Some(counter_name)
            && matches!(step.kind, ExprKind::Unary(UnaryOp::PreIncrement | UnaryOp::PostIncrement, _));
        if !finder.fills
            || finder.does_more
            || !counts_up
            || !matches!(bound.kind, ExprKind::Int(..) | ExprKind::Name(_))
        {
            return None;
        }
        let [first, end] = [counter, bound].map(|side| self.term(side)).map(|term| self.terms.integer(term));
        usize::try_from(end?.checked_sub(first?)?).ok().filter(|&laps| laps <= MOST_TABLE_LAPS)
    }

    pub(super) fn for_each(&mut self, stmt: &'a Stmt, variable: &'a Variable, range: &'a Expr, body: &'a Stmt) {
        let (env, loc) = (self.context.env.clone(), range.loc);
        let container = self.operand(range);
        let container = match range.kind {
            ExprKind::List(_) => container,
            _ if self.is_exact() => Operand::Place(self.place_of(container)),
            _ => container,
        };
        let array = self.is_exact().then(|| self.array_ends(&container, loc)).flatten();
        if let Some(ends) = array.or_else(|| self.iterators(&container, loc)) {
            self.iterate(stmt, (variable, body), ends, loc);
            self.context.env = env;
            return;
        }
        let value = self.muted(|this| this.load(container.clone(), loc));
        let listed = match (&value, &range.kind) {
            (Value::Handle(Handle::Sizes), _) => Some(MOST_SIZES),
            (_, ExprKind::List(elements)) if elements.len() <= 8 || self.is_exact() => Some(elements.len()),
            _ => None,
        };
        let run = |this: &mut Self, position: Term| {
            let element = this.index(container.clone(), Value::Scalar(position), loc);
            this.bind_variable(variable, element, loc);
            this.loop_body(body);
        };
        if let Some(count) = listed {
            self.unrolled(count, |this, position| {
                let position = this.terms.int(position as i64, loc);
                run(this, position);
            });
        } else {
            let (zero, one) = (self.terms.int(0, loc), self.terms.int(1, loc));
            let length = self.terms.fresh(&[], loc);
            let counter = self.allocate(std::ptr::from_ref(range).cast(), None, Ty::Auto, Value::Scalar(zero));
            self.repeat(stmt, loc, Departure::Break, &mut |this| {
                let position = this.read(&counter, loc);
                let position = this.scalar(&position, loc);
                let more = this.terms.binary(BinaryOp::Lt, position, length, loc);
                this.assume(more, Reason::LoopTest, loc);
                run(this, position);
                let next = this.terms.binary(BinaryOp::Add, position, one, loc);
                this.write(&Place::Private(counter.clone()), Value::Scalar(next), loc);
            });
        }
        self.context.env = env;
    }

    /// What `begin()` and `end()` give, for an object of one of the project's classes in a kernel.
    fn iterators(&mut self, container: &Operand<'a>, loc: Loc) -> Option<[Value<'a>; 2]> {
        let held = self.on_device().then(|| self.peek(container, loc))?;
        let mut call = |name: &str| {
            let end = self.call_member(container, &held, (name.into(), &[]), Vec::new(), loc)?;
            Some(self.load(end, loc))
        };
        Some([call("begin")?, call("end")?])
    }

    fn iterate(
        &mut self,
        stmt: &'a Stmt,
        (variable, body): (&'a Variable, &'a Stmt),
        [begin, end]: [Value<'a>; 2],
        loc: Loc,
    ) {
        let iterator = self.variable(std::ptr::from_ref(stmt).cast(), None, Ty::Auto, begin);
        let iterator = Arg { operand: iterator, loc };
        self.repeat(stmt, loc, Departure::Break, &mut |this| {
            let operand =
                this.call_operator("!=", &[iterator.operand.clone(), end.clone().into()], loc).unwrap_or_else(|| {
                    let here = this.arg_value(&iterator);
                    this.arithmetic(BinaryOp::Ne, here, end.clone(), loc).into()
                });
            let more = this.arg_term(&Arg { operand, loc });
            this.assume(more, Reason::LoopTest, loc);
            let element = this.unary(UnaryOp::Deref, iterator.clone(), loc);
            this.bind_variable(variable, element, loc);
            this.loop_body(body);
            this.unary(UnaryOp::PreIncrement, iterator.clone(), loc);
        });
    }

    /// The statements from a label to the last jump back to it.
    pub(super) fn goto_loop(&mut self, label: &'a Stmt, name: Symbol, body: &'a [Stmt]) {
        // No source can spell this label, which stands for running off the end.
        let leave = Departure::Goto(Symbol::from("end of loop"));
        let exit = body.last().map_or(label.loc, |last| last.loc);
        self.repeat(label, label.loc, leave, &mut |this| {
            let mark = this.mark();
            this.sequence(body);
            this.depart(leave, exit);
            if this.absorb(mark, |departure| departure == Departure::Goto(name)) {
                this.rejoin(mark);
            }
        });
    }

    fn loop_test(&mut self, condition: Option<&'a Expr>) {
        if let Some(condition) = condition {
            let test = self.term(condition);
            self.assume(test, Reason::LoopTest, condition.loc);
        }
    }

    pub(super) fn loop_body(&mut self, body: &'a Stmt) {
        let mark = self.mark();
        self.block(std::slice::from_ref(body));
        if self.absorb(mark, |departure| departure == Departure::Continue) {
            self.rejoin(mark);
        }
    }

    fn unrolled(&mut self, count: usize, mut iteration: impl FnMut(&mut Self, usize)) {
        let mark = self.mark();
        (0..count).for_each(|position| iteration(self, position));
        if self.absorb(mark, |departure| departure == Departure::Break) {
            self.rejoin(mark);
        }
    }

    /// `iteration` runs the test, body and step, and ends on the path that goes round again.
    fn repeat(&mut self, stmt: &'a Stmt, header: Loc, leave: Departure, iteration: &mut dyn FnMut(&mut Self)) {
        let key = std::ptr::from_ref(stmt);
        let known = self.progress.changed_by.get(&key);
        let mut is_dry_run = known.is_none();
        let latest = |&(origin, key): &(_, Option<Key>)| Some((*self.latest.get(&origin)?, key));
        let mut slots: Vec<Slot> = known.into_iter().flatten().filter_map(latest).collect();
        // The pass of a loop around this one may have been undone, and then this one changes what it did before.
        let place = self
            .frames
            .iter()
            .fold(fingerprint(key), |hash, it| fingerprint((hash, it.call.map(|it| self.terms[it].loc))));
        for &slot in self.nested_slots.get(&place).into_iter().flatten() {
            slots.extend((!slots.contains(&slot) && !slots.contains(&(slot.0, None))).then_some(slot));
        }
        // What a dry run computes is thrown away, so one pass of a loop within it is enough.
        let is_in_dry_run = self.dry_runs > 0 && !self.is_exact();
        let (outer, env) = (self.in_loop, self.context.env.clone());
        loop {
            let checkpoint = self.checkpoint();
            self.in_loop = outer;
            let id = self.terms.open_loop(header, outer);
            self.is_exact().then(|| self.act(program::Action::Loop(id), &[], header));
            self.in_loop = Some(id);
            let carried: Vec<Value> = slots.iter().map(|&slot| self.carry(slot, id, header)).collect();
            let changes_start = self.journal.len();
            let alive = self.terms.add(Op::Alive(id), header);
            self.assume(alive, Reason::Alive(id), header);
            let top = self.path;
            self.mark_loop(Action::Enter(id, alive));
            self.dry_runs += u32::from(is_dry_run);
            iteration(self);
            self.dry_runs -= u32::from(is_dry_run);
            let pairs: Vec<_> = slots.iter().copied().zip(carried).collect();
            let learnt =
                self.learn((key, place), &mut slots, changes_start, (checkpoint.cells, is_dry_run || is_in_dry_run))
                    || self.host.has_resized(&checkpoint.host);
            if (learnt || is_dry_run) && !is_in_dry_run && !self.exhausted() {
                self.roll_back(&checkpoint);
                (self.context.env, is_dry_run) = (env.clone(), false);
                continue;
            }
            self.close(id, top, &checkpoint, pairs);
            self.note_spin(id);
            self.mark_loop(Action::Leave(id));
            self.in_loop = outer;
            self.absorb(checkpoint.mark, |departure| departure == leave);
            return self.leave(id, top, checkpoint.mark);
        }
    }

    fn checkpoint(&self) -> Checkpoint {
        let events = self.kernel.as_ref().map(Kernel::counts);
        let (cells, journal, kernels) = (self.cells.len(), self.journal.len(), self.kernels.len());
        Checkpoint {
            mark: self.mark(),
            cells,
            journal,
            kernels,
            contexts: self.contexts.len(),
            host: self.host.save(),
            events,
            effects: self.exact.as_ref().map_or(0, |exact| exact.effects.len()),
        }
    }

    fn roll_back(&mut self, checkpoint: &Checkpoint) {
        for change in self.journal.drain(checkpoint.journal..).rev() {
            self.cells[change.cell.0].value = change.old;
        }
        self.host.restore(&checkpoint.host);
        self.exact.iter_mut().for_each(|exact| exact.effects.truncate(checkpoint.effects));
        self.path = checkpoint.mark.path;
        self.escapes.truncate(checkpoint.mark.escapes);
        self.undo_launches(checkpoint.kernels, checkpoint.contexts);
        if let (Some(kernel), Some(counts)) = (&mut self.kernel, checkpoint.events) {
            kernel.roll_back(counts);
        }
    }

    /// Adds what the pass changed outside the loop to `slots`, and says whether any of it is new.
    fn learn(
        &mut self,
        (key, place): (*const Stmt, u64),
        slots: &mut Vec<Slot>,
        changes_start: usize,
        (outer_cells, leaves_no_trace): (usize, bool),
    ) -> bool {
        let remembered = self.progress.changed_by.entry(key).or_default();
        let mut learnt = false;
        for (cell, field) in self.journal[changes_start..].iter().filter_map(|change| change.assigned) {
            let is_outside = cell.0 < outer_cells || leaves_no_trace && self.cells[cell.0].is_global;
            if !is_outside || slots.contains(&(cell, None)) || slots.contains(&(cell, field)) {
                continue;
            }
            learnt = true;
            let origin = self.cells[cell.0].origin;
            if field.is_none() {
                slots.retain(|(known, _)| *known != cell);
                remembered.retain(|(known, _)| *known != origin);
            }
            slots.push((cell, field));
            if origin.is_null() || self.latest.get(&origin) != Some(&cell) {
                self.nested_slots.entry(place).or_default().push((cell, field));
            }
            if !origin.is_null() && !remembered.contains(&(origin, field)) && !remembered.contains(&(origin, None)) {
                remembered.push((origin, field));
            }
        }
        learnt
    }

    fn slot_value(&mut self, (cell, key): Slot, loc: Loc) -> Value<'a> {
        let whole = self.cells[cell.0].value.clone();
        key.into_iter().fold(whole, |whole, key| self.project(whole, key, loc))
    }

    fn set_slot(&mut self, (cell, key): Slot, value: Value<'a>, loc: Loc) {
        let Some(field) = key else { return self.replace(cell, value, None) };
        let whole = self.cells[cell.0].value.clone();
        if matches!(whole, Value::Record(_) | Value::Scalar(_)) {
            let mut record = self.as_record(&whole, loc);
            record.set(field, value);
            self.replace(cell, Value::Record(Rc::new(record)), None);
        }
    }

    /// Turns the numbers in a slot into recurrences.
    fn carry(&mut self, slot: Slot, of: LoopId, loc: Loc) -> Value<'a> {
        let value = self.slot_value(slot, loc);
        let carried = self.map_terms(&value, &mut |this, term| {
            // Those who pass the loop by take this value out of it.
            let first = if this.is_exact() { term } else { this.terms.seen_from(this.path, term) };
            this.terms.add_on(this.path, Op::Carried { of, first, next: None }, this.terms[first].loc)
        });
        self.set_slot(slot, carried.clone(), loc);
        carried
    }

    fn close(&mut self, id: LoopId, top: PathId, checkpoint: &Checkpoint, carried: Vec<(Slot, Value<'a>)>) {
        let (back, loc) = (self.path, self.terms[id].header);
        for (slot, start) in &carried {
            let end = self.slot_value(*slot, loc);
            self.merge(start.clone(), end, loc, &mut |this, start, end| {
                if matches!(this.terms[start].op, Op::Carried { of, .. } if of == id) && back != PathId::DEAD {
                    this.terms.set_next(start, this.terms.seen_from(back, end));
                }
                start
            });
        }
        let barriers = self.kernel.as_ref().map(|kernel| kernel.barriers);
        self.terms.close_loop(id, top, back, barriers != checkpoint.events.map(|events| events.barriers));
        for (slot, start) in carried {
            let end = self.slot_value(slot, loc);
            let after = self.map_terms(&end, &mut |this, term| this.at_exit(id, term));
            // With no first value it is no recurrence, and so seems to be set in the iteration that fails the test too.
            if let (Value::Undefined, &Value::Scalar(exit)) = (start, &after)
                && matches!(self.terms[exit].op, Op::Exit(..))
            {
                self.terms.note_opaque(exit);
            }
            self.set_slot(slot, after, loc);
        }
    }

    fn at_exit(&mut self, id: LoopId, term: Term) -> Term {
        if self.terms[term].in_loop < Some(id) {
            term
        } else {
            self.terms.add(Op::Exit(id, term), self.terms[term].loc)
        }
    }

    /// Comes out of the loop; a jump out of it counts if it was taken in any iteration.
    fn leave(&mut self, id: LoopId, top: PathId, mark: Mark) {
        for position in mark.escapes..self.escapes.len() {
            let escape = self.escapes[position];
            let jumps = self.terms.guard(escape.path, top, escape.at);
            let jumped = match self.terms[jumps].constant {
                Some(_) => jumps,
                None => self.terms.add(Op::Exit(id, jumps), escape.at),
            };
            self.path = mark.path;
            self.assume(jumped, Reason::Branch, escape.at);
            self.escapes[position].path = self.path;
        }
        self.rejoin(mark);
        if self.in_loop.is_none() {
            self.journal.clear();
            self.nested_slots.clear();
        }
    }

    /// Binds a loop's variable to an element.
    fn bind_variable(&mut self, variable: &'a Variable, element: Operand<'a>, loc: Loc) {
        let bound = self.bind(std::ptr::from_ref(variable).cast(), Some(variable.name), &variable.ty, element, loc);
        self.name_variable(variable, bound);
    }
}
