//! `dim3` to `sycl::range<3>`, whose order is reversed and whose elements are wider. A function's `dim3`s change
//! together, and those of all functions that pass one to another.

use super::call::{self, Arg, Call};
use super::effects::Effect;
use super::rewrite::{Family, Group, Obstacle, Reason, Rewrite, Text, text};
use super::types::{Number, Ty, initial_value, innermost, without_reference};
use super::walk::{Parent, Walker};
use crate::rewrite::written::Written;
use crate::sema::ScopeId;
use crate::source::{Span, Symbol};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Function, Init, Param, Type, TypeKind, Variable};

const TITLE: &str = "Write `sycl::range<3>`, in z, y, x order";
const SHARED: Group = Group::Program(Family::Dim3);
const NO_RANGE: Reason = "a `sycl::range` would not do there";
const NOT_CONSTEXPR: Reason = "a `sycl::range` cannot be `constexpr`";
const REORDERED: &str = "the arguments are now evaluated from z to x. Check that none changes what another reads";
const WRAPPED: &str = "a product of `dim3`s wrapped at 32 bits, and one of ranges does not";

/// What the walk has found in the present function.
#[derive(Default)]
pub struct Dims {
    /// Each with its text for when the values are seen whole.
    rewrites: Vec<(Rewrite, Text)>,
    obstacles: Vec<(Span, Reason)>,
    variables: Vec<Symbol>,
    review: Option<&'static str>,
    /// A `dim3` enters or leaves it.
    is_shared: bool,
    /// One becomes a range that is not only launched, where all 64 bits of an element can be read.
    is_seen_whole: bool,
}

/// Code that gives a field its value. A negative `int` differs only in the upper bits, so it mostly needs no cast.
pub struct Stored {
    pub short: Text,
    pub exact: Text,
}

impl Stored {
    pub fn same(text: Text) -> Stored {
        Stored { short: text.clone(), exact: text }
    }

    pub fn map(self, change: impl Fn(Text) -> Text) -> Stored {
        Stored { short: change(self.short), exact: change(self.exact) }
    }
}

pub fn as_unsigned(value: impl Into<Text>) -> Text {
    text!["static_cast<unsigned int>(", value.into(), ")"]
}

impl Dims {
    fn obstruct(&mut self, place: Span, reason: Reason) {
        self.obstacles.push((place, reason));
    }

    pub fn add(&mut self, span: Span, text: Stored) {
        self.rewrites.push((Rewrite::new(span, text.short, TITLE), text.exact));
    }

    fn retype(&mut self, ty: Span) {
        self.add(ty, Stored::same("sycl::range<3>".into()));
    }
}

impl<'a> Walker<'a> {
    pub fn finish_dims(&mut self, function: &Function) {
        let Dims { rewrites, mut obstacles, variables, review, is_shared, is_seen_whole } =
            std::mem::take(&mut self.dims);
        let group = if is_shared { SHARED } else { Group::Local(function.loc.site) };
        let name = function.name.last().ident;
        if !rewrites.is_empty() && self.is_constexpr(name.loc.spelling) {
            obstacles.push((name.loc.site, NOT_CONSTEXPR));
        }
        if self.takes_dim3(function) {
            self.watch_in_unit(name.name, group);
            let clash = self.dim3_overload(function);
            obstacles.extend(clash.map(|place| (place, "two overloads would become one")));
        }
        for (rewrite, exact) in rewrites {
            let text = if is_shared || is_seen_whole { exact } else { rewrite.text };
            self.found.add(Rewrite { text, group, review, ..rewrite });
        }
        self.found.obstacles.extend(obstacles.into_iter().map(|(place, reason)| Obstacle { place, group, reason }));
        variables.into_iter().for_each(|name| self.watch(name, group));
    }

    fn takes_dim3(&self, function: &Function) -> bool {
        function.params.iter().any(|param| self.dim3_type(&param.ty).is_some())
    }

    /// A namesake that takes a range where this function takes a `dim3`.
    fn dim3_overload(&self, function: &Function) -> Option<Span> {
        let namesakes = self.namesakes(function.name.unqualified());
        let clashes = |other: &&&Function| {
            let mut pairs = function.params.iter().zip(&other.params);
            pairs.any(|(ours, theirs)| self.dim3_type(&ours.ty).is_some() && self.written(&theirs.ty).is("range"))
        };
        namesakes.iter().find(clashes).map(|other| other.name.loc.site)
    }

