//! The inputs that are tried: small and ragged sizes, round ones, and the numbers that the original itself names.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::program::{Action, Element, Given, WholeProgram};
use crate::ir::term::{Num, Op, Term, Type, fingerprint};
use crate::limits::{MOST_ARGUMENTS, MOST_MODES};
use crate::solve::player::whole::{Data, Run, Trial};
use crate::syntax::ast::{BinaryOp, Ident};

/// What a command line's sizes are, by position. The first rows suit most programs, and the later ones those that
/// want multiples of a tile.
const COMMAND_LINES: [[i64; 4]; 4] = [[37, 21, 12, 6], [5, 9, 14, 19], [32; 4], [8, 4, 2, 2]];
/// One argument at a time gets these, which take several work-groups, while the others are small.
const LARGE: [i64; 3] = [301, 1024, 2500];
const SMALL: [[i64; 4]; 3] = [[7, 5, 3, 6], [4; 4], [2, 3, 2, 3]];
/// A library's sizes. Nothing states what its caller must ensure, so most are multiples of any vector's length.
const ROUND_SIZES: [i64; 6] = [40, 24, 328, 72, 1064, 136];
const ODD_SIZES: [i64; 3] = [37, 19, 301];
const FEW: [i64; 4] = [3, 2, 1, 5];

/// The same choice for the same key.
pub fn one_of(choices: &[i64], key: impl Hash) -> i64 {
    choices[(fingerprint(fingerprint(key)) % choices.len() as u64) as usize]
}

/// The constants that a program compares a value with: for equality, and for order.
fn constants_beside(program: &WholeProgram, value: Term) -> [Vec<i64>; 2] {
    let (terms, mut found) = (&program.terms, [Vec::new(), Vec::new()]);
    for op in terms.since(value) {
        let Op::Binary(op, a, b) = op else { continue };
        let kind = match op {
            BinaryOp::Eq | BinaryOp::Ne => 0,
            BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge => 1,
            _ => continue,
        };
        let other = if program.carries(a, value) {
            b
        } else if program.carries(b, value) {
            a
        } else {
            continue;
        };
        found[kind].extend(terms.integer(other).filter(|it| !found[kind].contains(it)));
    }
    found
}

/// The numbers of arguments that `main` may want, likeliest first.
pub fn argument_counts(program: &WholeProgram) -> Vec<usize> {
    let Some(count) = program.parameters.iter().find(|it| it.kind == Given::ArgumentCount) else { return vec![0] };
    let [equal, ordered] = constants_beside(program, count.term);
    let named = equal.iter().map(|it| it - 1).chain(ordered.iter().flat_map(|&it| [it, it - 1]));
    let mut counts: Vec<usize> =
        named.filter_map(|it| usize::try_from(it).ok()).filter(|&it| it <= MOST_ARGUMENTS).collect();
    counts.sort_unstable_by(|a, b| b.cmp(a));
    counts.dedup();
    counts.splice(..0, (counts.is_empty()).then_some(8));
    counts.extend((!counts.contains(&0)).then_some(0));
    counts
}

/// The arguments that a run read, each with the term for its value.
fn parsed(program: &WholeProgram, run: &Run) -> Vec<(usize, Term)> {
    let mut all: Vec<_> =
        run.parsed.iter().filter_map(|it| Some((it.position, program.effects[it.effect].result?))).collect();
    all.sort_unstable();
    all.dedup_by_key(|(at, _)| *at);
    all
}

/// Whether an argument only says how often kernels are launched, as far as can be told: it is the bound of a loop
/// around a launch.
fn is_repeat_count(program: &WholeProgram, value: Term) -> bool {
    let tests =
        program.begins().flat_map(|effect| program.terms.nest(effect.in_loop)).filter_map(|id| program.terms[id].stays);
    let is_bound = |(test, _): (Term, bool)| matches!(program.terms[test].op, Op::Binary(_, _, bound) if program.carries(bound, value));
    tests.flat_map(|test| program.terms.conjuncts(test)).any(is_bound)
}

pub fn first_command_line(count: usize, row: usize) -> Option<Vec<i64>> {
    let sizes = COMMAND_LINES.get(row)?;
    Some((0..count).map(|at| if at + 1 == count && count > 1 { 2 } else { sizes[at.min(3)] }).collect())
}

