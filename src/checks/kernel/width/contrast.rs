//! Runs a check at each sub-group size, to find one at which it passes and those at which it fails.

use super::USUAL_WIDTHS;
use crate::coverage::Rules;
use crate::ir::term::Deps;
use crate::solve::{Affected, Geometry, Possible, Question, Subject};
use crate::witness::Witness;

/// For a check that says what is wrong at a geometry: a size at which it passes, where the kernel fails
/// it, and one failure with its run. `check` looks at the question's typical world, and gives `None` when it cannot tell.
pub fn contrast<T>(
    question: &Question,
    mut check: impl FnMut(Geometry) -> Option<Result<(), T>>,
) -> Option<(u32, Affected, T, Witness)> {
    decide(question.subject, || contrast_once(question, &mut check))
}

/// What a search finds, unless that hangs on a constant that is out of sight.
pub fn decide<T>(subject: &Subject, find: impl FnMut() -> Option<T>) -> Option<T> {
    subject.decide(Rules::WIDTH, subject.kernel.launched_at, find)
}

fn contrast_once<T>(
    question: &Question,
    mut check: impl FnMut(Geometry) -> Option<Result<(), T>>,
) -> Option<(u32, Affected, T, Witness)> {
    let Question { subject, deps, .. } = *question;
    let failure = |possible: Possible| Some((check(possible.geometry)?.err()?, possible));
    let (mut faults, failing): (Vec<T>, Vec<Possible>) =
        subject.geometries(deps, false).into_iter().filter_map(failure).unzip();
    let breaks = Affected::of(&failing)?;
    // The size next to those that fail is the one that the code was written for.
    let (narrowest, widest) = (breaks.sizes[0], breaks.sizes[breaks.sizes.len() - 1]);
    let is_beside = |size: &u32| {
        subject.pinned().is_none() && (breaks.sizes.contains(&(size / 2)) || *size * 2 == narrowest && widest > *size)
    };
    let (beside, others): (Vec<u32>, Vec<u32>) = USUAL_WIDTHS.into_iter().partition(is_beside);
    let passes = |&size: &u32| matches!(check(Geometry { size, ..failing[0].geometry }), Some(Ok(())));
    let width = beside.into_iter().chain(others).chain(deps.contains(Deps::DEVICE).then_some(4)).find(passes)?;
    Some((width, breaks, faults.swap_remove(0), question.typical_run(failing[0].geometry)))
}
