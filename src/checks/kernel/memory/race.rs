//! Two work-items that touch one address, one of them storing, with no barrier between that orders it.
//!
//! Unknowns that stand in an index usually obey a rule that the source does not state, such as "the pitch is at least
//! the width". So they get values larger than the work-group, and a race counts only if it shows again with those
//! values in the opposite order, and with a small work-group if that is unknown too.

use rustc_hash::{FxHashMap, FxHashSet};

use super::address;
use super::samples::{Draw, Goals, LAUNCHED, Met, USUAL_SIZE};
use super::schedule::{self, Schedule};
use super::shadow::{self, Conflict, Mark};
use crate::api::Exchange;
use crate::api::memory::Space;
use crate::ir::kernel::{Entry, Sync};
use crate::ir::term::{Deps, Op, Scope, Term};
use crate::limits::{MOST_PLAYED, MOST_SAMPLES, MOST_USES};
use crate::solve::{Geometry, Question, Subject, World};
use crate::source::{Loc, Symbol};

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
    /// The calls that lead to that barrier.
    pub barrier_calls: Vec<Loc>,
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
    let goals = Goals::of(subject, &schedule);
    let mut search =
        Search { subject, schedule: &schedule, space, goals: &goals, question, addresses, found: Vec::new() };
    sizes.into_iter().for_each(|sizes| search.at(sizes));
    let mut causes = FxHashMap::default();
    let with_cause = |((_, later), race): (Pair, Race)| {
        let access = kernel.accesses[later];
        let target =
            access.stored.filter(|_| access.in_loop <= kernel.in_loop).map(|_| terms[access.address].fingerprint);
        // The rungs of an unrolled reduction, each with the same fault, have one cause.
        let last_rung =
            causes.get(&access.barriers.wrapping_sub(1)).filter(|(_, last)| target.is_some() && *last == target);
        let cause = last_rung.map_or(race.cause, |(cause, _)| *cause);
        Race { cause: causes.entry(access.barriers).or_insert((cause, target)).0, ..race }
    };
    Some(search.found.into_iter().map(with_cause).collect())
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
    goals: &'s Goals<'s>,
    found: Vec<(Pair, Race)>,
}

fn pair(conflict: &Conflict) -> Pair {
    (conflict.earlier.used.position, conflict.later.used.position)
}

