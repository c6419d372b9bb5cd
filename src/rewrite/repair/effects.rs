//! What a statement may do, as far as its tree tells. Execution has only seen the branches that some launch takes.

use rustc_hash::FxHashSet;

use super::body::Body;
use super::tree::{Parts, array, descendants, last_name, name_of, type_name};
use super::unit::Unit;
use crate::api::{self, math};
use crate::source::Symbol;
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Loop, StmtKind, Type, TypeKind, UnaryOp};

/// Whether a call names SYCL or the standard library, and so none of the project's functions.
pub fn is_of_library(callee: &Expr) -> bool {
    let is_library = |name: Symbol| api::is_sycl_namespace(&name) || matches!(name.as_str(), "std" | "cl");
    matches!(&callee.kind, ExprKind::Name(path) if path.segments.len() > 1 && is_library(path.segments[0].ident.name))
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
            let loads = |(ty, init): &(Type, Vec<Expr>)| {
                may_refer_to_memory(ty)
                    || matches!(ty.kind, TypeKind::Reference(_)) && init.iter().any(|it| may_be_element(body, it))
            };
            !stale.contains(&name) && !body.locals.get(&name).is_some_and(loads)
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
        ExprKind::Construct(ty, args) => args.iter().all(harmless) && !constructor_may_load(unit, ty, args),
        ExprKind::List(args) => args.iter().all(harmless),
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
            let loads_row =
                is_nested && array(base).and_then(|it| body.locals.get(&it)).is_none_or(|it| is_table(&it.0));
            !loads_row && is_harmless_place(unit, body, base, stale) && is_harmless(unit, body, index, stale)
        }
        _ => is_harmless(unit, body, place, stale),
    }
}

/// Whether a place may lie in an array. Anyone may bind a reference to it, but to read through that is a load.
pub fn may_be_element(body: &Body, place: &Expr) -> bool {
    match &place.kind {
        _ if goes_through_pointer(place) => true,
        ExprKind::Member { base, .. } => may_be_element(body, base),
        _ => {
            let local = name_of(place).and_then(|name| body.locals.get(&name));
            local.is_some_and(|(ty, init)| matches!(ty.kind, TypeKind::Reference(_)) && !init.is_empty())
        }
    }
}

/// Whether a constructor of the project's that takes these arguments may go through a pointer.
pub fn constructor_may_load(unit: &Unit, ty: &Type, args: &[Expr]) -> bool {
    let named = type_name(ty).filter(|_| !args.is_empty() && !matches!(ty.kind, TypeKind::Reference(_)));
    let constructors = named.map_or(&[][..], |name| unit.named(name)).iter().map(|&id| unit.functions[id]);
    constructors.filter(|constructor| constructor.params.len() >= args.len()).any(|constructor| {
        let listed = constructor.initializers.iter().flat_map(|(_, values)| values).map(Parts::of_expr);
        let mut exprs = listed.chain(constructor.body.as_deref().map(Parts::of)).flat_map(|parts| parts.exprs);
        exprs.any(goes_through_pointer)
    })
}

fn goes_through_pointer(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Member { base, arrow, .. } => *arrow && !matches!(base.kind, ExprKind::This),
        kind => matches!(kind, ExprKind::Index(..) | ExprKind::Unary(UnaryOp::Deref, _)),
    }
}

fn may_refer_to_memory(ty: &Type) -> bool {
    let is_handle = type_name(ty).is_some_and(|name| api::is_work_item_type(&name) || api::types::is_closed(&name));
    ty.is_writable_reference() && !is_handle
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
