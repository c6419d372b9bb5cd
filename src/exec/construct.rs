//! Declarations and conversions.

use std::rc::Rc;

use super::Interpreter;
use super::store::Origin;
use super::types::is_vector;
use super::value::{Arg, Key, Operand, Place, Record, Shape, Ty, Value};
use crate::ir::term::{self, Deps, Function, Op, Term};
use crate::sema::prelude::*;
use crate::source::Loc;
use crate::syntax::ast::{Expr, ExprKind, Ident, Init, Type, TypeKind, Variable};

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn declare(&mut self, variable: &'a Variable) {
        if self.is_exact() {
            return self.exact_declare(variable);
        }
        let (origin, name) = (std::ptr::from_ref(variable).cast(), variable.name);
        let referent = match (&variable.ty.kind, &variable.init) {
            (TypeKind::Reference(_), Some(Init::Value(init))) => Some(init),
            (TypeKind::Reference(_), Some(Init::Args(args))) => args.first(),
            _ => None,
        };
        let bound = if let Some(init) = referent {
            let operand = self.operand(init);
            self.bind(origin, Some(name), &variable.ty, operand, init.loc)
        } else if variable.is_static && (!variable.ty.is_const || matches!(variable.ty.kind, TypeKind::Pointer(_))) {
            // A constant pointer too, as running its initialiser at each call would allocate again.
            self.static_variable(variable)
        } else {
            let ty = self.ty(&variable.ty);
            let locks = self.lock_count();
            let value = self.initial_value(variable, &ty);
            self.note_guard(variable, &ty, locks);
            self.note_float_quotient(variable, &value);
            let is_own = !variable.is_static && !matches!(value, Value::Reference(_));
            let bound = self.variable(origin, Some(name), ty, value);
            let is_copy = match &variable.init {
                Some(Init::Value(init)) => !matches!(init.kind, ExprKind::Call(..) | ExprKind::Construct(..)),
                Some(Init::Args(args)) => self.names_an_object(args),
                None => false,
            };
            if let (Operand::Place(Place::Private(place)), None, true) = (&bound, &variable.init, is_own) {
                self.cells[place.cell.0].is_bare = self.cells[place.cell.0].ty.is_number();
            }
            is_own.then(|| self.add_to_scope(&bound, is_copy, name.loc));
            self.note_owner(&bound, variable);
            bound
        };
        self.destroy(&bound, variable);
        self.name_variable(variable, bound);
    }

    /// Whether some arguments are just the name of an object.
    fn names_an_object(&self, args: &[Expr]) -> bool {
        let [Expr { kind: ExprKind::Name(path), .. }] = args else { return false };
        let bound = path.single().and_then(|name| self.context.env.get(name));
        matches!(bound, Some(Operand::Place(Place::Private(place))) if self.cells[place.cell.0].value.class().is_some())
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
            let place = self.allocate(std::ptr::from_ref(name).cast(), Some(*name), Ty::Auto, part);
            self.context.env.bind(name.name, Operand::Place(Place::Private(place)));
        }
    }

    pub(super) fn initial_value(&mut self, variable: &'a Variable, ty: &Ty<'a>) -> Value<'a> {
        if self.is_exact() {
            return self.exact_initial_value(variable, ty);
        }
        let loc = variable.name.loc;
        match &variable.init {
            Some(Init::Value(init)) => {
                let operand = self.operand(init);
                let value = self.load_for(ty, operand, init.loc);
                self.convert(value, ty, init.loc)
            }
            Some(Init::Args(exprs)) => {
                let args = self.args(exprs);
                let made = self.construct(ty, args, exprs.last().map_or(loc, |last| loc.to(last.loc)));
                variable.is_braced.then(|| self.note_braces(&made, exprs.len(), loc));
                made
            }
            None if matches!(ty, Ty::Class(_) | Ty::Library(..) | Ty::Array(..)) => self.construct(ty, Vec::new(), loc),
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
        if self.is_exact() {
            return self.exact_bind((origin, name), declared, operand, loc);
        }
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
                _ if !converts => return Operand::Place(self.viewed_as(place.clone(), &ty)),
                _ => {}
            }
        }
        if let TypeKind::Array(element, _) = &declared.kind {
            ty = Ty::Pointer { target: Rc::new(self.ty(element)), is_volatile: element.is_volatile };
        }
        let is_reference = matches!(declared.kind, TypeKind::Reference(_));
        let value =
            if is_reference { self.muted(|this| this.load(operand, loc)) } else { self.load_for(&ty, operand, loc) };
        let value = self.convert(value, &ty, loc);
        if let (&Value::Scalar(number), Ty::Int { bits: 32, .. }, Some(name)) = (&value, &ty, name) {
            self.terms.note_parameter(number, loc, name.loc);
        }
        let is_own = !is_reference && !matches!(value, Value::Reference(_));
        let bound = self.variable(origin, name, ty, value);
        is_own.then(|| self.add_to_scope(&bound, true, loc));
        bound
    }

    /// A place as a reference of this type sees it.
    pub(super) fn viewed_as(&mut self, place: Place, ty: &Ty<'a>) -> Place {
        match place {
            Place::Memory(address) if !ty.is_open() && !self.is_exact() => {
                Place::Memory(self.typed(address, &ty.clone().pointer()))
            }
            other => other,
        }
    }

    /// An object that converts to a pointer is not copied.
    fn load_for(&mut self, ty: &Ty<'a>, operand: Operand<'a>, loc: Loc) -> Value<'a> {
        let converts =
            matches!(ty, Ty::Pointer { .. }) && !self.on_device() && self.peek(&operand, loc).class().is_some();
        if converts { self.peek(&operand, loc) } else { self.load(operand, loc) }
    }

    pub(super) fn variable(
        &mut self,
        origin: Origin,
        name: Option<Ident>,
        ty: Ty<'a>,
        value: Value<'a>,
    ) -> Operand<'a> {
        if self.is_exact() {
            return self.exact_variable(origin, name, ty, value);
        }
        match value {
            Value::Reference(place) => Operand::Place(place),
            value => Operand::Place(Place::Private(self.allocate(origin, name, ty, value))),
        }
    }

    /// A value of this type about which nothing is known.
    pub(super) fn unknown(&mut self, ty: &Ty<'a>, loc: Loc) -> Value<'a> {
        // An object may keep what its methods learn from the device.
        let asks = matches!(ty, Ty::Class(class) if self.program.survey.asks_device(|body| body.scope == class.scope));
        let unknown = if asks { self.device_query(loc) } else { self.terms.fresh(&[], loc) };
        if self.frames.is_empty() && !self.on_device() {
            self.note_input(unknown, ty);
        }
        match ty {
            Ty::Library(name, _) if *name == "dim3" => {
                let extents = self.range_of(unknown, 3, loc).elements();
                Value::record(Shape::Dim3, extents)
            }
            _ => self.convert(Value::Scalar(unknown), ty, loc),
        }
    }

    pub(super) fn convert(&mut self, mut value: Value<'a>, ty: &Ty<'a>, loc: Loc) -> Value<'a> {
        if self.is_exact() {
            return self.exact_convert(value, ty, loc);
        }
        // Most conversions are this one, on which none of what follows bears.
        if let (&Value::Scalar(number), Ty::Int { .. } | Ty::Float(_)) = (&value, ty) {
            return Value::Scalar(self.convert_number(self.terms.seen_from(self.path, number), ty, loc));
        }
        // Strings that are joined make a new one.
        if let (&Value::Scalar(sum), Ty::Library(name, _)) = (&value, ty)
            && matches!(self.terms[sum].op, Op::Binary(..))
            && *name == "string"
        {
            value = Value::Scalar(self.terms.fresh(&[sum], loc));
        }
        if let (&Value::Scalar(term), Ty::Bool | Ty::Pointer { .. } | Ty::Library(..), false) =
            (&value, ty, self.on_device())
        {
            self.note_type(term, ty);
        }
        let is_list =
            matches!(&value, Value::Record(list) if matches!(list.shape, Shape::Plain) && list.rest.is_none());
        match (ty, &value) {
            (Ty::Unknown, &Value::Scalar(number)) if number.ty().is_number() => {
                Value::Scalar(number.with_type(term::Type::Unknown))
            }
            (Ty::Unknown | Ty::Auto | Ty::Void, _)
            | (_, Value::Undefined | Value::Pointer(_) | Value::Closure(_) | Value::Functions(_)) => value,
            (_, Value::Record(list))
                if is_list && list.fields.iter().all(|(key, _)| matches!(key, Key::Index(_))) && !is_vector(ty) =>
            {
                let args = value.elements().into_iter().map(|element| Arg { operand: element.into(), loc });
                self.construct(ty, args.collect(), loc)
            }
            (Ty::Bool | Ty::Int { .. } | Ty::Float(_) | Ty::Enum(_), _) => {
                let value = self.as_number(value, matches!(ty, Ty::Bool), loc);
                let number = self.scalar(&value, loc);
                Value::Scalar(self.convert_number(number, ty, loc))
            }
            (Ty::Pointer { .. }, Value::Record(_)) if let Some(pointer) = self.as_pointer(&value, loc) => pointer,
            (&Ty::Pointer { ref target, is_volatile }, &Value::Scalar(pointer)) => {
                let mut address = self.address(pointer);
                if !matches!(**target, Ty::Unknown | Ty::Auto) || !matches!(address.ty(), term::Type::Address(_)) {
                    address = self.typed(address, ty);
                }
                if !self.on_device() {
                    self.terms.held_by_host(address);
                }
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
            (Ty::Library(name, args), _) => {
                let converted = self.convert_library(value, name, args, loc);
                self.as_library(converted, ty)
            }
            _ => value,
        }
    }

    /// Marks a value as an object of a library's class.
    pub(super) fn as_library(&mut self, value: Value<'a>, ty: &Ty<'a>) -> Value<'a> {
        match value {
            // With its template arguments left to deduction, the value knows more than the name does.
            _ if matches!(ty, Ty::Library(_, args) if args.is_empty() && !ty.is_open())
                && matches!(value, Value::Scalar(object) if matches!(object.ty(), term::Type::Object(_))) =>
            {
                value
            }
            Value::Scalar(object) => Value::Scalar(self.typed(object, ty)),
            Value::Record(parts) if is_vector(ty) && matches!(parts.shape, Shape::Plain | Shape::Vector(_)) => {
                Value::Record(Rc::new(Record { shape: Shape::Vector(self.tag(ty)), ..Rc::unwrap_or_clone(parts) }))
            }
            other => other,
        }
    }

    fn convert_number(&mut self, number: Term, ty: &Ty<'a>, loc: Loc) -> Term {
        let converted = match *ty {
            Ty::Int { bits, signed } => self.terms.convert_integer(number, bits, signed, loc),
            Ty::Bool if !matches!(self.terms[number].op, Op::Symbol(_)) => {
                let negation = self.terms.not(number);
                self.terms.not(negation)
            }
            Ty::Float(_) if !self.terms.depends(number, Deps::FLOAT | Deps::DATA) => {
                self.terms.convert_to_float(number, loc)
            }
            Ty::Enum(_) if matches!(number.ty(), term::Type::Int { bits: 64, .. }) => return number,
            _ => number,
        };
        let converted = self.typed(converted, ty);
        self.terms.note_conversion(number, converted.ty(), loc);
        converted
    }

    pub(super) fn construct(&mut self, ty: &Ty<'a>, args: Vec<Arg<'a>>, loc: Loc) -> Value<'a> {
        if self.is_exact() {
            return self.make(ty, args, false, loc);
        }
        match (ty, &args[..]) {
            (Ty::Class(class), _) => self.construct_class(class, args, loc),
            (Ty::Library(name, template_args), _) => {
                let known = self.construct_library(*name, template_args, &args, loc);
                let made = known.unwrap_or_else(|| self.unmodelled_object(*name, template_args, &args, loc));
                self.as_library(made, ty)
            }
            (Ty::Array(element, _), _) => {
                let convert = |arg: &Arg<'a>| {
                    let value = self.arg_value(arg);
                    self.convert(value, element, arg.loc)
                };
                Value::record(Shape::Array, args.iter().map(convert).collect::<Vec<_>>())
            }
            (_, []) => Value::Scalar(self.number(0, ty, loc)),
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
}
