//! The errors of a run against the recorded verdicts.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use sycl_lint::advisory::{Advisory, Severity};
use sycl_lint::lints::RULES;

use crate::{Line, Linted, list, percent};

const HEADER: &str = "path\tline\trule\tverdict\treason";

/// A line and a rule. Errors that share them share a verdict.
type Key = (Line, String);

/// Whether each reviewed error is a true fault.
pub type Verdicts = BTreeMap<Key, bool>;

pub fn read_verdicts(path: &Path) -> Result<Verdicts> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut rows = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    ensure!(rows.next() == Some((1, HEADER)), "{}:1: expected the header {HEADER:?}", path.display());
    let mut verdicts = Verdicts::new();
    for (number, row) in rows.filter(|(_, row)| !row.trim().is_empty()) {
        let (key, verdict) = parse_row(row).with_context(|| format!("{}:{number}", path.display()))?;
        ensure!(verdicts.insert(key, verdict).is_none(), "{}:{number}: a second verdict", path.display());
    }
    Ok(verdicts)
}

fn parse_row(row: &str) -> Result<(Key, bool)> {
    let [path, line, rule, verdict, reason] = row.split('\t').collect::<Vec<_>>()[..] else {
        bail!("expected five columns with tabs between them")
    };
    ensure!(RULES.iter().any(|known| known.name == rule), "unknown rule {rule}");
    ensure!(!reason.trim().is_empty(), "the verdict has no reason");
    let line = Line { path: path.to_owned(), number: line.parse().context("the line is not a number")? };
    Ok(((line, rule.to_owned()), verdict.parse().context("the verdict is neither true nor false")?))
}

fn errors(linted: &Linted) -> impl Iterator<Item = (Key, &Advisory)> {
    let errors = linted.outcome.advisories.iter().filter(|advisory| advisory.severity == Severity::Error);
    errors.map(|error| ((linted.line(error.primary.span), error.rule.to_owned()), error))
}

pub fn table(linted: &Linted, verdicts: &Verdicts) -> String {
    let mut by_rule: BTreeMap<&str, Vec<Option<bool>>> = BTreeMap::new();
    for (key, error) in errors(linted) {
        by_rule.entry(error.rule).or_default().push(verdicts.get(&key).copied());
    }
    let all: Vec<_> = by_rule.values().flatten().copied().collect();
    let header = format!("{:26} errors  true  false  unreviewed  precision  of reviewed\n", "rule");
    header + &by_rule.iter().map(|(rule, verdicts)| row(rule, verdicts)).collect::<String>() + &row("all", &all)
}

fn row(rule: &str, verdicts: &[Option<bool>]) -> String {
    let count = |wanted| verdicts.iter().filter(|&&verdict| verdict == wanted).count();
    let (errors, right, wrong, unreviewed) = (verdicts.len(), count(Some(true)), count(Some(false)), count(None));
    let (precision, of_reviewed) = (percent(right, errors), percent(right, right + wrong));
    format!("{rule:26} {errors:6} {right:5} {wrong:6} {unreviewed:11} {precision:>10} {of_reviewed:>12}\n")
}

/// New errors are printed as rows of the verdict file, to fill in.
pub fn changes(linted: &Linted, verdicts: &Verdicts) -> String {
    let row = |(line, rule): &Key, rest: &str| format!("{}\t{}\t{rule}\t{rest}", line.path, line.number);
    let new = errors(linted).filter(|(key, _)| !verdicts.contains_key(key));
    let reported: BTreeSet<Key> = errors(linted).map(|(key, _)| key).collect();
    let vanished = verdicts.iter().filter(|(key, _)| !reported.contains(key));
    let new = list("New errors, with no verdict", new.map(|(key, error)| row(&key, &format!("?\t{}", error.message))));
    let vanished = list("Errors that vanished", vanished.map(|(key, verdict)| row(key, &verdict.to_string())));
    format!("{new}\n{vanished}")
}
