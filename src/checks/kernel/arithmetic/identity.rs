//! Reductions and scans that start from, or pad with, a constant that changes their result.
//!
//! A maximum that starts from 0 is right for the counts and distances that most are taken of, so it is left alone. What
//! is reported is wrong whatever the data means: the author cannot have wanted that constant in the result.

use super::{closure, copied, is_same};
use crate::api::numbers::{Operator, integer_range};
use crate::ir::kernel::Entry;
use crate::ir::term::{Deps, Function, Num, Op, Term, Terms, Type};
use crate::limits::DEEPEST_SIGN;
use crate::sema::Precision;
use crate::solve::Subject;
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;
use crate::witness::Witness;

#[derive(Clone, Debug)]
pub struct WrongIdentity {
    /// `None` for a `sycl::reduction`.
    pub entry: Option<Entry>,
    pub witness: Option<Witness>,
    pub operator: Operator,
    pub role: Role,
    pub flaw: Flaw,
    pub value: Num,
    /// Where the constant is written, and where it is combined with the data.
    pub constant: Loc,
    pub combined: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Start,
    /// It stands in for the elements that some work-items lack.
    Padding,
    /// It is declared to be the identity, which the runtime uses any number of times.
    Declared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// The result is the constant, whatever the data.
    Absorbs,
    /// It is `numeric_limits::min()` of a floating-point type, taken for the lowest value.
    LeastPositive,
    Counts,
}

/// `results` are all the terms that the kernel's stores are computed from.
pub fn find(subject: &Subject, results: &[Term]) -> Vec<WrongIdentity> {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let mut found = Vec::new();
    for &term in results {
        let (operator, operands, start) = match (terms[term].op, terms.notes.folds.get(&term)) {
            (Op::Exchanged { operand, .. }, Some(fold)) => (fold.operator, vec![operand], fold.start),
            _ => match combination(terms, term) {
                Some((operator, a, b)) if is_step(subject, term, a, b) => (operator, vec![a, b], None),
                _ => continue,
            },
        };
        let inputs = Inputs::of(subject, operator, term, &operands);
        let starts = start.filter(|&start| terms[start].constant.is_some()).map(|start| (start, Role::Start));
        let Some(ty) = inputs.data.first().map(|data| data.ty()) else { continue };
        let is_signed = || inputs.data.iter().any(|&data| may_be_negative(terms, data, DEEPEST_SIGN));
        for (constant, role) in inputs.constants.iter().copied().chain(starts) {
            // A `0` that is stored to an array of floats is one of them.
            let is_converted =
                matches!(ty, Type::Float(_)) && terms.integer(constant) == Some(0) && constant.ty() == Type::INT;
            let constant = if is_converted { constant.with_type(ty) } else { constant };
            let wrong = judge(terms, operator, constant, role, &is_signed, terms[term].loc);
            found.extend(wrong.map(|wrong| WrongIdentity {
                entry: Some(kernel.entry),
                witness: Some(subject.any_run(terms[term].path)),
                ..wrong
            }));
        }
    }
    found
}

pub fn of_reductions(terms: &Terms) -> impl Iterator<Item = WrongIdentity> {
    let reductions = terms.notes.reductions.iter();
    reductions.filter_map(|fold| judge(terms, fold.operator, fold.start?, Role::Declared, &|| true, fold.loc))
}

/// `is_signed` tells whether the data can be negative.
fn judge(
    terms: &Terms,
    operator: Operator,
    constant: Term,
    role: Role,
    is_signed: &dyn Fn() -> bool,
    combined: Loc,
) -> Option<WrongIdentity> {
    use Operator::*;
    let value = terms[constant].constant?;
    let (number, is_float) = (value.float(), matches!(constant.ty(), Type::Float(_)));
    let (lowest, largest) = match constant.ty() {
        Type::Float(precision) => {
            // `FLT_MAX` is as far from any data in a double.
            let largest = precision.min(Precision::Single).largest_finite() * 0.999;
            (-largest, largest)
        }
        Type::Int { bits, signed } => {
            let (lowest, largest) = integer_range(bits, signed);
            (lowest as f64, largest as f64)
        }
        _ => return None,
    };
    let number = if constant.ty().is_unsigned() && number < 0.0 { largest } else { number };
    let is_least_positive = is_float
        && [Precision::Half, Precision::Single, Precision::Double]
            .into_iter()
            .any(|precision| (number / precision.least_positive() - 1.0).abs() < 1e-6);
    let flaw = match (operator, role) {
        (Maximum, _) if number >= largest => Flaw::Absorbs,
        (Minimum, _) if number <= lowest => Flaw::Absorbs,
        (Multiplies | BitAnd, _) if number == 0.0 => Flaw::Absorbs,
        (Minimum, _) if is_least_positive => Flaw::LeastPositive,
        // Below magnitudes it is a floor, which keeps a later division safe.
        (Maximum, _) if is_least_positive && is_signed() => Flaw::LeastPositive,
        (_, Role::Start) => return None,
        (Plus | BitOr | BitXor, _) if number != 0.0 => Flaw::Counts,
        (Multiplies, _) if number != 1.0 => Flaw::Counts,
        (Minimum, _) if number == 0.0 => Flaw::Counts,
        (Maximum, Role::Padding) if number == 0.0 && is_float && is_signed() => Flaw::Counts,
        _ => return None,
    };
    Some(WrongIdentity {
        entry: None,
        witness: None,
        operator,
        role,
        flaw,
        value,
        constant: terms[constant].loc,
        combined,
    })
}

