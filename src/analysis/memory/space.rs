//! Atomics that are declared for one address space and used on another.

use super::address;
use crate::analysis::trace::{Access, Entry};
use crate::analysis::witness::Subject;
use crate::source::Loc;
use crate::sycl::memory::Space;

#[derive(Clone, Debug)]
pub struct WrongSpace {
    pub entry: Entry,
    /// The space that the atomic is declared for. The memory is in the other.
    pub space: Space,
    pub declared: Loc,
    pub operation: Loc,
    /// The calls that lead to the operation from where the address is taken, outermost first.
    pub calls: Vec<Loc>,
    pub memory: Loc,
}

pub fn find(subject: &Subject) -> Vec<WrongSpace> {
    subject.kernel.accesses.iter().filter_map(|access| judge(subject, access)).collect()
}

fn judge(subject: &Subject, access: &Access) -> Option<WrongSpace> {
    let (terms, kernel, model) = (subject.terms, subject.kernel, access.atomic?.model);
    let (space, root) = (model.space?, address::root(terms, access.address));
    let is_wrong = match space {
        Space::Global => terms[root].block.is_some(),
        Space::Local => matches!(kernel.entry, Entry::Launch { .. }) && terms.is_held_by_host(root),
        Space::Generic => false,
    };
    // Where the address is chosen at run time, the atomic may be chosen with it.
    if !is_wrong || address::other_roots(terms, access.address).next().is_some() {
        return None;
    }
    let stack = terms.stack(access.call).take_while(|&call| Some(call) != kernel.call);
    let mut calls: Vec<Loc> = stack.map(|call| terms[call].loc).collect();
    let taken = terms[terms.bare(access.address)].loc.site;
    if let Some(taker) = calls.iter().position(|call| call.site.contains(taken)) {
        calls.truncate(taker + 1);
    } else if access.loc.site.contains(taken) || model.declared.site.contains(taken) {
        calls.clear();
    }
    calls.reverse();
    Some(WrongSpace {
        entry: kernel.entry,
        space,
        declared: model.declared,
        operation: access.loc,
        calls,
        memory: terms[root].loc,
    })
}
