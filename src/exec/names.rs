//! From a name to what it stands for: a variable, a constant, functions or a type.

use std::rc::Rc;

use super::Interpreter;
use super::value::{ClassType, Context, Handle, Operand, Overloads, Place, Ty, Value};
use crate::inventory::is_sycl;
use crate::ir::kernel::Pin;
use crate::ir::term::{Deps, PathId};
use crate::sema::{Entity, External, Resolution, ScopeId};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{BinaryOp, Enum, ExprKind, Function, Init, Path, Segment, TypeKind, Variable};

pub enum Meaning<'a> {
    Known(Operand<'a>),
    /// With the template arguments of its last segment.
    External(External, Vec<Value<'a>>),
}

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn name(&mut self, path: &'a Path) -> Operand<'a> {
        let (name, args) = match self.meaning(path) {
            Meaning::Known(operand) => return operand,
            Meaning::External(name, args) => (name, args),
        };
        match (name.last().as_str(), &args[..]) {
            ("sub_group_size", [size]) if is_sycl(&name) => {
                Handle::Properties(Pin { size: self.scalar(size, path.loc), loc: Some(path.loc) }).into()
            }
            ("work_group_size", [_, ..]) if is_sycl(&name) => {
                let sizes = [0, 1, 2].map(|position| args.get(position).map(|size| self.scalar(size, path.loc)));
                Handle::WorkGroupSize(sizes, path.loc).into()
            }
            ("kernel_function", [kernel]) => kernel.clone().into(),
            ("cin" | "cout" | "cerr", []) => Handle::Stream.into(),
            ("is_same_v", [a, b]) if let Some(same) = self.same_argument(a, b) => {
                self.terms.int(same.into(), path.loc).into()
            }
            ("value", [])
                if let [.., test, _] = &path.segments[..]
                    && test.ident.name == "is_same"
                    && let [a, b] = &self.template_args(test)[..]
                    && let Some(same) = self.same_argument(a, b) =>
            {
                self.terms.int(same.into(), path.loc).into()
            }
            _ if path.segments.iter().any(|segment| segment.args.is_some()) => {
                self.terms.unseen(self.terms.count(), path.loc).into()
            }
            _ => self.terms.unseen_named(name.last(), path.loc).into(),
        }
    }

    pub(super) fn meaning(&mut self, path: &'a Path) -> Meaning<'a> {
        let (first, loc) = (&path.segments[0], path.loc);
        let local = if path.global { None } else { self.local_name(first, loc) };
        let (mut found, position) = match local {
            Some(found) => (found, 0),
            None => match self.program.index.lookup(self.context.scope, path) {
                Resolution::External(name) => return Meaning::External(name, self.template_args(path.last())),
                Resolution::Project { entities, segment } => {
                    let rest = &path.segments[segment..];
                    if let (Entity::Enum(scope), [_, enumerator]) = (entities[0], rest) {
                        let entities = self.program.index.members(scope, enumerator.ident.name);
                        return Meaning::Known(self.entity(&entities, enumerator, None, loc));
                    }
                    (self.entity(&entities, &rest[0], None, loc), segment)
                }
            },
        };
        for segment in &path.segments[position + 1..] {
            let member = match &found {
                Operand::Value(Value::Type(Ty::Class(class))) => self.find_member(class, segment.ident.name),
                _ => None,
            };
            let Some((entities, class)) = member else {
                return Meaning::Known(self.terms.unseen(self.terms.count(), loc).into());
            };
            found = self.entity(&entities, segment, Some(class), loc);
        }
        Meaning::Known(found)
    }

    /// A local variable, a template parameter, or a member of the class that is being run.
    fn local_name(&mut self, segment: &'a Segment, loc: Loc) -> Option<Operand<'a>> {
        let name = segment.ident.name;
        self.spent += self.context.env.search_cost();
        if let Some(bound) = self.context.env.get(name) {
            return Some(bound.clone());
        }
        let class = self.context.class.clone()?;
        if class.class.name.last().ident.name == name {
            return segment.args.is_none().then(|| Value::Type(Ty::Class(class)).into());
        }
        let (entities, owner) = self.find_member(&class, name)?;
        Some(self.entity(&entities, segment, Some(owner), loc))
    }

    /// A member of a class or of its bases, with the class that declares it.
    pub(super) fn find_member(
        &mut self,
        class: &Rc<ClassType<'a>>,
        name: Symbol,
    ) -> Option<(Vec<Entity<'a>>, Rc<ClassType<'a>>)> {
        let declared = self.program.index.declared(class.scope, name);
        if !declared.is_empty() {
            return Some((declared.to_vec(), Rc::clone(class)));
        }
        self.depth += 32;
        let found = self
            .base_types(class)
            .iter()
            .find_map(|base| if let Ty::Class(base) = base { self.find_member(base, name) } else { None });
        self.depth -= 32;
        found
    }

    pub(super) fn base_types(&mut self, class: &Rc<ClassType<'a>>) -> Vec<Ty<'a>> {
        if class.class.bases.is_empty() || self.too_deep() {
            return Vec::new();
        }
        let outside = self.program.index.ancestors(class.scope).nth(1).unwrap_or(class.scope);
        let context = Context { env: class.env.clone(), ..Context::at(outside) };
        self.within(context, |this| class.class.bases.iter().map(|base| this.named_type(base)).collect())
    }

    /// `object.member`, when the member belongs to the class and not to the object.
    pub(super) fn static_member(
        &mut self,
        class: &Rc<ClassType<'a>>,
        member: &'a Segment,
        loc: Loc,
    ) -> Option<Operand<'a>> {
        let (entities, owner) = self.find_member(class, member.ident.name)?;
        let is_static =
            matches!(entities[0], Entity::Variable(Variable { is_static: true, .. }, _) | Entity::Enumerator(..));
        is_static.then(|| self.entity(&entities, member, Some(owner), loc))
    }

    pub(super) fn member_type(&mut self, class: &Rc<ClassType<'a>>, name: Symbol) -> Ty<'a> {
        match self.find_member(class, name) {
            Some((entities, owner)) if let Entity::Variable(member, _) = entities[0] => {
                self.within(Context::inside(&owner), |this| this.ty(&member.ty))
            }
            _ => Ty::Unknown,
        }
    }

    /// What a name means, with each constant and type of a class worked out once for that instance of it.
    fn entity(
        &mut self,
        entities: &[Entity<'a>],
        segment: &'a Segment,
        class: Option<Rc<ClassType<'a>>>,
        loc: Loc,
    ) -> Operand<'a> {
        let is_fixed = matches!(
            entities,
            [Entity::Alias(..)
                | Entity::Enumerator(..)
                | Entity::Class(..)
                | Entity::Variable(Variable { is_static: true, .. }, _)]
        );
        let Some(owner) = class.clone().filter(|_| is_fixed && segment.args.is_none()) else {
            return self.evaluate_entity(entities, segment, class, loc);
        };
        let key = (Rc::as_ptr(&owner), segment.ident.name);
        if let Some((_, known)) = self.members.get(&key) {
            return known.clone();
        }
        let found = self.evaluate_entity(entities, segment, class, loc);
        self.members.insert(key, (owner, found.clone()));
        found
    }

    fn evaluate_entity(
        &mut self,
        entities: &[Entity<'a>],
        segment: &'a Segment,
        class: Option<Rc<ClassType<'a>>>,
        loc: Loc,
    ) -> Operand<'a> {
        // A constant that is given up on is only unknown, but a function may hold a collective.
        let is_code = matches!(entities, [Entity::Function(..), ..]);
        if entities.is_empty() || if is_code { self.gives_up(loc) } else { self.too_deep() } {
            return self.terms.fresh(&[], loc).into();
        }
        self.spent += 1;
        let args = self.template_args(segment);
        let home = |this: &Self, scope| match &class {
            Some(class) => Context::inside(class),
            None => this.context_of(scope),
        };
        let candidates = functions(entities);
        if !candidates.is_empty() {
            let this = class.as_ref().and(self.context.this.clone());
            return Value::Functions(Rc::new(Overloads { candidates, template_args: args, class, this })).into();
        }
        let initialised =
            entities.iter().find(|entity| matches!(entity, Entity::Variable(Variable { init: Some(_), .. }, _)));
        let a_class = entities.iter().find(|entity| matches!(entity, Entity::Class(..)));
        match *initialised.or(a_class).unwrap_or(&entities[0]) {
            Entity::Variable(member, _) if class.is_some() && !member.is_static => match self.context.this.clone() {
                Some(this) => self.field(Operand::Place(this), member.name.name, loc),
                None => self.terms.fresh(&[], loc).into(),
            },
            // A variable template that is specialised has a value for each case.
            Entity::Variable(variable, _) if !variable.template.is_empty() && entities.len() > 1 => {
                self.terms.fresh(&[], loc).into()
            }
            Entity::Variable(variable, scope) => self.global(variable, home(self, scope), &args, loc),
            Entity::Enumerator(definition, position, scope) => {
                let context = Context { scope, ..home(self, scope) };
                self.within(context, |this| this.enumerator(definition, position))
            }
            Entity::Alias(alias, scope) => self.within(home(self, scope), |this| {
                this.bind_template(&alias.template, &args, loc);
                Value::Type(this.aliased(alias)).into()
            }),
            Entity::Class(_, scope) => {
                let outer = home(self, scope);
                Value::Type(self.within(outer, |this| this.choose_class(entities, args))).into()
            }
            Entity::Enum(_) => Value::Type(Ty::Int { bits: 64, signed: true }).into(),
            Entity::Namespace(_) | Entity::Function(..) => self.terms.fresh(&[], loc).into(),
        }
    }

    /// What is declared in a function or a class sees the template arguments in force; the rest sees none.
    fn context_of(&self, scope: ScopeId) -> Context<'a> {
        let index = self.program.index;
        let is_nested = index
            .ancestors(scope)
            .skip(usize::from(index.class(scope).is_some()))
            .any(|outer| !index.is_namespace(outer));
        if is_nested { Context { scope, this: None, ..self.context.clone() } } else { Context::at(scope) }
    }

    fn enumerator(&mut self, definition: &'a Enum, position: usize) -> Operand<'a> {
        let name = definition.variants[position].0;
        let explicit = definition.variants[..=position].iter().rposition(|(_, value)| value.is_some());
        let steps = self.terms.int((position - explicit.unwrap_or(0)) as i64, name.loc);
        let value = match explicit.and_then(|at| Some((at, definition.variants[at].1.as_ref()?))) {
            Some((at, value)) if at == position => self.term(value),
            Some((_, start)) => {
                let start = self.term(start);
                self.terms.binary(BinaryOp::Add, start, steps, name.loc)
            }
            None => steps,
        };
        self.terms.name(value, name);
        value.into()
    }

    /// A variable of a namespace, or a static member. Only a constant is trusted to keep its first value.
    fn global(&mut self, variable: &'a Variable, home: Context<'a>, args: &[Value<'a>], loc: Loc) -> Operand<'a> {
        let origin = std::ptr::from_ref(variable).cast();
        let is_shared = variable.template.is_empty() && self.program.index.is_namespace(home.scope);
        if let Some(known) = self.globals.get(&origin).filter(|_| is_shared) {
            return known.clone();
        }
        let is_lambda = matches!(&variable.init, Some(Init::Value(init)) if matches!(init.kind, ExprKind::Lambda(_)));
        let is_const =
            variable.ty.is_const || matches!(&variable.ty.kind, TypeKind::Array(element, _) if element.is_const);
        let is_constant = is_const && variable.init.is_some();
        let (path, kernel) = (std::mem::replace(&mut self.path, PathId::ROOT), self.kernel.take());
        let (spent, escapes) = (self.spent, self.escapes.len());
        // The host's limit is lower, and must not cut short a constant that a long kernel reads.
        let head_start = if kernel.is_some() { spent } else { 0 };
        self.spent -= head_start;
        let place = self.within(home, |this| {
            this.bind_template(&variable.template, args, loc);
            let ty = this.ty(&variable.ty);
            let value = if is_constant || is_lambda {
                this.initial_value(variable, &ty)
            } else {
                let name = variable.name;
                let deps = if this.program.survey.asks_device(|body| body.mentions(name.name)) {
                    Deps::DEVICE
                } else {
                    Deps::empty()
                };
                let unknown = this.terms.marked(name.name, deps, name.loc);
                this.note_global(variable, &ty, unknown);
                let unknown = Value::Scalar(unknown);
                if matches!(ty, Ty::Array(..)) { unknown } else { this.convert(unknown, &ty, loc) }
            };
            this.allocate(origin, Some(variable.name), ty, value)
        });
        self.escapes.truncate(escapes);
        (self.path, self.kernel, self.spent) = (path, kernel, self.spent + head_start);
        let operand = Operand::Place(Place::Private(place));
        self.globals.insert(origin, operand.clone());
        operand
    }
}

pub fn functions<'a>(entities: &[Entity<'a>]) -> Vec<(&'a Function, ScopeId)> {
    let function = |entity: &Entity<'a>| {
        if let Entity::Function(function, scope) = *entity { Some((function, scope)) } else { None }
    };
    entities.iter().filter_map(function).collect()
}
