//! Making and converting the library objects that the analysis knows: ranges, accessors, atomics, vectors.

use std::rc::Rc;

use crate::api::types;
use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::types::is_vector;
use crate::exec::value::{Arg, Handle, Key, Operand, Place, Record, Shape, Ty, Value};
use crate::ir::host::Target;
use crate::ir::term::{Op, Scope, Storage, Term, Type};
use crate::sema::prelude::*;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::BinaryOp;

impl<'a> Interpreter<'_, 'a> {
    /// The number of dimensions that a SYCL type's first template argument gives.
    pub fn dimensions(&self, args: &[Value<'a>]) -> Option<usize> {
        let Value::Scalar(count) = args.first()? else { return None };
        self.terms.integer(*count).filter(|count| (1..=3).contains(count)).map(|count| count as usize)
    }

    /// A range made of one number, or the parts of one that is unknown.
    pub fn range_of(&mut self, whole: Term, dimensions: usize, loc: Loc) -> Value<'a> {
        if dimensions == 1 {
            return Value::range([whole.with_type(Type::SIZE)]);
        }
        Value::range(
            (0..dimensions as i64)
                .map(|axis| self.part_of(whole, Key::Index(axis), loc).with_type(Type::SIZE))
                .collect::<Vec<_>>(),
        )
    }

    pub fn convert_library(&mut self, value: Value<'a>, name: &str, args: &[Value<'a>], loc: Loc) -> Value<'a> {
        let dimensions = self.dimensions(args);
        if let ("nd_item" | "item" | "group", Some(kernel)) = (name, &mut self.kernel) {
            kernel.layout.declared = kernel.layout.declared.max(dimensions);
        }
        match (name, &value) {
            ("range" | "id", Value::Record(range)) if matches!(range.shape, Shape::Dim3) => {
                self.reshaped(value, Shape::Range)
            }
            ("dim3", Value::Record(range)) if range.fields.len() == 3 => self.reshaped(value, Shape::Dim3),
            ("id", &Value::Handle(Handle::Item(count))) => self.per_axis(count, &[], loc, Self::global_id),
            ("range" | "id", &Value::Scalar(whole)) => self.range_of(whole, dimensions.unwrap_or(1), loc),
            ("dim3", Value::Scalar(_)) => self.dim3(vec![value], loc),
            ("nd_item" | "item" | "h_item", Value::Scalar(_)) => Value::Handle(Handle::Item(dimensions.unwrap_or(3))),
            ("group", Value::Scalar(_)) if dimensions.is_some() => {
                Value::Handle(Handle::Group(Scope::WorkGroup, dimensions.unwrap_or(3)))
            }
            ("sub_group", Value::Scalar(_)) => Value::Handle(Handle::Group(Scope::SubGroup, 1)),
            ("local_accessor" | "accessor", Value::Scalar(_)) if self.is_single_element(args) => {
                self.single_element(args, loc)
            }
            ("local_accessor" | "multi_ptr", &Value::Scalar(address))
                if self.terms[address].block.is_none() && (name == "local_accessor" || names_local_memory(args)) =>
            {
                Value::Scalar(self.local_memory(Vec::new(), &Ty::Unknown, loc))
            }
            ("integral_constant", _) if let [_, constant] = args => constant.clone(),
            ("work_group_static", Value::Scalar(_)) => self.group_static(args, loc),
            (_, Value::Record(extent)) if matches!(extent.shape, Shape::Range) && name == "buffer" => {
                self.construct(&Ty::library(name, args.iter().cloned()), vec![Arg { operand: value.into(), loc }], loc)
            }
            ("istream" | "ifstream", Value::Scalar(_)) => Value::Handle(Handle::Stream),
            _ => value,
        }
    }

    fn reshaped(&mut self, range: Value<'a>, shape: Shape<'a>) -> Value<'a> {
        let reshaped = Value::record(shape, range.elements());
        self.derive_range(&reshaped, &[range]);
        reshaped
    }

    fn dim3(&mut self, mut extents: Vec<Value<'a>>, loc: Loc) -> Value<'a> {
        extents.resize_with(3, || Value::Scalar(self.terms.int(1, loc)));
        Value::record(
            Shape::Dim3,
            extents.into_iter().rev().map(|extent| self.whole_number(extent, loc)).collect::<Vec<_>>(),
        )
    }

    fn whole_number(&mut self, value: Value<'a>, loc: Loc) -> Value<'a> {
        let whole = self.convert(value, &Ty::SIZE, loc);
        if let Value::Scalar(number) = whole
            && let Some(conversion) = self.terms.conversion_at(number, loc)
        {
            conversion.is_implied = true;
        }
        whole
    }

    /// The library types that the analysis knows. `None` for any other name.
    pub fn construct_library(
        &mut self,
        name: Symbol,
        template_args: &[Value<'a>],
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Option<Value<'a>> {
        let ty = Ty::Library(name, template_args.into());
        let values: Vec<Value> = args.iter().map(|arg| self.peek(&arg.operand, arg.loc)).collect();
        let loaded = |this: &mut Self| args.iter().map(|arg| this.arg_value(arg)).collect::<Vec<_>>();
        let made = match (name.as_str(), &values[..]) {
            ("range" | "id" | "dim3" | "nd_range", [Value::Record(_) | Value::Handle(_)]) => {
                self.convert(values[0].clone(), &ty, loc)
            }
            ("range" | "id", []) => {
                let zero = self.terms.int(0, loc);
                Value::range(vec![zero; self.dimensions(template_args).unwrap_or(1)])
            }
            ("range" | "id", [_]) => {
                let extent = loaded(self).remove(0);
                let extent = self.whole_number(extent, loc);
                self.convert(extent, &ty, loc)
            }
            ("range" | "id", _) => {
                let extents: Vec<Value> =
                    loaded(self).into_iter().map(|extent| self.whole_number(extent, loc)).collect();
                Value::record(Shape::Range, extents)
            }
            ("dim3", _) => {
                let extents = loaded(self);
                self.dim3(extents, loc)
            }
            ("nd_range", [_, _, ..]) => {
                let range = Ty::Library(Symbol::from("range"), template_args.into());
                let ranges: Vec<Value> =
                    loaded(self).into_iter().map(|value| self.convert(value, &range, loc)).collect();
                Value::record(Shape::NdRange, ranges)
            }
            ("local_accessor" | "accessor", [_, ..]) if self.is_single_element(template_args) => {
                if name == "accessor" {
                    self.host.note_unseen_buffer();
                }
                self.single_element(template_args, loc)
            }
            ("work_group_memory", [_, ..]) => {
                Value::Reference(Place::Memory(self.local_memory(Vec::new(), &element_of(template_args), loc)))
            }
            ("local_accessor", [extent, ..]) => self.local_block(extent, template_args, loc),
            ("accessor", [extent, _, ..])
                if names_local_memory(template_args)
                    || !template_args.is_empty() && matches!(extent.shape(), Some(Shape::Range)) =>
            {
                self.local_block(extent, template_args, loc)
            }
            ("atomic_ref", [_]) if let Operand::Place(Place::Memory(address)) = args[0].operand => {
                // Host code that uses atomics means to run beside its kernels.
                self.wait(Target::Everything);
                Value::Handle(self.atomic_handle(&name, address, template_args, loc))
            }
            ("atomic_ref" | "atomic", [_]) if self.on_device() => {
                let address = self.arg_term(&args[0]);
                Value::Handle(self.atomic_handle(&name, address, template_args, loc))
            }
            ("span", [_]) if let Some(start) = self.start_of(&args[0].operand, loc) => Value::Scalar(start),
            (
                "multi_ptr" | "global_ptr" | "local_ptr" | "private_ptr" | "device_ptr" | "span" | "function",
                [_, ..],
            ) => loaded(self).remove(0),
            ("work_group_static", []) => self.group_static(template_args, loc),
            ("work_group", [group @ Value::Handle(_)]) => group.clone(),
            ("launch_policy", [Value::Record(first), ..]) if matches!(first.shape, Shape::NdRange) => {
                Value::record(Shape::Plain, values.clone())
            }
            ("launch_policy", [grid, block, settings @ ..]) => {
                let range = self.grid_of_blocks(grid.clone(), block.clone(), loc);
                Value::record(Shape::Plain, std::iter::once(range).chain(settings.iter().cloned()))
            }
            ("kernel_properties", [properties @ Value::Record(_)]) => properties.clone(),
            ("sub_group", _) => Value::Handle(Handle::Group(Scope::SubGroup, 1)),
            ("logical_group", _) => Value::Handle(Handle::Group(Scope::Partial, 1)),
            (_, []) if types::is_operator(&name) => Value::Handle(Handle::Operator(self.tag(&ty))),
            ("ifstream" | "fstream" | "istringstream" | "stringstream", _) => Value::Handle(Handle::Stream),
            (_, [Value::Handle(Handle::Sizes)]) => values[0].clone(),
            ("properties", []) if template_args.iter().any(Value::is_property) => {
                Value::record(Shape::Plain, template_args.to_vec())
            }
            ("properties", _) if !values.iter().any(|value| matches!(value, Value::Handle(_))) => return None,
            ("properties" | "kernel_properties" | "launch_config", _) => Value::record(Shape::Plain, values.clone()),
            ("pair" | "tuple" | "make_pair" | "make_tuple", [_, _, ..]) => Value::record(Shape::Plain, loaded(self)),
            ("integral_constant", []) => template_args.last()?.clone(),
            _ if is_vector(&ty) => {
                let elements = Value::record(Shape::Plain, loaded(self));
                // One argument fills every element, and a vector among several fills more than one.
                if args.len() != 1 && values.iter().all(|value| !matches!(value, Value::Record(_))) {
                    return Some(elements);
                }
                let rest = Some(self.scalar(&elements, loc));
                Value::Record(Rc::new(Record { shape: Shape::Plain, fields: Vec::new(), rest }))
            }
            _ => return None,
        };
        self.note_range(&made, vec![loc]);
        Some(made)
    }

    pub fn unmodelled_object(
        &mut self,
        name: Symbol,
        template_args: &[Value<'a>],
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Value<'a> {
        match args {
            // A class of so many elements of one type, which is given nothing, holds them itself.
            [] if !types::is_known(&name)
                && matches!(template_args, [Value::Type(_), Value::Scalar(count)] if self.terms.integer(*count).is_some()) =>
            {
                let rest = Some(self.terms.fresh(&[], loc));
                Value::Record(Rc::new(Record { shape: Shape::Plain, fields: Vec::new(), rest }))
            }
            _ if !self.on_device() => Value::Scalar(self.host_object(name, template_args, args, loc)),
            _ if types::is_known(&name) => Value::Scalar(self.inert(None, args, loc)),
            _ => Value::Scalar(self.opaque_for(Cause::UnknownType(name), None, args, loc)),
        }
    }

    /// Whether an accessor has no dimensions, and so stands for its one element.
    fn is_single_element(&self, template_args: &[Value<'a>]) -> bool {
        matches!(template_args.get(1), Some(&Value::Scalar(dimensions)) if self.terms.integer(dimensions) == Some(0))
    }

    fn single_element(&mut self, template_args: &[Value<'a>], loc: Loc) -> Value<'a> {
        let one = self.terms.int(1, loc);
        Value::Reference(Place::Memory(self.local_memory(vec![one], &element_of(template_args), loc)))
    }

    /// A variable in local memory (sycl_ext_oneapi_work_group_static).
    fn group_static(&mut self, template_args: &[Value<'a>], loc: Loc) -> Value<'a> {
        Value::Reference(Place::Memory(self.local_object(&element_of(template_args), loc)))
    }

    /// The address of one object of a type, in a block of its own.
    pub fn local_object(&mut self, ty: &Ty<'a>, loc: Loc) -> Term {
        let count = (!matches!(ty, Ty::Array(..))).then(|| self.terms.int(1, loc));
        self.local_memory(count.into_iter().collect(), ty, loc)
    }

    /// The `nd_range` of a launch that is written as CUDA's.
    pub fn grid_of_blocks(&mut self, grid: Value<'a>, block: Value<'a>, loc: Loc) -> Value<'a> {
        let dim3 = Ty::library("dim3", []);
        let (grid, block) = (self.convert(grid, &dim3, loc), self.convert(block, &dim3, loc));
        Value::record(Shape::NdRange, [self.arithmetic(BinaryOp::Mul, grid, block.clone(), loc), block])
    }

    fn local_block(&mut self, extent: &Value<'a>, template_args: &[Value<'a>], loc: Loc) -> Value<'a> {
        let listed = extent.elements();
        let extents = if listed.is_empty() { std::slice::from_ref(extent) } else { &listed };
        let extents = extents.iter().map(|extent| self.scalar(extent, loc)).collect();
        let block = self.local_memory(extents, &element_of(template_args), loc);
        self.terms.notes.local_accessors.insert(block);
        Value::Scalar(block)
    }

    /// The address of a new block of local memory, which holds `ty` in so many dimensions.
    pub fn local_memory(&mut self, mut extents: Vec<Term>, ty: &Ty<'a>, loc: Loc) -> Term {
        let mut element = ty;
        while let Ty::Array(inner, Some(length)) = element {
            extents.push(*length);
            element = inner;
        }
        let unit =
            if let (Ty::Array(row, _), true) = (ty, extents.len() == 1) { self.unit_of(row) } else { self.unit_of(ty) };
        let block =
            self.terms.add(Op::Local { length: extents.first().copied(), has_rows: extents.len() > 1, unit }, loc);
        if !extents.is_empty() {
            let element = self.size_of(element);
            self.terms.set_storage(block, Storage { extents, element });
        }
        self.typed(block, &ty.clone().pointer())
    }
}

fn element_of<'a>(template_args: &[Value<'a>]) -> Ty<'a> {
    if let [Value::Type(element), ..] = template_args { element.clone() } else { Ty::Unknown }
}

fn names_local_memory(template_args: &[Value]) -> bool {
    template_args
        .iter()
        .any(|arg| matches!(arg, Value::Type(Ty::Library(name, _)) if *name == "local" || *name == "local_space"))
}
