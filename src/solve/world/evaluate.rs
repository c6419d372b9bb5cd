//! What each operation gives in a world.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::{Lanes, Point, Setting, World};
use crate::api::Exchange;
use crate::ir::term::{Deps, LoopId, Num, Op, Query, Scope, Term, fingerprint};
use crate::limits::{DATA_ITERATIONS, MOST_LAPS, SCALAR_ITERATIONS, TRACKED_ITERATIONS, VECTOR_ITERATIONS};
use crate::solve::sample::LARGE;
use crate::solve::{Leaf, Question};
use crate::syntax::ast::BinaryOp;

impl<S: Setting> World<'_, S> {
    /// A number that memory or an unmodelled function might give for this hash of its inputs.
    #[inline]
    pub(in crate::solve) fn content(&self, hash: u64) -> Num {
        let contents = &self.sample.contents;
        let (chance, count) = (fingerprint((hash, self.sample.seed)), contents.len() as u64);
        contents[if count.is_power_of_two() { chance & (count - 1) } else { chance % count } as usize]
    }

    pub(in crate::solve) fn has_whole_contents(&self) -> bool {
        self.sample.contents.iter().all(|content| matches!(content, Num::Int(_)))
    }

    pub(in crate::solve) fn contents(&mut self, hashes: &Lanes) -> Lanes {
        self.spend_on(&[hashes]);
        if !hashes.is_same() && self.has_whole_contents() {
            hashes.map_to_whole(|hash| self.content(hash.bits()).int())
        } else {
            hashes.map(|hash| self.content(hash.bits()))
        }
    }

    #[inline(always)]
    pub(super) fn compute(&mut self, term: Term, point: Point) -> Lanes {
        let same = Lanes::Int;
        match self.terms[term].op {
            Op::Const(value) => Lanes::from(value),
            Op::Symbol(key) => {
                // An unknown that the question left out only has to differ from the others.
                let distinct = LARGE * (self.sample.symbols.len() as i64 + 2);
                same(*self.sample.symbols.entry(key).or_insert(distinct))
            }
            Op::Query(query) => self.query(query),
            Op::DeviceSize(position) => {
                same(self.geometry.offered[position.min(self.geometry.offered.len() - 1)].into())
            }
            Op::DeviceLimit => same(self.sample.limit),
            Op::Local { .. } => same(far_address(term)),
            Op::Apply(function, operand) => {
                let operand = self.value(operand, point);
                self.spend_on(&[&operand]);
                operand.apply(function)
            }
            Op::Binary(op, left, right) => {
                let left = self.value(left, point);
                if op == BinaryOp::And && left.never() {
                    return left;
                }
                let right = self.value(right, point);
                self.guessed |= self.is_strict && matches!(op, BinaryOp::Div | BinaryOp::Rem) && right.never();
                self.spend_on(&[&left, &right]);
                let arithmetic = self.terms.arithmetic(term);
                // An example's sizes are far apart, and a product of several can outgrow any number.
                if let (&Lanes::Int(a), BinaryOp::Mul, &Lanes::Int(b), false) = (&left, op, &right, arithmetic.wraps)
                    && a.checked_mul(b).is_none()
                {
                    self.guessed |= S::IS_PARTIAL;
                    self.has_overflowed = true;
                }
                left.compute(op, &right, arithmetic)
            }
            Op::Select(test, then, otherwise) | Op::Written { guard: test, new: then, old: otherwise, .. } => {
                match self.value(test, point) {
                    test if test.is_same() => self.value(if test.holds(0) { then } else { otherwise }, point),
                    test => {
                        let (then, otherwise) = (self.value(then, point), self.value(otherwise, point));
                        self.spend_on(&[&test]);
                        test.select(&then, &otherwise)
                    }
                }
            }
            Op::Mix(a, b) => {
                let (a, b) = (self.value(a, point), self.value(b, point));
                self.spend_on(&[&a, &b]);
                self.contents(&a.mix(&b))
            }
            Op::Part(address, key) => {
                let address = self.value(address, point);
                self.spend_on(&[&address]);
                address.map_to_whole(|address| far_address((address.bits(), key)))
            }
            Op::Load(address) => {
                let address = self.value(address, point);
                self.contents(&address)
            }
            Op::Ticket => {
                let first = self.content(fingerprint(term)).int().saturating_sub(1).max(0);
                self.for_members(|_, member| first.wrapping_add(member as i64))
            }
            Op::Carried { of, first, next } => self.carried(term, (of, first, next), point),
            Op::Alive(id) => self.alive(term, id, point),
            Op::Exit(id, value) => self.exit(id, value, point),
            Op::Exchanged { exchange, scope, operand, source } => {
                let (operand, source) = (self.value(operand, point), self.value(source, point));
                if self.probe.is_some() { operand } else { self.exchange(exchange, scope, &operand, &source) }
            }
        }
    }

    /// An integer for each member, or just for the probe.
    fn for_members(&mut self, value: impl Fn(&Self, usize) -> i64) -> Lanes {
        self.spent += self.width() as u64;
        match self.probe {
            Some(probe) => Lanes::Int(value(self, probe)),
            None => Lanes::whole((0..self.members()).map(|member| value(self, member))),
        }
    }

    pub(in crate::solve) fn query(&mut self, query: Query) -> Lanes {
        let local = self.sample.local;
        let sub_group = |world: &Self, member: usize| world.sub_groups[world.sub_group_of(member)].clone();
        Lanes::Int(match query {
            Query::LocalId(axis) if let (Some(ids), None) = (&self.ids[axis], self.probe) => return ids.clone(),
            Query::LocalId(axis) => {
                let (stride, extent) = (local[axis + 1..].iter().product::<i64>() as u32, local[axis] as u32);
                let ids = self.for_members(|_, member| (member as u32 / stride % extent).into());
                if self.probe.is_none() {
                    self.ids[axis] = Some(ids.clone());
                }
                return ids;
            }
            Query::Lane => return self.for_members(|world, member| (member - sub_group(world, member).start) as i64),
            Query::SubGroupId => return self.for_members(|world, member| world.sub_group_of(member) as i64),
            Query::SubGroupSize => return self.for_members(|world, member| sub_group(world, member).len() as i64),
            Query::GroupId(axis) => self.group[axis],
            Query::LocalRange(axis) => local[axis],
            Query::GroupRange(axis) => self.sample.groups[axis],
            Query::SubGroupCount => self.sub_groups.len() as i64,
            Query::Width => self.geometry.size.into(),
        })
    }

    fn carried(&mut self, term: Term, (id, first, next): (LoopId, Term, Option<Term>), point: Point) -> Lanes {
        let iteration = self.iteration(point, id);
        let Some(next) = next.filter(|&next| iteration > 0 && next != term) else { return self.value(first, point) };
        if self.terms[term].is_induction
            && let Some((op, step)) = self.terms.induction(term)
        {
            let (first, step) = (self.value(first, point), self.value(step, point));
            self.spend_on(&[&first, &step]);
            let distance = step.combine(BinaryOp::Mul, &Lanes::Int(iteration));
            return first.compute(op, &distance, self.terms.arithmetic(next));
        }
        if iteration > SCALAR_ITERATIONS {
            self.guessed = true;
            return Lanes::Int(0);
        }
        let before = self.point(point, id, iteration - 1);
        self.value(next, before)
    }

    pub fn stays(&mut self, id: LoopId, point: Point) -> Lanes {
        self.terms[id].stays.map_or(Lanes::Int(0), |stays| self.value(stays, point))
    }

    fn alive(&mut self, term: Term, id: LoopId, point: Point) -> Lanes {
        let iteration = self.iteration(point, id);
        if iteration == 0 || iteration > TRACKED_ITERATIONS && self.looking_back == Some(id) {
            return Lanes::Int(1);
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
        self.combine(&was_alive, BinaryOp::And, &stayed)
    }

    fn exit(&mut self, id: LoopId, value: Term, outer: Point) -> Lanes {
        let varies =
            self.terms[id].stays.into_iter().chain([value]).any(|term| self.terms.depends(term, Deps::VARYING));
        let is_data = self.terms.depends(value, Deps::DATA);
        // What a long loop gathers from memory is as good a sample after a few iterations.
        let gathers = is_data && self.terms[id].stays.is_some_and(|stays| !self.terms.depends(stays, Deps::DATA));
        // A test that no iteration changes stands for one that is out of sight, so any count will do.
        let is_endless = self.terms[id].stays.is_some_and(|stays| self.terms[stays].in_loop < Some(id));
        let last = if S::IS_PARTIAL {
            MOST_LAPS
        } else if gathers || is_data && self.exits > 0 {
            DATA_ITERATIONS
        } else if varies || is_endless || self.exits > 0 {
            VECTOR_ITERATIONS
        } else {
            SCALAR_ITERATIONS
        };
        self.exits += 1;
        let mut results: SmallVec<[Option<Num>; 1]> = smallvec![None; if varies { self.width() } else { 1 }];
        for iteration in self.first_to_leave(id, outer, last)..=last {
            let point = self.point(outer, id, iteration);
            let stays = if self.spent > self.fuel { Lanes::Int(0) } else { self.stays(id, point) };
            if stays.always() && iteration < last {
                continue;
            }
            self.guessed |= S::IS_PARTIAL && !stays.never();
            // Members that outlast the count agree, unless what they compute is data of their own.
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
        if varies { self.each(result) } else { Lanes::from(result(0)) }
    }

    /// An iteration, at most `last`, before which every member stays. A counted loop is bisected for it.
    fn first_to_leave(&mut self, id: LoopId, outer: Point, last: i64) -> i64 {
        use BinaryOp::{Ge, Gt, Le, Lt};
        let terms = self.terms;
        let Some(Op::Binary(Lt | Le | Gt | Ge, counter, bound)) = terms[id].stays.map(|stays| terms[stays].op) else {
            return 0;
        };
        if terms[counter].in_loop != Some(id) || terms.induction(counter).is_none() || terms[bound].in_loop >= Some(id)
        {
            return 0;
        }
        let mut all_stay = |iteration| {
            let point = self.point(outer, id, iteration);
            self.stays(id, point).always()
        };
        let (mut low, mut high) = (0, 0);
        while high < last && all_stay(high) {
            (low, high) = (high + 1, last.min(4 * high + 2));
        }
        while low < high {
            let middle = (low + high) / 2;
            (low, high) = if all_stay(middle) { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    pub(in crate::solve) fn exchange(
        &mut self,
        exchange: Exchange,
        scope: Scope,
        operand: &Lanes,
        source: &Lanes,
    ) -> Lanes {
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
        self.each(|member| results[member])
    }
}

impl World<'_, &Question<'_>> {
    /// For the result of one of the host's loops, a hash of all that decides it.
    pub(super) fn inputs_of_host_loop(&self, exit: Term, point: Point) -> Option<u64> {
        let subject = self.question.subject;
        (self.terms.predates(exit, subject.kernel.call?) && !self.terms.depends(exit, Deps::DATA)).then_some(())?;
        let offered = self.terms.depends(exit, Deps::DEVICE).then_some(self.geometry.offered);
        subject.leaves(exit).iter().try_fold(fingerprint((offered, self.exits > 0)), |hash, leaf| {
            let input = match *leaf {
                Leaf::Symbol(key) => *self.sample.symbols.get(&key)?,
                Leaf::Limit => self.sample.limit,
                Leaf::Loop(id) => self.iteration(point, id),
                Leaf::Group(axis) => self.group[axis],
            };
            Some(fingerprint((hash, input)))
        })
    }

    pub(super) fn host_exit(&mut self, key: (Term, u64), (id, value): (LoopId, Term), point: Point) -> Lanes {
        let known = &self.question.subject.host_memo.loops;
        if let Some(&result) = known.borrow().get(&key) {
            return Lanes::from(result);
        }
        let result = self.exit(id, value, point);
        known.borrow_mut().extend(self.is_exact().then(|| (key, result.at(0))));
        result
    }
}

/// An address far from every other block's or row's.
fn far_address(key: impl std::hash::Hash) -> i64 {
    (fingerprint(key) >> 2 & !0xff_ffff) as i64
}
