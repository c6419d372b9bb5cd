//! Both programs on one input: which outputs correspond, and whether they agree.

use std::cell::{Cell, OnceCell};

use super::launches::have_one_shape;
use super::values::{self, Likeness, Number, Position};
use super::{Kind, printed};
use crate::api::model::Primitive;
use crate::coverage::Cause;
use crate::ir::program::{Action, WholeProgram};
use crate::ir::term::{PathId, exact};
use crate::solve::player::whole::{End, Faults, Object, Rounding, Run, Trial, Whole};
use crate::source::Loc;

const UNPAIRED: &str = "its results could not be paired with the original's";

/// A run, and its variants once they are needed.
pub struct Played<'w> {
    pub whole: &'w Whole,
    pub trial: Trial,
    pub run: Run,
    variants: [OnceCell<Run>; 4],
    spent: &'w Cell<u64>,
}

/// An output that differs, with the effects that made it in the original and in the port.
pub struct Mismatch {
    pub kind: Kind,
    pub effects: [Option<usize>; 2],
    /// The place, if it is no effect's.
    pub loc: Option<Loc>,
    pub launch: Option<usize>,
}

#[derive(Default)]
pub struct Outputs {
    /// How many numbers agree.
    pub same: usize,
    pub unknown: Option<&'static str>,
    pub mismatch: Option<Mismatch>,
    /// The port's launches that wrote what was compared.
    pub writers: Vec<usize>,
}

/// Finds an object in any variant of a run.
pub type Selector<'s> = &'s dyn Fn(&Run) -> Option<&Object>;

impl<'w> Played<'w> {
    pub fn new(whole: &'w Whole, trial: Trial, spent: &'w Cell<u64>) -> Played<'w> {
        let run = whole.play(&trial);
        spent.update(|it| it + run.spent);
        Played { whole, trial, run, variants: Default::default(), spent }
    }

    pub fn again(&self, trial: Trial) -> Played<'w> {
        Played::new(self.whole, trial, self.spent)
    }

    /// The same input at another sub-group size.
    pub fn at_size(&self, sub_group_size: i64) -> Played<'w> {
        self.again(Trial { sub_group_size, ..self.trial.clone() })
    }

    /// Whether it came to its end with nothing left out.
    pub fn is_whole(&self) -> bool {
        !self.trial.is_sampled && matches!(self.run.end, End::Exited(_))
    }

    pub fn program(&self) -> &'w WholeProgram {
        &self.whole.program
    }

    fn variant(&self, which: Option<usize>) -> &Run {
        let Some(which) = which else { return &self.run };
        // Launches that are played alone convict nobody, so one other rounding will do for them.
        let which =
            if self.trial.alone.is_some() && which != values::REVERSED { values::ROUNDINGS.end - 1 } else { which };
        self.variants[which].get_or_init(|| {
            let rounding = [Rounding::Up, Rounding::Down, Rounding::Either, Rounding::Nearest][which];
            let run = self.whole.play(&Trial {
                rounding,
                is_reversed: which == values::REVERSED,
                watches: false,
                ..self.trial.clone()
            });
            self.spent.update(|it| it + run.spent);
            run
        })
    }

    /// The launch whose kernel has an effect.
    pub fn launch_of(&self, effect: Option<usize>) -> Option<usize> {
        self.program().effects[effect?].launch
    }

    /// Whether the original's run is one that a port must match.
    pub fn is_sound(&self) -> bool {
        let ends_well = self.trial.is_sampled || !matches!(self.run.end, End::Exited(status) if status != 0);
        ends_well && self.run.stray.is_none() && (self.trial.is_sampled || !printed::complains(&self.run))
    }

    /// Whether its work-items race in a caller's array. Updates that commute give one result in either order, so only
    /// watching shows it.
    pub fn overlaps(&self) -> bool {
        let watched = self.again(Trial { watches: true, fuel: 4 * self.trial.fuel, ..self.trial.clone() });
        watched.run.faults.iter().any(|it| it.contains(Faults::OVERLAP))
    }
}

pub struct Pair<'w> {
    pub original: Played<'w>,
    pub port: Played<'w>,
    /// A port may write where its original does not, as the sizes may be ones that no caller passes.
    pub is_lenient: bool,
}

