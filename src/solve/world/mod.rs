//! One work-group of a sampled launch, and the values of terms for each of its members.

mod evaluate;
pub mod item;
mod lanes;
mod memo;
mod spread;

use std::ops::Range;
use std::rc::Rc;

use smallvec::SmallVec;

pub use self::lanes::Lanes;
use self::memo::{Memo, Place};
use super::sample::Sample;
use super::{Geometry, Question};
use crate::ir::term::{Deps, LoopId, Num, Op, PathId, Scope, Term, Terms, X};
use crate::limits::{DEEPEST_TERM, Limit, RANGE_VALUES, WORLD_VALUES};
use crate::syntax::ast::BinaryOp;

/// An iteration for each of some nested loops. Any other loop of the kernel is in its first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Point {
    run: u32,
    /// That of the innermost.
    iteration: u32,
}

/// What terms are evaluated for: a question about a valid launch, or one [example](item::Example) of the host's.
pub trait Setting: Copy {
    /// Nothing is sampled or estimated: a value that is not given has none, and given ones may lie inside constants.
    const IS_PARTIAL: bool;

    /// A value that the setting has its own way to find.
    fn overrule(world: &mut World<Self>, term: Term, point: Point) -> Option<Lanes>;

    /// Accounts for a world's work.
    fn charge(world: &World<Self>);
}

impl Setting for &Question<'_> {
    const IS_PARTIAL: bool = false;

    #[inline]
    fn overrule(world: &mut World<Self>, term: Term, point: Point) -> Option<Lanes> {
        let Op::Exit(id, value) = world.terms[term].op else { return None };
        let inputs = world.inputs_of_host_loop(term, point)?;
        Some(world.host_exit((term, inputs), (id, value), point))
    }

    fn charge(world: &World<Self>) {
        let subject = world.question.subject;
        subject.budget.spend(world.spent + world.members() as u64);
        if world.spent > WORLD_VALUES {
            subject.overrun(Limit::WORLD_VALUES);
        }
    }
}

pub struct World<'w, S: Setting = &'w Question<'w>> {
    pub question: S,
    terms: &'w Terms,
    pub geometry: Geometry,
    pub sample: Sample,
    /// The members of each sub-group, by linear id.
    pub sub_groups: SmallVec<[Range<usize>; 1]>,
    sub_group_of: SmallVec<[u16; 8]>,
    group: [i64; 3],
    /// Set while one member stands in for the group, which is cheap and ignores collectives.
    probe: Option<usize>,
    memo: Memo,
    /// These count how often all values, and those that depend on the work-group, have gone stale.
    era: u32,
    group_era: u32,
    /// The members' local ids in each dimension.
    ids: [Option<Lanes>; 3],
    /// The latest path asked about, and its conditions that bear on the question, first to last.
    conditions: Option<(PathId, Rc<[Term]>)>,
    pub spent: u64,
    pub(super) fuel: u64,
    /// How many loops are being played out around this evaluation.
    exits: u32,
    depth: u32,
    /// The loop whose late iteration is being judged by the one before.
    looking_back: Option<LoopId>,
    /// Some value since the last `enter` was a guess.
    guessed: bool,
    /// A product of sizes that all work-items share has outgrown 64 bits, which no real input leads to.
    pub has_overflowed: bool,
    /// Division by zero has no value, so that no solution rests on it.
    pub(super) is_strict: bool,
}

impl<'w, S: Setting> World<'w, S> {
    fn within(question: S, terms: &'w Terms, geometry: Geometry, sample: Sample) -> Self {
        let members = sample.local.iter().product::<i64>() as usize;
        let row = if geometry.splits_rows { sample.local[X] as usize } else { members };
        let size = geometry.size as usize;
        let split =
            |start: usize| (start..start + row).step_by(size).map(move |first| first..(first + size).min(start + row));
        let sub_groups: SmallVec<[Range<usize>; 1]> = if members == 1 {
            SmallVec::from_elem(0..1, 1)
        } else {
            (0..members).step_by(row).flat_map(split).collect()
        };
        let mut sub_group_of = SmallVec::with_capacity(members);
        sub_groups.iter().zip(0..).for_each(|(range, id)| sub_group_of.resize(range.end, id));
        World {
            question,
            terms,
            geometry,
            sample,
            sub_groups,
            sub_group_of,
            group: [0; 3],
            probe: None,
            memo: Memo::take(terms.count()),
            era: 0,
            group_era: 0,
            ids: Default::default(),
            conditions: None,
            spent: 0,
            fuel: WORLD_VALUES,
            exits: 0,
            depth: 0,
            looking_back: None,
            guessed: false,
            has_overflowed: false,
            is_strict: S::IS_PARTIAL,
        }
    }

