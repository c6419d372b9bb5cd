//! From a search for a witness to one of three answers: a fault, clean, or undecided.
//!
//! A constant that is out of sight has one value, and a witness may not choose it. So a search that meets one is made
//! for several values, and its answer counts only if they agree.

use super::{Question, Subject};
use crate::coverage::{Cause, Rules};
use crate::ir::term::{Deps, Op, PathId, Term, Type};
use crate::limits::Limit;
use crate::source::Loc;

/// How many guesses are made at the constants. The first is the one that other questions get.
const GUESSES: usize = 4;
const ROUND: i64 = 1024;

/// What the worlds of one search have run into.
#[derive(Clone, Copy, Default)]
pub struct Inquiry {
    pub guess: usize,
    /// `Some(false)` if a valid launch was wanted and none was found.
    pub has_launch: Option<bool>,
    pub unseen: Option<Term>,
    pub overrun: Option<&'static Limit>,
}

impl Subject<'_> {
    /// What `find` gives whatever the constants out of sight are. Where that is open, or `find` had to give up,
    /// `rules` are undecided at `loc`.
    pub fn decide<T>(&self, rules: Rules, loc: Loc, mut find: impl FnMut() -> Option<T>) -> Option<T> {
        let outer = self.inquiry.get();
        let mut run = |guess: usize| {
            self.inquiry.set(Inquiry { guess, ..Inquiry::default() });
            (find(), self.inquiry.replace(outer))
        };
        let (mut found, mut first) = run(0);
        for guess in (1..GUESSES).filter(|_| !self.is_exhausted()) {
            // A search that gave up is undecided whatever the other values show.
            let Some(unseen) = first.unseen.filter(|_| found.is_some() || first.overrun.is_none()) else { break };
            let (other, inquiry) = run(guess);
            if first.has_launch == Some(false) {
                (found, first) = (other, Inquiry { unseen: first.unseen, ..inquiry });
            } else if inquiry.has_launch != Some(false) && other.is_some() != found.is_some() {
                self.undecided(rules, self.cause_of(unseen), loc);
                return None;
            }
        }
        let refusal = || first.unseen.map_or(Cause::NoValidInput, |unseen| self.cause_of(unseen));
        let cause = first.overrun.map(Cause::Limit).or((first.has_launch == Some(false)).then(refusal));
        if let Some(cause) = cause.filter(|_| found.is_none() && !self.is_exhausted()) {
            self.undecided(rules, cause, if cause == Cause::NoValidInput { self.kernel.launched_at } else { loc });
        }
        found
    }

    /// Whether a fault on this path can be reported. If only constants out of sight let the kernel take the path, it
    /// is undecided.
    pub fn is_surely_taken(&self, path: PathId, rules: Rules) -> bool {
        let terms = self.terms;
        let tests = terms.tests(path, self.kernel.root);
        let is_constant = |&test: &Term| {
            let is_input = |&input: &Term| terms.key(input).is_some() && !terms.depends(input, Deps::UNSEEN);
            (terms[test].deps - Deps::FLOAT) == Deps::SYMBOL | Deps::UNSEEN
                && terms[test].in_loop.is_none()
                && !super::inputs(terms, [test]).iter().any(is_input)
        };
        let open = tests.map(|(test, _)| test).find(is_constant);
        open.inspect(|&test| self.undecided(rules, self.cause_of(test), terms[test].loc)).is_none()
    }

    /// What to say of the constants out of sight in a term.
    pub fn cause_of(&self, term: Term) -> Cause {
        let terms = self.terms;
        let unseen = terms.reachable([term], |input| terms.depends(input, Deps::UNSEEN));
        unseen.into_iter().find_map(|constant| terms.unseen_cause(constant)).unwrap_or(Cause::UnknownCondition)
    }

    pub(super) fn note(&self, change: impl FnOnce(&mut Inquiry)) {
        let mut inquiry = self.inquiry.get();
        change(&mut inquiry);
        self.inquiry.set(inquiry);
    }

    /// Notes that a search stopped short.
    pub(super) fn overrun(&self, limit: &'static Limit) {
        self.note(|inquiry| inquiry.overrun = inquiry.overrun.or(Some(limit)));
    }

    /// The constants out of sight among some terms, each once, with whether it is used as a truth.
    pub(super) fn constants(&self, inputs: &[Term], conditions: &[Term]) -> Vec<(Term, bool)> {
        use crate::ir::term::Function::Not;
        use crate::syntax::ast::BinaryOp::{And, Or};
        let terms = self.terms;
        let mut constants: Vec<(Term, bool)> = Vec::new();
        for &term in inputs.iter().filter(|&&term| terms.depends(term, Deps::UNSEEN) && terms.key(term).is_some()) {
            let is_it = |other: &Term| terms.key(*other) == terms.key(term);
            let tests = |&user: &Term| match terms[user].op {
                Op::Apply(Not, test) | Op::Select(test, ..) | Op::Written { guard: test, .. } => is_it(&test),
                Op::Binary(And | Or, a, b) => is_it(&a) || is_it(&b),
                _ => false,
            };
            if !constants.iter().any(|(known, _)| is_it(known)) {
                let is_truth = term.ty() == Type::Bool || conditions.iter().any(is_it) || inputs.iter().any(tests);
                constants.push((term, is_truth));
            }
        }
        constants
    }
}

impl Question<'_> {
    /// The value of a constant out of sight under the present guess. `None` leaves it to the sampler, which gives a
    /// work-group a shape that suits any kernel.
    pub(super) fn guess(&self, key: u64, is_in_shape: bool) -> Option<i64> {
        let (terms, guess) = (self.subject.terms, self.subject.inquiry.get().guess);
        let position = self.constants.iter().position(|&(constant, _)| terms.key(constant) == Some(key))?;
        let compared = self.thresholds.get(&key).and_then(|thresholds| thresholds.first().copied());
        Some(match guess {
            0 if is_in_shape => return None,
            0 => ROUND,
            _ if self.constants[position].1 => (guess > 1 && (guess + position) % 2 == 0).into(),
            1 => 32,
            2 => 2 << (position % 3),
            _ => compared.unwrap_or(if is_in_shape { 1 } else { 256 >> (position % 3) }),
        })
    }
}
