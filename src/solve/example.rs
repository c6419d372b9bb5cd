//! The value of a term for one choice of the unknowns, one iteration and one work-item.
//!
//! A [`World`](crate::solve::World) needs a valid launch and a whole work-group. The
//! questions about ranges and about overlapping memory have neither.

use std::cell::Cell;

use crate::ir::term::{LoopId, Num, Op, Query, Term, Terms, X};
use crate::limits::{EXAMPLE_STEPS, MOST_EXAMPLE_TERMS, MOST_LAPS};
use crate::syntax::ast::BinaryOp;

/// How far apart the rows of an array are taken to be.
const ROW: i64 = 1 << 20;
const WIDTH: i64 = 32;

/// A launch, by its work-groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub groups: [i64; 3],
    pub local: [i64; 3],
}

impl Grid {
    /// The least grid of such work-groups that holds `global`.
    pub fn covering(global: [i64; 3], local: [i64; 3]) -> Option<Grid> {
        let groups = std::array::from_fn(|axis| global[axis].saturating_sub(1) / local[axis].max(1) + 1);
        global.iter().chain(&local).all(|&extent| extent > 0).then_some(Grid { groups, local })
    }

    pub fn global(&self, axis: usize) -> i64 {
        self.groups[axis].saturating_mul(self.local[axis])
    }
}

#[derive(Clone, Copy)]
pub struct Example<'e> {
    pub terms: &'e Terms,
    /// Asked first, about every term. An unknown that it does not give has no value.
    pub given: &'e dyn Fn(Term) -> Option<i64>,
    /// One loop and its iteration. Every other loop is in its first.
    pub lap: Option<(LoopId, i64)>,
    /// The launch, and the work-item's global id in it.
    pub item: Option<(Grid, [i64; 3])>,
}

impl Example<'_> {
    pub fn value(&self, term: Term) -> Option<i64> {
        self.compute(term, &Cell::new(EXAMPLE_STEPS)).map(Num::int)
    }

    pub fn holds(&self, test: Term) -> Option<bool> {
        self.compute(test, &Cell::new(EXAMPLE_STEPS)).map(Num::is_true)
    }

    pub fn range(&self, [z, y, x]: [Term; 3]) -> Option<[i64; 3]> {
        Some([self.value(z)?, self.value(y)?, self.value(x)?])
    }

    fn compute(&self, term: Term, fuel: &Cell<u32>) -> Option<Num> {
        let given = (self.given)(term).map(Num::Int);
        given.or_else(|| self.operate(term, fuel)).or(self.terms[term].constant)
    }

    fn operate(&self, term: Term, fuel: &Cell<u32>) -> Option<Num> {
        fuel.set(fuel.get().checked_sub(1)?);
        let value = |operand| self.compute(operand, fuel);
        let earlier = |id| match self.lap {
            Some((of, lap @ 1..)) if of == id => Some(Example { lap: Some((of, lap - 1)), ..*self }),
            _ => None,
        };
        match self.terms[term].op {
            Op::Query(query) => self.query(query).map(Num::Int),
            Op::Apply(function, operand) => Some(value(operand)?.apply(function)),
            Op::Binary(op, left, right) => Some(value(left)?.compute(op, value(right)?, self.terms.arithmetic(term))),
            Op::Select(test, then, otherwise) | Op::Written { guard: test, new: then, old: otherwise, .. } => {
                value(if value(test)?.is_true() { then } else { otherwise })
            }
            Op::Part(row, 0) => Some(value(row)?.combine(BinaryOp::Mul, Num::Int(ROW))),
            Op::Part(whole, _) => value(whole),
            Op::Carried { of, first, next } => match (earlier(of), next) {
                (Some(earlier), Some(next)) => earlier.compute(next, fuel),
                _ => value(first),
            },
            Op::Alive(id) => earlier(id).map_or(Some(true.into()), |earlier| {
                let stayed = earlier.compute(self.terms[id].stays?, fuel)?;
                Some(stayed.combine(BinaryOp::And, earlier.compute(term, fuel)?))
            }),
            Op::Exit(id, last) if self.lap.is_none() => {
                for lap in (0..MOST_LAPS).map(|lap| Example { lap: Some((id, lap)), ..*self }) {
                    if !lap.compute(self.terms[id].stays?, fuel)?.is_true() {
                        return lap.compute(last, fuel);
                    }
                }
                None
            }
            _ => None,
        }
    }

    fn query(&self, query: Query) -> Option<i64> {
        let (grid, id) = self.item?;
        let member = id[X] % grid.local[X];
        Some(match query {
            Query::LocalId(axis) => id[axis] % grid.local[axis],
            Query::GroupId(axis) => id[axis] / grid.local[axis],
            Query::LocalRange(axis) => grid.local[axis],
            Query::GroupRange(axis) => grid.groups[axis],
            Query::Lane => member % WIDTH,
            Query::SubGroupId => member / WIDTH,
            Query::SubGroupCount => (grid.local[X] - 1) / WIDTH + 1,
            Query::SubGroupSize | Query::Width => WIDTH,
        })
    }
}

/// The terms that `roots` are computed from, short of constants; the nearest, if there are many.
pub fn inputs(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
    let visited = Cell::new(0);
    terms.reachable(roots, |term| {
        terms[term].constant.is_none() && visited.replace(visited.get() + 1) < MOST_EXAMPLE_TERMS
    })
}

/// The keys of the unknowns in some terms, each once, in a fixed order.
pub fn unknowns(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Vec<u64> {
    let mut keys = Vec::new();
    for key in inputs(terms, roots).into_iter().filter_map(|term| terms.key(term)) {
        keys.extend((!keys.contains(&key)).then_some(key));
    }
    keys
}

/// A size for the unknown at `position` of `count`. Sizes lie far apart, and `reversed` turns their order
/// round, so that what holds both ways does not hold by chance.
pub fn spread(position: usize, count: usize, reversed: bool) -> i64 {
    let rank = if reversed { count - 1 - position } else { position };
    4096 << (rank * (24 / count).clamp(1, 8) % 24)
}
