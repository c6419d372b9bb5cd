//! Making objects, and converting values to other types.

use std::rc::Rc;

use super::memory::{at_rest, is_reference, resting_place, stored_type};
use crate::api::model::{Primitive, Space};
use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::value::{Arg, ClassType, Context, Key, Operand, Overloads, Place, Shape, Ty, Value};
use crate::ir::program::Action;
use crate::ir::term::{PathId, Term};
use crate::sema::prelude::*;
use crate::sema::{Fit, ScopeId, functions, takes_class};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Function, Item, Packing, Variable};

type Class<'a> = Rc<ClassType<'a>>;

fn as_args<'a>(values: Vec<Value<'a>>, loc: Loc) -> Vec<Arg<'a>> {
    values.into_iter().map(|value| Arg { operand: value.into(), loc }).collect()
}

impl<'a> Interpreter<'_, 'a> {
    /// Whether a template is named with no arguments, so that its initialiser has to give them.
    pub(super) fn is_undeduced(&self, class: &Class<'a>) -> bool {
        class.args.iter().any(|arg| match arg {
            Value::Type(ty) => matches!(ty, Ty::Unknown),
            &Value::Scalar(number) => self.terms.integer(number).is_none(),
            _ => false,
        })
    }

    /// Those that do more than copy.
    pub(super) fn constructors(&self, class: &Class<'a>) -> Vec<(&'a Function, ScopeId)> {
        let copies = |it: &Function| it.params.len() == 1 && it.template.is_empty() && takes_class(it, class.name());
        functions(self.program.index.declared(class.scope, class.name())).filter(|(it, _)| !copies(it)).collect()
    }

    /// Whether a variable with no initialiser gets any value.
    pub(super) fn needs_constructing(&mut self, ty: &Ty<'a>) -> bool {
        match ty {
            Ty::Array(element, _) => self.needs_constructing(element),
            Ty::Class(class) => self.members(class).needs_constructing,
            _ => false,
        }
    }

    pub(in crate::exec) fn exact_convert(&mut self, value: Value<'a>, ty: &Ty<'a>, loc: Loc) -> Value<'a> {
        match (ty, &value) {
            (Ty::Unknown | Ty::Auto | Ty::Void | Ty::Callable | Ty::Library(..), _) => value,
            (Ty::Pointer { .. }, Value::Closure(_) | Value::Functions(_)) => value,
            (Ty::Pointer { target, .. }, _) if matches!(**target, Ty::Auto) => value,
            (Ty::Pointer { target, .. }, Value::Pointer(_)) if matches!(**target, Ty::Class(_)) => value,
            (Ty::Class(_), _) if self.path == PathId::DEAD => self.blank(ty, true, loc),
            (_, Value::Record(list)) if matches!(list.shape, Shape::Plain) => {
                let is_designated = matches!(list.fields[..], [(Key::Field(_), _)]);
                let elements = if is_designated { vec![value] } else { value.elements() };
                self.make(ty, as_args(elements, loc), true, loc)
            }
            (Ty::Class(_), Value::Undefined) | (Ty::Array(..), Value::Undefined | Value::Record(_)) => value,
            (Ty::Class(class), _) => match value.class() {
                Some(given) if self.is_a(given, class) => value,
                _ => self.make(ty, as_args(vec![value], loc), false, loc),
            },
            (Ty::Array(..), _) => Value::Scalar(self.stop(Cause::Unsupported("this initialiser of an array"), loc)),
            _ => {
                let converted = value.class().and_then(|_| self.by_conversion_function(&value, ty, loc));
                let (number, tag) = (self.scalar(&converted.unwrap_or(value), loc), self.tag(ty));
                Value::Scalar(self.cast(number, tag, loc))
            }
        }
    }

    fn is_a(&mut self, given: &Class<'a>, wanted: &Class<'a>) -> bool {
        Rc::ptr_eq(given, wanted)
            || given.primary == wanted.primary && self.is_undeduced(wanted)
            || self.derives(given, &Ty::Class(Rc::clone(wanted))) == Fit::Yes
    }

    /// `Auto` asks for any number or pointer.
    pub(super) fn by_conversion_function(&mut self, object: &Value<'a>, to: &Ty<'a>, loc: Loc) -> Option<Value<'a>> {
        let names = self.conversion_functions(object.class()?);
        let suits = |name: &Symbol| match to {
            Ty::Class(class) => name.contains(class.name().as_str()),
            Ty::Pointer { .. } => name.ends_with('*'),
            Ty::Bool => *name == "operator bool",
            _ => *name != "operator bool" && !name.ends_with('*'),
        };
        let fallback = names.first().filter(|_| !matches!(to, Ty::Class(_)));
        let name = *names.iter().find(|name| suits(name)).or(fallback)?;
        let converted = self.call_member(&object.clone().into(), object, (name, &[]), Vec::new(), loc)?;
        Some(self.load(converted, loc))
    }

    pub(in crate::exec) fn make(&mut self, ty: &Ty<'a>, args: Vec<Arg<'a>>, is_braced: bool, loc: Loc) -> Value<'a> {
        // Conversions can lead back here with no expression between.
        self.nesting += 1;
        let made = match (ty, &args[..]) {
            _ if self.gives_up(loc) => Value::Undefined,
            (Ty::Class(class), _) => self.make_object(class, args, is_braced, loc),
            (Ty::Array(element, _), _) => self.make_array(ty, element, args, loc),
            (Ty::Library(name, template_args), []) if *name == "integral_constant" => {
                template_args.last().cloned().unwrap_or(Value::Undefined)
            }
            (Ty::Library(name, _), [only]) if *name == "function" => self.arg_value(only),
            // What a class out of sight is given, it may change.
            (&Ty::Library(name, _), [_, ..]) => Value::Scalar(self.stop(Cause::UnknownType(name), loc)),
            (_, []) => self.blank(ty, true, loc),
            (_, [only]) => {
                let value = self.arg_value(only);
                self.exact_convert(value, ty, loc)
            }
            _ => Value::record(Shape::Plain, args.iter().map(|arg| self.arg_value(arg)).collect::<Vec<_>>()),
        };
        self.nesting -= 1;
        made
    }

    /// How many of a list's first elements initialise one object, whose own braces may be left out.
    fn taken_by(&mut self, ty: &Ty<'a>, args: &[Arg<'a>]) -> usize {
        let is_number = args.first().is_some_and(|arg| self.type_of(arg).is_number());
        let parts: Vec<Ty> = match ty {
            Ty::Array(element, _) if is_number => {
                vec![Ty::clone(element); self.fixed_length(ty).unwrap_or(1).min(args.len())]
            }
            Ty::Class(class) if is_number && self.constructors(class).is_empty() => {
                self.members(class).all.iter().map(|(member, ty)| stored_type(member, ty)).collect()
            }
            _ => return 1,
        };
        parts.iter().fold(0, |taken, part| (taken + self.taken_by(part, &args[taken..])).min(args.len())).max(1)
    }

    /// Takes one object's initialisers off the front of a list.
    fn next_part(&mut self, ty: &Ty<'a>, args: &mut &[Arg<'a>], loc: Loc) -> Value<'a> {
        let (own, rest) = args.split_at(self.taken_by(ty, args).min(args.len()));
        *args = rest;
        match own {
            [only] if !self.type_of(only).is_number() || !matches!(ty, Ty::Array(..) | Ty::Class(_)) => {
                let value = self.arg_value(only);
                self.exact_convert(value, ty, only.loc)
            }
            _ => self.make(ty, own.to_vec(), own.len() != 1, loc),
        }
    }

    fn make_array(&mut self, ty: &Ty<'a>, element: &Ty<'a>, args: Vec<Arg<'a>>, loc: Loc) -> Value<'a> {
        let (mut elements, mut rest) = (Vec::new(), &args[..]);
        while !rest.is_empty() {
            elements.push(self.next_part(element, &mut rest, loc));
        }
        let ty = match ty {
            Ty::Array(element, None) => Ty::Array(Rc::clone(element), Some(self.terms.int(elements.len() as i64, loc))),
            _ => ty.clone(),
        };
        let length = self.fixed_length(&ty);
        if !self.is_bulky(&ty) {
            while Some(elements.len()) < length {
                elements.push(self.make(element, Vec::new(), true, loc));
            }
            return Value::record(Shape::Array, elements);
        }
        let (address, given) = (self.reserve(&ty, Space::Private, loc), elements.len());
        if let (Ty::Array(_, Some(count)), true) = (&ty, length != Some(given)) {
            let first = self.first_element_of(address);
            self.fill_with_defaults(first, *count, loc);
        }
        for (at, element) in elements.into_iter().enumerate() {
            if let Operand::Place(place) = self.part_in_memory(address, Key::Index(at as i64), loc) {
                self.write(&place, element, loc);
            }
        }
        at_rest(address, &ty)
    }

    /// A container that nothing was put in owns no memory yet, so its bytes can be repeated.
    pub(super) fn fill_with_defaults(&mut self, first: Term, count: Term, loc: Loc) {
        let element = self.type_at(first);
        let (value, size) = (self.make(&element, Vec::new(), true, loc), self.byte_count(&element, loc));
        let sample = self.reserve(&element, Space::Private, loc);
        self.put(sample, value, loc);
        self.act(Action::Call(Primitive::Repeat), &[first, sample, size, count], loc);
    }

    fn make_object(&mut self, class: &Class<'a>, args: Vec<Arg<'a>>, is_braced: bool, loc: Loc) -> Value<'a> {
        let ty = Ty::Class(Rc::clone(class));
        if let [only] = &args[..] {
            let held = self.peek(&only.operand, loc);
            if held.class().is_some_and(|given| self.is_a(given, class)) {
                return self.arg_value(only);
            }
            if held.class().is_some()
                && let Some(converted) = self.by_conversion_function(&held, &ty, loc)
            {
                return converted;
            }
        }
        if let [only] = &args[..]
            && class.name() == "uint3"
            && self.peek(&only.operand, loc).class().is_some_and(|it| it.name() == "dim3")
        {
            let converted = self.call_model("__as_uint3", vec![only.operand.clone()], loc);
            return self.load(converted, loc);
        }
        if self.is_undeduced(class) {
            let guide = format!("__deduce_{}", class.name());
            let made = match self.is_model(class.class.name.loc) {
                true => self.call_model(&guide, args.into_iter().map(|arg| arg.operand).collect(), loc),
                false => self.unsupported("a class whose template arguments are deduced", loc),
            };
            return self.load(made, loc);
        }
        let origin = std::ptr::from_ref(class.class).cast();
        let blank = self.blank(&ty, true, loc);
        let object = match resting_place(&blank) {
            Some(address) => Operand::Place(Place::Memory(address)),
            None => self.exact_variable(origin, None, ty, blank),
        };
        let place = self.place_of(object.clone());
        let held = self.peek(&object, loc);
        let is_list = is_braced && !args.is_empty() && self.find_member(class, "__append".into()).is_some();
        if is_list {
            self.construct_at(class, &place, Vec::new(), loc);
            for arg in args {
                self.call_member(&object, &held, ("__append".into(), &[]), vec![arg], loc);
            }
        } else {
            self.construct_at(class, &place, args, loc);
        }
        match place {
            Place::Memory(address) => self.fetch(address, loc),
            Place::Private(variable) => self.read(&variable, loc),
        }
    }

    /// Runs a constructor, or initialises an aggregate. The object holds zeros.
    fn construct_at(&mut self, class: &Class<'a>, object: &Place, args: Vec<Arg<'a>>, loc: Loc) {
        self.spent += 1;
        if self.gives_up(loc) {
            return;
        }
        let candidates = self.constructors(class).into();
        let is_defaulted = |(it, _): &(&Function, _)| it.params.is_empty() && it.body.is_none();
        let overloads = Overloads {
            candidates,
            template_args: Vec::new(),
            class: Some(Rc::clone(class)),
            this: Some(object.clone()),
        };
        let is_defined =
            |this: &mut Self| this.candidates_for(&overloads, Some(&[])).iter().any(|it| it.function.body.is_some());
        let is_trivial = args.is_empty() && overloads.candidates.iter().any(is_defaulted) && !is_defined(self);
        if !overloads.candidates.is_empty() && !is_trivial {
            return drop(self.call_overloads(&overloads, args, loc));
        }
        let inherits = class.class.members.iter().any(|member| matches!(member, Item::Using(_)));
        self.within(Context { this: Some(object.clone()), ..Context::inside(class) }, |this| {
            let mut rest = &args[..];
            for base in this.base_types(class).iter() {
                let Ty::Class(base) = base else { continue };
                let own = if inherits { std::mem::take(&mut rest).to_vec() } else { Vec::new() };
                if !rest.is_empty() {
                    this.stop(Cause::Unsupported("a list that initialises a base"), loc);
                }
                this.construct_at(base, object, own, loc);
            }
            let members = own_members(class);
            for (position, member) in members.iter().enumerate() {
                let designated = rest.first().map(|arg| this.peek(&arg.operand, loc)).and_then(|value| match value {
                    Value::Record(ref list)
                        if let (Shape::Plain, [(Key::Field(name), value)]) = (&list.shape, &list.fields[..]) =>
                    {
                        Some((*name, value.clone()))
                    }
                    _ => None,
                });
                match designated {
                    Some((name, value)) if name == member.name.name => {
                        rest = &rest[1..];
                        this.initialise_part(object, member, Some(&mut &as_args(vec![value], loc)[..]), loc);
                    }
                    None if !rest.is_empty() => this.initialise_part(object, member, Some(&mut rest), loc),
                    _ if class.class.packing == Packing::Union && (position > 0 || !args.is_empty()) => {}
                    _ => this.initialise_part(object, member, None, loc),
                }
            }
            if !rest.is_empty() {
                this.stop(Cause::Overload(class.name()), loc);
            }
        });
    }

    /// Gives a member the next elements of a list, or with none its default.
    fn initialise_part(&mut self, object: &Place, member: &'a Variable, list: Option<&mut &[Arg<'a>]>, loc: Loc) {
        let ty = self.ty(&member.ty);
        let value = match list {
            Some(list) if is_reference(member) => {
                let target = self.place_of(list[0].operand.clone());
                *list = &list[1..];
                Value::Reference(target)
            }
            Some(list) => self.next_part(&ty, list, loc),
            None if is_reference(member) => return,
            None => self.initial_value(member, &ty),
        };
        self.set_part(object, member, value, loc);
    }

    fn set_part(&mut self, object: &Place, member: &'a Variable, value: Value<'a>, loc: Loc) {
        let (name, key) = (member.name.name, Key::Field(member.name.name));
        self.note_name(member.name, &value);
        match (object, value) {
            (_, Value::Undefined) => {}
            (&Place::Memory(address), Value::Reference(target)) if let Ty::Class(class) = self.type_at(address) => {
                self.put_reference((address, &class, name), target, loc)
            }
            (&Place::Memory(address), value) => {
                if let Operand::Place(part) = self.part_in_memory(address, key, loc) {
                    self.write(&part, value, loc);
                }
            }
            (Place::Private(object), value) => self.write(&Place::Private(object.part(key)), value, loc),
        }
    }

    /// What a constructor does before its body: bases first, then members in the order of their declarations.
    pub(in crate::exec) fn exact_initializers(&mut self, constructor: &'a Function) {
        let (Some(class), Some(object)) = (self.context.class.clone(), self.context.this.clone()) else { return };
        let loc = constructor.name.loc;
        if constructor.name.unqualified() != class.name() {
            return;
        }
        let listed = |name: Symbol| constructor.initializers.iter().find(|(path, _)| path.unqualified() == name);
        if let Some((_, exprs)) = listed(class.name()) {
            let args = self.args(exprs);
            return self.construct_at(&class, &object, args, loc);
        }
        let members = own_members(&class);
        let is_member = |name: Symbol| members.iter().any(|member| member.name.name == name);
        let mut for_bases = constructor.initializers.iter().filter(|(path, _)| !is_member(path.unqualified()));
        for base in self.base_types(&class).iter() {
            let args = for_bases.next().map(|(_, exprs)| self.args(exprs)).unwrap_or_default();
            if let Ty::Class(base) = base {
                self.construct_at(base, &object, args, loc);
            }
        }
        for member in members {
            let Some((_, exprs)) = listed(member.name.name) else {
                self.within(Context { this: Some(object.clone()), ..Context::inside(&class) }, |this| {
                    this.initialise_part(&object, member, None, loc)
                });
                continue;
            };
            let (ty, args) = (self.member_type(&class, member.name.name), self.args(exprs));
            let value = match &args[..] {
                [target] if is_reference(member) => Value::Reference(self.place_of(target.operand.clone())),
                _ => self.make(&ty, args, false, loc),
            };
            self.set_part(&object, member, value, loc);
        }
    }
}

fn own_members<'a>(class: &Class<'a>) -> Vec<&'a Variable> {
    let data = |member: &'a Item| if let Item::Variable(variable) = member { Some(&**variable) } else { None };
    class.class.members.iter().filter_map(data).filter(|variable| !variable.is_static).collect()
}
