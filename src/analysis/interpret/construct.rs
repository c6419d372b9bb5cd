//! Declarations, conversions and constructors.

use std::rc::Rc;

use super::Interpreter;
use super::names::functions;
use super::store::Origin;
use super::value::{Arg, ClassType, Context, Handle, Key, Operand, Overloads, Place, Record, Shape, Ty, Value};
use crate::analysis::term::{Deps, Function, Op, Scope, Term};
use crate::resolve::Entity;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{self, BinaryOp, Ident, Init, Item, Type, TypeKind, Variable};

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn declare(&mut self, variable: &'a Variable) {
        let (origin, name) = (std::ptr::from_ref(variable).cast(), variable.name);
        let referent = match (&variable.ty.kind, &variable.init) {
            (TypeKind::Reference(_), Some(Init::Value(init))) => Some(init),
            (TypeKind::Reference(_), Some(Init::Args(args))) => args.first(),
            _ => None,
        };
        let bound = if let Some(init) = referent {
            let operand = self.operand(init);
            self.bind(origin, Some(name), &variable.ty, operand, init.loc)
        } else {
            let ty = self.ty(&variable.ty);
            let mut value = self.initial_value(variable, &ty);
            if variable.is_static && !variable.ty.is_const && !matches!(value, Value::Handle(_)) {
                // It keeps whatever an earlier call left in it.
                let inputs = [self.scalar(&value, name.loc)];
                value = Value::Scalar(self.terms.fresh(&inputs, name.loc));
            }
            self.variable(origin, Some(name), ty, value)
        };
        self.destroy(&bound, variable);
        self.name_variable(variable, bound);
    }

    /// Runs a destructor that holds a collective. Whoever declares the object runs it, so it is run here.
    fn destroy(&mut self, object: &Operand<'a>, variable: &'a Variable) {
        let loc = variable.name.loc;
        let held = if self.on_device() && matches!(variable.ty.kind, TypeKind::Named(_)) {
            self.peek(object, loc)
        } else {
            Value::Undefined
        };
        let Some(name) = held.class().map(|class| Symbol::from(&format!("~{}", class.class.name.last().ident.name)))
        else {
            return;
        };
        let synchronises = |(function, _): &(&ast::Function, _)| {
            self.program.survey.body(function).is_some_and(|body| body.synchronises)
        };
        let synchronises = held
            .class()
            .is_some_and(|class| functions(self.program.index.declared(class.scope, name)).iter().any(synchronises));
        if synchronises {
            self.call_member(&held.clone().into(), &held, (name, &[]), Vec::new(), loc);
        }
    }

    pub(super) fn name_variable(&mut self, variable: &'a Variable, bound: Operand<'a>) {
        if variable.bindings.is_empty() {
            return self.context.env.bind(variable.name.name, bound);
        }
        let whole = self.load(bound, variable.name.loc);
        let elements = whole.elements();
        for (position, name) in variable.bindings.iter().enumerate() {
            let listed = elements.get(position).filter(|_| elements.len() == variable.bindings.len()).cloned();
            let part = listed.unwrap_or_else(|| self.project(whole.clone(), Key::Index(position as i64), name.loc));
            let place = self.allocate(std::ptr::from_ref(name).cast(), Some(*name), Ty::Unknown, part);
            self.context.env.bind(name.name, Operand::Place(Place::Private(place)));
        }
    }

    pub(super) fn initial_value(&mut self, variable: &'a Variable, ty: &Ty<'a>) -> Value<'a> {
        let loc = variable.name.loc;
        match &variable.init {
            Some(Init::Value(init)) => {
                let value = self.value(init);
                self.convert(value, ty, init.loc)
            }
            Some(Init::Args(exprs)) => {
                let args = self.args(exprs);
                self.construct(ty, args, exprs.last().map_or(loc, |last| loc.to(last.loc)))
            }
            None if matches!(ty, Ty::Class(_) | Ty::Library(..) | Ty::Array(_)) => self.construct(ty, Vec::new(), loc),
            None => Value::Undefined,
        }
    }

    /// Initialises a parameter or variable of a declared type: a reference shares the operand's place.
    pub(super) fn bind(
        &mut self,
        origin: Origin,
        name: Option<Ident>,
        declared: &'a Type,
        operand: Operand<'a>,
        loc: Loc,
    ) -> Operand<'a> {
        let mut ty = self.ty(declared);
        if let (TypeKind::Reference(target), Operand::Place(place)) = (&declared.kind, &operand) {
            let converts = match (self.peek(&operand, loc), &ty) {
                (Value::Scalar(_), Ty::Library(..) | Ty::Class(_)) => target.is_const,
                (held, _) => matches!(held.shape(), Some(Shape::Dim3)) && target.is_const,
            };
            match place {
                &Place::Memory(address) if target.is_volatile => {
                    return Operand::Place(Place::Memory(self.terms.add(Op::Apply(Function::Volatile, address), loc)));
                }
                _ if !converts => return operand,
                _ => {}
            }
        }
        if let TypeKind::Array(element, _) = &declared.kind {
            ty = Ty::Pointer { target: Rc::new(self.ty(element)), is_volatile: element.is_volatile };
        }
        let value = self.load(operand, loc);
        let value = self.convert(value, &ty, loc);
        self.variable(origin, name, ty, value)
    }

    fn variable(&mut self, origin: Origin, name: Option<Ident>, ty: Ty<'a>, value: Value<'a>) -> Operand<'a> {
        match value {
            Value::Reference(place) => Operand::Place(place),
            value => Operand::Place(Place::Private(self.allocate(origin, name, ty, value))),
        }
    }

    /// A value of this type about which nothing is known.
    pub(super) fn unknown(&mut self, ty: &Ty<'a>, loc: Loc) -> Value<'a> {
        let unknown = self.terms.fresh(&[], loc);
        match ty {
            Ty::Library(name, _) if *name == "dim3" => {
                let extents = self.range_of(unknown, 3, loc).elements();
                Value::record(Shape::Dim3, extents)
            }
            _ => self.convert(Value::Scalar(unknown), ty, loc),
        }
    }

    pub(super) fn convert(&mut self, value: Value<'a>, ty: &Ty<'a>, loc: Loc) -> Value<'a> {
        let is_list =
            matches!(&value, Value::Record(list) if matches!(list.shape, Shape::Plain) && list.rest.is_none());
        match (ty, &value) {
            (Ty::Unknown, _) | (_, Value::Undefined | Value::Pointer(_) | Value::Closure(_) | Value::Functions(_)) => {
                value
            }
            (_, Value::Record(list))
                if is_list && list.fields.iter().all(|(key, _)| matches!(key, Key::Index(_))) && !is_vector(ty) =>
            {
                let args = value.elements().into_iter().map(|element| Arg { operand: element.into(), loc });
                self.construct(ty, args.collect(), loc)
            }
            (Ty::Bool | Ty::Int { .. } | Ty::Float { .. }, _) => {
                let number = self.scalar(&value, loc);
                Value::Scalar(self.convert_number(number, ty, loc))
            }
            (&Ty::Pointer { is_volatile, .. }, &Value::Scalar(pointer)) => {
                let address = self.address(pointer);
                Value::Scalar(if is_volatile {
                    self.terms.add(Op::Apply(Function::Volatile, address), loc)
                } else {
                    address
                })
            }
            (Ty::Class(class), Value::Scalar(_) | Value::Record(_)) if value.class().is_none() => {
                let record = Record { shape: Shape::Object(Rc::clone(class)), ..self.as_record(&value, loc) };
                Value::Record(Rc::new(record))
            }
            (Ty::Library(name, args), _) => self.convert_library(value, name, args, loc),
            _ => value,
        }
    }

    fn convert_number(&mut self, number: Term, ty: &Ty<'a>, loc: Loc) -> Term {
        let is_float = self.terms.depends(number, Deps::FLOAT);
        let function = match *ty {
            Ty::Bool if matches!(self.terms[number].op, Op::Symbol(_)) => return number,
            Ty::Bool => {
                let negation = self.terms.not(number);
                return self.terms.not(negation);
            }
            Ty::Float { .. } if !is_float && !self.terms.depends(number, Deps::DATA) => Function::ToFloat,
            Ty::Int { bits, signed } => {
                // Ids and sizes fit any int, so only a difference is likely to wrap.
                let wraps = !signed && bits == 32 && matches!(self.terms[number].op, Op::Binary(BinaryOp::Sub, ..));
                let narrows = bits < 32 && !self.terms.depends(number, Deps::UNKNOWN);
                if !(is_float || wraps || narrows) {
                    return number;
                }
                Function::ToInt { bits, signed }
            }
            _ => return number,
        };
        self.terms.add(Op::Apply(function, number), loc)
    }

    /// The number of dimensions that a SYCL type's first template argument gives.
    pub(super) fn dimensions(&self, args: &[Value<'a>]) -> Option<usize> {
        let Value::Scalar(count) = args.first()? else { return None };
        self.terms.integer(*count).filter(|count| (1..=3).contains(count)).map(|count| count as usize)
    }

    /// A range made of one number, or the parts of one that is unknown.
    pub(super) fn range_of(&mut self, whole: Term, dimensions: usize, loc: Loc) -> Value<'a> {
        if dimensions == 1 {
            return Value::range([whole]);
        }
        Value::range((0..dimensions as i64).map(|axis| self.part_of(whole, Key::Index(axis), loc)).collect::<Vec<_>>())
    }

    fn convert_library(&mut self, value: Value<'a>, name: &str, args: &[Value<'a>], loc: Loc) -> Value<'a> {
        let dimensions = self.dimensions(args);
        match (name, &value) {
            ("range" | "id", Value::Record(range)) if matches!(range.shape, Shape::Dim3) => {
                Value::record(Shape::Range, value.elements())
            }
            ("dim3", Value::Record(range)) if range.fields.len() == 3 => Value::record(Shape::Dim3, value.elements()),
            ("id", &Value::Handle(Handle::Item(count))) => self.per_axis(count, &[], loc, Self::global_id),
            ("range" | "id", &Value::Scalar(whole)) => self.range_of(whole, dimensions.unwrap_or(1), loc),
            ("dim3", Value::Scalar(_)) => self.dim3(vec![value], loc),
            ("nd_item" | "item" | "h_item", Value::Scalar(_)) => Value::Handle(Handle::Item(dimensions.unwrap_or(3))),
            ("group", Value::Scalar(_)) if dimensions.is_some() => {
                Value::Handle(Handle::Group(Scope::WorkGroup, dimensions.unwrap_or(3)))
            }
            ("sub_group", Value::Scalar(_)) => Value::Handle(Handle::Group(Scope::SubGroup, 1)),
            ("local_accessor" | "accessor", Value::Scalar(_)) if self.is_single_element(args) => {
                self.single_element(loc)
            }
            ("local_accessor" | "local_ptr", &Value::Scalar(address)) if self.terms[address].block.is_none() => {
                Value::Scalar(self.terms.add(Op::Local(None), loc))
            }
            ("istream" | "ifstream", Value::Scalar(_)) => Value::Handle(Handle::Stream),
            _ => value,
        }
    }

    fn dim3(&mut self, mut extents: Vec<Value<'a>>, loc: Loc) -> Value<'a> {
        extents.resize_with(3, || Value::Scalar(self.terms.int(1, loc)));
        Value::record(
            Shape::Dim3,
            extents.into_iter().rev().map(|extent| self.whole_number(extent, loc)).collect::<Vec<_>>(),
        )
    }

    fn whole_number(&mut self, value: Value<'a>, loc: Loc) -> Value<'a> {
        self.convert(value, &Ty::Int { bits: 64, signed: false }, loc)
    }

    pub(super) fn construct(&mut self, ty: &Ty<'a>, args: Vec<Arg<'a>>, loc: Loc) -> Value<'a> {
        match (ty, &args[..]) {
            (Ty::Class(class), _) => self.construct_class(class, args, loc),
            (Ty::Library(name, template_args), _) => {
                let known = self.construct_library(*name, template_args, &args, loc);
                known.unwrap_or_else(|| self.unmodelled_object(*name, &args, loc))
            }
            (Ty::Array(_), _) => {
                let elements: Vec<Value> = args.iter().map(|arg| self.arg_value(arg)).collect();
                Value::record(Shape::Array, elements)
            }
            (_, []) => Value::Scalar(self.terms.int(0, loc)),
            (_, [only]) => {
                let value = self.arg_value(only);
                self.convert(value, ty, loc)
            }
            _ => {
                let elements: Vec<Value> = args.iter().map(|arg| self.arg_value(arg)).collect();
                Value::record(Shape::Plain, elements)
            }
        }
    }

    /// The library types that the analysis knows. `None` for any other name.
    pub(super) fn construct_library(
        &mut self,
        name: Symbol,
        template_args: &[Value<'a>],
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Option<Value<'a>> {
        let ty = Ty::Library(name, template_args.into());
        let values: Vec<Value> = args.iter().map(|arg| self.peek(&arg.operand, arg.loc)).collect();
        let loaded = |this: &mut Self| args.iter().map(|arg| this.arg_value(arg)).collect::<Vec<_>>();
        Some(match (name.as_str(), &values[..]) {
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
                self.single_element(loc)
            }
            ("local_accessor", [extent, ..]) => self.local_block(extent, loc),
            ("accessor", [extent, _, ..])
                if names_local_memory(template_args) || matches!(extent.shape(), Some(Shape::Range)) =>
            {
                self.local_block(extent, loc)
            }
            ("atomic_ref", [_]) if let Operand::Place(Place::Memory(address)) = args[0].operand => {
                Value::Handle(Handle::Atomic(address))
            }
            ("atomic_ref" | "atomic", [_]) if self.on_device() => {
                Value::Handle(Handle::Atomic(self.arg_term(&args[0])))
            }
            (
                "multi_ptr" | "global_ptr" | "local_ptr" | "private_ptr" | "device_ptr" | "span" | "function",
                [_, ..],
            ) => loaded(self).remove(0),
            ("sub_group", _) => Value::Handle(Handle::Group(Scope::SubGroup, 1)),
            ("logical_group", _) => Value::Handle(Handle::Group(Scope::Partial, 1)),
            ("plus" | "multiplies" | "minimum" | "maximum" | "bit_and" | "bit_or" | "bit_xor", []) => {
                Value::Handle(Handle::Operator)
            }
            ("ifstream" | "fstream" | "istringstream" | "stringstream", _) => Value::Handle(Handle::Stream),
            (_, [Value::Handle(Handle::Sizes)]) => values[0].clone(),
            ("properties" | "launch_config", _) => {
                let pin = values.iter().find(|value| matches!(value, Value::Handle(Handle::Properties(_))));
                if name == "properties" { pin?.clone() } else { Value::record(Shape::Plain, values) }
            }
            ("pair" | "tuple" | "make_pair" | "make_tuple", [_, _, ..]) => Value::record(Shape::Plain, loaded(self)),
            ("true_type" | "false_type", []) => Value::Scalar(self.terms.int((name == "true_type").into(), loc)),
            ("bool_constant" | "integral_constant", []) => template_args.last()?.clone(),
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
        })
    }

    fn unmodelled_object(&mut self, name: Symbol, args: &[Arg<'a>], loc: Loc) -> Value<'a> {
        match args {
            [only] if self.on_device() && matches!(name.as_str(), "half" | "bfloat16" | "uchar" | "ushort") => {
                self.arg_value(only)
            }
            _ => {
                let made = self.opaque(None, args, loc);
                Value::Scalar(self.terms.fresh(&[made], loc))
            }
        }
    }

    /// Whether an accessor has no dimensions, and so stands for its one element.
    fn is_single_element(&self, template_args: &[Value<'a>]) -> bool {
        matches!(template_args.get(1), Some(&Value::Scalar(dimensions)) if self.terms.integer(dimensions) == Some(0))
    }

    fn single_element(&mut self, loc: Loc) -> Value<'a> {
        Value::Reference(Place::Memory(self.terms.add(Op::Local(None), loc)))
    }

    fn local_block(&mut self, extent: &Value<'a>, loc: Loc) -> Value<'a> {
        let length = (extent.elements().len() <= 1).then(|| self.scalar(extent, loc));
        Value::Scalar(self.terms.add(Op::Local(length), loc))
    }

    fn construct_class(&mut self, class: &Rc<ClassType<'a>>, args: Vec<Arg<'a>>, loc: Loc) -> Value<'a> {
        if let [only] = &args[..] {
            let value = self.peek(&only.operand, loc);
            if value.class().is_some_and(|other| other.scope == class.scope) {
                return value;
            }
        }
        let blank = Record { shape: Shape::Object(Rc::clone(class)), fields: Vec::new(), rest: None };
        let object =
            self.allocate(std::ptr::from_ref(class.class).cast(), None, Ty::Unknown, Value::Record(Rc::new(blank)));
        self.initialise(class, &Place::Private(object.clone()), args, loc);
        self.read(&object, loc)
    }

    /// Runs a class's default initialisers on an object, then its constructor or aggregate initialisation.
    fn initialise(&mut self, class: &Rc<ClassType<'a>>, object: &Place, args: Vec<Arg<'a>>, loc: Loc) {
        if self.too_deep() {
            return;
        }
        let members = class.class.members.iter().filter_map(|member| match member {
            Item::Variable(variable) if !variable.is_static => Some(&**variable),
            _ => None,
        });
        let members: Vec<&Variable> = members.collect();
        let candidates = functions(self.program.index.declared(class.scope, class.class.name.last().ident.name));
        self.within(Context { this: Some(object.clone()), ..Context::inside(class) }, |this| {
            for member in &members {
                let ty = this.ty(&member.ty);
                if member.init.is_some()
                    || matches!(ty, Ty::Array(_) | Ty::Class(_)) && !matches!(member.ty.kind, TypeKind::Reference(_))
                {
                    let value = this.initial_value(member, &ty);
                    this.set_member(object, member.name.name, value, loc);
                }
            }
            if candidates.is_empty() {
                this.initialise_aggregate(&members, object, &args);
            }
        });
        if !candidates.is_empty() {
            let constructors = Overloads {
                candidates,
                template_args: Vec::new(),
                class: Some(Rc::clone(class)),
                this: Some(object.clone()),
            };
            self.call_overloads(&constructors, args, loc);
        }
    }

    fn initialise_aggregate(&mut self, members: &[&'a Variable], object: &Place, args: &[Arg<'a>]) {
        for (member, arg) in members.iter().zip(args) {
            match self.peek(&arg.operand, arg.loc) {
                Value::Record(ref designated)
                    if let (Shape::Plain, [(Key::Field(name), value)], Operand::Value(_)) =
                        (&designated.shape, &designated.fields[..], &arg.operand) =>
                {
                    self.set_member(object, *name, value.clone(), arg.loc);
                }
                _ => self.initialise_member(member, object, vec![arg.clone()], arg.loc),
            }
        }
    }

    fn initialise_member(&mut self, member: &'a Variable, object: &Place, args: Vec<Arg<'a>>, loc: Loc) {
        let ty = self.ty(&member.ty);
        let value = match (&member.ty.kind, &args[..]) {
            (TypeKind::Reference(_), [Arg { operand: Operand::Place(place), .. }]) => Value::Reference(place.clone()),
            // A copy of a library object is that object.
            (_, [only]) if matches!(ty, Ty::Library(..) | Ty::Array(_)) => {
                let value = self.arg_value(only);
                self.convert(value, &ty, loc)
            }
            _ => self.construct(&ty, args, loc),
        };
        self.set_member(object, member.name.name, value, loc);
    }

    fn set_member(&mut self, object: &Place, name: Symbol, value: Value<'a>, loc: Loc) {
        if let Place::Private(object) = object {
            if let Value::Scalar(term) = value {
                self.terms.name(term, Ident { name, loc });
            }
            self.write(&Place::Private(object.clone().part(Key::Field(name))), value, loc);
        }
    }

    /// A constructor's `: member(args), Base(args)`.
    pub(super) fn run_initializers(&mut self, constructor: &'a ast::Function) {
        let (Some(class), Some(object)) = (self.context.class.clone(), self.context.this.clone()) else { return };
        for (name, exprs) in &constructor.initializers {
            let args = self.args(exprs);
            let loc = exprs.last().map_or(name.loc, |last| name.loc.to(last.loc));
            if let [Entity::Variable(member, _), ..] = self.program.index.declared(class.scope, name.last().ident.name)
            {
                self.initialise_member(member, &object, args, loc);
            } else if let Ty::Class(base) = self.named_type(name) {
                self.initialise(&base, &object, args, loc);
            }
        }
    }
}

/// Whether a type is a small value with elements: `vec`, `float4`, `marray`, `std::array`.
fn is_vector(ty: &Ty) -> bool {
    let Ty::Library(name, _) = ty else { return false };
    let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_short_vector = element.len() < name.len()
        && matches!(element.trim_start_matches('u'), "char" | "short" | "int" | "long" | "half" | "float" | "double");
    is_short_vector || matches!(name.as_str(), "vec" | "marray" | "array")
}

fn names_local_memory(template_args: &[Value]) -> bool {
    template_args.iter().any(|arg| matches!(arg, Value::Type(Ty::Library(name, _)) if *name == "local"))
}
