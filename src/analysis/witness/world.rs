//! Evaluates terms for every member of one work-group.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::sample::{LARGE, Sample};
use super::{Geometry, Question};
use crate::analysis::term::{Deps, LoopId, Num, Op, PathId, Query, Scope, Term, Terms, X, fingerprint};
use crate::sycl::api::Exchange;
use crate::syntax::ast::BinaryOp;

/// How many values one world may compute before its answers stop counting.
const FUEL: u64 = 3_000_000;
/// The same, for working out a launch's ranges.
const HOST_FUEL: u64 = 100_000;
/// How deep one evaluation may recurse.
const DEEPEST: u32 = 5_000;
/// How many iterations of a loop are played out, when members agree and when they may not.
const SCALAR_ITERATIONS: i64 = 300;
const VECTOR_ITERATIONS: i64 = 34;
/// Past this iteration, being alive is judged by the first ones and the one just before.
pub const TRACKED_ITERATIONS: i64 = 12;

/// A value for each member.
#[derive(Clone, Debug)]
pub enum Lanes {
    Same(Num),
    Each(Rc<[Num]>),
}

impl Lanes {
    pub fn at(&self, member: usize) -> Num {
        match self {
            Lanes::Same(value) => *value,
            Lanes::Each(values) => values[member],
        }
    }

    pub fn holds(&self, member: usize) -> bool {
        self.at(member).is_true()
    }

    pub fn never(&self) -> bool {
        matches!(self, Lanes::Same(value) if !value.is_true())
    }
}

/// An iteration for each of some nested loops. Any other loop of the kernel is in its first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Point(Option<u32>);

pub struct World<'w> {
    pub question: &'w Question<'w>,
    terms: &'w Terms,
    pub geometry: Geometry,
    pub sample: Sample,
    /// The members of each sub-group, by linear id.
    pub sub_groups: Vec<Range<usize>>,
    sub_group_of: Vec<usize>,
    group: [i64; 3],
    /// Set while one member stands in for the group, which is cheap and ignores collectives.
    scout: Option<usize>,
    points: Vec<(Point, LoopId, i64)>,
    point_ids: FxHashMap<(Point, LoopId, i64), Point>,
    memo: FxHashMap<(Term, Point), Lanes>,
    pub spent: u64,
    fuel: u64,
    /// How many loops are being played out around this evaluation.
    exits: u32,
    depth: u32,
    /// The loop whose late iteration is being judged by the one before.
    looking_back: Option<LoopId>,
    /// Some value since the last `enter` was a guess.
    guessed: bool,
}

