//! Which files lie near which: for includes that no `-I` resolves, includers of a header, and linking.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::case::folded;
use super::walk;
use crate::limits::{MAX_LEVELS_UP, MAX_NEARBY_ENTRIES};

/// Words that tell ports of one program apart. The original is the likeliest to hold what they share.
const BACK_ENDS: &[&str] = &["cuda", "sycl", "dpcpp", "dpct", "hip", "omp", "openmp", "acc", "opencl", "migrated"];
const SHARED_FOLDERS: &[&str] = &["include", "includes", "inc", "common", "shared", "headers", "util", "utils"];

/// How far a file lies from a folder; less is nearer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    /// Levels up to the common ancestor.
    pub up: usize,
    kinship: Kinship,
    down: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kinship {
    /// In the common ancestor, or below the folder itself.
    Direct,
    /// In `scan-cuda`, seen from `scan-sycl`.
    Twin {
        shared_words: Reverse<usize>,
        other_words: usize,
        back_end: usize,
    },
    /// In a folder such as `include`.
    Shared,
    Stranger,
}

impl Distance {
    pub fn between(folder: &Path, file: &Path) -> Distance {
        let ours: Vec<_> = folder.iter().collect();
        let theirs: Vec<_> = file.parent().unwrap_or(file).iter().collect();
        let common = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
        let kinship = match (ours.get(common), theirs.get(common)) {
            (Some(ours), Some(theirs)) => kinship(ours, theirs),
            _ => Kinship::Direct,
        };
        // Depth inside someone else's folder says nothing about who is meant.
        let down = if kinship == Kinship::Stranger { 0 } else { theirs.len() - common };
        Distance { up: ours.len() - common, kinship, down }
    }

    /// Whether nothing but a common ancestor ties the two.
    pub fn is_stranger(self) -> bool {
        self.kinship == Kinship::Stranger
    }
}

/// A folder name's own words, and the rank of the back end that it names.
fn words(name: &OsStr) -> (Vec<String>, Option<usize>) {
    let name = name.to_string_lossy().to_lowercase();
    let rank = |word: &str| BACK_ENDS.iter().position(|known| *known == word);
    let words = name.split(['-', '_', '.']);
    (words.clone().filter(|word| rank(word).is_none()).map(str::to_owned).collect(), words.filter_map(rank).min())
}

fn is_shared(name: &OsStr) -> bool {
    SHARED_FOLDERS.iter().any(|shared| name.eq_ignore_ascii_case(shared))
}

fn kinship(ours: &OsStr, theirs: &OsStr) -> Kinship {
    if is_shared(theirs) {
        return Kinship::Shared;
    }
    let ((our_words, Some(_)), (their_words, Some(back_end))) = (words(ours), words(theirs)) else {
        return Kinship::Stranger;
    };
    if our_words.first() != their_words.first() {
        return Kinship::Stranger;
    }
    let shared = our_words.iter().zip(&their_words).take_while(|(a, b)| a == b).count();
    Kinship::Twin { shared_words: Reverse(shared), other_words: their_words.len() - shared, back_end }
}

/// The candidates that tie for nearest to `folder`.
pub fn nearest<T>(folder: &Path, candidates: impl Iterator<Item = T>, path: impl Fn(&T) -> &Path) -> Vec<T> {
    let ranked: Vec<_> = candidates.map(|item| (Distance::between(folder, path(&item)), item)).collect();
    let best = ranked.iter().map(|(distance, _)| *distance).min();
    ranked.into_iter().filter(|(distance, _)| Some(*distance) == best).map(|(_, item)| item).collect()
}

/// The root of the repository that holds `folder`, unless it is a folder of unrelated projects, as a home is.
pub fn project_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().take_while(|above| !is_public(above)).find(|above| super::git::is_root(above))
}

/// Whether a folder holds unrelated projects.
fn is_public(folder: &Path) -> bool {
    static SPECIAL: LazyLock<[Option<PathBuf>; 2]> =
        LazyLock::new(|| [std::env::home_dir(), Some(std::env::temp_dir())]);
    folder.parent().is_none_or(|parent| parent.parent().is_none())
        || SPECIAL.iter().flatten().any(|special| special.starts_with(folder))
}

/// `folder`, then the few ancestors that may belong to its project.
pub fn surroundings(folder: &Path) -> Vec<&Path> {
    let root = project_root(folder);
    let inside = |above: &&Path| root.map_or_else(|| !is_public(above), |root| above.starts_with(root));
    std::iter::once(folder).chain(folder.ancestors().skip(1).take(MAX_LEVELS_UP).take_while(inside)).collect()
}

/// The files in and around the linted folders, by name in lower case. Listed on first use.
pub struct Tree {
    folders: Vec<PathBuf>,
    by_name: OnceLock<FxHashMap<String, Vec<PathBuf>>>,
    /// The folder that holds them all, if there is one and it has been listed.
    top: OnceLock<(PathBuf, walk::Listing)>,
}

