//! What each operation of a slice gives. Values are worked out when they are asked for, and kept for one iteration.

use super::memory::Address;
use super::run::Player;
use super::script::bit;
use super::slice::{Code, Slot};
use super::value::{Doubt, Value, doubt_in, join, same, taint, union};
use super::{Crew, Observer};
use crate::api::Exchange;
use crate::ir::term::{Arithmetic, Num, Query, Scope, fingerprint};
use crate::solve::{Lanes, Point};
use crate::syntax::ast::BinaryOp;

/// What a table of indices holds. Small ones are the surest to be valid.
const INDICES: [i64; 8] = [0, 1, 0, 1, 0, 2, 1, 3];
/// The cost of an operation besides that of its lanes.
const OVERHEAD: u64 = 24;

impl<'s, O: Observer<'s>> Player<'s, '_, '_, O> {
    #[inline]
    pub(super) fn value(&mut self, slot: Slot) -> Value {
        match &self.values[slot] {
            Some((stamp, known)) if *stamp == self.stamp_of(slot) => known.clone(),
            _ => self.compute_and_keep(slot),
        }
    }

    #[inline]
    fn stamp_of(&self, slot: Slot) -> u64 {
        self.script.nodes[slot].level.map_or(0, |number| self.stamps[number])
    }

    #[inline(always)]
    pub(super) fn set(&mut self, slot: Slot, value: Value) {
        self.values[slot] = Some((self.stamp_of(slot), value));
    }

    fn compute_and_keep(&mut self, slot: Slot) -> Value {
        let value = self.compute(slot);
        self.spent += OVERHEAD + (value.lanes.count() + value.taints.count()) as u64;
        self.set(slot, value.clone());
        value
    }

    /// A value that stands for one that is not known, and that may differ in each lane.
    pub(super) fn unknown(&self, lanes: Lanes, doubt: Doubt, source: u64) -> Value {
        Value { lanes, taints: Lanes::whole((0..self.lanes).map(|lane| taint(doubt, fingerprint((source, lane))))) }
    }

    #[inline(always)]
    fn compute(&mut self, slot: Slot) -> Value {
        match self.script.nodes[slot].code {
            Code::Int(value) => Value::exact(same(value)),
            Code::Float(bits) => Value::exact(Lanes::Float(bits)),
            Code::Host(term) => Value::exact(Lanes::from(self.world.value(term, Point::default()).at(0))),
            Code::Opaque(key) => self.unknown(Lanes::from(self.world.content(key)), Doubt::UNMODELLED, key),
            Code::Unknown => self.unknown(same(0), Doubt::SKIPPED, 0),
            Code::Doubted(value) => self.value(value).doubted(Doubt::SKIPPED),
            Code::Exact(exact) => self.exact(exact),
            Code::Exit(number, inner) if self.whole.is_some() => self.on_entry(number, inner),
            Code::Query(query) => self.query(query),
            Code::Apply(function, operand) => {
                let operand = self.value(operand);
                Value { lanes: operand.lanes.apply(function), ..operand }
            }
            Code::Binary(op, left, right, arithmetic) => self.binary(op, left, right, arithmetic),
            Code::Select(test, then, otherwise) => self.select(test, then, otherwise),
            Code::Mix(a, b, is_call) => {
                let (a, b) = (self.value(a), self.value(b));
                let hashes = a.lanes.mix(&b.lanes);
                let own = hashes.map_to_whole(|hash| taint(Doubt::UNMODELLED, hash.bits()));
                let taints = union(&union(&a.taints, &b.taints), &own);
                Value { taints, lanes: self.world.contents(&hashes) }.unmarked(&same(0), |_| !is_call)
            }
            Code::Exchange(exchange, scope, operand, source) => {
                let (operand, source) = (self.value(operand), self.value(source));
                self.exchange(exchange, scope, operand, &source)
            }
            // A load that has been played keeps its value for the lanes that have left its loop.
            Code::Loaded(..) if let Some((_, last)) = &self.values[slot] => last.clone(),
            Code::Input(address) | Code::Loaded(_, address) => {
                let address = self.value(address);
                let lanes = self.inputs(&address.lanes);
                let own = address.lanes.map_to_whole(|at| taint(Doubt::INPUT, at.bits()));
                Value { lanes, taints: union(&own, &self.through(&address)) }
            }
            Code::Recurrence(_, _, first) => self.value(first),
            Code::Alive(_) => Value::exact(same(1)),
            Code::Exit(number, inner) => {
                if self.script.bodies[number].is_empty() && !self.is_probe {
                    self.repeat(number, None);
                }
                match &self.values[slot] {
                    Some((stamp, known)) if *stamp == self.stamp_of(slot) => known.clone(),
                    _ => self.value(inner).doubted(Doubt::SKIPPED),
                }
            }
            Code::Offset(base, index, bytes) => {
                let (base, index) = (self.value(base), self.value(index));
                offset(&base, &index, bytes)
            }
            Code::View(from, key) => {
                let (from, named) = (self.value(from), self.script.regions.len());
                let (mut latest, mut views) = (None, self.script.views.borrow_mut());
                let mut start = |lane: usize| match latest {
                    Some((at, start)) if at == from.int(lane) => start,
                    _ => latest.insert((from.int(lane), views.start(Address(from.int(lane)), key, named).0)).1,
                };
                Value { lanes: Lanes::whole((0..from.lanes.count().max(1)).map(&mut start)), ..from }
            }
            Code::FirstLap(id, first) => {
                let first = self.value(first);
                if self.world.iteration(Point::default(), id) == 0 { first } else { first.doubted(Doubt::SKIPPED) }
            }
        }
    }

    /// The taints that what is loaded takes from its address.
    pub(super) fn through(&self, address: &Value) -> Lanes {
        address.taints.map_to_whole(|taint| taint.int() & !i64::from((Doubt::FAR | Doubt::RESIDUE).bits()))
    }

    /// What memory holds before the kernel stores to it.
    #[inline(always)]
    pub(super) fn input(&self, at: Address) -> Num {
        let (hash, seed) = (self.input_key(at), self.world.sample.seed);
        if self.holds_small_indices(at) {
            Num::Int(INDICES[(fingerprint((hash, seed)) % 8) as usize])
        } else {
            self.world.content(hash)
        }
    }

    /// The same for each lane. Most loads stay in one region of integers, which is then looked up once.
    fn inputs(&self, addresses: &Lanes) -> Lanes {
        let hull = addresses.bounds().map(|ends| ends.map(Address));
        let is_plain = |[low, high]: &[Address; 2]| {
            low.region() == high.region() && !self.holds_small_indices(*low) && self.world.has_whole_contents()
        };
        match hull.filter(is_plain) {
            Some([low, _]) => {
                let (region, start) =
                    (self.input_key(low) ^ low.offset().cast_unsigned(), low.0.wrapping_sub(low.offset()));
                addresses
                    .map_to_whole(|at| self.world.content(region ^ at.int().wrapping_sub(start).cast_unsigned()).int())
            }
            None => addresses.map(|at| self.input(Address(at.int()))),
        }
    }

    fn holds_small_indices(&self, at: Address) -> bool {
        self.script.tables & bit(at.region()) != 0 && self.effort.has_small_indices
    }

    /// Scripts number their regions apart, and must agree on the input. Terms' numbers do not change between runs.
    fn input_key(&self, at: Address) -> u64 {
        let root = match self.script.has_ranked_inputs {
            true => self.script.rank(at).unwrap_or(0),
            false => self.script.region(at).map_or(0, |region| region.root.position() as u64),
        };
        root.rotate_right(20) ^ at.offset().cast_unsigned()
    }

    fn binary(&mut self, op: BinaryOp, left: Slot, right: Slot, arithmetic: Arithmetic) -> Value {
        let mut left = self.value(left);
        if op == BinaryOp::And && left.lanes.never() {
            return left;
        }
        let mut right = self.value(right);
        let lanes = left.lanes.compute(op, &right.lanes, arithmetic);
        if left.is_exact() && right.is_exact() {
            return Value::exact(lanes);
        }
        match op {
            BinaryOp::And | BinaryOp::Or => {
                right = right.unmarked(&left.lanes, |it| it.is_true() == (op == BinaryOp::Or))
            }
            BinaryOp::Mul | BinaryOp::BitAnd if right.is_exact() => {
                left = left.unmarked(&right.lanes, |it| !it.is_true())
            }
            BinaryOp::Mul | BinaryOp::BitAnd if left.is_exact() => {
                right = right.unmarked(&left.lanes, |it| !it.is_true())
            }
            BinaryOp::Rem if right.is_exact() => {
                let residue = |taint: i64| match doubt_in(taint) - Doubt::RESIDUE {
                    doubt if doubt.contains(Doubt::INPUT) && (Doubt::INPUT | Doubt::UNMODELLED).contains(doubt) => {
                        taint & !i64::from(doubt.bits()) | i64::from(Doubt::RESIDUE.bits())
                    }
                    _ => taint,
                };
                left.taints = left.taints.map_to_whole(|taint| residue(taint.int()));
            }
            _ => {}
        }
        Value::of(lanes, &left, &right)
    }

    fn select(&mut self, test: Slot, then: Slot, otherwise: Slot) -> Value {
        let test = self.value(test);
        if test.lanes.is_same() && test.is_exact() {
            return self.value(if test.holds(0) { then } else { otherwise });
        }
        let (then, otherwise) = (self.value(then), self.value(otherwise));
        let chosen = Value::choose(&test.lanes, &then, &otherwise);
        // A choice between equals is in no doubt.
        let is_moot =
            || then.is_exact() && otherwise.is_exact() && then.lanes.combine(BinaryOp::Ne, &otherwise.lanes).never();
        if test.is_exact() || is_moot() {
            chosen
        } else {
            Value { taints: union(&test.taints, &chosen.taints), ..chosen }
        }
    }

    fn query(&mut self, query: Query) -> Value {
        let Crew::Items { range, ids } = self.crew else { return Value::exact(self.world.query(query)) };
        Value::exact(match query {
            Query::GroupId(axis) => Lanes::whole(ids.iter().map(|id| id[axis])),
            Query::GroupRange(axis) => same(range[axis]),
            Query::LocalId(_) => same(0),
            Query::LocalRange(_) => same(1),
            _ => return self.unknown(same(0), Doubt::UNMODELLED, fingerprint(query)),
        })
    }

    fn exchange(&mut self, exchange: Exchange, scope: Scope, operand: Value, source: &Value) -> Value {
        if self.is_probe || matches!(self.crew, Crew::Items { .. }) {
            return operand.doubted(Doubt::UNMODELLED);
        }
        let lanes = self.world.exchange(exchange, scope, &operand.lanes, &source.lanes);
        self.spent += 4 * self.lanes as u64;
        let taints = if exchange.is_shuffle() {
            union(&self.world.exchange(exchange, scope, &operand.taints, &source.lanes), &source.taints)
        } else {
            // The operator of a reduction or a scan is not recorded.
            let is_vote = matches!(exchange, Exchange::Any | Exchange::All | Exchange::None);
            let own = if is_vote { 0 } else { taint(Doubt::UNMODELLED, 0) };
            let mut taints = Vec::with_capacity(self.lanes);
            for span in self.world.spans(scope) {
                let mut all = own;
                for lane in span.clone() {
                    all = join(all, operand.taints.at(lane).int());
                    taints.push(all);
                }
                taints[span].iter_mut().filter(|_| exchange.is_uniform()).for_each(|taint| *taint = all);
            }
            Lanes::whole(taints.into_iter())
        };
        Value { lanes, taints }
    }
}

fn offset(base: &Value, index: &Value, bytes: i64) -> Value {
    let is_near = index.lanes.are_within(-(1 << 24), 1 << 24) && bytes.unsigned_abs() < 1 << 12;
    let lanes = if is_near && base.lanes.is_whole() {
        base.lanes.combine(BinaryOp::Add, &index.lanes.combine(BinaryOp::Mul, &same(bytes)))
    } else {
        base.lanes
            .zip_to_whole(&index.lanes, |base, index| Address(base.int()).moved(index.int().saturating_mul(bytes)).0)
    };
    if index.is_exact() {
        return Value { lanes, taints: base.taints.clone() };
    }
    let far =
        |taint: i64, index: i64| if taint != 0 && !(0..2).contains(&index) { Doubt::FAR.bits().into() } else { 0 };
    let taints = index.taints.zip_to_whole(&index.lanes, |taint, index| taint.int() | far(taint.int(), index.int()));
    Value { lanes, taints: union(&base.taints, &taints) }
}
