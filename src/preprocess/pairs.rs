//! Features that change the same kernel. A fault may need both: one adds an early exit, the other a barrier.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::assumptions::Assumptions;
use super::condition::Condition;
use super::goals::Goal;
use super::survey::MarkKind;
use crate::source::Span;

/// Two branches to activate together.
pub struct Pair {
    pub requirement: Rc<Condition>,
    /// Under which the first was analysed alone.
    pub start: Assumptions,
    /// The directive of the second.
    pub site: Span,
}

/// The pairs of branches in one device function with a collective, which were analysed only apart.
pub fn among(goals: &[Goal], analysed: &[Assumptions]) -> VecDeque<Pair> {
    let alone = |goal: &Goal| analysed.iter().position(|assumptions| assumptions.satisfy(&goal.requirement));
    let mut by_function: BTreeMap<_, Vec<(&Goal, usize)>> = BTreeMap::new();
    let mut by_group: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (goal, configuration) in goals.iter().filter_map(|goal| Some((goal, alone(goal)?))) {
        let (file, span) = (&goal.branch.file, goal.branch.span);
        by_group.entry((&file.path, goal.branch.group.start)).or_default().push(configuration);
        if let Some(body) = file.survey.device_body(span.start)
            && file.survey.marks(body.clone()).iter().any(|mark| mark.kind == MarkKind::Collective)
        {
            by_function.entry((&file.path, body.start)).or_default().push((goal, configuration));
        }
    }
    // Features that are the branches of one `#if` somewhere are meant as alternatives everywhere.
    let are_alternatives = |a, b| by_group.values().any(|group| group.contains(&a) && group.contains(&b));
    let mut pairs = VecDeque::new();
    for mut branches in by_function.into_values() {
        branches.sort_by_key(|&(goal, configuration)| (configuration, goal.branch.span.start));
        branches.dedup_by_key(|&mut (_, configuration)| configuration);
        for (at, &(first, one)) in branches.iter().enumerate() {
            for &(second, _) in branches[at + 1..].iter().filter(|&&(_, other)| !are_alternatives(one, other)) {
                let requirement = Condition::both(&first.requirement, &second.requirement);
                pairs.push_back(Pair { requirement, start: analysed[one].clone(), site: second.branch.directive() });
            }
        }
    }
    pairs
}
