//! Symbolic values: a graph of operations over ids, launch ranges, loads and unknowns.
//!
//! Constants are folded beside a term and not in place of it, so `256 / 32` is known to be 8 and
//! still shows where the 32 was written. Loops are recurrences, as in gated SSA form.

mod deps;
pub mod exact;
mod loops;
mod notes;
mod number;
mod path;
mod types;
mod unknowns;

use std::cell::RefCell;
use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub use deps::Deps;
pub use notes::{Fold, Notes, Unset};
pub use number::{Function, Num};
pub use path::{Call, CallId, Departure, PathId, Reason, Step};
pub use types::{Arithmetic, Storage, Type, TypeId};

use crate::api::Exchange;
use crate::limits::MOST_PRODUCT_TERMS;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{BinaryOp, Ident};

/// A node, seen at a static type. Terms are equal if their nodes are, so a conversion that keeps the value also keeps
/// the term's identity.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Term {
    node: u32,
    ty: Type,
}

impl PartialEq for Term {
    fn eq(&self, other: &Term) -> bool {
        self.node == other.node
    }
}

impl Ord for Term {
    fn cmp(&self, other: &Term) -> Ordering {
        self.node.cmp(&other.node)
    }
}

impl PartialOrd for Term {
    fn partial_cmp(&self, other: &Term) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.node.hash(state);
    }
}

impl Term {
    /// Less than [`Terms::count`].
    pub fn position(self) -> usize {
        self.node as usize
    }

    pub fn ty(self) -> Type {
        self.ty
    }

    pub fn with_type(self, ty: Type) -> Term {
        Term { ty, ..self }
    }
}

/// An inner loop has a greater id than the loops around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(u32);

/// Ranges are padded in front to three dimensions, so this axis is always CUDA's x.
pub const X: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    LocalId(usize),
    GroupId(usize),
    LocalRange(usize),
    GroupRange(usize),
    Lane,
    SubGroupId,
    SubGroupCount,
    /// The size of this sub-group, which is less than `Width` when it is cut short.
    SubGroupSize,
    Width,
}

/// The work-items that a collective spans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scope {
    WorkGroup,
    SubGroup,
    /// A group of just the members that are present, or one whose type is unknown.
    Partial,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Const(Num),
    /// An unknown that is the same for all work-items. Equal keys are one unknown.
    Symbol(u64),
    Query(Query),
    /// An entry in the device's ascending list of sub-group sizes; the last, past its end.
    DeviceSize(usize),
    /// The largest work-group that the device allows.
    DeviceLimit,
    /// The address of a block of local memory, with the length of its first dimension.
    Local {
        length: Option<Term>,
        has_rows: bool,
        /// What an index counts, as in [`Function::Cast`].
        unit: u16,
    },
    Apply(Function, Term),
    Binary(BinaryOp, Term, Term),
    Select(Term, Term, Term),
    /// A variable that was set to `new` on `path`, which `guard` tests.
    Written {
        path: PathId,
        guard: Term,
        new: Term,
        old: Term,
    },
    /// Some function of two values, in either order.
    Mix(Term, Term),
    /// The address of a field or row of the object at an address.
    Part(Term, u64),
    Load(Term),
    /// The result of an atomic update, which differs between work-items.
    Ticket,
    /// A variable's value at the top of an iteration. `next` is its value at the end.
    Carried {
        of: LoopId,
        first: Term,
        next: Option<Term>,
    },
    /// Whether a work-item stayed in the loop through all earlier iterations.
    Alive(LoopId),
    /// A value in the iteration in which the work-item leaves the loop.
    Exit(LoopId, Term),
    /// The result of a collective. `source` is a shuffle's distance, mask or lane.
    Exchanged {
        exchange: Exchange,
        scope: Scope,
        operand: Term,
        source: Term,
    },
}

#[derive(Debug)]
pub struct Node {
    pub op: Op,
    pub loc: Loc,
    pub deps: Deps,
    pub constant: Option<Num>,
    /// The innermost loop whose iteration matters to the value.
    pub in_loop: Option<LoopId>,
    /// For an address in local memory, its block.
    pub block: Option<Term>,
    /// The first variable that held the value.
    pub name: Option<Ident>,
    /// The path on which the program computes it, for its own operators and collectives.
    pub path: PathId,
    /// Equal for terms that are computed the same way.
    pub fingerprint: u64,
    /// It is computed from a multiplier or a mask, as a hash is.
    is_bit_pattern: bool,
    /// For an operator, the type that it works in.
    works_in: Type,
    /// It is carried, and is an [induction](Terms::induction).
    pub is_induction: bool,
    /// A `Mix` that is a function of both its operands, and no merger of an array's elements of which one may be used.
    pub is_call: bool,
}