impl Outputs {
    fn add(&mut self, likeness: Likeness, mismatch: impl FnOnce(Position, [Number; 2]) -> Mismatch) {
        match likeness {
            Likeness::Same(count) => self.same += count,
            Likeness::Unknown(reason) => self.unknown = self.unknown.or(Some(reason)),
            Likeness::Differs(at, numbers) if self.mismatch.is_none() => self.mismatch = Some(mismatch(at, numbers)),
            Likeness::Differs(..) => {}
        }
    }

    pub fn agree(&self) -> bool {
        self.same > 0 && self.unknown.is_none() && self.mismatch.is_none()
    }
}

impl Pair<'_> {
    pub fn positions(&self, objects: [&Object; 2]) -> Vec<Position> {
        values::positions([self.original.program(), self.port.program()], objects, self.is_lenient)
    }

    pub fn likeness(&self, positions: &[Position], [theirs, ours]: [Selector; 2]) -> Likeness {
        // What is no number in a caller's array shows data that no caller passes, such as a count of zero to divide by.
        let original = |variant: Option<usize>, at| {
            let object = theirs(self.original.variant(variant))?;
            let is_callers = variant.is_none() && object.key.is_some() && self.original.trial.alone.is_none();
            Number::in_object(object, at).filter(|it| !is_callers || it.is_finite())
        };
        let port = |variant, at| Number::in_object(ours(self.port.variant(variant))?, at);
        self.original.spent.update(|it| it + 40 * positions.len() as u64);
        values::likeness(positions, [&original, &port])
    }

    pub fn mismatch(&self, objects: [&Object; 2], (offset, ty): Position, [theirs, ours]: [Number; 2]) -> Mismatch {
        let launch = self.port.launch_of(ours.writer);
        let (name, index) = (
            objects[1].name.or(objects[0].name),
            (objects[0].size > exact::size(ty) as u64).then_some(offset / exact::size(ty) as u64),
        );
        let kind =
            Kind::Value { name, index, port: ours.shown(), original: theirs.shown(), is_unwritten: launch.is_none() };
        let port = ours.writer.filter(|_| launch.is_some()).or(objects[1].copied_by).or(ours.writer);
        Mismatch { kind, effects: [theirs.writer, port], loc: None, launch }
    }

    fn add_objects(&self, outputs: &mut Outputs, selectors: [Selector; 2]) {
        let (Some(theirs), Some(ours)) = (selectors[0](&self.original.run), selectors[1](&self.port.run)) else {
            return;
        };
        let positions = self.positions([theirs, ours]);
        let mut writers: Vec<usize> =
            positions.iter().filter_map(|&at| self.port.launch_of(Number::in_object(ours, at)?.writer)).collect();
        writers.dedup();
        outputs.writers.extend(writers);
        outputs.add(self.likeness(&positions, selectors), |at, numbers| self.mismatch([theirs, ours], at, numbers));
    }

    /// Whether two objects hold the same at a glance, which for results in any number is no chance.
    pub fn are_twins(&self, objects: [&Object; 2]) -> bool {
        const ULPS: f64 = 1024.0;
        let is_near = |&at: &Position| match objects.map(|object| Number::in_object(object, at)) {
            [Some(theirs), Some(ours)] => {
                theirs.doubt == ours.doubt && theirs.is_modelled() && theirs.is_near(ours, ULPS)
            }
            _ => false,
        };
        objects[0].size == objects[1].size
            && objects[0].page_count().abs_diff(objects[1].page_count()) <= objects[0].page_count()
            && {
                let positions = self.positions(objects);
                self.original.spent.update(|it| it + 20 * positions.len() as u64);
                let is_telling = |&at: &Position| {
                    Number::in_object(objects[0], at).is_some_and(|it| it.is_telling() && it.value != 0)
                };
                positions.iter().all(is_near) && positions.iter().any(is_telling)
            }
    }

    /// A reason for which results are unknown, with the name that has no definition if that is the cause.
    pub fn explained(&self, reason: &str) -> String {
        let name =
            [&self.port, &self.original].iter().find_map(|it| it.program().terms.unseen_name(it.run.unmodelled?));
        name.filter(|_| reason == values::UNMODELLED)
            .map_or(reason.to_owned(), |name| Cause::UndefinedMacro(name).reason())
    }

    /// Whether the port's host made all the data that the original's gave to its kernels.
    pub fn have_same_inputs(&self) -> bool {
        let port = &self.port.run;
        self.original.run.inputs.iter().all(|input| port.inputs.contains(input) || port.held.contains(input))
    }

    /// A port that fails where its original comes to an end.
    pub fn failure(&self) -> Option<Mismatch> {
        let (kind, effect, loc, launch) = match (self.port.run.end, self.port.run.stray) {
            (_, Some(effect)) => (Kind::Stray, Some(effect), None, self.port.launch_of(Some(effect))),
            (End::Endless(loc, launch), _) => (Kind::Endless, None, Some(loc), launch),
            (End::Undefined(loc), _) => (Kind::Undefined, None, Some(loc), None),
            (End::InvalidLaunch(loc), _) => {
                // Only an original that rounds its range up is surely meant for these sizes.
                let (launch, items) = self.port.run.ragged?;
                let theirs = self.original.run.launches.get(self.port.run.launches.len())?;
                (theirs.items() > items).then_some((Kind::Ragged, None, Some(loc), Some(launch)))?
            }
            _ => return None,
        };
        Some(Mismatch { kind, effects: [None, effect], loc, launch })
    }

    /// Whether a kernel's store misses its array whatever the data, in a launch with the original's ranges.
    pub fn strays_on_any_data(&self, failure: &Mismatch) -> bool {
        let (Kind::Stray, Some(launch), Some(effect)) = (&failure.kind, failure.launch, failure.effects[1]) else {
            return false;
        };
        let (program, effect) = (self.port.program(), &self.port.program().effects[effect]);
        let address = effect.args[usize::from(matches!(effect.action, Action::Call(Primitive::Atomic)))];
        let tests = program.terms.conditions(effect.path, PathId::ROOT);
        let steps = self.original.run.launches.iter().zip(&self.port.run.launches);
        let mut own = steps.filter(|(_, ours)| ours.launch == launch).peekable();
        let is_alike = own.peek().is_some() && own.all(|(theirs, ours)| have_one_shape(theirs, ours));
        effect.stored_type().is_some() && is_alike && !program.depends_on_data(tests.chain([address]).collect())
    }

    /// What a library leaves in its caller's arrays, and what it returns.
    pub fn arrays(&self) -> Outputs {
        let (mut outputs, mut scratch) = (Outputs::default(), Outputs::default());
        for array in &self.original.run.arrays {
            let selector: Selector = &|run| run.arrays.iter().find(|other| other.key == array.key);
            // What one of the original's kernels leaves for the next may be a workspace, which a port may use otherwise.
            let mut writers = array.writers().into_iter().filter_map(|effect| self.original.launch_of(Some(effect)));
            let is_passed_on = writers.any(|launch| self.original.run.consumed.contains(&launch));
            if array.is_written || selector(&self.port.run).is_some_and(|array| array.is_written) {
                self.add_objects(if is_passed_on { &mut scratch } else { &mut outputs }, [selector; 2]);
            }
        }
        if !outputs.agree() || scratch.agree() {
            (outputs.same, outputs.unknown) = (outputs.same + scratch.same, outputs.unknown.or(scratch.unknown));
            outputs.mismatch = outputs.mismatch.or(scratch.mismatch);
            outputs.writers.extend(scratch.writers);
        }
        let printed = self.printed();
        Outputs { same: outputs.same + printed.same, mismatch: outputs.mismatch.or(printed.mismatch), ..outputs }
    }

    fn printed(&self) -> Outputs {
        let mut outputs = Outputs::default();
        for series in printed::pairs(&self.original.run, &self.port.run) {
            let positions: Vec<Position> =
                (0..).zip(&series).map(|(at, [theirs, _])| (at, self.original.run.printed[*theirs].ty)).collect();
            let read = |played: &Played, side: usize, variant, at: u64| {
                let run = played.variant(variant);
                printed::number(run, series[at as usize][side])
                    .filter(|_| run.printed.len() == played.run.printed.len())
            };
            let (original, port) = (
                |variant, (at, _)| read(&self.original, 0, variant, at),
                |variant, (at, _)| read(&self.port, 1, variant, at),
            );
            outputs.add(values::likeness(&positions, [&original, &port]), |_, [theirs, ours]| {
                let kind = Kind::Value {
                    name: None,
                    index: None,
                    port: ours.shown(),
                    original: theirs.shown(),
                    is_unwritten: false,
                };
                Mismatch { kind, effects: [theirs.writer, ours.writer], loc: None, launch: None }
            });
        }
        outputs
    }

    /// The results that each host reads, in pairs: of one size, and of one name or else in the same order. With each,
    /// whether the names are the same.
    fn paired_results(&self) -> Vec<([usize; 2], bool)> {
        let (theirs, ours) = (&self.original.run.results, &self.port.run.results);
        let (mut pairs, mut left): (Vec<([usize; 2], bool)>, Vec<usize>) = (Vec::new(), (0..ours.len()).collect());
        let count = |all: &[Object], like: &Object| {
            all.iter().filter(|it| (it.size, it.name) == (like.size, like.name)).count()
        };
        for round in 0..3 {
            for (at, result) in theirs
                .iter()
                .enumerate()
                .filter(|(at, _)| pairs.iter().all(|(pair, _)| pair[0] != *at))
                .collect::<Vec<_>>()
            {
                let suits = |other: &Object| match round {
                    0 => {
                        result.name.is_some()
                            && other.name == result.name
                            && count(theirs, result) == count(ours, result)
                    }
                    1 => self.are_twins([result, other]),
                    _ => true,
                };
                if let Some(found) = left.iter().position(|&it| ours[it].size == result.size && suits(&ours[it])) {
                    pairs.push(([at, left.remove(found)], round == 0));
                }
            }
        }
        pairs.sort_unstable();
        pairs
    }

    /// What a program prints, and the results that it reads back. An array that differs may only be on the way to an
    /// output, as each group's partial sum is, so it counts alone only if nothing speaks for that.
    pub fn results(&self) -> Outputs {
        let (printed, mut arrays, pairs) = (self.printed(), Outputs::default(), self.paired_results());
        let mut is_sure = false;
        for &([theirs, ours], is_named) in &pairs {
            let had_mismatch = arrays.mismatch.is_some();
            self.add_objects(&mut arrays, [&move |run| run.results.get(theirs), &move |run| run.results.get(ours)]);
            if let Some(mismatch) = arrays.mismatch.as_ref().filter(|_| !had_mismatch) {
                let shape = |played: &Played, effect| {
                    let launch = played.launch_of(effect)?;
                    played
                        .run
                        .launches
                        .iter()
                        .rfind(|it| it.launch == launch)
                        .map(|it| it.local.iter().product::<i64>())
                };
                let shapes = [shape(&self.original, mismatch.effects[0]), shape(&self.port, mismatch.effects[1])];
                is_sure = is_named && (printed.same == 0 || shapes[0] == shapes[1])
                    || printed.same == 0
                        && pairs.len() == 1
                        && self.port.run.results.len() == 1
                        && shapes[0] == shapes[1];
            }
        }
        let is_confirmed = printed.mismatch.is_some()
            || printed::complains(&self.port.run)
            || self.port.run.end != self.original.run.end;
        let is_unpaired = pairs.len() < self.original.run.results.len();
        let unknown = match (printed.agree(), &arrays.mismatch) {
            (true, _) => None,
            (false, Some(_)) => Some(UNPAIRED),
            (false, None) => arrays.unknown.or(printed.unknown).or(is_unpaired.then_some(UNPAIRED)),
        };
        let writers = if printed.agree() {
            self.port
                .run
                .results
                .iter()
                .flat_map(Object::writers)
                .filter_map(|it| self.port.launch_of(Some(it)))
                .collect()
        } else {
            arrays.writers
        };
        let mismatch = arrays.mismatch.filter(|_| is_sure || is_confirmed).or(printed.mismatch);
        Outputs { same: arrays.same + printed.same, unknown, mismatch, writers }
    }
}
