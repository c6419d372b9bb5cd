//! Long sums in 16 bits, and double results that have passed through a float.

use super::magnitude::Magnitudes;
use super::{closure, copied, is_same};
use crate::checks::kernel::context::own_loops;
use crate::checks::source::precision::References;
use crate::ir::kernel::Entry;
use crate::ir::term::{Deps, Function, LoopId, Op, Term, Terms, Type, fingerprint};
use crate::limits::EXTREME_DRAWS;
use crate::sema::Precision;
use crate::solve::Subject;
use crate::source::Loc;
use crate::syntax::ast::{BinaryOp, Ident};

/// A sum of this many terms loses about three of the eight or eleven bits that it has.
const LONG_SUM: f64 = 64.0;
const SINGLE: Type = Type::Float(Precision::Single);
const DOUBLE: Type = Type::Float(Precision::Double);

#[derive(Clone, Debug)]
pub struct Narrow {
    pub entry: Entry,
    pub loc: Loc,
    pub loss: Loss,
}

#[derive(Clone, Debug)]
pub enum Loss {
    /// `terms` is `None` if the problem's size decides how many there are.
    Sum { precision: Precision, terms: Option<u64>, variable: Option<Ident>, header: Loc },
    /// `store` is where the result is kept as a double.
    ThroughFloat { store: Loc },
    /// A float initialises a variable of this type, which is `double` in another instance.
    FloatQuotient { ty: Ident },
}

impl Loss {
    /// Whether the program's host code computes as narrowly, which makes it a choice.
    pub fn is_shared_with(&self, references: References) -> bool {
        match self {
            Loss::Sum { .. } => references.sum_in_half,
            Loss::ThroughFloat { .. } => references.sum_doubles_in_float,
            Loss::FloatQuotient { .. } => false,
        }
    }
}

/// `results` are all the terms that the kernel's stores are computed from.
pub fn find(magnitudes: &Magnitudes, results: &[Term]) -> Vec<Narrow> {
    let entry = magnitudes.subject.kernel.entry;
    let sums = results.iter().filter_map(|&term| Some((magnitudes.terms[term].loc, long_sum(magnitudes, term)?)));
    let all = sums.chain(through_float(magnitudes)).chain(float_quotients(magnitudes, results));
    all.map(|(loc, loss)| Narrow { entry, loc, loss }).collect()
}

fn float_quotients(magnitudes: &Magnitudes, results: &[Term]) -> Vec<(Loc, Loss)> {
    let (terms, notes) = (magnitudes.terms, &magnitudes.terms.notes);
    let has_double = || notes.double_paths.iter().any(|&path| terms.passes(magnitudes.subject.kernel.root, path));
    if notes.float_quotients.is_empty() || !has_double() {
        return Vec::new();
    }
    let loss = |&term: &Term| Some((terms[term].loc, Loss::FloatQuotient { ty: *notes.float_quotients.get(&term)? }));
    results.iter().filter_map(loss).collect()
}

fn long_sum(magnitudes: &Magnitudes, sum: Term) -> Option<Loss> {
    let terms = magnitudes.terms;
    let Op::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) = terms[sum].op else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(total, addend)| {
        let Type::Float(precision @ (Precision::Half | Precision::Bfloat16)) = total.ty() else { return None };
        // Pairs of halves are chosen for their speed, and at a known price.
        if !terms.depends(addend, Deps::DATA) || terms.notes.packed_sums.contains(&sum) {
            return None;
        }
        let loops = kept_through(magnitudes, total, sum)?;
        let trips = loops.iter().map(|&id| magnitudes.trips(id)).reduce(|all, trips| all.times(trips))?;
        let count = (trips.degree() == 0).then_some(trips.scale as u64);
        let variable = terms[sum].name.or(terms[total].name);
        let loss = Loss::Sum { precision, terms: count, variable, header: terms[loops[0]].header };
        let places = loops.iter().filter_map(|&id| terms[id].stays).chain([addend]);
        let is_long = count.map_or_else(|| may_go_round(magnitudes.subject, &loops), |count| count as f64 >= LONG_SUM);
        (is_long && !is_resampled(terms, places)).then_some(loss)
    })
}

/// Whether nested loops, innermost first, may run more than once. A window that the host has made one element wide does not.
fn may_go_round(subject: &Subject, loops: &[LoopId]) -> bool {
    let (terms, path) = (subject.terms, subject.terms[loops[0]].back);
    let tests: Vec<Term> = loops.iter().filter_map(|&id| terms[id].stays).collect();
    if tests.iter().any(|&test| terms.depends(test, Deps::DATA | Deps::OPAQUE)) {
        return true;
    }
    let mut question = subject.ask(&[path], &tests);
    question.whole_sub_groups = false;
    let (geometry, unknowns, mut has_run) = (subject.usual_geometry(), subject.unknowns(&tests), false);
    // A window is long if its size is large and its stride small, and nothing says which unknown is which.
    let extreme = |draw: u64, at: usize| if fingerprint((draw, at)) & 1 << 8 == 0 { 1 } else { 16 };
    let goes_round = (0..EXTREME_DRAWS).any(|draw| {
        let drawn = unknowns.iter().enumerate().filter(|_| draw > 0);
        question.prefer(drawn.map(|(at, &key)| (key, extreme(draw, at))).collect());
        let later = question.search(geometry, path, |world, point, _| {
            has_run = true;
            loops.iter().find(|&&id| world.iteration(point, id) > 0)
        });
        later.is_some()
    });
    goes_round || !has_run
}

