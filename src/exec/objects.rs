//! Constructing and destroying objects of the project's own classes.

use std::rc::Rc;

use super::value::{Arg, ClassType, Context, Key, Operand, Overloads, Place, Record, Shape, Ty, Value};
use super::{Interpreter, Program};
use crate::ir::term::Op;
use crate::sema::prelude::*;
use crate::sema::{Entity, Functions, functions};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{self, Ident, Item, TypeKind, Variable};

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn construct_class(&mut self, class: &Rc<ClassType<'a>>, args: Vec<Arg<'a>>, loc: Loc) -> Value<'a> {
        if let [only] = &args[..] {
            let value = self.peek(&only.operand, loc);
            if value.class().is_some_and(|other| other.scope == class.scope) {
                return value;
            }
        }
        let blank = Record { shape: Shape::Object(Rc::clone(class)), fields: Vec::new(), rest: None };
        let object =
            self.allocate(std::ptr::from_ref(class.class).cast(), None, Ty::Auto, Value::Record(Rc::new(blank)));
        self.initialise(class, &Place::Private(object.clone()), args, loc);
        self.read(&object, loc)
    }

    /// Runs a class's default initialisers on an object, then its constructor or aggregate initialisation.
    fn initialise(&mut self, class: &Rc<ClassType<'a>>, object: &Place, args: Vec<Arg<'a>>, loc: Loc) {
        self.spent += 8;
        if self.too_deep() {
            return;
        }
        let members = class.class.members.iter().filter_map(|member| match member {
            Item::Variable(variable) if !variable.is_static => Some(&**variable),
            _ => None,
        });
        let members: Vec<&Variable> = members.collect();
        let candidates: Functions = functions(self.program.index.declared(class.scope, class.name())).collect();
        self.within(Context { this: Some(object.clone()), ..Context::inside(class) }, |this| {
            for member in &members {
                let ty = this.ty(&member.ty);
                // A constructor that is out of sight may give a queue or a vector anything.
                let is_made = matches!(ty, Ty::Library(name, _) if name == "queue" || name == "vector")
                    && matches!(member.ty.kind, TypeKind::Named(_))
                    && candidates.iter().all(|(constructor, _)| constructor.body.is_some());
                if member.init.is_some()
                    || is_made
                    || matches!(ty, Ty::Array(..) | Ty::Class(_)) && !matches!(member.ty.kind, TypeKind::Reference(_))
                {
                    let value = this.initial_value(member, &ty);
                    this.set_member(object, member.name.name, value, loc);
                }
            }
            let inherits = |member: &Item| matches!(member, Item::Using(path) if matches!(&path.segments[..], [.., a, b] if a.ident.name == b.ident.name));
            if candidates.is_empty() && class.class.members.iter().any(inherits) && let Some(Ty::Class(base)) = this.base_types(class).first() {
                this.initialise(base, object, args.clone(), loc);
            } else if candidates.is_empty() {
                let (bases, own) = args.split_at(class.class.bases.len().min(args.len()));
                this.initialise_bases(class, object, bases);
                this.initialise_aggregate(&members, object, own);
            }
        });
        let takes_nothing = |(constructor, _): &&(&ast::Function, _)| constructor.params.is_empty();
        let is_defaulted = args.is_empty()
            && candidates.iter().filter(takes_nothing).map(|(constructor, _)| constructor.body.is_none()).min()
                == Some(true);
        if !candidates.is_empty() && !is_defaulted {
            let constructors = Overloads {
                candidates,
                template_args: Vec::new(),
                class: Some(Rc::clone(class)),
                this: Some(object.clone()),
            };
            self.call_overloads(&constructors, args, loc);
        }
    }

    /// An aggregate's list starts with its bases.
    fn initialise_bases(&mut self, class: &Rc<ClassType<'a>>, object: &Place, args: &[Arg<'a>]) {
        for (arg, base) in args.iter().zip(self.base_types(class).iter()) {
            let given = self.arg_value(arg);
            let Value::Record(part) = self.convert(given, base, arg.loc) else { continue };
            for (key, value) in &part.fields {
                if let Key::Field(name) = *key {
                    self.set_member(object, name, value.clone(), arg.loc);
                }
            }
        }
    }

    fn initialise_aggregate(&mut self, members: &[&'a Variable], object: &Place, args: &[Arg<'a>]) {
        for (member, arg) in members.iter().zip(args) {
            match self.peek(&arg.operand, arg.loc) {
                Value::Record(ref designated)
                    if let (Shape::Plain, [(Key::Field(name), value)], Operand::Value(_)) =
                        (&designated.shape, &designated.fields[..], &arg.operand) =>
                {
                    let given = vec![Arg { operand: value.clone().into(), loc: arg.loc }];
                    match members.iter().find(|member| member.name.name == *name) {
                        Some(member) => self.initialise_member(member, object, given, arg.loc),
                        None => self.set_member(object, *name, value.clone(), arg.loc),
                    }
                }
                _ => self.initialise_member(member, object, vec![arg.clone()], arg.loc),
            }
        }
    }

    fn initialise_member(&mut self, member: &'a Variable, object: &Place, args: Vec<Arg<'a>>, loc: Loc) {
        let ty = self.ty(&member.ty);
        let value = match (&member.ty.kind, &args[..]) {
            (TypeKind::Reference(_), [Arg { operand: Operand::Place(place), .. }]) => {
                Value::Reference(self.viewed_as(place.clone(), &ty))
            }
            // A braced list has read its elements, although a reference reads nothing.
            (TypeKind::Reference(_), [Arg { operand: Operand::Value(Value::Scalar(loaded)), .. }])
                if let (Op::Load(address), Some(kernel)) = (self.terms[*loaded].op, &mut self.kernel) =>
            {
                let since = kernel.syncs.last().map_or(0, |sync| sync.position);
                let read = kernel.accesses[since..].iter().rposition(|access| access.address == address);
                if let Some(read) = read {
                    kernel.accesses.remove(since + read);
                }
                Value::Reference(Place::Memory(address))
            }
            (_, [only]) if self.is_made_from(&ty, only) => self.construct(&ty, args, loc),
            // A copy of a library object is that object.
            (_, [only])
                if matches!(ty, Ty::Array(..)) || matches!(ty, Ty::Library(name, _) if name != "atomic_ref") =>
            {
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
            let member = object.part(Key::Field(name));
            // Members are known by name, so a base's reference to its heir's member of that name already is that member.
            if !matches!(&value, Value::Reference(Place::Private(target)) if target.cell == member.cell && target.keys().starts_with(member.keys()))
            {
                self.write(&Place::Private(member), value, loc);
            }
        }
    }

    /// A constructor's `: member(args), Base(args)`.
    pub(super) fn run_initializers(&mut self, constructor: &'a ast::Function) {
        if self.is_exact() {
            return self.exact_initializers(constructor);
        }
        let (Some(class), Some(object)) = (self.context.class.clone(), self.context.this.clone()) else { return };
        for (name, exprs) in &constructor.initializers {
            let args = self.args(exprs);
            let loc = exprs.last().map_or(name.loc, |last| name.loc.to(last.loc));
            if let [Entity::Variable(member, _), ..] = self.program.index.declared(class.scope, name.unqualified()) {
                self.initialise_member(member, &object, args, loc);
            } else if let Some(Ty::Class(base)) = self.base_named(&class, name) {
                self.initialise(&base, &object, args, loc);
            }
        }
    }

    /// Inside a class, a base's name also stands for that base's constructors.
    fn base_named(&mut self, class: &Rc<ClassType<'a>>, name: &'a ast::Path) -> Option<Ty<'a>> {
        match class.class.bases.iter().position(|base| base.unqualified() == name.unqualified()) {
            Some(position) => self.base_types(class).get(position).cloned(),
            None => Some(self.named_type(name)),
        }
    }

    /// The SYCL group or item that an object is, if its class derives from one; otherwise the value itself.
    pub(super) fn as_library_base(&mut self, value: Value<'a>, loc: Loc) -> Value<'a> {
        let Some(class) = value.class().filter(|class| !class.class.bases.is_empty()).cloned() else { return value };
        let handle = self
            .base_types(&class)
            .iter()
            .filter(|base| matches!(base, Ty::Library(..)))
            .find_map(|base| Some(self.unknown(base, loc)).filter(|object| matches!(object, Value::Handle(_))));
        handle.unwrap_or(value)
    }

    /// Runs a destructor that holds a collective. Whoever declares the object runs it, so it is run here.
    pub(super) fn destroy(&mut self, object: &Operand<'a>, variable: &'a Variable) {
        let loc = variable.name.loc;
        let held = if self.on_device() && matches!(variable.ty.kind, TypeKind::Named(_)) {
            self.peek(object, loc)
        } else {
            Value::Undefined
        };
        let Program { index, survey, .. } = self.program;
        let Some((class, name)) = held.class().and_then(|class| Some((class, index.destructor(class.scope)?))) else {
            return;
        };
        let mut bodies = functions(index.declared(class.scope, name)).filter_map(|(function, _)| survey.body(function));
        if bodies.any(|body| body.synchronises) {
            self.call_member(&held.clone().into(), &held, (name, &[]), Vec::new(), loc);
        }
    }
}