/// The operator that a term applies, with its two operands. A minimum or a maximum is a choice by their comparison.
fn combination(terms: &Terms, term: Term) -> Option<(Operator, Term, Term)> {
    let (test, a, b) = match terms[term].op {
        Op::Binary(BinaryOp::Add, a, b) => return Some((Operator::Plus, a, b)),
        Op::Binary(BinaryOp::Mul, a, b) => return Some((Operator::Multiplies, a, b)),
        Op::Binary(BinaryOp::BitAnd, a, b) => return Some((Operator::BitAnd, a, b)),
        Op::Select(test, a, b) => (test, a, b),
        Op::Written { path, new, old, .. } => (terms[path].condition, new, old),
        _ => return None,
    };
    let (less, more) = terms.conjuncts(test).into_iter().find_map(|test| terms.ordered(test))?;
    let is_order = |low: Term, high: Term| is_same(terms, less, low) && is_same(terms, more, high);
    [(Operator::Minimum, is_order(a, b)), (Operator::Maximum, is_order(b, a))]
        .into_iter()
        .find_map(|(operator, is_it)| is_it.then_some((operator, a, b)))
}

/// Whether a combination is a step of a reduction: in a loop, between lanes, or within a block of local memory.
fn is_step(subject: &Subject, term: Term, a: Term, b: Term) -> bool {
    let terms = subject.terms;
    let block = |side: Term| local_block(terms, side);
    let is_running = |total: Term, other: Term| match (terms[total].op, terms[other].op) {
        _ if !terms.depends(other, Deps::DATA) => false,
        (_, Op::Exchanged { exchange, operand, .. }) if exchange.is_shuffle() => operand == total,
        (Op::Carried { next: Some(next), .. }, _) => closure(next, |it| copied(terms, it)).contains(&term),
        _ => false,
    };
    let is_put_back =
        || subject.kernel.stores().any(|(store, value)| value == term && terms[store.address].block == block(a));
    is_running(a, b) || is_running(b, a) || block(a).is_some() && block(a) == block(b) && is_put_back()
}

/// What flows unchanged into a reduction.
#[derive(Default)]
struct Inputs {
    constants: Vec<(Term, Role)>,
    data: Vec<Term>,
}

