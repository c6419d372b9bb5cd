//! Members, elements and what pointers point to: from one place to another.

use super::Interpreter;
use super::types::is_vector;
use super::value::{Arg, Handle, Key, Operand, Place, Private, Shape, Ty, Value};
use crate::api::host::Memory;
use crate::api::torch;
use crate::ir::term::{Deps, Op, Term, Type, fingerprint};
use crate::sema::prelude::*;
use crate::source::{Loc, Symbol, symbol};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Segment};

impl<'a> Interpreter<'_, 'a> {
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

    pub(super) fn member(&mut self, base: Operand<'a>, member: &'a Segment, loc: Loc) -> Operand<'a> {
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
    pub(super) fn note_subscript(&mut self, array: &Expr, element: &Operand<'a>) {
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

    /// The address that a number holds. What was loaded to be indexed is really a row of an array.
    pub(super) fn address(&mut self, pointer: Term) -> Term {
        match self.terms[pointer].op {
            Op::Load(row) => {
                let (start, pointer) = (self.first_in(row, self.terms[pointer].loc), self.as_address(pointer));
                if matches!(pointer.ty(), Type::Address(_)) { start.with_type(pointer.ty()) } else { start }
            }
            _ => self.as_address(pointer),
        }
    }

    /// The address of the first element of the array at an address, or of what the pointer there points to.
    pub(super) fn first_in(&mut self, row: Term, loc: Loc) -> Term {
        let (start, ty) = (self.terms.add(Op::Part(row, 0), loc), self.type_at(row));
        if matches!(ty, Ty::Array(..)) || is_vector(&ty) {
            self.terms.set_field_offset(start, 0);
        }
        self.typed(start, &self.element(&ty).pointer())
    }

    /// `pointer + offset`, for a pointer into a private array.
    pub(super) fn offset(&mut self, pointer: Private, offset: Term, loc: Loc) -> Private {
        let (array, start) = match pointer.split() {
            Some((array, Key::Index(start))) => (array, self.terms.int(start, loc)),
            Some((array, Key::Dynamic(start))) => (array, start),
            // Stepping past a lone variable reinterprets it; the variable is all that can be reached.
            _ => return pointer,
        };
        let index = self.terms.binary(BinaryOp::Add, start, offset, loc);
        array.part(self.index_key(index))
    }

    pub(super) fn index_key(&self, index: Term) -> Key {
        self.terms.integer(index).map_or(Key::Dynamic(index), Key::Index)
    }
}

/// A part of a variable that holds `held`. A member that is a reference stands for its target.
fn part_in<'a>(whole: &Private, held: &Value<'a>, key: Key) -> Operand<'a> {
    match if let Value::Record(record) = held { record.get(key) } else { None } {
        Some(Value::Reference(target)) => Operand::Place(target.clone()),
        _ => Operand::Place(Place::Private(whole.part(key))),
    }
}
