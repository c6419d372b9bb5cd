//! Taking values apart, and joining them.

use super::Interpreter;
use super::value::{ClassType, Handle, Key, Record, Shape, Ty, Value};
use crate::api::devices::MOST_SIZES;
use crate::ir::term::{Op, Term, X, fingerprint};
use crate::limits::MOST_CHOICES;
use crate::sema::prelude::*;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::BinaryOp;
use smallvec::SmallVec;
use std::rc::Rc;

impl<'a> Interpreter<'_, 'a> {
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
}
