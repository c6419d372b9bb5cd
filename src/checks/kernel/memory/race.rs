//! Two members of a work-group that touch one address, one of them storing, with no barrier between that orders it.
//!
//! Unknowns that stand in an index usually obey a rule that the source does not state, such as "the pitch is at least
//! the width". So they get values larger than the work-group, and a race counts only if it shows again with those
//! values in the opposite order, and with a small work-group if that is unknown too.

use rustc_hash::{FxHashMap, FxHashSet};

use super::samples::{Goals, Visit};
use super::shadow::{Conflict, Mark};
use super::stage::{IDLE, Shown, Stage};
use super::{Actor, Element, hand_off, placement, rare};
use crate::api::Exchange;
use crate::api::memory::Space;
use crate::checks::kernel::context::calls;
use crate::coverage::{Cause, Rules};
use crate::ir::address;
use crate::ir::kernel::{Entry, Sync};
use crate::ir::term::{Deps, Op, Term};
use crate::limits::{MOST_DRAWS, MOST_PLAYED, RACE_ALLOWANCE};
use crate::solve::player::{Crew, Effort, Grant};
use crate::solve::{Geometry, Question, Subject, World, inputs};
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;
use crate::witness::Witness;

const EFFORT: Effort = Effort { allowance: RACE_ALLOWANCE, has_small_indices: true };
/// The values that a constant out of sight is given. A race must show at all of them to need none.
const UNSEEN_VALUES: [i64; 2] = [16, 32];

#[derive(Clone, Debug)]
pub struct Race {
    pub entry: Entry,
    pub space: Space,
    pub earlier: Actor,
    pub later: Actor,
    pub element: Element,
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
    pub witness: Witness,
}

/// The positions of two accesses.
type Pair = (usize, usize);

pub fn find(subject: &Subject) -> Vec<Race> {
    let is_local_only = |sync: &Sync| sync.orders(Space::Local) && !sync.orders(Space::Global);
    let spaces = [Some(Space::Local), subject.kernel.syncs.iter().any(is_local_only).then_some(Space::Global)];
    spaces.into_iter().flatten().filter_map(|space| races_in(subject, space)).flatten().collect()
}

fn races_in(subject: &Subject, space: Space) -> Option<Vec<Race>> {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let mut positions = placement::contended(subject, space);
    if space == Space::Local && !positions.is_empty() {
        let gated = hand_off::gated(subject);
        positions.retain(|at| !gated.contains(at));
    } else if !may_cross_barrier(subject, &positions) {
        return None;
    }
    let rules = if space == Space::Local { Rules::MISSING_BARRIER } else { Rules::WEAK_FENCE };
    let stage = Stage::new(subject, (space, positions.clone()), (EFFORT, Grant::Nothing), rules)?;
    let Shown { conflicts: mut found, made } = Search::run(subject, &stage, Search::at)?;
    // Chance seldom gives data that passes several tests, so what stands behind them is played with those granted.
    let rare = rare::pairs(subject, &positions, &made);
    if let Some(stage) = Stage::new(subject, (space, rare::members(&rare)), (EFFORT, Grant::SharedData), rules) {
        let more = Search::run(subject, &stage, |search, sizes| _ = search.in_order(sizes, false, 1));
        let more = more.map_or_else(Vec::new, |shown| shown.conflicts);
        found.extend(more.into_iter().filter(|&((a, b), _)| rare.contains(&(a, b)) || rare.contains(&(b, a))));
    }
    if may_depend_on_shape(subject, &found) {
        subject.undecided(rules, Cause::UnknownRange, kernel.launched_at);
        return None;
    }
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
    Some(found.into_iter().map(with_cause).collect())
}

/// A kernel may number its work-items by sides that it takes for granted. Where a launch has several that are out of
/// sight, any sample may break that. Those in one row are as far apart in any shape.
fn may_depend_on_shape<'r>(subject: &Subject, found: &'r [(Pair, Race)]) -> bool {
    let Subject { terms, kernel, .. } = *subject;
    let is_open = |&axis: &usize| kernel.axes_read[axis] && terms.key(terms.bare(kernel.local[axis])).is_some();
    let row = |actor: &'r Actor| actor.id.iter().rev().skip(1);
    matches!(kernel.entry, Entry::Launch { .. })
        && (0..3).filter(is_open).count() > 1
        && !found.is_empty()
        && found.iter().all(|(_, race)| row(&race.earlier).ne(row(&race.later)))
}

