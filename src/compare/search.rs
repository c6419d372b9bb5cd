//! Tries inputs on an entry point and its original, until they differ or the budget is spent.

use std::cell::Cell;

use super::inputs::{self, Calls};
use super::judge::{Mismatch, Outputs, Pair, Played};
use super::launches::Apart;
use super::{Answer, Basis, Comparison, Difference, Export, Kind, Side, commands};
use crate::coverage::{Cause, Compared, Verdict};
use crate::ir::program::{Element, Given, Launch, Parameter};
use crate::ir::term::Type;
use crate::limits::{LIBRARY_CALLS, LIBRARY_TRIES, PAIR_VALUES, RUN_VALUES, SETTLED_VALUES, WATCHED_VALUES};
use crate::solve::player::whole::{End, Faults, Run, Trial, Whole};
use crate::source::{Loc, Sources, Span, Symbol};

pub const WARP: i64 = 32;
/// The other size that every Intel GPU offers.
pub const NARROW: i64 = 16;
const SIDES: [&str; 2] = ["the CUDA original", "the port"];

/// Compares some functions of an original and its port. `has_errors` if other rules find some there.
///
/// An inner one is compared only for the launches that whole runs of its callers leave open.
pub fn compare(sides: [&Side; 2], exports: &[Export], has_errors: bool) -> Vec<Comparison> {
    let mut found: Vec<Comparison> = Vec::new();
    for &Export { is_inner, name } in exports {
        let answers = || found.iter().flat_map(|it| &it.answers);
        let is_open = |launch: Span| {
            let is_settled = |it: &Answer| it.compared.verdict != Verdict::Undecided && it.compared.reason.is_none();
            !is_inner || !answers().any(|it| it.launch == launch && is_settled(it))
        };
        let is_untraced = found.iter().any(|it| it.answers.is_empty() && it.reason.is_some());
        if answers().next().is_none() || is_untraced || answers().any(|it| is_open(it.launch)) {
            let more = compare_overloads(sides, name, &is_open, has_errors);
            found.extend(more);
        }
    }
    found
}

fn compare_overloads(
    [original, port]: [&Side; 2],
    name: Symbol,
    is_open: &dyn Fn(Span) -> bool,
    has_errors: bool,
) -> Vec<Comparison> {
    let (theirs, ours) = (original.entries(name), port.entries(name));
    if theirs.len() != ours.len() {
        return vec![Comparison::undecided(format!(
            "`{name}` has {} in the CUDA original",
            if theirs.is_empty() { "no definition that parses" } else { "other overloads" }
        ))];
    }
    let compare = |(theirs, ours)| {
        let ours = match port.trace(ours) {
            Ok(program) => program,
            Err(cause) => return Comparison::undecided(format!("in the port, {}", cause.reason())),
        };
        if !ours.launches.iter().any(|it| is_open(it.loc.site)) && name != "main" {
            return Comparison::default();
        }
        match original.trace(theirs) {
            Ok(theirs) => Search::new(&[theirs, ours].map(Whole::new), port.sources, has_errors).run(name),
            Err(cause) => Comparison::undecided(format!("in the CUDA original, {}", cause.reason())),
        }
    };
    theirs.iter().zip(&ours).map(compare).collect()
}

/// What is known of one of the port's launches.
#[derive(Clone, Default)]
pub struct Standing {
    pub verdict: Option<Verdict>,
    pub original: Option<usize>,
    /// What came of playing it alone.
    pub remark: Option<String>,
    pub is_suspect: bool,
    was_run: bool,
    faults: Option<[Faults; 2]>,
}

pub struct Search<'s> {
    pub wholes: &'s [Whole; 2],
    sources: &'s Sources,
    pub spent: Cell<u64>,
    pub standings: Vec<Standing>,
    pub differences: Vec<Difference>,
    /// The first of the weightiest reasons for giving up.
    reason: Option<(u8, String)>,
    pub is_program: bool,
    /// Only other rules' errors need the runs that watch for races, or have narrow sub-groups.
    pub has_errors: bool,
}

/// What came of one input.
#[derive(PartialEq)]
pub enum Tried {
    Refused,
    TooLarge,
    /// No other input would do better.
    Hopeless,
    Compared,
}

