//! Exact execution: an entry point as a [`WholeProgram`] that can be played to its end.
//!
//! The interpreter's control flow, calls and variables serve as they are. What it would approximate for the checks
//! is done here in full: conversions, objects in memory, constructors and the libraries, whose models are C++ too.
//! Host code runs as device code does, on one lane, and a launch is a loop over work-groups.
//!
//! A variable is a term unless it is large or its address is needed. That is learnt by running, so an entry point
//! is traced again until no more such variables turn up.

mod calls;
mod entry;
mod expr;
mod library;
mod memory;
mod numbers;
mod objects;
mod peeling;
mod pointers;
mod variables;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::entry::Entry;
use self::memory::Members;
use super::store::Origin;
use super::value::{CellId, ClassType, Operand, Overloads};
use super::{Interpreter, Progress};
use crate::api::declared::Declared;
use crate::api::model::Primitive;
use crate::coverage::Cause;
use crate::inventory::Survey;
use crate::ir::kernel;
use crate::ir::program::{Action, Effect, Launch, Parameter, WholeProgram};
use crate::ir::term::{PathId, Term, Type};
use crate::limits::{Limit, MOST_TRACES};
use crate::sema::{Index, ScopeId};
use crate::source::{FileId, Loc, Sources, Symbol};
use crate::syntax::ast::{Function, Ident};

/// A program's units, and the headers that stand for its libraries.
#[derive(Clone, Copy)]
pub struct Linked<'p, 'a> {
    pub index: &'a Index<'a>,
    pub globals: &'p [ScopeId],
    pub models: ScopeId,
    pub model_file: FileId,
    pub sources: &'p Sources,
}

pub(super) struct Exact<'p, 'a> {
    linked: Linked<'p, 'a>,
    pub effects: Vec<Effect>,
    /// What initialises the globals.
    prologue: Vec<Effect>,
    launches: Vec<Launch>,
    launch: Option<usize>,
    parameters: Vec<Parameter>,
    /// The variables whose address is needed.
    in_memory: FxHashSet<Origin>,
    /// Constants keep their value, and get a copy in memory where their address is needed. A global's is made once.
    constants: FxHashSet<Origin>,
    global_copies: FxHashMap<CellId, Option<Term>>,
    /// The addresses of statics and of local memory, which a lambda does not capture.
    statics: FxHashSet<Term>,
    texts: FxHashMap<Symbol, Term>,
    members: FxHashMap<*const ClassType<'a>, Rc<Members<'a>>>,
    /// How many launches have run each function as their kernel.
    instances: FxHashMap<*const Function, u32>,
    /// The functions that pointers may hold. The address of each is its position plus one, so that none is null.
    pointed: Vec<Rc<Overloads<'a>>>,
    /// The address of the member that was selected last, whose name a load from there gets.
    member: Option<(Term, Ident)>,
    /// How many of the effects no dry run made.
    settled: usize,
}

/// The variables whose address is needed. What one entry point has shown saves the next its first passes.
#[derive(Default)]
pub struct InMemory(FxHashSet<Origin>);

/// Traces an entry point. An error is a limit that it goes past.
pub fn trace<'a>(linked: Linked<'_, 'a>, entry: &Entry<'a>, learnt: &mut InMemory) -> Result<WholeProgram, Cause> {
    let (survey, declared, mut progress) = (Survey::default(), Declared::default(), Progress::default());
    let program = super::Program {
        index: linked.index,
        survey: &survey,
        is_linked: linked.globals.len() > 1,
        declared: &declared,
        default_sub_group_size: None,
        spent_earlier: &|_| 0,
    };
    for _ in 0..MOST_TRACES {
        let (mut this, known) = (Interpreter::new(program, &mut progress, entry.function, entry.scope), learnt.0.len());
        let loc = entry.function.name.loc;
        this.kernel = Some(this.blank_kernel(kernel::Entry::Alone(loc.site), loc));
        this.exact = Some(Box::new(Exact::new(linked, std::mem::take(&mut learnt.0))));
        this.enter(entry);
        let is_cut = this.exhausted();
        let Exact { mut prologue, mut effects, launches, parameters, in_memory, settled, .. } =
            *this.exact.take().expect("it was just set");
        learnt.0 = in_memory;
        if is_cut && launches.iter().all(|launch| launch.terms.is_empty()) {
            return Err(Cause::Limit(Limit::TRACE_FUEL));
        } else if learnt.0.len() == known {
            if is_cut {
                cut(&mut effects, settled, loc);
            }
            prologue.extend(effects);
            let (kernel, launches) = (this.kernel.take().expect("it was just set"), recorded(launches, &mut prologue));
            let model_file = linked.model_file;
            return Ok(WholeProgram { terms: this.terms, kernel, effects: prologue, launches, parameters, model_file });
        }
    }
    Err(Cause::Limit(Limit::MOST_TRACES))
}

