//! Tries inputs on an entry point and its original, until they differ or the budget is spent.

use std::cell::Cell;

use super::attempt::Tried;
use super::inputs::Calls;
use super::reasons::Weight;
use super::{Answer, Comparison, Difference};
use crate::coverage::{Compared, Verdict};
use crate::ir::program::{Element, Given, Launch, Parameter, WholeProgram};
use crate::ir::term::Type;
use crate::limits::{LIBRARY_CALLS, LIBRARY_TRIES, PAIR_VALUES, RUN_VALUES, SETTLED_VALUES};
use crate::solve::player::whole::{Faults, Trial, Whole};
use crate::source::{Sources, Span, Symbol};

pub const WARP: i64 = 32;
/// The other size that every Intel GPU offers.
pub const NARROW: i64 = 16;

/// What is known of one of the port's launches.
#[derive(Clone, Default)]
pub struct Standing {
    pub verdict: Option<Verdict>,
    pub original: Option<usize>,
    /// What came of playing it alone.
    pub remark: Option<String>,
    pub is_suspect: bool,
    pub was_run: bool,
    pub faults: Option<[Faults; 2]>,
}

pub struct Search<'s> {
    pub wholes: &'s [Whole; 2],
    pub sources: &'s Sources,
    pub spent: Cell<u64>,
    pub standings: Vec<Standing>,
    pub differences: Vec<Difference>,
    /// The first of the weightiest reasons for giving up.
    pub reason: Option<(Weight, String)>,
    pub is_program: bool,
    /// Only other rules' errors need the runs that watch for races, or have narrow sub-groups.
    pub has_errors: bool,
}

impl<'s> Search<'s> {
    pub fn new(wholes: &'s [Whole; 2], sources: &'s Sources, has_errors: bool) -> Search<'s> {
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

    pub fn run(mut self, name: Symbol) -> Comparison {
        self.is_program = name == "main";
        let [theirs, ours] = self.programs();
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
            self.give_up(Weight::Unsupported, format!("`{name}` takes other parameters in the CUDA original"));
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

    /// The original's, then the port's.
    pub fn programs(&self) -> [&'s WholeProgram; 2] {
        self.wholes.each_ref().map(|whole| &whole.program)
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
}

/// The functions that a launch enters.
pub fn spans(launch: &Launch) -> Vec<Span> {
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
