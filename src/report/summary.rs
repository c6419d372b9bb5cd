//! The tables and lines that end a report for people.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::coverage::Coverage;
use super::terminal::position;
use super::text::{counted, printable};
use super::{Report, causes};
use crate::advisory::{Advisory, Severity};
use crate::coverage::{Status, Verdict};
use crate::driver::Outcome;

/// How far the migration has come: what is left of dpct, and in how many files.
pub fn by_helper(outcome: &Outcome) -> String {
    let helpers = tally(outcome.reported_helpers.iter().map(|name| name.as_str()));
    if helpers.is_empty() {
        return String::new();
    }
    let dpct = outcome.advisories.iter().filter(|advisory| advisory.rule == "leftover-dpct");
    let with_uses: BTreeSet<_> = dpct.map(|advisory| advisory.primary.span.file).collect();
    let title = format!(
        "By dpct helper: {} of {}, in {} of {}",
        counted(outcome.reported_helpers.len(), "use"),
        counted(helpers.len(), "helper"),
        outcome.files.iter().filter(|file| with_uses.contains(file)).count(),
        counted(outcome.files.len(), "file"),
    );
    table(&title, helpers.into_iter().map(|(name, count)| (count, printable(name))))
}

pub fn by_rule(advisories: &[Advisory]) -> String {
    let mut rules = tally(advisories.iter().map(|advisory| (advisory.severity, advisory.rule)));
    rules.sort_by_key(|&((severity, _), _)| severity);
    let rows = rules.into_iter().map(|((severity, rule), count)| (count, format!("{:7}  {rule}", severity.name())));
    table("By rule:", rows)
}

/// Empty if no cause stands out, and nothing is missing.
pub fn where_to_start(report: &Report) -> String {
    const MOST_CAUSES: usize = 5;
    let causes = causes::of_errors(report.outcome);
    let shared = causes.iter().take(MOST_CAUSES).filter(|errors| errors.len() > 1);
    let errors = shared
        .map(|errors| (errors.len(), format!("errors   {}, from {} on", errors[0].rule, position(report, errors[0]))));
    let lack = causes::of_unchecked(report.outcome).into_iter().find(|lack| lack.is_missing_code).map(|lack| {
        let noun = if lack.kernels == 1 { "kernel " } else { "kernels" };
        (lack.kernels, printable(&format!("{noun}  not fully checked: {}; {}", lack.reason, lack.cure)))
    });
    let rows: Vec<_> = errors.chain(lack).collect();
    if rows.is_empty() { String::new() } else { table("Where to start:", rows.into_iter()) }
}

/// The commonest reasons why kernels were not compared with their CUDA original, or how to have them compared.
pub fn about_original(outcome: &Outcome) -> String {
    const MOST_REASONS: usize = 5;
    let answers = outcome.census.kernels.iter().filter_map(|kernel| kernel.comparison.as_ref());
    let reasons = tally(answers.filter(|it| it.verdict == Verdict::Undecided).filter_map(|it| it.reason.as_deref()));
    let rows = reasons.iter().take(MOST_REASONS).map(|(reason, count)| (*count, printable(reason)));
    match &outcome.sighted_original {
        Some(folder) => format!("`--cuda-source {}` compares this port with the CUDA there.\n", printable(folder)),
        None if reasons.is_empty() => String::new(),
        None => table("Kernels that could not be compared with the CUDA:", rows),
    }
}

/// The commonest first.
fn tally<T: Ord>(items: impl Iterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts
}

fn table(title: &str, rows: impl Iterator<Item = (usize, String)>) -> String {
    format!("{title}\n{}\n", rows.map(|(count, what)| format!("{count:>7}  {what}\n")).collect::<String>())
}

