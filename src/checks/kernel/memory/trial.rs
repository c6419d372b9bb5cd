//! Looks for faulty accesses in one sample, and keeps those that the rest of the [family](super::sizes) bears out.

use super::plays::{are_in_sight, other_widths};
use super::samples::{Goals, Visit};
use super::sizes::{self, Member, Sizes};
use crate::coverage::{Cause, Rules};
use crate::ir::term::{Deps, Term};
use crate::limits::MOST_TRIED;
use crate::solve::player::{Effort, Script, Use, stated_size};
use crate::solve::{Subject, World};
use crate::witness::Witness;

/// An access that one sample shows to be faulty, in a region of the script.
pub struct Suspect<'s, T> {
    pub used: &'s Use<'s>,
    pub region: usize,
    /// It is before the start, which is another fault than being past the end.
    pub is_before: bool,
    /// Its index is data, taken modulo a number.
    pub is_residue: bool,
    /// The kernel's own code provides for the case in which it shows, so no unwritten rule keeps sizes from that.
    pub is_foreseen: bool,
    pub detail: T,
}

impl<T> Suspect<'_, T> {
    fn is(&self, other: &Suspect<T>) -> bool {
        (self.used.position, self.region, self.is_before) == (other.used.position, other.region, other.is_before)
    }
}

/// The suspects that one sample shows first, in one region.
struct Batch<'s, T> {
    member: Member,
    visit: Visit,
    size: Vec<Term>,
    suspects: Vec<(Suspect<'s, T>, Witness)>,
}

/// The faults that show in the whole family, each with its witness. `find` plays the script in a world, and may
/// evaluate `more` terms there.
pub fn persistent<'s, T>(
    subject: &'s Subject<'s>,
    (script, more): (&'s Script<'s>, &[Term]),
    (effort, rules): (Effort, Rules),
    find: impl Fn(&mut World) -> Vec<Suspect<'s, T>>,
) -> Vec<(Suspect<'s, T>, Witness)> {
    let mut question = script.question(subject, &[&script.sizes, &subject.kernel.range()[..], more].concat());
    let size_matters = question.deps.intersects(Deps::GEOMETRY | Deps::DEVICE | Deps::EXCHANGED);
    (question.whole_sub_groups, question.first_laps) = (size_matters, true);
    let geometry = subject.usual_geometry();
    let (sizes, goals) = (Sizes::of(subject, script, more, &question), Goals::of(subject, script, effort, false));
    let size_of =
        |region: usize| stated_size(subject, script.regions[region].root).map_or_else(Vec::new, |(size, _)| size);
    let has_sides = (0..script.regions.len()).any(|region| sizes::are_sides(subject, &size_of(region)));
    let any = sizes.target(&question, &(0..script.regions.len()).map(size_of).collect::<Vec<_>>(), false, &[]);
    let mut batches: Vec<Batch<T>> = Vec::new();
    for member in
        [Member::Equal(1), Member::Ascending, Member::Descending].into_iter().take(if has_sides { 3 } else { 1 })
    {
        sizes.prefer(&mut question, geometry, member, &any);
        let is_played = goals.explore(
            (&mut question, geometry),
            MOST_TRIED,
            |_, _| (),
            |world, visit| {
                for suspect in find(world) {
                    let (size, deciders) = (size_of(suspect.region), sizes::deciders(subject, suspect.used));
                    let is_known =
                        batches.iter().flat_map(|batch| &batch.suspects).any(|(known, _)| known.is(&suspect));
                    if is_known
                        || member != Member::Equal(1) && !sizes.are_all_sides(&size, &deciders, suspect.is_residue)
                    {
                        continue;
                    }
                    let all = [&size[..], &deciders].concat();
                    // Data that is wrapped at the wrong side leaves the right one with no bearing.
                    let may_fit = !suspect.is_before && (!suspect.is_residue || member == Member::Equal(1));
                    if rules == Rules::OUT_OF_BOUNDS && may_fit && sizes.is_unrelated(&size, &deciders) {
                        continue;
                    } else if !sizes.hold(world, &all) {
                        subject.undecided(rules, Cause::NoValidInput, suspect.used.access.loc);
                        continue;
                    }
                    let witness = world.witness_of(&all);
                    let is_alike = |batch: &&mut Batch<T>| {
                        let first = &batch.suspects[0].0;
                        (batch.member, batch.visit, first.region, first.is_foreseen)
                            == (member, visit, suspect.region, suspect.is_foreseen)
                    };
                    match batches.iter_mut().find(is_alike) {
                        Some(batch) => batch.suspects.push((suspect, witness)),
                        None => batches.push(Batch { member, visit, size, suspects: vec![(suspect, witness)] }),
                    }
                }
            },
        );
        if !is_played && member == Member::Equal(1) {
            subject.undecided(rules, Cause::NoValidInput, subject.kernel.launched_at);
        }
    }
    let mut kept = Vec::new();
    for Batch { member, visit, size, mut suspects } in batches {
        let family = [
            Member::Generous(1),
            Member::Generous(0),
            Member::Ascending,
            Member::Large,
            Member::Descending,
            Member::Equal(15),
        ];
        let is_open = member == Member::Equal(1) && sizes.count() > 0 && !suspects[0].0.is_foreseen;
        let family = family.into_iter().filter(|_| is_open);
        let widths = other_widths(subject, size_matters).iter().copied();
        let others = family.map(|other| (other, geometry)).chain(widths.map(|size| (member, subject.geometry(size))));
        for (other, geometry) in others {
            let Some((first, _)) = suspects.first() else { break };
            let addresses: Vec<Term> = suspects.iter().map(|(suspect, _)| suspect.used.access.address).collect();
            let own =
                sizes.target(&question, std::slice::from_ref(&size), script.regions[first.region].is_local, &addresses);
            let is_own = matches!(other, Member::Generous(_) | Member::Large);
            sizes.prefer(&mut question, geometry, other, if is_own { &own } else { &any });
            let Some(mut world) = goals.revisit(&question, geometry, visit) else {
                suspects.clear();
                break;
            };
            let again = find(&mut world);
            suspects.retain(|(suspect, _)| {
                let holds = || sizes.hold(&world, &[&size[..], &sizes::deciders(subject, suspect.used)].concat());
                again.iter().any(|other| other.is(suspect)) && holds()
            });
        }
        suspects.retain(|(suspect, _)| {
            let deciders = [&size[..], &sizes::deciders(subject, suspect.used), &subject.kernel.range()].concat();
            are_in_sight(subject, &deciders, rules)
        });
        kept.extend(suspects);
    }
    kept.sort_by_key(|(suspect, _)| suspect.used.position);
    kept
}
