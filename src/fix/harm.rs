//! Whether a change added an error or a coverage gap, and whether a repair did what it is for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::choose::Candidate;
use super::drafts::Drafts;
use crate::advisory::{Advisory, Severity};
use crate::checks::kernel::outputs::Outputs;
use crate::coverage::{Listed, Rules};
use crate::driver::Outcome;
use crate::lints::RULES;
use crate::source::Span;

#[derive(Clone)]
pub struct Harm {
    /// Completes "not fixed, because ...".
    pub description: String,
    /// The files that the new problems point into.
    pub files: Vec<PathBuf>,
}

/// The outcomes on either side of some fixes.
pub struct Change<'a> {
    pub before: &'a Outcome,
    pub after: &'a Outcome,
    pub fixes: &'a [&'a Candidate],
    /// With those fixes.
    pub drafts: &'a Drafts,
}

impl<'a> Change<'a> {
    /// What no repair answers for. Edits move and reword problems, so they are compared by their number in each file.
    pub fn harm(&self) -> Option<Harm> {
        let Change { before, after, .. } = *self;
        if let Some(failure) = after.failures.iter().find(|failure| !before.failures.contains(failure)) {
            return Some(Harm { description: format!("it would add a failure: {failure}"), files: Vec::new() });
        }
        let old: Vec<Span> = self.fixes.iter().flat_map(|candidate| &candidate.fix.scope).copied().collect();
        let known = problems(before, &old);
        let mut grown = problems(after, &self.moved(&old));
        grown.retain(|kind, found| found.len() > known.get(kind).map_or(0, Vec::len));
        let places = grown.values().flatten().flatten();
        let files = places.filter_map(|span| after.sources.file(span.file).path.clone()).collect();
        Some(Harm { description: format!("it would add {}", grown.into_keys().next()?), files })
    }

    /// The repairs that leave their fault, add another, or make code that can no longer be checked.
    pub fn failed_repairs(&self) -> Vec<(&'a Candidate, Harm)> {
        let repairs = self.fixes.iter().filter(|candidate| candidate.fix.is_repair());
        let (before, after) = (faults(self.before), faults(self.after));
        let failed: Vec<_> = repairs.filter_map(|&it| Some((it, self.failure(it, &before, &after)?))).collect();
        // Of two repairs in one function, the one whose own code is still faulty goes first.
        let is_excused = |candidate: &Candidate| {
            let shares = |other: &Candidate| other.fix.scope.iter().any(|it| candidate.fix.scope.contains(it));
            failed.iter().any(|(other, (_, is_own))| *is_own && shares(other))
        };
        let blamed = failed.iter().filter(|(candidate, (_, is_own))| *is_own || !is_excused(candidate));
        blamed
            .map(|(it, (description, _))| (*it, Harm { description: description.clone(), files: Vec::new() }))
            .collect()
    }

    /// Why a repair fails, and whether that shows in the very code that it wrote.
    fn failure(&self, repair: &Candidate, before: &[&Advisory], after: &[&Advisory]) -> Option<(String, bool)> {
        let (old, new) = (&repair.fix.scope, self.moved(&repair.fix.scope));
        let is_mended = |fault: &Advisory| self.fixes.iter().any(|it| it.mends(fault));
        let known: Vec<&Advisory> = before.iter().copied().filter(|it| lies_in(it.primary.span, old)).collect();
        let found: Vec<&Advisory> = after.iter().copied().filter(|it| lies_in(it.primary.span, &new)).collect();
        for rule in found.iter().map(|fault| fault.rule).collect::<BTreeSet<_>>() {
            let (mended, left): (Vec<&Advisory>, Vec<_>) =
                known.iter().filter(|it| it.rule == rule).partition(|it| is_mended(it));
            let found: Vec<Span> = found.iter().filter(|it| it.rule == rule).map(|it| it.primary.span).collect();
            if found.len() > left.len() {
                let written = self.moved(&repair.fix.edits.iter().map(|edit| edit.span).collect::<Vec<_>>());
                let verb = if mended.is_empty() { "add" } else { "leave" };
                let is_own = found.iter().any(|&place| lies_in(place, &written));
                return Some((format!("it would {verb} an error of the rule {rule}"), is_own));
            }
        }
        let own: Vec<&Advisory> = known.into_iter().filter(|fault| repair.mends(fault)).collect();
        let rules = own.iter().fold(Rules::NONE, |all, fault| all | Rules::named(fault.rule));
        let evidence: Vec<Span> = own.iter().flat_map(|it| &it.related).map(|label| label.span).collect();
        let is_open = |kernel: &Listed| kernel.undecided.iter().any(|entry| entry.rules.intersects(rules));
        let has_fault =
            |kernel: &&Listed| kernel.sites.iter().chain(&kernel.launches).any(|&it| lies_in(it, &evidence));
        let decided = self.before.census.kernels.iter().filter(has_fault).filter(|kernel| !is_open(kernel));
        let decided = self.moved(&decided.map(|kernel| kernel.span).collect::<Vec<_>>());
        let is_lost = self.after.census.kernels.iter().any(|kernel| lies_in(kernel.span, &decided) && is_open(kernel));
        if is_lost {
            return Some(("its result could not be checked".to_owned(), false));
        }
        // With its barriers mended, such a kernel would still be wrong, and nothing would say so.
        if self.after.outputs.iter().any(|it| it.needs_idle && it.code.iter().any(|&place| lies_in(place, &new))) {
            return Some(("the kernel would read local memory that idle work-items leave unfilled".to_owned(), false));
        }
        self.changes_outputs(repair).then(|| ("it would change what the kernel stores".to_owned(), false))
    }

