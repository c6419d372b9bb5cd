//! Where to start: the causes with the most errors, and what keeps the most kernels from being checked.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::advisory::{Advisory, Severity};
use crate::analysis::group_by;
use crate::coverage::{Cause, Gap, Listed, Undecided};
use crate::driver::Outcome;

/// The errors that one change, or the same change made again and again, clears: those of one rule that are written in
/// one file and have the same help. The largest group comes first.
pub fn of_errors(outcome: &Outcome) -> Vec<Vec<&Advisory>> {
    let errors = outcome.advisories.iter().filter(|advisory| advisory.severity == Severity::Error);
    let cause =
        |error: &Advisory| (error.rule, error.macro_body().unwrap_or(error.primary.span).file, error.help.clone());
    let mut causes = group_by(errors, cause);
    causes.sort_by_key(|errors| Reverse(errors.len()));
    causes
}

/// A reason why some kernels are not fully checked.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lack {
    pub reason: String,
    pub cure: String,
    /// It is a macro, a header or a function, which the user can supply.
    pub is_missing_code: bool,
    pub kernels: usize,
}

/// The costliest comes first.
pub fn of_unchecked(outcome: &Outcome) -> Vec<Lack> {
    let all: Vec<Lack> = outcome.census.kernels.iter().flat_map(lacks).collect();
    let alike = group_by(&all, |lack| lack.reason.clone());
    let mut lacks: Vec<Lack> = alike.iter().map(|alike| Lack { kernels: alike.len(), ..alike[0].clone() }).collect();
    lacks.sort_by_key(|lack| Reverse(lack.kernels));
    lacks
}

/// Each once.
fn lacks(kernel: &Listed) -> BTreeSet<Lack> {
    use Cause::{MissingHeader, NoBody, UndefinedMacro, UnknownType, UnseenLauncher};
    let undecided = kernel.undecided.iter().map(|&Undecided { cause, .. }| {
        let is_missing_code =
            matches!(cause, MissingHeader(_) | NoBody(_) | UndefinedMacro(_) | UnknownType(_) | UnseenLauncher { .. });
        Lack { reason: cause.reason(), cure: cause.cure(), is_missing_code, kernels: 1 }
    });
    let gap = |gap: &Gap| Lack {
        reason: gap.reason.clone(),
        cure: Cause::Unparsed.cure(),
        is_missing_code: gap.cause.is_some(),
        kernels: 1,
    };
    undecided.chain(kernel.gap.iter().map(gap)).collect()
}
