//! Leaves out the advisories that a project already knows of: suppressed, baselined, or older than a revision.

mod baseline;
mod changes;
mod comments;
pub mod identity;
mod layout;
mod suppress;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Options;
use super::findings::Findings;
use super::named::Named;
use crate::config::Configs;
use crate::source::Unsaved;
use baseline::Baseline;
use changes::Changes;
use identity::Identity;
pub use suppress::{Suppressions, UNUSED};

pub struct Sieve<'a> {
    options: &'a Options,
    named: &'a Named,
    configs: &'a Configs,
    baselines: BTreeMap<PathBuf, Baseline>,
    to_replace: Option<Baseline>,
    changes: Option<Changes>,
}

impl<'a> Sieve<'a> {
    /// Refuses a broken configuration, baseline or revision before any time is spent.
    pub fn prepare(options: &'a Options, named: &'a Named, configs: &'a Configs) -> Result<Sieve<'a>> {
        let mut sieve = Sieve { options, named, configs, baselines: BTreeMap::new(), to_replace: None, changes: None };
        sieve.read_baselines()?;
        sieve.to_replace = options.write_baseline.as_deref().map(Baseline::to_replace).transpose()?;
        sieve.changes = options.changed_since.as_ref().map(|rev| Changes::since(rev, &named.folders())).transpose()?;
        Ok(sieve)
    }

    /// Those of the configurations met so far.
    fn read_baselines(&mut self) -> Result<()> {
        let configured = self.configs.loaded()?.into_iter().filter_map(|(_, settings)| settings.baseline.clone());
        // A configuration may name the very file that is being made.
        let configured = configured.filter(|_| self.options.write_baseline.is_none());
        for path in configured.chain(self.options.overrides.baseline.clone()) {
            if let Entry::Vacant(unread) = self.baselines.entry(path) {
                let baseline = Baseline::read(unread.key())?;
                unread.insert(baseline);
            }
        }
        Ok(())
    }

    pub fn apply(mut self, findings: &mut Findings) -> Result<()> {
        self.read_baselines()?;
        self.add_caused_errors(findings)?;
        let is_baselined = match self.to_replace.take() {
            Some(old) => {
                let checked =
                    |path: &Path, rule: &str| self.named.covers(path) && self.options.overrides.leaves_on(rule);
                let found = findings.identities(&findings.outcome.advisories, &old.folder);
                findings.outcome.new_baseline = Some(old.updated(found, checked)?);
                // The baseline of a failed run is not written.
                vec![findings.outcome.failures.is_empty(); findings.outcome.advisories.len()]
            }
            None => self.baselined(findings),
        };
        let is_unchanged = self.unchanged(findings)?;
        let outcome = &mut findings.outcome;
        for (at, advisory) in std::mem::take(&mut outcome.advisories).into_iter().enumerate() {
            outcome.left_out.baselined += usize::from(is_baselined[at]);
            outcome.left_out.unchanged += usize::from(is_unchanged[at] && !is_baselined[at]);
            if is_baselined[at] || is_unchanged[at] { &mut outcome.hidden } else { &mut outcome.advisories }
                .push(advisory);
        }
        outcome.inputs.extend(self.baselines.into_keys());
        Ok(())
    }

    /// A constant in a named header can break a kernel whose evidence never cites it. The last commit tells.
    fn add_caused_errors(&self, findings: &mut Findings) -> Result<()> {
        let may_be_caused = self.options.named_only && !findings.bystanders.is_empty();
        let Some(Ok(changes)) = may_be_caused.then(|| Changes::since("HEAD", &self.named.folders())) else {
            return Ok(());
        };
        let mut old_texts = changes.old_texts(&findings.outcome.sources)?;
        old_texts.retain(|path, _| self.named.covers(path));
        if old_texts.is_empty() {
            return Ok(());
        }
        let (old, suspects) = (self.before(old_texts)?, std::mem::take(&mut findings.bystanders));
        let new = findings.identities(&suspects, Path::new(""));
        let judged = suspects.into_iter().zip(identity::recognised(&old, &new));
        findings.add(judged.filter(|(_, is_old)| !is_old).map(|(advisory, _)| advisory));
        Ok(())
    }

    /// What the run finds in the old texts, with absolute paths.
    fn before(&self, old_texts: Unsaved) -> Result<Vec<Identity>> {
        let options = Options { unsaved: old_texts, wants_fixes: false, ..self.options.clone() };
        let old = Findings::of(&options, self.named, self.configs)?;
        let all = old.outcome.advisories.iter().chain(&old.bystanders);
        Ok(old.identities(all, Path::new("")))
    }

    fn baselined(&self, findings: &Findings) -> Vec<bool> {
        let advisories = &findings.outcome.advisories;
        let mut is_baselined = vec![false; advisories.len()];
        for (path, baseline) in &self.baselines {
            let is_its = |&at: &usize| findings.settings(&advisories[at]).baseline.as_ref() == Some(path);
            let among: Vec<usize> = (0..advisories.len()).filter(is_its).collect();
            mark_known(findings, &among, &baseline.entries, &baseline.folder, &mut is_baselined);
        }
        is_baselined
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
        mark_known(findings, &untouched, &self.before(old_texts)?, Path::new(""), &mut is_unchanged);
        Ok(is_unchanged)
    }
}

/// Sets the mark of each advisory `among` the findings that is one of `old`.
fn mark_known(findings: &Findings, among: &[usize], old: &[Identity], base: &Path, marks: &mut [bool]) {
    let advisories = among.iter().map(|&at| &findings.outcome.advisories[at]);
    let new = findings.identities(advisories, base);
    for (&at, is_known) in among.iter().zip(identity::recognised(old, &new)) {
        marks[at] = is_known;
    }
}
