//! Runs the checks on the instances of one kernel, and decides which of those are played.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::kernels::Kernels;
use super::reuse::Runs;
use crate::api::devices::Targets;
use crate::checks::Input;
use crate::checks::kernel::outputs::Outputs;
use crate::checks::kernel::width;
use crate::coverage::{Cause, Rules};
use crate::ir::canon::likeness;
use crate::ir::host::Host;
use crate::ir::kernel::{Entry, Kernel};
use crate::ir::term::{Terms, fingerprint};
use crate::limits::{Limit, MOST_COMPARED_INSTANCES, MOST_RELAXATIONS};
use crate::solve::{HostMemo, Subject};
use crate::source::{Loc, Span};

/// What the run of one root gave.
pub type Root<'r> = (&'r Terms, &'r [Kernel], &'r Host);

/// The part of an [`Input`] that the checks of kernels read, on any thread.
#[derive(Clone, Copy)]
pub struct Brief<'b> {
    pub targets: &'b Targets,
    pub is_abandoned: &'b (dyn Fn() -> bool + Sync),
    tries_repairs: bool,
    repaired: Option<&'b FxHashSet<u64>>,
    per_back_end: &'b [Span],
    /// A hash of all that a run depends on besides the code.
    pub settings: u64,
}

impl<'b> Brief<'b> {
    pub fn of(input: &Input<'b>, is_program: bool) -> Brief<'b> {
        let Input { targets, is_abandoned, tries_repairs, repaired, trivia, .. } = *input;
        let (names, declared) = (Vec::from_iter(targets.0.iter().map(|it| it.name)), format!("{:?}", input.declared));
        let settings = fingerprint((names, declared, input.default_sub_group_size, input.fast_math, is_program));
        Brief { targets, is_abandoned, tries_repairs, repaired, per_back_end: &trivia.per_back_end, settings }
    }
}

pub struct Examiner<'e> {
    pub root: Root<'e>,
    pub brief: Brief<'e>,
    pub earlier: &'e [&'e Runs],
    /// What these instances add to those.
    pub runs: Runs,
    pub host_memo: &'e HostMemo,
    /// By their last access: how many faulty instances have had their outputs worked out.
    pub compared: FxHashMap<Option<Loc>, usize>,
}

impl Examiner<'_> {
    /// What the checks find in the trace at a position.
    pub fn instance(&mut self, position: usize) -> Kernels {
        let Examiner { root: (terms, traces, host), brief, host_memo, .. } = *self;
        let (kernel, mut found) = (&traces[position], Kernels::default());
        let subject = Subject::new(terms, (kernel, host), brief.targets, host_memo);
        if let Some(limit) = self.play(&subject, &mut found) {
            subject.undecided(Rules::KERNEL, Cause::Limit(limit), kernel.launched_at);
            found.mismatches.extend(width::shape_fault(&subject));
        } else {
            found.numbers.examine(&subject, host);
            found.memory.examine_variables(&subject);
        }
        found.assurances.examine(&subject, &found.divergences, &found.memory.races);
        let is_faulty = !(found.divergences.is_empty() && found.memory.races.is_empty() && found.reliances.is_empty());
        // An edit moves every place, and leaves the order of a root's launches.
        let key = fingerprint((terms.stack(kernel.call).last().map(|root| terms[root].callee), position));
        let alike = self.compared.entry(kernel.accesses.last().map(|access| access.loc)).or_default();
        let is_wanted = brief.tries_repairs && is_faulty && *alike < MOST_COMPARED_INSTANCES;
        if (is_wanted || brief.repaired.is_some_and(|kernels| kernels.contains(&key))) && !kernel.is_repeat {
            *alike += usize::from(is_faulty);
            // With a budget of its own, so that no check has less than in a plain run.
            let subject = Subject::new(terms, (kernel, host), brief.targets, host_memo);
            found.outputs.extend(Outputs::of(&subject, key).into_iter().map(Arc::new));
        }
        found.requirements.extend(width::requirement(&subject, brief.per_back_end).filter(|_| !kernel.is_repeat));
        found.shapes.examine(&subject, host);
        found
    }

    /// Runs the checks that play a kernel, unless their answer is known. Gives the limit if the kernel has had its share.
    fn play(&mut self, subject: &Subject, kernels: &mut Kernels) -> Option<&'static Limit> {
        let kernel = subject.kernel;
        if kernel.is_repeat || kernel.layout.is_hierarchical {
            return None;
        }
        let likeness =
            likeness(subject.terms, kernel, subject.host).map(|hash| fingerprint((hash, self.brief.settings)));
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
        let known = FxHashSet::from_iter(kernel.ledger.entries());
        kernels.examine(subject);
        let spent = subject.spent() + examine_relaxed(subject, kernels.fault_count(), MOST_RELAXATIONS);
        let mut undecided = kernel.ledger.entries();
        undecided.retain(|entry| !known.contains(entry));
        if let Some(family) = family {
            *self.runs.values.entry(family).or_default() += spent;
        }
        if !undecided.is_empty() {
            *self.runs.wasted.entry(kernel.function).or_default() += spent;
        }
        self.runs.faultless.extend(likeness.filter(|_| kernels.fault_count() == 0).map(|key| (key, undecided)));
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
