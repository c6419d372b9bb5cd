//! The name lists of the tables.

/// Whether `name` is in a list of names split by spaces, in which a trailing `*` stands for any ending.
pub fn matches_any(list: &str, name: &str) -> bool {
    list.split(' ').any(|entry| match entry.strip_suffix('*') {
        Some(stem) => name.starts_with(stem),
        None => entry == name,
    })
}
