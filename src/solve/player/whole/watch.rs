//! Races, stray accesses and barriers that some miss, in the kernels of a whole program. They tell whether a fault
//! that the checks find in a port was already in its original.

use rustc_hash::FxHashMap;

use super::Object;
use super::machine::Machine;
use crate::api::model::{Primitive, Space};
use crate::ir::program::Action;
use crate::ir::term::{Term, exact};
use crate::limits::LOGGED_VALUES;
use crate::solve::player::{Doubt, Value};

const WARP: usize = 32;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Faults: u8 {
        /// Two warps of one work-group meet with no barrier between them.
        const RACE = 1;
        /// So do two lanes of one warp.
        const WARP_RACE = 1 << 1;
        /// Two work-groups meet.
        const GROUP_RACE = 1 << 2;
        /// An access lies outside every array.
        const STRAY = 1 << 3;
        /// A load reads what nothing has stored.
        const UNWRITTEN = 1 << 4;
        /// Some miss a barrier and then go on, where CUDA allows only those that have returned to miss it.
        const DIVERGENCE = 1 << 5;
        /// A race in a caller's array, as when a stride is shorter than a row. Lanes of one warp must both store.
        const OVERLAP = 1 << 6;
    }
}

#[derive(Clone, Copy)]
struct Visit {
    group: u32,
    barriers: u32,
    lane: usize,
}

#[derive(Clone, Copy, Default)]
struct History {
    store: Option<(Visit, u64)>,
    /// The latest load, and one by another warp or work-group.
    loads: [Option<Visit>; 2],
}

/// What one launch has done so far.
#[derive(Default)]
pub struct Watch {
    pub faults: Faults,
    places: FxHashMap<i64, History>,
    group: u32,
    barriers: u32,
    absent: Vec<usize>,
}

impl Watch {
    pub fn next_group(&mut self) {
        self.group += 1;
        self.absent.clear();
    }

    pub fn barrier(&mut self, active: &Value, lanes: usize) {
        self.note_active(active);
        self.barriers += 1;
        self.absent = (0..lanes).filter(|&lane| !active.holds(lane)).collect();
    }

    pub fn note_active(&mut self, active: &Value) {
        if self.absent.iter().any(|&lane| active.holds(lane)) {
            self.faults |= Faults::DIVERGENCE;
        }
    }

    /// `stored` is `None` for a load. Two stores of one value are no race.
    pub fn access(&mut self, address: i64, lane: usize, stored: Option<u64>, object: &Object) {
        let now = Visit { group: self.group, barriers: self.barriers, lane };
        let history = self.places.entry(address).or_default();
        let store = history.store.filter(|(_, value)| Some(*value) != stored).map(|(visit, _)| visit);
        let loads = history.loads.into_iter().flatten().filter(|_| stored.is_some());
        let stores = store.map(|visit| (visit, stored.is_some()));
        for (earlier, both_store) in stores.into_iter().chain(loads.map(|visit| (visit, false))) {
            let race = match earlier {
                Visit { group, .. } if group != now.group && object.space == Space::Local => Faults::empty(),
                Visit { group, .. } if group != now.group => Faults::GROUP_RACE,
                Visit { barriers, lane, .. } if barriers != now.barriers || lane == now.lane => Faults::empty(),
                Visit { lane, .. } if lane / WARP == now.lane / WARP => Faults::WARP_RACE,
                _ => Faults::RACE,
            };
            let overlaps = object.key.is_some() && !race.is_empty() && (both_store || race != Faults::WARP_RACE);
            self.faults |= if overlaps { race | Faults::OVERLAP } else { race };
        }
        match (stored, history.loads[0]) {
            (Some(value), _) => history.store = Some((now, value)),
            (None, Some(latest)) if (latest.group, latest.lane / WARP) != (now.group, lane / WARP) => {
                history.loads = [Some(now), Some(latest)]
            }
            (None, _) => history.loads[0] = Some(now),
        }
    }
}

impl Machine<'_> {
    /// Shows an effect that a kernel has had to the watch and to the log.
    pub fn observe(&mut self, at: usize, active: &Value, args: &[Value], result: Option<&Value>) {
        let (effect, Some(running)) = (&self.program.effects[at], &mut self.running) else { return };
        let (value, ty) = match effect.action {
            Action::Call(Primitive::Barrier) => return running.watch.barrier(active, running.lanes),
            Action::Store => (&args[1], effect.args[1].ty()),
            Action::Load | Action::Math(_) if let Some(it) = result.zip(effect.result.map(Term::ty)) => it,
            _ => return,
        };
        let is_logged =
            self.trial.logs == Some(self.run.launches.len()) && self.run.log.len() < LOGGED_VALUES && ty.is_number();
        for lane in (0..running.lanes).filter(|&lane| active.holds(lane)) {
            // The sign, the exponent and the first 16 bits of the fraction, so that rounding seldom shows.
            let rough = exact::magnitude(value.int(lane), ty).to_bits() >> 36;
            self.run.log.extend(is_logged.then_some((rough, at)));
            if self.trial.watches && !matches!(effect.action, Action::Math(_)) {
                let (address, is_store) = (args[0].int(lane), matches!(effect.action, Action::Store));
                self.spent += 20;
                match self
                    .memory
                    .find(address, exact::size(ty) as u64, lane)
                    .map(|(number, _)| &self.memory.objects[number])
                {
                    None => running.watch.faults |= Faults::STRAY,
                    Some(Object { space: Space::Private, .. }) => {}
                    Some(object) => {
                        if !is_store && value.doubt(lane).contains(Doubt::UNWRITTEN) {
                            running.watch.faults |= Faults::UNWRITTEN;
                        }
                        running.watch.access(address, lane, is_store.then(|| value.int(lane).cast_unsigned()), object);
                    }
                }
            }
        }
        running.watch.note_active(active);
    }
}
