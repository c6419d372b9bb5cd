//! The static types of terms, and the type in which C++ computes each operation.

use super::{Function, Num, Op, Term, Terms};
use crate::api::Exchange;
use crate::sema::Precision;
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;

/// Constants from here up are multipliers and masks, and no sizes.
const LEAST_BIT_PATTERN: u64 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Unknown,
    Bool,
    Int {
        bits: u8,
        signed: bool,
    },
    Float(Precision),
    Address(TypeId),
    /// An object of a library's class.
    Object(TypeId),
}

/// A pointer's or a class's type. Only execution knows more of it than its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub u16);

/// How one operation is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Arithmetic {
    /// The type that both operands are converted to.
    pub ty: Type,
    /// A result past the type's largest value wraps. Sums and products of sizes do not: a large sample stands for any
    /// problem that the program can hold.
    pub wraps: bool,
}

/// A block of local memory, or an allocation.
#[derive(Clone, Debug)]
pub struct Storage {
    /// Outermost first.
    pub extents: Vec<Term>,
    /// The size of the innermost element, in bytes.
    pub element: Option<u32>,
}

impl Type {
    pub const INT: Type = Type::Int { bits: 32, signed: true };
    pub const UNSIGNED: Type = Type::Int { bits: 32, signed: false };
    pub const LONG: Type = Type::Int { bits: 64, signed: true };
    pub const SIZE: Type = Type::Int { bits: 64, signed: false };

    pub fn is_number(self) -> bool {
        matches!(self, Type::Bool | Type::Int { .. } | Type::Float(_))
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Type::Int { signed: false, .. })
    }

    fn promoted(self) -> Type {
        if matches!(self, Type::Bool | Type::Int { bits: ..32, .. }) { Type::INT } else { self }
    }

    /// The usual arithmetic conversions ([expr.arith.conv]).
    #[inline]
    pub fn common(self, other: Type) -> Type {
        match (self.promoted(), other.promoted()) {
            (Type::Float(a), Type::Float(b)) => Type::Float(a.max(b)),
            (float @ Type::Float(_), Type::Int { .. }) | (Type::Int { .. }, float @ Type::Float(_)) => float,
            (a @ Type::Int { bits, signed }, b @ Type::Int { bits: other, .. }) => {
                if bits > other || bits == other && !signed { a } else { b }
            }
            _ => Type::Unknown,
        }
    }

    /// The type in which an operator works on these.
    #[inline]
    pub fn of_operands(op: BinaryOp, left: Type, right: Type) -> Type {
        match op {
            BinaryOp::Shl | BinaryOp::Shr if left.is_number() => left.promoted(),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Comma => Type::Unknown,
            _ => left.common(right),
        }
    }

    fn of_result(op: BinaryOp, left: Type, right: Type) -> Type {
        use BinaryOp::*;
        match (op, left, right) {
            (Lt | Le | Gt | Ge | Eq | Ne | And | Or, ..) => Type::Bool,
            (Sub, Type::Address(_), Type::Address(_)) => Type::LONG,
            (Add | Sub, address @ Type::Address(_), _) | (Add, _, address @ Type::Address(_)) => address,
            _ => Type::of_operands(op, left, right),
        }
    }
}

impl Num {
    pub(super) fn is_bit_pattern(self) -> bool {
        matches!(self, Num::Int(value) if value.unsigned_abs() >= LEAST_BIT_PATTERN)
    }
}

impl Terms {
    /// The type of an operation's result, where its operands decide that.
    #[inline(always)]
    pub(super) fn type_of(&self, op: Op) -> Type {
        match op {
            Op::Const(Num::Int(value)) => {
                if i32::try_from(value).is_ok() {
                    Type::INT
                } else {
                    Type::LONG
                }
            }
            Op::Const(Num::Float(_)) | Op::Apply(Function::ToFloat, _) => Type::Float(Precision::Double),
            Op::Query(_) | Op::DeviceSize(_) | Op::DeviceLimit => Type::SIZE,
            Op::Alive(_) | Op::Apply(Function::Not, _) => Type::Bool,
            Op::Apply(Function::ToInt { bits, signed }, _) => Type::Int { bits, signed },
            Op::Apply(Function::CountOnes | Function::TrailingZeros, _) => Type::INT,
            Op::Apply(Function::Abs | Function::Volatile | Function::Cast { .. }, operand) => operand.ty,
            Op::Apply(_, operand) if matches!(operand.ty, Type::Int { .. }) => Type::Float(Precision::Double),
            Op::Binary(op, left, right) => Type::of_result(op, left.ty, right.ty),
            Op::Select(_, a, b) if a.ty != b.ty && (a.ty.is_number() || b.ty.is_number()) => match (a.ty, b.ty) {
                (address @ Type::Address(_), _) | (_, address @ Type::Address(_)) => address,
                (a, b) => a.common(b),
            },
            Op::Exchanged { exchange: Exchange::Any | Exchange::All | Exchange::None, .. } => Type::Bool,
            Op::Exchanged { exchange: Exchange::Ballot | Exchange::Joint | Exchange::Distributed, .. } => Type::Unknown,
            Op::Apply(_, value)
            | Op::Select(_, value, _)
            | Op::Written { new: value, .. }
            | Op::Carried { first: value, .. }
            | Op::Exit(_, value)
            | Op::Exchanged { operand: value, .. } => value.ty,
            Op::Symbol(_) | Op::Local { .. } | Op::Mix(..) | Op::Part(..) | Op::Load(_) | Op::Ticket => Type::Unknown,
        }
    }

