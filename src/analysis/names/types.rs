//! Light types: just enough to know a double, and the receiver of a dpct method.

use super::scopes::{Meaning, Scopes};
use crate::resolve::{Entity, ScopeId};
use crate::source::Symbol;
use crate::sycl::{dpct, math};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Init, Path, TemplateArg, Type, TypeKind, UnaryOp, Variable};

/// Bounds cycles of aliases, and the cost of a long chain of calls or operators.
const MOST_STEPS: u32 = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Unknown,
    Double,
    Helper {
        library: Symbol,
        class: Symbol,
    },
    /// A class of the project, by the scope of its members.
    Class(ScopeId),
    /// A pointer, an array, or a container, accessor or smart pointer of a library.
    Holder(Box<Ty>),
}

impl Ty {
    pub fn element(self) -> Ty {
        if let Ty::Holder(element) = self { *element } else { Ty::Unknown }
    }

    fn holder(self) -> Ty {
        if self == Ty::Unknown { self } else { Ty::Holder(Box::new(self)) }
    }

    fn helper(library: Symbol, class: &str) -> Ty {
        let ty = Ty::Helper { library, class: class.into() };
        if class.ends_with("_ptr") || class.ends_with("_p") { ty.holder() } else { ty }
    }
}

/// One question about types, with its budget.
pub struct Typing<'s, 'a> {
    scopes: &'s Scopes<'a>,
    steps: u32,
}

impl<'a> Scopes<'a> {
    pub fn typing(&self) -> Typing<'_, 'a> {
        Typing { scopes: self, steps: MOST_STEPS }
    }
}

impl Typing<'_, '_> {
    fn is_spent(&mut self) -> bool {
        self.steps = self.steps.saturating_sub(1);
        self.steps == 0
    }

    /// Asks about a declaration, whose names mean what they mean in its own scope.
    fn within(&mut self, scope: ScopeId, ask: impl FnOnce(&mut Typing) -> Ty) -> Ty {
        let mut typing = Typing { scopes: &Scopes::new(self.scopes.index, scope), steps: self.steps };
        let ty = ask(&mut typing);
        self.steps = typing.steps;
        ty
    }

    pub fn written(&mut self, ty: &Type) -> Ty {
        match &ty.kind {
            _ if self.is_spent() => Ty::Unknown,
            TypeKind::Double => Ty::Double,
            TypeKind::Named(path) => self.named(path),
            TypeKind::Decltype(expr) => self.value(expr),
            TypeKind::Reference(inner) => self.written(inner),
            TypeKind::Pointer(inner) | TypeKind::Array(inner, _) => self.written(inner).holder(),
            _ => Ty::Unknown,
        }
    }

    pub fn variable(&mut self, variable: &Variable) -> Ty {
        match &variable.init {
            _ if !variable.bindings.is_empty() => Ty::Unknown,
            Some(Init::Value(value)) if is_deduced(&variable.ty) => self.value(value),
            Some(Init::Args(args)) if is_deduced(&variable.ty) && args.len() == 1 => self.value(&args[0]),
            _ => self.written(&variable.ty),
        }
    }

    /// The type that a path names, or that its variable has, or that its function returns.
    fn named(&mut self, path: &Path) -> Ty {
        match self.scopes.meaning(path) {
            Meaning::Local(ty) => ty,
            Meaning::Project(entity, segment) => {
                let outer = self.entity(entity);
                let rest = path.segments.iter().skip(segment + 1);
                rest.fold(outer, |outer, inner| self.member(outer, inner.ident.name))
            }
            Meaning::Helper(name) => {
                let last = name[name.len() - 1];
                let class = dpct::result_class(&last).or(dpct::is_class(&last).then_some(last.as_str()));
                class.map_or(Ty::Unknown, |class| Ty::helper(name[0], class))
            }
            Meaning::External(spellings) => self.external(&spellings[0], path),
        }
    }

    fn external(&mut self, name: &[Symbol], path: &Path) -> Ty {
        match (name[name.len() - 1].as_str(), path.last().args.as_deref()) {
            ("double2" | "double3" | "double4" | "double8" | "double16", _) => Ty::Double.holder(),
            (
                "vector" | "array" | "deque" | "list" | "span" | "optional" | "unique_ptr" | "shared_ptr"
                | "make_unique" | "make_shared" | "accessor" | "local_accessor" | "vec" | "marray" | "malloc_device"
                | "malloc_shared" | "malloc_host",
                Some([element, ..]),
            ) => match element {
                TemplateArg::Type(ty) => self.written(ty).holder(),
                TemplateArg::Expr(expr) => self.value(expr).holder(),
            },
            _ => Ty::Unknown,
        }
    }