impl Inputs {
    /// `step` combines the `operands`.
    fn of(subject: &Subject, operator: Operator, step: Term, operands: &[Term]) -> Inputs {
        let terms = subject.terms;
        let is_constant = |term: Term| terms[term].constant.is_some();
        let (mut inputs, mut seen) = (Inputs::default(), rustc_hash::FxHashSet::default());
        let mut pending = inputs.enter_tree(subject, step).unwrap_or_else(|| operands.to_vec());
        let mut skips_padding = false;
        while let Some(term) = pending.pop() {
            if is_constant(term) || !seen.insert(term) {
                continue;
            }
            match (terms[term].op, combination(terms, term)) {
                (_, Some((inner, a, b))) if inner == operator && is_step(subject, term, a, b) => pending.extend([a, b]),
                (_, Some(_)) => inputs.data.push(term),
                (Op::Select(test, a, b) | Op::Written { guard: test, new: a, old: b, .. }, _) => {
                    let is_padded = |&(pad, data): &(Term, Term)| is_constant(pad) && terms.depends(data, Deps::DATA);
                    match [(a, b), (b, a)].into_iter().find(is_padded) {
                        Some((pad, _)) => {
                            inputs.constants.extend(is_bound(terms, test).then_some((pad, Role::Padding)))
                        }
                        None => skips_padding |= knows_the_end(terms, test),
                    }
                    pending.extend([a, b]);
                }
                (Op::Carried { first, next: Some(next), .. }, _) => {
                    // Unless every change of the variable is this operation, its first value may be overwritten.
                    let is_own = |it: Term| combination(terms, it).is_some_and(|(inner, ..)| inner == operator);
                    let onward = |it: Term| copied(terms, it).filter(move |_| it != term && !is_own(it));
                    let is_kept = |it: Term| it == term || is_own(it) || onward(it).next().is_some();
                    if closure(next, onward).into_iter().all(is_kept) {
                        inputs.constants.extend(is_constant(first).then_some((first, Role::Start)));
                        pending.extend([first, next]);
                    }
                }
                (Op::Exit(_, value), _) => pending.push(value),
                (Op::Exchanged { exchange, operand, .. }, _) if exchange.is_shuffle() => pending.push(operand),
                _ => inputs.data.push(term),
            }
        }
        skips_padding |= matches!(terms[step].op, Op::Written { guard, .. } if knows_the_end(terms, guard));
        inputs.constants.retain(|&(_, role)| role != Role::Padding || !skips_padding);
        inputs
    }

    /// For a step within a block of local memory: what the work-item put in its own place beforehand.
    fn enter_tree(&mut self, subject: &Subject, step: Term) -> Option<Vec<Term>> {
        let (terms, kernel) = (subject.terms, subject.kernel);
        let stores: Vec<_> = kernel.stores().filter(|(store, _)| terms[store.address].block.is_some()).collect();
        let position = stores.iter().position(|&(_, value)| value == step)?;
        let (back, _) = stores[position];
        let (_, a, b) = combination(terms, step)?;
        if [a, b].iter().any(|&side| local_block(terms, side) != terms[back.address].block) {
            return None;
        }
        if terms.conditions(back.path, kernel.root).any(|test| knows_the_end(terms, test)) {
            return Some(Vec::new());
        }
        // The last store counts, with those on the other side of its branch.
        let mut own = stores[..position].iter().rev().filter(|(store, _)| is_same(terms, store.address, back.address));
        let Some(&(last, value)) = own.next() else { return Some(Vec::new()) };
        let other = own.next().filter(|(other, _)| terms.exclusive(other.path, last.path)).map(|&(_, other)| other);
        if let Some(other) = other.filter(|_| is_bound(terms, terms[last.path].condition)) {
            let constants = [value, other].into_iter().filter(|&it| terms[it].constant.is_some());
            self.constants.extend(constants.map(|pad| (pad, Role::Padding)));
        }
        Some(other.into_iter().chain([value]).collect())
    }
}

fn local_block(terms: &Terms, value: Term) -> Option<Term> {
    if let Op::Load(address) = terms[value].op { terms[address].block } else { None }
}

/// Whether a test is of the work-item's place and not of its data, and so tells who has an element.
fn is_bound(terms: &Terms, test: Term) -> bool {
    terms.depends(test, Deps::VARYING)
        && !terms.depends(test, Deps::DATA)
        && terms.conjuncts(test).into_iter().all(|test| terms.ordered(test).is_some())
}

/// Whether a test may keep a work-item from the places past the end of the data.
fn knows_the_end(terms: &Terms, test: Term) -> bool {
    let conjuncts = terms.conjuncts(test).into_iter().filter(|&test| terms.ordered(test).is_some());
    conjuncts.map(|(test, _)| terms[test].deps).any(|deps| {
        deps.intersects(Deps::VARYING) && deps.intersects(Deps::SYMBOL | Deps::GROUP) && !deps.contains(Deps::DATA)
    })
}

/// Whether a value is plain data, or is made of it by arithmetic that can leave it negative.
fn may_be_negative(terms: &Terms, value: Term, depth: u32) -> bool {
    let of = |inner: Term| depth > 0 && may_be_negative(terms, inner, depth - 1);
    match terms[value].op {
        _ if value.ty().is_unsigned() => false,
        Op::Load(address) => terms[address].block.is_none(),
        Op::Binary(BinaryOp::Mul, a, b) if is_same(terms, a, b) => false,
        Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div, a, b) => of(a) || of(b),
        Op::Apply(Function::ToFloat, inner) | Op::Exit(_, inner) | Op::Carried { next: Some(inner), .. } => of(inner),
        _ => false,
    }
}
