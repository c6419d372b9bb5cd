//! `dim3` to `sycl::range<3>`, whose order is reversed. A function's `dim3`s change together, and those of all
//! functions that pass one to another.

use super::call::{self, Arg, Call, is_step};
use super::rewrite::{Family, Group, Rewrite, Text, text};
use super::types::{Ty, initial_value, without_reference};
use super::walk::{Parent, Walker};
use crate::sema::ScopeId;
use crate::source::{Span, Symbol};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Function, Init, Param, Type, TypeKind, UnaryOp, Variable};

const TITLE: &str = "Write `sycl::range<3>`, in z, y, x order";
const SHARED: Group = Group::Program(Family::Dim3);

/// What the walk has found in the present function.
#[derive(Default)]
pub struct Dims {
    rewrites: Vec<Rewrite>,
    obstacles: Vec<Span>,
    variables: Vec<Symbol>,
    /// A `dim3` enters or leaves it.
    is_shared: bool,
}

impl Dims {
    fn obstruct(&mut self, place: Span) {
        self.obstacles.push(place);
    }

    fn add(&mut self, span: Span, text: impl Into<Text>) {
        self.rewrites.push(Rewrite::new(span, text, TITLE));
    }
}

impl<'a> Walker<'a> {
    pub fn finish_dims(&mut self, function: &Function) {
        let Dims { rewrites, obstacles, variables, is_shared } = std::mem::take(&mut self.dims);
        let group = if is_shared { SHARED } else { Group::Local(function.loc.site) };
        rewrites.into_iter().for_each(|rewrite| self.found.add(rewrite.with(group)));
        self.found.obstacles.extend(obstacles.into_iter().map(|place| (place, group)));
        variables.into_iter().for_each(|name| self.watch(name, group));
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
        self.dims.add(ty, "sycl::range<3>");
        self.dims.variables.extend(param.name.map(|name| name.name));
        if param.default.as_ref().is_some_and(|default| self.value(default) != Ty::Dim3) {
            self.dims.obstruct(ty);
        }
        Some(Ty::Dim3)
    }

    /// A number converts to a `dim3`, but not to a range.
    pub fn dim3_arguments(&mut self, overloads: &[(&Function, ScopeId)], args: &[Expr]) {
        for (position, arg) in args.iter().enumerate() {
            let takes_dim3 = self.parameters(overloads, position).iter().any(|(ty, _)| *ty == Ty::Dpct("dim3"));
            if takes_dim3 && self.value(arg) != Ty::Dim3 {
                self.found.obstacles.insert((arg.loc.site, SHARED));
            }
        }
    }

    pub fn dim3_variable(&mut self, variable: &'a Variable) -> Option<Ty> {
        let is_copy = initial_value(variable).is_some_and(|value| self.value(value) == Ty::Dim3);
        if !(is_copy && matches!(without_reference(&variable.ty).0.kind, TypeKind::Auto)) {
            let ty = self.dim3_type(&variable.ty)?;
            self.dims.add(ty, "sycl::range<3>");
            if self.is_constexpr(ty) || (!is_copy && self.dim3_initialiser(variable).is_none()) {
                self.dims.obstruct(variable.name.loc.site);
            }
        }
        self.dims.variables.push(variable.name.name);
        Some(Ty::Dim3)
    }

    /// A range's constructor is not.
    fn is_constexpr(&self, ty: Span) -> bool {
        let Some((file, first)) = self.files.token(ty) else { return true };
        (0..first).rev().take_while(|&at| file.is_word(at)).any(|at| file.text(at) == "constexpr")
    }

    fn dim3_initialiser(&mut self, variable: &'a Variable) -> Option<()> {
        let (file, name) = self.files.token(variable.name.loc.spelling)?;
        let (args, last) = match &variable.init {
            _ if without_reference(&variable.ty).1 => return None,
            None => (Vec::new(), Some(name).filter(|_| matches!(file.text(name + 1), "," | ";"))?),
            Some(Init::Args(args)) => call::arguments(&file, name + 1 + usize::from(file.text(name + 1) == "="), args)?,
            Some(Init::Value(value)) => {
                let last = file.separator(name + 2).filter(|_| file.text(name + 1) == "=")? - 1;
                // The tree knows whether a comma belongs to a template.
                let is_whole = file.text(last + 1) == ";" || value.loc.site.end <= file.span(last).end;
                (vec![call::argument(&file, name + 2, last, value)], is_whole.then_some(last)?)
            }
        };
        let extents = self.extents(&args)?;
        self.dims.add(file.through(name, last), text![file.span(name), extents]);
        Some(())
    }

    /// `(z, y, x)`, with ones for those left out.
    fn extents(&self, args: &[Arg]) -> Option<Text> {
        let is_number = |arg: &Arg| match (self.value(arg.expr), &arg.expr.kind) {
            (Ty::Number(_) | Ty::Constant, _) => true,
            (Ty::External(name), _) => !matches!(name.as_str(), "range" | "id"),
            (Ty::Unknown, ExprKind::Binary(op, left, right)) => {
                *op != BinaryOp::Mul || [left, right].iter().any(|side| self.value(side).number().is_some())
            }
            _ => false,
        };
        if args.len() > 3 || (args.len() == 1 && !is_number(&args[0])) {
            return None;
        }
        let extents = (0..3).rev().map(|axis| args.get(axis).map_or_else(|| "1".into(), |arg| arg.span.into()));
        Some(text!["(", Text::joined(extents, ", "), ")"])
    }

