//! Preprocesses, parses and analyses the units of a plan, in parallel, and merges their facts in path order.

use std::cell::RefCell;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::memo::Analysed;
use super::reported::Narrower;
use super::threads::catch;
use super::{Options, schedule};
use crate::analysis::reuse::Runs;
use crate::analysis::{self, Facts};
use crate::api::devices::Targets;
use crate::checks::Input;
use crate::checks::source::outline::{self, Outline};
use crate::coverage::{Gap, SiteKind};
use crate::preprocess::{Assumptions, Configuration, Configurations, File, Flags, MarkKind, Store};
use crate::project::discover::{self, Plan, Root};
use crate::project::link::Linker;
use crate::source::{FileId, Span, Symbol};
use crate::syntax::ast;

#[derive(Default)]
pub struct Results<F> {
    pub facts: F,
    pub linted: FxHashSet<FileId>,
    pub failures: Vec<String>,
    /// By [`File::key`].
    read: FxHashSet<usize>,
    runs: Runs,
    /// Of one root: the files that it read, and those of the units that were linked in.
    own: Vec<FileId>,
    linked: Vec<FileId>,
}

/// Units with other targets, from another configuration file or build, are judged apart.
type ByTargets = Vec<(Targets, Facts)>;

impl Results<ByTargets> {
    fn merge(&mut self, other: Results<Facts>, targets: &Targets) {
        match self.facts.iter_mut().find(|(known, _)| known.0 == targets.0) {
            Some((_, facts)) => facts.merge(other.facts),
            None => self.facts.push((targets.clone(), other.facts)),
        }
        self.linted.extend(other.linted);
        self.failures.extend(other.failures);
        self.read.extend(other.read);
    }
}

/// Analyses the outermost roots, and then those that no unit has read, until none is left.
pub fn analyse_all(plan: &Plan, store: &Store, options: &Options) -> Results<ByTargets> {
    let analyser = Analyser::new(plan, store, options);
    let mut results = Results::<ByTargets>::default();
    let (mut unread, mut runs) = (Vec::from_iter(&plan.roots), Vec::new());
    while !unread.is_empty() {
        let wave = discover::outermost(&unread);
        options.progress.planned.fetch_add(wave.len(), Ordering::Relaxed);
        // Merging in one order, however the work was split, keeps the output the same at any thread count.
        let before = Runs::merged(&runs);
        for (mut one, root) in analyser.wave(&wave, &before).into_iter().zip(wave) {
            runs.push(std::mem::take(&mut one.runs));
            results.merge(one, &root.targets);
        }
        unread.retain(|root| !results.read.contains(&root.file.key()));
    }
    for (root, reason) in &plan.cut_short {
        let (mut one, top) = (Results::<Facts>::default(), Span { file: store.id(&root.file), start: 0, end: 0 });
        one.facts.census.gap(SiteKind::Code, top, Gap { reason: reason.clone(), cause: None });
        results.merge(one, &root.targets);
    }
    results
}

struct Analyser<'a> {
    plan: &'a Plan,
    store: &'a Store<'a>,
    options: &'a Options,
    linker: Linker<'a>,
    narrower: Narrower<'a>,
}

/// What the other units of a wave mean for one.
#[derive(Clone, Copy)]
struct Peers<'p> {
    /// Whether it is this unit that answers for a file.
    owns: &'p dyn Fn(&Arc<File>) -> bool,
    runs: &'p [&'p Runs],
}

