//! The census of a run, counted and put in order.

use crate::coverage::{Gap, SiteKind};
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
        let share = |wanted| {
            let sites = || outcome.census.sites().filter(|&(kind, ..)| kind == wanted);
            Share { analysed: sites().filter(|(.., gap)| gap.is_none()).count(), total: sites().count() }
        };
        Coverage {
            files: outcome.files.len(),
            skipped_files: outcome.skipped_files,
            kernels: share(SiteKind::Kernel),
            collectives: share(SiteKind::Collective),
            gaps: outcome.census.gaps(&outcome.sources),
        }
    }
}
