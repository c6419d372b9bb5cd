//! Which units make one program, and whether all of it was read. No build is at hand, so doubt joins units.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Unit;
use super::linkage::{Linkage, Skimmed, is_code};
use super::sets::Sets;
use super::symbols::Symbols;
use crate::limits::MAX_PROGRAM_ENTRIES;
use crate::preprocess::Include;
use crate::source::{FileId, Sources, library, read_text, suffix, walk};

/// The units that may be linked into one program, and the files of those that use dpct.
pub struct Executable<'a> {
    pub units: Vec<&'a Unit>,
    pub files: BTreeSet<FileId>,
}

/// How much of a program the run has seen.
pub enum Extent {
    /// All that uses dpct was read. `includer` was not, and has one of the headers that do.
    Whole { includer: Option<PathBuf> },
    /// Completes "the files read ...".
    Doubtful(String),
    /// This file uses dpct, may be part of it, and was not read.
    Partial(PathBuf),
}

impl Extent {
    /// What to check after a change that all of the program must share, or why it cannot be made.
    pub fn review(&self) -> Result<Option<String>, String> {
        match self {
            Extent::Whole { .. } => Ok(None),
            Extent::Doubtful(lack) => Ok(Some(format!(
                "the files that were read {lack}, so the program has more. If any of that uses dpct, make the same \
                 change there"
            ))),
            Extent::Partial(path) => {
                Err(format!("{} uses dpct too and may be linked with it, but was not linted", short_name(path)))
            }
        }
    }
}

/// Units belong together if they share a file or may be linked, and one without `main` belongs to the nearest that
/// have it.
pub fn programs<'a, 'l>(
    units: &'a [Unit],
    linkage: &dyn Fn() -> &'l Linkage,
    sources: &Sources,
) -> Vec<Executable<'a>> {
    let mut sets = Sets::new(units.len());
    let paths: Vec<PathBuf> = units.iter().map(|unit| path(unit.files[0], sources)).collect();
    let mut holders = FxHashMap::default();
    let mut mains: FxHashMap<&Path, Vec<usize>> = FxHashMap::default();
    for (position, unit) in units.iter().enumerate() {
        unit.files.iter().for_each(|file| sets.join(position, *holders.entry(file).or_insert(position)));
        for folder in paths[position].ancestors().filter(|_| unit.has_main()) {
            mains.entry(folder).or_default().push(position);
        }
    }
    let mut first_without_main = None;
    for (position, _) in units.iter().enumerate().filter(|(_, unit)| unit.uses_dpct && !unit.has_main()) {
        match paths[position].ancestors().find_map(|folder| mains.get(folder)) {
            Some(nearest) => nearest.iter().for_each(|&main| sets.join(position, main)),
            None => sets.join(position, *first_without_main.get_or_insert(position)),
        }
    }
    let with_dpct: Vec<usize> = (0..units.len()).filter(|&position| units[position].uses_dpct).collect();
    if with_dpct.iter().any(|&position| sets.root(position) != sets.root(with_dpct[0])) {
        let mut members = FxHashMap::default();
        for (position, component) in
            paths.iter().enumerate().filter_map(|(at, it)| Some((at, linkage().component(it)?)))
        {
            sets.join(position, *members.entry(component).or_insert(position));
        }
    }
    let mut programs: FxHashMap<usize, Executable> = FxHashMap::default();
    for (position, unit) in units.iter().enumerate() {
        let empty = || Executable { units: Vec::new(), files: BTreeSet::new() };
        let program = programs.entry(sets.root(position)).or_insert_with(empty);
        program.units.push(unit);
        program.files.extend(unit.files.iter().filter(|_| unit.uses_dpct));
    }
    programs.into_values().filter(|program| !program.files.is_empty()).collect()
}

