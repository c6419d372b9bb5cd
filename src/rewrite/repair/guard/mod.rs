//! Rewrites statements that only some work-items run, so that all pass their barriers and a flag guards the rest.
//!
//! A branch, a loop or a jump that stands in the way of a barrier becomes a flag. Each flag implies those around it.

mod loops;
mod steps;

use rustc_hash::FxHashSet;

use super::effects::{self};
use super::marks::Mark;
use super::tree::{self, Parts, children, descendants, name_of};
use super::variables;
use super::waits::{self, Wait};
use super::walk::Walk;
use super::writer::{Writer, edited};
use crate::advisory::Edit;
use crate::source::{Span, Symbol};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Item, Stmt, StmtKind, TypeKind};

/// What a work-item has left once it lowers a flag.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Function,
    Loop,
    Iteration,
    Branch,
}

/// How a statement of a guarded block is written.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Under the flag, with its neighbours.
    Plain,
    /// Under the flag, which it may lower.
    Jump,
    /// A declaration that later statements need.
    Lasting,
    /// It holds a barrier.
    Shared,
}

pub struct Guard<'g, 'w, 'u> {
    walk: &'g mut Walk<'w, 'u>,
    out: Writer<'w>,
    /// Outermost first.
    flags: Vec<(String, Extent)>,
    /// The variables that only work-items with a flag keep up to date.
    stale: FxHashSet<Symbol>,
    counters: FxHashSet<Symbol>,
    /// The variables in scope that carry a value across a barrier, by the array whose elements they hold.
    carriers: Vec<((Symbol, usize), String)>,
    /// Sub-group barriers are to span the work-group.
    widens: bool,
}

impl<'g, 'w, 'u> Guard<'g, 'w, 'u> {
    fn new(walk: &'g mut Walk<'w, 'u>, statements: &[Stmt]) -> Option<(Guard<'g, 'w, 'u>, Span)> {
        let (unit, body) = (walk.unit, walk.body);
        let old = Span { start: body.lead(&statements[0])?, ..statements.last()?.loc.site };
        let file = &body.file;
        // Another build would have other statements here.
        body.tokens(old).all(|at| matches!(file.directive(at), None | Some("pragma"))).then_some(())?;
        let (parts, counters) = (Parts::of(statements), effects::counters(unit, body));
        let mut stale = effects::changed(unit, parts.exprs);
        stale.retain(|name| !counters.contains(name));
        let bound = parts.variables.iter().filter(|it| matches!(it.ty.kind, TypeKind::Reference(_)));
        stale.extend(bound.flat_map(|it| it.initialisers()).filter_map(name_of));
        stale.extend(&walk.demand.stale);
        let widens = walk.marks.iter().any(|mark| matches!(mark, Mark::Widen(span) if old.contains(*span)));
        let out = Writer::new(body, statements[0].loc.site.start);
        Some((Guard { walk, out, flags: Vec::new(), stale, counters, carriers: Vec::new(), widens }, old))
    }

    /// The edit of a statement that all work-items come to.
    pub fn statement(walk: &'g mut Walk<'w, 'u>, stmt: &'w Stmt) -> Option<Edit> {
        let (mut guard, old) = Guard::new(walk, std::slice::from_ref(stmt))?;
        guard.shared(stmt, Span { end: stmt.loc.site.start, ..old })?;
        Some(guard.out.replace(old))
    }

    /// The edit of the first `count` of a function's last statements. Idle work-items return after them.
    pub fn rest_of_function(walk: &'g mut Walk<'w, 'u>, rest: &'w [Stmt], count: usize) -> Option<Edit> {
        let (mut statements, later) = rest.split_at(count);
        let (mut guard, old) = Guard::new(walk, statements)?;
        let (body, flag, mut from) = (guard.walk.body, guard.walk.names.flag.clone(), old.start);
        if !guard.walk.demand.flag {
            let mut test = "true".to_owned();
            if let Some(condition) =
                guard.leaving_test(&statements[0]).filter(|_| !guard.walk.holds_mark(&statements[0]))
            {
                (!guard.walk.has(Mark::Before, &statements[0])).then_some(())?;
                guard.out.gap(Span { end: statements[0].loc.site.start, ..old }, false)?;
                (test, from, statements) = (format!("!({condition})"), statements[0].loc.site.end, &statements[1..]);
            }
            let is_lowered = statements.iter().any(|stmt| !guard.jumps(stmt).is_empty());
            guard.out.moved(
                &format!("{}bool {flag} = {test};", if is_lowered { "" } else { "const " }),
                rest[0].loc.site.start,
            );
        }
        guard.flags.push((flag.clone(), Extent::Function));
        // Code in another `#if` branch may use the variables too.
        let tail = Span {
            start: old.end,
            end: body.place(body.extent).end.max(body.place(body.function.loc.site).end),
            ..old
        };
        let mut live = Parts::of(later).names;
        live.extend(body.tokens(tail).filter(|&at| body.file.is_word(at)).map(|at| Symbol::from(body.file.text(at))));
        guard.block(statements, Span { start: from, ..old }, live)?;
        let result = &body.function.result.kind;
        if body.tokens(tail).next().is_some_and(|at| body.file.text(at) != "}") {
            let gives_value =
                rest.iter().flat_map(descendants).any(|stmt| matches!(stmt.kind, StmtKind::Return(Some(_))));
            let is_plain = !matches!(result, TypeKind::Auto | TypeKind::Reference(_) | TypeKind::Void);
            (!gives_value || is_plain).then_some(())?;
            guard.out.line(&format!("if (!{flag}) return{};", if gives_value { " {}" } else { "" }));
        }
        Some(guard.out.replace(old))
    }

