//! What copying, moving and swapping a value does to the memory that its containers hold.

use std::rc::Rc;

use crate::exec::Interpreter;
use crate::exec::value::{Arg, Key, Operand, Place, Record, Value};
use crate::ir::host::{Action, Copies, Extent, Mode, Object};
use crate::ir::term::Term;
use crate::source::Loc;

impl<'a> Interpreter<'_, 'a> {
    /// Swaps two variables, with the memory that they hold.
    pub fn exchange(&mut self, a: &Arg<'a>, b: &Arg<'a>, loc: Loc) {
        self.muted(|this| {
            let (first, second) = (this.arg_value(a), this.arg_value(b));
            for (target, value) in [(a, second), (b, first)] {
                if let Operand::Place(place) = &target.operand {
                    this.write(place, value, loc);
                }
            }
        });
    }

    fn has_containers(&self, value: &Value<'a>) -> bool {
        match value {
            Value::Scalar(term) => self.container(*term).is_some(),
            Value::Record(record) => record
                .fields
                .iter()
                .any(|(key, field)| matches!(key, Key::Field(_) | Key::Index(0..4)) && self.has_containers(field)),
            _ => false,
        }
    }

    /// Replaces each container in a value. `change` is given its term as it stands, and its own.
    fn map_containers(
        &mut self,
        value: &Value<'a>,
        change: &mut dyn FnMut(&mut Self, Term, Term) -> Term,
    ) -> Value<'a> {
        match value {
            &Value::Scalar(term) if let Some((own, ..)) = self.container(term) => {
                Value::Scalar(change(self, term, own))
            }
            Value::Record(record) if self.has_containers(value) => {
                let fields =
                    record.fields.iter().map(|(key, field)| (*key, self.map_containers(field, change))).collect();
                Value::Record(Rc::new(Record { fields, shape: record.shape.clone(), rest: record.rest }))
            }
            other => other.clone(),
        }
    }

    /// A copy of a value, as the program makes by naming it.
    pub fn copy_of(&mut self, value: &Value<'a>, loc: Loc) -> Value<'a> {
        self.map_containers(value, &mut |this, term, own| {
            let Some(Object::Container { region, copies, .. }) = this.object(own) else { return term };
            match copies {
                Copies::Never => term,
                // Which copy is the last is not followed.
                Copies::SharedPointer => {
                    this.disown(&Value::Scalar(term));
                    term
                }
                Copies::SameBuffer => this.twin(term, Object::Container { region, copies, owns: false }, loc),
                Copies::Contents => {
                    this.note_use(term, Extent::Whole, Mode::Read, loc);
                    let (copy, original) = (this.terms.twin(term, loc), &this.host.trace.regions[region.0]);
                    let (memory, element, holds_events) =
                        (original.memory, original.element, original.events.is_some());
                    let length = original.length.filter(|_| term == own);
                    let region = this.add_region(memory, copy, loc);
                    let made = &mut this.host.trace.regions[region.0];
                    (made.born, made.events) = (this.path, holds_events.then(|| vec![term]));
                    (made.length, made.element) = (length, element);
                    this.host.trace.define_only(copy, Object::Container { region, copies, owns: true });
                    copy
                }
            }
        })
    }

    /// The value for a new variable: a container that is known only by its type is copied into it.
    pub fn owned(&mut self, value: Value<'a>, loc: Loc) -> Value<'a> {
        let is_borrowed =
            |term| matches!(self.object(term), Some(Object::Container { copies: Copies::Contents, owns: false, .. }));
        if matches!(value, Value::Scalar(term) if is_borrowed(term)) { self.copy_of(&value, loc) } else { value }
    }

    /// What `std::move` or `return` makes of a variable: a value that takes over any memory that it holds.
    pub fn move_from(&mut self, source: Operand<'a>, loc: Loc) -> Operand<'a> {
        let (Operand::Place(Place::Private(place)), false) = (&source, self.on_device()) else { return source };
        self.cells[place.cell.0].is_copied = true;
        let value = self.read(place, loc);
        self.note_holding(&value, Action::Release);
        let mut take = |this: &mut Self, term: Term, own: Term| {
            let heir =
                this.object(own).filter(|_| term == own).map_or(term, |container| this.twin(term, container, loc));
            this.disown(&Value::Scalar(term));
            heir
        };
        if self.has_containers(&value) { self.map_containers(&value, &mut take).into() } else { source }
    }

    pub fn disown(&mut self, value: &Value<'a>) {
        self.map_containers(value, &mut |this, term, own| {
            if let Some(Object::Container { region, copies, owns: true }) = this.object(own) {
                this.host.trace.define_only(own, Object::Container { region, copies, owns: false });
            }
            term
        });
    }
}
