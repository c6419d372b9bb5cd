//! A value for each member of a work-group. Nearly all are integers, which get loops of their own.

use std::rc::Rc;

use crate::ir::term::{Arithmetic, Function, Num, Type, fingerprint};
use crate::syntax::ast::BinaryOp;

/// Values that agree are always `Same`, and integers are never `Mixed`.
#[derive(Clone, Debug)]
pub enum Lanes {
    Same(Num),
    Whole(Rc<[i64]>),
    Mixed(Rc<[Num]>),
}

impl Lanes {
    #[inline]
    pub fn at(&self, member: usize) -> Num {
        match self {
            Lanes::Same(value) => *value,
            Lanes::Whole(values) => Num::Int(values[member]),
            Lanes::Mixed(values) => values[member],
        }
    }

    #[inline]
    pub fn holds(&self, member: usize) -> bool {
        self.at(member).is_true()
    }

    pub fn never(&self) -> bool {
        matches!(self, Lanes::Same(value) if !value.is_true())
    }

    pub fn is_same(&self) -> bool {
        matches!(self, Lanes::Same(_))
    }

    pub(in crate::solve) fn whole(values: impl Iterator<Item = i64>) -> Lanes {
        let values: Rc<[i64]> = values.collect();
        let differ = values[0] != values[values.len() - 1] || values[1..] != values[..values.len() - 1];
        if differ { Lanes::Whole(values) } else { Lanes::Same(Num::Int(values[0])) }
    }

    pub(in crate::solve) fn mixed(values: impl Iterator<Item = Num>) -> Lanes {
        let values: Rc<[Num]> = values.collect();
        if values.iter().all(|value| *value == values[0]) {
            Lanes::Same(values[0])
        } else if values.iter().all(|value| matches!(value, Num::Int(_))) {
            Lanes::Whole(values.iter().map(|value| value.int()).collect())
        } else {
            Lanes::Mixed(values)
        }
    }

    /// How many values it holds.
    pub(in crate::solve) fn count(&self) -> usize {
        match self {
            Lanes::Same(_) => 0,
            Lanes::Whole(values) => values.len(),
            Lanes::Mixed(values) => values.len(),
        }
    }

    pub(in crate::solve) fn map(&self, value: impl Fn(Num) -> Num) -> Lanes {
        match self {
            Lanes::Same(same) => Lanes::Same(value(*same)),
            _ => Lanes::mixed((0..self.count()).map(|member| value(self.at(member)))),
        }
    }

    pub(in crate::solve) fn map_to_whole(&self, value: impl Fn(Num) -> i64) -> Lanes {
        match self {
            Lanes::Same(same) => Lanes::Same(Num::Int(value(*same))),
            Lanes::Whole(values) => Lanes::whole(values.iter().map(|&whole| value(Num::Int(whole)))),
            Lanes::Mixed(values) => Lanes::whole(values.iter().map(|&number| value(number))),
        }
    }

    #[inline]
    pub(in crate::solve) fn zip_to_whole(&self, other: &Lanes, value: impl Fn(Num, Num) -> i64) -> Lanes {
        use {Lanes::*, Num::Int};
        match (self, other) {
            (&Same(a), &Same(b)) => Same(Int(value(a, b))),
            (Whole(a), Whole(b)) => Lanes::whole(a.iter().zip(&b[..]).map(|(&a, &b)| value(Int(a), Int(b)))),
            (Whole(a), &Same(Int(b))) => Lanes::whole(a.iter().map(|&a| value(Int(a), Int(b)))),
            (&Same(Int(a)), Whole(b)) => Lanes::whole(b.iter().map(|&b| value(Int(a), Int(b)))),
            _ => Lanes::whole((0..self.count().max(other.count())).map(|at| value(self.at(at), other.at(at)))),
        }
    }

    pub(in crate::solve) fn apply(&self, function: Function) -> Lanes {
        match function {
            Function::Volatile | Function::Cast { .. } => self.clone(),
            Function::ToInt { bits: bits @ 2.., .. } if self.is_below_two_to(bits.min(64) - 1) => self.clone(),
            Function::Not => self.map_to_whole(|value| value.apply(Function::Not).int()),
            Function::ToInt { bits, signed } => {
                self.map_to_whole(|value| value.apply(Function::ToInt { bits, signed }).int())
            }
            _ => self.map(|value| value.apply(function)),
        }
    }

