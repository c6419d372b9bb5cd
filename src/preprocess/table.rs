//! The macros that are defined at one point of a pass.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::macros::Macro;
use crate::source::Symbol;

const FILTER_BITS: u32 = 16;

pub struct Table {
    definitions: FxHashMap<Symbol, Arc<Macro>>,
    /// Every word is looked up and few are macros. A name whose bit is clear has never been one.
    filter: Vec<u64>,
}

fn bit_of(name: Symbol) -> (usize, u64) {
    let hash = (name.address() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - FILTER_BITS);
    ((hash / 64) as usize, 1 << (hash % 64))
}

impl Table {
    /// `built_in` are the names that expand with no definition.
    pub fn new(built_in: impl IntoIterator<Item = Symbol>) -> Table {
        let mut table = Table { definitions: FxHashMap::default(), filter: vec![0; (1 << FILTER_BITS) / 64] };
        built_in.into_iter().for_each(|name| table.note(name));
        table
    }

    fn note(&mut self, name: Symbol) {
        let (word, bit) = bit_of(name);
        self.filter[word] |= bit;
    }

    /// False for nearly all names that are no macros, and for no macro.
    #[inline]
    pub fn may_expand(&self, name: Symbol) -> bool {
        let (word, bit) = bit_of(name);
        self.filter[word] & bit != 0
    }

    pub fn get(&self, name: &Symbol) -> Option<&Arc<Macro>> {
        self.definitions.get(name)
    }

    pub fn contains_key(&self, name: &Symbol) -> bool {
        self.definitions.contains_key(name)
    }

    pub fn insert(&mut self, definition: Arc<Macro>) {
        self.note(definition.name);
        self.definitions.insert(definition.name, definition);
    }

    pub fn remove(&mut self, name: &Symbol) {
        self.definitions.remove(name);
    }
}
