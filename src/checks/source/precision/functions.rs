//! Walks the functions that hold device code, and summarises each one that a kernel runs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::conditions::{self, Fp64Guards};
use super::scan::{Scan, operands};
use super::summary::Summary;
use crate::api::torch;
use crate::checks::Input;
use crate::checks::source::names::scopes::Scopes;
use crate::checks::source::names::ty::{Ty, Value};
use crate::checks::source::names::walk::{Observer, Walker};
use crate::inventory::takes_work_item;
use crate::ir::kernel::Instance;
use crate::sema::{Entity, Index, ScopeId};
use crate::source::{Loc, Span, library};
use crate::syntax::ast::*;
use crate::syntax::visit::Visit;

#[derive(Default)]
pub struct Functions<'a> {
    /// By the function's name. A lambda in device code is part of the function around it.
    pub summaries: FxHashMap<Loc, Summary<'a>>,
    /// The functions that take a work-item, and that no kernel here runs.
    pub unreached: Vec<Ident>,
    pub guards: Fp64Guards,
    reached: FxHashSet<Loc>,
    /// The functions that summarised ones call, and whether the next function is one of them.
    called: Vec<&'a Function>,
    is_next_called: bool,
    /// The outermost device function that the walk is in.
    current: Option<(&'a Function, Summary<'a>)>,
    /// The branches that only a template's double instance runs.
    skipped: FxHashSet<*const Stmt>,
    /// The `constexpr` variables, which no lambda captures, and their initialisers, which no device runs.
    constants: FxHashSet<Loc>,
    folded: FxHashSet<*const Expr>,
    /// The outermost function that the walk is in.
    outer: Option<Span>,
}

pub fn summarise<'a>(input: &Input, index: &'a Index<'a>, global: ScopeId, instances: &[Instance]) -> Functions<'a> {
    let reached: FxHashSet<Loc> = instances.iter().flat_map(|it| &it.reached).map(|it| it.function.loc).collect();
    let mut sites: Vec<Span> = reached.iter().map(|loc| loc.site).collect();
    sites.sort_unstable();
    let holds_device_code = |function: &Function| {
        let whole = function.loc.site;
        let next = sites.get(sites.partition_point(|site| (site.file, site.start) < (whole.file, whole.start)));
        next.is_some_and(|&site| whole.contains(site)) || takes_work_item(function)
    };
    let mut scopes = Scopes::new(index, global);
    scopes.has_std_wrappers = may_include_math_h(input);
    let mut walker = Walker::new(scopes, Functions { reached, ..Functions::default() });
    for &(function, _) in index.functions() {
        // A local class's methods were met in the function around them.
        let is_done = || walker.observer.summaries.contains_key(&function.name.last().ident.loc);
        if function.body.is_some() && holds_device_code(function) && !is_done() {
            walker.observer.outer = Some(function.loc.site);
            walker.function(function);
        }
    }
    let mut asked = FxHashSet::default();
    while let Some(callee) = walker.observer.called.pop() {
        if !walker.observer.summaries.contains_key(&callee.name.last().ident.loc)
            && asked.insert(std::ptr::from_ref(callee))
        {
            (walker.observer.outer, walker.observer.is_next_called) = (None, true);
            walker.function(callee);
        }
    }
    walker.observer
}

/// `<math.h>` brings the overloads of `std` into the global namespace, which `<cmath>`, SYCL's header and ATen's do
/// not.
fn may_include_math_h(input: &Input) -> bool {
    let is_harmless = |name: &str| {
        name.ends_with("/sycl.hpp")
            || torch::is_core_header(name) && !name.ends_with("math.h")
            || library::is_system(name) && !name.ends_with("math.h") && name != "complex.h"
    };
    input.trivia.includes.iter().any(|include| include.file.is_none() && !is_harmless(&include.name))
}

fn holds_lambda(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Lambda(_)) || operands(expr).into_iter().any(holds_lambda)
}

