//! Runs every check on one unit.

mod account;
pub mod kernels;

use crate::checks::Input;
use crate::checks::source::{names, outline, precision};
use crate::coverage;
use crate::rewrite::dpct;
use crate::sema::Index;

/// What the lints read. Units are analysed apart and their facts merged.
#[derive(Debug, Default)]
pub struct Facts {
    pub names: names::Names,
    pub kernels: kernels::Kernels,
    pub census: coverage::Census,
    pub precision: precision::Precision,
    pub migration: dpct::Migration,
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
    let migration = dpct::Migration::of(input, &index, global, &names);
    Facts { names, kernels, census, precision, migration, outline: outline::Outline::of(input) }
}
