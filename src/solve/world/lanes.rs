//! A value for each member of a work-group. Nearly all are integers, which get loops of their own.

use std::rc::Rc;

use super::spread::Spread;
use crate::ir::term::{Arithmetic, Function, Num, Type, fingerprint};
use crate::syntax::ast::BinaryOp;

/// Values that agree are always `Int` or `Float`, and integers are never `Mixed`. Each variant is one word, so that a
/// value is passed in registers.
#[derive(Clone, Debug)]
pub enum Lanes {
    Int(i64),
    /// By its bits.
    Float(u64),
    Whole(Rc<Spread>),
    Mixed(Rc<Vec<Num>>),
}

impl From<Num> for Lanes {
    #[inline]
    fn from(value: Num) -> Lanes {
        match value {
            Num::Int(value) => Lanes::Int(value),
            Num::Float(value) => Lanes::Float(value.to_bits()),
        }
    }
}

impl Lanes {
    #[inline]
    pub fn at(&self, member: usize) -> Num {
        match self {
            Lanes::Int(value) => Num::Int(*value),
            Lanes::Float(bits) => Num::Float(f64::from_bits(*bits)),
            Lanes::Whole(values) => Num::Int(values.at(member)),
            Lanes::Mixed(values) => values[member],
        }
    }

    #[inline]
    pub fn holds(&self, member: usize) -> bool {
        self.at(member).is_true()
    }

    #[inline]
    pub fn never(&self) -> bool {
        self.is_same() && !self.holds(0)
    }

    #[inline]
    pub fn always(&self) -> bool {
        self.is_same() && self.holds(0)
    }

    #[inline]
    pub fn is_same(&self) -> bool {
        matches!(self, Lanes::Int(_) | Lanes::Float(_))
    }

    pub(in crate::solve) fn is_whole(&self) -> bool {
        matches!(self, Lanes::Int(_) | Lanes::Whole(_))
    }

    pub(in crate::solve) fn whole(values: impl Iterator<Item = i64>) -> Lanes {
        Lanes::of_table(values.collect())
    }

    fn of_table(values: Rc<[i64]>) -> Lanes {
        let differ = values[0] != values[values.len() - 1] || values[1..] != values[..values.len() - 1];
        if differ { Lanes::Whole(Rc::new(Spread::new(values))) } else { Lanes::Int(values[0]) }
    }

    pub(in crate::solve) fn mixed(values: impl Iterator<Item = Num>) -> Lanes {
        let mut floats = Vec::new();
        let set_aside = |(member, value): (usize, Num)| match value {
            Num::Int(whole) => whole,
            Num::Float(_) => {
                floats.push((member, value));
                0
            }
        };
        let wholes: Rc<[i64]> = values.enumerate().map(set_aside).collect();
        if floats.is_empty() {
            return Lanes::of_table(wholes);
        }
        let mut values: Vec<Num> = wholes.iter().copied().map(Num::Int).collect();
        floats.into_iter().for_each(|(member, value)| values[member] = value);
        if values.iter().all(|value| *value == values[0]) { values[0].into() } else { Lanes::Mixed(Rc::new(values)) }
    }

    /// How many values it holds.
    #[inline]
    pub(in crate::solve) fn count(&self) -> usize {
        match self {
            Lanes::Int(_) | Lanes::Float(_) => 0,
            Lanes::Whole(values) => values.count(),
            Lanes::Mixed(values) => values.len(),
        }
    }

    /// The least and the greatest, if all are integers.
    pub(in crate::solve) fn bounds(&self) -> Option<[i64; 2]> {
        match self {
            Lanes::Int(value) => Some([*value; 2]),
            Lanes::Whole(values) => Some(values.bounds()),
            _ => None,
        }
    }

    /// Whether all are integers in a range.
    pub(in crate::solve) fn are_within(&self, least: i64, most: i64) -> bool {
        self.bounds().is_some_and(|[low, high]| least <= low && high <= most)
    }

    /// The bits that are set in any of them.
    pub(in crate::solve) fn any_bits(&self) -> i64 {
        match self {
            Lanes::Whole(values) => values.iter().fold(0, |all, value| all | value),
            _ => (0..self.count().max(1)).fold(0, |all, member| all | self.at(member).int()),
        }
    }

    pub(in crate::solve) fn map(&self, value: impl Fn(Num) -> Num) -> Lanes {
        match self {
            Lanes::Whole(values) => Lanes::mixed(values.iter().map(|whole| value(Num::Int(whole)))),
            Lanes::Mixed(values) => Lanes::mixed(values.iter().map(|&number| value(number))),
            _ => value(self.at(0)).into(),
        }
    }

    pub(in crate::solve) fn map_to_whole(&self, value: impl Fn(Num) -> i64) -> Lanes {
        match self {
            Lanes::Whole(values) => Lanes::whole(values.iter().map(|whole| value(Num::Int(whole)))),
            Lanes::Mixed(values) => Lanes::whole(values.iter().map(|&number| value(number))),
            _ => Lanes::Int(value(self.at(0))),
        }
    }

