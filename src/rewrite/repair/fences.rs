//! Fences around a hand-over through an atomic.

use super::body::Body;
use super::tree::enclosing;
use super::unit::Unit;
use crate::advisory::{Edit, Fix};
use crate::api::memory::Space;
use crate::checks::kernel::memory::{HandOff, Weakness};
use crate::source::{Loc, Span};
use crate::syntax::ast::{Stmt, StmtKind};

/// A release before the signal, unless there is one, and an acquire after the gate.
pub fn around(unit: &Unit, found: &HandOff) -> Option<Fix> {
    let scope = if found.space == Space::Local { "work_group" } else { "device" };
    let fence = format!("sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::{scope});");
    // A helper that other code shares is left alone, if the hand-over is written outside it.
    let beside = |own: Loc, other: Loc, calls: &mut dyn Iterator<Item = &Loc>| {
        let mut places = [own].into_iter().chain(calls.copied());
        places.find(|place| unit.around(place.site) == unit.around(other.site)).unwrap_or(own).site
    };
    let signal = beside(found.signal, found.store, &mut found.calls.iter());
    let gate = beside(found.gate, found.test, &mut found.calls.iter().rev());
    // A volatile flag needs an atomic first.
    found.declared?;
    let mut edits = Vec::new();
    if !matches!(found.weakness, Weakness::NoAcquire) {
        edits.push(at(unit, signal, |body, around| beside_statement(body, around, &fence, false))?);
    }
    edits.push(at(unit, gate, |body, around| {
        let last = around.len().checked_sub(1)?;
        match &around[last].kind {
            StmtKind::If { then, otherwise: None, .. } if then.loc.site.contains(found.load.site) => {
                let first = body.inside(then)?.0.first()?;
                beside_statement(body, &enclosing(&body.statements, first.loc.site), &fence, false)
            }
            StmtKind::Return(_) => None,
            _ => beside_statement(body, around, &fence, true),
        }
    })?);
    if let [before, after] = &edits[..]
        && before.span == after.span
    {
        // Both put braces around one statement.
        edits = vec![Edit { span: before.span, text: format!("{} {fence} }}", before.text.strip_suffix(" }")?) }];
    }
    edits.sort_by_key(|edit| edit.span);
    let places = [found.signal.site, found.gate.site, signal, gate].into_iter();
    let scope = places.filter_map(|place| Some(unit.body(unit.around(place)?)?.extent)).collect();
    Some(Fix { title: "Order the hand-over with fences".to_owned(), review: None, note: None, edits, scope })
}

fn at(unit: &Unit, place: Span, edit: impl Fn(&Body, &[&Stmt]) -> Option<Edit>) -> Option<Edit> {
    let body = unit.body(unit.around(place)?).filter(|body| body.macros.is_empty())?;
    edit(body, &enclosing(&body.statements, place))
}

/// Puts code before or after the last of these statements, each of which holds the next.
fn beside_statement(body: &Body, around: &[&Stmt], code: &str, is_after: bool) -> Option<Edit> {
    let (&stmt, outer) = around.split_last()?;
    let before = body.insert_before(stmt, code)?;
    if outer.last().is_none_or(|outer| body.is_braced(outer)) {
        return Some(if is_after { body.insert_after(stmt, code) } else { before });
    }
    let (_, own) = (body.header(outer.last()?)?, body.file.slice(stmt.loc.site));
    let text = if is_after { format!("{{ {own} {code} }}") } else { format!("{{ {code} {own} }}") };
    (body.lead(stmt)? == stmt.loc.site.start).then_some(Edit { span: stmt.loc.site, text })
}
