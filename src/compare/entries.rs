//! Pairs the port's entry points with the original's, traces them, and starts a search on each pair.

use super::search::Search;
use super::{Answer, Comparison, Export, Side};
use crate::coverage::Verdict;
use crate::solve::player::whole::Whole;
use crate::source::{Span, Symbol};

/// Compares some functions of an original and its port. `has_errors` if other rules find some there.
///
/// An inner one is compared only for the launches that whole runs of its callers leave open.
pub fn compare(sides: [&Side; 2], exports: &[Export], has_errors: bool) -> Vec<Comparison> {
    let mut found: Vec<Comparison> = Vec::new();
    for &Export { is_inner, name } in exports {
        let answers = || found.iter().flat_map(|it| &it.answers);
        let is_open = |launch: Span| {
            let is_settled = |it: &Answer| it.compared.verdict != Verdict::Undecided && it.compared.reason.is_none();
            !is_inner || !answers().any(|it| it.launch == launch && is_settled(it))
        };
        let is_untraced = found.iter().any(|it| it.answers.is_empty() && it.reason.is_some());
        if answers().next().is_none() || is_untraced || answers().any(|it| is_open(it.launch)) {
            let more = compare_overloads(sides, name, &is_open, has_errors);
            found.extend(more);
        }
    }
    found
}

fn compare_overloads(
    [original, port]: [&Side; 2],
    name: Symbol,
    is_open: &dyn Fn(Span) -> bool,
    has_errors: bool,
) -> Vec<Comparison> {
    let (theirs, ours) = (original.entries(name), port.entries(name));
    if theirs.len() != ours.len() {
        return vec![Comparison::undecided(format!(
            "`{name}` has {} in the CUDA original",
            if theirs.is_empty() { "no definition that parses" } else { "other overloads" }
        ))];
    }
    let compare = |(theirs, ours)| {
        let ours = match port.trace(ours) {
            Ok(program) => program,
            Err(cause) => return Comparison::undecided(format!("in the port, {}", cause.reason())),
        };
        if !ours.launches.iter().any(|it| is_open(it.loc.site)) && name != "main" {
            return Comparison::default();
        }
        match original.trace(theirs) {
            Ok(theirs) => Search::new(&[theirs, ours].map(Whole::new), port.sources, has_errors).run(name),
            Err(cause) => Comparison::undecided(format!("in the CUDA original, {}", cause.reason())),
        }
    };
    theirs.iter().zip(&ours).map(compare).collect()
}
