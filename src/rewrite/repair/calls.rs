//! The calls in which a work-group waits, as all its members must make them.

use rustc_hash::FxHashSet;

use super::body::Body;
use super::effects;
use super::marks::Mark;
use super::tree::{Parts, last_name, type_name};
use super::unit::FunctionId;
use super::variables;
use super::waits::{self};
use super::walk::{Demand, Walk};
use crate::advisory::Edit;
use crate::api::{self, Exchange};
use crate::source::{Span, Symbol};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Stmt, TypeKind};

type Call<'s> = (&'s Expr, &'s Expr, &'s [Expr]);

/// The one call in a statement that makes the work-group wait, or is about to, if the statement always makes it.
pub fn waiting<'s>(walk: &Walk, stmt: &'s Stmt) -> Option<Call<'s>> {
    let parts = Parts::of_one(stmt);
    let waits = |(_, callee, args): &&Call| {
        waits::call_wait(walk.unit, walk.body, callee, args).spans_group()
            || walk.has(Mark::Reach, stmt) && last_name(callee).is_some_and(|name| api::is_collective_name(&name))
            || walk.unit.callees(callee, args.len()).iter().any(|id| walk.demands.contains_key(id))
    };
    let [&call] = parts.calls.iter().filter(waits).collect::<Vec<_>>()[..] else { return None };
    let may_skip = |expr: &&Expr| {
        let is_lazy = matches!(
            expr.kind,
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Comma, ..)
                | ExprKind::Conditional(..)
                | ExprKind::Lambda(_)
        );
        is_lazy && Parts::of_expr(expr).exprs.iter().any(|inner| std::ptr::eq(*inner, call.0))
    };
    (!parts.exprs.iter().any(may_skip)).then_some(call)
}

/// The edit of a statement that all reach already, if its callee gains parameters.
pub fn pass_on(walk: &mut Walk, stmt: &Stmt) -> Option<Option<Edit>> {
    let gains = |&(_, callee, args): &Call| {
        let mut demands = walk.unit.callees(callee, args.len()).into_iter().filter_map(|id| walk.demands.get(&id));
        demands.any(|demand| demand.group || demand.flag)
    };
    match Parts::of_one(stmt).calls.into_iter().filter(gains).collect::<Vec<_>>()[..] {
        [] => Some(None),
        [call @ (_, callee, args)] => {
            let [id] = walk.unit.callees(callee, args.len())[..] else { return None };
            with_arguments(walk, call, id, "true").map(Some)
        }
        _ => None,
    }
}

/// How all work-items can make a call that only those with a flag used to.
pub struct Opened {
    /// The arguments that only those may evaluate. Each needs a variable.
    pub unsafe_arguments: Vec<Span>,
    pub edit: Option<Edit>,
}

pub fn open_to_all(walk: &mut Walk, call: Call, flag: &str, stale: &FxHashSet<Symbol>) -> Option<Opened> {
    let ((_, callee, args), unit, body) = (call, walk.unit, walk.body);
    let none = FxHashSet::default();
    if let ExprKind::Member { base, .. } = &callee.kind {
        effects::is_harmless_place(unit, body, base, stale).then_some(())?;
    }
    let open = open(body, call)?;
    let lists = [false, true].into_iter().filter_map(|angles| body.file.list(open, angles));
    let written = lists.map(|(items, _)| items).find(|items| items.len() == args.len())?;
    let span = |at: usize| body.file.through(written[at].start, written[at].end - 1);
    let [id] = unit.callees(callee, args.len())[..] else {
        let exchange = api::collective_function(&last_name(callee)?)?.exchange;
        let ([group, value], rest) = args.split_first_chunk()?;
        effects::is_harmless(unit, body, group, stale).then_some(())?;
        if !exchange.is_shuffle() {
            let text = with_neutral_value(exchange, args, body.file.slice(span(1)), flag)?;
            return Some(Opened { unsafe_arguments: Vec::new(), edit: Some(Edit { span: span(1), text }) });
        }
        // What an idle lane offers was undefined in CUDA too, but all must agree on the rest.
        rest.iter().all(|arg| effects::is_harmless(unit, body, arg, stale)).then_some(())?;
        let is_unsafe = !effects::is_harmless(unit, body, value, &none);
        return Some(Opened { unsafe_arguments: Vec::from_iter(is_unsafe.then(|| span(1))), edit: None });
    };
    let group = unit.body(id)?.group().is_none();
    let demand = walk.demands.entry(id).or_insert_with(|| Demand { group, ..Demand::default() });
    demand.flag = true;
    let mut unsafe_arguments = Vec::new();
    for (at, (arg, param)) in args.iter().zip(&unit.functions[id].params).enumerate() {
        let is_bound = matches!(param.ty.kind, TypeKind::Reference(_));
        let is_harmless = if is_bound { effects::is_harmless_place } else { effects::is_harmless };
        if !is_harmless(unit, body, arg, &none) {
            (!is_bound && variables::is_regular(unit, &param.ty, true)).then_some(())?;
            unsafe_arguments.push(span(at));
        }
        // The callee takes a constant reference for a plain value, and would let everyone read it.
        let hides_load = matches!(&param.ty.kind, TypeKind::Reference(target) if target.is_const)
            && effects::may_be_element(body, arg);
        demand
            .stale
            .extend(param.name.map(|it| it.name).filter(|_| hides_load || !is_harmless(unit, body, arg, stale)));
    }
    Some(Opened { unsafe_arguments, edit: Some(with_arguments(walk, call, id, flag)?) })
}

/// The `(` of a call that is written out in full.
fn open(body: &Body, (whole, callee, _): Call) -> Option<usize> {
    let open = body.tokens(callee.loc.site).end;
    let is_written = body.file.text(open) == "(" && body.file.close(open)? + 1 == body.tokens(whole.loc.site).end;
    is_written.then_some(open)
}

fn with_arguments(walk: &mut Walk, call: Call, id: FunctionId, flag: &str) -> Option<Edit> {
    let (file, demand) = (&walk.body.file, &walk.demands[&id]);
    let end = file.span(file.close(open(walk.body, call)?)? - 1).end;
    let added: Vec<&str> =
        demand.group.then_some(&*walk.group).into_iter().chain(demand.flag.then_some(flag)).collect();
    let text = format!("{}{}", if call.2.is_empty() { "" } else { ", " }, added.join(", "));
    walk.calls.push(id);
    Some(Edit { span: Span { start: end, end, ..call.0.loc.site }, text })
}

/// Idle work-items pass a collective what leaves its result as it is.
fn with_neutral_value(exchange: Exchange, args: &[Expr], value: &str, flag: &str) -> Option<String> {
    Some(match (exchange, args) {
        (Exchange::Any | Exchange::None, [_, _]) => format!("{flag} && ({value})"),
        (Exchange::All, [_, _]) => format!("!{flag} || ({value})"),
        (Exchange::Reduce | Exchange::Scan, [_, _, operator]) => {
            let name = match &operator.kind {
                ExprKind::Call(callee, _) => last_name(callee),
                ExprKind::Construct(ty, _) => type_name(ty),
                _ => None,
            };
            let ty = variables::type_of(value);
            let neutral = match name.filter(|name| api::types::is_operator(name))?.as_str() {
                "plus" | "bit_or" | "bit_xor" | "logical_or" => format!("{ty}{{}}"),
                name => format!("sycl::known_identity_v<sycl::{name}<>, {ty}>"),
            };
            format!("{flag} ? ({value}) : {neutral}")
        }
        _ => return None,
    })
}
