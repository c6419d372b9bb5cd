//! Entry points, and the parameters that their callers choose.

use super::memory::{is_reference, stored_type};
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Choice, Context, Key, Operand, Place, Shape, Ty, Value};
use crate::ir::program::{Action, Element, Given, Parameter};
use crate::limits::{DEEPEST_PARAMETER, LARGEST_POINTEE};
use crate::sema::prelude::*;
use crate::sema::{Entity, Precision, ScopeId};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::Function;

/// `main`, or a function of a library.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub function: &'a Function,
    pub scope: ScopeId,
    /// What stands for each type parameter of a template.
    pub element: Precision,
}

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn enter(&mut self, entry: &Entry<'a>) {
        let Entry { function, scope, element } = *entry;
        let loc = function.name.loc;
        let template_args = function.template.iter().map(|_| Value::Type(Ty::Float(element))).collect();
        let choice = Choice { template_args, ..Choice::only(function, scope) };
        let context = Context::at(self.program.index.body_scope(function, scope));
        let args = self.within(context.clone(), |this| {
            this.bind_function_template(function, &choice.template_args);
            let arg = |(position, param): (usize, &'a crate::syntax::ast::Param)| {
                let (ty, name) = (this.ty(&param.ty).decayed(), param.name.map_or("_".into(), |name| name.name));
                let operand = match (function.name.unqualified().as_str(), position) {
                    ("main", 0) => this.parameter(name, Given::ArgumentCount, &ty, loc).into(),
                    ("main", _) => this.parameter(name, Given::Arguments, &ty, loc).into(),
                    _ if this.is_bulky(&ty) => {
                        let pointer = this.chosen(name, &ty.pointer(), DEEPEST_PARAMETER, loc);
                        Operand::Place(Place::Memory(this.scalar(&pointer, loc)))
                    }
                    _ => this.chosen(name, &ty, DEEPEST_PARAMETER, loc).into(),
                };
                Arg { operand, loc }
            };
            function.params.iter().enumerate().map(arg).collect()
        });
        let result = self.invoke(&choice, context, Some(args), loc);
        // What an entry point returns is an output, as if it were printed.
        if let Value::Scalar(result) = self.load(result, loc) {
            let action = if function.name.unqualified() == "main" { "exit" } else { "__returned" };
            self.call_model(action, vec![result.into()], loc);
        }
    }

    fn parameter(&mut self, name: Symbol, kind: Given, ty: &Ty<'a>, loc: Loc) -> Value<'a> {
        let (position, tag) = (self.state().parameters.len(), self.tag(ty));
        let term = self.obtain(Action::Parameter(position), &[], tag, loc);
        self.state().parameters.push(Parameter { name, term, kind });
        Value::Scalar(term)
    }

    /// A value all of whose numbers and arrays are parameters. A queue or a stream holds none.
    /// References are followed `depth` deep, as they can lead in a circle.
    fn chosen(&mut self, name: Symbol, ty: &Ty<'a>, depth: u32, loc: Loc) -> Value<'a> {
        match ty {
            Ty::Pointer { target, .. } if self.is_queue(target) => self.blank(ty, true, loc),
            Ty::Class(_) if self.is_queue(ty) => self.make(ty, Vec::new(), false, loc),
            Ty::Class(class) if !self.is_bulky(ty) && !self.members(class).owns_memory => {
                let blank = self.blank(ty, true, loc);
                let mut record = self.as_record(&blank, loc);
                for (member, ty) in &self.members(class).all {
                    let Some(depth) = depth.checked_sub(is_reference(member).into()) else { continue };
                    let part = self.chosen(format!("{name}.{}", member.name.name).as_str().into(), ty, depth, loc);
                    record.set(Key::Field(member.name.name), part);
                }
                Value::Record(record.into())
            }
            Ty::Array(element, _) => {
                let elements = (0..self.fixed_length(ty).unwrap_or(0)).map(|_| self.chosen(name, element, depth, loc));
                Value::record(Shape::Array, elements.collect::<Vec<_>>())
            }
            _ if let Some(kind) = self.given_as(ty, DEEPEST_PARAMETER, loc) => self.parameter(name, kind, ty, loc),
            _ => Value::Undefined,
        }
    }

    fn is_queue(&self, ty: &Ty<'a>) -> bool {
        matches!(ty, Ty::Class(class) if matches!(class.name().as_str(), "queue" | "CUstream_st") && self.is_model(class.class.name.loc))
    }

    fn given_as(&mut self, ty: &Ty<'a>, depth: u32, loc: Loc) -> Option<Given> {
        match ty {
            &Ty::Enum(scope) => Some(Given::Choice(self.enumerators(scope, loc))),
            _ if ty.is_number() => Some(Given::Number(self.tag(ty))),
            Ty::Pointer { target, .. } => {
                // Bytes of no type are most often floats.
                let target = if matches!(**target, Ty::Void) { &Ty::Float(Precision::Single) } else { &**target };
                let mut element = Element { size: self.size_of(target).unwrap_or(0), parts: Vec::new() };
                if let (Some(depth), 1..=LARGEST_POINTEE) = (depth.checked_sub(1), element.size) {
                    self.add_parts(target, 0, (&mut element, depth), loc);
                }
                Some(Given::Array(element))
            }
            _ => None,
        }
    }

    fn add_parts(&mut self, ty: &Ty<'a>, offset: u32, (whole, depth): (&mut Element, u32), loc: Loc) {
        match ty {
            Ty::Class(class) => {
                for (member, ty) in &self.members(class).all {
                    let within = self.offset_of(class, member.name.name).unwrap_or(0);
                    self.add_parts(&stored_type(member, ty), offset + within, (whole, depth), loc);
                }
            }
            Ty::Array(element, _) => {
                let size = self.size_of(element).unwrap_or(0);
                for at in 0..self.fixed_length(ty).unwrap_or(0) as u32 {
                    self.add_parts(element, offset + at * size, (whole, depth), loc);
                }
            }
            _ => whole.parts.extend(self.given_as(ty, depth, loc).map(|part| (offset, part))),
        }
    }

    fn enumerators(&mut self, scope: ScopeId, loc: Loc) -> Vec<i64> {
        let entities = self.program.index.enumerators(scope);
        let value = |entity: Entity<'a>| {
            let operand = self.declared_value(&crate::sema::Entities::new(&[entity]), Vec::new(), None, loc);
            let value = self.operand_number(operand, loc);
            self.terms.integer(value)
        };
        let mut values: Vec<i64> = entities.into_iter().filter_map(value).collect();
        values.sort_unstable();
        values
    }
}
