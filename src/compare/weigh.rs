//! What a pair of runs proves: which launches agree, and which differences count.

use super::judge::{Mismatch, Outputs, Pair};
use super::launches::Apart;
use super::reasons::Weight;
use super::search::{Search, spans};
use super::{Basis, Difference, Kind, commands, inputs};
use crate::coverage::Verdict;
use crate::solve::player::whole::{End, Trial};

impl Search<'_> {
    /// Enters what one pair of runs shows, and says whether the original's was sound.
    pub fn weigh(&mut self, pair: &Pair, sub_group_size: Option<i64>) -> bool {
        let (theirs, ours) = (&pair.original.run, &pair.port.run);
        let (is_whole, has_port_ended) = (pair.original.is_whole(), matches!(ours.end, End::Exited(_)));
        let outputs = match (is_whole && has_port_ended, self.is_program) {
            (false, _) => Outputs::default(),
            (true, true) => pair.results(),
            (true, false) => pair.arrays(),
        };
        let steps = pair.steps();
        let (is_sound, is_given_the_same) = (pair.original.is_sound(), pair.have_same_inputs());
        let agrees = outputs.agree();
        for (launched, other) in ours
            .launches
            .iter()
            .zip(&theirs.launches)
            .filter(|_| ours.launches.len() == theirs.launches.len() || theirs.counts.len() == 1)
        {
            self.standings[launched.launch].original.get_or_insert(other.launch);
        }
        let is_used = |launch: usize| ours.consumed.contains(&launch) || outputs.writers.contains(&launch);
        let repeats_otherwise = self.is_program && pair.repeats_otherwise(&steps);
        let launches = ours.has_launched();
        let whole = outputs.mismatch.as_ref().filter(|_| launches || !self.is_program).filter(|_| !repeats_otherwise);
        // A sampled run is a real one up to the end of its first launch.
        let is_first = |it: &Mismatch| {
            it.launch.is_some()
                && it.launch == steps.alike.first().copied()
                && ours.launches.len() == 1
                && theirs.launches.len() == 1
        };
        let is_real = |it: &Mismatch| {
            is_whole
                || is_first(it)
                || matches!(it.kind, Kind::Ragged) && ours.launches.is_empty()
                || pair.strays_on_any_data(it)
        };
        let failure = pair.failure().filter(|it| is_real(it) && is_given_the_same && !pair.is_lenient);
        let apart = steps.first_apart.as_ref();
        let alone = apart.filter(|it| it.is_alike && self.is_program && !(agrees && is_used(it.launches[1])));
        let found = match (failure.as_ref(), whole.filter(|_| is_given_the_same)) {
            _ if !is_sound => None,
            (Some(failure), _) => Some(failure),
            (_, Some(whole)) => Some(
                apart.filter(|it| it.is_alike || Some(it.launches[1]) == whole.launch).map_or(whole, |it| &it.mismatch),
            ),
            _ => alone.map(|it| &it.mismatch),
        };
        if found.is_some() && !self.is_program && pair.original.overlaps() {
            self.give_up(
                Weight::Incomparable,
                "the original's work-items race on the inputs that were tried".to_owned(),
            );
            return false;
        }
        // A kernel that differs earlier does not explain another's stray stores.
        let earlier = alone.map(|it| &it.mismatch).filter(|it| {
            is_sound && failure.as_ref().is_some_and(|own| own.launch != it.launch && pair.strays_on_any_data(own))
        });
        for mismatch in found.into_iter().chain(earlier).filter(|it| commands::counts(&pair.port.trial, it)) {
            let step = apart.filter(|it| Some(it.launches[1]) == mismatch.launch).map(|it| [it.step; 2]);
            self.add_difference(pair, (mismatch, step), sub_group_size);
        }
        if sub_group_size.is_some() {
            return is_sound;
        }
        let is_blamed = |it: &&Apart| self.standings[it.launches[1]].verdict == Some(Verdict::Differs);
        if let Some(first) = alone.filter(is_blamed) {
            self.look_further(pair, first.launches[1]);
        }
        for (launch, standing) in self.standings.iter_mut().enumerate().filter(|(launch, _)| ours.counts[*launch] > 0) {
            let twin = steps.agreeing.iter().find(|[_, own]| *own == launch).map(|[theirs, _]| *theirs);
            let writer = || theirs.launches.last().map(|it| it.launch);
            let is_same = twin.is_some() || agrees && is_used(launch);
            (standing.was_run, standing.original) =
                (true, twin.or(standing.original).or_else(|| is_same.then(writer)?));
            standing.verdict = standing.verdict.max(is_same.then_some(Verdict::Agrees));
        }
        let reason = match outputs.unknown.or(steps.unknown) {
            _ if !launches && has_port_ended => "the port launches nothing with arguments that the original takes",
            _ if !is_given_the_same => "the two programs make different inputs",
            _ if repeats_otherwise => "the two programs launch their kernels a different number of times",
            Some(reason) => reason,
            None if !is_sound => "the original fails, or goes out of bounds, on the inputs that were tried",
            None => return is_sound,
        };
        self.give_up(Weight::Incomparable, pair.explained(reason));
        is_sound
    }

    /// `step` holds the positions of the two launches among those that ran.
    pub fn add_difference(
        &mut self,
        pair: &Pair,
        (mismatch, step): (&Mismatch, Option<[usize; 2]>),
        sub_group_size: Option<i64>,
    ) {
        let (theirs, ours) = (pair.original.program(), pair.port.program());
        let basis = match pair.port.trial {
            Trial { alone: Some(_), .. } => Basis::LoneLaunch,
            Trial { is_sampled: true, .. } => Basis::Sample,
            _ => Basis::WholeRun,
        };
        // What no kernel wrote is laid to the last that ran.
        let launch = mismatch.launch.or_else(|| match mismatch.loc {
            Some(loc) if let Some(at) = ours.launches.iter().position(|it| it.loc == loc) => Some(at),
            _ => pair.port.run.launches.last().map(|it| it.launch),
        });
        let launched = launch.map(|at| &ours.launches[at]);
        let effect = mismatch.effects[1].map(|at| ours.effects[at].loc);
        let port = mismatch.loc.or(effect).or(launched.map(|it| it.loc)).unwrap_or(ours.kernel.function);
        if let Some(standing) = launch.map(|at| &mut self.standings[at]).filter(|_| sub_group_size.is_none()) {
            standing.verdict = Some(Verdict::Differs);
            standing.original = pair.original.launch_of(mismatch.effects[0]).or(standing.original);
        }
        self.differences.retain(|known| known.sub_group_size.is_none() || sub_group_size.is_some());
        self.differences.push(Difference {
            kind: mismatch.kind.clone(),
            inputs: if basis == Basis::LoneLaunch {
                Vec::new()
            } else {
                inputs::named(ours, &pair.port.run, &pair.port.trial)
            },
            basis,
            sub_group_size,
            port,
            original: mismatch.effects[0].map(|at| theirs.effects[at].loc),
            launch: launched.map(|it| it.loc),
            functions: launched.map(spans).unwrap_or_default(),
            array: pair
                .port
                .run
                .overrun
                .filter(|_| matches!(mismatch.kind, Kind::Stray))
                .map(|at| ours.effects[at].loc),
            cause: step.and_then(|step| pair.first_stranger(step)),
        });
    }
}
