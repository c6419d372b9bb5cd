//! Whether a change added an error or a coverage gap.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::advisory::Severity;
use crate::driver::Outcome;
use crate::source::Span;

pub struct Harm {
    /// Completes "it would add ...".
    pub description: String,
    /// The files that the new problems point into.
    pub files: Vec<PathBuf>,
}

impl Harm {
    /// Edits move and reword problems, so they are compared by their number in each file.
    pub fn between(before: &Outcome, after: &Outcome) -> Option<Harm> {
        if let Some(failure) = after.failures.iter().find(|failure| !before.failures.contains(failure)) {
            return Some(Harm { description: format!("a failure: {failure}"), files: Vec::new() });
        }
        let known = problems(before);
        let mut grown = problems(after);
        grown.retain(|kind, found| found.len() > known.get(kind).map_or(0, Vec::len));
        let places = grown.values().flatten().flatten();
        let files = places.filter_map(|span| after.sources.file(span.file).path.clone()).collect();
        Some(Harm { description: grown.into_keys().next()?, files })
    }
}

/// The places of each problem, under a description of its kind and file.
fn problems(outcome: &Outcome) -> BTreeMap<String, Vec<Vec<Span>>> {
    let mut problems: BTreeMap<String, Vec<Vec<Span>>> = BTreeMap::new();
    let mut add = |kind: &str, places: Vec<Span>| {
        problems.entry(format!("{kind} to {}", outcome.sources.file(places[0].file).name)).or_default().push(places);
    };
    for error in outcome.advisories.iter().chain(&outcome.hidden).filter(|found| found.severity == Severity::Error) {
        let labels = [&error.primary].into_iter().chain(&error.related);
        add(&format!("an error of the rule {}", error.rule), labels.map(|label| label.span).collect());
    }
    for (_, span, gap) in outcome.census.gaps(&outcome.sources) {
        add("a coverage gap", [span].into_iter().chain(gap.cause).collect());
    }
    problems
}
