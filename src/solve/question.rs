//! The part of a kernel and of its host that bears on one question.
//!
//! A condition that is the same for all work-items, and that shares no unknown with the question, is
//! taken to be satisfiable and is left out. Otherwise `if (mode == 7)` would hide all that it guards.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use super::goals::Cones;
use super::sample::{Sample, SampleKey};
use crate::coverage::Cause;
use crate::ir::term::{Deps, Function, LoopId, Op, PathId, Query, Reason, Term, Terms};
use crate::limits::{MOST_CHECK_TERMS, MOST_CHECKS, MOST_COMPARED};
use crate::syntax::ast::BinaryOp;

/// A free input of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    Symbol(u64),
    Limit,
    Group(usize),
    Loop(LoopId),
}

impl Leaf {
    pub(super) fn of(op: Op) -> Option<Leaf> {
        match op {
            Op::Symbol(key) => Some(Leaf::Symbol(key)),
            Op::DeviceLimit => Some(Leaf::Limit),
            Op::Query(Query::GroupId(axis)) => Some(Leaf::Group(axis)),
            Op::Carried { of, .. } | Op::Alive(of) => Some(Leaf::Loop(of)),
            _ => None,
        }
    }

    /// Each once, in order.
    pub(super) fn among(terms: &Terms, inputs: &[Term]) -> Vec<Leaf> {
        let mut seen = FxHashSet::default();
        inputs.iter().filter_map(|&term| Leaf::of(terms[term].op)).filter(|leaf| seen.insert(*leaf)).collect()
    }
}

/// A test that the host makes before the launch.
#[derive(Clone)]
pub struct Check {
    pub(super) test: Term,
    truth: bool,
    leaves: Rc<[Leaf]>,
    /// It is about remainders or equality, among a few unknowns.
    ties: bool,
}

pub struct Question<'s> {
    pub subject: &'s Subject<'s>,
    /// What the relevant conditions, the values and the work-group's shape depend on.
    pub deps: Deps,
    /// Samples must give the last dimension a multiple of the sub-group size, unless the source fixes it.
    pub whole_sub_groups: bool,
    /// An unknown that divides an id may be a width, and so is given only a round value.
    pub round_divisors: bool,
    /// The launch is made in the first iteration of each of the host's loops, if its checks allow that.
    pub first_laps: bool,
    /// The values that unknowns get, unless they break a condition.
    pub(super) preferred: FxHashMap<u64, i64>,
    /// No attempt moves those values to where they split a work-group.
    pub(super) keeps_preferences: bool,
    /// Preferred values that a check refuses are moved to the nearest that it takes, and not drawn again.
    pub stays_near: bool,
    pub(super) divisors: FxHashSet<u64>,
    pub(super) unseen: FxHashSet<u64>,
    /// The same as terms, each with whether it is used as a truth.
    pub(super) constants: Vec<(Term, bool)>,
    /// The values, and the conditions that may differ within a work-group.
    pub(super) asked: Vec<Term>,
    pub(super) values: Vec<Term>,
    pub(super) steps: FxHashSet<PathId>,
    /// The tests that a sample of the unknowns must meet, each with the truth it must have.
    pub(super) constraints: Vec<(Term, bool)>,
    pub(super) leaves: Vec<Leaf>,
    /// The constants that each unknown is compared with.
    pub(super) thresholds: FxHashMap<u64, Vec<i64>>,
    /// What the contents of memory are compared with.
    pub(super) limits: Vec<Term>,
    /// Unknowns that are compared with something that varies.
    pub(super) bounds: Vec<(u64, Term)>,
    /// The global range, or just one work-group when the rest has no bearing.
    pub(super) grid: [Term; 3],
    /// Most questions are put at several sizes, and their samples hold at all of them.
    pub(super) samples: RefCell<FxHashMap<SampleKey, Option<Sample>>>,
}

impl<'k> Subject<'k> {
    pub(super) fn leaves(&self, term: Term) -> Rc<[Leaf]> {
        let compute = || self.leaves_among(&self.inputs([term])).into();
        Rc::clone(self.host_memo.leaves.borrow_mut().entry(term).or_insert_with(compute))
    }

    /// What the solver needs to know of this kernel's terms.
    pub fn cones(&self) -> (&Terms, &Cones) {
        (self.terms, &self.host_memo.cones)
    }

    fn inputs(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        self.terms.reachable(roots, |term| self.terms[term].constant.is_none())
    }

    fn leaves_among(&self, inputs: &[Term]) -> Vec<Leaf> {
        Leaf::among(self.terms, inputs)
    }

