//! Method calls, on the project's objects and on SYCL's.

use std::rc::Rc;

use super::Interpreter;
use super::host::commands::Launcher;
use super::value::{Arg, Handle, Key, Operand, Overloads, Place, Private, Shape, Ty, Value};
use crate::api::{self, host, torch, types};
use crate::ir::host::Target;
use crate::ir::term::{Deps, Scope, Type};
use crate::sema::prelude::*;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{BinaryOp, Ident, Segment};

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn method(
        &mut self,
        receiver: Operand<'a>,
        member: &'a Segment,
        args: Vec<Arg<'a>>,
        loc: Loc,
    ) -> Operand<'a> {
        let (name, held) = (member.ident.name, self.peek(&receiver, loc));
        let template_args = self.template_args(member);
        self.require_member((&receiver, loc), name);
        if let Some(methods) = self.methods(&receiver, &held, name) {
            return self.call_overloads(&Overloads { template_args, ..methods }, args, loc);
        }
        if self.is_exact() && !matches!(held, Value::Closure(_)) {
            return self.exact_method(receiver, member.ident, args, loc);
        }
        if held.class().is_some() {
            let field = self.field(receiver.clone(), name, loc);
            if matches!(self.peek(&field, loc), Value::Closure(_) | Value::Functions(_) | Value::Record(_)) {
                return self.call_value(field, args, loc);
            }
        }
        if api::is_launch_name(&name) {
            return self.launch(Launcher::Object(receiver), member.ident, args, loc);
        }
        if let (Operand::Place(Place::Private(owner)), Value::Pointer(_), "release" | "reset" | "swap") =
            (&receiver, &held, name.as_str())
        {
            self.cells[owner.cell.0].is_copied = true;
        }
        let held = self.as_library_base(held, loc);
        let known = match &held {
            Value::Handle(handle) => self.handle_method(handle.clone(), name, &args, loc),
            Value::Closure(closure) if name == "operator()" => {
                return self.call_closure(closure, template_args, args, loc);
            }
            Value::Record(record) if matches!(record.shape, Shape::Range | Shape::NdRange) => {
                self.range_method(&held, &name, &args, loc)
            }
            _ if self.on_device() => {
                presumed_handle(&name, &args).and_then(|handle| self.handle_method(handle, name, &args, loc))
            }
            _ if matches!(&template_args[..], [Value::Type(Ty::Library(asked, _))] if *asked == "command_execution_status") =>
            {
                self.wait(Target::Everything);
                None
            }
            _ => self.host_query(&name, &template_args, loc),
        };
        match known {
            Some(value) => value.into(),
            None => {
                let ty = match &template_args[..] {
                    [Value::Type(element)] if torch::gives_data(&name) => Some(element.clone().pointer()),
                    [Value::Type(ty)] if ty.is_number() && matches!(name.as_str(), "to" | "item") => Some(ty.clone()),
                    _ => torch::gives_extent(&name, args.len()).then_some(Ty::Int { bits: 64, signed: true }),
                };
                match (self.unknown_method(receiver, member.ident, template_args, args, loc), ty) {
                    (Operand::Value(result @ Value::Scalar(_)), Some(ty)) if !self.on_device() => {
                        self.convert(result, &ty, loc).into()
                    }
                    (result, _) => result,
                }
            }
        }
    }

    pub(super) fn handle_method(
        &mut self,
        handle: Handle,
        name: Symbol,
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Option<Value<'a>> {
        let scope = match handle {
            Handle::Member(scope, dimensions) => {
                return self.handle_method(
                    Handle::Group(scope, dimensions),
                    api::khr_query(&name, true)?.into(),
                    args,
                    loc,
                );
            }
            Handle::Group(..) if let Some(query) = api::khr_query(&name, false) => {
                return self.handle_method(handle, query.into(), args, loc);
            }
            Handle::Root(dimensions) => return self.root_query(dimensions, &name, args, loc),
            Handle::Chunk(size) => return self.chunk_query(size, &name, loc),
            Handle::Item(_) => Scope::WorkGroup,
            Handle::Group(scope, _) => scope,
            Handle::Atomic(address, model) => {
                return Some(Value::Scalar(self.atomic(address, *model, &name, args, loc)));
            }
            Handle::Sizes => return self.sizes_method(&name, args, loc),
            _ => return None,
        };
        if let Some(kind) = api::collective_method(&name) {
            return Some(Value::Scalar(self.collective(name, kind, scope, args, loc)));
        }
        match handle {
            _ if name == "mem_fence" => {
                self.fence(args, loc);
                Some(Value::Undefined)
            }
            Handle::Group(_, dimensions) if name == "parallel_for_work_item" => {
                self.for_each_work_item(dimensions, args, loc)
            }
            Handle::Group(Scope::SubGroup, _) => self.sub_group_query(&name, loc),
            Handle::Item(dimensions) | Handle::Group(Scope::WorkGroup, dimensions) => {
                self.work_group_query(handle, dimensions, &name, args, loc)
            }
            _ => None,
        }
    }

    fn range_method(&mut self, range: &Value<'a>, name: &str, args: &[Arg<'a>], loc: Loc) -> Option<Value<'a>> {
        let elements = range.elements();
        match (name, args, &elements[..]) {
            ("get", [position], _) => {
                let position = self.arg_term(position);
                Some(self.project(range.clone(), self.index_key(position), loc))
            }
            ("size", [], _) => {
                elements.into_iter().reduce(|size, extent| self.arithmetic(BinaryOp::Mul, size, extent, loc))
            }
            ("get_global_range", [], [global, ..]) => Some(global.clone()),
            ("get_local_range", [], [_, local, ..]) => Some(local.clone()),
            ("get_group_range", [], [global, local, ..]) => {
                Some(self.arithmetic(BinaryOp::Div, global.clone(), local.clone(), loc))
            }
            _ => None,
        }
    }

    fn unknown_method(
        &mut self,
        receiver: Operand<'a>,
        method: Ident,
        template_args: Vec<Value<'a>>,
        mut args: Vec<Arg<'a>>,
        loc: Loc,
    ) -> Operand<'a> {
        let name = method.name;
        if let Some(result) =
            self.kernel.is_none().then(|| self.container_method(&receiver, name, &args, loc)).flatten()
        {
            return result;
        }
        match (name.as_str(), &args[..]) {
            ("submit", [group, ..]) if self.entry_of(&group.operand, None, loc).is_some() => {
                return self.submit(&receiver, group, method.loc, loc).into();
            }
            ("host_task", [task, ..]) if let Some(command) = self.group_of(&receiver, loc) => {
                self.host_task(command, method.loc, task);
                return Value::Undefined.into();
            }
            ("get" | "get_raw" | "get_pointer" | "get_multi_ptr" | "data" | "begin", []) => {
                return match self.peek(&receiver, loc) {
                    Value::Record(_) => Value::Pointer(self.first_element(receiver)).into(),
                    _ => {
                        // It may be a future's.
                        (name == "get").then(|| self.wait(Target::Outside));
                        match self.load(receiver, loc) {
                            Value::Scalar(pointer) => self.as_address(pointer).into(),
                            other => other.into(),
                        }
                    }
                };
            }
            ("size", [])
                if let Ty::Library(class, sizes) = self.type_of(&Arg { operand: receiver.clone(), loc })
                    && let ("array", &[_, Value::Scalar(length)]) = (class.as_str(), &sizes[..]) =>
            {
                return length.with_type(Type::SIZE).into();
            }
            (component, []) if let Some(position) = api::vector_component(component) => {
                return self.select(receiver, Key::Index(position), loc);
            }
            _ => {}
        }
        if let Some(overloads) = self.only_method(&receiver, name, template_args.clone(), loc) {
            return self.call_overloads(&overloads, args, loc);
        }
        if let (&Operand::Place(Place::Memory(object)), []) = (&receiver, &args[..])
            && self.terms[object].block.is_some()
        {
            return self.field(receiver, name, loc);
        }
        args.insert(0, Arg { operand: receiver, loc });
        if !self.on_device() {
            // A class that is out of sight may keep a reference, as an option parser does.
            if self.type_of(&args[0]).is_open() && !host::is_command(&name, true, args.len() - 1) {
                self.expose(&args[1..]);
            }
            return self.host_method(method, &template_args, &args, loc).into();
        }
        // The extents of a tensor's accessor are the same for all work-items.
        if let [object, dimension] = &args[..]
            && torch::gives_extent(&name, 1)
            && let inputs @ [object, dimension] = [self.arg_term(object), self.arg_term(dimension)]
            && self.terms.key(object).is_some()
            && self.terms.integer(dimension).is_some()
        {
            return self.terms.symbol(name, &inputs, loc).into();
        }
        if args.len() == 1 {
            let object = self.arg_term(&args[0]);
            if self.terms.depends(object, Deps::DATA) {
                return self.part_of(object, Key::Field(name), loc).into();
            }
        }
        // A method of a vector or an accessor waits for nobody, and neither does a question to the work-item.
        let is_inert = matches!(self.type_of(&args[0]), Ty::Library(class, _) if types::is_known(&class))
            && (args.len() == 1 || name.starts_with("get_"))
            && !api::suggests_barrier(&name);
        let is_inert = is_inert || api::adds_to_reducer(&name, args.len() - 1);
        if is_inert { self.inert(Some(name), &args, loc) } else { self.opaque(Some(name), &args, loc) }.into()
    }

    fn first_element(&mut self, container: Operand<'a>) -> Private {
        match self.place_of(container) {
            Place::Private(place) => place.part(Key::Index(0)),
            Place::Memory(address) => self.temporary(Value::Scalar(address)),
        }
    }

    /// A method of an object in memory, by its static type. If that is unknown or abstract, a method that matters is
    /// still found when only one class defines its name.
    fn only_method(
        &mut self,
        receiver: &Operand<'a>,
        name: Symbol,
        template_args: Vec<Value<'a>>,
        loc: Loc,
    ) -> Option<Overloads<'a>> {
        if let (Operand::Place(object @ Place::Memory(address)), true) = (receiver, self.on_device())
            && let Ty::Class(class) = self.type_at(*address)
            && let Some((entities, class)) = self.find_member(&class, name)
            && let candidates = Rc::clone(entities.functions())
            && candidates.iter().any(|(method, _)| method.body.is_some())
        {
            return Some(Overloads { candidates, template_args, class: Some(class), this: Some(object.clone()) });
        }
        let index = self.program.index;
        let (function, scope) = self.program.survey.only_method(name, self.on_device())?;
        let class = self.instantiate(index.class(scope)?, scope, |_| true);
        let object = self.load(receiver.clone(), loc);
        let object = self.convert(object, &Ty::Class(Rc::clone(&class)), loc);
        let this = Some(Place::Private(self.temporary(object)));
        Some(Overloads { candidates: [(function, scope)].into(), template_args, class: Some(class), this })
    }
}

/// What an object of unknown type must be, when a method's name and arguments belong to one SYCL class.
fn presumed_handle(name: &str, args: &[Arg]) -> Option<Handle> {
    match (name, args.len()) {
        ("get_sub_group" | "get_group" | "get_global_linear_id", 0) | ("barrier" | "mem_fence", 1) => {
            Some(Handle::Item(3))
        }
        ("barrier", 0) => Some(Handle::Group(Scope::Partial, 1)),
        _ => None,
    }
}
