//! Solving for a launch that passes the host's checks, and for the place in it where a guard splits a group.

use super::goals::{Assignment, Goal, LARGEST_INPUT, Values, meet};
use super::sample::Sample;
use super::{Geometry, Leaf, Point, Question, World};
use crate::ir::term::{Deps, Function, LoopId, Op, PathId, Term, Terms, X};
use crate::limits::{AIM_VALUES, LAST_ITERATION, MOST_AIMS};
use crate::syntax::ast::BinaryOp;

/// Tests, each with the truth that it must have.
type Literals = Vec<(Term, bool)>;

/// Tests that one member must pass, and tests that another must.
#[derive(Clone)]
pub(super) struct Aim {
    stayer: Literals,
    leaver: Literals,
}

/// A world whose inputs the solver moves.
struct Moving<'w, 'l> {
    world: World<'w>,
    /// The loops whose iteration may move. `None` while there is no launch yet.
    loops: Option<&'l [LoopId]>,
    group: [i64; 3],
    /// The work-group's size may move too.
    reshapes: bool,
    /// The number of work-groups has been worked out for these inputs.
    has_moved: bool,
}

impl<'w, 'l> Moving<'w, 'l> {
    fn new(mut world: World<'w>, loops: Option<&'l [LoopId]>) -> Self {
        (world.fuel, world.is_strict) = (AIM_VALUES, true);
        world.forget();
        Moving { world, loops, group: [0; 3], reshapes: false, has_moved: false }
    }

    fn group(&self) -> [i64; 3] {
        std::array::from_fn(|axis| self.group[axis].min(self.world.sample.groups[axis] - 1))
    }
}

impl Assignment for Moving<'_, '_> {
    fn value(&mut self, term: Term, member: usize) -> Option<i64> {
        let group = self.group();
        self.world.enter(group, Some(member));
        let value = self.world.value(term, Point::default()).at(0);
        self.world.is_exact().then(|| if value.int() == 0 { value.is_true().into() } else { value.int() })
    }

    fn freedom(&self, leaf: Leaf) -> Option<(i64, i64)> {
        let (question, sample) = (self.world.question, &self.world.sample);
        match leaf {
            Leaf::Symbol(key) if question.may_move(key, self.loops.is_some(), self.reshapes) => {
                Some((*sample.symbols.get(&key)?, LARGEST_INPUT))
            }
            Leaf::Group(axis) => self.loops.map(|_| (self.group()[axis], sample.groups[axis] - 1)),
            Leaf::Loop(id) if self.loops?.contains(&id) || question.is_hosts(id) => {
                Some((self.world.iteration(Point::default(), id), LAST_ITERATION))
            }
            _ => None,
        }
    }

    fn assign(&mut self, leaf: Leaf, value: i64) {
        let world = &mut self.world;
        match leaf {
            Leaf::Group(axis) => return self.group[axis] = value,
            Leaf::Symbol(key) => world.sample.symbols.extend([(key, value)]),
            Leaf::Loop(id) => world.sample.iterations.extend([(id, value)]),
            Leaf::Limit => world.sample.limit = value,
        }
        world.forget();
        let (subject, grid) = (world.question.subject, world.question.grid);
        if std::mem::replace(&mut self.has_moved, true) && grid.iter().all(|&it| !subject.leaves(it).contains(&leaf)) {
            return;
        }
        // The host works out the range without the number of work-groups, so its values stay good.
        let (global, local) = (world.question.grid.map(|extent| world.uniform(extent)), world.sample.local);
        world.sample.groups = std::array::from_fn(|axis| (global[axis].max(1) - 1) / local[axis].max(1) + 1);
    }

    fn spend(&mut self, values: u64) -> bool {
        self.world.spent += values;
        self.world.spent <= self.world.fuel
    }
}

