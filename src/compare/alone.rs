//! The launches that whole runs leave undecided, each by itself beside the original's on made-up data.
//!
//! Launches that store the same numbers in the same places agree. If they do not, the data may be such as no run
//! gives them, or their arrays may be wrongly paired, so that alone is no error.

use std::cell::{Cell, LazyCell};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::inputs::{self, Calls};
use super::judge::{Mismatch, Pair, Played};
use super::launches::{are_sampled_apart, arrays_of, have_one_shape};
use super::search::{NARROW, Search};
use super::values::{Likeness, Number};
use super::{Kind, Shown};
use crate::coverage::{Cause, Verdict};
use crate::ir::program::{Launch, WholeProgram};
use crate::ir::term::{PathId, Reason, Term};
use crate::limits::{ALONE_VALUES, Limit, MOST_SAMPLED_LAUNCHES};
use crate::solve::player::whole::{Alone, Data, End, Launched, Object, Share, Trial};

/// The host's sizes in each round: ragged, small, round, large enough to be divided by a work-group's, and tiny.
const SIZES: [&[i64]; 5] = [&[37, 19, 21, 26], &[4, 5, 6, 8], &[32, 40, 48], &[512, 1024], &[2, 3]];
/// How many of [`SIZES`] any launch gets. The rest are for those still open, as products of them may overflow.
const PLAIN_SIZES: usize = 3;
/// A launch is left in peace once it has agreed in so many rounds.
const ENOUGH: u32 = 2;
const AGREES: &str = "it was compared by itself, on made-up data";
const AGREES_BRIEFLY: &str = "it was compared by itself, on made-up data, with its long loops cut short";
/// If more launches than this run out of fuel together, there is none to try each again at length.
const FEW: usize = 3;

/// How the data of a launch is made up. See [`Alone`].
#[derive(Clone, Copy)]
struct Way {
    keeps_data: bool,
    fills_sizes: bool,
}

/// Each is tried with arrays paired by name, and then by order.
const WAYS: [Way; 3] = [
    Way { keeps_data: true, fills_sizes: false },
    Way { keeps_data: false, fills_sizes: false },
    Way { keeps_data: false, fills_sizes: true },
];

enum Outcome {
    Same,
    Apart(Mismatch),
    /// It writes other arrays.
    Unpaired,
    /// It runs on past the end of an array, where the original's kernel ends inside it.
    Runaway,
    /// Other data may show more.
    Idle(String),
    Unknown(String),
}

/// How one of the port's launches has fared with one way of making up its arrays.
#[derive(Clone, Default)]
struct Tally {
    is_open: bool,
    same: u32,
    is_apart: bool,
    has_other_names: bool,
    /// It has been played.
    has_run: bool,
    /// Some data showed nothing, as when what the host gave the original's kernel is all zeros.
    is_idle: bool,
    /// Whether it has run out of fuel, and how often. Among many launches, each starts as if it had once.
    is_dear: bool,
    overruns: u32,
    /// It has agreed with no loop cut short.
    is_whole: bool,
}

impl Tally {
    fn share(&self, enough: u32) -> Share {
        match self.overruns {
            _ if !self.is_open || self.is_apart || self.same >= enough => Share::Nothing,
            0 => Share::Sample,
            1 => Share::Least,
            2 | 3 => Share::Brief,
            _ => Share::Nothing,
        }
    }
}

/// The original's launches that one of the port's may stand for.
fn rivals([theirs, ours]: [&WholeProgram; 2], launch: usize) -> Vec<usize> {
    let enters = |launch: &Launch, kernel: &Launch| {
        kernel.functions.first().is_some_and(|kernel| launch.functions.iter().any(|it| it.name == kernel.name))
    };
    let all = |program: &WholeProgram, suits: &dyn Fn(&Launch) -> bool| -> Vec<usize> {
        (0..program.launches.len()).filter(|&at| suits(&program.launches[at])).collect()
    };
    let (rivals, peers) = match all(theirs, &|other| enters(&ours.launches[launch], other)) {
        named if named.is_empty() => (all(theirs, &|_| true), all(ours, &|_| true)),
        named => {
            let peers = all(ours, &|peer| enters(peer, &theirs.launches[named[0]]));
            (named, peers)
        }
    };
    match peers.iter().position(|&peer| peer == launch).filter(|_| peers.len() == rivals.len()) {
        Some(position) => vec![rivals[position]],
        None => rivals,
    }
}