/// The command lines to try, given a run that shows which arguments are read.
pub fn command_lines(program: &WholeProgram, run: &Run, count: usize) -> Vec<Vec<i64>> {
    let read = parsed(program, run);
    let sizes: Vec<usize> =
        read.iter().filter(|(_, term)| !is_repeat_count(program, *term)).map(|(at, _)| *at).collect();
    let line = |value: &dyn Fn(usize) -> i64| {
        (0..count).map(|at| sizes.iter().position(|&it| it == at).map_or(2, value)).collect()
    };
    let mut lines: Vec<Vec<i64>> = COMMAND_LINES.iter().map(|row| line(&|at| row[at.min(3)])).collect();
    // An argument that is tested against constants chooses what runs.
    for &(at, value) in &read {
        let [modes, _] = constants_beside(program, value);
        let with_mode =
            |mode: i64| lines[0].iter().enumerate().map(|(it, &size)| if it == at { mode } else { size }).collect();
        let more: Vec<Vec<i64>> = modes.into_iter().take(MOST_MODES).map(with_mode).collect();
        lines.splice(1..1, more);
    }
    for (large, small) in LARGE.into_iter().zip(SMALL) {
        lines.extend(
            (0..sizes.len().min(4)).map(|which| line(&|at| if at == which { large } else { small[at.min(3)] })),
        );
    }
    // A count that bounds a loop of launches may be a size too.
    lines.extend(read.iter().filter(|_| sizes.is_empty()).take(1).map(|_| vec![5; count]));
    let mut seen = FxHashSet::default();
    lines.retain(|line| seen.insert(line.clone()));
    lines
}

/// What a library's entry point is called with.
pub struct Call {
    pub arguments: Vec<i64>,
    pub data: Data,
    /// Its sizes are multiples of 8.
    pub is_round: bool,
}

pub struct Calls {
    kinds: Vec<Given>,
    constants: Vec<[Vec<i64>; 2]>,
    /// A bit for each parameter that holds the offsets of a sparse matrix's rows.
    pub offsets: u64,
}

/// A bit for each array of integers two of whose elements bound one loop, as the offsets of a sparse matrix's rows do.
fn offsets(program: &WholeProgram) -> u64 {
    let terms = &program.terms;
    let loads = program.effects.iter().filter(|effect| matches!(effect.action, Action::Load));
    let addresses: FxHashMap<Term, Term> = loads.filter_map(|load| Some((load.result?, load.args[0]))).collect();
    let holds_integers = |at: &usize| matches!(&program.parameters[*at].kind, Given::Array(Element { parts, .. }) if matches!(parts[..], [(_, Given::Number(Type::Int { bits: 32.., .. }))]));
    let candidates: Vec<usize> = (0..program.parameters.len().min(64)).filter(holds_integers).collect();
    let mut found = 0;
    for effect in program.effects.iter().filter(|_| !candidates.is_empty()) {
        let Action::Loop(id) = effect.action else { continue };
        let bounds = terms.reachable(terms[id].stays, |_| true).into_iter().filter_map(|it| addresses.get(&it));
        let sources: Vec<Vec<Term>> = bounds.map(|&address| terms.reachable([address], |_| true)).collect();
        for &at in &candidates {
            let count = sources.iter().filter(|it| it.contains(&program.parameters[at].term)).count();
            found |= u64::from(count == 2) << at;
        }
    }
    found
}

impl Calls {
    pub fn of(program: &WholeProgram, port: &WholeProgram) -> Calls {
        let all = || program.parameters.iter();
        Calls {
            kinds: all().map(|it| it.kind.clone()).collect(),
            constants: all().map(|it| constants_beside(program, it.term)).collect(),
            offsets: offsets(program) | offsets(port),
        }
    }

    /// Arguments whose sizes are the data's.
    pub fn with(&self, data: Data) -> Vec<i64> {
        let mut arguments = self.nth(data.seed).arguments;
        for (at, (kind, [named, _])) in self.kinds.iter().zip(&self.constants).enumerate() {
            if let (&Given::Number(ty @ Type::Int { .. }), false) =
                (kind, arguments[at] != 0 && named.contains(&arguments[at]))
            {
                arguments[at] = data.setting(ty, at as u64);
            }
        }
        arguments
    }

