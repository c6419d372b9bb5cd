//! Where to look: which samples, work-groups and iterations.

use super::question::Leaf;
use super::{Geometry, Lanes, Point, Question, World};
use crate::ir::term::{Deps, LoopId, PathId, Term, fingerprint};
use crate::limits::{LAST_ITERATION, Limit, MOST_REFUSALS, SAMPLES, SEARCH_VALUES, SWEPT_ITERATIONS};

/// A work-group, then an iteration for each loop.
#[derive(Clone, PartialEq)]
struct Coordinates(Vec<i64>);

impl Question<'_> {
    /// Tries `test` on who is on `path`, until it finds something: in likely places, then where guards are solved.
    pub fn search<T>(
        &self,
        geometry: Geometry,
        path: PathId,
        mut test: impl FnMut(&mut World, Point, &Lanes) -> Option<T>,
    ) -> Option<T> {
        let loops: Vec<LoopId> =
            self.subject.loops(path).into_iter().filter(|&id| self.leaves.contains(&Leaf::Loop(id))).collect();
        let is_open =
            self.deps.intersects(Deps::UNKNOWN) || self.deps.contains(Deps::GROUP) || !self.constraints.is_empty();
        let mut visit = |world: &mut World, place: &Coordinates| {
            let point = world.move_to(place, &loops, None);
            let active = world.active(path, point);
            let found = if active.never() { None } else { test(world, point, &active) };
            found.filter(|_| world.is_exact())
        };
        let (mut spent, mut refused, mut start) = (0, 0, None);
        // The large first sample is the least likely to leave a group partly filled.
        for attempt in (0..if is_open { SAMPLES } else { 2 }).rev() {
            if spent > SEARCH_VALUES {
                self.subject.overrun(Limit::SEARCH_VALUES);
            }
            if spent > SEARCH_VALUES || refused > MOST_REFUSALS {
                break;
            }
            let Some(mut world) = self.world(geometry, attempt) else {
                refused += 1;
                continue;
            };
            if let Some(found) = world.likely_places(path, &loops, attempt).iter().find_map(|it| visit(&mut world, it))
            {
                return Some(found);
            }
            spent += world.spent;
            start = Some(world.sample.clone());
        }
        // A large launch has the most work-groups and iterations to choose from.
        let start = self.world(geometry, 0).map(|world| world.sample.clone()).or(start)?;
        let members = start.local.iter().product::<i64>() as usize;
        // A guard that parts the ends of a sub-group also splits the work-group.
        let mut ends = vec![members.min(geometry.size as usize) - 1, members - 1];
        ends.dedup();
        let pairs: Vec<(usize, usize)> = ends.into_iter().flat_map(|end| [(0, end), (end, 0)]).collect();
        let allowance = self.subject.spent() + SEARCH_VALUES;
        self.aims(path).iter().find_map(|aim| {
            pairs.iter().find_map(|&pair| {
                if self.subject.spent() > allowance {
                    self.subject.overrun(Limit::SEARCH_VALUES);
                    return None;
                }
                let (mut world, place) = self.solve((&start, geometry), aim, pair, &loops)?;
                visit(&mut world, &Coordinates(place))
            })
        })
    }

    /// A world for a large problem, or failing that for any.
    pub fn typical(&self, geometry: Geometry) -> Option<World<'_>> {
        (0..4).find_map(|attempt| self.world(geometry, attempt))
    }
}

