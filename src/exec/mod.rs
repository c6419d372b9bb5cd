//! Symbolic execution, from host code through each launch into its kernel.
//!
//! There is one state and no forking. Both sides of a branch are run in turn, each under its
//! [`PathId`], and an assignment records the path on which it happened. Calls are followed in
//! context, and a loop's body is run once to give recurrences. What cannot be followed becomes an
//! unknown that is the same for all work-items, so ignorance never makes a value vary.

mod access;
mod arithmetic;
mod call;
mod closures;
mod constant;
mod construct;
mod evaluator;
pub mod exact;
mod exposed;
mod expr;
mod flow;
mod follow;
mod given;
mod host;
mod launch;
mod layout;
mod locks;
mod loops;
mod method;
mod models;
mod names;
mod objects;
mod operators;
mod overload;
mod parts;
mod store;
mod subscripts;
mod types;
mod unseen;
mod value;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::closures::LambdaNames;
use self::flow::Escape;
use self::host::state::HostState;
use self::store::{Cell, Change, Origin, Slot};
use self::types::TypeTable;
use self::unseen::Unseen;
use self::value::{CellId, ClassType, Closure, Context, Key, Operand, Overloads, Place, Ty, Value};
use crate::api::declared::Declared;
use crate::coverage::{Cause, Gap, Roster, Rules};
use crate::inventory::{Body, FunctionKey, Survey, takes_work_item};
use crate::ir::host::Host;
use crate::ir::host::Target;
use crate::ir::kernel::{Entry, Kernel};
use crate::ir::term::{CallId, LoopId, PathId, Term, Terms};
use crate::limits::{
    DEEPEST_CALL, DEEPEST_NESTING, FULL_OVERRUNS, HOST_FUEL, KERNEL_FUEL, Limit, MOST_TERMS, TRACE_FUEL,
};
use crate::sema::prelude::*;
use crate::sema::{Index, Memo, Paths, ScopeId};
use crate::source::{Loc, Span, Symbol};
use crate::syntax::ast::{Function, Stmt};

/// What interpretation has covered, over all the roots of a unit.
#[derive(Default)]
pub struct Progress<'a> {
    pub entered: FxHashSet<FunctionKey>,
    /// The functions that were followed to their end.
    pub finished: FxHashSet<FunctionKey>,
    /// The functions that a launch reaches, by name.
    pub launched: FxHashSet<Span>,
    /// Each launch that was met, with the reason if its kernel was never followed.
    pub launches: FxHashMap<Span, Option<Gap>>,
    /// Device code that a kernel needs, and that was not followed.
    pub gaps: Vec<(Span, Gap)>,
    pub roster: Roster,
    /// The functions that have been called or passed over since this was last taken.
    pub read: FxHashMap<FunctionKey, &'a Function>,
    /// Likewise the names that have been looked up outside functions.
    pub named: FxHashSet<Symbol>,
    /// The device functions in which one call used nearly all of a kernel's steps.
    pub too_large: FxHashSet<FunctionKey>,
    /// How many roots and kernels have run out of fuel.
    overruns: u32,
    /// The functions that device code calls, and that are declared but not defined.
    pub undefined: FxHashSet<Symbol>,
    /// The functions that some call was not followed into.
    pub passed_over: FxHashSet<FunctionKey>,
    /// What kernels have been given, and the call chains that led to a launch.
    contexts: FxHashSet<u64>,
    chains: FxHashSet<u64>,
    families: FxHashMap<u64, launch::Family<'a>>,
    /// The expressions evaluated under each function that leads to a launch, by a hash of it and the code it is given,
    /// and in each family of kernels.
    pub costs: FxHashMap<u64, u64>,
    /// The variables that each loop was seen to change.
    changed_by: FxHashMap<*const Stmt, Vec<(Origin, Option<Key>)>>,
    paths: Paths<'a>,
    lambdas: LambdaNames,
}

impl Progress<'_> {
    /// Whether so many runs have used up their steps that the rest get few.
    pub fn is_starved(&self) -> bool {
        self.overruns >= FULL_OVERRUNS
    }
}

/// What the interpreter reads.
#[derive(Clone, Copy)]
pub struct Program<'p, 'a> {
    pub index: &'a Index<'a>,
    pub survey: &'p Survey<'a>,
    /// The index also holds other units, for the functions that this one only declares.
    pub is_linked: bool,
    pub declared: &'p Declared,
    pub default_sub_group_size: Option<u32>,
    /// What earlier units have spent on one of [`Progress::costs`].
    pub spent_earlier: &'p dyn Fn(u64) -> u64,
}

