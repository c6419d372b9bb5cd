//! Arithmetic as a device does it, with infinities and every precision. A number is held in 64 bits: an integer
//! extended by its sign, and a floating-point number of any precision as the bits of a double.

use half::{bf16, f16};

use super::{Arithmetic, Num, Type};
use crate::sema::Precision;
use crate::syntax::ast::BinaryOp;

#[inline(always)]
pub fn real(bits: i64) -> f64 {
    f64::from_bits(bits.cast_unsigned())
}

#[inline(always)]
pub fn held(value: f64) -> i64 {
    value.to_bits().cast_signed()
}

#[inline(always)]
pub fn rounded(value: f64, precision: Precision) -> f64 {
    match precision {
        Precision::Double => value,
        Precision::Single => (value as f32).into(),
        Precision::Half => f16::from_f64(value).to_f64(),
        Precision::Bfloat16 => bf16::from_f64(value).to_f64(),
    }
}

/// The distance from 1 to the next number.
pub fn epsilon(precision: Precision) -> f64 {
    match precision {
        Precision::Double => f64::EPSILON,
        Precision::Single => f32::EPSILON.into(),
        Precision::Half => f16::EPSILON.to_f64(),
        Precision::Bfloat16 => bf16::EPSILON.to_f64(),
    }
}

/// An operator on two numbers of one type.
#[inline(always)]
pub fn binary(op: BinaryOp, ty: Type, a: i64, b: i64) -> i64 {
    use BinaryOp::*;
    let Type::Float(precision) = ty else {
        return integer(op, ty, a, b);
    };
    let (a, b) = (real(a), real(b));
    match op {
        Add => held(rounded(a + b, precision)),
        Sub => held(rounded(a - b, precision)),
        Mul => held(rounded(a * b, precision)),
        Div => held(rounded(a / b, precision)),
        _ => Num::Float(a).combine(op, Num::Float(b)).int(),
    }
}

/// The commonest operators are worked out here, where a loop over lanes can have them inlined.
#[inline(always)]
fn integer(op: BinaryOp, ty: Type, a: i64, b: i64) -> i64 {
    use BinaryOp::*;
    match (op, ty) {
        (Add, Type::Int { .. }) => wrapped(a.wrapping_add(b), ty),
        (Sub, Type::Int { .. }) => wrapped(a.wrapping_sub(b), ty),
        (Mul, Type::Int { .. }) => wrapped(a.wrapping_mul(b), ty),
        (BitAnd, Type::Int { .. }) => wrapped(a & b, ty),
        (BitOr, Type::Int { .. }) => wrapped(a | b, ty),
        (BitXor, Type::Int { .. }) => wrapped(a ^ b, ty),
        (Lt, Type::INT | Type::LONG) => (a < b).into(),
        (Ge, Type::INT | Type::LONG) => (a >= b).into(),
        (Gt, Type::INT | Type::LONG) => (a > b).into(),
        (Le, Type::INT | Type::LONG) => (a <= b).into(),
        (Eq, Type::INT | Type::LONG) => (a == b).into(),
        (Ne, Type::INT | Type::LONG) => (a != b).into(),
        (Div, Type::INT) => (a as i32).checked_div(b as i32).unwrap_or(0).into(),
        (Rem, Type::INT) => (a as i32).checked_rem(b as i32).unwrap_or(0).into(),
        (Div, Type::UNSIGNED) => (a as u32).checked_div(b as u32).unwrap_or(0).into(),
        (Rem, Type::UNSIGNED) => (a as u32).checked_rem(b as u32).unwrap_or(0).into(),
        (Eq, Type::UNSIGNED) => (a as u32 == b as u32).into(),
        (Lt, Type::UNSIGNED) => ((a as u32) < b as u32).into(),
        (Lt, Type::SIZE) => (a.cast_unsigned() < b.cast_unsigned()).into(),
        (Div, Type::SIZE) => a.cast_unsigned().checked_div(b.cast_unsigned()).unwrap_or(0).cast_signed(),
        (Rem, Type::SIZE) => a.cast_unsigned().checked_rem(b.cast_unsigned()).unwrap_or(0).cast_signed(),
        (Shl, Type::Int { .. }) if (0..64).contains(&b) => wrapped(a << b, ty),
        (Shr, Type::Int { signed: true, .. }) if (0..64).contains(&b) => wrapped(a, ty) >> b,
        (Shr, Type::Int { .. }) if (0..64).contains(&b) => (wrapped(a, ty).cast_unsigned() >> b).cast_signed(),
        _ => Num::Int(a).compute(op, Num::Int(b), Arithmetic { ty, wraps: true }).int(),
    }
}

