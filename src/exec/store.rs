//! Reading and writing variables and memory.

use std::rc::Rc;

use super::Interpreter;
use super::value::{CellId, Key, Operand, Place, Private, Record, Shape, Ty, Value};
use crate::api::host::Memory;
use crate::ir::host::Mode;
use crate::ir::kernel::{Access, Atomic};
use crate::ir::term::{Deps, Op, PathId, Term, Type, Unset};
use crate::limits::MOST_ELEMENTS;
use crate::source::Loc;
use crate::syntax::ast::Ident;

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

    fn note_read(&mut self, term: Term) {
        let Some(kernel) = self.kernel.as_mut().filter(|_| self.terms.depends(term, Deps::EXCHANGED)) else { return };
        let term = self.terms.bare(term);
        if let Ok(position) = kernel.collectives.binary_search_by_key(&term, |collective| collective.result) {
            kernel.collectives[position].reads.push(self.path);
        }
    }
}
