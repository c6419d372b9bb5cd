//! The places that explain a width or a shape to the reader.

use super::Note;
use crate::ir::term::{Deps, Op, Term, X};
use crate::solve::Subject;

/// Where the work-group's size is set.
pub fn shape_notes(subject: &Subject) -> Vec<Note> {
    let local = subject.kernel.local;
    local
        .into_iter()
        .flat_map(|extent| definitions(subject, extent))
        .chain([Note::Shape(subject.terms[local[X]].loc)])
        .collect()
}

/// Where the macros and named constants in a term are defined, and where it reads the device's sizes.
pub fn definitions(subject: &Subject, term: Term) -> Vec<Note> {
    let terms = subject.terms;
    let is_plain = |inner: Term| {
        !terms.depends(inner, Deps::VARYING | Deps::DATA) && !matches!(terms[inner].op, Op::Written { .. })
    };
    let places = |inner: Term| {
        let node = &terms[inner];
        let in_macro = node.loc.macro_body().filter(|_| matches!(node.op, Op::Const(_)));
        let named = node.name.filter(|_| node.constant.is_some()).map(|name| name.loc.site);
        let literal = named.is_some() && matches!(node.op, Op::Const(_)) && in_macro.is_none();
        in_macro.into_iter().chain(if literal { Some(node.loc.site) } else { named })
    };
    let constants = terms.reachable([term], is_plain).into_iter().flat_map(places).map(Note::Definition).take(4);
    let mut queries = terms.reachable([term], |inner| terms.depends(inner, Deps::DEVICE)).into_iter();
    let query = queries.find(|&inner| matches!(terms[inner].op, Op::DeviceSize(_)));
    constants.chain(query.map(|query| Note::DeviceSize(terms[query].loc))).collect()
}
