//! An observer that keeps what a play stores and where it loads. Two plays of one script can be compared by it, as
//! their addresses and their input agree: at two sub-group sizes, for example.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Address, Crew, Doubt, Effort, Observer, Repeat, Script, Touch};
use crate::ir::term::Num;
use crate::limits::RACE_ALLOWANCE;
use crate::solve::World;

#[derive(Default)]
pub struct Footprint {
    /// The last value at each address, if the script's focus asks for it.
    pub stored: FxHashMap<Address, Option<(Num, Doubt)>>,
    pub loaded: FxHashSet<Address>,
    is_partial: bool,
}

impl Footprint {
    /// That of one work-group. `None` if iterations were left out in which it may touch more.
    pub fn of<'s>(script: &'s Script<'s>, world: &mut World, group: [i64; 3]) -> Option<Footprint> {
        let (effort, mut footprint) =
            (Effort { allowance: RACE_ALLOWANCE, has_small_indices: true }, Footprint::default());
        (script.play(world, &Crew::Group(group), effort, &mut footprint) && !footprint.is_partial).then_some(footprint)
    }
}

impl Observer<'_> for Footprint {
    fn touch(&mut self, touch: Touch) {
        let value = |lane: usize| touch.stored.as_ref().map(|stored| (stored.lanes.at(lane), stored.doubt(lane)));
        match touch.used.access.stored {
            Some(_) => self.stored.extend(touch.active_lanes().map(|lane| (touch.at(lane), value(lane)))),
            None => self.loaded.extend(touch.active_lanes().map(|lane| touch.at(lane))),
        }
    }

    fn skip(&mut self, repeat: &Repeat) {
        self.is_partial |= repeat.moves;
    }
}
