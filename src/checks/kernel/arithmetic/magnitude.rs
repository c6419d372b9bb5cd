//! How large an integer can get: a constant times some of the problem's sizes.
//!
//! Of a sum only the leading term is kept, so `row * columns + c` is `rows * columns`. Work-group sizes, what the device
//! says of itself, and constants that are out of sight count as small numbers, and not as sizes.

use std::cell::{Cell, OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use super::is_same;
use crate::checks::kernel::context;
use crate::coverage::{Cause, Rules};
use crate::ir::term::{Deps, Function, LoopId, Op, PathId, Query, Term, Terms, Type};
use crate::limits::{DEEPEST_INDEX, Limit, MOST_FACTORS};
use crate::solve::Subject;
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;

#[derive(Clone, Copy, Debug)]
pub struct Magnitude {
    pub scale: f64,
    factors: [Option<Factor>; MOST_FACTORS],
    /// It is a product of more sizes than `factors` has room for.
    pub has_lost_factor: bool,
    /// Some work-item comes close to it. Otherwise it is a bound, or a guess.
    pub is_reached: bool,
    /// Where one of its sizes is declared with 64 bits, or is cut down from them.
    pub wide: Option<Loc>,
}

#[derive(Clone, Copy, Debug)]
pub struct Factor {
    pub term: Term,
    pub key: u64,
    /// It counts all of a tensor, and so is a product itself.
    is_total: bool,
}

impl Magnitude {
    fn constant(scale: f64) -> Magnitude {
        Magnitude { scale, factors: [None; MOST_FACTORS], has_lost_factor: false, is_reached: true, wide: None }
    }

    fn small() -> Magnitude {
        Magnitude::constant(1.0).guessed()
    }

    fn guessed(self) -> Magnitude {
        Magnitude { is_reached: false, ..self }
    }

    pub fn factors(&self) -> impl Iterator<Item = Factor> + use<> {
        self.factors.into_iter().flatten()
    }

    /// How many sizes are multiplied.
    pub fn degree(&self) -> usize {
        self.factors().map(|factor| 1 + usize::from(factor.is_total)).sum()
    }

    pub fn has_total(&self) -> bool {
        self.factors().any(|factor| factor.is_total)
    }

    pub fn exceeds(&self, other: &Magnitude) -> bool {
        (self.degree(), self.scale) > (other.degree(), other.scale)
    }

    fn max(self, other: Magnitude) -> Magnitude {
        if other.exceeds(&self) { other } else { self }
    }

    pub fn times(mut self, other: Magnitude) -> Magnitude {
        let mut added = other.factors();
        for (slot, factor) in self.factors.iter_mut().filter(|slot| slot.is_none()).zip(&mut added) {
            *slot = Some(factor);
        }
        self.has_lost_factor |= other.has_lost_factor || added.next().is_some();
        let (scale, is_reached) = (self.scale * other.scale, self.is_reached && other.is_reached);
        if scale == 0.0 {
            return Magnitude::constant(0.0);
        }
        Magnitude { scale, is_reached, wide: other.wide.or(self.wide), ..self }
    }

    /// `None` unless it has all the sizes of the divisor.
    pub fn over(mut self, divisor: Magnitude) -> Option<Magnitude> {
        for factor in divisor.factors() {
            *self.factors.iter_mut().find(|slot| slot.is_some_and(|own| own.key == factor.key))? = None;
        }
        let is_reached = self.is_reached && divisor.is_reached;
        Some(Magnitude { scale: self.scale / divisor.scale.max(1.0), is_reached, ..self })
    }
}

/// The magnitudes of one kernel's terms, and of those that its host made.
pub struct Magnitudes<'s> {
    pub subject: &'s Subject<'s>,
    pub terms: &'s Terms,
    /// By fingerprint, what a test keeps a value below. One that guards any access is taken to guard all.
    limits: OnceCell<FxHashMap<u64, (Term, Term)>>,
    known: RefCell<FxHashMap<Term, Magnitude>>,
    depth: Cell<u32>,
}