    /// Whether a value is a hash or a mask, whose high bits the program means to lose.
    #[inline(always)]
    pub(super) fn is_bit_pattern(&self, op: Op, takes_one: bool) -> bool {
        match op {
            Op::Binary(BinaryOp::Shl, _, by) if self.integer(by).is_none_or(|by| by >= 12) => true,
            Op::Load(_) | Op::Part(..) => false,
            _ => takes_one,
        }
    }

    /// How a term that is an operation on two others is computed.
    #[inline]
    pub fn arithmetic(&self, term: Term) -> Arithmetic {
        let node = &self[term];
        let Op::Binary(..) = node.op else { return Arithmetic { ty: term.ty, wraps: false } };
        Arithmetic { ty: node.works_in, wraps: node.is_bit_pattern }
    }

    /// An integer as another integer type. Most conversions keep the value, and so make no new node.
    pub fn convert_integer(&mut self, number: Term, bits: u8, signed: bool, loc: Loc) -> Term {
        let (node, function, ty) = (&self[number], Function::ToInt { bits, signed }, Type::Int { bits, signed });
        let may_be_negative = matches!(node.op, Op::Binary(BinaryOp::Sub, ..));
        let changes = match node.constant {
            Some(constant) => constant.apply(function) != constant,
            None if self.depends(number, super::Deps::FLOAT) => true,
            None if number.ty == ty || number.ty == Type::Bool || bits > 32 => false,
            None if bits < 32 => node.is_bit_pattern || !self.depends(number, super::Deps::UNKNOWN),
            None => {
                node.is_bit_pattern
                    || (may_be_negative && !signed)
                    || (signed && number.ty == Type::UNSIGNED && self.has_difference(number, 4))
            }
        };
        if changes { self.add(Op::Apply(function, number), loc) } else { number.with_type(ty) }
    }

    /// An integer as a floating-point number.
    pub fn convert_to_float(&mut self, number: Term, loc: Loc) -> Term {
        if number.ty != Type::SIZE
            || !self[number].is_bit_pattern
            || self.integer(number).is_some_and(|known| known >= 0)
        {
            return self.add(Op::Apply(Function::ToFloat, number), loc);
        }
        // Integers are held as signed ones, so the top bit is shifted out of the way.
        let (one, two) = (self.int(1, loc), self.add(Op::Const(Num::Float(2.0)), loc));
        let half = self.binary(BinaryOp::Shr, number, one, loc);
        let half = self.add(Op::Apply(Function::ToFloat, half), loc);
        self.binary(BinaryOp::Mul, half, two, loc)
    }

    /// Whether a subtraction stands among the nearest sums and products behind a term.
    fn has_difference(&self, term: Term, depth: u32) -> bool {
        match self[term].op {
            _ if depth == 0 => false,
            Op::Binary(BinaryOp::Sub, ..) => true,
            Op::Binary(BinaryOp::Add | BinaryOp::Mul, a, b) | Op::Select(_, a, b) => [a, b].into_iter().any(|side| {
                self.integer(side).map_or_else(|| self.has_difference(side, depth - 1), |constant| constant < 0)
            }),
            _ => false,
        }
    }

    /// A new pointer or class type. `stride` is the size of what a pointer points to. `None` past the last id.
    pub fn add_type(&mut self, stride: Option<u32>) -> Option<TypeId> {
        let id = TypeId(u16::try_from(self.strides.len()).ok()?);
        self.strides.push(stride);
        Some(id)
    }

    /// The size in bytes of what an address points to, and so of a step from it.
    pub fn stride(&self, address: Term) -> Option<u32> {
        let (Type::Address(id) | Type::Object(id)) = address.ty else { return None };
        self.strides[usize::from(id.0)]
    }

    /// How many bytes into its object a field lies. It is 0 for the row of an array, and `None` for a row that may be
    /// a pointer to other memory.
    pub fn field_offset(&self, part: Term) -> Option<u32> {
        self.offsets.get(&part).copied()
    }

    pub fn set_field_offset(&mut self, part: Term, offset: u32) {
        self.offsets.insert(part, offset);
    }

    /// The block or allocation that starts at an address, if the program states its size.
    pub fn storage(&self, start: Term) -> Option<&Storage> {
        self.storage.get(&start)
    }

    pub fn set_storage(&mut self, start: Term, storage: Storage) {
        self.storage.insert(start, storage);
    }
}
