//! Arguments that lead a library's entry point to one of its launches, such as one case of a `switch` on a size.
//!
//! The host's tests are mended one at a time, with the constants that they name. That only proposes arguments: the run
//! shows whether they get there.

use rustc_hash::FxHashMap;

use super::inputs::{Call, Calls, one_of};
use super::search::Search;
use crate::ir::program::{Effect, Given, WholeProgram};
use crate::ir::term::{Function, Op, PathId, Term, Type, exact};
use crate::limits::{AIMED_TRIES, AIMED_VALUES, LARGEST_AIMED, RUN_VALUES};
use crate::solve::player::whole::{Data, Trial};
use crate::syntax::ast::BinaryOp;

/// The sizes that no test asks more of.
const SMALL: [i64; 4] = [5, 3, 6, 4];

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Size,
    /// A kernel multiplies by it and never tests it, as with a leading dimension.
    Stride,
    Other,
}

/// An argument for each parameter. A stride that has none follows the sizes.
type Proposal = Vec<Option<i64>>;

/// The tests on the way to one launch.
struct Aim<'a> {
    program: &'a WholeProgram,
    roles: &'a [Role],
    /// Each with the truth that it must have, in the order in which the host makes them.
    tests: Vec<(Term, bool)>,
    /// What they are computed from, operands first.
    terms: Vec<Term>,
}

fn parameter(program: &WholeProgram, term: Term) -> Option<usize> {
    program.parameters.binary_search_by_key(&program.terms.bare(term), |it| it.term).ok()
}

fn roles(program: &WholeProgram) -> Vec<Role> {
    use BinaryOp::{Ge, Gt, Le, Lt, Mul};
    let (terms, count) = (&program.terms, program.parameters.len());
    let (mut is_factor, mut is_bound) = (vec![false; count], vec![false; count]);
    for term in program.launches.iter().flat_map(|it| terms.from(it.terms.start).take(it.terms.len())) {
        let Op::Binary(op @ (Mul | Lt | Le | Gt | Ge), a, b) = terms[term].op else { continue };
        let marks = if op == Mul { &mut is_factor } else { &mut is_bound };
        [a, b].into_iter().filter_map(|it| parameter(program, it)).for_each(|at| marks[at] = true);
    }
    let ranges = terms.reachable(program.begins().flat_map(|it| it.args.iter().copied()), |_| true);
    ranges.into_iter().filter_map(|it| parameter(program, it)).for_each(|at| is_bound[at] = true);
    let role = |at: usize| match program.parameters[at].kind {
        Given::Number(Type::Int { bits: 16.., .. }) if is_factor[at] && !is_bound[at] => Role::Stride,
        Given::Number(Type::Int { bits: 16.., .. }) => Role::Size,
        _ => Role::Other,
    };
    (0..count).map(role).collect()
}

