//! The name lists of the tables.

/// Whether `name` is in a list of names split by spaces, in which a trailing `*` stands for any ending.
pub fn matches_any(list: &str, name: &str) -> bool {
    // Bytes split several times faster than characters do.
    list.as_bytes().split(|byte| *byte == b' ').any(|entry| matches(entry, name))
}

pub fn matches(entry: &[u8], name: &str) -> bool {
    entry.strip_suffix(b"*").map_or_else(|| entry == name.as_bytes(), |stem| name.as_bytes().starts_with(stem))
}