    /// Whether two terms have an unknown in common, or neither has any.
    pub fn related(&self, a: Term, b: Term) -> bool {
        let symbols =
            |term| self.leaves(term).iter().copied().filter(|leaf| matches!(leaf, Leaf::Symbol(_))).collect::<Vec<_>>();
        let (a, b) = (symbols(a), symbols(b));
        a.is_empty() && b.is_empty() || a.iter().any(|leaf| b.contains(leaf))
    }

    /// Whether the only unknowns in a term are those that decide the work-group's size.
    pub fn follows_work_group(&self, term: Term) -> bool {
        let sizing: Vec<Leaf> = self.kernel.local.iter().flat_map(|&extent| self.leaves(extent).to_vec()).collect();
        let is_free = |leaf: &Leaf| matches!(leaf, Leaf::Symbol(_) | Leaf::Limit) && !sizing.contains(leaf);
        !self.terms.depends(term, Deps::DATA) && !self.leaves(term).iter().any(is_free)
    }

    /// The tests on a path that the ids and the work-group's size decide, each with the truth it must have.
    pub fn selectors(&self, path: PathId) -> Vec<(Term, bool)> {
        let terms = self.terms;
        let tests = terms.tests(path, self.kernel.root);
        tests.filter(|&(test, _)| self.is_selector(test)).collect()
    }

    pub fn is_selector(&self, test: Term) -> bool {
        let picks_groups = self.terms.depends(test, Deps::GROUP) && !self.terms.depends(test, Deps::VARYING);
        !picks_groups && (!self.terms.depends(test, Deps::UNKNOWN) || self.follows_work_group(test))
    }

    /// The keys of the unknowns in some terms, each once, in a fixed order.
    pub fn unknowns(&self, roots: &[Term]) -> Vec<u64> {
        let open = roots.iter().copied().filter(|&root| self.terms.depends(root, Deps::SYMBOL));
        let key = |leaf: Leaf| if let Leaf::Symbol(key) = leaf { Some(key) } else { None };
        self.leaves_among(&self.inputs(open)).into_iter().filter_map(key).collect()
    }

    /// A constant out of sight that some terms depend on, and what to say of it.
    pub fn unseen_in(&self, roots: &[Term]) -> Option<(Cause, Term)> {
        let terms = self.terms;
        let unseen = terms.reachable(roots.iter().copied(), |input| terms.depends(input, Deps::UNSEEN));
        let constant = unseen.into_iter().find(|&input| terms.key(input).is_some())?;
        let unnamed = Cause::Unsupported("a template argument that nothing gives");
        Some((terms.unseen_cause(constant).unwrap_or(unnamed), constant))
    }

    /// Whether a term can differ from one iteration of a loop to the next.
    pub fn changes_in(&self, term: Term, id: LoopId) -> bool {
        self.terms[term].in_loop >= Some(id) && self.leaves(term).contains(&Leaf::Loop(id))
    }

    /// The dimensions whose group id a term depends on.
    pub fn group_axes(&self, term: Term) -> Vec<usize> {
        self.leaves(term)
            .iter()
            .filter_map(|leaf| if let Leaf::Group(axis) = leaf { Some(*axis) } else { None })
            .collect()
    }

    /// The kernel's loops around a path, outermost first.
    pub fn loops(&self, path: PathId) -> Vec<LoopId> {
        let alive = |step: PathId| if let Reason::Alive(id) = self.terms[step].reason { Some(id) } else { None };
        let mut loops: Vec<LoopId> = self.terms.steps(path, self.kernel.root).filter_map(alive).collect();
        loops.reverse();
        loops
    }

    /// The host's tests on the way to the launch, with their inputs; the nearest and simplest if there are many.
    pub(super) fn host_checks(&self) -> &[Check] {
        let terms = self.terms;
        let with_leaves = |(test, truth): (Term, bool)| {
            let (inputs, is_whole) = terms.nearest([test], MOST_CHECK_TERMS, |term| terms[term].constant.is_none());
            let leaves = self.leaves_among(&inputs);
            let divides =
                inputs.iter().any(|&term| matches!(terms[term].op, Op::Binary(BinaryOp::Rem | BinaryOp::BitAnd, ..)));
            let equates = matches!(
                (terms[test].op, truth),
                (Op::Binary(BinaryOp::Eq, ..), true) | (Op::Binary(BinaryOp::Ne, ..), false)
            );
            let ties =
                (divides || equates) && leaves.len() <= 4 && leaves.iter().all(|leaf| matches!(leaf, Leaf::Symbol(_)));
            is_whole.then_some(Check { test, truth, leaves: leaves.into(), ties })
        };
        self.host_checks.get_or_init(|| {
            terms
                .tests(self.kernel.root, PathId::ROOT)
                .take(MOST_CHECKS)
                .filter(|(test, _)| !self.waived.contains(test))
                .filter_map(|check| {
                    self.host_memo.checks.borrow_mut().entry(check).or_insert_with(|| with_leaves(check)).clone()
                })
                .collect()
        })
    }

