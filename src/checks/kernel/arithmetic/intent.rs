//! What shows that code means to take more than 2^31 elements, and what shows that it does not.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::magnitude::{Magnitude, Magnitudes, has_bits};
use super::{closure, is_same};
use crate::ir::term::{Function, Op, PathId, Term, Terms};
use crate::limits::MOST_CHECK_TERMS;
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intent {
    /// The program's own sizes take it to this value.
    Reaches(f64),
    /// The result is converted to 64 bits here.
    Widened(Loc),
    /// The same sizes are multiplied in 64 bits here.
    WideProduct(Loc),
    /// One of the sizes has 64 bits here.
    WideSize(Loc),
    /// The launch is the one for sizes that failed this check.
    LargeBranch(Loc),
    /// This check lets the size be the largest `int`.
    Allowed(Loc),
}

/// What the host compares with the limits of 32 bits on its way to a launch.
pub enum Checked {
    /// Only these values, each of which is one size.
    Sizes(Vec<u64>),
    Total,
}

impl Checked {
    /// A check counts even if the launch does not seem to depend on it: what it does on failure may be out of sight.
    pub fn of(magnitudes: &Magnitudes) -> Checked {
        let (terms, root) = (magnitudes.terms, magnitudes.subject.kernel.root);
        let conditions = terms.conditions(root, PathId::ROOT);
        let tested = LazyCell::new(|| FxHashSet::from_iter(terms.reachable(conditions, |_| true)));
        let counts = |check: Term, path: PathId| {
            magnitudes.is_from_host(check) && (terms.passes(root, path) || tested.contains(&check))
        };
        if terms.notes.width_checks.iter().any(|&(check, path)| counts(check, path)) {
            return Checked::Total;
        }
        let mut sizes = Vec::new();
        for &test in terms.notes.large_comparisons.iter().take_while(|&&term| magnitudes.is_from_host(term)) {
            let Some((value, limit, _)) = size_check(terms, test).filter(|_| counts(test, terms[test].path)) else {
                continue;
            };
            let checked = magnitudes.of(value);
            if checked.degree() != 1 || terms[limit].constant.is_none() {
                return Checked::Total;
            }
            sizes.extend(checked.factors().map(|factor| factor.key));
        }
        Checked::Sizes(sizes)
    }

    /// A check of one factor says nothing of a product. Any other size that is checked may be the total.
    pub fn covers(&self, magnitude: &Magnitude) -> bool {
        match self {
            Checked::Sizes(sizes) => sizes.iter().any(|&size| magnitude.factors().all(|factor| factor.key != size)),
            Checked::Total => true,
        }
    }
}

/// The test that sends a launch only the sizes that 32 bits cannot index.
pub fn large_branch(terms: &Terms, launch: PathId) -> Option<Loc> {
    let is_large = |&step: &PathId| if_all_fit(terms, terms[step].condition, &mut { MOST_CHECK_TERMS }) == Some(false);
    let step = terms.steps(launch, PathId::ROOT).find(is_large)?;
    // Such a branch may cut the problem into parts that fit.
    let mut checks = terms.notes.width_checks.iter();
    let asks_again = checks.any(|&(_, path)| terms.passes(path, step) && terms.passes(launch, path));
    (!asks_again).then_some(terms[step].loc)
}

/// The host's check that lets a size be as large as an `int` can, if no other keeps it lower.
pub fn allowance(magnitudes: &Magnitudes, size: Term) -> Option<Loc> {
    let terms = magnitudes.terms;
    terms.notes.large_comparisons.first()?;
    let limits = terms.tests(magnitudes.subject.kernel.root, PathId::ROOT).filter_map(|test| {
        let (_, limit) = terms.ordered(test).filter(|&(value, _)| is_same(terms, value, size))?;
        Some((terms.integer(limit), terms[test.0].loc))
    });
    let (limit, check) = limits.min_by_key(|&(limit, _)| limit)?;
    (limit == Some(i32::MAX.into())).then_some(check)
}

/// For a comparison with about 2^31 or 2^32, or with a share of that: the value, the limit, and the truth if it fits.
fn size_check(terms: &Terms, test: Term) -> Option<(Term, Term, bool)> {
    let is_limit = |term: Term| terms.integer(term).is_some_and(|limit| (1 << 30..=1 << 32).contains(&limit));
    let is_share = |term: Term| {
        is_limit(term)
            || matches!(terms[terms.bare(term)].op, Op::Binary(BinaryOp::Div | BinaryOp::Sub, whole, _) if is_limit(whole))
    };
    let (less, more) = terms.ordered((test, true)).filter(|_| terms[test].constant.is_none())?;
    [(less, more, true), (more, less, false)].into_iter().find(|&(_, limit, _)| is_share(limit))
}

/// The truth of a condition if every check of a size passes, where that settles it.
fn if_all_fit(terms: &Terms, condition: Term, fuel: &mut usize) -> Option<bool> {
    *fuel = fuel.checked_sub(1)?;
    let mut of = |inner: Term| if_all_fit(terms, inner, fuel);
    match terms[condition].op {
        _ if let Some(known) = terms[condition].constant => Some(known.is_true()),
        _ if terms.notes.width_checks.iter().any(|&(check, _)| check == condition) => Some(true),
        Op::Apply(Function::Not, inner) => of(inner).map(|truth| !truth),
        Op::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) => {
            let (decisive, a, b) = (Some(op == BinaryOp::Or), of(a), of(b));
            if a == decisive || b == decisive { decisive } else { a.and(b) }
        }
        Op::Select(test, a, b) | Op::Written { guard: test, new: a, old: b, .. } => {
            let chosen = if of(test)? { a } else { b };
            of(chosen)
        }
        _ => size_check(terms, condition).map(|(.., fits)| fits),
    }
}

/// Whether a product has 64 bits because the program gave them to a size or an index. An id and a `sizeof` have them anyway.
pub fn is_wide_on_purpose(magnitudes: &Magnitudes, product: Term) -> bool {
    let terms = magnitudes.terms;
    let factors = |term: Term| match terms[term].op {
        Op::Binary(BinaryOp::Mul, a, b) if has_bits(terms.arithmetic(term).ty, 64) => vec![a, b],
        _ => Vec::new(),
    };
    let parts = closure(product, factors);
    parts[1..].iter().any(|&part| {
        let is_input = matches!(terms[part].op, Op::Symbol(_)) && magnitudes.of(part).degree() > 0;
        has_bits(part.ty(), 64) && (is_input || terms.conversions(part).iter().any(|to| !to.narrows && !to.is_implied))
    })
}
