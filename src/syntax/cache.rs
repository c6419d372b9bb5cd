//! The trees of top-level declarations, so that a header is parsed once. An entry is used only where
//! the same tokens follow names that mean the same, so a hit and a miss give the same tree.
//!
//! Most declarations are met once. Those are dropped after their thread's next unit, while their memory is still warm.

use std::hash::{BuildHasher, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use super::ast::Item;
use super::names::{Footprint, Names};
use crate::preprocess::Token;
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

/// Four hashes side by side are quicker than one.
pub fn fingerprint(tokens: &[Token]) -> u64 {
    let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let mut hashers: [FxHasher; 4] = Default::default();
    for Token { text, loc: Loc { site, spelling }, .. } in tokens {
        hashers[0].write_usize(text.address());
        hashers[1].write_u64(pair(site.start, site.end));
        hashers[2].write_u64(pair(spelling.start, spelling.end));
        hashers[3].write_u64(pair(site.file.0, spelling.file.0));
    }
    FxBuildHasher.hash_one(hashers.map(|hasher| hasher.finish()))
}

pub struct Reading {
    pub items: Vec<Item>,
    pub footprint: Footprint,
}

#[derive(Default)]
struct Entry {
    readings: Vec<Arc<Reading>>,
    /// It was asked for more than once.
    is_shared: bool,
}

#[derive(Default)]
struct Contents {
    entries: FxHashMap<Key, Entry>,
    /// What each thread's latest unit added.
    latest: FxHashMap<ThreadId, Vec<Key>>,
    tokens: usize,
}

#[derive(Default)]
pub struct Cache(Mutex<Contents>);

impl Cache {
    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, key: &Key, names: &Names) -> Option<Arc<Reading>> {
        let mut contents = self.lock();
        let entry = contents.entries.get_mut(key)?;
        entry.is_shared = true;
        entry.readings.iter().find(|reading| names.agrees_with(&reading.footprint)).cloned()
    }

    pub fn insert(&self, key: Key, reading: Arc<Reading>) {
        let mut contents = self.lock();
        let readings = &mut contents.entries.entry(key).or_default().readings;
        if readings.len() < MAX_READINGS {
            readings.push(reading);
            contents.tokens += key.tokens;
        }
    }

    /// Ends a unit that inserted these keys.
    pub fn end_unit(&self, added: Vec<Key>) {
        let mut contents = self.lock();
        let mut stale = Vec::new();
        for key in contents.latest.insert(thread::current().id(), added).unwrap_or_default() {
            if let Some(entry) = contents.entries.get_mut(&key).filter(|entry| !entry.is_shared) {
                let readings = std::mem::take(&mut entry.readings);
                contents.tokens -= key.tokens * readings.len();
                stale.push(readings);
            }
        }
        let is_full = contents.tokens + 2 * contents.entries.len() > MAX_TOKENS;
        drop(contents);
        if is_full {
            self.clear();
        }
    }

    fn clear(&self) {
        // Freeing the trees is slow, so it waits until the lock is released.
        let stale = std::mem::take(&mut *self.lock());
        drop(stale);
    }
}
