//! Whether two series of numbers are the same, within what rounding and order can explain.

use super::Shown;
use crate::ir::program::WholeProgram;
use crate::ir::term::{Type, exact};
use crate::sema::Precision;
use crate::solve::player::Doubt;
use crate::solve::player::whole::{Cell, Object};

/// Numbers this many ulps apart are the same without more ado.
const NEAR: f64 = 8.0;
/// A number may lie this many times further from the original's than other roundings move either.
const MARGIN: f64 = 8.0;
/// But a port whose rounding counts this many times more than anywhere in the original has lost precision.
const LOST_PRECISION: f64 = 256.0;

pub const UNMODELLED: &str = "some of its results follow from code that has no model";

#[derive(Clone, Copy)]
pub struct Number {
    pub value: i64,
    pub ty: Type,
    pub doubt: Doubt,
    /// The effect that stored or printed it.
    pub writer: Option<usize>,
}

/// Where a number is in an object, or among what is printed, and its type.
pub type Position = (u64, Type);

pub enum Likeness {
    /// So many numbers were compared.
    Same(usize),
    Unknown(&'static str),
    Differs(Position, [Number; 2]),
}

impl Number {
    pub fn in_object(object: &Object, (offset, ty): Position) -> Option<Number> {
        let size = exact::size(ty);
        let cell = (offset + size as u64 <= object.size).then(|| object.read(offset, size))?;
        Some(Number { value: exact::decode(cell.bytes, ty), ty, doubt: cell.doubt(), writer: cell.writer() })
    }

    fn doubts(self) -> Doubt {
        self.doubt - Doubt::DEVICE
    }

    fn real(self) -> f64 {
        exact::magnitude(self.value, self.ty)
    }

    /// A key that nearly all numbers share that differ only by rounding.
    pub fn roughly(self) -> i64 {
        if matches!(self.ty, Type::Float(_)) { self.value >> 36 } else { self.value }
    }

    pub fn is_modelled(self) -> bool {
        (self.doubts() - Doubt::UNWRITTEN).is_empty()
    }

    pub fn is_defined(self) -> bool {
        self.doubts().is_empty()
    }

    /// Whether it says anything that another program has the same.
    pub fn is_telling(self) -> bool {
        self.is_defined() && self.is_finite()
    }

    pub fn is_finite(self) -> bool {
        self.real().is_finite()
    }

    /// A printed double may have been a float.
    fn epsilon(self) -> f64 {
        match self.ty {
            Type::Float(Precision::Double) if exact::rounded(self.real(), Precision::Single) == self.real() => {
                f32::EPSILON.into()
            }
            Type::Float(precision) => exact::epsilon(precision),
            _ => 0.0,
        }
    }

    fn distance(self, other: Number) -> f64 {
        let (a, b, is_real) =
            (self.real(), other.real(), matches!(self.ty, Type::Float(_)) || matches!(other.ty, Type::Float(_)));
        match is_real {
            false => f64::from(u8::from(self.value != other.value)) * (a - b).abs().max(1.0),
            true if a == b || a.is_nan() && b.is_nan() => 0.0,
            true if a.is_nan() || b.is_nan() => f64::INFINITY,
            true => (a - b).abs(),
        }
    }

    /// No tolerance should call these the same.
    fn is_far_from(self, other: Number) -> bool {
        self.distance(other) > 0.1 * self.real().abs() && self.distance(other) > 1e-3
    }

    pub fn is_near(self, other: Number, ulps: f64) -> bool {
        let distance = self.distance(other);
        distance == 0.0 || distance.is_finite() && distance <= ulps * self.epsilon() * self.real().abs()
    }

