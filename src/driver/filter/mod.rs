//! Leaves out the advisories that a project already knows of: suppressed, baselined, or older than a revision.

mod baseline;
mod changes;
mod comments;
pub mod identity;
mod layout;
mod suppress;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry::Vacant;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Options;
use super::findings::Findings;
use crate::advisory::Advisory;
use crate::config::{Configs, lists};
use crate::project::named::Named;
use crate::source::path::{relative, resolved};
use crate::source::{Sources, Span, Unsaved};
use baseline::Baseline;
pub use baseline::is_baseline;
use changes::Changes;
use identity::{Entry, Identity};
pub use suppress::{Suppressions, UNUSED};

pub struct Filter<'a> {
    options: &'a Options,
    named: &'a Named,
    configs: &'a Configs,
    baselines: BTreeMap<PathBuf, Baseline>,
    to_replace: Option<Baseline>,
    changes: Option<Changes>,
}

impl<'a> Filter<'a> {
    /// Refuses a broken configuration, baseline or revision before any time is spent.
    pub fn prepare(options: &'a Options, named: &'a Named, configs: &'a Configs) -> Result<Filter<'a>> {
        let mut filter =
            Filter { options, named, configs, baselines: BTreeMap::new(), to_replace: None, changes: None };
        filter.read_baselines()?;
        filter.to_replace = options.write_baseline.as_deref().map(Baseline::to_replace).transpose()?;
        filter.changes = options.changed_since.as_ref().map(|rev| Changes::since(rev, &named.folders())).transpose()?;
        Ok(filter)
    }

    /// Those of the configurations met so far.
    fn read_baselines(&mut self) -> Result<()> {
        let configured = self.configs.loaded()?.into_iter().filter_map(|(_, settings)| settings.baseline.clone());
        // A configuration may name the very file that is being made.
        let configured = configured.filter(|_| self.options.write_baseline.is_none());
        for path in configured.chain(self.options.overrides.baseline.clone()) {
            if let Vacant(unread) = self.baselines.entry(path) {
                let baseline = Baseline::read(unread.key())?;
                unread.insert(baseline);
            }
        }
        Ok(())
    }

    pub fn apply(mut self, findings: &mut Findings) -> Result<()> {
        self.read_baselines()?;
        self.add_caused_errors(findings)?;
        let unlisted = match self.to_replace.take() {
            Some(old) => {
                let checked =
                    |path: &Path, rule: &str| self.named.covers(path) && self.options.overrides.leaves_on(rule);
                let found = findings.identities(&findings.outcome.advisories, &old.folder);
                findings.outcome.new_baseline = Some(old.updated(found, checked)?);
                // The baseline of a failed run is not written.
                let is_written = findings.outcome.failures.is_empty();
                findings.outcome.advisories.iter().map(|it| (!is_written).then_some(it.primary.span)).collect()
            }
            None => self.past_baselines(findings),
        };
        findings.outcome.mended = self.options.wants_mended.then(|| self.mended(findings)).flatten();
        let is_unchanged = self.unchanged(findings)?;
        let (outcome, mut kept) = (&mut findings.outcome, Vec::new());
        for (at, mut advisory) in std::mem::take(&mut outcome.advisories).into_iter().enumerate() {
            match unlisted[at] {
                None => outcome.left_out.baselined.push(outcome.hidden.len()),
                Some(_) if is_unchanged[at] => outcome.left_out.unchanged += 1,
                Some(new) => {
                    lead_with(&mut advisory, new, &outcome.sources);
                    kept.push(advisory);
                    continue;
                }
            }
            outcome.hidden.push(advisory);
        }
        outcome.inputs.extend(self.baselines.into_keys());
        findings.add(kept.into_iter());
        Ok(())
    }

    /// A constant in a named header can break a kernel whose evidence never cites it. The last commit tells.
    fn add_caused_errors(&self, findings: &mut Findings) -> Result<()> {
        let may_be_caused = self.options.blames_edits && !findings.bystanders.is_empty();
        let Some(Ok(changes)) = may_be_caused.then(|| Changes::since("HEAD", &self.named.folders())) else {
            return Ok(());
        };
        let mut old_texts = changes.old_texts(&findings.outcome.sources)?;
        old_texts.retain(|path, _| self.named.covers(path));
        if old_texts.is_empty() {
            return Ok(());
        }
        let (old, suspects) = (self.before(old_texts)?, std::mem::take(&mut findings.bystanders));
        let new = new_places(findings, &suspects, &old, Path::new(""));
        let judged = suspects.into_iter().zip(new);
        findings.add(judged.filter(|(_, new)| new.is_some()).map(|(advisory, _)| advisory));
        Ok(())
    }

    /// What the run finds in the old texts, with absolute paths.
    fn before(&self, old_texts: Unsaved) -> Result<Vec<Entry>> {
        let options =
            Options { unsaved: old_texts, wants_fixes: false, runs_all_functions: true, ..self.options.clone() };
        let old = Findings::of(&options, self.named, self.configs)?;
        let all = old.outcome.advisories.iter().chain(&old.bystanders);
        Ok(old.identities(all, Path::new("")).into_iter().map(|place| place.entry).collect())
    }

    /// For each advisory, its first place that no baseline holds.
    fn past_baselines(&self, findings: &Findings) -> Vec<Option<Span>> {
        let advisories = &findings.outcome.advisories;
        let mut places: Vec<_> = advisories.iter().map(|advisory| Some(advisory.primary.span)).collect();
        for (path, baseline) in &self.baselines {
            let is_its = |&at: &usize| findings.settings(&advisories[at]).baseline.as_ref() == Some(path);
            let among: Vec<usize> = (0..advisories.len()).filter(is_its).collect();
            let new =
                new_places(findings, among.iter().map(|&at| &advisories[at]), &baseline.entries, &baseline.folder);
            for (at, new) in among.into_iter().zip(new) {
                let is_held = |old| new_places(findings, [&old], &baseline.entries, &baseline.folder) == [None];
                places[at] = new.filter(|_| !advisories[at].in_wrapper().is_some_and(is_held));
            }
        }
        places
    }

    /// A suppressed fault is not mended, and nor is one that this run did not look for.
    fn mended(&self, findings: &Findings) -> Option<Vec<String>> {
        let (outcome, here) = (&findings.outcome, self.configs.working_directory());
        let mut mended = Vec::new();
        for Baseline { entries, folder } in self.baselines.values() {
            let found = findings.identities(outcome.advisories.iter().chain(&outcome.hidden), folder);
            for entry in identity::gone(entries, found, folder).filter(|entry| lists(&outcome.rules, &entry.rule)) {
                let path = resolved(&folder.join(&entry.path));
                mended
                    .extend((self.named.covers(&path) && !self.configs.excludes(&path)).then(|| relative(&path, here)));
            }
        }
        Some(mended).filter(|_| !self.baselines.is_empty())
    }

    /// A deleted barrier or a new constant can break lines that did not change, so the old text is linted too.
    fn unchanged(&self, findings: &Findings) -> Result<Vec<bool>> {
        let (advisories, sources) = (&findings.outcome.advisories, &findings.outcome.sources);
        let mut is_unchanged = vec![false; advisories.len()];
        let Some(changes) = &self.changes else { return Ok(is_unchanged) };
        let old_texts = changes.old_texts(sources)?;
        let untouched = changes::untouched(advisories, sources, &old_texts);
        if old_texts.is_empty() || untouched.is_empty() {
            return Ok(vec![old_texts.is_empty(); advisories.len()]);
        }
        let old = self.before(old_texts)?;
        let new = new_places(findings, untouched.iter().map(|&at| &advisories[at]), &old, Path::new(""));
        untouched.into_iter().zip(new).for_each(|(at, new)| is_unchanged[at] = new.is_none());
        Ok(is_unchanged)
    }
}

/// For each advisory, its first place that is none of `old`.
fn new_places<'a>(
    findings: &Findings,
    advisories: impl IntoIterator<Item = &'a Advisory>,
    old: &[Entry],
    base: &Path,
) -> Vec<Option<Span>> {
    let advisories = Vec::from_iter(advisories);
    let mut first = vec![None; advisories.len()];
    for Identity { advisory, span, .. } in identity::unrecognised(old, findings.identities(advisories, base), base) {
        first[advisory].get_or_insert(span);
    }
    first
}

/// An advisory that only lists the uses of one name stands at the new use, where a reviewer will look.
fn lead_with(advisory: &mut Advisory, new: Span, sources: &Sources) {
    if advisory.is_list(sources)
        && let Some(label) = advisory.related.iter_mut().find(|label| label.span == new)
    {
        std::mem::swap(&mut label.span, &mut advisory.primary.span);
    }
}
