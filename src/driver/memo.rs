//! What the units of earlier runs gave, so that a run after some edits analyses only the units that read them.
//!
//! Runs that share one differ in the text of their files, and in nothing else that analysis reads.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::analysis::Facts;
use crate::analysis::reuse::Runs;
use crate::compare::{Comparison, Export};
use crate::preprocess::{File, Store};
use crate::source::FileId;

#[derive(Default)]
pub struct Memo {
    /// By the main file.
    units: Mutex<FxHashMap<FileId, Vec<Arc<Analysed>>>>,
    comparisons: Mutex<FxHashMap<Compared, Vec<Comparison>>>,
}

/// The files of a port and of its original, and the entry points.
type Compared = (Vec<FileId>, Vec<Export>);

pub(super) struct Analysed {
    /// Its own files, and those of the units that were linked in.
    pub read: Vec<FileId>,
    pub linked: Vec<FileId>,
    pub facts: Facts,
    pub runs: Runs,
}

impl Memo {
    /// A unit that read what the store now holds, and its own files.
    pub(super) fn recall(&self, main: FileId, store: &Store) -> Option<(Arc<Analysed>, Vec<Arc<File>>)> {
        let known = self.units.lock().unwrap_or_else(PoisonError::into_inner).get(&main)?.clone();
        let unchanged = |ids: &[FileId]| -> Option<Vec<Arc<File>>> {
            let paths = ids.iter().filter_map(|&id| Some((id, store.sources.file(id).path.clone()?)));
            paths.map(|(id, path)| store.open(&path).filter(|file| store.id(file) == id)).collect()
        };
        known.into_iter().find_map(|unit| {
            let (files, _) = unchanged(&unit.read).zip(unchanged(&unit.linked))?;
            Some((unit, files))
        })
    }

    pub(super) fn comparisons(&self, key: Compared, compare: impl FnOnce() -> Vec<Comparison>) -> Vec<Comparison> {
        let all = || self.comparisons.lock().unwrap_or_else(PoisonError::into_inner);
        let known = all().get(&key).cloned();
        known.unwrap_or_else(|| {
            let found = compare();
            all().insert(key, found.clone());
            found
        })
    }

    pub(super) fn keep(&self, main: FileId, unit: Analysed) {
        self.units.lock().unwrap_or_else(PoisonError::into_inner).entry(main).or_default().push(Arc::new(unit));
    }
}
