//! What a world has worked out. Worlds are many and short-lived, so they hand their tables on.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{Lanes, Point};
use crate::analysis::term::{Deps, LoopId, Term};

/// Larger tables are slower to clear than to make again.
const LARGEST_KEPT: usize = 8192;

/// By term, point and scout.
type Values = FxHashMap<(Term, Point, u32), Lanes>;
/// An iteration of a loop, inside a point.
type Step = (Point, LoopId, i64);

#[derive(Default)]
pub struct Memo {
    pub of_this_group: Values,
    pub of_any_group: Values,
    steps: Vec<Step>,
    points: FxHashMap<Step, Point>,
}

thread_local! {
    static SPARE: RefCell<Vec<Memo>> = const { RefCell::new(Vec::new()) };
}

impl Memo {
    pub fn take() -> Memo {
        SPARE.with_borrow_mut(Vec::pop).unwrap_or_default()
    }

    pub fn give_back(mut self) {
        if self.of_this_group.capacity().max(self.of_any_group.capacity()).max(self.steps.len()) <= LARGEST_KEPT {
            self.of_this_group.clear();
            self.of_any_group.clear();
            self.steps.clear();
            self.points.clear();
            SPARE.with_borrow_mut(|spare| spare.push(self));
        }
    }

    /// Where the values of a term with these dependencies are kept.
    pub fn values(&mut self, deps: Deps) -> &mut Values {
        if deps.contains(Deps::GROUP) { &mut self.of_this_group } else { &mut self.of_any_group }
    }

    pub fn point(&mut self, outer: Point, id: LoopId, iteration: i64) -> Point {
        *self.points.entry((outer, id, iteration)).or_insert_with_key(|step| {
            self.steps.push(*step);
            Point(self.steps.len() as u32)
        })
    }

    /// `None` for the default point, which is in no loop.
    pub fn last_loop(&self, point: Point) -> Option<Step> {
        self.steps.get((point.0 as usize).wrapping_sub(1)).copied()
    }
}
