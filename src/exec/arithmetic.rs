//! The built-in operators, and assignment.

use super::Interpreter;
use super::types::{is_multi_ptr, is_vector};
use super::value::{Arg, Handle, Operand, Place, Shape, Ty, Value};
use crate::api::devices::MOST_SIZES;
use crate::ir::host::{Copies, Extent, Mode};
use crate::ir::kernel::Update;
use crate::ir::term::{Op, PathId, Reason, Term, Type};
use crate::sema::prelude::*;
use crate::source::Loc;
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};
use std::rc::Rc;

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn unary(&mut self, op: UnaryOp, arg: Arg<'a>, loc: Loc) -> Operand<'a> {
        use UnaryOp::*;
        let spelling = match op {
            AddressOf => {
                self.forget_subscript(arg.loc);
                return self.address_of(arg.operand, loc).into();
            }
            Neg => "-",
            Plus => "+",
            BitNot => "~",
            Not => "!",
            Deref => "*",
            PreIncrement | PostIncrement => "++",
            PreDecrement | PostDecrement => "--",
        };
        let (before, is_post) = (self.peek(&arg.operand, loc), matches!(op, PostIncrement | PostDecrement));
        if before.class().is_some() {
            let mut operands = vec![arg.operand.clone()];
            operands.extend(is_post.then(|| self.terms.int(0, loc).into()));
            if let Some(result) = self.call_operator(spelling, &operands, loc) {
                return result;
            }
        }
        if let "++" | "--" = spelling {
            let (step, one) = (if spelling == "++" { BinaryOp::Add } else { BinaryOp::Sub }, self.terms.int(1, loc));
            let before = if is_post && self.is_exact() { self.arg_value(&arg) } else { before };
            let after = self.assign(Some(step), arg.operand, Value::Scalar(one), loc);
            return if is_post && (self.is_exact() || matches!(before, Value::Scalar(_) | Value::Pointer(_))) {
                before.into()
            } else {
                after
            };
        }
        let value = self.arg_value(&arg);
        let (constant, with) = match op {
            Deref => return self.deref(value, arg.loc),
            Plus => return value.into(),
            _ if self.is_exact() => return self.exact_unary(op, value, loc).into(),
            Neg => (0, BinaryOp::Sub),
            _ => (-1, BinaryOp::BitXor),
        };
        let number = self.as_number(value, op == Not, loc);
        let number = self.scalar(&number, arg.loc);
        if op == Not {
            return self.terms.not(number).into();
        }
        let constant = self.terms.int(constant, loc);
        self.terms.binary(with, constant, number, loc).into()
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: &'a Expr, right: &'a Expr, loc: Loc) -> Operand<'a> {
        match op {
            BinaryOp::Comma => {
                self.discard(left);
                self.operand(right)
            }
            BinaryOp::And | BinaryOp::Or => {
                // A string is true, as in `assert(ok && "why")`.
                let truth = |this: &mut Self, side: &'a Expr| match side.kind {
                    ExprKind::String => this.number(1, &Ty::Bool, side.loc),
                    _ => this.term(side),
                };
                let first = truth(self, left);
                let goes_on = if op == BinaryOp::And { first } else { self.terms.not(first) };
                let (second, _) =
                    self.branch((goes_on, Reason::Operand, left.loc), |this| Some(truth(this, right)), |_| None);
                self.terms.binary(op, first, second.flatten().unwrap_or(first), loc).into()
            }
            _ => {
                let (first, second) = (self.value(left), self.operand(right));
                if let Value::Handle(Handle::Stream) = first {
                    match (op, second) {
                        (BinaryOp::Shr, Operand::Place(Place::Private(target))) => self.forget(target, &[], loc),
                        (_, operand) if let Some((text, _, Copies::Contents)) = self.container_in(&operand, loc) => {
                            self.note_use(text, Extent::Whole, Mode::Read, right.loc)
                        }
                        (_, operand) => self.read_args([&Arg { operand, loc: right.loc }]),
                    }
                    return first.into();
                }
                let may_be_object = self.is_exact() || first.class().is_some() || !self.is_scalar(&second);
                if may_be_object
                    && let Some(result) =
                        self.call_operator(op.spelling(), &[first.clone().into(), second.clone()], loc)
                {
                    return result;
                }
                let second = self.load(second, right.loc);
                self.arithmetic(op, first, second, loc).into()
            }
        }
    }

    pub(super) fn arithmetic(&mut self, op: BinaryOp, left: Value<'a>, right: Value<'a>, loc: Loc) -> Value<'a> {
        if self.is_exact() {
            return self.exact_arithmetic(op, left, right, loc);
        }
        // Nearly all arithmetic is this, and none of what follows bears on it.
        if let (&Value::Scalar(a), &Value::Scalar(b)) = (&left, &right)
            && a.ty().is_number()
            && b.ty().is_number()
            && !matches!(op, BinaryOp::Eq | BinaryOp::Ne)
        {
            let [a, b] = [a, b].map(|side| self.terms.seen_from(self.path, side));
            return Value::Scalar(self.terms.binary_on(self.path, op, a, b, loc));
        }
        let dimensions =
            |value: &Value| matches!(value.shape(), Some(Shape::Range | Shape::Dim3)).then(|| value.parts().len());
        let compares =
            matches!(op, BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge | BinaryOp::Eq | BinaryOp::Ne);
        // An `id<1>` that is added to a pointer becomes a number.
        let is_pointer = |side: &Value| match side {
            Value::Scalar(term) => matches!(term.ty(), Type::Address(_)),
            other => matches!(other, Value::Pointer(_)),
        };
        if is_pointer(&left) && dimensions(&right) == Some(1) {
            return self.arithmetic(op, left, right.elements().remove(0), loc);
        }
        if let Some(count) = dimensions(&left).or(dimensions(&right)).filter(|_| !compares) {
            let (ours, theirs) = (self.extents(&left, count, loc), self.extents(&right, count, loc));
            let extents: Vec<Term> =
                ours.into_iter().zip(theirs).map(|(a, b)| self.terms.binary(op, a, b, loc)).collect();
            let range = Value::range(extents);
            self.derive_range(&range, &[left, right]);
            return range;
        }
        let (left, right) = (self.as_number(left, false, loc), self.as_number(right, false, loc));
        let (a, b) = (self.scalar(&left, loc), self.scalar(&right, loc));
        match (op, left, self.terms.integer(b)) {
            (BinaryOp::Add, Value::Pointer(start), _) => Value::Pointer(self.offset(start, b, loc)),
            (BinaryOp::Sub, Value::Handle(Handle::SizeAt(MOST_SIZES)), Some(1)) => {
                Value::Handle(Handle::SizeAt(MOST_SIZES - 1))
            }
            (_, left, _) if left.class().is_some() || right.class().is_some() => {
                self.doubt();
                Value::Scalar(self.mix(a, b, loc))
            }
            // SYCL's enumerators have no values here, and still tell each other apart.
            (BinaryOp::Eq | BinaryOp::Ne, ..)
                if self.terms.unseen_name(a).is_some()
                    && let Some(is_same) = self.same_number(a, b).known() =>
            {
                Value::Scalar(self.number((is_same == (op == BinaryOp::Eq)).into(), &Ty::Bool, loc))
            }
            (_, left, _) => {
                let vector = [&left, &right].into_iter().map(|side| self.value_type(side, loc)).find(is_vector);
                // Overloads tell address spaces apart by this type.
                let moved = Some(self.tagged_type(a.ty())).filter(|ty| b.ty().is_number() && is_multi_ptr(ty));
                let a = if vector.is_none() { self.as_address(a) } else { a };
                let result = self.terms.binary_on(self.path, op, a, b, loc);
                Value::Scalar(vector.or(moved).filter(|_| !compares).map_or(result, |ty| self.typed(result, &ty)))
            }
        }
    }

    /// The elements of a range; a number is repeated.
    fn extents(&mut self, value: &Value<'a>, count: usize, loc: Loc) -> Vec<Term> {
        let elements = value.elements();
        (0..count).map(|position| self.scalar(elements.get(position).unwrap_or(value), loc)).collect()
    }

    /// `std::tie(a, b) = tuple`, if the tuple's elements are known. Says whether it was that.
    pub(super) fn assign_tied(&mut self, target: &'a Expr, tuple: &Value<'a>, loc: Loc) -> bool {
        let ExprKind::Call(callee, parts) = &target.kind else { return false };
        let is_tie = !self.is_exact() && crate::inventory::called_name(callee).is_some_and(|name| name.name == "tie");
        if !is_tie || !matches!(tuple.shape(), Some(Shape::Plain)) || tuple.parts().len() != parts.len() {
            return false;
        }
        for (part, element) in parts.iter().zip(tuple.elements()) {
            let part = self.operand(part);
            self.assign(None, part, element, loc);
        }
        true
    }

    pub(super) fn assign(
        &mut self,
        op: Option<BinaryOp>,
        target: Operand<'a>,
        value: Value<'a>,
        loc: Loc,
    ) -> Operand<'a> {
        if self.is_exact() {
            return self.exact_assign(op, target, value, loc);
        }
        let held = self.peek(&target, loc);
        if let Value::Handle(Handle::Atomic(address, model)) = held {
            let stored = self.scalar(&value, loc);
            let update = op.map_or(Update::Replace, Update::Combine);
            return self.atomic_update(address, *model, (stored, op.is_some(), update), loc).into();
        }
        if let Some(op) = op.filter(|_| held.class().is_some() || value.class().is_some())
            && let Some(result) =
                self.call_operator(&format!("{}=", op.spelling()), &[target.clone(), value.clone().into()], loc)
        {
            return result;
        }
        let Operand::Place(place) = target else { return value.into() };
        let value = match op {
            Some(op) => {
                let before = self.load(Operand::Place(place.clone()), loc);
                self.arithmetic(op, before, value, loc)
            }
            None => value,
        };
        if let (Some(BinaryOp::Add), Place::Private(element), &Value::Scalar(sum)) = (op, &place, &value) {
            self.note_packed_sum(element, sum, loc);
        }
        let ty = match (&place, held.shape()) {
            (_, Some(Shape::Object(class))) => Ty::Class(Rc::clone(class)),
            (Place::Private(variable), _) => match self.declared_type(variable, loc) {
                // A vector that is stored through a cast pointer fills several elements.
                ty if ty.is_number() && !variable.keys().is_empty() && value.shape().is_some() => Ty::Auto,
                ty => ty,
            },
            (Place::Memory(_), _) => Ty::Auto,
        };
        let mut value = self.convert(value, &ty, loc);
        if op.is_none() && !self.on_device() {
            self.expire(&held, Mode::Write, loc);
        }
        if let (Value::Scalar(term), Some(Shape::Range)) = (&value, held.shape()) {
            value = self.range_of(*term, held.parts().len(), loc);
        }
        self.write(&place, value.clone(), loc);
        if matches!(place, Place::Memory(_)) || self.path == PathId::DEAD {
            value.into()
        } else {
            Operand::Place(place)
        }
    }

    pub(super) fn conditional(
        &mut self,
        condition: &'a Expr,
        then: &'a Expr,
        otherwise: &'a Expr,
        loc: Loc,
    ) -> Value<'a> {
        let test = self.term(condition);
        // An arm may be a reference, and then is no copy that could end.
        let arm = |this: &mut Self, arm: &'a Expr| {
            let value = this.value(arm);
            this.disown(&value);
            value
        };
        match self.branch((test, Reason::Operand, condition.loc), |this| arm(this, then), |this| arm(this, otherwise)) {
            (Some(a), Some(b)) => {
                let (a, b) = if self.is_exact() { self.unified(a, b, loc) } else { (a, b) };
                self.merge(a, b, loc, &mut |this, a, b| this.terms.add(Op::Select(test, a, b), loc))
            }
            (a, b) => a.or(b).unwrap_or(Value::Undefined),
        }
    }

    /// Whether an operand is surely a number or an address. Unlike [`Interpreter::peek`], this makes no terms.
    fn is_scalar(&self, operand: &Operand<'a>) -> bool {
        match operand {
            Operand::Value(value) => matches!(value, Value::Scalar(_)),
            Operand::Place(Place::Private(place)) => matches!(self.listed_part(place), (Value::Scalar(_), [])),
            Operand::Place(Place::Memory(_)) => true,
        }
    }
}
