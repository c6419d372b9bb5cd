//! Syntax to facts.

pub mod convergence;
pub mod coverage;
pub mod cuda_source;
pub mod geometry;
mod interpret;
pub mod kernels;
pub mod memory;
pub mod migration;
pub mod names;
pub mod outline;
pub mod precision;
pub mod queues;
mod survey;
pub mod term;
pub mod trace;
pub mod width;
pub mod witness;

use std::sync::Arc;

use crate::preprocess::{Token, Trivia};
use crate::resolve::Index;
use crate::source::{Sources, Symbol};
use crate::sycl::declared::Declared;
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
    pub declared: &'a Declared,
    pub wants_fixes: bool,
    /// The compile flags make precise float functions native.
    pub fast_math: bool,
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
    pub precision: precision::Precision,
    pub migration: migration::Migration,
    pub outline: outline::Outline,
}

impl Facts {
    pub fn merge(&mut self, other: Facts) {
        self.names.merge(other.names);
        self.kernels.merge(other.kernels);
        self.census.merge(other.census);
        self.precision.merge(other.precision);
        self.migration.merge(other.migration);
        self.outline.merge(other.outline);
    }
}

pub fn analyse(input: &Input) -> Facts {
    let mut index = Index::default();
    let global = index.add_unit(input.unit);
    let (kernels, census, instances) = kernels::collect(input, &index, global);
    let names = names::collect(input, &index, global);
    let precision = precision::Precision::of(input, &index, global, &instances);
    let migration = migration::Migration::of(input, &index, global, &names);
    Facts { names, kernels, census, precision, migration, outline: outline::Outline::of(input) }
}
