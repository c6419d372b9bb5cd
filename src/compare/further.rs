//! The kernels that differ after the first. The port is played again with the original's results in place of those of
//! the launches that are known to differ, so that what differs next is a fault of its own.

use super::commands;
use super::judge::Pair;
use super::search::Search;
use super::values::Number;
use crate::limits::{LOGGED_VALUES, MOST_DIFFERENCES};
use crate::solve::player::whole::{Mend, Trial};

impl Search<'_> {
    pub fn look_further(&mut self, first: &Pair, launch: usize) {
        let (mut known, mut pair) = (vec![launch], None);
        while known.len() < MOST_DIFFERENCES
            && self.standings.len() > known.len()
            && let Some(mends) = pair.as_ref().unwrap_or(first).mends(&known)
        {
            let port = first.port.again(Trial { mends: mends.into(), ..first.port.trial.clone() });
            let original =
                pair.take().map_or_else(|| first.original.again(first.original.trial.clone()), |it| it.original);
            let pair = pair.insert(Pair { original, port, is_lenient: false });
            let Some(apart) = pair.steps().first_apart.filter(|it| it.is_alike && !known.contains(&it.launches[1]))
            else {
                return;
            };
            let is_harmless = pair.original.is_whole() && pair.port.is_whole() && pair.results().agree();
            if is_harmless || !commands::counts(&pair.port.trial, &apart.mismatch) {
                return;
            }
            self.add_difference(pair, (&apart.mismatch, Some([apart.step; 2])), None);
            known.push(apart.launches[1]);
        }
    }
}

impl Pair<'_> {
    /// What the original's launches stored, for some of the port's. `None` if that is too much.
    fn mends(&self, known: &[usize]) -> Option<Vec<Mend>> {
        let (mut mends, mut count) = (Vec::new(), 0);
        let steps = self.original.run.launches.iter().zip(&self.port.run.launches).enumerate();
        for (step, (theirs, ours)) in steps.filter(|(_, (_, ours))| known.contains(&ours.launch)) {
            for [their_array, array] in self.written_in_pairs([step; 2]).unwrap_or_default() {
                let objects = [&theirs.written[their_array], &ours.written[array]];
                let mut positions = self.positions(objects);
                positions.retain(|&at| self.have_stored([theirs, ours], objects, at) != [false; 2]);
                let number = |at| Number::in_object(objects[0], at).filter(|it| it.is_defined());
                let numbers: Vec<_> = positions.into_iter().filter_map(|at| Some((at, number(at)?.value))).collect();
                count = Some(count + numbers.len()).filter(|&it| it <= LOGGED_VALUES)?;
                mends.push(Mend { step, array, size: objects[1].size, numbers });
            }
        }
        Some(mends)
    }
}
