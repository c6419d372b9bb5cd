//! The trees of top-level declarations, so that a header is parsed once. An entry is used only where
//! the same tokens follow names that mean the same, so a hit and a miss give the same tree.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::ast::Item;
use super::names::{Footprint, Names};
use crate::source::Loc;

/// The cache starts afresh when its trees stand for more tokens than this, at about 60 bytes each.
const MAX_TOKENS: usize = 1_000_000;
/// The most readings kept of the same tokens.
const MAX_READINGS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub start: Loc,
    pub tokens: usize,
    /// Of every token's text and place.
    pub hash: u64,
    /// How often the same tokens came earlier in the unit. No node is in one tree twice, so later
    /// stages may tell nodes apart by address.
    pub repeat: usize,
}

pub struct Reading {
    pub items: Vec<Item>,
    pub footprint: Footprint,
}

#[derive(Default)]
struct Contents {
    readings: FxHashMap<Key, Vec<Arc<Reading>>>,
    tokens: usize,
}

#[derive(Default)]
pub struct Cache(Mutex<Contents>);

impl Cache {
    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, key: &Key, names: &Names) -> Option<Arc<Reading>> {
        self.lock().readings.get(key)?.iter().find(|reading| names.agrees_with(&reading.footprint)).cloned()
    }

    pub fn insert(&self, key: Key, reading: Arc<Reading>) {
        if self.lock().tokens > MAX_TOKENS {
            self.clear();
        }
        let mut contents = self.lock();
        let readings = contents.readings.entry(key).or_default();
        if readings.len() < MAX_READINGS {
            readings.push(reading);
            contents.tokens += key.tokens;
        }
    }

    pub fn clear(&self) {
        // Freeing the trees is slow, so it waits until the lock is released.
        let stale = std::mem::take(&mut *self.lock());
        drop(stale);
    }
}
