//! Exact operations on all lanes, and other ways of rounding them.
//!
//! What may differ between two right programs is found by playing again with each inexact result moved by an ulp:
//! always up, always down, or either way. A value is moved the same way wherever it is computed.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Data;
use crate::api::model::{Accuracy, Math};
use crate::ir::term::exact::{self, held, real};
use crate::ir::term::{Term, Type, fingerprint};
use crate::sema::Precision;
use crate::solve::Lanes;
use crate::solve::player::run::Player;
use crate::solve::player::slice::Slot;
use crate::solve::player::value::{Value, same, union};
use crate::solve::player::{Doubt, Observer};
use crate::syntax::ast::BinaryOp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exact {
    Binary(BinaryOp, Type, Slot, Slot),
    Convert(Type, Type, Slot),
    /// That of the effect at this position, which is set when the effect is played.
    Result(usize),
    /// With its doubts, and the term that has no model.
    Doubtful(u32, Option<Term>),
    /// A number of the host's that is made up from this key.
    Guess(u64, Type),
    /// An integer of the host's that may be made up from this key if it is zero.
    Size(u64, Slot),
}

impl Exact {
    pub fn operands(self) -> [Option<Slot>; 3] {
        match self {
            Exact::Binary(_, _, a, b) => [Some(a), Some(b), None],
            Exact::Convert(_, _, a) | Exact::Size(_, a) => [Some(a), None, None],
            Exact::Result(_) | Exact::Doubtful(..) | Exact::Guess(..) => [None; 3],
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    #[default]
    Nearest,
    Up,
    Down,
    Either,
}

/// What the player of a whole program knows of its numbers.
pub struct Numbers {
    pub rounder: Rounder,
    pub data: Data,
    /// As in [`Alone`](super::Alone).
    pub sizes: Option<Rc<FxHashSet<u64>>>,
    /// The first term with no model whose value was needed.
    pub unmodelled: Option<Term>,
}

#[derive(Clone, Copy, Default)]
pub struct Rounder(pub Rounding);

impl Rounder {
    fn moved(self, value: f64, ulps: f64, precision: Precision) -> i64 {
        let is_up = self.0 == Rounding::Up || self.0 == Rounding::Either && fingerprint(value.to_bits()) & 64 == 0;
        let step = value.abs() * ulps * exact::epsilon(precision);
        held(if value.is_finite() {
            exact::rounded(if is_up { value + step } else { value - step }, precision)
        } else {
            value
        })
    }

    pub fn binary(self, op: BinaryOp, ty: Type, a: i64, b: i64) -> i64 {
        let nearest = exact::binary(op, ty, a, b);
        let (Type::Float(precision), false) = (ty, self.0 == Rounding::Nearest) else { return nearest };
        let (a, b, result) = (real(a), real(b), real(nearest));
        let is_exact = match op {
            BinaryOp::Add => result - a == b && result - b == a,
            BinaryOp::Sub => a - result == b && result + b == a,
            BinaryOp::Mul => a.mul_add(b, -result) == 0.0,
            BinaryOp::Div => result.mul_add(b, -a) == 0.0,
            _ => true,
        };
        if is_exact { nearest } else { self.moved(result, 1.0, precision) }
    }

    fn convert(self, value: i64, from: Type, to: Type) -> i64 {
        let nearest = exact::convert(value, from, to);
        match to {
            Type::Float(precision) if self.0 != Rounding::Nearest && real(nearest) != exact::magnitude(value, from) => {
                self.moved(real(nearest), 1.0, precision)
            }
            _ => nearest,
        }
    }

    pub fn math(self, math: Math, precision: Precision, [x, y, z]: [f64; 3]) -> i64 {
        let result = (math.compute)(x, y, z);
        let nearest = exact::rounded(result, precision);
        // Whole results, such as those of `exp(0)` and `pow(2, n)`, are what programs count on.
        let ulps = match math.accuracy {
            _ if self.0 == Rounding::Nearest || result == result.trunc() && result.abs() < 1e15 => {
                return held(nearest);
            }
            Accuracy::Exact => return held(nearest),
            Accuracy::Precise => 4.0,
            Accuracy::Fast => 64.0,
        };
        self.moved(nearest, ulps, precision)
    }
}

impl<'s, O: Observer<'s>> Player<'s, '_, '_, O> {
    pub(in crate::solve::player) fn exact(&mut self, code: Exact) -> Value {
        let rounder = self.whole.as_ref().map(|numbers| numbers.rounder).unwrap_or_default();
        match code {
            Exact::Binary(op @ (BinaryOp::And | BinaryOp::Or), _, a, b) => self.connective(op, a, b),
            Exact::Binary(op, ty, a, b) => {
                let (a, b) = (self.value(a), self.value(b));
                Value::of(binary(rounder, op, ty, &a.lanes, &b.lanes), &a, &b)
            }
            Exact::Convert(from, to, operand) => {
                let operand = self.value(operand);
                Value { lanes: operand.lanes.map_to_whole(|value| rounder.convert(value.int(), from, to)), ..operand }
            }
            // Nobody was on the effect's path, so nobody uses its result.
            Exact::Result(_) => Value::exact(same(0)),
            Exact::Guess(key, ty) => Value::exact(same(self.whole.as_ref().map_or(0, |it| it.data.setting(ty, key)))),
            Exact::Size(key, value) => match (self.value(value), &self.whole) {
                (value, Some(Numbers { sizes: Some(sizes), data, .. }))
                    if (value.lanes.never() || !(value.doubts() - Doubt::DEVICE).is_empty())
                        && sizes.contains(&key) =>
                {
                    Value::exact(same(data.setting(Type::INT, key)))
                }
                (value, _) => value,
            },
            Exact::Doubtful(doubt, term) => {
                self.whole.iter_mut().for_each(|numbers| numbers.unmodelled = numbers.unmodelled.or(term));
                Value { lanes: same(0), taints: same(doubt.into()) }
            }
        }
    }

    /// `&&` or `||`. A side that is sure to decide it leaves no doubt from the other.
    fn connective(&mut self, op: BinaryOp, left: Slot, right: Slot) -> Value {
        let (left, decides) = (self.value(left), op == BinaryOp::Or);
        if left.lanes.is_same() && left.is_exact() && left.holds(0) == decides {
            return Value::exact(same(decides.into()));
        }
        let right = self.value(right);
        let lanes = left.lanes.combine(op, &right.lanes);
        if left.is_exact() && right.is_exact() {
            return Value::exact(lanes);
        }
        let is_decided = |side: &Value| {
            side.lanes.zip_to_whole(&side.taints, |it, taint| (it.is_true() == decides && !taint.is_true()).into())
        };
        let settled = is_decided(&left).combine(BinaryOp::Or, &is_decided(&right));
        let taints = union(&left.taints, &right.taints)
            .zip_to_whole(&settled, |taint, settled| taint.int() * (1 - settled.int()));
        Value { lanes, taints }
    }
}

/// The commonest operators get loops of their own.
fn binary(rounder: Rounder, op: BinaryOp, ty: Type, a: &Lanes, b: &Lanes) -> Lanes {
    use BinaryOp::*;
    const SINGLE: Type = Type::Float(Precision::Single);
    const DOUBLE: Type = Type::Float(Precision::Double);
    macro_rules! of {
        ($($ty:path: $($op:ident)*;)*) => {
            match (ty, op) {
                $($(($ty, $op) => a.zip_to_whole(b, |a, b| exact::binary($op, $ty, a.int(), b.int())),)*)*
                _ => a.zip_to_whole(b, |a, b| exact::binary(op, ty, a.int(), b.int())),
            }
        };
    }
    match (a, b) {
        (&Lanes::Int(a), &Lanes::Int(b)) => same(rounder.binary(op, ty, a, b)),
        _ if rounder.0 != Rounding::Nearest && matches!(ty, Type::Float(_)) => {
            a.zip_to_whole(b, |a, b| rounder.binary(op, ty, a.int(), b.int()))
        }
        _ => of! {
            SINGLE: Add Sub Mul Div Lt Gt;
            DOUBLE: Add Sub Mul Div Lt Gt;
            Type::INT: Add Sub Mul Div Rem Lt Le Gt Ge Eq Ne BitAnd Shl Shr;
            Type::UNSIGNED: Add Sub Mul Div Rem Lt Eq BitAnd BitOr BitXor Shl Shr;
            Type::LONG: Add Mul Div Rem Lt;
            Type::SIZE: Add Mul Div Rem Lt BitAnd BitOr BitXor Shl Shr;
        },
    }
}
