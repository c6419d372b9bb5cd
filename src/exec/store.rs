//! Variables and memory: reading, writing, and taking values apart.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Interpreter;
use super::types::is_vector;
use super::value::{CellId, ClassType, Handle, Key, Operand, Place, Private, Record, Shape, Ty, Value};
use crate::api::devices::MOST_SIZES;
use crate::api::host::Memory;
use crate::ir::host::Mode;
use crate::ir::kernel::{Access, Atomic};
use crate::ir::term::{Deps, Op, PathId, Term, Type, Unset, X, fingerprint};
use crate::limits::{MOST_CHOICES, MOST_ELEMENTS};
use crate::sema::prelude::*;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{BinaryOp, Ident};

/// The declaration that made a variable, by address. It outlives any one run of that declaration.
pub type Origin = *const ();

pub struct Cell<'a> {
    pub value: Value<'a>,
    pub origin: Origin,
    pub ty: Ty<'a>,
    /// It was passed to a function with no declaration, which may have taken it by reference.
    pub is_exposed: bool,
    /// It is a number that was declared with no value, and that no unseen code could have set.
    pub is_bare: bool,
    pub name: Option<Ident>,
    pub born: PathId,
    /// Where it lives, if it is a host variable or an object that `new` made.
    pub memory: Memory,
    /// It is a copy of an object, or has been copied or moved from.
    pub is_copied: bool,
    /// It is made where it is first named, and is older than any loop all the same.
    pub is_global: bool,
}

/// A variable, or one field of it.
pub type Slot = (CellId, Option<Key>);

