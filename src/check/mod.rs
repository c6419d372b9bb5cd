//! One run, from paths to advisories.

mod discover;
mod link;
mod neighbours;
mod unit;

use std::path::PathBuf;
use std::sync::Arc;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use rustc_hash::FxHashSet;

use crate::advisory::{Advisory, Label};
use crate::analysis::Facts;
use crate::analysis::coverage::Census;
pub use crate::config::MacroFlag;
use crate::config::{Databases, Flags, SearchPath};
use crate::lints::{Context, Rule};
use crate::preprocess::Store;
use crate::source::nearby::Tree;
use crate::source::{FileId, Sources, Span, Unsaved};
use crate::sycl::declared::Declared;
use crate::sycl::devices::Targets;
use discover::{Named, Plan};

/// Trees are walked by recursion, to depths that the parser's limits allow.
const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Default)]
pub struct Options {
    pub paths: Vec<PathBuf>,
    pub macros: Vec<MacroFlag>,
    pub include_dirs: Vec<PathBuf>,
    /// `-p`: the folder that holds `compile_commands.json`.
    pub build_dir: Option<PathBuf>,
    pub rules: Vec<&'static Rule>,
    pub targets: Targets,
    pub declared: Declared,
    pub cuda_source: Option<PathBuf>,
    /// Text that stands in for a file's, by canonical path.
    pub unsaved: Unsaved,
    /// Whether fixes will be shown or made. Without it, costly ones are not worked out.
    pub wants_fixes: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub sources: Sources,
    /// The files that were linted, by name.
    pub files: Vec<FileId>,
    /// Without repeats, by path, position and rule. Every label lies in a real file.
    pub advisories: Vec<Advisory>,
    /// The sites in `files`.
    pub census: Census,
    /// The number of dpct uses in `files`, whichever rules are selected.
    pub helpers: usize,
    /// What made the run fail in part: a missing path, an unreadable file, an internal error.
    pub failures: Vec<String>,
}

/// A pool fit for [`run`]; 0 threads means one for each core.
pub fn pool(threads: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
    ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build()
}

/// Runs on rayon's current pool.
pub fn run(options: &Options) -> Outcome {
    let mut outcome = Outcome::default();
    let (facts, linted) = gather(options, &outcome.sources, &mut outcome.failures);
    let sources = &outcome.sources;
    let is_linted = |span: Span| linted.contains(&span.file);
    let facts = Facts { census: census_of(&facts.census, is_linted), ..facts };
    let context =
        Context { facts: &facts, sources, targets: &options.targets, cuda_source: options.cuda_source.as_deref() };
    for rule in &options.rules {
        match unit::catch(|| (rule.check)(&context)) {
            Ok(found) => outcome.advisories.extend(found.into_iter().filter_map(|found| in_real_files(found, sources))),
            Err(panic) => outcome.failures.push(format!("internal error in the rule {}: {panic}", rule.name)),
        }
    }
    outcome.advisories.retain(|found| found.related.iter().chain([&found.primary]).any(|label| is_linted(label.span)));
    sort_without_repeats(&mut outcome.advisories, sources);
    let is_counted = |loc: &crate::source::Loc| is_linted(loc.site) || is_linted(loc.spelling);
    outcome.helpers = facts.names.dpct_uses().filter(is_counted).count();
    outcome.census = facts.census;
    outcome.files = linted.into_iter().collect();
    outcome.files.sort_by_cached_key(|file| sources.file(*file).name.clone());
    let mut seen = FxHashSet::default();
    outcome.failures.retain(|failure| seen.insert(failure.clone()));
    outcome
}

/// The facts of every unit, and the files to report on.
fn gather(options: &Options, sources: &Sources, failures: &mut Vec<String>) -> (Facts, FxHashSet<FileId>) {
    let search = Arc::new(SearchPath { all: options.include_dirs.clone(), ..SearchPath::default() });
    let flags = Flags { macros: options.macros.clone(), search, ..Flags::default() };
    let mut databases = match Databases::new(flags, options.build_dir.as_deref()) {
        Ok(databases) => databases,
        Err(error) => {
            failures.push(format!("{error:#}"));
            return Default::default();
        }
    };
    let named = Named::find(&options.paths, failures);
    let store = Store::new(sources, Tree::around(named.folders())).with_unsaved(options.unsaved.clone());
    let plan = Plan::new(&named, &store, &mut databases, failures);
    failures.append(&mut databases.failures);
    let mut results = unit::analyse_all(&plan, &store, options);
    failures.append(&mut results.failures);
    (results.facts, results.linted)
}

fn census_of(all: &Census, is_linted: impl Fn(Span) -> bool) -> Census {
    let mut census = Census::default();
    for (kind, span, gap) in all.sites() {
        match gap {
            None if is_linted(span) => census.analysed(kind, span),
            Some(gap) if is_linted(span) || gap.cause.is_some_and(&is_linted) => census.gap(kind, span, gap.clone()),
            _ => {}
        }
    }
    census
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