    /// The written name of the type, if it is `dim3` or a reference to one.
    fn dim3_type(&self, ty: &Type) -> Option<Span> {
        let TypeKind::Named(path) = &without_reference(ty).0.kind else { return None };
        self.dpct_name(path).filter(|name| *name == "dim3")?;
        let (file, first, last) = self.written_path(path)?;
        Some(file.through(first, last))
    }

    /// Only the calls of a free function can all be found.
    pub fn dim3_parameter(&mut self, param: &Param, is_free: bool) -> Option<Ty> {
        let ty = self.dim3_type(&param.ty).filter(|_| is_free)?;
        self.dims.is_shared = true;
        self.dims.retype(ty);
        self.dims.variables.extend(param.name.map(|name| name.name));
        if param.is_pack || param.default.as_ref().is_some_and(|default| self.value(default) != Ty::Dim3) {
            self.dims.obstruct(ty, NO_RANGE);
        }
        Some(Ty::Dim3)
    }

    /// A number converts to a `dim3`, but not to a range.
    pub fn dim3_arguments(&mut self, overloads: &[(&Function, ScopeId)], args: &[Expr]) {
        for (position, arg) in args.iter().enumerate() {
            let takes_dim3 = self.parameters(overloads, position).iter().any(|(ty, _)| *ty == Ty::Dpct("dim3"));
            if takes_dim3 && self.value(arg) != Ty::Dim3 {
                self.found.obstruct(arg.loc.site, SHARED, "that argument converts to a `dim3`, but not to a range");
            }
        }
    }

    /// A function that is passed on is called where its arguments cannot be checked.
    pub fn dim3_function_use(&mut self, expr: &Expr) {
        let is_called = matches!(self.parent(0),
            Parent::Expr(Expr { kind: ExprKind::Call(callee, _), .. }) if std::ptr::eq(&**callee, expr));
        if !is_called && self.overloads(expr).iter().any(|(function, _)| self.takes_dim3(function)) {
            self.found.obstruct(expr.loc.site, SHARED, "it takes the address of a function with a `dim3` parameter");
        }
    }

    pub fn dim3_variable(&mut self, variable: &'a Variable) -> Option<Ty> {
        let is_copy = initial_value(variable).is_some_and(|value| self.value(value) == Ty::Dim3);
        if !(is_copy && matches!(without_reference(&variable.ty).0.kind, TypeKind::Auto)) {
            let place = variable.name.loc.site;
            let Some(ty) = self.dim3_type(&variable.ty) else {
                // It may share its type's name with a plain variable.
                self.dim3_type(innermost(&variable.ty))?;
                self.dims.obstruct(place, "it is an array of `dim3`s or a pointer to one");
                return None;
            };
            self.dims.retype(ty);
            if self.is_constexpr(ty) {
                self.dims.obstruct(place, NOT_CONSTEXPR);
            } else if !is_copy && self.dim3_initialiser(variable).is_none() {
                self.dims.obstruct(place, self.refusal.take().unwrap_or(NO_RANGE));
            }
        }
        self.dims.variables.push(variable.name.name);
        Some(Ty::Dim3)
    }

    fn dim3_initialiser(&mut self, variable: &'a Variable) -> Option<()> {
        let (file, name) = self.files.token(variable.name.loc.spelling)?;
        let (args, last) = match &variable.init {
            _ if without_reference(&variable.ty).1 => return None,
            None => (Vec::new(), Some(name).filter(|_| matches!(file.text(name + 1), "," | ";"))?),
            Some(Init::Args(args)) => call::arguments(&file, name + 1 + usize::from(file.text(name + 1) == "="), args)?,
            Some(Init::Value(value)) => {
                let (value, last) = right_side(&file, name + 2, value).filter(|_| file.text(name + 1) == "=")?;
                (vec![value], last)
            }
        };
        let extents = self.extents(&args)?;
        self.dims.add(file.through(name, last), extents.map(|extents| text![file.span(name), extents]));
        Some(())
    }

