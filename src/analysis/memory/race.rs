//! Two work-items that touch one address, one of them storing, with no barrier between that orders it.
//!
//! Unknowns that stand in an index usually obey a rule that the source does not state, such as "the pitch is at least
//! the width". So they get values larger than the work-group, and a race counts only if it shows again with those
//! values in the opposite order, and with a small work-group if that is unknown too.

use rustc_hash::{FxHashMap, FxHashSet};

use super::address;
use super::schedule::{self, Schedule};
use super::shadow::{self, Conflict, Mark};
use crate::analysis::term::{Deps, Op, PathId, Scope, Term};
use crate::analysis::trace::{Entry, Sync};
use crate::analysis::witness::{Geometry, Question, Subject, World};
use crate::source::{Loc, Symbol};
use crate::sycl::api::Exchange;
use crate::sycl::memory::Space;

/// How many samples are tried when a test that holds for the whole group guards a barrier, and at most, while some
/// store behind such a test has not been reached.
const SAMPLES: u64 = 4;
const MOST_SAMPLES: u64 = 8;
const MOST_USES: usize = 2_000;

#[derive(Clone, Debug)]
pub struct Race {
    pub entry: Entry,
    pub space: Space,
    pub earlier: Touch,
    pub later: Touch,
    /// The array's name, and the index at which they meet, where those can be told.
    pub name: Option<Symbol>,
    pub index: Option<i64>,
    pub memory: Loc,
    /// The later access stands first in a loop, and comes in the next iteration.
    pub round_loop: Option<Loc>,
    /// A work-group barrier between them that does not order this memory.
    pub weak_barrier: Option<Loc>,
    /// A fence between them, which waits for nobody.
    pub fence: Option<Loc>,
    /// A sub-group barrier between them, and a size at which they are in different sub-groups.
    pub sub_group_barrier: Option<(Loc, u32)>,
    /// The first access that needs a barrier before it; races that one barrier is missing from share it.
    pub cause: Loc,
}

#[derive(Clone, Debug)]
pub struct Touch {
    pub loc: Loc,
    pub is_store: bool,
    /// The linear local id.
    pub member: usize,
    /// The calls from the kernel's own function, outermost first.
    pub calls: Vec<Loc>,
}

/// The positions of two accesses.
type Pair = (usize, usize);

pub fn find(subject: &Subject) -> Vec<Race> {
    let syncs = &subject.kernel.syncs;
    let is_local_only = |sync: &_| schedule::orders(sync, Space::Local) && !schedule::orders(sync, Space::Global);
    let spaces = [Some(Space::Local), syncs.iter().any(is_local_only).then_some(Space::Global)];
    spaces.into_iter().flatten().filter_map(|space| races_in(subject, space)).flatten().collect()
}

