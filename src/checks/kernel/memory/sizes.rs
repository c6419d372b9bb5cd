//! Values for a launch's unknown sizes, chosen so that a witness does not rest on breaking a rule that nobody wrote down.
//!
//! Sizes and strides usually obey such rules: one is at most another, or fits a table, or is a multiple of something.
//! So a fault counts only if it shows in every one of a family of samples, of which each likely rule leaves one alone.
//! They are all round, except for a size that the host rounds up to whole work-groups, which shows that it may be any.

use rustc_hash::FxHashMap;

use crate::checks::kernel::context::is_from_host;
use crate::ir::term::{Deps, Op, PathId, Term, X};
use crate::solve::player::{Script, Use};
use crate::solve::{Geometry, Question, Subject, World};

/// The values that a large unknown, and a small one, are given in turn until the host's checks accept them.
const SCALES: [i64; 7] = [1024, 128, 16, 4, 1 << 14, 1 << 20, 1 << 12];
const SMALL: [i64; 7] = [1, 2, 4, 16, 64, 256, 1 << 16];
const PRIMES: [i64; 8] = [3, 7, 11, 19, 29, 41, 53, 67];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Member {
    /// All are equal: a power of two times this.
    Equal(i64),
    /// No two are alike, and each is larger, or smaller, than the one before.
    Ascending,
    Descending,
    /// The same as `Ascending`, with a work-group as small as is usual.
    Narrow,
    /// All are as large as an address allows.
    Large,
    /// Those that memory is sized by are large. The others are as small as can be: this, if they stand in an address.
    Generous(i64),
}

pub struct Target {
    sizing: Vec<u64>,
    indexing: Vec<u64>,
    is_local: bool,
    /// The largest value that any unknown is given.
    largest: i64,
}

pub struct Sizes<'s> {
    subject: &'s Subject<'s>,
    /// The unknowns that are given values, in a fixed order.
    keys: Vec<u64>,
    shaping: Vec<u64>,
    ranging: Vec<u64>,
    /// Those that only size a dimension which the kernel never asks about. Its callers pass 1.
    idle: Vec<u64>,
    /// For each that the host rounds up, the least value that fills a work-group.
    rounded: FxHashMap<u64, i64>,
}

/// The terms that decide where an access goes and who makes it.
pub fn deciders(subject: &Subject, used: &Use) -> Vec<Term> {
    subject.terms.conditions(used.access.path, subject.kernel.root).chain([used.access.address]).collect()
}

