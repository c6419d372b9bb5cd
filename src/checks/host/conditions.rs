//! Whether one run of the host code can pass a command and a later use, and none of the waits between.

use crate::ir::host::Host;
use crate::ir::term::{CallId, Departure, LoopId, Op, PathId, Reason, Term, Terms};
use crate::limits::MOST_PAIRS;
use crate::solve::{Example, inputs};

/// The second iteration of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lap {
    pub id: LoopId,
    /// Older than every term in the loop's body.
    pub before: Term,
}

/// A test, and the truth that it has on some path.
type Literal = (Term, bool);

#[derive(Clone, Copy)]
pub struct Conditions<'c> {
    pub terms: &'c Terms,
    pub host: &'c Host,
}

impl Conditions<'_> {
    /// The steps of `path` that `other` does not take, but for loops' own tests and checks that end the program.
    fn choices(&self, path: PathId, mut other: PathId) -> Vec<PathId> {
        let terms = self.terms;
        let is_own = |&step: &PathId| {
            while other > step {
                other = terms[other].parent;
            }
            other != step
        };
        let is_choice = |step: &PathId| {
            !matches!(
                terms[*step].reason,
                Reason::LoopTest | Reason::Alive(_) | Reason::Stayed { departure: Departure::Abort, .. }
            )
        };
        terms.steps(path, PathId::ROOT).take_while(is_own).filter(is_choice).collect()
    }

    fn literals(&self, steps: &[PathId]) -> Vec<Literal> {
        steps.iter().flat_map(|&step| self.terms.conjuncts(self.terms[step].condition)).collect()
    }

    fn is_same(&self, a: Term, b: Term) -> bool {
        self.terms[a].fingerprint == self.terms[b].fingerprint
    }

    fn are_related(&self, a: Term, b: Term) -> bool {
        let terms = self.terms;
        let leaves = |test: Term| {
            let is_leaf = |term: &Term| matches!(terms[*term].op, Op::Symbol(_) | Op::Carried { .. });
            inputs(terms, [test]).into_iter().filter(is_leaf).collect::<Vec<_>>()
        };
        let theirs = leaves(b);
        leaves(a).into_iter().any(|leaf| theirs.iter().any(|&other| self.is_same(leaf, other)))
    }

    /// Whether every run that takes `path` goes on to `later`, loops and aborts aside.
    pub fn leads_to(&self, path: PathId, later: PathId) -> bool {
        self.choices(later, path).is_empty()
    }

    /// Whether one run surely can take both paths. Different tests of one unknown may rule each other out.
    pub fn are_compatible(&self, a: PathId, b: PathId) -> bool {
        if a == PathId::DEAD || b == PathId::DEAD {
            return false;
        }
        let (ours, theirs) = (self.literals(&self.choices(a, b)), self.literals(&self.choices(b, a)));
        let is_among = |(test, truth): Literal, others: &[Literal]| {
            others.iter().any(|&(other, holds)| self.is_same(test, other) && truth == holds)
        };
        let clash = |&mine: &Literal| {
            !is_among(mine, &theirs)
                && theirs.iter().any(|&other| !is_among(other, &ours) && self.are_related(mine.0, other.0))
        };
        ours.len() * theirs.len() <= MOST_PAIRS && !ours.iter().any(clash)
    }

    /// Whether a run that takes `command` and `usage` can miss all of `waits`. It can skip a wait only by a flag
    /// that the root is given, or, on its way out of the function `leaving`, by an early return.
    pub fn can_miss(&self, waits: &[PathId], command: PathId, usage: PathId, leaving: Option<CallId>) -> bool {
        let terms = self.terms;
        let known =
            || self.literals(&[self.choices(command, PathId::ROOT), self.choices(usage, PathId::ROOT)].concat());
        let mut assumed: Vec<Literal> = Vec::new();
        waits.iter().all(|&wait| {
            let (known, own) = (known(), self.choices(wait, command));
            let is_open = |test: Term| known.iter().all(|&(other, _)| !self.are_related(test, other));
            own.into_iter().any(|step| {
                let is_return = matches!(terms[step].reason, Reason::Stayed { departure: Departure::Return, .. });
                let leaves = is_return && leaving.is_some() && terms[step].call == leaving;
                self.literals(&[step]).into_iter().any(|(test, truth)| {
                    if let Some(&(_, holds)) =
                        known.iter().chain(&assumed).find(|(other, _)| self.is_same(test, *other))
                    {
                        // In a loop, another iteration may decide it the other way.
                        return holds != truth && terms[test].in_loop.is_none();
                    }
                    let is_flag = terms.key(test).is_some_and(|key| self.host.flags.contains(&key));
                    let is_free = (is_flag || leaves)
                        && is_open(test)
                        && assumed.iter().all(|&(other, _)| !self.are_related(test, other));
                    assumed.extend(is_free.then_some((test, !truth)));
                    is_free
                })
            })
        })
    }

    /// Whether an unknown may be another in each iteration.
    pub fn shifts(&self, term: Term, lap: Lap) -> bool {
        term > lap.before && self.terms.key(term).is_some_and(|key| !self.host.is_input(key))
    }

    /// Whether no first iteration of the loops around a path takes it.
    pub fn skips_first(&self, path: PathId) -> bool {
        let terms = self.terms;
        let example = Example { terms, given: &|_| None, lap: None, item: None };
        let mut tests = terms.steps(path, PathId::ROOT).map(|step| terms[step].condition);
        tests.any(|test| terms[test].in_loop.is_some() && example.holds(test) == Some(false))
    }

    /// Whether the iteration takes `path`, as far as that depends on the iteration.
    pub fn is_reached(&self, path: PathId, lap: Lap, iteration: i64) -> bool {
        let terms = self.terms;
        let example = Example { terms, given: &|_| None, lap: Some((lap.id, iteration)), item: None };
        terms.steps(path, terms[terms[lap.id].top].parent).all(|step| {
            let test = terms[step].condition;
            let varies = || {
                terms[test].in_loop >= Some(lap.id) || inputs(terms, [test]).iter().any(|&term| self.shifts(term, lap))
            };
            match terms[step].reason {
                Reason::LoopTest | Reason::Alive(_) | Reason::Stayed { .. } => example.holds(test) != Some(false),
                _ => !varies() || example.holds(test) == Some(true),
            }
        })
    }
}
