//! Which sources of a repository may be linked together, by what each declares and defines.
//!
//! Most of them are never analysed, so all are only skimmed. The result is only ever used to withhold a fix.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::SystemTime;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sets::Sets;
use super::symbols::Symbols;
use crate::limits::MAX_LINKAGE_ENTRIES;
use crate::source::{library, nearby, read_text, suffix, walk};

#[derive(Default)]
pub struct Linkage {
    files: Vec<Arc<Skimmed>>,
    positions: FxHashMap<PathBuf, usize>,
    /// For each file, the first of those that must agree with it about dpct.
    components: Vec<usize>,
    /// Some folder was too large to list.
    pub is_partial: bool,
}

pub struct Skimmed {
    pub path: PathBuf,
    pub symbols: Symbols,
    /// The file's length, and when it last changed.
    stamp: (u64, Option<SystemTime>),
}

/// An editor lints after every edit, and `--fix` after every pass, while few files change on disk.
static LAST: LazyLock<Mutex<Arc<Linkage>>> = LazyLock::new(Mutex::default);

impl Linkage {
    /// Of the repositories that hold these folders.
    pub fn around<'a>(folders: impl Iterator<Item = &'a Path>) -> Arc<Linkage> {
        let last = Arc::clone(&LAST.lock().unwrap_or_else(PoisonError::into_inner));
        let mut linkage = Linkage::default();
        let folders: BTreeSet<&Path> = folders.collect();
        let mut paths = BTreeSet::new();
        let mut listed: Vec<&Path> = Vec::new();
        for folder in folders {
            let top = top(folder);
            // A walk from the top passes over a folder that Git ignores.
            let is_reached = |paths: &BTreeSet<PathBuf>| {
                paths.range(folder.to_owned()..).next().is_some_and(|path| path.starts_with(folder))
            };
            for start in [top, folder] {
                if !listed.contains(&start) && (start == top || !is_reached(&paths)) {
                    listed.push(start);
                    let found = walk::if_small(start, MAX_LINKAGE_ENTRIES);
                    linkage.is_partial |= found.is_none();
                    paths.extend(found.into_iter().flatten());
                }
            }
        }

        let skim = |path: PathBuf| {
            let stamp = path.metadata().map(|file| (file.len(), file.modified().ok())).ok()?;
            if let Some(known) = last.positions.get(&path).map(|&at| &last.files[at]).filter(|it| it.stamp == stamp) {
                return Some(Arc::clone(known));
            }
            library::vendored(&path).is_none().then_some(())?;
            Some(Arc::new(Skimmed { symbols: Symbols::of(&read_text(&path).ok()?), path, stamp }))
        };
        linkage.files = Vec::from_iter(paths).into_par_iter().filter(|path| is_code(path)).filter_map(skim).collect();
        let is_same = linkage.files.iter().map(Arc::as_ptr).eq(last.files.iter().map(Arc::as_ptr));
        if is_same && linkage.is_partial == last.is_partial {
            return last;
        }
        linkage.positions = linkage.files.iter().enumerate().map(|(at, file)| (file.path.clone(), at)).collect();
        linkage.components = linkage.components();
        let linkage = Arc::new(linkage);
        *LAST.lock().unwrap_or_else(PoisonError::into_inner) = Arc::clone(&linkage);
        linkage
    }

    pub fn component(&self, path: &Path) -> Option<usize> {
        Some(self.components[*self.positions.get(path)?])
    }

    pub fn defines(&self, name: &str) -> bool {
        self.files.iter().any(|file| !file.symbols.has_main() && file.symbols.defines.contains(name))
    }

    /// The files that may share a program with one of these, in path order.
    pub fn linked_with(&self, paths: &[PathBuf]) -> impl Iterator<Item = &Skimmed> {
        let own: FxHashSet<usize> = paths.iter().filter_map(|path| self.component(path)).collect();
        self.files.iter().zip(&self.components).filter(move |(_, at)| own.contains(at)).map(|(file, _)| &**file)
    }

    fn components(&self) -> Vec<usize> {
        let includes = self.includes();
        let sources = (0..self.files.len()).filter(|&at| suffix::is_source(&self.files[at].path));
        let units: Vec<(usize, Vec<usize>)> = sources.map(|at| (at, reachable([at], &includes))).collect();
        let mut needs = includes;
        self.calls(&units).into_iter().for_each(|(caller, definer)| needs[caller].push(definer));
        let mut needed_by = vec![Vec::new(); needs.len()];
        for (user, used) in needs.iter().enumerate() {
            used.iter().for_each(|&used| needed_by[used].push(user));
        }
        // A library that never leads to dpct does not tie its users together.
        let with_dpct = (0..self.files.len()).filter(|&at| self.files[at].symbols.includes_or_names_dpct());
        let mut sets = Sets::new(self.files.len());
        for used in reachable(with_dpct, &needed_by) {
            needed_by[used].iter().for_each(|&user| sets.join(user, used));
        }
        (0..self.files.len()).map(|at| sets.root(at)).collect()
    }

    /// For each file, the nearest ones that its includes can mean.
    fn includes(&self) -> Vec<Vec<usize>> {
        let mut by_name: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (at, file) in self.files.iter().enumerate() {
            by_name.entry(file.path.file_name()).or_default().push(at);
        }
        let resolve = |file: &Skimmed, name: &str| {
            let folder = file.path.parent().unwrap_or(&file.path);
            let beside = folder.join(name).canonicalize().ok().and_then(|path| self.positions.get(&path));
            let tail: PathBuf =
                Path::new(name).iter().filter(|part| !matches!(part.to_str(), Some("." | ".."))).collect();
            let namesakes = by_name.get(&tail.file_name()).into_iter().flatten().copied();
            let fitting = namesakes.filter(|&at| self.files[at].path.ends_with(&tail));
            beside.map_or_else(|| self.nearest(file, fitting), |&at| vec![at])
        };
        let own = |file: &Arc<Skimmed>| {
            let names = file.symbols.includes.iter().filter(|name| by_name.contains_key(&Path::new(name).file_name()));
            names.flat_map(|name| resolve(file, name)).collect()
        };
        self.files.par_iter().map(own).collect()
    }

    /// Pairs of a source that declares a name and one that defines it. Where many programs use one name, each source
    /// goes with the nearest on the other side.
    fn calls(&self, units: &[(usize, Vec<usize>)]) -> Vec<(usize, usize)> {
        let mut definers: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (source, _) in units {
            self.files[*source].symbols.defines.iter().for_each(|name| definers.entry(name).or_default().push(*source));
        }
        let mut callers: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (source, parts) in units {
            let parts = || parts.iter().map(|&part| &self.files[part].symbols);
            let declared: FxHashSet<&str> = parts().flat_map(|part| &part.declares).map(String::as_str).collect();
            // A class's methods and a function's overloads may be spread over several sources.
            let is_own =
                |name: &str| self.files[*source].symbols.has_main() && parts().any(|it| it.defines.contains(name));
            for name in declared.into_iter().filter(|name| definers.contains_key(name) && !is_own(name)) {
                callers.entry(name).or_default().push(*source);
            }
        }
        let mut pairs = Vec::new();
        for (name, callers) in callers {
            let partners = |one: usize, others: &[usize]| {
                let has_main = |at: usize| self.files[at].symbols.has_main();
                let others =
                    others.iter().copied().filter(|&other| other != one && !(has_main(one) && has_main(other)));
                self.nearest(&self.files[one], others)
            };
            let definers = &definers[name];
            let callers: Vec<usize> = callers.into_iter().filter(|caller| !definers.contains(caller)).collect();
            for &caller in &callers {
                pairs.extend(partners(caller, definers).into_iter().map(|definer| (caller, definer)));
            }
            for &definer in definers.iter().filter(|&&at| !self.files[at].symbols.has_main()) {
                pairs.extend(partners(definer, &callers).into_iter().map(|caller| (caller, definer)));
            }
        }
        pairs
    }

    /// Those that share the longest path with the file.
    fn nearest(&self, file: &Skimmed, others: impl Iterator<Item = usize>) -> Vec<usize> {
        let shared = |at: usize| file.path.iter().zip(&self.files[at].path).take_while(|(a, b)| a == b).count();
        let ranked: Vec<(usize, usize)> = others.map(|at| (shared(at), at)).collect();
        let best = ranked.iter().map(|(shared, _)| *shared).max();
        ranked.into_iter().filter(|(shared, _)| Some(*shared) == best).map(|(_, at)| at).collect()
    }
}

/// The repository that holds the folder, or else the folders around it that may be its project.
fn top(folder: &Path) -> &Path {
    nearby::project_root(folder).or(nearby::surroundings(folder).pop()).unwrap_or(folder)
}

fn reachable(starts: impl IntoIterator<Item = usize>, edges: &[Vec<usize>]) -> Vec<usize> {
    let mut found: Vec<usize> = starts.into_iter().collect();
    let mut seen: FxHashSet<usize> = found.iter().copied().collect();
    let mut next = 0;
    while let Some(&at) = found.get(next) {
        found.extend(edges[at].iter().filter(|&&other| seen.insert(other)));
        next += 1;
    }
    found
}

/// Whether a file may be part of a SYCL program.
pub fn is_code(path: &Path) -> bool {
    suffix::is_code(path) && !suffix::is_cuda(path)
}