    fn flag(&self) -> Option<&str> {
        self.flags.last().map(|(name, _)| name.as_str())
    }

    fn guarded(&mut self, code: &str, offset: u32) {
        let guard = self.flag().map(|flag| format!("if ({flag}) ")).unwrap_or_default();
        self.out.moved(&(guard + code), offset);
    }

    /// The innermost flag, and a condition.
    fn and(&self, condition: &Expr, text: &str) -> String {
        let binds_loosely = match condition.kind {
            ExprKind::Binary(BinaryOp::Comma, ..) | ExprKind::Assign(..) => true,
            ExprKind::Binary(BinaryOp::Or, ..) | ExprKind::Conditional(..) => self.flag().is_some(),
            _ => false,
        };
        let text = if binds_loosely { format!("({text})") } else { text.to_owned() };
        self.flag().map(|flag| format!("{flag} && ")).unwrap_or_default() + &text
    }

    fn raise(&mut self, value: &str, extent: Extent, is_lowered: bool, offset: u32) -> String {
        let name = self.walk.fresh("active");
        self.out.moved(&format!("{}bool {name} = {value};", if is_lowered { "" } else { "const " }), offset);
        self.flags.push((name.clone(), extent));
        name
    }

    /// Forgets the names that `write` declares.
    fn scoped(&mut self, write: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let counts = (self.flags.len(), self.carriers.len(), self.walk.in_scope.len());
        write(self)?;
        self.flags.truncate(counts.0);
        self.carriers.truncate(counts.1);
        self.walk.in_scope.truncate(counts.2);
        Some(())
    }

    fn braced(&mut self, head: &str, write: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        self.out.open(head);
        self.scoped(write)?;
        self.out.close();
        Some(())
    }

    /// The jumps out of a statement that would take a work-item past a barrier.
    fn jumps(&self, stmt: &'w Stmt) -> Vec<(&'w Stmt, Vec<&'w Stmt>)> {
        let mut jumps = tree::jumps(stmt);
        jumps.retain(|(jump, _)| !matches!(jump.kind, StmtKind::Return(_)) || jump.loc.site.end < self.walk.horizon);
        jumps
    }

