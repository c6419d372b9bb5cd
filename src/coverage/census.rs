//! Which kernels and collectives stand in the source text, and which of them were analysed.

use rustc_hash::FxHashMap;

use crate::source::{Loc, Sources, Span};
use crate::syntax::ast::ParseError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SiteKind {
    Kernel,
    Collective,
    /// Other device code, or a whole file. Recorded only when it is a gap.
    Code,
}

impl SiteKind {
    pub fn name(self) -> &'static str {
        match self {
            SiteKind::Kernel => "kernel",
            SiteKind::Collective => "collective",
            SiteKind::Code => "code",
        }
    }
}

/// Why a site was not analysed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// Completes "... was not analysed: ".
    pub reason: String,
    /// The code at fault. Sites that share it share one advisory.
    pub cause: Option<Span>,
}

impl Gap {
    pub fn unparsed(error: ParseError) -> Gap {
        Gap { reason: error.reason.to_string(), cause: Some(error.loc.site) }
    }

    pub fn undefined(callee: Loc) -> Gap {
        Gap {
            reason: "all its work is in a function that is not defined in the files that were read".to_owned(),
            cause: Some(callee.site),
        }
    }

    pub fn too_many_instances() -> Gap {
        Gap {
            reason: "the kernel has more instances than the limit allows, and only the first were checked".to_owned(),
            cause: None,
        }
    }

    pub fn too_large() -> Gap {
        Gap { reason: "it takes more steps to analyse than the limit allows".to_owned(), cause: None }
    }
}

/// Sites are keyed by where their name is spelled, so a header or a macro counts once.
#[derive(Debug, Default)]
pub struct Census {
    sites: FxHashMap<(Span, SiteKind), Option<Gap>>,
}

impl Census {
    pub fn analysed(&mut self, kind: SiteKind, span: Span) {
        self.sites.insert((span, kind), None);
    }

    /// A site stays a gap only if no unit analyses it.
    pub fn gap(&mut self, kind: SiteKind, span: Span, gap: Gap) {
        self.sites.entry((span, kind)).or_insert(Some(gap));
    }

    pub fn merge(&mut self, other: Census) {
        for ((span, kind), gap) in other.sites {
            match gap {
                Some(gap) => self.gap(kind, span, gap),
                None => self.analysed(kind, span),
            }
        }
    }

    /// By path and position.
    pub fn gaps(&self, sources: &Sources) -> Vec<(SiteKind, Span, &Gap)> {
        let mut gaps: Vec<_> = self.sites().filter_map(|(kind, span, gap)| Some((kind, span, gap?))).collect();
        gaps.sort_by_cached_key(|&(kind, span, _)| (sources.order(span), kind));
        gaps
    }

    /// In no fixed order.
    pub fn sites(&self) -> impl Iterator<Item = (SiteKind, Span, Option<&Gap>)> {
        self.sites.iter().map(|(&(span, kind), gap)| (kind, span, gap.as_ref()))
    }
}
