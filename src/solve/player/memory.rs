//! The player's memory: addresses as a region and a byte offset, and what has been stored at them.

use rustc_hash::FxHashMap;

use super::table::Table;
use super::value::{Doubt, join};
use crate::ir::term::Num;
use crate::limits::MOST_CELLS;

const OFFSET_BITS: u32 = 42;
/// An offset is clamped to this, so that a wild index stays in its region.
const FARTHEST: i64 = (1 << (OFFSET_BITS - 1)) - 1;

/// A region and a byte offset, in one number so that lanes can hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address(pub i64);

impl Address {
    pub(super) fn start_of(region: usize) -> Address {
        Address((region as i64) << OFFSET_BITS)
    }

    /// An index into the script's regions. Those past its end are views that the player met on the way.
    #[inline]
    pub fn region(self) -> usize {
        (self.0.wrapping_add(FARTHEST) >> OFFSET_BITS) as usize
    }

    #[inline]
    pub fn offset(self) -> i64 {
        self.0.wrapping_sub(Address::start_of(self.region()).0)
    }

    /// Whether the offset is so large that it may have been clamped, and so equal another by accident.
    #[inline]
    pub fn is_wild(self) -> bool {
        self.offset().abs() > FARTHEST / 2
    }

    #[inline]
    pub(super) fn moved(self, bytes: i64) -> Address {
        let offset = self.offset();
        Address(self.0.wrapping_add(offset.saturating_add(bytes).clamp(-FARTHEST, FARTHEST) - offset))
    }

    /// The cells of `grain` bytes that an access of `size` bytes covers.
    #[inline]
    pub fn cells(self, size: i64, grain: i64) -> impl Iterator<Item = Address> {
        let count = if size == grain { 1 } else { (size / grain).min(MOST_CELLS) };
        (0..count).map(move |cell| Address(self.0.wrapping_add(cell * grain)))
    }
}

#[derive(Clone, Copy)]
struct Cell {
    value: Num,
    taint: i64,
    /// The store that the cell is a part of.
    start: Address,
    size: i64,
}

pub(super) enum Content {
    /// What one store of the same size left.
    Whole(Num, i64),
    /// Parts of other stores, as a hash.
    Pieces(u64, i64),
    Nothing,
}

#[derive(Default)]
pub(super) struct Memory {
    cells: Table<Cell>,
}

impl Memory {
    #[inline]
    pub fn store(&mut self, start: Address, (size, grain): (i64, i64), value: Num, taint: i64) {
        start.cells(size, grain).for_each(|cell| self.cells.insert(cell, Cell { value, taint, start, size }));
    }

    #[inline(always)]
    pub fn load(&self, start: Address, (size, grain): (i64, i64)) -> Content {
        match self.cells.get(start) {
            None if size == grain => Content::Nothing,
            Some(cell) if size == grain && (cell.start, cell.size) == (start, size) => {
                Content::Whole(cell.value, cell.taint)
            }
            _ => self.gather(start, (size, grain)),
        }
    }

    fn gather(&self, start: Address, (size, grain): (i64, i64)) -> Content {
        let (mut found, mut is_whole, mut hash, mut taint) = (None, true, start.0 as u64, 0);
        for cell in start.cells(size, grain).map(|cell| self.cells.get(cell)) {
            is_whole &= cell.is_some_and(|cell| (cell.start, cell.size) == (start, size));
            if let Some(cell) = cell {
                (found, hash, taint) = (Some(cell), hash.rotate_left(7) ^ cell.value.bits(), join(taint, cell.taint));
            }
        }
        match found {
            Some(cell) if is_whole => Content::Whole(cell.value, cell.taint),
            Some(_) => Content::Pieces(hash, taint),
            None => Content::Nothing,
        }
    }
}

/// The memory that is reached from an address in a way that has no byte offset: through a pointer that is stored there,
/// or as a type of unknown size. All plays of a script share them, so that their addresses can be compared.
#[derive(Default)]
pub(super) struct Views(FxHashMap<(Address, u64), usize>);

impl Views {
    /// `named` is the number of the script's own regions.
    pub fn start(&mut self, from: Address, key: u64, named: usize) -> Address {
        let next = named + self.0.len();
        Address::start_of(*self.0.entry((from, key)).or_insert(next))
    }
}

/// The doubts that a store casts on every other place in its region, which it may have hit in a real run.
pub(super) fn spilled(doubt: Doubt) -> Doubt {
    doubt - Doubt::MARKS - Doubt::FAR
}