fn races_in(subject: &Subject, space: Space) -> Option<Vec<Race>> {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let schedule = Schedule::of(subject, space).filter(|schedule| (1..MOST_USES).contains(&schedule.uses.len()))?;
    if space == Space::Global && !may_cross_barrier(subject, &schedule) {
        return None;
    }
    let addresses: Vec<Term> = schedule.uses.iter().map(|used| used.access.address).collect();
    let conditions = schedule.conditions(subject);
    let mut question = subject.ask(&[], &[addresses.as_slice(), &conditions].concat());
    let size_matters = question.deps.intersects(Deps::GEOMETRY | Deps::DEVICE)
        || kernel.syncs.iter().any(|sync| sync.waits == Some(Scope::SubGroup));
    question.whole_sub_groups = size_matters;
    let is_size_hidden = subject.pinned().is_none()
        && (kernel.pin.is_some() || matches!(kernel.entry, Entry::Alone(_)) || subject.is_for_one_vendor());
    // Each is a size to look at, and one at which the race must show again.
    let sizes = match subject.pinned() {
        None if size_matters && is_size_hidden => vec![(32, 64)],
        None if size_matters => {
            let offered = subject.targets.sizes();
            let mut sizes: Vec<u32> =
                [32].into_iter().filter(|size| offered.contains(size)).chain(offered.first().copied()).collect();
            sizes.dedup();
            sizes.into_iter().map(|size| (size, size)).collect()
        }
        pinned => vec![(pinned.unwrap_or(32), pinned.unwrap_or(32))],
    };
    let is_switch = |&test: &Term| {
        terms.depends(test, Deps::UNKNOWN)
            && !terms.depends(test, Deps::VARYING | Deps::UNSEEN)
            && (terms[test].in_loop <= kernel.in_loop || terms.depends(test, Deps::DATA))
    };
    let is_switched = |path: PathId| terms.steps(path, kernel.root).any(|step| is_switch(&terms[step].condition));
    let has_optional_barrier = kernel.syncs.iter().any(|sync| is_switched(sync.path));
    let optional = schedule.uses.iter().filter(|used| used.access.stored.is_some() && is_switched(used.access.path));
    let optional: Vec<usize> = optional.map(|used| used.position).collect();
    let mut search = Search {
        subject,
        schedule: &schedule,
        space,
        question,
        addresses,
        seen: FxHashSet::default(),
        made: FxHashSet::default(),
    };
    let mut found = Vec::new();
    for sizes in sizes {
        for attempt in 0..MOST_SAMPLES {
            found.extend(search.confirmed(sizes, attempt));
            let is_covered = space == Space::Global || optional.iter().all(|store| search.made.contains(store));
            if is_covered && (!has_optional_barrier || attempt + 1 >= SAMPLES) {
                break;
            }
        }
    }
    let mut causes = FxHashMap::default();
    let with_cause = |((_, later), race): (Pair, Race)| Race {
        cause: *causes.entry(kernel.accesses[later].barriers).or_insert(race.cause),
        ..race
    };
    Some(found.into_iter().map(with_cause).collect())
}

/// Whether one region has a store, and another access that a barrier or a loop can part from it.
fn may_cross_barrier(subject: &Subject, schedule: &Schedule) -> bool {
    let terms = subject.terms;
    schedule.uses.iter().filter(|store| store.access.stored.is_some()).any(|store| {
        schedule.uses.iter().filter(|other| other.region == store.region && other.access.stored.is_none()).any(
            |other| {
                let (a, b) = (store.access, other.access);
                let goes_round = a.in_loop.min(b.in_loop) > subject.kernel.in_loop;
                let is_own_slot = terms[a.address].fingerprint == terms[b.address].fingerprint
                    && terms.depends(a.address, Deps::VARYING)
                    && a.path == b.path;
                (a.barriers < b.barriers || goes_round) && !is_own_slot
            },
        )
    })
}

struct Search<'s> {
    subject: &'s Subject<'s>,
    schedule: &'s Schedule<'s>,
    space: Space,
    question: Question<'s>,
    addresses: Vec<Term>,
    seen: FxHashSet<Pair>,
    /// The stores that some sample has reached.
    made: FxHashSet<usize>,
}

fn pair(conflict: &Conflict) -> Pair {
    (conflict.earlier.used.position, conflict.later.used.position)
}