    /// An operation as C++ computes it. Types seldom matter, so the plain one is tried first.
    pub(in crate::solve) fn compute(&self, op: BinaryOp, other: &Lanes, arithmetic: Arithmetic) -> Lanes {
        if let (&Lanes::Same(a), &Lanes::Same(b)) = (self, other) {
            return Lanes::Same(a.compute(op, b, arithmetic));
        }
        let plain = self.combine(op, other);
        let is_exact = match arithmetic.ty {
            Type::Int { .. } if arithmetic.wraps => false,
            Type::Int { signed: false, .. } => ![self, other, &plain].iter().any(|lanes| lanes.has_negative()),
            _ => true,
        };
        if is_exact || !plain.is_whole() {
            plain
        } else {
            self.zip_to_whole(other, |a, b| a.compute(op, b, arithmetic).int())
        }
    }

    fn has_negative(&self) -> bool {
        match self {
            Lanes::Same(value) => value.int() < 0,
            _ => self.is_whole() && !self.is_below_two_to(63),
        }
    }

    pub(in crate::solve) fn combine(&self, op: BinaryOp, other: &Lanes) -> Lanes {
        use BinaryOp::*;
        // The operator is chosen once, outside the loop.
        macro_rules! for_each_of {
            ($($op:ident)*) => {
                match op { $($op => self.zip_to_whole(other, |a, b| a.combine($op, b).int()),)* }
            };
        }
        match (self, other) {
            (&Lanes::Same(a), &Lanes::Same(b)) => Lanes::Same(a.combine(op, b)),
            (Lanes::Whole(_), Lanes::Same(Num::Int(0))) if matches!(op, Add | Sub) => self.clone(),
            (Lanes::Same(Num::Int(0)), Lanes::Whole(_)) if op == Add => other.clone(),
            (Lanes::Same(Num::Int(1)), Lanes::Whole(_)) if op == And && other.is_below_two_to(1) => other.clone(),
            (Lanes::Whole(_), &Lanes::Same(Num::Int(divisor @ 1..)))
                if matches!(op, Div | Rem) && divisor.count_ones() == 1 && self.is_below_two_to(63) =>
            {
                let (op, operand) = if op == Div { (Shr, divisor.ilog2().into()) } else { (BitAnd, divisor - 1) };
                self.combine(op, &Lanes::Same(Num::Int(operand)))
            }
            _ if matches!(op, Add | Sub | Mul | Div) && !(self.is_whole() && other.is_whole()) => {
                Lanes::mixed((0..self.count().max(other.count())).map(|at| self.at(at).combine(op, other.at(at))))
            }
            _ => for_each_of!(Add Sub Mul Div Rem Shl Shr BitAnd BitOr BitXor Lt Le Gt Ge Eq Ne And Or Comma),
        }
    }

    /// A hash of two values, in either order.
    pub(in crate::solve) fn mix(&self, other: &Lanes) -> Lanes {
        self.zip_to_whole(other, |a, b| fingerprint(a.bits()).wrapping_add(fingerprint(b.bits())) as i64)
    }

    /// Whether all are integers of less than about this magnitude, which is a power of two.
    pub(in crate::solve) fn is_within(&self, bound: i64) -> bool {
        match self {
            Lanes::Whole(values) => values.iter().fold(0, |all, value| all | value ^ value >> 63) < bound,
            Lanes::Same(value) => value.int().unsigned_abs() < bound.unsigned_abs(),
            Lanes::Mixed(_) => false,
        }
    }

    /// For each member, `then` if this holds for it.
    pub(in crate::solve) fn select(&self, then: &Lanes, otherwise: &Lanes) -> Lanes {
        if let (Lanes::Whole(tests), Lanes::Whole(then), Lanes::Whole(otherwise)) = (self, then, otherwise) {
            let pairs = then.iter().zip(&otherwise[..]);
            return Lanes::whole(tests.iter().zip(pairs).map(|(&test, (&a, &b))| if test != 0 { a } else { b }));
        }
        let chosen = (0..self.count()).map(|at| if self.holds(at) { then.at(at) } else { otherwise.at(at) });
        if then.is_whole() && otherwise.is_whole() { Lanes::whole(chosen.map(Num::int)) } else { Lanes::mixed(chosen) }
    }

    /// Whether these are integers that differ, from 0 to below `2^bits`.
    fn is_below_two_to(&self, bits: u8) -> bool {
        matches!(self, Lanes::Whole(values) if values.iter().fold(0, |all, value| all | value) >> bits == 0)
    }

    fn is_whole(&self) -> bool {
        matches!(self, Lanes::Same(Num::Int(_)) | Lanes::Whole(_))
    }
}
