//! Edits one marked function. Code that the whole work-group runs together is changed as little as can be.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::body::Body;
use super::effects::{self};
use super::guard::Guard;
use super::marks::Mark;
use super::tree::{self, Parts, children, descendants, enclosing};
use super::unit::{FunctionId, Unit};
use super::waits::{self, Wait};
use crate::advisory::Edit;
use crate::source::{Span, Symbol};
use crate::syntax::ast::{Expr, Stmt, StmtKind};

/// What the callers of a function need of it.
#[derive(Clone, Default, PartialEq)]
pub struct Demand {
    /// It has no way to its work-group, so it takes that.
    pub group: bool,
    /// Only some of the work-group meant to call it, so it takes a flag.
    pub flag: bool,
    /// The parameters that hold nothing of use for the others.
    pub stale: BTreeSet<Symbol>,
}

pub type Demands = BTreeMap<FunctionId, Demand>;

/// The names of the parameters that a function may gain.
pub struct Names {
    pub group: String,
    pub flag: String,
}

pub struct Walk<'w, 'u> {
    pub unit: &'w Unit<'u>,
    pub body: &'w Body<'w>,
    pub marks: &'w BTreeSet<Mark>,
    pub demand: Demand,
    pub demands: &'w mut Demands,
    /// The function of each call that has gained arguments.
    pub calls: &'w mut Vec<FunctionId>,
    pub names: Names,
    /// The code for the work-group.
    pub group: String,
    /// Past this offset, no work-item waits for another.
    pub horizon: u32,
    /// The new names that are in scope.
    pub in_scope: Vec<String>,
    words: FxHashSet<Symbol>,
    per_work_item: FxHashSet<Symbol>,
    edits: Vec<Edit>,
}

impl<'w, 'u> Walk<'w, 'u> {
    pub fn new(
        unit: &'w Unit<'u>,
        id: FunctionId,
        marks: &'w BTreeSet<Mark>,
        demands: &'w mut Demands,
        calls: &'w mut Vec<FunctionId>,
    ) -> Option<Walk<'w, 'u>> {
        let (body, demand) = (unit.body(id)?, demands[&id].clone());
        let all: Vec<&Stmt> = body.statements.iter().flat_map(descendants).collect();
        all.iter().all(|stmt| !matches!(stmt.kind, StmtKind::Label(_) | StmtKind::Goto(_))).then_some(())?;
        let is_wait = |stmt: &&&Stmt| match waits::wait(unit, body, stmt) {
            Wait::Within => demand.flag,
            other => other == Wait::Barrier,
        };
        let end = |place: Span| {
            let mut around = enclosing(&body.statements, place).into_iter();
            around.find(|stmt| matches!(stmt.kind, StmtKind::Loop(_))).map_or(place.end, |repeat| repeat.loc.site.end)
        };
        let waits = all.iter().filter(is_wait).map(|stmt| stmt.loc.site);
        let horizon = waits.chain(marks.iter().map(|mark| mark.span())).map(end).max()?;
        let written = body.tokens(body.place(body.extent)).filter(|&at| body.file.is_word(at));
        let mut words = Parts::of(&body.statements).names;
        words.extend(written.map(|at| Symbol::from(body.file.text(at))).chain(body.locals.keys().copied()));
        let mut walk = Walk {
            unit,
            body,
            marks,
            demand,
            demands,
            calls,
            names: Names { group: String::new(), flag: String::new() },
            group: String::new(),
            horizon,
            in_scope: Vec::new(),
            words,
            per_work_item: effects::per_work_item(body),
            edits: Vec::new(),
        };
        walk.names.group = walk.fresh("group");
        walk.group = body.group().unwrap_or_else(|| walk.names.group.clone());
        Some(walk)
    }

