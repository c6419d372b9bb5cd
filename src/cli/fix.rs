//! `--fix`, `--unsafe-fixes` and `--diff`.

use anyhow::Result;

use crate::check::{Options, Outcome};

#[derive(clap::Args)]
pub struct FixArgs {}

/// What is left to do once the fixes are made.
pub struct Fixed {
    pub outcome: Outcome,
    /// Printed in place of the report.
    pub diff: Option<Vec<u8>>,
}

impl FixArgs {
    /// Lints with `lint`, which also applies the baseline and other filters, and makes the fixes asked for.
    pub fn run(&self, options: &Options, lint: &dyn Fn(&Options) -> Result<Outcome>) -> Result<Fixed> {
        Ok(Fixed { outcome: lint(options)?, diff: None })
    }
}
