//! Addresses that data decides. A sample's value for one means something only if it could be any index.

use rustc_hash::FxHashSet;

use super::address::{self, Spot};
use crate::api::Exchange;
use crate::ir::kernel::Access;
use crate::ir::term::{Deps, LoopId, Num, Op, Scope, Term, Terms};
use crate::solve::Subject;
use crate::syntax::ast::BinaryOp;

/// Only indices below these are believed: a larger one may lie past the end of the array, or the slice, that is meant.
const SURE_IN_ARRAY: i64 = 16;
const SURE_IN_SLICE: i64 = 2;

/// What an address's value in a sample is worth.
#[derive(Clone)]
pub enum Index {
    Exact,
    /// It is exact in the first iteration of these loops, as the middle of a binary search is.
    AtFirst(Vec<LoopId>),
    /// It comes from global memory or from a rank in the work-group, and is believed if it is below `limit`.
    /// If it `counts`, it adds one to what is there, which has a point only if indices repeat.
    Scattered {
        index: Term,
        limit: i64,
        counts: bool,
    },
}

fn is_source(terms: &Terms, term: Term) -> bool {
    matches!(terms[term].op, Op::Load(_) | Op::Ticket | Op::Exchanged { .. })
}

/// `None` if the address in a sample would mean nothing.
pub fn classify(subject: &Subject, access: &Access, spot: Spot) -> Option<Index> {
    let terms = subject.terms;
    let enters = |term: Term| terms.depends(term, Deps::DATA | Deps::VARYING) && !is_source(terms, term);
    let is_guess = |term: Term| match terms[term].op {
        Op::Exit(..) => true,
        Op::Mix(..) => !terms.depends(term, Deps::VARYING),
        Op::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) => {
            terms[divisor].constant.is_some_and(|it| !it.is_true())
        }
        _ => false,
    };
    if terms.reachable([spot.element], enters).into_iter().any(is_guess) {
        return None;
    }
    if !terms.depends(spot.element, Deps::DATA) {
        return Some(Index::Exact);
    }
    scattered(subject, access, spot.element).or_else(|| at_first(terms, spot.element))
}

fn scattered(subject: &Subject, access: &Access, element: Term) -> Option<Index> {
    let terms = subject.terms;
    let Op::Binary(BinaryOp::Add, start, index) = terms[terms.bare(element)].op else { return None };
    let steps = terms.reachable([index], |term| !is_source(terms, term));
    let operands = steps.iter().flat_map(|&step| terms.operands(terms[step].op));
    let sources: Vec<Term> = operands.chain([index]).filter(|&term| is_source(terms, term)).collect();
    if sources.is_empty() || terms.depends(start, Deps::DATA) || terms[index].block.is_some() {
        return None;
    }
    let is_input = |&source: &Term| {
        let is_looked_up = access.stored.is_none() && source == terms.bare(index);
        matches!(terms[source].op, Op::Load(from)
            if terms[from].block.is_none() && (is_looked_up || terms.depends(from, Deps::VARYING)))
    };
    let is_data = sources.iter().all(is_input);
    // An index made of data and ids may stay in a slice of its own, for reasons that only the data shows.
    let is_mixed = steps.iter().any(|&term| matches!(terms[term].op, Op::Query(_) | Op::Carried { .. }));
    let is_rank = || sources.iter().any(|&source| is_rank(subject, source));
    if address::counts_from_start(terms, element) && (is_data && !is_mixed || is_rank()) {
        return Some(Index::Scattered { index, limit: SURE_IN_ARRAY, counts: is_data && adds_one(terms, access) });
    }
    // A slice is shared if it takes atomics, or starts at one place for all.
    let is_shared = access.atomic.is_some() || !is_mixed && !terms.depends(start, Deps::VARYING);
    (is_data && is_shared).then_some(Index::Scattered { index, limit: SURE_IN_SLICE, counts: false })
}

/// A scan of the work-group, or a ticket from a counter that starts at zero.
fn is_rank(subject: &Subject, source: Term) -> bool {
    let (terms, accesses) = (subject.terms, &subject.kernel.accesses);
    let counter = |access: &Access| terms[access.address].fingerprint;
    match terms[source].op {
        Op::Ticket => {
            accesses.iter().find(|it| it.atomic.is_some_and(|it| it.result == Some(source))).is_some_and(|draw| {
                let mut starts = accesses.iter().filter(|it| it.atomic.is_none() && counter(it) == counter(draw));
                starts.find_map(|start| start.stored).is_some_and(|first| terms.integer(first) == Some(0))
            })
        }
        op => matches!(op, Op::Exchanged { exchange: Exchange::Scan, scope: Scope::WorkGroup, .. }),
    }
}

fn adds_one(terms: &Terms, access: &Access) -> bool {
    let Some(Op::Binary(BinaryOp::Add, old, step)) = access.stored.map(|stored| terms[stored].op) else { return false };
    let is_here = |from: Term| terms[from].fingerprint == terms[access.address].fingerprint;
    matches!(terms[step].constant, Some(Num::Int(1))) && matches!(terms[old].op, Op::Load(from) if is_here(from))
}

/// An address into which data comes only round loops.
fn at_first(terms: &Terms, address: Term) -> Option<Index> {
    let (mut pending, mut seen, mut loops) = (vec![address], FxHashSet::default(), Vec::new());
    while let Some(term) = pending.pop() {
        match terms[term].op {
            _ if !terms.depends(term, Deps::DATA) || !seen.insert(term) => {}
            Op::Carried { of, first, .. } => {
                loops.push(of);
                pending.push(first);
            }
            op @ (Op::Binary(..) | Op::Apply(..) | Op::Part(..) | Op::Select(..)) => pending.extend(terms.operands(op)),
            _ => return None,
        }
    }
    Some(Index::AtFirst(loops))
}
