//! A project's own collectives, launch wrappers and checks, as its configuration declares them.
//!
//! Each is known by the last part of its name, as a function or a method, and counts only where its body is out of sight.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

#[derive(Clone, Debug, Default)]
pub struct Declared {
    pub collectives: FxHashMap<String, Members>,
    pub launchers: FxHashMap<String, Ranges>,
    /// They return only if their first argument holds.
    pub checks: FxHashSet<String>,
}

/// The work-items that must all reach a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Members {
    WorkGroup,
    SubGroup,
}

/// How a launch wrapper takes its ranges. The kernel is its first callable argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ranges {
    /// One `nd_range` or `range`.
    NdRange,
    /// The two arguments before the kernel: the global range, then the local one.
    GlobalLocal,
    /// The two arguments before the kernel: the number of work-groups, then their size.
    GridBlock,
}
