//! Analyses the named paths, runs the rules, and applies the settings and suppressions of each file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

use super::filter::identity::Identity;
use super::filter::{Suppressions, UNUSED};
use super::threads::catch;
use super::{Options, Outcome, comparison, origins, unit};
use crate::advisory::{Advisory, Label, Severity};
use crate::analysis::Facts;
use crate::api::devices::Targets;
use crate::checks::source::outline::{Functions, Outline};
use crate::compare::Comparison;
use crate::config::{Configs, Databases, Settings, lists};
use crate::coverage::{Census, Rules};
use crate::lints::{Context, RULES, Rule, differs_from_cuda};
use crate::preprocess::Store;
use crate::project::discover::{Loader, Plan};
use crate::project::named::Named;
use crate::project::original;
use crate::source::path::shown;
use crate::source::{FileId, Sources, Span, Symbol};

pub struct Findings<'a> {
    pub outcome: Outcome,
    /// The errors in the analysed units that have no evidence in a linted file.
    pub bystanders: Vec<Advisory>,
    functions: Functions,
    configs: &'a Configs,
    linted: FxHashSet<FileId>,
    helpers: FxHashSet<(Span, Symbol)>,
    /// `None` if there is no CUDA original.
    comparisons: Option<Vec<Comparison>>,
}

impl<'a> Findings<'a> {
    pub fn of(options: &Options, named: &Named, configs: &'a Configs) -> Result<Findings<'a>> {
        let sources = options.readings.shelf.sources.clone();
        let mut outcome = Outcome { sources, failures: named.failures.clone(), ..Outcome::default() };
        let (mut groups, linted, comparisons) = gather(options, named, configs, &mut outcome)?;
        let (mut census, mut outline) = (Census::default(), Outline::default());
        for (_, facts) in &mut groups {
            census.merge(std::mem::take(&mut facts.census));
            outcome.outputs.append(&mut facts.kernels.outputs);
            outcome.dump += &facts.kernels.dump;
            outline.merge(std::mem::take(&mut facts.outline));
        }
        let is_linted = |span: Span| linted.contains(&span.file);
        let uses = groups.iter().flat_map(|(_, facts)| facts.names.helpers());
        let uses: Vec<_> = uses.filter(|(loc, _)| is_linted(loc.site) || is_linted(loc.spelling)).collect();
        let helpers = uses.iter().map(|(loc, found)| (loc.site, found.name)).collect();
        outcome.helpers = uses.iter().map(|(loc, _)| loc).collect::<FxHashSet<_>>().len();
        outcome.files = linted.iter().copied().collect();
        outcome.files.sort_by_cached_key(|file| outcome.sources.file(*file).name.clone());
        let paths: FxHashSet<_> = linted.iter().filter_map(|file| outcome.sources.file(*file).path.clone()).collect();
        outcome.skipped_files = named.skipped.iter().chain(&named.files).filter(|it| !paths.contains(*it)).count();
        let mut findings = Findings {
            outcome,
            functions: outline.functions(),
            bystanders: Vec::new(),
            configs,
            linted,
            helpers,
            comparisons,
        };
        findings.outcome.rules = findings.rules_in_force(named);
        let is_linted = |span: Span| findings.linted.contains(&span.file);
        findings.outcome.census =
            census.settled(&findings.outcome.sources, executed(&findings.outcome.rules), is_linted);
        groups.iter_mut().for_each(|(_, facts)| facts.census = findings.outcome.census.clone());
        let suppressions = match options.overrides.isolated {
            true => Suppressions::default(),
            false => Suppressions::read(&outline, &findings.outcome.sources),
        };
        findings.judge(&groups, suppressions, named, options);
        findings.outcome.sighted_original = options.wants_original.then(|| findings.sighted_original()).flatten();
        Ok(findings)
    }

    /// Those of the first linted file that it touches.
    pub fn settings(&self, advisory: &Advisory) -> Arc<Settings> {
        self.configs.of(&self.path(self.home(advisory).unwrap_or(advisory.primary.span.file)))
    }

    pub fn identities<'b>(&self, advisories: impl IntoIterator<Item = &'b Advisory>, base: &Path) -> Vec<Identity> {
        Identity::of(advisories, &self.outcome.sources, &self.functions, base)
    }

    pub fn add(&mut self, advisories: impl Iterator<Item = Advisory>) {
        self.outcome.advisories.extend(advisories);
        sort_without_repeats(&mut self.outcome.advisories, &self.outcome.sources);
    }