/// Whether there is a store, and a load under the same root that a barrier or a loop can part from it.
fn may_cross_barrier(subject: &Subject, positions: &[usize]) -> bool {
    let terms = subject.terms;
    let accesses = || positions.iter().map(|&at| &subject.kernel.accesses[at]);
    let root = |address: Term| terms[address::root(terms, address)].fingerprint;
    accesses().filter(|store| store.stored.is_some()).any(|a| {
        accesses().filter(|load| load.stored.is_none()).any(|b| {
            let goes_round = a.in_loop.min(b.in_loop) > subject.kernel.in_loop;
            let is_own_slot =
                terms.are_alike(a.address, b.address) && terms.depends(a.address, Deps::VARYING) && a.path == b.path;
            let may_meet =
                || root(a.address) == root(b.address) || address::other_roots(terms, a.address).next().is_some();
            (a.barriers < b.barriers || goes_round) && !is_own_slot && may_meet()
        })
    })
}

struct Search<'s> {
    subject: &'s Subject<'s>,
    stage: &'s Stage<'s>,
    goals: Goals<'s>,
    question: Question<'s>,
    found: Vec<(Pair, Race)>,
    made: FxHashSet<usize>,
    has_input: bool,
    /// The host's checks have made some size smaller than was preferred.
    was_refused: bool,
}

/// The races in a world's first work-group, or in the next if the first may be a case apart, as one at an edge is.
fn races(stage: &Stage, world: &mut World) -> Shown<(Pair, Race)> {
    let (subject, next) = (world.question.subject, world.sample.groups.map(|count| i64::from(count > 1)));
    let first = races_of(stage, world, [0; 3]);
    let is_placed_by_group = || stage.script.addresses.iter().any(|&it| subject.terms.depends(it, Deps::GROUP));
    let is_apart = || stage.space == Space::Local && (first.is_idle(subject) || is_placed_by_group());
    if !first.conflicts.is_empty() || next == [0; 3] || !world.question.deps.contains(Deps::GROUP) || !is_apart() {
        return first;
    }
    let mut second = races_of(stage, world, next);
    second.made.extend(first.made);
    second
}

/// Global memory that is only overwritten holds nothing that is handed over.
fn races_of(stage: &Stage, world: &mut World, group: [i64; 3]) -> Shown<(Pair, Race)> {
    let (subject, shape) = (world.question.subject, (group, world.sample.local, world.geometry.size));
    stage.conflicts(world, (&[Crew::Group(group)], MOST_DRAWS), |conflict| {
        let [earlier, later] = [conflict.earlier, conflict.later].map(|mark| mark.entry.touch.used.access);
        let counts = match stage.space {
            Space::Local if subject.terms[earlier.address].block.is_some() => true,
            // Its address space is unknown, so any barrier may be the right one.
            Space::Local => {
                let (a, b) = (&conflict.earlier.entry.touch, &conflict.later.entry.touch);
                conflict.weak_barrier.is_none() && placement::is_shared_by(subject, a, b)
            }
            _ => conflict.weak_barrier.is_some() && earlier.stored.is_some() && later.stored.is_none(),
        };
        counts.then(|| (conflict.pair(), describe(subject, stage.space, shape, conflict)))
    })
}

impl<'s> Search<'s> {
    /// Makes a search at each sub-group size that matters. It is given that size, and one at which a race must show again.
    /// `None` if no input was found.
    fn run(
        subject: &'s Subject<'s>,
        stage: &'s Stage<'s>,
        at: fn(&mut Self, (u32, u32)),
    ) -> Option<Shown<(Pair, Race)>> {
        let (question, size_matters) = stage.question(&[]);
        let usual = subject.usual_geometry().size;
        let sizes = match subject.pinned() {
            _ if subject.chosen_device().is_some() => vec![(usual, usual)],
            None if size_matters && subject.is_size_hidden() => vec![(32, 64)],
            None if size_matters => {
                let offered = subject.targets.sizes();
                let mut sizes: Vec<u32> =
                    [32].into_iter().filter(|size| offered.contains(size)).chain(offered.first().copied()).collect();
                sizes.dedup();
                sizes.into_iter().map(|size| (size, size)).collect()
            }
            _ => vec![(usual, usual)],
        };
        let (goals, (found, made)) = (Goals::of(subject, &stage.script, EFFORT, true), Default::default());
        let mut search = Search { subject, stage, goals, question, found, made, has_input: false, was_refused: false };
        sizes.into_iter().for_each(|sizes| at(&mut search, sizes));
        search.has_input.then_some(Shown { conflicts: search.found, made: search.made })
    }

