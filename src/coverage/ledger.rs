//! The answers that are neither a fault nor clean. Giving up is never the same value as finding nothing.

use std::cell::Cell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Cause, Rules};
use crate::limits::Limit;
use crate::source::Loc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Undecided {
    /// The rules that may have missed a fault.
    pub rules: Rules,
    pub cause: Cause,
    pub loc: Loc,
}

type Entries = IndexMap<(Cause, Loc), Undecided, FxBuildHasher>;

/// What is undecided about one kernel or one host trace. A clone writes to the same list.
#[derive(Clone, Debug, Default)]
pub struct Ledger(Arc<Mutex<Entries>>);

impl Ledger {
    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One cause at one place is one entry.
    pub fn record(&self, rules: Rules, cause: Cause, loc: Loc) {
        let mut entries = self.lock();
        let entry = entries.entry((cause, loc)).or_insert(Undecided { rules, cause, loc });
        entry.rules = entry.rules | rules;
    }

    /// Takes out the entries with this cause, for a caller that has another way to decide them.
    #[must_use]
    pub fn reopen(&self, cause: Cause) -> Vec<Undecided> {
        self.lock().extract_if(.., |_, entry| entry.cause == cause).map(|(_, entry)| entry).collect()
    }

    /// An allowance of work, which leaves `rules` undecided at `loc` if it runs out.
    pub fn budget(&self, limit: &'static Limit, rules: Rules, loc: Loc) -> Budget {
        Budget { ledger: self.clone(), limit, rules, loc, spent: Cell::new(0) }
    }

    /// In the order in which they were first recorded.
    pub fn entries(&self) -> Vec<Undecided> {
        self.lock().values().copied().collect()
    }
}

/// Counts work against a [`Limit`]. It cannot run out without writing to its ledger.
#[derive(Debug)]
pub struct Budget {
    ledger: Ledger,
    limit: &'static Limit,
    rules: Rules,
    loc: Loc,
    spent: Cell<u64>,
}

impl Budget {
    /// Says whether the work is still within the limit.
    #[inline]
    pub fn spend(&self, amount: u64) -> bool {
        let before = self.spent.replace(self.spent.get().saturating_add(amount));
        if self.is_exhausted() && before <= self.limit.value {
            self.ledger.record(self.rules, Cause::Limit(self.limit), self.loc);
        }
        !self.is_exhausted()
    }

    pub fn spent(&self) -> u64 {
        self.spent.get()
    }

    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.spent.get() > self.limit.value
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{FileId, Span};

    fn at(start: u32) -> Loc {
        Loc::plain(Span { file: FileId(0), start, end: start + 1 })
    }

    #[test]
    fn a_budget_writes_once_when_it_runs_out() {
        let (ledger, limit) = (Ledger::default(), Limit::KERNEL_FUEL);
        let budget = ledger.budget(limit, Rules::RACES, at(0));
        assert!(budget.spend(limit.value) && ledger.entries().is_empty());
        assert!(!budget.spend(1) && !budget.spend(u64::MAX));
        assert_eq!(ledger.entries(), [Undecided { rules: Rules::RACES, cause: Cause::Limit(limit), loc: at(0) }]);
    }

    #[test]
    fn one_cause_at_one_place_gathers_its_rules() {
        let ledger = Ledger::default();
        ledger.record(Rules::WEAK_FENCE, Cause::IndirectCall, at(0));
        ledger.record(Rules::MISSING_BARRIER, Cause::IndirectCall, at(0));
        ledger.record(Rules::MISSING_WAIT, Cause::IndirectCall, at(1));
        let rules: Vec<Vec<_>> = ledger.entries().iter().map(|entry| entry.rules.names().collect()).collect();
        assert_eq!(rules, [vec!["missing-barrier", "weak-fence"], vec!["missing-wait"]]);
    }
}