    pub fn into_outcome(mut self) -> Result<Outcome> {
        self.outcome.inputs.extend(self.configs.loaded()?.into_iter().map(|(path, _)| path));
        let advisories = &self.outcome.advisories;
        self.outcome.is_failing =
            advisories.iter().any(|advisory| advisory.severity >= self.settings(advisory).fail_on);
        let dpct = advisories.iter().filter(|advisory| advisory.rule == "leftover-dpct");
        let reported: FxHashSet<Span> = dpct.map(|advisory| advisory.primary.span).collect();
        let helpers = self.helpers.iter().filter(|(span, _)| reported.contains(span));
        self.outcome.reported_helpers = helpers.map(|&(_, name)| name).collect();
        let mut seen = FxHashSet::default();
        self.outcome.failures.retain(|failure| seen.insert(failure.clone()));
        Ok(self.outcome)
    }

    /// That of the first launch's source.
    fn sighted_original(&self) -> Option<String> {
        let is_wanted = self.comparisons.is_none() && lists(&self.outcome.rules, differs_from_cuda::RULE.name);
        let launch =
            self.outcome.census.kernels.iter().find_map(|kernel| kernel.launches.first()).filter(|_| is_wanted)?;
        original::in_plain_sight(&self.path(launch.file)).map(|folder| shown(&folder))
    }

    fn home(&self, advisory: &Advisory) -> Option<FileId> {
        advisory.labels().map(|label| label.span.file).find(|file| self.linted.contains(file))
    }

    fn path(&self, file: FileId) -> PathBuf {
        self.outcome.sources.file(file).path.clone().unwrap_or_default()
    }

    fn rules_in_force(&self, named: &Named) -> Vec<&'static Rule> {
        let mut all: Vec<_> = self.outcome.files.iter().map(|&file| self.configs.of(&self.path(file))).collect();
        if all.is_empty() {
            all.extend(named.folders().iter().map(|folder| self.configs.inside(folder)));
        }
        RULES.iter().copied().filter(|rule| all.iter().any(|settings| lists(&settings.rules, rule.name))).collect()
    }

    fn judge(&mut self, groups: &[(Targets, Facts)], mut suppressions: Suppressions, named: &Named, options: &Options) {
        let is_on = |name| lists(&self.outcome.rules, name);
        let in_comments = if is_on(UNUSED) { suppressions.rules() } else { FxHashSet::default() };
        let is_needed = |rule: &&Rule| is_on(rule.name) || in_comments.contains(rule.name);
        let (last, first): (Vec<_>, Vec<_>) = RULES.iter().copied().filter(is_needed).partition(|it| it.name == UNUSED);
        let mut found =
            groups.iter().flat_map(|(targets, facts)| self.check(&first, facts, targets, options)).collect();
        if let Some(comparisons) = &self.comparisons {
            origins::answer(&mut self.outcome.census.kernels, comparisons);
            origins::explain(&mut found, &mut self.outcome.census.kernels, comparisons);
        }
        self.admit(found, &mut suppressions);
        let is_unselected = |rule: &&Rule| rule.severity == Severity::Error && !lists(&self.outcome.rules, rule.name);
        let off: Vec<_> = RULES.iter().copied().filter(is_unselected).filter(|_| options.memo.is_some()).collect();
        self.outcome.unselected = groups.iter().flat_map(|(to, facts)| self.check(&off, facts, to, options)).collect();

        let gaps = self.outcome.census.sites().filter_map(|(_, span, gap)| gap.map(|_| span.file));
        let with_gaps: FxHashSet<FileId> = gaps.collect();
        // A header that is only brought along has other includers, which may need its suppressions.
        let is_fully_known = |file| !with_gaps.contains(&file) && named.covers(&self.path(file));
        let mut facts = Facts::default();
        facts.outline.idle = suppressions.idle(&self.outcome.sources, is_fully_known);
        facts.outline.idle.retain(|idle| self.linted.contains(&idle.span.file));
        let found = self.check(&last, &facts, &Targets::default(), options);
        self.admit(found, &mut suppressions);
        sort_without_repeats(&mut self.outcome.advisories, &self.outcome.sources);
    }

    fn check(&mut self, rules: &[&Rule], facts: &Facts, targets: &Targets, options: &Options) -> Vec<Advisory> {
        let sources = &self.outcome.sources;
        let (configs, comparisons) = (self.configs, self.comparisons.as_deref().unwrap_or_default());
        let configured = |file: FileId| configs.of(sources.file(file).path.as_deref()?).cuda_source.clone();
        let cuda_source = &|file| options.cuda_source.clone().or_else(|| configured(file));
        let context = Context { facts, sources, targets, cuda_source, comparisons };
        let mut all = Vec::new();
        for rule in rules {
            match catch(|| (rule.check)(&context)) {
                Ok(found) => all.extend(found.into_iter().filter_map(|found| in_real_files(found, sources))),
                Err(panic) => self.outcome.failures.push(format!("internal error in the rule {}: {panic}", rule.name)),
            }
        }
        all
    }

    fn admit(&mut self, mut found: Vec<Advisory>, suppressions: &mut Suppressions) {
        found.retain(|advisory| self.home(advisory).is_some() || advisory.severity == Severity::Error);
        sort_without_repeats(&mut found, &self.outcome.sources);
        for mut advisory in found {
            let reason = suppressions.silence(&mut advisory, &self.outcome.sources);
            let is_silenced = reason.is_some();
            let (settings, file) = (self.settings(&advisory), advisory.primary.span.file);
            let (is_on, path) = (lists(&self.outcome.rules, advisory.rule), self.path(file));
            advisory.severity = settings.severity(advisory.rule).unwrap_or(advisory.severity);
            let is_excluded = !self.linted.contains(&file) && self.configs.excludes(&path);
            let is_wanted = is_on && settings.reports(advisory.rule, &path) && !is_excluded;
            if self.home(&advisory).is_none() {
                self.bystanders.extend((is_wanted && !is_silenced).then_some(advisory));
                continue;
            }
            let at = self.outcome.hidden.len();
            self.outcome.left_out.suppressed.extend(reason.filter(|_| is_wanted).map(|reason| (at, reason)));
            if is_wanted && !is_silenced {
                self.outcome.advisories.push(advisory);
            } else if is_on {
                self.outcome.hidden.push(advisory);
            }
        }
    }
}

