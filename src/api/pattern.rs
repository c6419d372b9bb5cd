//! The name lists of the tables.

/// Whether `name` is in a list of names split by spaces, in which a trailing `*` stands for any ending.
pub fn matches_any(list: &str, name: &str) -> bool {
    // Bytes split several times faster than characters do.
    list.as_bytes().split(|byte| *byte == b' ').any(|entry| matches(entry, name))
}

pub fn matches(entry: &[u8], name: &str) -> bool {
    entry.strip_suffix(b"*").map_or_else(|| entry == name.as_bytes(), |stem| name.as_bytes().starts_with(stem))
}

/// Whether a name is one of these words. Unlike [`matches_any`], it costs next to nothing.
macro_rules! is_one_of {
    ($name:expr, $($word:tt)+) => {
        matches!($name, $(stringify!($word))|+)
    };
}
pub(crate) use is_one_of;
