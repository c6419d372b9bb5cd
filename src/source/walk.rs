//! Lists the files below a folder.

use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

/// The files among the first `limit` entries down to `depth`, for look-ups that report nothing about them.
pub fn sample(folder: &Path, depth: Option<usize>, limit: usize) -> impl Iterator<Item = PathBuf> {
    sample_all(&[folder], depth, limit)
}

/// The same for several folders, which then read their ancestors' ignore files once.
pub fn sample_all(folders: &[&Path], depth: Option<usize>, limit: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = folders.split_first().map(|(first, others)| {
        let mut builder = WalkBuilder::new(first);
        for other in others {
            builder.add(other);
        }
        builder.max_depth(depth).sort_by_file_name(Ord::cmp).build()
    });
    walk.into_iter().flatten().take(limit).flatten().filter(is_file).map(DirEntry::into_path)
}

/// The files below a folder, unless it holds more than `limit` entries.
pub fn if_small(folder: &Path, limit: usize) -> Option<Vec<PathBuf>> {
    let entries: Vec<_> = WalkBuilder::new(folder).build().take(limit + 1).flatten().collect();
    let is_small = entries.len() <= limit;
    let mut files: Vec<_> = entries.into_iter().filter(is_file).map(DirEntry::into_path).collect();
    files.sort();
    is_small.then_some(files)
}

fn is_file(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_file())
}
