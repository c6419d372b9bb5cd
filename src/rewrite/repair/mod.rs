//! Repairs of the errors in how work-items keep step.
//!
//! A fault becomes [marks](marks) in the functions that lead to it: a barrier that is to be added, or one that all must
//! reach. Then every branch, loop and jump that would keep a work-item from a mark becomes a [flag](guard) that guards
//! the other statements. So each work-item does what it did before, in the order that a warp in lockstep gave it.
//! Whether that mends the fault is for `fix` to find out, by analysing the result.

mod body;
mod calls;
mod effects;
mod expand;
mod fences;
mod guard;
mod ladder;
mod marks;
mod plan;
pub mod settings;
mod signature;
mod tree;
mod unit;
mod variables;
mod waits;
mod walk;
mod writer;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::advisory::{Edit, Fix};
use crate::checks::Input;
use crate::checks::kernel::branching::Branching;
use crate::checks::kernel::convergence::Divergence;
use crate::checks::kernel::memory::Hazards;
use crate::source::Span;
use marks::{Mark, Request};
use plan::Plan;
use unit::Unit;

const KEEP_STEP: &str = "Keep the work-group in step with barriers";
const KEEP_GOING: &str = "Keep every work-item going, and guard its work";
const REVIEW: &str = "check that the order of the statements is the one meant, and that the whole work-group calls \
                      this code from anywhere that was not linted";

/// By the place of each fault: an access, or a collective.
#[derive(Clone, Debug, Default)]
pub struct Repairs(FxHashMap<Span, Arc<Fix>>);

impl Repairs {
    pub fn of(input: &Input, hazards: &Hazards, divergences: &[Divergence], branching: &Branching) -> Repairs {
        let mut repairs = Repairs::default();
        if !input.wants_fixes || hazards.hand_offs.is_empty() && !branching.has_faults() {
            return repairs;
        }
        let unit = Unit::new(input, branching, &hazards.races, divergences);
        let mut requests = marks::requests(&unit, &hazards.races, divergences);
        requests.retain(|request| Plan::of(&unit, &[request]).is_some());
        for related in connected(&requests) {
            let Some(plan) = Plan::of(&unit, &related) else { continue };
            let mut marks = related.iter().flat_map(|request| request.marks.values().flatten());
            let title = if marks.all(|mark| matches!(mark, Mark::Reach(_))) { KEEP_GOING } else { KEEP_STEP };
            let (review, Plan { edits, scope }) = (Some(REVIEW.to_owned()), plan);
            let fix = Arc::new(Fix { title: title.to_owned(), review, note: None, edits, scope });
            repairs.0.extend(related.iter().flat_map(|request| &request.places).map(|&place| (place, fix.clone())));
        }
        for (header, updates) in branching.folds.whole() {
            repairs.0.extend(ladder::reduction(&unit, header, updates).map(|fix| (header, Arc::new(fix))));
        }
        for found in &hazards.hand_offs {
            repairs.0.extend(fences::around(&unit, found).map(|fix| (found.signal.site, Arc::new(fix))));
        }
        repairs
    }

    pub fn merge(&mut self, other: Repairs) {
        for (place, fix) in other.0 {
            // A configuration with more `#if` branches shows the faults between them too.
            let known = self.0.entry(place).or_insert_with(|| fix.clone());
            if fix.edits.len() > known.edits.len() {
                *known = fix;
            }
        }
    }

    /// One fix for all these faults. They may lie in different `#if` branches, which are repaired apart.
    pub fn covering(&self, places: impl IntoIterator<Item = Span>) -> Option<Arc<Fix>> {
        let mut all: Option<Arc<Fix>> = None;
        for place in places {
            let fix = self.0.get(&place)?;
            let all = all.get_or_insert_with(|| fix.clone());
            let new: Vec<&Edit> = fix.edits.iter().filter(|edit| !all.edits.contains(edit)).collect();
            let touch = |a: Span, b: Span| a.file == b.file && a.start <= b.end && b.start <= a.end;
            if !new.is_empty() && !new.iter().any(|a| all.edits.iter().any(|b| touch(a.span, b.span))) {
                let all = Arc::make_mut(all);
                all.edits.extend(new.into_iter().cloned());
                all.scope.extend(&fix.scope);
            }
        }
        all
    }
}

/// The requests that share a function are met by one fix.
fn connected(requests: &[Request]) -> Vec<Vec<&Request>> {
    let mut groups: Vec<Vec<&Request>> = Vec::new();
    for request in requests {
        let shares = |other: &&Request| other.marks.keys().any(|id| request.marks.contains_key(id));
        let joined = groups.extract_if(.., |group| group.iter().any(shares)).flatten().chain([request]).collect();
        groups.push(joined);
    }
    groups
}
