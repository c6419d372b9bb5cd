//! Expressions other than calls.

use std::rc::Rc;

use super::Interpreter;
use super::types::{is_multi_ptr, is_vector};
use super::value::{Arg, Handle, Key, Operand, Place, Private, Record, Shape, Ty, Value};
use crate::api::devices::MOST_SIZES;
use crate::api::host::Memory;
use crate::api::torch;
use crate::ir::host::{Copies, Extent, Mode};
use crate::ir::kernel::Update;
use crate::ir::term::{Departure, Deps, Function, Num, Op, PathId, Reason, Term, Type, fingerprint};
use crate::sema::Precision;
use crate::sema::prelude::*;
use crate::source::{Loc, Symbol, symbol};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Segment, StmtKind, TypeKind, UnaryOp};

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

    /// Whether an operand is surely a number or an address. Unlike [`Interpreter::peek`], this makes no terms.
    fn is_scalar(&self, operand: &Operand<'a>) -> bool {
        match operand {
            Operand::Value(value) => matches!(value, Value::Scalar(_)),
            Operand::Place(Place::Private(place)) => matches!(self.listed_part(place), (Value::Scalar(_), [])),
            Operand::Place(Place::Memory(_)) => true,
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

    pub(super) fn address_of(&mut self, operand: Operand<'a>, loc: Loc) -> Value<'a> {
        if self.is_exact() {
            return self.exact_address(operand, loc);
        }
        match operand {
            Operand::Place(Place::Private(place)) => {
                self.cells[place.cell.0].is_bare = false;
                Value::Pointer(place)
            }
            Operand::Place(Place::Memory(address)) => Value::Scalar(address),
            Operand::Value(function @ Value::Functions(_)) => function,
            Operand::Value(_) => Value::Scalar(self.terms.fresh(&[], loc)),
        }
    }

    /// The object before `.`, or the one that the pointer before `->` points to.
    pub(super) fn receiver(&mut self, expr: &'a Expr, arrow: bool) -> Operand<'a> {
        if !arrow {
            return self.operand(expr);
        }
        let mut pointer = self.operand(expr);
        pointer = self.call_operator("->", std::slice::from_ref(&pointer), expr.loc).unwrap_or(pointer);
        let pointer = self.load(pointer, expr.loc);
        self.deref(pointer, expr.loc)
    }

    pub(super) fn deref(&mut self, pointer: Value<'a>, loc: Loc) -> Operand<'a> {
        match pointer {
            Value::Pointer(place) => Operand::Place(Place::Private(place)),
            Value::Scalar(pointer) => Operand::Place(Place::Memory(self.address(pointer))),
            Value::Handle(Handle::SizeAt(position)) => self.terms.add(Op::DeviceSize(position), loc).into(),
            Value::Undefined => Operand::Place(Place::Memory(self.terms.fresh(&[], loc))),
            other => other.into(),
        }
    }

    fn member(&mut self, base: Operand<'a>, member: &'a Segment, loc: Loc) -> Operand<'a> {
        let held = self.peek(&base, loc);
        self.require_member((&base, loc), member.ident.name);
        let constant = match (held.class(), &held) {
            (Some(class), _) => self.static_member(class, member, loc),
            (None, &Value::Scalar(constant)) if member.ident.name == "value" && self.is_integral_constant(constant) => {
                Some(held.clone().into())
            }
            (None, Value::Undefined)
                if !self.on_device()
                    && torch::is_device_property(&member.ident.name)
                    && self.operand_type(&base, loc).is_open() =>
            {
                self.host_query(&member.ident.name, &[], loc).map(Operand::from)
            }
            (None, Value::Undefined) if !self.on_device() && torch::counts_hardware(&member.ident.name) => {
                let count = self.terms.symbol(member.ident.name, &[], loc);
                self.terms.notes.hardware_counts.insert(self.terms[count].fingerprint);
                Some(count.into())
            }
            _ => None,
        };
        constant.unwrap_or_else(|| self.field_of(base, &held, member.ident.name, loc))
    }

    pub(super) fn field(&mut self, base: Operand<'a>, name: Symbol, loc: Loc) -> Operand<'a> {
        let held = self.peek(&base, loc);
        self.field_of(base, &held, name, loc)
    }

    /// The same, given what `base` holds.
    fn field_of(&mut self, base: Operand<'a>, held: &Value<'a>, name: Symbol, loc: Loc) -> Operand<'a> {
        let key = match held.shape() {
            Some(Shape::Dim3) if let Some(axis) = ["z", "y", "x"].iter().position(|axis| name == *axis) => {
                Key::Index(axis as i64)
            }
            Some(Shape::Plain) if name == "first" || name == "second" => Key::Index((name == "second").into()),
            _ => Key::Field(name),
        };
        match base {
            Operand::Place(Place::Private(whole)) => part_in(&whole, held, key),
            other => self.select(other, key, loc),
        }
    }

    pub(super) fn select(&mut self, base: Operand<'a>, key: Key, loc: Loc) -> Operand<'a> {
        match self.located(base) {
            Operand::Value(value) => self.project(value, key, loc).into(),
            Operand::Place(Place::Memory(address)) if self.is_exact() => self.part_in_memory(address, key, loc),
            Operand::Place(Place::Memory(address)) => {
                let part = self.address_of_part(address, key, loc);
                self.note_part((address, part), Some(key));
                Operand::Place(Place::Memory(part))
            }
            Operand::Place(Place::Private(whole)) => part_in(&whole, &self.read(&whole, loc), key),
        }
    }

    /// Keeps the name by which a kernel indexes memory, for advisories to use.
    fn note_subscript(&mut self, array: &Expr, element: &Operand<'a>) {
        let name = match &array.kind {
            ExprKind::Name(path) => path.last().ident,
            ExprKind::Member { member, .. } => member.ident,
            _ => return,
        };
        if let (&Operand::Place(Place::Memory(address)), true) = (element, self.on_device()) {
            self.terms.name_subscript(address, name);
        }
    }

    fn address_of_part(&mut self, address: Term, key: Key, loc: Loc) -> Term {
        // The key 0 is for a row.
        let (part, whole) = (self.terms.add(Op::Part(address, fingerprint(key) | 1), loc), self.type_at(address));
        let ty = self.part_type(&whole, key);
        let offset = match (&whole, key) {
            (Ty::Class(class), Key::Field(name)) => self.offset_of(class, name),
            (_, Key::Index(at @ 0..1024)) if is_vector(&whole) => {
                self.size_of(&ty).and_then(|size| size.checked_mul(at as u32))
            }
            _ => None,
        };
        offset.into_iter().for_each(|offset| self.terms.set_field_offset(part, offset));
        self.typed(part, &ty.pointer())
    }

    pub(super) fn index(&mut self, base: Operand<'a>, index: Value<'a>, loc: Loc) -> Operand<'a> {
        if self.is_exact() {
            return self.exact_index(base, index, loc);
        }
        // An accessor takes all its indices at once, as an `id`.
        let is_id = match index.shape() {
            Some(Shape::Plain) => self.on_device() && matches!(self.peek(&base, loc), Value::Scalar(_)),
            shape => matches!(shape, Some(Shape::Range)),
        };
        if is_id && let [outer @ .., last] = &index.elements()[..] {
            let row = outer.iter().fold(base, |row, index| self.index(row, index.clone(), loc));
            return self.index(row, last.clone(), loc);
        }
        let held = self.peek(&base, loc);
        if let Some(operators) = held.class().and_then(|_| self.methods(&base, &held, symbol!("operator[]"))) {
            return self.call_overloads(&operators, vec![Arg { operand: index.into(), loc }], loc);
        }
        let index = self.as_number(index, false, loc);
        let position = self.scalar(&index, loc);
        if self.is_copied_array(&base, &held, loc) {
            return self.select(base, self.index_key(position), loc);
        }
        let start = match (held, base) {
            // On the host it is taken for a pointer, which is the same wherever it is read.
            (_, Operand::Place(Place::Memory(row)))
                if !self.on_device() && self.memory(row) != Some(Memory::Device) =>
            {
                let pointer = self.muted(|this| this.load_memory(row, loc));
                self.as_address(pointer)
            }
            (_, Operand::Place(Place::Memory(row))) => {
                let start = self.first_in(row, loc);
                self.note_part((row, start), None);
                start
            }
            (Value::Scalar(pointer), _) => self.address(pointer),
            (Value::Pointer(start), _) => return Operand::Place(Place::Private(self.offset(start, position, loc))),
            (Value::Handle(handle), _) => return self.index_handle(handle, position, loc).into(),
            (_, base) => return self.select(base, self.index_key(position), loc),
        };
        Operand::Place(Place::Memory(self.terms.binary(BinaryOp::Add, start, position, loc)))
    }

    /// Whether it is an array in a variable that was copied from memory, and so no longer a part of that memory.
    fn is_copied_array(&mut self, base: &Operand<'a>, held: &Value<'a>, loc: Loc) -> bool {
        let (Operand::Place(Place::Private(member)), &Value::Scalar(contents)) = (base, held) else { return false };
        let is_copy = match self.on_device() {
            true => self.terms.depends(contents, Deps::DATA),
            false => self.cells[member.cell.0].memory == Memory::Stack,
        };
        is_copy && !member.keys().is_empty() && matches!(self.declared_type(member, loc), Ty::Array(..))
    }

    fn binary(&mut self, op: BinaryOp, left: &'a Expr, right: &'a Expr, loc: Loc) -> Operand<'a> {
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
    fn assign_tied(&mut self, target: &'a Expr, tuple: &Value<'a>, loc: Loc) -> bool {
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

    fn assign(&mut self, op: Option<BinaryOp>, target: Operand<'a>, value: Value<'a>, loc: Loc) -> Operand<'a> {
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

    fn conditional(&mut self, condition: &'a Expr, then: &'a Expr, otherwise: &'a Expr, loc: Loc) -> Value<'a> {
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
}

/// A part of a variable that holds `held`. A member that is a reference stands for its target.
fn part_in<'a>(whole: &Private, held: &Value<'a>, key: Key) -> Operand<'a> {
    match if let Value::Record(record) = held { record.get(key) } else { None } {
        Some(Value::Reference(target)) => Operand::Place(target.clone()),
        _ => Operand::Place(Place::Private(whole.part(key))),
    }
}