/// Whether some terms follow from coordinates that are data, and are rounded to an index. Those lose more than the sum.
fn is_resampled(terms: &Terms, roots: impl Iterator<Item = Term>) -> bool {
    let rounds = |term: Term| matches!(terms[term].op, Op::Apply(Function::ToInt { .. }, from) if matches!(from.ty(), Type::Float(_)));
    terms.reachable(roots, |term| terms.depends(term, Deps::DATA)).into_iter().any(rounds)
}

/// The loops in which `total` is what `sum` came to the time before, innermost first.
fn kept_through(magnitudes: &Magnitudes, total: Term, sum: Term) -> Option<Vec<LoopId>> {
    let (terms, subject) = (magnitudes.terms, magnitudes.subject);
    let kernel = subject.kernel;
    if let Op::Load(address) = terms[total].op {
        let (store, _) =
            kernel.stores().find(|&(store, value)| value == sum && is_same(terms, store.address, address))?;
        return Some(own_loops(subject, store.in_loop).take_while(|&id| !subject.changes_in(address, id)).collect());
    }
    // A private array is a choice among its elements, or one value that is mixed with the indices that it is read and written at.
    let (variable, index) = match terms[total].op {
        Op::Mix(array, index) => (array, Some(index)),
        Op::Select(is_here, ..) if let Op::Binary(BinaryOp::Eq, index, _) = terms[is_here].op => (total, Some(index)),
        _ => (total, None),
    };
    let sources = |term: Term| {
        let mixed = if let (Op::Mix(a, b), Some(_)) = (terms[term].op, index) { vec![a, b] } else { Vec::new() };
        copied(terms, term).chain(mixed)
    };
    let mut loops: Vec<LoopId> = (closure(variable, sources).into_iter())
        .filter_map(|term| match terms[term].op {
            Op::Carried { of, next: Some(next), .. } if closure(next, sources).contains(&sum) => Some(of),
            _ => None,
        })
        .filter(|&id| Some(id) > kernel.in_loop && terms.nest(terms[sum].in_loop).any(|around| around == id))
        .filter(|&id| index.is_none_or(|index| !subject.changes_in(index, id)))
        .collect();
    loops.sort_unstable_by(|a, b| b.cmp(a));
    loops.dedup();
    Some(loops)
}

/// A kernel that also reads or writes floats, or that casts to one, mixes precisions on purpose.
fn through_float(magnitudes: &Magnitudes) -> Option<(Loc, Loss)> {
    let (terms, kernel) = (magnitudes.terms, magnitudes.subject.kernel);
    let is_narrow = |address: Term| terms.stride(address).is_none_or(|bytes| bytes < 8);
    let is_float = |value: Term| matches!(value.ty(), Type::Float(_));
    let stores: Vec<_> = kernel.stores().filter(|&(_, value)| is_float(value)).collect();
    if stores.is_empty() || stores.iter().any(|(store, _)| is_narrow(store.address)) {
        return None;
    }
    let mut seen = rustc_hash::FxHashSet::default();
    let (mut found, mut reads_double) = (None, false);
    for (store, value) in stores {
        let mut pending = vec![value];
        while let Some(term) = pending.pop() {
            if !seen.insert((term, term.ty())) || terms[term].constant.is_some() || !is_float(term) {
                continue;
            }
            match terms[term].op {
                _ if terms.conversions(term).iter().any(|it| it.narrows && it.is_cast) => return None,
                Op::Load(address) if is_narrow(address) => return None,
                Op::Load(_) => reads_double = true,
                Op::Select(..) | Op::Written { .. } | Op::Exit(..) => pending.extend(copied(terms, term)),
                op => pending.extend(terms.operands(op)),
            }
            found = found.or_else(|| Some((rounding(terms, term)?, Loss::ThroughFloat { store: store.loc })));
        }
    }
    found.filter(|_| reads_double)
}

/// Where a term is rounded to a float: a double that is converted, or a quotient, which few floats hold exactly.
fn rounding(terms: &Terms, term: Term) -> Option<Loc> {
    let own = terms.arithmetic(term).ty;
    match terms[term].op {
        Op::Binary(BinaryOp::Div, _, by) if own == SINGLE && terms[by].constant.is_none() => Some(terms[term].loc),
        Op::Binary(..) if own != DOUBLE => None,
        // These are computed in whatever type they are given.
        Op::Apply(Function::ToFloat, _) => None,
        _ if term.ty() == SINGLE && terms.depends(term, Deps::DATA) => terms.conversions(term).first().map(|to| to.loc),
        _ => None,
    }
}
