//! Paths: the conditions that a work-item must meet to reach a place, each with its reason.

use smallvec::SmallVec;

use super::{Function, LoopId, Op, Term, Terms};
use crate::limits::MOST_CONJUNCTS;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::BinaryOp;

/// Tests, each with the truth that it must have.
pub type Literals = SmallVec<[(Term, bool); 4]>;

/// A list of steps, linked from the last to the first. A step has a greater id than its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PathId(u32);

impl PathId {
    pub const ROOT: PathId = PathId(0);
    /// No work-item gets here.
    pub const DEAD: PathId = PathId(u32::MAX);
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub parent: PathId,
    pub condition: Term,
    pub reason: Reason,
    /// The condition's source text.
    pub loc: Loc,
    pub call: Option<CallId>,
}

/// For a step, an earlier one on its path and how far back that is. The distances are those of a skew-binary list, so
/// any earlier step is found in logarithmic time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shortcut {
    to: PathId,
    length: u32,
    /// The latest step up to this one that is no check. Host code can pass thousands of those in a row.
    choice: PathId,
    /// The step before this one that its call took, on whichever path.
    sibling: PathId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Branch,
    /// The right side of `&&` or `||`, or an arm of `?:`.
    Operand,
    Case,
    LoopTest,
    /// The work-item has not left the loop in an earlier iteration.
    Alive(LoopId),
    /// The work-item did not jump away at this place. `taken` is the path of those that did.
    Stayed {
        departure: Departure,
        at: Loc,
        taken: PathId,
    },
}

impl Reason {
    /// Whether to fail the step would end the program.
    pub fn is_check(self) -> bool {
        matches!(self, Reason::Stayed { departure: Departure::Abort, .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    Return,
    Break,
    Continue,
    Goto(Symbol),
    /// The host program throws, exits or fails an assertion.
    Abort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallId(u32);

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub caller: Option<CallId>,
    pub loc: Loc,
    pub callee: Symbol,
}

impl std::ops::Index<PathId> for Terms {
    type Output = Step;
    fn index(&self, path: PathId) -> &Step {
        &self.steps[path.0 as usize - 1]
    }
}

impl std::ops::Index<CallId> for Terms {
    type Output = Call;
    fn index(&self, call: CallId) -> &Call {
        &self.calls[call.0 as usize].0
    }
}

impl Terms {
    pub fn add_call(&mut self, call: Call) -> CallId {
        self.calls.push((call, self.next(), PathId::ROOT));
        CallId(self.calls.len() as u32 - 1)
    }

    /// Whether a term was made before a call began.
    pub fn predates(&self, term: Term, call: CallId) -> bool {
        term < self.first_in(call)
    }

    /// The first term that was made in a call.
    pub fn first_in(&self, call: CallId) -> Term {
        self.calls[call.0 as usize].1
    }

    /// A call, then the calls that led to it.
    pub fn stack(&self, call: Option<CallId>) -> impl Iterator<Item = CallId> + '_ {
        std::iter::successors(call, |&inner| self[inner].caller)
    }

    /// The path after one more step. A constant condition adds none.
    pub fn extend(&mut self, step: Step) -> PathId {
        match self[step.condition].constant {
            _ if step.parent == PathId::DEAD => PathId::DEAD,
            Some(known) if known.is_true() => step.parent,
            Some(_) => PathId::DEAD,
            None => {
                let first = self.shortcut(step.parent);
                let second = self.shortcut(first.to);
                self.steps.push(step);
                let path = PathId(self.steps.len() as u32);
                let is_check = step.reason.is_check();
                let choice = if is_check { first.choice } else { path };
                let latest = step.call.map(|call| &mut self.calls[call.0 as usize].2);
                let sibling = latest.map_or(PathId::ROOT, |latest| std::mem::replace(latest, path));
                self.shortcuts.push(match first.length == second.length {
                    true => Shortcut { to: second.to, length: 2 * first.length + 1, choice, sibling },
                    false => Shortcut { to: step.parent, length: 1, choice, sibling },
                });
                path
            }
        }
    }

    fn shortcut(&self, path: PathId) -> Shortcut {
        const NONE: Shortcut = Shortcut { to: PathId::ROOT, length: 0, choice: PathId::ROOT, sibling: PathId::ROOT };
        (path.0 as usize).checked_sub(1).map_or(NONE, |at| self.shortcuts[at])
    }

    /// The first step of `path` that was taken after `base`, which must be less.
    fn first_after(&self, mut path: PathId, base: PathId) -> PathId {
        while self[path].parent > base {
            path = Some(self.shortcut(path).to).filter(|&far| far > base).unwrap_or(self[path].parent);
        }
        path
    }

    /// The steps of `path` that were taken after `base`, last first.
    pub fn steps(&self, path: PathId, base: PathId) -> impl Iterator<Item = PathId> + '_ {
        let after_base = move |step: &PathId| *step > base && *step != PathId::DEAD;
        std::iter::successors(Some(path).filter(after_base), move |&step| Some(self[step].parent).filter(after_base))
    }

    /// The same steps, but for the checks that end the program if they fail.
    pub fn choices(&self, path: PathId, base: PathId) -> impl Iterator<Item = PathId> + '_ {
        let latest = move |step: PathId| Some(self.shortcut(step).choice).filter(|&choice| choice > base);
        std::iter::successors(Some(path).filter(|&it| it != PathId::DEAD).and_then(latest), move |&step| {
            latest(self[step].parent)
        })
    }