    fn entity(&mut self, entity: Entity) -> Ty {
        match entity {
            Entity::Class(_, members) => Ty::Class(members),
            Entity::Variable(variable, scope) => self.within(scope, |typing| typing.variable(variable)),
            Entity::Alias(alias, scope) => self.within(scope, |typing| typing.written(&alias.ty)),
            Entity::Function(function, scope) => self.within(scope, |typing| typing.written(&function.result)),
            Entity::Namespace(_) | Entity::Enum(_) | Entity::Enumerator(..) => Ty::Unknown,
        }
    }

    fn member(&mut self, object: Ty, name: Symbol) -> Ty {
        match object {
            Ty::Class(scope) => {
                self.scopes.index.members(scope, name).first().map_or(Ty::Unknown, |&it| self.entity(it))
            }
            Ty::Helper { library, .. } => dpct::result_class(&name).map_or(Ty::Unknown, |it| Ty::helper(library, it)),
            Ty::Holder(_) if matches!(name.as_str(), "get" | "data") => object,
            Ty::Holder(_) if matches!(name.as_str(), "at" | "front" | "back" | "value" | "x" | "y" | "z" | "w") => {
                object.element()
            }
            _ => Ty::Unknown,
        }
    }

    /// The type of the object in `base.member` or `base->member`.
    pub fn receiver(&mut self, base: &Expr, arrow: bool) -> Ty {
        if arrow { self.value(base).element() } else { self.value(base) }
    }

    pub fn value(&mut self, expr: &Expr) -> Ty {
        use BinaryOp::{Add, Div, Mul, Sub};
        match &expr.kind {
            _ if self.is_spent() => Ty::Unknown,
            ExprKind::Float { is_double: true, .. } => Ty::Double,
            ExprKind::Name(path) => self.named(path),
            ExprKind::This => Ty::Class(self.scopes.current).holder(),
            ExprKind::Unary(UnaryOp::Deref, base) | ExprKind::Index(base, _) => self.value(base).element(),
            ExprKind::Unary(UnaryOp::AddressOf, operand) => self.value(operand).holder(),
            ExprKind::Unary(UnaryOp::Plus | UnaryOp::Neg, operand) | ExprKind::Assign(_, operand, _) => {
                self.value(operand)
            }
            ExprKind::Binary(Add | Sub | Mul | Div, left, right) | ExprKind::Conditional(_, left, right) => {
                match self.value(right) {
                    Ty::Unknown => self.value(left),
                    known => known,
                }
            }
            ExprKind::Call(callee, args) => self.call(callee, args),
            ExprKind::Member { base, member, arrow } => {
                let object = self.receiver(base, *arrow);
                self.member(object, member.ident.name)
            }
            ExprKind::Cast(ty, _) | ExprKind::Construct(ty, _) => self.written(ty),
            ExprKind::New(ty, _) => self.written(ty).holder(),
            _ => Ty::Unknown,
        }
    }

    fn call(&mut self, callee: &Expr, args: &[Expr]) -> Ty {
        if let ExprKind::Name(path) = &callee.kind
            && math::keeps_double(&path.last().ident.name)
            && let Meaning::External(spellings) = self.scopes.meaning(path)
        {
            let is_double = super::walk::approximation(&spellings[0]).is_none()
                && args.iter().any(|arg| self.value(arg) == Ty::Double);
            return if is_double { Ty::Double } else { Ty::Unknown };
        }
        self.value(callee)
    }

    /// The double in an argument, looking under a cast to float.
    pub fn narrowed<'e>(&mut self, argument: &'e Expr) -> Option<&'e Expr> {
        let inner = match &argument.kind {
            ExprKind::Cast(ty, operand) if matches!(ty.kind, TypeKind::Float) => operand,
            _ => argument,
        };
        // A literal loses nothing that its float spelling would keep.
        let is_literal = matches!(inner.kind, ExprKind::Float { .. });
        (!is_literal && self.value(inner) == Ty::Double).then_some(inner)
    }
}

pub fn is_deduced(ty: &Type) -> bool {
    match &ty.kind {
        TypeKind::Reference(inner) | TypeKind::Pointer(inner) => is_deduced(inner),
        kind => matches!(kind, TypeKind::Auto),
    }
}