    /// Lets the one member of a host's world answer questions about the ranges.
    pub(super) fn set_ranges(&mut self, local: [i64; 3], groups: [i64; 3]) {
        (self.sample.local, self.sample.groups) = (local, groups);
    }

    pub fn members(&self) -> usize {
        self.sub_group_of.len()
    }

    pub fn sub_group_of(&self, member: usize) -> usize {
        self.sub_group_of[member].into()
    }

    /// The sets of members that a collective of this scope spans.
    pub fn spans(&self, scope: Scope) -> Vec<Range<usize>> {
        if scope == Scope::WorkGroup { std::iter::once(0..self.members()).collect() } else { self.sub_groups.to_vec() }
    }

    pub fn group(&self) -> [i64; 3] {
        self.group
    }

    /// Moves to another work-group.
    pub fn enter(&mut self, group: [i64; 3], probe: Option<usize>) {
        self.era += u32::from(self.guessed);
        self.group_era += u32::from(self.guessed || group != self.group);
        (self.group, self.probe, self.guessed) = (group, probe, false);
    }

    /// Drops what was worked out, after a change to the sample.
    pub(super) fn forget(&mut self) {
        (self.era, self.group_era) = (self.era + 1, self.group_era + 1);
    }

    /// Whether every answer since the last `enter` can be trusted.
    pub fn is_exact(&self) -> bool {
        !self.guessed && self.spent <= self.fuel
    }

    pub fn point(&mut self, outer: Point, id: LoopId, iteration: i64) -> Point {
        let point = self.trim(outer, Some(id));
        match self.memo.last_loop(point) {
            Some((_, last)) if last == id => Point { iteration: iteration as u32, ..point },
            _ => self.memo.point(point, id, iteration),
        }
    }

    /// The point without the loops after `innermost`.
    #[inline]
    fn trim(&self, mut point: Point, innermost: Option<LoopId>) -> Point {
        while let Some((outer, _)) = self.memo.last_loop(point).filter(|(_, id)| Some(*id) > innermost) {
            point = outer;
        }
        point
    }

    pub fn iteration(&self, point: Point, id: LoopId) -> i64 {
        let point = self.trim(point, Some(id));
        match self.memo.last_loop(point) {
            Some((_, last)) if last == id => point.iteration.into(),
            _ => self.sample.iterations.get(&id).copied().unwrap_or(0),
        }
    }

    /// The value of a term that all members share.
    pub fn uniform(&mut self, term: Term) -> i64 {
        self.value(term, Point::default()).at(0).int()
    }

    #[inline(always)]
    pub fn value(&mut self, term: Term, point: Point) -> Lanes {
        match self.terms[term].constant {
            Some(constant) if !S::IS_PARTIAL => Lanes::from(constant),
            _ => self.recall(term, point),
        }
    }

    fn recall(&mut self, term: Term, point: Point) -> Lanes {
        let node = &self.terms[term];
        let point = if node.in_loop.is_some() { self.trim(point, node.in_loop) } else { Point::default() };
        let probe = self.probe.filter(|_| node.deps.intersects(Deps::VARYING | Deps::GEOMETRY | Deps::DATA));
        let era = if node.deps.contains(Deps::GROUP) { self.group_era } else { self.era };
        let place = Place { point, probe: probe.map_or(0, |member| member as u32 + 1), era };
        match self.memo.latest(term, place) {
            Some(known) => known.clone(),
            None => self.work_out(term, place),
        }
    }

