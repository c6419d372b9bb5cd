//! The facts that the checks find in traces.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::examiner::{Brief, Examiner, Root};
use super::group_by;
use super::reuse::Runs;
use crate::checks::host::Queues;
use crate::checks::kernel::arithmetic::Numbers;
use crate::checks::kernel::assurance::Assurances;
use crate::checks::kernel::branching::Branching;
use crate::checks::kernel::convergence::{self, Disagreement, Divergence};
use crate::checks::kernel::launch::Shapes;
use crate::checks::kernel::memory::Hazards;
use crate::checks::kernel::outputs::Outputs;
use crate::checks::kernel::width::{self, Mismatch, Reliance, Requirement};
use crate::ir::kernel::Entry;
use crate::solve::{HostMemo, Subject};
use crate::source::Span;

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

    /// Different kernels are examined side by side. The instances of one take turns, as each may spare the next its work.
    pub(super) fn examine_root(&mut self, root: Root, brief: Brief, (earlier, runs): (&[&Runs], &mut Runs)) {
        let (terms, traces, host) = root;
        let positions = Vec::from_iter(0..traces.len());
        let kernels = group_by(&positions, |&at| traces[at].function);
        let earlier = &[earlier, &[&*runs]].concat();
        let examine = |instances: Vec<&usize>| {
            let (runs, host_memo, compared) = Default::default();
            let mut examiner = Examiner { root, brief, earlier, runs, host_memo: &host_memo, compared };
            let instances = instances.into_iter().take_while(|_| !(brief.is_abandoned)());
            (instances.map(|&at| (at, Box::new(examiner.instance(at)))).collect(), examiner.runs)
        };
        let (found, new): (Vec<Vec<_>>, Vec<Runs>) = kernels.into_par_iter().with_max_len(1).map(examine).unzip();
        new.into_iter().for_each(|new| runs.merge(new));
        let (mut found, host_memo) = (Vec::from_iter(found.into_iter().flatten()), HostMemo::default());
        let subject = |at: usize| Subject::new(terms, (&traces[at], host), brief.targets, &host_memo);
        found.sort_unstable_by_key(|&(position, _)| position);
        for (position, found) in found {
            self.branching.examine(&subject(position), &found.divergences, &found.memory.races, &found.reliances);
            self.merge(*found);
        }
        self.numbers.examine_host(terms);
        self.queues.examine(terms, host, traces, &|at| subject(at).any_run(traces[at].root));
    }

    pub(super) fn fault_count(&self) -> usize {
        self.divergences.len()
            + self.disagreements.len()
            + self.reliances.len()
            + self.mismatches.len()
            + self.memory.examined_count()
    }

    pub(super) fn examine(&mut self, subject: &Subject) {
        self.divergences.extend(convergence::divergences(subject));
        self.disagreements.extend(convergence::disagreements(subject));
        self.memory.examine(subject);
        let findings = width::examine(subject);
        self.reliances.extend(findings.reliance);
        self.mismatches.extend(findings.mismatches);
    }
}
