//! What a statement may do, as far as its tree tells. Execution has only seen the branches that some launch takes.

use rustc_hash::FxHashSet;

use super::body::{Body, Parts, children, descendants, name_of, type_name};
use super::unit::{FunctionId, Unit, last_name};
use crate::api::{self, Exchange, math};
use crate::source::Symbol;
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Loop, Stmt, StmtKind, Type, TypeKind, UnaryOp};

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

impl Wait {
    pub fn spans_group(self) -> bool {
        matches!(self, Wait::Barrier | Wait::Within)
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

fn is_of_library(callee: &Expr) -> bool {
    let is_library = |name: Symbol| api::is_sycl_namespace(&name) || matches!(name.as_str(), "std" | "cl");
    matches!(&callee.kind, ExprKind::Name(path) if path.segments.len() > 1 && is_library(path.segments[0].ident.name))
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

/// Whether a work-item that did not evaluate this before may do so: it loads nothing, changes nothing, cannot trap,
/// and reads no variable that only the others have kept up to date.
pub fn is_harmless(unit: &Unit, body: &Body, expr: &Expr, stale: &FxHashSet<Symbol>) -> bool {
    let harmless = |inner: &Expr| is_harmless(unit, body, inner, stale);
    let is_constant = |inner: &Expr| {
        let parts = Parts::of_expr(inner);
        parts.names.is_disjoint(&unit.variables) && !parts.exprs.iter().any(|it| matches!(it.kind, ExprKind::This))
    };
    match &expr.kind {
        ExprKind::Int(..) | ExprKind::Float { .. } | ExprKind::Bool(_) | ExprKind::String => true,
        ExprKind::This | ExprKind::SizeOf(_) => true,
        ExprKind::Name(path) => path.single().is_none_or(|name| {
            !stale.contains(&name) && !body.locals.get(&name).is_some_and(|(ty, _)| may_refer_to_memory(ty))
        }),
        ExprKind::Unary(UnaryOp::AddressOf, element) => is_harmless_place(unit, body, element, stale),
        ExprKind::Unary(UnaryOp::Plus | UnaryOp::Neg | UnaryOp::Not | UnaryOp::BitNot, inner)
        | ExprKind::Cast(_, inner)
        | ExprKind::Member { base: inner, arrow: false, .. } => harmless(inner),
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, a, b) => {
            let is_range = matches!(&b.kind, ExprKind::Call(callee, _) if last_name(callee).is_some_and(|it| it.ends_with("_range")));
            harmless(a) && harmless(b) && (is_range || is_constant(b))
        }
        ExprKind::Binary(_, a, b) => harmless(a) && harmless(b),
        ExprKind::Conditional(a, b, c) => harmless(a) && harmless(b) && harmless(c),
        ExprKind::Construct(_, args) | ExprKind::List(args) => args.iter().all(harmless),
        ExprKind::Call(callee, args) => {
            let is_pure = match (&callee.kind, last_name(callee)) {
                (ExprKind::Member { base, .. }, Some(name)) => {
                    is_query(&name) && is_harmless_place(unit, body, base, stale)
                }
                (_, Some(name)) if math::kind(&name).is_some() => unit.named(name).is_empty() || is_of_library(callee),
                // What gets only constants makes one, as a class's constructor does.
                (_, Some(_)) => !args.is_empty() && is_constant(expr),
                _ => false,
            };
            is_pure && args.iter().all(harmless)
        }
        _ => false,
    }
}

/// As [`is_harmless`], for a place whose address is taken, or to which a reference is bound.
pub fn is_harmless_place(unit: &Unit, body: &Body, place: &Expr, stale: &FxHashSet<Symbol>) -> bool {
    match &place.kind {
        ExprKind::Name(_) => name_of(place).is_none_or(|name| !stale.contains(&name)),
        ExprKind::Index(base, index) => {
            let is_nested = matches!(base.kind, ExprKind::Index(..));
            let is_table =
                |ty: &Type| matches!(&ty.kind, TypeKind::Pointer(inner) if matches!(inner.kind, TypeKind::Pointer(_)));
            let loads_row = is_nested
                && super::marks::array(base).and_then(|it| body.locals.get(&it)).is_none_or(|it| is_table(&it.0));
            !loads_row && is_harmless_place(unit, body, base, stale) && is_harmless(unit, body, index, stale)
        }
        _ => is_harmless(unit, body, place, stale),
    }
}

fn may_refer_to_memory(ty: &Type) -> bool {
    let is_handle = type_name(ty).is_some_and(|name| api::is_work_item_type(&name) || api::types::is_closed(&name));
    matches!(&ty.kind, TypeKind::Reference(inner) if !inner.is_const) && !is_handle
}

/// The methods by which SYCL's items, groups and accessors answer for themselves.
fn is_query(method: &str) -> bool {
    let asked = ["local_", "global_", "group", "sub_group", "max_local_", "multi_ptr", "pointer", "range", "id"];
    method.strip_prefix("get_").is_some_and(|rest| asked.iter().any(|start| rest.starts_with(start)))
}

/// The variables that these expressions, which are all those of some code, may change.
pub fn changed<'s>(unit: &Unit, exprs: impl IntoIterator<Item = &'s Expr>) -> FxHashSet<Symbol> {
    fn variable(place: &Expr) -> Option<Symbol> {
        match &place.kind {
            ExprKind::Member { base, arrow: false, .. } | ExprKind::Call(base, _) => variable(base),
            _ => name_of(place),
        }
    }
    let mut changed = FxHashSet::default();
    for expr in exprs {
        match &expr.kind {
            ExprKind::Unary(UnaryOp::Plus | UnaryOp::Neg | UnaryOp::Not | UnaryOp::BitNot | UnaryOp::Deref, _) => {}
            ExprKind::Assign(_, place, _) | ExprKind::Unary(_, place) => changed.extend(variable(place)),
            ExprKind::Call(callee, args) => {
                if let ExprKind::Member { base, member, arrow: false } = &callee.kind {
                    let name = member.ident.name;
                    changed
                        .extend(variable(base).filter(|_| !is_query(&name) && api::collective_method(&name).is_none()));
                }
                for params in unit.callees(callee, args.len()).into_iter().map(|id| &unit.functions[id].params) {
                    let by_reference = args.iter().zip(params).filter(|(_, param)| may_refer_to_memory(&param.ty));
                    changed.extend(by_reference.filter_map(|(arg, _)| variable(arg)));
                }
            }
            _ => {}
        }
    }
    changed
}

/// The expressions of a loop's header.
pub fn header(repeat: &Loop) -> Vec<&Expr> {
    let rest = repeat.condition.iter().chain(&repeat.step).flat_map(|expr| Parts::of_expr(expr).exprs);
    repeat.init.iter().flat_map(|init| Parts::of_one(init).exprs).chain(rest).collect()
}

/// The variables that are only ever used in the `for` loops that set them, so that nobody minds who else counts along.
pub fn counters(unit: &Unit, body: &Body) -> FxHashSet<Symbol> {
    let mut loops = Vec::new();
    for stmt in body.statements.iter().flat_map(descendants) {
        if let StmtKind::Loop(repeat) = &stmt.kind
            && let Some(init) = repeat.init.as_ref().map(Parts::of_one)
        {
            let is_set = |expr: &&Expr| matches!(expr.kind, ExprKind::Assign(None, ..));
            let set = changed(unit, init.exprs.into_iter().filter(is_set));
            loops.extend(init.variables.iter().map(|it| it.name.name).chain(set).map(|name| (name, stmt.loc.site)));
        }
    }
    let mut counters: FxHashSet<Symbol> = loops.iter().map(|(name, _)| *name).collect();
    counters.retain(|name| body.locals.get(name).is_some_and(|(ty, _)| !matches!(ty.kind, TypeKind::Reference(_))));
    for expr in Parts::of(&body.statements).exprs {
        let is_in_own = |name: Symbol| loops.iter().any(|&(own, span)| own == name && span.contains(expr.loc.site));
        if let Some(name) = name_of(expr).filter(|&name| !is_in_own(name)) {
            counters.remove(&name);
        }
    }
    counters
}

/// The variables that are computed from a work-item's id.
pub fn per_work_item(body: &Body) -> FxHashSet<Symbol> {
    let parts = Parts::of(&body.statements);
    let declared = parts.variables.iter().flat_map(|it| it.initialisers().iter().map(|init| (it.name.name, init)));
    let assigned = parts.exprs.iter().filter_map(|expr| match &expr.kind {
        ExprKind::Assign(_, target, value) => Some((name_of(target)?, &**value)),
        _ => None,
    });
    let sources: Vec<(Symbol, &Expr)> = declared.chain(assigned).collect();
    let mut found = FxHashSet::default();
    while let Some((name, _)) = sources.iter().find(|(name, value)| !found.contains(name) && reads_id(value, &found)) {
        found.insert(*name);
    }
    found
}

/// A collective gives all the same value, whatever it is given.
pub fn reads_id(expr: &Expr, per_work_item: &FxHashSet<Symbol>) -> bool {
    let parts = Parts::of_expr(expr);
    let called: Vec<Symbol> = parts.calls.iter().filter_map(|(_, callee, _)| last_name(callee)).collect();
    let is_id =
        |name: &Symbol| (name.starts_with("get_local_") || name.starts_with("get_global_")) && name.ends_with("_id");
    (called.iter().any(is_id) || !parts.names.is_disjoint(per_work_item))
        && !called.iter().any(|name| api::is_collective_name(name))
}

/// The jumps that leave a statement, each with the statements between the two, outermost first.
pub fn jumps(stmt: &Stmt) -> Vec<(&Stmt, Vec<&Stmt>)> {
    let is_caught = |jump: &Stmt| match stmt.kind {
        StmtKind::Loop(_) | StmtKind::ForEach { .. } => matches!(jump.kind, StmtKind::Break | StmtKind::Continue),
        StmtKind::Switch { .. } => matches!(jump.kind, StmtKind::Break),
        _ => false,
    };
    match stmt.kind {
        StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Goto(_) => vec![(stmt, Vec::new())],
        _ => {
            let inner = children(stmt).into_iter().flat_map(jumps).filter(|(jump, _)| !is_caught(jump));
            inner.map(|(jump, between)| (jump, [vec![stmt], between].concat())).collect()
        }
    }
}
