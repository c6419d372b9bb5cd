//! Where a launch's ranges are written, and what its kernel requires of them.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Interpreter;
use super::value::{Arg, Handle, Record, Shape, Ty, Value};
use crate::ir::host::Object;
use crate::ir::kernel::Layout;
use crate::ir::term::{Op, Term};
use crate::source::Loc;
use crate::syntax::ast::Function;

/// Where host code constructs each range and `nd_range`, or those that it is computed from. Copies of a value share
/// its record, and each entry holds on to that, so that the address is not used again.
pub type Ranges<'a> = FxHashMap<*const Record<'a>, (Rc<Record<'a>>, Vec<Loc>)>;

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn note_range(&mut self, range: &Value<'a>, places: Vec<Loc>) {
        if let (Value::Record(record), false) = (range, self.on_device())
            && matches!(record.shape, Shape::Range | Shape::Dim3 | Shape::NdRange)
        {
            self.ranges.entry(Rc::as_ptr(record)).or_insert_with(|| (Rc::clone(record), places));
        }
    }

    pub(super) fn derive_range(&mut self, range: &Value<'a>, sources: &[Value<'a>]) {
        const MOST_PLACES: usize = 4;
        self.note_range(range, sources.iter().flat_map(|source| self.places_of(source)).take(MOST_PLACES).collect());
    }

    fn places_of(&self, range: &Value<'a>) -> Vec<Loc> {
        let Value::Record(record) = range else { return Vec::new() };
        self.ranges.get(&Rc::as_ptr(record)).map_or_else(Vec::new, |(_, places)| places.clone())
    }

    pub(super) fn describe_range(&mut self, layout: &mut Layout, range: &Value<'a>, loc: Loc) {
        let halves = range.elements();
        if matches!(range.shape(), Some(Shape::Range)) {
            (layout.dimensions, layout.extent) = (halves.len(), self.padded(Some(range), loc));
            layout.global_ranges = self.places_of(range);
        } else if let [global, local, ..] = &halves[..]
            && global.parts().len() == local.parts().len()
        {
            (layout.dimensions, layout.nd_range) = (local.parts().len(), self.places_of(range).pop());
            (layout.global_ranges, layout.local_ranges) = (self.places_of(global), self.places_of(local));
        }
        layout.dimensions *= usize::from(layout.dimensions <= 3);
    }

    /// The `range` that a number or a braced list stands for, as the first argument of `parallel_for`.
    pub(super) fn shorthand_range(&mut self, arg: &Arg<'a>) -> Option<Value<'a>> {
        let value = self.peek(&arg.operand, arg.loc);
        let extents = match &value {
            Value::Record(list) if matches!(list.shape, Shape::Plain) => value.elements(),
            Value::Scalar(count) if !matches!(self.terms[*count].op, Op::Symbol(_)) => vec![value],
            &Value::Scalar(count) if matches!(self.object(count), Some(Object::Size(_))) => vec![value],
            _ if matches!(self.type_of(arg), Ty::Int { .. }) => vec![value],
            _ => return None,
        };
        let is_range = !extents.is_empty() && extents.iter().all(|extent| matches!(extent, Value::Scalar(_)));
        is_range.then(|| Value::record(Shape::Range, extents))
    }

    /// Takes the required work-group size from the attributes of a kernel's own function.
    pub(super) fn note_required(&mut self, declarations: &[&'a Function]) {
        if self.kernel.as_ref().is_none_or(|kernel| kernel.reached.len() != 1) {
            return;
        }
        let mut attributes = declarations.iter().flat_map(|declared| &declared.attributes);
        let Some(attribute) = attributes.find(|attribute| attribute.name.trim_matches('_') == "reqd_work_group_size")
        else {
            return;
        };
        let sizes = attribute.args.iter().map(|size| self.term(size)).collect();
        if let Some(kernel) = &mut self.kernel {
            kernel.layout.required = Some((sizes, attribute.loc));
        }
    }
}

/// The work-group size among some launch properties.
pub fn required_by(properties: &Value) -> Option<(Vec<Term>, Loc)> {
    match properties {
        Value::Handle(Handle::WorkGroupSize(required)) => Some((**required).clone()),
        other => {
            other.parts().find_map(|property| matches!(property, Value::Handle(_)).then(|| required_by(property))?)
        }
    }
}