impl Question<'_> {
    /// Constants keep their values, and so do sizes that were picked to suit any kernel.
    fn may_move(&self, key: u64, keeps_shape: bool, reshapes: bool) -> bool {
        let (subject, terms, kernel) = (self.subject, self.subject.terms, self.subject.kernel);
        let sets = |size: Term| {
            terms.key(terms.bare(size)) == Some(key) || keeps_shape && subject.leaves(size).contains(&Leaf::Symbol(key))
        };
        !(self.unseen.contains(&key)
            || self.round_divisors && self.divisors.contains(&key)
            || kernel.local.into_iter().filter(|_| !reshapes).chain(kernel.pin.map(|pin| pin.size)).any(sets))
    }

    /// What makes a launch valid, for work-groups of this shape.
    fn launch_goals(&self, local: [i64; 3]) -> Vec<Goal> {
        let terms = self.subject.terms;
        let fills = |axis: usize| {
            let wanted = Values::multiples(local[axis]).and(&Values::from(1));
            terms[self.grid[axis]].constant.is_none().then_some(Goal { term: self.grid[axis], wanted, member: 0 })
        };
        self.constraints.iter().map(|&test| Goal::test(test, 0)).chain((0..3).filter_map(fills)).collect()
    }

    /// The nearest sample to one that was refused, if the solver finds any. As a last resort it `reshapes` the work-group.
    pub(super) fn mend(&self, sample: &Sample, geometry: Geometry, reshapes: bool) -> Option<Sample> {
        let (terms, shape) = (self.subject.terms, self.subject.kernel.local);
        let mut world = World::host(self, geometry, sample);
        let local = shape.map(|extent| world.uniform(extent));
        world.set_ranges(local, sample.groups);
        // A work-group that follows the inputs divides the range in ways that only `check` can tell.
        let follows =
            |extent: Term| terms[extent].constant.is_none() && (reshapes || terms.key(terms.bare(extent)).is_none());
        let mut goals = self.launch_goals(if shape.into_iter().any(follows) { [1; 3] } else { local });
        if self.whole_sub_groups && follows(shape[X]) && !self.is_settled(shape[X]) {
            let wanted = Values::multiples(geometry.size.into()).and(&Values::between(1, 1024));
            goals.push(Goal { term: shape[X], wanted, member: 0 });
        }
        let mut moving = Moving::new(world, None);
        moving.reshapes = reshapes;
        let mut mended = meet(self.subject.cones(), &goals, &mut moving).then(|| moving.world.sample.clone())?;
        self.check(&mut mended, geometry).is_ok().then_some(mended)
    }

    /// The ways in which one member may follow a path while another leaves it, or in which some value that they
    /// should share may be chosen.
    pub(super) fn aims(&self, path: PathId) -> Vec<Aim> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let steps = terms.steps(path, kernel.root).filter(|step| self.steps.contains(step));
        // What memory holds is sampled, and not solved for.
        let is_solvable = |&(test, _): &(Term, bool)| !terms.depends(test, Deps::DATA);
        let all: Literals = steps.flat_map(|step| terms.conjuncts(terms[step].condition)).collect();
        let mut stayer: Literals = all.iter().copied().filter(is_solvable).collect();
        // Whether a member is still in a loop follows from the rest, and has no inverse.
        stayer.retain(|&(test, _)| !matches!(terms[test].op, Op::Alive(_)));
        let varying = all.iter().filter(|&&(test, _)| terms.depends(test, Deps::VARYING));
        let exits = varying.flat_map(|&(test, truth)| match terms[test].op {
            Op::Alive(id) => terms[id].stays.map_or_else(Vec::new, |stays| ways(terms, (stays, false), MOST_AIMS)),
            _ => ways(terms, (test, !truth), MOST_AIMS),
        });
        let within = terms.reachable(self.values.iter().copied(), |term| terms.depends(term, Deps::VARYING));
        let choices = within.into_iter().filter_map(|term| match terms[term].op {
            Op::Select(test, ..) | Op::Written { guard: test, .. } => Some([vec![(test, true)], vec![(test, false)]]),
            _ => None,
        });
        let aim =
            |leaver: Literals| Aim { stayer: stayer.clone(), leaver: leaver.into_iter().filter(is_solvable).collect() };
        let is_open = |&(test, _): &(Term, bool)| {
            terms.depends(test, Deps::SYMBOL | Deps::GROUP) || terms[test].in_loop.is_some()
        };
        let reach = (!self.values.is_empty()).then(Vec::new);
        let aims = reach.into_iter().chain(choices.flatten()).chain(exits).map(aim);
        aims.filter(|aim| aim.stayer.iter().chain(&aim.leaver).any(is_open)).take(MOST_AIMS).collect()
    }

    /// A launch, a work-group and an iteration of each of `loops` that meet an aim for these two members.
    pub(super) fn solve(
        &self,
        (start, geometry): (&Sample, Geometry),
        aim: &Aim,
        (stayer, leaver): (usize, usize),
        loops: &[LoopId],
    ) -> Option<(World<'_>, Vec<i64>)> {
        let mut goals: Vec<Goal> = aim.leaver.iter().map(|&test| Goal::test(test, leaver)).collect();
        goals.extend(aim.stayer.iter().map(|&test| Goal::test(test, stayer)));
        goals.extend(self.launch_goals(start.local));
        let mut moving = Moving::new(World::new(self, geometry, start.clone()), Some(loops));
        let mut sample = meet(self.subject.cones(), &goals, &mut moving).then(|| moving.world.sample.clone())?;
        let iterations: Vec<i64> = loops.iter().map(|id| sample.iterations.remove(id).unwrap_or(0)).collect();
        self.check(&mut sample, geometry).ok()?;
        let group: [i64; 3] = std::array::from_fn(|axis| moving.group[axis].min(sample.groups[axis] - 1));
        Some((World::new(self, geometry, sample), [&group[..], &iterations].concat()))
    }
}

/// Some sets of simple tests, each of which gives a test its truth. Of alternatives, those that vary are kept.
fn ways(terms: &Terms, (test, truth): (Term, bool), depth: usize) -> Vec<Literals> {
    let inner = |literal| ways(terms, literal, depth - 1);
    let both = |first: Vec<Literals>, second: Vec<Literals>| -> Vec<Literals> {
        first.iter().flat_map(|a| second.iter().map(move |b| [&a[..], b].concat())).take(MOST_AIMS).collect()
    };
    let either = |first: Vec<Literals>, second: Vec<Literals>| -> Vec<Literals> {
        let mut all = [first, second].concat();
        let varies = |way: &Literals| way.iter().any(|&(test, _)| terms.depends(test, Deps::VARYING));
        if all.iter().any(varies) {
            all.retain(varies);
        }
        all.into_iter().take(MOST_AIMS).collect()
    };
    match (terms[test].op, terms[test].constant) {
        (_, Some(known)) => Vec::from_iter((known.is_true() == truth).then(Vec::new)),
        _ if depth == 0 => vec![vec![(test, truth)]],
        (Op::Apply(Function::Not, operand), _) => inner((operand, !truth)),
        (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b), _) => {
            let (a, b) = (inner((a, truth)), inner((b, truth)));
            if (op == BinaryOp::And) == truth { both(a, b) } else { either(a, b) }
        }
        (Op::Select(guard, a, b) | Op::Written { guard, new: a, old: b, .. }, _) => {
            either(both(inner((guard, true)), inner((a, truth))), both(inner((guard, false)), inner((b, truth))))
        }
        _ => vec![vec![(test, truth)]],
    }
}
