//! C++ arithmetic on known numbers. Nothing here fails: overflow wraps, and division by zero is zero.

use super::{Arithmetic, Type};
use crate::api::model::Math;
use crate::sema::Precision;
use crate::source::Symbol;
use crate::syntax::ast::BinaryOp;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Num {
    Int(i64),
    Float(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Not,
    Abs,
    Ceil,
    Floor,
    Sqrt,
    Log2,
    Exp2,
    /// Any other function of one real number that [`Math`] has a name for.
    Math(Symbol),
    CountOnes,
    TrailingZeros,
    ToFloat,
    /// To the nearest number of a precision.
    Round(Precision),
    ToInt {
        bits: u8,
        signed: bool,
    },
    /// Marks an address as volatile, and leaves its value alone.
    Volatile,
    /// Marks an address as cast to another pointer type, and leaves its value alone. Addresses count elements, so
    /// offsets from it cannot be compared with those in another `unit`.
    Cast {
        unit: u16,
    },
}

impl From<bool> for Num {
    fn from(truth: bool) -> Num {
        Num::Int(truth.into())
    }
}

impl Num {
    #[inline]
    pub fn int(self) -> i64 {
        match self {
            Num::Int(value) => value,
            Num::Float(value) => value as i64,
        }
    }

    #[inline]
    pub fn float(self) -> f64 {
        match self {
            Num::Int(value) => value as f64,
            Num::Float(value) => value,
        }
    }

    #[inline]
    pub fn is_true(self) -> bool {
        match self {
            Num::Int(value) => value != 0,
            Num::Float(value) => value != 0.0,
        }
    }

    /// Equal for equal numbers, whatever their type.
    #[inline]
    pub fn bits(self) -> u64 {
        match self {
            Num::Float(value) if value.fract() != 0.0 => value.to_bits(),
            whole => whole.int() as u64,
        }
    }

    #[inline]
    pub fn apply(self, function: Function) -> Num {
        match (function, self) {
            (Function::Not, _) => (!self.is_true()).into(),
            (Function::Abs, Num::Int(value)) => Num::Int(value.wrapping_abs()),
            (Function::Abs, Num::Float(value)) => Num::Float(value.abs()),
            (Function::Ceil, _) => Num::Float(self.float().ceil()),
            (Function::Floor, _) => Num::Float(self.float().floor()),
            (Function::Sqrt, _) => Num::Float(self.float().abs().sqrt()),
            (Function::Log2, _) => Num::Float(self.float().max(f64::MIN_POSITIVE).log2()),
            (Function::Exp2, _) => Num::Float(self.float().min(1000.0).exp2()),
            (Function::Math(name), _) => {
                let result = Math::named(&name).map_or(f64::NAN, |math| (math.compute)(self.float(), 0.0, 0.0));
                // Arithmetic here has no infinity, so the largest float stands in.
                Num::Float(if result.is_infinite() { f64::from(f32::MAX).copysign(result) } else { result })
            }
            (Function::CountOnes, _) => Num::Int(self.int().count_ones().into()),
            (Function::TrailingZeros, _) => Num::Int(self.int().trailing_zeros().into()),
            (Function::Round(precision), _) => Num::Float(super::exact::rounded(self.float(), precision)),
            (Function::ToFloat, _) => Num::Float(self.float()),
            (Function::ToInt { bits, signed }, _) => {
                let spare = 64 - u32::from(bits.clamp(1, 64));
                let high = self.int() << spare;
                Num::Int(if signed { high >> spare } else { (high as u64 >> spare) as i64 })
            }
            (Function::Volatile | Function::Cast { .. }, _) => self,
        }
    }

    /// An operation as C++ computes it.
    #[inline(always)]
    pub fn compute(self, op: BinaryOp, other: Num, Arithmetic { ty, wraps }: Arithmetic) -> Num {
        use BinaryOp::*;
        let (Num::Int(a), Num::Int(b), Type::Int { bits, signed }) = (self, other, ty) else {
            return match (self.combine(op, other), ty) {
                (Num::Float(value), Type::Float(Precision::Single)) if (value as f32).is_finite() => {
                    Num::Float((value as f32).into())
                }
                (result, _) => result,
            };
        };
        let fit = |value: i64| {
            let is_outside = wraps || !signed && value < 0;
            if is_outside { Num::Int(value).apply(Function::ToInt { bits, signed }).int() } else { value }
        };
        let (a, b) = (fit(a), if matches!(op, Shl | Shr) { b } else { fit(b) });
        let (high_a, high_b) = (a.cast_unsigned(), b.cast_unsigned());
        Num::Int(match op {
            Div if !signed => high_a.checked_div(high_b).unwrap_or(0).cast_signed(),
            Rem if !signed => high_a.checked_rem(high_b).unwrap_or(0).cast_signed(),
            Shr if !signed => high_a.checked_shr(b as u32).unwrap_or(0).cast_signed(),
            Lt | Le | Gt | Ge if !signed => integers(op, a ^ i64::MIN, b ^ i64::MIN),
            _ => fit(integers(op, a, b)),
        })
    }

    /// An operation on whole numbers of any size, or on doubles.
    #[inline(always)]
    pub fn combine(self, op: BinaryOp, other: Num) -> Num {
        match (self, other) {
            (Num::Int(a), Num::Int(b)) => Num::Int(integers(op, a, b)),
            _ => floats(op, self.float(), other.float()),
        }
    }
}

#[inline(always)]
fn integers(op: BinaryOp, a: i64, b: i64) -> i64 {
    use BinaryOp::*;
    match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        Div => a.checked_div(b).unwrap_or(0),
        Rem => a.checked_rem(b).unwrap_or(0),
        Shl => a.checked_shl(b as u32).unwrap_or(0),
        Shr => a.checked_shr(b as u32).unwrap_or(0),
        BitAnd => a & b,
        BitOr => a | b,
        BitXor => a ^ b,
        Lt => (a < b).into(),
        Le => (a <= b).into(),
        Gt => (a > b).into(),
        Ge => (a >= b).into(),
        Eq => (a == b).into(),
        Ne => (a != b).into(),
        And => (a != 0 && b != 0).into(),
        Or => (a != 0 || b != 0).into(),
        Comma => b,
    }
}

fn floats(op: BinaryOp, a: f64, b: f64) -> Num {
    use BinaryOp::*;
    let finite = |value: f64| Num::Float(if value.is_finite() { value } else { 0.0 });
    match op {
        Add => finite(a + b),
        Sub => finite(a - b),
        Mul => finite(a * b),
        Div => finite(a / b),
        Lt => (a < b).into(),
        Le => (a <= b).into(),
        Gt => (a > b).into(),
        Ge => (a >= b).into(),
        Eq => (a == b).into(),
        Ne => (a != b).into(),
        And => (a != 0.0 && b != 0.0).into(),
        Or => (a != 0.0 || b != 0.0).into(),
        Rem | Shl | Shr | BitAnd | BitOr | BitXor | Comma => Num::Int(integers(op, a as i64, b as i64)),
    }
}
