//! Repairs of what a barrier or an atomic is declared with. Each only adds to what is ordered or allowed, so is safe.

use std::sync::Arc;

use crate::advisory::{Edit, Fix};
use crate::rewrite::written::{Files, Written};
use crate::source::{Loc, Sources, Span};

/// `place` is that of the advisory.
fn fix(title: &str, edit: Edit, place: Span) -> Arc<Fix> {
    Arc::new(Fix { title: title.to_owned(), review: None, note: None, edits: vec![edit], scope: vec![place] })
}

/// Drops the argument that narrows a barrier. In a macro, it is the definition that changes.
pub fn whole_barrier(sources: &Sources, barrier: Loc) -> Option<Arc<Fix>> {
    let (file, first) = Files::new(sources).token(barrier.spelling)?;
    let name = statement(&file, first).find(|&at| matches!(file.text(at), "barrier" | "group_barrier"))?;
    let (items, close) = file.list(name + 1, false).filter(|_| file.text(name + 1) == "(")?;
    let span = match (file.text(name), &items[..]) {
        ("barrier", [_]) => file.between(name + 1, close),
        ("group_barrier", [group, _]) => file.between(group.end - 1, close),
        _ => return None,
    };
    let is_plain = file.comments_in(span).next().is_none() && file.positions_in(span).any(|at| file.text(at) == "::");
    is_plain.then(|| fix("Order both local and global memory", Edit { span, text: String::new() }, barrier.site))
}

pub fn device_scope(sources: &Sources, declared: Loc) -> Option<Arc<Fix>> {
    let span = enumerator(sources, declared, "memory_scope", &["work_item", "sub_group", "work_group"])?;
    Some(fix("Give the atomic the device's scope", Edit { span, text: "device".to_owned() }, declared.site))
}

pub fn generic_space(sources: &Sources, declared: Loc, place: Span) -> Option<Arc<Fix>> {
    let span = enumerator(sources, declared, "address_space", &["global_space", "local_space"])?;
    Some(fix("Let the atomic take any address", Edit { span, text: "generic_space".to_owned() }, place))
}

/// The one enumerator among `values` in the statement that declares an atomic.
fn enumerator(sources: &Sources, declared: Loc, enumeration: &str, values: &[&str]) -> Option<Span> {
    let (file, first) = Files::new(sources).token(declared.spelling)?;
    let start = (0..first).rfind(|&at| ends_statement(&file, at, first)).map_or(0, |at| at + 1);
    let is_it = |&at: &usize| values.contains(&file.text(at)) && file.text(at.wrapping_sub(2)) == enumeration;
    let [only] = statement(&file, start).filter(is_it).collect::<Vec<_>>()[..] else { return None };
    Some(file.span(only))
}

fn statement(file: &Written, first: usize) -> impl Iterator<Item = usize> {
    (first..file.positions().end).take_while(move |&at| !ends_statement(file, at, first))
}

fn ends_statement(file: &Written, at: usize, own: usize) -> bool {
    let directive = |at: usize| file.directive(at).map(|_| file.directive_end(at));
    matches!(file.text(at), ";" | "{" | "}") || directive(at) != directive(own)
}
