//! Addresses that data decides. A sample's value for one means something only if it could be any index.

use super::address::{self, Spot};
use crate::analysis::term::{Deps, Op, Scope, Term, Terms};
use crate::analysis::trace::Access;
use crate::analysis::witness::Subject;
use crate::sycl::api::Exchange;
use crate::syntax::ast::BinaryOp;

/// Only indices below this are believed: a larger one may lie past the end of the array that is meant.
pub const SURE_INDICES: i64 = 16;

/// An index that each work-item takes from its own data, or from its rank in the work-group.
#[derive(Clone, Copy)]
pub struct Scatter {
    pub index: Term,
    /// It adds a constant to what is there, which has a point only if indices repeat.
    pub counts: bool,
}

/// How an access is scattered, if it is; `None` if its address in a sample would mean nothing.
pub fn classify(subject: &Subject, access: &Access, spot: Spot) -> Option<Option<Scatter>> {
    let terms = subject.terms;
    let is_source = |term: Term| matches!(terms[term].op, Op::Load(_) | Op::Ticket | Op::Exchanged { .. });
    let steps =
        terms.reachable([spot.element], |term| terms.depends(term, Deps::DATA | Deps::VARYING) && !is_source(term));
    let is_guess = |&term: &Term| match terms[term].op {
        Op::Exit(..) => true,
        Op::Mix(..) => !terms.depends(term, Deps::VARYING),
        Op::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) => {
            terms[divisor].constant.is_some_and(|it| !it.is_true())
        }
        _ => false,
    };
    if steps.iter().any(is_guess) {
        return None;
    }
    if !terms.depends(spot.element, Deps::DATA) {
        return Some(None);
    }
    let index = address::last_index(terms, spot.element)?;
    let Op::Binary(_, row, _) = terms[terms.bare(spot.element)].op else { return None };
    let steps = terms.reachable([index], |term| !is_source(term));
    let operands = steps.iter().flat_map(|&step| terms.operands(terms[step].op));
    let sources: Vec<Term> = operands.chain([index]).filter(|&term| is_source(term)).collect();
    let is_rank = |&source: &Term| {
        matches!(terms[source].op, Op::Ticket | Op::Exchanged { exchange: Exchange::Scan, scope: Scope::WorkGroup, .. })
    };
    let is_own_data = |&source: &Term| matches!(terms[source].op, Op::Load(from) if terms[from].block.is_none() && terms.depends(from, Deps::VARYING));
    // An index made of data and ids may stay in a row of its own, for reasons that only the data shows.
    let is_mixed = |&term: &Term| matches!(terms[term].op, Op::Query(_) | Op::Carried { .. });
    let is_data = !sources.is_empty() && sources.iter().all(is_own_data) && !steps.iter().any(is_mixed);
    let is_scattered = (is_data || sources.iter().any(is_rank)) && !terms.depends(row, Deps::DATA);
    is_scattered.then_some(Some(Scatter { index, counts: is_data && adds_constant(terms, access) }))
}

fn adds_constant(terms: &Terms, access: &Access) -> bool {
    let Some(Op::Binary(BinaryOp::Add, old, step)) = access.stored.map(|stored| terms[stored].op) else { return false };
    let is_here = |from: Term| terms[from].fingerprint == terms[access.address].fingerprint;
    terms[step].constant.is_some() && matches!(terms[old].op, Op::Load(from) if is_here(from))
}
