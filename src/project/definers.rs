//! The sources in a folder, whether or not they are SYCL, by the functions that they define.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::compare::names;
use crate::limits::MOST_ORIGINALS;
use crate::preprocess::{File, Store};
use crate::source::nearby::{self, Distance};
use crate::source::path::resolved;
use crate::source::{Symbol, suffix, walk};

pub struct Definers {
    by_name: FxHashMap<Symbol, Vec<Arc<File>>>,
    /// The folder, if it is so large that only some of its sources were read.
    sampled: Option<PathBuf>,
}

impl Definers {
    /// Those of a CUDA original.
    pub fn of_original(folder: &Path, store: &Store) -> Definers {
        let top = resolved(folder);
        let mut paths: Vec<PathBuf> = walk::sample(&top, None, usize::MAX).filter(|it| suffix::is_source(it)).collect();
        let is_large = paths.len() > MOST_ORIGINALS;
        if is_large {
            let folder_of = |path: &PathBuf| path.with_file_name("");
            let with_cuda: FxHashSet<_> = paths.iter().filter(|path| suffix::is_cuda(path)).map(folder_of).collect();
            let is_named_so =
                |folder: PathBuf| folder.file_name().is_some_and(|it| it.to_string_lossy().contains("cuda"));
            paths.retain(|path| with_cuda.contains(&folder_of(path)) || is_named_so(folder_of(path)));
        }
        let files = paths.par_iter().filter_map(|path| store.open(path));
        let files = files.filter(|file| !file.survey.is_sycl || suffix::is_cuda(&file.path)).collect();
        Definers { sampled: is_large.then_some(top), ..Definers::of(files) }
    }

    /// Those in a port's own folder.
    pub fn around(port: &File, store: &Store) -> Definers {
        let paths = walk::sample(port.folder(), Some(2), MOST_ORIGINALS);
        let files = paths.filter(|path| suffix::is_source(path)).filter_map(|path| store.open(&path));
        Definers::of(files.filter(|file| !is_cuda(file)).collect())
    }

    fn of(files: Vec<Arc<File>>) -> Definers {
        let mut definers: FxHashMap<Symbol, Vec<Arc<File>>> = FxHashMap::default();
        for file in files {
            for &name in file.survey.functions.iter().collect::<FxHashSet<_>>() {
                definers.entry(name).or_default().push(Arc::clone(&file));
            }
        }
        Definers { by_name: definers, sampled: None }
    }

    fn all(&self, name: Symbol) -> &[Arc<File>] {
        self.by_name.get(&name).map_or(&[], Vec::as_slice)
    }

    /// Whether a source that was not read could be one of these.
    pub fn may_share(&self, file: &File) -> bool {
        let is_inside = self.sampled.as_ref().is_some_and(|top| file.path.starts_with(top));
        is_inside && !file.survey.is_sycl && !file.survey.defines("main")
    }

    /// The source with `main`, if there is just one.
    pub fn only_program(&self) -> Option<&Arc<File>> {
        if let [only] = self.all("main".into()) { Some(only) } else { None }
    }

    /// The definition of a name whose path is clearly most like the port's.
    pub fn counterpart(&self, name: Symbol, port: &Path) -> Option<&Arc<File>> {
        let score = |file: &Arc<File>| {
            (
                names::likeness(port, &file.path),
                names::stem(port) == names::stem(&file.path),
                suffix::is_cuda(&file.path),
            )
        };
        let best = self.all(name).iter().map(score).max()?;
        let mut found = self.all(name).iter().filter(|file| score(file) == best);
        found.next().filter(|_| found.next().is_none())
    }

    /// The one source, clearly nearest to `caller`, that defines a function. It is no part of another program.
    pub fn definer(&self, name: Symbol, caller: &File) -> Option<&Arc<File>> {
        let has_programs = self.all("main".into()).len() > 1;
        let is_foreign = |file: &File| {
            file.survey.defines("main") || has_programs && Distance::between(caller.folder(), &file.path).is_stranger()
        };
        let others = self.all(name).iter().filter(|file| !is_foreign(file));
        if let [only] = nearby::nearest(caller.folder(), others, |file| &file.path)[..] { Some(only) } else { None }
    }
}

pub fn is_cuda(file: &File) -> bool {
    suffix::is_cuda(&file.path) || file.survey.has_cuda && !file.survey.is_sycl
}
