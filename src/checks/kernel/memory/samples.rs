//! Which samples are worth playing: those that take a new side of a test that holds for the whole work-group.
//!
//! One member answers such tests cheaply, so many samples are looked at and few are played.

use crate::ir::term::{Deps, LoopId, Num, PathId, Reason, Term, fingerprint};
use crate::limits::{MOST_GOALS, MOST_REFUSED, MOST_SAMPLES};
use crate::solve::player::{Effort, Probe, Script};
use crate::solve::{Geometry, Question, Subject, World};

/// Contents that keep a loop over tiles going, or pass a test of size, when memory holds the size.
const LARGE_CONTENTS: [i64; 2] = [2_051, 4_099];

/// A set of goals, by position. The two highest are a launch of any kind, and a work-group of a usual size.
type Met = u64;
const LAUNCHED: Met = 1 << 63;
const USUAL_SIZE: Met = 1 << 62;
const _: () = assert!(1 << MOST_GOALS <= USUAL_SIZE, "each goal needs a bit of its own");

#[derive(PartialEq)]
struct Goal {
    /// It ends in a test for the whole group, and the earlier such tests on it must hold.
    path: PathId,
    is_taken: bool,
    /// The loop that must go round.
    round: Option<LoopId>,
}

/// A sample that was played, by which another like it can be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Visit {
    pub attempt: u64,
    met: Met,
}

pub struct Goals<'s> {
    subject: &'s Subject<'s>,
    script: &'s Script<'s>,
    effort: Effort,
    goals: Vec<Goal>,
    needs_large_contents: bool,
}

impl<'s> Goals<'s> {
    /// To reach each access, and with `barriers` also to pass by each barrier and to go round each loop with one.
    pub fn of(subject: &'s Subject<'s>, script: &'s Script<'s>, effort: Effort, barriers: bool) -> Goals<'s> {
        let (terms, mut goals) = (subject.terms, Vec::new());
        let mut add = |goal: Goal| goals.extend((goals.len() < MOST_GOALS && !goals.contains(&goal)).then_some(goal));
        let mut paths: Vec<PathId> = script.watched().map(|used| used.access.path).collect();
        paths.dedup();
        for path in paths.into_iter().filter_map(|path| switches(subject, path).next()) {
            add(Goal { path, is_taken: true, round: None });
            for step in switches(subject, path).filter(|_| barriers) {
                if let Reason::Alive(id) = terms[step].reason
                    && terms[id].has_barrier
                {
                    add(Goal { path, is_taken: true, round: Some(id) });
                }
            }
        }
        for path in subject.kernel.syncs.iter().filter(|_| barriers).flat_map(|sync| switches(subject, sync.path)) {
            if !matches!(terms[path].reason, Reason::Alive(_)) {
                add(Goal { path, is_taken: false, round: None });
            }
        }
        let compares_data = |step: PathId| terms[terms[step].condition].deps.contains(Deps::DATA | Deps::SYMBOL);
        let needs_size = |goal: &Goal| goal.round.is_some() || switches(subject, goal.path).any(compares_data);
        Goals { subject, script, effort, needs_large_contents: goals.iter().any(needs_size), goals }
    }

    fn all(&self) -> Met {
        let is_open = self.subject.shape().is_none() && self.subject.kernel.layout.extent.is_none();
        LAUNCHED | if is_open { USUAL_SIZE } else { 0 } | ((1 << self.goals.len()) - 1)
    }

    /// Readies a new world for playing, and gives the goals that it meets.
    fn met_in(&self, world: &mut World, attempt: u64) -> Met {
        if attempt % 2 == 1 && self.needs_large_contents {
            world.sample.contents.extend(LARGE_CONTENTS.map(Num::Int));
        }
        let is_usual = world.members() >= 32 && world.members().is_power_of_two();
        let mut met = LAUNCHED | if is_usual { USUAL_SIZE } else { 0 };
        if !self.goals.is_empty() {
            self.script.probe(world, self.effort, |holds| {
                for (position, goal) in self.goals.iter().enumerate() {
                    let is_met = switches(self.subject, goal.path)
                        .all(|step| holds(Probe::Passes(step)) == (goal.is_taken || step != goal.path));
                    met |= Met::from(is_met && goal.round.is_none_or(|id| holds(Probe::GoesRound(id)))) << position;
                }
            });
        }
        met & self.all()
    }

    /// Shows `visit` up to `most` samples, each of which meets a new goal. `prefer` readies the question for each
    /// attempt. Says whether there was a valid one.
    pub fn explore(
        &self,
        (question, geometry): (&mut Question, Geometry),
        most: usize,
        mut prefer: impl FnMut(&mut Question, u64),
        mut visit: impl FnMut(&mut World, Visit),
    ) -> bool {
        let (mut wanted, mut played, mut draw) = (self.all(), 0, Draw::new(geometry));
        for attempt in 0..MOST_SAMPLES {
            if wanted == 0 || played == most {
                break;
            }
            prefer(question, attempt);
            let Some(mut world) = draw.world(question, attempt) else { continue };
            let met = self.met_in(&mut world, attempt);
            // A work-group of one or two has no races to show, so an odd size is a last resort.
            let is_odd = self.all() & !met & USUAL_SIZE != 0 && attempt < MOST_SAMPLES / 2;
            let news = wanted & if is_odd { LAUNCHED } else { met };
            if news != 0 {
                (wanted, played) = (wanted & !news, played + 1);
                visit(&mut world, Visit { attempt, met: met & !USUAL_SIZE });
            }
        }
        played > 0
    }

    /// A sample of the question as it now stands that meets the same goals, or else any.
    pub fn revisit<'q>(
        &self,
        question: &'q Question,
        geometry: Geometry,
        Visit { attempt, met }: Visit,
    ) -> Option<World<'q>> {
        let mut draw = Draw::new(geometry);
        let worlds = (attempt..attempt + MOST_SAMPLES).filter_map(|it| Some((draw.world(question, it)?, it)));
        let mut alike =
            worlds.filter_map(|(mut world, it)| (self.met_in(&mut world, it) & met == met).then_some(world));
        alike.next().or_else(|| question.world(geometry, attempt))
    }
}

/// A run of samples. Where the host's checks refuse one, an earlier launch is taken with other contents in memory.
struct Draw {
    geometry: Geometry,
    accepted: Option<u64>,
    refused: usize,
}

impl Draw {
    fn new(geometry: Geometry) -> Draw {
        Draw { geometry, accepted: None, refused: 0 }
    }

    fn world<'q>(&mut self, question: &'q Question, attempt: u64) -> Option<World<'q>> {
        if self.refused < MOST_REFUSED {
            if let Some(world) = question.world(self.geometry, attempt) {
                self.accepted = Some(attempt);
                return Some(world);
            }
            self.refused += 1;
        }
        let mut world = question.world(self.geometry, self.accepted?)?;
        world.sample.seed = fingerprint(attempt);
        Some(world)
    }
}

/// The steps of a path that unknowns decide for the whole group, last first.
fn switches<'s>(subject: &'s Subject, path: PathId) -> impl Iterator<Item = PathId> + 's {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let is_switch = move |test: Term| {
        terms.depends(test, Deps::UNKNOWN)
            && !terms.depends(test, Deps::VARYING | Deps::UNSEEN)
            && (terms[test].in_loop <= kernel.in_loop || terms.depends(test, Deps::DATA))
    };
    terms.steps(path, kernel.root).filter(move |&step| is_switch(terms[step].condition))
}
