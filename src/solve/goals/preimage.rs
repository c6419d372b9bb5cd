//! The values of one input for which a term has a wanted value, while the other inputs stay as they are.

use rustc_hash::FxHashMap;

use super::cone::LeafSet;
use super::{Assignment, Leaf, Task, Values};
use crate::ir::term::{Function, Op, Term, Terms};
use crate::limits::INVERTED_TERMS;
use crate::syntax::ast::BinaryOp;

pub struct Inverse<'i, A> {
    terms: &'i Terms,
    assignment: &'i mut A,
    leaf: Leaf,
    member: usize,
    /// The terms that are computed from the leaf have its bit.
    dependants: &'i FxHashMap<Term, LeafSet>,
    bit: LeafSet,
    fuel: u32,
    /// Some operation had no inverse, and was taken to allow every value.
    pub is_loose: bool,
}

impl<'i, A: Assignment> Inverse<'i, A> {
    pub(super) fn new(terms: &'i Terms, assignment: &'i mut A, leaf: Leaf, task: &'i Task) -> Self {
        let (member, dependants, bit) = (task.goal.member, task.cone.dependants(terms), task.cone.bit(leaf));
        Inverse { terms, assignment, leaf, member, dependants, bit, fuel: INVERTED_TERMS, is_loose: false }
    }

    fn follows_leaf(&self, term: Term) -> bool {
        self.dependants.get(&term).is_some_and(|bits| bits & self.bit != 0)
    }

    pub fn preimage(&mut self, term: Term, wanted: &Values) -> Values {
        let exact = if wanted.is_empty() { Some(Values::default()) } else { self.invert(term, wanted) };
        self.is_loose |= exact.is_none();
        exact.unwrap_or_else(Values::all)
    }

    /// The value of a term that the leaf has no bearing on.
    fn fixed(&mut self, term: Term) -> Option<i64> {
        if self.follows_leaf(term) { None } else { self.assignment.value(term, self.member) }
    }

    fn invert(&mut self, term: Term, wanted: &Values) -> Option<Values> {
        self.fuel = self.fuel.checked_sub(1)?;
        if !self.follows_leaf(term) {
            return Some(if wanted.contains(self.fixed(term)?) { Values::all() } else { Values::default() });
        }
        match self.terms[term].op {
            Op::Symbol(_) | Op::Query(_) => Some(wanted.clone()),
            Op::Apply(Function::Not, operand) => {
                Self::by_truth(wanted, |truth| Some(self.preimage(operand, &Values::truth(!truth))))
            }
            Op::Apply(Function::ToInt { .. } | Function::ToFloat | Function::Volatile | Function::Abs, operand) => {
                Some(self.preimage(operand, wanted))
            }
            Op::Select(test, then, otherwise) | Op::Written { guard: test, new: then, old: otherwise, .. } => {
                let [then, otherwise] = [(true, then), (false, otherwise)].map(|(truth, arm)| {
                    let taken = self.preimage(test, &Values::truth(truth));
                    if taken.is_empty() { taken } else { taken.and(&self.preimage(arm, wanted)) }
                });
                Some(then.or(&otherwise))
            }
            Op::Carried { of, first, .. } if self.leaf == Leaf::Loop(of) => {
                let (op, step) = self.terms.induction(term)?;
                let step = self.fixed(step)?.checked_mul(if op == BinaryOp::Sub { -1 } else { 1 })?;
                Some(wanted.before_adding(self.fixed(first)?).before_multiplying(step))
            }
            Op::Binary(op, left, right) => self.invert_binary(term, (op, left, right), wanted),
            _ => None,
        }
    }

    /// For an operation that gives 0 or 1.
    fn by_truth(wanted: &Values, mut invert: impl FnMut(bool) -> Option<Values>) -> Option<Values> {
        match (wanted.contains(0), wanted.contains(1)) {
            (true, true) => Some(Values::all()),
            (false, false) => Some(Values::default()),
            (_, truth) => invert(truth),
        }
    }

    fn invert_binary(&mut self, term: Term, parts: (BinaryOp, Term, Term), wanted: &Values) -> Option<Values> {
        use BinaryOp::*;
        let (op, left, right) = parts;
        if matches!(op, And | Or) {
            return Self::by_truth(wanted, |truth| {
                let [left, right] = [left, right].map(|side| self.preimage(side, &Values::truth(truth)));
                Some(if (op == And) == truth { left.and(&right) } else { left.or(&right) })
            });
        }
        let is_left = self.follows_leaf(left);
        let (open, other) = if is_left { (left, self.fixed(right)?) } else { (right, self.fixed(left)?) };
        let power = || 1i64.checked_shl(other.try_into().ok()?).filter(|&power| power > 0);
        let operand = match op {
            Lt | Le | Gt | Ge | Eq | Ne => {
                // A difference that drops below zero is a large unsigned number.
                let least = if self.terms.arithmetic(term).ty.is_unsigned() { 0 } else { i64::MIN };
                return Self::by_truth(wanted, |truth| {
                    Some(self.preimage(open, &compared(op, is_left, other, truth).and(&Values::from(least))))
                });
            }
            Add => wanted.before_adding(other),
            Sub if is_left => wanted.before_adding(other.checked_neg()?),
            Sub => wanted.before_adding(other).before_multiplying(-1),
            Mul => wanted.before_multiplying(other),
            Shl if is_left => wanted.before_multiplying(power()?),
            Div if is_left && other > 0 => wanted.before_dividing(other),
            Shr if is_left => wanted.before_dividing(power()?),
            Rem if is_left && other > 0 => wanted.before_remainder(other),
            BitAnd if other != 0 => {
                // A mask of adjacent bits divides, takes a remainder, and multiplies again.
                let unit = Some(other & other.wrapping_neg()).filter(|&unit| unit > 0)?;
                let (field, span) = (wanted.before_multiplying(unit), (other / unit).checked_add(1)?);
                let whole = match span {
                    0 => field,
                    _ if span > 0 && span.count_ones() == 1 => field.before_remainder(span),
                    _ => return None,
                };
                whole.before_dividing(unit)
            }
            _ => return None,
        };
        Some(self.preimage(open, &operand))
    }
}

/// The values of one side of a comparison, `is_left` or not, that give it this truth.
fn compared(op: BinaryOp, is_left: bool, other: i64, truth: bool) -> Values {
    use BinaryOp::*;
    if matches!(op, Eq | Ne) {
        return if (op == Eq) == truth { Values::only(other) } else { Values::except(other) };
    }
    let is_below = (matches!(op, Lt | Le) == is_left) == truth;
    let gap = i64::from(matches!(op, Lt | Gt) == truth);
    if is_below {
        Values::between(i64::MIN, other.saturating_sub(gap))
    } else {
        Values::from(other.saturating_add(gap))
    }
}
