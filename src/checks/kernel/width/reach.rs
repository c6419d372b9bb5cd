//! Shuffles that read a lane beyond the end of the sub-group.

use rustc_hash::FxHashSet;

use super::arithmetic::Arithmetic;
use super::contrast::decide;
use super::notes::definitions;
use super::{Assumption, Evidence, Note};
use crate::api::Exchange;
use crate::checks::kernel::context::calls;
use crate::coverage::Rules;
use crate::ir::kernel::Collective;
use crate::ir::term::{Deps, LoopId, PathId, Term, X};
use crate::limits::{MOST_SHUFFLE_READS, ROW_SAMPLES};
use crate::solve::{Affected, Geometry, Possible, Question, Subject, World};
use crate::witness::Witness;

/// The widest sub-group that any device has. A source past it is no lane number, and is not ours to judge.
const WIDEST: i64 = 64;

struct Shuffle<'s> {
    collective: &'s Collective,
    /// Where its result is used. A result from beyond the end does no harm if nobody reads it.
    paths: Vec<PathId>,
    question: Question<'s>,
}

/// Whether the source alone says which lanes a shuffle reads.
pub fn is_fixed(subject: &Subject, collective: &Collective) -> bool {
    let repeats = subject.terms[collective.source].in_loop.and_then(|id| subject.terms[id].stays);
    collective.exchange.is_shuffle()
        && repeats.into_iter().chain([collective.source]).all(|term| subject.is_choice(term))
}

/// The fixed shuffles that could reach `lanes` lanes or more, without repeats.
fn shuffles<'s>(subject: &'s Subject, lanes: i64) -> impl Iterator<Item = Shuffle<'s>> {
    let terms = subject.terms;
    let mut seen = FxHashSet::default();
    let reaches = move |collective: &&Collective| terms.integer(collective.source).is_none_or(|source| source >= lanes);
    let fixed =
        subject.kernel.sub_group_collectives().filter(|collective| is_fixed(subject, collective)).filter(reaches);
    fixed.filter(move |collective| seen.insert((collective.loc, terms[collective.source].fingerprint))).map(
        move |collective| {
            let mut paths = collective.reads.clone();
            paths.dedup();
            if paths.is_empty()
                || paths.len() > MOST_SHUFFLE_READS
                || paths.iter().any(|&read| !terms.passes(read, collective.path) || read == collective.path)
            {
                paths = vec![collective.path];
            }
            Shuffle { collective, question: subject.ask(&paths, &[collective.source]), paths }
        },
    )
}

impl Shuffle<'_> {
    /// The greatest source with which a whole sub-group reads past its end. A sub-group that the
    /// work-group's shape cuts short counts as whole, unless `by_shape`.
    fn overreach(&self, geometry: Geometry, by_shape: bool) -> Option<(i64, Witness)> {
        let attempts = if self.question.deps.intersects(Deps::UNKNOWN) { 3 } else { 1 };
        let worlds = (0..3).filter_map(|attempt| self.question.world(geometry, attempt));
        worlds.take(attempts).find_map(|mut world| self.overreach_in(&mut world, (!by_shape).then_some(geometry.size)))
    }

    fn overreach_in(&self, world: &mut World, size: Option<u32>) -> Option<(i64, Witness)> {
        let mut greatest = None;
        for &path in &self.paths {
            world.sweep(path, self.collective.source, &mut |world, active, sources| {
                for span in &world.sub_groups {
                    let lanes = size.map_or(span.len() as i64, i64::from);
                    let least = span
                        .clone()
                        .filter(|&member| active.holds(member))
                        .map(|member| sources.at(member).int())
                        .min();
                    greatest = greatest.max(least.filter(|least| (lanes..WIDEST).contains(least)));
                }
            });
        }
        Some((greatest?, Witness { sub_group_size: Some(world.geometry.size), ..world.witness() }))
    }

    /// The kernel's loop that changes the source.
    fn ladder(&self, subject: &Subject) -> Option<LoopId> {
        subject.terms[self.collective.source].in_loop.filter(|id| subject.loops(self.collective.path).contains(id))
    }

    fn notes(&self, subject: &Subject) -> Vec<Note> {
        let (terms, collective) = (subject.terms, self.collective);
        let mut notes = definitions(subject, collective.source);
        if let Some(id) = self.ladder(subject) {
            notes.push(Note::Loop(terms[id].header));
            notes.extend(terms[id].stays.into_iter().flat_map(|stays| definitions(subject, stays)));
        }
        notes.push(Note::Collective(collective.loc));
        notes.extend(calls(subject, collective.call).into_iter().rev().map(Note::Call));
        notes
    }
}

