//! Syntax to facts.

pub mod convergence;
pub mod coverage;
mod interpret;
pub mod kernels;
pub mod names;
mod survey;
pub mod term;
pub mod trace;
pub mod width;
pub mod witness;

use std::sync::Arc;

use crate::preprocess::{Token, Trivia};
use crate::resolve::Index;
use crate::source::{Sources, Symbol};
use crate::sycl::devices::Targets;
use crate::syntax::ast::Unit;

/// One translation unit, and what its analysis may draw on.
pub struct Input<'a> {
    pub unit: &'a Unit,
    /// What `unit` was parsed from, for the few things that the tree drops.
    pub tokens: &'a [Token],
    pub trivia: &'a Trivia,
    pub sources: &'a Sources,
    pub targets: &'a Targets,
    /// `-fsycl-default-sub-group-size`, from the compilation database.
    pub default_sub_group_size: Option<u32>,
    /// The other unit that defines a function of this unqualified name, if one is clearly nearest.
    pub link: &'a dyn Fn(Symbol) -> Option<Arc<Unit>>,
}

/// What the lints read. Units are analysed apart and their facts merged.
#[derive(Debug, Default)]
pub struct Facts {
    pub names: names::Names,
    pub kernels: kernels::Kernels,
    pub census: coverage::Census,
}

impl Facts {
    pub fn merge(&mut self, other: Facts) {
        self.names.merge(other.names);
        self.kernels.merge(other.kernels);
        self.census.merge(other.census);
    }
}

pub fn analyse(input: &Input) -> Facts {
    let mut index = Index::default();
    let global = index.add_unit(input.unit);
    let (kernels, census) = kernels::collect(input, &index, global);
    Facts { names: names::collect(input, &index, global), kernels, census }
}
