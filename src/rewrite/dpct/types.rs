//! The types that decide how a use is rewritten.

use super::call::is_step;
use super::rewrite::Group;
use super::walk::Walker;
use crate::api::dpct::is_queue_accessor;
use crate::api::pattern::matches_any;
use crate::limits::MAX_REWRITE_DEPTH;
use crate::rewrite::written::Written;
use crate::sema::{Entity, Resolution, ScopeId};
use crate::source::{Span, Symbol};
use crate::syntax::ast::{
    BinaryOp, Expr, ExprKind, Function, Ident, Init, Param, Path, TemplateArg, TemplateParam, Type, TypeKind, UnaryOp,
    Variable,
};

/// In the order of the usual arithmetic conversions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Number {
    /// Narrower than `int`.
    Short,
    Int,
    Unsigned,
    /// `long` or `long long`.
    Long,
    UnsignedLong,
    Float,
    Double,
}

impl Number {
    /// Its name, if only one type has these properties.
    pub fn exact(self) -> Option<&'static str> {
        matches!(self, Number::Int | Number::Unsigned | Number::Float | Number::Double).then(|| self.holder())
    }

    /// A type that holds the same values, on Windows too, where `long` has 32 bits.
    pub fn holder(self) -> &'static str {
        ["int", "int", "unsigned int", "std::int64_t", "std::uint64_t", "float", "double"][self as usize]
    }

    pub fn is_floating(self) -> bool {
        self >= Number::Float
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Unknown,
    Number(Number),
    /// A type parameter that is in scope.
    Parameter(Symbol),
    /// The value of a template parameter.
    Constant,
    /// A pointer, array, accessor or vector.
    Pointer(Box<Ty>),
    Class(ScopeId),
    Lambda {
        takes_reference: bool,
    },
    /// A type that neither the project nor dpct defines, by the last part of its name.
    External(Symbol),
    /// A type of dpct's, in a place where it is not being rewritten.
    Dpct(&'static str),
    /// A `dim3` that becomes a range.
    Dim3,
    /// By position in [`Walker::device_variables`].
    DeviceVariable(usize),
    /// A `device_info` that becomes a device with this group.
    DeviceInfo(Group),
    GlobalMemory,
    /// One of dpct's in-order queues.
    SharedQueue,
}

impl Ty {
    pub fn element(self) -> Ty {
        if let Ty::Pointer(element) = self { *element } else { Ty::Unknown }
    }

    pub fn is(&self, external: &str) -> bool {
        matches!(self, Ty::External(name) if *name == external)
    }

    pub fn number(&self) -> Option<Number> {
        if let Ty::Number(number) = self { Some(*number) } else { None }
    }
}

/// Where the names of a type or expression are looked up.
#[derive(Clone, Copy)]
struct Place {
    scope: ScopeId,
    sees_locals: bool,
    depth: u32,
}

impl Place {
    fn deeper(self) -> Option<Place> {
        (self.depth < MAX_REWRITE_DEPTH).then_some(Place { depth: self.depth + 1, ..self })
    }

    fn at(self, scope: ScopeId) -> Place {
        Place { scope, sees_locals: false, ..self }
    }
}

impl Walker<'_> {
    fn here(&self) -> Place {
        Place { scope: self.scope, sees_locals: true, depth: 0 }
    }

    pub fn declare_template(&mut self, template: &[TemplateParam]) {
        for (param, name) in template.iter().filter_map(|param| Some((param, param.name?))) {
            self.declare(name, if param.is_type { Ty::Parameter(name.name) } else { Ty::Constant });
        }
    }

    pub fn local(&self, path: &Path) -> Option<&Ty> {
        let name = path.single()?;
        self.locals.iter().rev().find(|(other, _)| *other == name).map(|(_, ty)| ty)
    }

    pub fn written(&self, ty: &Type) -> Ty {
        self.written_at(ty, self.here()).unwrap_or(Ty::Unknown)
    }

    pub fn value(&self, expr: &Expr) -> Ty {
        self.value_at(expr, self.here()).unwrap_or(Ty::Unknown)
    }

    pub fn template_arg(&self, arg: &TemplateArg) -> Ty {
        match arg {
            TemplateArg::Type(ty) => self.written(ty),
            TemplateArg::Expr(expr) => self.value(expr),
        }
    }

    /// The type of a declared name, less any number type that another build could change through a macro or `#if`.
    pub fn in_every_build(&self, ty: Ty, name: Ident) -> Ty {
        match ty {
            Ty::Pointer(element) => Ty::Pointer(Box::new(self.in_every_build(*element, name))),
            Ty::Number(_) if self.is_switched(name) => Ty::Unknown,
            _ => ty,
        }
    }

    /// The definition that the walk is in.
    fn user(&self) -> Option<Span> {
        self.function.filter(|function| function.body.is_some()).map(|function| function.loc.site)
    }

    fn is_switched(&self, name: Ident) -> bool {
        let key = (name.loc, self.user());
        *self.switched.borrow_mut().entry(key).or_insert_with(|| self.may_differ_by_build(name))
    }

    fn may_differ_by_build(&self, name: Ident) -> bool {
        let Some((file, at)) = self.files.token(name.loc.spelling) else { return false };
        let user = self.user().filter(|user| user.file == name.loc.spelling.file);
        // Another branch may declare the name in another way.
        let is_there = file.condition(at).is_none()
            || user.is_some_and(|user| {
                let mut mentions = file.positions_in(user).filter(|&other| file.text(other) == file.text(at));
                file.is_there_for(at, file.positions_in(user).start)
                    || user.contains(name.loc.site) && mentions.all(|other| file.is_there_for(at, other))
            });
        // `using real = REAL;` has its type after the name.
        let words: Vec<usize> = match file.before(at) {
            "using" => (at + 1..file.separator(at).unwrap_or(at)).collect(),
            _ => {
                let ends = |&at: &usize| matches!(file.text(at), ";" | "{" | "}" | "(") || file.directive(at).is_some();
                (0..at).rev().take_while(|at| !ends(at)).collect()
            }
        };
        !is_there || self.is_typed_by_switch(&file, words)
    }

    /// Whether the first of these tokens to name a type is a macro that builds may define differently.
    fn is_typed_by_switch(&self, file: &Written, words: impl IntoIterator<Item = usize>) -> bool {
        let mut is_switched = false;
        for word in words.into_iter().map(|at| file.text(at)) {
            if matches_any("int unsigned long short char float double auto size_t", word) {
                return false;
            }
            let word = Symbol::from(word);
            is_switched |= self.input.trivia.macro_names.contains(&word) && !self.fixed_macros.contains(&word);
        }
        is_switched
    }

    /// Of a local variable.
    pub fn declared(&self, variable: &Variable) -> Ty {
        let (ty, is_reference) = without_reference(&variable.ty);
        match initial_value(variable).map(|value| self.value(value)) {
            Some(Ty::SharedQueue) if is_reference => Ty::SharedQueue,
            Some(
                value @ (Ty::Number(_)
                | Ty::Pointer(_)
                | Ty::Class(_)
                | Ty::External(_)
                | Ty::Dpct(_)
                | Ty::Lambda { .. }),
            ) if matches!(ty.kind, TypeKind::Auto) => value,
            _ => self.written(ty),
        }
    }

    /// In each overload that has a parameter at this position: its type, and whether the callee can write to it.
    pub fn parameters(&self, overloads: &[(&Function, ScopeId)], position: usize) -> Vec<(Ty, bool)> {
        let params = overloads.iter().filter_map(|(function, scope)| Some((function.params.get(position)?, *scope)));
        let describe = |(param, scope): (&Param, ScopeId)| {
            let ty = self.written_at(without_reference(&param.ty).0, self.here().at(scope));
            (ty.unwrap_or(Ty::Unknown), param.ty.is_writable_reference())
        };
        params.map(describe).collect()
    }

    fn written_at(&self, ty: &Type, place: Place) -> Option<Ty> {
        let place = place.deeper()?;
        Some(match &ty.kind {
            TypeKind::Int { bits: 32, signed } => Ty::Number(if *signed { Number::Int } else { Number::Unsigned }),
            TypeKind::Int { bits: 64, signed } => Ty::Number(if *signed { Number::Long } else { Number::UnsignedLong }),
            TypeKind::Int { bits: ..32, .. } => Ty::Number(Number::Short),
            TypeKind::Float => Ty::Number(Number::Float),
            TypeKind::Double => Ty::Number(Number::Double),
            TypeKind::Named(path) => self.named(path, place)?,
            TypeKind::Reference(inner) => self.written_at(inner, place)?,
            TypeKind::Pointer(inner) | TypeKind::Array(inner, _) => pointer(self.written_at(inner, place)),
            _ => return None,
        })
    }

    /// The type that a path names, or that its variable has, or that its function returns.
    fn named(&self, path: &Path, place: Place) -> Option<Ty> {
        if let Some(ty) = self.local(path).filter(|_| place.sees_locals) {
            return Some(ty.clone());
        }
        if let Some(name) = self.dpct_name(path) {
            return Some(if is_queue_accessor(name) { Ty::SharedQueue } else { Ty::Dpct(name) });
        }
        let name = match self.index.lookup(place.scope, path) {
            Resolution::Project { entities, segment } if segment + 1 == path.segments.len() => {
                return self.entity(entities, place);
            }
            Resolution::Project { .. } => return None,
            Resolution::External(name) => name.last(),
        };
        Some(match (name.as_str(), path.last().args.as_deref()) {
            ("uint" | "uint32_t", _) => Ty::Number(Number::Unsigned),
            ("int32_t", _) => Ty::Number(Number::Int),
            ("size_t" | "uint64_t", _) => Ty::Number(Number::UnsignedLong),
            ("accessor" | "local_accessor" | "vector" | "array", Some([element, ..])) => pointer(match element {
                TemplateArg::Type(ty) => self.written_at(ty, place),
                TemplateArg::Expr(expr) => self.value_at(expr, place),
            }),
            _ => Ty::External(name),
        })
    }

    fn entity(&self, entities: &[Entity], place: Place) -> Option<Ty> {
        let key = (entities.as_ptr().addr(), place.depth, self.user());
        let known = self.types.borrow().get(&key).cloned();
        known.unwrap_or_else(|| {
            let ty = self.common_type(entities, place);
            self.types.borrow_mut().insert(key, ty.clone());
            ty
        })
    }

    fn common_type(&self, entities: &[Entity], place: Place) -> Option<Ty> {
        let mut types =
            entities.iter().map(|entity| match *entity {
                Entity::Class(class, members) => class.template.is_empty().then_some(Ty::Class(members)),
                Entity::Alias(alias, scope) if alias.template.is_empty() => {
                    Some(self.in_every_build(self.written_at(&alias.ty, place.at(scope))?, alias.name))
                }
                Entity::Variable(variable, scope) if matches!(variable.ty.kind, TypeKind::Auto) => self
                    .value_at(initial_value(variable)?, place.at(scope))
                    .filter(|ty| !matches!(ty, Ty::Dim3 | Ty::SharedQueue)),
                Entity::Variable(variable, scope) => match self.written_at(&variable.ty, place.at(scope))? {
                    Ty::Dpct("global_memory" | "constant_memory") => Some(Ty::GlobalMemory),
                    ty => Some(self.in_every_build(ty, variable.name)),
                },
                Entity::Function(function, scope) if function.template.is_empty() => Some(self.in_every_build(
                    self.written_at(&function.result, place.at(scope))?,
                    function.name.segments[0].ident,
                )),
                Entity::Enumerator(..) => Some(Ty::Number(Number::Short)),
                _ => None,
            });
        let first = types.next()??;
        types.all(|other| other.as_ref() == Some(&first)).then_some(first)
    }

    fn value_at(&self, expr: &Expr, place: Place) -> Option<Ty> {
        use BinaryOp::{Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Shl, Shr, Sub};
        let place = place.deeper()?;
        let value = |expr| self.value_at(expr, place);
        let promoted = |ty: Ty| Some(Ty::Number(ty.number()?.max(Number::Int)));
        Some(match &expr.kind {
            ExprKind::Int(value, _) => {
                Ty::Number(integer_literal(*value, &self.input.sources.text(expr.loc.spelling))?)
            }
            ExprKind::Float { .. } if self.is_switched_literal(expr) => return None,
            ExprKind::Float { is_double, .. } => Ty::Number(if *is_double { Number::Double } else { Number::Float }),
            ExprKind::SizeOf(_) => Ty::Number(Number::UnsignedLong),
            ExprKind::Name(path) => self.named(path, place)?,
            ExprKind::Unary(UnaryOp::Deref, base) | ExprKind::Index(base, _) => value(base)?.element(),
            ExprKind::Unary(UnaryOp::AddressOf, operand) => pointer(value(operand)),
            ExprKind::Unary(UnaryOp::Plus | UnaryOp::Neg | UnaryOp::BitNot, operand) => promoted(value(operand)?)?,
            ExprKind::Binary(Shl | Shr, left, _) => promoted(value(left)?)?,
            ExprKind::Binary(Add | Sub | Mul | Div | Rem | BitAnd | BitOr | BitXor, left, right)
            | ExprKind::Conditional(_, left, right) => match (value(left)?, value(right)) {
                (Ty::Number(left), Some(Ty::Number(right))) => promoted(Ty::Number(left.max(right)))?,
                (pointer @ Ty::Pointer(_), _) if matches!(expr.kind, ExprKind::Binary(Add, ..)) => pointer,
                (Ty::Dim3, Some(Ty::Dim3)) => Ty::Dim3,
                (range, _) | (_, Some(range)) if range.is("range") => range,
                _ => return None,
            },
            ExprKind::Unary(op, operand) if is_step(*op) => value(operand)?,
            ExprKind::Assign(_, target, _) => value(target)?,
            ExprKind::Lambda(lambda) => {
                Ty::Lambda { takes_reference: lambda.function.params.iter().any(|it| it.ty.is_writable_reference()) }
            }
            ExprKind::Cast(ty, operand) => {
                let file = self.files.get(expr.loc.site.file);
                let words = file.positions_in(Span { end: operand.loc.site.start, ..expr.loc.site });
                self.written_at(ty, place)
                    .filter(|ty| ty.number().is_none() || !self.is_typed_by_switch(&file, words))?
            }
            ExprKind::Construct(ty, _) => constructed(self.written_at(ty, place)?),
            ExprKind::Call(callee, args) => self.result(callee, args, place)?,
            ExprKind::Member { base, member, arrow } => match (value(base)?, arrow) {
                (Ty::Dim3, _) => Ty::Number(Number::Unsigned),
                (object, _) => {
                    let Ty::Class(members) = (if *arrow { object.element() } else { object }) else { return None };
                    self.entity(self.index.members(members, member.ident.name), place)?
                }
            },
            _ => return None,
        })
    }

    fn is_switched_literal(&self, literal: &Expr) -> bool {
        let definition = literal.loc.macro_body().and_then(|body| self.files.token(body));
        definition.is_some_and(|(file, at)| file.condition(at).is_some())
    }

    fn result(&self, callee: &Expr, args: &[Expr], place: Place) -> Option<Ty> {
        let member = match &callee.kind {
            ExprKind::Member { member, .. } if self.namesakes(member.ident.name).is_empty() => &member.ident.name,
            _ => "",
        };
        match (member, args) {
            ("in_order_queue" | "default_queue", []) => Some(Ty::SharedQueue),
            ("get_local_id" | "get_global_id" | "get_group" | "get_local_range" | "get_group_range", [_]) => {
                Some(Ty::Number(Number::UnsignedLong))
            }
            _ => match (self.value_at(callee, place)?, &callee.kind, args) {
                (Ty::External(name), _, [only]) if matches!(name.as_str(), "fabs" | "sqrt" | "exp" | "log") => {
                    self.value_at(only, place).filter(|ty| ty.number().is_some_and(Number::is_floating))
                }
                (Ty::Dpct("dim3"), ExprKind::Name(path), _) if self.dpct_name(path).is_some() => Some(Ty::Dim3),
                (Ty::Lambda { .. }, ..) => None,
                (ty, ..) => Some(ty),
            },
        }
    }
}