    /// A name that nothing here has.
    pub fn fresh(&mut self, stem: &str) -> String {
        let is_free = |name: &String| {
            let symbol = Symbol::from(name.as_str());
            !self.in_scope.contains(name)
                && !self.words.contains(&symbol)
                && !self.unit.input.trivia.macro_names.contains(&symbol)
        };
        let mut names = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}{number}")));
        let name = names.find(is_free).unwrap_or_default();
        self.in_scope.push(name.clone());
        name
    }

    pub fn barrier(&self) -> String {
        format!("sycl::group_barrier({});", self.group)
    }

    pub fn has(&self, mark: fn(Span) -> Mark, stmt: &Stmt) -> bool {
        self.marks.contains(&mark(stmt.loc.site))
    }

    pub fn holds_mark(&self, stmt: &Stmt) -> bool {
        self.marks.iter().any(|mark| mark.is_within(stmt))
    }

    pub fn varies(&self, condition: &Expr) -> bool {
        let known = self.unit.branching.varies(self.body.real(condition.loc.site));
        let is_written_out = self.body.macros.iter().any(|(_, whole)| whole.contains(condition.loc.site));
        let reads_id = || effects::reads_id(condition, &self.per_work_item);
        match known {
            // All the conditions of a macro have one place.
            Some(true) if is_written_out => {
                Parts::of_expr(condition).names.iter().any(|it| self.body.locals.contains_key(it))
            }
            Some(known) => known,
            None => reads_id(),
        }
    }

    /// Whether the work-items that come to a statement may not all take the same way through its own header.
    fn parts(&self, stmt: &Stmt) -> bool {
        match &stmt.kind {
            StmtKind::If { condition, is_constexpr, .. } => !is_constexpr && self.varies(condition),
            StmtKind::Switch { value, .. } => self.varies(value),
            StmtKind::Loop(repeat) => repeat.condition.as_ref().is_some_and(|test| self.varies(test)),
            _ => false,
        }
    }

    /// Whether only some work-items may leave a statement by a jump of this kind.
    fn loses_some(&self, stmt: &Stmt, is_kind: impl Fn(&Stmt) -> bool) -> bool {
        let is_partial = |between: &[&Stmt]| between.iter().any(|outer| self.parts(outer));
        tree::jumps(stmt).iter().any(|(jump, between)| is_kind(jump) && is_partial(between))
    }

    /// The edits of the function's body, and the names of the parameters that they use.
    pub fn finish(mut self) -> Option<(Names, Vec<Edit>)> {
        self.function()?;
        Some((self.names, self.edits))
    }

    fn function(&mut self) -> Option<()> {
        let statements = &self.body.statements[..];
        let end = statements.partition_point(|stmt| stmt.loc.site.start < self.horizon);
        let is_early = |jump: &Stmt| matches!(jump.kind, StmtKind::Return(_)) && jump.loc.site.end < self.horizon;
        let start =
            if self.demand.flag { Some(0) } else { statements.iter().position(|it| self.loses_some(it, is_early)) };
        let Some(start) = start else { return self.block(statements) };
        self.block(&statements[..start])?;
        self.names.flag = self.fresh("active");
        let edit = Guard::rest_of_function(self, &statements[start..], end - start)?;
        self.edits.push(edit);
        Some(())
    }

    fn block(&mut self, statements: &'w [Stmt]) -> Option<()> {
        for (at, stmt) in statements.iter().enumerate() {
            if self.has(Mark::Before, stmt) {
                let is_apart = at == 0 || statements[at - 1].loc.site.end <= stmt.loc.site.start;
                self.edits.push(self.body.insert_before(stmt, &self.barrier()).filter(|_| is_apart)?);
            }
            if self.holds_mark(stmt) {
                self.statement(stmt)?;
            }
        }
        Some(())
    }

    fn statement(&mut self, stmt: &'w Stmt) -> Option<()> {
        let is_loop_jump = |jump: &Stmt| matches!(jump.kind, StmtKind::Break | StmtKind::Continue);
        let is_whole = match &stmt.kind {
            _ if self.has(Mark::Reach, stmt) && waits::wait(self.unit, self.body, stmt) == Wait::Barrier => {
                return Some(());
            }
            _ if self.has(Mark::Split, stmt) && super::calls::pass_on(self, stmt)?.is_some() => return None,
            _ if self.has(Mark::Split, stmt) || self.has(Mark::Widen, stmt) => false,
            _ if self.has(Mark::Reach, stmt) => {
                let edit = super::calls::pass_on(self, stmt)?;
                self.edits.extend(edit);
                return Some(());
            }
            StmtKind::Block(block) if self.body.is_braced(stmt) => return self.block(block),
            StmtKind::If { .. } => !self.parts(stmt),
            StmtKind::Loop(repeat) => !self.parts(stmt) && !self.loses_some(&repeat.body, is_loop_jump),
            _ => return None,
        };
        if !is_whole {
            let edit = Guard::statement(self, stmt)?;
            self.edits.push(edit);
            return Some(());
        }
        self.body.header(stmt)?;
        children(stmt).into_iter().try_for_each(|branch| self.branch(stmt, branch))
    }

    /// The body of a loop, or an arm of an `if`. It gets braces if it may become several statements.
    fn branch(&mut self, outer: &Stmt, branch: &'w Stmt) -> Option<()> {
        let (statements, inside) = self.body.inside(branch)?;
        let grows = [Mark::Before, Mark::Split, Mark::End].into_iter().any(|mark| self.has(mark, branch));
        let needs_braces = grows && !self.body.is_braced(branch);
        let insertion = |start, text| Edit { span: Span { start, end: start, ..inside }, text };
        self.edits.extend(needs_braces.then(|| insertion(inside.start, " {".to_owned())));
        let scope = self.in_scope.len();
        self.block(statements)?;
        self.in_scope.truncate(scope);
        let (barrier, ends) = (self.barrier(), self.has(Mark::End, branch));
        if needs_braces {
            let (indent, own) =
                (self.body.indentation(outer.loc.site.start).0, self.body.indentation(branch.loc.site.start));
            let (inner, outer) =
                if own.1 { (format!("\n{}", own.0), format!("\n{indent}")) } else { (" ".into(), " ".into()) };
            let barrier = if ends { inner + &barrier } else { String::new() };
            self.edits.push(insertion(inside.end, format!("{barrier}{outer}}}")));
        } else if ends {
            // Whoever skips ahead would miss it.
            tree::jumps(branch).iter().all(|(jump, _)| !matches!(jump.kind, StmtKind::Continue)).then_some(())?;
            let last = statements.last()?;
            (self.body.tokens(Span { start: last.loc.site.end, ..inside }).all(|at| self.body.file.text(at) == ";"))
                .then_some(())?;
            self.edits.push(self.body.insert_after(last, &barrier));
        }
        Some(())
    }
}