impl<'s> Search<'s> {
    fn new(wholes: &'s [Whole; 2], sources: &'s Sources, has_errors: bool) -> Search<'s> {
        let standings = vec![Standing::default(); wholes[1].program.launches.len()];
        Search {
            wholes,
            sources,
            spent: Cell::new(0),
            standings,
            differences: Vec::new(),
            reason: None,
            is_program: false,
            has_errors,
        }
    }

    fn run(mut self, name: Symbol) -> Comparison {
        self.is_program = name == "main";
        let [theirs, ours] = self.wholes.each_ref().map(|whole| &whole.program);
        let are_alike = |(a, b): (&Parameter, &Parameter)| are_alike(&a.kind, &b.kind);
        if self.is_program {
            self.command_lines();
            self.launch_by_launch(None);
        } else if theirs.parameters.len() == ours.parameters.len()
            && theirs.parameters.iter().zip(&ours.parameters).all(are_alike)
        {
            let calls = Calls::of(theirs, ours);
            self.calls(&calls);
            self.aimed_calls(&calls);
            self.launch_by_launch(Some(&calls));
        } else {
            self.give_up(3, format!("`{name}` takes other parameters in the CUDA original"));
        }
        let reason = self.reason.map(|(_, reason)| reason);
        let answer = |(launch, standing): (&Launch, Standing)| {
            let original = standing.original.and_then(|at| Some(theirs.launches[at].functions.first()?.loc.site));
            let fallback = match (standing.was_run, self.differences.is_empty()) {
                (true, false) => "it runs in a program whose results already differ",
                (true, true) => "what it writes could not be paired with the original's results",
                (false, _) => "no input that was tried launches it",
            };
            let why = || reason.clone().filter(|_| self.differences.is_empty()).unwrap_or_else(|| fallback.to_owned());
            let compared = match standing.verdict {
                Some(verdict) => Compared { verdict, original, reason: standing.remark },
                None => Compared { original, ..Compared::undecided(standing.remark.unwrap_or_else(why)) },
            };
            let Standing { faults, is_suspect, .. } = standing;
            Answer { functions: spans(launch), launch: launch.loc.site, compared, is_suspect, faults }
        };
        let answers = ours.launches.iter().zip(self.standings).map(answer).collect();
        Comparison { answers, differences: self.differences, reason, ..Comparison::default() }
    }

    pub fn trial(&self, arguments: Vec<i64>) -> Trial {
        Trial { arguments, sub_group_size: WARP, fuel: RUN_VALUES, ..Trial::default() }
    }

    /// Once every launch has an answer, less is spent on looking for the input that overturns one.
    pub fn goes_on(&self) -> bool {
        let is_settled = self.standings.iter().all(|it| it.verdict.is_some());
        !self.differs() && self.spent.get() < if is_settled { SETTLED_VALUES } else { PAIR_VALUES }
    }

    pub fn differs(&self) -> bool {
        self.differences.iter().any(|it| it.sub_group_size.is_none())
    }

    fn calls(&mut self, calls: &Calls) {
        let mut compared = 0;
        for call in (0..LIBRARY_TRIES).map(|seed| calls.nth(seed)) {
            if compared == LIBRARY_CALLS || !self.goes_on() {
                break;
            }
            let trial = Trial { data: call.data, fuel: RUN_VALUES / 8, ..self.trial(call.arguments) };
            compared += u64::from(self.attempt(trial, !call.is_round) == Tried::Compared);
        }
    }

    pub fn give_up(&mut self, weight: u8, reason: String) {
        if self.reason.as_ref().is_none_or(|(known, _)| weight > *known) {
            self.reason = Some((weight, reason));
        }
    }

    pub fn place(&self, loc: Loc) -> String {
        let file = self.sources.file(loc.site.file);
        format!("{}:{}", file.name, file.position(loc.site.start).line)
    }

    /// Why a run or a launch did not come to its end, and how much that says.
    pub fn why(&self, side: usize, end: End, run: &Run) -> Option<(u8, String)> {
        let program = &self.wholes[side].program;
        let unmodelled = run.unmodelled.and_then(|term| program.terms.unseen_name(term));
        let (weight, what, loc) = match end {
            End::Exited(_) | End::Launched => return None,
            End::Stopped(Cause::Unsupported(_) | Cause::UnknownAddress | Cause::UnknownRange, loc)
                if let Some(name) = unmodelled =>
            {
                (3, Cause::UndefinedMacro(name).reason(), loc)
            }
            End::Stopped(cause @ Cause::Limit(_), loc) => (1, cause.reason(), loc),
            End::Stopped(cause, loc) => (3, cause.reason(), loc),
            End::TooLarge(loc) => (0, "the arrays are too large to run in full".to_owned(), loc),
            End::Endless(loc, _) => (1, "a loop does not end".to_owned(), loc),
            End::Undefined(loc) => (1, "what happens next follows from memory that nothing wrote".to_owned(), loc),
            End::InvalidLaunch(loc) => (1, "a launch has ranges that no GPU takes".to_owned(), loc),
        };
        let place = if loc.site.file == program.model_file { String::new() } else { format!(" ({})", self.place(loc)) };
        Some((weight, format!("in {}, {what}{place}", SIDES[side])))
    }

    /// Records why a run did not come to its end, and says whether that is for its size.
    pub fn note_end(&mut self, side: usize, end: End, run: &Run) -> bool {
        if let Some((weight, reason)) = self.why(side, end, run) {
            self.give_up(weight, reason);
        }
        matches!(end, End::TooLarge(_) | End::Stopped(Cause::Limit(_), _))
    }

    pub fn attempt(&mut self, trial: Trial, is_lenient: bool) -> Tried {
        let (wholes, spent) = (self.wholes, Cell::new(0));
        let tried = self.play_both(wholes, (trial, is_lenient), &spent);
        self.spent.set(self.spent.get() + spent.get());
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
            self.give_up(3, "the two programs take their arguments in another order".to_owned());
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
            pair.port = Played::new(&wholes[1], Trial { sub_group_size: NARROW, ..pair.port.trial.clone() }, spent);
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

    /// Enters what one pair of runs shows, and says whether the original's was sound.
    fn weigh(&mut self, pair: &Pair, sub_group_size: Option<i64>) -> bool {
        let (theirs, ours) = (&pair.original.run, &pair.port.run);
        let has_ended = |end| matches!(end, End::Exited(_));
        let is_whole = has_ended(theirs.end) && !pair.original.trial.is_sampled;
        let outputs = match (is_whole && has_ended(ours.end), self.is_program) {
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
        let launches = ours.counts.iter().any(|&count| count > 0);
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
            self.give_up(2, "the original's work-items race on the inputs that were tried".to_owned());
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
            _ if !launches && has_ended(ours.end) => "the port launches nothing with arguments that the original takes",
            _ if !is_given_the_same => "the two programs make different inputs",
            _ if repeats_otherwise => "the two programs launch their kernels a different number of times",
            Some(reason) => reason,
            None if !is_sound => "the original fails, or goes out of bounds, on the inputs that were tried",
            None => return is_sound,
        };
        self.give_up(2, pair.explained(reason));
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

fn spans(launch: &Launch) -> Vec<Span> {
    launch.functions.iter().map(|name| name.loc.spelling).collect()
}

/// Whether one value can stand for both parameters.
fn are_alike(a: &Given, b: &Given) -> bool {
    match (a, b) {
        (Given::Number(a), Given::Number(b)) => {
            matches!(a, Type::Float(_)) == matches!(b, Type::Float(_)) && (a == b || !matches!(a, Type::Float(_)))
        }
        // A context object holds each side's own queue, and nothing that a kernel reads.
        (Given::Array(a), Given::Array(b)) => {
            let is_data = |it: &Element| {
                !it.parts.is_empty()
                    && (it.parts.len() == 1 || it.parts.iter().all(|(_, part)| matches!(part, Given::Number(_))))
            };
            !is_data(a)
                || !is_data(b)
                || a.size == b.size
                    && a.parts.len() == b.parts.len()
                    && a.parts.iter().zip(&b.parts).all(|(a, b)| are_alike(&a.1, &b.1))
        }
        _ => a == b,
    }
}
