//! Takes an address apart: the memory that it points into, the steps that give its byte offset, and the size of what
//! it points to.

use super::term::{Function, Op, Term, Terms, Type};
use crate::limits::MOST_ADDRESS_STEPS;
use crate::syntax::ast::{BinaryOp, Ident};

/// How an address follows from another.
#[derive(Clone, Copy, Debug)]
pub enum Link {
    /// A block of local memory, or a pointer that follows from no other.
    Root,
    Index {
        base: Term,
        index: Term,
        is_backward: bool,
    },
    Field(Term, u64),
    /// The first element of the array, or of what the pointer points to, at an address.
    Row(Term),
    /// The same place, as another type.
    Cast(Term),
    /// A branch or a loop makes it this one, or perhaps the other.
    Choice(Term, Option<Term>),
}

pub fn link(terms: &Terms, address: Term) -> Link {
    match terms[address].op {
        Op::Binary(BinaryOp::Add, index, base)
            if terms[index].block.is_none()
                && (terms[base].block.is_some() || matches!(base.ty(), Type::Address(_)) && index.ty().is_number()) =>
        {
            Link::Index { base, index, is_backward: false }
        }
        Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), base, index) => {
            Link::Index { base, index, is_backward: op == BinaryOp::Sub }
        }
        // An array and its first element are at one place.
        Op::Part(base, 0) if terms[base].block == Some(base) && terms.field_offset(address).is_some() => {
            Link::Choice(base, None)
        }
        Op::Part(base, 0) => Link::Row(base),
        Op::Part(object, key) => Link::Field(object, key),
        Op::Apply(Function::Cast { .. }, base) => Link::Cast(base),
        Op::Apply(Function::Volatile, base) | Op::Exit(_, base) => Link::Choice(base, None),
        Op::Carried { first, next, .. } => Link::Choice(first, next),
        Op::Select(_, a, b) | Op::Written { new: a, old: b, .. } => Link::Choice(a, Some(b)),
        _ => Link::Root,
    }
}

impl Link {
    fn base(self) -> Option<Term> {
        match self {
            Link::Root => None,
            Link::Index { base, .. } | Link::Field(base, _) | Link::Row(base) | Link::Cast(base) => Some(base),
            Link::Choice(base, _) => Some(base),
        }
    }
}

/// The address, and each one behind it down to its root. Of a choice, it follows the first.
pub fn chain(terms: &Terms, address: Term) -> impl Iterator<Item = Term> {
    std::iter::successors(Some(address), |&outer| link(terms, outer).base())
}

pub fn root(terms: &Terms, address: Term) -> Term {
    chain(terms, address).last().unwrap_or(address)
}

/// The numbers that are added to a root to make an address, without their conversions. Those that are 0 are left out.
pub fn addends(terms: &Terms, address: Term) -> Vec<Term> {
    let index = |outer: Term| match link(terms, outer) {
        Link::Index { index, is_backward: false, .. } => Some(index),
        _ => None,
    };
    summands(terms, chain(terms, address).filter_map(index).collect())
}

/// The same for some numbers.
pub fn summands(terms: &Terms, mut pending: Vec<Term>) -> Vec<Term> {
    let mut found = Vec::new();
    while let Some(term) = pending.pop().map(|term| terms.bare(term)) {
        match terms[term].op {
            _ if terms.integer(term) == Some(0) => {}
            Op::Binary(BinaryOp::Add, a, b) if pending.len() + found.len() < MOST_ADDRESS_STEPS => {
                pending.extend([a, b])
            }
            _ => found.push(term),
        }
    }
    found
}

/// The other roots that an address has when a branch is taken, or a loop swaps pointers.
pub fn other_roots(terms: &Terms, address: Term) -> impl Iterator<Item = Term> {
    chain(terms, address).filter_map(|outer| match link(terms, outer) {
        Link::Choice(a, Some(b)) => Some(root(terms, b)).filter(|&other| other != root(terms, a)),
        _ => None,
    })
}

/// The size in bytes of what an address points to. Where its type was lost, an address behind it may still tell.
pub fn size(terms: &Terms, address: Term) -> Option<u32> {
    for outer in chain(terms, address) {
        match link(terms, outer) {
            Link::Row(array) if let Some((rows, root)) = dimension(terms, array) => {
                return terms.storage(root).filter(|storage| storage.extents.len() == rows + 2)?.element;
            }
            Link::Index { base, .. } if terms.stride(outer).is_none() && outer.ty() == base.ty() => {}
            _ if outer.ty() != Type::Unknown => return terms.stride(outer),
            Link::Root => return terms.storage(outer)?.element,
            Link::Index { .. } | Link::Choice(..) => {}
            Link::Field(..) | Link::Row(_) | Link::Cast(_) => break,
        }
    }
    None
}

/// For an address in an array of several dimensions: how many rows it has selected, and the array's root.
pub fn dimension(terms: &Terms, address: Term) -> Option<(usize, Term)> {
    let mut rows = 0;
    for outer in chain(terms, address) {
        match link(terms, outer) {
            Link::Root => return (rows + 1 < terms.storage(outer)?.extents.len()).then_some((rows, outer)),
            Link::Row(_) => rows += 1,
            Link::Index { .. } | Link::Choice(..) => {}
            Link::Field(..) | Link::Cast(_) => break,
        }
    }
    None
}

/// An address as the kernel writes it: the variable that is indexed, and the indices, outermost first.
pub fn spelling(terms: &Terms, address: Term) -> Option<(Ident, Vec<Term>)> {
    let mut indices = Vec::new();
    for outer in chain(terms, address) {
        match link(terms, outer) {
            Link::Index { index, .. } => indices.insert(0, index),
            Link::Field(..) => indices.clear(),
            _ => {}
        }
        if let Some(name) = terms.subscripted(outer) {
            return Some((name, indices));
        }
    }
    // A pointer that is only dereferenced.
    terms[address].name.map(|name| (name, Vec::new()))
}
