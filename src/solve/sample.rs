//! Values for the unknowns that make a valid launch and pass the host's checks.

use rustc_hash::FxHashMap;

use super::question::Leaf;
use super::{Geometry, Point, Question, World};
use crate::ir::kernel::Entry;
use crate::ir::term::{Deps, LoopId, Num, Op, Term, X, fingerprint};
use crate::limits::{FEW_REPAIRS, MOST_REPAIRS, THOROUGH_FAILURES};
use crate::syntax::ast::BinaryOp;

/// Awkward sizes that leave a group partly filled, and round ones that pass checks for divisibility.
const SIZES: [i64; 16] = [1, 1001, 64, 5, 100_003, 256, 2, 37, 1024, 7, 250, 4096, 3, 100, 1 << 20, 13];
const ITERATIONS: [i64; 6] = [3, 0, 0, 1, 2, 4];
/// What ends a loop of the host's that is too long to play.
const FEW: [i64; 4] = [2, 1, 3, 4];
const CONTENTS: [i64; 8] = [0, 1, 2, 3, 5, 13, 37, 100];
/// The first sample is a large, round problem, as the questions about sub-group sizes need.
pub const LARGE: i64 = 1 << 16;
/// What GPUs allow, which bounds a sample, and what CPUs do, which bounds a constant.
const LARGEST_SAMPLED_GROUP: i64 = 1024;
const LARGEST_GROUP: i64 = 8192;

#[derive(Clone, Debug)]
pub struct Sample {
    pub symbols: FxHashMap<u64, i64>,
    pub limit: i64,
    /// The iteration of each of the host's loops in which the launch is made.
    pub iterations: FxHashMap<LoopId, i64>,
    pub seed: u64,
    /// What a load may give.
    pub contents: Vec<Num>,
    pub local: [i64; 3],
    pub groups: [i64; 3],
}

/// All that a question's sample depends on, until it is given new preferences.
#[derive(PartialEq, Eq, Hash)]
pub struct SampleKey {
    attempt: u64,
    guess: usize,
    whole_sub_groups: bool,
    round_divisors: bool,
    size: Option<u32>,
    offered: Option<&'static [u32]>,
}

#[derive(Clone, Copy)]
struct Seed {
    turn: u64,
    chance: u64,
}

fn pick(choices: &[i64], seed: u64) -> i64 {
    choices[(seed % choices.len() as u64) as usize]
}

impl Sample {
    pub(super) fn new(seed: u64) -> Sample {
        let (symbols, iterations, contents) =
            (FxHashMap::default(), FxHashMap::default(), CONTENTS.map(Num::Int).to_vec());
        Sample { symbols, iterations, limit: 0, seed, contents, local: [1; 3], groups: [1; 3] }
    }
}

