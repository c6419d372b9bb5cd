//! Data that is handed over through an atomic: a "last group" counter, a flag or a lock.
//!
//! The shape is a store, an atomic that signals, an atomic whose result lets a work-item go on, and a load. It needs
//! a release between the first two, and an acquire between the last two, at device scope for global memory.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{address, schedule};
use crate::analysis::term::{Deps, Op, PathId, Reason, Term};
use crate::analysis::trace::{Access, Atomic, Atomicity, Entry};
use crate::analysis::witness::Subject;
use crate::source::Loc;
use crate::sycl::memory::{Order, Reach, Space};

/// Kernels with more atomics than this use them for sums, and only the first are looked at.
const MOST_ATOMICS: usize = 32;

#[derive(Clone, Debug)]
pub struct HandOff {
    pub entry: Entry,
    pub weakness: Weakness,
    pub space: Space,
    pub store: Loc,
    pub signal: Loc,
    pub gate: Loc,
    /// The test of the gate's result.
    pub test: Loc,
    pub load: Loc,
    /// Where the weak atomic is declared.
    pub declared: Loc,
}

#[derive(Clone, Copy, Debug)]
pub enum Weakness {
    NoRelease,
    /// The release here reaches only one work-group.
    Narrow(Loc),
    NoAcquire,
}

struct Search<'s> {
    subject: &'s Subject<'s>,
    accesses: &'s [Access],
    space: Space,
}

pub fn find(subject: &Subject) -> Vec<HandOff> {
    let searches =
        [Space::Global, Space::Local].map(|space| Search { subject, accesses: &subject.kernel.accesses, space });
    searches.iter().flat_map(|search| search.gates().filter_map(|gate| search.through(gate))).collect()
}

/// The accesses to local memory that an atomic orders, or is meant to, in place of a barrier.
pub fn gated(subject: &Subject) -> FxHashSet<usize> {
    let (terms, accesses) = (subject.terms, &subject.kernel.accesses);
    let (search, mut gated) = (Search { subject, accesses, space: Space::Local }, FxHashSet::default());
    for gate in search.gates() {
        let Access { atomic: Some(Atomic { model, result: Some(result) }), barriers, fences, path, .. } =
            accesses[gate]
        else {
            continue;
        };
        let waits = search.spin(gate).is_some() && search.signals(gate).next().is_some();
        let is_gated = |&at: &usize| {
            let acquires = model.order != Some(Order::Relaxed) || accesses[at].fences > fences;
            search.is_plain(at)
                && !terms.exclusive(accesses[at].path, path)
                && (waits || acquires && search.test_on(accesses[at].path, result, &[]).is_some())
        };
        gated.extend((gate..accesses.len()).take_while(|&at| accesses[at].barriers == barriers).filter(is_gated));
    }
    gated
}