    fn changes_outputs(&self, repair: &Candidate) -> bool {
        let runs_it = |old: &&Arc<Outputs>| old.code.iter().any(|&place| lies_in(place, &repair.fix.scope));
        self.before.outputs.iter().filter(runs_it).any(|old| {
            let [launch] = self.moved(&[old.launch])[..] else { return false };
            // Configurations may share a launch and its inputs.
            let is_alike =
                |new: &&Arc<Outputs>| (new.key, new.run) == (old.key, old.run) && new.launch.head() == launch.head();
            let mut alike = self.after.outputs.iter().filter(is_alike).peekable();
            alike.peek().is_some() && alike.all(|new| old.contradict(new))
        })
    }

    /// Places of the old text, in the new.
    fn moved(&self, places: &[Span]) -> Vec<Span> {
        let moved = |&place: &Span| {
            let (old, files) = (self.before.sources.file(place.file), &self.after.files);
            let Some((start, end)) = self.drafts.moved(old.path.as_ref()?, place) else { return Some(place) };
            let at = files.binary_search_by(|&file| self.after.sources.file(file).name.cmp(&old.name)).ok()?;
            Some(Span { file: files[at], start, end })
        };
        places.iter().filter_map(moved).collect()
    }
}

fn lies_in(place: Span, code: &[Span]) -> bool {
    code.iter().any(|span| span.contains(place.head()))
}

/// What the error rules find, whether or not it is reported, or reported as an error.
fn faults(outcome: &Outcome) -> Vec<&Advisory> {
    let is_error = |name| RULES.iter().any(|rule| rule.name == name && rule.severity == Severity::Error);
    let all = outcome.advisories.iter().chain(&outcome.hidden).chain(&outcome.unselected);
    all.filter(|found| found.severity == Severity::Error || is_error(found.rule)).collect()
}

/// The places of each problem, under a description of its kind and file. Errors in `repaired` are left out, and
/// once there is a repair, those of the rules that are off count too.
fn problems(outcome: &Outcome, repaired: &[Span]) -> BTreeMap<String, Vec<Vec<Span>>> {
    let mut problems: BTreeMap<String, Vec<Vec<Span>>> = BTreeMap::new();
    let mut add = |kind: &str, places: Vec<Span>| {
        problems.entry(format!("{kind} to {}", outcome.sources.file(places[0].file).name)).or_default().push(places);
    };
    let unselected = outcome.unselected.iter().filter(|_| !repaired.is_empty());
    let all = outcome.advisories.iter().chain(&outcome.hidden).chain(unselected);
    let errors = all.filter(|found| found.severity == Severity::Error);
    for error in errors.filter(|error| !lies_in(error.primary.span, repaired)) {
        add(&format!("an error of the rule {}", error.rule), error.labels().map(|label| label.span).collect());
    }
    for (_, span, gap) in outcome.census.gaps(&outcome.sources) {
        add("a coverage gap", [span].into_iter().chain(gap.cause).collect());
    }
    problems
}
