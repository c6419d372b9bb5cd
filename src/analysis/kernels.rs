//! The facts that the checks find in traces.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::checks::Input;
use crate::checks::host::Queues;
use crate::checks::kernel::arithmetic::Numbers;
use crate::checks::kernel::convergence::{self, Disagreement, Divergence};
use crate::checks::kernel::launch::Shapes;
use crate::checks::kernel::memory::Hazards;
use crate::checks::kernel::width::{self, Mismatch, Reliance, Requirement};
use crate::coverage::{Cause, Rules};
use crate::ir::host::Host;
use crate::ir::kernel::{Entry, Kernel};
use crate::ir::term::Terms;
use crate::limits::{INSTANCES_VALUES, Limit};
use crate::solve::{HostMemo, Subject};
use crate::source::Span;

#[derive(Debug, Default)]
pub struct Kernels {
    pub divergences: Vec<Divergence>,
    pub disagreements: Vec<Disagreement>,
    pub requirements: Vec<Requirement>,
    pub reliances: Vec<Reliance>,
    pub mismatches: Vec<Mismatch>,
    pub memory: Hazards,
    pub shapes: Shapes,
    pub numbers: Numbers,
    pub queues: Queues,
    /// The text of `--dump ir`.
    pub dump: String,
    /// The functions that some launch reaches, by name.
    pub(super) launched: FxHashSet<Span>,
}

impl Kernels {
    pub fn merge(&mut self, other: Kernels) {
        self.divergences.extend(other.divergences);
        self.disagreements.extend(other.disagreements);
        self.requirements.extend(other.requirements);
        self.reliances.extend(other.reliances);
        self.mismatches.extend(other.mismatches);
        self.memory.merge(other.memory);
        self.shapes.merge(other.shapes);
        self.numbers.merge(other.numbers);
        self.queues.merge(other.queues);
        self.dump += &other.dump;
        self.launched.extend(other.launched);
    }

    /// What was found in a function on its own counts only if no unit launches it, as a launch knows more.
    pub fn stands(&self, entry: Entry) -> bool {
        !matches!(entry, Entry::Alone(function) if self.launched.contains(&function))
    }

    pub(super) fn examine_root(
        &mut self,
        terms: &Terms,
        traces: &[Kernel],
        host: &Host,
        input: &Input,
        costs: &mut FxHashMap<u64, u64>,
    ) {
        let (host_memo, targets) = (HostMemo::default(), input.targets);
        for kernel in traces.iter().take_while(|_| !(input.is_abandoned)()) {
            let subject = Subject::new(terms, (kernel, host), targets, &host_memo);
            examine(&subject, self, costs);
            self.shapes.examine(&subject, host);
            self.numbers.examine(&subject, host);
        }
        self.numbers.examine_host(terms);
        let run_of = |at: usize| Subject::new(terms, (&traces[at], host), targets, &host_memo).any_run(traces[at].root);
        self.queues.examine(terms, host, traces, &run_of);
    }

    fn examine(&mut self, subject: &Subject) {
        self.divergences.extend(convergence::divergences(subject));
        self.disagreements.extend(convergence::disagreements(subject));
        self.requirements.extend(width::requirement(subject));
        self.memory.examine(subject);
        let findings = width::examine(subject);
        self.reliances.extend(findings.reliance);
        self.mismatches.extend(findings.mismatches);
    }
}

/// `costs` holds what the instances of each launched kernel have cost so far.
fn examine(subject: &Subject, kernels: &mut Kernels, costs: &mut FxHashMap<u64, u64>) {
    if subject.kernel.is_repeat || subject.kernel.layout.is_hierarchical {
        return;
    }
    let Entry::Launch { family, .. } = subject.kernel.entry else { return kernels.examine(subject) };
    let cost = costs.entry(family).or_default();
    if *cost >= INSTANCES_VALUES {
        return subject.undecided(Rules::KERNEL, Cause::Limit(Limit::INSTANCES_VALUES), subject.kernel.launched_at);
    }
    kernels.examine(subject);
    *cost += subject.spent();
}