    #[inline]
    pub(in crate::solve) fn zip_to_whole(&self, other: &Lanes, value: impl Fn(Num, Num) -> i64) -> Lanes {
        let of_wholes = |a: i64, b: i64| value(Num::Int(a), Num::Int(b));
        match (self, other) {
            (&Lanes::Int(a), &Lanes::Int(b)) => Lanes::Int(of_wholes(a, b)),
            (Lanes::Whole(a), Lanes::Whole(b)) => Lanes::whole(a.iter().zip(b.iter()).map(|(a, b)| of_wholes(a, b))),
            (Lanes::Whole(a), &Lanes::Int(b)) => Lanes::whole(a.iter().map(|a| of_wholes(a, b))),
            (&Lanes::Int(a), Lanes::Whole(b)) => Lanes::whole(b.iter().map(|b| of_wholes(a, b))),
            _ => Lanes::whole((0..self.count().max(other.count()).max(1)).map(|at| value(self.at(at), other.at(at)))),
        }
    }

    #[inline]
    pub(in crate::solve) fn apply(&self, function: Function) -> Lanes {
        match (self, function) {
            (&Lanes::Int(value), Function::Not) => Lanes::Int((value == 0).into()),
            _ => self.apply_each(function),
        }
    }

    fn apply_each(&self, function: Function) -> Lanes {
        match function {
            _ if self.is_same() => self.at(0).apply(function).into(),
            Function::Volatile | Function::Cast { .. } => self.clone(),
            Function::ToInt { bits: bits @ 2.., .. } if self.are_within(0, i64::MAX >> (64 - bits.min(64))) => {
                self.clone()
            }
            Function::Not => self.combine(BinaryOp::Eq, &Lanes::Int(0)),
            Function::ToInt { bits, signed } => {
                self.map_to_whole(|value| value.apply(Function::ToInt { bits, signed }).int())
            }
            _ => self.map(|value| value.apply(function)),
        }
    }

    /// An operation as C++ computes it.
    #[inline]
    pub(in crate::solve) fn compute(&self, op: BinaryOp, other: &Lanes, arithmetic: Arithmetic) -> Lanes {
        match (self, other) {
            (&Lanes::Int(a), &Lanes::Int(b)) => Num::Int(a).compute(op, Num::Int(b), arithmetic).into(),
            _ => self.compute_each(op, other, arithmetic),
        }
    }