pub fn evidence(subject: &Subject, arithmetic: &Arithmetic) -> Vec<Evidence> {
    let terms = subject.terms;
    let narrowest = subject.pinned().or(subject.targets.sizes().first().copied()).unwrap_or(0);
    let evidence = |shuffle: &Shuffle| {
        let failure = |possible: Possible| Some((shuffle.overreach(possible.geometry, false)?, possible));
        let geometries = subject.geometries(shuffle.question.deps, false);
        let (mut found, failing): (Vec<(i64, Witness)>, Vec<Possible>) =
            geometries.into_iter().filter_map(failure).unzip();
        let greatest = found.iter().map(|(source, _)| *source).max()?;
        let ladder = shuffle.ladder(subject);
        Some(Evidence {
            assumption: Assumption::Reach,
            width: (greatest as u32 + 1).next_power_of_two(),
            breaks: Affected::of(&failing)?,
            at: ladder.map_or(shuffle.collective.loc, |id| terms[id].header),
            notes: shuffle.notes(subject),
            witness: found.swap_remove(0).1,
        })
    };
    shuffles(subject, narrowest.into())
        .chain(open_butterfly(subject))
        .filter(|shuffle| !arithmetic.bounds(shuffle.collective))
        .filter_map(|shuffle| {
            decide(subject, || evidence(&shuffle))
                .filter(|_| subject.is_surely_taken(shuffle.collective.path, Rules::WIDTH))
        })
        .collect()
}

/// The first butterfly whose length follows from the inputs, in a kernel that requires a size.
fn open_butterfly<'s>(subject: &'s Subject) -> Option<Shuffle<'s>> {
    let is_open = |collective: &&Collective| {
        collective.exchange == Exchange::Xor
            && !is_fixed(subject, collective)
            && !subject.terms.depends(collective.source, Deps::DATA | Deps::VARYING)
    };
    let collective = subject.kernel.sub_group_collectives().find(is_open).filter(|_| subject.pinned().is_some())?;
    let paths = vec![collective.path];
    Some(Shuffle { collective, question: subject.ask(&paths, &[collective.source]), paths })
}

/// The number of lanes that shuffles span when their distances are 1, 2, 4 and so on. `None` for any others.
pub fn span(world: &mut World, rungs: &[&Collective]) -> Option<usize> {
    let mut distances = FxHashSet::default();
    for rung in rungs {
        world.sweep(rung.path, rung.source, &mut |_, _, sources| distances.extend([sources.at(0).int()]));
    }
    let count = distances.len();
    ((2..16).contains(&count) && (0..count).all(|rung| distances.contains(&(1 << rung)))).then(|| 1 << count)
}

/// The same, in the widest sub-group.
pub fn ladder_length(subject: &Subject, rungs: &[&Collective]) -> Option<u32> {
    let (paths, sources): (Vec<PathId>, Vec<Term>) = rungs.iter().map(|rung| (rung.path, rung.source)).unzip();
    let question = subject.ask(&paths, &sources);
    let mut world = question.typical(subject.geometry(subject.pinned().unwrap_or(WIDEST as u32)))?;
    span(&mut world, rungs).map(|lanes| lanes as u32)
}

/// A shuffle that reads past the end of a sub-group which the work-group's shape cuts short.
pub fn past_the_end(subject: &Subject, geometry: Geometry) -> Option<(Vec<Note>, Witness)> {
    shuffles(subject, 1)
        .find_map(|shuffle| shuffle.overreach(geometry, true).map(|(_, witness)| (shuffle.notes(subject), witness)))
}

/// The same, with a length of row that the host can choose and that shows it.
pub fn past_ragged_end(arithmetic: &Arithmetic, geometry: Geometry) -> Option<(i64, Vec<Note>, Witness)> {
    let subject = arithmetic.subject;
    let mut shuffle = shuffles(subject, 1).find(|shuffle| !arithmetic.bounds(shuffle.collective))?;
    shuffle.question.whole_sub_groups = false;
    let (row, witness) =
        (0..ROW_SAMPLES).filter_map(|attempt| shuffle.question.world(geometry, attempt)).find_map(|mut world| {
            let row = world.sample.local[X];
            (row % i64::from(geometry.size) != 0).then_some(())?;
            Some((row, shuffle.overreach_in(&mut world, None)?.1))
        })?;
    Some((row, shuffle.notes(subject), witness))
}