/// Ends a trace that ran out of fuel, before the launch that it was in.
fn cut(effects: &mut Vec<Effect>, settled: usize, loc: Loc) {
    effects.truncate(settled);
    let open = effects.last().and_then(|effect| effect.launch);
    effects.retain(|effect| open.is_none() || effect.launch != open);
    let (action, in_loop) = (Action::Stop(Cause::Limit(Limit::TRACE_FUEL)), effects.last().and_then(|it| it.in_loop));
    effects.push(Effect {
        action,
        args: Default::default(),
        result: None,
        path: PathId::ROOT,
        in_loop,
        loc,
        launch: None,
    });
}

/// The launches without those that only dry runs and dead code made, and the effects numbered anew.
fn recorded(launches: Vec<Launch>, effects: &mut [Effect]) -> Vec<Launch> {
    let (mut numbers, mut kept) = (vec![None; launches.len()], Vec::new());
    for effect in effects {
        if let (Action::Call(Primitive::Begin), Some(old)) = (effect.action, effect.launch) {
            numbers[old] = Some(kept.len());
            kept.push(launches[old].clone());
        }
        effect.launch = effect.launch.and_then(|old| numbers[old]);
    }
    kept
}

impl<'p, 'a> Exact<'p, 'a> {
    fn new(linked: Linked<'p, 'a>, in_memory: FxHashSet<Origin>) -> Self {
        let (effects, prologue, launches, launch, parameters, constants, global_copies, statics, texts, members) =
            Default::default();
        Exact {
            linked,
            effects,
            prologue,
            launches,
            launch,
            parameters,
            in_memory,
            constants,
            global_copies,
            statics,
            texts,
            members,
            instances: FxHashMap::default(),
            pointed: Vec::new(),
            member: None,
            settled: 0,
        }
    }

    pub fn models(&self) -> ScopeId {
        self.linked.models
    }
}

impl<'p, 'a> Interpreter<'p, 'a> {
    #[inline]
    pub(super) fn is_exact(&self) -> bool {
        self.exact.is_some()
    }

    fn state(&mut self) -> &mut Exact<'p, 'a> {
        self.exact.as_mut().expect("only exact execution gets here")
    }

    fn linked(&self) -> Linked<'p, 'a> {
        self.exact.as_ref().expect("only exact execution gets here").linked
    }

    fn is_model(&self, loc: Loc) -> bool {
        self.linked().model_file == loc.site.file
    }

    /// A place in the project's code: this one, or the call that leads to it.
    fn own_place(&self, loc: Loc) -> Loc {
        let calls = self.terms.stack(self.current_call()).map(|call| self.terms[call].loc);
        std::iter::once(loc).chain(calls).find(|&place| !self.is_model(place)).unwrap_or(loc)
    }

    fn record(&mut self, action: Action, args: &[Term], result: Option<Term>, loc: Loc) {
        if self.path != PathId::DEAD && !self.exhausted() {
            let (path, in_loop, loc, is_dry) = (self.path, self.in_loop, self.own_place(loc), self.dry_runs > 0);
            let state = self.state();
            state.effects.push(Effect { action, args: args.into(), result, path, in_loop, loc, launch: state.launch });
            if !is_dry && !matches!(action, Action::Loop(_)) {
                state.settled = state.effects.len();
            }
        }
    }

    /// Records an effect that has no result.
    pub(super) fn act(&mut self, action: Action, args: &[Term], loc: Loc) {
        self.record(action, args, None, loc);
    }

    /// Records an effect, and gives its result.
    fn obtain(&mut self, action: Action, args: &[Term], ty: Type, loc: Loc) -> Term {
        let result = self.terms.result_in(self.in_loop, loc).with_type(ty);
        self.record(action, args, Some(result), loc);
        result
    }

    /// Ends any run that gets here, and gives a value for the trace to go on with.
    pub(super) fn stop(&mut self, cause: Cause, loc: Loc) -> Term {
        self.act(Action::Stop(cause), &[], loc);
        self.terms.fresh(&[], loc)
    }

    fn unsupported(&mut self, what: &'static str, loc: Loc) -> Operand<'a> {
        self.stop(Cause::Unsupported(what), loc).into()
    }

    /// Runs `work` as if before the entry point, wherever the trace now is.
    fn in_prologue<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        use std::mem::{replace, take};
        let control = (replace(&mut self.path, PathId::ROOT), self.in_loop.take(), take(&mut self.dry_runs));
        let (journal, escapes) = (take(&mut self.journal), take(&mut self.escapes));
        let (effects, launch) = (take(&mut self.state().effects), self.state().launch.take());
        let settled = self.state().settled;
        let result = work(self);
        let state = self.state();
        let own = replace(&mut state.effects, effects);
        state.prologue.extend(own);
        (state.launch, state.settled) = (launch, settled);
        ((self.path, self.in_loop, self.dry_runs), self.journal, self.escapes) = (control, journal, escapes);
        result
    }
}
