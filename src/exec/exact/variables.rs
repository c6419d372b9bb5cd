//! Local variables, parameters, captures, statics and globals.

use super::memory::resting_place;
use crate::api::model::{CONTENTS, Primitive, Space, query};
use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::store::Origin;
use crate::exec::value::{Context, Key, Operand, Place, Private, Shape, Ty, Value};
use crate::ir::program::Action;
use crate::ir::term::{Reason, Type};
use crate::sema::prelude::*;
use crate::sema::{Entity, Fit};
use crate::source::Loc;
use crate::syntax::ast::{self, ExprKind, Ident, Init, TypeKind, Variable};

fn is_constant(variable: &Variable) -> bool {
    let mut ty = &variable.ty;
    while let TypeKind::Array(element, _) = &ty.kind {
        ty = element;
    }
    ty.is_const && variable.init.is_some()
}

impl<'a> Interpreter<'_, 'a> {
    /// The declared type, with what its initialiser decides filled in.
    fn completed(&mut self, ty: Ty<'a>, value: &Value<'a>, loc: Loc) -> Ty<'a> {
        match &ty {
            Ty::Array(..) if let Some(address) = resting_place(value) => self.type_at(address),
            Ty::Array(element, None) => {
                Ty::Array(element.clone(), Some(self.terms.int(value.parts().len() as i64, loc)))
            }
            Ty::Auto | Ty::Unknown => self.value_type(value, loc),
            Ty::Pointer { target, .. } if matches!(**target, Ty::Auto) => self.value_type(value, loc),
            Ty::Class(class) if self.is_undeduced(class) => self.value_type(value, loc),
            // A `std::function` holds what it is given.
            Ty::Library(..) if !matches!(value, Value::Undefined) => self.value_type(value, loc),
            _ => ty,
        }
    }

    pub(in crate::exec) fn exact_variable(
        &mut self,
        origin: Origin,
        name: Option<Ident>,
        ty: Ty<'a>,
        value: Value<'a>,
    ) -> Operand<'a> {
        let loc = name.map_or(self.entry.name.loc, |name| name.loc);
        if let Value::Reference(place) = value {
            return Operand::Place(place);
        }
        let ty = self.completed(ty, &value, loc);
        name.into_iter().for_each(|name| self.note_name(name, &value));
        if self.is_bulky(&ty) || self.state().in_memory.contains(&origin) {
            if let (Some(name), &Value::Scalar(number)) = (name, &value) {
                self.terms.name(number, name);
            }
            let address = self.reserve(&ty, Space::Private, loc);
            name.into_iter().for_each(|name| self.note_name(name, &Value::Scalar(address)));
            self.put(address, value, loc);
            return Operand::Place(Place::Memory(address));
        }
        let value = if matches!(value, Value::Undefined) { self.blank(&ty, false, loc) } else { value };
        Operand::Place(Place::Private(self.allocate(origin, name, ty, value)))
    }

    /// Tells the player what the host calls an array, for pairing and for advisories.
    pub(super) fn note_name(&mut self, name: Ident, value: &Value<'a>) {
        let address = match value {
            Value::Record(record) if let Some(&Value::Scalar(address)) = record.get(Key::Field(CONTENTS.into())) => {
                address
            }
            &Value::Scalar(address) if matches!(address.ty(), Type::Address(_)) => address,
            _ => return,
        };
        if self.state().launch.is_none() && !self.is_model(name.loc) {
            self.act(Action::Name(name.name), &[address], name.loc);
        }
    }

    pub(in crate::exec) fn exact_declare(&mut self, variable: &'a Variable) {
        let (origin, name, loc) = (std::ptr::from_ref(variable).cast(), variable.name, variable.name.loc);
        let is_table = is_constant(variable) && matches!(variable.ty.kind, TypeKind::Array(..));
        let bound = match (&variable.ty.kind, variable.initialisers()) {
            (TypeKind::Reference(_), [init, ..]) => {
                let operand = self.operand(init);
                self.bind(origin, Some(name), &variable.ty, operand, init.loc)
            }
            _ if variable.is_shared => self.shared_variable(variable),
            _ if variable.is_extern => return,
            _ if variable.is_static && is_table => self.exact_global(variable, self.context.clone(), &[], loc),
            _ if variable.is_static && !variable.ty.is_const => self.local_static(variable),
            _ => {
                let ty = self.ty(&variable.ty);
                let value = self.initial_value(variable, &ty);
                if variable.ty.is_const && matches!(value, Value::Scalar(_)) {
                    self.state().constants.insert(origin);
                }
                self.variable(origin, Some(name), ty, value)
            }
        };
        if variable.bindings.is_empty() {
            return self.context.env.bind(name.name, bound);
        }
        let keys: Vec<Key> = match self.peek(&bound, loc).class() {
            Some(class) => self.members(class).all.iter().map(|(member, _)| Key::Field(member.name.name)).collect(),
            None => (0..variable.bindings.len() as i64).map(Key::Index).collect(),
        };
        if keys.len() != variable.bindings.len() {
            self.stop(Cause::Unsupported("this structured binding"), loc);
        }
        for (name, key) in variable.bindings.iter().zip(keys) {
            let part = self.select(bound.clone(), key, loc);
            self.context.env.bind(name.name, part);
        }
    }

    fn shared_variable(&mut self, variable: &'a Variable) -> Operand<'a> {
        let (ty, loc) = (self.ty(&variable.ty), variable.name.loc);
        if variable.is_extern {
            let (what, pointer) = (self.terms.int(query::DYNAMIC_MEMORY as i64, loc), self.tag(&ty.pointer()));
            let address = self.obtain(Action::Call(Primitive::Query), &[what], pointer, loc);
            self.state().statics.insert(address);
            return Operand::Place(Place::Memory(address));
        }
        self.lasting(variable, &ty, Space::Local).0
    }

    /// The one place of a variable, however many calls declare it, and whether it is new.
    fn lasting(&mut self, variable: &'a Variable, ty: &Ty<'a>, space: Space) -> (Operand<'a>, bool) {
        let key = (std::ptr::from_ref(variable).cast(), self.size_of(ty).unwrap_or(0).into());
        let known = self.statics.get(&key).and_then(|(address, _)| resting_place(address));
        let address = known.unwrap_or_else(|| {
            self.in_prologue(|this| {
                let address = this.reserve(ty, space, variable.name.loc);
                this.note_name(variable.name, &Value::Scalar(address));
                address
            })
        });
        self.statics.insert(key, (super::memory::at_rest(address, ty), true));
        self.state().statics.insert(address);
        (Operand::Place(Place::Memory(self.typed(address, &ty.clone().pointer()))), known.is_none())
    }

    /// It is initialised by the first run that gets to it.
    fn local_static(&mut self, variable: &'a Variable) -> Operand<'a> {
        let (ty, loc) = (self.ty(&variable.ty), variable.name.loc);
        if matches!(ty, Ty::Array(..)) {
            return self.exact_global(variable, self.context.clone(), &[], loc);
        }
        let (place, _) = self.lasting(variable, &ty, Space::Static);
        // The variable's own key holds its size, which is never this large.
        let key = (std::ptr::from_ref(&variable.init).cast(), 1 << 32);
        let flag = match self.statics.get(&key) {
            Some(&(Value::Scalar(flag), _)) => flag,
            _ => self.in_prologue(|this| this.reserve(&Ty::Bool, Space::Static, loc)),
        };
        self.statics.insert(key, (Value::Scalar(flag), true));
        let is_set = self.obtain(Action::Load, &[flag], Type::Bool, loc);
        let initialise = |this: &mut Self| {
            let (value, yes) = (this.initial_value(variable, &ty), this.constant(1, Type::Bool, loc));
            this.act(Action::Store, &[flag, yes], loc);
            if let (Operand::Place(place), true) = (&place, variable.init.is_some() || matches!(ty, Ty::Class(_))) {
                this.write(place, value, loc);
            }
        };
        self.branch((is_set, Reason::Branch, loc), |_| (), initialise);
        place
    }

    /// The definition, in some unit, of a variable that is only declared here.
    fn definition(&self, variable: &'a Variable) -> Option<(&'a Variable, Context<'a>)> {
        let linked = self.linked();
        let scopes = linked.globals.iter().chain([&linked.models]);
        let entities = scopes.flat_map(|&global| linked.index.declared(global, variable.name.name));
        entities.copied().find_map(|entity| match entity {
            Entity::Variable(found, scope) if !found.is_extern || found.init.is_some() => {
                Some((found, Context::at(scope)))
            }
            _ => None,
        })
    }

    pub(in crate::exec) fn exact_global(
        &mut self,
        variable: &'a Variable,
        home: Context<'a>,
        args: &[Value<'a>],
        loc: Loc,
    ) -> Operand<'a> {
        if variable.is_shared {
            return self.within(home, |this| this.shared_variable(variable));
        }
        let (variable, home) = match variable.is_extern && variable.init.is_none() {
            true if let Some(found) = self.definition(variable) => found,
            true => return self.stop(Cause::UndefinedMacro(variable.name.name), loc).into(),
            false => (variable, home),
        };
        let origin = std::ptr::from_ref(variable).cast();
        let is_one = variable.template.is_empty() && self.program.index.is_namespace(home.scope);
        if let Some(known) = self.globals.get(&origin).filter(|_| is_one) {
            return known.clone();
        }
        let is_lambda = matches!(&variable.init, Some(Init::Value(init)) if matches!(init.kind, ExprKind::Lambda(_)));
        let define = |this: &mut Self| {
            this.bind_template(&variable.template, args, loc);
            if let (TypeKind::Reference(_), [init]) = (&variable.ty.kind, variable.initialisers()) {
                return this.operand(init);
            }
            let ty = this.ty(&variable.ty);
            let is_zero = variable.init.is_none() && !this.needs_constructing(&ty);
            let value = if is_zero { Value::Undefined } else { this.initial_value(variable, &ty) };
            let ty = this.completed(ty, &value, loc);
            if variable.ty.is_const && is_zero && ty.is_number() {
                return this.terms.unseen_named(variable.name.name, loc).into();
            }
            if (is_constant(variable) || is_lambda) && !this.is_bulky(&ty) {
                let place = this.allocate(origin, Some(variable.name), ty, value);
                this.state().global_copies.insert(place.cell, None);
                return Operand::Place(Place::Private(place));
            }
            let (place, is_new) = this.lasting(variable, &ty, Space::Static);
            if let (Operand::Place(place), true) = (&place, is_new) {
                this.write(place, value, loc);
            }
            place
        };
        let operand = self.in_prologue(|this| this.within(home, define));
        self.globals.insert(origin, operand.clone());
        operand
    }

    /// Initialises a parameter or a reference.
    pub(in crate::exec) fn exact_bind(
        &mut self,
        (origin, name): (Origin, Option<Ident>),
        declared: &'a ast::Type,
        operand: Operand<'a>,
        loc: Loc,
    ) -> Operand<'a> {
        let mut ty = self.ty(declared);
        let operand = self.located(operand);
        if let (TypeKind::Reference(target), Operand::Place(place)) = (&declared.kind, &operand) {
            let given = self.place_type(place, loc);
            let is_same = match (&ty, &given) {
                (Ty::Class(base), Ty::Class(class)) => self.is_undeduced(base) || self.derives(class, &ty) != Fit::No,
                (Ty::Pointer { .. }, Ty::Pointer { .. }) if !target.is_const => true,
                // `T &` takes an array as it is, although deduction lets it decay.
                (Ty::Pointer { .. }, Ty::Array(..)) => matches!(target.kind, TypeKind::Named(_) | TypeKind::Auto),
                _ => matches!(ty, Ty::Library(..)) || self.same_type(&ty, &given) != Fit::No,
            };
            if is_same {
                return operand;
            }
            if let Some(referent) = self.referent(&operand, loc) {
                return referent;
            } else if !target.is_const && ty.is_number() && matches!(given, Ty::Class(_)) {
                return self.unsupported("an object that converts to a reference", loc);
            }
        }
        if matches!(declared.kind, TypeKind::Array(..)) {
            ty = ty.decayed();
        }
        let value = self.load(operand, loc);
        let value = self.convert(value, &ty, loc);
        self.variable(origin, name, ty, value)
    }

    /// The one element that an accessor of no dimensions stands for.
    pub(super) fn referent(&mut self, accessor: &Operand<'a>, loc: Loc) -> Option<Operand<'a>> {
        let held = self.peek(accessor, loc);
        self.call_member(accessor, &held, ("__referent".into(), &[]), Vec::new(), loc)
    }

    /// The variable that a lambda has in place of one that it captures by copy.
    pub(in crate::exec) fn captured(&mut self, place: Place, loc: Loc) -> Operand<'a> {
        let value = match &place {
            Place::Memory(address) if self.state().statics.contains(address) => return Operand::Place(place),
            &Place::Memory(address) => self.fetch(address, loc),
            Place::Private(Private { cell, .. }) if self.state().global_copies.contains_key(cell) => {
                return Operand::Place(place);
            }
            Place::Private(variable) => self.read(variable, loc),
        };
        let (ty, value) = (self.place_type(&place, loc), self.duplicate(value, loc));
        self.exact_variable(std::ptr::null(), None, ty, value)
    }

    pub(in crate::exec) fn exact_initial_value(&mut self, variable: &'a Variable, ty: &Ty<'a>) -> Value<'a> {
        let loc = variable.name.loc;
        match &variable.init {
            Some(Init::Value(init)) => {
                let value = match (&init.kind, ty) {
                    (ExprKind::String, Ty::Array(..)) => self.characters(init.loc),
                    _ => self.value(init),
                };
                self.convert(value, ty, init.loc)
            }
            Some(Init::Args(exprs)) => {
                let args = self.args(exprs);
                self.make(ty, args, variable.is_braced, loc)
            }
            None if self.needs_constructing(ty) => self.make(ty, Vec::new(), false, loc),
            None => Value::Undefined,
        }
    }

    /// The place of each element of an array that `for` goes over, as two addresses.
    pub(in crate::exec) fn array_ends(&mut self, array: &Operand<'a>, loc: Loc) -> Option<[Value<'a>; 2]> {
        let Operand::Place(place) = array else { return None };
        let Ty::Array(_, Some(length)) = self.place_type(place, loc) else { return None };
        let first = self.operand_number(array.clone(), loc);
        Some([first, self.stepped(ast::BinaryOp::Add, first, length, loc)].map(Value::Scalar))
    }

    pub(super) fn is_array(&mut self, variable: &Private, loc: Loc) -> bool {
        matches!(self.read(variable, loc).shape(), Some(Shape::Array))
    }
}
