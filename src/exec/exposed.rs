//! What code that is not followed can change through an object, even through a constant one.

use super::Interpreter;
use super::value::{Key, Operand, Place, Private, Shape, Value};
use crate::ir::term::Term;
use crate::source::Loc;

impl<'a> Interpreter<'_, 'a> {
    /// Forgets an object's `mutable` members, and the variables that its members point or refer to.
    pub(super) fn forget_exposed(&mut self, object: &Operand<'a>, result: Term, loc: Loc) {
        let (value, mut exposed) = (self.peek(object, loc), Vec::new());
        let place = if let Operand::Place(Place::Private(place)) = object { Some(place.clone()) } else { None };
        self.list_exposed(&value, place, &mut exposed);
        exposed.into_iter().for_each(|place| self.forget(place, &[result], loc));
    }

    fn list_exposed(&self, object: &Value<'a>, place: Option<Private>, exposed: &mut Vec<Private>) {
        let Value::Record(record) = object else { return };
        let index = self.program.index;
        for (key, value) in record.fields.iter().filter(|_| matches!(record.shape, Shape::Object(_))) {
            let &Key::Field(name) = key else { continue };
            let part = || place.as_ref().map(|place| place.part(*key));
            match value {
                Value::Pointer(target) | Value::Reference(Place::Private(target)) if index.may_write_through(name) => {
                    exposed.push(target.clone())
                }
                _ if index.may_be_mutable(name) => exposed.extend(part()),
                Value::Record(_) => self.list_exposed(value, part(), exposed),
                _ => {}
            }
        }
    }
}
