//! What each kind of expression evaluates to.

use std::rc::Rc;

use super::Interpreter;
use super::value::{Arg, Key, Operand, Place, Record, Shape, Ty, Value};
use crate::ir::term::{Departure, Function, Num, Op, Term, Type};
use crate::sema::Precision;
use crate::sema::prelude::*;
use crate::source::Loc;
use crate::syntax::ast::{Expr, ExprKind, StmtKind, TypeKind};

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn value(&mut self, expr: &'a Expr) -> Value<'a> {
        let operand = self.operand(expr);
        self.load(operand, expr.loc)
    }

    pub(super) fn term(&mut self, expr: &'a Expr) -> Term {
        let value = self.value(expr);
        if self.is_exact() {
            return self.exact_term(value, expr.loc);
        }
        let value = self.as_number(value, true, expr.loc);
        self.scalar(&value, expr.loc)
    }

    pub(super) fn args(&mut self, exprs: &'a [Expr]) -> Vec<Arg<'a>> {
        let mut args = Vec::with_capacity(exprs.len());
        for expr in exprs {
            match &expr.kind {
                ExprKind::Expansion(pattern) => args.extend(self.expand(pattern)),
                _ => args.push(Arg { operand: self.operand(expr), loc: expr.loc }),
            }
        }
        args
    }

    pub(super) fn arg_value(&mut self, arg: &Arg<'a>) -> Value<'a> {
        self.load(arg.operand.clone(), arg.loc)
    }

    pub(super) fn arg_term(&mut self, arg: &Arg<'a>) -> Term {
        let value = self.arg_value(arg);
        self.scalar(&value, arg.loc)
    }

    /// What an operand holds, if that can be seen without touching memory.
    pub(super) fn peek(&mut self, operand: &Operand<'a>, loc: Loc) -> Value<'a> {
        match operand {
            Operand::Value(value) => value.clone(),
            Operand::Place(Place::Private(place)) => self.read(place, loc),
            &Operand::Place(Place::Memory(address)) if self.is_exact() => self.peek_memory(address),
            Operand::Place(Place::Memory(_)) => Value::Undefined,
        }
    }

    pub(super) fn operand(&mut self, expr: &'a Expr) -> Operand<'a> {
        self.nesting += 1;
        let operand = self.evaluate(expr);
        self.nesting -= 1;
        operand
    }

    fn evaluate(&mut self, expr: &'a Expr) -> Operand<'a> {
        self.spent += 1;
        let loc = expr.loc;
        if self.is_exact()
            && let Some(operand) = self.exact_expr(expr)
        {
            return operand;
        }
        match &expr.kind {
            &ExprKind::Int(value, ty) => {
                let ty = ty.map_or(Type::Unknown, |ty| Type::Int { bits: ty.bits, signed: ty.signed });
                self.terms.int(value, loc).with_type(ty).into()
            }
            &ExprKind::Bool(value) => self.number(value.into(), &Ty::Bool, loc).into(),
            &ExprKind::Float { value, is_double } => {
                let precision = if is_double { Precision::Double } else { Precision::Single };
                self.terms.add(Op::Const(Num::Float(value)), loc).with_type(Type::Float(precision)).into()
            }
            ExprKind::String => self.terms.fresh(&[], loc).into(),
            ExprKind::Name(path) => self.name(path),
            ExprKind::This => match self.context.this.clone() {
                Some(this) => self.address_of(Operand::Place(this), loc).into(),
                None => self.terms.symbol("this", &[], loc).into(),
            },
            ExprKind::Unary(op, inner) => {
                let operand = self.operand(inner);
                self.unary(*op, Arg { operand, loc: inner.loc }, loc)
            }
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right, loc),
            ExprKind::Assign(op, target, value) => {
                let value = self.value(value);
                if op.is_none() && self.assign_tied(target, &value, loc) {
                    return value.into();
                }
                let target = self.operand(target);
                self.assign(*op, target, value, loc)
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                self.conditional(condition, then, otherwise, loc).into()
            }
            ExprKind::Call(callee, args) => {
                let result = self.call(callee, args, loc);
                self.note_size_query(callee, args, &result);
                result
            }
            ExprKind::Member { base, member, arrow } => {
                let base = self.receiver(base, *arrow);
                self.member(base, member, loc)
            }
            ExprKind::Index(base, index) => {
                let (array, index) = (self.operand(base), self.value(index));
                self.note_private_subscript(base, &array, &index, loc);
                let element = self.index(array, index, loc);
                self.note_subscript(base, &element);
                element
            }
            ExprKind::Cast(ty, operand) if matches!(ty.kind, TypeKind::Reference(_)) => match self.operand(operand) {
                Operand::Place(Place::Memory(address)) => {
                    let pointer = self.ty(ty).pointer();
                    Operand::Place(Place::Memory(self.typed(address, &pointer)))
                }
                other => other,
            },
            ExprKind::Cast(ty, operand) => {
                let (ty, value) = (self.ty(ty), self.value(operand));
                match (self.convert(value, &ty, loc), &ty) {
                    (Value::Scalar(address), Ty::Pointer { .. }) => self.cast_address(address, &ty, loc).into(),
                    (Value::Scalar(number), _) if let Some(conversion) = self.terms.conversion_at(number, loc) => {
                        conversion.is_cast = true;
                        number.into()
                    }
                    (value, _) => value.into(),
                }
            }
            ExprKind::Construct(ty, args) => {
                let (ty, args) = (self.ty(ty), self.args(args));
                self.construct(&ty, args, loc).into()
            }
            ExprKind::List(elements) => self.list(elements).into(),
            ExprKind::Designated(name, value) => {
                let fields = vec![(Key::Field(name.name), self.value(value))];
                Value::Record(Rc::new(Record { shape: Shape::Plain, fields, rest: None })).into()
            }
            ExprKind::Lambda(lambda) => self.closure(lambda).into(),
            ExprKind::SizeOf(operand) => {
                let size = self.size_of_operand(operand, loc);
                self.note_sizeof(size);
                size.into()
            }
            ExprKind::AlignOf(operand) => self.alignment_of_operand(operand, loc).into(),
            ExprKind::New(ty, args) => {
                let (ty, args) = (self.ty(ty), self.args(args));
                self.new_object(std::ptr::from_ref(expr).cast(), ty, args, loc).into()
            }
            ExprKind::Throw(_) => {
                self.depart(Departure::Abort, loc);
                Value::Undefined.into()
            }
            ExprKind::Expansion(pattern) => self.operand(pattern),
            ExprKind::Fold(op, pattern) => self.fold(*op, pattern, loc),
            ExprKind::Requires(requirements) => self.requires(requirements, loc).into(),
            ExprKind::Block(block) => {
                let Some((last, earlier)) = block.split_last() else { return Value::Undefined.into() };
                let outer = self.context.env.clone();
                self.sequence(earlier);
                let result = if let StmtKind::Expr(result) = &last.kind {
                    self.value(result)
                } else {
                    self.stmt(last);
                    Value::Undefined
                };
                self.context.env = outer;
                result.into()
            }
            ExprKind::Other(operands) if let ([pointer], false) = (&operands[..], self.on_device()) => {
                if let [pointer] = &self.expand(pointer)[..] {
                    self.delete(pointer, loc);
                }
                self.terms.fresh(&[], loc).into()
            }
            ExprKind::CudaLaunch { args: operands, .. } | ExprKind::Other(operands) => {
                operands.iter().for_each(|operand| drop(self.expand(operand)));
                self.terms.fresh(&[], loc).into()
            }
        }
    }

    pub(in crate::exec) fn cast_address(&mut self, mut address: Term, pointer: &Ty<'a>, loc: Loc) -> Term {
        if self.on_device() {
            let unit = self.unit_of(&self.element(pointer));
            address = self.terms.add(Op::Apply(Function::Cast { unit }, address), loc);
        }
        self.typed(address, pointer)
    }

    fn list(&mut self, elements: &'a [Expr]) -> Value<'a> {
        let args = self.args(elements);
        let values: Vec<Value> = args.iter().map(|arg| self.arg_value(arg)).collect();
        Value::record(Shape::Plain, values)
    }
}
