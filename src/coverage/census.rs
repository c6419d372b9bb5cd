//! Which launches and collectives stand in the source text, and which of them were analysed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Listed, Roster, Rules, Status, Undecided};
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

    pub fn too_large() -> Gap {
        Gap { reason: "it takes more steps to analyse than the limit allows".to_owned(), cause: None }
    }
}

/// Sites are keyed by where their name is spelled, so a header or a macro counts once.
#[derive(Clone, Debug, Default)]
pub struct Census {
    sites: FxHashMap<(Span, SiteKind), Option<Gap>>,
    pub roster: Roster,
    /// What the roster comes to, once it is [settled](Census::settled). By path and position.
    pub kernels: Vec<Listed>,
    pub on_host: Vec<Undecided>,
    /// No selected rule needed execution, so only what does not parse is a gap.
    pub was_skipped: bool,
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
        self.roster.merge(other.roster);
        self.was_skipped |= other.was_skipped;
        for ((span, kind), gap) in other.sites {
            match gap {
                Some(gap) => self.gap(kind, span, gap),
                None => self.analysed(kind, span),
            }
        }
    }

    /// The part of a whole run's census that touches the linted files, with its kernels listed.
    /// Each kernel that was not analysed has a gap, and each launch that is a gap has a kernel.
    pub fn settled(&self, sources: &Sources, selected: Rules, is_linted: impl Fn(Span) -> bool) -> Census {
        let is_wanted =
            |span: Span, gap: Option<&Gap>| is_linted(span) || gap.and_then(|it| it.cause).is_some_and(&is_linted);
        let sites = self.sites().filter(|&(_, span, gap)| is_wanted(span, gap));
        let sites = sites.map(|(kind, span, gap)| ((span, kind), gap.cloned())).collect();
        let mut census = Census { sites, was_skipped: self.was_skipped, ..Census::default() };
        let mut kernels: Vec<Listed> = self.roster.kernels(selected).collect();
        let tied: FxHashSet<Span> = kernels.iter().flat_map(|kernel| &kernel.sites).copied().collect();
        kernels.retain(|it| {
            let mut places = it.launches.iter().copied().chain(it.undecided.iter().map(|entry| entry.loc.site));
            is_wanted(it.span, it.gap.as_ref()) || places.any(&is_linted)
        });
        let gaps = census.sites().filter_map(|(kind, span, gap)| Some((kind, span, gap?)));
        let (mut told, mut unknown) = (FxHashSet::default(), Vec::new());
        for (kind, span, gap) in gaps {
            told.extend([span].into_iter().chain(gap.cause));
            if kind == SiteKind::Kernel && !tied.contains(&span) {
                unknown.push(Listed::unknown(span, gap.clone()));
            }
        }
        for kernel in &kernels {
            let is_untold = |gap: &Gap| !kernel.sites.iter().chain(&gap.cause).any(|span| told.contains(span));
            if let Some(gap) = kernel.gap.clone().filter(is_untold) {
                census.gap(SiteKind::Kernel, kernel.span, gap);
            }
        }
        kernels.extend(unknown);
        kernels.sort_by_cached_key(|kernel| sources.order(kernel.span));
        let in_order =
            |it: &Undecided| (sources.order(it.loc.site), sources.order(it.loc.spelling), it.cause.reason(), it.rules);
        for kernel in &mut kernels {
            kernel.launches.sort_by_cached_key(|&span| sources.order(span));
            kernel.undecided.sort_by_cached_key(in_order);
        }
        let on_host = self.roster.host.iter().map(|&entry| Undecided { rules: entry.rules & selected, ..entry });
        census.on_host = on_host.filter(|entry| !entry.rules.is_empty() && is_linted(entry.loc.site)).collect();
        census.on_host.sort_by_cached_key(in_order);
        Census { kernels, ..census }
    }

    pub fn kernels_with(&self, status: Status) -> usize {
        self.kernels.iter().filter(|kernel| kernel.status == status).count()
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
