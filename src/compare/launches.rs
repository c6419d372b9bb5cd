//! Both programs launch by launch: which of the port's kernels leave in memory what one of the original's does.

use rustc_hash::FxHashSet;

use super::judge::{Mismatch, Pair, Played};
use super::values::{Likeness, Number, Position};
use crate::limits::LOGGED_VALUES;
use crate::solve::player::Doubt;
use crate::solve::player::whole::{Launched, Object, Run, Trial};
use crate::source::Loc;

#[derive(Default)]
pub struct Steps {
    /// The launches that agree, each with the original's, by their positions in the programs.
    pub agreeing: Vec<[usize; 2]>,
    /// The first launch that does not, where the two have gone in step until then.
    pub first_apart: Option<Apart>,
    pub unknown: Option<&'static str>,
    /// The port's launches that had the original's ranges and data, with all before them agreeing.
    pub alike: Vec<usize>,
}

pub struct Apart {
    pub launches: [usize; 2],
    /// Its position among those that ran.
    pub step: usize,
    pub mismatch: Mismatch,
    /// The two had the same ranges and the same data, and wrote arrays of the same sizes and, it seems, layouts.
    pub is_alike: bool,
}

pub fn have_one_shape(a: &Launched, b: &Launched) -> bool {
    let count = |sizes: [i64; 3]| sizes.into_iter().fold(1, i64::saturating_mul);
    (count(a.groups), count(a.local), &a.played) == (count(b.groups), count(b.local), &b.played)
        && (a.played.is_none() || (a.groups, a.local) == (b.groups, b.local))
}

/// Whether two launches were sampled at other work-groups, so that only what both stored can be compared.
pub fn are_sampled_apart([theirs, ours]: [&Launched; 2]) -> bool {
    (theirs.played.is_some() || ours.played.is_some()) && !have_one_shape(theirs, ours)
}

/// An array of each launch, by its position among those that the launch wrote.
pub fn arrays_of(launches: [&Launched; 2], arrays: [usize; 2]) -> [&Object; 2] {
    [0, 1].map(|side| &launches[side].written[arrays[side]])
}

