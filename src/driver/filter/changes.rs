//! What Git says has changed since a revision, committed or not.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag};

use crate::advisory::{Advisory, Label};
use crate::config::text;
use crate::source::encoding::decode;
use crate::source::git::{self, repository};
use crate::source::{FileId, SourceFile, Sources, Unsaved};

#[derive(Default)]
pub struct Changes {
    /// By the path of a file, or of a folder that is new as a whole.
    blobs: FxHashMap<PathBuf, Option<Blob>>,
    /// The old and the new path of each renamed file.
    renames: Vec<(PathBuf, PathBuf)>,
}

/// A file's old text, which a renamed one keeps.
struct Blob {
    repository: PathBuf,
    id: String,
}

impl Changes {
    pub fn since(revision: &str, folders: &[PathBuf]) -> Result<Changes> {
        let mut changes = Changes::default();
        let top =
            |folder| repository(folder).with_context(|| format!("{} is not in a Git repository", folder.display()));
        let tops = folders.iter().map(PathBuf::as_path).map(top).collect::<Result<BTreeSet<_>>>();
        let added = tops.and_then(|tops| tops.into_iter().try_for_each(|top| changes.add(top, revision)));
        added.with_context(|| format!("--changed-since {revision}"))?;
        Ok(changes)
    }

    fn add(&mut self, top: &Path, revision: &str) -> Result<()> {
        let ask = |args: &[&str]| git::output(top, args).map(|output| String::from_utf8_lossy(&output).into_owned());
        ask(&["rev-parse", "--git-dir"])?;
        let commit = ask(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
            .ok()
            .context("unknown revision; in a shallow clone, fetch it first")?;
        // What another branch has done since the fork is not this one's change. A shallow clone may not show the fork.
        let base = ask(&["merge-base", commit.trim(), "HEAD"]).unwrap_or(commit);
        let options = ["--raw", "-z", "--no-abbrev", "--find-renames", "--ignore-submodules=untracked"];
        let listing = ask(&[&["diff"], &options[..], &[base.trim(), "--"]].concat())?;
        let mut fields = listing.split_terminator('\0');
        while let Some(record) = fields.next() {
            let [mode, _, id, _, status] = record.split(' ').collect::<Vec<_>>()[..] else { continue };
            let origin = status.starts_with(['R', 'C']).then(|| fields.next()).flatten();
            let path = fields.next().unwrap_or_default();
            self.renames.extend(origin.filter(|_| status.starts_with('R')).map(|old| (top.join(old), top.join(path))));
            let was_file = mode.starts_with(":100") && !status.starts_with('C');
            self.blobs.insert(top.join(path), was_file.then(|| Blob { repository: top.to_owned(), id: id.to_owned() }));
        }
        for untracked in ask(&["ls-files", "-z", "--others", "--exclude-standard"])?.split_terminator('\0') {
            self.blobs.entry(top.join(untracked)).or_insert(None);
        }
        Ok(())
    }

    /// For each changed file that the run has read. That of a new file is empty.
    pub fn old_texts(&self, sources: &Sources) -> Result<Unsaved> {
        let mut texts = Unsaved::default();
        for path in sources.paths() {
            let as_listed = PathBuf::from(&*path.to_string_lossy());
            let old = match as_listed.ancestors().find_map(|changed| self.blobs.get(changed)) {
                Some(Some(blob)) => git::output(&blob.repository, &["cat-file", "blob", &blob.id])?,
                Some(None) => Vec::new(),
                None => continue,
            };
            let (old, now) = (decode(&old).into_owned(), text::read(&path).unwrap_or_default());
            let follow = |line: &str| self.following_rename(line, &now).unwrap_or_else(|| line.to_owned());
            texts.insert(path, old.split_inclusive('\n').map(follow).collect::<String>().into());
        }
        Ok(texts)
    }

    /// An old `#include` of a file that has been renamed since, pointed at where that file is now.
    fn following_rename(&self, line: &str, now: &str) -> Option<String> {
        let operand = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
        let written = operand.strip_prefix(['"', '<'])?.split(['"', '>']).next()?.trim_start_matches(['.', '/']);
        let (_, new) = self.renames.iter().find(|(old, _)| old.ends_with(written))?;
        (!now.contains(line.trim())).then(|| format!("#include \"{}\"\n", new.display()))
    }
}

/// The positions of the advisories that have no evidence on a changed line.
pub fn untouched(advisories: &[Advisory], sources: &Sources, old_texts: &Unsaved) -> Vec<usize> {
    let mut by_file: FxHashMap<FileId, Vec<Range<usize>>> = FxHashMap::default();
    let mut is_changed = |label: &Label| {
        let file = sources.file(label.span.file);
        let changed = by_file.entry(label.span.file).or_insert_with(|| changed_lines(&file, old_texts));
        let (first, last) = (file.line(label.span.start) - 1, file.line(label.span.end) - 1);
        changed.iter().any(|lines| lines.start <= last && first < lines.end)
    };
    let mut is_touched = |advisory: &Advisory| advisory.labels().any(&mut is_changed);
    (0..advisories.len()).filter(|&at| !is_touched(&advisories[at])).collect()
}

/// Counted from 0. Indentation and line endings are no change.
fn changed_lines(file: &SourceFile, old_texts: &Unsaved) -> Vec<Range<usize>> {
    let Some(old) = file.path.as_ref().and_then(|path| old_texts.get(path)) else { return Vec::new() };
    let [old, new] = [&**old, &file.text].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
    let steps = similar::capture_diff_slices(Algorithm::Patience, &old, &new);
    let added = steps.iter().filter(|step| matches!(step.tag(), DiffTag::Insert | DiffTag::Replace));
    added.map(|step| step.new_range()).collect()
}
