//! The paths on the command line, and the files that they stand for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::DirEntry;
use rayon::prelude::*;

use crate::config::{Configs, in_canonical_folder};
use crate::limits::MAX_COUNTED_ENTRIES;
use crate::source::walk::{self, Listing};
use crate::source::{Unsaved, library, suffix};

/// Every path is canonical, and every list in path order.
#[derive(Default)]
pub struct Named {
    folders: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    /// The named files, and the files in the named folders.
    pub candidates: Vec<PathBuf>,
    /// For a file that was reached through a link, the link's folder.
    pub linked_from: BTreeMap<PathBuf, PathBuf>,
    /// What was named, or is code in a named folder, and is no candidate. A broken link stands as itself.
    pub skipped: Vec<PathBuf>,
    /// The first folder, as the user wrote it.
    first_folder: Option<String>,
    pub failures: Vec<String>,
}

impl Named {
    /// With `force_exclude`, named paths obey the configuration's exclusions too.
    pub fn find(paths: &[PathBuf], unsaved: &Unsaved, force_exclude: bool, configs: &Arc<Configs>) -> Named {
        let mut named = Named::default();
        for written in paths {
            let is_unsaved = unsaved.contains_key(written);
            match if is_unsaved { Ok(written.clone()) } else { written.canonicalize() } {
                Ok(path) if force_exclude && configs.excludes(&path) => {
                    named.skipped.extend(path.is_file().then_some(path))
                }
                Ok(path) if path.is_dir() => {
                    named.first_folder.get_or_insert_with(|| written.display().to_string());
                    named.folders.push(path);
                }
                Ok(path) if is_unsaved || path.is_file() => {
                    named.note_link(written, &path);
                    named.files.push(path);
                }
                Ok(_) => {
                    named.failures.push(format!("cannot read {}: it is not a file or a folder", written.display()))
                }
                Err(error) => named.failures.push(format!("cannot read {}: {error}", written.display())),
            }
        }
        let search = |folder: &PathBuf| (search(folder, configs), walk::all_code(folder, MAX_COUNTED_ENTRIES));
        for (listing, all) in named.folders.par_iter().map(search).collect::<Vec<_>>() {
            for listed in listing.files.into_iter().filter(|file| suffix::is_code(file)) {
                let real = walk::resolved(listed.clone());
                let Some(real) =
                    real.filter(|real| *real == listed || (suffix::is_code(real) && !configs.excludes(real)))
                else {
                    continue;
                };
                named.note_link(&listed, &real);
                named.candidates.push(real);
            }
            named.skipped.extend(all.into_iter().map(|file| walk::resolved(file.clone()).unwrap_or(file)));
            named.failures.extend(listing.failures);
        }
        named.candidates.extend(named.files.iter().cloned());
        for paths in [&mut named.folders, &mut named.files, &mut named.candidates, &mut named.skipped] {
            paths.sort();
            paths.dedup();
        }
        named.skipped.retain(|file| named.candidates.binary_search(file).is_err() && library::vendored(file).is_none());
        // A mistake in a configuration is told even if no SYCL comes under it.
        named.folders().iter().for_each(|folder| drop(configs.inside(folder)));
        named
    }

    fn note_link(&mut self, written: &Path, real: &Path) {
        if written != real
            && written.is_symlink()
            && let Ok(link) = in_canonical_folder(written)
        {
            self.linked_from.entry(real.to_owned()).or_insert_with(|| link.with_file_name(""));
        }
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

/// The files in a folder that no configuration excludes.
fn search(folder: &Path, configs: &Arc<Configs>) -> Listing {
    let (is_filtered, configs) = (!configs.is_isolated(), Arc::clone(configs));
    let is_kept = move |entry: &DirEntry| {
        entry.file_name() != ".git"
            && !configs.of(entry.path()).excludes(entry.path(), entry.file_type().is_some_and(|kind| kind.is_dir()))
    };
    walk::list(&[folder], usize::MAX, &|builder| {
        _ = builder.standard_filters(is_filtered).filter_entry(is_kept.clone())
    })
}