impl<'w> World<'w> {
    pub(super) fn new(question: &'w Question<'w>, geometry: Geometry, sample: Sample) -> World<'w> {
        let members = sample.local.iter().product::<i64>() as usize;
        let row = if geometry.splits_rows { sample.local[X] as usize } else { members };
        let size = geometry.size as usize;
        let split =
            |start: usize| (start..start + row).step_by(size).map(move |first| first..(first + size).min(start + row));
        let sub_groups: Vec<Range<usize>> = (0..members).step_by(row).flat_map(split).collect();
        let sub_group_of =
            sub_groups.iter().enumerate().flat_map(|(id, range)| range.clone().map(move |_| id)).collect();
        let (points, point_ids, memo) = Default::default();
        let terms = question.subject.terms;
        World {
            question,
            terms,
            geometry,
            sample,
            sub_groups,
            sub_group_of,
            group: [0; 3],
            scout: None,
            points,
            point_ids,
            memo,
            spent: 0,
            fuel: FUEL,
            exits: 0,
            depth: 0,
            looking_back: None,
            guessed: false,
        }
    }

    /// A world of one member, in which the host's arithmetic is done.
    pub(super) fn host(question: &'w Question<'w>, geometry: Geometry, sample: &Sample) -> World<'w> {
        let mut world = World::new(question, geometry, Sample { local: [1; 3], ..sample.clone() });
        world.fuel = HOST_FUEL;
        world
    }

    /// Lets the one member of a host's world answer questions about the ranges.
    pub(super) fn set_ranges(&mut self, local: [i64; 3], groups: [i64; 3]) {
        (self.sample.local, self.sample.groups) = (local, groups);
    }

    pub fn members(&self) -> usize {
        self.sub_group_of.len()
    }

    pub fn sub_group_of(&self, member: usize) -> usize {
        self.sub_group_of[member]
    }

    /// The sets of members that a collective of this scope spans.
    pub fn spans(&self, scope: Scope) -> Vec<Range<usize>> {
        if scope == Scope::WorkGroup { std::iter::once(0..self.members()).collect() } else { self.sub_groups.clone() }
    }

    /// Moves to another work-group.
    pub fn enter(&mut self, group: [i64; 3], scout: Option<usize>) {
        (self.group, self.scout, self.guessed) = (group, scout, false);
        self.memo.clear();
    }

    /// Whether every answer since the last `enter` can be trusted.
    pub fn is_exact(&self) -> bool {
        !self.guessed && self.spent <= self.fuel
    }

    pub fn point(&mut self, outer: Point, id: LoopId, iteration: i64) -> Point {
        let key = (self.outside(outer, id), id, iteration);
        *self.point_ids.entry(key).or_insert_with(|| {
            self.points.push(key);
            Point(Some(self.points.len() as u32 - 1))
        })
    }

    /// The point without the loops after `innermost`.
    fn trim(&self, mut point: Point, innermost: Option<LoopId>) -> Point {
        while let Some((outer, ..)) =
            point.0.map(|at| self.points[at as usize]).filter(|(_, id, _)| Some(*id) > innermost)
        {
            point = outer;
        }
        point
    }

    fn outside(&self, point: Point, id: LoopId) -> Point {
        let point = self.trim(point, Some(id));
        point.0.map(|at| self.points[at as usize]).filter(|(_, last, _)| *last == id).map_or(point, |(outer, ..)| outer)
    }

    pub fn iteration(&self, point: Point, id: LoopId) -> i64 {
        let entry = self.trim(point, Some(id)).0.map(|at| self.points[at as usize]);
        let sampled = || self.sample.iterations.get(&id).copied().unwrap_or(0);
        entry.filter(|(_, last, _)| *last == id).map_or_else(sampled, |(.., iteration)| iteration)
    }

    /// The value of a term that all members share.
    pub fn uniform(&mut self, term: Term) -> i64 {
        self.value(term, Point::default()).at(0).int()
    }

    /// Who is on a path, by the conditions that bear on the question.
    pub fn active(&mut self, path: PathId, point: Point) -> Lanes {
        let (terms, question) = (self.terms, self.question);
        let mut steps: Vec<PathId> =
            terms.steps(path, question.subject.kernel.root).filter(|step| question.steps.contains(step)).collect();
        let mut active = Lanes::Same(true.into());
        while let Some(step) = steps.pop().filter(|_| !active.never()) {
            let holds = self.value(terms[step].condition, point);
            active = self.zip(&active, &holds, |a, b| a.combine(BinaryOp::And, b));
        }
        active
    }

    /// Who passes the [selectors](super::Subject::selectors) of a path. Tests on data and sizes are taken to pass.
    pub fn selected(&mut self, path: PathId, point: Point) -> Lanes {
        let mut selected = Lanes::Same(true.into());
        for (test, truth) in self.question.subject.selectors(path) {
            let values = self.value(test, point);
            selected =
                self.zip(&selected, &values, |earlier, value| (earlier.is_true() && value.is_true() == truth).into());
        }
        selected
    }

    pub fn value(&mut self, term: Term, point: Point) -> Lanes {
        let node = &self.terms[term];
        if let Some(constant) = node.constant {
            return Lanes::Same(constant);
        }
        let point = self.trim(point, node.in_loop);
        if let Some(known) = self.memo.get(&(term, point)) {
            return known.clone();
        }
        self.spent += 24;
        self.guessed |= self.depth > DEEPEST;
        self.depth += 1;
        let value = if self.spent > self.fuel || self.depth > DEEPEST + 1 {
            Lanes::Same(Num::Int(0))
        } else {
            self.compute(term, point)
        };
        self.depth -= 1;
        self.memo.insert((term, point), value.clone());
        value
    }

    /// The number of values in a [`Lanes::Each`].
    fn width(&self) -> usize {
        if self.scout.is_some() { 1 } else { self.members() }
    }

    fn each(&mut self, value: impl Fn(&Self, usize) -> Num) -> Lanes {
        self.spent += self.width() as u64;
        let values: Rc<[Num]> = (0..self.width()).map(|member| value(self, member)).collect();
        if values.iter().all(|value| *value == values[0]) { Lanes::Same(values[0]) } else { Lanes::Each(values) }
    }

    fn zip(&mut self, a: &Lanes, b: &Lanes, combine: impl Fn(Num, Num) -> Num) -> Lanes {
        match (a, b) {
            (Lanes::Same(a), Lanes::Same(b)) => Lanes::Same(combine(*a, *b)),
            _ => self.each(|_, member| combine(a.at(member), b.at(member))),
        }
    }

    /// A number that memory or an unmodelled function might give for this hash of its inputs.
    fn content(&self, hash: u64) -> Num {
        let contents = &self.sample.contents;
        Num::Int(contents[(fingerprint((hash, self.sample.seed)) % contents.len() as u64) as usize])
    }

    fn contents(&mut self, hashes: &Lanes) -> Lanes {
        match hashes {
            Lanes::Same(hash) => Lanes::Same(self.content(hash.bits())),
            Lanes::Each(hashes) => self.each(|world, member| world.content(hashes[member].bits())),
        }
    }

    fn compute(&mut self, term: Term, point: Point) -> Lanes {
        let same = |value: i64| Lanes::Same(Num::Int(value));
        match self.terms[term].op {
            Op::Const(value) => Lanes::Same(value),
            Op::Symbol(key) => same(self.sample.symbols.get(&key).copied().unwrap_or(LARGE)),
            Op::Query(query) => self.query(query),
            Op::DeviceSize(position) => {
                same(self.geometry.offered[position.min(self.geometry.offered.len() - 1)].into())
            }
            Op::DeviceLimit => same(self.sample.limit),
            Op::Local(_) => same(far_address(term)),
            Op::Apply(function, operand) => {
                let operand = self.value(operand, point);
                self.zip(&operand, &same(0), |value, _| value.apply(function))
            }
            Op::Binary(op, left, right) => {
                let left = self.value(left, point);
                if op == BinaryOp::And && left.never() {
                    return left;
                }
                let right = self.value(right, point);
                self.zip(&left, &right, |a, b| a.combine(op, b))
            }
            Op::Select(test, then, otherwise) | Op::Written { guard: test, new: then, old: otherwise, .. } => {
                match self.value(test, point) {
                    Lanes::Same(test) => self.value(if test.is_true() { then } else { otherwise }, point),
                    test => {
                        let (then, otherwise) = (self.value(then, point), self.value(otherwise, point));
                        self.each(|_, member| if test.holds(member) { then.at(member) } else { otherwise.at(member) })
                    }
                }
            }
            Op::Mix(a, b) => {
                let (a, b) = (self.value(a, point), self.value(b, point));
                let hashes =
                    self.zip(&a, &b, |a, b| Num::Int(fingerprint(a.bits()).wrapping_add(fingerprint(b.bits())) as i64));
                self.contents(&hashes)
            }
            Op::Part(address, key) => {
                let address = self.value(address, point);
                self.zip(&address, &same(0), |address, _| Num::Int(far_address((address.bits(), key))))
            }
            Op::Load(address) => {
                let address = self.value(address, point);
                self.contents(&address)
            }
            Op::Ticket => {
                let first = self.content(fingerprint(term)).int().saturating_sub(1).max(0);
                self.each(|world, member| Num::Int(first.wrapping_add(world.scout.unwrap_or(member) as i64)))
            }
            Op::Carried { of, first, next } => self.carried(term, (of, first, next), point),
            Op::Alive(id) => self.alive(term, id, point),
            Op::Exit(id, value) => self.exit(id, value, point),
            Op::Exchanged { exchange, scope, operand, source } => {
                let (operand, source) = (self.value(operand, point), self.value(source, point));
                if self.scout.is_some() { operand } else { self.exchange(exchange, scope, &operand, &source) }
            }
        }
    }

    fn query(&mut self, query: Query) -> Lanes {
        let local = self.sample.local;
        self.each(|world, member| {
            let member = world.scout.unwrap_or(member);
            let sub_group = world.sub_group_of[member];
            Num::Int(match query {
                Query::LocalId(axis) => member as i64 / local[axis + 1..].iter().product::<i64>() % local[axis],
                Query::GroupId(axis) => world.group[axis],
                Query::LocalRange(axis) => local[axis],
                Query::GroupRange(axis) => world.sample.groups[axis],
                Query::Lane => (member - world.sub_groups[sub_group].start) as i64,
                Query::SubGroupId => sub_group as i64,
                Query::SubGroupCount => world.sub_groups.len() as i64,
                Query::SubGroupSize => world.sub_groups[sub_group].len() as i64,
                Query::Width => world.geometry.size.into(),
            })
        })
    }

    fn carried(&mut self, term: Term, (id, first, next): (LoopId, Term, Option<Term>), point: Point) -> Lanes {
        let iteration = self.iteration(point, id);
        let Some(next) = next.filter(|&next| iteration > 0 && next != term) else { return self.value(first, point) };
        if let Some((op, step)) = self.terms.induction(term) {
            let (first, step) = (self.value(first, point), self.value(step, point));
            return self
                .zip(&first, &step, |first, step| first.combine(op, step.combine(BinaryOp::Mul, Num::Int(iteration))));
        }
        if iteration > SCALAR_ITERATIONS {
            self.guessed = true;
            return Lanes::Same(Num::Int(0));
        }
        let before = self.point(point, id, iteration - 1);
        self.value(next, before)
    }

    pub fn stays(&mut self, id: LoopId, point: Point) -> Lanes {
        self.terms[id].stays.map_or(Lanes::Same(false.into()), |stays| self.value(stays, point))
    }

    fn alive(&mut self, term: Term, id: LoopId, point: Point) -> Lanes {
        let iteration = self.iteration(point, id);
        if iteration == 0 || iteration > TRACKED_ITERATIONS && self.looking_back == Some(id) {
            return Lanes::Same(true.into());
        }
        let earlier = self.point(point, id, (iteration - 1).min(TRACKED_ITERATIONS));
        let was_alive = self.value(term, earlier);
        if was_alive.never() {
            return was_alive;
        }
        let before = self.point(point, id, iteration - 1);
        let outer = self.looking_back.replace(id);
        let stayed = self.stays(id, before);
        self.looking_back = outer;
        self.zip(&was_alive, &stayed, |a, b| a.combine(BinaryOp::And, b))
    }

    fn exit(&mut self, id: LoopId, value: Term, outer: Point) -> Lanes {
        let varies =
            self.terms[id].stays.into_iter().chain([value]).any(|term| self.terms.depends(term, Deps::VARYING));
        let last = if varies || self.exits > 0 { VECTOR_ITERATIONS } else { SCALAR_ITERATIONS };
        self.exits += 1;
        let mut results: Vec<Option<Num>> = vec![None; if varies { self.width() } else { 1 }];
        for iteration in 0..=last {
            let point = self.point(outer, id, iteration);
            let stays = if self.spent > self.fuel { Lanes::Same(false.into()) } else { self.stays(id, point) };
            if matches!(stays, Lanes::Same(stays) if stays.is_true()) && iteration < last {
                continue;
            }
            // Members that outlast the count agree, unless what they compute is data of their own.
            let is_data = self.terms.depends(value, Deps::DATA);
            let values = self.value(value, point);
            for (member, result) in results.iter_mut().enumerate().filter(|(_, result)| result.is_none()) {
                if !stays.holds(member) || iteration == last {
                    *result = Some(values.at(if stays.holds(member) && !is_data { 0 } else { member }));
                }
            }
            if results.iter().all(Option::is_some) {
                break;
            }
        }
        self.exits -= 1;
        let result = |member: usize| results[member].expect("the last iteration fills every result");
        if varies { self.each(|_, member| result(member)) } else { Lanes::Same(result(0)) }
    }

    fn exchange(&mut self, exchange: Exchange, scope: Scope, operand: &Lanes, source: &Lanes) -> Lanes {
        let mut results = Vec::with_capacity(self.members());
        for span in self.spans(scope) {
            let hash =
                |members: Range<usize>| members.fold(0, |hash, member| fingerprint((hash, operand.at(member).bits())));
            let shared: Option<Num> = match exchange {
                Exchange::Any => Some(span.clone().any(|member| operand.holds(member)).into()),
                Exchange::All => Some(span.clone().all(|member| operand.holds(member)).into()),
                Exchange::None => Some((!span.clone().any(|member| operand.holds(member))).into()),
                Exchange::Barrier | Exchange::Reduce | Exchange::Ballot | Exchange::Joint => {
                    Some(self.content(hash(span.clone())))
                }
                _ => None,
            };
            let mut running = Num::Int(0);
            results.extend(span.clone().map(|member| {
                let (lane, argument) = ((member - span.start) as i64, source.at(member).int());
                running = running.combine(BinaryOp::Add, operand.at(member));
                let from = match exchange {
                    Exchange::Select => argument.rem_euclid(span.len() as i64),
                    Exchange::ShiftLeft => lane.saturating_add(argument),
                    Exchange::ShiftRight => lane.saturating_sub(argument),
                    Exchange::Xor => lane ^ argument,
                    _ => return shared.unwrap_or(running),
                };
                operand.at(if (0..span.len() as i64).contains(&from) { span.start + from as usize } else { member })
            }));
        }
        self.each(|_, member| results[member])
    }
}

impl Drop for World<'_> {
    fn drop(&mut self) {
        let total = &self.question.subject.spent;
        total.set(total.get() + self.spent + self.members() as u64);
    }
}

/// An address far from every other block's or row's.
fn far_address(key: impl std::hash::Hash) -> i64 {
    (fingerprint(key) >> 2 & !0xff_ffff) as i64
}
