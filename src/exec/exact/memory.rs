//! Objects in memory: their addresses, and moving values in and out.
//!
//! A small object is loaded part by part. A bulky one stays where it is: its value is a record with no fields,
//! whose `rest` is its address.

use std::rc::Rc;

use crate::api::model::{Primitive, Space};
use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::value::{ClassType, Context, Key, Operand, Place, Private, Record, Shape, Ty, Value};
use crate::ir::program::{Action, UNWRITTEN};
use crate::ir::term::{Op, PathId, Term, Type};
use crate::limits::MOST_PARTS;
use crate::sema::prelude::*;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{BinaryOp, Class, Item, Packing, TypeKind, Variable};

/// The data members of a class, those of its bases first. Only a reference or a pointer can lead back to the class.
#[derive(Default)]
pub struct Members<'a> {
    pub all: Vec<(&'a Variable, Ty<'a>)>,
    /// How many numbers they hold.
    parts: usize,
    /// A copy of it is more than a copy of its bytes.
    pub owns_memory: bool,
    /// A variable of it gets some value without an initialiser.
    pub needs_constructing: bool,
    /// False while they are being worked out.
    is_complete: bool,
}

pub fn is_reference(member: &Variable) -> bool {
    matches!(member.ty.kind, TypeKind::Reference(_))
}

/// What an object holds for a member of type `ty`. A walk over these ends, as it follows no reference.
pub fn stored_type<'a>(member: &Variable, ty: &Ty<'a>) -> Ty<'a> {
    if is_reference(member) { ty.clone().pointer() } else { ty.clone() }
}

/// The address of a value that has stayed in memory.
pub fn resting_place(value: &Value) -> Option<Term> {
    let Value::Record(record) = value else { return None };
    record.rest.filter(|_| matches!(record.shape, Shape::Object(_) | Shape::Array) && record.fields.is_empty())
}

