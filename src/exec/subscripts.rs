//! Notes where a kernel indexes an array of its own, which no access to memory shows.

use super::Interpreter;
use super::value::{Operand, Place, Ty, Value};
use crate::ir::kernel::Subscript;
use crate::ir::term::{Deps, PathId};
use crate::source::Loc;
use crate::syntax::ast::{Expr, ExprKind};

impl<'a> Interpreter<'_, 'a> {
    /// Only the array's own name counts, since a reference may see it as another type.
    pub(super) fn note_private_subscript(&mut self, base: &Expr, array: &Operand<'a>, index: &Value<'a>, loc: Loc) {
        if let (Operand::Place(Place::Private(place)), &Value::Scalar(index)) = (array, index)
            && let (Some(kernel), ExprKind::Name(written)) = (&mut self.kernel, &base.kind)
            && let cell = &self.cells[place.cell.0]
            && let (&Ty::Array(_, Some(length)), Some(array)) = (&cell.ty, cell.name)
            && let Some(length @ 1..) = self.terms.integer(length)
            && self.terms.integer(index).is_none_or(|index| !(0..length).contains(&index))
            && !self.terms.depends(index, Deps::UNKNOWN)
            && place.keys().is_empty()
            && written.single() == Some(array.name)
            && self.path != PathId::DEAD
        {
            kernel.subscripts.push(Subscript { array, length, index, path: self.path, loc });
        }
    }

    /// `&array[length]` is the array's end, and touches nothing.
    pub(super) fn forget_subscript(&mut self, element: Loc) {
        if let Some(kernel) = &mut self.kernel {
            kernel
                .subscripts
                .pop_if(|last| element.site.contains(last.loc.site) && element.site.end == last.loc.site.end);
        }
    }
}
