//! The census of a run, counted and put in order.

use crate::coverage::{Gap, SiteKind, Status};
use crate::driver::Outcome;
use crate::source::Span;

pub struct Coverage<'a> {
    pub files: usize,
    pub skipped_files: usize,
    pub kernels: Share,
    pub collectives: Share,
    /// By path and position.
    pub gaps: Vec<(SiteKind, Span, &'a Gap)>,
}

pub struct Share {
    pub analysed: usize,
    pub total: usize,
}

impl Coverage<'_> {
    pub fn of(outcome: &Outcome) -> Coverage<'_> {
        let census = &outcome.census;
        let collectives = || census.sites().filter(|&(kind, ..)| kind == SiteKind::Collective);
        let analysed = collectives().filter(|(.., gap)| gap.is_none() && !census.was_skipped).count();
        let total = census.kernels.len();
        Coverage {
            files: outcome.files.len(),
            skipped_files: outcome.skipped_files,
            kernels: Share { analysed: total - census.kernels_with(Status::NotAnalysed), total },
            collectives: Share { analysed, total: collectives().count() },
            gaps: outcome.census.gaps(&outcome.sources),
        }
    }
}