    pub fn nth(&self, seed: u64) -> Call {
        let is_round = seed % 3 != 2;
        let pick = |choices: &[i64], key: (usize, u8)| one_of(choices, (seed, key));
        let size = if is_round {
            ROUND_SIZES[(seed - seed / 3) as usize % ROUND_SIZES.len()]
        } else {
            ODD_SIZES[(seed / 3) as usize % ODD_SIZES.len()]
        };
        let mut data = Data {
            seed,
            indices: 2,
            first_index: 0,
            offsets: self.offsets,
            is_positive: seed % 2 == 1,
            is_coarse: seed % 4 >= 2,
            sizes: &FEW,
        };
        let integers = self.kinds.iter().filter(|kind| matches!(kind, Given::Number(Type::Int { .. }))).count();
        let mut least = i64::MAX;
        let mut argument = |(at, kind): (usize, &Given)| {
            let [equal, ordered] = &self.constants[at];
            let named: Vec<i64> = equal.iter().copied().filter(|&it| it != 0).collect();
            let limits: Vec<i64> =
                ordered.iter().filter(|it| (8..=4096).contains(*it)).map(|it| (it + 40) / 8 * 8).collect();
            match kind {
                Given::Choice(values) => {
                    let used: Vec<i64> = equal.iter().copied().filter(|it| values.contains(it)).collect();
                    if !used.is_empty() && pick(&[1, 1, 1, 0], (at, 0)) == 1 {
                        pick(&used, (at, 1))
                    } else {
                        pick(if values.is_empty() { &[0] } else { values }, (at, 1))
                    }
                }
                &Given::Number(ty @ (Type::Float(_) | Type::Bool)) => {
                    Data { is_positive: true, ..data }.number(ty, at as u64)
                }
                Given::Number(_) if !named.is_empty() && pick(&[1, 1, 1, 0], (at, 0)) == 1 => pick(&named, (at, 1)),
                Given::Number(Type::Int { bits: 8, .. }) => pick(&FEW, (at, 1)),
                Given::Number(_) => {
                    // Strides and leading dimensions must be no less than the sizes, so later samples lean that way.
                    let step = if is_round { 8 } else { 3 };
                    let value = match pick(&[0, 0, 1, 1, 2, 2, 3], (at, 2)) {
                        0 if integers > 1 => pick(&FEW, (at, 1)),
                        2 => size + step,
                        3 if !limits.is_empty() => pick(&limits, (at, 1)),
                        3 if integers > 1 => pick(&[8, 16], (at, 1)),
                        _ => size,
                    };
                    least = least.min(value);
                    value
                }
                _ => 0,
            }
        };
        let arguments = self.kinds.iter().enumerate().map(&mut argument).collect();
        data.indices = least.clamp(1, 64).cast_unsigned();
        Call { arguments, data, is_round }
    }
}

/// The inputs of a run by the program's names for them.
pub fn named(program: &WholeProgram, run: &Run, trial: &Trial) -> Vec<(Ident, Num)> {
    let numbers = program.parameters.iter().zip(&trial.arguments).filter_map(|(parameter, &value)| {
        let name = Ident { name: parameter.name, loc: program.terms[parameter.term].loc };
        match parameter.kind {
            Given::Number(ty) => Some((name, Num::from_held(value, ty))),
            Given::Choice(_) => Some((name, Num::Int(value))),
            _ => None,
        }
    });
    let argument = |(at, value): (usize, Term)| {
        let given = run.parsed.iter().find(|it| it.position == at)?.value;
        let unnamed = || Ident { name: format!("argv[{}]", at + 1).as_str().into(), loc: program.kernel.function };
        Some((program.holder(value).unwrap_or_else(unnamed), Num::Int(given)))
    };
    numbers.chain(parsed(program, run).into_iter().filter_map(argument)).collect()
}

/// Whether two programs read arguments of one name from different places in the command line.
pub fn are_in_other_order(programs: [&WholeProgram; 2], runs: [&Run; 2]) -> bool {
    let [theirs, ours] = [0, 1].map(|side| {
        let name = |(at, value)| Some((programs[side].holder(value)?.name, at));
        parsed(programs[side], runs[side]).into_iter().filter_map(name).collect::<Vec<_>>()
    });
    theirs.iter().any(|it| !ours.contains(it) && ours.iter().any(|(name, _)| *name == it.0))
}
