//! Light types and template arguments: enough to find a class's members and to round as C++ does.

use std::rc::Rc;

use super::Interpreter;
use super::names::Meaning;
use super::value::{Arg, ClassType, Context, Operand, Ty, Value};
use crate::api::api;
use crate::api::memory::VECTOR_UNIT;
use crate::ir::term::Term;
use crate::sema::{Entity, ScopeId};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Alias, Class, ExprKind, Path, Segment, TemplateArg, TemplateParam, Type, TypeKind};

/// The name that a template argument consists of, if it is only a name.
pub fn bare_path(arg: &TemplateArg) -> Option<&Path> {
    match arg {
        TemplateArg::Type(Type { kind: TypeKind::Named(path), .. }) => Some(path),
        TemplateArg::Expr(expr) if let ExprKind::Name(path) = &expr.kind => Some(path),
        _ => None,
    }
}

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn ty(&mut self, ty: &'a Type) -> Ty<'a> {
        match &ty.kind {
            TypeKind::Bool => Ty::Bool,
            &TypeKind::Int { bits, signed } => Ty::Int { bits, signed },
            TypeKind::Float => Ty::Float { is_double: false },
            TypeKind::Double => Ty::Float { is_double: true },
            TypeKind::Pointer(target) => {
                Ty::Pointer { target: Rc::new(self.ty(target)), is_volatile: target.is_volatile }
            }
            TypeKind::Reference(target) => self.ty(target),
            TypeKind::Array(element, length) => {
                Ty::Array(Rc::new(self.ty(element)), length.as_deref().map(|length| self.term(length)))
            }
            TypeKind::Named(path) => self.named_type(path),
            TypeKind::Void | TypeKind::Auto | TypeKind::Decltype(_) | TypeKind::Other => Ty::Unknown,
        }
    }

    /// In `typedef Scan<int> Scan;`, the first name is the one outside.
    pub(super) fn aliased(&mut self, alias: &'a Alias) -> Ty<'a> {
        let (index, name) = (self.program.index, alias.name.name);
        let hides =
            matches!(&alias.ty.kind, TypeKind::Named(path) if !path.global && path.segments[0].ident.name == name);
        if !hides {
            return self.ty(&alias.ty);
        }
        let declares = |scope: &ScopeId| matches!(index.declared(*scope, name), [Entity::Alias(..), ..]);
        let Some(outside) = index.ancestors(self.context.scope).skip_while(|scope| !declares(scope)).nth(1) else {
            return Ty::Unknown;
        };
        let TypeKind::Named(path) = &alias.ty.kind else { return Ty::Unknown };
        match (&path.segments[..], index.visible(outside, name)) {
            ([only], entities) if matches!(entities[..], [Entity::Class(..), ..]) => {
                let args = self.template_args(only);
                self.within(Context::at(outside), |this| this.choose_class(&entities, args))
            }
            _ => Ty::Unknown,
        }
    }

    pub(super) fn named_type(&mut self, path: &'a Path) -> Ty<'a> {
        match self.meaning(path) {
            Meaning::Known(Operand::Value(Value::Type(Ty::Class(class)))) => self.modelled(class),
            Meaning::Known(Operand::Value(Value::Type(ty))) => ty,
            Meaning::Known(_) => Ty::Unknown,
            Meaning::External(name, args) => library_type(name.last(), args),
        }
    }

    /// A project's copy of dpct's `dim3` converts to a range through an operator, so the model stands in.
    pub(super) fn modelled(&self, class: Rc<ClassType<'a>>) -> Ty<'a> {
        let name = class.class.name.last().ident.name;
        let in_library = || {
            self.program.index.namespace_path(class.scope).first().is_some_and(|outer| api::is_sycl_namespace(outer))
        };
        if name == "dim3" && in_library() { library_type(name, Vec::new()) } else { Ty::Class(class) }
    }

    pub(super) fn template_args(&mut self, segment: &'a Segment) -> Vec<Value<'a>> {
        segment.args.iter().flatten().map(|arg| self.template_arg(arg)).collect()
    }

    fn template_arg(&mut self, arg: &'a TemplateArg) -> Value<'a> {
        match (bare_path(arg), arg) {
            (Some(path), _) => match self.meaning(path) {
                Meaning::Known(operand) => self.load(operand, path.loc),
                // It may be a type or a constant; as a number, such a type is the unknown of that name.
                Meaning::External(name, args) => Value::Type(library_type(name.last(), args)),
            },
            (None, TemplateArg::Type(ty)) => Value::Type(self.ty(ty)),
            (None, TemplateArg::Expr(expr)) => self.value(expr),
        }
    }

    /// Binds template parameters in the current context. One with no argument or default is unknown.
    pub(super) fn bind_template(
        &mut self,
        params: &'a [TemplateParam],
        args: &[Value<'a>],
        loc: Loc,
    ) -> Vec<Value<'a>> {
        let mut bound = Vec::new();
        for (position, param) in params.iter().enumerate() {
            let given = args.get(position).filter(|arg| !param.is_pack && !matches!(arg, Value::Undefined));
            let value =
                match (given.cloned().or_else(|| Some(self.template_arg(param.default.as_ref()?))), param.is_type) {
                    _ if param.is_pack
                        && !param.is_type
                        && args.get(position).is_some_and(|arg| !matches!(arg, Value::Undefined)) =>
                    {
                        Value::Pack(
                            args[position..].iter().map(|arg| Arg { operand: arg.clone().into(), loc }).collect(),
                        )
                    }
                    (Some(Value::Type(ty)), true) => Value::Type(ty),
                    (_, true) => Value::Type(Ty::Unknown),
                    (Some(Value::Type(Ty::Library(name, _))), false) => {
                        Value::Scalar(self.terms.unseen_named(name, loc))
                    }
                    (Some(value), false) => value,
                    (None, false) => {
                        Value::Scalar(self.terms.unseen(self.terms.count(), param.name.map_or(loc, |name| name.loc)))
                    }
                };
            if let Some(name) = param.name {
                self.context.env.bind(name.name, value.clone().into());
            }
            bound.push(value);
        }
        bound
    }

    pub(super) fn instantiate(&mut self, class: &'a Class, scope: ScopeId, args: Vec<Value<'a>>) -> Rc<ClassType<'a>> {
        self.within(Context { scope, class: None, ..self.context.clone() }, |this| {
            let args = this.bind_template(&class.template, &args, class.name.loc);
            Rc::new(ClassType { class, scope, args, env: this.context.env.clone() })
        })
    }

    /// The specialisation that the arguments select, or the primary template. Unknown when that is undecided.
    pub(super) fn choose_class(&mut self, entities: &[Entity<'a>], args: Vec<Value<'a>>) -> Ty<'a> {
        let classes = entities
            .iter()
            .filter_map(|entity| if let Entity::Class(class, scope) = *entity { Some((class, scope)) } else { None });
        let (special, primary): (Vec<_>, Vec<_>) = classes.partition(|(class, _)| class.name.last().args.is_some());
        let primary = primary.first().map(|&(class, scope)| self.instantiate(class, scope, args.clone()));
        let args = primary.as_ref().map_or(args, |primary| primary.args.clone());
        let mut matches = Vec::new();
        for (class, scope) in special {
            match self.within(Context { scope, ..self.context.clone() }, |this| {
                this.deduce(class.name.last(), &class.template, &args)
            }) {
                Err(Undecided) => return Ty::Unknown,
                Ok(deduced) => matches.extend(deduced.map(|deduced| (class, scope, deduced))),
            }
        }
        match matches.into_iter().min_by_key(|(class, ..)| class.template.len()) {
            Some((class, scope, deduced)) => Ty::Class(self.instantiate(class, scope, deduced)),
            None => primary.map_or(Ty::Unknown, Ty::Class),
        }
    }

    /// Matches a specialisation's pattern, and gives the values of its own parameters.
    pub(super) fn deduce(
        &mut self,
        pattern: &'a Segment,
        params: &[TemplateParam],
        args: &[Value<'a>],
    ) -> Result<Option<Vec<Value<'a>>>, Undecided> {
        let (mut deduced, mut decided) = (vec![Value::Undefined; params.len()], true);
        for (position, wanted) in pattern.args.iter().flatten().enumerate() {
            let name = bare_path(wanted).and_then(Path::single);
            let own = params.iter().position(|param| name.is_some() && param.name.map(|own| own.name) == name);
            match (own, args.get(position)) {
                (Some(own), Some(arg)) => deduced[own] = arg.clone(),
                (None, Some(arg)) => {
                    let wanted = self.template_arg(wanted);
                    match self.same_argument(&wanted, arg) {
                        Some(false) => return Ok(None),
                        same => decided &= same.is_some(),
                    }
                }
                (_, None) => decided = false,
            }
        }
        if decided { Ok(Some(deduced)) } else { Err(Undecided) }
    }

    pub(super) fn same_argument(&self, a: &Value<'a>, b: &Value<'a>) -> Option<bool> {
        match (a, b) {
            (Value::Scalar(a), Value::Scalar(b)) => Some(self.terms.integer(*a)? == self.terms.integer(*b)?),
            (Value::Type(a), Value::Type(b)) => match (a, b) {
                (Ty::Unknown, _) | (_, Ty::Unknown) | (Ty::Pointer { .. }, Ty::Pointer { .. }) => None,
                (Ty::Array(..), Ty::Array(..)) => None,
                (Ty::Bool, Ty::Bool) => Some(true),
                (Ty::Int { bits, signed }, Ty::Int { bits: other, signed: sign }) => {
                    Some((bits, signed) == (other, sign))
                }
                (Ty::Float { is_double }, Ty::Float { is_double: other }) => Some(is_double == other),
                (Ty::Class(a), Ty::Class(b)) if a.scope == b.scope => a.args.is_empty().then_some(true),
                (Ty::Library(a, args), Ty::Library(b, _)) if a == b => args.is_empty().then_some(true),
                _ => Some(false),
            },
            _ => None,
        }
    }

    /// As [`Ty::unit`], and for a `vec` of numbers too.
    pub(super) fn unit_of(&self, ty: &Ty<'a>) -> u16 {
        if let Ty::Library(name, args) = ty
            && let ("vec", [Value::Type(element), Value::Scalar(count)]) = (name.as_str(), &args[..])
            && let (bytes @ (2 | 4 | 8), Some(count @ (2 | 4 | 8 | 16))) = (element.unit(), self.terms.integer(*count))
        {
            return VECTOR_UNIT | (bytes * count as u16);
        }
        ty.unit()
    }

    pub(super) fn size_of(&mut self, operand: &'a TemplateArg, loc: Loc) -> Term {
        let ty = match (bare_path(operand), operand) {
            (Some(path), _) => self.named_type(path),
            (None, TemplateArg::Type(ty)) => self.ty(ty),
            (None, TemplateArg::Expr(_)) => Ty::Unknown,
        };
        let bytes = match ty {
            Ty::Bool => 1,
            Ty::Int { bits, .. } => bits / 8,
            Ty::Float { is_double: false } => 4,
            Ty::Float { is_double: true } | Ty::Pointer { .. } => 8,
            Ty::Library(name, _) if name == "half" || name == "bfloat16" => 2,
            _ => return self.terms.symbol(("sizeof", bare_path(operand).map(|path| path.last().ident.name)), &[], loc),
        };
        self.terms.int(bytes.into(), loc)
    }
}

/// Whether a specialisation applies depends on something unknown.
pub struct Undecided;

pub fn library_type<'a>(name: Symbol, args: Vec<Value<'a>>) -> Ty<'a> {
    match name.as_str() {
        "size_t" | "uint64_t" | "ulong" => Ty::Int { bits: 64, signed: false },
        "ptrdiff_t" | "int64_t" => Ty::Int { bits: 64, signed: true },
        "uint32_t" | "uint" => Ty::Int { bits: 32, signed: false },
        "int32_t" => Ty::Int { bits: 32, signed: true },
        _ => Ty::Library(name, args.into()),
    }
}
