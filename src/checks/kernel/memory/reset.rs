//! A counter that one work-group resets with an atomic store, while the others already update it.
//!
//! Atomics do not conflict, so the player sees no race here.

use crate::checks::kernel::context::reads_flag;
use crate::ir::address;
use crate::ir::kernel::{Access, Entry, Update};
use crate::ir::term::{Deps, Op, PathId, Scope};
use crate::solve::{Subject, World};
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;
use crate::witness::Witness;

#[derive(Clone, Debug)]
pub struct LateReset {
    pub entry: Entry,
    pub store: Loc,
    pub update: Loc,
    pub witness: Witness,
}

pub fn find(subject: &Subject) -> Vec<LateReset> {
    let kernel = subject.kernel;
    let resets = kernel.accesses.iter().enumerate().filter(|(_, access)| is_reset(subject, access));
    let late = |(position, store): (usize, &Access)| {
        let update = rival(subject, position).filter(|_| has_several_groups(subject))?;
        Some(LateReset {
            entry: kernel.entry,
            store: store.loc,
            update: update.loc,
            witness: subject.any_run(store.path),
        })
    };
    resets.filter_map(late).collect()
}

fn has_several_groups(subject: &Subject) -> bool {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let mut question = subject.ask(&[], &[kernel.global, kernel.range()].concat());
    question.whole_sub_groups = false;
    let is_several = |mut world: World| match kernel.layout.extent {
        Some(range) => range.into_iter().any(|extent| world.uniform(extent) > 1),
        None => (0..3).any(|axis| world.uniform(kernel.global[axis]) > world.sample.local[axis]),
    };
    let is_alike = |axis: usize| terms.are_alike(kernel.global[axis], kernel.local[axis]);
    matches!(kernel.entry, Entry::Launch { .. })
        && kernel.layout.dimensions > 0
        && (kernel.layout.extent.is_some() || !(0..3).all(is_alike))
        && question.typical(subject.usual_geometry()).is_some_and(is_several)
}

fn depends(subject: &Subject, path: PathId, deps: Deps) -> bool {
    let terms = subject.terms;
    terms.conditions(path, subject.kernel.root).any(|test| terms.depends(test, deps))
}

/// Whether a path asks for one work-group by its id, or by that of a work-item.
fn is_for_one_group(subject: &Subject, path: PathId) -> bool {
    let terms = subject.terms;
    let mut tests = terms.tests(path, subject.kernel.root);
    tests.any(|(test, truth)| {
        let equates = matches!(
            (terms[test].op, truth),
            (Op::Binary(BinaryOp::Eq, ..), true) | (Op::Binary(BinaryOp::Ne, ..), false)
        );
        equates && terms.depends(test, Deps::GROUP) && !terms.depends(test, Deps::DATA)
    })
}

/// An atomic store of a constant to a place that all work-groups share, made once by one of them.
fn is_reset(subject: &Subject, access: &Access) -> bool {
    let terms = subject.terms;
    access.atomic.is_some_and(|atomic| atomic.update == Update::Replace)
        && access.stored.is_some_and(|value| terms[value].constant.is_some())
        && access.in_loop <= subject.kernel.in_loop
        && terms[access.address].block.is_none()
        && !terms.depends(access.address, Deps::VARYING | Deps::GROUP | Deps::DATA | Deps::OPAQUE)
        && is_for_one_group(subject, access.path)
        && !depends(subject, access.path, Deps::DATA)
}

/// An update of the same place that any work-group may come to, with nothing on the way that could wait for the reset.
fn rival<'k>(subject: &Subject<'k>, reset: usize) -> Option<&'k Access> {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let place = |access: &Access| {
        let parts = address::addends(terms, access.address).into_iter().chain([address::root(terms, access.address)]);
        let fields = address::chain(terms, access.address).filter(|&it| matches!(terms[it].op, Op::Part(..)));
        parts.chain(fields).map(|part| terms[part].fingerprint).collect::<Vec<_>>()
    };
    let store = &kernel.accesses[reset];
    let is_rival = |access: &Access| {
        access.atomic.is_some_and(|atomic| matches!(atomic.update, Update::Combine(_) | Update::Extreme(_)))
            && place(access) == place(store)
            && !is_for_one_group(subject, access.path)
    };
    let position = reset + kernel.accesses[reset..].iter().position(is_rival)?;
    let polls = |access: &Access| reads_flag(subject, access) && access.in_loop > kernel.in_loop;
    // Code out of sight may wait for the whole launch, but only where every work-group comes to it.
    let may_wait = kernel
        .syncs
        .iter()
        .filter(|sync| (reset + 1..=position).contains(&sync.position))
        .any(|sync| sync.waits == Some(Scope::Partial) && !depends(subject, sync.path, Deps::GROUP));
    (!may_wait && !kernel.accesses[reset..position].iter().any(polls)).then(|| &kernel.accesses[position])
}