impl Search<'_> {
    fn is_in_space(&self, at: usize) -> bool {
        self.subject.terms[self.accesses[at].address].block.is_some() == (self.space == Space::Local)
    }

    fn is_plain(&self, at: usize) -> bool {
        self.is_in_space(at) && self.accesses[at].atomic.is_none()
    }

    fn gates(&self) -> impl Iterator<Item = usize> {
        let is_gate =
            |&at: &usize| self.accesses[at].atomic.is_some_and(|it| it.result.is_some()) && self.is_in_space(at);
        (0..self.accesses.len()).filter(is_gate).take(MOST_ATOMICS)
    }

    fn signals(&self, gate: usize) -> impl Iterator<Item = usize> {
        let is_update = |at: usize| self.accesses[at].atomic.is_some() && self.accesses[at].stored.is_some();
        (0..self.accesses.len()).filter(move |&at| at != gate && is_update(at) && self.share_root(at, gate))
    }

    /// The test of a loop that goes round on an atomic's result.
    fn retry(&self, gate: usize) -> Option<Term> {
        let access = &self.accesses[gate];
        let (own_loop, result) =
            (access.in_loop.filter(|&id| Some(id) > self.subject.kernel.in_loop)?, access.atomic?.result?);
        self.subject.terms[own_loop].stays.filter(|&stays| self.follows(stays, result, &[]))
    }

    /// The same, if the loop waits. One that retries an update does not.
    fn spin(&self, gate: usize) -> Option<Term> {
        let updates = self.accesses[gate].stored.is_some_and(|operand| self.subject.terms.depends(operand, Deps::DATA));
        self.retry(gate).filter(|_| !updates)
    }

    fn share_root(&self, a: usize, b: usize) -> bool {
        let terms = self.subject.terms;
        let root = |at: usize| terms[address::root(terms, self.accesses[at].address)].fingerprint;
        root(a) == root(b)
    }

    /// Whether a term is computed from `result`, or from local memory in which a work-item left it.
    fn follows(&self, term: Term, result: Term, relays: &[Term]) -> bool {
        let terms = self.subject.terms;
        let is_relayed = |inner: Term| matches!(terms[inner].op, Op::Load(from) if terms[from].block.is_some_and(|block| relays.contains(&block)));
        let enters = |inner: Term| terms.depends(inner, Deps::DATA);
        terms.reachable([term], enters).into_iter().any(|inner| inner == result || is_relayed(inner))
    }

    /// The last test on a path that follows from `result`.
    fn test_on(&self, path: PathId, result: Term, relays: &[Term]) -> Option<Term> {
        let terms = self.subject.terms;
        let steps = terms.steps(path, self.subject.kernel.root).map(|step| terms[step]);
        let tests = steps.filter(|step| !matches!(step.reason, Reason::Alive(_))).map(|step| step.condition);
        tests.filter(|&test| test >= result).find(|&test| self.follows(test, result, relays))
    }

    fn through(&self, gate: usize) -> Option<HandOff> {
        let (terms, access) = (self.subject.terms, &self.accesses[gate]);
        let result = access.atomic?.result?;
        match self.retry(gate) {
            Some(_) => self.spin(gate).and_then(|test| self.behind_flag(gate, |_| Some(test))),
            None if self.space == Space::Local => None,
            None if access.stored.is_none() => self.behind_flag(gate, |path| self.test_on(path, result, &[])),
            None if !terms.depends(access.address, Deps::VARYING) => self.last_group(gate, result),
            None => None,
        }
    }

    fn last_group(&self, gate: usize, ticket: Term) -> Option<HandOff> {
        let terms = self.subject.terms;
        let relay = |access: &Access| {
            let block = terms[access.address].block?;
            (self.follows(access.stored?, ticket, &[]) || self.test_on(access.path, ticket, &[]).is_some())
                .then_some(block)
        };
        let relays: Vec<Term> = self.accesses[gate..].iter().filter_map(relay).collect();
        let is_own_result = |&at: &usize| {
            let store = &self.accesses[at];
            self.is_plain(at)
                && store.stored.is_some()
                && terms.depends(store.address, Deps::GROUP)
                && !terms.exclusive(store.path, self.accesses[gate].path)
        };
        let stores: Vec<usize> = (0..gate).rev().filter(is_own_result).collect();
        let counter_axes = self.subject.group_axes(self.accesses[gate].address);
        (gate..self.accesses.len()).filter(|&at| self.is_plain(at) && self.accesses[at].stored.is_none()).find_map(
            |load| {
                let Access { address, path, .. } = self.accesses[load];
                // The load must range over groups that the store tells apart.
                let gathers = |store: usize| {
                    let (stored, loaded) =
                        (self.subject.group_axes(self.accesses[store].address), self.subject.group_axes(address));
                    stored.iter().any(|axis| !loaded.contains(axis) && !counter_axes.contains(axis))
                };
                let store = stores.iter().copied().find(|&store| self.share_root(store, load) && gathers(store))?;
                let test = self.test_on(path, ticket, &relays).filter(|_| !self.follows(address, ticket, &relays))?;
                self.judge((store, gate), (gate, load), test)
            },
        )
    }

    /// `test` gives what lets a work-item on to a path.
    fn behind_flag(&self, gate: usize, test: impl Fn(PathId) -> Option<Term>) -> Option<HandOff> {
        // With no launch in sight, the pointers may all be to local memory.
        let Entry::Launch { .. } = self.subject.kernel.entry else { return None };
        let (terms, count) = (self.subject.terms, self.accesses.len());
        let signals: Vec<usize> = self.signals(gate).collect();
        let is_later_load = |&at: &usize| {
            self.is_plain(at)
                && self.accesses[at].stored.is_none()
                && !terms.exclusive(self.accesses[at].path, self.accesses[gate].path)
        };
        (gate..count).filter(is_later_load).find_map(|load| {
            let loaded = &terms[self.accesses[load].address];
            let is_handed = |store: usize, signal: usize| {
                let Access { address, stored, path, barriers, .. } = self.accesses[store];
                let is_own_slot = terms[address].fingerprint == loaded.fingerprint
                    && terms.depends(address, Deps::VARYING | Deps::GROUP)
                    && !terms.depends(address, Deps::DATA);
                self.is_plain(store)
                    && stored.is_some()
                    && self.share_root(store, load)
                    && !is_own_slot
                    && (self.space == Space::Global || barriers == self.accesses[load].barriers)
                    && !terms.exclusive(path, self.accesses[signal].path)
            };
            signals.iter().find_map(|&signal| {
                let store = (0..signal).rev().find(|&store| is_handed(store, signal))?;
                self.judge((store, signal), (gate, load), test(self.accesses[load].path)?)
            })
        })
    }

    /// The atomic at one end of a stretch of accesses, and the fences and barriers within it.
    fn orders(&self, atomic: usize, within: Range<usize>) -> Vec<(Atomicity, bool)> {
        let syncs =
            self.subject.kernel.syncs.iter().filter(|sync| (within.start + 1..=within.end).contains(&sync.position));
        let syncs =
            syncs.filter(|sync| schedule::covers(sync, self.space)).map(|sync| (sync.model, sync.waits.is_some()));
        self.accesses[atomic].atomic.map(|own| (own.model, false)).into_iter().chain(syncs).collect()
    }

    fn judge(&self, (store, signal): (usize, usize), (gate, load): (usize, usize), test: Term) -> Option<HandOff> {
        let may = |model: &Atomicity, order: Order| model.order.is_none_or(|own| own == order || own == Order::Both);
        let needed = if self.space == Space::Local { Reach::SubGroup } else { Reach::Device };
        let is_wide = |model: &Atomicity| model.reach.is_none_or(|reach| reach >= needed);
        let (before, after) = (self.orders(signal, store..signal), self.orders(gate, gate..load));
        let releases: Vec<&(Atomicity, bool)> = before.iter().filter(|(model, _)| may(model, Order::Release)).collect();
        let wide: Vec<&Atomicity> = releases.iter().map(|(model, _)| model).filter(|model| is_wide(model)).collect();
        let acquires = after.iter().any(|(model, _)| may(model, Order::Acquire) && is_wide(model));
        let (weakness, weak) = match releases.iter().find(|(_, is_barrier)| !is_barrier) {
            Some((narrow, _)) if wide.is_empty() => (Weakness::Narrow(narrow.declared), signal),
            None if wide.is_empty() => (Weakness::NoRelease, signal),
            // A full fence before the signal alone is CUDA's `__threadfence` idiom, which devices honour.
            _ if !acquires && wide.iter().all(|model| model.order == Some(Order::Release)) => {
                (Weakness::NoAcquire, gate)
            }
            _ => return None,
        };
        let loc = |at: usize| self.accesses[at].loc;
        Some(HandOff {
            entry: self.subject.kernel.entry,
            weakness,
            space: self.space,
            store: loc(store),
            signal: loc(signal),
            gate: loc(gate),
            test: self.subject.terms[test].loc,
            load: loc(load),
            declared: self.accesses[weak].atomic?.model.declared,
        })
    }
}