impl<'s> Question<'s> {
    /// A world for this attempt, or `None` if no values were found.
    pub fn world(&self, geometry: Geometry, attempt: u64) -> Option<World<'_>> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let Question { whole_sub_groups, round_divisors, .. } = *self;
        let is_open = |term: Term| terms[term].constant.is_none();
        let size_matters =
            kernel.pin.is_some_and(|pin| is_open(pin.size)) || whole_sub_groups && is_open(kernel.local[X]);
        let asks_device =
            self.deps.contains(Deps::DEVICE) || self.grid.iter().any(|&extent| terms.depends(extent, Deps::DEVICE));
        let (size, offered) = (size_matters.then_some(geometry.size), asks_device.then_some(geometry.offered));
        let guess = if self.constants.is_empty() { 0 } else { self.subject.inquiry.get().guess };
        let key = SampleKey { attempt, guess, whole_sub_groups, round_divisors, size, offered };
        let sample =
            self.samples.borrow_mut().entry(key).or_insert_with_key(|key| self.new_sample(geometry, key)).clone();
        self.subject.note(|inquiry| {
            inquiry.has_launch = inquiry.has_launch.max(Some(sample.is_some()));
            inquiry.unseen = inquiry.unseen.or(self.constants.first().map(|&(constant, _)| constant));
        });
        let sample = sample?;
        (!self.subject.is_exhausted()).then(|| World::new(self, geometry, self.aimed(sample, geometry, attempt)))
    }

    /// Whether a device passes conditions that have no unknown, and gives a work-group of a size that can be sampled.
    pub(super) fn accepts(&self, geometry: Geometry) -> bool {
        let mut host = World::host(self, geometry, &Sample::new(0));
        let extents = self.subject.extents_by_device().map(|extent| host.uniform(extent));
        extents.fold(1, i64::saturating_mul) <= LARGEST_SAMPLED_GROUP
            && self.constraints.iter().all(|&(test, truth)| (host.uniform(test) != 0) == truth)
    }

    /// To fail is dear, and the questions about one launch mostly have the same conditions.
    fn new_sample(&self, geometry: Geometry, key: &SampleKey) -> Option<Sample> {
        let (subject, refused) = (self.subject, &self.subject.host_memo.refused);
        let preferred = self.preferred.iter().map(fingerprint).fold(0, u64::wrapping_add);
        let conditions = fingerprint((
            key,
            &self.constraints,
            self.grid,
            subject.kernel.local,
            self.first_laps,
            self.stays_near,
            preferred,
        ));
        let known = refused.borrow().get(&conditions).cloned();
        let unmet = match known.map_or_else(|| self.sample(geometry, key.attempt), Err) {
            Ok(sample) => {
                subject.failures.set(0);
                return Some(sample);
            }
            Err(unmet) => unmet,
        };
        subject.failures.update(|count| count + 1);
        subject.unmet.borrow_mut().extend(&unmet);
        refused.borrow_mut().extend((!subject.is_exhausted()).then_some((conditions, unmet)));
        None
    }

    /// Unknowns that break a condition are drawn again, which keeps samples varied, and now and then solved for.
    /// On failure, gives the tests that the last draw does not pass.
    fn sample(&self, geometry: Geometry, attempt: u64) -> Result<Sample, Vec<Term>> {
        let mut sample = Sample::new(attempt);
        let (mut stale, mut counts) = (self.leaves.clone(), Vec::new());
        // Most such launches are of an instance that the host never picks.
        let repairs = if self.subject.failures.get() < THOROUGH_FAILURES { MOST_REPAIRS } else { FEW_REPAIRS };
        for repair in (0..repairs).take_while(|_| !self.subject.is_exhausted()) {
            // Unknowns are told apart by position, as their keys differ from run to run.
            for (position, leaf) in stale.iter().enumerate() {
                // Over the attempts, each goes through all its usual values in turn.
                let turn = fingerprint((repair, position)) % 64 + attempt;
                let seed = (attempt != 0 || repair != 0)
                    .then(|| Seed { turn, chance: fingerprint((attempt, repair, position)) });
                match *leaf {
                    Leaf::Symbol(key) if counts.contains(leaf) => {
                        sample.symbols.extend([(key, pick(&FEW, seed.map_or(0, |seed| seed.turn)))])
                    }
                    Leaf::Symbol(key) => drop(sample.symbols.insert(key, self.draw(key, geometry, seed, repair))),
                    Leaf::Limit => sample.limit = pick(&[1024, 512, 256], seed.map_or(0, |seed| seed.chance)),
                    Leaf::Loop(id) if self.is_hosts(id) && !(self.first_laps && repair == 0) => {
                        sample.iterations.extend([(id, pick(&ITERATIONS, seed.map_or(0, |seed| seed.chance)))])
                    }
                    Leaf::Group(_) | Leaf::Loop(_) => {}
                }
            }
            sample.seed = fingerprint((attempt, repair));
            let Err(broken) = self.check(&mut sample, geometry) else { return Ok(sample) };
            if (repair == 0 && self.stays_near || repair >= 3 && (repair + 1).is_power_of_two())
                && let Some(mended) = self.mend(&sample, geometry, repair > MOST_REPAIRS / 4)
            {
                return Ok(mended);
            }
            let is_drawn = |leaf: &Leaf| !matches!(leaf, Leaf::Group(_));
            stale = broken.iter().flat_map(|&term| self.subject.leaves(term).to_vec()).filter(is_drawn).collect();
            if broken.is_empty() && counts.is_empty() {
                counts = self.lap_counts();
                stale.clone_from(&counts);
            }
            if stale.is_empty() {
                break;
            }
        }
        let is_unmet = |&&(test, truth): &&(Term, bool)| {
            let mut host = World::host(self, geometry, &sample);
            (host.uniform(test) != 0) != truth || !host.is_exact()
        };
        Err(self.constraints.iter().filter(is_unmet).map(|&(test, _)| test).collect())
    }

    /// The unknowns that end the host's loops whose results are needed, as `argc` ends an option parser's.
    fn lap_counts(&self) -> Vec<Leaf> {
        let (subject, terms) = (self.subject, self.subject.terms);
        let roots = self.constraints.iter().map(|&(test, _)| test).chain(self.grid).chain(subject.kernel.local);
        let inputs = terms.reachable(roots, |term| terms[term].constant.is_none());
        let tests = inputs.into_iter().filter_map(|term| match terms[term].op {
            Op::Exit(id, _) => terms[id].stays,
            _ => None,
        });
        let bounds =
            tests.flat_map(|stays| terms.conjuncts(stays)).flat_map(|(test, _)| terms.operands(terms[test].op));
        let keys = bounds.filter_map(|bound| terms.key(terms.bare(bound))).filter(|key| !self.unseen.contains(key));
        keys.map(Leaf::Symbol).collect()
    }

    /// Gives unknowns distinct values that are multiples of the work-group's size. Those that are tested against a
    /// constant and are in none of the `indices` stay free, unless `all` are wanted. A `second` opinion reverses the
    /// values' order, and makes an unknown work-group as small as the geometry allows.
    pub fn prefer_roomy(&mut self, indices: &[Term], all: bool, second: Option<Geometry>) {
        let (subject, kernel) = (self.subject, self.subject.kernel);
        let leaves_of =
            |terms: &[Term]| -> Vec<Leaf> { terms.iter().flat_map(|&term| subject.leaves(term).to_vec()).collect() };
        let (indexing, sizing) = (leaves_of(indices), leaves_of(&kernel.local));
        let is_extent = |key| subject.is_side(key);
        let is_roomy = |key: &u64| {
            let leaf = Leaf::Symbol(*key);
            // What the host derives the work-group from may be too large for it, and later samples must get past that.
            !is_extent(*key)
                && (all || !sizing.contains(&leaf))
                && (all || indexing.contains(&leaf) || self.unseen.contains(key) || !self.thresholds.contains_key(key))
        };
        let symbols =
            self.leaves.iter().filter_map(|leaf| if let Leaf::Symbol(key) = leaf { Some(*key) } else { None });
        let mut keys: Vec<u64> = symbols.filter(is_roomy).collect();
        let unit = subject.shape().map_or(256, |shape| shape.iter().product::<i64>().clamp(64, LARGEST_GROUP));
        if second.is_some() {
            keys.reverse();
        }
        // Two values of one unknown catch what only a coincidence made.
        let first = if second.is_some() { 4 } else { 2 };
        let value = |(key, factor): (u64, i64)| (key, factor * unit * if self.unseen.contains(&key) { 64 } else { 1 });
        self.samples.get_mut().clear();
        self.preferred = keys.into_iter().zip(first..).map(value).collect();
        let small =
            |leaf: &Leaf| if let (Leaf::Symbol(key), Some(_)) = (leaf, second) { Some((*key, 64)) } else { None };
        self.preferred.extend(sizing.iter().filter_map(small));
        for (axis, extent) in kernel.local.into_iter().enumerate() {
            if let (Some(geometry), Op::Symbol(key)) = (second, subject.terms[subject.terms.bare(extent)].op) {
                let row = if self.whole_sub_groups { geometry.size.into() } else { 8 };
                self.preferred.insert(key, if axis == X { row } else { 1 + i64::from(kernel.axes_read[axis]) });
            }
        }
    }

    /// Gives unknowns these values, unless they break a condition.
    pub fn prefer(&mut self, values: FxHashMap<u64, i64>) {
        if values != self.preferred {
            self.samples.get_mut().clear();
            self.preferred = values;
        }
        self.keeps_preferences = true;
    }

    /// Gives every constant that is out of sight one value, and leaves the other preferences.
    pub fn prefer_unseen(&mut self, value: i64) {
        self.prefer(
            self.preferred
                .iter()
                .map(|(&key, &old)| (key, old))
                .chain(self.unseen.iter().map(|&key| (key, value)))
                .collect(),
        );
    }

    /// Whether a check settles an unknown's value.
    pub fn is_equated(&self, key: u64) -> bool {
        self.equations().any(|(solved, _)| solved == key)
    }

    /// The value of one of the host's terms for these values of its unknowns, whether or not they make a valid launch.
    pub fn suppose(&self, term: Term, given: impl Fn(u64) -> i64) -> i64 {
        let symbols = self.subject.unknowns(&[term]).into_iter().map(|key| (key, given(key))).collect();
        World::host(self, self.subject.usual_geometry(), &Sample { symbols, limit: 256, ..Sample::new(0) })
            .uniform(term)
    }

    /// On some attempts, moves a bound to the middle of the ids that it is compared with, if the host allows it.
    fn aimed(&self, sample: Sample, geometry: Geometry, attempt: u64) -> Sample {
        if self.bounds.is_empty() || attempt % 4 != 3 {
            return sample;
        }
        let (key, id) = self.bounds[(attempt / 4) as usize % self.bounds.len()];
        if self.keeps_preferences && self.preferred.contains_key(&key) {
            return sample;
        }
        let mut world = World::new(self, geometry, sample.clone());
        let mut aimed = sample.clone();
        aimed.symbols.insert(
            key,
            world.value(id, Point::default()).at((world.members() / 2) | usize::from(world.members() > 2)).int().max(1),
        );
        if self.check(&mut aimed, geometry).is_ok() { aimed } else { sample }
    }

    pub(super) fn is_hosts(&self, id: LoopId) -> bool {
        self.subject.terms.nest(self.subject.kernel.in_loop).any(|around| around == id)
    }

    fn draw(&self, key: u64, geometry: Geometry, seed: Option<Seed>, repair: u64) -> i64 {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let is = |term: Term| terms[terms.bare(term)].op == Op::Symbol(key);
        if kernel.pin.is_some_and(|pin| is(pin.size)) {
            return geometry.size.into();
        }
        if let Some(&preferred) = self.preferred.get(&key).filter(|_| repair == 0) {
            return preferred;
        }
        if let Some(guess) =
            self.unseen.contains(&key).then(|| self.guess(key, self.subject.shapes_work_group(key))).flatten()
        {
            return guess;
        }
        let own = self.thresholds.get(&key).map_or(&[][..], Vec::as_slice);
        // An unknown work-group is given shapes on which nearly any correct kernel works.
        let usual: &[i64] = match kernel.local.iter().rposition(|&extent| is(extent)) {
            Some(X) if repair >= MOST_REPAIRS / 4 => &[8, 16, 32, 256, 512, 1024],
            Some(X) if matches!(kernel.entry, Entry::Alone(_)) => &[64],
            Some(X) => &[128, 64],
            Some(axis) if kernel.axes_read[axis] && repair < MOST_REPAIRS / 2 => &[2, 4],
            Some(_) => &[1],
            None if self.unseen.contains(&key) => &[1, 2, 4, 8, 32, 64],
            None if self.round_divisors && self.divisors.contains(&key) => return 64,
            None if seed.is_none() => &[LARGE],
            None => &SIZES,
        };
        match seed {
            Some(Seed { chance, .. }) if !own.is_empty() && chance & 1 == 0 => {
                pick(own, chance >> 8).saturating_add(pick(&[0, 0, -1, 1], chance >> 32)).max(0)
            }
            _ => pick(usual, seed.map_or(0, |seed| seed.turn)),
        }
    }

    /// The checks that an unknown equals something.
    fn equations(&self) -> impl Iterator<Item = (u64, Term)> {
        let terms = self.subject.terms;
        self.constraints.iter().filter_map(|&(test, truth)| match (terms[test].op, truth) {
            (Op::Binary(BinaryOp::Eq, a, b), true) | (Op::Binary(BinaryOp::Ne, a, b), false) => {
                [(a, b), (b, a)].into_iter().find_map(|(side, other)| Some((terms.key(side)?, other)))
            }
            _ => None,
        })
    }

    /// Whether a term follows from the counters of the host's loops, and from inputs that its checks leave one value,
    /// as a `case` does.
    pub(super) fn is_settled(&self, term: Term) -> bool {
        let terms = self.subject.terms;
        let is_given = |key| self.equations().any(|(solved, other)| solved == key && terms[other].constant.is_some());
        let is_settled = |leaf: &Leaf| match *leaf {
            Leaf::Symbol(key) => is_given(key),
            Leaf::Loop(_) => true,
            Leaf::Limit | Leaf::Group(_) => false,
        };
        !terms.depends(term, Deps::DEVICE) && self.subject.leaves(term).iter().all(is_settled)
    }

    /// Meets each of those, which chance seldom would.
    fn equate(&self, sample: &mut Sample, geometry: Geometry) {
        for (key, other) in self.equations() {
            let value = World::host(self, geometry, sample).uniform(other);
            sample.symbols.insert(key, value);
        }
    }

    /// Works out the ranges. On failure, gives the terms whose unknowns are at fault, or none if that took too long.
    pub(super) fn check(&self, sample: &mut Sample, geometry: Geometry) -> Result<(), Vec<Term>> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        self.equate(sample, geometry);
        let mut host = World::host(self, geometry, sample);
        let (local, global) = (kernel.local.map(|term| host.uniform(term)), self.grid.map(|term| host.uniform(term)));
        if !host.is_exact() {
            return Err(Vec::new());
        }
        let is_fixed = |term: Term| terms[term].constant.is_some() || self.is_settled(term);
        let volume = local.iter().fold(1i64, |volume, &extent| volume.saturating_mul(extent));
        if local.iter().any(|&extent| extent < 1)
            || volume > if kernel.local.into_iter().all(is_fixed) { LARGEST_GROUP } else { LARGEST_SAMPLED_GROUP }
        {
            return Err(kernel.local.to_vec());
        }
        if self.whole_sub_groups && !is_fixed(kernel.local[X]) && local[X] % i64::from(geometry.size) != 0 {
            return Err(vec![kernel.local[X]]);
        }
        for axis in 0..3 {
            let ranges = [self.grid[axis], kernel.local[axis]];
            if global[axis] < 1 || global[axis] % local[axis] != 0 && !ranges.into_iter().all(is_fixed) {
                return Err(ranges.to_vec());
            }
            sample.groups[axis] = (global[axis] - 1) / local[axis] + 1;
        }
        sample.local = local;
        host.set_ranges(sample.local, sample.groups);
        // Memory must be able to hold values on both sides of what it is compared with.
        let near = |value: Num| match value {
            Num::Int(value) => [value.saturating_sub(1), value, value.saturating_add(1)].map(Num::Int),
            Num::Float(value) => [value - value.abs() - 1.0, value, value + value.abs() + 1.0].map(Num::Float),
        };
        sample.contents.truncate(CONTENTS.len());
        sample.contents.extend(self.limits.iter().flat_map(|&limit| near(host.value(limit, Point::default()).at(0))));
        match self.constraints.iter().find(|&&(test, truth)| (host.uniform(test) != 0) != truth) {
            _ if !host.is_exact() => Err(Vec::new()),
            Some(&(broken, _)) if terms.depends(broken, Deps::LOCAL_RANGE) => {
                Err([&[broken], &kernel.local[..]].concat())
            }
            Some(&(broken, _)) => Err(vec![broken]),
            None => Ok(()),
        }
    }
}

impl World<'_> {
    /// Whether some unknown is smaller than the question prefers.
    pub fn falls_short(&self) -> bool {
        self.question.preferred.iter().any(|(key, value)| self.sample.symbols.get(key).is_some_and(|own| own < value))
    }

    /// Whether an unknown has the value that the question prefers, if it prefers one.
    pub fn is_as_preferred(&self, key: u64) -> bool {
        self.question
            .preferred
            .get(&key)
            .is_none_or(|value| self.sample.symbols.get(&key).is_none_or(|own| own == value))
    }
}
