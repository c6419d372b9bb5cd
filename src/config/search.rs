//! Finds the configuration that governs each file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::settings::{Overrides, Settings};
use crate::source::path::working_directory;

pub const FILE_NAME: &str = "sycl-lint.toml";

/// The file that `--config` names, or else the nearest one above each file, or else above the working directory.
pub struct Configs {
    overrides: Overrides,
    working_directory: PathBuf,
    named: Option<Arc<Settings>>,
    defaults: Arc<Settings>,
    found: Mutex<Found>,
}

#[derive(Default)]
struct Found {
    by_folder: FxHashMap<PathBuf, Option<Arc<Settings>>>,
    by_file: BTreeMap<PathBuf, Arc<Settings>>,
    broken: BTreeMap<PathBuf, anyhow::Error>,
}

impl Configs {
    pub fn new(named: Option<&Path>, overrides: &Overrides) -> Result<Configs> {
        let working_directory = working_directory()?;
        let mut found = Found::default();
        if let Some(path) = named {
            let path = in_canonical_folder(path).with_context(|| format!("--config {}", path.display()))?;
            let settings = Settings::load(&path, &working_directory, overrides)?;
            found.by_file.insert(path, Arc::new(settings));
        }
        Ok(Configs {
            overrides: overrides.clone(),
            named: found.by_file.values().next().cloned(),
            defaults: Arc::new(Settings::without_file(overrides)),
            working_directory,
            found: Mutex::new(found),
        })
    }

    /// For the file or folder at a canonical path; a folder's own configuration governs only what is in it.
    /// A broken one is passed over here, and [`Configs::loaded`] tells of it.
    pub fn of(&self, path: &Path) -> Arc<Settings> {
        self.inside(path.parent().unwrap_or(path))
    }

    pub fn inside(&self, folder: &Path) -> Arc<Settings> {
        let nearest = || {
            let found = &mut self.found();
            self.nearest(folder, found).or_else(|| self.nearest(&self.working_directory, found))
        };
        let nearest = || (!self.is_isolated()).then(nearest).flatten();
        self.named.clone().or_else(nearest).unwrap_or_else(|| Arc::clone(&self.defaults))
    }

    pub fn is_isolated(&self) -> bool {
        self.overrides.isolated
    }

    pub fn working_directory(&self) -> &Path {
        &self.working_directory
    }

    /// Whether the file or folder, or a folder above it, is excluded.
    pub fn excludes(&self, path: &Path) -> bool {
        let downward = path.ancestors().collect::<Vec<_>>().into_iter().rev().skip(1);
        downward.into_iter().any(|entry| self.of(entry).excludes(entry, entry != path || path.is_dir()))
    }

    /// The configuration files read so far, or the mistake in one of them.
    pub fn loaded(&self) -> Result<Vec<(PathBuf, Arc<Settings>)>> {
        let mut found = self.found();
        match found.broken.pop_first() {
            Some((_, mistake)) => Err(mistake),
            None => Ok(found.by_file.clone().into_iter().collect()),
        }
    }

    fn found(&self) -> MutexGuard<'_, Found> {
        self.found.lock().expect("no holder of the lock panics")
    }

    fn nearest(&self, folder: &Path, found: &mut Found) -> Option<Arc<Settings>> {
        if let Some(known) = found.by_folder.get(folder) {
            return known.clone();
        }
        let path = folder.join(FILE_NAME);
        let settings = if path.symlink_metadata().is_ok() {
            match Settings::load(&path, &self.working_directory, &self.overrides) {
                Ok(settings) => Some(Arc::clone(found.by_file.entry(path).or_insert(Arc::new(settings)))),
                Err(mistake) => found.broken.insert(path, mistake).and(None),
            }
        } else {
            folder.parent().and_then(|parent| self.nearest(parent, found))
        };
        found.by_folder.insert(folder.to_owned(), settings.clone());
        settings
    }
}

/// Paths in a file start from where the file is seen, even if it is a link.
pub fn in_canonical_folder(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        _ => path.canonicalize(),
    }
}
