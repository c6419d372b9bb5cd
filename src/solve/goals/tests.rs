//! The solver's answers against brute force, on seeded random problems.

use super::{Goal, Values, meet};
use crate::ir::term::{Op, Term, Terms, fingerprint};
use crate::solve::{Example, Overrides};
use crate::source::{FileId, Loc, Span};
use crate::syntax::ast::BinaryOp::{self, *};

struct Dice(u64);

impl Dice {
    fn between(&mut self, low: i64, high: i64) -> i64 {
        self.0 += 1;
        low + (fingerprint(self.0) % (high - low + 1) as u64) as i64
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.between(0, choices.len() as i64 - 1) as usize]
    }

    fn values(&mut self) -> Values {
        let (low, step) = (self.between(-40, 40), self.between(1, 6));
        let run = Values::multiples(step).before_adding(self.between(0, 5));
        run.and(&Values::between(low, low + self.between(0, 60)))
    }
}

fn nowhere() -> Loc {
    Loc::plain(Span { file: FileId(0), start: 0, end: 0 })
}

fn apply(terms: &mut Terms, left: Term, op: BinaryOp, constant: i64) -> Term {
    let right = terms.int(constant, nowhere());
    terms.binary(op, left, right, nowhere())
}

/// The values of `unknowns` that the solver finds from 1001.
fn solve(terms: &Terms, unknowns: &[Term], tests: &[(Term, bool)]) -> Option<Vec<i64>> {
    let example = Example { terms, given: &|term| terms.key(term).map(|_| 1001), lap: None, item: None };
    let mut overrides = Overrides::new(example, &|_| Some(1001));
    let goals: Vec<Goal> = tests.iter().map(|&test| Goal::test(test, 0)).collect();
    meet((terms, &Default::default()), &goals, &mut overrides)
        .then(|| unknowns.iter().filter_map(|&it| overrides.given(it)).collect())
}

fn holds(terms: &Terms, unknowns: &[Term], values: &[i64], tests: &[(Term, bool)]) -> bool {
    let given = |term: Term| Some(values[unknowns.iter().position(|&unknown| unknown == term)?]);
    let example = Example { terms, given: &given, lap: None, item: None };
    tests.iter().all(|&(test, truth)| example.holds(test) == Some(truth))
}

#[test]
fn sets_hold_just_what_brute_force_finds() {
    let mut dice = Dice(0);
    for _ in 0..300 {
        let (a, b, by, factor) = (dice.values(), dice.values(), dice.between(1, 9), dice.between(-6, 6));
        let (both, either, added) = (a.and(&b), a.or(&b), a.before_adding(factor));
        let (multiplied, divided, rest) = (a.before_multiplying(factor), a.before_dividing(by), a.before_remainder(by));
        for x in -120..120 {
            assert_eq!(both.contains(x), a.contains(x) && b.contains(x), "{x} in {a:?} and {b:?}");
            assert_eq!(either.contains(x), a.contains(x) || b.contains(x), "{x} in {a:?} or {b:?}");
            assert_eq!(added.contains(x), a.contains(x + factor), "{x} + {factor} in {a:?}");
            assert_eq!(multiplied.contains(x), a.contains(x * factor), "{x} * {factor} in {a:?}");
            assert_eq!(divided.contains(x), x >= 0 && a.contains(x / by), "{x} / {by} in {a:?}");
            assert_eq!(rest.contains(x), x >= 0 && a.contains(x % by), "{x} % {by} in {a:?}");
        }
        let distance = |x: i64| (x - by).abs();
        let nearest = (-120..120).filter(|&x| either.contains(x)).map(distance).min();
        assert_eq!(either.nearest(by).map(distance), nearest);
    }
}

#[test]
fn guards_on_one_input_are_solved_whenever_brute_force_solves_them() {
    let (mut dice, mut solvable) = (Dice(1 << 32), 0);
    for round in 0..300 {
        let mut terms = Terms::default();
        let n = terms.fresh(&[], nowhere());
        let guard = |_| {
            let op = dice.pick(&[Add, Sub, Mul]);
            let inner = apply(&mut terms, n, op, if op == Sub { 0 } else { dice.between(1, 5) });
            let op = dice.pick(&[Add, Sub, Mul, Div, Rem, Shl, Shr, BitAnd]);
            let by = if op == BitAnd { dice.pick(&[1, 3, 4, 7]) } else { dice.between(1, 5) };
            let side = apply(&mut terms, inner, op, by);
            let other = dice.between(0, if matches!(op, Rem | BitAnd) { by } else { 60 });
            (apply(&mut terms, side, dice.pick(&[Lt, Le, Gt, Ge, Eq, Eq, Ne]), other), dice.pick(&[true, true, false]))
        };
        let tests: Vec<_> = (0..1 + round % 3).map(guard).collect();
        let by_force = (0..150).any(|value| holds(&terms, &[n], &[value], &tests));
        match solve(&terms, &[n], &tests) {
            Some(values) => assert!(holds(&terms, &[n], &values, &tests), "round {round}"),
            None => assert!(!by_force, "round {round}"),
        }
        solvable += u32::from(by_force);
    }
    assert!((100..290).contains(&solvable), "{solvable} problems of 300 have a solution");
}

#[test]
fn inputs_that_are_tied_together_move_in_turn() {
    let mut terms = Terms::default();
    let [rows, columns, count] = [(); 3].map(|()| terms.fresh(&[], nowhere()));
    let cells = terms.binary(Mul, rows, columns, nowhere());
    let chosen = terms.add(Op::Select(rows, count, columns), nowhere());
    let rest = apply(&mut terms, columns, Rem, 256);
    let tests = [
        (terms.binary(Eq, cells, count, nowhere()), true),
        (rest, false),
        (apply(&mut terms, columns, Gt, 4096), true),
        (apply(&mut terms, rows, Eq, 7), true),
        (apply(&mut terms, chosen, Ne, 0), true),
    ];
    assert_eq!(solve(&terms, &[rows, columns, count], &tests), Some(vec![7, 4352, 7 * 4352]));
}

#[test]
fn an_operation_with_no_inverse_is_tried_at_landmarks() {
    let mut terms = Terms::default();
    let n = terms.fresh(&[], nowhere());
    let less = apply(&mut terms, n, Sub, 1);
    let tests = [(terms.binary(BitAnd, n, less, nowhere()), false), (apply(&mut terms, n, Gt, 100), true)];
    assert_eq!(solve(&terms, &[n], &tests), Some(vec![1024]));
}
