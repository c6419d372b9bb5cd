//! Integers that differ between lanes, as a shared table with a scale and an offset.
//!
//! Most indices are an id times a stride plus a base, and most guards hold for all lanes or none. Those cost the same
//! for any number of lanes.

use std::cell::Cell;
use std::rc::Rc;

#[derive(Debug)]
pub struct Spread {
    table: Rc<[i64]>,
    /// It is not 0, and no lane overflows.
    scale: i64,
    offset: i64,
    /// The table's least and greatest entries, once they are asked for.
    extremes: Cell<Option<[i64; 2]>>,
}

impl Spread {
    pub fn new(table: Rc<[i64]>) -> Spread {
        Spread { table, scale: 1, offset: 0, extremes: Cell::new(None) }
    }

    pub fn count(&self) -> usize {
        self.table.len()
    }

    #[inline]
    pub fn at(&self, lane: usize) -> i64 {
        self.table[lane].wrapping_mul(self.scale).wrapping_add(self.offset)
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = i64> + '_ {
        let Spread { scale, offset, .. } = *self;
        self.table.iter().map(move |entry| entry.wrapping_mul(scale).wrapping_add(offset))
    }

    fn extremes(&self) -> [i64; 2] {
        self.extremes.get().unwrap_or_else(|| {
            let widen = |[low, high]: [i64; 2], &entry: &i64| [low.min(entry), high.max(entry)];
            let extremes = self.table.iter().fold([i64::MAX, i64::MIN], widen);
            self.extremes.set(Some(extremes));
            extremes
        })
    }

    /// The least and the greatest value.
    pub fn bounds(&self) -> [i64; 2] {
        let [a, b] = self.extremes().map(|entry| entry.wrapping_mul(self.scale).wrapping_add(self.offset));
        [a.min(b), a.max(b)]
    }

    /// Each value times `factor`, plus `addend`. `None` if they would overflow or agree.
    pub fn linear(&self, factor: i64, addend: i64) -> Option<Spread> {
        self.with(self.scale.checked_mul(factor)?, self.offset.checked_mul(factor)?.checked_add(addend)?)
    }

    /// Each value plus `factor` times the other's, likewise, if the two share their table.
    pub fn plus(&self, factor: i64, other: &Spread) -> Option<Spread> {
        let sum = |own: i64, others: i64| own.checked_add(others.checked_mul(factor)?);
        Rc::ptr_eq(&self.table, &other.table).then_some(())?;
        self.with(sum(self.scale, other.scale)?, sum(self.offset, other.offset)?)
    }

    fn with(&self, scale: i64, offset: i64) -> Option<Spread> {
        let extremes = self.extremes();
        let fits = |entry: &i64| entry.checked_mul(scale).and_then(|it| it.checked_add(offset)).is_some();
        let spread = || Spread { table: Rc::clone(&self.table), scale, offset, extremes: Cell::new(Some(extremes)) };
        (scale != 0 && extremes.iter().all(fits)).then(spread)
    }
}
