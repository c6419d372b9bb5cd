//! The narrow sums in a program's host code. A kernel is checked against those, and would part from them if it were
//! made more precise.

use rustc_hash::FxHashSet;

use super::arguments::TemplateArguments;
use crate::checks::Input;
use crate::checks::source::names::scopes::Scopes;
use crate::checks::source::names::ty::Ty;
use crate::checks::source::names::walk::{Observer, Walker};
use crate::inventory::takes_work_item;
use crate::ir::kernel::Instance;
use crate::sema::{Index, ScopeId};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Function};
use crate::syntax::visit::{self, Visit};

#[derive(Clone, Copy, Default)]
pub struct References {
    pub sum_in_half: bool,
    pub sum_doubles_in_float: bool,
}

struct Finder {
    arguments: TemplateArguments,
    /// The functions that kernels run, by name.
    on_device: FxHashSet<Loc>,
    /// For each function that is open, whether it is the host's.
    are_hosts: Vec<bool>,
    found: References,
}

impl References {
    pub fn of<'a>(input: &Input<'a>, index: &'a Index<'a>, global: ScopeId, instances: &[Instance]) -> References {
        // In a library, a function that no kernel here runs may be device code for another unit.
        if index.declared(global, Symbol::from("main")).is_empty() {
            return References::default();
        }
        let finder = Finder {
            arguments: TemplateArguments::of(index, &[(input.unit, global)], input.tokens),
            on_device: instances.iter().flat_map(|it| &it.reached).map(|it| it.function.loc).collect(),
            are_hosts: Vec::new(),
            found: References::default(),
        };
        Walker::new(Scopes::new(index, global), finder).unit(input.unit).found
    }
}

impl<'a> Observer<'a> for Finder {
    fn enter(&mut self, _: &Scopes<'a>, function: &'a Function, is_lambda: bool) {
        let is_run_by_kernel = self.on_device.contains(&function.name.last().ident.loc);
        self.are_hosts.push(!is_lambda && !is_run_by_kernel && !takes_work_item(function));
    }

    fn leave(&mut self, _: &'a Function) {
        self.are_hosts.pop();
    }

    fn expr(&mut self, scopes: &Scopes<'a>, expr: &'a Expr, _: bool) {
        let ExprKind::Assign(Some(BinaryOp::Add | BinaryOp::Sub), total, addend) = &expr.kind else { return };
        let may_be = |expr: &Expr, ty: Ty| self.arguments.resolve(&scopes.typing().value(expr).ty).contains(&ty);
        if self.are_hosts.last() == Some(&true) && reads_element(addend) {
            self.found.sum_in_half |= may_be(total, Ty::Half);
            self.found.sum_doubles_in_float |=
                scopes.typing().value(total).ty == Ty::Float && may_be(addend, Ty::Double);
        }
    }
}

/// A total of times is no reference.
fn reads_element(expr: &Expr) -> bool {
    struct Search(bool);
    impl<'a> Visit<'a> for Search {
        fn expr(&mut self, expr: &'a Expr) {
            self.0 |= matches!(expr.kind, ExprKind::Index(..));
            visit::walk_expr(self, expr);
        }
    }
    let mut search = Search(false);
    search.expr(expr);
    search.0
}
