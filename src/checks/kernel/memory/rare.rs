//! The accesses that no sample led to, because tests on data stand before them.
//!
//! Data that the whole work-group reads alike is the user's to choose, so such tests can be made to pass. That holds for
//! two accesses at once unless the tests of both look at the same memory.

use rustc_hash::FxHashSet;

use crate::ir::address;
use crate::ir::kernel::Access;
use crate::ir::term::{Deps, Op, PathId, Term};
use crate::limits::MOST_RARE;
use crate::solve::Subject;
use crate::solve::player::{Grant, identities};

/// Each store among `positions` that was never `made`, with each load that may read it once those tests pass.
pub fn pairs(subject: &Subject, positions: &[usize], made: &FxHashSet<usize>) -> FxHashSet<(usize, usize)> {
    let accesses = &subject.kernel.accesses;
    let is_rare = |&at: &usize| {
        let access = &accesses[at];
        access.stored.is_some()
            && !made.contains(&at)
            && tests(subject, access.path, subject.kernel.root).any(|test| Grant::SharedData.covers(subject, test))
            && is_placed(subject, access)
    };
    let mut pairs = FxHashSet::default();
    for store in positions.iter().copied().filter(is_rare).take(MOST_RARE) {
        let roots = identities(subject, accesses[store].address);
        let may_read = |&load: &usize| {
            accesses[load].stored.is_none()
                && identities(subject, accesses[load].address) == roots
                && is_placed(subject, &accesses[load])
                && are_independent(subject, accesses[store].path, accesses[load].path)
        };
        pairs.extend(positions.iter().copied().filter(may_read).take(MOST_RARE).map(|load| (store, load)));
    }
    pairs
}

/// The accesses in some pairs, in program order.
pub fn members(pairs: &FxHashSet<(usize, usize)>) -> Vec<usize> {
    let mut members: Vec<usize> = pairs.iter().flat_map(|&(store, load)| [store, load]).collect();
    members.sort_unstable();
    members.dedup();
    members
}

fn tests<'s>(subject: &'s Subject, path: PathId, base: PathId) -> impl Iterator<Item = Term> + 's {
    let terms = subject.terms;
    terms.steps(path, base).flat_map(|step| terms.conjuncts(terms[step].condition)).map(|(test, _)| test)
}

/// Whether no data decides where it goes, or which of the work-items make it.
fn is_placed(subject: &Subject, access: &Access) -> bool {
    let terms = subject.terms;
    let steers = |test: Term| terms.depends(test, Deps::DATA) && terms.depends(test, Deps::VARYING);
    access.atomic.is_none()
        && !terms.depends(access.address, Deps::DATA | Deps::OPAQUE)
        && !tests(subject, access.path, subject.kernel.root)
            .any(|test| steers(test) || terms.depends(test, Deps::OPAQUE))
}

fn are_independent(subject: &Subject, a: PathId, b: PathId) -> bool {
    let terms = subject.terms;
    let fork = terms.fork(a, b).0;
    let tested = |path: PathId| -> Vec<u64> {
        let inputs = terms.reachable(tests(subject, path, fork), |input| terms.depends(input, Deps::DATA));
        let source = |input: Term| match terms[input].op {
            Op::Load(from) => Some(terms[address::root(terms, from)].fingerprint),
            Op::Ticket => Some(terms[input].fingerprint),
            _ => None,
        };
        inputs.into_iter().filter_map(source).collect()
    };
    let first = tested(a);
    !tested(b).iter().any(|source| first.contains(source))
}
