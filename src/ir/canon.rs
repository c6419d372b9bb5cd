//! Hashes that are equal for code that computes the same, in whichever root or unit it was run.
//!
//! Unknowns and loops are numbered in the order in which they are met, so their names and their places do not count.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use smallvec::SmallVec;

use super::host::{Extent, Host};
use super::kernel::{Atomicity, Entry, Kernel};
use super::term::{Departure, Deps, LoopId, Op, PathId, Reason, Term, Terms, Type};
use crate::limits::MOST_GIVEN;

pub struct Canon<'t> {
    terms: &'t Terms,
    hasher: FxHasher,
    numbers: FxHashMap<Term, usize>,
    loops: FxHashMap<LoopId, usize>,
    paths: FxHashMap<PathId, usize>,
    /// By their keys, and in order.
    keys: FxHashMap<u64, usize>,
    unknowns: Vec<Term>,
    steps: usize,
    joins_precisions: bool,
}

impl<'t> Canon<'t> {
    pub fn new(terms: &'t Terms) -> Canon<'t> {
        let (hasher, loops, paths, keys, unknowns) = Default::default();
        let numbers = FxHashMap::with_capacity_and_hasher(200, Default::default());
        Canon { terms, hasher, numbers, loops, paths, keys, unknowns, steps: 0, joins_precisions: false }
    }

    /// `None` if there was too much to compare.
    pub fn finish(&self) -> Option<u64> {
        (self.steps <= MOST_GIVEN).then(|| self.hasher.finish())
    }

    pub fn may_go_on(&mut self) -> bool {
        self.steps += 1;
        self.steps <= MOST_GIVEN
    }

    pub fn add(&mut self, value: impl Hash) {
        value.hash(&mut self.hasher);
    }

    pub fn term(&mut self, root: Term) {
        let (terms, mut pending) = (self.terms, SmallVec::<[Term; 32]>::from_elem(root, 1));
        while let Some(term) = pending.pop().filter(|_| self.may_go_on()) {
            let (node, next) = (&terms[term], self.numbers.len());
            match term.ty() {
                Type::Address(_) | Type::Object(_) => self.add(terms.stride(term)),
                // To the checks that play a kernel, a precision matters only by the room that it takes.
                ty @ Type::Float(_) if self.joins_precisions => self.add(discriminant(&ty)),
                number => self.add(number),
            }
            if node.constant.is_some() {
                // Evidence points to where a constant is written, but one launch of each value is enough.
                self.add(node.fingerprint);
                continue;
            }
            let storage = || terms.storage(term).into_iter().flat_map(|storage| storage.extents.iter().copied());
            if let Op::Symbol(key) = node.op {
                let number = *self.keys.entry(key).or_insert(self.unknowns.len());
                self.add((number, node.deps.bits()));
                if number == self.unknowns.len() {
                    self.unknowns.push(term);
                    pending.extend(storage());
                }
                continue;
            }
            let number = *self.numbers.entry(term).or_insert(next);
            self.add((discriminant(&node.op), number));
            match node.op {
                _ if number != next => continue,
                Op::Apply(function, _) => self.add(function),
                Op::Binary(op, ..) => self.add(op),
                Op::Part(_, key) => self.add(key),
                Op::Query(query) => self.add(query),
                Op::DeviceSize(position) => self.add(position),
                Op::Exchanged { exchange, scope, .. } => self.add((discriminant(&exchange), scope)),
                Op::Carried { of: id, .. } | Op::Alive(id) | Op::Exit(id, _) => self.in_loop(Some(id)),
                Op::Local { .. } => pending.extend(storage()),
                _ => {}
            }
            pending.extend(terms.operands(node.op));
        }
    }

    fn in_loop(&mut self, id: Option<LoopId>) {
        let next = self.loops.len();
        let number = id.map(|id| *self.loops.entry(id).or_insert(next));
        self.add(number);
    }

    fn path(&mut self, path: PathId, base: PathId) {
        for step in self.terms.steps(path, base) {
            let next = self.paths.len();
            let number = *self.paths.entry(step).or_insert(next);
            self.add(number);
            if number != next {
                return;
            }
            self.term(self.terms[step].condition);
        }
        self.add(usize::MAX);
    }

    /// Adds the host's tests of the device, and of the unknowns so far. Each may bring in more unknowns.
    pub fn tests(&mut self, path: PathId) {
        let terms = self.terms;
        let own: FxHashSet<PathId> = terms.choices(path, PathId::ROOT).collect();
        let is_branch = |&step: &PathId| matches!(terms[step].reason, Reason::Branch | Reason::Case);
        // A check inside a branch that lies behind differs for each launch, and says next to nothing of this one.
        let is_behind = |step: PathId| match terms[step].reason {
            Reason::Stayed { departure: Departure::Abort, taken, .. } => {
                terms.steps(taken, PathId::ROOT).filter(is_branch).nth(1).is_some_and(|around| !own.contains(&around))
            }
            _ => false,
        };
        let tests = terms.steps(path, PathId::ROOT).filter(|&step| !is_behind(step)).map(|step| terms[step].condition);
        let mut left: Vec<_> = tests.take(MOST_GIVEN).map(|test| (test, terms.near_keys(test))).collect();
        while self.steps <= MOST_GIVEN {
            let bears = |(test, keys): &mut (Term, Arc<[u64]>)| {
                terms.depends(*test, Deps::DEVICE | Deps::VENDOR) || keys.iter().any(|key| self.keys.contains_key(key))
            };
            let found: Vec<_> = left.extract_if(.., bears).collect();
            if found.is_empty() {
                return;
            }
            self.steps += left.len();
            found.into_iter().for_each(|(test, _)| self.term(test));
        }
    }

    fn model(&mut self, model: Atomicity) {
        self.add(format!("{:?}", (model.order, model.reach, model.space)));
    }

    /// What the host knows of the unknowns so far: who chooses them, and the memory that they point to.
    fn origins(&mut self, host: &Host) {
        let (mut next, mut regions) = (0, FxHashMap::default());
        while let Some(&unknown) = self.unknowns.get(next) {
            next += 1;
            let key = self.terms.key(unknown).expect("an unknown has a key");
            self.add((host.is_free(key), host.is_input(key), host.flags.contains(&key)));
            self.add(self.terms.is_held_by_host(unknown));
            let Some(id) = host.region_of(self.terms, unknown) else { continue };
            let (region, number) = (&host.regions[id.0], regions.len());
            self.add((*regions.entry(id).or_insert(number), discriminant(&region.memory), region.element));
            self.add(region.length.as_ref().map(discriminant));
            if let Some(Extent::Elements(length) | Extent::Bytes(length)) = region.length {
                self.term(length);
            }
        }
    }
}

/// A hash of all that decides who does what to which memory in a kernel, and between which barriers.
pub fn likeness(terms: &Terms, kernel: &Kernel, host: &Host) -> Option<u64> {
    let (mut canon, layout) = (Canon { joins_precisions: true, ..Canon::new(terms) }, &kernel.layout);
    canon.add((kernel.function, matches!(kernel.entry, Entry::Alone(_)), kernel.axes_read, kernel.pin.is_some()));
    canon.add((layout.dimensions, layout.extent.is_some(), layout.is_hidden));
    let ranges = kernel.local.into_iter().chain(kernel.global).chain(layout.extent.into_iter().flatten());
    ranges.chain(kernel.pin.map(|pin| pin.size)).for_each(|size| canon.term(size));
    canon.in_loop(kernel.in_loop);
    // Where work-items pass nothing to each other, it only matters whether they store the same.
    let is_apart = kernel.collectives.is_empty()
        && kernel.accesses.iter().all(|access| access.atomic.is_none() && terms[access.address].block.is_none());
    for access in &kernel.accesses {
        canon.add((access.loc, access.stored.is_some(), access.result.is_some(), access.barriers, access.fences));
        canon.term(access.address);
        canon.path(access.path, kernel.root);
        canon.in_loop(access.in_loop);
        access.atomic.iter().for_each(|atomic| canon.model(atomic.model));
        match access.stored {
            Some(stored) if is_apart && !matches!(stored.ty(), Type::Int { .. } | Type::Address(_)) => {
                canon.add((terms[stored].deps & (Deps::VARYING | Deps::GROUP | Deps::DATA | Deps::GEOMETRY)).bits())
            }
            stored => stored.into_iter().for_each(|stored| canon.term(stored)),
        }
    }
    for collective in &kernel.collectives {
        canon.add((collective.loc, collective.scope, collective.chunk));
        let agreed = collective.agreed.iter().map(|argument| argument.value);
        agreed.chain([collective.operand, collective.source, collective.result]).for_each(|value| canon.term(value));
        collective.reads.iter().chain([&collective.path]).for_each(|&path| canon.path(path, kernel.root));
    }
    for sync in &kernel.syncs {
        canon.add((sync.waits, sync.position));
        canon.model(sync.model);
        canon.path(sync.path, kernel.root);
    }
    kernel.escaped.iter().filter(|_| !is_apart).for_each(|&escaped| canon.term(escaped));
    canon.origins(host);
    canon.tests(kernel.root);
    canon.finish()
}