#[inline(always)]
fn wrapped(value: i64, ty: Type) -> i64 {
    let Type::Int { bits, signed } = ty else { return value };
    let spare = 64 - u32::from(bits.clamp(1, 64));
    if signed { value << spare >> spare } else { ((value << spare).cast_unsigned() >> spare).cast_signed() }
}

/// A floating-point number that no integer of the type can hold saturates, as on a GPU.
#[inline(always)]
pub fn convert(value: i64, from: Type, to: Type) -> i64 {
    match (from, to) {
        (Type::Float(_), Type::Int { bits: 64.., signed: false }) => (real(value) as u64).cast_signed(),
        (Type::Float(_), Type::Int { bits: 64.., .. }) => real(value) as i64,
        (Type::Float(_), Type::Int { bits: 32, signed: false }) => (real(value) as u32).into(),
        (Type::Float(_), Type::Int { .. }) => wrapped((real(value) as i32).into(), to),
        (_, Type::Int { .. }) => wrapped(value, to),
        (_, Type::Float(precision)) => held(rounded(magnitude(value, from), precision)),
        _ => value,
    }
}

/// A number of any type as the nearest double.
#[inline(always)]
pub fn magnitude(value: i64, ty: Type) -> f64 {
    match ty {
        Type::Float(_) => real(value),
        Type::SIZE => value.cast_unsigned() as f64,
        _ => value as f64,
    }
}

/// A number as memory holds it, in the low bytes.
#[inline(always)]
pub fn encode(value: i64, ty: Type) -> u64 {
    match ty {
        Type::Float(Precision::Single) => (real(value) as f32).to_bits().into(),
        Type::Float(Precision::Half) => f16::from_f64(real(value)).to_bits().into(),
        Type::Float(Precision::Bfloat16) => bf16::from_f64(real(value)).to_bits().into(),
        _ => value.cast_unsigned(),
    }
}

#[inline(always)]
pub fn decode(bytes: u64, ty: Type) -> i64 {
    match ty {
        Type::Float(Precision::Single) => held(f32::from_bits(bytes as u32).into()),
        Type::Float(Precision::Half) => held(f16::from_bits(bytes as u16).to_f64()),
        Type::Float(Precision::Bfloat16) => held(bf16::from_bits(bytes as u16).to_f64()),
        Type::Bool => (bytes as u8 != 0).into(),
        Type::Int { .. } => convert(bytes.cast_signed(), Type::LONG, ty),
        _ => bytes.cast_signed(),
    }
}

/// In bytes.
#[inline(always)]
pub fn size(ty: Type) -> usize {
    match ty {
        Type::Bool => 1,
        Type::Int { bits, .. } => usize::from(bits.min(64) / 8),
        Type::Float(Precision::Half | Precision::Bfloat16) => 2,
        Type::Float(Precision::Single) => 4,
        _ => 8,
    }
}

impl Num {
    pub fn held(self) -> i64 {
        match self {
            Num::Int(value) => value,
            Num::Float(value) => held(value),
        }
    }

    pub fn from_held(value: i64, ty: Type) -> Num {
        if matches!(ty, Type::Float(_)) { Num::Float(real(value)) } else { Num::Int(value) }
    }
}
