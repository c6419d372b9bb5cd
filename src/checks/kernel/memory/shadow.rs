//! Plays a schedule out for one work-group, and remembers who has touched each address since the last barrier.
//!
//! Accesses are only queued until the barrier that ends their interval. Regions that nobody stores to in that
//! interval, which is most of them, are then never evaluated.

use rustc_hash::{FxHashMap, FxHashSet};

use super::address::Vectors;
use super::scatter::Index;
use super::schedule::{self, Node, Regions, Repeat, Use};
use crate::api::memory::Space;
use crate::ir::kernel::Sync;
use crate::ir::term::{Deps, Num, Op, PathId, Scope, Term, fingerprint};
use crate::limits::MOST_TOUCHES;
use crate::solve::{Lanes, Point, World};
use crate::syntax::ast::BinaryOp;

/// The iterations that are played of a loop with no barrier, by the levels of loops in it.
const ITERATIONS: [i64; 4] = [40, 6, 3, 2];
/// The iterations of a loop with a barrier whose addresses move; of any other, two.
const ROUNDS: [i64; 3] = [11, 4, 2];

/// One work-item's access.
#[derive(Clone, Copy)]
pub struct Mark<'s> {
    pub used: &'s Use<'s>,
    pub member: usize,
    pub point: Point,
    /// How many barriers its sub-group had passed, and how many too weak the work-group had.
    sub_group_epoch: u16,
    weak_epoch: u16,
}

/// Two accesses to one address by different work-items, one a store, that nothing orders.
pub struct Conflict<'s> {
    pub earlier: Mark<'s>,
    pub later: Mark<'s>,
    /// A work-group barrier between them that does not order their address space.
    pub weak_barrier: Option<&'s Sync>,
    /// Both passed a barrier of their own sub-group in between.
    pub crosses_sub_groups: bool,
}

/// The stores of one value to an address, its atomic updates, or its loads: the first, and the latest by someone else.
#[derive(Clone, Copy, Default)]
struct Marks<'s>([Option<Mark<'s>>; 2]);

#[derive(Default)]
struct Cell<'s> {
    stores: Marks<'s>,
    value: Option<Num>,
    /// Every member that has stored `value`.
    writers: Vec<usize>,
    updates: Marks<'s>,
    loads: Marks<'s>,
}

impl<'s> Marks<'s> {
    fn has_other_than(&self, member: usize) -> bool {
        self.0.iter().flatten().any(|mark| mark.member != member)
    }

    fn add(&mut self, mark: Mark<'s>) {
        let is_other = self.0[0].is_some_and(|first| first.member != mark.member);
        self.0[usize::from(is_other)] = Some(mark);
    }
}

struct Player<'s, 'p, 'w> {
    world: &'p mut World<'w>,
    space: Space,
    queued: Vec<(&'s Node<'s>, Point)>,
    /// By element, offset by a hash of region and field. Cells are large, so the table holds only their positions.
    positions: FxHashMap<u64, u32>,
    cells: Vec<Cell<'s>>,
    active: FxHashMap<(PathId, Point), Lanes>,
    sub_group_epochs: Vec<u16>,
    weak_barriers: Vec<&'s Sync>,
    met: FxHashSet<(usize, usize)>,
    touches: usize,
    conflicts: Vec<Conflict<'s>>,
}

