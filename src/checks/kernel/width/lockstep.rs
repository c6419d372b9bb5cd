//! Values handed between work-items in local memory, with no work-group barrier between.
//!
//! CUDA code does this inside a warp. It is a reliance on a width when every writer shares an aligned
//! run of work-items with its reader, and a sub-group can be shorter than that run. Hand-overs that no
//! width would mend are plain races, and are not reported here.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::contrast::contrast;
use super::{Assumption, Evidence, Note};
use crate::api::Exchange;
use crate::coverage::{Cause, Rules};
use crate::ir::kernel::{Access, Collective, Sync};
use crate::ir::term::{Deps, Op, Scope, Term};
use crate::limits::{BOUNDS_ALLOWANCE, Limit, MOST_LOCKSTEP_ACCESSES};
use crate::solve::player::{Crew, Effort, Focus, Grant, Observer, Script, Table, Touch, Value};
use crate::solve::{Geometry, Question, Subject};
use crate::syntax::ast::BinaryOp;

/// The accesses to one block of local memory between two work-group barriers.
struct Phase<'s> {
    subject: &'s Subject<'s>,
    accesses: Vec<&'s Access>,
    /// Their positions in the kernel.
    positions: Vec<usize>,
    script: Script<'s>,
    question: Question<'s>,
    /// Who meets whom does not depend on the sub-group size, so `meetings` serves for all.
    is_same_at_any_size: bool,
    meetings: OnceCell<Option<Vec<Meeting>>>,
}

#[derive(Clone, Copy)]
struct Meeting {
    handover: Handover,
    writer: usize,
    reader: usize,
}

/// A store and a load that meet across sub-groups, by their positions in the phase.
type Handover = (usize, usize);

/// The observer. For each store and load that meet, it keeps one pair of work-items at each distance in powers of two.
struct Meetings<'p> {
    phase: &'p Phase<'p>,
    last_store: Table<(usize, usize)>,
    distances: FxHashMap<Handover, usize>,
    found: Vec<Meeting>,
}

impl Observer<'_> for Meetings<'_> {
    fn touch(&mut self, touch: Touch) {
        let (phase, access) = (self.phase, touch.used.access);
        let position = phase.positions.partition_point(|&earlier| earlier < touch.used.position);
        if access.stored.is_some() {
            return touch
                .active_lanes()
                .for_each(|member| self.last_store.insert(touch.at(member), (position, member)));
        }
        for reader in touch.active_lanes().take_while(|_| !self.last_store.is_empty()) {
            if let Some(&(store, writer)) = self.last_store.get(touch.at(reader))
                && let Some(distance) = (writer ^ reader).checked_ilog2()
                && let known = self.distances.entry((store, position)).or_default()
                && std::mem::replace(known, *known | 1 << distance) >> distance & 1 == 0
                && phase.may_meet(phase.accesses[store], access)
            {
                self.found.push(Meeting { handover: (store, position), writer, reader });
            }
        }
    }

    fn sync(&mut self, sync: &Sync, _: &Value) {
        if matches!(sync.waits, Some(Scope::WorkGroup | Scope::Partial)) {
            self.last_store.clear();
        }
    }
}

impl Phase<'_> {
    fn check(&self, geometry: Geometry) -> Option<Result<(), Vec<Meeting>>> {
        let own;
        let meetings = if self.is_same_at_any_size {
            self.meetings.get_or_init(|| self.play(geometry))
        } else {
            own = self.play(geometry);
            &own
        };
        let (size, mut seen) = (geometry.size as usize, FxHashSet::default());
        let crossing = meetings.as_ref()?.iter().filter(|meeting| meeting.writer / size != meeting.reader / size);
        let crossing: Vec<Meeting> = crossing.copied().filter(|meeting| seen.insert(meeting.handover)).collect();
        Some(if crossing.is_empty() { Ok(()) } else { Err(crossing) })
    }

    fn play(&self, geometry: Geometry) -> Option<Vec<Meeting>> {
        let mut world = self.question.typical(geometry)?;
        let mut meetings =
            Meetings { phase: self, last_store: Table::default(), distances: FxHashMap::default(), found: Vec::new() };
        let effort = Effort { allowance: BOUNDS_ALLOWANCE, has_small_indices: false };
        if !self.script.play(&mut world, &Crew::Group([0; 3]), effort, &mut meetings) {
            self.subject.undecided(
                Rules::ASSUMED_SUB_GROUP_SIZE,
                Cause::Limit(Limit::PLAY_VALUES),
                self.accesses[0].loc,
            );
        }
        Some(meetings.found)
    }

    /// An index from data stays in its own array, although a sample may run on into the next one in the block.
    fn may_meet(&self, store: &Access, load: &Access) -> bool {
        let terms = self.subject.terms;
        let start = |access: &Access| match terms[access.address].op {
            Op::Binary(BinaryOp::Add, start, _) => terms[start].fingerprint,
            _ => terms[access.address].fingerprint,
        };
        let is_sampled = [store, load].iter().any(|access| terms.depends(access.address, Deps::DATA));
        !terms.exclusive(store.path, load.path) && (!is_sampled || start(store) == start(load))
    }

    /// Whether the code shows that it means to rely on its neighbours keeping step.
    fn is_deliberate(&self, handovers: &[Handover], width: u32) -> bool {
        let is_marked = |&(store, load): &Handover| {
            let (store, load) = (self.accesses[store], self.accesses[load]);
            let in_same_loop =
                |barrier: &Collective| barrier.exchange == Exchange::Barrier && barrier.in_loop == store.in_loop;
            let goes_round_a_barrier = store.in_loop > self.subject.kernel.in_loop
                && self.subject.kernel.sub_group_collectives().any(in_same_loop);
            store.fences != load.fences
                || goes_round_a_barrier
                || self.subject.terms.depends(load.address, Deps::VOLATILE)
        };
        // A ladder hands over again and again, by a loop or by repeated statements, at fixed distances.
        let stores: FxHashSet<usize> = handovers.iter().map(|(store, _)| *store).collect();
        let repeats = stores.len() >= 3 || handovers.iter().any(|(store, load)| store > load);
        let is_fixed = |&(_, load): &Handover| self.subject.follows_work_group(self.accesses[load].address);
        handovers.iter().any(is_marked) || matches!(width, 16 | 32) && repeats && handovers.iter().all(is_fixed)
    }
}