impl<'s> Magnitudes<'s> {
    pub fn new(subject: &'s Subject<'s>) -> Magnitudes<'s> {
        let (limits, known, depth) = Default::default();
        Magnitudes { subject, terms: subject.terms, limits, known, depth }
    }

    pub fn is_from_host(&self, term: Term) -> bool {
        context::is_from_host(self.subject, term)
    }

    fn limits(&self) -> &FxHashMap<u64, (Term, Term)> {
        self.limits.get_or_init(|| {
            let (terms, kernel) = (self.terms, self.subject.kernel);
            let (mut seen, mut limits) = (FxHashSet::default(), FxHashMap::default());
            for path in kernel.accesses.iter().map(|access| access.path) {
                let steps = terms.steps(path, PathId::ROOT).take_while(|&step| seen.insert(step));
                for test in steps.flat_map(|step| terms.conjuncts(terms[step].condition)) {
                    let Some((value, limit)) = terms.ordered(test) else { continue };
                    let is_fixed = terms[limit].constant.is_some();
                    let moves = |term: Term| {
                        terms.depends(term, Deps::VARYING | Deps::GROUP) || terms[term].in_loop > kernel.in_loop
                    };
                    let is_counter = matches!(terms[terms.bare(value)].op, Op::Carried { .. });
                    // A size that is checked against the largest `int` is still a size.
                    let caps_size = terms.integer(limit).is_some_and(|limit| (1..1 << 30).contains(&limit));
                    let is_bound = if moves(value) { is_counter || !moves(limit) } else { caps_size };
                    if is_bound {
                        let known = limits.entry(terms[terms.bare(value)].fingerprint).or_insert((value, limit));
                        if !is_fixed && terms[known.1].constant.is_some() {
                            known.1 = limit;
                        }
                    }
                }
            }
            limits
        })
    }

    /// What the ids that span the grid are compared with, oldest first.
    pub fn grid_limits(&self) -> Vec<Term> {
        let on_grid = self.limits().values().filter(|(value, _)| self.terms.depends(*value, Deps::GROUP));
        let mut limits: Vec<Term> = on_grid.map(|&(_, limit)| limit).collect();
        limits.sort_unstable();
        limits.dedup();
        limits
    }

    /// Whether two sizes are surely multiplied. What a function out of sight gives may be a quotient by the other.
    pub fn is_product(&self, magnitude: &Magnitude) -> bool {
        let unseen = magnitude.factors().filter(|factor| self.terms.is_unseen_result(factor.term));
        magnitude.has_total() || magnitude.degree() - unseen.count() >= 2
    }

    /// The number of work-items.
    pub fn volume(&self) -> Magnitude {
        let kernel = self.subject.kernel;
        let extents = kernel.range();
        extents.into_iter().fold(Magnitude::constant(1.0), |volume, extent| volume.times(self.of(extent)))
    }

    pub fn of(&self, term: Term) -> Magnitude {
        let terms = self.terms;
        if let Some(constant) = terms[term].constant {
            return Magnitude::constant(constant.float().max(0.0));
        }
        if matches!(term.ty(), Type::Bool | Type::Int { bits: ..32, .. }) {
            return Magnitude::small();
        }
        let known = self.known.borrow().get(&term).copied();
        let mut magnitude = known.unwrap_or_else(|| self.limited(term));
        if let (Op::Symbol(_), 1..) = (terms[term].op, magnitude.degree()) {
            magnitude.wide = match terms.conversions(term).first() {
                Some(first) => first.narrows.then_some(first.loc),
                None => has_bits(term.ty(), 64).then(|| terms[term].name.map_or(terms[term].loc, |name| name.loc)),
            };
        }
        magnitude
    }

    fn limited(&self, term: Term) -> Magnitude {
        let node = &self.terms[term];
        if self.depth.get() >= DEEPEST_INDEX {
            let entry = self.subject.kernel.entry.loc();
            self.subject.undecided(Rules::INDEX_OVERFLOW, Cause::Limit(Limit::DEEPEST_INDEX), entry);
            return Magnitude::small();
        }
        // Loops and tests can lead back here.
        self.known.borrow_mut().insert(term, Magnitude::small());
        self.depth.set(self.depth.get() + 1);
        let own = self.unlimited(term);
        let magnitude = match self.limits().get(&node.fingerprint).map(|&(_, limit)| self.of(limit)) {
            Some(limit) if matches!(node.op, Op::Carried { .. }) || own.degree() > 0 || own.exceeds(&limit) => {
                Magnitude { wide: own.wide, ..limit }
            }
            _ => own,
        };
        self.depth.set(self.depth.get() - 1);
        self.known.borrow_mut().insert(term, magnitude);
        magnitude
    }

    /// A size of its own.
    fn size(&self, term: Term) -> Magnitude {
        let key = self.terms[term].fingerprint;
        let mut size = Magnitude::constant(1.0);
        size.factors[0] = Some(Factor { term, key, is_total: self.terms.notes.totals.contains(&key) });
        size
    }

    fn unlimited(&self, term: Term) -> Magnitude {
        let (terms, kernel) = (self.terms, self.subject.kernel);
        match terms[term].op {
            _ if kernel.local.iter().any(|&extent| is_same(terms, extent, term)) => Magnitude::small(),
            _ if terms.notes.totals.contains(&terms[term].fingerprint) => self.size(term),
            _ if matches!(term.ty(), Type::Address(_) | Type::Object(_)) => Magnitude::small(),
            Op::Symbol(_) if terms.is_unseen_result(term) && !terms.depends(term, Deps::DEVICE) => {
                self.size(term).guessed()
            }
            Op::Symbol(_) if terms.depends(term, Deps::UNSEEN | Deps::DEVICE) => Magnitude::small(),
            Op::Symbol(key) if terms.notes.hardware_counts.contains(&key) => Magnitude::small(),
            Op::Symbol(_) => self.size(term),
            Op::Load(_) | Op::Mix(..) | Op::Ticket if matches!(term.ty(), Type::Int { .. }) => {
                self.size(term).guessed()
            }
            Op::Query(query) => Magnitude { wide: None, ..self.query(query) },
            Op::Apply(Function::ToInt { .. } | Function::ToFloat | Function::Ceil | Function::Floor, value)
            | Op::Exit(_, value)
            | Op::Carried { first: value, .. } => self.of(value),
            Op::Exchanged { exchange, operand, .. } if exchange.is_shuffle() => self.of(operand),
            Op::Binary(op, left, right) => self.binary(term, op, left, right),
            Op::Select(test, a, b) => {
                let (first, second) = (self.of(a), self.of(b));
                let is_minimum = terms
                    .ordered((test, true))
                    .is_some_and(|(less, more)| is_same(terms, less, a) && is_same(terms, more, b));
                if is_minimum == first.exceeds(&second) { second.guessed() } else { first.guessed() }
            }
            Op::Written { new, old, .. } => self.of(new).max(self.of(old)).guessed(),
            _ => Magnitude::small(),
        }
    }

    fn binary(&self, term: Term, op: BinaryOp, left: Term, right: Term) -> Magnitude {
        let power = || self.terms.integer(right).map(|by| Magnitude::constant((by as f64).exp2()));
        let (a, b) = match op {
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem => {
                (self.of(left), self.of(right))
            }
            BinaryOp::Shl | BinaryOp::Shr => (self.of(left), power().unwrap_or_else(Magnitude::small)),
            _ => return Magnitude::small(),
        };
        match op {
            BinaryOp::Add if a.degree() + b.degree() == 0 => Magnitude { scale: a.scale + b.scale, ..a.max(b) },
            BinaryOp::Add if a.degree() == b.degree() && a.over(b).is_none() => a.max(b).guessed(),
            BinaryOp::Add => a.max(b),
            BinaryOp::Sub if self.terms[right].constant.is_some() => a,
            BinaryOp::Sub => self.difference(left, right),
            BinaryOp::Mul | BinaryOp::Shl => a.times(b),
            BinaryOp::Rem if a.exceeds(&b) || a.degree() > 0 || !a.is_reached => b,
            BinaryOp::Rem => a,
            _ if a.degree() == 0 && b.degree() > 0 && (a.is_reached || !self.terms.depends(left, Deps::GROUP)) => {
                Magnitude::small()
            }
            // Nobody divides by a number that is 1 on every device.
            _ if b.degree() == 0 && !b.is_reached => Magnitude { scale: a.scale / b.scale.max(2.0), ..a.guessed() },
            _ => a.over(b).unwrap_or_else(|| Magnitude {
                wide: a.wide.or(b.wide),
                has_lost_factor: a.has_lost_factor,
                ..self.size(term).guessed()
            }),
        }
    }

    fn difference(&self, left: Term, right: Term) -> Magnitude {
        let terms = self.terms;
        match (terms[terms.bare(left)].op, terms[terms.bare(right)].op) {
            (Op::Binary(BinaryOp::Add, a, b), _) if is_same(terms, a, right) => self.of(b),
            (Op::Binary(BinaryOp::Add, a, b), _) if is_same(terms, b, right) => self.of(a),
            // A remainder, written as `i - i / n * n`.
            (_, Op::Binary(BinaryOp::Mul, a, b))
                if let Some(divisor) = [(a, b), (b, a)].into_iter().find_map(|(quotient, by)| {
                    matches!(terms[terms.bare(quotient)].op, Op::Binary(BinaryOp::Div, whole, _) if is_same(terms, whole, left))
                        .then_some(by)
                }) =>
            {
                self.of(divisor)
            }
            _ => self.of(left).guessed(),
        }
    }

    fn query(&self, query: Query) -> Magnitude {
        let (terms, kernel) = (self.terms, self.subject.kernel);
        match (query, kernel.layout.extent) {
            (Query::GroupId(axis) | Query::GroupRange(axis), Some(extent)) => self.of(extent[axis]),
            (Query::LocalId(_), Some(_)) => Magnitude::constant(0.0),
            (Query::LocalRange(_), Some(_)) => Magnitude::constant(1.0),
            (Query::LocalId(axis) | Query::LocalRange(axis), None) => self.of(kernel.local[axis]),
            (Query::GroupId(axis) | Query::GroupRange(axis), None) => {
                let (all, group) = (self.of(kernel.global[axis]), self.of(kernel.local[axis]));
                let groups = all.over(group).unwrap_or(all);
                // An id stays below the count, which matters when there is one group.
                let is_id = matches!(query, Query::GroupId(_)) && terms[kernel.global[axis]].constant.is_some();
                Magnitude { scale: (groups.scale - f64::from(is_id)).max(0.0), ..groups }
            }
            _ => Magnitude::small(),
        }
    }

    /// How often a loop that counts up or down goes round. Any other loop is taken to be short.
    pub fn trips(&self, id: LoopId) -> Magnitude {
        let terms = self.terms;
        let counted = |(less, more): (Term, Term)| {
            let (counter, end) = [(less, more), (more, less)]
                .into_iter()
                .find(|&(side, _)| matches!(terms[terms.bare(side)].op, Op::Carried { of, .. } if of == id))?;
            let Op::Carried { first, .. } = terms[terms.bare(counter)].op else { return None };
            let (op, step) = terms.induction(terms.bare(counter))?;
            let span = if op == BinaryOp::Add { self.difference(end, first) } else { self.difference(first, end) };
            span.over(self.of(step))
        };
        let tests = terms[id].stays.into_iter().flat_map(|stays| terms.conjuncts(stays));
        let counts = tests.filter_map(|test| counted(terms.ordered(test)?));
        counts.reduce(|a, b| if a.exceeds(&b) { b } else { a }).unwrap_or_else(Magnitude::small)
    }
}

pub fn has_bits(ty: Type, wanted: u8) -> bool {
    matches!(ty, Type::Int { bits, .. } if bits == wanted)
}