    /// Apart from [`World::recall`], so that a value which is known costs none of its large frame.
    #[inline(never)]
    fn work_out(&mut self, term: Term, place: Place) -> Lanes {
        let node = &self.terms[term];
        let looks_back = matches!(node.op, Op::Alive(_) | Op::Exit(..) | Op::Carried { .. }) && !node.is_induction;
        if looks_back && let Some(known) = self.memo.recurrences.get(&(term, place)) {
            return known.clone();
        }
        let value = self.compute_within_limits(term, place.point);
        if looks_back {
            self.memo.recurrences.insert((term, place), value.clone());
        }
        self.memo.set_latest(term, place, value.clone());
        value
    }

    #[inline(always)]
    fn compute_within_limits(&mut self, term: Term, point: Point) -> Lanes {
        self.spent += 24;
        self.guessed |= self.depth > DEEPEST_TERM;
        if self.spent > self.fuel || self.depth > DEEPEST_TERM {
            return Lanes::Int(0);
        }
        self.depth += 1;
        let value = S::overrule(self, term, point).unwrap_or_else(|| self.compute(term, point));
        self.depth -= 1;
        value
    }

    /// The number of values in [`Lanes`] that differ.
    fn width(&self) -> usize {
        if self.probe.is_some() { 1 } else { self.members() }
    }

    /// Counts the work of an operation on these.
    fn spend_on(&mut self, operands: &[&Lanes]) {
        self.spent += operands.iter().map(|lanes| lanes.count()).max().unwrap_or(0) as u64;
    }

    fn each(&mut self, value: impl Fn(usize) -> Num) -> Lanes {
        self.spent += self.width() as u64;
        Lanes::mixed((0..self.width()).map(value))
    }

    pub fn combine(&mut self, left: &Lanes, op: BinaryOp, right: &Lanes) -> Lanes {
        self.spend_on(&[left, right]);
        left.combine(op, right)
    }
}

impl<'w> World<'w> {
    pub(super) fn new(question: &'w Question<'w>, geometry: Geometry, sample: Sample) -> World<'w> {
        World::within(question, question.subject.terms, geometry, sample)
    }

    /// A world of one member, in which the host's arithmetic is done.
    pub(super) fn host(question: &'w Question<'w>, geometry: Geometry, sample: &Sample) -> World<'w> {
        let mut world = World::new(question, geometry, Sample { local: [1; 3], ..sample.clone() });
        world.fuel = RANGE_VALUES;
        world
    }

    /// Who is on a path, by the conditions that bear on the question.
    pub fn active(&mut self, path: PathId, point: Point) -> Lanes {
        let mut active = Lanes::Int(1);
        for &condition in self.conditions(path).iter() {
            let holds = self.value(condition, point);
            active = self.combine(&active, BinaryOp::And, &holds);
            if active.never() {
                break;
            }
        }
        active
    }

    fn conditions(&mut self, path: PathId) -> Rc<[Term]> {
        let (terms, question) = (self.terms, self.question);
        self.conditions.take_if(|(latest, _)| *latest != path);
        let list = || {
            let steps = terms.steps(path, question.subject.kernel.root).filter(|step| question.steps.contains(step));
            let conditions: Vec<Term> = steps.map(|step| terms[step].condition).collect();
            (path, conditions.into_iter().rev().collect())
        };
        Rc::clone(&self.conditions.get_or_insert_with(list).1)
    }

    /// Who passes the [selectors](super::Subject::selectors) of a path. Tests on data and sizes are taken to pass.
    pub fn selected(&mut self, path: PathId, point: Point) -> Lanes {
        let mut selected = Lanes::Int(1);
        for (test, truth) in self.question.subject.selectors(path) {
            let values = self.value(test, point);
            self.spend_on(&[&selected, &values]);
            selected = selected.zip_to_whole(&values, |was, now| (was.is_true() && now.is_true() == truth).into());
        }
        selected
    }
}

impl<S: Setting> Drop for World<'_, S> {
    fn drop(&mut self) {
        S::charge(self);
        std::mem::take(&mut self.memo).give_back();
    }
}
