//! Data that is handed over through an atomic: a "last group" counter, a flag or a lock.
//!
//! The shape is a store, an atomic that signals, an atomic whose result lets a work-item go on, and a load. It needs
//! a release between the first two, and an acquire between the last two, at device scope for global memory.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::api::memory::{Order, Reach, Space};
use crate::checks::kernel::context::{calls, is_from_host};
use crate::coverage::{Cause, Rules};
use crate::ir::address;
use crate::ir::kernel::{Access, Atomic, Atomicity, Entry, Kernel, Sync};
use crate::ir::term::{Deps, Op, PathId, Reason, Term};
use crate::limits::{Limit, MOST_ATOMICS};
use crate::solve::Subject;
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;
use crate::witness::Witness;

#[derive(Clone, Debug)]
pub struct HandOff {
    pub entry: Entry,
    pub witness: Witness,
    pub weakness: Weakness,
    pub space: Space,
    pub store: Loc,
    pub signal: Loc,
    pub gate: Loc,
    /// The test of the gate's result.
    pub test: Loc,
    pub load: Loc,
    /// Where the weak atomic is declared. `None` for a volatile flag.
    pub declared: Option<Loc>,
    /// The calls that lead to the signal and to the gate.
    pub calls: Vec<Loc>,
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
    for gate in searches.iter().filter_map(Search::first_unexamined) {
        subject.undecided(Rules::WEAK_FENCE, Cause::Limit(Limit::MOST_ATOMICS), gate.loc);
    }
    searches.iter().flat_map(|search| search.gates().filter_map(|gate| search.through(gate))).collect()
}

