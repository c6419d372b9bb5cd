//! The accesses that no sample led to, because tests on data stand before them.
//!
//! Data that the whole work-group reads alike is the user's to choose. So if each test passes for some data, and so do
//! any that look at the same memory together, then all of them can.

use rustc_hash::FxHashSet;

use crate::ir::address;
use crate::ir::kernel::Access;
use crate::ir::term::{Deps, Op, Term};
use crate::limits::{MOST_RARE, RARE_DRAWS};
use crate::solve::player::{Grant, identities};
use crate::solve::{Point, Subject};

/// With the truth that it must have.
type Test = (Term, bool);

/// Each store among `positions` that was never `made`, with each load that may read it once those tests pass.
pub fn pairs(subject: &Subject, positions: &[usize], made: &FxHashSet<usize>) -> FxHashSet<(usize, usize)> {
    let (terms, accesses) = (subject.terms, &subject.kernel.accesses);
    let is_rare = |&at: &usize| {
        let access = &accesses[at];
        access.stored.is_some()
            && !made.contains(&at)
            && terms.tests(access.path, subject.kernel.root).any(|(test, _)| Grant::SharedData.covers(subject, test))
            && is_placed(subject, access)
    };
    let mut pairs = FxHashSet::default();
    for store in positions.iter().copied().filter(is_rare).take(MOST_RARE) {
        let roots = identities(subject, accesses[store].address);
        let may_read = |&load: &usize| {
            accesses[load].stored.is_none()
                && identities(subject, accesses[load].address) == roots
                && is_placed(subject, &accesses[load])
                && can_both_be_made(subject, &accesses[store], &accesses[load])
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

/// Whether no data decides where it goes, or which of the work-items make it.
fn is_placed(subject: &Subject, access: &Access) -> bool {
    let terms = subject.terms;
    let steers = |test: Term| terms.depends(test, Deps::DATA) && terms.depends(test, Deps::VARYING);
    access.atomic.is_none()
        && !terms.depends(access.address, Deps::DATA | Deps::OPAQUE)
        && !terms
            .tests(access.path, subject.kernel.root)
            .any(|(test, _)| steers(test) || terms.depends(test, Deps::OPAQUE))
}

/// The memory and the tickets that a value is computed from.
fn sources(subject: &Subject, value: Term) -> Vec<u64> {
    let terms = subject.terms;
    let source = |input: Term| match terms[input].op {
        Op::Load(from) => Some(terms[address::root(terms, from)].fingerprint),
        Op::Ticket => Some(terms[input].fingerprint),
        _ => None,
    };
    terms.reachable([value], |input| terms.depends(input, Deps::DATA)).into_iter().filter_map(source).collect()
}

fn can_both_be_made(subject: &Subject, a: &Access, b: &Access) -> bool {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let fork = terms.fork(a.path, b.path).0.max(kernel.root);
    let read_by = |path| -> Vec<u64> { terms.tests(path, fork).flat_map(|(test, _)| sources(subject, test)).collect() };
    let (ours, theirs) = (read_by(a.path), read_by(b.path));
    // What the kernel itself stores is not the user's to choose apart from its source.
    let relays = |from: &[u64], to: &[u64]| {
        let mut stores =
            kernel.stores().filter(|(it, _)| to.contains(&terms[address::root(terms, it.address)].fingerprint));
        stores.any(|(_, value)| sources(subject, value).iter().any(|source| from.contains(source)))
    };
    let all = terms.tests(a.path, kernel.root).chain(terms.tests(b.path, fork));
    let granted = all.filter(|&(test, _)| Grant::SharedData.covers(subject, test));
    let granted: Vec<_> = granted.map(|test| (test, sources(subject, test.0))).collect();
    let passes_with_its_like = |(_, read): &(Test, Vec<u64>)| {
        let alike = granted.iter().filter(|(_, others)| others == read || others.iter().any(|it| read.contains(it)));
        can_pass(subject, &alike.map(|&(test, _)| test).collect::<Vec<_>>())
    };
    !relays(&ours, &theirs) && !relays(&theirs, &ours) && granted.iter().all(passes_with_its_like)
}

/// Whether some made-up data passes all these tests, in an early iteration.
fn can_pass(subject: &Subject, tests: &[Test]) -> bool {
    let values: Vec<Term> = tests.iter().map(|&(test, _)| test).collect();
    let (terms, mut question) = (subject.terms, subject.ask(&[], &values));
    question.whole_sub_groups = false;
    let loops = || values.iter().flat_map(|&test| terms.nest(terms[test].in_loop));
    (0..RARE_DRAWS).any(|draw| {
        let Some(mut world) = question.world(subject.usual_geometry(), draw % 4) else { return false };
        world.sample.seed = draw;
        world
            .sample
            .iterations
            .extend(loops().filter(|&id| Some(id) > subject.kernel.in_loop).map(|id| (id, (draw % 3) as i64)));
        world.enter([0; 3], Some(0));
        tests.iter().all(|&(test, truth)| world.value(test, Point::default()).holds(0) == truth) && world.is_exact()
    })
}
