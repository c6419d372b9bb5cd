//! Values handed between work-items in local memory, with no work-group barrier between.
//!
//! CUDA code does this inside a warp. It is a reliance on a width when every writer shares an aligned
//! run of work-items with its reader, and a sub-group can be shorter than that run. Hand-overs that no
//! width would mend are plain races, and are not reported here.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Assumption, Evidence, Note, contrast};
use crate::api::Exchange;
use crate::coverage::{Cause, Rules};
use crate::ir::kernel::{Access, Collective};
use crate::ir::term::{Deps, Op, Term};
use crate::limits::{LOCKSTEP_ITERATIONS, Limit, MOST_LOCKSTEP_ACCESSES};
use crate::solve::{Geometry, Point, Question, Subject};
use crate::syntax::ast::BinaryOp;

/// The accesses to one block of local memory between two work-group barriers.
struct Phase<'s> {
    subject: &'s Subject<'s>,
    accesses: Vec<&'s Access>,
    question: Question<'s>,
    /// Who meets whom does not depend on the sub-group size, so `meetings` serves for all.
    is_same_at_any_size: bool,
    meetings: OnceCell<Option<Vec<Meeting>>>,
}

struct Meeting {
    handover: Handover,
    writer: usize,
    reader: usize,
}

/// A store and a load that meet across sub-groups, by their positions in the phase.
type Handover = (usize, usize);

impl Phase<'_> {
    /// Each access with an iteration of its loop, in the order in which they run.
    fn schedule(&self) -> Vec<(usize, i64)> {
        let mut schedule = Vec::new();
        let mut start = 0;
        for run in self.accesses.chunk_by(|a, b| a.in_loop == b.in_loop) {
            let own_loop = run[0].in_loop.filter(|id| self.subject.loops(run[0].path).contains(id));
            let iterations =
                if own_loop.is_some_and(|id| !self.subject.terms[id].has_barrier) { LOCKSTEP_ITERATIONS } else { 1 };
            schedule.extend(
                (0..iterations).flat_map(|iteration| (start..start + run.len()).map(move |at| (at, iteration))),
            );
            start += run.len();
        }
        schedule
    }

    fn check(&self, geometry: Geometry) -> Option<Result<(), Vec<Handover>>> {
        let own;
        let meetings = if self.is_same_at_any_size {
            self.meetings.get_or_init(|| self.play(geometry))
        } else {
            own = self.play(geometry);
            &own
        };
        let (size, mut seen) = (geometry.size as usize, FxHashSet::default());
        let crossing = meetings.as_ref()?.iter().filter(|meeting| meeting.writer / size != meeting.reader / size);
        let crossing: Vec<Handover> = crossing.map(|meeting| meeting.handover).filter(|it| seen.insert(*it)).collect();
        Some(if crossing.is_empty() { Ok(()) } else { Err(crossing) })
    }

    /// For each store and load that meet, one pair of work-items at each distance in powers of two.
    fn play(&self, geometry: Geometry) -> Option<Vec<Meeting>> {
        let mut world = self.question.typical(geometry)?;
        let mut last_store: FxHashMap<u64, (usize, usize)> = FxHashMap::default();
        let (mut meetings, mut distances) = (Vec::new(), vec![0usize; self.accesses.len().pow(2)]);
        let mut schedule = self.schedule();
        // Loads before the first store, and stores after the last load, hand nothing over.
        let is_store = |&(position, _): &(usize, i64)| self.accesses[position].stored.is_some();
        schedule.truncate(schedule.iter().rposition(|step| !is_store(step)).map_or(0, |last| last + 1));
        for (position, iteration) in schedule.into_iter().skip_while(|step| !is_store(step)) {
            let access = self.accesses[position];
            let point = access.in_loop.map_or(Point::default(), |id| world.point(Point::default(), id, iteration));
            let active = world.selected(access.path, point);
            if active.never() {
                continue;
            }
            let addresses = world.value(access.address, point);
            for member in (0..world.members()).filter(|&member| active.holds(member)) {
                let address = addresses.at(member).bits();
                if access.stored.is_some() {
                    last_store.insert(address, (position, member));
                } else if let Some(&(store, writer)) = last_store.get(&address)
                    && let Some(distance) = (writer ^ member).checked_ilog2()
                    && let known = &mut distances[store * self.accesses.len() + position]
                    && std::mem::replace(known, *known | 1 << distance) >> distance & 1 == 0
                    && self.may_meet(self.accesses[store], access)
                {
                    meetings.push(Meeting { handover: (store, position), writer, reader: member });
                }
            }
        }
        world.is_exact().then_some(meetings)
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
    let terms = subject.terms;
    let mut groups: Vec<((Term, u32), Vec<&Access>)> = Vec::new();
    for access in subject.kernel.accesses.iter().filter(|access| access.atomic.is_none()) {
        let Some(block) = terms[access.address].block else { continue };
        match groups.iter_mut().rev().find(|(key, _)| *key == (block, access.barriers)) {
            Some((_, accesses)) => accesses.push(access),
            None => groups.push(((block, access.barriers), vec![access])),
        }
    }
    let may_hand_over = |accesses: &Vec<&Access>| {
        let differs = |store: &&Access| {
            accesses.iter().any(|load| {
                let is_own_slot = terms[load.address].fingerprint == terms[store.address].fingerprint
                    && terms.depends(store.address, Deps::VARYING)
                    && !super::lanes::has_arithmetic(subject, store.address);
                load.stored.is_none() && !is_own_slot
            })
        };
        if let Some(beyond) = accesses.get(MOST_LOCKSTEP_ACCESSES) {
            let stores = accesses.iter().filter(|access| access.stored.is_some()).count();
            if (1..accesses.len()).contains(&stores) {
                subject.undecided(Rules::WIDTH, Cause::Limit(Limit::MOST_LOCKSTEP_ACCESSES), beyond.loc);
            }
            return false;
        }
        accesses.iter().filter(|access| access.stored.is_some()).any(differs)
    };
    let phase = |accesses: Vec<&'s Access>| {
        let addresses: Vec<Term> = accesses.iter().map(|access| access.address).collect();
        let question = subject.ask(&[], &addresses);
        let tests = accesses.iter().flat_map(|access| terms.steps(access.path, subject.kernel.root));
        let deps = tests.fold(question.deps, |deps, step| deps | terms[terms[step].condition].deps);
        let is_same_at_any_size =
            subject.shape().is_some() && !deps.intersects(Deps::GEOMETRY | Deps::DEVICE | Deps::EXCHANGED);
        Phase { subject, accesses, question, is_same_at_any_size, meetings: OnceCell::new() }
    };
    groups.into_iter().map(|(_, accesses)| accesses).filter(may_hand_over).map(phase).collect()
}

pub fn evidence(subject: &Subject) -> Vec<Evidence> {
    let evidence = |phase: Phase| {
        // What holds in the narrowest sub-groups holds in all, so most phases are settled at once.
        let narrowest = subject.geometries(phase.question.deps, false).first()?.geometry;
        phase.check(narrowest)?.err()?;
        let (width, breaks, handovers) = contrast(subject, phase.question.deps, |geometry| phase.check(geometry))?;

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
        phase.is_deliberate(&handovers, width).then_some(Evidence {
            assumption: Assumption::Lockstep,
            width,
            breaks,
            at,
            notes,
        })
    };
    phases(subject).into_iter().filter_map(evidence).collect()
}
