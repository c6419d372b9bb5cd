//! A world of one work-item, for one choice of the unknowns and one iteration.
//!
//! The questions about ranges and about overlapping memory have no valid launch and no whole work-group.

use super::{Lanes, Point, Setting, World};
use crate::ir::term::{LoopId, Num, Op, Query, Term, Terms, X};
use crate::limits::{EXAMPLE_VALUES, MOST_EXAMPLE_TERMS};
use crate::solve::goals::{Assignment, LARGEST_INPUT};
use crate::solve::sample::Sample;
use crate::solve::{Geometry, Leaf};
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
        self.compute(term).map(Num::int)
    }

    pub fn holds(&self, test: Term) -> Option<bool> {
        self.compute(test).map(Num::is_true)
    }

    pub fn range(&self, [z, y, x]: [Term; 3]) -> Option<[i64; 3]> {
        Some([self.value(z)?, self.value(y)?, self.value(x)?])
    }

    fn compute(&self, term: Term) -> Option<Num> {
        let geometry = Geometry { size: WIDTH as u32, offered: &[], splits_rows: false };
        let sample = Sample { iterations: self.lap.into_iter().collect(), ..Sample::new(0) };
        let mut world = World::within(self, self.terms, geometry, sample);
        world.fuel = EXAMPLE_VALUES;
        let value = world.value(term, Point::default()).at(0);
        world.is_exact().then_some(value)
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

impl Setting for &Example<'_> {
    const IS_PARTIAL: bool = true;

    fn overrule(world: &mut World<Self>, term: Term, point: Point) -> Option<Lanes> {
        let (example, node) = (world.question, &world.terms[term]);
        let value = match ((example.given)(term), node.op) {
            _ if world.guessed => None,
            (Some(given), _) => Some(Num::Int(given)),
            // One side may have decided these while the other is unknown.
            (_, Op::Binary(BinaryOp::And | BinaryOp::Or, ..)) if node.constant.is_some() => node.constant,
            (_, Op::Query(query)) => example.query(query).map(Num::Int),
            (_, Op::Part(row, 0)) => Some(world.value(row, point).at(0).combine(BinaryOp::Mul, Num::Int(ROW))),
            (_, Op::Part(whole, _)) => return Some(world.value(whole, point)),
            (_, Op::Const(_) | Op::Apply(..) | Op::Binary(..) | Op::Select(..) | Op::Written { .. }) => return None,
            (_, Op::Carried { .. } | Op::Alive(_)) => return None,
            // Loops within loops are too dear to play for each example.
            (_, Op::Exit(..)) if world.exits == 0 && example.lap.is_none() => return None,
            _ => None,
        };
        world.guessed |= value.is_none();
        Some(Lanes::from(value.unwrap_or(Num::Int(0))))
    }

    fn charge(_: &World<Self>) {}
}

/// An example whose unknowns the solver may move.
pub struct Overrides<'e> {
    example: Example<'e>,
    /// The value that an unknown starts from, if it may move.
    start: &'e dyn Fn(u64) -> Option<i64>,
    moved: Vec<(u64, i64)>,
}

impl<'e> Overrides<'e> {
    pub fn new(example: Example<'e>, start: &'e dyn Fn(u64) -> Option<i64>) -> Overrides<'e> {
        Overrides { example, start, moved: Vec::new() }
    }

    pub fn given(&self, term: Term) -> Option<i64> {
        self.example.terms.key(term).and_then(|key| self.present(key)).or_else(|| (self.example.given)(term))
    }

    fn present(&self, key: u64) -> Option<i64> {
        self.moved.iter().find(|(moved, _)| *moved == key).map(|&(_, value)| value).or_else(|| (self.start)(key))
    }
}

impl Assignment for Overrides<'_> {
    fn value(&mut self, term: Term, _: usize) -> Option<i64> {
        Example { given: &|term| self.given(term), ..self.example }.value(term)
    }

    fn freedom(&self, leaf: Leaf) -> Option<(i64, i64)> {
        if let Leaf::Symbol(key) = leaf { Some((self.present(key)?, LARGEST_INPUT)) } else { None }
    }

    fn assign(&mut self, leaf: Leaf, value: i64) {
        if let Leaf::Symbol(key) = leaf {
            self.moved.retain(|(moved, _)| *moved != key);
            self.moved.push((key, value));
        }
    }
}

/// The terms that `roots` are computed from, short of constants; the nearest, if there are many.
pub fn inputs(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
    terms.nearest(roots, MOST_EXAMPLE_TERMS, |term| terms[term].constant.is_none()).0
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
