//! Reads a file that is to be fixed, and replaces it whole.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::drafts::{Draft, Drafts};
use super::encoding;
use super::interrupt::uninterrupted;
use crate::source::SourceFile;
use crate::source::encoding::decode;
use crate::source::path::folder_of;

const CHANGED: &str = "it has changed since it was read";

/// The file behind `source`, or why it cannot be rewritten faithfully.
pub(super) fn open(path: &Path, source: &SourceFile) -> Result<Draft, String> {
    let attempt = || {
        let (bytes, metadata): (Arc<[u8]>, _) = (fs::read(path)?.into(), fs::metadata(path)?);
        ensure!(decode(&bytes) == source.text, CHANGED);
        ensure!(!encoding::is_broken(&bytes), "it is not valid UTF-16");
        ensure!(!metadata.permissions().readonly(), "it is read-only");
        #[cfg(unix)]
        ensure!(
            std::os::unix::fs::MetadataExt::nlink(&metadata) == 1,
            "it has other hard links, which would keep the old text"
        );
        Ok(Draft { path: path.to_owned(), name: source.name.clone(), original: Arc::clone(&bytes), bytes })
    };
    attempt().map_err(|error| format!("{error:#}"))
}

/// Writes a file whole or not at all.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    uninterrupted(|| stage(path, bytes)?.persist(path).map(drop).map_err(|failure| failure.error))
}

/// A finished file beside `path`, with the owner and permissions of any file there. Persisting it replaces that at once.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    // `create_new` follows the umask, where a temporary file would be private.
    let mut staged = tempfile::Builder::new().make_in(folder_of(path), |path| File::create_new(path))?;
    if let Ok(old) = fs::metadata(path) {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root, as in a CI container, may give a file away; a member of its group may still keep that.
            let _ = fchown(staged.as_file(), Some(old.uid()), None);
            let _ = fchown(staged.as_file(), None, Some(old.gid()));
        }
        staged.as_file().set_permissions(old.permissions())?;
    }
    staged.write_all(bytes)?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

impl Drafts {
    /// Saves the drafts, drops those that could not be saved, and says why not.
    pub fn save(&mut self) -> Vec<String> {
        let mut failures = Vec::new();
        for cluster in self.clusters() {
            if let Err(error) = uninterrupted(|| save_together(cluster.iter().map(|path| &self.files[path]))) {
                let others = if cluster.len() > 1 { "; the files that must change with it are left too" } else { "" };
                failures.push(format!("{error:#}{others}"));
                self.files.retain(|path, _| !cluster.contains(path));
                self.made.retain(|made| !cluster.contains(&made.files[0]));
            }
        }
        failures
    }

    /// The sets of files that fixes tie together.
    fn clusters(&self) -> Vec<BTreeSet<PathBuf>> {
        let ties: BTreeSet<&Vec<PathBuf>> = self.made.iter().map(|made| &made.files).collect();
        let mut clusters: Vec<BTreeSet<PathBuf>> = Vec::new();
        for files in ties {
            let tied = clusters.extract_if(.., |cluster| files.iter().any(|file| cluster.contains(file)));
            let merged = tied.flatten().chain(files.iter().cloned()).collect();
            clusters.push(merged);
        }
        clusters
    }
}

/// All that is slow or likely to fail comes before the first file is replaced.
fn save_together<'a>(drafts: impl Iterator<Item = &'a Draft>) -> Result<()> {
    let cannot = |draft: &Draft| format!("cannot fix {}", draft.name);
    let mut ready = Vec::new();
    for draft in drafts {
        let real = draft.path.canonicalize().with_context(|| cannot(draft))?;
        // Closed, so that a large cluster does not run out of descriptors.
        let staged = stage(&real, &draft.bytes).with_context(|| cannot(draft))?.into_temp_path();
        ready.push((draft, real, staged));
    }
    for (draft, real, _) in &ready {
        let is_unchanged = fs::read(real).is_ok_and(|bytes| *bytes == *draft.original);
        ensure!(is_unchanged, "{}: {CHANGED}", cannot(draft));
    }
    ready.into_iter().try_for_each(|(draft, real, staged)| staged.persist(real).with_context(|| cannot(draft)))
}
