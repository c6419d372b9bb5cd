//! Which address space an access is in, and whether work-items contend for it.

use rustc_hash::FxHashSet;

use super::idioms::spares_store;
use crate::api::memory::Space;
use crate::ir::address::{self, Link};
use crate::ir::kernel::{Access, Entry};
use crate::ir::term::{Deps, Op, PathId, Term};
use crate::solve::Subject;
use crate::solve::player::{Touch, identities};

/// Whether an access is to a place in `space`. A pointer is known to be global only if it comes from the host.
pub fn lies_in(subject: &Subject, access: &Access, space: Space) -> bool {
    let (terms, kernel) = (subject.terms, subject.kernel);
    match (terms[access.address].block, kernel.entry, kernel.call) {
        (Some(_), ..) if space == Space::Local => true,
        // Scratch memory that is global only when it is large is handed over in the same way in either place.
        (Some(_), Entry::Launch { .. }, _) => {
            let mut roots = address::other_roots(terms, access.address).chain([address::root(terms, access.address)]);
            let paths = kernel.syncs.iter().map(|sync| sync.path).chain([access.path]);
            roots.any(|root| terms.is_held_by_host(root)) && !is_choice_tested(subject, access.address, paths)
        }
        (None, Entry::Launch { .. }, Some(start)) if space == Space::Global => {
            let root = address::root(terms, access.address);
            terms.predates(root, start) || terms.is_held_by_host(root)
        }
        _ => false,
    }
}

/// As [`lies_in`], and also true of what a kernel with no launch in sight uses as its work-group's scratch.
fn may_lie_in(subject: &Subject, access: &Access, space: Space) -> bool {
    lies_in(subject, access, space) || space == Space::Local && is_scratch(subject, access)
}

/// Whether it goes through a pointer that such a kernel is handed, by local ids alone. Local or global, it needs a barrier.
fn is_scratch(subject: &Subject, access: &Access) -> bool {
    let (terms, kernel) = (subject.terms, subject.kernel);
    matches!(kernel.entry, Entry::Alone(_))
        && !terms.depends(access.address, Deps::GROUP | Deps::DATA | Deps::OPAQUE)
        && terms.key(address::root(terms, access.address)).is_some()
        && access.atomic.is_none()
}

/// Whether two work-items that meet in these touches share the memory. A pointer that is handed in may be to a private
/// array, or be given one row of work-items, unless each stores to a slot of its own, and one reads another's.
pub fn is_shared_by(subject: &Subject, a: &Touch, b: &Touch) -> bool {
    let place = |touch: &Touch| subject.terms[touch.used.access.address].fingerprint;
    let hands_over = |store: &Touch, load: &Touch| {
        let mut slots = FxHashSet::default();
        store.used.access.stored.is_some()
            && load.used.access.stored.is_none()
            && place(store) != place(load)
            && (0..store.lanes).all(|lane| slots.insert(store.at(lane)))
    };
    hands_over(a, b) || hands_over(b, a)
}

/// Whether one of the `paths` tests what an address's root is chosen by, and so may go with one root only.
pub fn is_choice_tested(subject: &Subject, address: Term, paths: impl IntoIterator<Item = PathId>) -> bool {
    let terms = subject.terms;
    let tests = paths.into_iter().flat_map(|path| terms.conditions(path, PathId::ROOT));
    let tests: Vec<Term> = tests.filter(|&test| !terms.depends(test, Deps::VARYING)).collect();
    address::chain(terms, address).any(|outer| match (address::link(terms, outer), terms[outer].op) {
        (Link::Choice(a, Some(b)), _) if address::root(terms, a) == address::root(terms, b) => false,
        (_, Op::Select(choice, ..) | Op::Written { guard: choice, .. }) => {
            terms.depends(choice, Deps::VARYING | Deps::UNSEEN | Deps::DEVICE)
                || tests.iter().any(|&test| subject.related(test, choice))
        }
        (link, _) => matches!(link, Link::Choice(_, Some(_))),
    })
}

/// The accesses to a space under the roots that the kernel stores to.
pub fn contended(subject: &Subject, space: Space) -> Vec<usize> {
    let accesses = &subject.kernel.accesses;
    let mut positions: Vec<usize> =
        (0..accesses.len()).filter(|&at| may_lie_in(subject, &accesses[at], space)).collect();
    let roots = |at: usize| identities(subject, accesses[at].address);
    let stored: FxHashSet<_> =
        positions.iter().filter(|&&at| accesses[at].stored.is_some()).flat_map(|&at| roots(at)).collect();
    positions.retain(|&at| roots(at).iter().any(|root| stored.contains(root)) && !spares_store(subject, at));
    positions
}
