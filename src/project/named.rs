//! The paths on the command line, and the files that they stand for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::{DirEntry, WalkBuilder};
use rayon::prelude::*;

use crate::config::Configs;
use crate::driver::Options;

/// Every path is canonical, and every list in path order.
#[derive(Default)]
pub struct Named {
    folders: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    /// The named files, and the files in the named folders.
    pub candidates: Vec<PathBuf>,
    /// The first folder, as the user wrote it.
    first_folder: Option<String>,
    pub failures: Vec<String>,
}

impl Named {
    pub fn find(options: &Options, configs: &Arc<Configs>) -> Named {
        let mut named = Named::default();
        for written in &options.paths {
            let is_unsaved = options.unsaved.contains_key(written);
            match if is_unsaved { Ok(written.clone()) } else { written.canonicalize() } {
                Ok(path) if options.force_exclude && configs.excludes(&path) => {}
                Ok(path) if path.is_dir() => {
                    named.first_folder.get_or_insert_with(|| written.display().to_string());
                    named.folders.push(path);
                }
                Ok(path) if is_unsaved || path.is_file() => named.files.push(path),
                Ok(_) => {
                    named.failures.push(format!("cannot read {}: it is not a file or a folder", written.display()))
                }
                Err(error) => named.failures.push(format!("cannot read {}: {error}", written.display())),
            }
        }
        for (files, unreadable) in named.folders.par_iter().map(|folder| search(folder, configs)).collect::<Vec<_>>() {
            named.candidates.extend(files);
            named.failures.extend(unreadable);
        }
        named.candidates.extend(named.files.iter().cloned());
        for paths in [&mut named.folders, &mut named.files, &mut named.candidates] {
            paths.sort();
            paths.dedup();
        }
        // A mistake in a configuration is told even if no SYCL comes under it.
        named.folders().iter().for_each(|folder| drop(configs.inside(folder)));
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

    pub fn has_file(&self, path: &Path) -> bool {
        self.files.binary_search_by(|file| file.as_path().cmp(path)).is_ok()
    }

    /// Whether the path is named, or lies in a named folder.
    pub fn covers(&self, path: &Path) -> bool {
        self.has_file(path) || self.folders.iter().any(|folder| path.starts_with(folder))
    }

    /// What to say if no file is SYCL. Files alone, as a hook passes them, need not be.
    pub fn without_sycl(&self) -> Option<String> {
        let others = if self.folders.len() > 1 { " or the other folders" } else { "" };
        self.first_folder.as_ref().map(|folder| format!("no SYCL source found in {folder}{others}"))
    }
}

/// The files that ripgrep would search and no configuration excludes, and the folders that could not be read.
fn search(folder: &Path, configs: &Arc<Configs>) -> (Vec<PathBuf>, Vec<String>) {
    let configs = Arc::clone(configs);
    let is_kept = move |entry: &DirEntry| {
        !configs.of(entry.path()).excludes(entry.path(), entry.file_type().is_some_and(|kind| kind.is_dir()))
    };
    let (mut files, mut failures) = (Vec::new(), Vec::new());
    for entry in WalkBuilder::new(folder).filter_entry(is_kept).build() {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => files.push(entry.into_path()),
            Err(error) if error.is_io() => failures.push(format!("cannot search {error}")),
            _ => {}
        }
    }
    failures.sort();
    (files, failures)
}

/// The root of the Git repository that holds a folder.
pub fn repository(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}
