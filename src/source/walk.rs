//! Lists the files below a folder: those that ripgrep would search, links to files, and all that Git tracks.

use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};
use rustc_hash::FxHashSet;

use super::{git, suffix};

#[derive(Default)]
pub struct Listing {
    /// In path order. A link stands as itself.
    pub files: Vec<PathBuf>,
    /// Why some folder could not be read.
    pub failures: Vec<String>,
    /// How many files and folders were met.
    pub entries: usize,
    /// The limit was reached.
    pub is_cut: bool,
}

/// The files among the first `limit` entries of a walk. `refine` may narrow the walk.
pub fn list(folders: &[&Path], limit: usize, refine: &dyn Fn(&mut WalkBuilder)) -> Listing {
    let Some((first, others)) = folders.split_first() else { return Listing::default() };
    let mut builder = WalkBuilder::new(first);
    others.iter().for_each(|other| _ = builder.add(other));
    refine(builder.sort_by_file_name(Ord::cmp));
    let mut listing = Listing::of(&builder, limit);
    if listing.is_cut {
        return listing;
    }
    builder.git_ignore(false).git_global(false).git_exclude(false);
    let tracked: FxHashSet<_> = folders.iter().flat_map(|folder| git::tracked_but_ignored(folder)).collect();
    if !listing.files.iter().chain(&tracked).any(|file| suffix::is_code(file)) {
        // Whoever names a folder that Git ignores whole, as under `out/*`, means its files.
        return Listing::of(&builder, limit);
    }
    if tracked.iter().any(|file| suffix::is_code(file)) {
        // The other reasons to skip a file still hold.
        let unignored = Listing::of(&builder, usize::MAX).files;
        listing.files.extend(unignored.into_iter().filter(|file| tracked.contains(file)));
        listing.files.sort();
        listing.files.dedup();
    }
    listing
}

impl Listing {
    fn of(builder: &WalkBuilder, limit: usize) -> Listing {
        let (mut listing, mut entries) = (Listing::default(), builder.build());
        for entry in entries.by_ref().take(limit) {
            listing.entries += 1;
            match entry {
                Ok(entry) if is_file(&entry) => listing.files.push(entry.into_path()),
                Err(error) if error.is_io() => listing.failures.push(format!("cannot search {error}")),
                _ => {}
            }
        }
        listing.files.sort();
        Listing { is_cut: entries.next().is_some(), ..listing }
    }
}

/// The files among the first `limit` entries down to `depth`, for look-ups that report nothing about them.
pub fn sample(folder: &Path, depth: Option<usize>, limit: usize) -> impl Iterator<Item = PathBuf> {
    sample_all(&[folder], depth, limit)
}

/// The same for several folders, which then read their ancestors' ignore files once.
pub fn sample_all(folders: &[&Path], depth: Option<usize>, limit: usize) -> impl Iterator<Item = PathBuf> + use<> {
    list(folders, limit, &|builder| _ = builder.max_depth(depth)).files.into_iter()
}

/// The files below a folder, unless it holds more than `limit` entries.
pub fn if_small(folder: &Path, limit: usize) -> Option<Vec<PathBuf>> {
    let listing = list(&[folder], limit, &|_| {});
    (!listing.is_cut).then_some(listing.files)
}

/// Every source and header among the first `limit` entries, whatever hides it, and behind its links to other folders.
/// A link to a file stands as itself.
pub fn all_code(folder: &Path, limit: usize) -> Vec<PathBuf> {
    let walk = |folder: &Path| {
        let mut builder = WalkBuilder::new(folder);
        builder.standard_filters(false).sort_by_file_name(Ord::cmp).filter_entry(|entry| entry.file_name() != ".git");
        builder.build().flatten()
    };
    let mut entries: Vec<_> = walk(folder).take(limit).collect();
    let targets =
        entries.iter().filter(|entry| entry.path_is_symlink()).filter_map(|link| link.path().canonicalize().ok());
    let elsewhere: Vec<_> =
        targets.filter(|it| it.is_dir() && !it.starts_with(folder) && !folder.starts_with(it)).collect();
    entries.extend(elsewhere.iter().flat_map(|target| walk(target)).take(limit - entries.len()));
    let files = entries.into_iter().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    files.map(DirEntry::into_path).filter(|path| suffix::is_code(path)).collect()
}

/// The canonical path of a file that was listed below a canonical folder.
pub fn resolved(path: PathBuf) -> Option<PathBuf> {
    if path.is_symlink() { path.canonicalize().ok() } else { Some(path) }
}

fn is_file(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_file() || (kind.is_symlink() && entry.path().is_file()))
}
