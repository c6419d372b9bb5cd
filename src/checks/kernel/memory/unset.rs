//! Private variables that are read before anything has set them, and whose values reach memory.

use rustc_hash::FxHashSet;

use crate::ir::kernel::{Access, Entry};
use crate::ir::term::{Deps, Num, Op, Reason, Term, Terms};
use crate::sema::Precision;
use crate::solve::Subject;
use crate::source::Loc;
use crate::syntax::ast::{BinaryOp, Ident};
use crate::witness::Witness;

#[derive(Clone, Debug)]
pub struct UnsetVariable {
    pub entry: Entry,
    /// Its declaration.
    pub variable: Ident,
    pub read: Loc,
    /// The test on which it is set, if it is set at all before the read.
    pub test: Option<Loc>,
    /// A store that depends on the value.
    pub effect: Loc,
    pub witness: Witness,
}

pub fn find(subject: &Subject) -> Vec<UnsetVariable> {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    if terms.notes.unset.is_empty() {
        return found;
    }
    for (store, stored) in kernel.stores().filter(|(store, _)| terms[store.address].block.is_none()) {
        let mut pending = vec![stored];
        while let Some(term) = pending.pop() {
            if !seen.insert(term) {
                continue;
            }
            let unset = read_unset(subject, term).or_else(|| (term == stored).then(|| never_beaten(terms, store))?);
            found.extend(unset.map(|(variable, read, test)| UnsetVariable {
                entry: kernel.entry,
                variable,
                read,
                test,
                effect: store.loc,
                witness: subject.any_run(store.path),
            }));
            pending.extend(needed_by(terms, term));
        }
    }
    found
}

/// The operands without which a value cannot be had. A choice may discard either of its own.
fn needed_by(terms: &Terms, term: Term) -> Vec<Term> {
    use BinaryOp::{Add, BitXor, Div, Mul, Sub};
    match terms[term].op {
        Op::Binary(Mul, a, b) if terms.integer(a) == Some(0) || terms.integer(b) == Some(0) => Vec::new(),
        Op::Binary(Add | Sub | Mul | Div | BitXor, a, b) if a != b => vec![a, b],
        Op::Mix(a, b) if terms[term].is_call => vec![a, b],
        Op::Apply(_, inner) | Op::Exit(_, inner) => vec![inner],
        // A sum that a loop adds to.
        Op::Written { path, new, .. } if terms[path].reason == Reason::LoopTest => vec![new],
        _ => Vec::new(),
    }
}

/// A read in the first iteration of its loops, before any assignment.
fn read_unset(subject: &Subject, term: Term) -> Option<(Ident, Loc, Option<Loc>)> {
    let terms = subject.terms;
    let unset = terms.notes.unset.get(&term).filter(|unset| unset.test.is_none())?;
    let mut steps = terms.steps(unset.path, unset.born).map(|step| &terms[step]);
    let waits_for_later = steps.any(|step| {
        !matches!(step.reason, Reason::LoopTest | Reason::Alive(_))
            && (terms[step.condition].in_loop > subject.kernel.in_loop || terms.depends(step.condition, Deps::UNSEEN))
    });
    (!waits_for_later).then_some((unset.variable, terms[term].loc, None))
}

/// A store of a variable that is set only where the input strictly beats a running extreme. The input may equal the
/// value that the extreme starts from.
fn never_beaten(terms: &Terms, store: &Access) -> Option<(Ident, Loc, Option<Loc>)> {
    let mut value = terms.bare(store.stored?);
    matches!(terms[value].op, Op::Exit(..)).then_some(())?;
    while let Op::Exit(_, inner) = terms[value].op {
        value = terms.bare(inner);
    }
    let unset = terms.notes.unset.get(&value)?;
    // A test after the loop may tell whether anything was found.
    let is_told = terms.steps(store.path, unset.born).any(|step| terms.depends(terms[step].condition, Deps::DATA));
    let step = &terms[unset.path];
    (!is_told && beats_extreme(terms, unset.test?)).then_some((unset.variable, store.loc, Some(step.loc)))
}

fn beats_extreme(terms: &Terms, test: Term) -> bool {
    let is_input = |term: Term| matches!(terms[terms.bare(term)].op, Op::Load(_));
    let is_extreme = |mut term: Term| {
        let is_running = matches!(terms[terms.bare(term)].op, Op::Carried { .. });
        while let Op::Carried { first, .. } = terms[terms.bare(term)].op {
            term = first;
        }
        is_running
            && match terms[term].constant {
                Some(Num::Float(start)) => start.abs() >= Precision::Half.largest_finite(),
                Some(Num::Int(start)) => start.unsigned_abs() >= i32::MAX as u64,
                None => terms.depends(term, Deps::UNSEEN | Deps::OPAQUE) && !terms.depends(term, Deps::DATA),
            }
    };
    let tests_input =
        |term: Term| matches!(terms[terms.bare(term)].op, Op::Mix(..) | Op::Symbol(_)) && terms[term].name.is_none();
    match terms[test].op {
        Op::Binary(BinaryOp::Lt | BinaryOp::Gt, a, b) => is_input(a) && is_extreme(b) || is_input(b) && is_extreme(a),
        // As in `x > best || isnan(x)`.
        Op::Binary(BinaryOp::Or, a, b) => {
            beats_extreme(terms, a) && tests_input(b) || beats_extreme(terms, b) && tests_input(a)
        }
        _ => false,
    }
}