impl<'s> Sizes<'s> {
    pub fn of(subject: &'s Subject<'s>, script: &Script, more: &[Term], question: &Question) -> Sizes<'s> {
        let (terms, range) = (subject.terms, subject.kernel.range());
        let shaping =
            if subject.kernel.layout.extent.is_some() { Vec::new() } else { subject.unknowns(&subject.kernel.local) };
        let is_switch = |test: Term| !terms.depends(test, Deps::VARYING | Deps::GROUP) && terms[test].in_loop.is_none();
        let bounds: Vec<Term> =
            script.conditions.iter().chain(more).copied().filter(|&test| !is_switch(test)).collect();
        let mut keys = subject.unknowns(&[&script.sizes, &range[..], &script.addresses, &bounds].concat());
        let is_pointer = |key: u64| script.regions.iter().any(|region| terms.key(region.root) == Some(key));
        keys.retain(|&key| !is_pointer(key) && !subject.host.flags.contains(&key) && !question.is_equated(key));
        let ranging = subject.unknowns(&range);
        let layout = &subject.kernel.layout;
        let is_read = |axis: &usize| layout.group_reads[*axis].or(layout.local_reads[*axis]).is_some() || *axis == X;
        let read: Vec<Term> =
            (0..3).filter(is_read).flat_map(|axis| [range[axis], subject.kernel.local[axis]]).collect();
        let needed = subject.unknowns(&[&script.sizes, &read[..], &script.addresses, &bounds].concat());
        let idle = ranging.iter().copied().filter(|key| !needed.contains(key)).collect();
        let mut sizes = Sizes { subject, keys, shaping, ranging, idle, rounded: FxHashMap::default() };
        let free = sizes.ranging.iter().filter(|&&key| subject.host.is_free(key) && !sizes.shaping.contains(&key));
        sizes.rounded = free.filter_map(|&key| Some((key, sizes.filling(question, key)?))).collect();
        sizes
    }

    pub fn has_open_shape(&self) -> bool {
        !self.shaping.is_empty()
    }

    pub fn count(&self) -> usize {
        self.keys.len()
    }

    /// Whether an access goes only by the sides of its own array. The program then says that they may differ.
    pub fn are_all_sides(&self, size: &[Term], deciders: &[Term], is_residue: bool) -> bool {
        let (sides, used) = (self.subject.unknowns(size), self.subject.unknowns(deciders));
        // The range has no bearing on an index that is data, wrapped.
        let is_apart = |key: &u64| !self.keys.contains(key) || is_residue && self.ranging.contains(key);
        are_sides(self.subject, size)
            && used.iter().chain(&self.ranging).all(|key| sides.contains(key) || is_apart(key))
            && !self.are_compared(&sides)
    }

    /// Whether the host tests one of some unknowns against another. Samples pass over a test that only sets a status.
    fn are_compared(&self, keys: &[u64]) -> bool {
        let Subject { terms, kernel, .. } = *self.subject;
        let tests = terms.conditions(kernel.root, PathId::ROOT);
        let among = |term: Term| {
            self.subject.unknowns(&[term]).into_iter().filter(|key| keys.contains(key)).collect::<Vec<_>>()
        };
        let inputs = terms.reachable(tests, |input| terms.depends(input, Deps::SYMBOL));
        inputs.into_iter().filter_map(|input| terms.ordered((input, true))).any(|(less, more)| {
            let (less, more) = (among(less), among(more));
            !less.is_empty() && !more.is_empty() && less.iter().all(|key| !more.contains(key))
        })
    }

    /// If the host rounds an unknown up to whole work-groups: the least power of two that fills one.
    fn filling(&self, question: &Question, key: u64) -> Option<i64> {
        const LARGE: i64 = 1 << 16;
        let extents = self.subject.kernel.range().into_iter().filter(|&it| self.subject.unknowns(&[it]).contains(&key));
        extents.into_iter().find_map(|extent| {
            let given = |value: i64, other: u64| match other {
                _ if other == key => value,
                _ if self.shaping.contains(&other) || !self.subject.host.is_free(other) => 64,
                _ => 1,
            };
            let at = |value: i64| question.suppose(extent, |other| given(value, other));
            let (least, past) = (at(1), at(LARGE + 3));
            (least > 0 && past > least && past == at(LARGE + 4)).then_some(())?;
            (0..16).map(|power| 1 << power).find(|&value| at(value + 1) > least)
        })
    }

    /// An unknown's value in a member of the family, once the host has refused `refusals` others.
    fn value(&self, (rank, key): (usize, u64), member: Member, refusals: usize, target: &Target) -> i64 {
        let (is_shaping, filling) = (self.shaping.contains(&key), self.rounded.get(&key));
        let (scale, prime) = (SCALES[refusals].min(target.largest / 16), |rank: usize| PRIMES[rank % PRIMES.len()]);
        let large = if refusals == 0 { target.largest } else { scale };
        let round = match member {
            _ if self.idle.contains(&key) => return SMALL[refusals],
            Member::Generous(_) if is_shaping && !target.sizing.contains(&key) => {
                [16, 32, 64, 128, 256, 4, 1024][refusals]
            }
            Member::Narrow if is_shaping => [16, 32, 8, 64, 4, 256, 1024][refusals],
            Member::Equal(1) | Member::Generous(_) if is_shaping => [256, 32, 16, 8, 4, 1024, 512][refusals],
            _ if is_shaping => [64, 16, 32, 8, 4, 256, 1024][refusals],
            Member::Generous(_) if target.sizing.contains(&key) => large,
            Member::Generous(least) => {
                let first = if self.ranging.contains(&key) {
                    filling.filter(|_| target.is_local).map_or(1, |filling| filling + 1)
                } else if target.indexing.contains(&key) {
                    least
                } else {
                    1
                };
                return if refusals == 0 { first } else { SMALL[refusals].max(first) };
            }
            Member::Large if self.keys.len() > 3 => large.min(1 << 14),
            Member::Large => large,
            Member::Equal(factor) => scale * factor,
            Member::Ascending | Member::Narrow => scale / 4 * prime(rank),
            Member::Descending => scale / 4 * prime(self.keys.len() - 1 - rank),
        };
        round + 3 * i64::from(filling.is_some())
    }

    /// What a sample is made for: memory of these sizes, as reached by these addresses.
    pub fn target(&self, question: &Question, sizes: &[Vec<Term>], is_local: bool, addresses: &[Term]) -> Target {
        let (sizing, indexing) = (self.subject.unknowns(&sizes.concat()), self.subject.unknowns(addresses));
        // Products of sizes must stay within what an address can hold.
        let count = |size: &Vec<Term>, value: i64| {
            size.iter().fold(1i64, |count, &factor| count.saturating_mul(question.suppose(factor, |_| value)))
        };
        let fits = |&value: &i64| match sizes {
            [] => value.ilog2() as usize * self.keys.len().min(4) <= 48,
            _ => sizing.is_empty() || sizes.iter().all(|size| count(size, value) <= 1 << 35),
        };
        let largest = [1 << 8, 1 << 11, 1 << 16, 1 << 22].into_iter().take_while(fits).last().unwrap_or(64);
        Target { sizing, indexing, is_local, largest }
    }

    /// Gives the question's unknowns the values of one member of the family.
    pub fn prefer(&self, question: &mut Question, geometry: Geometry, member: Member, target: &Target) {
        let (mut refusals, mut failures) = (vec![0; self.keys.len()], 0);
        loop {
            let keys = self.keys.iter().copied().enumerate();
            question.prefer(keys.map(|key| (key.1, self.value(key, member, refusals[key.0], target))).collect());
            let world = self.keys.first().and_then(|_| question.world(geometry, 0));
            let mut is_changed = false;
            for (count, key) in refusals.iter_mut().zip(&self.keys) {
                if *count + 1 < SCALES.len() && !world.as_ref().is_some_and(|world| world.is_as_preferred(*key)) {
                    (*count, is_changed) = (*count + 1, true);
                }
            }
            failures += u32::from(world.is_none());
            if !is_changed || failures > 1 {
                return;
            }
        }
    }

    /// Whether the unknowns in some terms and in the range have the family's values, and none that chance found to pass
    /// a check of the host's.
    pub fn hold(&self, world: &World, terms: &[Term]) -> bool {
        self.subject.unknowns(terms).iter().chain(&self.ranging).all(|&key| world.is_as_preferred(key))
            && !self.rest_on_guess(&[terms, &self.subject.kernel.range()].concat())
    }

    /// Whether terms take a value from one of the host's loops that ends on something out of sight, as a parser's does.
    fn rest_on_guess(&self, roots: &[Term]) -> bool {
        let Subject { terms, host, .. } = *self.subject;
        let inputs = terms.reachable(roots.iter().copied(), |input| terms[input].constant.is_none());
        let hosts = inputs.into_iter().filter(|&input| is_from_host(self.subject, input));
        hosts.into_iter().any(|input| match terms[input].op {
            Op::Exit(id, _) => terms[id].stays.is_none_or(|stays| {
                // A loop may double the work-group up to a limit that a getter gives.
                let is_chosen = |key: &u64| host.is_input(*key) || self.shaping.contains(key);
                terms[stays].in_loop < Some(id) || !self.subject.unknowns(&[stays]).iter().all(is_chosen)
            }),
            _ => false,
        })
    }

    /// Whether a size rests on an unknown that has no bearing on an access, and so may be as large as that needs.
    pub fn is_unrelated(&self, size: &[Term], deciders: &[Term]) -> bool {
        let used = self.subject.unknowns(deciders);
        self.subject
            .unknowns(size)
            .iter()
            .any(|key| !used.contains(key) && !self.ranging.contains(key) && !self.shaping.contains(key))
    }
}

/// Whether a size is made of several that the user is free to choose, as the sides of a matrix are.
pub fn are_sides(subject: &Subject, size: &[Term]) -> bool {
    let unknowns = subject.unknowns(size);
    unknowns.len() > 1 && unknowns.iter().all(|&key| subject.host.is_free(key))
}