    /// Plays each sample that meets a new goal, at one sub-group size. If none stores anything, or a quotient of two
    /// sizes keeps everyone from an access, it tries the sizes in the opposite order.
    fn at(&mut self, sizes: (u32, u32)) {
        let mut has_stored = self.in_order(sizes, false, MOST_PLAYED);
        // Sizes that were drawn again may be too small for two work-items to meet.
        if std::mem::take(&mut self.was_refused) && self.found.is_empty() {
            self.question.stays_near = true;
            has_stored |= self.in_order(sizes, false, 2);
            self.question.stays_near = false;
        }
        let is_open = !has_stored && self.question.deps.contains(Deps::SYMBOL);
        let has_quotient = || {
            self.stage
                .script
                .watched()
                .any(|it| !self.made.contains(&it.position) && self.goes_by_quotient(it.position))
        };
        let is_settled = (is_open || has_quotient()) && self.in_order(sizes, true, MOST_PLAYED);
        if is_open && !is_settled {
            self.subject.undecided(self.stage.rules, IDLE, self.subject.kernel.launched_at);
        }
    }

    /// Whether a quotient of two sizes, which is zero for one order of them, decides who makes an access.
    fn goes_by_quotient(&self, position: usize) -> bool {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let is_size = |term: Term| terms.key(terms.bare(term)).is_some();
        let is_quotient =
            |term: Term| matches!(terms[term].op, Op::Binary(BinaryOp::Div, a, b) if is_size(a) && is_size(b));
        let tests = terms.conditions(kernel.accesses[position].path, kernel.root);
        inputs(terms, tests).into_iter().any(is_quotient)
    }

    /// Plays up to `most` samples, with the unknown sizes in one order. False if there were some, and none stored
    /// anything.
    fn in_order(&mut self, (size, again): (u32, u32), is_reversed: bool, most: usize) -> bool {
        let (stage, geometry, mut plays) = (self.stage, self.subject.geometry(size), Vec::new());
        let prefer = |question: &mut Question, attempt| {
            question.prefer_roomy(&stage.script.addresses, attempt == 0, is_reversed.then_some(geometry))
        };
        let mut is_idle = true;
        let play = |world: &mut World, visit| {
            let shown = races(stage, world);
            is_idle &= shown.is_idle(self.subject);
            self.made.extend(shown.made);
            self.was_refused |= world.falls_short();
            let mut found = shown.conflicts;
            if !found.is_empty() {
                let run = world.witness();
                for (_, race) in &mut found {
                    race.witness =
                        run.clone().with_collision(&race.later.group, [race.earlier.member, race.later.member]);
                    race.witness.sub_group_size = race.sub_group_barrier.map(|(_, size)| size).or(run.sub_group_size);
                }
            }
            plays.push((visit, found));
        };
        if !self.goals.explore((&mut self.question, geometry), most, prefer, play) {
            self.subject.undecided(stage.rules, Cause::NoValidInput, self.subject.kernel.launched_at);
            return true;
        }
        self.has_input = true;
        for (visit, mut found) in plays {
            found.retain(|(pair, _)| self.found.iter().all(|(known, _)| known != pair));
            if !found.is_empty() && (self.question.deps.contains(Deps::SYMBOL) || size != again) {
                let geometry = self.subject.geometry(again);
                self.question.prefer_roomy(
                    &stage.script.addresses,
                    visit.attempt == 0,
                    (!is_reversed).then_some(geometry),
                );
                self.confirm(&mut found, geometry, visit);
            }
            self.confirm_unseen(&mut found, geometry, visit);
            self.found.extend(found);
        }
        !is_idle
    }

