//! What an address points into.

use crate::api::memory::{NAMED_UNIT, VECTOR_UNIT};
use crate::ir::term::{Deps, Function, Op, PathId, Term, Terms, fingerprint};
use crate::solve::Subject;
use crate::syntax::ast::BinaryOp;

/// Memory whose addresses can be compared: one block or pointer, counted in one unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    root: u64,
    /// The last cast that changes the unit: the new one, and the address that it starts from.
    view: Option<(u16, u64)>,
}

/// An address, taken apart so that it can be compared with others.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub region: Region,
    /// The address of the element, and a hash of the fields selected from it; 0 for the whole.
    pub element: Term,
    pub field: u64,
    pub vectors: Option<Vectors>,
}

/// Numbers that are indexed as vectors from `start` on, and the one that is meant in a vector.
#[derive(Clone, Copy, Debug)]
pub struct Vectors {
    pub start: Term,
    pub length: i64,
    pub component: i64,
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

/// The other roots that an address has when a branch is taken, or a loop swaps pointers.
pub fn other_roots(terms: &Terms, address: Term) -> impl Iterator<Item = Term> {
    let other = |link: Term| match terms[link].op {
        Op::Select(_, a, b) | Op::Written { new: a, old: b, .. } | Op::Carried { first: a, next: Some(b), .. } => {
            Some(root(terms, b)).filter(|&other| other != root(terms, a))
        }
        _ => None,
    };
    chain(terms, address).filter_map(other)
}

/// Whether one of the `paths` tests what an address's root is chosen by, and so may go with one root only.
pub fn is_choice_tested(subject: &Subject, address: Term, paths: impl IntoIterator<Item = PathId>) -> bool {
    let terms = subject.terms;
    let steps = paths.into_iter().flat_map(|path| terms.steps(path, PathId::ROOT));
    let tests: Vec<Term> =
        steps.map(|step| terms[step].condition).filter(|&test| !terms.depends(test, Deps::VARYING)).collect();
    chain(terms, address).any(|link| match terms[link].op {
        Op::Select(choice, a, b) | Op::Written { guard: choice, new: a, old: b, .. }
            if root(terms, a) != root(terms, b) =>
        {
            terms.depends(choice, Deps::VARYING | Deps::UNSEEN | Deps::DEVICE)
                || tests.iter().any(|&test| subject.related(test, choice))
        }
        Op::Carried { first, next: Some(next), .. } => root(terms, first) != root(terms, next),
        _ => false,
    })
}

impl Spot {
    /// Blocks in the `pool` stand in for each other, and so make one region.
    pub fn of(terms: &Terms, address: Term, pool: &[Term]) -> Spot {
        let links: Vec<Term> = chain(terms, address).collect();
        let root = links[links.len() - 1];
        let mut counted_in = if let Op::Local { unit, .. } = terms[root].op { unit } else { 0 };
        let (mut view, mut vectors) = (None, None);
        // A component's key is the hash of its position.
        let component = match terms[address].op {
            Op::Part(_, key) => (0..4i64).find(|position| fingerprint(position) | 1 == key),
            _ => None,
        };
        // A cast with no offset after it names the same place in either unit, but raw bytes are only ever cast.
        let is_raw = counted_in == 1 || counted_in & NAMED_UNIT != 0;
        let is_marker = |link: &&Term| matches!(terms[**link].op, Op::Apply(_, start) if !(is_raw && start == root));
        for at in (links.iter().take_while(is_marker).count()..links.len()).rev() {
            let Op::Apply(Function::Cast { unit }, start) = terms[links[at]].op else { continue };
            let before = std::mem::replace(&mut counted_in, unit);
            let (bytes, is_vector) = (unit & !VECTOR_UNIT, unit & !(VECTOR_UNIT - 1) == VECTOR_UNIT);
            let is_offset = |link: &Term| matches!(terms[*link].op, Op::Binary(..) | Op::Apply(..));
            if is_vector
                && matches!(before, 2 | 4 | 8)
                && bytes % before == 0
                && links[..at].iter().skip(component.is_some().into()).all(is_offset)
            {
                vectors = Some(Vectors { start, length: i64::from(bytes / before), component: component.unwrap_or(0) });
            } else if before != unit {
                (view, vectors) = (Some((unit, terms[start].fingerprint)), None);
            }
        }
        let (mut element, mut field) = (address, 0);
        while let Op::Part(whole, key @ 1..) = terms[element].op {
            (element, field) = (whole, fingerprint((field, key)));
        }
        let root = if pool.contains(&root) { 0 } else { terms[root].fingerprint };
        Spot { region: Region { root, view }, element, field: if vectors.is_some() { 0 } else { field }, vectors }
    }
}

/// Whether an address's last index counts from the start of an array, or of one of its rows.
pub fn counts_from_start(terms: &Terms, address: Term) -> bool {
    matches!(terms[terms.bare(address)].op, Op::Binary(_, row, _) if matches!(terms[terms.bare(row)].op, Op::Part(..)))
        || index(terms, address).is_some()
}

/// The index that an address ends in, if it counts from the start of an array.
pub fn index(terms: &Terms, address: Term) -> Option<Term> {
    match terms[terms.bare(address)].op {
        Op::Binary(BinaryOp::Add, start, index) if terms[index].block.is_none() && base(terms, address).is_some() => {
            let is_start = |link: Term| matches!(terms[terms.bare(link)].op, Op::Local { .. } | Op::Symbol(_));
            is_start(start).then_some(index)
        }
        _ => None,
    }
}
