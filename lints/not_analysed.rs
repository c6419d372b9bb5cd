//! `not-analysed`: keeps a gap in coverage from reading as clean code.

use rustc_hash::FxHashMap;

use super::{Context, Rule};
use crate::advisory::{Advisory, Severity};
use crate::coverage::{Gap, SiteKind};
use crate::source::{Loc, Span};

pub static RULE: Rule = Rule {
    name: "not-analysed",
    severity: Severity::Warning,
    summary: "A kernel, collective or SYCL file that could not be analysed",
    page: include_str!("not_analysed.md"),
    check,
};

const HELP: &str = "no rule has cleared this code; if it needs a macro or header from the build, pass -D, -I or -p, \
                    and otherwise review it by hand";

type Site<'a> = (SiteKind, Span, &'a Gap);

fn check(context: &Context) -> Vec<Advisory> {
    let mut by_cause: FxHashMap<Span, Vec<Site>> = FxHashMap::default();
    for site @ (_, span, gap) in context.facts.census.gaps(context.sources) {
        by_cause.entry(gap.cause.unwrap_or(span)).or_default().push(site);
    }
    by_cause.into_iter().map(|(cause, sites)| advise(cause, &sites)).collect()
}

/// Stands at the first site, since the cause may lie in a file that is not being linted.
fn advise(cause: Span, sites: &[Site]) -> Advisory {
    let (kind, span, gap) = sites[0];
    let subject = match sites.len() {
        1 => format!("this {} was", kind.name()),
        2 => format!("this {} and 1 other place were", kind.name()),
        all => format!("this {} and {} other places were", kind.name(), all - 1),
    };
    let message = format!("{subject} not analysed: {}", gap.reason);
    let mut advisory = RULE.advise(Loc::plain(span), "not analysed", message, HELP.to_owned());
    advisory.relate(Loc::plain(cause), "the analysis stops here");
    for &(kind, span, _) in &sites[1..] {
        advisory.relate(Loc::plain(span), format!("this {} was not analysed either", kind.name()));
    }
    advisory
}