impl Pair<'_> {
    /// A launch of the original and one of the port, by their positions among those that ran.
    pub fn launches(&self, steps: [usize; 2]) -> [&Launched; 2] {
        [&self.original.run.launches[steps[0]], &self.port.run.launches[steps[1]]]
    }

    /// Finds an array that a launch wrote, by their positions.
    pub fn written(step: usize, array: usize) -> impl Fn(&Run) -> Option<&Object> {
        move |run| run.launches.get(step)?.written.get(array)
    }

    /// Whether each launch has itself stored what its array holds at a position.
    pub fn have_stored(&self, launches: [&Launched; 2], objects: [&Object; 2], at: Position) -> [bool; 2] {
        [0, 1].map(|side| {
            let number = Number::in_object(objects[side], at).filter(|it| it.doubt.contains(Doubt::DEVICE));
            [&self.original, &self.port][side].launch_of(number.and_then(|it| it.writer)) == Some(launches[side].launch)
        })
    }

    /// The positions at which two launches can be compared. Where other work-groups were played, those are the ones
    /// that both stored to.
    fn common(&self, launches: [&Launched; 2], objects: [&Object; 2]) -> Vec<Position> {
        let mut positions = self.positions(objects);
        if are_sampled_apart(launches) {
            positions.retain(|&at| self.have_stored(launches, objects, at) == [true; 2]);
        }
        positions
    }

    /// Whether two launches may have stored the same results in another layout, as partial sums may be.
    fn may_be_rearranged(&self, launches: [&Launched; 2], objects: [&Object; 2]) -> bool {
        let (mut stored, mut strays) = ([Vec::new(), Vec::new()], [false; 2]);
        for at in self.positions(objects) {
            let have_stored = self.have_stored(launches, objects, at);
            for side in (0..2).filter(|&side| have_stored[side]) {
                stored[side]
                    .extend(Number::in_object(objects[side], at).map(|it| it.is_defined().then(|| it.roughly())));
                strays[side] |= !have_stored[1 - side];
            }
        }
        stored.iter_mut().for_each(|values| values.sort_unstable());
        strays == [true; 2] || stored[0] == stored[1]
    }

    /// Whether the port's launch stored where the original has yet to, as one that does the work of several does.
    fn is_ahead(&self, step: usize, arrays: [usize; 2]) -> bool {
        let launches = self.launches([step; 2]);
        let objects = arrays_of(launches, arrays);
        let is_new = |&at: &Position| {
            Number::in_object(objects[0], at).is_some_and(|it| it.writer.is_none() && !it.is_defined())
                && self.have_stored(launches, objects, at) == [false, true]
        };
        self.common(launches, objects).iter().any(is_new)
    }

    /// Whether one program repeats a kernel far more often than the other, so that their results may well differ. A
    /// loop of launches that has moved into a kernel is no such case.
    pub fn repeats_otherwise(&self, steps: &Steps) -> bool {
        let busiest = |(side, played): (usize, &Played)| {
            let (program, counts) = (played.program(), &played.run.counts);
            let each = program.begins().filter_map(|begin| {
                let (launch, depth) = (begin.launch?, program.terms.nest(begin.in_loop).count());
                Some((counts[launch], depth, steps.agreeing.iter().any(|it| it[side] == launch)))
            });
            each.max().unwrap_or_default()
        };
        let mut both = [(0, &self.original), (1, &self.port)].map(busiest);
        both.sort_unstable();
        let [(fewer, outer, _), (more, inner, has_twin)] = both;
        more >= 2 * fewer.max(2) && (has_twin || inner <= outer)
    }

    /// The likeness of each array that two launches wrote.
    fn step(&self, steps: [usize; 2]) -> Option<Vec<(Likeness, [usize; 2])>> {
        let launches = self.launches(steps);
        let likeness = |[theirs, ours]: [usize; 2]| {
            let positions = self.common(launches, arrays_of(launches, [theirs, ours]));
            self.likeness(&positions, [&Pair::written(steps[0], theirs), &Pair::written(steps[1], ours)])
        };
        Some(self.written_in_pairs(steps)?.into_iter().map(|objects| (likeness(objects), objects)).collect())
    }

    /// The arrays that two launches wrote, if they wrote as many of each size.
    pub fn written_in_pairs(&self, steps: [usize; 2]) -> Option<Vec<[usize; 2]>> {
        let launches = self.launches(steps);
        let mut left: Vec<usize> = (0..launches[1].written.len()).collect();
        let (mut found, mut unmatched) = (Vec::new(), Vec::new());
        // Arrays of one size may have been allocated in another order.
        for (theirs, object) in launches[0].written.iter().enumerate() {
            let rivals: Vec<usize> =
                left.iter().copied().filter(|&ours| launches[1].written[ours].size == object.size).collect();
            let twin =
                rivals.iter().find(|&&ours| rivals.len() == 1 || self.are_twins([object, &launches[1].written[ours]]));
            match twin {
                Some(&ours) => {
                    left.retain(|&it| it != ours);
                    found.push([theirs, ours]);
                }
                None => unmatched.push(theirs),
            }
        }
        for theirs in unmatched {
            let object = &launches[0].written[theirs];
            let suits = |by_name: bool| {
                left.iter().position(|&ours| {
                    launches[1].written[ours].size == object.size
                        && (!by_name || launches[1].written[ours].name == object.name)
                })
            };
            found.push([theirs, left.remove(suits(true).or(suits(false))?)]);
        }
        (left.is_empty() && !found.is_empty()).then_some(found)
    }

    pub fn steps(&self) -> Steps {
        let (theirs, ours, mut steps) = (&self.original.run.launches, &self.port.run.launches, Steps::default());
        let (mut is_in_step, mut is_alike) = (true, true);
        for (step, launched) in ours.iter().enumerate() {
            let is_known = steps.agreeing.iter().any(|[_, known]| *known == launched.launch);
            let mut is_same = false;
            if let Some(other) = theirs.get(step).filter(|_| is_in_step) {
                let given = |played: &Played, count: usize| played.run.inputs[..count].to_vec();
                let (needed, had) = (given(&self.original, other.inputs), given(&self.port, launched.inputs));
                is_alike &= have_one_shape(other, launched)
                    && needed.iter().all(|it| had.contains(it))
                    && had.iter().all(|it| needed.contains(it));
                steps.alike.extend(is_alike.then_some(launched.launch));
                let arrays = self.step([step; 2]).unwrap_or_default();
                is_same = arrays.iter().all(|it| matches!(it.0, Likeness::Same(_)))
                    && arrays.iter().any(|it| matches!(it.0, Likeness::Same(1..)))
                    && !(theirs.len() > ours.len() && arrays.iter().any(|it| self.is_ahead(step, it.1)));
                steps.agreeing.extend(is_same.then_some([other.launch, launched.launch]));
                is_in_step = is_same || other.written.is_empty() && launched.written.is_empty();
                for (likeness, written) in arrays {
                    match likeness {
                        Likeness::Differs(at, numbers) if steps.first_apart.is_none() => {
                            let objects = arrays_of([other, launched], written);
                            let mut mismatch = self.mismatch(objects, at, numbers);
                            mismatch.effects[1] =
                                mismatch.effects[1].filter(|_| mismatch.launch == Some(launched.launch));
                            mismatch.launch = Some(launched.launch);
                            let is_alike = is_alike && !self.may_be_rearranged([other, launched], objects);
                            steps.first_apart =
                                Some(Apart { launches: [other.launch, launched.launch], step, mismatch, is_alike });
                        }
                        Likeness::Unknown(reason) => steps.unknown = Some(reason),
                        _ => {}
                    }
                }
            }
            let is_first = ours[..step].iter().filter(|it| it.launch == launched.launch).count() < 2;
            if !is_same && !is_known && is_first && !launched.written.is_empty() {
                let has_twins = |other: &&Launched| {
                    other.written.len() == launched.written.len()
                        && launched
                            .written
                            .iter()
                            .all(|ours| other.written.iter().any(|theirs| self.are_twins([theirs, ours])))
                };
                steps.agreeing.extend(theirs.iter().find(has_twins).map(|other| [other.launch, launched.launch]));
            }
        }
        // The launches are only in another order.
        steps.first_apart.take_if(|apart| {
            steps.agreeing.iter().any(|&[theirs, ours]| ours == apart.launches[1] && theirs != apart.launches[0])
        });
        steps
    }

    /// The first place at which the port's kernel loads or computes a number that the original's never has.
    pub fn first_stranger(&self, steps: [usize; 2]) -> Option<Loc> {
        let [theirs, ours] = [(&self.original, steps[0]), (&self.port, steps[1])]
            .map(|(it, step)| it.whole.play(&Trial { logs: Some(step), ..it.trial.clone() }).log);
        let known: FxHashSet<u64> = theirs.iter().map(|(value, _)| *value).collect();
        ours.iter()
            .find(|(value, _)| !known.contains(value))
            .filter(|_| theirs.len() < LOGGED_VALUES)
            .map(|&(_, effect)| self.port.program().effects[effect].loc)
    }
}