/// An entry in the journal, from which a loop learns what it changes and undoes a dry run.
pub struct Change<'a> {
    pub cell: CellId,
    pub old: Value<'a>,
    /// The part that the program assigned. `None` for a loop's own bookkeeping.
    pub assigned: Option<Slot>,
}

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn allocate(&mut self, origin: Origin, name: Option<Ident>, ty: Ty<'a>, value: Value<'a>) -> Private {
        let cell = CellId(self.cells.len());
        let ty = match (ty, name) {
            (Ty::Auto, Some(name)) => self.value_type(&value, name.loc),
            (Ty::Pointer { target, .. }, Some(name)) if matches!(*target, Ty::Auto) => {
                self.value_type(&value, name.loc)
            }
            (declared, _) => declared,
        };
        if let (Some(name), Value::Scalar(term)) = (name, &value) {
            self.terms.name(*term, name);
        }
        self.cells.push(Cell {
            value,
            origin,
            ty,
            is_exposed: false,
            is_bare: false,
            name,
            born: self.path,
            memory: Memory::Unknown,
            is_copied: false,
            is_global: false,
        });
        if !origin.is_null() {
            self.latest.insert(origin, cell);
        }
        Private::whole(cell)
    }

    pub(super) fn temporary(&mut self, value: Value<'a>) -> Private {
        self.allocate(std::ptr::null(), None, Ty::Auto, value)
    }

    pub(super) fn place_of(&mut self, operand: Operand<'a>) -> Place {
        match self.located(operand) {
            Operand::Place(place) => place,
            Operand::Value(value) => Place::Private(self.temporary(value)),
        }
    }

    /// The value of an operand, as an expression uses it: an array decays to a pointer.
    pub(super) fn load(&mut self, operand: Operand<'a>, loc: Loc) -> Value<'a> {
        if self.is_exact() {
            return self.exact_load(operand, loc);
        }
        match operand {
            Operand::Value(value) => value,
            Operand::Place(Place::Memory(address)) => Value::Scalar(self.load_memory(address, loc)),
            Operand::Place(Place::Private(place)) => match self.read(&place, loc) {
                value if matches!(value.shape(), Some(Shape::Array)) => Value::Pointer(place.part(Key::Index(0))),
                Value::Reference(target) => self.load(Operand::Place(target), loc),
                Value::Undefined if let Some(unset) = self.unset(&place) => {
                    let (garbage, ty) = (self.terms.fresh(&[], loc), self.cells[place.cell.0].ty.clone());
                    self.terms.notes.unset.insert(garbage, unset);
                    Value::Scalar(self.typed(garbage, &ty))
                }
                mut value => {
                    self.note_variable(&place, Mode::Read, loc);
                    if let Value::Scalar(term) = &mut value {
                        self.note_read(*term);
                        self.note_element_read(&place, *term);
                        // An element that was merged with others, or changed out of sight, has lost its type.
                        if term.ty() == Type::Unknown {
                            let ty = self.declared_type(&place, loc);
                            *term = self.typed(*term, &ty);
                        }
                    }
                    if self.on_device() || self.host.is_muted() {
                        return value;
                    }
                    self.cells[place.cell.0].is_copied |= value.class().is_some();
                    self.copy_of(&value, loc)
                }
            },
        }
    }

    /// For a kernel's own number that holds nothing yet.
    fn unset(&self, place: &Private) -> Option<Unset> {
        let cell = &self.cells[place.cell.0];
        let is_plain = cell.is_bare && place.keys().is_empty() && self.on_device() && self.path != PathId::DEAD;
        let variable = cell.name.filter(|_| is_plain && matches!(cell.value, Value::Undefined))?;
        Some(Unset { variable, born: cell.born, path: self.path, test: None })
    }

    pub(super) fn read(&mut self, place: &Private, loc: Loc) -> Value<'a> {
        self.read_exposed |= self.cells[place.cell.0].is_exposed;
        let value = match self.listed_part(place) {
            (&Value::Scalar(term), []) => return Value::Scalar(self.terms.seen_from(self.path, term)),
            (value, []) => return value.clone(),
            (value, keys) => keys.iter().fold(value.clone(), |value, &key| self.project(value, key, loc)),
        };
        if let Value::Scalar(term) = value { Value::Scalar(self.terms.seen_from(self.path, term)) } else { value }
    }

    /// The innermost value on the way to a place that a record lists, and the keys that lead on from it.
    #[inline]
    pub(super) fn listed_part<'k>(&self, place: &'k Private) -> (&Value<'a>, &'k [Key]) {
        let (mut value, mut keys) = (&self.cells[place.cell.0].value, place.keys());
        while let (Value::Record(record), [key @ (Key::Field(_) | Key::Index(_)), rest @ ..]) = (value, keys)
            && let Some(field) = record.get(*key)
        {
            (value, keys) = (field, rest);
        }
        (value, keys)
    }

    pub(super) fn load_memory(&mut self, address: Term, loc: Loc) -> Term {
        let loaded =
            if self.on_device() { self.terms.add(Op::Load(address), loc) } else { self.host_load(address, loc) };
        let loaded = self.typed(loaded, &self.type_at(address));
        self.record_access(address, (None, Some(loaded)), None, loc);
        loaded
    }

    pub(super) fn record_access(
        &mut self,
        address: Term,
        (stored, result): (Option<Term>, Option<Term>),
        atomic: Option<Atomic>,
        loc: Loc,
    ) {
        let (path, in_loop, call) = (self.path, self.in_loop, self.current_call());
        if let Some(kernel) = self.kernel.as_mut().filter(|_| path != PathId::DEAD) {
            let (barriers, fences) = (kernel.barriers, kernel.fences);
            kernel.accesses.push(Access {
                address,
                stored,
                result,
                atomic,
                call,
                loc,
                path,
                in_loop,
                barriers,
                fences,
            });
        }
    }

    /// A field or element of a value.
    pub(super) fn project(&mut self, value: Value<'a>, key: Key, loc: Loc) -> Value<'a> {
        match (&value, key) {
            (Value::Record(table), Key::Dynamic(index))
                if table.rest.is_none() && (1..=MOST_CHOICES).contains(&table.fields.len()) =>
            {
                let choose = |later: Value<'a>, (key, element): &(Key, Value<'a>)| {
                    let &Key::Index(position) = key else { return later };
                    let position = self.terms.int(position, loc);
                    let is_here = self.terms.binary(BinaryOp::Eq, index, position, loc);
                    self.merge(element.clone(), later, loc, &mut |this, a, b| {
                        this.terms.add(Op::Select(is_here, a, b), loc)
                    })
                };
                table.fields.iter().fold(Value::Undefined, choose)
            }
            (Value::Record(_), Key::Dynamic(index)) => {
                let whole = self.scalar(&value, loc);
                Value::Scalar(self.mix(whole, index, loc))
            }
            (Value::Record(record), _) => match (record.get(key), record.rest) {
                (Some(field), _) => field.clone(),
                (None, None) => Value::Undefined,
                (None, Some(rest)) => match (value.class(), key) {
                    (Some(class), Key::Field(name)) => self.unknown_member(class, rest, name, loc),
                    _ => Value::Scalar(self.part_of(rest, key, loc)),
                },
            },
            (Value::Undefined, _) => Value::Undefined,
            _ => {
                let whole = self.scalar(&value, loc);
                let (part, ty) = (self.part_of(whole, key, loc), self.part_type(&self.tagged_type(whole.ty()), key));
                Value::Scalar(self.typed(part, &ty))
            }
        }
    }

    /// A member that an object does not list, and that `rest` stands for.
    fn unknown_member(&mut self, class: &Rc<ClassType<'a>>, rest: Term, name: Symbol, loc: Loc) -> Value<'a> {
        let start = self.kernel.as_ref().and_then(|kernel| kernel.call);
        if let Some((_, known)) = self.subobjects.get(&(rest, name, start)).filter(|(of, _)| Rc::ptr_eq(of, class)) {
            return known.clone();
        }
        let (part, ty) = (self.part_of(rest, Key::Field(name), loc), self.member_type(class, name));
        if !self.on_device() {
            self.note_member(class, name, &ty, part);
        }
        if matches!(ty, Ty::Pointer { .. }) && start.is_some_and(|start| self.terms.predates(rest, start)) {
            self.terms.held_by_host(part);
        }
        let member = self.convert(Value::Scalar(part), &ty, loc);
        // Every read of a number in it goes through it, and only that number needs a place of its own.
        if member.class().is_some() && self.terms.key(rest).is_some() {
            self.subobjects.insert((rest, name, start), (Rc::clone(class), member.clone()));
        }
        member
    }

    pub(super) fn part_of(&mut self, whole: Term, key: Key, loc: Loc) -> Term {
        let whole = self.terms.seen_from(self.path, whole);
        let selector = match key {
            Key::Dynamic(index) => return self.mix(whole, index, loc),
            _ if !self.on_device() || matches!(self.terms[whole].op, Op::Symbol(_)) => {
                let part = self.terms.symbol(key, &[whole], loc);
                self.note_part_of(whole, part);
                return part;
            }
            _ => self.terms.int(fingerprint(key) as i64, loc),
        };
        self.mix(whole, selector, loc)
    }

    /// Some function of two values.
    pub(super) fn mix(&mut self, a: Term, b: Term, loc: Loc) -> Term {
        if self.on_device() { self.terms.add(Op::Mix(a, b), loc) } else { self.terms.symbol("mix", &[a, b], loc) }
    }

    /// One term that varies when any part of the value does.
    pub(super) fn scalar(&mut self, value: &Value<'a>, loc: Loc) -> Term {
        match value {
            Value::Scalar(term) => self.terms.seen_from(self.path, *term),
            _ if self.is_exact() => self.exact_scalar(value, loc),
            Value::Record(record) => {
                let mut parts: SmallVec<[Term; 8]> =
                    record.fields.iter().map(|(_, field)| self.scalar(field, loc)).collect();
                parts.extend(record.rest);
                let whole = parts.into_iter().reduce(|whole, part| self.mix(whole, part, loc));
                whole.unwrap_or_else(|| self.terms.fresh(&[], loc))
            }
            Value::Handle(Handle::Atomic(address, model)) => self.atomic_load(*address, **model, loc),
            // A one-dimensional `item` converts to its id.
            Value::Handle(Handle::Item(1)) => self.global_id(X, loc),
            Value::Handle(Handle::SizeAt(MOST_SIZES)) => self.terms.int(MOST_SIZES as i64, loc),
            Value::Handle(Handle::Sizes | Handle::SizeAt(_)) => self.device_query(loc),
            _ => self.terms.fresh(&[], loc),
        }
    }

    pub(super) fn write(&mut self, place: &Place, value: Value<'a>, loc: Loc) {
        if let Place::Private(place) = place {
            self.note_write(place, &value, loc);
        }
        match place {
            Place::Memory(address) if self.is_exact() => self.put(*address, value, loc),
            Place::Memory(address) if !self.on_device() => self.host_store(*address, &value, loc),
            Place::Memory(address) => {
                let stored = self.scalar(&value, loc);
                self.record_access(*address, (Some(stored), None), None, loc);
            }
            // A kernel cannot change what it captures, so such a variable is really a handle to shared memory.
            Place::Private(place) if self.path != PathId::DEAD && place.cell.0 >= self.captured => {
                let Cell { value: old, born, name, .. } = &self.cells[place.cell.0];
                let (old, born, name) = (old.clone(), *born, *name);
                if let (Some(name), Value::Scalar(term), true) = (name, &value, place.keys().is_empty()) {
                    self.terms.name(*term, Ident { loc, ..name });
                }
                let guard = (self.path > born).then(|| self.terms.guard(self.path, born, loc));
                let unset = self.unset(place).filter(|_| guard.is_some());
                let new = self.updated(old, place.keys(), value, guard, loc);
                if let (Some(unset), &Value::Scalar(held)) = (unset, &new)
                    && matches!(self.terms[held].op, Op::Written { .. })
                {
                    self.terms.notes.unset.insert(held, Unset { test: Some(self.terms[self.path].condition), ..unset });
                }
                let key = place
                    .keys()
                    .first()
                    .copied()
                    .filter(|key| matches!(key, Key::Field(_) | Key::Index(0..MOST_ELEMENTS)));
                self.replace(place.cell, new, Some((place.cell, key)));
            }
            _ => {}
        }
    }

    pub(super) fn replace(&mut self, cell: CellId, value: Value<'a>, assigned: Option<Slot>) {
        let old = std::mem::replace(&mut self.cells[cell.0].value, value);
        if self.in_loop.is_some() {
            self.journal.push(Change { cell, old, assigned });
        }
    }

    fn updated(&mut self, old: Value<'a>, keys: &[Key], new: Value<'a>, guard: Option<Term>, loc: Loc) -> Value<'a> {
        let Some((&key, inner_keys)) = keys.split_first() else {
            return match guard {
                // The others hold nothing, but it still matters who assigned.
                Some(guard)
                    if let (&Value::Scalar(new), Value::Undefined) = (&new, &old)
                        && self.terms.depends(guard, Deps::MEMBER) =>
                {
                    Value::Scalar(self.terms.add(Op::Written { path: self.path, guard, new, old: new }, loc))
                }
                Some(guard) => self.merge(new, old, loc, &mut |this, new, old| {
                    this.terms.add(Op::Written { path: this.path, guard, new, old }, loc)
                }),
                None => new,
            };
        };
        let mut record = self.as_record(&old, loc);
        let index = match key {
            Key::Dynamic(index) => index,
            Key::Index(far) if !(0..MOST_ELEMENTS).contains(&far) => self.terms.int(far, loc),
            _ => {
                let field = self.project(old, key, loc);
                record.set(key, self.updated(field, inner_keys, new, guard, loc));
                return Value::Record(Rc::new(record));
            }
        };
        // Any element may be the one written, so all of them come to depend on the value.
        let (before, new) = (self.scalar(&old, loc), self.scalar(&new, loc));
        let written = self.mix(new, index, loc);
        // A loop that stores one value for all work-items is likely to overwrite every element.
        let overwrites = self.on_device()
            && self.terms[index].in_loop.is_some()
            && !self.terms.depends(written, Deps::VARYING)
            && inner_keys.is_empty();
        let after = if overwrites { written } else { self.mix(before, written, loc) };
        let rest = guard.map_or(after, |guard| self.terms.add(Op::Select(guard, after, before), loc));
        Value::Record(Rc::new(Record { shape: record.shape, fields: Vec::new(), rest: Some(rest) }))
    }

    pub(super) fn as_record(&mut self, value: &Value<'a>, loc: Loc) -> Record<'a> {
        match value {
            Value::Record(record) => Record::clone(record),
            Value::Undefined => Record { shape: Shape::Plain, fields: Vec::new(), rest: None },
            other => Record { shape: Shape::Plain, fields: Vec::new(), rest: Some(self.scalar(other, loc)) },
        }
    }

    /// Joins two values part by part, with `choose` joining the numbers in them.
    pub(super) fn merge(
        &mut self,
        a: Value<'a>,
        b: Value<'a>,
        loc: Loc,
        choose: &mut dyn FnMut(&mut Self, Term, Term) -> Term,
    ) -> Value<'a> {
        if self.is_exact()
            && let Some(merged) = self.exact_merge((&a, &b), loc, choose)
        {
            return merged;
        }
        match (&a, &b) {
            (Value::Undefined, _) => b,
            (Value::Scalar(x), Value::Scalar(y)) if x != y => Value::Scalar(choose(self, *x, *y)),
            (Value::Record(_), Value::Record(_) | Value::Scalar(_)) | (Value::Scalar(_), Value::Record(_)) => {
                let (mut merged, other) = (self.as_record(&a, loc), self.as_record(&b, loc));
                let extra = other.fields.iter().filter(|(key, _)| merged.get(*key).is_none());
                let keys: Vec<Key> = merged.fields.iter().chain(extra).map(|(key, _)| *key).collect();
                for key in keys {
                    let (x, y) = (self.project(a.clone(), key, loc), self.project(b.clone(), key, loc));
                    merged.set(key, self.merge(x, y, loc, choose));
                }
                merged.rest = match (merged.rest, other.rest) {
                    (Some(x), Some(y)) if x != y => Some(choose(self, x, y)),
                    (x, y) => x.or(y),
                };
                if matches!(a, Value::Scalar(_)) {
                    merged.shape = other.shape;
                }
                Value::Record(Rc::new(merged))
            }
            // Which of two variables is meant cannot be expressed, so it is forgotten.
            (Value::Pointer(x), Value::Pointer(y)) if x.cell != y.cell => Value::Scalar(self.terms.fresh(&[], loc)),
            _ => a,
        }
    }

    /// Applies `change` to every number in a value.
    pub(super) fn map_terms(
        &mut self,
        value: &Value<'a>,
        change: &mut dyn FnMut(&mut Self, Term) -> Term,
    ) -> Value<'a> {
        match value {
            Value::Scalar(term) => Value::Scalar(change(self, *term)),
            Value::Record(record) => {
                let fields = record.fields.iter().map(|(key, field)| (*key, self.map_terms(field, change))).collect();
                let rest = record.rest.map(|rest| change(self, rest));
                Value::Record(Rc::new(Record { shape: record.shape.clone(), fields, rest }))
            }
            other => other.clone(),
        }
    }

    /// Forgets a variable that code out of sight may have changed.
    pub(super) fn forget(&mut self, mut place: Private, inputs: &[Term], loc: Loc) {
        if let Some((array, Key::Index(_) | Key::Dynamic(_))) = place.split() {
            place = array;
        }
        let unknown = self.terms.fresh(inputs, loc);
        let value = match self.read(&place, loc) {
            Value::Record(record)
                if matches!(record.shape, Shape::Object(_) | Shape::Array | Shape::Plain | Shape::Vector(_)) =>
            {
                Value::Record(Rc::new(Record { shape: record.shape.clone(), fields: Vec::new(), rest: Some(unknown) }))
            }
            range @ Value::Record(_) => self.map_terms(&range, &mut |this, _| this.terms.fresh(inputs, loc)),
            Value::Scalar(_) | Value::Undefined | Value::Pointer(_) => Value::Scalar(unknown),
            _ => return,
        };
        self.muted(|this| this.write(&Place::Private(place), value, loc));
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

    fn note_read(&mut self, term: Term) {
        let Some(kernel) = self.kernel.as_mut().filter(|_| self.terms.depends(term, Deps::EXCHANGED)) else { return };
        let term = self.terms.bare(term);
        if let Ok(position) = kernel.collectives.binary_search_by_key(&term, |collective| collective.result) {
            kernel.collectives[position].reads.push(self.path);
        }
    }
}
