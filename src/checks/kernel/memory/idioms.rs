//! What the source says of an access or a barrier besides its place: the idioms that excuse a race, or that make one.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::api::memory::Space;
use crate::ir::kernel::{Access, Sync, Update};
use crate::ir::term::{Deps, Num, Op, Scope, Term, Terms};
use crate::limits::{MOST_ADDRESS_STEPS, MOST_SEED_DISTANCE};
use crate::solve::Subject;
use crate::syntax::ast::BinaryOp;

#[derive(Clone, Copy, Default)]
pub struct Idiom {
    /// It is atomic, and no half of a sum that is loaded and stored by two atomics.
    pub is_atomic: bool,
    /// It reads the value that a compare-exchange starts from.
    seeds_atomic: bool,
    /// It is the load or the store of a sum in memory. The store names them both.
    sum: Option<usize>,
    pub accumulates: bool,
    /// The sum has a point only if places repeat: it adds one, or it is meant to be atomic.
    pub counts: bool,
    /// Data moves it only as a whole, as the offset of a batch does: alike for all work-items and iterations.
    pub is_offset_by_data: bool,
}

pub struct Idioms {
    by_position: FxHashMap<usize, Idiom>,
    /// The barriers that order the whole work-group's accesses, by themselves or after a fence.
    barriers: FxHashSet<*const Sync>,
}

fn is_same_place(terms: &Terms, a: Term, b: Term) -> bool {
    terms.are_alike(terms.bare(a), terms.bare(b))
}

/// Whether a load only spares a store of a constant to the same place, as in `if (!found) found = true`.
pub fn spares_store(subject: &Subject, position: usize) -> bool {
    let terms = subject.terms;
    let [load, store, rest @ ..] = &subject.kernel.accesses[position..] else { return false };
    let tests_load = |test: Term| {
        let inputs = terms.reachable([test], |input| terms.depends(input, Deps::DATA));
        inputs.iter().any(|&input| Some(input) == load.result && terms[input].name.is_none())
    };
    load.stored.is_none()
        && store.stored.is_some_and(|stored| terms[stored].constant.is_some())
        && is_same_place(terms, load.address, store.address)
        && store.path > load.path
        && terms[store.path].parent == load.path
        && tests_load(terms[store.path].condition)
        && rest.first().is_none_or(|next| !terms.passes(next.path, store.path))
}

/// For a store that adds to what was at its place: the position of that load, and what is added.
fn summand(subject: &Subject, position: usize) -> Option<(usize, Term)> {
    let (terms, accesses) = (subject.terms, &subject.kernel.accesses);
    let store = accesses[position];
    let Op::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) = terms[terms.bare(store.stored?)].op else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(old, added)| {
        let old = terms.bare(old);
        matches!(terms[old].op, Op::Load(from) if is_same_place(terms, from, store.address)).then_some(())?;
        let load = accesses[..position].iter().rposition(|load| load.result == Some(old))?;
        (accesses[load].path == store.path && accesses[load].barriers == store.barriers).then_some((load, added))
    })
}

fn is_offset_by_data(subject: &Subject, address: Term) -> bool {
    let (terms, mut pending) = (subject.terms, vec![address]);
    for _ in 0..MOST_ADDRESS_STEPS {
        let Some(term) = pending.pop() else { return terms.depends(address, Deps::DATA) };
        let is_fixed = !terms.depends(term, Deps::VARYING) && terms[term].in_loop <= subject.kernel.in_loop;
        match terms[terms.bare(term)].op {
            _ if is_fixed || !terms.depends(term, Deps::DATA) => {}
            Op::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) => pending.extend([a, b]),
            _ => break,
        }
    }
    false
}

impl Idioms {
    pub fn new(subject: &Subject, space: Space, positions: &[usize]) -> Idioms {
        let (terms, kernel) = (subject.terms, subject.kernel);
        let mut by_position = FxHashMap::default();
        for &position in positions {
            let access = &kernel.accesses[position];
            let is_seeded =
                |later: &Access| later.atomic.is_some() && is_same_place(terms, later.address, access.address);
            let nearby = kernel.accesses[position..].iter().take_while(|later| later.barriers == access.barriers);
            let seeds_atomic = access.stored.is_none() && nearby.take(MOST_SEED_DISTANCE).any(is_seeded);
            let (is_atomic, is_offset_by_data) = (access.atomic.is_some(), is_offset_by_data(subject, access.address));
            by_position.insert(position, Idiom { is_atomic, seeds_atomic, is_offset_by_data, ..Idiom::default() });
            let only_stores = access.atomic.is_none_or(|it| it.update == Update::Replace && access.result.is_none());
            if let Some((load, added)) = summand(subject, position).filter(|_| only_stores) {
                let counts = access.atomic.is_some() || terms[added].constant == Some(Num::Int(1));
                let idiom =
                    Idiom { sum: Some(position), accumulates: true, counts, is_offset_by_data, ..Idiom::default() };
                by_position.extend([(load, idiom), (position, idiom)]);
            }
        }
        let (mut barriers, mut is_fenced) = (FxHashSet::default(), false);
        for sync in &kernel.syncs {
            is_fenced |= sync.waits.is_none() && sync.covers(space);
            let completes_fence = sync.waits == Some(Scope::WorkGroup) && std::mem::take(&mut is_fenced);
            barriers.extend((completes_fence || sync.orders(space)).then_some(std::ptr::from_ref(sync)));
        }
        Idioms { by_position, barriers }
    }

    pub fn of(&self, position: usize) -> Idiom {
        self.by_position.get(&position).copied().unwrap_or_default()
    }

    pub fn orders(&self, sync: &Sync) -> bool {
        self.barriers.contains(&std::ptr::from_ref(sync))
    }

    /// Whether two accesses may meet.
    pub fn excuses(&self, (a, b): (usize, usize)) -> bool {
        let (a, b) = (self.of(a), self.of(b));
        a.is_atomic && (b.is_atomic || b.seeds_atomic) || b.is_atomic && a.seeds_atomic
    }

    pub fn is_one_sum(&self, (a, b): (usize, usize)) -> bool {
        self.of(a).sum.is_some() && self.of(a).sum == self.of(b).sum
    }
}
