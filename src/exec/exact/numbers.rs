//! Conversions and operators, with nothing left out.

use crate::api::model::ELEMENTS;
use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::value::{Key, Operand, Record, Shape, Ty, Value};
use crate::ir::term::{Function, Num, Op, Term, Type, exact};
use crate::sema::Precision;
use crate::sema::prelude::*;
use crate::source::Loc;
use crate::syntax::ast::{BinaryOp, UnaryOp};

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn constant(&mut self, held: i64, ty: Type, loc: Loc) -> Term {
        self.terms.add(Op::Const(Num::from_held(held, ty)), loc).with_type(ty)
    }

    /// A number or an address as another type of either.
    pub(super) fn cast(&mut self, number: Term, to: Type, loc: Loc) -> Term {
        let from = number.ty();
        let function = match (from, to) {
            _ if from == to => return number,
            (Type::Address(_), Type::Float(_)) | (Type::Float(_), Type::Address(_)) => {
                return self.stop(Cause::Unsupported("a pointer as a floating-point number"), loc);
            }
            (_, Type::Bool) => {
                let zero = self.constant(0, from, loc);
                return self.calculate(BinaryOp::Ne, number, zero, loc);
            }
            (Type::Float(narrow), Type::Float(wide)) if wide > narrow && wide >= Precision::Single => None,
            (_, Type::Float(precision)) => Some(Function::Round(precision)),
            (Type::Float(_), Type::Int { bits, signed }) => Some(Function::ToInt { bits, signed }),
            (Type::Bool, _) | (_, Type::Int { bits: 64.., .. }) => None,
            (Type::Int { bits: narrow, signed: was }, Type::Int { bits, signed }) if narrow < bits && signed >= was => {
                None
            }
            (_, Type::Int { bits, signed }) => Some(Function::ToInt { bits, signed }),
            _ => None,
        };
        match (function, self.terms[number].constant) {
            (None, _) => number.with_type(to),
            (_, Some(known)) => self.constant(exact::convert(known.held(), from, to), to, loc),
            (Some(function), None) => self.terms.add(Op::Apply(function, number), loc).with_type(to),
        }
    }

    /// An operator on two numbers, after the usual conversions.
    pub(super) fn calculate(&mut self, op: BinaryOp, a: Term, b: Term, loc: Loc) -> Term {
        let as_number = |ty: Type| if ty.is_number() { ty } else { Type::LONG };
        let ty = Type::of_operands(op, as_number(a.ty()), as_number(b.ty()));
        if matches!(ty, Type::Int { bits: 65.., .. }) {
            return self.stop(Cause::Unsupported("128-bit integers"), loc);
        }
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
        let (a, b) = (self.cast(a, ty, loc), if is_shift { b } else { self.cast(b, ty, loc) });
        match (op, ty, self.terms[a].constant, self.terms[b].constant) {
            (_, Type::Float(_), Some(x), Some(y)) => {
                let result = if compares(op) { Type::Bool } else { ty };
                self.constant(exact::binary(op, ty, x.held(), y.held()), result, loc)
            }
            (BinaryOp::Add, _, _, Some(Num::Int(0))) | (BinaryOp::Mul | BinaryOp::Div, _, _, Some(Num::Int(1))) => a,
            _ => self.terms.binary(op, a, b, loc),
        }
    }

    /// An address that lies some bytes further on.
    pub(super) fn displaced(&mut self, address: Term, bytes: u32, loc: Loc) -> Term {
        let bytes = self.constant(bytes.into(), Type::LONG, loc);
        self.calculate(BinaryOp::Add, address, bytes, loc)
    }

    fn stride_of(&mut self, address: Term, loc: Loc) -> Term {
        let stride = match self.type_at(address) {
            Ty::Void => Some(1),
            element => self.size_of(&element),
        };
        match stride {
            Some(stride) => self.constant(stride.into(), Type::LONG, loc),
            None => self.stop(Cause::Unsupported("pointers to a type of unknown size"), loc),
        }
    }

    /// `address + count` or `address - count`.
    pub(super) fn stepped(&mut self, op: BinaryOp, address: Term, count: Term, loc: Loc) -> Term {
        let (stride, count) = (self.stride_of(address, loc), self.cast(count, Type::LONG, loc));
        let bytes = self.calculate(BinaryOp::Mul, count, stride, loc);
        self.calculate(op, address, bytes, loc).with_type(address.ty())
    }

    pub(in crate::exec) fn exact_arithmetic(
        &mut self,
        op: BinaryOp,
        left: Value<'a>,
        right: Value<'a>,
        loc: Loc,
    ) -> Value<'a> {
        let is_single = |this: &mut Self, side: &Value<'a>| this.lanes_of(side).is_none_or(|lanes| lanes.len() == 1);
        let is_real =
            [&left, &right].iter().any(|side| matches!(side, Value::Scalar(it) if matches!(it.ty(), Type::Float(_))));
        let is_scalar = (compares(op) || is_real) && is_single(self, &left) && is_single(self, &right);
        let mut each = |this: &mut Self, operands: Vec<Value<'a>>| {
            let [a, b] = [0, 1].map(|side| operands[side].clone());
            match this.exact_arithmetic(op, a, b, loc) {
                // A comparison of vectors sets all the bits of an element.
                truth if compares(op) => this.exact_unary(UnaryOp::Neg, truth, loc),
                result => result,
            }
        };
        let operands = [left, right];
        if !is_scalar && let Some(vector) = self.for_each_element(&operands, &mut each, loc) {
            return if compares(op) { self.compared(op, vector, loc) } else { vector };
        }
        let [a, b] = operands.map(|side| self.numeric(side, loc));
        Value::Scalar(match (op, a.ty(), b.ty()) {
            (BinaryOp::Sub, Type::Address(_), Type::Address(_)) => {
                let (bytes, stride) = (self.calculate(op, a, b, loc), self.stride_of(a, loc));
                self.calculate(BinaryOp::Div, bytes, stride, loc)
            }
            (BinaryOp::Add | BinaryOp::Sub, Type::Address(_), _) => self.stepped(op, a, b, loc),
            (BinaryOp::Add, _, Type::Address(_)) => self.stepped(op, b, a, loc),
            _ => self.calculate(op, a, b, loc),
        })
    }

    /// What a comparison of vectors gives is a vector of another type, which only its class can make.
    fn compared(&mut self, op: BinaryOp, truths: Value<'a>, loc: Loc) -> Value<'a> {
        let is_equality = self.constant((op == BinaryOp::Eq).into(), Type::Bool, loc);
        let result = self.call_model("__compared", vec![truths.into(), is_equality.into()], loc);
        self.load(result, loc)
    }

    /// `-`, `~` or `!`.
    pub(in crate::exec) fn exact_unary(&mut self, op: UnaryOp, value: Value<'a>, loc: Loc) -> Value<'a> {
        if op == UnaryOp::Not {
            let truth = self.exact_convert(value, &Ty::Bool, loc);
            let truth = self.scalar(&truth, loc);
            return Value::Scalar(self.terms.not(truth));
        }
        let minus_one = Value::Scalar(self.terms.int(-1, loc));
        self.exact_arithmetic(if op == UnaryOp::Neg { BinaryOp::Mul } else { BinaryOp::BitXor }, value, minus_one, loc)
    }

    /// A number or an address, or the one that an object converts to.
    pub(super) fn numeric(&mut self, value: Value<'a>, loc: Loc) -> Term {
        let value = match value.class() {
            Some(_) => self.by_conversion_function(&value, &Ty::Auto, loc).unwrap_or(value),
            None => value,
        };
        self.scalar(&value, loc)
    }

    /// The two arms of `?:`, as one type.
    pub(in crate::exec) fn unified(&mut self, a: Value<'a>, b: Value<'a>, loc: Loc) -> (Value<'a>, Value<'a>) {
        let ty = match (&a, &b) {
            (Value::Scalar(x), Value::Scalar(y)) => match (x.ty(), y.ty()) {
                (x, y) if x == y => return (a, b),
                (x, y) if x.is_number() && y.is_number() => self.tagged_type(x.common(y)),
                (known @ Type::Address(_), _) | (_, known @ Type::Address(_)) => self.tagged_type(known),
                (Type::Unknown, known) | (known, _) => self.tagged_type(known),
            },
            (Value::Scalar(number), object) | (object, Value::Scalar(number)) if let Some(class) = object.class() => {
                let is_number = self.conversion_functions(class).is_empty();
                if is_number { Ty::Class(class.clone()) } else { self.tagged_type(number.ty()) }
            }
            _ => return (a, b),
        };
        (self.exact_convert(a, &ty, loc), self.exact_convert(b, &ty, loc))
    }

    /// The elements of one of the models' vectors.
    pub(super) fn lanes_of(&mut self, vector: &Value<'a>) -> Option<Vec<Value<'a>>> {
        let Value::Record(record) = vector else { return None };
        Some(record.get(Key::Field(ELEMENTS.into()))?.elements())
    }

    /// Applies `work` to each element, if some operand is a vector. The others serve for every element.
    pub(super) fn for_each_element(
        &mut self,
        operands: &[Value<'a>],
        work: &mut dyn FnMut(&mut Self, Vec<Value<'a>>) -> Value<'a>,
        loc: Loc,
    ) -> Option<Value<'a>> {
        let lanes: Vec<Option<Vec<Value>>> = operands.iter().map(|operand| self.lanes_of(operand)).collect();
        let first = lanes.iter().position(Option::is_some)?;
        let (class, count) = (operands[first].class()?.clone(), lanes[first].as_ref()?.len());
        let array = self.member_type(&class, ELEMENTS.into());
        let element = self.element(&array);
        let mut results = Vec::with_capacity(count);
        for at in 0..count {
            let pick = |(operand, lanes): (&Value<'a>, &Option<Vec<Value<'a>>>)| match lanes {
                Some(lanes) => lanes.get(at).cloned().unwrap_or(Value::Undefined),
                None => self.exact_convert(operand.clone(), &element, loc),
            };
            let picked = operands.iter().zip(&lanes).map(pick).collect();
            let result = work(self, picked);
            results.push(self.exact_convert(result, &element, loc));
        }
        let fields = vec![(Key::Field(ELEMENTS.into()), Value::record(Shape::Array, results))];
        Some(Value::Record(Record { shape: Shape::Object(class), fields, rest: None }.into()))
    }

    /// A condition. Zero has two signs, so a floating-point one is compared.
    pub(in crate::exec) fn exact_term(&mut self, value: Value<'a>, loc: Loc) -> Term {
        let value = if value.class().is_some() { self.as_number(value, true, loc) } else { value };
        let number = self.numeric(value, loc);
        if matches!(number.ty(), Type::Float(_)) { self.cast(number, Type::Bool, loc) } else { number }
    }

    pub(super) fn operand_number(&mut self, operand: Operand<'a>, loc: Loc) -> Term {
        let value = self.load(operand, loc);
        self.numeric(value, loc)
    }
}

fn compares(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge | BinaryOp::Eq | BinaryOp::Ne)
}
