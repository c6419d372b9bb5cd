//! Subscripts outside a private array, where constants and loop counters alone decide the index.

use rustc_hash::FxHashSet;

use crate::coverage::Rules;
use crate::ir::kernel::{Entry, Subscript};
use crate::ir::term::{Deps, Op, PathId, Term};
use crate::limits::{MOST_ADDRESS_STEPS, MOST_TRIED};
use crate::solve::Subject;
use crate::source::Loc;
use crate::syntax::ast::{BinaryOp, Ident};
use crate::witness::Witness;

#[derive(Clone, Debug)]
pub struct PrivateOverrun {
    pub entry: Entry,
    pub loc: Loc,
    pub array: Ident,
    pub index: i64,
    pub length: i64,
    pub witness: Witness,
}

pub fn find(subject: &Subject) -> Vec<PrivateOverrun> {
    let mut seen = FxHashSet::default();
    let may_leave = |it: &&Subscript| {
        span(subject, it.index, it.path, &mut { MOST_ADDRESS_STEPS })
            .is_some_and(|(low, high)| low < 0 || high >= it.length)
            && is_decided(subject, it.path)
            && seen.insert(it.array.loc)
    };
    subject.kernel.subscripts.iter().filter(may_leave).take(MOST_TRIED).filter_map(|it| confirm(subject, it)).collect()
}

/// The least and the greatest value of an index that is a sum of counters, as far as their own loops' tests tell.
fn span(subject: &Subject, index: Term, path: PathId, fuel: &mut usize) -> Option<(i64, i64)> {
    *fuel = fuel.checked_sub(1)?;
    let (terms, index) = (subject.terms, subject.terms.bare(index));
    let mut of = |term: Term| span(subject, term, path, fuel);
    match terms[index].op {
        _ if let Some(value) = terms.integer(index) => Some((value, value)),
        Op::Binary(BinaryOp::Add, a, b) => {
            let (a, b) = (of(a)?, of(b)?);
            Some((a.0.checked_add(b.0)?, a.1.checked_add(b.1)?))
        }
        Op::Binary(BinaryOp::Sub, a, b) => {
            let (a, b) = (of(a)?, of(b)?);
            Some((a.0.checked_sub(b.1)?, a.1.checked_sub(b.0)?))
        }
        Op::Binary(BinaryOp::Mul, a, b) => {
            let (a, b) = (of(a).filter(|a| a.0 >= 0)?, of(b).filter(|b| b.0 >= 0)?);
            Some((a.0.checked_mul(b.0)?, a.1.checked_mul(b.1)?))
        }
        Op::Carried { first, .. } => {
            let (BinaryOp::Add, step) = terms.induction(index)? else { return None };
            let (first, step) = (terms.integer(first)?, terms.integer(step).filter(|&step| step > 0)?);
            let tests = terms.tests(path, subject.kernel.root);
            let ends = tests.filter_map(|test| {
                let (_, end) = terms.ordered(test).filter(|&(less, _)| terms.bare(less) == index)?;
                terms.integer(end)?.checked_sub(terms.is_strict(test).into())
            });
            Some((first, first + ends.min()?.checked_sub(first).filter(|&room| room >= 0)? / step * step))
        }
        _ => None,
    }
}

/// Whether no input picks the way here, short of the guard at the end of the problem. One that does may never be given.
fn is_decided(subject: &Subject, path: PathId) -> bool {
    let (terms, kernel) = (subject.terms, subject.kernel);
    terms.steps(path, kernel.root).map(|step| &terms[terms[step].condition]).all(|test| {
        let is_tail =
            test.deps.contains(Deps::GROUP) && !test.deps.contains(Deps::DATA) && test.in_loop <= kernel.in_loop;
        is_tail || !test.deps.intersects(Deps::UNKNOWN)
    })
}

fn confirm(subject: &Subject, &Subscript { array, length, index, path, loc }: &Subscript) -> Option<PrivateOverrun> {
    let question = subject.ask(&[path], &[index]);
    let search = || {
        question.search(subject.usual_geometry(), path, |world, point, active| {
            let index = world.value(index, point).at(0).int();
            let member = (0..world.members()).find(|&member| active.holds(member) && !(0..length).contains(&index))?;
            let witness = world.witness_with(member);
            Some(PrivateOverrun { entry: subject.kernel.entry, loc, array, index, length, witness })
        })
    };
    subject.decide(Rules::OUT_OF_BOUNDS, loc, search)
}
