//! The facts that the checks find in traces.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::reuse::Runs;
use crate::checks::Input;
use crate::checks::host::Queues;
use crate::checks::kernel::arithmetic::Numbers;
use crate::checks::kernel::assurance::Assurances;
use crate::checks::kernel::branching::Branching;
use crate::checks::kernel::convergence::{self, Disagreement, Divergence};
use crate::checks::kernel::launch::Shapes;
use crate::checks::kernel::memory::Hazards;
use crate::checks::kernel::outputs::Outputs;
use crate::checks::kernel::width::{self, Mismatch, Reliance, Requirement};
use crate::coverage::{Cause, Rules};
use crate::ir::canon::likeness;
use crate::ir::host::Host;
use crate::ir::kernel::{Entry, Kernel};
use crate::ir::term::{Terms, fingerprint};
use crate::limits::{Limit, MOST_COMPARED_INSTANCES, MOST_RELAXATIONS};
use crate::solve::{HostMemo, Subject};
use crate::source::{Loc, Span};

#[derive(Clone, Debug, Default)]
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
    pub assurances: Assurances,
    pub outputs: Vec<Arc<Outputs>>,
    /// Of one unit, for its repairs.
    pub(super) branching: Branching,
    /// The text of `--dump ir`.
    pub dump: String,
    /// The functions that some launch reaches, by name.
    pub(super) launched: FxHashSet<Span>,
}

/// Decides which of a pass's kernels are played.
pub(super) struct Examiner<'e> {
    pub earlier: &'e [&'e Runs],
    pub settings: u64,
    /// What this pass adds to the earlier ones.
    pub runs: Runs,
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
        self.assurances.merge(other.assurances);
        self.outputs.extend(other.outputs);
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
        examiner: &mut Examiner,
    ) {
        let (host_memo, targets) = (HostMemo::default(), input.targets);
        let mut compared: FxHashMap<Option<Loc>, usize> = FxHashMap::default();
        for (position, kernel) in traces.iter().enumerate().take_while(|_| !(input.is_abandoned)()) {
            let subject = Subject::new(terms, (kernel, host), targets, &host_memo);
            let known = (self.divergences.len(), self.memory.races.len(), self.reliances.len());
            if let Some(limit) = examiner.examine(&subject, self) {
                subject.undecided(Rules::KERNEL, Cause::Limit(limit), kernel.launched_at);
                self.mismatches.extend(width::shape_fault(&subject));
            } else {
                self.numbers.examine(&subject, host);
                self.memory.examine_variables(&subject);
            }
            let (divergences, races) = (&self.divergences[known.0..], &self.memory.races[known.1..]);
            self.assurances.examine(&subject, divergences, races);
            self.branching.examine(&subject, divergences, races, &self.reliances[known.2..]);
            let is_faulty = known != (self.divergences.len(), self.memory.races.len(), self.reliances.len());
            // An edit moves every place, and leaves the order of a root's launches.
            let key = fingerprint((terms.stack(kernel.call).last().map(|root| terms[root].callee), position));
            let alike = compared.entry(kernel.accesses.last().map(|access| access.loc)).or_default();
            let is_wanted = input.tries_repairs && is_faulty && *alike < MOST_COMPARED_INSTANCES;
            if (is_wanted || input.repaired.is_some_and(|kernels| kernels.contains(&key))) && !kernel.is_repeat {
                *alike += usize::from(is_faulty);
                // With a budget of its own, so that no check has less than in a plain run.
                let subject = Subject::new(terms, (kernel, host), targets, &host_memo);
                self.outputs.extend(Outputs::of(&subject, key).into_iter().map(Arc::new));
            }
            self.requirements
                .extend(width::requirement(&subject, &input.trivia.per_back_end).filter(|_| !kernel.is_repeat));
            self.shapes.examine(&subject, host);
        }
        self.numbers.examine_host(terms);
        let run_of = |at: usize| Subject::new(terms, (&traces[at], host), targets, &host_memo).any_run(traces[at].root);
        self.queues.examine(terms, host, traces, &run_of);
    }

    fn fault_count(&self) -> usize {
        self.divergences.len()
            + self.disagreements.len()
            + self.reliances.len()
            + self.mismatches.len()
            + self.memory.count()
    }

    fn examine(&mut self, subject: &Subject) {
        self.divergences.extend(convergence::divergences(subject));
        self.disagreements.extend(convergence::disagreements(subject));
        self.memory.examine(subject);
        let findings = width::examine(subject);
        self.reliances.extend(findings.reliance);
        self.mismatches.extend(findings.mismatches);
    }
}

impl Examiner<'_> {
    /// Runs the checks that play a kernel, unless their answer is known. Gives the limit if the kernel has had its share.
    fn examine(&mut self, subject: &Subject, kernels: &mut Kernels) -> Option<&'static Limit> {
        let kernel = subject.kernel;
        if kernel.is_repeat || kernel.layout.is_hierarchical {
            return None;
        }
        let likeness = likeness(subject.terms, kernel, subject.host).map(|hash| fingerprint((hash, self.settings)));
        let runs = || self.earlier.iter().copied().chain([&self.runs]);
        if let Some(undecided) = likeness.and_then(|key| runs().find_map(|runs| runs.faultless.get(&key))) {
            undecided.iter().for_each(|it| subject.undecided(it.rules, it.cause, it.loc));
            return None;
        }
        let wasted: u64 = runs().filter_map(|runs| runs.wasted.get(&kernel.function)).sum();
        let family = if let Entry::Launch { family, .. } = kernel.entry { Some(family) } else { None };
        let cost: u64 = runs().filter_map(|runs| runs.values.get(&family?)).sum();
        let passed = [(cost, Limit::INSTANCES_VALUES), (wasted, Limit::UNDECIDED_VALUES)];
        if let Some((_, limit)) = passed.into_iter().find(|(spent, limit)| *spent >= limit.value) {
            return Some(limit);
        }
        let (known, faults) = (kernel.ledger.entries(), kernels.fault_count());
        kernels.examine(subject);
        let spent = subject.spent() + examine_relaxed(subject, kernels.fault_count() - faults, MOST_RELAXATIONS);
        let mut undecided = kernel.ledger.entries();
        undecided.retain(|entry| !known.contains(entry));
        if let Some(family) = family {
            *self.runs.values.entry(family).or_default() += spent;
        }
        if !undecided.is_empty() {
            *self.runs.wasted.entry(kernel.function).or_default() += spent;
        }
        self.runs.faultless.extend(likeness.filter(|_| kernels.fault_count() == faults).map(|key| (key, undecided)));
        None
    }
}

/// Decides the checks for which no input was found, if they find no more than `faults` on inputs that break the host's
/// tests. Most such launches are of an instance that the host never picks. Gives the values that this cost.
fn examine_relaxed(subject: &Subject, faults: usize, rounds: u32) -> u64 {
    let ledger = &subject.kernel.ledger;
    let is_open = rounds > 0 && ledger.entries().iter().any(|entry| entry.cause == Cause::NoValidInput);
    let Some(relaxed) = is_open.then(|| subject.relaxed()).flatten() else { return 0 };
    let (open, mut found) = (ledger.reopen(Cause::NoValidInput), Kernels::default());
    found.examine(&relaxed);
    if found.fault_count() > faults {
        open.into_iter().for_each(|entry| ledger.record(entry.rules, entry.cause, entry.loc));
        return relaxed.spent();
    }
    relaxed.spent() + examine_relaxed(&relaxed, faults, rounds - 1)
}
