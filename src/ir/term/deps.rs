//! What a term may depend on. This is an upper bound that rules out most questions cheaply;
//! whether a value really differs between two work-items is settled by evaluating it.

use std::cell::Cell;
use std::sync::{Arc, PoisonError};

use super::{Function, Op, Query, Scope, Term, Terms, X};
use crate::api::Exchange;
use crate::limits::MOST_EXAMPLE_TERMS;
use crate::syntax::ast::BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Deps: u32 {
        /// May differ within a sub-group.
        const MEMBER = 1;
        /// May differ between the sub-groups of a work-group.
        const SUB_GROUP = 1 << 1;
        const GROUP = 1 << 2;
        /// The local id in the last dimension.
        const LOCAL_X = 1 << 3;
        /// The id within the sub-group.
        const LANE = 1 << 4;
        /// Any question put to the sub-group: its lane, id, size or count.
        const GEOMETRY = 1 << 5;
        const LOCAL_RANGE = 1 << 6;
        const SYMBOL = 1 << 7;
        /// The contents of memory, or a function that is not modelled.
        const DATA = 1 << 8;
        /// What the device says of itself.
        const DEVICE = 1 << 9;
        /// The result of a sub-group collective.
        const EXCHANGED = 1 << 10;
        const FLOAT = 1 << 11;
        const VOLATILE = 1 << 12;
        /// A constant of the program whose definition is out of sight.
        const UNSEEN = 1 << 13;
        /// May differ within one row of the work-group.
        const COLUMN = 1 << 14;
        /// What the device says of its make or back end.
        const VENDOR = 1 << 15;
        /// An unknown that device code makes, such as the result of unseen code. It may really differ between work-items.
        const OPAQUE = 1 << 16;

        /// What code out of sight made of a value that varies. It is played as the same for all, and likely is not.
        const HIDES_VARYING = 1 << 17;
        const VARYING = Self::MEMBER.bits() | Self::SUB_GROUP.bits();
        const UNKNOWN = Self::SYMBOL.bits() | Self::DATA.bits();
    }
}

thread_local! {
    /// By term. A walk leaves it all false.
    static SEEN: Cell<Vec<bool>> = const { Cell::new(Vec::new()) };
}

impl Terms {
    pub fn depends(&self, term: Term, deps: Deps) -> bool {
        self[term].deps.intersects(deps)
    }

    /// Every term that `roots` are computed from, themselves included, without looking inside those
    /// that `enter` refuses. The order is fixed: depth first, operands left to right.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Term>, enter: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut pending: Vec<Term> = roots.into_iter().collect();
        pending.reverse();
        let (mut is_seen, mut found) = (SEEN.take(), Vec::with_capacity(32));
        is_seen.resize(is_seen.len().max(self.count()), false);
        while let Some(term) = pending.pop() {
            if enter(term) && !std::mem::replace(&mut is_seen[term.position()], true) {
                found.push(term);
                self.operands(self[term].op).rev().for_each(|operand| pending.push(operand));
            }
        }
        found.iter().for_each(|term| is_seen[term.position()] = false);
        SEEN.set(is_seen);
        found
    }

    /// As [`Terms::reachable`], but it enters at most so many times. Also gives whether that was enough.
    pub fn nearest(
        &self,
        roots: impl IntoIterator<Item = Term>,
        most: usize,
        enter: impl Fn(Term) -> bool,
    ) -> (Vec<Term>, bool) {
        let visits = Cell::new(0);
        let found = self.reachable(roots, |term| enter(term) && visits.replace(visits.get() + 1) < most);
        (found, visits.get() <= most)
    }

    /// The keys of the unknowns that a test is computed from; the nearest, if there are many.
    pub fn near_keys(&self, test: Term) -> Arc<[u64]> {
        let inputs = || self.nearest([test], MOST_EXAMPLE_TERMS, |term| self.depends(term, Deps::SYMBOL)).0;
        let compute = || inputs().into_iter().filter_map(|term| self.key(term)).collect();
        Arc::clone(self.near_keys.lock().unwrap_or_else(PoisonError::into_inner).entry(test).or_insert_with(compute))
    }

    /// For an operation that is not constant.
    #[inline(always)]
    pub(super) fn deps_of(&self, op: Op) -> Deps {
        self.deps_from(op, self.operands(op).fold(Deps::empty(), |deps, operand| deps | self[operand].deps))
    }

    /// The same, given those of its operands.
    #[inline(always)]
    pub(super) fn deps_from(&self, op: Op, inherited: Deps) -> Deps {
        match op {
            Op::Symbol(_) | Op::DeviceLimit => Deps::SYMBOL,
            Op::Query(query) => query_deps(query),
            Op::DeviceSize(_) => Deps::DEVICE,
            Op::Apply(Function::Volatile, _) => inherited | Deps::VOLATILE,
            Op::Apply(
                Function::ToFloat
                | Function::Ceil
                | Function::Floor
                | Function::Sqrt
                | Function::Log2
                | Function::Exp2
                | Function::Math(_),
                _,
            ) => inherited | Deps::FLOAT,
            Op::Apply(Function::ToInt { .. } | Function::Not, _) | Op::Binary(Lt | Le | Gt | Ge | Eq | Ne, ..) => {
                inherited - Deps::FLOAT
            }
            Op::Mix(..) | Op::Load(_) => (inherited | Deps::DATA) - Deps::FLOAT - Deps::VOLATILE,
            Op::Ticket => Deps::MEMBER | Deps::COLUMN | Deps::DATA,
            Op::Exchanged { exchange, scope, source, .. } => {
                let same_source = exchange == Exchange::Select && !self.depends(source, Deps::VARYING);
                exchanged_deps(inherited, scope, exchange.is_uniform() || same_source, exchange.is_shuffle())
            }
            _ => inherited,
        }
    }
}

fn query_deps(query: Query) -> Deps {
    match query {
        Query::LocalId(X) => Deps::MEMBER | Deps::COLUMN | Deps::LOCAL_X,
        Query::LocalId(_) => Deps::MEMBER,
        Query::GroupId(_) => Deps::GROUP,
        Query::LocalRange(_) => Deps::LOCAL_RANGE,
        Query::GroupRange(_) => Deps::SYMBOL,
        Query::Lane => Deps::MEMBER | Deps::COLUMN | Deps::LANE | Deps::GEOMETRY,
        Query::SubGroupId | Query::SubGroupSize => Deps::SUB_GROUP | Deps::GEOMETRY,
        Query::SubGroupCount => Deps::GEOMETRY | Deps::LOCAL_RANGE,
        Query::Width => Deps::GEOMETRY,
    }
}

fn exchanged_deps(inherited: Deps, scope: Scope, uniform: bool, is_shuffle: bool) -> Deps {
    let mut deps = inherited | Deps::DATA;
    deps.set(Deps::EXCHANGED, scope == Scope::SubGroup);
    if uniform {
        deps -= Deps::VARYING | Deps::COLUMN | Deps::LANE | Deps::LOCAL_X;
        deps.set(Deps::HIDES_VARYING, scope != Scope::WorkGroup && inherited.contains(Deps::HIDES_VARYING));
        deps.set(Deps::SUB_GROUP, scope != Scope::WorkGroup && inherited.intersects(Deps::VARYING));
    } else if !is_shuffle {
        deps |= Deps::MEMBER | Deps::COLUMN;
    }
    deps
}
