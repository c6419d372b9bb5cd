//! From a name or a written type to what it stands for.

use std::rc::Rc;

use super::evaluator::{Instance, Local, Type, Values};
use super::paths::Found;
use super::prelude::*;
use super::{
    ClassType, Context, Entities, Entity, Evaluator, External, Precision, ScopeId, Substitution, Ty, Value, View,
};
use crate::api::{self, torch, types};
use crate::limits::MOST_BASES;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{self, Alias, ExprKind, Item, Path, Segment, TemplateArg, TemplateParam, TypeKind, Variable};
use crate::syntax::visit::{self, Visit};

pub enum Meaning<'a, V: Value<'a>> {
    Known(V::Local),
    /// With the template arguments of its last segment, or of the class that it is a member of.
    External(Rc<External>, Vec<V>),
}

/// What a class declares under a name, and that class.
pub type Member<'a, V> = (Entities<'a>, Rc<ClassType<'a, V>>);

/// The name that a template argument consists of, if it is only a name.
pub fn bare_path(arg: &TemplateArg) -> Option<&Path> {
    match arg {
        TemplateArg::Type(ast::Type { kind: TypeKind::Named(path), .. }) => Some(path),
        TemplateArg::Expr(expr) if let ExprKind::Name(path) = &expr.kind => Some(path),
        _ => None,
    }
}

impl<'a, E: Evaluator<'a>> Names<'a> for E {}

