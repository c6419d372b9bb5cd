//! Paths written for a file system that ignores letter case, as on Windows and macOS.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

/// The folders listed so far: each name by its lower case, or `None` where several share that.
#[derive(Default)]
pub struct Listings(Mutex<FxHashMap<PathBuf, FxHashMap<String, Option<OsString>>>>);

impl Listings {
    /// The one file or folder that differs from `path` in case at most.
    pub fn find(&self, path: &Path) -> Option<PathBuf> {
        let mut found = PathBuf::new();
        for part in path.components() {
            match part {
                Component::Normal(name) if !found.join(name).exists() => found.push(self.entry(&found, name)?),
                _ => found.push(part),
            }
        }
        Some(found)
    }

    fn entry(&self, folder: &Path, name: &OsStr) -> Option<OsString> {
        let list = || {
            let mut names = FxHashMap::default();
            for entry in Path::new(".").join(folder).read_dir().into_iter().flatten().flatten() {
                let name = entry.file_name();
                names.entry(folded(&name)).and_modify(|known| *known = None).or_insert(Some(name));
            }
            names
        };
        let mut listings = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        listings.entry(folder.to_owned()).or_insert_with(list).get(&folded(name))?.clone()
    }
}

pub fn folded(name: impl AsRef<OsStr>) -> String {
    name.as_ref().to_string_lossy().to_lowercase()
}
