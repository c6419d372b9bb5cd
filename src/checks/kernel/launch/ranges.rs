//! An `nd_range` that no device accepts.

use super::{Launch, Places};
use crate::checks::kernel::context::volume;
use crate::coverage::Rules;
use crate::ir::term::{Deps, Function, Op, Term};
use crate::solve::{Example, Grid, inputs, unknowns};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::BinaryOp;
use crate::witness::Witness;

/// What devices give as their largest work-group.
const LIMITS: [i64; 3] = [1024, 512, 256];

#[derive(Clone, Debug)]
pub struct Invalid {
    pub problem: Problem,
    /// As the program writes them, without padding.
    pub global: Vec<i64>,
    pub local: Vec<i64>,
    pub witness: Witness,
    /// The function whose callers choose the size that fails.
    pub(super) chosen_by: Option<Symbol>,
    pub places: Places,
}

#[derive(Clone, Debug)]
pub enum Problem {
    /// `dimension` is `None` where there is only one. `is_example` if the global range is one of many that the launch can have.
    Indivisible {
        dimension: Option<usize>,
        is_example: bool,
        guard: Option<Loc>,
    },
    /// The global range is the number of work-groups.
    CountsGroups {
        dimension: Option<usize>,
    },
    Contradicts {
        required: Vec<i64>,
        attribute: Loc,
    },
}

/// A problem, with the global and the local range that show it.
type Fault = (Problem, Vec<i64>, Vec<i64>);

