//! A number for each lane, and where it comes from.

use crate::ir::term::{Num, fingerprint};
use crate::solve::Lanes;

bitflags::bitflags! {
    /// Why a value may be another in a real run. With none of these, it is exact.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Doubt: u32 {
        /// It follows from the user's data, which the player made up.
        const INPUT = 1;
        /// It follows from a function that is not modelled.
        const UNMODELLED = 1 << 1;
        /// It follows from iterations that were not played.
        const SKIPPED = 1 << 2;
        /// It follows from the order in which work-items reach an atomic.
        const ORDER = 1 << 3;
        /// It is data that the program reduced modulo an exact number, and so means to take every value below that.
        const RESIDUE = 1 << 4;
        /// It is an address with a doubtful index above 1, which may lie past the array or the slice that is meant.
        const FAR = 1 << 5;
        /// In a whole program, it follows from memory or a variable that nothing wrote.
        const UNWRITTEN = 1 << 6;
        /// No doubt: in a whole program, it is the host's and follows from what a kernel wrote.
        const DEVICE = 1 << 7;
        /// An observer's own marks, which follow the values that it put them on.
        const MARKS = 0xffff << 8;
    }
}

impl Doubt {
    pub const MARK_COUNT: usize = 16;

    pub fn mark(number: usize) -> Doubt {
        Doubt::from_bits_retain(1 << (8 + number))
    }
}

/// A taint holds a [`Doubt`] in these bits, and above them a hash of the sources of the doubt.
const DOUBTS: i64 = (1 << 24) - 1;

#[derive(Clone, Debug)]
pub struct Value {
    pub lanes: Lanes,
    pub(super) taints: Lanes,
}

pub(super) fn taint(doubt: Doubt, source: u64) -> i64 {
    fingerprint(source) as i64 & !DOUBTS | i64::from(doubt.bits())
}

#[inline]
pub(super) fn join(a: i64, b: i64) -> i64 {
    (a & !DOUBTS).wrapping_add(b & !DOUBTS) | (a | b) & DOUBTS
}

pub(super) fn doubt_in(taint: i64) -> Doubt {
    Doubt::from_bits_retain((taint & DOUBTS) as u32)
}

pub(super) fn same(value: i64) -> Lanes {
    Lanes::Int(value)
}

pub(super) fn union(a: &Lanes, b: &Lanes) -> Lanes {
    match (a.never(), b.never()) {
        (true, _) => b.clone(),
        (_, true) => a.clone(),
        _ => a.zip_to_whole(b, |a, b| join(a.int(), b.int())),
    }
}

impl Value {
    pub(super) fn exact(lanes: Lanes) -> Value {
        Value { lanes, taints: same(0) }
    }

    pub(super) fn doubted(self, doubt: Doubt) -> Value {
        Value { taints: union(&self.taints, &same(doubt.bits().into())), ..self }
    }

    /// What was computed from `a` and `b`.
    pub(super) fn of(lanes: Lanes, a: &Value, b: &Value) -> Value {
        Value { lanes, taints: union(&a.taints, &b.taints) }
    }

    /// For each lane, `then` if `test` holds there. The test's own doubts are left out.
    pub(super) fn choose(test: &Lanes, then: &Value, otherwise: &Value) -> Value {
        match test {
            _ if test.is_same() => if test.holds(0) { then } else { otherwise }.clone(),
            _ if then.is_exact() && otherwise.is_exact() => Value::exact(test.select(&then.lanes, &otherwise.lanes)),
            _ => Value {
                lanes: test.select(&then.lanes, &otherwise.lanes),
                taints: test.select(&then.taints, &otherwise.taints),
            },
        }
    }

    /// Drops the observer's marks in the lanes where the value is of no consequence.
    pub(super) fn unmarked(self, other: &Lanes, is_discarded: impl Fn(Num) -> bool) -> Value {
        if !self.doubts().intersects(Doubt::MARKS) {
            return self;
        }
        let kept = |other: Num| if is_discarded(other) { !i64::from(Doubt::MARKS.bits()) } else { -1 };
        Value { taints: self.taints.zip_to_whole(other, |taint, other| taint.int() & kept(other)), ..self }
    }

    #[inline]
    pub fn int(&self, lane: usize) -> i64 {
        self.lanes.at(lane).int()
    }

    #[inline]
    pub fn holds(&self, lane: usize) -> bool {
        self.lanes.holds(lane)
    }

    #[inline]
    pub fn doubt(&self, lane: usize) -> Doubt {
        doubt_in(self.taints.at(lane).int())
    }

    /// A hash of the data that a lane owes its value to.
    pub fn origin(&self, lane: usize) -> i64 {
        self.taints.at(lane).int() & !DOUBTS
    }

    /// The doubts of all lanes together.
    pub fn doubts(&self) -> Doubt {
        doubt_in(self.taints.any_bits())
    }

    pub fn is_exact(&self) -> bool {
        self.taints.never()
    }

    /// Whether two lanes owe their values to different data, so that real data may set them apart.
    pub fn tells_apart(&self, a: usize, b: usize) -> bool {
        self.taints.at(a) != self.taints.at(b)
    }

    /// Whether any two lanes do.
    pub fn is_steered(&self) -> bool {
        !self.taints.is_same()
    }
}
