//! Two work-items, of one work-group or of two, that touch one place in global memory with nothing to order them.
//!
//! Strides obey rules that the source does not state, and a sample that breaks one makes rows overlap. So a race counts
//! only if the same two work-items meet in the same iterations whatever values the strides have.

use super::actor::{Actor, Element, cast};
use super::placement::contended;
use super::plays;
use super::samples::Goals;
use super::shadow::{Conflict, Mark};
use super::sizes::{self, Member, Sizes};
use super::stage::{IDLE, Shown, Stage};
use crate::api::memory::Space;
use crate::checks::kernel::context::{own_function, own_loops, reads_flag};
use crate::coverage::{Cause, Rules};
use crate::ir::kernel::{Access, Entry, Kernel};
use crate::ir::term::{Deps, Term, fingerprint};
use crate::limits::{BOUNDS_ALLOWANCE, MOST_TRIED};
use crate::solve::player::{Crew, Doubt, Effort, Grant};
use crate::solve::{Subject, World};
use crate::source::Loc;
use crate::witness::{Marked, Part, Witness};

/// The bytes of a `float4`. A larger load is the copy of an object.
const LARGEST_PLAIN_LOAD: i64 = 16;
const OVERFLOW: Cause = Cause::Unsupported("a product of sizes that overflows for the inputs that were tried");
const EFFORT: Effort = Effort { allowance: BOUNDS_ALLOWANCE, has_small_indices: true };

#[derive(Clone, Debug)]
pub struct GlobalRace {
    pub entry: Entry,
    /// The name of the kernel's own function.
    pub kernel: Loc,
    pub earlier: Actor,
    pub later: Actor,
    pub element: Element,
    /// They are the load and the store of one sum.
    pub is_sum: bool,
    /// The two accesses are both atomic, though the sum is not.
    pub is_split_atomic: bool,
    pub witness: Witness,
}

impl GlobalRace {
    fn shown_in(&self, run: Witness) -> Witness {
        let actors = [&self.earlier, &self.later];
        let mut members: Vec<usize> =
            actors.iter().filter(|it| it.group == actors[0].group).map(|it| it.member).collect();
        members.sort_unstable();
        cast(run, &actors, Some(Marked::new(Part::Colliding, members)))
    }
}

struct Found {
    pair: (usize, usize),
    /// A hash of the two work-items and their iterations.
    meeting: u64,
    race: GlobalRace,
}

/// The position from which on an atomic or a volatile flag may order accesses: that of the first whose result is tested.
fn first_gate(subject: &Subject) -> Option<usize> {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let is_gate = |access: &Access| reads_flag(subject, access);
    kernel.accesses.iter().find(|access| is_gate(access))?;
    let steps = kernel.accesses.iter().flat_map(|access| terms.steps(access.path, kernel.root).take(2));
    let loops = kernel.accesses.iter().filter_map(|access| terms[access.in_loop?].stays);
    let tests: Vec<Term> = steps.map(|step| terms[step].condition).chain(loops).collect();
    let tested = terms.reachable(tests, |input| terms.depends(input, Deps::DATA));
    let gate = kernel
        .accesses
        .iter()
        .position(|it| is_gate(it) && it.result.is_some_and(|result| tested.contains(&result)))?;
    // In a loop, what stands before it comes after it too.
    let outermost = |access: &Access| own_loops(subject, access.in_loop).last();
    let around = outermost(&kernel.accesses[gate]);
    Some(
        kernel.accesses[..gate]
            .iter()
            .position(|access| around.is_some() && outermost(access) == around)
            .unwrap_or(gate),
    )
}

/// Whether no code out of sight can hold a lock around both of two accesses. If it can, the rule is undecided.
fn is_surely_unlocked(subject: &Subject, (a, b): (usize, usize)) -> bool {
    let Kernel { locks, spin, .. } = subject.kernel;
    if let Some((_, header)) = spin.filter(|&(position, _)| position <= a.min(b)) {
        subject.undecided(Rules::GLOBAL_RACE, Cause::Unsupported("a loop that waits for code out of sight"), header);
        return false;
    }
    // The calls that may take a lock have left it undecided already.
    !locks.iter().any(|held| held.contains(&a) && held.contains(&b))
}