    /// The value as a field would hold it.
    pub fn stored(&self, value: &Arg) -> Stored {
        match self.value(value.expr) {
            Ty::Number(Number::Unsigned) => Stored::same(value.span.into()),
            _ if is_natural(value.expr) => Stored::same(value.span.into()),
            Ty::Number(Number::Int | Number::Short) | Ty::Constant => {
                Stored { short: value.span.into(), exact: as_unsigned(value.span) }
            }
            _ => Stored::same(as_unsigned(value.span)),
        }
    }

    /// `(z, y, x)`, with ones for those left out.
    fn extents(&mut self, args: &[Arg<'a>]) -> Option<Stored> {
        let is_number = |arg: &Arg| match (self.value(arg.expr), &arg.expr.kind) {
            (Ty::Number(_) | Ty::Constant, _) => true,
            (Ty::External(name), _) => !matches!(name.as_str(), "range" | "id"),
            (Ty::Unknown, ExprKind::Binary(op, left, right)) => {
                *op != BinaryOp::Mul || [left, right].iter().any(|side| self.value(side).number().is_some())
            }
            _ => false,
        };
        let is_list = |arg: &Arg| matches!(arg.expr.kind, ExprKind::Expansion(_) | ExprKind::List(_));
        if args.len() > 3 || args.iter().any(is_list) || (args.len() == 1 && !is_number(&args[0])) {
            return None;
        }
        match self.effect_of_reordering(args) {
            Effect::Pure => {}
            Effect::Unknown => self.dims.review = Some(REORDERED),
            Effect::Writes => return self.refuse("its arguments have side effects, and a range reverses their order"),
        }
        let extent = |axis: usize| args.get(axis).map_or_else(|| Stored::same("1".into()), |arg| self.stored(arg));
        let (short, exact): (Vec<_>, Vec<_>) = (0..3).rev().map(extent).map(|it| (it.short, it.exact)).unzip();
        let extents = Stored { short: Text::joined(short, ", "), exact: Text::joined(exact, ", ") };
        Some(extents.map(|extents| text!["(", extents, ")"]))
    }

    pub fn dim3_construction(&mut self, expr: &'a Expr, call: Option<Call<'a>>) {
        if self.function.is_none() {
            return;
        }
        match call.and_then(|call| Some((call.span(), self.extents(&call.args)?))) {
            Some((span, extents)) => self.dims.add(span, extents.map(|extents| text!["sycl::range<3>", extents])),
            None => self.dims.obstruct(expr.loc.site, self.refusal.take().unwrap_or(NO_RANGE)),
        }
        self.dim3_use(expr);
    }

    pub fn dim3_use(&mut self, expr: &'a Expr) {
        if self.dim3_context(expr, 0).is_none() {
            self.dims.obstruct(expr.loc.site, self.refusal.take().unwrap_or(NO_RANGE));
        }
    }

    /// Whether the expression that far up goes straight into an `nd_range`.
    fn is_launched(&self, up: usize) -> bool {
        match self.parent(up) {
            Parent::Variable(variable) => self.written(&variable.ty).is("nd_range"),
            Parent::Expr(Expr { kind: ExprKind::Construct(ty, _), .. }) => self.written(ty).is("nd_range"),
            Parent::Expr(Expr { kind: ExprKind::Call(callee, _), .. }) => {
                self.overloads(callee).is_empty() && self.value(callee).is("nd_range")
            }
            _ => false,
        }
    }

    /// Whether the code around a `dim3` takes a range as well.
    fn dim3_context(&mut self, expr: &'a Expr, up: usize) -> Option<()> {
        if self.is_launched(up) {
            return Some(());
        }
        let receivers: Vec<Ty> = match self.parent(up) {
            Parent::Variable(variable) if variable.bindings.is_empty() => {
                let ty = without_reference(&variable.ty).0;
                let is_dim3 = matches!(ty.kind, TypeKind::Auto) || self.dim3_type(ty).is_some();
                vec![if is_dim3 { Ty::Dim3 } else { self.written(ty) }]
            }
            Parent::Other => {
                let is_default = |param: &Param| param.default.as_ref().is_some_and(|it| std::ptr::eq(it, expr));
                let param = self.function?.params.iter().find(|param| is_default(param))?;
                let is_changed = self.dims.is_shared && self.dim3_type(&param.ty).is_some();
                vec![if is_changed { Ty::Dim3 } else { self.written(&param.ty) }]
            }
            Parent::Variable(_) | Parent::Stmt(_) => return None,
            Parent::Expr(parent) => match &parent.kind {
                ExprKind::Member { member, .. } if up == 0 => return self.dim3_field(expr, parent, &member.ident.name),
                ExprKind::Binary(BinaryOp::Mul, left, right) => match [left, right].map(|side| self.value(side)) {
                    // CUDA has no such product: its launches take grids of more than 32 bits, as the ranges now do.
                    [Ty::Dim3, Ty::Dim3] => {
                        self.dims.review = self.dims.review.or((!self.is_launched(up + 1)).then_some(WRAPPED));
                        return self.dim3_context(parent, up + 1);
                    }
                    sides if self.is_launched(up + 1) => return sides.iter().all(takes_range).then_some(()),
                    sides => sides.into(),
                },
                // In a chain, the outer assignment is judged with its own target.
                ExprKind::Assign(None, target, value)
                    if self.is_unused(parent, up + 1) || self.is_assigned(parent, up + 1) =>
                {
                    vec![self.value(target), self.value(value)]
                }
                ExprKind::Construct(ty, _) | ExprKind::Cast(ty, _) => vec![self.written(ty)],
                ExprKind::Call(callee, args) => self.dim3_receivers(callee, args, expr)?,
                _ => return None,
            },
        };
        self.dims.is_seen_whole |= receivers.iter().any(|ty| *ty != Ty::Dim3);
        receivers.iter().all(takes_range).then_some(())
    }

    /// Whether the expression is the right side of an assignment to a `dim3` that changes too.
    fn is_assigned(&self, expr: &Expr, up: usize) -> bool {
        matches!(self.parent(up), Parent::Expr(Expr { kind: ExprKind::Assign(None, target, value), .. })
            if std::ptr::eq(&**value, expr) && self.value(target) == Ty::Dim3)
    }

    /// The type that each overload takes the argument as.
    fn dim3_receivers(&mut self, callee: &Expr, args: &[Expr], arg: &Expr) -> Option<Vec<Ty>> {
        let overloads = self.overloads(callee);
        let parameters = self.parameters(&overloads, args.iter().position(|other| std::ptr::eq(other, arg))?);
        self.dims.is_shared |= parameters.iter().any(|(ty, _)| *ty == Ty::Dpct("dim3"));
        let is_free = overloads.iter().all(|(_, scope)| self.index.is_namespace(*scope));
        let changed = |(ty, _)| if is_free && ty == Ty::Dpct("dim3") { Ty::Dim3 } else { ty };
        Some(if overloads.is_empty() {
            vec![self.value(callee)]
        } else {
            Some(parameters).filter(|all| !all.is_empty())?.into_iter().map(changed).collect()
        })
    }
}

fn takes_range(ty: &Ty) -> bool {
    *ty == Ty::Dim3 || ty.is("range")
}

/// Whether it is made of literals alone, and is surely neither negative nor too large for an `int`.
fn is_natural(expr: &Expr) -> bool {
    fn value(expr: &Expr) -> Option<i32> {
        let result = match &expr.kind {
            ExprKind::Int(value, _) => i32::try_from(*value).ok(),
            ExprKind::Binary(BinaryOp::Add, left, right) => value(left)?.checked_add(value(right)?),
            ExprKind::Binary(BinaryOp::Mul, left, right) => value(left)?.checked_mul(value(right)?),
            ExprKind::Binary(BinaryOp::Div, left, right) => value(left)?.checked_div(value(right)?),
            _ => None,
        };
        result.filter(|result| *result >= 0)
    }
    value(expr).is_some()
}

/// The value after an `=`, which starts at this token, and its last token.
pub fn right_side<'a>(file: &Written, first: usize, value: &'a Expr) -> Option<(Arg<'a>, usize)> {
    let end = file.expression_end(first).filter(|&end| end > first)?;
    // The tree knows whether a comma belongs to a template.
    let is_whole = file.text(end) != "," || value.loc.site.end <= file.span(end - 1).end;
    is_whole.then(|| (call::argument(file, first, end - 1, value), end - 1))
}
