//! `x`, `y` and `z` of a `dim3`. A range's elements are wider, so casts keep the arithmetic at 32 bits.

use super::call::is_step;
use super::dim3::{Stored, as_unsigned, right_side};
use super::effects::Effect;
use super::rewrite::{Reason, Text, text};
use super::types::{Number, Ty, without_reference};
use super::walk::{Parent, Walker};
use crate::api::pattern::matches_any;
use crate::rewrite::written::Written;
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Function, Init, Lambda, StmtKind, Type, TypeKind, UnaryOp};

const BOUND: Reason = "it may take a field by reference or address, and a range's elements are wider";
/// The library functions that write to an argument.
const WRITERS: &str = "swap tie ref exchange from_chars addressof";

impl<'a> Walker<'a> {
    pub fn dim3_field(&mut self, object: &Expr, access: &'a Expr, member: &str) -> Option<()> {
        let ExprKind::Name(path) = &object.kind else { return None };
        let position = ["z", "y", "x"].iter().position(|axis| *axis == member)?;
        // Other code may use the macro on a type that keeps its members.
        let is_plain = |file: &Written, at: usize| {
            file.directive(at).is_none() && file.text(at + 1) == "." && file.text(at + 2) == member
        };
        let Some((file, name)) = self.files.token(path.loc.spelling).filter(|(file, at)| is_plain(file, *at)) else {
            return self.refuse("a macro names the field");
        };
        let element = text![file.span(name), format!("[{position}]")];
        let (first, last, stored) = match self.parent(1) {
            Parent::Expr(parent @ Expr { kind: ExprKind::Unary(op, _), .. }) if is_step(*op) => {
                let is_prefix = matches!(op, UnaryOp::PreIncrement | UnaryOp::PreDecrement);
                let at = if is_prefix { name.checked_sub(1)? } else { name + 3 };
                let sign = match file.text(at) {
                    "++" if self.is_unused(parent, 2) => " + 1",
                    "--" if self.is_unused(parent, 2) => " - 1",
                    _ => return self.refuse("the value of the increment is used"),
                };
                (at.min(name), at.max(name + 2), Stored::same(text![&element, " = ", as_unsigned(&element), sign]))
            }
            Parent::Expr(parent @ Expr { kind: ExprKind::Assign(_, target, _), .. })
                if std::ptr::eq(&**target, access) =>
            {
                let (stored, last) = self.assignment(&file, name + 3, parent, &element)?;
                (name, last, stored)
            }
            _ if self.may_be_bound(access, 1) => return self.refuse(BOUND),
            _ => (name, name + 2, Stored::same(as_unsigned(element))),
        };
        self.dims.add(file.through(first, last), stored);
        Some(())
    }

    /// The assignment whose operator is at this token, and its last token.
    fn assignment(&self, file: &Written, operator: usize, whole: &'a Expr, element: &Text) -> Option<(Stored, usize)> {
        let ExprKind::Assign(op, _, value) = &whole.kind else { return None };
        let is_written = file.text(operator).strip_suffix('=') == Some(op.map_or("", BinaryOp::spelling));
        let (value, last) = right_side(file, operator + 1, value).filter(|_| is_written)?;
        let stored = match op {
            _ if matches!(value.expr.kind, ExprKind::List(_)) => return None,
            None => self.stored(&value),
            // `+=` evaluates its right side first, and `+` in any order.
            Some(_) if self.effect(value.expr) == Effect::Writes => {
                return self.refuse("its right side has side effects");
            }
            Some(op) => {
                let result = text![as_unsigned(element), format!(" {} ", op.spelling()), value.operand()];
                let is_narrow = self.value(value.expr).number().is_some_and(|number| number <= Number::Unsigned);
                Stored::same(if is_narrow { result } else { as_unsigned(result) })
            }
        };
        let assigned = stored.map(|value| text![element, " = ", value]);
        if self.is_unused(whole, 2) {
            return Some((assigned, last));
        }
        // In `c ? a.x = 1 : 2` the tokens do not show where the assignment ends.
        let is_read = !self.may_be_bound(whole, 2)
            && !matches!(self.parent(2), Parent::Expr(Expr { kind: ExprKind::Conditional(..), .. }));
        is_read.then(|| (assigned.map(as_unsigned), last))
    }

    /// Whether the code that far up may need the expression to be a variable.
    fn may_be_bound(&self, expr: &Expr, up: usize) -> bool {
        let position = |args: &[Expr]| args.iter().position(|arg| std::ptr::eq(arg, expr));
        match self.parent(up) {
            Parent::Variable(variable) => match &variable.init {
                _ if without_reference(&variable.ty).1 => true,
                Some(Init::Args(args)) => position(args).is_some_and(|at| self.constructor_binds(&variable.ty, at)),
                _ => false,
            },
            Parent::Stmt(stmt) => match stmt.kind {
                StmtKind::Return(_) => self.function.is_some_and(|function| without_reference(&function.result).1),
                _ => matches!(stmt.kind, StmtKind::Asm(_)),
            },
            Parent::Expr(parent) => match &parent.kind {
                ExprKind::Conditional(test, ..) if std::ptr::eq(&**test, expr) => false,
                ExprKind::Conditional(..) | ExprKind::Binary(BinaryOp::Comma, ..) => self.may_be_bound(parent, up + 1),
                ExprKind::Binary(BinaryOp::Shr, left, right) => {
                    std::ptr::eq(&**right, expr) && self.value(left).number().is_none()
                }
                ExprKind::Unary(op, _) => *op == UnaryOp::AddressOf || is_step(*op),
                ExprKind::Assign(_, target, _) => std::ptr::eq(&**target, expr),
                ExprKind::Call(callee, args) => position(args).is_some_and(|at| self.callee_binds(callee, at)),
                ExprKind::Construct(ty, args) | ExprKind::New(ty, args) => {
                    position(args).is_some_and(|at| self.constructor_binds(ty, at))
                }
                ExprKind::Lambda(lambda) => self.captures_by_reference(lambda, expr),
                _ => false,
            },
            Parent::Other => false,
        }
    }

    /// For `[&name = value]`.
    fn captures_by_reference(&self, lambda: &Lambda, value: &Expr) -> bool {
        let mut captures = lambda.init_captures.iter().filter(|(_, other)| std::ptr::eq(other, value));
        captures.any(|(name, _)| self.files.token(name.loc.spelling).is_none_or(|(file, at)| file.before(at) == "&"))
    }

    fn constructor_binds(&self, ty: &Type, position: usize) -> bool {
        matches!(&ty.kind, TypeKind::Named(path) if binds(self.namesakes(path.unqualified()), position))
    }

    fn callee_binds(&self, callee: &Expr, position: usize) -> bool {
        let name = match &callee.kind {
            ExprKind::Name(path) => match self.local(path) {
                Some(Ty::Lambda { takes_reference }) => return *takes_reference,
                Some(ty) => return !matches!(ty, Ty::Number(_) | Ty::Parameter(_)),
                None => path.unqualified(),
            },
            ExprKind::Member { member, .. } => member.ident.name,
            ExprKind::Lambda(lambda) => return binds(&[&lambda.function], position),
            _ => return true,
        };
        matches_any(WRITERS, &name) || binds(self.namesakes(name), position)
    }
}

/// Whether one of the functions takes this argument by a reference through which it can write.
fn binds(functions: &[&Function], position: usize) -> bool {
    let params = functions.iter().filter_map(|it| it.params.get(position).or(it.params.last().filter(|it| it.is_pack)));
    params.into_iter().any(|param| param.ty.is_writable_reference())
}
