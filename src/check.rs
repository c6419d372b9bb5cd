//! One run, from paths to advisories.

use std::path::PathBuf;

use crate::advisory::Advisory;
use crate::analysis::coverage::Census;
use crate::lints::Rule;
use crate::source::{FileId, Sources};
use crate::sycl::devices::Targets;

/// `-D` or `-U`. They apply in command-line order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroFlag {
    /// `NAME`, `NAME=value` or `NAME(args)=value`.
    Define(String),
    Undefine(String),
}

pub struct Options {
    pub paths: Vec<PathBuf>,
    pub macros: Vec<MacroFlag>,
    pub include_dirs: Vec<PathBuf>,
    /// `-p`: the folder that holds `compile_commands.json`.
    pub build_dir: Option<PathBuf>,
    pub rules: Vec<&'static Rule>,
    pub targets: Targets,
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

/// Runs on rayon's current pool.
pub fn run(_options: &Options) -> Outcome {
    Outcome::default()
}
