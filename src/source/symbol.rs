//! Interned text. The table starts empty: the interning crates that hash by content reserve megabytes, and touching
//! those takes as long as linting a small file.

use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};

/// An identifier or the text of a token. It is compared by address, and hashed and ordered by its text, so that no
/// result depends on which thread met it first.
#[derive(Clone, Copy)]
pub struct Symbol(&'static Entry);

struct Entry {
    hash: u64,
    text: &'static str,
}

const SHARDS: usize = 16;
const RECENT_SLOTS: usize = 2048;

static TABLE: [Mutex<FxHashMap<&str, Symbol>>; SHARDS] =
    [const { Mutex::new(FxHashMap::with_hasher(FxBuildHasher)) }; SHARDS];

thread_local! {
    /// Spares most look-ups the lock.
    static RECENT: [Cell<Option<Symbol>>; RECENT_SLOTS] = const { [const { Cell::new(None) }; RECENT_SLOTS] };
}

impl Symbol {
    pub fn from(text: &str) -> Symbol {
        let hash = FxBuildHasher.hash_one(text);
        RECENT.with(|recent| {
            let slot = &recent[hash as usize % RECENT_SLOTS];
            let symbol = slot.get().filter(|known| known.0.text == text).unwrap_or_else(|| intern(text, hash));
            slot.set(Some(symbol));
            symbol
        })
    }

    pub fn as_str(&self) -> &'static str {
        self.0.text
    }

    /// As unique as the text, but only within one run.
    pub fn address(self) -> usize {
        std::ptr::from_ref(self.0).addr()
    }
}

/// The symbol of a literal, which is looked up only once.
macro_rules! symbol {
    ($text:literal) => {{
        static SYMBOL: std::sync::LazyLock<$crate::source::Symbol> = std::sync::LazyLock::new(|| $text.into());
        *SYMBOL
    }};
}
pub(crate) use symbol;

fn intern(text: &str, hash: u64) -> Symbol {
    let mut shard = TABLE[(hash >> 32) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner);
    shard.get(text).copied().unwrap_or_else(|| {
        let text: &str = Box::leak(text.into());
        *shard.entry(text).or_insert(Symbol(Box::leak(Box::new(Entry { hash, text }))))
    })
}

impl From<&str> for Symbol {
    fn from(text: &str) -> Symbol {
        Symbol::from(text)
    }
}

impl Deref for Symbol {
    type Target = str;

    fn deref(&self) -> &str {
        self.0.text
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Symbol) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Symbol {}

impl PartialEq<str> for Symbol {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        self.0.text == other
    }
}

impl PartialEq<&str> for Symbol {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.0.text == *other
    }
}

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Symbol) -> Ordering {
        self.0.text.cmp(other.0.text)
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Symbol) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.text.fmt(formatter)
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.text.fmt(formatter)
    }
}