impl World<'_> {
    fn move_to(&mut self, Coordinates(at): &Coordinates, loops: &[LoopId], probe: Option<usize>) -> Point {
        self.enter([at[0], at[1], at[2]], probe);
        loops.iter().zip(&at[3..]).fold(Point::default(), |outer, (&id, &iteration)| self.point(outer, id, iteration))
    }

    /// The first and last work-groups, early iterations, and the places where a member stops being active.
    fn likely_places(&mut self, path: PathId, loops: &[LoopId], attempt: u64) -> Vec<Coordinates> {
        let last_group =
            |axis| if self.question.leaves.contains(&Leaf::Group(axis)) { self.sample.groups[axis] - 1 } else { 0 };
        let ends: Vec<i64> = (0..3).map(last_group).chain(loops.iter().map(|_| LAST_ITERATION)).collect();
        let scaled = |value: &dyn Fn(usize, i64) -> i64| {
            Coordinates(ends.iter().enumerate().map(|(at, &end)| value(at, end).min(end)).collect())
        };
        let first = scaled(&|_, _| 0);
        let mut places = vec![
            first.clone(),
            scaled(&|at, end| if at < 3 { end } else { 0 }),
            scaled(&|at, _| i64::from(at >= 3)),
            scaled(&|at, _| (fingerprint((attempt, at)) % 7) as i64),
        ];
        let probe = if attempt.is_multiple_of(2) { 0 } else { self.members() - 1 };
        let mut edge = first;
        for at in (3..ends.len()).chain(0..3).filter(|&at| ends[at] > 0) {
            self.bisect(path, loops, probe, &mut edge, (at, ends[at]));
            places.push(edge.clone());
            // The last member's edge lies just before the group or iteration that is partly filled.
            let mut beyond = edge.clone();
            beyond.0[at] = (beyond.0[at] + i64::from(probe != 0)).min(ends[at]);
            places.push(beyond);
        }
        let mut distinct = Vec::new();
        for place in places {
            if !distinct.contains(&place) {
                distinct.push(place);
            }
        }
        distinct
    }

    /// Moves one coordinate to where the probe is active, next to where it is not.
    fn bisect(
        &mut self,
        path: PathId,
        loops: &[LoopId],
        probe: usize,
        place: &mut Coordinates,
        (at, end): (usize, i64),
    ) {
        let mut is_active = |value: i64| {
            place.0[at] = value;
            let point = self.move_to(place, loops, Some(probe));
            self.active(path, point).holds(0) && self.is_exact()
        };
        let at_start = is_active(0);
        let mut high = 1;
        while high < end && is_active(high) == at_start {
            high = high.saturating_mul(16).min(end);
        }
        let mut low = 0;
        if high == end && is_active(end) == at_start {
            high = 0;
        }
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            *(if is_active(middle) == at_start { &mut low } else { &mut high }) = middle;
        }
        place.0[at] = if at_start { low } else { high };
    }

    /// Shows `visit` who is on `path` and their `value`, in each iteration of the loops that the value
    /// depends on. Says whether it saw them all.
    pub fn sweep(&mut self, path: PathId, value: Term, visit: &mut dyn FnMut(&World, &Lanes, &Lanes)) -> bool {
        let subject = self.question.subject;
        let leaves = subject.leaves(value);
        let loops: Vec<LoopId> =
            subject.loops(path).into_iter().filter(|&id| leaves.contains(&Leaf::Loop(id))).collect();
        self.sweep_from(Point::default(), &loops, (path, value), visit) && self.is_exact()
    }

    fn sweep_from(
        &mut self,
        outer: Point,
        loops: &[LoopId],
        (path, value): (PathId, Term),
        visit: &mut dyn FnMut(&World, &Lanes, &Lanes),
    ) -> bool {
        let Some((&id, inner)) = loops.split_first() else {
            let active = self.active(path, outer);
            if !active.never() {
                let values = self.value(value, outer);
                if self.is_exact() {
                    visit(self, &active, &values);
                }
            }
            return self.is_exact();
        };
        for iteration in 0..SWEPT_ITERATIONS {
            let point = self.point(outer, id, iteration);
            if !self.sweep_from(point, inner, (path, value), visit) {
                return false;
            }
            if self.stays(id, point).never() {
                return true;
            }
        }
        self.question.subject.overrun(Limit::SWEPT_ITERATIONS);
        false
    }
}
