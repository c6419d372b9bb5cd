//! The linter's census beside the count from the source text.

use std::collections::BTreeMap;

use sycl_lint::coverage::{SiteKind, Status};

use crate::text_count::Site;
use crate::{Line, Linted, list, percent};

pub fn table(linted: &Linted, in_text: &[Site]) -> String {
    let missing = unmatched(linted, in_text, false);
    let row = |kind: SiteKind| {
        let found = || linted.outcome.census.sites().filter(move |site| site.0 == kind);
        let (found, analysed) = (found().count(), found().filter(|(.., gap)| gap.is_none()).count());
        let text = in_text.iter().filter(|site| site.kind == kind).count();
        let covered = text - missing.iter().filter(|site| site.kind == kind).count();
        let (name, share) = (if kind == SiteKind::Kernel { "launches" } else { "collectives" }, percent(covered, text));
        format!("{name:12} {found:6} {analysed:9} {text:12} {covered:18} {share:>9}\n")
    };
    let header = format!("{:12}  found  analysed  in the text  of those, analysed  coverage\n", "");
    let census = &linted.outcome.census;
    let status = |status: Status| {
        let count = census.kernels_with(status);
        format!("{count} {} ({})", status.name(), percent(count, census.kernels.len()))
    };
    let kernels = format!("\n{} kernels: {}\n", census.kernels.len(), Status::ALL.map(status).join(", "));
    header + &row(SiteKind::Kernel) + &row(SiteKind::Collective) + &kernels
}

pub fn gaps(linted: &Linted, in_text: &[Site]) -> String {
    let show = |line: &Line, what: &str| format!("{}:{}: {what}", line.path, line.number);
    let gaps = linted.outcome.census.gaps(&linted.outcome.sources).into_iter();
    let gaps = gaps.map(|(kind, span, gap)| show(&linted.line(span), &format!("{}: {}", kind.name(), gap.reason)));
    let unseen = unmatched(linted, in_text, true).into_iter().map(|site| show(&site.line, &site.name));
    format!("{}\n{}", list("Gaps", gaps), list("In the text, but not found by the linter", unseen))
}

/// The sites in the text that have no analysed site on their line, or with `gaps_match`, no site at all.
/// Pairing them keeps a surplus in one place from hiding a loss in another.
fn unmatched<'a>(linted: &Linted, in_text: &'a [Site], gaps_match: bool) -> Vec<&'a Site> {
    let mut unpaired: BTreeMap<(Line, SiteKind), usize> = BTreeMap::new();
    for (kind, span, _) in linted.outcome.census.sites().filter(|(.., gap)| gaps_match || gap.is_none()) {
        *unpaired.entry((linted.line(span), kind)).or_default() += 1;
    }
    let mut pair = |site: &Site| {
        let left = unpaired.get_mut(&(site.line.clone(), site.kind)).filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_some()
    };
    in_text.iter().filter(|site| !pair(site)).collect()
}
