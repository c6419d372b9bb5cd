//! How the memory checks use the player: whom they play, and what they leave undecided when it cannot go on.

use crate::coverage::{Cause, Rules};
use crate::ir::term::Term;
use crate::limits::{Limit, MOST_CELLS, MOST_USES};
use crate::solve::player::{Crew, Effort, Focus, Observer, Script, Use};
use crate::solve::{Subject, World};

/// How many work-items are played at each end of a plain range, by its number of dimensions.
const ENDS: [i64; 4] = [1, 16, 4, 3];

/// The script for a focus, unless that is empty or too large.
pub fn script<'k>(subject: &Subject<'k>, focus: Focus, rules: Rules) -> Option<Script<'k>> {
    if focus.accesses.len() > MOST_USES {
        subject.undecided(rules, Cause::Limit(Limit::MOST_USES), subject.kernel.entry.loc());
    }
    (1..=MOST_USES).contains(&focus.accesses.len()).then(|| Script::new(subject, focus))
}

/// Whether the player follows only the start of an access, as of a large object whose fields are used too.
pub fn has_lost_cells(used: &Use) -> bool {
    used.size > used.grain.saturating_mul(MOST_CELLS)
}

/// Plays a script, and leaves `rules` undecided if it is not played to its end.
pub fn play<'s>(
    script: &'s Script<'s>,
    world: &mut World,
    (crew, effort): (&Crew, Effort),
    rules: Rules,
    observer: &mut impl Observer<'s>,
) {
    if !script.play(world, crew, effort, observer) {
        let subject = world.question.subject;
        subject.undecided(rules, Cause::Limit(Limit::PLAY_VALUES), subject.kernel.entry.loc());
    }
}

/// The first and the last work-group, or the work-items in the corners of a plain range.
pub fn corners(world: &mut World) -> Vec<Crew> {
    let layout = &world.question.subject.kernel.layout;
    let Some(range) = layout.extent.map(|range| range.map(|extent| world.uniform(extent))) else {
        let last = world.sample.groups.map(|groups| groups - 1);
        return [Crew::Group([0; 3])].into_iter().chain((last != [0; 3]).then_some(Crew::Group(last))).collect();
    };
    let count = ENDS[range.iter().filter(|&&extent| extent > 1).count()];
    let ends = |axis: usize| (0..range[axis].min(count)).chain((range[axis] - count).max(count)..range[axis]);
    let ids: Vec<[i64; 3]> = ends(0).flat_map(|z| ends(1).flat_map(move |y| ends(2).map(move |x| [z, y, x]))).collect();
    if ids.is_empty() { Vec::new() } else { vec![Crew::Items { range, ids: ids.into() }] }
}

/// The other sub-group sizes at which a fault must show too, if the size matters and is open. What goes wrong at only
/// some sizes is for the rules about those.
pub fn other_widths(subject: &Subject, size_matters: bool) -> &'static [u32] {
    if size_matters && subject.pinned().is_none() && subject.chosen_device().is_none() { &[16, 64] } else { &[] }
}

/// Whether nothing out of sight decides these terms. If something does, `rules` are undecided.
pub fn are_in_sight(subject: &Subject, deciders: &[Term], rules: Rules) -> bool {
    let unseen = subject.unseen_in(deciders);
    unseen.inspect(|&(cause, term)| subject.undecided(rules, cause, subject.terms[term].loc)).is_none()
}
