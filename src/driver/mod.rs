//! One run, from paths to advisories.

mod comparison;
mod edits;
mod filter;
mod findings;
mod memo;
mod origins;
mod reported;
mod schedule;
mod threads;
mod unit;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::advisory::Advisory;
use crate::checks::kernel::outputs::Outputs;
use crate::config::{Configs, Overrides};
use crate::coverage::Census;
use crate::lints::Rule;
pub use crate::preprocess::MacroFlag;
use crate::preprocess::Shelf;
use crate::project::named::Named;
pub use crate::project::vicinity::Vicinity;
use crate::source::{FileId, Sources, Symbol, Unsaved};
use crate::syntax::Parser;
use filter::Filter;
pub use filter::{identity, is_baseline};
use findings::Findings;
pub use memo::Memo;
pub use threads::pool;

#[derive(Clone, Default)]
pub struct Options {
    pub paths: Vec<PathBuf>,
    /// Named paths obey the configuration's exclusions too.
    pub force_exclude: bool,
    /// A named source does not bring the advisories of its headers.
    pub named_only: bool,
    /// The uncommitted edits of a named file bring the errors that they cause elsewhere.
    pub blames_edits: bool,
    /// Even the functions that can have no finding to report are run.
    pub runs_all_functions: bool,
    /// Governs every file, in place of the nearest `sycl-lint.toml`.
    pub config: Option<PathBuf>,
    pub overrides: Overrides,
    /// `-p`: the folder that holds `compile_commands.json`.
    pub build_dir: Option<PathBuf>,
    pub cuda_source: Option<PathBuf>,
    pub changed_since: Option<String>,
    /// The file that [`Outcome::new_baseline`] is meant for. A run writes nothing itself.
    pub write_baseline: Option<PathBuf>,
    /// Text that stands in for a file's, by canonical path.
    pub unsaved: Unsaved,
    /// Whether fixes will be shown or made. Without it, costly ones are not worked out.
    pub wants_fixes: bool,
    /// Whether to fill in [`Outcome::mended`].
    pub wants_mended: bool,
    /// Whether to fill in [`Outcome::sighted_original`].
    pub wants_original: bool,
    /// Whether to fill in [`Outcome::dump`].
    pub dumps: bool,
    /// For runs on the same paths, between which no other file changes.
    pub vicinity: Option<Arc<Vicinity>>,
    pub readings: Arc<Readings>,
    /// For runs that try fixes, and share their `readings`.
    pub memo: Option<Arc<Memo>>,
    /// The files in which this run tries repairs.
    pub repaired: BTreeSet<PathBuf>,
    /// The [keys](Outputs::key) of the outputs that it is compared with.
    pub compared: FxHashSet<u64>,
    pub progress: Arc<Progress>,
}

/// What runs make of the text of files. It goes by that text, so it is never out of date; it only grows.
#[derive(Default)]
pub struct Readings {
    shelf: Shelf,
    parser: Parser,
}

/// Counts units, for another thread to watch, and lets that thread end the run.
#[derive(Default)]
pub struct Progress {
    pub planned: AtomicUsize,
    pub done: AtomicUsize,
    is_abandoned: AtomicBool,
}

impl Progress {
    /// The run then fails, before its next unit, root or kernel.
    pub fn abandon(&self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
    }

    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned.load(Ordering::Relaxed)
    }
}

#[derive(Default)]
pub struct Outcome {
    pub sources: Sources,
    /// The files whose text the run may have used. `sources` also holds those of runs that share its readings.
    pub read: Vec<PathBuf>,
    /// The files that were linted, by name.
    pub files: Vec<FileId>,
    /// How many files were named and not linted, or are code in a named folder and were not looked at.
    pub skipped_files: usize,
    /// The rules that are on for some file.
    pub rules: Vec<&'static Rule>,
    /// Without repeats, by path, position and rule. Every label lies in a real file.
    pub advisories: Vec<Advisory>,
    /// Whether one of them is at or above its `fail-on`.
    pub is_failing: bool,
    /// What was found and is not reported: those in `left_out`, and those ignored by path.
    pub hidden: Vec<Advisory>,
    /// With a memo: the errors of the rules that are off, which a repair must not add to either.
    pub unselected: Vec<Advisory>,
    /// With a memo: what the faulty and the repaired kernels store.
    pub outputs: Vec<Arc<Outputs>>,
    pub left_out: LeftOut,
    /// With a baseline: the file of each of its places that was checked, and is faulty no more.
    pub mended: Option<Vec<String>>,
    /// The sites in `files`.
    pub census: Census,
    /// The number of dpct uses in `files`, whichever rules are selected.
    pub helpers: usize,
    /// The helper of each dpct use that is reported, in no fixed order.
    pub reported_helpers: Vec<Symbol>,
    /// The folder of a CUDA original that lies in plain sight, if none was given.
    pub sighted_original: Option<String>,
    /// The configurations and baselines that were read.
    pub inputs: Vec<PathBuf>,
    pub new_baseline: Option<String>,
    /// The IR of each root, for developers.
    pub dump: String,
    /// What made the run fail in part: a missing path, an unreadable file, an internal error.
    pub failures: Vec<String>,
}

impl Outcome {
    /// What comments silence, each with its reason.
    pub fn suppressed(&self) -> impl Iterator<Item = (&Advisory, &str)> {
        self.left_out.suppressed.iter().map(|(at, reason)| (&self.hidden[*at], reason.as_str()))
    }

    pub fn baselined(&self) -> impl Iterator<Item = &Advisory> {
        self.left_out.baselined.iter().map(|&at| &self.hidden[at])
    }
}

#[derive(Default)]
pub struct LeftOut {
    /// Positions in [`Outcome::hidden`], each with its comment's reason, which may be empty.
    pub suppressed: Vec<(usize, String)>,
    pub baselined: Vec<usize>,
    pub unchanged: usize,
}

/// Runs on rayon's current pool. An error, such as a broken configuration, leaves nothing to report.
pub fn run(options: &Options) -> Result<Outcome> {
    options.cuda_source.as_deref().map(crate::compare::check_folder).transpose()?;
    let configs = Arc::new(Configs::new(options.config.as_deref(), &options.overrides)?);
    let named = Named::find(&options.paths, &options.unsaved, options.force_exclude, &configs);
    let filter = Filter::prepare(options, &named, &configs)?;
    let mut findings = Findings::of(options, &named, &configs)?;
    filter.apply(&mut findings)?;
    findings.into_outcome()
}
