//! From the paths on the command line to the units to analyse and the files to report on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::named::Named;
use super::neighbours;
use super::vicinity::Vicinity;
use crate::api::devices::Targets;
use crate::config::{Configs, Databases, Settings};
use crate::preprocess::{File, Flags, Store};
use crate::source::{library, suffix};

/// A file that could be the main file of a unit.
#[derive(Clone)]
pub struct Root {
    pub file: Arc<File>,
    pub settings: Arc<Settings>,
    pub targets: Targets,
    /// Each way in which it is compiled; at least one.
    pub flags: Vec<Flags>,
    /// The project files that it may include, directly or not.
    pub includes: Vec<Arc<File>>,
}

impl Root {
    pub fn new(file: Arc<File>, settings: Arc<Settings>, flags: Vec<Flags>, store: &Store) -> Root {
        let mut includes = store.closure(&file, &flags[0].search).split_off(1);
        for forced in flags[0].forced_includes.iter().filter_map(|path| store.forced(path, &flags[0].search)) {
            includes.extend(store.closure(&forced, &flags[0].search));
        }
        Root { file, targets: settings.targets(&flags), settings, flags, includes }
    }

    /// Its own file and those that it may include.
    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.includes.iter().chain([&self.file])
    }

    pub fn may_include(&self, file: &Arc<File>) -> bool {
        self.includes.iter().any(|included| Arc::ptr_eq(included, file))
    }

    /// A CUDA original may share a header with its port, so it takes more to make one SYCL.
    pub fn is_sycl(&self) -> bool {
        let survey = &self.file.survey;
        let declared = self.files().any(|file| file.survey.declares_sycl);
        let makes_it_sycl = |included: &Arc<File>| {
            included.survey.needs_sycl(declared) && (included.survey.is_always_sycl || !survey.has_cuda)
        };
        survey.needs_sycl(declared) || (!suffix::is_cuda(&self.file.path) && self.includes.iter().any(makes_it_sycl))
    }
}

pub struct Plan {
    /// The SYCL files that may have to be analysed, in path order.
    pub roots: Vec<Root>,
    /// The files that were named one by one. The other sources around them were not listed.
    pub named_files: BTreeSet<PathBuf>,
    /// Sources further off that may do so too.
    pub exporters: BTreeSet<PathBuf>,
    /// The named files whose users a limit kept out, each with the reason for its gap.
    pub cut_short: Vec<(Root, String)>,
    pub vicinity: Arc<Vicinity>,
    /// The files to report on if a unit reads them.
    reportable: FxHashSet<PathBuf>,
}

impl Plan {
    pub fn new(named: &Named, named_only: bool, loader: &mut Loader, failures: &mut Vec<String>) -> Plan {
        let is_code = |path: &&PathBuf| suffix::is_code(path) && library::vendored(path).is_none();
        let mut roots = loader.roots(named.candidates.par_iter().filter(is_code).cloned().collect());
        failures.extend(roots.iter().filter_map(|root| loader.store.failure(&root.file.path)));
        let asked: Vec<&Root> = roots.iter().filter(|root| named.has_file(&root.file.path)).collect();
        let vicinity = Arc::clone(&loader.vicinity);
        let mut areas = vicinity.areas.lock().unwrap_or_else(PoisonError::into_inner);
        let context = neighbours::context(&asked, &roots, &mut areas, loader);
        drop(areas);
        let sources = asked.iter().filter(|root| !named_only && suffix::is_source(&root.file.path) && root.is_sycl());
        let their_headers =
            sources.flat_map(|root| root.includes.iter().filter(|file| file.path.starts_with(root.file.folder())));
        let mut reportable: FxHashSet<_> = their_headers.map(|file| file.path.clone()).collect();
        reportable.retain(|header| !loader.configs.excludes(header));
        reportable.extend(named.candidates.iter().cloned());
        roots.retain(Root::is_sycl);
        roots.extend(context.users);
        failures.extend(named.without_sycl().filter(|_| roots.is_empty()));
        roots.sort_by(|a, b| a.file.path.cmp(&b.file.path));
        roots.dedup_by(|a, b| Arc::ptr_eq(&a.file, &b.file));
        let named_files = named.files.iter().cloned().collect();
        Plan { roots, named_files, exporters: context.exporters, cut_short: context.cut_short, vicinity, reportable }
    }

    pub fn reports_on(&self, file: &File) -> bool {
        self.reportable.contains(&file.path)
    }
}

/// Makes roots of paths.
pub struct Loader<'a> {
    pub store: &'a Store<'a>,
    pub configs: &'a Configs,
    pub databases: Databases,
    pub named: &'a Named,
    pub vicinity: Arc<Vicinity>,
}

impl Loader<'_> {
    pub fn flags(&mut self, path: &Path) -> Vec<Flags> {
        let mut ways = self.databases.flags(path, &self.configs.of(path).flags);
        // A compiler that is given a link looks for headers beside the link.
        if let Some(folder) = self.named.linked_from.get(path) {
            ways.iter_mut().for_each(|flags| Arc::make_mut(&mut flags.search).quoted.insert(0, folder.clone()));
        }
        ways
    }

    pub fn roots(&mut self, paths: Vec<PathBuf>) -> Vec<Root> {
        let flags: Vec<_> = paths.iter().map(|path| self.flags(path)).collect();
        let (store, configs) = (self.store, self.configs);
        let root = |(path, flags): (PathBuf, _)| Some(Root::new(store.open(&path)?, configs.of(&path), flags, store));
        paths.into_par_iter().zip(flags).filter_map(root).collect()
    }
}

/// The roots to analyse next: sources before headers, and includers before what they include.
pub fn outermost<'a>(unread: &[&'a Root]) -> Vec<&'a Root> {
    let included: FxHashSet<usize> = unread.iter().flat_map(|root| &root.includes).map(File::key).collect();
    let outermost = unread.iter().copied().filter(|root| !included.contains(&root.file.key()));
    let (sources, headers): (Vec<_>, Vec<_>) = outermost.partition(|root| suffix::is_source(&root.file.path));
    match (sources.is_empty(), headers.is_empty()) {
        (false, _) => sources,
        (true, false) => headers,
        // They include each other in cycles.
        (true, true) => unread.iter().copied().max_by_key(|root| root.includes.len()).into_iter().collect(),
    }
}
