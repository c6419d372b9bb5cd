//! An `nd_range` that no device accepts, or whose work-group only some do.

use super::{Launch, Places};
use crate::api::devices::Device;
use crate::ir::term::{Function, LoopId, Op, PathId, Term, fingerprint};
use crate::limits::{RANGE_ITERATIONS, RANGE_SAMPLES};
use crate::solve::example::{Example, Grid, inputs, unknowns};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::BinaryOp;

/// Sizes that no work-group divides, then values that flags and modes take.
const SIZES: [i64; 7] = [1001, 100_003, 37, 1, 0, 2, 1 << 16];
const WORK_GROUPS: [i64; 3] = [64, 16, 8];
/// What devices give as their largest work-group.
const LIMITS: [i64; 3] = [1024, 512, 256];

#[derive(Debug)]
pub struct Invalid {
    pub problem: Problem,
    /// As the program writes them, without padding.
    pub global: Vec<i64>,
    pub local: Vec<i64>,
    /// The function whose callers choose the size that fails.
    pub(super) chosen_by: Option<Symbol>,
    pub places: Places,
}

#[derive(Debug)]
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

#[derive(Debug)]
pub struct Oversized {
    pub local: Vec<i64>,
    pub devices: Vec<&'static Device>,
    pub places: Places,
}

