//! Runs the checks on what the roots of one pass gave. The interpreter reads none of this, so it may run ahead.

use rustc_hash::FxHashSet;

use super::account;
use super::examiner::Brief;
use super::kernels::Kernels;
use super::reuse::Runs;
use crate::coverage::{Cause, Roster};
use crate::ir::dump::Dump;
use crate::ir::host::Host;
use crate::ir::kernel::{Entry, Instance, Kernel};
use crate::ir::term::Terms;
use crate::preprocess::Include;
use crate::source::{Loc, Sources, Span, Symbol};

/// The name of a root, and what its run gave.
pub type Traced = (Loc, (Terms, Vec<Kernel>, Host));

pub struct Checker<'c> {
    pub brief: Brief<'c>,
    pub earlier: &'c [&'c Runs],
    /// See [`account::holes`].
    pub holes: &'c [(Span, &'c Include)],
    /// With these, the IR is dumped.
    pub sources: Option<&'c Sources>,
    pub checked: Checked,
}

#[derive(Default)]
pub struct Checked {
    pub kernels: Kernels,
    pub runs: Runs,
    pub roster: Roster,
    pub instances: Vec<Instance>,
    /// The functions whose results a check of a launched kernel lacked.
    pub lacked: FxHashSet<Symbol>,
}

impl Checker<'_> {
    pub fn check(&mut self, (name, (terms, traces, host)): Traced) {
        let Checked { kernels, runs, roster, instances, lacked } = &mut self.checked;
        kernels.examine_root((&terms, &traces, &host), self.brief, (self.earlier, runs));
        let launched = traces.iter().filter(|kernel| matches!(kernel.entry, Entry::Launch { .. }));
        let causes = launched.flat_map(|kernel| kernel.ledger.entries()).map(|entry| entry.cause);
        lacked.extend(causes.filter_map(|cause| if let Cause::NoBody(name) = cause { Some(name) } else { None }));
        if let Some(sources) = self.sources {
            kernels.dump += &Dump::of(name, &terms, &traces, &host, sources);
        }
        account::enter(roster, &traces, &host, self.holes);
        instances.extend(traces.into_iter().map(|it| Instance { entry: it.entry, reached: it.reached }));
    }
}
