//! From the tree and the traces to facts.

pub mod host;
pub mod kernel;
pub mod source;

use std::sync::Arc;

use crate::api::declared::Declared;
use crate::api::devices::Targets;
use crate::inventory::Reported;
use crate::preprocess::{Token, Trivia};
use crate::source::{Sources, Symbol};
use crate::syntax::ast::Unit;

/// One translation unit, and what its analysis may draw on.
pub struct Input<'a> {
    pub unit: &'a Unit,
    /// What `unit` was parsed from, for the few things that the tree drops.
    pub tokens: &'a [Token],
    pub trivia: &'a Trivia,
    pub sources: &'a Sources,
    pub targets: &'a Targets,
    pub declared: &'a Declared,
    pub wants_fixes: bool,
    /// Repairs may be tried, so the outputs of its faulty kernels are wanted.
    pub tries_repairs: bool,
    /// In a unit that holds repairs: the keys of the launches whose outputs are compared.
    pub repaired: Option<&'a rustc_hash::FxHashSet<u64>>,
    /// Some selected rule needs the code to be executed.
    pub executes: bool,
    /// Set if only the functions that this bears on need be run.
    pub reported: Option<Reported<'a>>,
    /// `--dump ir`.
    pub dumps: bool,
    /// The compile flags make precise float functions native.
    pub fast_math: bool,
    /// `-fsycl-default-sub-group-size`, from the compilation database.
    pub default_sub_group_size: Option<u32>,
    /// The other unit that defines a function of this unqualified name, if one is clearly nearest.
    pub link: &'a dyn Fn(Symbol) -> Option<Arc<Unit>>,
    /// Whether that unit has a `main`.
    pub is_beside_main: &'a dyn Fn(Symbol) -> bool,
    /// Whether the facts will be thrown away, so that any of them may be left out.
    pub is_abandoned: &'a (dyn Fn() -> bool + Sync),
}