    /// The steps that a call takes itself, on any path, last first.
    pub fn steps_in(&self, call: CallId) -> impl Iterator<Item = &Step> {
        let all = std::iter::successors(Some(self.calls[call.0 as usize].2), |&step| Some(self.shortcut(step).sibling));
        all.take_while(|&step| step != PathId::ROOT).map(|step| &self[step])
    }

    /// Whether a work-item at `base` goes on to `path`.
    pub fn guard(&mut self, path: PathId, base: PathId, loc: Loc) -> Term {
        if path == PathId::DEAD || path <= base {
            return self.int((path != PathId::DEAD).into(), loc);
        }
        if let Some(&known) = self.guards.get(&(path, base)) {
            return known;
        }
        let Step { parent, condition, loc, reason, .. } = self[path];
        let earlier = self.guard(parent, base, loc);
        let guard = match reason {
            // A program that is still running has not aborted.
            Reason::Stayed { departure: Departure::Abort, .. } => earlier,
            _ if self[earlier].constant.is_some() => condition,
            _ => self.binary(BinaryOp::And, earlier, condition, loc),
        };
        self.guards.insert((path, base), guard);
        guard
    }

    /// Whether everyone on `path` has come through `earlier`.
    pub fn passes(&self, path: PathId, earlier: PathId) -> bool {
        let leads_on = || path == earlier || path > earlier && self[self.first_after(path, earlier)].parent == earlier;
        earlier == PathId::ROOT || path != PathId::DEAD && leads_on()
    }

    /// The last step that two live paths share, and the next on each, if it goes on.
    pub fn fork(&self, mut a: PathId, mut b: PathId) -> (PathId, (PathId, PathId)) {
        let mut forks = (a, b);
        while a != b {
            if a > b {
                forks.0 = self.first_after(a, b);
                a = self[forks.0].parent;
            } else {
                forks.1 = self.first_after(b, a);
                b = self[forks.1].parent;
            }
        }
        (a, forks)
    }

    /// Whether the two paths take opposite sides of one condition.
    pub fn exclusive(&self, a: PathId, b: PathId) -> bool {
        if a == PathId::DEAD || b == PathId::DEAD {
            return a != b;
        }
        let (shared, forks) = self.fork(a, b);
        let negates = |x: PathId, y: PathId| self[self[x].condition].op == Op::Apply(Function::Not, self[y].condition);
        forks.0 != shared && forks.1 != shared && (negates(forks.0, forks.1) || negates(forks.1, forks.0))
    }

    /// The value that a variable has for the work-items on `path`.
    #[inline]
    pub fn seen_from(&self, path: PathId, variable: Term) -> Term {
        if matches!(self[variable].op, Op::Written { .. }) { self.last_written(path, variable) } else { variable }
    }

    fn last_written(&self, path: PathId, variable: Term) -> Term {
        let mut term = variable;
        while let Op::Written { path: written, new, old, .. } = self[term].op {
            if self.passes(path, written) {
                term = new;
            } else if self.exclusive(path, written) {
                term = old;
            } else {
                break;
            }
        }
        term.with_type(variable.ty)
    }

    /// The lesser and the greater side of a comparison that has this truth.
    pub fn ordered(&self, (test, truth): (Term, bool)) -> Option<(Term, Term)> {
        match self[test].op {
            Op::Binary(op @ (BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge), a, b) => {
                Some(if matches!(op, BinaryOp::Lt | BinaryOp::Le) == truth { (a, b) } else { (b, a) })
            }
            _ => None,
        }
    }

    /// Whether such a comparison also keeps its sides from being equal.
    pub fn is_strict(&self, (test, truth): (Term, bool)) -> bool {
        matches!(self[test].op, Op::Binary(BinaryOp::Lt | BinaryOp::Gt, ..)) == truth
    }

    /// The conditions of the steps of `path` that were taken after `base`, last first.
    pub fn conditions(&self, path: PathId, base: PathId) -> impl Iterator<Item = Term> + '_ {
        self.steps(path, base).map(|step| self[step].condition)
    }

    /// The tests that `path` passed after `base`, from its last step on, each with the truth that it had.
    pub fn tests(&self, path: PathId, base: PathId) -> impl Iterator<Item = (Term, bool)> + '_ {
        self.steps(path, base).flat_map(|step| self.conjuncts(self[step].condition))
    }

    /// Splits a condition into tests that must all hold: each a term, and the truth it must have.
    pub fn conjuncts(&self, condition: Term) -> Literals {
        self.literals(condition, true)
    }

    /// The same for a condition that must have this truth.
    pub fn literals(&self, condition: Term, truth: bool) -> Literals {
        let (mut pending, mut found) = (SmallVec::<[_; 8]>::from_elem((condition, truth), 1), Literals::new());
        while let Some((term, truth)) = pending.pop() {
            match (self[term].op, truth) {
                (Op::Apply(Function::Not, inner), _) => pending.push((inner, !truth)),
                (Op::Binary(BinaryOp::And, a, b), true) | (Op::Binary(BinaryOp::Or, a, b), false)
                    if found.len() < MOST_CONJUNCTS =>
                {
                    pending.extend([(b, truth), (a, truth)]);
                }
                _ => found.push((term, truth)),
            }
        }
        found
    }
}
