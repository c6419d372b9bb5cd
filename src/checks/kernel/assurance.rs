//! Answers to the questions that SYCLomatic's comments put to a reviewer.

use std::collections::BTreeMap;

use super::context::{group_size, own_loops};
use super::convergence::Divergence;
use super::memory::Race;
use crate::api::diagnostics::Question;
use crate::coverage::Rules;
use crate::ir::kernel::{Access, Entry};
use crate::ir::term::Scope;
use crate::solve::Subject;
use crate::source::Span;

/// Whether all is well, for each place at which a launched kernel was asked.
#[derive(Clone, Debug, Default)]
pub struct Assurances(BTreeMap<(Question, Span), bool>);

impl Assurances {
    pub fn merge(&mut self, other: Assurances) {
        other.0.into_iter().for_each(|((question, place), is_well)| self.add(question, place, is_well));
    }

    fn add(&mut self, question: Question, place: Span, is_well: bool) {
        *self.0.entry((question, place)).or_insert(true) &= is_well;
    }

    /// After the kernel's checks, with what they found.
    pub fn examine(&mut self, subject: &Subject, divergences: &[Divergence], races: &[Race]) {
        let kernel = subject.kernel;
        let Entry::Launch { call, .. } = kernel.entry else { return };
        let least = subject.targets.0.iter().map(|device| device.largest_work_group).min().unwrap_or(0);

        self.add(Question::GroupFits, call.site, group_size(subject).is_some_and(|size| size <= least));
        if kernel.is_repeat {
            return;
        }
        let open = kernel.ledger.entries().iter().fold(Rules::NONE, |all, entry| all | entry.rules);
        for collective in &kernel.collectives {
            let is_split = divergences.iter().any(|found| found.site.loc == collective.loc);
            let is_decided = collective.scope != Scope::Partial && !open.intersects(Rules::DIVERGENT_COLLECTIVE);
            self.add(Question::AllArrive, collective.loc.site, is_decided && !is_split);
        }
        let is_global = |access: &Access| subject.terms[access.address].block.is_none();
        let global = kernel.accesses.iter().position(is_global).zip(kernel.accesses.iter().rposition(is_global));
        let is_strong = !open.intersects(Rules::WEAK_FENCE) && races.iter().all(|race| race.weak_barrier.is_none());
        for sync in kernel.syncs.iter().filter(|sync| sync.waits == Some(Scope::WorkGroup)) {
            self.add(Question::FenceSuffices, sync.model.declared.site, is_strong);
            // One kernel that needs the whole fence is reason enough to keep it.
            let outermost = |id| own_loops(subject, id).last();
            let is_repeated = outermost(sync.in_loop).is_some_and(|id| {
                kernel.accesses.iter().any(|access| is_global(access) && outermost(access.in_loop) == Some(id))
            });
            if is_repeated || global.is_some_and(|(first, last)| (first + 1..=last).contains(&sync.position)) {
                self.add(Question::UsesGlobalMemory, sync.model.declared.site, true);
            }
        }
    }

    /// Whether the question was put in this code, and all is well.
    pub fn settle(&self, question: Question, code: Span) -> bool {
        let from = |start| (question, Span { start, end: 0, ..code });
        let mut answers = self.0.range(from(code.start)..from(code.end)).peekable();
        answers.peek().is_some() && answers.all(|(_, is_well)| *is_well)
    }
}
