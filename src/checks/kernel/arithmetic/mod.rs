//! Faults in a kernel's arithmetic: indices that wrap, sums that lose their digits, and reductions that start wrong.

mod accumulator;
mod identity;
mod intent;
mod magnitude;
mod overflow;

pub use accumulator::{Loss, Narrow};
pub use identity::{Flaw, Role, WrongIdentity};
pub use intent::Intent;
pub use overflow::{Overflow, Site, Wrap};

use self::magnitude::Magnitudes;
use crate::ir::host::Host;
use crate::ir::term::{Op, Term, Terms};
use crate::solve::Subject;

#[derive(Clone, Debug, Default)]
pub struct Numbers {
    pub overflows: Vec<Overflow>,
    pub narrow: Vec<Narrow>,
    pub identities: Vec<WrongIdentity>,
}

impl Numbers {
    pub fn merge(&mut self, other: Numbers) {
        self.overflows.extend(other.overflows);
        self.narrow.extend(other.narrow);
        self.identities.extend(other.identities);
    }

    pub fn examine(&mut self, subject: &Subject, host: &Host) {
        let (terms, kernel) = (subject.terms, subject.kernel);
        let magnitudes = Magnitudes::new(subject);
        self.overflows.extend(overflow::find(&magnitudes, host));
        let is_own = |term: Term| terms[term].constant.is_none() && !magnitudes.is_from_host(term);
        let stored = kernel.stores().map(|(_, value)| value).chain(kernel.escaped.iter().copied());
        let results = terms.reachable(stored, is_own);
        self.narrow.extend(accumulator::find(&magnitudes, &results));
        self.identities.extend(identity::find(subject, &results));
    }

    pub fn examine_host(&mut self, terms: &Terms) {
        self.identities.extend(identity::of_reductions(terms));
    }
}

/// The values that a term is a plain copy of, on one path or another.
fn copied(terms: &Terms, term: Term) -> impl Iterator<Item = Term> + use<> {
    let sources = match terms[term].op {
        Op::Written { new: a, old: b, .. } | Op::Select(_, a, b) => [Some(a), Some(b)],
        Op::Carried { first, next, .. } => [Some(first), next],
        Op::Exit(_, value) => [Some(value), None],
        _ => [Some(terms.bare(term)).filter(|&bare| bare != term), None],
    };
    sources.into_iter().flatten()
}

/// `root` and all that `sources` leads to from it, each once, nearest first.
fn closure<I: IntoIterator<Item = Term>>(root: Term, mut sources: impl FnMut(Term) -> I) -> Vec<Term> {
    let (mut found, mut seen) = (vec![root], rustc_hash::FxHashSet::from_iter([root]));
    let mut next = 0;
    while let Some(&term) = found.get(next) {
        found.extend(sources(term).into_iter().filter(|&source| seen.insert(source)));
        next += 1;
    }
    found
}

/// Whether two terms are computed the same way, conversions aside.
fn is_same(terms: &Terms, a: Term, b: Term) -> bool {
    let (a, b) = (&terms[terms.bare(a)], &terms[terms.bare(b)]);
    a.fingerprint == b.fingerprint && a.constant.is_some() == b.constant.is_some()
}