#[derive(Debug)]
pub struct Loop {
    pub header: Loc,
    pub parent: Option<LoopId>,
    /// The path at the top of the body, and the one on which work-items go round again.
    pub top: PathId,
    pub back: PathId,
    /// Whether a work-item that began an iteration begins the next.
    pub stays: Option<Term>,
    pub has_barrier: bool,
    first_term: usize,
}

#[derive(Debug, Default)]
pub struct Terms {
    pub notes: Notes,
    nodes: Vec<Node>,
    loops: Vec<Loop>,
    steps: Vec<Step>,
    shortcuts: Vec<path::Shortcut>,
    /// Each with the first term made in it, and the latest step that it took.
    calls: Vec<(Call, Term, PathId)>,
    guards: FxHashMap<(PathId, PathId), Term>,
    storage: FxHashMap<Term, Storage>,
    /// By [`TypeId`].
    strides: Vec<Option<u32>>,
    offsets: FxHashMap<Term, u32>,
    /// The values that host code holds as plain pointers, which cannot point to local memory.
    host_pointers: FxHashSet<Term>,
    /// The names of unseen constants, by key.
    unseen_names: FxHashMap<u64, Symbol>,
    /// Those of them that are the results of calls.
    unseen_results: FxHashSet<u64>,
    /// In order.
    subscripts: Vec<(Term, Ident)>,
    /// A kernel's body is being run.
    pub is_in_kernel: bool,
    near_keys: Mutex<FxHashMap<Term, Arc<[u64]>>>,
}

/// What a node owes to its operands.
struct Inherited {
    deps: Deps,
    in_loop: Option<LoopId>,
    fingerprint: u64,
    is_bit_pattern: bool,
}

thread_local! {
    /// The latest roots' room for nodes, as fresh memory costs more than filling it does.
    static SPARE: RefCell<Vec<Vec<Node>>> = const { RefCell::new(Vec::new()) };
}

impl Drop for Terms {
    fn drop(&mut self) {
        const LARGEST_KEPT: usize = 1 << 18;
        const MOST_KEPT: usize = 2;
        if (1..=LARGEST_KEPT).contains(&self.nodes.capacity()) {
            self.nodes.clear();
            // One root is checked while the next is run.
            SPARE.with_borrow_mut(|spare| {
                spare.extend((spare.len() < MOST_KEPT).then(|| std::mem::take(&mut self.nodes)))
            });
        }
    }
}

#[inline]
pub fn fingerprint(value: impl Hash) -> u64 {
    // Fx alone leaves the low bits weak, and these hashes also pick sample values.
    let hash = FxBuildHasher.hash_one(value);
    (hash ^ (hash >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(31)
}

impl std::ops::Index<Term> for Terms {
    type Output = Node;
    fn index(&self, term: Term) -> &Node {
        &self.nodes[term.position()]
    }
}

impl std::ops::Index<LoopId> for Terms {
    type Output = Loop;
    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id.0 as usize]
    }
}

impl Terms {
    pub fn add(&mut self, op: Op, loc: Loc) -> Term {
        self.push(op, loc)
    }

    /// Inlined, so that each common operation is made without a test of what it is.
    #[inline(always)]
    fn push(&mut self, op: Op, loc: Loc) -> Term {
        let constant = self.fold(op);
        let Inherited { deps, in_loop, fingerprint, is_bit_pattern } = match constant {
            Some(number) => Inherited {
                deps: if matches!(number, Num::Float(_)) { Deps::FLOAT } else { Deps::empty() },
                in_loop: None,
                // Unknowns are numbered, so a constant hashes more than its number.
                fingerprint: fingerprint(("constant", number.bits())),
                is_bit_pattern: number.is_bit_pattern(),
            },
            None => self.inherited(op),
        };
        let block = self.block_of(op);
        let node = Node {
            op,
            loc,
            deps,
            constant,
            in_loop,
            block,
            name: None,
            path: PathId::ROOT,
            fingerprint,
            is_bit_pattern,
            works_in: if let Op::Binary(op, a, b) = op { Type::of_operands(op, a.ty, b.ty) } else { Type::Unknown },
            is_induction: false,
            is_call: false,
        };
        if self.nodes.capacity() == 0 {
            self.nodes = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        }
        let term = self.next().with_type(self.type_of(op));
        if node.is_bit_pattern
            && matches!(op, Op::Binary(BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge, ..))
        {
            self.notes.large_comparisons.push(term);
        }
        self.nodes.push(node);
        term
    }

