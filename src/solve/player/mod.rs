//! The player: runs a work-group in program order, all lanes at once, with real memory.
//!
//! A check states its [`Focus`]. From that comes a [`Script`]: the accesses and barriers that it watches, and the slice
//! of the kernel that their addresses and conditions need. [`Script::play`] runs it in a [`World`](super::World), which
//! gives the unknowns their values, and shows each access to an [`Observer`].
//!
//! A load gives what was last stored at its address, or else made-up input. Each lane's value carries its [`Doubt`]s,
//! so that an observer can tell what every run does from what only this one did. A loop that outlasts its allowance is
//! taken up again at its last iterations, if those can be told.

mod addresses;
mod compute;
mod footprint;
mod memory;
mod run;
mod script;
mod slice;
mod table;
mod value;
pub mod whole;

use std::rc::Rc;

pub(super) use addresses::Traffic;
pub use addresses::{identities, stated_size};
pub use footprint::Footprint;
pub use memory::Address;
pub use run::{Effort, Probe};
pub use script::{Focus, Grant, Region, Regions, Repeat, Script, Use};
pub use table::Table;
pub use value::{Doubt, Value};

use super::Lanes;
use crate::ir::kernel::Sync;
use crate::ir::term::LoopId;

/// The work-items that are played together, one to a lane.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Crew {
    /// The members of a work-group, by linear id.
    Group([i64; 3]),
    /// Some work-items of a plain range, by their ids. Each is a work-group by itself.
    Items { range: [i64; 3], ids: Rc<[[i64; 3]]> },
}

/// The iteration of each loop around a place, outermost first.
pub type Laps = Rc<[(LoopId, i64)]>;

/// One load or store, by all the lanes that make it.
#[derive(Clone)]
pub struct Touch<'s> {
    pub used: &'s Use<'s>,
    /// Who makes it. It may be nobody, if that is in doubt.
    pub active: Value,
    pub address: Value,
    /// What is stored, if the focus asks for it or a load needs it.
    pub stored: Option<Value>,
    /// The indices of [`Use::name`].
    pub indices: [Option<Lanes>; 3],
    pub laps: Laps,
    pub lanes: usize,
}

impl Touch<'_> {
    #[inline]
    pub fn at(&self, lane: usize) -> Address {
        Address(self.address.int(lane))
    }

    /// No lane's address, active or not, lies outside these.
    pub fn hull(&self) -> [Address; 2] {
        self.address.lanes.bounds().unwrap_or([0, i64::MAX]).map(Address)
    }

    /// Shows `visit` each active lane with each of its [cells](Touch::cells).
    #[inline]
    pub fn each_cell(&self, mut visit: impl FnMut(usize, Address)) {
        match &self.address.lanes {
            Lanes::Whole(addresses) if self.used.size == self.used.grain && self.active.lanes.always() => {
                addresses.iter().enumerate().for_each(|(lane, at)| visit(lane, Address(at)));
            }
            _ => self.active_lanes().for_each(|lane| self.cells(lane).for_each(|cell| visit(lane, cell))),
        }
    }

    pub fn active_lanes(&self) -> impl Iterator<Item = usize> {
        (0..if self.active.lanes.never() { 0 } else { self.lanes }).filter(|&lane| self.active.holds(lane))
    }

    /// The cells that a lane covers. Accesses to one region overlap if they share a cell.
    #[inline]
    pub fn cells(&self, lane: usize) -> impl Iterator<Item = Address> + use<> {
        self.at(lane).cells(self.used.size, self.used.grain)
    }
}

pub trait Observer<'s> {
    fn touch(&mut self, touch: Touch<'s>);

    /// Asked before a load is shown: the [marks](Doubt::mark) to put on what each lane loads.
    fn marks(&mut self, _: &Touch<'s>) -> Option<Vec<Doubt>> {
        None
    }

    /// Some lanes reach a barrier or a collective, or would in a run with other results of unmodelled code.
    fn sync(&mut self, _: &'s Sync, _active: &Value) {}

    /// Iterations of a loop are left out here.
    fn skip(&mut self, _: &'s Repeat) {}

    /// Those iterations may pass by a barrier that none of the played ones does.
    fn miss_syncs(&mut self, _: &'s Repeat) {}
}