pub fn at_rest<'a>(address: Term, ty: &Ty<'a>) -> Value<'a> {
    let shape = if let Ty::Class(class) = ty { Shape::Object(Rc::clone(class)) } else { Shape::Array };
    Value::Record(Rc::new(Record { shape, fields: Vec::new(), rest: Some(address) }))
}

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn members(&mut self, class: &Rc<ClassType<'a>>) -> Rc<Members<'a>> {
        if let Some(known) = self.state().members.get(&Rc::as_ptr(class)) {
            return Rc::clone(known);
        }
        self.state().members.insert(Rc::as_ptr(class), Rc::default());
        let mut members = Members {
            owns_memory: self.find_member(class, "__duplicate".into()).is_some(),
            needs_constructing: self.constructors(class).iter().any(|(constructor, _)| {
                constructor.body.is_some() || !constructor.params.is_empty() || self.program.is_linked
            }),
            is_complete: true,
            ..Members::default()
        };
        let (bases, mut overlaps) = (self.base_types(class), false);
        self.within(Context::inside(class), |this| {
            for base in bases.iter() {
                let Ty::Class(base) = base else { continue };
                let inherited = this.members(base);
                members.needs_constructing |= inherited.needs_constructing;
                if this.may_spend(inherited.all.len() as u32) {
                    members.all.extend(inherited.all.iter().cloned());
                }
            }
            this.add_members(class.class, &mut members, &mut overlaps);
        });
        for (member, ty) in &members.all {
            let held = &stored_type(member, ty);
            members.parts = (members.parts + self.parts(held).max(1)).min(MOST_PARTS + 1);
            members.owns_memory |= matches!(held, Ty::Class(it) if self.members(it).owns_memory);
            members.needs_constructing |= member.init.is_some() || self.needs_constructing(held);
        }
        if overlaps {
            members.parts = MOST_PARTS + 1;
        }
        let members = Rc::new(members);
        self.state().members.insert(Rc::as_ptr(class), Rc::clone(&members));
        members
    }

    /// Those of a nameless union or struct count as its owner's.
    fn add_members(&mut self, class: &'a Class, members: &mut Members<'a>, overlaps: &mut bool) {
        *overlaps |= class.packing == Packing::Union;
        for member in &class.members {
            match member {
                Item::Variable(member) if !member.is_static => {
                    let (ty, _) = self.substituting(|this| this.ty(&member.ty));
                    // A class can hold itself in code that does not compile.
                    let is_finite = is_reference(member) || self.is_complete(&ty);
                    members.all.push((member, if is_finite { ty } else { Ty::Unknown }));
                }
                Item::Class(inner) if class.lends_members_of(inner) => self.add_members(inner, members, overlaps),
                _ => {}
            }
        }
    }

    fn is_complete(&mut self, ty: &Ty<'a>) -> bool {
        match ty {
            Ty::Class(class) => self.members(class).is_complete,
            Ty::Array(element, _) => self.is_complete(element),
            _ => true,
        }
    }

    pub(super) fn fixed_length(&self, array: &Ty<'a>) -> Option<usize> {
        let Ty::Array(_, Some(length)) = array else { return None };
        usize::try_from(self.terms.integer(*length)?).ok()
    }

    fn parts(&mut self, ty: &Ty<'a>) -> usize {
        match ty {
            Ty::Class(class) => self.members(class).parts,
            Ty::Array(element, _) => self
                .fixed_length(ty)
                .unwrap_or(usize::MAX)
                .saturating_mul(self.parts(element).max(1))
                .min(MOST_PARTS + 1),
            _ => 1,
        }
    }

    pub(super) fn is_bulky(&mut self, ty: &Ty<'a>) -> bool {
        self.parts(ty) > MOST_PARTS
    }

    /// A number that nothing has written.
    pub(super) fn unwritten(&mut self, ty: Type, loc: Loc) -> Term {
        self.terms.add(Op::Symbol(UNWRITTEN), loc).with_type(ty)
    }

    /// A small value in which every number is zero, or else unwritten.
    pub(super) fn blank(&mut self, ty: &Ty<'a>, is_zero: bool, loc: Loc) -> Value<'a> {
        match ty {
            _ if self.is_bulky(ty) => {
                let address = self.reserve(ty, Space::Private, loc);
                if is_zero {
                    self.clear(address, ty, loc);
                }
                at_rest(address, ty)
            }
            Ty::Class(class) => {
                let mut fields = Vec::new();
                for (member, ty) in self.members(class).all.iter().filter(|(member, _)| !is_reference(member)) {
                    fields.push((Key::Field(member.name.name), self.blank(ty, is_zero, loc)));
                }
                Value::Record(Rc::new(Record { shape: Shape::Object(Rc::clone(class)), fields, rest: None }))
            }
            Ty::Array(element, _) => {
                let elements = (0..self.fixed_length(ty).unwrap_or(0)).map(|_| self.blank(element, is_zero, loc));
                Value::record(Shape::Array, elements.collect::<Vec<_>>())
            }
            _ if ty.is_number() || matches!(ty, Ty::Pointer { .. }) => {
                let tag = self.tag(ty);
                Value::Scalar(if is_zero { self.constant(0, tag, loc) } else { self.unwritten(tag, loc) })
            }
            _ => Value::Undefined,
        }
    }

    pub(super) fn byte_count(&mut self, ty: &Ty<'a>, loc: Loc) -> Term {
        match (self.size_of(ty), ty) {
            (Some(bytes), _) => self.constant(bytes.into(), Type::SIZE, loc),
            (None, &Ty::Array(ref element, Some(length))) => {
                let element = self.byte_count(element, loc);
                self.calculate(BinaryOp::Mul, element, length, loc)
            }
            (None, Ty::Class(class)) => self.stop(Cause::UnknownLayout(class.name()), loc),
            (None, _) => self.stop(Cause::Unsupported("memory of a type that is out of sight"), loc),
        }
    }

    pub(super) fn first_element_of(&mut self, address: Term) -> Term {
        let pointer = self.type_at(address).decayed();
        self.typed(address, &pointer)
    }

    /// The address of so many new bytes on the host's heap.
    pub(super) fn heap_memory(&mut self, bytes: Term, pointer: Type, loc: Loc) -> Term {
        let host = self.terms.int(Space::Host as i64, loc);
        self.obtain(Action::Call(Primitive::Allocate), &[bytes, host], pointer, loc)
    }

    /// The address of a new variable.
    pub(super) fn reserve(&mut self, ty: &Ty<'a>, space: Space, loc: Loc) -> Term {
        let (bytes, pointer) = (self.byte_count(ty, loc), self.tag(&ty.clone().pointer()));
        match self.terms.integer(bytes).and_then(|bytes| u32::try_from(bytes).ok()) {
            Some(bytes) => self.obtain(Action::Reserve(bytes, space), &[], pointer, loc),
            None => self.heap_memory(bytes, pointer, loc),
        }
    }

    pub(super) fn clear(&mut self, address: Term, ty: &Ty<'a>, loc: Loc) {
        let (zero, bytes) = (self.terms.int(0, loc), self.byte_count(ty, loc));
        self.act(Action::Call(Primitive::Set), &[address, zero, bytes], loc);
    }

    /// The member or element of the object at an address.
    pub(in crate::exec) fn part_in_memory(&mut self, address: Term, key: Key, loc: Loc) -> Operand<'a> {
        let whole = self.type_at(address);
        let mut selected = None;
        let (ty, offset, is_indirect) = match (&whole, key) {
            (Ty::Class(class), Key::Field(name)) => {
                let members = self.members(class);
                let (member, offset) =
                    (members.all.iter().rfind(|it| it.0.name.name == name), self.offset_of(class, name));
                let (Some((member, ty)), Some(offset)) = (member, offset) else {
                    return self.stop(Cause::UnknownLayout(class.name()), loc).into();
                };
                selected = Some(member.name).filter(|it| !self.is_model(it.loc));
                (ty.clone(), offset, is_reference(member))
            }
            (Ty::Array(element, _), Key::Index(at)) if let Some(size) = self.size_of(element) => {
                (Ty::clone(element), size.wrapping_mul(at as u32), false)
            }
            (&Ty::Library(name, _), _) => return self.stop(Cause::UnknownType(name), loc).into(),
            _ => return self.unsupported("a member of a type that is out of sight", loc),
        };
        let (part, pointer) = (self.displaced(address, offset, loc), self.tag(&ty.pointer()));
        let part = if is_indirect { self.obtain(Action::Load, &[part], pointer, loc) } else { part.with_type(pointer) };
        self.state().member = selected.map(|name| (part, name));
        Operand::Place(Place::Memory(part))
    }

    fn keys_of(&mut self, ty: &Ty<'a>) -> Vec<Key> {
        match ty {
            Ty::Class(class) => {
                self.members(class).all.iter().map(|(member, _)| Key::Field(member.name.name)).collect()
            }
            _ => (0..self.fixed_length(ty).unwrap_or(0) as i64).map(Key::Index).collect(),
        }
    }

    fn holds_reference(&mut self, ty: &Ty<'a>, key: Key) -> bool {
        let (Ty::Class(class), Key::Field(name)) = (ty, key) else { return false };
        self.members(class).all.iter().any(|(member, _)| member.name.name == name && is_reference(member))
    }

    /// The value at an address. An array does not decay.
    pub(super) fn fetch(&mut self, address: Term, loc: Loc) -> Value<'a> {
        let ty = self.type_at(address);
        match &ty {
            Ty::Class(_) | Ty::Array(..) if self.is_bulky(&ty) => at_rest(address, &ty),
            Ty::Class(_) | Ty::Array(..) => {
                let mut record = Record { rest: None, ..self.as_record(&at_rest(address, &ty), loc) };
                for key in self.keys_of(&ty) {
                    let value = match self.part_in_memory(address, key, loc) {
                        Operand::Place(part) if self.holds_reference(&ty, key) => Value::Reference(part),
                        Operand::Place(Place::Memory(part)) => self.fetch(part, loc),
                        _ => Value::Undefined,
                    };
                    record.fields.push((key, value));
                }
                Value::Record(Rc::new(record))
            }
            _ if ty.is_number() || matches!(ty, Ty::Pointer { .. }) => {
                let tag = self.tag(&ty);
                let loaded = self.obtain(Action::Load, &[address], tag, loc);
                if let Some((_, name)) = self.state().member.take().filter(|(member, _)| *member == address) {
                    self.terms.name(loaded, name);
                }
                Value::Scalar(loaded)
            }
            _ => Value::Undefined,
        }
    }

    /// Stores a value that already has the type of the object at an address.
    pub(in crate::exec) fn put(&mut self, address: Term, value: Value<'a>, loc: Loc) {
        let ty = self.type_at(address);
        match (&value, &ty) {
            (Value::Undefined, _) | (_, Ty::Library(..)) => {}
            (Value::Record(_), _) if let Some(from) = resting_place(&value) => {
                let bytes = self.byte_count(&ty, loc);
                self.act(Action::Call(Primitive::Copy), &[address, from, bytes], loc);
            }
            (Value::Record(record), Ty::Class(_) | Ty::Array(..)) => {
                let keys = if matches!(ty, Ty::Class(_)) { self.keys_of(&ty) } else { Vec::new() };
                if self.fixed_length(&ty).is_some_and(|length| record.fields.len() < length) {
                    self.clear(address, &ty, loc);
                }
                for (key, part) in
                    record.fields.iter().filter(|(key, _)| matches!(key, Key::Index(_)) || keys.contains(key))
                {
                    match (part, &ty, key) {
                        (Value::Reference(target), Ty::Class(class), &Key::Field(name)) => {
                            self.put_reference((address, class, name), target.clone(), loc)
                        }
                        _ if let Operand::Place(Place::Memory(at)) = self.part_in_memory(address, *key, loc) => {
                            self.put(at, part.clone(), loc)
                        }
                        _ => {}
                    }
                }
            }
            _ if ty.is_number() || matches!(ty, Ty::Pointer { .. }) => {
                let (number, tag) = (self.scalar(&value, loc), self.tag(&ty));
                let number = self.cast(number, tag, loc);
                self.act(Action::Store, &[address, number], loc);
            }
            _ => _ = self.unsupported("memory of a type that is out of sight", loc),
        }
    }

    pub(super) fn put_reference(&mut self, member: (Term, &Rc<ClassType<'a>>, Symbol), target: Place, loc: Loc) {
        let (object, class, name) = member;
        let Some(offset) = self.offset_of(class, name) else {
            self.stop(Cause::UnknownLayout(class.name()), loc);
            return;
        };
        let (slot, target) = (self.displaced(object, offset, loc), self.place_address(target, loc));
        self.act(Action::Store, &[slot, target], loc);
    }

    pub(in crate::exec) fn place_address(&mut self, place: Place, loc: Loc) -> Term {
        match place {
            Place::Memory(address) => address,
            Place::Private(variable) => self.spill(&variable, loc),
        }
    }

    /// The address of a copy of a variable. The next trace has the variable itself in memory, if it can change.
    pub(in crate::exec) fn spill(&mut self, variable: &Private, loc: Loc) -> Term {
        let (cell, whole) = (variable.cell, Private::whole(variable.cell));
        let (origin, value) = (self.cells[cell.0].origin, self.cells[cell.0].value.clone());
        let ty = self.place_type(&Place::Private(whole), loc);
        let copy = |this: &mut Self, space: Space| {
            let address = this.reserve(&ty, space, loc);
            this.put(address, value.clone(), loc);
            address
        };
        let start = match self.state().global_copies.get(&cell).copied() {
            Some(Some(known)) => known,
            Some(None) => {
                let address = self.in_prologue(|this| copy(this, Space::Static));
                self.state().global_copies.insert(cell, Some(address));
                address
            }
            None => {
                if !origin.is_null() && self.path != PathId::DEAD && !self.state().constants.contains(&origin) {
                    self.state().in_memory.insert(origin);
                }
                copy(self, Space::Private)
            }
        };
        variable.keys().iter().fold(start, |address, &key| match self.part_in_memory(address, key, loc) {
            Operand::Place(Place::Memory(part)) => part,
            _ => address,
        })
    }

    pub(in crate::exec) fn exact_load(&mut self, operand: Operand<'a>, loc: Loc) -> Value<'a> {
        let value = match operand {
            Operand::Value(value) => return value,
            Operand::Place(Place::Memory(address)) if matches!(self.type_at(address), Ty::Array(..)) => {
                return Value::Scalar(self.first_element_of(address));
            }
            Operand::Place(Place::Memory(address)) => self.fetch(address, loc),
            Operand::Place(Place::Private(variable)) => match self.read(&variable, loc) {
                Value::Reference(target) => return self.exact_load(Operand::Place(target), loc),
                value if matches!(value.shape(), Some(Shape::Array)) => {
                    let address = self.spill(&variable, loc);
                    return Value::Scalar(self.first_element_of(address));
                }
                value => value,
            },
        };
        self.duplicate(value, loc)
    }

    /// A copy that shares no container's contents with the value.
    pub(super) fn duplicate(&mut self, value: Value<'a>, loc: Loc) -> Value<'a> {
        let (Value::Record(record), Some(class)) = (&value, value.class()) else { return value };
        if !self.members(class).owns_memory {
            return value;
        }
        if let Some(copy) =
            self.call_member(&value.clone().into(), &value, ("__duplicate".into(), &[]), Vec::new(), loc)
        {
            return self.load(copy, loc);
        }
        if record.rest.is_some() {
            return Value::Scalar(self.stop(Cause::Unsupported("a copy of a large object that holds containers"), loc));
        }
        let fields = record.fields.iter().map(|(key, field)| (*key, self.duplicate(field.clone(), loc))).collect();
        Value::Record(Rc::new(Record { shape: record.shape.clone(), fields, rest: None }))
    }

    /// An object's class, for which nothing need be loaded.
    pub(in crate::exec) fn peek_memory(&mut self, address: Term) -> Value<'a> {
        match self.type_at(address) {
            class @ Ty::Class(_) => at_rest(address, &class),
            _ => Value::Undefined,
        }
    }

    /// Where a value is, if it has stayed in memory.
    pub(in crate::exec) fn located(&self, operand: Operand<'a>) -> Operand<'a> {
        match &operand {
            Operand::Value(value)
                if self.is_exact()
                    && let Some(address) = resting_place(value) =>
            {
                Operand::Place(Place::Memory(address))
            }
            _ => operand,
        }
    }

    /// A value as one number. Nothing is merged into a hash here.
    pub(in crate::exec) fn exact_scalar(&mut self, value: &Value<'a>, loc: Loc) -> Term {
        match value {
            Value::Pointer(variable) => self.spill(variable, loc),
            Value::Functions(functions) if functions.this.is_none() => self.function_address(functions, loc),
            Value::Closure(_) | Value::Functions(_) => self.stop(Cause::Unsupported("a function as a value"), loc),
            _ => self.terms.fresh(&[], loc),
        }
    }

    /// A choice between two values that are not both made of numbers. `None` leaves it to the general case.
    pub(in crate::exec) fn exact_merge(
        &mut self,
        (a, b): (&Value<'a>, &Value<'a>),
        loc: Loc,
        choose: &mut dyn FnMut(&mut Self, Term, Term) -> Term,
    ) -> Option<Value<'a>> {
        Some(match (a, b) {
            (Value::Reference(x), Value::Reference(y)) if x != y => {
                let (x, y) = (self.place_address(x.clone(), loc), self.place_address(y.clone(), loc));
                Value::Reference(Place::Memory(choose(self, x, y)))
            }
            (Value::Pointer(x), Value::Pointer(y)) if x == y => a.clone(),
            (Value::Pointer(_), Value::Pointer(_) | Value::Scalar(_)) | (Value::Scalar(_), Value::Pointer(_)) => {
                let (x, y) = (self.scalar(a, loc), self.scalar(b, loc));
                Value::Scalar(choose(self, x, y))
            }
            (Value::Closure(x), Value::Closure(y)) if Rc::ptr_eq(x, y) => a.clone(),
            (Value::Functions(x), Value::Functions(y)) if Rc::ptr_eq(x, y) => a.clone(),
            (Value::Functions(_), Value::Functions(_) | Value::Scalar(_)) | (Value::Scalar(_), Value::Functions(_)) => {
                let (x, y) = (self.scalar(a, loc), self.scalar(b, loc));
                Value::Scalar(choose(self, x, y))
            }
            (Value::Undefined, _) | (_, Value::Undefined) | (Value::Reference(_), Value::Reference(_)) => return None,
            (Value::Scalar(_), Value::Scalar(_)) | (Value::Handle(_), Value::Handle(_)) => return None,
            (Value::Record(x), Value::Record(y)) if x.rest.is_some() == y.rest.is_some() => return None,
            _ => Value::Scalar(self.terms.fresh(&[], loc)),
        })
    }
}