/// The first conflict between each two accesses.
pub fn play<'s>(world: &mut World, space: Space, nodes: &'s [Node<'s>]) -> Vec<Conflict<'s>> {
    let sub_group_epochs = vec![0; world.sub_groups.len()];
    let (queued, positions, cells, active, weak_barriers, met, conflicts) = Default::default();
    let mut player = Player {
        world,
        space,
        queued,
        positions,
        cells,
        active,
        sub_group_epochs,
        weak_barriers,
        met,
        touches: 0,
        conflicts,
    };
    player.walk(nodes, Point::default());
    player.end_interval();
    player.conflicts
}

impl<'s> Player<'s, '_, '_> {
    fn is_spent(&self) -> bool {
        self.touches > MOST_TOUCHES || !self.world.is_exact()
    }

    /// Who is on a path, by all its conditions.
    fn on(&mut self, path: PathId, point: Point) -> Lanes {
        let subject = self.world.question.subject;
        if path <= subject.kernel.root || path == PathId::DEAD {
            return Lanes::Same((path != PathId::DEAD).into());
        }
        if let Some(known) = self.active.get(&(path, point)) {
            return known.clone();
        }
        let mut active = self.on(subject.terms[path].parent, point);
        if !active.never() {
            let holds = self.world.value(subject.terms[path].condition, point);
            active = self.world.combine(&active, BinaryOp::And, &holds);
        }
        self.active.insert((path, point), active.clone());
        active
    }

    /// Runs up to `most` iterations, and says whether the loop ended within them.
    fn repeat(
        &mut self,
        repeat: &'s Repeat<'s>,
        outer: Point,
        most: i64,
        mut body: impl FnMut(&mut Self, Point),
    ) -> bool {
        let back = self.world.question.subject.terms[repeat.id].back;
        (0..most).any(|iteration| {
            let point = self.world.point(outer, repeat.id, iteration);
            body(self, point);
            self.is_spent() || self.on(back, point).never()
        })
    }

    fn walk(&mut self, nodes: &'s [Node<'s>], point: Point) {
        for node in nodes {
            match node {
                Node::Barrier(sync) => {
                    if !self.on(sync.path, point).never() {
                        self.end_interval();
                    }
                }
                Node::Loop(repeat) if repeat.has_barrier => {
                    let most = if repeat.moves { ROUNDS[repeat.height.min(ROUNDS.len()) - 1] } else { 2 };
                    // The rounds that are left out may hold a barrier that the first ones skip.
                    if !self.repeat(repeat, point, most, |this, point| this.walk(&repeat.body, point)) {
                        self.end_interval();
                    }
                }
                _ => self.queued.push((node, point)),
            }
        }
    }

    fn end_interval(&mut self) {
        let queued = std::mem::take(&mut self.queued);
        let is_weak = |sync: &Sync| sync.waits == Some(Scope::WorkGroup);
        let matters = self.space == Space::Local || queued.iter().any(|(node, _)| holds_sync(node, &is_weak));
        let stored = queued.iter().fold(0, |stored, (node, _)| stored | node.regions().0);
        if matters && stored != 0 {
            queued.into_iter().for_each(|(node, point)| self.run(node, point, stored));
            self.positions.clear();
            self.cells.clear();
        }
    }

    fn run(&mut self, node: &'s Node<'s>, point: Point, regions: Regions) {
        match node {
            _ if self.is_spent() => {}
            Node::Use(used) if regions & (1 << used.region) != 0 => self.touch(used, point),
            Node::Use(_) | Node::Barrier(_) => {}
            Node::Sync(sync) => self.pass(sync, point),
            Node::Loop(repeat) => {
                let has_sync = holds_sync(node, &|_| true);
                let most = if repeat.moves && repeat.used & regions != 0 {
                    ITERATIONS[repeat.height.min(ITERATIONS.len()) - 1]
                } else {
                    2
                };
                if repeat.used & regions != 0 || has_sync {
                    self.repeat(repeat, point, most, |this, point| {
                        repeat.body.iter().for_each(|inner| this.run(inner, point, regions))
                    });
                }
            }
        }
    }

    /// A barrier that does not order the whole work-group's accesses.
    fn pass(&mut self, sync: &'s Sync, point: Point) {
        let active = self.on(sync.path, point);
        if active.never() {
            return;
        }
        if sync.waits != Some(Scope::SubGroup) {
            self.weak_barriers.push(sync);
        }
        if schedule::covers(sync, self.space) {
            for (epoch, members) in self.sub_group_epochs.iter_mut().zip(&self.world.sub_groups) {
                *epoch = epoch.wrapping_add(members.clone().any(|member| active.holds(member)).into());
            }
        }
    }

    fn touch(&mut self, used: &'s Use<'s>, point: Point) {
        if matches!(&used.index, Index::AtFirst(loops) if loops.iter().any(|&id| self.world.iteration(point, id) > 0)) {
            return;
        }
        let active = self.on(used.access.path, point);
        if active.never() {
            return;
        }
        let addresses = self.world.value(used.spot.element, point);
        let vectors = used.spot.vectors.map(|vectors| (self.world.value(vectors.start, point), vectors));
        let indices = match used.index {
            Index::Scattered { index, limit, .. } => Some((self.world.value(index, point), 0..limit)),
            _ => None,
        };
        if !self.world.is_exact() {
            return;
        }
        let is_sure = |member| indices.as_ref().is_none_or(|(values, sure)| sure.contains(&values.at(member).int()));
        // What is stored is worked out only if two stores meet.
        let mut values = None;
        self.positions.reserve(self.world.members());
        for member in (0..self.world.members()).filter(|&member| active.holds(member) && is_sure(member)) {
            let sub_group_epoch = self.sub_group_epochs[self.world.sub_group_of(member)];
            let mark = Mark {
                used,
                member,
                point,
                sub_group_epoch,
                weak_epoch: self.weak_barriers.len().try_into().unwrap_or(u16::MAX),
            };
            let mut address = addresses.at(member).int();
            if let Some((starts, Vectors { length, component, .. })) = &vectors {
                let start = starts.at(member).int();
                address =
                    start.wrapping_add(address.wrapping_sub(start).wrapping_mul(*length)).wrapping_add(*component);
            }
            for &field in &used.fields {
                self.touches += 1;
                let key = fingerprint((used.region, field)).wrapping_add_signed(address);
                let position = *self.positions.entry(key).or_insert(self.cells.len() as u32) as usize;
                if position == self.cells.len() {
                    self.cells.push(Cell::default());
                }
                match (used.access.stored, used.access.atomic) {
                    (None, _) => self.load(position, mark),
                    (Some(_), Some(_)) => self.update(position, mark),
                    (Some(stored), None) => self.store(position, mark, stored, &mut values),
                }
            }
        }
    }

    #[inline]
    fn meet_all(&mut self, earlier: Marks<'s>, later: Mark<'s>) {
        earlier.0.into_iter().flatten().filter(|it| it.member != later.member).for_each(|it| self.meet(it, later));
    }

    fn load(&mut self, position: usize, mark: Mark<'s>) {
        let cell = &mut self.cells[position];
        cell.loads.add(mark);
        if cell.stores.has_other_than(mark.member) && !cell.writers.contains(&mark.member) {
            self.meet_all(self.cells[position].stores, mark);
        }
        if self.cells[position].updates.has_other_than(mark.member) {
            self.meet_all(self.cells[position].updates, mark);
        }
    }

    fn update(&mut self, position: usize, mark: Mark<'s>) {
        self.cells[position].updates.add(mark);
        self.meet_all(self.cells[position].stores, mark);
        self.meet_all(self.cells[position].loads, mark);
    }

    fn store(&mut self, position: usize, mark: Mark<'s>, stored: Term, values: &mut Option<Lanes>) {
        let (terms, cell) = (self.world.question.subject.terms, &mut self.cells[position]);
        let (first, loads, updates) = (cell.stores.0[0], cell.loads, cell.updates);
        let rival = cell.stores.0.into_iter().flatten().find(|store| store.member != mark.member);
        let theirs = rival.and_then(|rival| {
            cell.value.or_else(|| Some(self.world.value(rival.used.access.stored?, rival.point).at(rival.member)))
        });
        cell.value = rival.map(|_| values.get_or_insert_with(|| self.world.value(stored, mark.point)).at(mark.member));
        if theirs.is_some() && theirs == cell.value {
            cell.writers.extend(first.filter(|_| cell.writers.is_empty()).map(|first| first.member));
            cell.writers.push(mark.member);
            cell.stores.add(mark);
        } else {
            cell.writers.clear();
            cell.stores = Marks([Some(mark), None]);
            // Where data picks who stores, it usually picks one. A sub-group's result in a slot that is not its own is
            // a fault of the assumed width.
            let is_sure = |store: &Mark| {
                let is_per_sub_group =
                    terms.depends(stored, Deps::EXCHANGED) && store.used.position == mark.used.position;
                !is_per_sub_group && (store.used.deciders.is_empty() || !terms.depends(stored, Deps::VARYING))
            };
            rival.filter(is_sure).into_iter().for_each(|rival| self.meet(rival, mark));
            self.meet_all(loads, mark);
        }
        self.meet_all(updates, mark);
    }

    fn meet(&mut self, earlier: Mark<'s>, later: Mark<'s>) {
        let (a, b) = (earlier.used, later.used);
        let is_atomic = |used: &Use| used.access.atomic.is_some();
        let is_excused = is_atomic(a) && (is_atomic(b) || b.seeds_atomic) || is_atomic(b) && a.seeds_atomic;
        let [first, second] = [earlier, later].map(|mark| self.world.sub_group_of(mark.member));
        let synced = self.sub_group_epochs[first] != earlier.sub_group_epoch;
        let weak_barrier = self.weak_barriers.get(usize::from(earlier.weak_epoch)).copied();
        let is_reportable = weak_barrier.is_some() || self.space == Space::Local;
        if earlier.member == later.member
            || is_excused
            || first == second && synced
            || !is_reportable
            || self.met.contains(&(a.position, b.position))
        {
            return;
        }
        if self.survives_any_data(earlier, later) && self.world.is_exact() {
            self.met.insert((a.position, b.position));
            self.conflicts.push(Conflict { earlier, later, weak_barrier, crosses_sub_groups: synced });
        }
    }

    /// Where data steers both accesses, it may keep them apart in ways that a sample cannot know, unless both
    /// work-items go by the same data.
    fn survives_any_data(&mut self, earlier: Mark, later: Mark) -> bool {
        let (a, b, terms) = (earlier.used, later.used, self.world.question.subject.terms);
        let same_address = terms[a.access.address].fingerprint == terms[b.access.address].fingerprint;
        if same_address && matches!(b.index, Index::Scattered { counts: true, .. }) && a.access.path == b.access.path {
            return b.deciders.is_empty();
        }
        let mut is_steered = |Mark { used, point, .. }: Mark| {
            let is_own = |&decider: &Term| {
                let source = if let Op::Load(address) = terms[decider].op { address } else { decider };
                let values = self.world.value(source, point);
                let is_chance = matches!(terms[decider].op, Op::Exchanged { .. })
                    || matches!(terms[decider].op, Op::Mix(..) | Op::Exit(..)) && a.deciders != b.deciders;
                is_chance || values.at(earlier.member) != values.at(later.member)
            };
            matches!(used.index, Index::Scattered { .. }) || used.deciders.iter().any(is_own)
        };
        !(is_steered(earlier) && is_steered(later))
    }
}

fn holds_sync(node: &Node, wanted: &dyn Fn(&Sync) -> bool) -> bool {
    match node {
        Node::Use(_) | Node::Barrier(_) => false,
        Node::Sync(sync) => wanted(sync),
        Node::Loop(repeat) => repeat.body.iter().any(|inner| holds_sync(inner, wanted)),
    }
}
