//! Leaves out the configurations that another makes needless.
//!
//! A portability layer's headers have switches that only turn launches off: no GPU, or another back end. Each source
//! that includes them meets those switches, and has nothing of its own to show under them.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::pass::Report;
use super::shelf::File;
use super::store::Store;
use super::survey::MarkKind;
use crate::source::Span;

/// What is active in a configuration.
pub(super) struct Reach {
    launches: FxHashSet<Span>,
    /// Collectives and widths.
    lanes: FxHashSet<Span>,
    /// The files that the unit answers for and their branches, each with whether it holds what a rule looks at.
    own: FxHashMap<Span, bool>,
}

impl Reach {
    pub fn of(report: &Report, store: &Store, owns: &dyn Fn(&Arc<File>) -> bool) -> Reach {
        let files = report.files.iter().filter(|file| owns(file));
        let surveys: FxHashMap<_, _> = files.map(|file| (store.id(file), &file.survey)).collect();
        let judged = |&span: &Span| {
            let survey = surveys.get(&span.file)?;
            Some((span, survey.is_in_device_code(span.start) || !survey.marks(span.start..span.end).is_empty()))
        };
        let marked = |is_launch: bool| {
            report
                .marks
                .iter()
                .filter(|(kind, _)| (*kind == MarkKind::Launch) == is_launch)
                .map(|(_, at)| *at)
                .collect()
        };
        Reach { launches: marked(true), lanes: marked(false), own: report.active.iter().filter_map(judged).collect() }
    }

    fn is_needless_beside(&self, other: &Reach) -> bool {
        let has_fewer = self.launches.len() < other.launches.len() && self.launches.is_subset(&other.launches);
        has_fewer
            && match self.launches.is_empty() {
                true => self.own.iter().all(|(branch, matters)| !matters || other.own.contains_key(branch)),
                false => self.own == other.own && self.lanes.is_subset(&other.lanes),
            }
    }
}

/// In order, those that no other makes needless.
pub(super) fn needed<T>(all: impl Iterator<Item = (Reach, T)>) -> VecDeque<T> {
    let mut kept: Vec<(Reach, T)> = Vec::new();
    for (reach, configuration) in all {
        kept.retain(|(earlier, _)| !earlier.is_needless_beside(&reach));
        if !kept.iter().any(|(earlier, _)| reach.is_needless_beside(earlier)) {
            kept.push((reach, configuration));
        }
    }
    kept.into_iter().map(|(_, configuration)| configuration).collect()
}
