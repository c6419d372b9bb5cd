//! Interns the texts of tokens. The global table takes a lock and is seldom in the processor's cache,
//! so each thread has a small one in front of it.

use std::cell::RefCell;

use crate::source::Symbol;

const SLOT_BITS: u32 = 11;

/// Texts of up to 15 bytes, each packed into a number with its length.
pub struct Recent(Vec<([u64; 2], Symbol)>);

thread_local! {
    static RECENT: RefCell<Recent> = RefCell::new(Recent(vec![([0; 2], Symbol::default()); 1 << SLOT_BITS]));
}

impl Recent {
    pub fn with<T>(work: impl FnOnce(&mut Recent) -> T) -> T {
        RECENT.with_borrow_mut(work)
    }

    /// The symbol for the first `length` bytes of `rest`.
    pub fn intern(&mut self, rest: &str, length: usize) -> Symbol {
        let Some(bytes) = rest.as_bytes().first_chunk().filter(|_| length < 16) else {
            return Symbol::from(&rest[..length]);
        };
        let packed = u128::from_le_bytes(*bytes) & ((1 << (8 * length)) - 1) | (length as u128) << 120;
        let key = [packed as u64, (packed >> 64) as u64];
        let hash = (key[0] ^ key[1].rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = &mut self.0[(hash >> (64 - SLOT_BITS)) as usize];
        if slot.0 != key {
            *slot = (key, Symbol::from(&rest[..length]));
        }
        slot.1
    }
}
