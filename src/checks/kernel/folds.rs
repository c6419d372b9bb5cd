//! The loops of shuffles that may fold a whole sub-group, of whatever size, with no change to what their kernels compute.

use rustc_hash::FxHashMap;

use super::width::{Assumption, Note, Reliance, ladder_length};
use crate::ir::kernel::{Access, Update};
use crate::ir::term::{Deps, LoopId, Op, Query, Term};
use crate::solve::Subject;
use crate::source::Span;

/// By the loop's header: the atomics that gather its results, or `None` if some kernel needs its 32 lanes.
#[derive(Clone, Debug, Default)]
pub struct Folds(FxHashMap<Span, Option<Vec<Update>>>);

impl Folds {
    /// Each may fold the sub-group if its operator is that of its atomics.
    pub fn whole(&self) -> impl Iterator<Item = (Span, &[Update])> {
        self.0.iter().filter_map(|(header, updates)| Some((*header, updates.as_deref()?)))
    }

    pub fn examine(&mut self, subject: &Subject, reliances: &[Reliance]) {
        let Subject { terms, kernel, .. } = *subject;
        let evidence = || reliances.iter().flat_map(|reliance| &reliance.evidence);
        let is_alone = subject.pinned().is_none()
            && evidence().all(|found| found.assumption.is_of_fold() && found.width == 32)
            && !evidence().flat_map(|found| &found.notes).any(|note| matches!(note, Note::Arithmetic(_)));
        let shuffles = kernel.sub_group_collectives().filter(|collective| collective.exchange.is_shuffle());
        for (shuffle, id) in shuffles.filter_map(|shuffle| Some((shuffle, shuffle.in_loop?))) {
            let header = terms[id].header;
            let is_whole = is_alone
                && evidence().any(|found| found.assumption == Assumption::Reach && found.at == header)
                && ladder_length(subject, &[shuffle]) == Some(32);
            let own = is_whole.then(|| gatherers(subject, id, shuffle.operand)).flatten();
            let all = self.0.entry(header.site).or_insert(Some(Vec::new()));
            *all = all.take().zip(own).map(|(all, own)| [all, own].concat());
        }
    }
}

/// Either the sub-group's own ids and size share out the work, so that any size folds the same values; or the result
/// only goes, as it is, into atomics, so that it does not matter which values are folded together.
fn gatherers(subject: &Subject, id: LoopId, operand: Term) -> Option<Vec<Update>> {
    let Subject { terms, kernel, .. } = *subject;
    let tests = |access: &Access| -> Vec<Term> { terms.conditions(access.path, kernel.root).collect() };
    let holds = |roots: Vec<Term>, is_it: &dyn Fn(Op) -> bool| {
        terms.reachable(roots, |_| true).into_iter().any(|term| is_it(terms[term].op))
    };
    let is_result = |op: Op| matches!(op, Op::Exit(own, _) if own == id);
    let steps_by_size = holds(vec![operand], &|op| matches!(op, Op::Query(Query::SubGroupSize | Query::Width)));
    let (mut updates, mut is_shared_out, mut is_gathered) = (Vec::new(), steps_by_size, true);
    for access in &kernel.accesses {
        let (tests, place) = (tests(access), access.address);
        let steering = [&tests[..], &[place]].concat();
        let all = [&steering[..], access.stored.as_slice()].concat();
        if !holds(all.clone(), &is_result) {
            continue;
        }
        is_shared_out &= !holds(all, &|op| matches!(op, Op::Query(Query::LocalId(_))));
        is_gathered &= !holds(steering, &is_result)
            && !terms.depends(place, Deps::VARYING)
            && tests.iter().any(|&test| terms.depends(test, Deps::LANE))
            && access.atomic.and(access.stored).is_some_and(|value| is_result(terms[terms.bare(value)].op));
        updates.extend(access.atomic.map(|atomic| atomic.update));
    }
    if is_shared_out { Some(Vec::new()) } else { is_gathered.then_some(updates) }
}