/// The accesses to local memory that an atomic orders, or is meant to, in place of a barrier.
pub fn gated(subject: &Subject) -> FxHashSet<usize> {
    let (terms, accesses) = (subject.terms, &subject.kernel.accesses);
    let (search, mut gated) = (Search { subject, accesses, space: Space::Local }, FxHashSet::default());
    for gate in search.gates() {
        let Access { atomic: Some(Atomic { model, .. }), result: Some(result), barriers, fences, path, .. } =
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

    fn is_volatile(&self, at: usize) -> bool {
        self.space == Space::Global && self.subject.terms.depends(self.accesses[at].address, Deps::VOLATILE)
    }

    /// What an atomic gives back, or a volatile load of one place that a loop with nothing else in it waits on.
    fn result(&self, at: usize) -> Option<Term> {
        let (terms, access) = (self.subject.terms, &self.accesses[at]);
        if access.atomic.is_some() {
            return access.result;
        }
        let is_alone = |other: Option<&Access>| other.is_none_or(|other| other.in_loop != access.in_loop);
        if !self.is_volatile(at)
            || terms[access.address].in_loop >= access.in_loop
            || !is_alone(self.accesses.get(at + 1))
            || !is_alone(self.accesses[..at].last())
        {
            return None;
        }
        let inputs = terms.reachable(terms[access.in_loop?].stays, |input| terms.depends(input, Deps::DATA));
        inputs.into_iter().find(|&input| terms[input].op == Op::Load(access.address))
    }

    fn all_gates(&self) -> impl Iterator<Item = usize> {
        (0..self.accesses.len()).filter(|&at| self.result(at).is_some() && self.is_in_space(at))
    }

    fn gates(&self) -> impl Iterator<Item = usize> {
        self.all_gates().take(MOST_ATOMICS)
    }

    /// The first past the limit whose result decides who goes on. One that is not tested hands nothing over.
    fn first_unexamined(&self) -> Option<&Access> {
        let Subject { terms, kernel, .. } = *self.subject;
        let mut rest = self.all_gates().skip(MOST_ATOMICS).peekable();
        let later = &self.accesses[*rest.peek()?..];
        let tests = later.iter().flat_map(|access| terms.conditions(access.path, kernel.root));
        let tested = FxHashSet::from_iter(terms.reachable(tests, |input| terms.depends(input, Deps::DATA)));
        rest.find(|&at| self.result(at).is_some_and(|result| tested.contains(&result))).map(|at| &self.accesses[at])
    }

    fn signals(&self, gate: usize) -> impl Iterator<Item = usize> {
        let is_update = |at: usize| {
            self.accesses[at].stored.is_some() && (self.accesses[at].atomic.is_some() || self.is_volatile(at))
        };
        (0..self.accesses.len()).filter(move |&at| at != gate && is_update(at) && self.share_root(at, gate))
    }

    /// The test of a loop that goes round on an atomic's result.
    fn retry(&self, gate: usize) -> Option<Term> {
        let access = &self.accesses[gate];
        let (own_loop, result) =
            (access.in_loop.filter(|&id| Some(id) > self.subject.kernel.in_loop)?, self.result(gate)?);
        self.subject.terms[own_loop].stays.filter(|&stays| self.follows(stays, result, &[]))
    }

    /// The same, if the loop waits. One that retries an update does not.
    fn spin(&self, gate: usize) -> Option<Term> {
        let updates = self.accesses[gate].stored.is_some_and(|operand| self.subject.terms.depends(operand, Deps::DATA));
        self.retry(gate).filter(|_| !updates)
    }

    /// Arrays that the host carves out of one allocation count as apart.
    fn share_root(&self, a: usize, b: usize) -> bool {
        let terms = self.subject.terms;
        let is_hosts = |&pointer: &Term| is_from_host(self.subject, pointer);
        let array = |at: usize| {
            let address = self.accesses[at].address;
            let offsets = address::chain(terms, address).find(is_hosts).map(|it| address::addends(terms, it));
            let parts = offsets.into_iter().flatten().chain([address::root(terms, address)]);
            parts.map(|part| terms[part].fingerprint)
        };
        array(a).eq(array(b))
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
        let result = self.result(gate)?;
        match self.retry(gate) {
            _ if self.space == Space::Global
                && terms.depends(access.address, Deps::DATA)
                && let found @ Some(_) = self.last_child(gate, result) =>
            {
                found
            }
            Some(_) => self.spin(gate).and_then(|test| self.behind_flag(gate, |_| Some(test))),
            None if self.space == Space::Local || access.atomic.is_none() => None,
            None if access.stored.is_none() => self.behind_flag(gate, |path| self.test_on(path, result, &[])),
            None if !terms.depends(access.address, Deps::VARYING) => self.last_group(gate, result),
            None => None,
        }
    }

    /// Whether a term holds a test that a ticket equals something.
    fn picks_one(&self, term: Term, ticket: Term) -> bool {
        let terms = self.subject.terms;
        terms.reachable([term], |inner| terms.depends(inner, Deps::DATA)).into_iter().any(|inner| {
            matches!(terms[inner].op, Op::Binary(BinaryOp::Eq | BinaryOp::Ne, ..)) && self.follows(inner, ticket, &[])
        })
    }

    /// A climb up a tree, in which the last to reach a node's counter reads its children and writes the node.
    fn last_child(&self, gate: usize, ticket: Term) -> Option<HandOff> {
        let (terms, access) = (self.subject.terms, &self.accesses[gate]);
        let Op::Binary(BinaryOp::Add, _, node) = terms[terms.bare(access.address)].op else { return None };
        if !matches!(terms[node].op, Op::Carried { .. }) || terms.integer(access.stored?) != Some(1) {
            return None;
        }
        let is_rest_of_round = |at: &usize| self.accesses[*at].in_loop == access.in_loop;
        let round: Vec<usize> = (gate + 1..self.accesses.len()).take_while(is_rest_of_round).collect();
        let is_of_node = |at: usize| {
            let inputs = terms.reachable([self.accesses[at].address], |input| {
                input >= node && !matches!(terms[input].op, Op::Load(_))
            });
            inputs.contains(&node)
        };
        let is_store = |at: usize| self.accesses[at].stored.is_some();
        round.iter().copied().filter(|&at| self.is_plain(at) && is_store(at) && is_of_node(at)).find_map(|store| {
            let is_child = |&at: &usize| {
                at < store && self.is_plain(at) && !is_store(at) && self.share_root(at, store) && !is_of_node(at)
            };
            let load = round.iter().copied().find(is_child)?;
            let test = self.test_on(self.accesses[load].path, ticket, &[]).filter(|&it| self.picks_one(it, ticket))?;
            // The signal is that of the next round, so a fence anywhere in the loop may release the store.
            let is_in_loop =
                |sync: &Sync| sync.in_loop >= access.in_loop && sync.model.reach.is_none_or(|it| it == Reach::Device);
            let is_fenced = self.subject.kernel.syncs.iter().any(is_in_loop);
            self.judge((store, gate), (gate, load), test).filter(|_| !is_fenced)
        })
    }

    fn last_group(&self, gate: usize, ticket: Term) -> Option<HandOff> {
        let terms = self.subject.terms;
        let is_relay = |access: &&Access| {
            terms[access.address].block.is_some()
                && access
                    .stored
                    .is_some_and(|it| self.follows(it, ticket, &[]) || self.test_on(access.path, ticket, &[]).is_some())
        };
        let relaying: Vec<&Access> = self.accesses[gate..].iter().filter(is_relay).collect();
        let relays: Vec<Term> = relaying.iter().filter_map(|access| terms[access.address].block).collect();
        let is_sum = |&at: &usize| {
            let update = &self.accesses[at];
            update.atomic.is_some()
                && update.stored.is_some()
                && self.is_in_space(at)
                && !self.share_root(at, gate)
                && !terms.exclusive(update.path, self.accesses[gate].path)
        };
        let sums: Vec<usize> = (0..gate).rev().filter(is_sum).collect();
        let is_own_result = |&at: &usize| {
            let store = &self.accesses[at];
            self.is_plain(at)
                && store.stored.is_some()
                && terms.depends(store.address, Deps::GROUP)
                && !terms.exclusive(store.path, self.accesses[gate].path)
        };
        let stores: Vec<usize> = (0..gate).rev().filter(is_own_result).collect();
        let counter_axes = self.subject.group_axes(self.accesses[gate].address);
        (gate..self.accesses.len()).filter(|&at| self.is_in_space(at) && self.accesses[at].stored.is_none()).find_map(
            |load| {
                let Access { address, path, .. } = self.accesses[load];
                // The load must range over groups that the store tells apart.
                let gathers = |store: usize| {
                    let (stored, loaded) =
                        (self.subject.group_axes(self.accesses[store].address), self.subject.group_axes(address));
                    stored.iter().any(|axis| !loaded.contains(axis) && !counter_axes.contains(axis))
                };
                let part =
                    stores.iter().copied().find(|&it| self.is_plain(load) && self.share_root(it, load) && gathers(it));
                let store = part.or_else(|| sums.iter().copied().find(|&sum| self.share_root(sum, load)))?;
                let test = self.test_on(path, ticket, &relays).filter(|_| !self.follows(address, ticket, &relays))?;
                // A total of atomic updates is handed over only to the one that counts itself last.
                let mut tests = relaying.iter().filter_map(|relay| relay.stored).chain([test]);
                if part.is_none() && !tests.any(|test| self.picks_one(test, ticket)) {
                    return None;
                }
                self.judge((store, gate), (gate, load), test)
            },
        )
    }

    /// Whether two paths both need an index in the whole launch to have the same value.
    fn are_for_one_work_item(&self, a: PathId, b: PathId) -> bool {
        let terms = self.subject.terms;
        let is_launch_wide = |it: Term| terms.depends(it, Deps::MEMBER) && terms.depends(it, Deps::GROUP | Deps::DATA);
        let picked = |(test, truth): (Term, bool)| match terms[test].op {
            Op::Binary(BinaryOp::Eq, left, right) if truth => [(left, right), (right, left)]
                .into_iter()
                .find(|&(index, value)| is_launch_wide(index) && !terms.depends(value, Deps::VARYING | Deps::GROUP))
                .map(|(_, value)| terms[terms.bare(value)].fingerprint),
            _ => None,
        };
        let picks = |path: PathId| terms.tests(path, self.subject.kernel.root).filter_map(picked);
        picks(a).any(|pick| picks(b).any(|other| other == pick))
    }

    /// `test` gives what lets a work-item on to a path.
    fn behind_flag(&self, gate: usize, test: impl Fn(PathId) -> Option<Term>) -> Option<HandOff> {
        // With no launch in sight, the pointers may all be to local memory.
        let Entry::Launch { .. } = self.subject.kernel.entry else { return None };
        let (terms, count) = (self.subject.terms, self.accesses.len());
        let signals: Vec<usize> = self.signals(gate).collect();
        let Kernel { local, global, .. } = self.subject.kernel;
        let is_one_group = self.space == Space::Local
            || local.map(|it| terms[it].fingerprint) == global.map(|it| terms[it].fingerprint);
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
                    && (terms.depends(address, Deps::GROUP)
                        || terms.depends(address, Deps::VARYING) && is_one_group
                        || self.are_for_one_work_item(path, self.accesses[load].path))
                    && !terms.depends(address, Deps::DATA);
                self.is_plain(store)
                    && stored.is_some()
                    && self.share_root(store, load)
                    && !is_own_slot
                    && (self.accesses[signal].atomic.is_some() || !self.share_root(store, signal))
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
        let syncs = syncs.filter(|sync| sync.covers(self.space)).map(|sync| (sync.model, sync.waits.is_some()));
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
            witness: self.subject.any_run(self.accesses[load].path),
            weakness,
            space: self.space,
            store: loc(store),
            signal: loc(signal),
            gate: loc(gate),
            test: self.subject.terms[test].loc,
            load: loc(load),
            declared: self.accesses[weak].atomic.map(|atomic| atomic.model.declared),
            calls: [signal, gate].into_iter().flat_map(|at| calls(self.subject, self.accesses[at].call)).collect(),
        })
    }
}
