//! Which samples are worth playing: those that take a new side of a test that holds for the whole work-group.
//!
//! One member answers such tests cheaply, so many samples are looked at and few are played.

use super::schedule::Schedule;
use crate::ir::term::{Deps, LoopId, Num, PathId, Reason, Term, fingerprint};
use crate::limits::MOST_REFUSED;
use crate::solve::{Geometry, Point, Question, Subject, World};

/// Contents that keep a loop over tiles going, when memory holds its bound.
const LARGE_CONTENTS: [i64; 2] = [2_051, 4_099];

/// A set of goals, by position. The two highest are a launch of any kind, and a work-group of a usual size.
pub type Met = u64;
pub const LAUNCHED: Met = 1 << 63;
pub const USUAL_SIZE: Met = 1 << 62;

#[derive(PartialEq)]
struct Goal {
    /// It ends in a test for the whole group, and the earlier such tests on it must hold.
    path: PathId,
    is_taken: bool,
    /// The loop that must be in its second iteration.
    round: Option<LoopId>,
}

pub struct Goals<'s> {
    subject: &'s Subject<'s>,
    goals: Vec<Goal>,
}

impl<'s> Goals<'s> {
    /// To reach each access, to skip each barrier, and to go round each loop with a barrier.
    pub fn of(subject: &'s Subject<'s>, schedule: &Schedule) -> Goals<'s> {
        let (terms, mut goals) = (subject.terms, Vec::new());
        let mut add = |goal: Goal| goals.extend((goals.len() < 62 && !goals.contains(&goal)).then_some(goal));
        let mut paths: Vec<PathId> = schedule.uses.iter().map(|used| used.access.path).collect();
        paths.dedup();
        for path in paths.into_iter().filter_map(|path| switches(subject, path).next()) {
            add(Goal { path, is_taken: true, round: None });
            for step in switches(subject, path) {
                if let Reason::Alive(id) = terms[step].reason
                    && terms[id].has_barrier
                {
                    add(Goal { path, is_taken: true, round: Some(id) });
                }
            }
        }
        for path in subject.kernel.syncs.iter().flat_map(|sync| switches(subject, sync.path)) {
            if !matches!(terms[path].reason, Reason::Alive(_)) {
                add(Goal { path, is_taken: false, round: None });
            }
        }
        Goals { subject, goals }
    }

    pub fn all(&self) -> Met {
        let size = if self.subject.shape().is_none() { USUAL_SIZE } else { 0 };
        LAUNCHED | size | ((1 << self.goals.len()) - 1)
    }

    /// Readies a new world for playing, and gives the goals that it meets.
    pub fn met_in(&self, world: &mut World, attempt: u64) -> Met {
        let terms = self.subject.terms;
        if attempt % 2 == 1 && self.goals.iter().any(|goal| goal.round.is_some()) {
            world.sample.contents.extend(LARGE_CONTENTS.map(Num::Int));
        }
        let is_usual = world.members() >= 32 && world.members().is_power_of_two();
        let mut met = LAUNCHED | if is_usual { USUAL_SIZE } else { 0 };
        world.enter([0; 3], Some(0));
        for (position, goal) in self.goals.iter().enumerate() {
            let point = goal.round.map_or(Point::default(), |id| world.point(Point::default(), id, 1));
            let is_as_wanted = |step: PathId| {
                world.value(terms[step].condition, point).holds(0) == (goal.is_taken || step != goal.path)
            };
            met |= Met::from(switches(self.subject, goal.path).all(is_as_wanted)) << position;
        }
        world.enter([0; 3], None);
        met & self.all()
    }
}

/// A run of samples. Where the host's checks refuse one, an earlier launch is taken with other contents in memory.
pub struct Draw {
    geometry: Geometry,
    accepted: Option<u64>,
    refused: usize,
}

impl Draw {
    pub fn new(geometry: Geometry) -> Draw {
        Draw { geometry, accepted: None, refused: 0 }
    }

    pub fn world<'q>(&mut self, question: &'q Question, attempt: u64) -> Option<World<'q>> {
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