    /// The result of an [effect](super::program::Effect), which is new in each iteration of the loop around it.
    pub fn result_in(&mut self, in_loop: Option<LoopId>, loc: Loc) -> Term {
        let result = self.add(Op::Ticket, loc);
        let node = &mut self.nodes[result.position()];
        (node.in_loop, node.fingerprint) = (in_loop, fingerprint(("result", result.node)));
        result
    }

    /// The term that is made next.
    fn next(&self) -> Term {
        Term { node: self.nodes.len() as u32, ty: Type::Unknown }
    }

    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    pub fn int(&mut self, value: i64, loc: Loc) -> Term {
        self.push(Op::Const(Num::Int(value)), loc)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Term, right: Term, loc: Loc) -> Term {
        self.binary_on(PathId::ROOT, op, left, right, loc)
    }

    /// An operator of the program's own.
    pub fn binary_on(&mut self, path: PathId, op: BinaryOp, left: Term, right: Term, loc: Loc) -> Term {
        self.add_on(path, Op::Binary(op, left, right), loc)
    }

    pub fn not(&mut self, term: Term) -> Term {
        self.push(Op::Apply(Function::Not, term), self[term].loc)
    }

    /// Whether two terms are computed in the same way.
    pub fn are_alike(&self, a: Term, b: Term) -> bool {
        self[a].fingerprint == self[b].fingerprint
    }

    pub fn note_call(&mut self, result: Term) {
        self.nodes[result.position()].is_call = true;
    }

    pub fn name_subscript(&mut self, element: Term, array: Ident) {
        if self.subscripts.last().is_none_or(|(last, _)| *last < element) {
            self.subscripts.push((element, array));
        }
    }

    /// For an address that a kernel writes as `array[index]`, the name of the array.
    pub fn subscripted(&self, element: Term) -> Option<Ident> {
        Some(self.subscripts[self.subscripts.binary_search_by_key(&element, |(it, _)| *it).ok()?].1)
    }

    #[inline(always)]
    pub fn add_on(&mut self, path: PathId, op: Op, loc: Loc) -> Term {
        let term = self.push(op, loc);
        self.nodes[term.position()].path = path;
        term
    }

    pub fn allocated(&mut self, pointer: Term, length: Term) {
        self.set_storage(pointer, Storage { extents: vec![length], element: self.stride(pointer) });
        self.held_by_host(pointer);
    }

    pub fn held_by_host(&mut self, pointer: Term) {
        self.host_pointers.insert(pointer);
    }

    pub fn is_held_by_host(&self, pointer: Term) -> bool {
        self.host_pointers.contains(&pointer)
    }

    /// The length of the first dimension of a block of local memory or of an allocation.
    pub fn length(&self, start: Term) -> Option<Term> {
        self.storage(start)?.extents.first().copied()
    }

    pub fn name(&mut self, term: Term, name: Ident) {
        self.nodes[term.position()].name.get_or_insert(name);
    }

    pub fn integer(&self, term: Term) -> Option<i64> {
        self[term].constant.map(Num::int)
    }

    /// A product and, outermost first, the first few terms that it multiplies.
    pub fn factors(&self, product: Term) -> impl Iterator<Item = Term> {
        let mut pending = vec![product];
        let next = move || {
            let factor = self.bare(pending.pop()?);
            if let Op::Binary(BinaryOp::Mul, a, b) = self[factor].op {
                pending.extend([a, b]);
            }
            Some(factor)
        };
        std::iter::from_fn(next).take(MOST_PRODUCT_TERMS)
    }

    /// The operations that were recorded after a term.
    pub fn since(&self, term: Term) -> impl Iterator<Item = Op> {
        self.nodes[term.position()..].iter().map(|node| node.op)
    }

    /// The terms from a position on, in the order in which they were made.
    pub fn from(&self, position: usize) -> impl Iterator<Item = Term> + use<> {
        (position as u32..self.nodes.len() as u32).map(|node| Term { node, ty: Type::Unknown })
    }

    /// The term without conversions.
    pub fn bare(&self, mut term: Term) -> Term {
        while let Op::Apply(
            Function::ToInt { .. } | Function::ToFloat | Function::Volatile | Function::Cast { .. },
            inner,
        ) = self[term].op
        {
            term = inner;
        }
        term
    }

