//! What a world has worked out. Worlds are many and short-lived, so they hand their tables on.
//!
//! Most terms are asked for again only at the same place, so just their latest value is kept. Recurrences look back at
//! other iterations, and keep all of theirs.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{Lanes, Point};
use crate::ir::term::{LoopId, Term};

/// Larger tables are slower to clear than to make again.
const LARGEST_KEPT: usize = 2048;

/// Where a value holds.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub point: Point,
    /// The member that stands in for the group, counted from 1.
    pub probe: u32,
    /// Changes when values of its kind go stale.
    pub era: u32,
}

#[derive(Default)]
pub struct Memo {
    /// For each term, where to look in `latest`. An entry there for another term means that there is none.
    positions: Vec<u32>,
    latest: Vec<(Term, Place, Lanes)>,
    pub recurrences: FxHashMap<(Term, Place), Lanes>,
    /// The loops that have been entered, each inside a point. A point counts them from 1.
    runs: Vec<(Point, LoopId)>,
    numbers: FxHashMap<(Point, LoopId), u32>,
}

thread_local! {
    static SPARE: RefCell<Vec<Memo>> = const { RefCell::new(Vec::new()) };
}

impl Memo {
    pub fn take(terms: usize) -> Memo {
        let mut memo: Memo = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        memo.positions.resize(memo.positions.len().max(terms), 0);
        memo
    }

    pub fn give_back(mut self) {
        if self.recurrences.capacity().max(self.numbers.capacity()) > LARGEST_KEPT {
            (self.recurrences, self.numbers) = Default::default();
        }
        self.latest.clear();
        self.recurrences.clear();
        self.runs.clear();
        self.numbers.clear();
        SPARE.with_borrow_mut(|spare| spare.push(self));
    }

    #[inline]
    pub fn latest(&self, term: Term, place: Place) -> Option<&Lanes> {
        let (owner, at, value) = self.latest.get(self.positions[term.position()] as usize)?;
        (*owner == term && *at == place).then_some(value)
    }

    #[inline(always)]
    pub fn set_latest(&mut self, term: Term, place: Place, value: Lanes) {
        let position = &mut self.positions[term.position()];
        if self.latest.get(*position as usize).is_none_or(|entry| entry.0 != term) {
            *position = self.latest.len() as u32;
            self.latest.push((term, Place::default(), Lanes::Int(0)));
        }
        // Field by field, since a whole entry is copied through the stack, which stalls.
        let entry = &mut self.latest[*position as usize];
        entry.1 = place;
        entry.2 = value;
    }

    pub fn point(&mut self, outer: Point, id: LoopId, iteration: i64) -> Point {
        let run = match self.runs.last() == Some(&(outer, id)) {
            true => self.runs.len() as u32,
            false => *self.numbers.entry((outer, id)).or_insert_with_key(|run| {
                self.runs.push(*run);
                self.runs.len() as u32
            }),
        };
        Point { run, iteration: iteration as u32 }
    }

    /// The innermost loop of a point, and the point around that. `None` for the default point, which is in no loop.
    #[inline]
    pub fn last_loop(&self, point: Point) -> Option<(Point, LoopId)> {
        self.runs.get((point.run as usize).wrapping_sub(1)).copied()
    }
}