impl Launch<'_> {
    pub(super) fn invalid(&self) -> Option<Invalid> {
        let (kernel, layout) = (self.subject.kernel, &self.subject.kernel.layout);
        let first = 3 - layout.dimensions;
        let ((problem, global, local), axes) = match self.contradiction() {
            Some(found) => (found, first..3),
            None => (first..3).find_map(|axis| Some((self.remainder(axis)?, axis..axis + 1)))?,
        };
        let extents = [&kernel.global[axes.clone()], &kernel.local[axes]].concat();
        let places = self.places(&[&layout.global_ranges[..], &layout.local_ranges].concat(), &extents);
        let terms = self.subject.terms;
        let is_given =
            matches!(problem, Problem::Indivisible { is_example: true, .. }) && self.rounding(extents[0]).is_none();
        let chosen_by = terms.stack(kernel.call).last().filter(|_| is_given).map(|root| terms[root].callee);
        Some(Invalid { problem, global, local, chosen_by, places })
    }

    fn contradiction(&self) -> Option<(Problem, Vec<i64>, Vec<i64>)> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let (required, attribute) = kernel.layout.required.as_ref()?;
        let sizes = [&kernel.local[..], required].concat();
        if !sizes.iter().all(|&size| self.is_chosen(size) && terms[size].op != Op::DeviceLimit) {
            return None;
        }
        self.search(&sizes, LIMITS[0], &mut |example| {
            let local = example.range(kernel.local)?[3 - kernel.layout.dimensions..].to_vec();
            let required: Vec<i64> = required.iter().map(|&size| example.value(size)).collect::<Option<_>>()?;
            // Before SYCL 2020 the attribute always had three sizes, and compilers differ on their order.
            let differs =
                if required.len() == local.len() { required != local } else { volume(&required) != volume(&local) };
            differs.then(|| (Problem::Contradicts { required, attribute: *attribute }, Vec::new(), local))
        })
    }

    fn remainder(&self, axis: usize) -> Option<(Problem, Vec<i64>, Vec<i64>)> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let (global, local) = (kernel.global[axis], kernel.local[axis]);
        let is_local = |term: Term| terms[terms.bare(term)].fingerprint == terms[terms.bare(local)].fingerprint;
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
            limits.iter().map(|&limit| self.search(&[global, local], limit, &mut test)).collect();
        found?.into_iter().next()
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

    pub(super) fn oversized(&self) -> Option<Oversized> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let least = self.subject.targets.0.iter().map(|device| device.largest_work_group).min()?;
        let is_small = self.subject.shape().is_some_and(|shape| volume(&shape) <= least);
        // A loop that doubles the size has a cap if it ends however large the problem is.
        let huge = Example { terms, given: &|term| terms.key(term).map(|_| 1 << 30), lap: None, item: None };
        let is_grown = |extent: Term| {
            let mut keys = unknowns(terms, [extent]).into_iter();
            matches!(terms[terms.bare(extent)].op, Op::Exit(..))
                && keys.all(|key| self.problem_sizes().contains(&key))
                && huge.value(extent).is_some()
        };
        let is_fixed = |&extent: &Term| self.is_chosen(extent) || self.cap(extent).is_some() || is_grown(extent);
        if is_small
            || kernel.layout.has_fallback
            || !kernel.local.iter().all(is_fixed)
            || self.subject.is_for_one_vendor()
        {
            return None;
        }
        let caps = kernel.local.map(|extent| self.cap(extent));
        let local = self.search(&kernel.local, least, &mut |example| {
            example.range(kernel.local).filter(|local| {
                volume(local) > least
                    && local.iter().zip(caps).all(|(&extent, cap)| extent > 0 && cap.is_none_or(|cap| cap == extent))
            })
        })?;
        let checks = terms.steps(kernel.root, PathId::ROOT).map(|step| terms[step].condition);
        let is_problem_size =
            |key| self.problem_sizes().contains(&key) || unknowns(terms, kernel.global).contains(&key);
        let is_limit = |term: Term, is_check: bool| match terms[term].op {
            Op::DeviceLimit => true,
            // What is compared with this very size may be the limit, if it comes from code out of sight, or is only checked.
            Op::Binary(BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge, a, b) => {
                [(a, b), (b, a)].into_iter().any(|(size, other)| {
                    terms.integer(size) == Some(volume(&local))
                        && terms
                            .key(terms.bare(other))
                            .is_some_and(|key| !self.host.is_free(key) || is_check && !is_problem_size(key))
                })
            }
            _ => false,
        };
        let mut tests = checks.map(|check| (check, true)).chain(kernel.local.map(|extent| (extent, false)));
        if tests.any(|(test, is_check)| inputs(terms, [test]).into_iter().any(|term| is_limit(term, is_check))) {
            return None;
        }
        let devices = self.subject.targets.0.iter().filter(|device| device.largest_work_group < volume(&local));
        let places = self.places(&kernel.layout.local_ranges, &kernel.local);
        Some(Oversized {
            local: local[3 - kernel.layout.dimensions..].to_vec(),
            devices: devices.copied().collect(),
            places,
        })
    }

    /// The constant in `min(n, 1024)`, if `n` is a size of the problem.
    fn cap(&self, extent: Term) -> Option<i64> {
        let terms = self.subject.terms;
        let Op::Select(_, a, b) = terms[terms.bare(extent)].op else { return None };
        let (cap, size) = [(a, b), (b, a)].into_iter().find_map(|(cap, size)| Some((terms.integer(cap)?, size)))?;
        let used = self.problem_sizes();
        unknowns(terms, [size]).iter().any(|key| used.contains(key)).then_some(cap)
    }

    /// The unknowns that the kernel uses, and that are therefore no limit of the device's.
    fn problem_sizes(&self) -> Vec<u64> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let guards = |path: PathId| terms.steps(path, kernel.root).map(|step| terms[step].condition);
        let used = kernel.accesses.iter().flat_map(|access| guards(access.path).chain([access.address]));
        // The kernel may be told the work-group's size, which is no use of what that is made from.
        let is_own = |term: Term| !kernel.local.contains(&term) && terms[term].constant.is_none();
        terms.reachable(used, is_own).into_iter().filter_map(|term| terms.key(term)).collect()
    }

    /// Whether the source and the device's limit fix a size, or it is a choice at run time among such sizes.
    fn is_chosen(&self, size: Term) -> bool {
        let terms = self.subject.terms;
        let is_known = |&term: &Term| {
            !matches!(terms[term].op, Op::Symbol(_) | Op::Exit(..) | Op::DeviceSize(_)) || self.preset(term).is_some()
        };
        self.subject.is_choice(size) || inputs(terms, [size]).iter().all(is_known)
    }

    /// Tries `test` on values of the unknowns and loops in `roots` that pass the host's checks of them.
    fn search<T>(&self, roots: &[Term], limit: i64, test: &mut dyn FnMut(&Example) -> Option<T>) -> Option<T> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let (keys, loops) = (unknowns(terms, roots.iter().copied()), self.loops_in(roots));
        let bears = |&(check, _): &(Term, bool)| {
            unknowns(terms, [check]).iter().any(|key| keys.contains(key))
                || self.loops_in(&[check]).iter().any(|id| loops.contains(id))
        };
        let is_open = !keys.is_empty() || !loops.is_empty();
        let steps = terms.steps(kernel.root, PathId::ROOT).filter(|_| is_open);
        let checks: Vec<_> = steps.flat_map(|step| terms.conjuncts(terms[step].condition)).filter(bears).collect();
        let compared = inputs(terms, roots.iter().copied().chain(checks.iter().map(|(check, _)| *check)));
        let cases = compared.into_iter().filter_map(|term| match terms[term].op {
            Op::Binary(BinaryOp::Eq | BinaryOp::Ne, _, case) => terms.integer(case),
            _ => None,
        });
        let sizes: Vec<i64> = SIZES.into_iter().chain(cases).collect();
        let is_group = |key| kernel.local.iter().any(|&extent| terms.key(terms.bare(extent)) == Some(key));
        let laps = loops.iter().flat_map(|&id| (1..RANGE_ITERATIONS).map(move |lap| Some((id, lap))));
        let attempts = if keys.is_empty() { 1 } else { RANGE_SAMPLES };
        let mut tries =
            std::iter::once(None).chain(laps).flat_map(|lap| (0..attempts).map(move |attempt| (lap, attempt)));
        tries.find_map(|(lap, attempt)| {
            let given = |term: Term| {
                let Some(key) = terms.key(term) else {
                    return (terms[term].op == Op::DeviceLimit).then_some(limit);
                };
                if let Some(preset) = self.preset(term) {
                    return terms.integer(preset);
                }
                let position = keys.iter().position(|known| *known == key)?;
                let turn =
                    if attempt < sizes.len() { attempt + position } else { fingerprint((attempt, position)) as usize };
                Some(if is_group(key) { WORK_GROUPS[turn % WORK_GROUPS.len()] } else { sizes[turn % sizes.len()] })
            };
            let example = Example { terms, given: &given, lap, item: None };
            let passes = |&(check, truth): &(Term, bool)| {
                example.holds(check).map_or_else(|| !self.ties(check), |holds| holds == truth)
            };
            checks.iter().all(passes).then(|| test(&example))?
        })
    }

    fn loops_in(&self, roots: &[Term]) -> Vec<LoopId> {
        let terms = self.subject.terms;
        let of = |term: Term| if let Op::Carried { of, .. } | Op::Alive(of) = terms[term].op { Some(of) } else { None };
        let mut loops: Vec<LoopId> = inputs(terms, roots.iter().copied()).into_iter().filter_map(of).collect();
        loops.sort_unstable();
        loops.dedup();
        loops
    }

    /// Whether a check that has unknowns of its own may still make a size a multiple of something.
    fn ties(&self, check: Term) -> bool {
        use BinaryOp::{BitAnd, Eq, Ne, Rem};
        let terms = self.subject.terms;
        inputs(terms, [check]).iter().any(|&term| matches!(terms[term].op, Op::Binary(Rem | BitAnd | Eq | Ne, ..)))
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

fn volume(extents: &[i64]) -> i64 {
    extents.iter().fold(1, |volume, &extent| volume.saturating_mul(extent))
}
