//! The code around a named file, skimmed for who may include whom. That costs far less than a survey of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::limits::MAX_AREA_ENTRIES;
use crate::source::case::folded;
use crate::source::git::repository;
use crate::source::nearby::Tree;
use crate::source::{nearby, suffix, walk};

/// By the folder at the top; `None` for one that is too large.
#[derive(Default)]
pub struct Areas(FxHashMap<PathBuf, Option<Arc<Area>>>);

pub struct Area {
    files: Vec<Skimmed>,
    /// By a file's name without its folder, in lower case.
    includers: FxHashMap<String, Vec<usize>>,
}

struct Skimmed {
    path: PathBuf,
    exports: bool,
}

impl Areas {
    /// All of the project that is small enough to skim.
    pub fn around(&mut self, folder: &Path, tree: &Tree) -> Arc<Area> {
        let mut rings = nearby::surroundings(folder);
        rings.extend(repository(folder));
        let mut skim = |ring: &Path| {
            let list = || tree.if_small(ring, MAX_AREA_ENTRIES).map(|paths| Arc::new(Area::skim(paths)));
            self.0.entry(ring.to_owned()).or_insert_with(list).clone()
        };
        // A ring that ignores the folder is not its project.
        let mut areas = rings.into_iter().rev().filter_map(&mut skim);
        areas
            .find(|area| area.files.iter().any(|file| file.path.starts_with(folder)))
            .unwrap_or_else(|| Arc::new(Area::skim(beside(folder))))
    }

    /// The widest part of the project around a folder, if it was too large to skim.
    pub fn too_large<'a>(&self, folder: &'a Path) -> Option<&'a Path> {
        let widest = repository(folder).or(nearby::surroundings(folder).pop())?;
        matches!(self.0.get(widest), Some(None)).then_some(widest)
    }
}

impl Area {
    fn skim(paths: Vec<PathBuf>) -> Area {
        let paths = code_among(paths);
        let skim = |path: PathBuf| {
            let text = crate::source::read_text(&path).unwrap_or_default();
            let exports = memchr::memmem::find(text.as_bytes(), b"SYCL_EXTERNAL").is_some();
            (Skimmed { path, exports }, included_names(&text))
        };
        let (files, names): (Vec<_>, Vec<_>) = paths.into_par_iter().map(skim).unzip();
        let mut includers: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (at, names) in names.into_iter().enumerate() {
            names.into_iter().for_each(|name| includers.entry(name).or_default().push(at));
        }
        Area { files, includers }
    }

    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path()).filter(|path| suffix::is_source(path))
    }

    /// The sources that include, directly or not, a file with the name of one of these.
    pub fn including<'a>(&'a self, files: impl IntoIterator<Item = &'a Path>) -> Vec<&'a Path> {
        let (mut pending, mut seen) = (Vec::from_iter(files), FxHashSet::default());
        while let Some(file) = pending.pop() {
            let includers = self.includers.get(&folded(file.file_name().unwrap_or_default()));
            let paths = includers.into_iter().flatten().map(|&at| self.files[at].path.as_path());
            pending.extend(paths.filter(|path| seen.insert(*path)));
        }
        seen.into_iter().filter(|path| suffix::is_source(path)).collect()
    }

    /// The headers that include a file of this name directly.
    pub fn headers_including(&self, file: &Path) -> impl Iterator<Item = &Path> {
        let includers = self.includers.get(&folded(file.file_name().unwrap_or_default()));
        includers.into_iter().flatten().map(|&at| self.files[at].path.as_path()).filter(|path| suffix::is_header(path))
    }

    /// The sources that may define device code for other units.
    pub fn exporters(&self) -> Vec<&Path> {
        let marked = || self.files.iter().filter(|file| file.exports).map(|file| file.path.as_path());
        marked().filter(|path| suffix::is_source(path)).chain(self.including(marked())).collect()
    }
}

/// Too many names do no harm: each includer is checked when it is surveyed.
fn included_names(text: &str) -> Vec<String> {
    let name_after = |at: usize| {
        let operand = text[at..].trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_').trim_start();
        let written = operand.strip_prefix(['"', '<'])?.split(['"', '>', '\n']).next()?;
        Some(written.rsplit(['/', '\\']).next()?.trim().to_lowercase())
    };
    memchr::memmem::find_iter(text.as_bytes(), b"include").filter_map(name_after).collect()
}

/// The sources in and below `folder`, and then in and below its parent.
pub fn closest_sources(folder: &Path, tree: &Tree) -> Vec<PathBuf> {
    let rings = nearby::surroundings(folder).into_iter().take(2);
    let mut listings = rings.rev().filter_map(|ring| tree.if_small(ring, MAX_AREA_ENTRIES));
    let mut files =
        code_among(listings.find(|files| nearby::holds_any(folder, files)).unwrap_or_else(|| beside(folder)));
    files.retain(|path| suffix::is_source(path));
    files
}

/// The sources and headers, with each link resolved.
fn code_among(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let code = paths.into_par_iter().filter(|path| suffix::is_code(path));
    let mut real: Vec<_> = code.filter_map(walk::resolved).collect();
    real.sort();
    real.dedup();
    real
}

fn beside(folder: &Path) -> Vec<PathBuf> {
    walk::sample(folder, Some(1), MAX_AREA_ENTRIES).collect()
}
