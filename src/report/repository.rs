//! Files and advisories as a code host knows them, whatever the working directory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::fingerprint::fingerprint;
use crate::driver::Outcome;
use crate::driver::identity::digest;
use crate::source::path::{resolved, with_slashes, working_directory};
use crate::source::{FileId, SourceFile, git};

pub struct Repository<'a> {
    outcome: &'a Outcome,
    root: PathBuf,
    paths: FxHashMap<FileId, Arc<Path>>,
}

impl<'a> Repository<'a> {
    /// The repository around the working directory if it holds the linted files, or else one that does.
    pub fn of(outcome: &'a Outcome) -> Result<Repository<'a>> {
        let files: Vec<_> = outcome.files.iter().map(|&id| real_path(&outcome.sources.file(id))).collect();
        let here = working_directory()?;
        let around_files = files.first().into_iter().flat_map(|file| file.ancestors());
        let repositories = || here.ancestors().chain(around_files.clone()).filter(|folder| git::is_root(folder));
        let holding_all = repositories().find(|root| files.iter().all(|file| file.starts_with(root)));
        let root = holding_all.or_else(|| repositories().next()).unwrap_or(&here).to_owned();
        Ok(Repository { outcome, root, paths: FxHashMap::default() })
    }

    /// Relative to the root, or absolute for a file outside it.
    pub fn path(&mut self, id: FileId) -> Arc<Path> {
        Arc::clone(self.paths.entry(id).or_insert_with(|| {
            let path = real_path(&self.outcome.sources.file(id));
            path.strip_prefix(&self.root).unwrap_or(&path).into()
        }))
    }

    pub fn name(&mut self, id: FileId) -> String {
        with_slashes(&self.path(id))
    }

    /// One for each advisory that is reported, and then for each that is suppressed. Hosts merge equal ones, so
    /// advisories that look alike are counted apart.
    pub fn fingerprints(&mut self) -> Vec<String> {
        let (outcome, mut seen) = (self.outcome, FxHashMap::<String, usize>::default());
        let fingerprints = outcome.advisories.iter().chain(outcome.suppressed().map(|(it, _)| it)).map(|advisory| {
            let path = self.name(advisory.primary.span.file);
            let hash = digest(&format!("{path}\n{}", fingerprint(advisory, &outcome.sources)), 16);
            let occurrence = seen.entry(hash.clone()).and_modify(|count| *count += 1).or_insert(1);
            format!("{hash}:{occurrence}")
        });
        fingerprints.collect()
    }
}

fn real_path(file: &SourceFile) -> PathBuf {
    resolved(file.path.as_deref().unwrap_or(Path::new(&file.name)))
}
