//! A loop of shuffles that folds a warp's values into one, written as the reduction that it is.

use super::tree::{enclosing, last_name, name_of};
use super::unit::Unit;
use super::writer::Writer;
use crate::advisory::Fix;
use crate::ir::kernel::Update;
use crate::source::{Span, suffix};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, TypeKind};

const REVIEW: &str = "the result now spans the sub-group, whatever its size, and every lane gets it; check that nothing \
                      counts on 32 lanes, or on how a NaN is treated";

/// For the loop with this header, whose results these atomics gather. One in a header file may serve kernels that fold only part of a sub-group.
pub fn reduction(unit: &Unit, header: Span, updates: &[Update]) -> Option<Fix> {
    let body = unit.body(unit.around(header)?).filter(|body| body.macros.is_empty())?;
    body.file.source.path.as_deref().is_some_and(suffix::is_source).then_some(())?;
    let stmt = enclosing(&body.statements, header).pop()?;
    let (StmtKind::Loop(repeat), Some(_)) = (&stmt.kind, body.header(stmt)) else { return None };
    let ([Stmt { kind: StmtKind::Expr(step), .. }], inside) = body.inside(&repeat.body)? else { return None };
    let ExprKind::Assign(op, target, value) = &step.kind else { return None };
    let name = name_of(target)?;
    let is_own = |expr: &Expr| name_of(expr) == Some(name);
    let other = |a: &'_ Expr, b: &'_ Expr| if is_own(a) { Some(1) } else { is_own(b).then_some(0) };
    let (operator, shuffle) = match (op, &value.kind) {
        (Some(BinaryOp::Add), _) => ("plus", &**value),
        (None, ExprKind::Binary(BinaryOp::Add, a, b)) => ("plus", &**[a, b][other(a, b)?]),
        (None, ExprKind::Call(callee, args)) if let [a, b] = &args[..] => match last_name(callee)?.as_str() {
            "max" | "fmax" | "fmaxf" => ("maximum", &args[other(a, b)?]),
            "min" | "fmin" | "fminf" => ("minimum", &args[other(a, b)?]),
            _ => return None,
        },
        _ => return None,
    };
    let own_update = match operator {
        "plus" => Update::Combine(BinaryOp::Add),
        "maximum" => Update::Extreme(BinaryOp::Gt),
        _ => Update::Extreme(BinaryOp::Lt),
    };
    updates.iter().all(|update| *update == own_update).then_some(())?;
    let ExprKind::Call(callee, args) = &shuffle.kind else { return None };
    let [group, operand, _] = &args[..] else { return None };
    let folds = ["shift_group_left", "permute_group_by_xor", "shift_sub_group_left", "permute_sub_group_by_xor"];
    let is_number = matches!(body.locals.get(&name)?.0.kind, TypeKind::Int { .. } | TypeKind::Float | TypeKind::Double);
    let has_own_counter = matches!(repeat.init, Some(Stmt { kind: StmtKind::Items(_), .. }));
    let is_written = shuffle.loc.macro_body().is_none() && group.loc.macro_body().is_none();
    (folds.contains(&last_name(callee)?.as_str()) && is_own(operand) && is_number && has_own_counter && is_written)
        .then_some(())?;
    (body.file.comments_in(inside).next().is_none() && body.tokens(inside).all(|at| body.file.directive(at).is_none()))
        .then_some(())?;

    let (old, mut out) = (Span { start: body.lead(stmt)?, ..stmt.loc.site }, Writer::new(body, stmt.loc.site.start));
    out.gap(Span { end: stmt.loc.site.start, ..old }, false)?;
    let group = body.file.slice(group.loc.site);
    out.line(&format!("{name} = sycl::reduce_over_group({group}, {name}, sycl::{operator}<>());"));
    let (title, review) = ("Reduce over the sub-group".to_owned(), Some(REVIEW.to_owned()));
    Some(Fix { title, review, note: None, edits: vec![out.replace(old)], scope: vec![body.extent] })
}