impl Launch<'_> {
    pub(super) fn invalid(&self) -> Option<Invalid> {
        let (kernel, layout) = (self.subject.kernel, &self.subject.kernel.layout);
        let first = 3 - layout.dimensions;
        let (((problem, global, local), witness), axes) = match self.contradiction() {
            Some(found) => (found, first..3),
            None => (first..3).find_map(|axis| Some((self.remainder(axis)?, axis..axis + 1)))?,
        };
        let extents = [&kernel.global[axes.clone()], &kernel.local[axes]].concat();
        let places = self.places(&[&layout.global_ranges[..], &layout.local_ranges].concat(), &extents);
        let terms = self.subject.terms;
        let is_given =
            matches!(problem, Problem::Indivisible { is_example: true, .. }) && self.rounding(extents[0]).is_none();
        let chosen_by = terms.stack(kernel.call).last().filter(|_| is_given).map(|root| terms[root].callee);
        Some(Invalid { problem, global, local, witness, chosen_by, places })
    }

    fn contradiction(&self) -> Option<(Fault, Witness)> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let (required, attribute) = kernel.layout.required.as_ref()?;
        let sizes = [&kernel.local[..], required].concat();
        if !sizes.iter().all(|&size| self.is_chosen(size) && terms[size].op != Op::DeviceLimit) {
            return None;
        }
        self.search(&sizes, (LIMITS[0], &[]), &mut |example| {
            let local = example.range(kernel.local)?[3 - kernel.layout.dimensions..].to_vec();
            let required: Vec<i64> = required.iter().map(|&size| example.value(size)).collect::<Option<_>>()?;
            // Before SYCL 2020 the attribute always had three sizes, and compilers differ on their order.
            let differs =
                if required.len() == local.len() { required != local } else { volume(&required) != volume(&local) };
            differs.then(|| (Problem::Contradicts { required, attribute: *attribute }, Vec::new(), local))
        })
    }

    fn remainder(&self, axis: usize) -> Option<(Fault, Witness)> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let (global, local) = (kernel.global[axis], kernel.local[axis]);
        let is_local = |term: Term| terms.are_alike(terms.bare(term), terms.bare(local));
        let is_multiple =
            matches!(terms[terms.bare(global)].op, Op::Binary(BinaryOp::Mul, a, b) if is_local(a) || is_local(b));
        if is_multiple || is_local(global) || terms.integer(local) == Some(1) {
            return None;
        }
        let dimension = Some(axis + kernel.layout.dimensions - 3).filter(|_| kernel.layout.dimensions > 1);
        let is_fixed = self.is_chosen(global) && self.is_chosen(local);
        let counts_groups = self.rounded_quotient(global).is_some_and(is_local);
        let is_rounded = self.rounding(global).is_some() && self.is_chosen(local);
        let is_free = unknowns(terms, [global, local]).iter().all(|key| self.host.is_free(*key));
        if !(is_fixed || counts_groups || is_rounded || is_free) {
            return None;
        }
        let guards = self.guards(axis, true);
        let mut test = |example: &Example| {
            let (all, group) = (example.value(global)?, example.value(local)?);
            if all <= 0 || group <= 0 || all % group == 0 {
                return None;
            }
            let guard = cut_at_end(example, axis, (all, group), &guards).map(|test| terms[test].loc);
            let bounds_groups = || cut_at_end(example, axis, (all.saturating_mul(group), group), &guards).is_some();
            let problem = match guard {
                _ if counts_groups || bounds_groups() => Problem::CountsGroups { dimension },
                None if !is_fixed && !is_rounded => return None,
                _ => Problem::Indivisible { dimension, is_example: !is_fixed, guard },
            };
            Some((problem, vec![all], vec![group]))
        };
        // A work-group that follows the device's limit is wrong only if it is wrong at every limit.
        let asks = inputs(terms, [global, local]).iter().any(|&term| terms[term].op == Op::DeviceLimit);
        let limits = if asks { &LIMITS[..] } else { &LIMITS[..1] };
        let found: Option<Vec<_>> =
            limits.iter().map(|&limit| self.search(&[global, local], (limit, &[]), &mut test)).collect();
        let found = found?.into_iter().next()?;
        // Too few work-items are launched whatever the constants are, but a remainder needs the right ones.
        let unseen = [global, local].into_iter().find(|&range| terms.depends(range, Deps::UNSEEN));
        if let (Some(range), ((Problem::Indivisible { .. }, ..), _)) = (unseen, &found) {
            self.subject.undecided(Rules::INVALID_ND_RANGE, self.subject.cause_of(range), self.range);
            return None;
        }
        Some(found)
    }

    /// The divisor of `(n + d - 1) / d`, `n / d + 1` or `ceil(n / d)`, capped or not.
    fn rounded_quotient(&self, term: Term) -> Option<Term> {
        let terms = self.subject.terms;
        let op = |term: Term| terms[terms.bare(term)].op;
        let divisor = |term: Term| if let Op::Binary(BinaryOp::Div, _, by) = op(term) { Some(by) } else { None };
        match op(term) {
            Op::Apply(Function::Ceil, quotient) => divisor(quotient),
            Op::Select(_, a, b) if terms.integer(a).is_some() => self.rounded_quotient(b),
            Op::Select(_, a, b) if terms.integer(b).is_some() => self.rounded_quotient(a),
            Op::Binary(BinaryOp::Add, a, b) if terms.integer(b) == Some(1) => divisor(a),
            Op::Binary(BinaryOp::Add, a, b) if terms.integer(a) == Some(1) => divisor(b),
            Op::Binary(BinaryOp::Div, sum, by) => {
                let is_padded = match op(sum) {
                    Op::Binary(BinaryOp::Sub, padded, one) => {
                        terms.integer(one) == Some(1) && matches!(op(padded), Op::Binary(BinaryOp::Add, ..))
                    }
                    Op::Binary(BinaryOp::Add, _, pad) => {
                        terms.integer(pad).zip(terms.integer(by)).is_some_and(|(pad, by)| pad == by.wrapping_sub(1))
                            || matches!(op(pad), Op::Binary(BinaryOp::Sub, _, one) if terms.integer(one) == Some(1))
                    }
                    _ => false,
                };
                is_padded.then_some(by)
            }
            _ => None,
        }
    }

    /// The constant that a size is rounded up to a multiple of.
    fn rounding(&self, term: Term) -> Option<i64> {
        let terms = self.subject.terms;
        let Op::Binary(BinaryOp::Mul, a, b) = terms[terms.bare(term)].op else { return None };
        let step = |(count, step)| self.rounded_quotient(count).and(terms.integer(step));
        [(a, b), (b, a)].into_iter().find_map(step)
    }

    /// Whether the source and the device's limit fix a size, or it is a choice at run time among such sizes.
    pub(super) fn is_chosen(&self, size: Term) -> bool {
        let terms = self.subject.terms;
        let is_known = |&term: &Term| {
            !matches!(terms[term].op, Op::Symbol(_) | Op::Exit(..) | Op::DeviceSize(_)) || self.preset(term).is_some()
        };
        self.subject.is_choice(size) || inputs(terms, [size]).iter().all(is_known)
    }
}

/// A guard that turns away just the work-items past the global range. Its author expects that range rounded up.
fn cut_at_end(example: &Example, axis: usize, (all, group): (i64, i64), guards: &[(Term, bool)]) -> Option<Term> {
    let on_axis = |value: i64, rest: i64| std::array::from_fn(|other| if other == axis { value } else { rest });
    let grid = Grid::covering(on_axis(all, 1), on_axis(group, 1))?;
    let holds = |test: Term, id: i64| Example { item: Some((grid, on_axis(id, 0))), ..*example }.holds(test);
    let cuts =
        |&&(test, truth): &&(Term, bool)| holds(test, all - 1) == Some(truth) && holds(test, all) == Some(!truth);
    guards.iter().find(cuts).map(|(test, _)| *test)
}