impl Search<'_> {
    /// Plays each sample that meets a new goal, at one sub-group size.
    fn at(&mut self, (size, again): (u32, u32)) {
        let (mut wanted, mut played, mut draw) = (self.goals.all(), 0, Draw::new(self.subject.geometry(size)));
        for attempt in 0..MOST_SAMPLES {
            if wanted == 0 || played == MOST_PLAYED {
                break;
            }
            self.question.prefer_roomy(&self.addresses, attempt == 0, None);
            let Some(mut world) = draw.world(&self.question, attempt) else { continue };
            let met = self.goals.met_in(&mut world, attempt);
            // A work-group of one or two has no races to show, so an odd size is a last resort.
            let is_odd = self.goals.all() & !met & USUAL_SIZE != 0 && attempt < MOST_SAMPLES / 2;
            let news = wanted & if is_odd { LAUNCHED } else { met };
            if news == 0 {
                continue;
            }
            (wanted, played) = (wanted & !news, played + 1);
            let conflicts = shadow::play(&mut world, self.space, &self.schedule.nodes);
            let is_new = |conflict: &&Conflict| {
                // Global memory that is only overwritten holds nothing that is handed over.
                let is_hand_over =
                    conflict.earlier.used.access.stored.is_some() && conflict.later.used.access.stored.is_none();
                (self.space == Space::Local || is_hand_over)
                    && self.found.iter().all(|(known, _)| *known != pair(conflict))
            };
            let described = |conflict: &Conflict| (pair(conflict), describe(&mut world, self.space, conflict));
            let mut found: Vec<(Pair, Race)> = conflicts.iter().filter(is_new).map(described).collect();
            drop(world);
            if !found.is_empty() && (self.question.deps.contains(Deps::SYMBOL) || size != again) {
                self.confirm(&mut found, self.subject.geometry(again), attempt, met & !USUAL_SIZE);
            }
            self.found.extend(found);
        }
    }

    /// Keeps the races that show again with other values, in a sample that meets the same goals.
    fn confirm(&mut self, found: &mut Vec<(Pair, Race)>, geometry: Geometry, first: u64, goals: Met) {
        self.question.prefer_roomy(&self.addresses, first == 0, Some(geometry));
        let mut draw = Draw::new(geometry);
        let worlds = (first..first + MOST_SAMPLES).filter_map(|it| Some((draw.world(&self.question, it)?, it)));
        let mut alike = worlds.filter_map(|(mut world, attempt)| {
            (self.goals.met_in(&mut world, attempt) & goals == goals).then_some(world)
        });
        let Some(mut world) = alike.next().or_else(|| self.question.world(geometry, first)) else {
            return found.clear();
        };
        let repeated: Vec<Pair> = shadow::play(&mut world, self.space, &self.schedule.nodes).iter().map(pair).collect();
        let (terms, accesses) = (self.subject.terms, &self.subject.kernel.accesses);
        let stretch = |&(_, later): &Pair| (accesses[later].barriers, terms[accesses[later].address].block);
        let stretches: FxHashSet<_> = repeated.iter().map(stretch).collect();
        // A race that this work-group is too small to show stands with the others between the same barriers.
        found.retain(|(pair, race)| {
            let is_too_wide = race.earlier.member.max(race.later.member) >= world.members();
            repeated.contains(pair) || is_too_wide && self.space == Space::Local && stretches.contains(&stretch(pair))
        });
    }
}

fn describe(world: &mut World, space: Space, conflict: &Conflict) -> Race {
    let Subject { terms, kernel, .. } = *world.question.subject;
    let subject = world.question.subject;
    let calls = |call| super::calls(subject, call);
    let touch = |Mark { used, member, .. }: Mark| Touch {
        loc: used.access.loc,
        is_store: used.access.stored.is_some(),
        member,
        calls: calls(used.access.call),
    };
    let (later, (from, to)) = (conflict.later, pair(conflict));
    let address = later.used.access.address;
    let index = address::index(terms, address).map(|index| world.value(index, later.point).at(later.member).int());
    let around = |access: usize| terms.nest(kernel.accesses[access].in_loop);
    let shared_loop = around(to).find(|id| around(from).any(|other| other == *id));
    let goes_round =
        shared_loop.filter(|&id| world.iteration(conflict.earlier.point, id) != world.iteration(later.point, id));
    let is_between = |sync: &&Sync| {
        let is_in_loop = || terms.nest(sync.in_loop).any(|id| Some(id) == goes_round);
        from < sync.position && sync.position <= to || is_in_loop()
    };
    let between = || kernel.syncs.iter().filter(is_between);
    let is_sub_group_barrier = |sync: &&Sync| {
        kernel
            .sub_group_collectives()
            .any(|found| found.exchange == Exchange::Barrier && found.loc == sync.model.declared)
    };
    let root = address::root(terms, address);
    let is_fixed = address::other_roots(terms, address).next().is_none();
    let name = address::chain(terms, address)
        .filter_map(|link| terms[link].name)
        .last()
        .filter(|_| is_fixed && matches!(terms[root].op, Op::Local { .. } | Op::Symbol(_)));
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
        barrier_calls: calls(conflict.weak_barrier.and_then(|sync| sync.call)),
        fence: between().find(|sync| sync.waits.is_none()).map(|fence| fence.model.declared),
        sub_group_barrier: between()
            .find(is_sub_group_barrier)
            .filter(|_| conflict.crosses_sub_groups)
            .map(|barrier| (barrier.model.declared, world.geometry.size)),
        cause: later.used.access.loc,
    }
}
