//! Applies fixes in memory, pass after pass, until the lints offer no more. `write` then saves the result.

mod choose;
mod diff;
mod drafts;
mod encoding;
mod harm;
mod hidden;
mod interrupt;
mod write;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, bail};
use rustc_hash::FxHashSet;

use crate::driver::{Options, Outcome};
use crate::limits::MAX_FIX_PASSES;
use choose::{Candidate, Chooser};
pub use drafts::{Drafts, Made};
pub use encoding::with_line_endings;
use harm::{Change, Harm};
pub use hidden::Hidden;
pub use write::replace;

pub type Lint<'a> = dyn Fn(&Options) -> Result<Outcome> + 'a;

pub struct Settled {
    pub drafts: Drafts,
    /// What the drafts give; `None` if there are none.
    pub outcome: Option<Outcome>,
    /// Why fixes that are still on offer were not made.
    pub refusals: BTreeSet<String>,
}

/// Starts from `first`, the outcome of `lint(options)`.
pub fn settle(first: &Outcome, options: &Options, lint: &Lint, with_unsafe: bool) -> Result<Settled> {
    let mut chooser = Chooser::new(&options.paths, with_unsafe);
    let (mut drafts, mut latest) = (Drafts::default(), None);
    let (mut harmful, mut harms) = (FxHashSet::default(), BTreeSet::new());
    let mut changed_since_harm = false;
    for _ in 0..MAX_FIX_PASSES {
        let outcome = latest.as_ref().unwrap_or(first);
        let (candidates, mut refusals) = chooser.choose(outcome, &drafts, &harmful);
        if candidates.is_empty() && changed_since_harm {
            // Later fixes may have made them harmless, and a second run must find nothing to do.
            (harmful, harms, changed_since_harm) = Default::default();
            continue;
        }
        if candidates.is_empty() {
            refusals.append(&mut harms);
            return Ok(Settled { drafts, outcome: latest, refusals });
        }
        let mut pass = Pass { options, lint, before: outcome, drafts: &drafts, kept: Vec::new(), result: None };
        for (candidate, harm) in pass.keep_harmless(candidates.iter().collect())? {
            harms.insert(candidate.refusal(outcome, &harm.description));
            harmful.insert(candidate.identity(outcome));
        }
        if let Some((changed, outcome)) = pass.result {
            (drafts, latest, changed_since_harm) = (changed, Some(outcome), !harmful.is_empty());
        }
    }
    bail!("the fixes had not settled after {MAX_FIX_PASSES} passes, so none was written; this is a bug in sycl-lint")
}

/// One run, with only the repairs that stand.
pub fn run_vetted(options: &Options, lint: &Lint) -> Result<Outcome> {
    let options = &Options { memo: Some(Arc::default()), ..options.clone() };
    let mut outcome = lint(options)?;
    vet(&mut outcome, options, lint)?;
    Ok(outcome)
}

/// Withdraws the repairs that the analysis of their result does not bear out. `options` are those of the outcome.
pub fn vet(outcome: &mut Outcome, options: &Options, lint: &Lint) -> Result<()> {
    let (options, mut failed) = (&Options { wants_fixes: false, write_baseline: None, ..options.clone() }, Vec::new());
    for batch in choose::repairs(outcome) {
        let drafts = &Drafts::default();
        let mut pass = Pass { options, lint, before: outcome, drafts, kept: Vec::new(), result: None };
        failed.extend(pass.keep_harmless(batch.iter().collect())?.into_iter().map(|(blamed, _)| blamed.fix.clone()));
    }
    for advisory in &mut outcome.advisories {
        if advisory.fix.as_ref().is_some_and(|fix| failed.iter().any(|other| Arc::ptr_eq(fix, other))) {
            advisory.fix = advisory.fallback.take();
        }
    }
    Ok(())
}

/// One round of fixes, all made to the same text.
struct Pass<'a> {
    options: &'a Options,
    lint: &'a Lint<'a>,
    before: &'a Outcome,
    drafts: &'a Drafts,
    kept: Vec<&'a Candidate>,
    /// With the fixes in `kept`.
    result: Option<(Drafts, Outcome)>,
}

impl<'a> Pass<'a> {
    /// Keeps the batch if it does no harm, and otherwise bisects it. Returns the fixes to blame.
    fn keep_harmless(&mut self, mut batch: Vec<&'a Candidate>) -> Result<Vec<(&'a Candidate, Harm)>> {
        let tried = [&self.kept[..], &batch].concat();
        let drafts = self.drafts.with(&tried, &self.before.sources);
        let unsaved = self.options.unsaved.clone().into_iter().chain(drafts.unsaved()).collect();
        let repairs = tried.iter().filter(|candidate| candidate.fix.is_repair());
        let repaired = repairs.flat_map(|repair| &repair.files).map(|file| file.path.clone()).collect();
        let compared = self.before.outputs.iter().map(|outputs| outputs.key).collect();
        let after = (self.lint)(&Options { unsaved, repaired, compared, ..self.options.clone() })?;
        let change = Change { before: self.before, after: &after, fixes: &tried, drafts: &drafts };
        let failed = change.failed_repairs();
        let is_at = |candidate: &Candidate| failed.iter().position(|(other, _)| std::ptr::eq(*other, candidate));
        if batch.iter().any(|candidate| is_at(candidate).is_some()) {
            let blamed = batch.extract_if(.., |candidate| is_at(candidate).is_some());
            let mut blamed: Vec<_> = blamed.filter_map(|it| Some((it, failed[is_at(it)?].1.clone()))).collect();
            blamed.extend(if batch.is_empty() { Vec::new() } else { self.keep_harmless(batch)? });
            return Ok(blamed);
        }
        // A fix may also undo a repair that was kept before it.
        let Some(harm) = change.harm().or(failed.into_iter().next().map(|(_, harm)| harm)) else {
            (self.kept, self.result) = (tried, Some((drafts, after)));
            return Ok(Vec::new());
        };
        if let [only] = batch[..] {
            return Ok(vec![(only, harm)]);
        }
        // The likeliest go first: fixes in the harmed files, and of those, of errors.
        let is_near = |candidate: &Candidate| candidate.files.iter().any(|file| harm.files.contains(&file.path));
        let rank = |candidate: &&Candidate| (!is_near(candidate), !candidate.mends_error);
        batch.sort_by_key(rank);
        let likeliest = batch.partition_point(|candidate| rank(candidate) == rank(&batch[0]));
        let rest = batch.split_off(if likeliest < batch.len() { likeliest } else { batch.len() / 2 });
        let mut blamed = self.keep_harmless(batch)?;
        blamed.extend(self.keep_harmless(rest)?);
        Ok(blamed)
    }
}
