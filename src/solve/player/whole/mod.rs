//! The player on a [`WholeProgram`]: the host on one lane, and each work-group of each launch in turn.
//!
//! Operations, paths and loops are sliced and worked out as for one kernel. Here no iteration is left out, numbers
//! are [exact](crate::ir::term::exact), and the effects go to a machine with real memory.

mod access;
mod alone;
mod forecast;
mod launches;
mod machine;
mod memory;
mod numbers;
mod primitives;
mod run;
mod seeded;
mod steps;
mod text;
mod transfer;
mod watch;

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use self::alone::{Alone, Share};
pub use self::memory::{Cell, Object};
use self::numbers::Rounder;
pub use self::numbers::Rounding;
pub(super) use self::numbers::{Exact, Numbers};
pub use self::run::{End, Launched, Mend, Parsed, Printed, Run, Trial};
pub use self::seeded::Data;
pub use self::watch::Faults;
use super::Grant;
use super::run::{Nobody, Player};
use super::script::Script;
use super::slice::{Code, Slice, Slot};
use super::{Crew, Doubt, Effort};
use crate::api::devices::Targets;
use crate::api::model::Primitive;
use crate::ir::host::Host;
use crate::ir::program::{Action, UNWRITTEN, WholeProgram};
use crate::ir::term::{Function, Op, PathId, Reason, Term, Type};
use crate::solve::sample::Sample;
use crate::solve::{HostMemo, Subject, World};

/// What slicing a whole program needs.
pub(super) struct Results {
    /// The effect that gives each result, and those whose results are needed and that have yet to be sliced.
    effects: FxHashMap<Term, usize>,
    pending: Vec<(usize, Slot)>,
    /// For launches that are played [alone]: the steps that lead to them, the conditions of not having left before
    /// them, and a key for each of the host's unknowns.
    pub forced_steps: FxHashSet<PathId>,
    forced_conditions: FxHashSet<Term>,
    guesses: FxHashMap<Term, u64>,
    sizes: FxHashMap<usize, u64>,
}

impl Results {
    fn of(whole: &Whole, is_alone: bool) -> Results {
        let (program, terms) = (&whole.program, &whole.program.terms);
        let effects =
            program.effects.iter().enumerate().filter_map(|(at, effect)| Some((effect.result?, at))).collect();
        let leading = program.begins().filter(|_| is_alone).flat_map(|begin| terms.steps(begin.path, PathId::ROOT));
        let forced_steps: FxHashSet<PathId> = leading.collect();
        let stays =
            forced_steps.iter().map(|&step| &terms[step]).filter(|it| matches!(it.reason, Reason::Stayed { .. }));
        let forced_conditions = stays.map(|step| step.condition).collect();
        let is_unknown =
            |term: &Term| matches!(terms[*term].op, Op::Symbol(_) | Op::Mix(..)) && terms.unseen_name(*term).is_none();
        let unknowns = terms.from(0).take_while(|_| is_alone).filter(is_unknown).filter(|&it| program.is_hosts(it));
        let guesses = unknowns.map(|term| (term, alone::key_of_value(program, term).unwrap_or(0))).collect();
        let sizes = if is_alone { whole.sizes().clone() } else { FxHashMap::default() };
        Results { effects, pending: Vec::new(), forced_steps, forced_conditions, guesses, sizes }
    }
}

struct Operation {
    effect: usize,
    active: Slot,
    args: SmallVec<[Slot; 3]>,
    result: Option<Slot>,
}

enum Step {
    Do(Operation),
    Loop(usize),
}

#[derive(Default)]
struct Body {
    steps: Vec<Step>,
    /// It, or a loop in it, launches a kernel; or changes anything at all.
    launches: bool,
    acts: bool,
}

struct Staged {
    script: Script<'static>,
    /// Those of the loops, and last the program's own.
    bodies: Vec<Body>,
}

/// A program that is ready to be played.
pub struct Whole {
    pub program: WholeProgram,
    /// As it runs, and for launches that are played alone.
    stagings: [OnceCell<Staged>; 2],
    sizes: OnceCell<FxHashMap<usize, u64>>,
}

fn with_subject<T>(program: &WholeProgram, work: impl FnOnce(&Subject) -> T) -> T {
    let (host, targets, memo) = (Host::default(), Targets::default(), HostMemo::default());
    work(&Subject::new(&program.terms, (&program.kernel, &host), &targets, &memo))
}

impl Whole {
    pub fn new(program: WholeProgram) -> Whole {
        Whole { program, stagings: Default::default(), sizes: OnceCell::new() }
    }

    /// The host's named integers that may be sizes: the key of each, by the position of its term.
    pub fn sizes(&self) -> &FxHashMap<usize, u64> {
        self.sizes.get_or_init(|| alone::sizes(&self.program))
    }