impl Tree {
    pub fn around(folders: Vec<PathBuf>) -> Tree {
        Tree { folders, by_name: OnceLock::new(), top: OnceLock::new() }
    }

    /// The same as [`walk::if_small`], but for a second walk of the whole tree.
    pub fn if_small(&self, folder: &Path, limit: usize) -> Option<Vec<PathBuf>> {
        match self.top.get().filter(|(top, _)| top == folder) {
            Some((_, listing)) => (!listing.is_cut && listing.entries <= limit).then(|| listing.files.clone()),
            None => walk::if_small(folder, limit),
        }
    }

    /// The files whose path ends with `name` and that tie for nearest to `folder`.
    pub fn find(&self, folder: &Path, name: &str) -> Vec<&PathBuf> {
        self.nearest(folder, name, |path, tail| path.ends_with(tail))
    }

    pub fn find_in_any_case(&self, folder: &Path, name: &str) -> Vec<&PathBuf> {
        self.nearest(folder, name, |path, tail| Path::new(&folded(path)).ends_with(folded(tail)))
    }

    fn nearest(&self, folder: &Path, name: &str, ends_with: fn(&Path, &Path) -> bool) -> Vec<&PathBuf> {
        let leading = |part: &Component| matches!(part, Component::CurDir | Component::ParentDir);
        let tail: PathBuf = Path::new(name).components().skip_while(leading).collect();
        let by_name = self.by_name.get_or_init(|| self.list());
        let namesakes = tail.file_name().and_then(|name| by_name.get(&folded(name))).into_iter().flatten();
        nearest(folder, namesakes.filter(|path| ends_with(path, &tail)), |path| path)
    }

    fn list(&self) -> FxHashMap<String, Vec<PathBuf>> {
        let mut whole = BTreeSet::new();
        let mut ancestors: BTreeMap<&Path, Vec<&OsStr>> = BTreeMap::new();
        for folder in &self.folders {
            let root = project_root(folder);
            whole.insert(root.unwrap_or(folder).to_owned());
            for pair in surroundings(folder).windows(2).filter(|_| root.is_none()) {
                ancestors.entry(pair[1]).or_default().extend(pair[0].file_name());
            }
        }
        let mut files = Vec::new();
        for (ancestor, ours) in ancestors {
            files.extend(walk::sample(ancestor, Some(1), MAX_NEARBY_ENTRIES));
            whole.extend(kindred_folders(ancestor, &ours));
        }
        let outermost = whole.iter().filter(|folder| !folder.ancestors().skip(1).any(|above| whole.contains(above)));
        let (public, own): (Vec<_>, Vec<_>) = outermost.map(PathBuf::as_path).partition(|folder| is_public(folder));
        let listing = walk::list(&own, MAX_NEARBY_ENTRIES, &|_| {});
        files.extend(listing.files.iter().cloned().chain(walk::sample_all(&public, Some(3), MAX_NEARBY_ENTRIES)));
        if let [top] = own[..] {
            self.top.get_or_init(|| (top.to_owned(), listing));
        }
        files.sort_unstable();
        let passed_over: BTreeSet<_> = self.folders.iter().filter_map(|it| outermost_unlisted(it, &files)).collect();
        files.extend(passed_over.into_iter().flat_map(|folder| walk::sample(folder, None, MAX_NEARBY_ENTRIES)));
        let mut by_name: FxHashMap<String, Vec<PathBuf>> = FxHashMap::default();
        for file in files {
            by_name.entry(folded(file.file_name().unwrap_or_default())).or_default().push(file);
        }
        for namesakes in by_name.values_mut() {
            namesakes.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            namesakes.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
        }
        by_name
    }
}

/// Whether one of `files`, which are in path order, lies below `folder`.
pub fn holds_any(folder: &Path, files: &[PathBuf]) -> bool {
    files.get(files.partition_point(|file| file.as_path() < folder)).is_some_and(|file| file.starts_with(folder))
}

/// The top of the ignored or hidden part of a repository in which `folder` lies, as the files listed show it.
fn outermost_unlisted<'a>(folder: &'a Path, files: &[PathBuf]) -> Option<&'a Path> {
    let root = project_root(folder)?;
    folder.ancestors().take_while(|above| above.starts_with(root) && !holds_any(above, files)).last()
}

/// The folders in `ancestor` that are shared, or twins of one of `ours`.
fn kindred_folders(ancestor: &Path, ours: &[&OsStr]) -> Vec<PathBuf> {
    let program = |name: &OsStr| {
        let (words, back_end) = words(name);
        back_end.map(|_| words.into_iter().next())
    };
    let programs: BTreeSet<_> = ours.iter().filter_map(|name| program(name)).collect();
    let kindred = |name: &OsStr| is_shared(name) || program(name).is_some_and(|program| programs.contains(&program));
    let entries = std::fs::read_dir(ancestor).into_iter().flatten().flatten();
    entries.filter(|entry| kindred(&entry.file_name())).map(|entry| entry.path()).collect()
}