/// One function that is being run.
struct Frame<'a> {
    function: &'a Function,
    call: Option<CallId>,
    result: CellId,
    result_type: Ty<'a>,
    /// Tells apart the instances of templates on the way here.
    instance: u64,
    /// Tells apart the kernels that pass through one launch wrapper.
    code: u64,
    /// How far a recursion has come. One that stays where it is, is not followed.
    stage: Option<u64>,
}

type Subobject<'a> = (Rc<ClassType<'a>>, Value<'a>);

struct Interpreter<'p, 'a> {
    program: Program<'p, 'a>,
    progress: &'p mut Progress<'a>,
    terms: Terms,
    context: Context<'a>,
    frames: Vec<Frame<'a>>,
    path: PathId,
    escapes: Vec<Escape>,
    in_loop: Option<LoopId>,
    /// Positive while a loop is only being run to learn what it changes.
    dry_runs: u32,
    cells: Vec<Cell<'a>>,
    latest: FxHashMap<Origin, CellId>,
    journal: Vec<Change<'a>>,
    /// What the loops in the present nest have changed and no [`Origin`] tells, by a hash of each with its callers.
    nested_slots: FxHashMap<u64, Vec<Slot>>,
    globals: FxHashMap<Origin, Operand<'a>>,
    /// The members of unknown objects that are objects themselves, by their name and the kernel that reads them.
    subobjects: FxHashMap<(Term, Symbol, Option<CallId>), Subobject<'a>>,
    memo: Memo<'a, Value<'a>>,
    types: TypeTable<'a>,
    /// The lambdas with device code or launches that were made, in case nothing calls them.
    closures: Vec<Rc<Closure<'a>>>,
    /// Set in device code.
    kernel: Option<Kernel>,
    kernels: Vec<Kernel>,
    /// The function that the running kernel, or the latest, is known by.
    entry: &'a Function,
    /// The entries that this root added to `Progress::contexts`.
    contexts: Vec<u64>,
    /// In a launched kernel, the number of variables that belong to the host.
    captured: usize,
    /// The root's parameters whose type is a template's, and so could be kernels.
    supplied: Vec<Term>,
    /// The host has sorted the device's list of sizes in a way of its own.
    sizes_reordered: bool,
    /// Whether the condition being evaluated has read an exposed variable.
    read_exposed: bool,
    /// In a kernel, a call that hands its work to a function with no definition.
    handed_over: Option<Loc>,
    host: HostState<'a>,
    /// The first value of each static in each instance of a template, and whether it is more than a dry run's.
    statics: FxHashMap<(Origin, u64), (Value<'a>, bool)>,
    side_calls: follow::SideCalls,
    ranges: layout::Ranges<'a>,
    /// The program has another way to go if a launch made now throws.
    has_fallback: bool,
    unseen: Unseen,
    /// Set in exact execution.
    exact: Option<Box<exact::Exact<'p, 'a>>>,
    spent: u32,
    spent_in_kernels: u64,
    /// With those in dry runs, and those that were not followed.
    launches_met: u64,
    /// How deep constants, types and calls are nested, as they can refer to themselves.
    depth: u32,
    /// How deep statements and expressions are nested, over all the calls on the stack.
    nesting: u32,
}

/// Runs a function with its parameters unknown, as host code or, if it launches nothing, as device code.
pub fn run<'a>(program: Program<'_, 'a>, progress: &mut Progress<'a>, root: &Body<'a>) -> (Terms, Vec<Kernel>, Host) {
    let mut interpreter = Interpreter::new(program, progress, root.function, root.scope);
    interpreter.run_root(root);
    interpreter.progress.named.extend(interpreter.progress.paths.take_names());
    (interpreter.terms, interpreter.kernels, interpreter.host.into_trace())
}

impl<'p, 'a> Interpreter<'p, 'a> {
    fn new(program: Program<'p, 'a>, progress: &'p mut Progress<'a>, entry: &'a Function, scope: ScopeId) -> Self {
        Interpreter {
            program,
            progress,
            terms: Terms::default(),
            context: Context::at(scope),
            frames: Vec::new(),
            path: PathId::ROOT,
            escapes: Vec::new(),
            in_loop: None,
            dry_runs: 0,
            cells: Vec::new(),
            latest: FxHashMap::default(),
            journal: Vec::new(),
            nested_slots: FxHashMap::default(),
            globals: FxHashMap::default(),
            subobjects: FxHashMap::default(),
            memo: Memo::default(),
            types: TypeTable::default(),
            closures: Vec::new(),
            kernel: None,
            kernels: Vec::new(),
            entry,
            contexts: Vec::new(),
            captured: 0,
            supplied: Vec::new(),
            sizes_reordered: false,
            read_exposed: false,
            handed_over: None,
            host: HostState::new(program.survey.asks_for_system_memory),
            statics: FxHashMap::default(),
            side_calls: Default::default(),
            ranges: Default::default(),
            has_fallback: false,
            unseen: Unseen::default(),
            exact: None,
            spent: 0,
            spent_in_kernels: 0,
            launches_met: 0,
            depth: 0,
            nesting: 0,
        }
    }