    pub fn dim3_construction(&mut self, expr: &'a Expr, call: Option<Call<'a>>) {
        if self.function.is_none() {
            return;
        }
        match call.and_then(|call| Some((call.span(), self.extents(&call.args)?))) {
            Some((span, extents)) => self.dims.add(span, text!["sycl::range<3>", extents]),
            None => self.dims.obstruct(expr.loc.site),
        }
        self.dim3_use(expr);
    }

    pub fn dim3_use(&mut self, expr: &'a Expr) {
        if self.dim3_context(expr, 0).is_none() {
            self.dims.obstruct(expr.loc.site);
        }
    }

    /// Whether the code around a `dim3` takes a range as well.
    fn dim3_context(&mut self, expr: &'a Expr, up: usize) -> Option<()> {
        let takes_range = |ty: &Ty| *ty == Ty::Dim3 || ty.is("range") || ty.is("nd_range");
        let parent = match self.parent(up) {
            Parent::Expr(parent) => parent,
            Parent::Variable(variable) => {
                let ty = without_reference(&variable.ty).0;
                let is_dim3 = matches!(ty.kind, TypeKind::Auto) || self.dim3_type(ty).is_some();
                return (is_dim3 || takes_range(&self.written(ty))).then_some(());
            }
            // The default of a parameter.
            Parent::Other => return Some(()),
            Parent::Stmt(_) => return None,
        };
        let is_understood = match &parent.kind {
            ExprKind::Member { member, .. } if up == 0 => return self.dim3_member(expr, parent, &member.ident.name),
            ExprKind::Binary(BinaryOp::Mul, left, right) => match [left, right].map(|side| self.value(side)) {
                [Ty::Dim3, Ty::Dim3] => return self.dim3_context(parent, up + 1),
                sides => sides.iter().all(takes_range),
            },
            ExprKind::Assign(None, target, value) => [target, value].iter().all(|side| takes_range(&self.value(side))),
            ExprKind::Construct(ty, _) | ExprKind::Cast(ty, _) => takes_range(&self.written(ty)),
            ExprKind::Call(callee, args) => {
                let position = args.iter().position(|arg| std::ptr::eq(arg, expr))?;
                let parameters = self.parameters(&self.overloads(callee), position);
                self.dims.is_shared |= parameters.iter().any(|(ty, _)| *ty == Ty::Dpct("dim3"));
                let is_free = self.overloads(callee).iter().all(|(_, scope)| self.index.is_namespace(*scope));
                match &parameters[..] {
                    [] => takes_range(&self.value(callee)),
                    _ => parameters.iter().all(|(ty, _)| (is_free && *ty == Ty::Dpct("dim3")) || takes_range(ty)),
                }
            }
            _ => false,
        };
        is_understood.then_some(())
    }

    /// Whether the code around an expression that passes a variable on, as `?:` does, may take it for one.
    fn may_be_written(&self, expr: &Expr, up: usize) -> bool {
        match self.parent(up) {
            Parent::Variable(variable) => without_reference(&variable.ty).1,
            Parent::Expr(parent) => match &parent.kind {
                ExprKind::Conditional(..) | ExprKind::Binary(BinaryOp::Comma, ..) => {
                    self.may_be_written(parent, up + 1)
                }
                ExprKind::Unary(op, _) => *op == UnaryOp::AddressOf || is_step(*op),
                ExprKind::Assign(_, target, _) => std::ptr::eq(&**target, expr),
                ExprKind::Call(callee, args) => args
                    .iter()
                    .position(|arg| std::ptr::eq(arg, expr))
                    .is_some_and(|position| self.writes_argument(callee, position)),
                _ => false,
            },
            _ => false,
        }
    }

    fn writes_argument(&self, callee: &Expr, position: usize) -> bool {
        let (parameters, callee) = (self.parameters(&self.overloads(callee), position), self.value(callee));
        callee.is("swap") || callee.is("tie") || parameters.iter().any(|(_, writes)| *writes)
    }

    /// A range's elements are wider, so a value that is read keeps its type through a cast.
    fn dim3_member(&mut self, object: &Expr, access: &Expr, member: &str) -> Option<()> {
        let ExprKind::Name(path) = &object.kind else { return None };
        // Other code may use the macro on a type that keeps its members.
        let (file, name) = self.files.token(path.loc.spelling).filter(|(file, at)| file.directive(*at).is_none())?;
        let position = ["z", "y", "x"].iter().position(|axis| *axis == member)?;
        if file.text(name + 1) != "." || file.text(name + 2) != member {
            return None;
        }
        let is_written = match self.parent(1) {
            Parent::Variable(variable) if without_reference(&variable.ty).1 => return None,
            Parent::Expr(parent) => match &parent.kind {
                ExprKind::Unary(UnaryOp::AddressOf, _) => return None,
                ExprKind::Conditional(..) | ExprKind::Binary(BinaryOp::Comma, ..) if self.may_be_written(parent, 2) => {
                    return None;
                }
                ExprKind::Unary(op, _) => is_step(*op),
                ExprKind::Assign(_, target, _) => std::ptr::eq(&**target, access),
                ExprKind::Binary(BinaryOp::Shr, left, _) if matches!(self.value(left), Ty::External(_)) => return None,
                ExprKind::Call(callee, args) => {
                    let position = args.iter().position(|arg| std::ptr::eq(arg, access))?;
                    if self.writes_argument(callee, position) {
                        return None;
                    }
                    false
                }
                _ => false,
            },
            _ => false,
        };
        let element = text![file.span(name), format!("[{position}]")];
        let text = if is_written { element } else { text!["static_cast<unsigned int>(", element, ")"] };
        self.dims.add(file.through(name, name + 2), text);
        Some(())
    }
}
