//! Which events of the host's trace one run of the program can meet.

use crate::coverage::{Cause, Rules};
use crate::ir::host::{Action, Event, Host, RegionId, Touch};
use crate::ir::term::{CallId, Departure, LoopId, Op, PathId, Reason, Term, Terms};
use crate::limits::{Limit, MOST_PAIRS};
use crate::solve::{Example, inputs};

/// The second iteration of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lap {
    pub id: LoopId,
    /// Older than every term in the loop's body.
    pub before: Term,
}

/// An event, in the first iteration of its loops or in the second of one.
pub type Step<'h> = (&'h Event, Option<Lap>);

/// A test, and the truth that it has on some path.
type Literal = (Term, bool);

#[derive(Clone, Copy)]
pub struct Conditions<'c> {
    pub terms: &'c Terms,
    pub host: &'c Host,
}

impl<'c> Conditions<'c> {
    /// The events in order. A loop that submits or frees comes twice, so that one iteration meets what the one before did.
    pub fn run(&self) -> Vec<Step<'c>> {
        let events = &self.host.events;
        let (mut run, mut loops, mut latest) = (Vec::with_capacity(events.len()), Vec::new(), 0);
        for (position, event) in events.iter().enumerate() {
            match event.action {
                Action::Enter(id, before) => loops.push((Lap { id, before }, position)),
                Action::Leave(id) => {
                    let (lap, top) = loops.pop().expect("a loop is entered before it is left");
                    if latest > top && self.terms[id].back != PathId::DEAD {
                        run.extend(events[top..position].iter().map(|event| (event, Some(lap))));
                    }
                }
                Action::Submit(_) | Action::Free(..) => {
                    latest = position;
                    run.push((event, None));
                }
                _ => run.push((event, None)),
            }
        }
        run
    }

    /// The region that an event touches. `None` for what a second iteration makes anew, and for an address in an iteration that does not reach it.
    pub fn region(&self, touch: &Touch, event: &Event, lap: Option<Lap>) -> Option<RegionId> {
        let id = self.host.region(self.terms, touch.address, lap.map(|lap| lap.id))?;
        let region = &self.host.regions[id.0];
        let is_older = |lap: Lap| region.born < self.terms[lap.id].top || region.start < lap.before;
        let is_reached = match lap {
            Some(lap) => is_older(lap) && self.is_reached(event.path, lap, 1),
            None => self.terms[touch.address].in_loop.is_none() || !self.skips_first(event.path),
        };
        is_reached.then_some(id)
    }

    /// Whether a run can take `path`, before the loop or in its first iteration, and go on to the second.
    pub fn goes_round(&self, path: PathId, lap: Lap) -> bool {
        let the_loop = &self.terms[lap.id];
        path < the_loop.top || self.is_reached(path, lap, 0) && self.are_compatible(path, the_loop.back)
    }

    /// Whether every run that takes `path` takes `other` too, as it passes the same tests.
    pub fn implies(&self, path: PathId, other: PathId) -> bool {
        let (wanted, known) = (self.literals(self.choices(other, path)), self.literals(self.choices(path, other)));
        let is_known =
            |&(test, truth): &Literal| self.terms[test].in_loop.is_none() && self.is_among((test, truth), &known);
        wanted.iter().all(is_known) && !self.terms.exclusive(path, other)
    }

    /// The steps of `path` that `other` does not take, but for loops' own tests and checks that end the program.
    fn choices(&self, path: PathId, other: PathId) -> impl Iterator<Item = PathId> {
        let terms = self.terms;
        let shared = if path == PathId::DEAD || other == PathId::ROOT { other } else { terms.fork(path, other).0 };
        terms.choices(path, shared).filter(|&step| !matches!(terms[step].reason, Reason::LoopTest | Reason::Alive(_)))
    }

    fn literals(&self, steps: impl IntoIterator<Item = PathId>) -> Vec<Literal> {
        steps.into_iter().flat_map(|step| self.terms.conjuncts(self.terms[step].condition)).collect()
    }

    fn is_among(&self, (test, truth): Literal, others: &[Literal]) -> bool {
        others.iter().any(|&(other, holds)| self.terms.are_alike(test, other) && truth == holds)
    }

    fn are_related(&self, a: Term, b: Term) -> bool {
        let terms = self.terms;
        let leaves = |test: Term| {
            let is_leaf = |term: &Term| matches!(terms[*term].op, Op::Symbol(_) | Op::Carried { .. });
            inputs(terms, [test]).into_iter().filter(is_leaf).collect::<Vec<_>>()
        };
        let theirs = leaves(b);
        leaves(a).into_iter().any(|leaf| theirs.iter().any(|&other| self.terms.are_alike(leaf, other)))
    }

    /// Whether every run that takes `path` goes on to `later`, loops and aborts aside.
    pub fn leads_to(&self, path: PathId, later: PathId) -> bool {
        self.terms.passes(path, self.last_choice(later))
    }

    /// The step by which a run [gets to](Self::leads_to) a path.
    pub fn last_choice(&self, path: PathId) -> PathId {
        self.choices(path, PathId::ROOT).next().unwrap_or(PathId::ROOT)
    }

    /// Whether one run surely can take both paths. Different tests of one unknown may rule each other out.
    pub fn are_compatible(&self, a: PathId, b: PathId) -> bool {
        if a == PathId::DEAD || b == PathId::DEAD {
            return false;
        }
        let (ours, theirs) = (self.literals(self.choices(a, b)), self.literals(self.choices(b, a)));
        let clash = |&mine: &Literal| {
            !self.is_among(mine, &theirs)
                && theirs.iter().any(|&other| !self.is_among(other, &ours) && self.are_related(mine.0, other.0))
        };
        if ours.len() * theirs.len() > MOST_PAIRS {
            let rules = Rules::MISSING_WAIT | Rules::USE_AFTER_FREE | Rules::BLOCKING_ACCESSOR;
            self.host.undecided(rules, Cause::Limit(Limit::MOST_PAIRS), self.terms[b].loc);
            return false;
        }
        !ours.iter().any(clash)
    }

    /// Whether a run that takes `command` and `usage` can miss all of `waits`. It can skip a wait only by a flag
    /// that the root is given, or, on its way out of the function `leaving`, by an early return.
    pub fn can_miss(&self, waits: &[PathId], command: PathId, usage: PathId, leaving: Option<CallId>) -> bool {
        let terms = self.terms;
        let known = || self.literals(self.choices(command, PathId::ROOT).chain(self.choices(usage, PathId::ROOT)));
        let mut assumed: Vec<Literal> = Vec::new();
        waits.iter().all(|&wait| {
            let (known, own) = (known(), self.choices(wait, command));
            let is_open = |test: Term| known.iter().all(|&(other, _)| !self.are_related(test, other));
            own.into_iter().any(|step| {
                let is_return = matches!(terms[step].reason, Reason::Stayed { departure: Departure::Return, .. });
                let leaves = is_return && leaving.is_some() && terms[step].call == leaving;
                self.literals([step]).into_iter().any(|(test, truth)| {
                    if let Some(&(_, holds)) =
                        known.iter().chain(&assumed).find(|(other, _)| self.terms.are_alike(test, *other))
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

    /// Every loop in its first iteration, and no value for any unknown.
    pub fn first_iteration(&self) -> Example<'c> {
        Example { terms: self.terms, given: &|_| None, lap: None, item: None }
    }

    /// Whether no first iteration of the loops around a path takes it.
    pub fn skips_first(&self, path: PathId) -> bool {
        let terms = self.terms;
        let example = self.first_iteration();
        let mut tests = terms.conditions(path, PathId::ROOT);
        tests.any(|test| terms[test].in_loop.is_some() && example.holds(test) == Some(false))
    }

    /// Whether the iteration takes `path`, as far as that depends on the iteration.
    pub fn is_reached(&self, path: PathId, lap: Lap, iteration: i64) -> bool {
        let terms = self.terms;
        let example = Example { lap: Some((lap.id, iteration)), ..self.first_iteration() };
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