type Gathered = (Vec<(Targets, Facts)>, FxHashSet<FileId>, Option<Vec<Comparison>>);

/// The facts of every unit, by the targets that they hold for, and the files to report on.
fn gather(
    options: &Options,
    named: &Named,
    configs: &Configs,
    Outcome { failures, read, .. }: &mut Outcome,
) -> Result<Gathered> {
    let vicinity = options.vicinity.clone().unwrap_or_default();
    let store =
        Store::new(&options.readings.shelf, vicinity.tree(named.folders())).with_unsaved(options.unsaved.clone());
    let mut databases = Databases::new(options.build_dir.as_deref())?;
    databases.is_isolated = options.overrides.isolated;
    let mut loader = Loader { store: &store, configs, named, databases, vicinity };
    let plan = Plan::new(named, options.named_only, &mut loader, failures);
    failures.append(&mut loader.databases.failures);
    let mut results = unit::analyse_all(&plan, &store, options);
    ensure!(!options.progress.is_abandoned(), "the run was abandoned");
    failures.append(&mut results.failures);
    let comparisons = comparison::compare_all(&plan, &store, &results.facts, options, failures);
    *read = store.paths();
    Ok((results.facts, results.linted, comparisons))
}

/// The rules that a kernel's status speaks of: those selected, or all if only its coverage is asked for.
fn executed(selected: &[&Rule]) -> Rules {
    let among = |rules: &[&Rule]| rules.iter().fold(Rules::NONE, |all, rule| all | Rules::named(rule.name));
    if among(selected).is_empty() { among(RULES) } else { among(selected) }
}

/// Drops the labels that lie in the prelude or a `-D` flag; the first real one becomes primary.
fn in_real_files(advisory: Advisory, sources: &Sources) -> Option<Advisory> {
    let is_real = |label: &Label| sources.file(label.span.file).path.is_some();
    let mut labels = [advisory.primary].into_iter().chain(advisory.related).filter(is_real);
    Some(Advisory { primary: labels.next()?, related: labels.collect(), ..advisory })
}

fn sort_without_repeats(advisories: &mut Vec<Advisory>, sources: &Sources) {
    advisories.sort_by_cached_key(|advisory| {
        let (file, start, end) = sources.order(advisory.primary.span);
        let evidence: Vec<_> = advisory.related.iter().map(|label| sources.order(label.span)).collect();
        (file, start, advisory.rule, end, advisory.message.clone(), evidence)
    });
    advisories.dedup_by(|a, b| (a.rule, a.primary.span, &a.message) == (b.rule, b.primary.span, &b.message));
}
