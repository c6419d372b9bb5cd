//! The changed files, held in memory, and the fixes that changed them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::choose::Candidate;
use super::encoding;
use crate::advisory::{Edit, Fix};
use crate::source::encoding::decode;
use crate::source::{Sources, Span, Unsaved};

#[derive(Clone)]
pub struct Draft {
    pub path: PathBuf,
    /// As reports show it.
    pub name: String,
    pub original: Arc<[u8]>,
    pub bytes: Arc<[u8]>,
}

/// A fix that was made.
#[derive(Clone)]
pub struct Made {
    pub fix: Arc<Fix>,
    pub advisories: usize,
    /// The files that it edits. It is shown in the first.
    pub files: Vec<PathBuf>,
    /// Where its first edit now lies in the text of that file.
    pub offset: u32,
}

#[derive(Clone, Default)]
pub struct Drafts {
    pub(super) files: BTreeMap<PathBuf, Draft>,
    pub made: Vec<Made>,
    /// What the last fixes did to each file: see [`growth`].
    growths: BTreeMap<PathBuf, Vec<(Span, i32)>>,
}

impl Drafts {
    pub(super) fn get(&self, path: &Path) -> Option<&Draft> {
        self.files.get(path)
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    pub(super) fn unsaved(&self) -> Unsaved {
        self.files.iter().map(|(path, draft)| (path.clone(), decode(&draft.bytes).into())).collect()
    }

    /// These drafts after the fixes, whose spans lie in `sources`.
    pub(super) fn with(&self, candidates: &[&Candidate], sources: &Sources) -> Drafts {
        let mut drafts = self.clone();
        let mut by_file: BTreeMap<PathBuf, Vec<&Edit>> = BTreeMap::new();
        let mut seen = FxHashSet::default();
        for Candidate { fix, places, files, .. } in candidates {
            drafts.files.extend(files.iter().map(|file| (file.path.clone(), file.clone())));
            let files = files.iter().map(|file| file.path.clone()).collect();
            let offset = fix.edits[0].span.start;
            drafts.made.push(Made { fix: Arc::clone(fix), advisories: places.len(), files, offset });
            for edit in fix.edits.iter().filter(|edit| seen.insert(*edit)) {
                let path = sources.file(edit.span.file).path.clone().expect("a chosen fix edits files");
                by_file.entry(path).or_default().push(edit);
            }
        }
        let mut growths = BTreeMap::new();
        for (path, mut edits) in by_file {
            edits.sort_by_key(|edit| edit.span);
            let source = sources.file(edits[0].span.file);
            let edits: Vec<Edit> = edits.iter().map(|edit| encoding::with_line_endings(&source.text, edit)).collect();
            let draft = drafts.files.get_mut(&path).expect("a candidate brings its files");
            draft.bytes = encoding::apply(&draft.bytes, &edits).into();
            growths.insert(path, growth(&edits));
        }
        for made in &mut drafts.made {
            let Some(growth) = growths.get(&made.files[0]) else { continue };
            made.offset = shifted(made.offset, growth, |edit| edit.end <= made.offset);
        }
        Drafts { growths, ..drafts }
    }

    /// Where a place now starts and ends, with what was put at its edges. `None` if the last fixes left its file alone.
    pub(super) fn moved(&self, path: &Path, Span { start, end, .. }: Span) -> Option<(u32, u32)> {
        let growth = self.growths.get(path)?;
        let is_before = |edit: Span| edit.end <= start && edit.start < start;
        Some((shifted(start, growth, is_before), shifted(end, growth, |edit| edit.end <= end)))
    }
}

fn shifted(offset: u32, growth: &[(Span, i32)], is_before: impl Fn(Span) -> bool) -> u32 {
    let before = growth.partition_point(|(edit, _)| is_before(*edit));
    offset.saturating_add_signed(growth[..before].last().map_or(0, |(_, total)| *total))
}

/// For each edit, its place and how far the text after it moves.
fn growth(edits: &[Edit]) -> Vec<(Span, i32)> {
    let totals = edits.iter().scan(0, |total, Edit { span, text }| {
        *total += text.len() as i32 - (span.end - span.start) as i32;
        Some((*span, *total))
    });
    totals.collect()
}