    /// The test of `if (test) return;`.
    fn leaving_test(&self, stmt: &'w Stmt) -> Option<&'w str> {
        let (StmtKind::If { then, otherwise: None, .. }, body) = (&stmt.kind, self.walk.body) else { return None };
        let ((open, close), ([only], inside)) = (body.header(stmt)?, body.inside(then)?) else { return None };
        let is_bare = matches!(only.kind, StmtKind::Return(None)) && body.file.comments_in(inside).next().is_none();
        body.text(open + 1..close).filter(|_| is_bare && !self.jumps(stmt).is_empty())
    }

    fn role(&self, stmt: &'w Stmt) -> Role {
        let wait = |stmt: &Stmt| waits::wait(self.walk.unit, self.walk.body, stmt);
        let is_widened = || self.widens && descendants(stmt).into_iter().any(|it| wait(it) == Wait::SubGroupBarrier);
        match () {
            _ if self.walk.holds_mark(stmt) || wait(stmt).spans_group() || is_widened() => Role::Shared,
            _ if !self.jumps(stmt).is_empty() => Role::Jump,
            _ => Role::Plain,
        }
    }

    /// `live` holds the names that are used after the block, in its scope.
    fn block(&mut self, statements: &'w [Stmt], extent: Span, mut live: FxHashSet<Symbol>) -> Option<()> {
        let mut roles: Vec<Role> = statements.iter().map(|stmt| self.role(stmt)).collect();
        let mut in_run = FxHashSet::default();
        for (stmt, role) in statements.iter().zip(&mut roles).rev() {
            if *role == Role::Jump {
                live.extend(in_run.drain());
            }
            let lasts = |item: &Item| match item {
                Item::Variable(it) => {
                    live.contains(&it.name.name) || it.bindings.iter().any(|it| live.contains(&it.name))
                }
                _ => true,
            };
            if *role == Role::Plain && matches!(&stmt.kind, StmtKind::Items(items) if items.iter().any(lasts)) {
                *role = Role::Lasting;
            }
            in_run.extend(Parts::of_one(stmt).names);
            if matches!(role, Role::Lasting | Role::Shared) || self.walk.has(Mark::Before, stmt) {
                live.extend(in_run.drain());
            }
        }
        let (mut at, mut from) = (0, extent.start);
        while let Some(stmt) = statements.get(at) {
            if self.walk.has(Mark::Before, stmt) {
                // A comment that ends the line of the last statement stays there.
                let lead = self.walk.body.lead(stmt)?.max(from);
                self.out.gap(Span { start: from, end: lead, ..extent }, true)?;
                self.out.line(&self.walk.barrier());
                from = lead;
            }
            let gap = Span { start: from, end: stmt.loc.site.start, ..extent };
            let joins = |&next: &usize| {
                roles[next - 1] == Role::Plain
                    && matches!(roles[next], Role::Plain | Role::Jump)
                    && !self.walk.has(Mark::Before, &statements[next])
            };
            let end = (at + 1..statements.len()).find(|next| !joins(next)).unwrap_or(statements.len());
            match roles[at] {
                Role::Shared => self.shared(stmt, gap)?,
                Role::Lasting => {
                    self.out.gap(gap, true)?;
                    self.declare(stmt)?;
                }
                Role::Plain | Role::Jump => self.run(&statements[at..end], gap)?,
            }
            (at, from) = (end, statements[end - 1].loc.site.end);
        }
        self.out.gap(Span { start: from, ..extent }, true)
    }

    fn declare(&mut self, stmt: &'w Stmt) -> Option<()> {
        let (declaration, assignments) = variables::part(self.walk.unit, self.walk.body, stmt, &mut self.stale)?;
        self.out.moved(&declaration, stmt.loc.site.start);
        assignments.iter().for_each(|assignment| self.guarded(assignment, stmt.loc.site.start));
        Some(())
    }

    /// Statements with no barrier, of which only the last may jump.
    fn run(&mut self, statements: &'w [Stmt], gap: Span) -> Option<()> {
        let (body, last, flag) = (self.walk.body, statements.last()?, self.flag()?.to_owned());
        if let (Some(test), [_], [_]) = (self.leaving_test(last), statements, &self.flags[..]) {
            self.out.gap(gap, true)?;
            self.out.moved(&format!("{flag} = {flag} && !({test});"), last.loc.site.start);
            return Some(());
        }
        let lowerings =
            self.jumps(last).iter().map(|(jump, between)| self.lower(jump, between)).collect::<Option<Vec<_>>>()?;
        let is_simple = matches!(statements, [Stmt { kind: StmtKind::Expr(_), .. }]);
        if is_simple && body.tokens(gap).is_empty() {
            self.out.gap(gap, true)?;
            self.guarded(body.file.slice(last.loc.site), last.loc.site.start);
            return Some(());
        }
        let lead = body.lead(&statements[0])?.max(gap.start);
        self.out.gap(Span { end: lead, ..gap }, true)?;
        self.out.open(&format!("if ({flag})"));
        let mut from = lead;
        // The statements that one macro makes share its text.
        for stmts in statements.chunk_by(|a, b| b.loc.site.start < a.loc.site.end) {
            let site = stmts[0].loc.site.to(stmts[stmts.len() - 1].loc.site);
            self.out.gap(Span { start: from, end: site.start, ..gap }, true)?;
            let edits = if site.contains(last.loc.site) { &lowerings[..] } else { &[] };
            self.out.moved(&edited(&body.file.source.text, site, edits), site.start);
            from = site.end;
        }
        self.out.close();
        Some(())
    }

    /// Turns a jump into the lowering of flags, if the statement that it leaves has nothing more to run.
    fn lower(&self, jump: &Stmt, between: &[&Stmt]) -> Option<Edit> {
        let (extent, word) = match jump.kind {
            StmtKind::Return(None) => (Extent::Function, "return"),
            StmtKind::Break => (Extent::Loop, "break"),
            StmtKind::Continue => (Extent::Iteration, "continue"),
            _ => return None,
        };
        let is_last = |outer: &&Stmt| match &outer.kind {
            StmtKind::Block(block) => block.last().is_some_and(|last| last.loc.site.contains(jump.loc.site)),
            kind => matches!(kind, StmtKind::If { .. }),
        };
        let body = self.walk.body;
        (between.iter().all(is_last) && body.file.text(body.tokens(jump.loc.site).start) == word).then_some(())?;
        let first = self.flags.iter().rposition(|(_, own)| *own == extent)?;
        let names: String = self.flags[first..].iter().map(|(name, _)| format!("{name} = ")).collect();
        Some(Edit { span: jump.loc.site, text: names + "false;" })
    }

    /// A statement that holds a barrier, after the `gap` before it.
    fn shared(&mut self, stmt: &'w Stmt, gap: Span) -> Option<()> {
        let (body, site) = (self.walk.body, stmt.loc.site);
        let wait = waits::wait(self.walk.unit, body, stmt);
        if let (StmtKind::Loop(repeat), Wait::None | Wait::Within) = (&stmt.kind, wait) {
            return self.repeat(stmt, repeat, gap);
        }
        self.out.gap(gap, true)?;
        match &stmt.kind {
            _ if wait == Wait::Barrier => self.out.moved(body.file.slice(site), site.start),
            _ if wait == Wait::SubGroupBarrier => self.out.line(&self.walk.barrier()),
            StmtKind::Block(_) if body.is_braced(stmt) => self.braced("", |guard| guard.branch(stmt))?,
            StmtKind::If { condition, is_constexpr, .. } => self.choose(stmt, condition, *is_constexpr)?,
            StmtKind::Expr(assignment)
                if self.walk.has(Mark::Split, stmt) && (self.flags.is_empty() || !self.walk.has(Mark::Reach, stmt)) =>
            {
                self.split(stmt, assignment)?
            }
            StmtKind::Expr(_) | StmtKind::Items(_) | StmtKind::Return(_) => self.call(stmt)?,
            _ => return None,
        }
        Some(())
    }

    fn branch(&mut self, branch: &'w Stmt) -> Option<()> {
        let (statements, inside) = self.walk.body.inside(branch)?;
        self.block(statements, inside, FxHashSet::default())
    }

    /// Whether every work-item can evaluate a condition, and gets the same answer.
    fn is_common(&self, condition: &Expr) -> bool {
        !self.walk.varies(condition) && effects::is_harmless(self.walk.unit, self.walk.body, condition, &self.stale)
    }

    fn waits_in(&self, exprs: &[&Expr]) -> bool {
        let mut calls = exprs.iter().flat_map(|expr| Parts::of_expr(expr).calls);
        calls.any(|(_, callee, args)| waits::call_wait(self.walk.unit, self.walk.body, callee, args).spans_group())
    }

    fn choose(&mut self, stmt: &'w Stmt, condition: &'w Expr, is_constexpr: bool) -> Option<()> {
        let (body, arms, start) = (self.walk.body, children(stmt), stmt.loc.site.start);
        let (open, close) =
            body.header(stmt).filter(|_| !self.waits_in(&[condition]) && !self.walk.has(Mark::Reach, stmt))?;
        if is_constexpr || self.is_common(condition) {
            self.out.open(body.text(body.tokens(stmt.loc.site).start..close + 1)?);
            for (at, arm) in arms.iter().enumerate() {
                if at > 0 {
                    self.out.close_and_open("else");
                }
                self.scoped(|guard| guard.branch(arm))?;
            }
            self.out.close();
            return Some(());
        }
        // In CUDA, barriers in branches that exclude each other meet. One after the other, they would not.
        let waits = |arm: &&&Stmt| waits::wait(self.walk.unit, body, arm).spans_group();
        let leaves = |arm: &&'w Stmt| {
            matches!(descendants(arm).last().map(|it| &it.kind), Some(StmtKind::Return(_)))
                && !self.jumps(arm).is_empty()
        };
        (arms.iter().filter(waits).count() < 2 && !arms.iter().filter(waits).any(leaves)).then_some(())?;
        let test = self.and(condition, body.text(open + 1..close)?);
        self.braced("", |guard| {
            let (outer, is_lowered) = (guard.flag().map(|flag| format!("{flag} && ")), !guard.jumps(stmt).is_empty());
            let taken = guard.raise(&test, Extent::Branch, is_lowered, start);
            let [then, otherwise] = arms[..] else { return guard.branch(arms[0]) };
            guard.braced("", |guard| guard.branch(then))?;
            guard.flags.pop();
            guard.raise(&format!("{}!{taken}", outer.unwrap_or_default()), Extent::Branch, is_lowered, start);
            guard.branch(otherwise)
        })
    }
}
