//! From the paths on the command line to the units to analyse and the files to report on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::neighbours;
use crate::config::{Databases, Flags};
use crate::preprocess::{File, Store};
use crate::source::{library, suffix, walk};

/// The paths of a run, made canonical.
#[derive(Default)]
pub struct Named {
    folders: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    /// The first folder, as the user wrote it.
    first_folder: Option<String>,
}

impl Named {
    pub fn find(paths: &[PathBuf], failures: &mut Vec<String>) -> Named {
        let mut named = Named::default();
        for written in paths {
            match written.canonicalize() {
                Ok(path) if path.is_dir() => {
                    named.first_folder.get_or_insert_with(|| written.display().to_string());
                    named.folders.push(path);
                }
                Ok(path) if path.is_file() => named.files.push(path),
                Ok(_) => failures.push(format!("cannot read {}: it is not a file or a folder", written.display())),
                Err(error) => failures.push(format!("cannot read {}: {error}", written.display())),
            }
        }
        named
    }

    /// The named folders, and those of the named files.
    pub fn folders(&self) -> Vec<PathBuf> {
        let mut folders = self.folders.clone();
        folders.extend(self.files.iter().filter_map(|file| file.parent().map(Path::to_owned)));
        folders.sort();
        folders.dedup();
        folders
    }

    /// The named files and the files in the named folders, in path order.
    fn candidates(&self, failures: &mut Vec<String>) -> Vec<PathBuf> {
        let mut paths = self.files.clone();
        for (files, unreadable) in self.folders.par_iter().map(|folder| walk::searched(folder)).collect::<Vec<_>>() {
            paths.extend(files);
            failures.extend(unreadable);
        }
        paths.sort();
        paths.dedup();
        paths
    }
}

/// A file that could be the main file of a unit.
pub struct Root {
    pub file: Arc<File>,
    /// Each way in which it is compiled; at least one.
    pub flags: Vec<Flags>,
    /// The project files that it may include, directly or not.
    pub includes: Vec<Arc<File>>,
}

impl Root {
    pub fn new(file: Arc<File>, flags: Vec<Flags>, store: &Store) -> Root {
        let mut includes = store.closure(&file, &flags[0].search).split_off(1);
        for forced in flags[0].forced_includes.iter().filter_map(|path| store.forced(path, &flags[0].search)) {
            includes.extend(store.closure(&forced, &flags[0].search));
        }
        Root { file, flags, includes }
    }

    pub fn may_include(&self, file: &Arc<File>) -> bool {
        self.includes.iter().any(|included| Arc::ptr_eq(included, file))
    }

    /// A CUDA original may share a header with its port, so it takes more to make one SYCL.
    pub fn is_sycl(&self) -> bool {
        let survey = &self.file.survey;
        let declared = self.includes.iter().chain([&self.file]).any(|file| file.survey.declares_sycl);
        let makes_it_sycl = |included: &Arc<File>| {
            included.survey.needs_sycl(declared) && (included.survey.is_always_sycl || !survey.has_cuda)
        };
        survey.needs_sycl(declared) || (!suffix::is_cuda(&self.file.path) && self.includes.iter().any(makes_it_sycl))
    }
}

pub struct Plan {
    /// The SYCL files that may have to be analysed, in path order.
    pub roots: Vec<Root>,
    /// Folders whose other sources were not listed, and may define what the roots call.
    pub surroundings: Vec<PathBuf>,
    /// The files to report on if a unit reads them.
    reportable: FxHashSet<PathBuf>,
}

impl Plan {
    pub fn new(named: &Named, store: &Store, databases: &mut Databases, failures: &mut Vec<String>) -> Plan {
        let paths = named.candidates(failures);
        let is_code =
            |path: &&PathBuf| (suffix::is_source(path) || suffix::is_header(path)) && library::vendored(path).is_none();
        let files: Vec<_> = paths.par_iter().filter(is_code).filter_map(|path| store.open(path)).collect();
        failures.extend(files.iter().filter_map(|file| store.failure(&file.path)));
        let mut roots = roots_of(files, store, databases);
        let asked: FxHashSet<&Path> = named.files.iter().map(PathBuf::as_path).collect();
        let context = neighbours::context(&roots, &asked, store, databases);
        roots.retain(Root::is_sycl);
        if let Some(folder) = named.first_folder.as_ref().filter(|_| roots.is_empty() && context.is_empty()) {
            let others = if named.folders.len() > 1 { " or the other folders" } else { "" };
            failures.push(format!("no SYCL source found in {folder}{others}"));
        }
        let beside_named =
            roots.iter().filter(|root| asked.contains(&*root.file.path) && suffix::is_source(&root.file.path));
        let their_headers =
            beside_named.flat_map(|root| root.includes.iter().filter(|file| file.path.starts_with(root.file.folder())));
        let reportable = their_headers.map(|file| file.path.clone()).chain(paths).collect();
        roots.extend(context);
        roots.sort_by(|a, b| a.file.path.cmp(&b.file.path));
        roots.dedup_by(|a, b| Arc::ptr_eq(&a.file, &b.file));
        let mut surroundings: Vec<_> =
            named.files.iter().filter_map(|file| file.parent().map(Path::to_owned)).collect();
        surroundings.dedup();
        Plan { roots, surroundings, reportable }
    }

    pub fn reports_on(&self, file: &File) -> bool {
        self.reportable.contains(&file.path)
    }
}

pub fn roots_of(files: Vec<Arc<File>>, store: &Store, databases: &mut Databases) -> Vec<Root> {
    let flags: Vec<_> = files.iter().map(|file| databases.flags(&file.path)).collect();
    files.into_par_iter().zip(flags).map(|(file, flags)| Root::new(file, flags, store)).collect()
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