impl<'a> Analyser<'a> {
    fn new(plan: &'a Plan, store: &'a Store<'a>, options: &'a Options) -> Analyser<'a> {
        let (linker, narrower) = (Linker::new(plan, store), Narrower::new(plan, store, options));
        Analyser { plan, store, options, linker, narrower }
    }

    /// What each of some roots gives, after the runs of earlier waves.
    fn wave(&self, roots: &[&Root], before: &Runs) -> Vec<Results<Facts>> {
        let (needs, first_readers) = schedule::needs(roots.iter().map(|root| root.files().map(|file| file.key())));
        let results: Vec<OnceLock<Results<Facts>>> = roots.iter().map(|_| OnceLock::new()).collect();
        let runs_of = |unit: usize| &results[unit].get().expect("it was waited for").runs;
        let prefixes = schedule::Prefixes::for_ends(needs.iter().map(|it| it.prefix));
        let analyse = |index: usize| {
            let owns = |file: &Arc<File>| {
                self.plan.reports_on(file) && first_readers.get(&file.key()).is_none_or(|owner| *owner == index)
            };
            let schedule::Needs { prefix, readers } = &needs[index];
            let merged = prefixes.before(*prefix, &runs_of);
            let runs: Vec<&Runs> = readers.iter().rev().map(|&it| runs_of(it)).chain([merged, before]).collect();
            let found = self.root_once(roots[index], Peers { owns: &owns, runs: &runs });
            results[index].get_or_init(|| found);
        };
        schedule::run(&needs, |unit| roots[unit].files().map(|file| file.survey.weight()).sum(), analyse);
        results.into_iter().filter_map(OnceLock::into_inner).collect()
    }

    /// The same as [`Analyser::root`], from the memo if nothing that it read has changed.
    fn root_once(&self, root: &Root, peers: Peers) -> Results<Facts> {
        let Some(memo) = &self.options.memo else { return self.root(root, peers) };
        let main = self.store.id(&root.file);
        if let Some((known, files)) = memo.recall(main, self.store) {
            let mut results = Results { facts: known.facts.clone(), runs: known.runs.clone(), ..Results::default() };
            files.iter().for_each(|file| self.note_read(file, &mut results));
            self.options.progress.done.fetch_add(1, Ordering::Relaxed);
            return results;
        }
        let results = self.root(root, peers);
        if results.failures.is_empty() {
            let (read, linked) = (results.own.clone(), results.linked.clone());
            memo.keep(main, Analysed { read, linked, facts: results.facts.clone(), runs: results.runs.clone() });
        }
        results
    }

    fn root(&self, root: &Root, peers: Peers) -> Results<Facts> {
        let mut results = Results::<Facts>::default();
        self.note_read(&root.file, &mut results);
        for flags in root.flags.iter().take_while(|_| !self.options.progress.is_abandoned()) {
            if let Err(panic) = catch(|| self.unit(root, flags, peers, &mut results)) {
                results.failures.push(format!("internal error in {}: {panic}", self.store.name(&root.file.path)));
                let gap = Gap { reason: "sycl-lint met an internal error".to_owned(), cause: None };
                results.facts.census.gap(
                    SiteKind::Code,
                    Span { file: self.store.id(&root.file), start: 0, end: 0 },
                    gap,
                );
            }
        }
        self.options.progress.done.fetch_add(1, Ordering::Relaxed);
        results
    }

    fn note_read(&self, file: &Arc<File>, results: &mut Results<Facts>) {
        if results.read.insert(file.key()) {
            results.own.extend(self.options.memo.as_ref().map(|_| self.store.id(file)));
            results.failures.extend(self.store.failure(&file.path));
            results.linted.extend(self.plan.reports_on(file).then(|| self.store.id(file)));
        }
    }

    fn unit(&self, root: &Root, flags: &Flags, peers: Peers, results: &mut Results<Facts>) {
        let mut configurations = Configurations::new(self.store, &root.file, flags, Assumptions::default(), peers.owns);
        for configuration in configurations.by_ref() {
            configuration.files.iter().for_each(|file| self.note_read(file, results));
            let facts = self.configuration(root, flags, &configuration, peers, results);
            results.facts.merge(facts);
            if self.options.progress.is_abandoned() {
                return;
            }
        }
        for unreached in configurations.unreached() {
            let kind = match unreached.kind {
                Some(MarkKind::Launch) => SiteKind::Kernel,
                Some(_) => SiteKind::Collective,
                None => SiteKind::Code,
            };
            results.facts.census.gap(
                kind,
                unreached.site,
                Gap { reason: unreached.reason, cause: Some(unreached.directive) },
            );
        }
        for refusal in configurations.refusals {
            results.facts.census.gap(
                SiteKind::Code,
                refusal.site,
                Gap { reason: refusal.reason, cause: Some(refusal.cause) },
            );
        }
    }

    fn configuration(
        &self,
        root: &Root,
        flags: &Flags,
        configuration: &Configuration,
        peers: Peers,
        results: &mut Results<Facts>,
    ) -> Facts {
        let (runs, linked_files) = (&mut results.runs, RefCell::new(&mut results.linked));
        let by_name = RefCell::new(FxHashMap::default());
        let by_file = RefCell::new(FxHashMap::default());
        let linked_outline = RefCell::new(Outline::default());
        let find = |name| {
            let other = self.linker.definer(root, name)?;
            let parse = || {
                let ids = other.files().filter(|_| self.options.memo.is_some()).map(|file| self.store.id(file));
                linked_files.borrow_mut().extend(ids);
                self.linked(other, &configuration.assumptions, &mut linked_outline.borrow_mut())
            };
            by_file.borrow_mut().entry(other.file.key()).or_insert_with(parse).clone()
        };
        let link = |name: Symbol| by_name.borrow_mut().entry(name).or_insert_with(|| find(name)).clone();
        let is_repaired = configuration.files.iter().any(|file| self.options.repaired.contains(&file.path));
        let input = Input {
            reported: self.narrower.reported(root, &configuration.files),
            unit: &self.options.readings.parser.parse(&configuration.preprocessed.tokens),
            tokens: &configuration.preprocessed.tokens,
            trivia: &configuration.preprocessed.trivia,
            sources: self.store.sources,
            targets: &root.targets,
            declared: &root.settings.declared,
            wants_fixes: self.options.wants_fixes,
            tries_repairs: self.options.memo.is_some(),
            repaired: is_repaired.then_some(&self.options.compared),
            executes: self.plan.roots.iter().any(|root| root.settings.rules.iter().any(|rule| rule.needs_execution())),
            fast_math: flags.fast_math,
            default_sub_group_size: flags.default_sub_group_size,
            link: &link,
            is_beside_main: &|name| self.linker.is_beside_main(root, name),
            dumps: self.options.dumps,
            is_abandoned: &|| self.options.progress.is_abandoned(),
        };
        let (mut facts, new) = analysis::analyse(&input, &[&[&*runs], peers.runs].concat());
        runs.merge(new);
        if self.options.dumps {
            let (name, flags) = (self.store.name(&root.file.path), configuration.assumptions.as_flags().join(" "));
            facts.kernels.dump.insert_str(0, &format!("unit {name} {flags}\n"));
        }
        facts.outline.merge(linked_outline.take());
        facts
    }

    /// Another unit of the same build, and so under the same assumptions. Advisories may stand in it, hence `outline`.
    fn linked(&self, root: &Root, assumptions: &Assumptions, outline: &mut Outline) -> Option<Arc<ast::Unit>> {
        let first = Configurations::new(self.store, &root.file, &root.flags[0], assumptions.clone(), &|_| false)
            .into_first()?;
        let unit = self.options.readings.parser.parse(&first.preprocessed.tokens);
        outline.merge(outline::collect(&unit, &first.preprocessed.trivia, self.store.sources));
        Some(Arc::new(unit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{Configs, Databases};
    use crate::project::discover::Loader;
    use crate::project::named::Named;
    use crate::source::nearby::Tree;

    #[test]
    fn a_panic_is_a_failure_and_a_gap_of_its_own_unit() {
        let folder = tempfile::tempdir().unwrap();
        let source = "#include <sycl/sycl.hpp>\n#ifdef FAST\nfloat e = sycl::native::exp(1.f);\n#endif\n";
        ["a.cpp", "b.cpp"].iter().for_each(|name| std::fs::write(folder.path().join(name), source).unwrap());
        let options = &Options { paths: vec![folder.path().to_owned()], ..Options::default() };
        let configs = Arc::new(Configs::new(None, &options.overrides).unwrap());
        let named = Named::find(&options.paths, &options.unsaved, options.force_exclude, &configs);
        let store = &Store::new(&options.readings.shelf, Tree::around(named.folders()));
        let mut loader = Loader {
            store,
            configs: &configs,
            named: &named,
            databases: Databases::new(None).unwrap(),
            vicinity: Arc::default(),
        };
        let plan = &Plan::new(&named, false, &mut loader, &mut Vec::new());
        let analyser = Analyser::new(plan, store, options);

        let broken = analyser.root(&plan.roots[0], Peers { owns: &|_| panic!("a bug"), runs: &[] });
        assert!(
            matches!(&broken.failures[..], [failure] if failure.ends_with("a.cpp: a bug")),
            "{:?}",
            broken.failures
        );
        assert_eq!(broken.facts.census.gaps(store.sources).len(), 1);
        let peers = Peers { owns: &|_| true, runs: &[] };
        let sound = analyser.root(&plan.roots[1], peers);
        assert_eq!((sound.failures.len(), sound.facts.names.math().count()), (0, 1));
        options.progress.abandon();
        assert_eq!(analyser.root(&plan.roots[1], peers).facts.names.math().count(), 0);
    }
}