pub trait Names<'a>: Evaluator<'a> {
    fn ty(&mut self, ty: &'a ast::Type) -> Type<'a, Self> {
        match &ty.kind {
            TypeKind::Void => Ty::Void,
            TypeKind::Auto => Ty::Auto,
            TypeKind::Bool => Ty::Bool,
            &TypeKind::Int { bits, signed } => Ty::Int { bits, signed },
            TypeKind::Float => Ty::Float(Precision::Single),
            TypeKind::Double => Ty::Float(Precision::Double),
            TypeKind::Pointer(target) => {
                Ty::Pointer { target: Rc::new(self.ty(target)), is_volatile: target.is_volatile }
            }
            TypeKind::Reference(target) => self.ty(target),
            TypeKind::Array(element, length) => {
                let (element, length) = (self.ty(element), length.as_deref().and_then(|it| self.constants(it).pop()));
                match length.as_ref().map(Value::view) {
                    Some(View::Number(length)) => Ty::Array(Rc::new(element), Some(length)),
                    Some(View::Type(&Ty::Param(length))) => Ty::DependentArray(Rc::new(element), length),
                    _ => Ty::Array(Rc::new(element), None),
                }
            }
            TypeKind::Named(path) => self.named_type(path),
            TypeKind::Decltype(expr) => self.decltype(expr),
            TypeKind::Other => Ty::Unknown,
        }
    }

    fn named_type(&mut self, path: &'a Path) -> Type<'a, Self> {
        match self.meaning(path) {
            Meaning::Known(local) => {
                Self::Value::of_local(&local).and_then(Value::as_type).cloned().unwrap_or(Ty::Unknown)
            }
            Meaning::External(name, args) => self.library_type(name.last(), args, path.loc),
        }
    }

    fn template_args(&mut self, segment: &'a Segment) -> Vec<Self::Value> {
        let Some(args) = &segment.args else { return Vec::new() };
        let mut values = Vec::with_capacity(args.len());
        args.iter().for_each(|arg| values.extend(self.template_arg(arg)));
        values
    }

    /// Several values, or none, for the expansion of a pack.
    fn template_arg(&mut self, arg: &'a TemplateArg) -> Values<Self::Value> {
        let value = match (bare_path(arg), arg) {
            (Some(path), _) => match self.meaning(path) {
                Meaning::Known(local) => self.held(local, path.loc),
                // It may be a type or a constant; as a number, such a type is the unknown of that name.
                Meaning::External(name, args) => Value::of_type(self.library_type(name.last(), args, path.loc)),
            },
            (None, TemplateArg::Type(ty)) => Value::of_type(self.ty(ty)),
            (None, TemplateArg::Expr(expr)) => return self.constants(expr),
        };
        if let View::Pack(elements) = value.view() { elements.into() } else { Values::from([value]) }
    }

    #[inline]
    fn meaning(&mut self, path: &'a Path) -> Meaning<'a, Self::Value> {
        // Most names are a variable's, and to look further takes a large frame.
        if let ([Segment { ident, args: None }], false) = (&path.segments[..], path.global)
            && self.context().env.search_cost() == 0
            && let Some(bound) = self.context().env.get(ident.name)
        {
            return Meaning::Known(bound.clone());
        }
        self.search(path)
    }

    #[inline(never)]
    fn search(&mut self, path: &'a Path) -> Meaning<'a, Self::Value> {
        let loc = path.loc;
        let local = if path.global { None } else { local_name(self, &path.segments[0], loc) };
        // Before `::`, a variable hides no namespace or class ([basic.lookup.qual]).
        let is_type =
            |local: &Local<'a, Self>| Self::Value::of_local(local).is_some_and(|value| value.as_type().is_some());
        let (found, position) = match local.filter(|local| path.segments.len() == 1 || is_type(local)) {
            Some(found) => (found, 0),
            None => match find(self, path) {
                Found::Project(entities, at) => {
                    let found = declared(self, &entities, &path.segments[at], None, loc);
                    let is_unknown =
                        matches!(Self::Value::of_local(&found).and_then(Value::as_type), Some(Ty::Unknown));
                    match is_unknown.then(|| self.index().specialised(&entities, &path.segments[at..])).flatten() {
                        Some(name) => return external(self, Rc::new(name), path),
                        None => (found, at),
                    }
                }
                Found::External(name) => return external(self, name, path),
            },
        };
        self.members_of(found, &path.segments[position + 1..], loc)
    }

    /// What `owner::a::b` stands for.
    fn members_of(&mut self, mut found: Local<'a, Self>, rest: &'a [Segment], loc: Loc) -> Meaning<'a, Self::Value> {
        for segment in rest {
            let owner = Self::Value::of_local(&found).and_then(Value::as_type).cloned().unwrap_or(Ty::Unknown);
            found = self.qualified(&owner, segment, loc);
        }
        Meaning::Known(found)
    }

    /// Whether a type satisfies the concept that stands for `typename` before a template parameter.
    fn models(&mut self, concept: &'a Path, ty: &Self::Value) -> Option<bool> {
        let args = [vec![ty.clone()], self.template_args(concept.last())].concat();
        let value = match find(self, concept) {
            Found::Project(entities, _) => {
                let local = self.entity(&entities, args, None, concept.loc);
                self.held(local, concept.loc)
            }
            Found::External(name) => self.library_constant(&name.last(), &args, concept.loc)?,
        };
        self.truth(&value)
    }

    /// What `owner::segment` stands for.
    fn qualified(&mut self, owner: &Type<'a, Self>, segment: &'a Segment, loc: Loc) -> Local<'a, Self> {
        let name = segment.ident.name;
        let mut outcome = if owner.is_number() || matches!(owner, Ty::Pointer { .. }) {
            Substitution::Failed
        } else {
            Substitution::Doubtful
        };
        match owner {
            Ty::Class(class) if let Some((entities, class)) = self.find_member(class, name) => {
                return declared(self, &entities, segment, Some(class), loc);
            }
            Ty::Class(class) => match self.library_bases(class).into_iter().next() {
                Some(base) => return self.qualified(&base, segment, loc),
                None => outcome = Substitution::Failed,
            },
            &Ty::Enum(scope) if let entities @ [_, ..] = self.index().declared(scope, name) => {
                return self.entity(&Entities::new(entities), Vec::new(), None, loc);
            }
            Ty::Library(class, args) if let Some(member) = self.library_member(class, args, &name, loc) => {
                return member.into();
            }
            _ => {}
        }
        self.note_substitution(outcome);
        // A library's enumerator is the same under any alias of its type.
        let owner = match owner {
            Ty::Library(_, args) if args.is_empty() => Some(0),
            _ => None,
        };
        Self::Value::of_number(self.unseen(owner.map(|owner| (owner, name)), loc)).into()
    }

    /// A member of a class or of its bases, with the class that declares it.
    fn find_member(&mut self, class: &Instance<'a, Self>, name: Symbol) -> Option<Member<'a, Self::Value>> {
        let key = (Rc::as_ptr(class), name);
        if let Some(known) = self.memo().members.get(&key) {
            return known.clone();
        }
        // A class can be its own base in code that does not compile.
        self.memo().members.extend((!class.class.bases.is_empty()).then_some((key, None)));
        let own = self.index().declared(class.scope, name);
        let brings_in = |member: &Item| matches!(member, Item::Using(path) if path.unqualified() == name);
        let inherits = !class.class.bases.is_empty() && (own.is_empty() || class.class.members.iter().any(brings_in));
        let bases = inherits.then(|| self.base_types(class));
        let inherited = bases.as_deref().unwrap_or_default().iter().find_map(|base| {
            let Ty::Class(base) = base else { return None };
            self.within(Context::at(base.scope), |this| this.find_member(base, name))
        });
        let found = match inherited {
            _ if own.is_empty() => inherited,
            Some((more, _)) => Some((Entities::new(&[own, &more].concat()), Rc::clone(class))),
            None => Some((Entities::new(own), Rc::clone(class))),
        };
        self.memo().members.insert(key, found.clone());
        found
    }

    fn base_types(&mut self, class: &Instance<'a, Self>) -> Rc<[Type<'a, Self>]> {
        if let Some(known) = self.memo().bases.get(&Rc::as_ptr(class)) {
            return Rc::clone(known);
        }
        if !class.class.bases.is_empty() && !self.may_spend(1) {
            return Rc::new([Ty::Unknown]);
        }
        self.memo().bases.insert(Rc::as_ptr(class), Rc::new([]));
        let outside = self.index().ancestors(class.scope).nth(1).unwrap_or(class.scope);
        let context = Context { env: class.env.clone(), ..Context::at(outside) };
        let resolve = |this: &mut Self| class.class.bases.iter().map(|base| this.named_type(base)).collect();
        let (bases, _): (Rc<[_]>, _) = self.substituting(|this| this.within(context, resolve));
        self.memo().bases.insert(Rc::as_ptr(class), Rc::clone(&bases));
        bases
    }

    /// A class and all that it derives from, nearest first.
    fn ancestry(&mut self, class: &Instance<'a, Self>) -> Vec<Type<'a, Self>> {
        let mut found = vec![Ty::Class(Rc::clone(class))];
        for next in 0..MOST_BASES {
            match found.get(next).cloned() {
                Some(Ty::Class(class)) => found.extend(self.base_types(&class).iter().cloned()),
                Some(_) => {}
                None => return found,
            }
        }
        found.push(Ty::Unknown);
        found
    }

    /// The bases whose members are out of sight.
    fn library_bases(&mut self, class: &Instance<'a, Self>) -> Vec<Type<'a, Self>> {
        self.ancestry(class).into_iter().filter(|base| !matches!(base, Ty::Class(_))).collect()
    }

    /// `object.member`, when the member belongs to the class and not to the object.
    fn static_member(&mut self, class: &Instance<'a, Self>, member: &'a Segment, loc: Loc) -> Option<Local<'a, Self>> {
        let (entities, owner) = self.find_member(class, member.ident.name)?;
        let is_static =
            matches!(entities[0], Entity::Variable(Variable { is_static: true, .. }, _) | Entity::Enumerator(..));
        is_static.then(|| declared(self, &entities, member, Some(owner), loc))
    }

    fn member_type(&mut self, class: &Instance<'a, Self>, name: Symbol) -> Type<'a, Self> {
        let key = (Rc::as_ptr(class), name);
        if let Some(known) = self.memo().member_types.get(&key) {
            return known.clone();
        }
        let ty = match self.find_member(class, name) {
            Some((entities, owner)) if let Entity::Variable(member, _) = entities[0] => {
                self.substituting(|this| this.within(Context::inside(&owner), |this| this.ty(&member.ty))).0
            }
            _ => Ty::Unknown,
        };
        self.memo().member_types.insert(key, ty.clone());
        ty
    }

    /// In `typedef Scan<int> Scan;`, the first name is the one outside.
    fn aliased(&mut self, alias: &'a Alias) -> Type<'a, Self> {
        let (name, here) = (alias.name.name, self.context().scope);
        let path = match &alias.ty.kind {
            TypeKind::Named(path) if !path.global && path.segments[0].ident.name == name => path,
            _ => return self.ty(&alias.ty),
        };
        let index = self.index();
        let declares = |scope: &ScopeId| matches!(index.declared(*scope, name), [Entity::Alias(..), ..]);
        let Some(outside) = index.ancestors(here).skip_while(|scope| !declares(scope)).nth(1) else {
            return Ty::Unknown;
        };
        match (&path.segments[..], index.visible(outside, name)) {
            ([only], entities) if matches!(entities[..], [Entity::Class(..), ..]) => {
                let args = self.template_args(only);
                self.within(Context::at(outside), |this| this.choose_class(entities, args))
            }
            _ => Ty::Unknown,
        }
    }

    /// The context of a declaration. One in a function or a class sees the template arguments in force.
    fn home(&mut self, scope: ScopeId, class: Option<&Instance<'a, Self>>) -> Context<'a, Self::Value> {
        if let Some(class) = class {
            return Context::inside(class);
        }
        let index = self.index();
        let mut outer = index.ancestors(scope).skip(usize::from(index.class(scope).is_some()));
        let is_nested = outer.any(|outer| !index.is_namespace(outer));
        drop(outer);
        if is_nested { Context { scope, this: None, ..self.context().clone() } } else { Context::at(scope) }
    }
}

fn find<'a, E: Evaluator<'a>>(evaluator: &mut E, path: &'a Path) -> Found<'a> {
    let (index, scope, models) = (evaluator.index(), evaluator.context().scope, evaluator.model_scope());
    evaluator.paths().find(index, scope, path, models)
}

/// The standard trait that a path goes through, as in `std::is_same<A, B>::value`, and its position.
fn external_owner<'a, E: Evaluator<'a>>(evaluator: &mut E, path: &'a Path) -> Option<(Type<'a, E>, usize)> {
    let owners = &path.segments[..path.segments.len() - 1];
    let at = owners.iter().position(|segment| types::is_trait(&segment.ident.name))?;
    let args = evaluator.template_args(&owners[at]);
    Some((evaluator.library_type(owners[at].ident.name, args, path.loc), at))
}

fn external<'a, E: Evaluator<'a>>(evaluator: &mut E, name: Rc<External>, path: &'a Path) -> Meaning<'a, E::Value> {
    if let Some((owner, at)) = external_owner(evaluator, path) {
        return evaluator.members_of(E::Value::of_type(owner).into(), &path.segments[at + 1..], path.loc);
    }
    let owner = name.path.iter().rev().nth(1).map(|owner| owner.as_str());
    if let Some(number) = torch::element_number(owner, &name.last()) {
        return Meaning::Known(E::Value::of_number(evaluator.number(number, &Ty::INT, path.loc)).into());
    }
    let args = match &path.segments[..] {
        [.., owner, Segment { args: None, .. }] if owner.ident.name == "numeric_limits" => {
            evaluator.template_args(owner)
        }
        _ => evaluator.template_args(path.last()),
    };
    match evaluator.library_constant(&name.last(), &args, path.loc) {
        Some(constant) => Meaning::Known(constant.into()),
        None => Meaning::External(name, args),
    }
}

/// A local variable, a template parameter, or a member of the class that is being run.
fn local_name<'a, E: Evaluator<'a>>(evaluator: &mut E, segment: &'a Segment, loc: Loc) -> Option<Local<'a, E>> {
    let (name, cost) = (segment.ident.name, evaluator.context().env.search_cost());
    if cost > 0 {
        evaluator.may_spend(cost);
    }
    if let Some(bound) = evaluator.context().env.get(name).cloned() {
        // A template's parameter that is itself a template takes arguments.
        return Some(match E::Value::of_local(&bound).and_then(Value::as_type).filter(|_| segment.args.is_some()) {
            Some(Ty::Class(class)) => {
                let index = evaluator.index();
                let outside = index.ancestors(class.primary).nth(1)?;
                let entities = Some(index.declared(outside, class.name())).filter(|found| !found.is_empty())?;
                declared(evaluator, &Entities::new(entities), segment, None, loc)
            }
            Some(&Ty::Library(template, _)) => {
                let args = evaluator.template_args(segment);
                E::Value::of_type(evaluator.library_type(template, args, loc)).into()
            }
            _ => bound,
        });
    }
    if let Some([operand]) = segment.args.as_deref()
        && name == "decltype"
    {
        let ty = match operand {
            TemplateArg::Expr(expr) => evaluator.decltype(expr),
            TemplateArg::Type(_) => Ty::Unknown,
        };
        return Some(E::Value::of_type(ty).into());
    }
    let class = evaluator.context().class.clone()?;
    if class.name() == name {
        return segment.args.is_none().then(|| E::Value::of_type(Ty::Class(class)).into());
    }
    let (entities, owner) = evaluator.find_member(&class, name)?;
    Some(declared(evaluator, &entities, segment, Some(owner), loc))
}

/// What a declared name means. Each constant and type of a class is worked out once for that instance of it.
fn declared<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    entities: &Entities<'a>,
    segment: &'a Segment,
    class: Option<Instance<'a, E>>,
    loc: Loc,
) -> Local<'a, E> {
    let is_fixed = matches!(
        entities[..],
        [Entity::Alias(..)
            | Entity::Enumerator(..)
            | Entity::Class(..)
            | Entity::Variable(Variable { is_static: true, .. }, _)]
    );
    let key =
        class.as_ref().filter(|_| is_fixed && segment.args.is_none()).map(|it| (Rc::as_ptr(it), segment.ident.name));
    let Some(key) = key else { return evaluate(evaluator, entities, segment, class, loc) };
    let (found, outcome) = match evaluator.memo().statics.get(&key) {
        Some(known) => known.clone(),
        None => {
            let found = evaluator.substituting(|this| evaluate(this, entities, segment, class, loc));
            evaluator.memo().statics.insert(key, found.clone());
            found
        }
    };
    evaluator.note_substitution(outcome);
    found
}

fn evaluate<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    entities: &Entities<'a>,
    segment: &'a Segment,
    class: Option<Instance<'a, E>>,
    loc: Loc,
) -> Local<'a, E> {
    // A function or a variable hides a class of its name.
    let is_value =
        |entity: &Entity| matches!(entity, Entity::Function(..) | Entity::Variable(..) | Entity::Enumerator(..));
    let has_values = entities.iter().any(is_value);
    if !has_values && !evaluator.may_spend(1) {
        return E::Value::of_type(Ty::Unknown).into();
    }
    let args = evaluator.template_args(segment);
    if has_values {
        return evaluator.entity(entities, args, class, loc);
    }
    let definition = entities.iter().find(|entity| matches!(entity, Entity::Class(..) | Entity::Enum(_)));
    let ty = match *definition.unwrap_or(&entities[0]) {
        Entity::Alias(alias, scope) => substituted(evaluator, (alias, scope), args, class.as_ref(), loc),
        // A project's copy of dpct's `dim3` converts to a range through an operator, so the model stands in.
        Entity::Class(_, scope) if segment.ident.name == "dim3" && is_in_library(evaluator, scope) => {
            Ty::library("dim3", [])
        }
        // With no arguments, the name stands for the template itself, or a constructor deduces them.
        Entity::Class(template, scope)
            if segment.args.is_none()
                && !template.template.is_empty()
                && (entities.len() > 1 || template.template.iter().any(|it| overrides_default(template, it))) =>
        {
            let (home, chosen) = (evaluator.home(scope, class.as_ref()), |it: &_| overrides_default(template, it));
            Ty::Class(evaluator.within(home, |this| this.instantiate(template, scope, chosen)))
        }
        Entity::Class(_, scope) => {
            let home = evaluator.home(scope, class.as_ref());
            evaluator.within(home, |this| this.choose_class(entities, args))
        }
        Entity::Enum(scope) => Ty::Enum(scope),
        _ => Ty::Unknown,
    };
    E::Value::of_type(ty).into()
}

/// Whether a constructor's arguments decide a class's parameter that has a default ([over.match.class.deduct]).
fn overrides_default(class: &ast::Class, param: &TemplateParam) -> bool {
    struct Mention(Symbol, bool);
    impl<'a> Visit<'a> for Mention {
        fn path(&mut self, path: &'a Path) {
            self.1 |= path.single() == Some(self.0);
            visit::walk_path(self, path);
        }
    }
    let Some(name) = param.name.filter(|_| param.default.is_some()) else { return false };
    let mut mention = Mention(name.name, false);
    for member in &class.members {
        if let Item::Function(method) = member
            && method.name.unqualified() == class.name.unqualified()
        {
            method.params.iter().for_each(|param| mention.ty(&param.ty));
        }
    }
    mention.1
}

/// The type of an alias with these arguments. Unless it sees a function's variables, that is worked out once.
fn substituted<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    (alias, scope): (&'a Alias, ScopeId),
    args: Vec<E::Value>,
    class: Option<&Instance<'a, E>>,
    loc: Loc,
) -> Type<'a, E> {
    let key = ((std::ptr::from_ref(alias), evaluator.key(&args)), class.map(Rc::as_ptr));
    let (ty, outcome) = match evaluator.memo().aliases.get(&key) {
        Some((ty, outcome, _)) => (ty.clone(), *outcome),
        None => {
            let home = evaluator.home(scope, class);
            let (ty, outcome) = evaluator.substituting(|this| {
                this.within(home, |this| {
                    this.bind_template(&alias.template, &args, loc);
                    this.aliased(alias)
                })
            });
            let is_fixed =
                class.is_some() || evaluator.index().ancestors(scope).all(|it| evaluator.index().is_namespace(it));
            if is_fixed && evaluator.may_spend(0) {
                evaluator.memo().aliases.insert(key, (ty.clone(), outcome, args));
            }
            (ty, outcome)
        }
    };
    evaluator.note_substitution(outcome);
    ty
}

fn is_in_library<'a>(evaluator: &impl Evaluator<'a>, scope: ScopeId) -> bool {
    evaluator.index().namespace_path(scope).first().is_some_and(|outer| api::is_sycl_namespace(outer))
}
