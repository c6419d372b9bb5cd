//! Runs every check on one unit.

mod account;
mod checker;
mod digests;
mod examiner;
mod grouping;
pub mod kernels;
mod pass;
mod pipeline;
pub mod reuse;

pub(crate) use self::grouping::group_by;
use self::pass::Pass;
use self::reuse::Runs;
use crate::checks::Input;
use crate::checks::source::{names, outline, precision};
use crate::coverage;
use crate::rewrite::dpct;
use crate::rewrite::repair::Repairs;
use crate::sema::Index;

/// What the lints read. Units are analysed apart and their facts merged.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub names: names::Names,
    pub kernels: kernels::Kernels,
    pub census: coverage::Census,
    pub precision: precision::Precision,
    pub migration: dpct::Migration,
    pub repairs: Repairs,
    pub outline: outline::Outline,
}

impl Facts {
    pub fn merge(&mut self, other: Facts) {
        self.names.merge(other.names);
        self.kernels.merge(other.kernels);
        self.census.merge(other.census);
        self.precision.merge(other.precision);
        self.migration.merge(other.migration);
        self.repairs.merge(other.repairs);
        self.outline.merge(other.outline);
    }
}

/// Runs no root that one of `earlier` has run on the same code, and gives those that it does run.
pub fn analyse(input: &Input, earlier: &[&Runs]) -> (Facts, Runs) {
    let mut index = Index::default();
    let global = index.add_unit(input.unit);
    let Pass { mut kernels, census, instances, mut runs, .. } = pass::collect(input, &index, global, earlier);
    let (names, plain) =
        names::collect(input, &index, global, &|hash| earlier.iter().any(|it| it.plain.contains(&hash)));
    runs.plain.extend(plain);
    let precision = precision::Precision::of(input, &index, global, &instances);
    if !kernels.numbers.narrow.is_empty() {
        let references = precision::References::of(input, &index, global, &instances);
        kernels.numbers.narrow.retain(|narrow| !narrow.loss.is_shared_with(references));
    }
    let migration = dpct::Migration::of(input, &index, global, &names);
    let repairs = Repairs::of(input, &kernels.memory, &kernels.divergences, &kernels.branching);
    (Facts { names, kernels, census, precision, migration, repairs, outline: outline::Outline::of(input) }, runs)
}
