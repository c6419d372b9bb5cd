//! How far the migration has come in each folder. What a baseline accepts still counts as left to do.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::advisory::Severity;
use crate::coverage::Status;
use crate::driver::Outcome;
use crate::report::printable;
use crate::source::FileId;

pub struct Progress {
    pub total: Counts,
    /// Those with the most errors come first.
    pub folders: Vec<(String, Counts)>,
    pub has_baseline: bool,
}

#[derive(Default)]
pub struct Counts {
    pub files: usize,
    /// With no advisory, no gap, and no kernel that is less than checked.
    pub clean_files: usize,
    pub errors: usize,
    pub dpct: usize,
    pub checked: usize,
    pub partial: usize,
    pub not_analysed: usize,
    pub fixed: usize,
    pub accepted: usize,
    pub new: usize,
}

/// With its closing slash.
pub fn folder_of(path: &str) -> &str {
    path.rfind('/').map_or("./", |end| &path[..=end])
}

impl Progress {
    pub fn of(outcome: &Outcome) -> Progress {
        let (mut total, mut folders) = (Counts::default(), BTreeMap::<String, Counts>::new());
        let mut count = |path: &str, field: fn(&mut Counts) -> &mut usize| {
            *field(&mut total) += 1;
            *field(folders.entry(printable(folder_of(path))).or_default()) += 1;
        };
        let name = |file: FileId| outcome.sources.file(file).name.clone();
        let mut unclean: FxHashSet<FileId> =
            outcome.census.gaps(&outcome.sources).iter().map(|gap| gap.1.file).collect();
        let reported = outcome.advisories.iter().map(|advisory| (advisory, true));
        for (advisory, is_new) in reported.chain(outcome.baselined().map(|advisory| (advisory, false))) {
            let path = name(advisory.primary.span.file);
            unclean.insert(advisory.primary.span.file);
            count(&path, if is_new { |it| &mut it.new } else { |it| &mut it.accepted });
            if advisory.severity == Severity::Error {
                count(&path, |it| &mut it.errors);
            }
            if advisory.rule == "leftover-dpct" {
                count(&path, |it| &mut it.dpct);
            }
        }
        for kernel in &outcome.census.kernels {
            unclean.extend((kernel.status != Status::Checked).then_some(kernel.span.file));
            let field: fn(&mut Counts) -> &mut usize = match kernel.status {
                Status::Checked => |it| &mut it.checked,
                Status::Partial => |it| &mut it.partial,
                Status::NotAnalysed => |it| &mut it.not_analysed,
            };
            count(&name(kernel.span.file), field);
        }
        for &file in &outcome.files {
            count(&name(file), |it| &mut it.files);
            if !unclean.contains(&file) {
                count(&name(file), |it| &mut it.clean_files);
            }
        }
        outcome.mended.iter().flatten().for_each(|path| count(path, |it| &mut it.fixed));
        let mut folders = Vec::from_iter(folders);
        folders.sort_by_key(|(_, counts)| Reverse((counts.errors, counts.dpct)));
        Progress { total, folders, has_baseline: outcome.mended.is_some() }
    }
}