    pub fn shown(self) -> Shown {
        match self.ty {
            _ if self.doubt.contains(Doubt::UNWRITTEN) => Shown::Undefined,
            Type::Float(precision) => Shown::Real(self.real(), precision),
            Type::SIZE => Shown::Int(self.value.cast_unsigned().into()),
            _ => Shown::Int(self.value.into()),
        }
    }
}

/// The type that an effect stores.
fn stored_type(program: &WholeProgram, cell: Cell) -> Option<Type> {
    program.effects[cell.writer()?].stored_type()
}

/// The numbers that a kernel of either program stored. With `only_original`, those that the original's did.
pub fn positions(programs: [&WholeProgram; 2], objects: [&Object; 2], only_original: bool) -> Vec<Position> {
    let mut found = Vec::new();
    let is_result = |object: &Object, cell: Cell| {
        cell.doubt().contains(Doubt::DEVICE) || object.key.is_some() && cell.writer().is_some()
    };
    for run in objects[0].touched_with(objects[1]) {
        let mut offset = found.last().map_or(0, |&(last, ty): &Position| last + exact::size(ty) as u64).max(run.start);
        while offset < run.end {
            let cells =
                objects.map(|object| if offset < object.size { object.read(offset, 1) } else { Cell::default() });
            let counts = is_result(objects[0], cells[0]) || !only_original && is_result(objects[1], cells[1]);
            let ty = stored_type(programs[0], cells[0]).or_else(|| stored_type(programs[1], cells[1]));
            let ty = ty.unwrap_or(if offset % 4 == 0 && offset + 4 <= run.end {
                Type::INT
            } else {
                Type::Int { bits: 8, signed: false }
            });
            found.extend((counts && ty.is_number()).then_some((offset, ty)));
            offset += exact::size(ty) as u64;
        }
    }
    found
}

/// Gives a number of one program's run: of the first, or with an index of one of its variants.
pub type Reader<'r> = &'r dyn Fn(Option<usize>, Position) -> Option<Number>;

/// The variants of a run, by index. The first three round otherwise, and the last runs in reverse order.
pub const ROUNDINGS: std::ops::Range<usize> = 0..3;
pub const REVERSED: usize = 3;

/// The variants are asked for only where the first runs disagree.
pub fn likeness(positions: &[Position], [original, port]: [Reader; 2]) -> Likeness {
    let (mut same, mut unknown, mut apart) = (0, None, Vec::new());
    for &at in positions {
        let (Some(theirs), Some(ours)) = (original(None, at), port(None, at)) else { continue };
        if !theirs.is_modelled() || !ours.is_modelled() {
            unknown = Some(UNMODELLED);
        } else if theirs.is_defined() && ours.is_defined() && theirs.is_near(ours, NEAR) {
            same += 1;
        } else if theirs.is_defined() {
            apart.push((at, [theirs, ours]));
        }
    }
    if are_within_rounding(&apart, original) {
        same += apart.len();
    } else {
        match settle(positions, &apart, [original, port]) {
            Likeness::Same(_) => same += apart.len(),
            other => return other,
        }
    }
    unknown.map_or(Likeness::Same(same), Likeness::Unknown)
}

/// Whether the original's own rounding explains every gap. Each rounding takes a run, so no more are tried than needed.
fn are_within_rounding(apart: &[(Position, [Number; 2])], original: Reader) -> bool {
    let is_explained = |&(at, [theirs, ours]): &(Position, [Number; 2])| {
        let covers = |variant| {
            let moved = moved_by(original, variant, at, theirs);
            moved.is_finite() && theirs.distance(ours) <= MARGIN * moved
        };
        theirs.epsilon() > 0.0 && ours.is_defined() && !theirs.is_far_from(ours) && ROUNDINGS.rev().any(covers)
    };
    apart.iter().all(is_explained)
}

/// How far one variant of a run moves a number.
fn moved_by(reader: Reader, variant: usize, at: Position, number: Number) -> f64 {
    reader(Some(variant), at).filter(|it| it.is_defined()).map_or(f64::INFINITY, |it| number.distance(it))
}

/// How far other roundings move a number.
fn spread(reader: Reader, at: Position, number: Number) -> f64 {
    ROUNDINGS.map(|variant| moved_by(reader, variant, at, number)).fold(0.0, f64::max)
}

/// Judges the numbers that lie `apart` by more than the original's rounding plainly explains.
fn settle(positions: &[Position], apart: &[(Position, [Number; 2])], [original, port]: [Reader; 2]) -> Likeness {
    let (mut scale, mut unsteady, mut is_ordered) = (0.0f64, 0, false);
    for &at in positions {
        let Some(number) = original(None, at).filter(|it| it.is_defined()) else { continue };
        let (moved, ulp) = (spread(original, at, number), number.epsilon() * number.real().abs());
        let reordered = moved_by(original, REVERSED, at, number);
        is_ordered |= reordered > 0.0 && reordered > MARGIN * moved.max(ulp);
        unsteady += usize::from(moved > 0.0 && (number.epsilon() == 0.0 || moved > 0.01 * number.real().abs()));
        scale = [scale, moved, ulp].into_iter().filter(|it| it.is_finite()).fold(0.0, f64::max);
    }
    if is_ordered {
        let sorted = |reader: Reader| {
            let mut values: Vec<i64> = positions.iter().filter_map(|&at| Some(reader(None, at)?.value)).collect();
            values.sort_unstable();
            values
        };
        let is_permuted = sorted(original) == sorted(port);
        return if is_permuted {
            Likeness::Same(0)
        } else {
            Likeness::Unknown("the original's results depend on the order in which its threads run")
        };
    }
    let mut is_loose = false;
    let mut differs = |&&(at, [theirs, ours]): &&(Position, [Number; 2])| {
        let moved = spread(original, at, theirs);
        if ours.doubts().contains(Doubt::UNWRITTEN) {
            return moved.is_finite();
        }
        let own = spread(port, at, ours);
        let is_real = theirs.epsilon() > 0.0;
        let allowed = match is_real {
            true => {
                MARGIN * moved.max(theirs.epsilon() * theirs.real().abs()) + (MARGIN * own).min(LOST_PRECISION * scale)
            }
            false
                if moved > 0.0
                    || own > 0.0
                        && ROUNDINGS
                            .into_iter()
                            .any(|it| port(Some(it), at).is_none_or(|it| it.value == theirs.value)) =>
            {
                f64::INFINITY
            }
            false => 0.0,
        };
        let allowed = if theirs.real().is_finite() || moved > 0.0 { allowed } else { 0.0 };
        // Rounding may tip a branch, in the port as in the original.
        let is_tipped = is_real
            && ROUNDINGS.into_iter().any(|it| {
                port(Some(it), at).is_some_and(|it| theirs.is_near(it, NEAR)) && own > 0.001 * ours.real().abs()
            });
        let is_apart = theirs.distance(ours) > allowed && !is_tipped;
        is_loose |= !is_apart && theirs.is_far_from(ours) && is_real;
        is_loose |= !is_apart && !moved.is_finite();
        is_apart
    };
    let different: Vec<_> = apart.iter().filter(&mut differs).collect();
    match different.first() {
        Some(&&(at, numbers)) if different.len() > unsteady / 4 => Likeness::Differs(at, numbers),
        None if !is_loose => Likeness::Same(0),
        _ => Likeness::Unknown("its results change too much with rounding to be compared"),
    }
}