fn constructed(ty: Ty) -> Ty {
    if ty == Ty::Dpct("dim3") { Ty::Dim3 } else { ty }
}

fn pointer(element: Option<Ty>) -> Ty {
    Ty::Pointer(Box::new(element.unwrap_or(Ty::Unknown)))
}

fn integer_literal(value: i64, text: &str) -> Option<Number> {
    let suffix = text.rsplit(|c| !"uUlL".contains(c)).next()?.to_lowercase();
    let is_plain = text.starts_with(|c: char| c.is_ascii_digit()) && i32::try_from(value).is_ok();
    is_plain.then_some(match (suffix.contains('u'), suffix.contains('l')) {
        (false, false) => Number::Int,
        (true, false) => Number::Unsigned,
        (false, true) => Number::Long,
        (true, true) => Number::UnsignedLong,
    })
}

/// The type referred to, and whether there was a reference.
pub fn without_reference(ty: &Type) -> (&Type, bool) {
    if let TypeKind::Reference(inner) = &ty.kind { (inner, true) } else { (ty, false) }
}

/// Without pointers, references and array bounds.
pub fn innermost(mut ty: &Type) -> &Type {
    while let TypeKind::Pointer(inner) | TypeKind::Reference(inner) | TypeKind::Array(inner, _) = &ty.kind {
        ty = inner;
    }
    ty
}

/// The one expression that initialises a variable.
pub fn initial_value(variable: &Variable) -> Option<&Expr> {
    match variable.init.as_ref()? {
        Init::Value(value) => Some(value),
        Init::Args(args) => args.first().filter(|_| args.len() == 1),
    }
}