/// The positions of the arrays that a launch wrote, in the order of their keys.
fn by_key(launched: &Launched) -> Vec<(Option<u64>, usize)> {
    let mut keys: Vec<_> = launched.written.iter().map(|array| array.key).zip(0..).collect();
    keys.sort_unstable();
    keys
}

fn have_same_keys(launches: [&Launched; 2]) -> bool {
    let [theirs, ours] = launches.map(|launched| launched.arrays.iter().map(|(key, _)| *key).collect::<Vec<_>>());
    theirs == ours && ours.windows(2).all(|pair| pair[0] != pair[1])
}

impl Search<'_> {
    /// `calls` gives a library's arguments.
    pub fn launch_by_launch(&mut self, calls: Option<&Calls>) {
        let (wholes, programs) = (self.wholes, self.programs());
        let (budget, rivals) =
            (self.spent.get() + ALONE_VALUES, (0..self.standings.len()).map(|it| rivals(programs, it)));
        let rivals: Vec<Vec<usize>> = rivals.collect();
        let are_many = self.standings.iter().filter(|it| it.verdict.is_none()).count() > MOST_SAMPLED_LAUNCHES;
        let mut tallies = vec![Tally { is_apart: true, overruns: are_many.into(), ..Tally::default() }; rivals.len()];
        let mut ranks = programs.map(|program| vec![Vec::new(); program.launches.len()]);
        let counts = programs.map(|program| inputs::argument_counts(program)[0]);
        let sizes = LazyCell::new(|| {
            let [theirs, ours] = wholes.each_ref().map(|it| it.sizes().values().copied().collect::<FxHashSet<_>>());
            Rc::new(&theirs & &ours)
        });
        for (Way { keeps_data, fills_sizes }, is_ranked) in WAYS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
            for ((tally, standing), rivals) in tallies.iter_mut().zip(&self.standings).zip(&rivals) {
                let is_left = standing.verdict.is_none()
                    && !standing.is_suspect
                    && (tally.is_apart || tally.is_idle)
                    && !rivals.is_empty();
                let is_open = is_left
                    && (tally.has_other_names && tally.is_apart || !is_ranked)
                    && (keeps_data || self.is_program);
                *tally = Tally {
                    is_open,
                    is_apart: is_left && !is_open,
                    overruns: if tally.is_idle && !tally.is_dear { 0 } else { tally.overruns.min(2) },
                    is_dear: tally.is_dear,
                    ..Tally::default()
                };
            }
            for round in 0..SIZES.len() {
                let has_each_run = tallies.iter().all(|tally| tally.has_run || !tally.is_open);
                let has_time = has_each_run && self.spent.get() + ALONE_VALUES / 2 < budget;
                let enough = if has_time && round < PLAIN_SIZES { ENOUGH } else { 1 };
                let ours: Vec<Share> = tallies.iter().map(|tally| tally.share(enough)).collect();
                if ours.iter().all(|&share| share == Share::Nothing) || self.spent.get() > budget {
                    break;
                }
                let mut theirs = vec![Share::Nothing; programs[0].launches.len()];
                for (rivals, &share) in rivals.iter().zip(&ours) {
                    rivals.iter().for_each(|&rival| theirs[rival] = theirs[rival].max(share));
                }
                let trials = [(theirs, 0), (ours, 1)].map(|(shares, side)| {
                    let (ranks, sizes) =
                        (is_ranked.then(|| ranks[side].clone()), fills_sizes.then(|| Rc::clone(&sizes)));
                    let alone = Alone { shares, keeps_data, ranks, sizes };
                    Trial { alone: Some(alone), ..self.round(round, counts[side], calls) }
                });
                let before: Vec<u32> = tallies.iter().map(|tally| tally.overruns).collect();
                let seen = self.play_round(trials, &rivals, &mut tallies);
                let dear: Vec<_> =
                    tallies.iter_mut().zip(before).filter(|(it, before)| it.overruns > *before).collect();
                let least = if dear.len() > FEW { 2 } else { 0 };
                dear.into_iter().for_each(|(tally, _)| tally.overruns = tally.overruns.max(least));
                for (side, launch, origins) in seen.into_iter().filter(|_| !is_ranked) {
                    ranks[side][launch] = origins;
                }
            }
            for (tally, standing) in tallies.iter().zip(&mut self.standings).filter(|(tally, _)| tally.same > 0) {
                standing.is_suspect = tally.is_apart;
                if !tally.is_apart {
                    let remark = if tally.is_whole { AGREES } else { AGREES_BRIEFLY };
                    (standing.verdict, standing.remark) = (Some(Verdict::Agrees), Some(remark.to_owned()));
                }
            }
        }
    }

    fn round(&self, round: usize, argument_count: usize, calls: Option<&Calls>) -> Trial {
        let (seed, sizes, offsets) = (round as u64, SIZES[round], calls.map_or(0, |calls| calls.offsets));
        // A library's arrays have no end, and may hold sizes.
        let indices = sizes.iter().min().filter(|_| calls.is_none()).map_or(16, |least| least.cast_unsigned().min(16));
        let data = Data { seed, indices, first_index: 0, offsets, is_positive: round != 2, is_coarse: false, sizes };
        let on_command_line = || vec![sizes[0]; argument_count];
        Trial { data, is_sampled: true, ..self.trial(calls.map_or_else(on_command_line, |calls| calls.with(data))) }
    }

    /// Gives the origins of the arrays of each launch that ran, after its side and its number.
    fn play_round(
        &mut self,
        trials: [Trial; 2],
        rivals: &[Vec<usize>],
        tallies: &mut [Tally],
    ) -> Vec<(usize, usize, Vec<usize>)> {
        let (wholes, spent, [theirs, ours]) = (self.wholes, Cell::new(0), trials);
        let original = Played::new(&wholes[0], theirs, &spent);
        let mut pair = Pair { original, port: Played::new(&wholes[1], ours, &spent), is_lenient: false };
        let mut agreeing = Vec::new();
        for (step, launched) in pair.port.run.launches.iter().enumerate() {
            let Some(other) = pair.counterpart(step, &rivals[launched.launch]) else { continue };
            let outcome = self.judge_launch(&pair, [other, step]);
            let store = match outcome {
                Outcome::Apart(Mismatch { effects: [_, Some(store)], .. }) => {
                    format!(" ({})", self.place(wholes[1].program.effects[store].loc))
                }
                _ => String::new(),
            };
            let (tally, standing) = (&mut tallies[launched.launch], &mut self.standings[launched.launch]);
            let theirs = &pair.original.run.launches[other];
            let is_dear = |it: &Launched| {
                matches!(it.failure, Some(End::Stopped(Cause::Limit(Limit::LAUNCH_VALUES | Limit::MOST_PAGES), _)))
                    || matches!(theirs.failure, Some(End::Endless(..)))
            };
            tally.has_run = true;
            if is_dear(theirs) || is_dear(launched) {
                (tally.is_dear, tally.overruns) = (true, tally.overruns + 1);
            }
            tally.has_other_names |= !have_same_keys([theirs, launched]);
            if matches!(outcome, Outcome::Same) || rivals[launched.launch].len() == 1 {
                standing.original = Some(theirs.launch);
            }
            let remark = match outcome {
                Outcome::Same => {
                    if tally.same == 0 && !is_shaped_by_choice(&wholes[1].program, launched.launch) {
                        agreeing.push([other, step]);
                    }
                    tally.same += 1;
                    tally.is_whole |= !theirs.was_cut && !launched.was_cut;
                    continue;
                }
                Outcome::Apart(_) => {
                    format!("by itself on made-up data, it stores other values than the original's kernel{store}")
                }
                Outcome::Unpaired => {
                    "the arrays that it writes could not be paired with those of the original's kernel".to_owned()
                }
                Outcome::Runaway => {
                    "by itself on made-up data, it runs on out of bounds, and the original's kernel does not".to_owned()
                }
                Outcome::Idle(reason) => {
                    tally.is_idle = true;
                    standing.remark.get_or_insert(reason);
                    continue;
                }
                Outcome::Unknown(reason) => {
                    standing.remark.get_or_insert(reason);
                    continue;
                }
            };
            (tally.is_apart, standing.remark) = (true, Some(remark));
        }
        let origins = |(side, played): (usize, &Played)| -> Vec<_> {
            let origins = |launched: &Launched| {
                let mut origins: Vec<usize> = launched.arrays.iter().map(|(_, origin)| *origin).collect();
                origins.sort_unstable();
                (side, launched.launch, origins)
            };
            played.run.launches.iter().map(origins).collect()
        };
        let seen = [&pair.original, &pair.port].into_iter().enumerate().flat_map(origins).collect();
        self.spent.update(|it| it + spent.get());
        if self.has_errors && pair.port.run.uses_sub_groups && !agreeing.is_empty() {
            pair.port = pair.port.at_size(NARROW);
            for steps in agreeing.into_iter().filter(|steps| steps[1] < pair.port.run.launches.len()) {
                if let Outcome::Apart(mismatch) = self.judge_launch(&pair, steps)
                    && !matches!(mismatch.kind, Kind::Value { original: Shown::Undefined, .. })
                {
                    self.add_difference(&pair, (&mismatch, None), Some(NARROW));
                }
            }
        }
        seen
    }

    /// `steps` are the positions of the two launches among those that ran.
    fn judge_launch(&self, pair: &Pair, steps: [usize; 2]) -> Outcome {
        let runs = [&pair.original.run, &pair.port.run];
        let launches = pair.launches(steps);
        let is_endless = matches!(launches[1].failure, Some(End::Stopped(Cause::Limit(_), _) | End::Endless(..)));
        if is_endless && launches[1].reads_astray && launches[0].failure.is_none() && !launches[0].reads_astray {
            return Outcome::Runaway;
        }
        if let Some((_, reason)) =
            [1, 0].into_iter().find_map(|side| self.why(side, launches[side].failure?, runs[side]))
        {
            let is_invalid = launches.iter().any(|it| matches!(it.failure, Some(End::InvalidLaunch(_))));
            return if is_invalid { Outcome::Idle(reason) } else { Outcome::Unknown(reason) };
        }
        let is_partial = are_sampled_apart(launches);
        let [theirs, ours] = launches.map(by_key);
        if (0..2).all(|side| self.wholes[side].program.does_nothing(launches[side].launch)) {
            return Outcome::Same;
        } else if theirs.is_empty() || ours.is_empty() && is_partial {
            return Outcome::Idle("the original's kernel stores nothing on the data that was tried".to_owned());
        } else if !theirs.iter().map(|(key, _)| key).eq(ours.iter().map(|(key, _)| key)) {
            return Outcome::Unpaired;
        }
        // A launch is played with narrow sub-groups only once it has agreed on the same data.
        let (mut same, is_narrow) = (0, pair.port.trial.sub_group_size == NARROW);
        for (&(_, theirs), &(_, ours)) in theirs.iter().zip(&ours) {
            let objects = arrays_of(launches, [theirs, ours]);
            match pair.stored_likeness((steps, [theirs, ours]), is_partial) {
                Likeness::Same(count) => same += count,
                Likeness::Unknown(reason) => return Outcome::Unknown(pair.explained(reason)),
                Likeness::Differs(..) if !is_narrow && launches.iter().any(|it| it.was_cut) => {
                    return Outcome::Unknown("its loops are too long to run, and unlike the original's".to_owned());
                }
                Likeness::Differs(..) if !is_narrow && (launches[0].strays > 0 || launches[0].reads_astray) => {
                    return Outcome::Idle("the original's kernel goes out of bounds on made-up data".to_owned());
                }
                Likeness::Differs(at, numbers) => {
                    let mismatch = Mismatch { launch: Some(launches[1].launch), ..pair.mismatch(objects, at, numbers) };
                    return Outcome::Apart(mismatch);
                }
            }
        }
        match same {
            0 => Outcome::Idle("it stores no number that can be compared, on the data that was tried".to_owned()),
            _ if launches[0].strays != launches[1].strays && !is_partial => Outcome::Unknown(
                "on made-up data, it stores out of bounds otherwise than the original's kernel".to_owned(),
            ),
            _ => Outcome::Same,
        }
    }
}