    pub fn play(&self, trial: &Trial) -> Run {
        with_subject(&self.program, |subject| {
            let staged = self.stagings[usize::from(trial.alone.is_some())].get_or_init(|| {
                let mut slice = Slice::new(subject, Grant::Nothing);
                slice.results = Some(Results::of(self, trial.alone.is_some()));
                let operations = slice_effects(&mut slice, &self.program);
                let bodies = arrange(&slice, &self.program, operations);
                Staged { script: Script::of(slice), bodies }
            });
            let question = subject.ask(&[], &[]);
            let mut world = World::new(&question, subject.geometry(1), Sample::new(0));
            let (crew, mut nobody) = (Crew::Group([0; 3]), Nobody);
            let effort = Effort { allowance: 0, has_small_indices: false };
            let mut player = Player::new(&staged.script, &mut world, &crew, effort, &mut nobody);
            let sizes = trial.alone.as_ref().and_then(|alone| alone.sizes.clone());
            player.whole =
                Some(Numbers { rounder: Rounder(trial.rounding), data: trial.data, sizes, unmodelled: None });
            let mut machine = machine::Machine::new(&self.program, trial);
            let end = player.perform(staged, staged.bodies.len() - 1, &mut machine).err().unwrap_or(End::Exited(0));
            machine.finish(end, player.spent, player.whole.as_ref().and_then(|numbers| numbers.unmodelled))
        })
    }
}

/// The effects that change something, and those whose results these need.
fn slice_effects(slice: &mut Slice, program: &WholeProgram) -> Vec<Option<Operation>> {
    let all = || program.effects.iter().enumerate();
    let mut operations: Vec<Option<Operation>> = all().map(|_| None).collect();
    let mut add = |slice: &mut Slice, at: usize, result: Option<Slot>| {
        let effect = &program.effects[at];
        slice.nest(effect.in_loop);
        let operation = operations[at].get_or_insert_with(|| Operation {
            effect: at,
            active: slice.path(effect.path),
            args: effect.args.iter().map(|&arg| slice.number(arg)).collect(),
            result,
        });
        operation.result = operation.result.or(result);
    };
    for (at, _) in all().filter(|(_, effect)| !effect.action.is_pure() && !matches!(effect.action, Action::Loop(_))) {
        add(slice, at, None);
    }
    loop {
        slice.finish_loops();
        let Some((at, slot)) = slice.results.as_mut().and_then(|results| results.pending.pop()) else { break };
        add(slice, at, Some(slot));
    }
    operations
}

fn arrange(slice: &Slice, program: &WholeProgram, operations: Vec<Option<Operation>>) -> Vec<Body> {
    let numbers = &slice.numbers;
    let mut bodies: Vec<Body> = (0..=numbers.len()).map(|_| Body::default()).collect();
    for (effect, operation) in program.effects.iter().zip(operations) {
        let step = match (effect.action, operation) {
            (Action::Loop(id), _) if let Some(&number) = numbers.get(&id) => Step::Loop(number),
            (_, Some(operation)) => Step::Do(operation),
            _ => continue,
        };
        if matches!(step, Step::Do(_)) && !effect.action.is_pure() {
            for id in program.terms.nest(effect.in_loop) {
                let body = &mut bodies[numbers[&id]];
                (body.acts, body.launches) =
                    (true, body.launches || matches!(effect.action, Action::Call(Primitive::Begin)));
            }
        }
        bodies[effect.in_loop.map_or(numbers.len(), |id| numbers[&id])].steps.push(step);
    }
    bodies
}

impl Slice<'_, '_> {
    /// The operation for a term of a whole program. `None` if it is the same as in a kernel.
    pub(super) fn exact(&mut self, term: Term) -> Option<Slot> {
        let results = self.results.as_ref()?;
        let code = match self.terms[term].op {
            _ if results.forced_conditions.contains(&term) => return Some(self.add(Code::Int(1))),
            _ if let Some(&key) = results.guesses.get(&term)
                && !matches!(term.ty(), Type::Address(_)) =>
            {
                Exact::Guess(key, term.ty())
            }
            _ if let (Some(&key), Type::Int { bits: 32.., .. }) = (results.sizes.get(&term.position()), term.ty()) => {
                self.results.as_mut()?.sizes.remove(&term.position());
                let value = self.number(term);
                self.results.as_mut()?.sizes.insert(term.position(), key);
                Exact::Size(key, value)
            }
            Op::Ticket if let Some(&at) = results.effects.get(&term) => {
                let level = self.nest(self.terms[term].in_loop).pop();
                let slot = self.add_in(Code::Exact(Exact::Result(at)), level);
                self.results.as_mut()?.pending.push((at, slot));
                return Some(slot);
            }
            Op::Binary(op, a, b) => Exact::Binary(op, self.terms.arithmetic(term).ty, self.number(a), self.number(b)),
            Op::Apply(Function::Round(precision), from) => {
                Exact::Convert(from.ty(), Type::Float(precision), self.number(from))
            }
            Op::Apply(Function::ToInt { bits, signed }, from) if matches!(from.ty(), Type::Float(_)) => {
                Exact::Convert(from.ty(), Type::Int { bits, signed }, self.number(from))
            }
            Op::Apply(Function::Not | Function::ToInt { .. }, _) => return None,
            Op::Select(..) | Op::Written { .. } | Op::Carried { .. } | Op::Alive(_) | Op::Exit(..) => return None,
            Op::Symbol(UNWRITTEN) => Exact::Doubtful(Doubt::UNWRITTEN.bits(), None),
            _ => Exact::Doubtful(Doubt::UNMODELLED.bits(), Some(term)),
        };
        Some(self.add(Code::Exact(code)))
    }
}