    fn run_root(&mut self, root: &Body<'a>) {
        let function = root.function;
        let loc = function.name.loc;
        let is_called = self.program.survey.is_called(function);
        let class = self.program.index.class(root.scope).map(|it| self.instantiate(it, root.scope, |_| is_called));
        let this = class.clone().map(|class| {
            let (origin, object) = (std::ptr::from_ref(class.class).cast(), self.unknown(&Ty::Class(class), loc));
            Place::Private(self.allocate(origin, None, Ty::Auto, object))
        });
        let overloads =
            Overloads { candidates: [(function, root.scope)].into(), template_args: Vec::new(), class, this };
        self.run_unbound(&Value::Functions(Rc::new(overloads)), function, root.is_host());
        let mut next = 0;
        while let Some(closure) = self.closures.get(next).cloned() {
            next += 1;
            let function = &closure.lambda.function;
            if !self.progress.entered.contains(&std::ptr::from_ref(function)) {
                let launches = self.program.survey.lambdas[&std::ptr::from_ref(function)];
                self.run_unbound(&Value::Closure(Rc::clone(&closure)), function, launches);
            }
        }
    }

    fn run_unbound(&mut self, callable: &Value<'a>, function: &'a Function, launches: bool) {
        (self.path, self.spent) = (PathId::ROOT, 0);
        self.escapes.clear();
        self.wait(Target::Everything);
        if launches && !takes_work_item(function) {
            self.call_with_unknowns(callable, function.name.loc);
            if self.exhausted() {
                let is_full = self.terms.count() > MOST_TERMS;
                let limit = if is_full { Limit::MOST_TERMS } else { self.fuel_limit(Limit::HOST_FUEL) };
                self.host.ledger().record(Rules::HOST, Cause::Limit(limit), function.name.last().ident.loc);
                self.progress.overruns += u32::from(!is_full);
            }
        } else {
            self.run_alone(callable, function);
        }
    }

    fn on_device(&self) -> bool {
        self.kernel.is_some()
    }

    /// Any other function that is run alone may be host code that shares a name with device code.
    fn is_in_real_kernel(&self) -> bool {
        let is_launched = |kernel: &Kernel| matches!(kernel.entry, Entry::Launch { .. });
        self.kernel.as_ref().is_some_and(|kernel| is_launched(kernel) || takes_work_item(self.entry))
    }

    /// Records that `rules` cannot be decided for the running kernel or, in host code, for the root.
    fn undecided(&self, rules: Rules, cause: Cause, loc: Loc) {
        if self.dry_runs == 0 && self.path != PathId::DEAD {
            self.kernel.as_ref().map_or(self.host.ledger(), |kernel| &kernel.ledger).record(rules, cause, loc);
        }
    }

    /// The limit to blame when the steps that `usual` allows run out.
    fn fuel_limit(&self, usual: &'static Limit) -> &'static Limit {
        if self.progress.is_starved() { Limit::FULL_OVERRUNS } else { usual }
    }

    fn exhausted(&self) -> bool {
        if self.is_exact() {
            return self.spent > TRACE_FUEL;
        }
        let fuel = if self.on_device() { KERNEL_FUEL } else { HOST_FUEL };
        self.spent > if self.progress.is_starved() { fuel / 32 } else { fuel }
    }

    fn current_call(&self) -> Option<CallId> {
        self.frames.last().and_then(|frame| frame.call)
    }

    /// Whether code is too deep to follow. In a kernel that leaves a gap; running out of steps leaves its own.
    fn gives_up(&mut self, loc: Loc) -> bool {
        let is_too_deep = self.too_deep();
        if is_too_deep && self.is_exact() {
            self.stop(Cause::Limit(Limit::DEEPEST_CALL), loc);
        }
        if is_too_deep && self.on_device() && !self.exhausted() {
            self.progress.gaps.push((loc.site, Gap::too_large()));
        }
        if is_too_deep && !self.exhausted() {
            let limit = if self.depth > DEEPEST_CALL { Limit::DEEPEST_CALL } else { Limit::DEEPEST_NESTING };
            self.undecided(if self.on_device() { Rules::KERNEL } else { Rules::HOST }, Cause::Limit(limit), loc);
        }
        is_too_deep
    }

    fn too_deep(&self) -> bool {
        self.depth > DEEPEST_CALL || self.nesting > DEEPEST_NESTING || self.exhausted()
    }
}
