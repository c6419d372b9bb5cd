//! A kernel's accesses and barriers as a tree of loops, with only those that can take part in a race.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::address::{self, Region, Spot};
use super::hand_off;
use super::scatter::{self, Index};
use crate::api::memory::{Reach, Space};
use crate::ir::kernel::{Access, Entry, Sync};
use crate::ir::term::{Deps, LoopId, Op, PathId, Scope, Term};
use crate::limits::MOST_FIELDS;
use crate::solve::Subject;

/// An access whose address can be worked out.
#[derive(Clone)]
pub struct Use<'k> {
    pub access: &'k Access,
    /// Its place among the kernel's accesses.
    pub position: usize,
    pub region: usize,
    pub spot: Spot,
    /// The fields that it touches, of those that the kernel tells apart.
    pub fields: Vec<u64>,
    pub index: Index,
    /// The work-items' own data that decides which of them make it.
    pub deciders: Rc<[Term]>,
    /// It reads the value that a compare-exchange starts from.
    pub seeds_atomic: bool,
}

pub enum Node<'k> {
    Use(Use<'k>),
    /// It orders the whole work-group's accesses.
    Barrier(&'k Sync),
    /// It is for a sub-group, or for the other address space.
    Sync(&'k Sync),
    Loop(Repeat<'k>),
}

pub struct Repeat<'k> {
    pub id: LoopId,
    pub body: Vec<Node<'k>>,
    /// The levels of loops in it, itself included.
    pub height: usize,
    pub has_barrier: bool,
    /// Some address in it changes from one iteration to the next.
    pub moves: bool,
    /// The regions that it stores to, and those that it uses at all.
    pub stored: Regions,
    pub used: Regions,
}

/// A set of regions, by number.
pub type Regions = u64;

pub struct Schedule<'k> {
    pub nodes: Vec<Node<'k>>,
    pub uses: Vec<Use<'k>>,
}

/// Whether the whole work-group waits, and its accesses to `space` are ordered.
pub fn orders(sync: &Sync, space: Space) -> bool {
    matches!(sync.waits, Some(Scope::WorkGroup | Scope::Partial))
        && covers(sync, space)
        && sync.model.reach != Some(Reach::SubGroup)
}

pub fn covers(sync: &Sync, space: Space) -> bool {
    sync.model.space.is_none_or(|own| own == space || own == Space::Generic)
}

/// Whether a load only spares a store of a constant to the same place, as in `if (!found) found = true`.
fn spares_store(subject: &Subject, position: usize) -> bool {
    let terms = subject.terms;
    let [load, store, rest @ ..] = &subject.kernel.accesses[position..] else { return false };
    let tests_load = |test: Term| {
        let inputs = terms.reachable([test], |input| terms.depends(input, Deps::DATA));
        inputs.iter().any(|&input| terms[input].op == Op::Load(load.address) && terms[input].name.is_none())
    };
    load.stored.is_none()
        && store.stored.is_some_and(|stored| terms[stored].constant.is_some())
        && terms[load.address].fingerprint == terms[store.address].fingerprint
        && store.path > load.path
        && terms[store.path].parent == load.path
        && tests_load(terms[store.path].condition)
        && rest.first().is_none_or(|next| !terms.passes(next.path, store.path))
}

/// The blocks of local memory that one pointer takes turns among.
fn pool(subject: &Subject, accesses: &[(usize, &Access)]) -> Vec<Term> {
    let (terms, mut pool) = (subject.terms, Vec::new());
    for (_, access) in accesses.iter().filter(|(_, access)| terms[access.address].block.is_some()) {
        let mut roots: Vec<Term> = address::other_roots(terms, access.address).collect();
        roots.extend(roots.first().map(|_| address::root(terms, access.address)));
        if roots.iter().all(|&root| matches!(terms[root].op, Op::Local { .. })) {
            pool.extend(roots);
        }
    }
    pool.sort_unstable();
    pool.dedup();
    pool
}

fn deciders(subject: &Subject, path: PathId) -> Rc<[Term]> {
    let terms = subject.terms;
    let tests = terms.steps(path, subject.kernel.root).map(|step| terms[step].condition);
    let is_data = |&input: &Term| {
        matches!(terms[input].op, Op::Load(_) | Op::Mix(..) | Op::Ticket | Op::Exchanged { .. } | Op::Exit(..))
    };
    terms.reachable(tests, |input| terms.depends(input, Deps::VARYING)).into_iter().filter(is_data).collect()
}

/// Whether an access is to a place in `space`. A pointer is known to be global only if it comes from the host.
fn lies_in(subject: &Subject, access: &Access, space: Space) -> bool {
    let (terms, kernel) = (subject.terms, subject.kernel);
    match (terms[access.address].block, kernel.entry, kernel.call) {
        (Some(_), ..) if space == Space::Local => true,
        // Scratch memory that is global only when it is large is handed over in the same way in either place.
        (Some(_), Entry::Launch { .. }, _) => {
            let mut roots = address::other_roots(terms, access.address).chain([address::root(terms, access.address)]);
            let paths = kernel.syncs.iter().map(|sync| sync.path).chain([access.path]);
            roots.any(|root| terms.is_held_by_host(root)) && !address::is_choice_tested(subject, access.address, paths)
        }
        (None, Entry::Launch { .. }, Some(start)) if space == Space::Global => {
            let root = address::root(terms, access.address);
            terms.predates(root, start) || terms.is_held_by_host(root)
        }
        _ => false,
    }
}

impl<'k> Schedule<'k> {
    /// `None` if nothing is stored in `space`.
    pub fn of(subject: &Subject<'k>, space: Space) -> Option<Schedule<'k>> {
        let (terms, kernel) = (subject.terms, subject.kernel);
        let accesses: Vec<(usize, &Access)> =
            kernel.accesses.iter().enumerate().filter(|(_, access)| lies_in(subject, access, space)).collect();
        accesses.iter().find(|(_, access)| access.stored.is_some())?;
        let pool = pool(subject, &accesses);
        let spots: Vec<Spot> = accesses.iter().map(|(_, access)| Spot::of(terms, access.address, &pool)).collect();
        let mut regions: Vec<(Region, Vec<u64>)> = Vec::new();
        for (_, spot) in accesses.iter().zip(&spots).filter(|((_, access), _)| access.stored.is_some()) {
            if regions.iter().all(|(known, _)| *known != spot.region) && regions.len() < Regions::BITS as usize {
                regions.push((spot.region, vec![0]));
            }
        }
        for spot in spots.iter().filter(|spot| spot.field != 0) {
            if let Some((_, fields)) = regions.iter_mut().find(|(known, _)| *known == spot.region) {
                fields.extend((!fields.contains(&spot.field) && fields.len() <= MOST_FIELDS).then_some(spot.field));
            }
        }
        let gated = if space == Space::Local { hand_off::gated(subject) } else { FxHashSet::default() };
        let mut by_path = FxHashMap::default();
        let usable = |((position, access), spot): ((usize, &'k Access), Spot)| {
            let region = regions.iter().position(|(known, _)| *known == spot.region)?;
            let index = scatter::classify(subject, access, spot)
                .filter(|it| space == Space::Local || matches!(it, Index::Exact))?;
            if gated.contains(&position) || spares_store(subject, position) {
                return None;
            }
            let fields = if spot.field == 0 { regions[region].1.clone() } else { vec![spot.field] };
            let deciders = Rc::clone(by_path.entry(access.path).or_insert_with(|| deciders(subject, access.path)));
            let is_seeded = |later: &Access| {
                later.atomic.is_some()
                    && terms[terms.bare(later.address)].fingerprint == terms[terms.bare(access.address)].fingerprint
            };
            let seeds_atomic = access.stored.is_none()
                && kernel.accesses[position..]
                    .iter()
                    .take_while(|later| later.barriers == access.barriers)
                    .take(16)
                    .any(is_seeded);
            Some(Use { access, position, region, spot, fields, index, deciders, seeds_atomic })
        };
        let uses: Vec<Use> = accesses.into_iter().zip(spots).filter_map(usable).collect();
        let mut events: Vec<((usize, bool), Option<LoopId>, Node)> = Vec::new();
        let mut is_fenced = false;
        for sync in &kernel.syncs {
            if sync.waits.is_none() {
                is_fenced |= covers(sync, space);
                continue;
            }
            let completes_fence = sync.waits == Some(Scope::WorkGroup) && std::mem::take(&mut is_fenced);
            let node = if completes_fence || orders(sync, space) { Node::Barrier(sync) } else { Node::Sync(sync) };
            events.push(((sync.position, false), sync.in_loop, node));
        }
        events.extend(uses.iter().map(|used| ((used.position, true), used.access.in_loop, Node::Use(used.clone()))));
        events.sort_by_key(|(order, ..)| *order);
        let placed = events.into_iter().map(|(_, innermost, node)| {
            let around = terms.nest(innermost);
            (around.take_while(|&id| Some(id) > kernel.in_loop).collect(), node)
        });
        Some(Schedule { nodes: nest(subject, placed.collect()), uses })
    }

    /// The conditions on the way to each access and barrier.
    pub fn conditions(&self, subject: &Subject) -> Vec<Term> {
        let (terms, kernel) = (subject.terms, subject.kernel);
        let paths = self.uses.iter().map(|used| used.access.path).chain(kernel.syncs.iter().map(|sync| sync.path));
        let mut seen = FxHashSet::default();
        paths
            .flat_map(|path| terms.steps(path, kernel.root))
            .filter(|&step| seen.insert(step))
            .map(|step| terms[step].condition)
            .collect()
    }
}

/// Each node comes with the loops that are still to be put around it, outermost last.
fn nest<'k>(subject: &Subject, placed: Vec<(Vec<LoopId>, Node<'k>)>) -> Vec<Node<'k>> {
    let (mut nodes, mut placed) = (Vec::new(), placed.into_iter().peekable());
    while let Some((mut around, node)) = placed.next() {
        let Some(id) = around.pop() else {
            nodes.push(node);
            continue;
        };
        let mut inside = vec![(around, node)];
        while let Some((mut around, node)) = placed.next_if(|(around, _)| around.last() == Some(&id)) {
            around.pop();
            inside.push((around, node));
        }
        let mut repeat =
            Repeat { id, body: Vec::new(), height: 1, has_barrier: false, moves: false, stored: 0, used: 0 };
        for (_, node) in &inside {
            let (stored, used) = node.regions();
            (repeat.stored, repeat.used) = (repeat.stored | stored, repeat.used | used);
            repeat.has_barrier |= matches!(node, Node::Barrier(_));
            repeat.moves |= matches!(node, Node::Use(used) if subject.changes_in(used.access.address, id));
        }
        repeat.height += inside.iter().map(|(around, _)| around.len()).max().unwrap_or(0);
        repeat.body = nest(subject, inside);
        nodes.push(Node::Loop(repeat));
    }
    nodes
}

impl Node<'_> {
    /// The regions that it stores to, and those that it uses at all.
    pub fn regions(&self) -> (Regions, Regions) {
        match self {
            Node::Use(used) => (Regions::from(used.access.stored.is_some()) << used.region, 1 << used.region),
            Node::Barrier(_) | Node::Sync(_) => (0, 0),
            Node::Loop(repeat) => (repeat.stored, repeat.used),
        }
    }
}
