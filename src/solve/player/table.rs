//! A map from addresses. Neighbouring lanes touch neighbouring addresses, so it keeps pages and remembers the latest.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::Address;

/// A page holds addresses that are four bytes apart, as most elements are.
const STEP_BITS: u32 = 2;
const SLOTS: usize = 64;
const SLOT_MASK: i64 = (SLOTS as i64 - 1) << STEP_BITS;
const NONE: u32 = u32::MAX;

pub struct Table<T> {
    numbers: FxHashMap<i64, u32>,
    /// Positions in `values`.
    pages: Vec<[u32; SLOTS]>,
    values: Vec<T>,
    /// The key of a page, and its number.
    latest: Cell<(i64, u32)>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table { numbers: FxHashMap::default(), pages: Vec::new(), values: Vec::new(), latest: Cell::new((0, NONE)) }
    }
}

fn slot(at: Address) -> usize {
    (at.0 & SLOT_MASK) as usize >> STEP_BITS
}

impl<T> Table<T> {
    #[inline]
    fn page(&self, at: Address) -> u32 {
        let key = at.0 & !SLOT_MASK;
        if self.latest.get().0 != key {
            self.latest.set((key, self.numbers.get(&key).copied().unwrap_or(NONE)));
        }
        self.latest.get().1
    }

    #[inline]
    fn position(&self, at: Address) -> usize {
        self.pages.get(self.page(at) as usize).map_or(NONE, |page| page[slot(at)]) as usize
    }

    #[inline]
    pub fn get(&self, at: Address) -> Option<&T> {
        self.values.get(self.position(at))
    }

    #[inline]
    pub fn get_mut(&mut self, at: Address) -> Option<&mut T> {
        let position = self.position(at);
        self.values.get_mut(position)
    }

    #[inline]
    pub fn get_or_insert_with(&mut self, at: Address, value: impl FnOnce() -> T) -> &mut T {
        if self.page(at) == NONE {
            self.latest.get_mut().1 = self.pages.len() as u32;
            self.numbers.extend([self.latest.get()]);
            self.pages.push([NONE; SLOTS]);
        }
        let position = &mut self.pages[self.latest.get().1 as usize][slot(at)];
        if *position == NONE {
            *position = self.values.len() as u32;
            self.values.push(value());
        }
        &mut self.values[*position as usize]
    }

    #[inline]
    pub fn insert(&mut self, at: Address, value: T)
    where
        T: Copy,
    {
        *self.get_or_insert_with(at, || value) = value;
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn clear(&mut self) {
        self.numbers.clear();
        self.pages.clear();
        self.values.clear();
        self.latest.set((0, NONE));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_what_a_hash_map_holds() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut table, mut map) = (Table::default(), FxHashMap::default());
        for step in 0..20_000 {
            let at = Address((random.i64(0..2) << 42) + random.i64(-600..600));
            match random.u32(..5_000) {
                0 => (table.clear(), map.clear()).0,
                1..2_000 => (table.insert(at, step), map.insert(at, step)).0,
                _ => assert_eq!(table.get(at), map.get(&at)),
            }
        }
    }
}
