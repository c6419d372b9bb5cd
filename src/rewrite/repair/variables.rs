//! Declarations that must outlive the guard around their initialiser.

use rustc_hash::FxHashSet;

use super::body::Body;
use super::effects;
use super::tree::{Parts, last_name};
use super::unit::Unit;
use super::writer::edited;
use crate::advisory::Edit;
use crate::api::{self, math, types};
use crate::source::{Span, Symbol};
use crate::syntax::ast::{Expr, ExprKind, Init, Item, Stmt, StmtKind, Type, TypeKind, Variable};

/// The declaration as all work-items can run it, and the assignments that only some may make after it. The variables
/// that those assign are added to `stale`.
pub fn part(unit: &Unit, body: &Body, stmt: &Stmt, stale: &mut FxHashSet<Symbol>) -> Option<(String, Vec<String>)> {
    let (StmtKind::Items(items), file) = (&stmt.kind, &body.file) else { return None };
    let tokens = body.tokens(stmt.loc.site);
    let is_constant = tokens.clone().any(|at| matches!(file.text(at), "constexpr" | "static"));
    let (mut edits, mut assignments) = (Vec::new(), Vec::new());
    for item in items.iter().filter(|_| !is_constant) {
        let Item::Variable(variable) = item else { continue };
        let is_bound = matches!(variable.ty.kind, TypeKind::Reference(_));
        let is_harmless = if is_bound { effects::is_harmless_place } else { effects::is_harmless };
        let loads =
            matches!(&variable.init, Some(Init::Args(args)) if effects::constructor_may_load(unit, &variable.ty, args));
        if !loads && variable.initialisers().iter().all(|value| is_harmless(unit, body, value, stale)) {
            continue;
        }
        let Some(Init::Value(value)) = &variable.init else { return None };
        let (name, at) = (variable.name.name, body.tokens(variable.name.loc.site).start);
        let end = (body.tokens(value.loc.site).end..=tokens.end).find(|&at| matches!(file.text(at), "," | ";"))?;
        let is_written = file.text(at) == name.as_str() && file.text(at + 1) == "=" && variable.bindings.is_empty();
        (is_written && can_start_empty(unit, variable, value)).then_some(())?;
        let value = body.text(at + 2..end)?;
        if variable.ty.is_const {
            (items.len() == 1 && !Parts::of(&body.statements).constants.contains(&name)).then_some(())?;
            let word = (tokens.start..at).rfind(|&at| file.text(at) == "const")?;
            (!(word..at).any(|at| file.text(at) == ">") || word == tokens.start).then_some(())?;
            edits.push(Edit { span: Span { end: file.span(word + 1).start, ..file.span(word) }, text: String::new() });
        }
        if matches!(variable.ty.kind, TypeKind::Auto) {
            let word = (tokens.start..at).find(|&at| file.text(at) == "auto").filter(|_| items.len() == 1)?;
            edits.push(Edit { span: file.span(word), text: type_of(value) });
        }
        edits.push(Edit { span: file.between(at, end), text: "{}".to_owned() });
        assignments.push(format!("{name} = {value};"));
        stale.insert(name);
    }
    edits.sort_by_key(|edit| edit.span);
    edits.iter().all(|edit| stmt.loc.site.contains(edit.span)).then_some(())?;
    let text = edited(&file.source.text, stmt.loc.site, &edits);
    Some((if text.ends_with(';') { text } else { text + ";" }, assignments))
}

/// The type of a variable that holds a copy of a value.
pub fn type_of(value: &str) -> String {
    format!("std::decay_t<decltype({value})>")
}

/// Whether a variable can be made with no value, and assigned later.
fn can_start_empty(unit: &Unit, variable: &Variable, value: &Expr) -> bool {
    match (&variable.ty.kind, &value.kind) {
        (TypeKind::Auto, ExprKind::Call(callee, _)) => {
            last_name(callee).is_some_and(|name| math::kind(&name).is_some())
        }
        (TypeKind::Auto, kind) => !matches!(kind, ExprKind::Lambda(_) | ExprKind::Construct(..) | ExprKind::Name(_)),
        _ => is_regular(unit, &variable.ty, true),
    }
}

pub fn is_regular(unit: &Unit, ty: &Type, follows_aliases: bool) -> bool {
    let path = match &ty.kind {
        TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Float | TypeKind::Double => return true,
        TypeKind::Pointer(inner) => return !matches!(inner.kind, TypeKind::Auto),
        TypeKind::Named(path) => path,
        _ => return false,
    };
    let name = path.unqualified();
    let is_member_regular = |member: &Item| match member {
        Item::Variable(field) => {
            field.is_static || !field.ty.is_const && !matches!(field.ty.kind, TypeKind::Reference(_))
        }
        _ => true,
    };
    let is_own_regular = |item: &Item| match item {
        Item::Class(class) => {
            let functions =
                class.members.iter().filter_map(|it| if let Item::Function(it) = it { Some(it) } else { None });
            let constructors: Vec<_> = functions.filter(|function| function.name.single() == Some(name)).collect();
            class.members.iter().all(is_member_regular)
                && (constructors.is_empty()
                    || constructors.iter().any(|it| it.params.iter().all(|it| it.default.is_some())))
        }
        Item::Alias(alias) => !alias.ty.is_const && (!follows_aliases || is_regular(unit, &alias.ty, false)),
        _ => false,
    };
    let is_number = types::builtin(&name).is_some() || types::vector(&name).is_some();
    let is_value = is_number || matches!(name.as_str(), "half" | "bfloat16" | "vec" | "marray" | "complex" | "id");
    let is_library = api::is_sycl_namespace(&path.segments[0].ident.name) || types::is_known(&name);
    (is_value || !is_library) && unit.types.get(&name).into_iter().flatten().all(|item| is_own_regular(item))
}
