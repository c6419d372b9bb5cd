//! Walks the marked functions until none asks more of its callees, and gathers their edits.

use std::collections::{BTreeMap, BTreeSet};

use super::body::Body;
use super::marks::{Mark, Request};
use super::signature;
use super::unit::Unit;
use super::walk::{Demand, Demands, Walk};
use super::writer::edited;
use crate::advisory::{Edit, joined};
use crate::limits::MOST_REPAIRED_FUNCTIONS;
use crate::source::Span;

/// The edits of one repair, and the functions that they change.
pub struct Plan {
    pub edits: Vec<Edit>,
    pub scope: Vec<Span>,
}

impl Plan {
    pub fn of(unit: &Unit, requests: &[&Request]) -> Option<Plan> {
        let (mut marks, mut demands) = (BTreeMap::<_, BTreeSet<Mark>>::new(), Demands::new());
        let dimensions = requests[0].dimensions;
        for (&id, own) in requests.iter().flat_map(|request| &request.marks) {
            marks.entry(id).or_default().extend(own);
            demands.insert(id, Demand { group: unit.body(id)?.group().is_none(), ..Demand::default() });
        }
        let none = BTreeSet::new();
        let (edits, calls) = loop {
            (demands.len() <= MOST_REPAIRED_FUNCTIONS).then_some(())?;
            let (before, mut edits, mut calls) = (demands.clone(), Vec::new(), Vec::new());
            for &id in before.keys() {
                let walk = Walk::new(unit, id, marks.get(&id).unwrap_or(&none), &mut demands, &mut calls)?;
                let (names, own) = walk.finish()?;
                edits.push((id, names, own));
            }
            if demands == before {
                break (edits, calls);
            }
        };
        let mut plan = Plan { edits: Vec::new(), scope: Vec::new() };
        for (id, names, mut edits) in edits {
            let (body, demand) = (unit.body(id)?, &demands[&id]);
            if demand.group || demand.flag {
                let is_known = dimensions > 0 && requests.iter().all(|request| request.dimensions == dimensions);
                (is_known || !demand.group).then_some(())?;
                let calls = calls.iter().filter(|&&callee| callee == id).count();
                let group = demand.group.then(|| format!("sycl::group<{dimensions}> {}", names.group));
                let added: Vec<String> =
                    group.into_iter().chain(demand.flag.then(|| format!("bool {}", names.flag))).collect();
                edits = signature::extend(unit, body, &added, calls, joined(edits))?;
            }
            plan.edits.extend(in_real_file(unit, body, joined(edits)));
            plan.scope.push(Some(body.function.loc.site).filter(|it| it.contains(body.extent)).unwrap_or(body.extent));
        }
        plan.edits.sort_by_cached_key(|edit| unit.input.sources.order(edit.span));
        let are_apart = |pair: &[Edit]| pair[0].span.file != pair[1].span.file || pair[0].span.end < pair[1].span.start;
        (!plan.edits.is_empty() && plan.edits.windows(2).all(are_apart)).then_some(plan)
    }
}

/// Edits of a text whose macros were written out, as one edit of the lines that differ from the real file.
fn in_real_file(unit: &Unit, body: &Body, edits: Vec<Edit>) -> Vec<Edit> {
    if body.macros.is_empty() || edits.is_empty() {
        return edits;
    }
    let (old, text) = (&unit.input.sources.file(body.extent.file).text, &body.file.source.text);
    let new = edited(text, Span { start: 0, end: text.len() as u32, ..body.extent }, &edits);
    let length = |(a, b): (&str, &str)| (a == b).then_some(a.len());
    let start: usize = old.split_inclusive('\n').zip(new.split_inclusive('\n')).map_while(length).sum();
    let (old_rest, new_rest) = (old[start..].split_inclusive('\n'), new[start..].split_inclusive('\n'));
    let same: usize = old_rest.rev().zip(new_rest.rev()).map_while(length).sum();
    let span = Span { start: start as u32, end: (old.len() - same) as u32, ..body.extent };
    vec![Edit { span, text: new[start..new.len() - same].replace("\r\n", "\n") }]
}
