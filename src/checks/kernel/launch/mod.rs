//! Faults in a launch's ranges.

mod dimensions;
mod examples;
mod local_memory;
mod misuse;
mod oversized;
mod ranges;
mod rows;

pub use dimensions::{Swap, Symptom};
pub use local_memory::Overfull;
pub use misuse::{Lacking, Misuse};
pub use oversized::Oversized;
pub use ranges::{Invalid, Problem};
use rustc_hash::FxHashSet;

use crate::ir::host::{Extent, Host, Object};
use crate::ir::kernel::Entry;
use crate::ir::term::{Deps, Op, Query, Term};
use crate::solve::{Subject, inputs};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::BinaryOp;

#[derive(Clone, Debug, Default)]
pub struct Shapes {
    invalid: Vec<Invalid>,
    pub oversized: Vec<Oversized>,
    pub swapped: Vec<Swap>,
    pub overfull: Vec<Overfull>,
    pub misuses: Vec<Misuse>,
    /// The functions that some unit calls and another defines.
    pub imported: FxHashSet<Symbol>,
}

impl Shapes {
    pub fn merge(&mut self, other: Shapes) {
        self.invalid.extend(other.invalid);
        self.oversized.extend(other.oversized);
        self.swapped.extend(other.swapped);
        self.overfull.extend(other.overfull);
        self.misuses.extend(other.misuses);
        self.imported.extend(other.imported);
    }

    /// A size that is only an example does not count where the callers in another unit choose it.
    pub fn invalid(&self) -> impl Iterator<Item = &Invalid> {
        self.invalid.iter().filter(|invalid| invalid.chosen_by.is_none_or(|root| !self.imported.contains(&root)))
    }

    pub fn examine(&mut self, subject: &Subject, host: &Host) {
        self.misuses.extend(misuse::missing_dimensions(subject));
        let (Entry::Launch { call, range, .. }, layout) = (subject.kernel.entry, &subject.kernel.layout) else {
            return;
        };
        let launch = Launch {
            subject,
            host,
            call,
            range: layout.nd_range.unwrap_or(range),
            argument: range,
            trusts_presets: false,
        };
        self.misuses.extend(launch.local_accessor_without_groups());
        self.overfull.extend(Launch { trusts_presets: true, ..launch }.overfull());
        if layout.dimensions == 0 {
            return;
        }
        if layout.extent.is_none() {
            self.invalid.extend(launch.invalid());
            self.oversized.extend(Launch { trusts_presets: true, ..launch }.oversized());
        }
        self.swapped.extend(launch.swap());
    }
}

/// The places that tell of a launch's ranges.
#[derive(Clone, Debug)]
pub struct Places {
    /// Where the `nd_range` or `range` is made.
    pub range: Loc,
    /// Where a wrapper makes it. `range` is then what the wrapper's caller passes.
    pub in_wrapper: Option<Loc>,
    /// The ranges and constants that it is made of, and the argument that hands it over.
    pub parts: Vec<Loc>,
    pub constants: Vec<Loc>,
    pub argument: Loc,
    /// The calls that lead to the launch, innermost first.
    pub calls: Vec<Loc>,
    pub launch: Loc,
}

#[derive(Clone, Copy)]
struct Launch<'l> {
    subject: &'l Subject<'l>,
    host: &'l Host,
    call: Loc,
    range: Loc,
    argument: Loc,
    /// A default that could be overridden is enough for a warning, and not for an error.
    trusts_presets: bool,
}

impl Launch<'_> {
    /// The constant behind an unknown.
    fn preset(&self, term: Term) -> Option<Term> {
        // The tree does not tell `v(4)` from `v{4}`, so a small length may be an element.
        const LEAST_LENGTH: i64 = 64;
        let (terms, host) = (self.subject.terms, self.host);
        let key = terms.key(term)?;
        match host.object(terms, term) {
            Some(Object::Size(of)) if let Some(Extent::Elements(length)) = host.regions[of.0].length => {
                (terms.integer(length)? >= LEAST_LENGTH).then_some(length)
            }
            _ => host.presets.get(&key).copied().filter(|_| self.trusts_presets),
        }
    }

    fn places(&self, parts: &[Loc], extents: &[Term]) -> Places {
        /// Of the constants, and of the calls: an advisory needs only the nearest.
        const MOST_SHOWN: usize = 4;
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let is_value = |term: Term| !matches!(terms[term].op, Op::Symbol(_) | Op::Alive(_));
        let defined = |term: Term| {
            let node = &terms[term];
            let is_named = node.name.is_some() || node.loc.macro_body().is_some();
            (matches!(node.op, Op::Const(_)) && is_named && terms.integer(term) != Some(1)).then_some(node.loc)
        };
        let presets = inputs(terms, extents.iter().copied()).into_iter().filter_map(|term| self.preset(term));
        let constants = terms.reachable(extents.iter().copied(), is_value).into_iter().filter_map(defined);
        let constants = constants.chain(presets.map(|preset| terms[preset].loc)).take(MOST_SHOWN);
        let calls = terms.stack(kernel.call).skip(1).map(|call| terms[call]);
        let calls = calls.filter(|call| call.caller.is_some() && !call.loc.site.contains(self.call.site));
        let is_argument = |loc: &Loc| kernel.launched_at.site.contains(loc.site) && loc.site != kernel.launched_at.site;
        let passed = || {
            terms.reachable(extents.iter().copied(), is_value).into_iter().map(|term| terms[term].loc).find(is_argument)
        };
        let in_wrapper = kernel.layout.is_from_wrapper.then_some(self.range);
        Places {
            range: in_wrapper.map_or(self.range, |_| passed().unwrap_or(kernel.launched_at)),
            in_wrapper,
            parts: parts.to_vec(),
            constants: constants.collect(),
            argument: self.argument,
            calls: calls.map(|call| call.loc).take(MOST_SHOWN).collect(),
            launch: self.call,
        }
    }

    /// The tests on one dimension's ids that guard the kernel's stores, each with the truth it must have.
    /// With `all`, also those that guard only loads, and the tests of loops, which may stride past the range's end.
    fn guards(&self, axis: usize, all: bool) -> Vec<(Term, bool)> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let mut seen = FxHashSet::default();
        let accesses = kernel.accesses.iter().filter(|access| all || access.stored.is_some());
        let steps = accesses.flat_map(|access| terms.steps(access.path, kernel.root));
        let tests = steps.filter(|&step| seen.insert(step)).flat_map(|step| terms.conjuncts(terms[step].condition));
        let is_on_axis = |test: Term| {
            let axes = inputs(terms, [test]).into_iter().filter_map(|term| match terms[term].op {
                Op::Query(Query::LocalId(axis) | Query::GroupId(axis)) => Some(axis),
                _ => None,
            });
            axes.into_iter().all(|read| read == axis)
        };
        let is_bound = |&(test, _): &(Term, bool)| {
            matches!(terms[test].op, Op::Binary(BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge, ..))
                && terms.depends(test, Deps::GROUP)
                && !terms.depends(test, Deps::DATA | Deps::GEOMETRY)
                && (all || terms[test].in_loop <= kernel.in_loop)
                && is_on_axis(test)
        };
        // An unrolled loop makes the same test many times.
        let mut made = FxHashSet::default();
        tests
            .filter(|&(test, truth)| made.insert((terms[test].fingerprint, truth, terms[test].in_loop)))
            .filter(is_bound)
            .collect()
    }
}
