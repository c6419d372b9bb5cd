//! Why a comparison is undecided. Of all the reasons that a search meets, it keeps the one that says most.

use super::search::Search;
use crate::coverage::Cause;
use crate::solve::player::whole::{End, Run};
use crate::source::Loc;

const SIDES: [&str; 2] = ["the CUDA original", "the port"];

/// How much a reason says, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// No input was found that can be run.
    NoInput,
    /// A run did not come to its end.
    Unfinished,
    /// The results of two runs cannot be compared.
    Incomparable,
    /// The code itself is in the way: it has no model, or takes other arguments.
    Unsupported,
}

impl Search<'_> {
    pub fn give_up(&mut self, weight: Weight, reason: String) {
        if self.reason.as_ref().is_none_or(|(known, _)| weight > *known) {
            self.reason = Some((weight, reason));
        }
    }

    pub fn place(&self, loc: Loc) -> String {
        let file = self.sources.file(loc.site.file);
        format!("{}:{}", file.name, file.position(loc.site.start).line)
    }

    /// Why a run or a launch did not come to its end, and how much that says.
    pub fn why(&self, side: usize, end: End, run: &Run) -> Option<(Weight, String)> {
        let program = &self.wholes[side].program;
        let unmodelled = run.unmodelled.and_then(|term| program.terms.unseen_name(term));
        let (weight, what, loc) = match end {
            End::Exited(_) | End::Launched => return None,
            End::Stopped(Cause::Unsupported(_) | Cause::UnknownAddress | Cause::UnknownRange, loc)
                if let Some(name) = unmodelled =>
            {
                (Weight::Unsupported, Cause::UndefinedMacro(name).reason(), loc)
            }
            End::Stopped(cause @ Cause::Limit(_), loc) => (Weight::Unfinished, cause.reason(), loc),
            End::Stopped(cause, loc) => (Weight::Unsupported, cause.reason(), loc),
            End::TooLarge(loc) => (Weight::NoInput, "the arrays are too large to run in full".to_owned(), loc),
            End::Endless(loc, _) => (Weight::Unfinished, "a loop does not end".to_owned(), loc),
            End::Undefined(loc) => {
                (Weight::Unfinished, "what happens next follows from memory that nothing wrote".to_owned(), loc)
            }
            End::InvalidLaunch(loc) => (Weight::Unfinished, "a launch has ranges that no GPU takes".to_owned(), loc),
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
}
