//! Tells early that a loop never ends, or will use up a run's fuel.

use super::Exact;
use super::machine::Machine;
use crate::api::model::Primitive;
use crate::ir::program::{Action, WholeProgram};
use crate::solve::Lanes;
use crate::solve::player::Observer;
use crate::solve::player::run::Player;
use crate::solve::player::slice::Code;
use crate::solve::player::value::{Value, same};
use crate::syntax::ast::BinaryOp;

/// A loop's variables in this iteration and in the next.
type Variables<'v> = (&'v [Value], &'v [Value]);

/// A test with one of these may hold again after it has failed.
const UNSTEADY: [BinaryOp; 5] = [BinaryOp::Eq, BinaryOp::Ne, BinaryOp::Rem, BinaryOp::BitAnd, BinaryOp::BitXor];

impl Machine<'_> {
    /// For a loop that has spent enough in some iterations to judge by, twice as many as the fuel would pay for.
    pub fn affordable_laps(&self, laps: u64, spent: u64) -> Option<i64> {
        let fuel = self.allowance().0;
        // Such loops are cut short anyway.
        let is_cut = self.is_sampling_host() || self.running.as_ref().is_some_and(|it| it.laps.is_some());
        (!is_cut && spent > fuel / 128).then(|| (2 * fuel * laps / spent).cast_signed())
    }
}

impl<'s, O: Observer<'s>> Player<'s, '_, '_, O> {
    /// The positions of the variables that a loop's test follows from, unless it follows from memory too, or through
    /// one of the `barred` operators.
    fn steering(&self, program: &WholeProgram, number: usize, barred: &[BinaryOp]) -> Option<Vec<usize>> {
        let repeat = &self.script.loops[number];
        let (mut pending, mut seen, mut found) = (vec![repeat.stays], Vec::new(), Vec::new());
        while let Some(slot) = pending.pop() {
            let node = &self.script.nodes[slot];
            if node.level != Some(number) || seen.contains(&slot) {
                continue;
            }
            seen.push(slot);
            match node.code {
                Code::Recurrence(..) if let Some(at) = repeat.recurrences.iter().position(|it| it.slot == slot) => {
                    found.push(at);
                    pending.push(repeat.recurrences[at].next);
                }
                Code::Exact(Exact::Result(at))
                    if matches!(program.effects[at].action, Action::Call(Primitive::Query)) => {}
                Code::Exact(Exact::Result(_)) | Code::Exit(..) => return None,
                Code::Exact(Exact::Binary(op, ..)) if barred.contains(&op) => return None,
                code => pending.extend(code.operands().into_iter().flatten()),
            }
        }
        Some(found)
    }

    /// Whether some lane's test follows only from variables that have stopped changing.
    pub(super) fn is_endless(
        &self,
        program: &WholeProgram,
        number: usize,
        running: &Lanes,
        (now, next): Variables,
    ) -> bool {
        let stuck =
            |all: Lanes, at: usize| all.combine(BinaryOp::And, &now[at].lanes.combine(BinaryOp::Eq, &next[at].lanes));
        self.steering(program, number, &[]).is_some_and(|all| !all.into_iter().fold(running.clone(), stuck).never())
    }

    /// Whether a loop that counts in even steps still goes round after so many more. It leaves the iteration spoilt.
    pub(super) fn outlasts(
        &mut self,
        program: &WholeProgram,
        number: usize,
        (running, laps): (&Lanes, i64),
        (now, next): Variables,
    ) -> bool {
        let repeat = &self.script.loops[number];
        let is_result = |code| matches!(code, Code::Exact(Exact::Result(_)));
        let Some(steering) = self.steering(program, number, &UNSTEADY).filter(|it| !it.is_empty()) else {
            return false;
        };
        let after = |at: usize, laps: i64| {
            let step = next[at].lanes.combine(BinaryOp::Sub, &now[at].lanes);
            next[at].lanes.combine(BinaryOp::Add, &step.combine(BinaryOp::Mul, &same(laps)))
        };
        let mut later = next.to_vec();
        steering.iter().for_each(|&at| later[at].lanes = after(at, laps));
        // What the loop has asked of its work-item holds in every iteration.
        let known = (0..self.values.len())
            .filter(|&slot| self.script.nodes[slot].level == Some(number) && is_result(self.script.nodes[slot].code));
        let known: Vec<_> = known.filter_map(|slot| Some((slot, self.values[slot].as_ref()?.1.clone()))).collect();
        self.begin_iteration(number, &Value::exact(running.clone()), &later);
        known.into_iter().for_each(|(slot, value)| self.set(slot, value));
        let mut goes_on = running.combine(BinaryOp::And, &self.value(repeat.stays).lanes);
        for at in steering {
            let is_even = self.value(repeat.recurrences[at].next).lanes.combine(BinaryOp::Eq, &after(at, laps + 1));
            let has_not_wrapped = later[at].lanes.combine(BinaryOp::Ge, &same(0));
            goes_on = goes_on.combine(BinaryOp::And, &is_even).combine(BinaryOp::And, &has_not_wrapped);
        }
        !goes_on.never()
    }
}