/// The first work-group and its neighbour in each dimension, or the corners of a plain range.
fn crews(world: &mut World) -> Vec<Crew> {
    let subject = world.question.subject;
    let (kernel, mut crews) = (subject.kernel, vec![Crew::Group([0; 3])]);
    if kernel.layout.extent.is_some() {
        return plays::corners(world);
    }
    for axis in (0..3).rev() {
        // A kernel that never asks which work-group it is in may be launched with one, by a rule out of sight.
        let is_meant = kernel.layout.group_reads[axis].is_some() || subject.unknowns(&[kernel.global[axis]]).is_empty();
        if is_meant && world.uniform(kernel.global[axis]) > world.sample.local[axis] {
            crews.push(Crew::Group(std::array::from_fn(|other| i64::from(other == axis))));
        }
    }
    crews
}

fn races(stage: &Stage, world: &mut World) -> Shown<Found> {
    let (subject, local, crews) = (world.question.subject, world.sample.local, crews(world));
    let actor = |mark: Mark| Actor::of(subject, &mark.entry.touch, mark.member, (&crews[mark.entry.group], local));
    let is_sure =
        |mark: Mark| mark.doubt().is_empty() || mark.doubt() - Doubt::UNMODELLED - Doubt::RESIDUE == Doubt::INPUT;
    stage.conflicts(world, (&crews, 1), |conflict| {
        let Conflict { earlier, later, weak_barrier, .. } = *conflict;
        // Of a large object that is copied whole, the fields that are used may be those that never change.
        let is_copied = |mark: Mark| {
            let used = mark.entry.touch.used;
            used.size > LARGEST_PLAIN_LOAD && used.access.result.is_some_and(|result| !result.ty().is_number())
        };
        (!is_copied(earlier) && !is_copied(later)).then_some(())?;
        (weak_barrier.is_none() && is_sure(earlier) && is_sure(later)).then_some(())?;
        let store = if later.entry.touch.used.access.stored.is_some() { later } else { earlier };
        let is_sum = stage.idioms.is_one_sum(conflict.pair());
        let race = GlobalRace {
            entry: subject.kernel.entry,
            kernel: own_function(subject),
            earlier: actor(earlier),
            later: actor(later),
            element: Element::of(&store.entry.touch, store.member),
            is_sum,
            is_split_atomic: is_sum && later.entry.touch.used.access.atomic.is_some(),
            witness: Witness::default(),
        };
        let is_placed = |mark: &Mark| mark.entry.touch.address.is_exact() && mark.entry.touch.active.is_exact();
        let places = [earlier, later]
            .map(|mark| is_placed(&mark).then_some((mark.entry.group, mark.member, &mark.entry.touch.laps)));
        Some(Found {
            pair: conflict.pair(),
            meeting: fingerprint(places.iter().all(Option::is_some).then_some(places)),
            race,
        })
    })
}

/// Whether nobody meets even if every test of data and sizes passes. A race that shows only then has no witness.
fn is_clean_unguarded(subject: &Subject, positions: Vec<usize>, world: Option<World>) -> bool {
    let stage = Stage::new(subject, (Space::Global, positions), (EFFORT, Grant::DataAndSizes), Rules::GLOBAL_RACE);
    stage.zip(world).is_some_and(|(stage, mut world)| {
        let shown = races(&stage, &mut world);
        shown.conflicts.is_empty() && (!shown.is_idle(subject) || !world.question.deps.contains(Deps::SYMBOL))
    })
}