    /// The terms that an operation reads. Through loops, these edges form cycles.
    #[inline(always)]
    pub fn operands(&self, op: Op) -> impl DoubleEndedIterator<Item = Term> + use<> {
        const NONE: Term = Term { node: 0, ty: Type::Unknown };
        let with = |a: Term, b: Option<Term>| ([a, b.unwrap_or(NONE), NONE], 1 + usize::from(b.is_some()));
        let (operands, count) = match op {
            Op::Const(_) | Op::Symbol(_) | Op::Query(_) | Op::DeviceSize(_) | Op::DeviceLimit => ([NONE; 3], 0),
            Op::Local { .. } | Op::Ticket => ([NONE; 3], 0),
            Op::Apply(_, a) | Op::Part(a, _) | Op::Load(a) => with(a, None),
            Op::Binary(_, a, b) | Op::Mix(a, b) | Op::Exchanged { operand: a, source: b, .. } => with(a, Some(b)),
            Op::Select(a, b, c) | Op::Written { new: a, old: b, guard: c, .. } => ([a, b, c], 3),
            Op::Carried { first, next, .. } => with(first, next),
            Op::Alive(id) => self[id].stays.map_or(([NONE; 3], 0), |stays| with(stays, None)),
            Op::Exit(id, value) => with(value, self[id].stays),
        };
        (0..count).map(move |position| operands[position])
    }

    #[inline(always)]
    fn fold(&self, op: Op) -> Option<Num> {
        match op {
            Op::Const(value) => Some(value),
            Op::Apply(function, operand) => Some(self[operand].constant?.apply(function)),
            Op::Binary(op, left, right) => match (op, self[left].constant, self[right].constant) {
                (_, Some(a), Some(b)) => {
                    Some(a.compute(op, b, Arithmetic { ty: Type::of_operands(op, left.ty, right.ty), wraps: true }))
                }
                (BinaryOp::And, a, b) => a.or(b).filter(|known| !known.is_true()),
                (BinaryOp::Or, a, b) => a.or(b).filter(|known| known.is_true()).map(|_| true.into()),
                _ => None,
            },
            Op::Select(test, then, otherwise) => {
                self[if self[test].constant?.is_true() { then } else { otherwise }].constant
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn block_of(&self, op: Op) -> Option<Term> {
        match op {
            Op::Local { .. } => Some(self.next()),
            Op::Binary(BinaryOp::Add, a, b) | Op::Select(_, a, b) | Op::Written { new: a, old: b, .. } => {
                self[a].block.or(self[b].block)
            }
            Op::Binary(BinaryOp::Sub, a, b) if self[b].block.is_none() => self[a].block,
            Op::Apply(Function::Volatile | Function::Cast { .. }, a)
            | Op::Part(a, _)
            | Op::Carried { first: a, .. }
            | Op::Exit(_, a) => self[a].block,
            _ => None,
        }
    }

    #[inline(always)]
    fn inherited(&self, op: Op) -> Inherited {
        let (mut deps, mut in_loop, mut hash, mut has_pattern) = (Deps::empty(), None, self.own_hash(op), false);
        for operand in self.operands(op) {
            let node = &self[operand];
            (deps, in_loop) = (deps | node.deps, in_loop.max(node.in_loop));
            hash = fingerprint((hash, node.fingerprint));
            has_pattern |= node.is_bit_pattern && operand.ty != Type::Bool;
        }
        let in_loop = match op {
            Op::Carried { of, .. } | Op::Alive(of) => Some(of),
            Op::Exit(id, _) => self[id].parent,
            _ => in_loop,
        };
        let is_bit_pattern = self.is_bit_pattern(op, has_pattern);
        Inherited { deps: self.deps_from(op, deps), in_loop, fingerprint: hash, is_bit_pattern }
    }

    /// Of an operation without its operands.
    #[inline(always)]
    fn own_hash(&self, op: Op) -> u64 {
        let own = match op {
            Op::Symbol(key) => return key,
            Op::Query(query) => fingerprint(query),
            Op::DeviceSize(position) => fingerprint(position),
            Op::Apply(function, _) => fingerprint(function),
            Op::Binary(op, ..) => fingerprint(op),
            Op::Part(_, key) => key,
            Op::DeviceLimit | Op::Select(..) | Op::Written { .. } | Op::Mix(..) | Op::Load(_) => 0,
            _ => self.nodes.len() as u64,
        };
        fingerprint((std::mem::discriminant(&op), own))
    }
}