impl<'a> Aim<'a> {
    fn at(program: &'a WholeProgram, roles: &'a [Role], begin: &Effect) -> Aim<'a> {
        let all = &program.terms;
        let mut steps: Vec<PathId> = all.steps(begin.path, PathId::ROOT).collect();
        steps.reverse();
        let tests: Vec<_> = steps.into_iter().flat_map(|step| all.conjuncts(all[step].condition)).collect();
        let mut terms = all.reachable(tests.iter().map(|(test, _)| *test), |_| true);
        terms.sort_unstable();
        Aim { program, roles, tests, terms }
    }

    /// Twice the sum of the sizes leaves room for offsets and bands.
    fn arguments(&self, proposal: &Proposal) -> Vec<i64> {
        let sizes = proposal.iter().zip(self.roles).filter(|(_, role)| **role == Role::Size);
        let stride = (sizes.filter_map(|(size, _)| *size).sum::<i64>() / 4 + 1) * 8;
        proposal.iter().map(|argument| argument.unwrap_or(stride)).collect()
    }

    /// The tests that fail in the first iteration of every loop. One that follows from memory is taken to pass.
    fn failures(&self, proposal: &Proposal) -> Vec<Term> {
        let (terms, arguments) = (&self.program.terms, self.arguments(proposal));
        let mut values = FxHashMap::with_capacity_and_hasher(self.terms.len(), Default::default());
        for &term in &self.terms {
            let of = |operand: Term| values.get(&operand).copied();
            let value = || match terms[term].op {
                _ if let Some(known) = terms[term].constant => Some(known.held()),
                Op::Ticket => Some(arguments[parameter(self.program, term)?]),
                Op::Binary(op, a, b) => Some(exact::binary(op, terms.arithmetic(term).ty, of(a)?, of(b)?)),
                Op::Apply(Function::Not, a) => Some((of(a)? == 0).into()),
                Op::Apply(Function::Round(to), a) => Some(exact::convert(of(a)?, a.ty(), Type::Float(to))),
                Op::Apply(Function::ToInt { bits, signed }, a) => {
                    Some(exact::convert(of(a)?, a.ty(), Type::Int { bits, signed }))
                }
                Op::Select(test, a, b) | Op::Written { guard: test, new: a, old: b, .. } => {
                    of(if of(test)? != 0 { a } else { b })
                }
                Op::Carried { first, .. } => of(first),
                _ => None,
            };
            if let Some(value) = value() {
                values.insert(term, value);
            }
        }
        let fails = |(test, truth): &&(Term, bool)| values.get(test).is_some_and(|&value| (value != 0) != *truth);
        self.tests.iter().filter(fails).map(|(test, _)| *test).collect()
    }

    /// The proposals that change what a test is computed from: one argument, or all the sizes, as a square needs.
    fn neighbours(&self, proposal: &Proposal, test: Term) -> Vec<Proposal> {
        let (terms, parameters) = (&self.program.terms, &self.program.parameters);
        let sources = terms.reachable([test], |_| true);
        let mut reals = Vec::new();
        let mut integers: Vec<i64> = proposal.iter().flatten().copied().chain([0]).collect();
        for constant in sources.iter().filter_map(|&it| Some((it.ty(), terms[it].constant?.held()))) {
            match constant {
                (Type::Float(_), real) => reals.push(real),
                (_, integer) => integers.extend([integer, integer.saturating_add(1)]),
            }
        }
        integers.retain(|it| (0..=LARGEST_AIMED).contains(it));
        integers.sort_unstable();
        integers.dedup();
        let with = |changes: &dyn Fn(usize) -> bool, value: i64| -> Proposal {
            (0..).zip(proposal).map(|(at, &old)| if changes(at) { Some(value) } else { old }).collect()
        };
        let mut found = Vec::new();
        for at in sources.iter().filter_map(|&it| parameter(self.program, it)) {
            let values = match &parameters[at].kind {
                Given::Choice(values) => &values[..],
                Given::Number(Type::Bool) => &[0, 1],
                Given::Number(Type::Float(_)) => &reals,
                Given::Number(_) => &integers,
                _ => &[],
            };
            found.extend(values.iter().map(|&value| with(&|it| it == at, value)));
        }
        found.extend(integers.iter().map(|&value| with(&|it| self.roles[it] == Role::Size, value)));
        found
    }

    /// The arguments nearest to small ones that pass every test, if any are found.
    fn solve(&self, start: &Proposal) -> Option<Vec<i64>> {
        let distance = |proposal: &Proposal| -> u64 {
            let apart = |(at, role): (usize, &Role)| match (proposal[at], start[at], role) {
                (new, old, _) if new == old => 0,
                // Most launches do nothing with a size of zero.
                (Some(0), _, Role::Size | Role::Stride) => 4 * LARGEST_AIMED.cast_unsigned(),
                (Some(new), Some(old), Role::Size) => new.abs_diff(old),
                _ => 1,
            };
            self.roles.iter().enumerate().map(apart).sum()
        };
        let mut proposal = start.clone();
        for _ in 0..=start.len() {
            let Some(&test) = self.failures(&proposal).first() else {
                for at in 0..start.len() {
                    let changed = std::mem::replace(&mut proposal[at], start[at]);
                    if changed != start[at] && !self.failures(&proposal).is_empty() {
                        proposal[at] = changed;
                    }
                }
                return Some(self.arguments(&proposal));
            };
            let scored = self.neighbours(&proposal, test).into_iter().filter_map(|next| {
                let failures = self.failures(&next);
                (!failures.contains(&test)).then(|| ((failures.len(), distance(&next)), next))
            });
            proposal = scored.min()?.1;
        }
        None
    }

    fn call(&self, calls: &Calls, seed: u64) -> Option<Call> {
        let call = calls.nth(seed);
        let start = self.roles.iter().enumerate().map(|(at, role)| match role {
            Role::Size => Some(one_of(&SMALL, (seed, at))),
            Role::Stride => None,
            Role::Other => Some(call.arguments[at]),
        });
        let arguments = self.solve(&start.collect())?;
        let sizes = arguments.iter().zip(self.roles).filter(|(_, role)| **role == Role::Size);
        let indices = sizes.map(|(size, _)| size.cast_unsigned()).min().unwrap_or(call.data.indices);
        Some(Call { arguments, data: Data { indices, first_index: seed % 2, ..call.data }, is_round: false })
    }
}

impl Search<'_> {
    /// Makes calls for each launch that those at random have left without an answer.
    pub fn aimed_calls(&mut self, calls: &Calls) {
        let (program, budget) = (&self.wholes[1].program, self.spent.get() + AIMED_VALUES);
        let roles = std::cell::LazyCell::new(|| roles(program));
        for seed in 0..AIMED_TRIES {
            for (launch, begin) in program.begins().filter_map(|begin| Some((begin.launch?, begin))) {
                if self.standings[launch].verdict.is_some() || self.spent.get() > budget {
                    continue;
                }
                if let Some(call) = Aim::at(program, &roles, begin).call(calls, seed) {
                    let trial = Trial { data: call.data, fuel: RUN_VALUES / 2, ..self.trial(call.arguments) };
                    self.attempt(trial, !call.is_round);
                }
            }
        }
    }
}