impl<'a> Functions<'a> {
    fn scan<'s>(&'s mut self, scopes: &'s Scopes<'a>) -> Option<Scan<'s, 'a>> {
        self.current.as_mut().map(|(_, summary)| Scan { scopes, summary })
    }
}

impl<'a> Observer<'a> for Functions<'a> {
    fn enter(&mut self, scopes: &Scopes<'a>, function: &'a Function, is_lambda: bool) {
        let name = function.name.last().ident;
        let is_reached = self.reached.contains(&name.loc);
        let is_called = std::mem::take(&mut self.is_next_called);
        if self.current.is_some() || !is_reached && !is_called && (is_lambda || !takes_work_item(function)) {
            return;
        }
        self.unreached.extend((!is_reached && !is_called).then_some(name));
        let definitions = scopes.index.declared(scopes.current, name.name).iter();
        let overloads =
            definitions.filter(|it| matches!(it, Entity::Function(other, _) if other.body.is_some())).count();
        let is_double = |ty: &Type| scopes.typing().written(ty) == Ty::Double;
        let mut summary = Summary::new(
            function.loc.site,
            self.outer.unwrap_or(function.loc.site),
            scopes.typing().written(&function.result),
            is_reached,
        );
        summary.is_double_overload = !is_lambda && overloads > 1 && function.params.iter().any(|it| is_double(&it.ty))
            || function.name.last().args.iter().flatten().any(|arg| scopes.typing().template_arg(arg) == Ty::Double);
        self.current = Some((function, summary));
    }

    fn leave(&mut self, function: &'a Function) {
        if let Some((_, mut summary)) = self.current.take_if(|(current, _)| std::ptr::eq(*current, function)) {
            for candidate in &mut summary.candidates {
                candidate.is_passed &= candidate.declared.is_none_or(|declared| !self.constants.contains(&declared));
            }
            self.called.extend(summary.calls.iter().map(|&(callee, _)| callee));
            self.summaries.insert(function.name.last().ident.loc, summary);
        }
    }

    fn variable(&mut self, scopes: &Scopes<'a>, variable: &'a Variable, value: &Value) {
        if variable.is_constexpr {
            self.constants.insert(variable.name.loc);
            self.folded.extend(variable.initialisers().iter().filter(|it| !holds_lambda(it)).map(std::ptr::from_ref));
        }
        match self.scan(scopes) {
            Some(mut scan) => scan.variable(variable, value),
            None => self.guards.variable(variable),
        }
    }

    fn stmt(&mut self, scopes: &Scopes<'a>, stmt: &'a Stmt) -> bool {
        let Some((_, summary)) = &mut self.current else {
            self.outer.into_iter().for_each(|host| self.guards.stmt(stmt, host));
            return true;
        };
        match &stmt.kind {
            _ if self.skipped.remove(&std::ptr::from_ref(stmt)) => {
                summary.not_run.push(stmt.loc.site);
                return false;
            }
            StmtKind::If { condition, then, otherwise, .. } => {
                let branch = conditions::selects_double(scopes, condition)
                    .and_then(|holds| if holds { Some(then) } else { otherwise.as_ref() });
                self.skipped.extend(branch.map(|branch| std::ptr::from_ref(&**branch)));
            }
            StmtKind::Return(Some(value)) if summary.result == Ty::Float => summary.rounded = Some(value),
            _ => {}
        }
        true
    }

    fn expr(&mut self, scopes: &Scopes<'a>, expr: &'a Expr, is_outermost: bool) {
        let is_folded = is_outermost && self.folded.remove(&std::ptr::from_ref(expr));
        match self.scan(scopes) {
            Some(scan) if is_folded => scan.summary.not_run.push(expr.loc.site),
            Some(mut scan) if is_outermost => scan.outermost(expr),
            Some(_) => {}
            None => self.guards.launch(scopes, expr),
        }
    }

    fn path(&mut self, _: &Scopes<'a>, path: &'a Path, _: Option<&'a Expr>) {
        if let Some((_, summary)) = self.current.as_mut().filter(|_| conditions::is_fp64_aspect(path)) {
            summary.note(Ty::Double);
        }
    }
}
