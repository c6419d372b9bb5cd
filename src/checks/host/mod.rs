//! Faults in what host code does with commands and memory.

mod blocking;
mod conditions;
mod contents;
mod contexts;
mod freed;
mod lengths;
mod order;
mod overlap;
mod placement;
mod reads;

pub use blocking::Deadlock;
pub use contents::{BackwardCopy, BlankRead};
pub use contexts::ForeignMemory;
pub use freed::StaleUse;
pub use lengths::{Mistake, WrongLength};
pub use order::{Cause, EarlyUse, Unfinished};
pub use placement::Misplaced;

use self::conditions::Conditions;
use crate::ir::host::{Command, Host, RegionId};
use crate::ir::kernel::Kernel;
use crate::ir::term::{CallId, Terms};
use crate::source::{Loc, Symbol};
use crate::witness::Witness;

#[derive(Clone, Debug, Default)]
pub struct Queues {
    pub early: Vec<EarlyUse>,
    pub misplaced: Vec<Misplaced>,
    pub stale: Vec<StaleUse>,
    pub foreign: Vec<ForeignMemory>,
    pub deadlocks: Vec<Deadlock>,
    pub wrong_lengths: Vec<WrongLength>,
    pub backward: Vec<BackwardCopy>,
    pub blank_reads: Vec<BlankRead>,
}

/// A region, as an advisory names it.
#[derive(Clone, Copy, Debug)]
pub struct Named {
    pub name: Option<Symbol>,
    /// Where it is allocated or declared.
    pub origin: Loc,
}

impl Queues {
    pub fn merge(&mut self, other: Queues) {
        self.early.extend(other.early);
        self.misplaced.extend(other.misplaced);
        self.stale.extend(other.stale);
        self.foreign.extend(other.foreign);
        self.deadlocks.extend(other.deadlocks);
        self.wrong_lengths.extend(other.wrong_lengths);
        self.backward.extend(other.backward);
        self.blank_reads.extend(other.blank_reads);
    }

    /// `kernels` are those of the same root, and `run_of` gives a run of one by its position.
    pub fn examine(&mut self, terms: &Terms, host: &Host, kernels: &[Kernel], run_of: &dyn Fn(usize) -> Witness) {
        let conditions = Conditions { terms, host };
        let run = conditions.run();
        self.early.extend(order::early_uses(conditions, &run));
        self.misplaced.extend(placement::misplaced(terms, host, run_of));
        self.stale.extend(freed::stale_uses(conditions, &run));
        self.foreign.extend(contexts::foreign_memory(terms, host));
        self.deadlocks.extend(blocking::deadlocks(conditions));
        self.wrong_lengths.extend(lengths::wrong_lengths(terms, host));
        let (blank_reads, backward) = contents::examine(conditions, kernels);
        self.blank_reads
            .extend(blank_reads.into_iter().map(|read| BlankRead { witness: read.kernel.map(run_of), ..read }));
        self.backward.extend(backward);
    }
}

fn named(terms: &Terms, host: &Host, region: RegionId) -> Named {
    Named { name: host.name(terms, region), origin: host.regions[region.0].origin }
}

/// The name of the function that says what a command does.
fn action_of(command: &Command) -> Loc {
    command.action.unwrap_or(command.name)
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
