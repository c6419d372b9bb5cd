//! Grouping in an order that does not depend on hashes.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Gathers the items that share a key, keeping their order.
pub fn group_by<'i, I, K: Hash + Eq>(items: impl IntoIterator<Item = &'i I>, key: impl Fn(&I) -> K) -> Vec<Vec<&'i I>> {
    let mut positions = FxHashMap::default();
    let mut groups: Vec<Vec<&I>> = Vec::new();
    for item in items {
        let position = *positions.entry(key(item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(item);
    }
    groups
}