/// Whether the host sizes a launch's work-group from what it also chooses the launch by. Played by itself, such a launch
/// may get a work-group that it never has.
fn is_shaped_by_choice(program: &WholeProgram, launch: usize) -> bool {
    let terms = &program.terms;
    let inputs = |roots: Vec<Term>| terms.reachable(roots, |it| terms[it].constant.is_none());
    program.begins().filter(|begin| begin.launch == Some(launch)).any(|begin| {
        let steps = terms.steps(begin.path, PathId::ROOT).map(|step| terms[step]);
        let choices = steps.filter(|step| matches!(step.reason, Reason::Branch | Reason::Case));
        let tested: FxHashSet<Term> = inputs(choices.map(|step| step.condition).collect()).into_iter().collect();
        inputs(begin.args[3..6].to_vec()).iter().any(|it| tested.contains(it))
    })
}

impl Pair<'_> {
    /// Among some of the original's launches, the one that looks most like one of the port's.
    fn counterpart(&self, step: usize, rivals: &[usize]) -> Option<usize> {
        let (theirs, ours) = (&self.original.run.launches, &self.port.run.launches[step]);
        let score = |&other: &usize| {
            let (other, keys) = (&theirs[other], |launched| by_key(launched).into_iter().map(|(key, _)| key));
            let has_twin =
                |array: &Object| other.written.iter().any(|it| it.key == array.key && self.are_twins([it, array]));
            let writes_the_same = keys(other).eq(keys(ours));
            let is_twin = rivals.len() > 1 && writes_the_same && ours.written.iter().all(has_twin);
            (is_twin, writes_the_same, have_same_keys([other, ours]), have_one_shape(other, ours))
        };
        let ran = (0..theirs.len()).filter(|&other| rivals.contains(&theirs[other].launch));
        ran.max_by_key(|other| (score(other), std::cmp::Reverse(other.abs_diff(step))))
    }

    /// The likeness of what two launches stored in one array each.
    fn stored_likeness(&self, (steps, arrays): ([usize; 2], [usize; 2]), is_partial: bool) -> Likeness {
        let launches = self.launches(steps);
        let objects = arrays_of(launches, arrays);
        let mut positions = Vec::new();
        for at in self.positions(objects) {
            match (self.have_stored(launches, objects, at), objects.map(|object| Number::in_object(object, at))) {
                ([true, true], _) => positions.push(at),
                ([true, false] | [false, true], [Some(theirs), Some(ours)]) if !is_partial => {
                    return Likeness::Differs(at, [theirs, ours]);
                }
                _ => {}
            }
        }
        let [theirs, ours] = [0, 1].map(|side| Pair::written(steps[side], arrays[side]));
        let is_telling = |&at: &_| Number::in_object(objects[0], at).is_some_and(Number::is_telling);
        match self.likeness(&positions, [&theirs, &ours]) {
            Likeness::Same(_) if !positions.iter().any(is_telling) => Likeness::Same(0),
            likeness => likeness,
        }
    }
}
