//! Preprocesses, parses and analyses the units of a plan, in parallel, and merges their facts in path order.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Options;
use super::discover::{self, Plan, Root};
use super::link::Linker;
use crate::analysis::coverage::{Gap, SiteKind};
use crate::analysis::{self, Facts, Input};
use crate::config::Flags;
use crate::preprocess::{Assumptions, Configuration, Configurations, File, MAX_CONFIGURATIONS, Store};
use crate::source::{FileId, Span, Symbol};
use crate::syntax::{Parser, ast};

/// The parser's cache is trimmed each time it has been given this many tokens.
const TOKENS_BETWEEN_TRIMS: usize = 2_000_000;

#[derive(Default)]
pub struct Results {
    pub facts: Facts,
    pub linted: FxHashSet<FileId>,
    pub failures: Vec<String>,
    /// By [`File::key`].
    read: FxHashSet<usize>,
}

impl Results {
    fn merged(mut self, other: Results) -> Results {
        self.facts.merge(other.facts);
        self.linted.extend(other.linted);
        self.failures.extend(other.failures);
        self.read.extend(other.read);
        self
    }
}

/// Runs `work`, and gives the message of its panic instead of unwinding.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        text.unwrap_or("a panic").to_owned()
    })
}

/// Analyses the outermost roots, and then those that no unit has read, until none is left.
pub fn analyse_all(plan: &Plan, store: &Store, options: &Options) -> Results {
    let linker = Linker::new(plan, store);
    let analyser = Analyser { plan, store, options, linker, parser: Parser::default(), parsed: AtomicUsize::new(0) };
    let mut results = Results::default();
    let mut unread: Vec<_> = plan.roots.iter().collect();
    while !unread.is_empty() {
        let wave = discover::outermost(&unread);
        let mut owners: FxHashMap<usize, usize> = FxHashMap::default();
        for (index, root) in wave.iter().enumerate().rev() {
            owners.extend(root.includes.iter().chain([&root.file]).map(|file| (file.key(), index)));
        }
        let analyse = |(index, root): (usize, &&Root)| {
            let owns =
                |file: &Arc<File>| plan.reports_on(file) && owners.get(&file.key()).is_none_or(|owner| *owner == index);
            analyser.root(root, &owns)
        };
        // Merging in one order, however the work was split, keeps the output the same at any thread count.
        let each: Vec<_> = wave.par_iter().enumerate().with_max_len(1).map(analyse).collect();
        results = each.into_iter().fold(results, Results::merged);
        unread.retain(|root| !results.read.contains(&root.file.key()));
    }
    results
}

struct Analyser<'a> {
    plan: &'a Plan,
    store: &'a Store<'a>,
    options: &'a Options,
    linker: Linker<'a>,
    parser: Parser,
    parsed: AtomicUsize,
}

impl Analyser<'_> {
    fn root(&self, root: &Root, owns: &dyn Fn(&Arc<File>) -> bool) -> Results {
        let mut results = Results::default();
        self.note_read(&root.file, &mut results);
        for flags in &root.flags {
            if let Err(panic) = catch(|| self.unit(root, flags, owns, &mut results)) {
                results.failures.push(format!("internal error in {}: {panic}", self.store.name(&root.file.path)));
                let gap = Gap { reason: "sycl-lint met an internal error".to_owned(), cause: None };
                results.facts.census.gap(
                    SiteKind::Code,
                    Span { file: self.store.id(&root.file), start: 0, end: 0 },
                    gap,
                );
            }
        }
        results
    }

    fn note_read(&self, file: &Arc<File>, results: &mut Results) {
        if results.read.insert(file.key()) {
            results.failures.extend(self.store.failure(&file.path));
            results.linted.extend(self.plan.reports_on(file).then(|| self.store.id(file)));
        }
    }

    fn unit(&self, root: &Root, flags: &Flags, owns: &dyn Fn(&Arc<File>) -> bool, results: &mut Results) {
        let mut configurations = Configurations::new(self.store, &root.file, flags, Assumptions::default(), owns);
        for configuration in &mut configurations {
            configuration.files.iter().for_each(|file| self.note_read(file, results));
            results.facts.merge(self.configuration(root, flags, &configuration));
        }
        for site in configurations.unreached() {
            let kind = if site.is_launch { SiteKind::Kernel } else { SiteKind::Collective };
            let reason = format!(
                "none of the {MAX_CONFIGURATIONS} or fewer macro configurations tried reaches its `#if` branch; \
                 choose one with -D"
            );
            results.facts.census.gap(kind, site.name, Gap { reason, cause: Some(site.directive) });
        }
        for refusal in configurations.refusals {
            results.facts.census.gap(
                SiteKind::Code,
                refusal.site,
                Gap { reason: refusal.reason, cause: Some(refusal.cause) },
            );
        }
    }

    fn configuration(&self, root: &Root, flags: &Flags, configuration: &Configuration) -> Facts {
        let by_name = RefCell::new(FxHashMap::default());
        let by_file = RefCell::new(FxHashMap::default());
        let find = |name| {
            let other = self.linker.definer(root, name)?;
            let parse = || self.linked(other, &configuration.assumptions);
            by_file.borrow_mut().entry(other.file.key()).or_insert_with(parse).clone()
        };
        let link = |name: Symbol| by_name.borrow_mut().entry(name).or_insert_with(|| find(name)).clone();
        analysis::analyse(&Input {
            unit: &self.parse(configuration),
            tokens: &configuration.preprocessed.tokens,
            trivia: &configuration.preprocessed.trivia,
            sources: self.store.sources,
            targets: &self.options.targets,
            declared: &self.options.declared,
            wants_fixes: self.options.wants_fixes,
            fast_math: flags.fast_math,
            default_sub_group_size: flags.default_sub_group_size,
            link: &link,
        })
    }

    /// Another unit of the same build, and so under the same assumptions.
    fn linked(&self, root: &Root, assumptions: &Assumptions) -> Option<Arc<ast::Unit>> {
        let first =
            Configurations::new(self.store, &root.file, &root.flags[0], assumptions.clone(), &|_| false).next()?;
        Some(Arc::new(self.parse(&first)))
    }

    fn parse(&self, configuration: &Configuration) -> ast::Unit {
        let tokens = &configuration.preprocessed.tokens;
        let unit = self.parser.parse(tokens);
        if self.parsed.fetch_add(tokens.len(), Ordering::Relaxed) > TOKENS_BETWEEN_TRIMS {
            self.parsed.store(0, Ordering::Relaxed);
            self.parser.trim();
        }
        unit
    }
}