impl Search<'_> {
    fn world(&mut self, geometry: Geometry, attempt: u64, is_second: bool) -> Option<World<'_>> {
        self.question.prefer_roomy(&self.addresses, attempt == 0, is_second.then_some(geometry));
        self.question.world(geometry, attempt)
    }

    fn confirmed(&mut self, (size, again): (u32, u32), attempt: u64) -> Vec<(Pair, Race)> {
        let (subject, schedule, space) = (self.subject, self.schedule, self.space);
        let (seen, mut made) = (std::mem::take(&mut self.seen), std::mem::take(&mut self.made));
        let mut found: Vec<(Pair, Race)> = Vec::new();
        if let Some(mut world) = self.world(subject.geometry(size), attempt, false) {
            let conflicts = shadow::play(&mut world, space, &schedule.nodes, &mut made);
            // Global memory that is only overwritten holds nothing that is handed over.
            let is_wanted = |conflict: &&Conflict| {
                let is_hand_over =
                    conflict.earlier.used.access.stored.is_some() && conflict.later.used.access.stored.is_none();
                !seen.contains(&pair(conflict)) && (space == Space::Local || is_hand_over)
            };
            found = conflicts
                .iter()
                .filter(is_wanted)
                .map(|conflict| (pair(conflict), describe(&mut world, space, conflict)))
                .collect();
        }
        (self.seen, self.made) = (seen, made);
        let is_open = self.question.deps.contains(Deps::SYMBOL) || size != again;
        if !found.is_empty() && is_open {
            let repeated = self.world(subject.geometry(again), attempt, true).map(|mut world| {
                shadow::play(&mut world, space, &schedule.nodes, &mut FxHashSet::default())
                    .iter()
                    .map(pair)
                    .collect::<Vec<_>>()
            });
            found.retain(|(pair, ..)| repeated.as_ref().is_some_and(|repeated| repeated.contains(pair)));
        }
        self.seen.extend(found.iter().map(|(pair, ..)| pair));
        found
    }
}

fn describe(world: &mut World, space: Space, conflict: &Conflict) -> Race {
    let Subject { terms, kernel, .. } = *world.question.subject;
    let touch = |mark: Mark| {
        let access = mark.used.access;
        let mut calls: Vec<Loc> = terms
            .stack(access.call)
            .take_while(|&call| Some(call) != kernel.call)
            .map(|call| terms[call].loc)
            .collect();
        calls.reverse();
        Touch { loc: access.loc, is_store: access.stored.is_some(), member: mark.member, calls }
    };
    let (later, (from, to)) = (conflict.later, pair(conflict));
    let address = later.used.access.address;
    let index = address::index(terms, address).map(|index| world.value(index, later.point).at(later.member).int());
    let around = |access: usize| std::iter::successors(kernel.accesses[access].in_loop, |&id| terms[id].parent);
    let shared_loop = around(to).find(|id| around(from).any(|other| other == *id));
    let goes_round =
        shared_loop.filter(|&id| world.iteration(conflict.earlier.point, id) != world.iteration(later.point, id));
    let is_between = |sync: &&Sync| {
        let is_in_loop =
            || std::iter::successors(sync.in_loop, |&id| terms[id].parent).any(|id| Some(id) == goes_round);
        from < sync.position && sync.position <= to || is_in_loop()
    };
    let between = || kernel.syncs.iter().filter(is_between);
    let is_sub_group_barrier = |sync: &&Sync| {
        kernel
            .sub_group_collectives()
            .any(|found| found.exchange == Exchange::Barrier && found.loc == sync.model.declared)
    };
    let root = address::root(terms, address);
    let name = address::chain(terms, address)
        .filter_map(|link| terms[link].name)
        .last()
        .filter(|_| matches!(terms[root].op, Op::Local { .. } | Op::Symbol(_)));
    Race {
        entry: kernel.entry,
        space,
        earlier: touch(conflict.earlier),
        later: touch(later),
        name: name.map(|name| name.name),
        index,
        memory: name.map_or(terms[root].loc, |name| name.loc),
        round_loop: goes_round.map(|id| terms[id].header),
        weak_barrier: conflict.weak_barrier.map(|sync| sync.model.declared),
        fence: between().find(|sync| sync.waits.is_none()).map(|fence| fence.model.declared),
        sub_group_barrier: between()
            .find(is_sub_group_barrier)
            .filter(|_| conflict.crosses_sub_groups)
            .map(|barrier| (barrier.model.declared, world.geometry.size)),
        cause: later.used.access.loc,
    }
}