fn phases<'s>(subject: &'s Subject) -> Vec<Phase<'s>> {
    let (terms, all) = (subject.terms, &subject.kernel.accesses);
    let mut groups: Vec<((Term, u32), Vec<usize>)> = Vec::new();
    for (position, access) in all.iter().enumerate().filter(|(_, access)| access.atomic.is_none()) {
        let Some(block) = terms[access.address].block else { continue };
        match groups.iter_mut().rev().find(|(key, _)| *key == (block, access.barriers)) {
            Some((_, positions)) => positions.push(position),
            None => groups.push(((block, access.barriers), vec![position])),
        }
    }
    let phase = |(_, positions): (_, Vec<usize>)| {
        let accesses: Vec<&Access> = positions.iter().map(|&position| &all[position]).collect();
        let differs = |store: &&Access| {
            accesses.iter().any(|load| {
                let is_own_slot = terms.are_alike(load.address, store.address)
                    && terms.depends(store.address, Deps::VARYING)
                    && !super::cuts::has_cut(subject, store.address);
                load.stored.is_none() && !is_own_slot
            })
        };
        if let Some(beyond) = accesses.get(MOST_LOCKSTEP_ACCESSES) {
            let stores = accesses.iter().filter(|access| access.stored.is_some()).count();
            if (1..accesses.len()).contains(&stores) {
                subject.undecided(Rules::WIDTH, Cause::Limit(Limit::MOST_LOCKSTEP_ACCESSES), beyond.loc);
            }
            return None;
        }
        accesses.iter().filter(|access| access.stored.is_some()).any(differs).then_some(())?;
        // Only in a loop can a barrier come between them.
        let syncs =
            terms.nest(accesses[0].in_loop).any(|id| Some(id) > subject.kernel.in_loop && terms[id].has_barrier);
        let script = Script::new(subject, Focus { syncs, grant: Grant::DataAndSizes, ..Focus::on(&positions) });
        let question = subject.ask(&[], &script.addresses);
        let deps = script.conditions.iter().fold(question.deps, |deps, &test| deps | terms[test].deps);
        let is_same_at_any_size =
            subject.shape().is_some() && !deps.intersects(Deps::GEOMETRY | Deps::DEVICE | Deps::EXCHANGED);
        Some(Phase { subject, accesses, positions, script, question, is_same_at_any_size, meetings: OnceCell::new() })
    };
    groups.into_iter().filter_map(phase).collect()
}

pub fn evidence(subject: &Subject) -> Vec<Evidence> {
    let evidence = |phase: Phase| {
        // What holds in the narrowest sub-groups holds in all, so most phases are settled at once.
        let narrowest = subject.geometries(phase.question.deps, false).first()?.geometry;
        phase.check(narrowest)?.err()?;
        let (width, breaks, crossing, run) = contrast(&phase.question, |geometry| phase.check(geometry))?;
        let handovers: Vec<Handover> = crossing.iter().map(|meeting| meeting.handover).collect();
        let witness = run.with_collision(&[], [crossing[0].writer, crossing[0].reader]);
        let notes = handovers
            .iter()
            .flat_map(|&(store, load)| [Note::Store(phase.accesses[store].loc), Note::Load(phase.accesses[load].loc)]);
        let at = phase.accesses[handovers[0].1].loc;
        let mut notes: Vec<Note> = notes.collect();
        let pickers = subject.selectors(phase.accesses[handovers[0].0].path).into_iter().map(|(test, _)| test);
        let pickers =
            pickers.filter(|&test| subject.terms.depends(test, Deps::MEMBER) && subject.terms[test].in_loop.is_none());
        notes.extend(pickers.map(|test| Note::Arithmetic(subject.terms[test].loc)));
        // The first rung of a ladder reads what a barrier protects, and belongs to it all the same.
        notes.extend(
            phase.accesses.iter().filter(|access| access.stored.is_some()).map(|store| Note::Store(store.loc)).take(8),
        );
        phase.is_deliberate(&handovers, width).then_some((
            handovers[0].0 > handovers[0].1,
            Evidence { assumption: Assumption::Lockstep, width, breaks, at, notes, witness },
        ))
    };
    let mut found: Vec<(bool, Evidence)> = phases(subject).into_iter().filter_map(evidence).collect();
    // A hand-over within one iteration is the easier to see.
    found.sort_by_key(|(goes_round, _)| *goes_round);
    found.into_iter().map(|(_, evidence)| evidence).collect()
}
