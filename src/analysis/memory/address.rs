//! What an address points into.

use crate::analysis::term::{Function, Op, Term, Terms};
use crate::syntax::ast::BinaryOp;

/// Memory whose addresses can be compared: one block or pointer, counted in one unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    root: u64,
    /// The last cast that changes the unit: the new one, and the address that it starts from.
    view: Option<(u16, u64)>,
}

/// The address that this one is an offset from. Of a choice between two, the later.
fn base(terms: &Terms, address: Term) -> Option<Term> {
    match terms[address].op {
        Op::Binary(BinaryOp::Add, a, b) if terms[a].block.is_none() && terms[b].block.is_some() => Some(b),
        Op::Binary(BinaryOp::Add | BinaryOp::Sub, a, _)
        | Op::Apply(Function::Volatile | Function::Cast { .. }, a)
        | Op::Part(a, _)
        | Op::Carried { first: a, .. }
        | Op::Exit(_, a)
        | Op::Select(_, a, _)
        | Op::Written { new: a, .. } => Some(a),
        _ => None,
    }
}

/// The address, and each one behind it down to a block or a pointer.
pub fn chain(terms: &Terms, address: Term) -> impl Iterator<Item = Term> {
    std::iter::successors(Some(address), |&outer| base(terms, outer))
}

pub fn root(terms: &Terms, address: Term) -> Term {
    chain(terms, address).last().unwrap_or(address)
}

/// Whether an address has one root, whichever branches were taken.
pub fn has_one_root(terms: &Terms, address: Term) -> bool {
    chain(terms, address).all(|link| match terms[link].op {
        Op::Select(_, a, b) | Op::Written { new: a, old: b, .. } => root(terms, a) == root(terms, b),
        _ => true,
    })
}

impl Region {
    pub fn of(terms: &Terms, address: Term) -> Region {
        let links: Vec<Term> = chain(terms, address).collect();
        let root = &terms[links[links.len() - 1]];
        let mut counted_in = if let Op::Local { unit, .. } = root.op { unit } else { 0 };
        let mut view = None;
        // A cast with no offset after it names the same place in either unit.
        let is_marker = |link: &&Term| matches!(terms[**link].op, Op::Apply(..));
        for &link in links[links.iter().take_while(is_marker).count()..].iter().rev() {
            if let Op::Apply(Function::Cast { unit }, start) = terms[link].op
                && std::mem::replace(&mut counted_in, unit) != unit
            {
                view = Some((unit, terms[start].fingerprint));
            }
        }
        Region { root: root.fingerprint, view }
    }
}

/// The index that an address ends in.
pub fn index(terms: &Terms, address: Term) -> Option<Term> {
    match terms[terms.bare(address)].op {
        Op::Binary(BinaryOp::Add, start, index) if terms[index].block.is_none() && base(terms, address).is_some() => {
            let is_start = |link: Term| matches!(terms[terms.bare(link)].op, Op::Local { .. } | Op::Symbol(_));
            is_start(start).then_some(index)
        }
        _ => None,
    }
}
