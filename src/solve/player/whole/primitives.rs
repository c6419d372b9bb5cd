//! What the members of a work-group ask and do together: ids, shuffles, votes and atomics.

use super::Rounder;
use super::launches::{LARGEST_GROUP, coordinate};
use super::machine::{Machine, Outcome, doubts_of};
use super::memory::Cell;
use crate::api::model::{Primitive, Update, query};
use crate::ir::term::{Term, Type, exact};
use crate::solve::Lanes;
use crate::solve::player::Doubt;
use crate::solve::player::value::{Value, same, union};
use crate::syntax::ast::BinaryOp;

impl Machine<'_> {
    pub fn in_kernel(&mut self, primitive: Primitive, at: usize, active: &Value, args: &[Value]) -> Outcome<Value> {
        let lanes = self.lanes();
        self.spent += if primitive == Primitive::Query { 8 } else { 3 * lanes as u64 };
        Ok(match primitive {
            Primitive::Query => self.query(args[0].int(0) as usize),
            Primitive::Atomic => self.atomic(at, active, args)?,
            Primitive::Shuffle => {
                let source =
                    |lane: usize| usize::try_from(args[1].int(lane)).ok().filter(|&it| it < lanes && active.holds(it));
                let taint = |lane| match source(lane) {
                    Some(source) => (args[0].doubt(source) | active.doubt(source)).bits().into(),
                    None if active.holds(lane) => Doubt::UNWRITTEN.bits().into(),
                    None => 0,
                };
                let taints = union(&Lanes::whole((0..lanes).map(taint)), &args[1].taints);
                Value {
                    lanes: Lanes::whole((0..lanes).map(|lane| source(lane).map_or(0, |it| args[0].int(it)))),
                    taints,
                }
            }
            _ => {
                let width = args[1].int(0).clamp(1, LARGEST_GROUP) as usize;
                let vote = |start: usize| {
                    (start..lanes.min(start + width)).fold((0i64, Doubt::empty()), |(all, doubt), lane| {
                        let one = if primitive == Primitive::Ballot { 1 << ((lane - start) % 64) } else { 1 };
                        let (is_active, doubt) = (active.holds(lane), doubt | active.doubt(lane));
                        if is_active {
                            (all.wrapping_add(one * i64::from(args[0].holds(lane))), doubt | args[0].doubt(lane))
                        } else {
                            (all, doubt)
                        }
                    })
                };
                let votes: Vec<(i64, Doubt)> = (0..lanes).step_by(width).map(vote).collect();
                let spread =
                    |pick: fn((i64, Doubt)) -> i64| Lanes::whole((0..lanes).map(|lane| pick(votes[lane / width])));
                Value { lanes: spread(|(all, _)| all), taints: spread(|(_, doubt)| doubt.bits().into()) }
            }
        })
    }

    fn query(&mut self, what: usize) -> Value {
        if what == query::DEFAULT_SUB_GROUP_SIZE {
            self.run.uses_sub_groups = true;
            return Value::exact(same(self.trial.sub_group_size));
        }
        let Some(running) = &self.running else {
            return Value::exact(same((what != query::LINEAR_LOCAL_ID).into())).doubted(Doubt::UNMODELLED);
        };
        Value::exact(match what {
            query::LOCAL_ID..query::GROUP_ID => running.ids[what - query::LOCAL_ID].clone(),
            query::GROUP_ID..query::LOCAL_RANGE => {
                same(coordinate(running.played.last().copied().unwrap_or(0), running.groups, what - query::GROUP_ID))
            }
            query::LOCAL_RANGE..query::GROUP_RANGE => same(running.local[what - query::LOCAL_RANGE]),
            query::GROUP_RANGE..query::LINEAR_LOCAL_ID => same(running.groups[what - query::GROUP_RANGE]),
            query::LINEAR_LOCAL_ID => running.ids[3].clone(),
            query::SUB_GROUP_SIZE => {
                let pin = self.program.launches[running.launch].pin.filter(|&size| size > 0);
                self.run.uses_sub_groups |= pin.is_none();
                same(pin.unwrap_or(self.trial.sub_group_size))
            }
            query::DYNAMIC_MEMORY => same(running.dynamic_memory),
            _ => return Value::exact(same(0)).doubted(Doubt::UNWRITTEN),
        })
    }

    fn atomic(&mut self, at: usize, active: &Value, args: &[Value]) -> Outcome<Value> {
        let [operation, address, operand, expected] = args else { return Ok(Value::exact(same(0))) };
        let ty = self.program.effects[at].result.map_or(Type::INT, Term::ty);
        let (update, size) = (Update::NUMBERED[operation.int(0) as usize % Update::NUMBERED.len()], exact::size(ty));
        let (mut olds, rounder) = (vec![(0, 0); self.lanes()], Rounder(self.trial.rounding));
        self.spent += 12 * self.lanes() as u64;
        for lane in self.order() {
            if !active.holds(lane) {
                self.perhaps_write(at, (address, size), doubts_of(active, lane), lane);
                continue;
            }
            let (old, doubt) = self.read_as(address.int(lane), ty, lane);
            let known = (doubt - Doubt::DEVICE) | address.doubt(lane);
            let new = updated(update, (ty, rounder), old, (operand.int(lane), expected.int(lane)));
            let kept = if update == Update::Exchange { Doubt::empty() } else { known };
            let doubt = kept | active.doubt(lane) | operand.doubt(lane) | expected.doubt(lane);
            self.write(
                at,
                (address.int(lane), doubts_of(address, lane)),
                (size, lane),
                Cell::new(exact::encode(new, ty), doubt, at),
            )?;
            olds[lane] = (old, known.bits().into());
        }
        self.check_pages(at)?;
        Ok(Value { lanes: Lanes::whole(olds.iter().map(|it| it.0)), taints: Lanes::whole(olds.iter().map(|it| it.1)) })
    }
}

fn updated(update: Update, (ty, rounder): (Type, Rounder), old: i64, (operand, expected): (i64, i64)) -> i64 {
    let apply = |op| rounder.binary(op, ty, old, operand);
    match update {
        Update::Add => apply(BinaryOp::Add),
        Update::Subtract => apply(BinaryOp::Sub),
        Update::Multiply => apply(BinaryOp::Mul),
        Update::And => apply(BinaryOp::BitAnd),
        Update::Or => apply(BinaryOp::BitOr),
        Update::Xor => apply(BinaryOp::BitXor),
        Update::Min if apply(BinaryOp::Gt) != 0 => operand,
        Update::Max if apply(BinaryOp::Lt) != 0 => operand,
        Update::CompareExchange if old == expected => operand,
        Update::Min | Update::Max | Update::CompareExchange => old,
        Update::Exchange => operand,
        Update::Increment if old >= operand => 0,
        Update::Increment => old + 1,
        Update::Decrement if old == 0 || old > operand => operand,
        Update::Decrement => old - 1,
    }
}
