//! The light type of a declaration or an expression.

use super::library;
use super::scopes::{Meaning, Scopes};
use super::ty::{Arguments, Ty, Value};
use crate::limits::MOST_TYPING_STEPS;
use crate::sema::{Entity, ScopeId};
use crate::source::Symbol;
use crate::syntax::ast::*;

/// One question about types, with its budget.
pub struct Typing<'s, 'a> {
    pub(super) scopes: &'s Scopes<'a>,
    steps: u32,
}

impl<'a> Scopes<'a> {
    pub fn typing(&self) -> Typing<'_, 'a> {
        Typing { scopes: self, steps: MOST_TYPING_STEPS }
    }
}

impl<'a> Typing<'_, 'a> {
    fn is_spent(&mut self) -> bool {
        self.steps = self.steps.saturating_sub(1);
        self.steps == 0
    }

    /// Asks about a declaration, whose names mean what they mean in its own scope.
    pub(super) fn within<T>(
        &mut self,
        scope: ScopeId,
        template: &[TemplateParam],
        ask: impl FnOnce(&mut Typing) -> T,
    ) -> T {
        let mut scopes = Scopes::new(self.scopes.index, scope);
        scopes.declare_class_templates();
        scopes.declare_template(template);
        let mut typing = Typing { scopes: &scopes, steps: self.steps };
        let answer = ask(&mut typing);
        self.steps = typing.steps;
        answer
    }

    pub fn written(&mut self, ty: &Type) -> Ty {
        match &ty.kind {
            _ if self.is_spent() => Ty::Unknown,
            TypeKind::Bool | TypeKind::Int { .. } => Ty::Int,
            TypeKind::Float => Ty::Float,
            TypeKind::Double => Ty::Double,
            TypeKind::Named(path) => self.named(path, true).ty,
            TypeKind::Decltype(expr) => self.value(expr).ty,
            TypeKind::Reference(inner) => self.written(inner),
            TypeKind::Pointer(inner) | TypeKind::Array(inner, _) => self.written(inner).holder(),
            TypeKind::Void | TypeKind::Auto | TypeKind::Other => Ty::Unknown,
        }
    }

    pub fn variable(&mut self, variable: &Variable) -> Value {
        let args = variable.initialisers();
        let is_const = is_const(&variable.ty);
        match args {
            _ if !variable.bindings.is_empty() => Value::default(),
            [only] if is_deduced(&variable.ty) => {
                let value = self.value(only);
                Value { is_constant: is_const && value.is_constant, ..value }
            }
            _ => {
                let ty = self.written(&variable.ty);
                let is_constant = is_const && !args.is_empty() && args.iter().all(|arg| self.value(arg).is_constant);
                Value { ty: self.with_deduced_element(ty, args), is_constant }
            }
        }
    }

    /// `sycl::accessor a{buffer, handler}` holds what its first argument does.
    pub(super) fn with_deduced_element(&mut self, ty: Ty, args: &[Expr]) -> Ty {
        match (&ty, args) {
            (Ty::Library(class, element), [first, ..]) if **element == Ty::Unknown && library::is_container(class) => {
                Ty::library(class, self.value(first).ty.element())
            }
            _ => ty,
        }
    }

    pub fn template_args(&mut self, segment: &Segment) -> Vec<Ty> {
        segment.args.iter().flatten().map(|arg| self.template_arg(arg)).collect()
    }

    pub fn template_arg(&mut self, arg: &TemplateArg) -> Ty {
        match arg {
            TemplateArg::Type(ty) => self.written(ty),
            TemplateArg::Expr(Expr { kind: ExprKind::Name(path), .. }) => self.named(path, true).ty,
            TemplateArg::Expr(_) => Ty::Int,
        }
    }

    pub(super) fn first_template_arg(&mut self, path: &Path) -> Ty {
        let first = path.segments.iter().find_map(|segment| segment.args.as_ref()?.first());
        first.map_or(Ty::Unknown, |arg| self.template_arg(arg))
    }

    /// The type that a path names, or that its variable has.
    fn named(&mut self, path: &Path, is_type: bool) -> Value {
        let meaning = self.scopes.meaning(path);
        self.meant(meaning, path, is_type)
    }

    pub(super) fn meant(&mut self, meaning: Meaning, path: &Path, is_type: bool) -> Value {
        match meaning {
            Meaning::Local(local) => local.value,
            Meaning::Project(entity, segment) => {
                let outer = self.entity(entity, &path.segments[segment]);
                path.segments[segment + 1..].iter().fold(outer, |outer, inner| self.field(&outer.ty, inner))
            }
            Meaning::Helper(name) => library::helper(&name).into(),
            Meaning::External(spellings) if is_type => library::class(&spellings, self.first_template_arg(path)).into(),
            Meaning::External(spellings) => {
                Value::constant(library::constant(&spellings[0], self.first_template_arg(path)))
            }
        }
    }

    pub(super) fn entity(&mut self, entity: Entity, segment: &Segment) -> Value {
        match entity {
            // Which specialisation applies is not worked out.
            Entity::Class(_, members) if self.is_specialised(members, segment.ident.name) => Value::default(),
            Entity::Class(_, members) => Ty::Class(members, self.template_args(segment).into()).into(),
            Entity::Variable(variable, scope) => {
                let value = self.within(scope, &variable.template, |typing| typing.variable(variable));
                Value { ty: value.ty.substituted(&self.explicit(&variable.template, segment)), ..value }
            }
            Entity::Alias(alias, scope) => {
                let ty = self.within(scope, &alias.template, |typing| typing.written(&alias.ty));
                ty.substituted(&self.explicit(&alias.template, segment)).into()
            }
            Entity::Enum(_) | Entity::Enumerator(..) => Value::constant(Ty::Int),
            Entity::Namespace(_) | Entity::Function(..) => Value::default(),
        }
    }

    fn is_specialised(&self, members: ScopeId, name: Symbol) -> bool {
        let index = self.scopes.index;
        let declared = index.ancestors(members).nth(1).map_or(&[][..], |parent| index.declared(parent, name));
        declared.iter().any(|entity| matches!(entity, Entity::Class(class, _) if class.name.last().args.is_some()))
    }

    /// The template arguments that are written after a name.
    pub fn explicit(&mut self, template: &[TemplateParam], segment: &Segment) -> Arguments {
        if template.is_empty() { Vec::new() } else { bind(template, &self.template_args(segment)) }
    }

    pub(super) fn members(&self, object: &Ty, name: Symbol) -> (&'a [Entity<'a>], Arguments) {
        let Ty::Class(scope, args) = object else { return Default::default() };
        let template = self.scopes.index.class(*scope).map_or(&[][..], |class| &class.template);
        (self.scopes.index.members(*scope, name), bind(template, args))
    }

    pub(super) fn field(&mut self, object: &Ty, member: &Segment) -> Value {
        let (entities, arguments) = self.members(object, member.ident.name);
        match entities.first() {
            Some(&entity) => {
                let value = self.entity(entity, member);
                Value { ty: value.ty.substituted(&arguments), ..value }
            }

            None => Value::default(),
        }
    }

    /// The types of a class's data members.
    pub fn fields(&mut self, object: &Ty) -> Vec<Ty> {
        let Ty::Class(scope, _) = object else { return Vec::new() };
        let members = self.scopes.index.class(*scope).into_iter().flat_map(|class| &class.members);
        let names = members.filter_map(|member| match member {
            Item::Variable(variable) if !variable.is_static => Some(Segment { ident: variable.name, args: None }),
            _ => None,
        });
        names.map(|name| self.field(object, &name).ty).collect()
    }

    /// The type of the object in `base.member` or `base->member`.
    pub fn receiver(&mut self, base: &Expr, arrow: bool) -> Ty {
        let ty = self.value(base).ty;
        if arrow { ty.element() } else { ty }
    }

    pub fn value(&mut self, expr: &Expr) -> Value {
        use BinaryOp::{Add, Comma, Div, Mul, Sub};
        match &expr.kind {
            _ if self.is_spent() => Value::default(),
            ExprKind::Int(..) | ExprKind::Bool(_) | ExprKind::SizeOf(_) | ExprKind::AlignOf(_) => {
                Value::constant(Ty::Int)
            }
            ExprKind::Float { is_double, .. } => Value::constant(if *is_double { Ty::Double } else { Ty::Float }),
            ExprKind::Name(path) => self.named(path, false),
            ExprKind::This => Ty::Class(self.scopes.current, [].into()).holder().into(),
            ExprKind::Unary(UnaryOp::Deref, base) => self.value(base).ty.element().into(),
            ExprKind::Index(base, index) => match self.value(base) {
                Value { ty: object @ Ty::Class(..), .. } => {
                    self.operator(&object, "operator[]", std::slice::from_ref(index))
                }
                table => {
                    Value { ty: table.ty.element(), is_constant: table.is_constant && self.value(index).is_constant }
                }
            },
            ExprKind::Unary(UnaryOp::AddressOf, operand) => self.value(operand).ty.holder().into(),
            ExprKind::Unary(UnaryOp::Not, operand) => Value { ty: Ty::Int, ..self.value(operand) },
            ExprKind::Unary(_, operand) | ExprKind::Assign(_, operand, _) | ExprKind::Binary(Comma, _, operand) => {
                self.value(operand)
            }
            ExprKind::Binary(Add | Sub | Mul | Div, left, right) => self.value(right).common(self.value(left)),
            ExprKind::Binary(_, left, right) => Value { ty: Ty::Int, ..self.value(right).common(self.value(left)) },
            ExprKind::Conditional(condition, then, otherwise) => {
                let value = self.value(then).common(self.value(otherwise));
                Value { is_constant: value.is_constant && self.value(condition).is_constant, ..value }
            }
            ExprKind::Call(callee, args) => self.call(callee, args),
            ExprKind::Member { base, member, arrow } => {
                let object = self.value(base);
                let field = self.field(&if *arrow { object.ty.element() } else { object.ty.clone() }, member);
                Value {
                    is_constant: field.is_constant || object.is_constant && matches!(object.ty, Ty::Class(..)),
                    ..field
                }
            }
            ExprKind::Cast(ty, operand) => Value { ty: self.written(ty), ..self.value(operand) },
            ExprKind::Construct(ty, args) => {
                let ty = self.written(ty);
                self.constructed(ty, args)
            }
            ExprKind::List(args) => self.constructed(Ty::Unknown, args),
            // A long table of literals.
            ExprKind::Other(operands) if operands.is_empty() => Value::constant(Ty::Unknown),
            ExprKind::New(ty, _) => self.written(ty).holder().into(),
            _ => Value::default(),
        }
    }

    pub(super) fn constructed(&mut self, ty: Ty, args: &[Expr]) -> Value {
        Value {
            ty: self.with_deduced_element(ty, args),
            is_constant: args.iter().all(|arg| self.value(arg).is_constant),
        }
    }
}

/// A member that is defined outside its class lists the class's parameters before its own.
pub fn own_template<'f>(scopes: &Scopes, function: &'f Function, owner: ScopeId) -> &'f [TemplateParam] {
    let class = scopes.index.class(owner).filter(|_| function.name.segments.len() > 1);
    function.template.get(class.map_or(0, |class| class.template.len())..).unwrap_or_default()
}

fn bind(template: &[TemplateParam], args: &[Ty]) -> Arguments {
    template.iter().zip(args).filter_map(|(param, arg)| Some((param.name?.loc, arg.clone()))).collect()
}

fn is_const(ty: &Type) -> bool {
    ty.is_const || matches!(&ty.kind, TypeKind::Array(element, _) if is_const(element))
}

pub fn is_deduced(ty: &Type) -> bool {
    match &ty.kind {
        TypeKind::Reference(inner) | TypeKind::Pointer(inner) => is_deduced(inner),
        kind => matches!(kind, TypeKind::Auto),
    }
}
