//! Faults in how a kernel uses memory: races, weak fences, atomics in the wrong address space, accesses out of bounds,
//! and loads of what nothing stored.

mod actor;
mod bounds;
mod global;
mod hand_off;
mod idioms;
mod placement;
mod plays;
mod private;
mod race;
mod rare;
mod reset;
mod samples;
mod scope;
mod shadow;
mod sizes;
mod space;
mod stage;
mod trial;
mod unguarded;
mod unset;
mod unwritten;

pub use actor::{Actor, Element};
pub use bounds::Overrun;
pub use global::GlobalRace;
pub use hand_off::{HandOff, Weakness};
pub use placement::lies_in;
pub use plays::corners;
pub use private::PrivateOverrun;
pub use race::Race;
pub use reset::LateReset;
pub use scope::NarrowAtomic;
pub use space::WrongSpace;
pub use unguarded::Unguarded;
pub use unset::UnsetVariable;
pub use unwritten::UnwrittenLoad;

use crate::solve::Subject;
use crate::source::Loc;

#[derive(Clone, Debug, Default)]
pub struct Hazards {
    pub races: Vec<Race>,
    pub global_races: Vec<GlobalRace>,
    pub hand_offs: Vec<HandOff>,
    pub narrow_atomics: Vec<NarrowAtomic>,
    pub wrong_spaces: Vec<WrongSpace>,
    pub overruns: Vec<Overrun>,
    pub unwritten_loads: Vec<UnwrittenLoad>,
    pub unset_variables: Vec<UnsetVariable>,
    pub unguarded: Vec<Unguarded>,
    pub private_overruns: Vec<PrivateOverrun>,
    pub late_resets: Vec<LateReset>,
}

impl Hazards {
    pub fn merge(&mut self, other: Hazards) {
        self.races.extend(other.races);
        self.global_races.extend(other.global_races);
        self.hand_offs.extend(other.hand_offs);
        self.narrow_atomics.extend(other.narrow_atomics);
        self.wrong_spaces.extend(other.wrong_spaces);
        self.overruns.extend(other.overruns);
        self.unset_variables.extend(other.unset_variables);
        self.unwritten_loads.extend(other.unwritten_loads);
        self.unguarded.extend(other.unguarded);
        self.private_overruns.extend(other.private_overruns);
        self.late_resets.extend(other.late_resets);
    }

    /// How many faults [`Hazards::examine`] has found.
    pub fn examined_count(&self) -> usize {
        let Hazards { races, global_races, hand_offs, narrow_atomics, wrong_spaces, overruns, unwritten_loads, .. } =
            self;
        races.len()
            + global_races.len()
            + hand_offs.len()
            + narrow_atomics.len()
            + wrong_spaces.len()
            + overruns.len()
            + unwritten_loads.len()
    }

    /// The checks that need no play, and may depend on the values that are stored.
    pub fn examine_variables(&mut self, subject: &Subject) {
        self.unset_variables.extend(unset::find(subject));
        if !subject.kernel.is_repeat && !subject.kernel.layout.is_hierarchical {
            self.unguarded.extend(unguarded::find(subject));
            self.private_overruns.extend(private::find(subject));
            self.late_resets.extend(reset::find(subject));
        }
    }

    pub fn examine(&mut self, subject: &Subject) {
        let (races, hand_offs) = (race::find(subject), hand_off::find(subject));
        // A load that comes too early, or data that is handed over too weakly, is told of once.
        let is_racy = |loc: Loc| races.iter().any(|race| race.earlier.loc == loc || race.later.loc == loc);
        let is_own = |load: &UnwrittenLoad| load.is_deserted || !is_racy(load.actor.loc);
        self.unwritten_loads.extend(unwritten::find(subject).into_iter().filter(is_own));
        let is_handed =
            |loc: Loc| hand_offs.iter().any(|told| [told.store, told.signal, told.gate, told.load].contains(&loc));
        let is_new = |race: &GlobalRace| ![race.earlier.loc, race.later.loc].into_iter().any(is_handed);
        self.global_races.extend(global::find(subject).into_iter().filter(is_new));
        self.narrow_atomics.extend(scope::find(subject).into_iter().filter(|atomic| !is_handed(atomic.operation)));
        self.races.extend(races);
        self.hand_offs.extend(hand_offs);
        self.wrong_spaces.extend(space::find(subject));
        self.overruns.extend(bounds::find(subject));
    }
}
