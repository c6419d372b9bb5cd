//! Atomics that are declared for one address space and used on another.

use super::placement;
use crate::api::memory::Space;
use crate::checks::kernel::context::calls;
use crate::coverage::Rules;
use crate::ir::address;
use crate::ir::kernel::{Access, Entry};
use crate::ir::term::Term;
use crate::solve::Subject;
use crate::source::Loc;
use crate::witness::Witness;

#[derive(Clone, Debug)]
pub struct WrongSpace {
    pub entry: Entry,
    pub witness: Witness,
    /// The space that the atomic is declared for. The memory is in the other.
    pub space: Space,
    pub declared: Loc,
    pub operation: Loc,
    /// The calls that lead to the operation from where the address is taken, outermost first.
    pub calls: Vec<Loc>,
    pub taken: Loc,
    pub memory: Loc,
}

pub fn find(subject: &Subject) -> Vec<WrongSpace> {
    subject.kernel.accesses.iter().filter_map(|access| judge(subject, access)).collect()
}

fn judge(subject: &Subject, access: &Access) -> Option<WrongSpace> {
    let (terms, kernel, model) = (subject.terms, subject.kernel, access.atomic?.model);
    let space = model.space?;
    let is_wrong = |&root: &Term| match space {
        Space::Global => terms[root].block.is_some(),
        Space::Local => matches!(kernel.entry, Entry::Launch { .. }) && terms.is_held_by_host(root),
        Space::Generic => false,
    };
    let first = address::root(terms, access.address);
    let root = std::iter::once(first).chain(address::other_roots(terms, access.address)).find(is_wrong)?;
    // Where the address is chosen at run time, the atomic may be chosen with it.
    if placement::is_choice_tested(subject, access.address, [access.path])
        || !subject.is_surely_taken(access.path, Rules::ATOMIC_ADDRESS_SPACE)
    {
        return None;
    }
    let mut calls = calls(subject, access.call);
    let taken = terms[terms.bare(access.address)].loc;
    if let Some(taker) = calls.iter().rposition(|call| call.site.contains(taken.site)) {
        calls.drain(..taker);
    } else if access.loc.site.contains(taken.site) || model.declared.site.contains(taken.site) {
        calls.clear();
    }

    Some(WrongSpace {
        entry: kernel.entry,
        witness: subject.any_run(access.path),
        space,
        declared: model.declared,
        operation: access.loc,
        calls,
        taken,
        memory: terms[root].loc,
    })
}