    /// Keeps the races that show whatever the constants that are out of sight, and leaves the others undecided.
    fn confirm_unseen(&mut self, found: &mut Vec<(Pair, Race)>, geometry: Geometry, visit: Visit) {
        let (subject, script, count) = (self.subject, &self.stage.script, found.len());
        let deciders = || [&script.addresses, &script.conditions, &subject.kernel.local[..]].concat();
        let Some((cause, term)) = found.first().and_then(|_| subject.unseen_in(&deciders())) else { return };
        // No one defines a tile or a width as 1, but a function may well give that.
        for value in UNSEEN_VALUES.into_iter().chain(matches!(cause, Cause::NoBody(_)).then_some(1)) {
            self.question.prefer_roomy(&script.addresses, visit.attempt == 0, None);
            self.question.prefer_unseen(value);
            self.confirm(found, geometry, visit);
        }
        if found.len() < count {
            subject.undecided(self.stage.rules, cause, subject.terms[term].loc);
        }
    }

    /// Keeps the races that show again with the values now preferred, in a sample that meets the same goals.
    fn confirm(&mut self, found: &mut Vec<(Pair, Race)>, geometry: Geometry, visit: Visit) {
        let Some(mut world) = self.goals.revisit(&self.question, geometry, visit) else { return found.clear() };
        let shown = races(self.stage, &mut world);
        self.was_refused |= world.falls_short();
        let repeated: Vec<Pair> = shown.conflicts.iter().map(|&(pair, _)| pair).collect();
        // Such a world is no evidence against a race.
        if self.stage.space == Space::Local && (shown.is_idle(self.subject) || world.members() == 1) {
            return;
        }
        let (terms, accesses) = (self.subject.terms, &self.subject.kernel.accesses);
        let stretch = |&(_, later): &Pair| (accesses[later].barriers, terms[accesses[later].address].block);
        let stretches: FxHashSet<_> = repeated.iter().map(stretch).collect();
        // A race that this work-group is too small to show stands with the others between the same barriers.
        found.retain(|(pair, race)| {
            let is_too_wide = race.earlier.member.max(race.later.member) >= world.members();
            let is_left_out =
                |at: usize| accesses[at].stored.is_some() && !shown.made.contains(&at) && self.goes_by_quotient(at);
            repeated.contains(pair)
                || is_left_out(pair.0)
                || is_left_out(pair.1)
                || is_too_wide && race.space == Space::Local && stretches.contains(&stretch(pair))
        });
    }
}

fn describe(
    subject: &Subject,
    space: Space,
    (group, local, size): ([i64; 3], [i64; 3], u32),
    conflict: &Conflict,
) -> Race {
    let Subject { terms, kernel, .. } = *subject;
    let actor = |mark: Mark| Actor::of(subject, &mark.entry.touch, mark.member, (&Crew::Group(group), local));
    let ((earlier, later), (from, to)) =
        ((&conflict.earlier.entry.touch, &conflict.later.entry.touch), conflict.pair());
    let shared = earlier.laps.iter().zip(&later.laps[..]).take_while(|(a, b)| a.0 == b.0);
    let goes_round = shared.last().filter(|(a, b)| a.1 != b.1).map(|(lap, _)| lap.0);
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
    let root = &terms[address::root(terms, later.used.access.address)];
    Race {
        entry: kernel.entry,
        space,
        earlier: actor(conflict.earlier),
        later: actor(conflict.later),
        element: Element::of(later, conflict.later.member),
        memory: root.name.map_or(root.loc, |name| name.loc),
        round_loop: goes_round.map(|id| terms[id].header),
        weak_barrier: conflict.weak_barrier.map(|sync| sync.model.declared),
        barrier_calls: calls(subject, conflict.weak_barrier.and_then(|sync| sync.call)),
        fence: between().find(|sync| sync.waits.is_none()).map(|fence| fence.model.declared),
        sub_group_barrier: between()
            .find(is_sub_group_barrier)
            .filter(|_| conflict.crosses_sub_groups)
            .map(|barrier| (barrier.model.declared, size)),
        cause: later.used.access.loc,
        witness: Witness::default(),
    }
}