    /// Asks about the host's use of nothing but the device's sub-group sizes, if it makes any.
    pub(super) fn ask_of_device(&self) -> Option<Question<'_>> {
        let tests_device = |check: &&Check| check.leaves.is_empty() && self.terms.depends(check.test, Deps::DEVICE);
        let tests = self.host_checks().iter().filter(tests_device).map(|check| (check.test, check.truth));
        let constraints: Vec<_> = tests.collect();
        let is_asked = !constraints.is_empty() || self.extents_by_device().next().is_some();
        is_asked.then(|| Question { constraints, ..self.ask(&[], &[]) })
    }

    /// The sides of the work-group that follow from nothing but those sizes.
    pub(super) fn extents_by_device(&self) -> impl Iterator<Item = Term> {
        let is_by_device = |&extent: &Term| self.terms.depends(extent, Deps::DEVICE) && self.leaves(extent).is_empty();
        self.kernel.local.into_iter().filter(is_by_device)
    }

    /// Asks about who is on `paths`, and about `values`.
    pub fn ask<'s>(&'s self, paths: &[PathId], values: &[Term]) -> Question<'s> {
        let (terms, kernel) = (self.terms, self.kernel);
        let mut all: Vec<PathId> = paths.iter().flat_map(|&path| terms.steps(path, kernel.root)).collect();
        all.sort_unstable();
        all.dedup();
        // A failed assertion ends the whole kernel, so it parts no work-item from another.
        let aborts = |step: PathId| terms[step].reason.is_check();
        all.retain(|&step| !(aborts(step) && terms.depends(terms[step].condition, Deps::VARYING)));
        let condition = |step: &PathId| terms[*step].condition;
        let always = Deps::VARYING | Deps::GEOMETRY | Deps::LOCAL_RANGE | Deps::DEVICE;
        let (mut steps, others): (Vec<PathId>, Vec<PathId>) =
            all.into_iter().partition(|step| terms.depends(condition(step), always));
        let mut roots: Vec<Term> =
            values.iter().copied().chain(steps.iter().map(condition)).chain(kernel.local).collect();
        let mut deps = roots.iter().fold(Deps::empty(), |deps, &root| deps | terms[root].deps);
        let asked = roots[..roots.len() - kernel.local.len()].to_vec();
        let grid = if asked.iter().any(|&root| terms.depends(root, Deps::GROUP | Deps::SYMBOL)) {
            kernel.global
        } else {
            kernel.local
        };
        roots.extend(grid.into_iter().chain(kernel.pin.map(|pin| pin.size)));
        let mut inputs: FxHashSet<Leaf> = self.leaves_among(&self.inputs(roots.iter().copied())).into_iter().collect();
        let shared =
            others.into_iter().filter(|step| self.leaves(condition(step)).iter().any(|leaf| inputs.contains(leaf)));
        for step in shared.collect::<Vec<_>>() {
            steps.push(step);
            roots.push(condition(&step));
            inputs.extend(self.leaves(condition(&step)).iter());
        }
        let is_fixed_by_sample = |&test: &Term| {
            terms[test].in_loop <= kernel.in_loop && !terms.depends(test, Deps::VARYING | Deps::GROUP | Deps::GEOMETRY)
        };
        let mut constraints: Vec<(Term, bool)> =
            steps.iter().map(condition).filter(is_fixed_by_sample).map(|test| (test, true)).collect();
        // A host check that has an unknown of its own can be met through that unknown, unless it is about
        // divisibility or ties two unknowns together.
        for _ in 0..2 {
            let ties = self
                .host_checks()
                .iter()
                .filter(|check| check.ties && check.leaves.iter().any(|leaf| inputs.contains(leaf)));
            inputs.extend(ties.flat_map(|check| check.leaves.iter().copied()).collect::<Vec<_>>());
        }
        // Nor can it through an unknown that a `case` has left one value.
        let is_case = |check: &&Check| check.ties && check.leaves.len() == 1;
        let cases: Vec<Leaf> = self.host_checks().iter().filter(is_case).map(|check| check.leaves[0]).collect();
        let bounded = self.host_checks().iter().filter(|check| {
            check.leaves.iter().any(|leaf| inputs.contains(leaf))
                && check.leaves.iter().all(|leaf| inputs.contains(leaf) || cases.contains(leaf))
        });
        inputs.extend(bounded.flat_map(|check| check.leaves.iter().copied()).collect::<Vec<_>>());
        let closed = self.host_checks().iter().filter(|check| check.leaves.iter().all(|leaf| inputs.contains(leaf)));
        constraints.extend(closed.map(|check| (check.test, check.truth)));
        for &(test, _) in &constraints {
            roots.push(test);
            deps |= terms[test].deps & Deps::DEVICE;
        }
        let inputs = self.inputs(roots);
        let constants = self.constants(&inputs, &steps.iter().map(condition).collect::<Vec<_>>());
        self.budget.spend(64 * (inputs.len() + steps.len()) as u64);
        let (leaves, thresholds, steps) =
            (self.leaves_among(&inputs), self.thresholds(&inputs), steps.into_iter().collect());
        let key = |term: Term| terms.key(terms.bare(term));
        let unseen: FxHashSet<u64> =
            inputs.iter().filter(|&&term| terms.depends(term, Deps::UNSEEN)).filter_map(|&term| key(term)).collect();
        let divisor = |&term: &Term| match terms[term].op {
            Op::Binary(BinaryOp::Div, id, divisor) if terms.depends(id, Deps::MEMBER) => key(divisor),
            _ => None,
        };
        let is_free = |key: &u64| !unseen.contains(key) && !self.shapes_work_group(*key);
        let bounds = self.comparisons(&inputs).filter(|&(_, id)| terms.depends(id, Deps::VARYING));
        let bounds = bounds.filter_map(|(bound, id)| Some((key(bound).filter(is_free)?, id))).collect();
        let divisors = inputs.iter().filter_map(divisor).collect();
        Question {
            subject: self,
            deps,
            whole_sub_groups: true,
            round_divisors: false,
            first_laps: false,
            keeps_preferences: false,
            stays_near: false,
            preferred: FxHashMap::default(),
            bounds,
            grid,
            samples: RefCell::default(),
            limits: self.limits(&inputs),
            divisors,
            unseen,
            constants,
            asked,
            values: values.to_vec(),
            steps,
            constraints,
            leaves,
            thresholds,
        }
    }

    /// The two sides of each comparison, both ways round.
    fn comparisons<'i>(&self, inputs: &'i [Term]) -> impl Iterator<Item = (Term, Term)> + use<'i, 'k> {
        use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
        let terms = self.terms;
        let sides = move |&term: &Term| match terms[term].op {
            Op::Binary(Lt | Le | Gt | Ge | Eq | Ne, a, b) => Some([(a, b), (b, a)]),
            _ => None,
        };
        inputs.iter().filter_map(sides).flatten()
    }

    fn thresholds(&self, inputs: &[Term]) -> FxHashMap<u64, Vec<i64>> {
        let terms = self.terms;
        let compared = self.comparisons(inputs).filter_map(|(side, other)| Some((side, terms.integer(other)?)));
        let negated = inputs.iter().filter_map(|&term| {
            if let Op::Apply(Function::Not, tested) = terms[term].op { Some((tested, 0)) } else { None }
        });
        let mut thresholds: FxHashMap<u64, Vec<i64>> = FxHashMap::default();
        for (side, constant) in compared.chain(negated) {
            if let Some(key) = terms.key(terms.bare(side)) {
                let known = thresholds.entry(key).or_default();
                known.extend((!known.contains(&constant)).then_some(constant));
            }
        }
        thresholds
    }

    fn limits(&self, inputs: &[Term]) -> Vec<Term> {
        let terms = self.terms;
        let is_limit = |limit: Term| {
            !terms.depends(limit, Deps::DATA | Deps::VARYING | Deps::GROUP | Deps::GEOMETRY)
                && terms[limit].in_loop.is_none()
        };
        let limits =
            self.comparisons(inputs).filter(|&(data, limit)| terms.depends(data, Deps::DATA) && is_limit(limit));
        let mut seen = FxHashSet::default();
        limits
            .map(|(_, limit)| limit)
            .filter(|&limit| seen.insert(terms[limit].fingerprint))
            .take(MOST_COMPARED)
            .collect()
    }
}