    /// Types seldom matter, so the plain operation is tried first.
    fn compute_each(&self, op: BinaryOp, other: &Lanes, arithmetic: Arithmetic) -> Lanes {
        if self.is_same() && other.is_same() {
            return self.at(0).compute(op, other.at(0), arithmetic).into();
        }
        let plain = self.combine(op, other);
        let is_exact = match arithmetic.ty {
            Type::Int { bits, signed } if arithmetic.wraps => {
                let most = i64::MAX >> (64 - (bits + u8::from(!signed)).clamp(2, 64));
                [self, other, &plain].iter().all(|lanes| lanes.are_within(0, most))
            }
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
        if self.is_same() { self.at(0).int() < 0 } else { self.bounds().is_some_and(|[least, _]| least < 0) }
    }

    #[inline]
    pub(in crate::solve) fn combine(&self, op: BinaryOp, other: &Lanes) -> Lanes {
        match (self, other) {
            (&Lanes::Int(a), &Lanes::Int(b)) => Num::Int(a).combine(op, Num::Int(b)).into(),
            _ => self.shortcut(op, other).unwrap_or_else(|| self.combine_each(op, other)),
        }
    }

    /// The result of an operation, if it can be told without a look at each lane.
    fn shortcut(&self, op: BinaryOp, other: &Lanes) -> Option<Lanes> {
        use BinaryOp::*;
        let spread = match (self, op, other) {
            (Lanes::Whole(_), Add | Sub, Lanes::Int(0)) | (Lanes::Whole(_), Mul | Div, Lanes::Int(1)) => {
                return Some(self.clone());
            }
            (Lanes::Int(_), Add | Mul | And | Or | Eq | Ne, Lanes::Whole(_)) => return other.shortcut(op, self),
            (Lanes::Whole(a), Add, &Lanes::Int(b)) => a.linear(1, b),
            (Lanes::Whole(a), Sub, &Lanes::Int(b)) => a.linear(1, b.checked_neg()?),
            (&Lanes::Int(a), Sub, Lanes::Whole(b)) => b.linear(-1, a),
            (Lanes::Whole(a), Mul, &Lanes::Int(b)) => a.linear(b, 0),
            (Lanes::Whole(a), Shl, &Lanes::Int(b @ 0..63)) => a.linear(1 << b, 0),
            (Lanes::Whole(a), Add, Lanes::Whole(b)) => a.plus(1, b),
            (Lanes::Whole(a), Sub, Lanes::Whole(b)) => a.plus(-1, b),
            (Lanes::Whole(_), And | Or, &Lanes::Int(b)) if (b != 0) == (op == Or) => {
                return Some(Lanes::Int((b != 0).into()));
            }
            (Lanes::Whole(_), And | Or, Lanes::Int(_)) | (Lanes::Whole(_), Ne, Lanes::Int(0))
                if self.are_within(0, 1) =>
            {
                return Some(self.clone());
            }
            (_, Lt | Le | Gt | Ge | Eq | Ne, _) => {
                let ([low, high], [least, most]) = (self.bounds()?, other.bounds()?);
                let [first, last] = [(low, most), (high, least)].map(|(a, b)| Num::Int(a).combine(op, Num::Int(b)));
                let is_settled = if matches!(op, Eq | Ne) { high < least || most < low } else { first == last };
                return is_settled.then(|| first.into());
            }
            (Lanes::Whole(a), Div | Rem, &Lanes::Int(divisor @ 1..)) => {
                let [first, last] = a.bounds().map(|end| end / divisor);
                (first == last).then_some(())?;
                if op == Div {
                    return Some(Lanes::Int(first));
                }
                a.linear(1, (first * divisor).checked_neg()?)
            }
            _ => None,
        };
        spread.map(|spread| Lanes::Whole(Rc::new(spread)))
    }

    fn combine_each(&self, op: BinaryOp, other: &Lanes) -> Lanes {
        use BinaryOp::*;
        // The operator is chosen once, outside the loop.
        macro_rules! for_each_of {
            ($($op:ident)*) => {
                match op { $($op => self.zip_to_whole(other, |a, b| a.combine($op, b).int()),)* }
            };
        }
        match *other {
            _ if self.is_same() && other.is_same() => self.at(0).combine(op, other.at(0)).into(),
            Lanes::Int(divisor @ 1..)
                if matches!(op, Div | Rem) && divisor.count_ones() == 1 && self.are_within(0, i64::MAX) =>
            {
                let (op, operand) = if op == Div { (Shr, divisor.ilog2().into()) } else { (BitAnd, divisor - 1) };
                self.combine_each(op, &Lanes::Int(operand))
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

    /// For each member, `then` if this holds for it.
    pub(in crate::solve) fn select(&self, then: &Lanes, otherwise: &Lanes) -> Lanes {
        let choose = |test: i64, a: i64, b: i64| if test != 0 { a } else { b };
        match (self, then, otherwise) {
            (Lanes::Whole(tests), Lanes::Whole(a), Lanes::Whole(b)) => {
                Lanes::whole(tests.iter().zip(a.iter().zip(b.iter())).map(|(test, (a, b))| choose(test, a, b)))
            }
            (Lanes::Whole(_), &Lanes::Int(a), _) if otherwise.is_whole() => {
                self.zip_to_whole(otherwise, |test, b| choose(test.int(), a, b.int()))
            }
            (Lanes::Whole(_), Lanes::Whole(_), &Lanes::Int(b)) => {
                self.zip_to_whole(then, |test, a| choose(test.int(), a.int(), b))
            }
            _ => Lanes::mixed((0..self.count()).map(|at| if self.holds(at) { then.at(at) } else { otherwise.at(at) })),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::ast::BinaryOp::*;

    #[test]
    fn a_chain_of_operations_gives_each_lane_what_it_would_get_alone() {
        const LANES: usize = 5;
        const OPERATORS: [BinaryOp; 18] =
            [Add, Sub, Mul, Div, Rem, Shl, Shr, BitAnd, BitOr, BitXor, Lt, Le, Gt, Ge, Eq, Ne, And, Or];
        const CONSTANTS: [i64; 12] = [0, 1, -1, 2, 3, 8, 32, -7, 1 << 31, 1 << 40, i64::MAX, i64::MIN];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let mut values = vec![Lanes::whole(0..LANES as i64), Lanes::whole((0..LANES).map(|_| random.i64(-3..9)))];
            for _ in 0..12 {
                let [a, b] = [(); 2].map(|()| match random.bool() {
                    true => Lanes::Int(random.choice(CONSTANTS).unwrap()),
                    false => random.choice(&values).unwrap().clone(),
                });
                let (op, bits) = (random.choice(OPERATORS).unwrap(), random.choice([32, 64]).unwrap());
                let arithmetic = Arithmetic { ty: Type::Int { bits, signed: random.bool() }, wraps: random.bool() };
                let (plain, typed) = (a.combine(op, &b), a.compute(op, &b, arithmetic));
                for lane in 0..LANES {
                    assert_eq!(plain.at(lane), a.at(lane).combine(op, b.at(lane)), "{a:?} {op:?} {b:?}");
                    assert_eq!(typed.at(lane), a.at(lane).compute(op, b.at(lane), arithmetic), "{a:?} {op:?} {b:?}");
                }
                assert_eq!(plain.is_same(), (0..LANES).all(|lane| plain.at(lane) == plain.at(0)));
                values.push(plain);
            }
        }
    }
}
