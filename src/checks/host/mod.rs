//! Faults in the order of commands and host code, and in where memory lives.

mod conditions;
mod order;
mod overlap;
mod placement;

pub use order::{Cause, EarlyUse, Unfinished};
pub use placement::Misplaced;

use crate::ir::host::Host;
use crate::ir::term::{CallId, Terms};
use crate::source::Loc;

#[derive(Debug, Default)]
pub struct Queues {
    pub early: Vec<EarlyUse>,
    pub misplaced: Vec<Misplaced>,
}

impl Queues {
    pub fn merge(&mut self, other: Queues) {
        self.early.extend(other.early);
        self.misplaced.extend(other.misplaced);
    }

    pub fn examine(&mut self, terms: &Terms, host: &Host) {
        self.early.extend(order::early_uses(terms, host));
        self.misplaced.extend(placement::misplaced(terms, host));
    }
}

/// The calls that lead to `loc` but not to `other`, outermost first, and then `loc`.
fn trail(terms: &Terms, (loc, call): (Loc, Option<CallId>), other: Option<CallId>) -> Vec<Loc> {
    let shared: Vec<CallId> = terms.stack(other).collect();
    let own = terms.stack(call).take_while(|call| !shared.contains(call)).map(|call| terms[call]);
    // A lambda that is written inside the call needs no pointing to.
    let own =
        own.filter(|call| call.caller.is_some() && !(call.loc.site.contains(loc.site) && call.loc.site != loc.site));
    let mut trail: Vec<Loc> = std::iter::once(loc).chain(own.map(|call| call.loc)).collect();
    trail.reverse();
    trail
}
