//! A work-group that only some devices accept.

use super::{Launch, Places};
use crate::api::devices::Device;
use crate::checks::kernel::context::{group_size, volume};
use crate::coverage::Rules;
use crate::ir::term::{Deps, Op, PathId, Term};
use crate::solve::goals::{Goal, Values};
use crate::solve::{Example, inputs, unknowns};
use crate::syntax::ast::BinaryOp;
use crate::witness::Witness;

/// What CUDA allows, and so the most that a check which is meant for the work-group lets through.
const CUDA_LIMIT: i64 = 1024;

#[derive(Clone, Debug)]
pub struct Oversized {
    pub local: Vec<i64>,
    pub witness: Witness,
    pub devices: Vec<&'static Device>,
    pub places: Places,
}

impl Launch<'_> {
    pub(super) fn oversized(&self) -> Option<Oversized> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let least = self.subject.targets.0.iter().map(|device| device.largest_work_group).min()?;
        if group_size(self.subject).is_some_and(|size| size <= least)
            || kernel.layout.has_fallback
            || self.subject.is_for_one_vendor()
        {
            return None;
        }
        let mut goals = Vec::new();
        for term in kernel.local.into_iter().filter(|&extent| !self.is_chosen(extent) && !self.is_grown(extent)) {
            let largest = self.cap(term).or_else(|| self.ceiling(term).filter(|&ceiling| ceiling > least))?;
            goals.push(Goal { term, wanted: Values::only(largest), member: 0 });
        }
        let (local, witness) = self.search(&kernel.local, (least, &goals), &mut |example| {
            example.range(kernel.local).filter(|local| volume(local) > least && local.iter().all(|&extent| extent > 0))
        })?;
        let checks = terms.conditions(kernel.root, PathId::ROOT);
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
        if let Some(extent) = kernel.local.into_iter().find(|&extent| terms.depends(extent, Deps::UNSEEN)) {
            self.subject.undecided(Rules::OVERSIZED_WORK_GROUP, self.subject.cause_of(extent), self.range);
            return None;
        }
        let devices = self.subject.targets.0.iter().filter(|device| device.largest_work_group < volume(&local));
        let places = self.places(&kernel.layout.local_ranges, &kernel.local);
        Some(Oversized {
            local: local[3 - kernel.layout.dimensions..].to_vec(),
            witness,
            devices: devices.copied().collect(),
            places,
        })
    }

    /// Whether a loop grows a size to fit the problem, and nothing but a constant can stop it.
    fn is_grown(&self, extent: Term) -> bool {
        let terms = self.subject.terms;
        // It has a cap if it ends however large the problem is.
        let huge = Example { terms, given: &|term| terms.key(term).map(|_| 1 << 30), lap: None, item: None };
        matches!(terms[terms.bare(extent)].op, Op::Exit(..))
            && unknowns(terms, [extent]).iter().all(|key| self.problem_sizes().contains(key))
            && (huge.value(extent).is_some() || !self.may_be_bounded(extent))
    }

    /// Whether the host checks a size, or what it is made from, against some other unknown.
    fn may_be_bounded(&self, extent: Term) -> bool {
        let terms = self.subject.terms;
        let own = unknowns(terms, [extent]);
        self.checks().any(|(check, _)| {
            let keys = unknowns(terms, [check]);
            matches!(terms[check].op, Op::Binary(BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge, ..))
                && keys.iter().any(|key| own.contains(key))
                && !keys.iter().all(|key| own.contains(key))
        })
    }

    /// The largest size that the host means to allow, as in `if (rows > 1024) fail();`.
    fn ceiling(&self, extent: Term) -> Option<i64> {
        use BinaryOp::{Ge, Gt, Le, Lt};
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let is_extent = |term: Term| terms.are_alike(terms.bare(term), terms.bare(extent));
        let is_alone = kernel.local.iter().all(|&other| is_extent(other) || terms.integer(other) == Some(1));
        let start = kernel.call.filter(|_| is_alone)?;
        let steps = terms.stack(kernel.call).flat_map(|call| terms.steps_in(call));
        let steps = steps.filter(|step| terms.predates(step.condition, start));
        let largest = |(test, _): (Term, bool)| match terms[test].op {
            Op::Binary(Gt | Le, size, bound) | Op::Binary(Lt | Ge, bound, size) if is_extent(size) => {
                terms.integer(bound)
            }
            Op::Binary(Ge | Lt, size, bound) | Op::Binary(Le | Gt, bound, size) if is_extent(size) => {
                terms.integer(bound)?.checked_sub(1)
            }
            _ => None,
        };
        let tests = steps.flat_map(|step| terms.conjuncts(step.condition));
        tests.filter_map(largest).filter(|&size| size <= CUDA_LIMIT).max().filter(|_| !self.may_be_bounded(extent))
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
        let guards = |path: PathId| terms.conditions(path, kernel.root);
        let used = kernel.accesses.iter().flat_map(|access| guards(access.path).chain([access.address]));
        // The kernel may be told the work-group's size, which is no use of what that is made from.
        let is_own = |term: Term| !kernel.local.contains(&term) && terms[term].constant.is_none();
        terms.reachable(used, is_own).into_iter().filter_map(|term| terms.key(term)).collect()
    }
}
