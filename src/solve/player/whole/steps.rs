//! Plays a whole program's steps and loops.

use smallvec::SmallVec;

use super::machine::{Machine, Outcome};
use super::{End, Staged, Step};
use crate::limits::{ALONE_ITERATIONS, SAMPLED_ITERATIONS, SAMPLED_REPEATS};
use crate::solve::player::run::Player;
use crate::solve::player::slice::Slot;
use crate::solve::player::value::{Value, same, union};
use crate::solve::player::{Doubt, Observer};
use crate::syntax::ast::BinaryOp;

/// The cost of a step that nobody takes, and of going round a loop.
const STEP: u64 = 6;
const LAP: u64 = 48;
/// A loop is examined for a way out after so many iterations.
const SUSPECT: u64 = 256;

impl<'s, O: Observer<'s>> Player<'s, '_, '_, O> {
    pub(super) fn perform(&mut self, staged: &Staged, body: usize, machine: &mut Machine) -> Outcome<()> {
        let mut is_nobodys = None;
        for step in &staged.bodies[body].steps {
            let operation = match step {
                Step::Do(operation) if is_nobodys == Some(operation.active) => continue,
                Step::Do(operation) => operation,
                &Step::Loop(number) => {
                    let is_over_groups = machine.running.as_ref().is_some_and(|running| running.played.is_empty());
                    match self.play_loop(staged, number, machine) {
                        Err(end) if is_over_groups && machine.is_alone() => machine.abandon(end),
                        outcome => outcome?,
                    }
                    continue;
                }
            };
            self.spent += STEP;
            let active = self.value(operation.active);
            if active.lanes.never() && (active.doubts() - Doubt::DEVICE).is_empty() {
                is_nobodys = Some(operation.active);
                continue;
            }
            let mut perform = |args: &[Value], this: &mut Self| {
                machine.spent = this.spent;
                let result = machine.perform(operation.effect, &active, args);
                this.spent = machine.spent;
                result
            };
            let result = match operation.args[..] {
                [only] => perform(&[self.value(only)], self),
                [first, second] => perform(&[self.value(first), self.value(second)], self),
                ref all => perform(&all.iter().map(|&arg| self.value(arg)).collect::<SmallVec<[Value; 4]>>(), self),
            };
            if let Some((slot, result)) = operation.result.zip(result?) {
                self.set(slot, result);
            }
        }
        Ok(())
    }

    /// What a loop that nobody entered leaves.
    pub(in crate::solve::player) fn on_entry(&mut self, number: usize, inner: Slot) -> Value {
        let firsts: Vec<Value> = self.script.loops[number].recurrences.iter().map(|it| self.value(it.first)).collect();
        self.begin_iteration(number, &Value::exact(same(0)), &firsts);
        self.value(inner)
    }

    fn play_loop(&mut self, staged: &Staged, number: usize, machine: &mut Machine) -> Outcome<()> {
        let (repeat, body) = (&self.script.loops[number], &staged.bodies[number]);
        let (entry, header) = (self.value(repeat.entry), machine.program.terms[repeat.id].header);
        if body.acts {
            machine.lose_control(entry.doubts(), header)?;
        }
        if entry.lanes.never() {
            return Ok(());
        }
        let mut variables: Vec<Value> = repeat.recurrences.iter().map(|it| self.value(it.first)).collect();
        let mut next = Vec::with_capacity(variables.len());
        let (mut alive, mut running) = (Value::exact(same(1)), same(1));
        let mut exits: Vec<Option<Value>> = vec![None; repeat.exits.len()];
        let (stretch, mut start) = (machine.begin_loop(body.launches), self.spent);
        for lap in 1u64.. {
            self.begin_iteration(number, &alive, &variables);
            self.perform(staged, number, machine)?;
            let mut stays = self.value(repeat.stays);
            if lap == 1 {
                stays.lanes = stays.lanes.combine(BinaryOp::And, &entry.lanes);
            }
            if !stays.is_exact() {
                let present = running.combine(BinaryOp::And, &entry.lanes);
                stays.taints = stays.taints.zip_to_whole(&present, |taint, present| taint.int() * present.int());
                if body.acts {
                    machine.lose_control(stays.doubts(), header)?;
                }
            }
            let is_cut = machine.is_sampling_host()
                && if body.launches {
                    lap >= SAMPLED_REPEATS || machine.is_alone()
                } else {
                    machine.count_lap() > if machine.is_alone() { ALONE_ITERATIONS } else { SAMPLED_ITERATIONS }
                };
            let mut staying = if is_cut { same(0) } else { running.combine(BinaryOp::And, &stays.lanes) };
            if !staying.never() && header.site.file != machine.program.model_file && machine.cuts_kernel_loop(lap) {
                staying = same(0);
            }
            alive = Value { lanes: staying.clone(), taints: union(&alive.taints, &stays.taints) };
            if !repeat.exits.is_empty() {
                self.leave(repeat, &mut exits, &running.combine(BinaryOp::Ne, &staying), &alive.taints);
            }
            self.spent += LAP + staying.count() as u64;
            machine.was_cut |= is_cut && !stays.lanes.never();
            running = staying;
            if running.never() {
                break;
            }
            next.extend(repeat.recurrences.iter().map(|it| self.value(it.next)));
            if lap == SUSPECT
                && alive.is_exact()
                && !machine.is_alone_on_host()
                && self.is_endless(machine.program, number, &running, (&variables, &next))
            {
                return Err(End::Endless(header, machine.running_launch()));
            }
            machine.check_fuel(self.spent, header)?;
            // The first iteration also pays for what the others only use.
            if lap == 1 {
                start = self.spent;
            } else if lap.is_power_of_two()
                && let Some(laps) = machine.affordable_laps(lap - 1, self.spent - start)
                && self.outlasts(machine.program, number, (&running, laps), (&variables, &next))
            {
                machine.check_fuel(u64::MAX, header)?;
            }
            std::mem::swap(&mut variables, &mut next);
            next.clear();
        }
        if stretch {
            machine.end_stretch();
        }
        for (&(slot, _), value) in repeat.exits.iter().zip(exits) {
            value.into_iter().for_each(|value| self.set(slot, value));
        }
        Ok(())
    }
}
