//! Values for the inputs of a launch's ranges that pass the host's checks, whether or not the launch is valid.

use std::cell::LazyCell;

use super::Launch;
use crate::coverage::{Cause, Rules};
use crate::ir::term::{Deps, LoopId, Op, PathId, Term, fingerprint};
use crate::limits::{RANGE_ITERATIONS, RANGE_SAMPLES};
use crate::solve::goals::{Goal, meet};
use crate::solve::{Example, Leaf, Overrides, inputs, named, unknowns};
use crate::syntax::ast::BinaryOp;
use crate::witness::Witness;

/// Sizes that no work-group divides, then values that flags and modes take.
const SIZES: [i64; 7] = [1001, 100_003, 37, 1, 0, 2, 1 << 16];
const WORK_GROUPS: [i64; 3] = [64, 16, 8];
/// How many samples that break a check are solved from. Solving is dear, so only those that show a fault are.
const SOLVED: usize = 2;

impl Launch<'_> {
    /// The host's tests on the way to the launch, each with the truth that it has there.
    pub(super) fn checks(&self) -> impl Iterator<Item = (Term, bool)> {
        self.subject.terms.tests(self.subject.kernel.root, PathId::ROOT)
    }

    /// Tries `test` on values of the unknowns and loops in `roots` that pass the host's checks and meet `goals`.
    /// `limit` is the device's largest work-group.
    pub(super) fn search<T>(
        &self,
        roots: &[Term],
        (limit, goals): (i64, &[Goal]),
        test: &mut dyn FnMut(&Example) -> Option<T>,
    ) -> Option<(T, Witness)> {
        let terms = self.subject.terms;
        let (keys, loops) = (unknowns(terms, roots.iter().copied()), self.loops_in(roots));
        let (checks, tied) = self.bearing(&keys, &loops);
        let compared = inputs(terms, roots.iter().copied().chain(checks.iter().map(|(check, _)| *check)));
        let cases = compared.iter().filter_map(|&term| match terms[term].op {
            Op::Binary(BinaryOp::Eq | BinaryOp::Ne, _, case) => terms.integer(case),
            _ => None,
        });
        let sizes: Vec<i64> = SIZES.into_iter().chain(cases).collect();
        let is_group = |key| self.subject.is_side(key);
        let presets: Vec<u64> = compared.iter().filter_map(|&term| self.preset(term).and(terms.key(term))).collect();
        let laps = loops.iter().flat_map(|&id| (1..RANGE_ITERATIONS).map(move |lap| Some((id, lap))));
        let attempts = if keys.is_empty() { 1 } else { RANGE_SAMPLES };
        let mut tries =
            std::iter::once(None).chain(laps).flat_map(|lap| (0..attempts).map(move |attempt| (lap, attempt)));
        let (mut has_passed, mut suspects) = (false, 0);
        // A check that has an unknown of its own can be met through that unknown, unless it ties the two.
        let is_tie = |&(check, truth): &(Term, bool)| self.ties(check) && !self.has_way_round((check, truth), &keys);
        let ties = LazyCell::new(|| Vec::from_iter(checks.iter().map(is_tie)));
        let mut latest_broken = 0;
        let found = tries.find_map(|(lap, attempt)| {
            let drawn = |key: u64| {
                let Some(position) = keys.iter().position(|known| *known == key) else {
                    return tied.contains(&key).then_some(SIZES[0]);
                };
                let turn =
                    if attempt < sizes.len() { attempt + position } else { fingerprint((attempt, position)) as usize };
                Some(if is_group(key) { WORK_GROUPS[turn % WORK_GROUPS.len()] } else { sizes[turn % sizes.len()] })
            };
            let fixed = |term: Term| match terms.key(term) {
                Some(key) => self.preset(term).map_or_else(|| drawn(key), |preset| terms.integer(preset)),
                None => (terms[term].op == Op::DeviceLimit).then_some(limit),
            };
            let may_move = |key: u64| !presets.contains(&key) && (!is_group(key) || !goals.is_empty());
            let example = Example { terms, given: &fixed, lap, item: None };
            if goals.is_empty() && test(&example).is_none() {
                return None;
            }
            suspects += 1;
            let start = |key: u64| drawn(key).filter(|_| may_move(key) && suspects <= SOLVED);
            let mut solution = Overrides::new(example, &start);
            let mut all = Vec::new();
            if suspects <= SOLVED {
                let binding = (0..checks.len()).filter(|&at| ties[at] || example.value(checks[at].0).is_some());
                all.extend(binding.map(|at| Goal::test(checks[at], 0)));
            } else {
                // The check that the last sample broke is the likeliest to be broken again.
                let is_broken = |&at: &usize| match example.value(checks[at].0) {
                    Some(value) => (value != 0) != checks[at].1,
                    None => ties[at],
                };
                if let Some(broken) = (latest_broken..checks.len()).chain(0..latest_broken).find(is_broken) {
                    latest_broken = broken;
                    return None;
                }
            }
            all.extend_from_slice(goals);
            meet(self.subject.cones(), &all, &mut solution).then_some(())?;
            has_passed = true;
            let given = |term: Term| solution.given(term);
            let free = |term: Term| given(term).filter(|_| self.preset(term).is_none());
            let solved = Example { given: &given, ..example };
            Some((test(&solved)?, self.subject.witness(named(terms, roots, free), |extent| solved.value(extent))))
        });
        // Ranges that are right for any input need none that passes the checks.
        if suspects > 0 && !has_passed && goals.is_empty() {
            self.subject.undecided(
                Rules::INVALID_ND_RANGE | Rules::OVERSIZED_WORK_GROUP,
                Cause::NoValidInput,
                self.range,
            );
        }
        found
    }

    /// The checks that bear on some unknowns and loops, and the further inputs that equalities tie to those.
    fn bearing(&self, keys: &[u64], loops: &[LoopId]) -> (Vec<(Term, bool)>, Vec<u64>) {
        let (terms, cones) = self.subject.cones();
        let all: Vec<_> = self.checks().take_while(|_| !keys.is_empty() || !loops.is_empty()).collect();
        let (mut checks, mut tied) = (Vec::new(), Vec::new());
        loop {
            let is_shared = |leaf: &Leaf| match leaf {
                Leaf::Symbol(key) => keys.contains(key) || tied.contains(key),
                Leaf::Loop(id) => loops.contains(id),
                Leaf::Limit | Leaf::Group(_) => false,
            };
            let bears = |&(check, _): &(Term, bool)| cones.of(terms, check).leaves.iter().any(is_shared);
            let known = std::mem::replace(&mut checks, all.iter().copied().filter(bears).collect()).len();
            if checks.len() == known {
                return (checks, tied);
            }
            // An unknown divisor, or a constant out of sight, may be just what makes the ranges fit.
            let equates = |&check: &Term| {
                self.ties(check)
                    && !terms.depends(check, Deps::UNSEEN)
                    && !self.has(check, &[BinaryOp::Rem, BinaryOp::BitAnd])
            };
            tied = unknowns(terms, checks.iter().map(|(check, _)| *check).filter(equates));
            tied.retain(|key| !keys.contains(key));
        }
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
        use BinaryOp::{BitAnd, Eq, Ge, Gt, Le, Lt, Ne, Rem};
        let terms = self.subject.terms;
        let is_unknown = |side: Term| terms.key(terms.bare(side)).is_some();
        let is_bound = matches!(terms[check].op, Op::Binary(Lt | Le | Gt | Ge, a, b) if is_unknown(a) || is_unknown(b));
        !is_bound && self.has(check, &[Rem, BitAnd, Eq, Ne])
    }

    /// Whether a check holds if a test of other unknowns goes one way, as one inside a branch does. Only a warning
    /// counts on that.
    fn has_way_round(&self, (check, truth): (Term, bool), keys: &[u64]) -> bool {
        let terms = self.subject.terms;
        let is_apart = |test: Term| unknowns(terms, [test]).iter().all(|key| !keys.contains(key));
        let failing = terms.literals(check, !truth);
        self.trusts_presets && failing.iter().any(|&(test, _)| terms[test].constant.is_none() && is_apart(test))
    }

    fn has(&self, check: Term, operators: &[BinaryOp]) -> bool {
        let terms = self.subject.terms;
        inputs(terms, [check])
            .iter()
            .any(|&term| matches!(terms[term].op, Op::Binary(op, ..) if operators.contains(&op)))
    }
}
