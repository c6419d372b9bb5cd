//! Plays an entry point and its original on one input.

use std::cell::Cell;

use super::inputs;
use super::judge::{Pair, Played};
use super::reasons::Weight;
use super::search::{NARROW, Search};
use crate::coverage::{Cause, Verdict};
use crate::limits::WATCHED_VALUES;
use crate::solve::player::whole::{End, Trial, Whole};

/// What came of one input.
#[derive(PartialEq)]
pub enum Tried {
    Refused,
    TooLarge,
    /// No other input would do better.
    Hopeless,
    Compared,
}

impl Search<'_> {
    pub fn attempt(&mut self, trial: Trial, is_lenient: bool) -> Tried {
        let (wholes, spent) = (self.wholes, Cell::new(0));
        let tried = self.play_both(wholes, (trial, is_lenient), &spent);
        self.spent.update(|it| it + spent.get());
        tried
    }

    fn play_both<'w>(
        &mut self,
        wholes: &'w [Whole; 2],
        (trial, is_lenient): (Trial, bool),
        spent: &'w Cell<u64>,
    ) -> Tried {
        let original = Played::new(&wholes[0], trial.clone(), spent);
        let is_large = self.note_end(0, original.run.end, &original.run);
        if is_large && !trial.is_sampled {
            return Tried::TooLarge;
        } else if original.run.launches.iter().all(|launched| launched.written.is_empty()) {
            return Tried::Refused;
        }
        let port = Played::new(&wholes[1], Trial { fuel: 2 * trial.fuel, ..trial.clone() }, spent);
        // What follows a launch that is known to differ says nothing of any other.
        if self
            .standings
            .iter()
            .zip(&port.run.counts)
            .any(|(it, &count)| count > 0 && it.verdict == Some(Verdict::Differs))
        {
            return Tried::Refused;
        }
        let is_large = self.note_end(1, port.run.end, &port.run);
        if inputs::are_in_other_order([original.program(), port.program()], [&original.run, &port.run]) {
            self.give_up(Weight::Unsupported, "the two programs take their arguments in another order".to_owned());
            return Tried::Hopeless;
        }
        let has_stopped = [&original, &port]
            .iter()
            .any(|it| matches!(it.run.end, End::Stopped(cause, _) if !matches!(cause, Cause::Limit(_))));
        let mut pair = Pair { original, port, is_lenient };
        let is_sound = self.weigh(&pair, None);
        if self.has_errors
            && pair.original.run.spent < WATCHED_VALUES
            && self.standings.iter().any(|it| it.was_run && it.faults.is_none_or(|[_, own]| own.is_empty()))
        {
            self.watch(&pair);
        }
        if self.has_errors
            && pair.port.run.uses_sub_groups
            && self.differences.is_empty()
            && (trial.is_sampled || spent.get() < WATCHED_VALUES)
        {
            // It is left out of the budget, so that the answers do not depend on other rules.
            let before = spent.get();
            pair.port = pair.port.at_size(NARROW);
            self.weigh(&pair, Some(NARROW));
            spent.set(before);
        }
        match (is_large && !trial.is_sampled, is_sound) {
            (true, _) => Tried::TooLarge,
            _ if has_stopped && pair.port.run.launches.is_empty() && self.is_program => Tried::Hopeless,
            (_, true) => Tried::Compared,
            (_, false) => Tried::Refused,
        }
    }

    /// Plays both again, and notes the races and stray accesses in each pair of kernels.
    fn watch(&mut self, pair: &Pair) {
        let [theirs, ours] =
            [&pair.original, &pair.port].map(|it| it.whole.play(&Trial { watches: true, ..it.trial.clone() }));
        for (launch, standing) in self.standings.iter_mut().enumerate().filter(|(launch, _)| ours.counts[*launch] > 0) {
            let Some(original) = standing.original.filter(|&it| theirs.counts[it] > 0) else { continue };
            let [known, own] = standing.faults.unwrap_or_default();
            standing.faults = Some([known | theirs.faults[original], own | ours.faults[launch]]);
        }
    }
}
