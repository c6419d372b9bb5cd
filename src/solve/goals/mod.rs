//! Solving guards: moving inputs, work-groups and iterations until some terms have the values that are wanted.
//!
//! One input moves at a time, to the nearest value that ranges and congruences allow. Every move is then checked by
//! evaluation, so a solution is always a real one, though a hard problem may get none.

mod cone;
mod preimage;
#[cfg(test)]
mod tests;
mod values;

use std::rc::Rc;

pub use self::cone::{Cone, Cones};
use self::preimage::Inverse;
pub use self::values::Values;
use super::Leaf;
use crate::ir::term::{Term, Terms};
use crate::limits::{INVERTED_TERMS, MOST_MOVED, MOST_MOVES};

/// What is tried where an operation has no inverse: early iterations, and the usual sizes.
const LANDMARKS: [i64; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 16, 32, 64, 256, 1024];
/// The values of an input: sizes, counts and modes.
pub const LARGEST_INPUT: i64 = 1 << 30;

/// A term must have one of some values for one member of the work-group.
#[derive(Clone, Debug)]
pub struct Goal {
    pub term: Term,
    pub wanted: Values,
    pub member: usize,
}

impl Goal {
    pub fn test((term, truth): (Term, bool), member: usize) -> Goal {
        Goal { term, wanted: Values::truth(truth), member }
    }

    fn is_met(&self, assignment: &mut impl Assignment) -> bool {
        assignment.value(self.term, self.member).is_some_and(|value| self.wanted.contains(value))
    }
}

/// Values for the inputs, which the solver changes.
pub trait Assignment {
    fn value(&mut self, term: Term, member: usize) -> Option<i64>;

    /// An input's present value and the largest that it may be given. `None` if it must stay.
    fn freedom(&self, leaf: Leaf) -> Option<(i64, i64)>;

    fn assign(&mut self, leaf: Leaf, value: i64);

    /// Counts the solver's own work, and says whether it may go on.
    fn spend(&mut self, _values: u64) -> bool {
        true
    }
}

/// A goal, with what it is computed from and the inputs among that which may move.
struct Task<'g> {
    goal: &'g Goal,
    cone: Rc<Cone>,
    leaves: Vec<Leaf>,
}

/// Says whether it met all the goals. If not, the assignment is left at no particular values.
pub fn meet<'g>((terms, cones): (&Terms, &Cones), goals: &'g [Goal], assignment: &mut impl Assignment) -> bool {
    if goals.iter().all(|goal| goal.is_met(assignment)) {
        return true;
    }
    let task = |goal: &'g Goal| {
        let cone = cones.of(terms, goal.term);
        let mut leaves: Vec<Leaf> = cone.told_apart().filter(|&leaf| assignment.freedom(leaf).is_some()).collect();
        // Another iteration or work-group is in the same launch, so it disturbs least.
        leaves.sort_by_key(|leaf| matches!(leaf, Leaf::Symbol(_)));
        leaves.truncate(MOST_MOVED);
        Task { goal, cone, leaves }
    };
    let tasks: Vec<Task> = goals.iter().map(task).collect();
    if !assignment.spend(4 * tasks.iter().map(|task| task.cone.size() as u64).sum::<u64>()) {
        return false;
    }
    let mut made = Vec::new();
    while let Some(unmet) = tasks.iter().find(|task| !task.goal.is_met(assignment)) {
        // An input of 1 is a neutral factor and a true flag, so it lets the others decide.
        let neutral = |leaf: &&Leaf| {
            matches!(leaf, Leaf::Symbol(_))
                && unmet.leaves.len() > 1
                && !made.contains(&(**leaf, 1))
                && assignment.freedom(**leaf).is_some_and(|(now, _)| now != 1)
        };
        let fallback = unmet.leaves.iter().find(neutral).map(|&leaf| (leaf, 1));
        let next = best_move(terms, unmet, &tasks, &made, assignment).or(fallback).filter(|_| assignment.spend(0));
        let Some((leaf, value)) = next.filter(|_| made.len() < MOST_MOVES) else { return false };
        assignment.assign(leaf, value);
        made.push((leaf, value));
    }
    true
}

/// A new move that meets one goal, and leaves as few others unmet as it can.
fn best_move(
    terms: &Terms,
    unmet: &Task,
    tasks: &[Task],
    made: &[(Leaf, i64)],
    assignment: &mut impl Assignment,
) -> Option<(Leaf, i64)> {
    let mut best: Option<(usize, Leaf, i64)> = None;
    for &leaf in &unmet.leaves {
        let (now, largest) = assignment.freedom(leaf)?;
        let (mut allowed, mut is_loose) = (Values::between(0, largest), false);
        let others = tasks.iter().filter(|task| !std::ptr::eq(*task, unmet) && task.leaves.contains(&leaf));
        for task @ Task { goal, .. } in [unmet].into_iter().chain(others) {
            assignment.spend(u64::from(INVERTED_TERMS) * 4).then_some(())?;
            let mut inverse = Inverse::new(terms, assignment, leaf, task);
            let narrower = allowed.and(&inverse.preimage(goal.term, &goal.wanted));
            is_loose |= inverse.is_loose;
            // What this input cannot do for the other goals, another may.
            if !narrower.is_empty() || std::ptr::eq(*goal, unmet.goal) {
                allowed = narrower;
            }
            if allowed.is_empty() {
                break;
            }
        }
        let round = now.clamp(1, LARGEST_INPUT).cast_unsigned().next_power_of_two().cast_signed();
        let landmarks = [round].into_iter().chain(LANDMARKS).filter(|_| is_loose);
        let mut tried = vec![now];
        // A size of 0 is the last resort, since it so often means that nothing runs.
        let positive = allowed.and(&Values::from(1)).nearest(now);
        for value in
            positive.into_iter().chain([now].into_iter().chain(landmarks).filter_map(|near| allowed.nearest(near)))
        {
            if tried.contains(&value) || made.contains(&(leaf, value)) {
                continue;
            }
            tried.push(value);
            assignment.assign(leaf, value);
            if unmet.goal.is_met(assignment) {
                let left = tasks.iter().filter(|task| !task.goal.is_met(assignment)).count();
                if left == 0 {
                    return Some((leaf, value));
                } else if best.is_none_or(|(least, ..)| left < least) {
                    best = Some((left, leaf, value));
                }
            }
        }
        if tried.len() > 1 {
            assignment.assign(leaf, now);
        }
    }
    best.map(|(_, leaf, value)| (leaf, value))
}