impl Executable<'_> {
    /// `read` holds the files of all the run's units.
    pub fn extent<'l>(
        &self,
        read: &FxHashSet<PathBuf>,
        linkage: &dyn Fn() -> &'l Linkage,
        sources: &Sources,
    ) -> Extent {
        let own: Vec<PathBuf> = self.files.iter().map(|&file| path(file, sources)).collect();
        let has_main = self.units.iter().any(|unit| unit.has_main());
        let defined: FxHashSet<_> = self.units.iter().flat_map(|unit| &unit.defines).collect();
        let imports = self.units.iter().flat_map(|unit| &unit.imports);
        let mut missing: BTreeSet<&str> =
            imports.filter(|name| !defined.contains(name)).map(|it| it.as_str()).collect();

        let with_dpct = self.files.iter().map(|&file| sources.file(file)).filter(|file| file.text.contains("dpct"));
        let headers = with_dpct.filter_map(|file| file.path.clone()).filter(|path| suffix::is_header(path));
        let headers: Vec<String> = headers.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect();
        let near = surrounding_files(&own).into_iter().filter(|path| is_code(path) && !read.contains(path));
        let mut unread = Vec::new();
        for file in near.filter_map(|path| Unread::new(path, &missing, &headers)) {
            // Most libraries end here, with few of their files read.
            if file.uses_dpct && !has_main {
                return Extent::Partial(file.path);
            }
            unread.push(file);
        }
        let other_programs = unread.iter().filter(|file| file.has_main).filter_map(|file| file.path.parent());
        let other_programs: Vec<&Path> =
            other_programs.filter(|folder| !own.iter().any(|path| path.starts_with(folder))).collect();
        for file in &unread {
            let is_elsewhere = file.names.is_empty() && other_programs.iter().any(|it| file.path.starts_with(it));
            if file.uses_dpct && (file.shares_header || !(file.has_main || is_elsewhere)) {
                return Extent::Partial(file.path.clone());
            }
            missing.retain(|name| file.uses_dpct || !file.names.contains(name));
        }
        // Nothing can be linked with a `main` that is all of its program, which spares a search of the repository.
        let is_closed = self.units.iter().all(|unit| unit.has_main())
            && headers.is_empty()
            && self.defines_all_it_declares(sources);
        let linked = (!is_closed).then(|| linkage().linked_with(&own).filter(|file| !read.contains(&file.path)));
        let linked: Vec<&Skimmed> = linked.into_iter().flatten().collect();
        if let Some(file) = linked.iter().find(|file| file.symbols.names_dpct) {
            return Extent::Partial(file.path.clone());
        }
        // Any definition that leads to dpct is among the linked files.
        missing.retain(|name| !linkage().defines(name));
        let includes_header = |file: &&&Skimmed| {
            file.symbols.includes.iter().any(|name| headers.iter().any(|header| Path::new(name).ends_with(header)))
        };
        let lost = self.units.iter().flat_map(|unit| &unit.includes).find(|include| is_lost(include, sources));
        match (lost, missing.first()) {
            _ if !has_main => Extent::Doubtful("have no `main`".to_owned()),
            (Some(include), _) => Extent::Doubtful(format!("lack {}", include.name)),
            (_, Some(function)) => Extent::Doubtful(format!("do not define `{function}`")),
            _ if !is_closed && linkage().is_partial => Extent::Doubtful("lie in a tree too large to search".to_owned()),
            (None, None) => {
                Extent::Whole { includer: linked.iter().find(includes_header).map(|file| file.path.clone()) }
            }
        }
    }

    fn defines_all_it_declares(&self, sources: &Sources) -> bool {
        let files: Vec<Symbols> = self.files.iter().map(|&file| Symbols::of(&sources.file(file).text)).collect();
        let mut declared = files.iter().flat_map(|file| &file.declares);
        self.units.iter().all(|unit| unit.imports.is_empty())
            && declared.all(|name| files.iter().any(|file| file.defines.contains(name)))
    }
}

/// A file near a program that no unit read. Its text alone is judged, and only ever to withhold a fix.
struct Unread {
    path: PathBuf,
    uses_dpct: bool,
    has_main: bool,
    /// It names one of the program's headers that a fix may change.
    shares_header: bool,
    /// The functions missing from the program that it may define.
    names: Vec<&'static str>,
}

impl Unread {
    fn new(path: PathBuf, missing: &BTreeSet<&'static str>, headers: &[String]) -> Option<Unread> {
        library::vendored(&path).is_none().then_some(())?;
        let text = read_text(&path).ok();
        let holds = |word: &str| text.as_ref().is_none_or(|text| text.contains(word));
        Some(Unread {
            uses_dpct: holds("dpct::") || holds("namespace dpct"),
            has_main: text.as_ref().is_some_and(|text| text.contains("main") && Symbols::of(text).has_main()),
            shares_header: headers.iter().any(|name| holds(name)),
            names: missing.iter().copied().filter(|name| suffix::is_source(&path) && holds(name)).collect(),
            path,
        })
    }
}

/// Whether the include is of a header of the project that was not found.
pub fn is_lost(include: &Include, sources: &Sources) -> bool {
    include.file.is_none() && !library::is_known(&include.name) && sources.text(include.span).ends_with('"')
}

/// The file and its folder.
pub fn short_name(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    parts[parts.len().saturating_sub(2)..].join("/")
}

pub fn path(file: FileId, sources: &Sources) -> PathBuf {
    sources.file(file).path.clone().unwrap_or_default()
}

/// The files below the folder that holds all of these.
fn surrounding_files(own: &[PathBuf]) -> Vec<PathBuf> {
    let common = own[0].ancestors().skip(1).find(|folder| own.iter().all(|path| path.starts_with(folder)));
    common.and_then(|folder| walk::if_small(folder, MAX_PROGRAM_ENTRIES)).unwrap_or_else(|| {
        let folders: BTreeSet<&Path> = own.iter().filter_map(|path| path.parent()).collect();
        folders.into_iter().flat_map(|folder| walk::sample(folder, Some(1), MAX_PROGRAM_ENTRIES)).collect()
    })
}
