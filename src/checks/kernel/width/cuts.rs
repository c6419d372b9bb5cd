//! Operations that cut work-items into runs of a constant width: `id / 32`, `id % 32`, `id < 32`.

use super::USUAL_WIDTHS;
use crate::ir::term::{Deps, Op, Query, Term, Terms, X};
use crate::limits::MOST_SUMMANDS;
use crate::solve::Subject;
use crate::syntax::ast::BinaryOp;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// `id / width`: which run of work-items.
    Run,
    /// `id % width`: where in the run.
    Position,
    /// `id < width`: the first run.
    First,
}

/// An operation that cuts consecutive work-items into runs of a constant width.
#[derive(Clone, Copy)]
pub struct Cut {
    pub term: Term,
    pub part: Part,
    pub width: u32,
    pub constant: Term,
}

/// The operands of a chain of additions.
pub fn summands(terms: &Terms, term: Term) -> Vec<Term> {
    let (mut pending, mut found) = (vec![term], Vec::new());
    while let Some(term) = pending.pop() {
        match terms[terms.bare(term)].op {
            Op::Binary(BinaryOp::Add, a, b) if found.len() + pending.len() < MOST_SUMMANDS => pending.extend([a, b]),
            _ => found.push(terms.bare(term)),
        }
    }
    found
}

/// Whether a term goes up by one with each step of a query.
pub fn counts(terms: &Terms, term: Term, query: Query, deps: Deps) -> bool {
    let varying: Vec<Term> =
        summands(terms, term).into_iter().filter(|&summand| terms.depends(summand, deps)).collect();
    matches!(varying[..], [only] if terms[only].op == Op::Query(query))
}

pub fn as_width(value: i64) -> Option<u32> {
    USUAL_WIDTHS.into_iter().find(|&width| i64::from(width) == value)
}

pub fn cut(terms: &Terms, term: Term) -> Option<Cut> {
    let Op::Binary(op, id, constant) = terms[term].op else { return None };
    let (id, constant) =
        if op == BinaryOp::BitAnd && terms[id].constant.is_some() { (constant, id) } else { (id, constant) };
    let value = terms.integer(constant)?;
    let (part, width) = match op {
        BinaryOp::Div => (Part::Run, value),
        BinaryOp::Shr if (0..8).contains(&value) => (Part::Run, 1 << value),
        BinaryOp::Rem => (Part::Position, value),
        BinaryOp::BitAnd => (Part::Position, value.checked_add(1)?),
        BinaryOp::Lt | BinaryOp::Ge => (Part::First, value),
        _ => return None,
    };
    let width = as_width(width)?;
    // A position in a longer run still counts work-items.
    let id = match terms[terms.bare(id)].op {
        Op::Binary(BinaryOp::Rem, whole, run)
            if terms.integer(run).is_some_and(|run| run > width.into() && run % i64::from(width) == 0) =>
        {
            whole
        }
        _ => id,
    };
    counts(terms, id, Query::LocalId(X), Deps::LOCAL_X).then_some(Cut { term, part, width, constant })
}

/// Whether a term is computed from a [`Cut`].
pub fn has_cut(subject: &Subject, term: Term) -> bool {
    let terms = subject.terms;
    terms
        .reachable([term], |inner| terms.depends(inner, Deps::LOCAL_X))
        .into_iter()
        .any(|inner| cut(terms, inner).is_some())
}
