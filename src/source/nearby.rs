//! Which files lie near which: for includes that no `-I` resolves, includers of a header, and linking.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::walk;

/// How far above a linted folder the search goes outside a repository.
const MAX_LEVELS_UP: usize = 3;
/// Directory entries listed in one search.
const MAX_ENTRIES: usize = 200_000;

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

/// The root of the repository that holds `folder`.
fn repository(folder: &Path) -> Option<&Path> {
    folder.ancestors().take_while(|above| !is_public(above)).find(|above| above.join(".git").exists())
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
    let root = repository(folder);
    let inside = |above: &&Path| root.map_or_else(|| !is_public(above), |root| above.starts_with(root));
    std::iter::once(folder).chain(folder.ancestors().skip(1).take(MAX_LEVELS_UP).take_while(inside)).collect()
}

/// The files in and around the linted folders, by name. Listed on first use.
pub struct Tree {
    folders: Vec<PathBuf>,
    by_name: OnceLock<FxHashMap<OsString, Vec<PathBuf>>>,
}

impl Tree {
    pub fn around(folders: Vec<PathBuf>) -> Tree {
        Tree { folders, by_name: OnceLock::new() }
    }

    /// The files whose path ends with `name` and that tie for nearest to `folder`.
    pub fn find(&self, folder: &Path, name: &str) -> Vec<&PathBuf> {
        let leading = |part: &Component| matches!(part, Component::CurDir | Component::ParentDir);
        let tail: PathBuf = Path::new(name).components().skip_while(leading).collect();
        let by_name = self.by_name.get_or_init(|| self.list());
        let namesakes = tail.file_name().and_then(|name| by_name.get(name)).into_iter().flatten();
        nearest(folder, namesakes.filter(|path| path.ends_with(&tail)), |path| path)
    }

    fn list(&self) -> FxHashMap<OsString, Vec<PathBuf>> {
        let mut whole = BTreeSet::new();
        let mut ancestors: BTreeMap<&Path, Vec<&OsStr>> = BTreeMap::new();
        for folder in &self.folders {
            let root = repository(folder);
            whole.insert(root.unwrap_or(folder).to_owned());
            for pair in surroundings(folder).windows(2).filter(|_| root.is_none()) {
                ancestors.entry(pair[1]).or_default().extend(pair[0].file_name());
            }
        }
        let mut files = Vec::new();
        for (ancestor, ours) in ancestors {
            files.extend(walk::sample(ancestor, Some(1), MAX_ENTRIES));
            whole.extend(kindred_folders(ancestor, &ours));
        }
        let outermost = whole.iter().filter(|folder| !folder.ancestors().skip(1).any(|above| whole.contains(above)));
        let (public, own): (Vec<_>, Vec<_>) = outermost.map(PathBuf::as_path).partition(|folder| is_public(folder));
        files.extend(walk::sample_all(&own, None, MAX_ENTRIES).chain(walk::sample_all(&public, Some(3), MAX_ENTRIES)));
        let mut by_name: FxHashMap<OsString, Vec<PathBuf>> = FxHashMap::default();
        for file in files {
            by_name.entry(file.file_name().unwrap_or_default().to_owned()).or_default().push(file);
        }
        for namesakes in by_name.values_mut() {
            namesakes.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            namesakes.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
        }
        by_name
    }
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