pub fn find(subject: &Subject) -> Vec<GlobalRace> {
    let kernel = subject.kernel;
    if kernel.layout.dimensions == 0 {
        return Vec::new();
    }
    let mut positions = contended(subject, Space::Global);
    if let Some(gate) = first_gate(subject) {
        positions.retain(|&at| at < gate || kernel.accesses[at].atomic.is_some());
    }
    let Some(stage) =
        Stage::new(subject, (Space::Global, positions.clone()), (EFFORT, Grant::Nothing), Rules::GLOBAL_RACE)
    else {
        return Vec::new();
    };
    let (mut question, size_matters) = stage.question(&kernel.range());
    let geometry = subject.usual_geometry();
    let (sizes, goals) =
        (Sizes::of(subject, &stage.script, &[], &question), Goals::of(subject, &stage.script, EFFORT, false));
    let deciders = |(a, b): (usize, usize)| -> Vec<Term> {
        let uses = stage.script.watched().filter(|used| [a, b].contains(&used.position));
        uses.flat_map(|used| sizes::deciders(subject, used)).chain(kernel.local).collect()
    };
    let (mut plays, any) = (Vec::new(), sizes.target(&question, &[], false, &[]));
    sizes.prefer(&mut question, geometry, Member::Ascending, &any);
    let mut has_stored = false;
    let is_played = goals.explore(
        (&mut question, geometry),
        MOST_TRIED,
        |_, _| (),
        |world, visit| {
            let shown = races(&stage, world);
            has_stored |= !shown.is_idle(subject);
            let mut found = shown.conflicts;
            // A stride that wraps soon becomes 0, and then all rows meet.
            let has_stride = |at: usize| subject.terms.depends(kernel.accesses[at].address, Deps::VARYING);
            for doubtful in found.extract_if(.., |it| world.has_overflowed && has_stride(it.pair.1)) {
                subject.undecided(Rules::GLOBAL_RACE, OVERFLOW, doubtful.race.later.loc);
            }
            for doubtful in found.extract_if(.., |it| !sizes.hold(world, &deciders(it.pair))) {
                subject.undecided(Rules::GLOBAL_RACE, Cause::NoValidInput, doubtful.race.later.loc);
            }
            found.iter_mut().for_each(|it| it.race.witness = it.race.shown_in(world.witness_of(&deciders(it.pair))));
            plays.push((visit, found));
        },
    );
    if !is_played {
        subject.undecided(Rules::GLOBAL_RACE, Cause::NoValidInput, kernel.launched_at);
    } else if !has_stored && !is_clean_unguarded(subject, positions, question.typical(geometry)) {
        subject.undecided(Rules::GLOBAL_RACE, IDLE, kernel.launched_at);
    }
    let mut kept: Vec<Found> = Vec::new();
    for (visit, mut found) in plays {
        found.retain(|new| kept.iter().all(|known| known.pair != new.pair));
        let family = [Member::Descending, Member::Large].into_iter().filter(|_| sizes.count() > 0);
        let family = family.chain(sizes.has_open_shape().then_some(Member::Narrow));
        let widths = plays::other_widths(subject, size_matters).iter().copied();
        for (member, other) in
            family.map(|it| (it, geometry)).chain(widths.map(|it| (Member::Ascending, subject.geometry(it))))
        {
            if found.is_empty() {
                break;
            }
            sizes.prefer(&mut question, other, member, &any);
            let again = goals
                .revisit(&question, other, visit)
                .map_or_else(Vec::new, |mut world| races(&stage, &mut world).conflicts);
            let is_alike =
                |a: &Found, b: &Found| a.pair == b.pair && (member != Member::Descending || a.meeting == b.meeting);
            found.retain(|first| again.iter().any(|second| is_alike(first, second)));
        }
        found.retain(|it| plays::are_in_sight(subject, &deciders(it.pair), Rules::GLOBAL_RACE));
        found.retain(|it| is_surely_unlocked(subject, it.pair));
        kept.extend(found);
    }
    kept.into_iter().map(|found| found.race).collect()
}
