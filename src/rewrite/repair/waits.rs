//! Which statements and calls make a work-group wait, as far as their trees tell.

use super::body::Body;
use super::effects::is_of_library;
use super::tree::{Parts, children, last_name, name_of, type_name};
use super::unit::{FunctionId, Unit};
use crate::api::{self, Exchange};
use crate::syntax::ast::{Expr, ExprKind, Loop, Stmt, StmtKind};

/// How a statement makes work-items wait for each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// Not across the work-group.
    None,
    /// It is a barrier of the work-group, and nothing else.
    Barrier,
    SubGroupBarrier,
    /// Something in it does, or may.
    Within,
}

impl Wait {
    pub fn spans_group(self) -> bool {
        matches!(self, Wait::Barrier | Wait::Within)
    }
}

pub fn wait(unit: &Unit, body: &Body, stmt: &Stmt) -> Wait {
    let of_call = |(_, callee, args): &(&Expr, &Expr, &[Expr])| call_wait(unit, body, callee, args);
    match (&stmt.kind, &children(stmt)[..]) {
        (StmtKind::Expr(Expr { kind: ExprKind::Call(callee, args), .. }), _)
            if let found @ (Wait::Barrier | Wait::SubGroupBarrier) = call_wait(unit, body, callee, args) =>
        {
            found
        }
        // As a macro wraps a barrier.
        (StmtKind::Loop(repeat), [only]) if runs_once(repeat) => wait(unit, body, only),
        (StmtKind::Block(_), [only]) if !body.is_braced(stmt) => wait(unit, body, only),
        _ if Parts::of_one(stmt).calls.iter().map(of_call).any(Wait::spans_group) => Wait::Within,
        _ => Wait::None,
    }
}

/// `do ... while (0)`.
pub fn runs_once(repeat: &Loop) -> bool {
    let is_false = |test: &Expr| matches!(test.kind, ExprKind::Int(0, _) | ExprKind::Bool(false));
    repeat.tests_last && repeat.condition.as_ref().is_some_and(is_false)
}

pub fn call_wait(unit: &Unit, body: &Body, callee: &Expr, args: &[Expr]) -> Wait {
    let Some(name) = last_name(callee) else { return Wait::None };
    let collective = match &callee.kind {
        ExprKind::Member { base, .. } => api::collective_method(&name).map(|it| (it.exchange, Some(&**base))),
        _ => api::collective_function(&name).map(|it| (it.exchange, args.first())),
    };
    let callees = unit.callees(callee, args.len());
    if let Some((exchange, group)) = collective.filter(|_| callees.is_empty() || is_of_library(callee)) {
        let is_narrow = group.is_some_and(|group| is_sub_group(body, group, true));
        return match exchange {
            Exchange::Barrier if is_narrow => Wait::SubGroupBarrier,
            Exchange::Barrier => Wait::Barrier,
            _ if is_narrow || exchange.is_shuffle() && name != "group_broadcast" => Wait::None,
            _ => Wait::Within,
        };
    }
    let is_work_item = |arg: &Expr| {
        let ty = name_of(arg).and_then(|name| type_name(&body.locals.get(&name)?.0));
        matches!(ty.as_deref(), Some("nd_item" | "group"))
    };
    let may_wait = match callees[..] {
        [] => args.iter().any(is_work_item) || args.is_empty() && name.contains("sync"),
        _ => callees.iter().any(|&id| function_waits(unit, id)),
    };
    // A lambda of this function may have captured the work-item.
    let lambda = name_of(callee).and_then(|name| body.locals.get(&name)).and_then(|(_, init)| init.first());
    let lambda_waits = lambda.is_some_and(|init| {
        let mut calls = Parts::of_expr(init).calls.into_iter().filter(|(_, inner, _)| name_of(inner) != Some(name));
        calls.any(|(_, inner, _)| last_name(inner).is_some_and(|name| api::is_collective_name(&name)))
    });
    if may_wait || lambda_waits { Wait::Within } else { Wait::None }
}

fn function_waits(unit: &Unit, id: FunctionId) -> bool {
    if let Some(&known) = unit.waits.borrow().get(&id) {
        return known;
    }
    unit.waits.borrow_mut().insert(id, false);
    let calls = Parts::of(unit.functions[id].body.as_deref().unwrap_or_default()).calls;
    let waits = !calls.is_empty()
        && match unit.body(id) {
            Some(body) => calls.iter().any(|(_, callee, args)| call_wait(unit, body, callee, args).spans_group()),
            None => calls.iter().filter_map(|call| last_name(call.1)).any(|name| api::is_collective_name(&name)),
        };
    unit.waits.borrow_mut().insert(id, waits);
    waits
}

fn is_sub_group(body: &Body, group: &Expr, follows_names: bool) -> bool {
    if let ExprKind::Call(callee, _) = &group.kind {
        return last_name(callee).is_some_and(|name| name.ends_with("sub_group"));
    }
    let local = name_of(group).and_then(|name| body.locals.get(&name)).filter(|_| follows_names);
    local.is_some_and(|(ty, init)| {
        type_name(ty).is_some_and(|name| name == "sub_group") || init.iter().any(|it| is_sub_group(body, it, false))
    })
}
