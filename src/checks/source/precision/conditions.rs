//! Conditions that set code aside for double: tests of a template's type, and of the device's `fp64` aspect.

use rustc_hash::FxHashSet;

use crate::api;
use crate::checks::source::names::scopes::Scopes;
use crate::checks::source::names::ty::Ty;
use crate::inventory::called_name;
use crate::source::{Span, Symbol};
use crate::syntax::ast::*;
use crate::syntax::visit::{self, Visit};

/// For a test of a type, `true` if it fails for float, and `false` if it holds.
pub fn selects_double(scopes: &Scopes, condition: &Expr) -> Option<bool> {
    let size = |expr: &Expr| match &expr.kind {
        ExprKind::Int(bytes, _) => Some(*bytes),
        ExprKind::SizeOf(operand) => match scopes.typing().template_arg(operand) {
            Ty::Double => Some(8),
            ty => (ty == Ty::Float || ty.is_dependent()).then_some(4),
        },
        _ => None,
    };
    match &condition.kind {
        ExprKind::Unary(UnaryOp::Not, inner) => selects_double(scopes, inner).map(|holds| !holds),
        ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => [left, right]
            .into_iter()
            .filter_map(|side| selects_double(scopes, side))
            .find(|&it| it == (*op == BinaryOp::And)),
        ExprKind::Binary(op, left, right) if matches!(left.kind, ExprKind::SizeOf(_)) => {
            let order = size(left)?.cmp(&size(right)?);
            Some(!match op {
                BinaryOp::Eq => order.is_eq(),
                BinaryOp::Ne => order.is_ne(),
                BinaryOp::Lt => order.is_lt(),
                BinaryOp::Le => order.is_le(),
                BinaryOp::Gt => order.is_gt(),
                BinaryOp::Ge => order.is_ge(),
                _ => return None,
            })
        }
        ExprKind::Name(path) => {
            let test =
                path.segments.iter().find(|it| matches!(&*it.ident.name, "is_same" | "is_same_v" | "same_as"))?;
            let types = scopes.typing().template_args(test);
            let is_about =
                |ty: Ty| types.contains(&ty) && types.iter().any(|other| *other == Ty::Float || other.is_dependent());
            if is_about(Ty::Double) {
                Some(true)
            } else {
                (is_about(Ty::Float) && types.iter().all(|it| *it == Ty::Float || it.is_dependent())).then_some(false)
            }
        }
        _ => None,
    }
}

pub fn is_fp64_aspect(path: &Path) -> bool {
    matches!(&path.segments[..], [.., outer, last] if last.ident.name == "fp64" && outer.ident.name == "aspect")
}

/// The host code that runs only on a device with fp64, or that asks for double itself.
#[derive(Default)]
pub struct Fp64Guards {
    guarded: Vec<Span>,
    /// The variables that hold the device's answer.
    answers: FxHashSet<Symbol>,
}

impl Fp64Guards {
    pub fn covers(&self, span: Span) -> bool {
        self.guarded.iter().any(|guarded| guarded.contains(span))
    }

    pub fn variable(&mut self, variable: &Variable) {
        if matches!(variable.initialisers(), [value] if self.asks(value) == Some(true)) {
            self.answers.insert(variable.name.name);
        }
    }

    /// A launch with a reduction into a double.
    pub fn launch(&mut self, scopes: &Scopes, expr: &Expr) {
        let ExprKind::Call(callee, args) = &expr.kind else { return };
        let is_wide = |arg: &Expr| scopes.typing().value(arg).ty == Ty::library("reduction", Ty::Double);
        if called_name(callee).is_some_and(|name| api::is_launch_name(&name.name)) && args.iter().any(is_wide) {
            self.guarded.push(expr.loc.site);
        }
    }

    /// `function` is the one that holds the statement.
    pub fn stmt(&mut self, stmt: &Stmt, function: Span) {
        let rest = Span { start: stmt.loc.site.end.min(function.end), ..function };
        match &stmt.kind {
            StmtKind::If { condition, then, otherwise, .. } => match self.asks(condition) {
                Some(true) => self.guarded.push(then.loc.site),
                Some(false) => {
                    self.guarded.extend(otherwise.iter().map(|otherwise| otherwise.loc.site));
                    self.guarded.extend(leaves(then).then_some(rest));
                }
                None => {}
            },
            StmtKind::Expr(Expr { kind: ExprKind::Call(callee, args), .. }) if is_named(callee, &["assert"]) => {
                self.guarded.extend(args.iter().any(|arg| self.asks(arg) == Some(true)).then_some(rest));
            }
            _ => {}
        }
    }

    /// `true` if a condition holds only with fp64, and `false` if it fails only with fp64.
    fn asks(&self, condition: &Expr) -> Option<bool> {
        match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => self.asks(inner).map(|has| !has),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                [left, right].into_iter().filter_map(|side| self.asks(side)).find(|&has| has == (*op == BinaryOp::And))
            }
            ExprKind::Name(path) => path.single().filter(|name| self.answers.contains(name)).map(|_| true),
            ExprKind::Call(_, args) => {
                matches!(&args[..], [.., Expr { kind: ExprKind::Name(path), .. }] if is_fp64_aspect(path))
                    .then_some(true)
            }
            _ => None,
        }
    }
}

fn is_named(callee: &Expr, names: &[&str]) -> bool {
    matches!(&callee.kind, ExprKind::Name(path) if names.contains(&path.unqualified().as_str()))
}

/// Whether a statement returns, throws or ends the program.
fn leaves(stmt: &Stmt) -> bool {
    struct Exits(bool);
    impl<'a> Visit<'a> for Exits {
        fn function(&mut self, _: &'a Function) {}
        fn stmt(&mut self, stmt: &'a Stmt) {
            self.0 |= matches!(stmt.kind, StmtKind::Return(_));
            visit::walk_stmt(self, stmt);
        }
        fn expr(&mut self, expr: &'a Expr) {
            self.0 |= matches!(expr.kind, ExprKind::Throw(_)) || is_named(expr, &["exit", "abort", "terminate"]);
            visit::walk_expr(self, expr);
        }
    }
    let mut exits = Exits(false);
    exits.stmt(stmt);
    exits.0
}
