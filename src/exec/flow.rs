//! Statements, and the paths that branches and jumps make.

use super::Interpreter;
use super::value::{Operand, Place, Private, Value};
use crate::api;
use crate::coverage::Cause;
use crate::inventory::called_name;
use crate::ir::host::{Action, Target};
use crate::ir::term::{Departure, LoopId, PathId, Reason, Step, Term};
use crate::limits::MOST_ABORTS;
use crate::sema::prelude::*;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{BinaryOp, Block, Damage, Expr, ExprKind, Item, Stmt, StmtKind, TypeKind};
use crate::syntax::visit::{self, Visit};

/// Work-items that jumped, and have not yet come to where they land.
#[derive(Clone, Copy)]
pub struct Escape {
    pub departure: Departure,
    pub at: Loc,
    pub path: PathId,
    /// The path as it was at the jump; `path` is rewritten when the jump leaves a loop.
    pub taken: PathId,
}

/// A place that work-items come back together to.
#[derive(Clone, Copy)]
pub struct Mark {
    pub path: PathId,
    pub escapes: usize,
}

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn mark(&self) -> Mark {
        Mark { path: self.path, escapes: self.escapes.len() }
    }

    pub(super) fn assume(&mut self, condition: Term, reason: Reason, loc: Loc) {
        self.path = self.terms.extend(Step { parent: self.path, condition, reason, loc, call: self.current_call() });
    }

    /// Everyone who was at `mark` is here again, but for those who jumped further.
    pub(super) fn rejoin(&mut self, mark: Mark) {
        self.path = mark.path;
        self.merge_aborts(mark);
        self.spent += (self.escapes.len() - mark.escapes) as u32;
        for position in mark.escapes..self.escapes.len() {
            let Escape { departure, at, path, taken } = self.escapes[position];
            let left = self.terms.guard(path, mark.path, at);
            let stayed = self.terms.not(left);
            self.assume(stayed, Reason::Stayed { departure, at, taken }, at);
        }
    }

    /// Every block around them restates the aborts of a branch, so many are made one.
    fn merge_aborts(&mut self, mark: Mark) {
        let is_abort = |escape: &Escape| escape.departure == Departure::Abort;
        if self.escapes.len() - mark.escapes <= MOST_ABORTS {
            return;
        }
        let is_conditional = |escape: &Escape| self.terms.choices(escape.path, mark.path).nth(1).is_some();
        let is_merged = |escape: &Escape| is_abort(escape) && is_conditional(escape);
        let (merged, kept): (Vec<Escape>, Vec<Escape>) =
            self.escapes[mark.escapes..].iter().copied().partition(is_merged);
        let Some(&Escape { at, .. }) = merged.get(MOST_ABORTS) else { return };
        let never = self.terms.int(0, at);
        let any = merged.iter().fold(never, |any, escape| {
            let left = self.terms.guard(escape.path, mark.path, escape.at);
            self.terms.binary(BinaryOp::Or, any, left, escape.at)
        });
        let step =
            Step { parent: mark.path, condition: any, reason: Reason::Branch, loc: at, call: self.current_call() };
        let path = self.terms.extend(step);
        self.escapes.truncate(mark.escapes);
        self.escapes.extend(kept.into_iter().chain([Escape { departure: Departure::Abort, at, path, taken: path }]));
    }

    /// Ends the jumps of one kind made since `mark`, and says whether there were any.
    pub(super) fn absorb(&mut self, mark: Mark, lands: impl Fn(Departure) -> bool) -> bool {
        self.escapes.extract_if(mark.escapes.., |escape| lands(escape.departure)).count() > 0
    }

    pub(super) fn depart(&mut self, departure: Departure, at: Loc) {
        if departure == Departure::Abort {
            self.emit(Action::Abort);
        }
        if self.path != PathId::DEAD {
            self.escapes.push(Escape { departure, at, path: self.path, taken: self.path });
        }
        self.path = PathId::DEAD;
    }

    /// Runs each side for the work-items that take it; a side that nobody takes gives `None`.
    pub(super) fn branch<T>(
        &mut self,
        (condition, reason, loc): (Term, Reason, Loc),
        then: impl FnOnce(&mut Self) -> T,
        otherwise: impl FnOnce(&mut Self) -> T,
    ) -> (Option<T>, Option<T>) {
        let mark = self.mark();
        self.assume(condition, reason, loc);
        let first = (self.path != PathId::DEAD).then(|| then(self));
        let first_ends = self.path == PathId::DEAD;
        self.path = mark.path;
        let negation = self.terms.not(condition);
        self.assume(negation, reason, loc);
        let second = (self.path != PathId::DEAD).then(|| otherwise(self));
        if !(first_ends && self.path == PathId::DEAD) {
            self.rejoin(mark);
        }
        (first, second)
    }

    pub(super) fn block(&mut self, block: &'a [Stmt]) {
        let declares = block.iter().any(|stmt| matches!(stmt.kind, StmtKind::Items(_)));
        let outer = declares.then(|| self.context.env.clone());
        self.sequence(block);
        if let Some(outer) = outer {
            self.context.env = outer;
        }
    }

    pub(super) fn sequence(&mut self, block: &'a [Stmt]) {
        let mark = self.mark();
        for (position, stmt) in block.iter().enumerate() {
            if let StmtKind::Label(label) = stmt.kind
                && !self.exhausted()
            {
                self.spent += (block.len() - position) as u32;
                if self.absorb(mark, |departure| departure == Departure::Goto(label.name)) {
                    self.rejoin(mark);
                }
                if let Some(end) = super::loops::last_jump_to(label.name, &block[position..]) {
                    self.goto_loop(stmt, label.name, &block[position + 1..=position + end]);
                    return self.sequence(&block[position + end + 1..]);
                }
            }
            self.nesting += 1;
            self.stmt(stmt);
            self.nesting -= 1;
        }
    }

    pub(super) fn stmt(&mut self, stmt: &'a Stmt) {
        if self.path == PathId::DEAD || self.exhausted() {
            return;
        }
        let outer = self.host.temporary_count();
        self.execute(stmt);
        self.end_temporaries(outer, stmt.loc);
    }

    fn execute(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Items(items) if let [Item::Variable(variable)] = &items[..] => self.declare_alone(stmt, variable),
            StmtKind::Items(items) => items.iter().for_each(|item| self.local_item(item)),
            // A lone name does nothing, unless it is a macro from a missing header.
            StmtKind::Expr(Expr { kind: ExprKind::Name(path), loc }) => {
                let cause = Cause::UndefinedMacro(path.unqualified());
                self.unseen_code(cause, *loc);
                self.unseen_text(cause, *loc);
            }
            StmtKind::Expr(expr) => {
                let outer = self.unseen.discarded.replace(expr.loc);
                self.discard(expr);
                self.unseen.discarded = outer;
            }
            StmtKind::Block(block) => self.scope(block, stmt.loc),
            StmtKind::Try { body, handlers } => {
                handlers.iter().for_each(|handler| self.handler(handler, stmt.loc));
                let has_fallback = self.has_fallback || self.tries_again(body, handlers);
                let outer = std::mem::replace(&mut self.has_fallback, has_fallback);
                self.scope(body, stmt.loc);
                self.has_fallback = outer;
            }
            StmtKind::If { condition, then, otherwise, .. } => {
                let test = (self.subject(condition), Reason::Branch, condition.loc);
                let arm = |this: &mut Self, arm: &'a Stmt| this.block(std::slice::from_ref(arm));
                self.branch(test, |this| arm(this, then), |this| otherwise.iter().for_each(|stmt| arm(this, stmt)));
            }
            StmtKind::Loop(repeat) => self.plain_loop(stmt, repeat),
            StmtKind::ForEach { variable, range, body } => self.for_each(stmt, variable, range, body),
            StmtKind::Switch { value, body } => self.switch(value, body),
            StmtKind::Case(_) | StmtKind::Label(_) => {}
            StmtKind::Goto(label) => self.depart(Departure::Goto(label.name), stmt.loc),
            StmtKind::Break => self.depart(Departure::Break, stmt.loc),
            StmtKind::Continue => self.depart(Departure::Continue, stmt.loc),
            StmtKind::Return(value) => {
                value.iter().for_each(|value| self.set_result(value));
                self.depart(Departure::Return, stmt.loc);
            }
            StmtKind::Asm(outputs) => {
                self.unseen_code(Cause::Unsupported("inline assembly"), stmt.loc);
                for output in outputs {
                    if let Operand::Place(place) = self.operand(output) {
                        let unknown = Value::Scalar(self.terms.fresh(&[], stmt.loc));
                        self.write(&place, unknown, stmt.loc);
                    }
                }
            }
            StmtKind::Damaged(damage) => self.forget_mentioned(damage),
        }
    }

    fn scope(&mut self, block: &'a [Stmt], loc: Loc) {
        let outer = self.host.scope_size();
        self.block(block);
        self.close_scope(outer, loc);
    }

    /// A `catch` that launches is run as if the `try` threw at once. What follows it is left to the runs that do not.
    fn handler(&mut self, handler: &'a [Stmt], loc: Loc) {
        if !self.on_device() && self.may_launch(handler) {
            let throws = (self.terms.fresh(&[], loc), Reason::Branch, loc);
            let run = |this: &mut Self| {
                let mark = this.mark();
                this.scope(handler, loc);
                this.absorb(mark, |_| true);
                this.path = mark.path;
                this.depart(Departure::Abort, loc);
            };
            self.branch(throws, run, |_| ());
        }
    }

    /// Whether a handler launches, or a loop that a success leaves goes round again.
    fn tries_again(&self, body: &[Stmt], handlers: &'a [Block]) -> bool {
        let leaves = body.last().is_some_and(|last| matches!(last.kind, StmtKind::Break | StmtKind::Return(_)));
        let is_own =
            |id: LoopId| self.frames.last().is_some_and(|it| it.function.loc.site.contains(self.terms[id].header.site));
        leaves && self.in_loop.is_some_and(is_own) || handlers.iter().any(|handler| self.may_launch(handler))
    }

    fn may_launch(&self, block: &'a [Stmt]) -> bool {
        struct Callees(Vec<Symbol>);
        impl<'a> Visit<'a> for Callees {
            fn expr(&mut self, expr: &'a Expr) {
                if let ExprKind::Call(callee, _) = &expr.kind {
                    self.0.extend(called_name(callee).map(|name| name.name));
                }
                visit::walk_expr(self, expr);
            }
        }
        let mut callees = Callees(Vec::new());
        callees.block(block);
        let launches = |&name: &Symbol| {
            api::is_launch_name(&name)
                || self.context.env.get(name).is_some()
                || self.program.survey.leads_to_launch(name)
        };
        callees.0.iter().any(launches)
    }

    /// What an `if` or `switch` tests. A launch is not taken for dead on the word of a variable that may have changed.
    fn subject(&mut self, expr: &'a Expr) -> Term {
        self.read_exposed = false;
        let term = self.term(expr);
        let is_doubtful = self.read_exposed && !self.on_device() && self.terms[term].constant.is_some();
        if is_doubtful { self.terms.fresh(&[], expr.loc) } else { term }
    }

    fn local_item(&mut self, item: &'a Item) {
        match item {
            Item::Variable(variable) => self.declare(variable),
            Item::Alias(alias) if alias.template.is_empty() => {
                let ty = self.aliased(alias);
                self.context.env.bind(alias.name.name, Value::Type(ty).into());
            }
            Item::Damaged(damage) => self.forget_mentioned(damage),
            _ => {}
        }
    }

    fn forget_mentioned(&mut self, damage: &Damage) {
        if self.is_exact() {
            return self.unseen_code(Cause::Unparsed, damage.loc);
        }
        self.unseen_text(Cause::Unparsed, damage.loc);
        self.wait(Target::Buffers);
        for word in &damage.words {
            if let Some(Operand::Place(Place::Private(place))) = self.context.env.get(word.name).cloned() {
                self.forget(place, &[], damage.loc);
            }
        }
    }

    fn set_result(&mut self, expr: &'a Expr) {
        let operand = self.operand(expr);
        let Some(frame) = self.frames.last() else { return };
        let (cell, ty, declared) = (frame.result, frame.result_type.clone(), &frame.function.result.kind);
        let is_only_return = matches!(self.cells[cell.0].value, Value::Undefined) && self.escapes.is_empty();
        let value = match (operand, declared) {
            (Operand::Place(place), TypeKind::Reference(target)) if !target.is_const || is_only_return => {
                Value::Reference(self.viewed_as(place, &ty))
            }
            (operand, _) => {
                let is_local = matches!(&operand, Operand::Place(Place::Private(place)) if place.cell > cell && place.keys().is_empty());
                let operand = if is_local { self.move_from(operand, expr.loc) } else { operand };
                let value = self.load(operand, expr.loc);
                matches!(declared, TypeKind::Reference(_)).then(|| self.disown(&value));
                self.convert(value, &ty, expr.loc)
            }
        };
        self.write(&Place::Private(Private::whole(cell)), value, expr.loc);
    }

    fn switch(&mut self, value: &'a Expr, body: &'a [Stmt]) {
        let (subject, loc) = (self.subject(value), value.loc);
        let mut tests = Vec::new();
        for stmt in body {
            if let StmtKind::Case(Some(label)) = &stmt.kind {
                let label = self.term(label);
                tests.push(self.terms.binary(BinaryOp::Eq, subject, label, loc));
            }
        }
        let no = self.terms.int(0, loc);
        let any = tests.iter().fold(no, |any, &test| self.terms.binary(BinaryOp::Or, any, test, loc));
        let (mark, env) = (self.mark(), self.context.env.clone());
        let (mut tests, mut entered, mut run) = (tests.into_iter(), no, mark);
        for stmt in body {
            let StmtKind::Case(label) = &stmt.kind else {
                if matches!(stmt.kind, StmtKind::Items(_)) || entered != no {
                    self.stmt(stmt);
                }
                continue;
            };
            let test = label.as_ref().and_then(|_| tests.next()).unwrap_or_else(|| self.terms.not(any));
            // Nobody falls into this case from above, so the earlier ones have no bearing on it.
            if self.path == PathId::DEAD || entered == no {
                (entered, run) = (test, Mark { path: mark.path, escapes: self.escapes.len() });
            } else {
                entered = self.terms.binary(BinaryOp::Or, entered, test, loc);
            }
            self.rejoin(run);
            self.assume(entered, Reason::Case, loc);
        }
        self.context.env = env;
        self.absorb(mark, |departure| departure == Departure::Break);
        self.rejoin(mark);
    }
}
