//! The end of host variables: their destructors, and the memory that goes with them.

use smallvec::SmallVec;

use super::queues::class_of;
use super::state::Temporary;
use crate::api::host::{self, Memory};
use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::store::Origin;
use crate::exec::value::{Arg, CellId, Operand, Place, Private, Ty, Value};
use crate::inventory::called_name;
use crate::ir::host::{Action, Copies, Extent, Mode, Object, Reach, Source, Target};
use crate::sema::prelude::*;
use crate::source::{Loc, Span};
use crate::syntax::ast::{Class, Expr, ExprKind, Init, Item, Variable};

/// The last character of some code: the brace that closes a block.
fn end_of(code: Loc) -> Loc {
    Loc::plain(Span { start: code.site.end.saturating_sub(1).max(code.site.start), ..code.site })
}

/// An `operator new` of a class's own, or of a base's, may put its objects anywhere.
pub fn is_plain(class: &Class) -> bool {
    let allocates = |member: &Item| matches!(member, Item::Function(it) if it.name.unqualified().ends_with("new"));
    class.bases.is_empty() && !class.members.iter().any(allocates)
}

impl<'a> Interpreter<'_, 'a> {
    /// Makes a variable end with the block that is being run. If it `is_copy` of an object, its destructor frees
    /// nothing, since copy constructors are not followed.
    pub fn add_to_scope(&mut self, variable: &Operand<'a>, is_copy: bool, loc: Loc) {
        let (Operand::Place(Place::Private(place)), false) = (variable, self.on_device()) else { return };
        let value = self.cells[place.cell.0].value.clone();
        let value = self.owned(value, loc);
        let cell = &mut self.cells[place.cell.0];
        if let (Some(name), Value::Scalar(term)) = (cell.name, &value) {
            self.terms.name(*term, name);
        }
        (cell.value, cell.memory, cell.is_copied) = (value.clone(), Memory::Stack, is_copy);
        self.note_holding(&value, Action::Hold);
        self.host.change().scope.push(place.cell);
    }

    /// Ties the life of an object from `make_unique` or `make_shared` to the variable that is declared for it.
    pub fn note_owner(&mut self, owner: &Operand<'a>, variable: &Variable) {
        if let Some(Init::Value(Expr { kind: ExprKind::Call(callee, _), .. })) = &variable.init
            && let Some(maker) = called_name(callee)
            && let Some(host::Class::SmartPointer { is_shared, makes: true }) = host::class(&maker.name)
            && let Operand::Place(Place::Private(owner)) = owner
            && let Value::Pointer(object) = &self.cells[owner.cell.0].value
        {
            self.host.owners.insert(owner.cell, object.cell);
            // Which copy of a shared pointer is the last is not followed.
            self.cells[owner.cell.0].is_copied |= is_shared;
        }
    }

    /// Ends the variables after the first `outer`, the last one first, at the end of `block`.
    pub fn close_scope(&mut self, outer: usize, block: Loc) {
        if self.host.now.scope.len() <= outer {
            return;
        }
        if self.host.trace.regions.is_empty() && self.host.trace.commands.is_empty() || self.dry_runs > 0 {
            return self.host.change().scope.truncate(outer);
        }
        let (ending, mark) = (SmallVec::<[CellId; 8]>::from_iter(self.host.change().scope.drain(outer..)), self.mark());
        // A variable ends on every path that it was declared on, whichever way that leaves the block.
        for cell in ending.into_iter().rev() {
            self.path = self.cells[cell.0].born;
            self.end_variable(cell, Mode::Expire, end_of(block));
            self.escapes.truncate(mark.escapes);
        }
        self.path = mark.path;
    }

    pub fn end_variable(&mut self, cell: CellId, mode: Mode, loc: Loc) {
        let place = Private::whole(cell);
        let value = self.read(&place, loc);
        match self.host.owners.get(&cell).copied() {
            Some(object) if self.cells[cell.0].is_copied => {
                let object = self.read(&Private::whole(object), loc);
                self.muted(|this| this.run_destructors(&object, loc));
            }
            Some(object) => self.end_variable(object, mode, loc),
            None => {}
        }
        if self.cells[cell.0].is_copied {
            self.muted(|this| this.run_destructors(&value, loc));
        } else {
            self.run_destructors(&value, loc);
        }
        self.expire(&value, mode, loc);
        self.end_place(cell, mode, loc);
    }

    fn end_place(&mut self, cell: CellId, mode: Mode, loc: Loc) {
        if self.is_lent(cell) {
            let address = self.variable_address(&Private::whole(cell), loc);
            self.note_use(address, Extent::Whole, mode, loc);
        }
    }

    fn run_destructors(&mut self, value: &Value<'a>, loc: Loc) {
        let Some(class) = value.class() else { return };
        let bases = (!class.class.bases.is_empty()).then(|| self.base_types(class));
        let bases = bases.iter().flat_map(|bases| bases.iter());
        let bases = bases.filter_map(|base| if let Ty::Class(base) = base { Some(base) } else { None });
        let index = self.program.index;
        for name in std::iter::once(class).chain(bases).filter_map(|class| index.destructor(class.scope)) {
            self.call_member(&value.clone().into(), value, (name, &[]), Vec::new(), loc);
        }
        value.parts().rev().for_each(|member| self.run_destructors(member, loc));
    }

    /// Ends the memory that a value owns.
    pub fn expire(&mut self, value: &Value<'a>, mode: Mode, loc: Loc) {
        let &Value::Scalar(term) = value else {
            return value.parts().rev().for_each(|member| self.expire(member, mode, loc));
        };
        match self.object(term) {
            Some(Object::Foreign) => self.unseen(Cause::IndirectCall, vec![term], Reach::Given, loc),
            Some(Object::HostAccessor(accessor)) => self.emit(Action::Release(accessor)),
            Some(Object::Container { copies: Copies::SameBuffer, owns: true, .. }) => self.wait(Target::Buffers),
            Some(Object::Container { region, owns: true, .. }) => match self.host.deleters.get(&region).cloned() {
                Some(deleter) => {
                    let pointer = self.host.trace.regions[region.0].start;
                    self.call_value(deleter.into(), vec![Arg { operand: pointer.into(), loc }], loc);
                }
                None => self.note_use(term, Extent::Whole, mode, loc),
            },
            _ => {}
        }
    }

    /// Notes a value that lasts until the end of its statement.
    pub fn add_temporary(&mut self, operand: &Operand<'a>) {
        if let (&Operand::Value(Value::Scalar(term)), false) = (operand, self.on_device())
            && matches!(self.object(term), Some(Object::Container { owns: true, .. }))
        {
            self.host.change().temporaries.push(Temporary::Container(term));
        }
    }

    pub fn end_temporaries(&mut self, outer: usize, statement: Loc) {
        while self.host.now.temporaries.len() > outer {
            match self.host.change().temporaries.pop() {
                Some(Temporary::Container(term)) => self.expire(&Value::Scalar(term), Mode::Expire, end_of(statement)),
                Some(Temporary::Bound(cell)) => self.end_place(cell, Mode::Expire, end_of(statement)),
                None => {}
            }
        }
    }

    /// Notes that the root's caller reads a returned container. It may first wait on the queues that it can reach.
    pub fn hand_back(&mut self, result: &Operand<'a>, loc: Loc) {
        if let Some((term, _, Copies::Contents)) = self.container_in(result, loc) {
            self.wait(Target::Outside);
            self.note_use(term, Extent::Whole, Mode::Read, self.terms[term].loc);
        }
    }

    /// What `new` makes, or `make_unique` of one of the project's classes.
    pub fn new_object(&mut self, origin: Origin, ty: Ty<'a>, args: Vec<Arg<'a>>, loc: Loc) -> Value<'a> {
        if let Ty::Class(class) = &ty {
            let is_plain = is_plain(class.class);
            let object = self.construct(&ty, args, loc);
            let place = self.allocate(origin, None, ty, object);
            self.cells[place.cell.0].memory = if is_plain { Memory::Heap } else { Memory::Unknown };
            return Value::Pointer(place);
        }
        let pointer = self.terms.fresh(&[], loc);
        match ty {
            _ if class_of(&ty) == Some(host::Class::Queue) => {
                let queue = self.make_queue(&args, Source::Made, loc);
                self.define(pointer, Object::Queue(queue));
            }
            Ty::Library(..) | Ty::Unknown => {
                let given = self.terms_of(&args);
                self.hand_to_object(if let Ty::Library(class, _) = ty { class } else { "new".into() }, given, pointer);
            }
            _ => {
                let region = self.add_region(Memory::Heap, pointer, loc);
                self.size_as(region, &ty, loc);
                self.define(pointer, Object::Pointer(region));
            }
        }
        Value::Scalar(pointer)
    }

    /// `delete`, which the tree does not tell from other forms with one operand.
    pub fn delete(&mut self, pointer: &Arg<'a>, loc: Loc) {
        match self.inspect(pointer) {
            Value::Pointer(object) if self.cells[object.cell.0].memory != Memory::Stack => {
                self.end_variable(object.cell, Mode::Free, loc);
            }
            Value::Scalar(address) if self.memory(address) == Some(Memory::Heap) => {
                self.note_use(address, Extent::Whole, Mode::Free, loc);
            }
            // Its destructor is out of sight.
            object => {
                self.wait(Target::Buffers);
                self.unseen(Cause::IndirectCall, self.terms_in(&object).into_vec(), Reach::Escaped, loc);
            }
        }
    }
}