pub fn fix_hint(advisories: &[Advisory]) -> String {
    let fixes = advisories.iter().filter_map(|advisory| advisory.fix.as_ref());
    let (safe, to_review): (Vec<_>, Vec<_>) = fixes.partition(|fix| fix.is_safe());
    match (safe.len(), to_review.len()) {
        (0, 0) => String::new(),
        (safe, 0) => format!("`--fix` can fix {safe} of these.\n"),
        (0, others) => format!("`--fix --unsafe-fixes` can fix {others} of these.\n"),
        (safe, others) => format!("`--fix` can fix {safe} of these, and with `--unsafe-fixes` {others} more.\n"),
    }
}

/// So that a baseline does not make "No advisories" read as no faults.
pub fn accepted_errors(outcome: &Outcome) -> String {
    match outcome.baselined().filter(|advisory| advisory.severity == Severity::Error).count() {
        0 => String::new(),
        errors => format!("The baseline accepts {}, which this report leaves out.\n", counted(errors, "error")),
    }
}

/// Gaps and failures show here whichever rules ran, so that neither passes for clean.
pub fn closing_line(report: &Report) -> String {
    let (coverage, left_out) = (&report.coverage, &report.outcome.left_out);
    let counts = severity_counts(&report.outcome.advisories);
    let mut line = format!("{counts} in {}; {}", counted(coverage.files, "file"), analysed(report));
    line += &compared(report);
    let reasons = [
        (left_out.suppressed.len(), "suppressed"),
        (left_out.baselined.len(), "baselined"),
        (left_out.unchanged, "unchanged"),
    ];
    for (count, reason) in reasons.into_iter().filter(|&(count, _)| count > 0) {
        line += &format!("; {count} {reason}");
    }
    if coverage.skipped_files > 0 {
        line += &format!("; {} skipped", counted(coverage.skipped_files, "file"));
    }
    if !coverage.gaps.is_empty() {
        line += &format!("; {} not analysed", counted(coverage.gaps.len(), "place"));
    }
    if !report.outcome.failures.is_empty() {
        line += "; the run failed, so this report is incomplete";
    }
    line + "."
}

fn analysed(report: &Report) -> String {
    let (Coverage { kernels, collectives, .. }, census) = (&report.coverage, &report.outcome.census);
    if census.was_skipped {
        return "no selected rule analyses kernels".to_owned();
    }
    let statuses = Status::ALL.map(|status| (census.kernels_with(status), status.name().replace('-', " ")));
    let statuses: Vec<_> =
        statuses.iter().filter(|it| it.0 > 0).map(|(count, name)| format!("{count} {name}")).collect();
    format!(
        "analysed {} of {}{} and {} of {}",
        kernels.analysed,
        counted(kernels.total, "kernel"),
        if statuses.is_empty() { String::new() } else { format!(" ({})", statuses.join(", ")) },
        collectives.analysed,
        counted(collectives.total, "collective"),
    )
}

/// Empty with no CUDA original.
fn compared(report: &Report) -> String {
    let verdicts: Vec<Verdict> =
        report.outcome.census.kernels.iter().filter_map(|it| Some(it.comparison.as_ref()?.verdict)).collect();
    let [agree, differ, undecided] = Verdict::ALL.map(|verdict| verdicts.iter().filter(|&&it| it == verdict).count());
    let ending = |count: usize| if count == 1 { "s" } else { "" };
    match verdicts.is_empty() {
        true => String::new(),
        false => format!(
            "; against the CUDA, {agree} agree{}, {differ} differ{}, {undecided} undecided",
            ending(agree),
            ending(differ)
        ),
    }
}

fn severity_counts(advisories: &[Advisory]) -> String {
    let counts = [Severity::Error, Severity::Warning, Severity::Note].into_iter().filter_map(|severity| {
        let count = advisories.iter().filter(|advisory| advisory.severity == severity).count();
        (count > 0).then(|| counted(count, severity.name()))
    });
    if advisories.is_empty() { "No advisories".to_owned() } else { counts.collect::<Vec<_>>().join(", ") }
}
