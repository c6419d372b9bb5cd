//! A first, cheap look at a unit: where launches and collectives stand, and who mentions whom.
//! It decides where interpretation starts, and is the list that coverage is counted against.

mod assignments;
mod bearing;
mod kernels;
mod mention;
mod uses;
mod walker;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::bearing::Reported;
pub use self::kernels::{Candidate, forwarded_call};
use self::mention::Mention;
use self::uses::Uses;
use self::walker::Walker;
use super::coverage::SiteKind;
use crate::api;
use crate::api::declared::Declared;
use crate::api::host::{self, Memory};
use crate::sema::{External, Index, ScopeId};
use crate::source::{Loc, Span, Symbol, symbol};
use crate::syntax::ast::{Expr, ExprKind, Function, Ident, Item, ParseError, Path, Type, TypeKind, Variable};
use crate::syntax::visit::{self, Visit};

/// A function, by address: trees outlive the analysis.
pub type FunctionKey = *const Function;

#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub kind: SiteKind,
    pub span: Span,
    /// The code around it, in its own function or lambda, that did not parse.
    pub damage: Option<ParseError>,
    /// The innermost lambda around it.
    pub lambda: Option<FunctionKey>,
}

/// A function with all its lambdas.
#[derive(Debug)]
pub struct Body<'a> {
    pub function: &'a Function,
    pub scope: ScopeId,
    pub sites: Vec<Site>,
    /// The lambdas in it that hold sites or take a work-item.
    pub lambdas: Vec<FunctionKey>,
    /// It holds a launch, or mentions the name of a function that leads to one. Likewise for collectives.
    pub launches: bool,
    pub synchronises: bool,
    /// Likewise for copies, command groups and device memory.
    pub commands: bool,
    /// Likewise for waits.
    pub waits: bool,
    /// It is a kernel, or holds a lambda that is one, unless something calls that.
    pub is_candidate: bool,
    pub holds_candidate: bool,
    uses: Arc<Uses>,
}

#[derive(Debug, Default)]
pub struct Survey<'a> {
    pub bodies: Vec<Body<'a>>,
    /// The sites that are in no function's body: in global lambdas, or in code that did not parse.
    pub outside: Vec<Site>,
    /// The lambdas that hold sites or take a work-item, and whether they hold a launch.
    pub lambdas: FxHashMap<FunctionKey, bool>,
    /// The names that the configuration declares, and that have no body here.
    pub declared: FxHashMap<Symbol, SiteKind>,
    pub candidates: Vec<Candidate<'a>>,
    /// Those that only hand their work-item to what a caller supplies, and so are none.
    pub wrappers: FxHashSet<FunctionKey>,
    /// The names of the functions with a body, and the names that are called.
    defined: FxHashSet<Symbol>,
    called: FxHashSet<Symbol>,
    /// The names that are used as values.
    taken: FxHashSet<Symbol>,
    positions: FxHashMap<FunctionKey, usize>,
    methods: FxHashMap<Symbol, Vec<usize>>,
    asking: Vec<usize>,
    launching: FxHashSet<Symbol>,
    /// The positions of the bodies that mention each defined name.
    callers: FxHashMap<Symbol, Vec<(usize, Mention)>>,
    /// The members and globals that some function allocates memory for.
    allocated: FxHashMap<*const Variable, (Memory, Loc)>,
    assignments: OnceCell<assignments::Assignments<'a>>,
    /// The default arguments, by their parameter's name.
    pub defaults: FxHashMap<Loc, &'a Expr>,
    /// Some function has a way for kernels to use what looks like plain host memory.
    pub asks_for_system_memory: bool,
}

/// Whether an external name is spelled as SYCL's, or is used where SYCL's namespace is open.
pub fn is_sycl(name: &External) -> bool {
    let foreign = name.path.len() > 1 && matches!(name.path[0].as_str(), "std" | "oneapi" | "tbb" | "Kokkos");
    let opened = name.opened.iter().filter_map(|namespace| namespace.first()).filter(|_| !foreign);
    // SYCL*TLA's copy of syclcompat has a name that others use too, so it is known only by what is its own.
    let is_compat = name.path[0] == "compat"
        && matches!(name.last().as_str(), "x" | "y" | "z" | "local_mem" | "wg_barrier" | "launch_policy");
    is_compat || name.path.iter().take(name.path.len() - 1).chain(opened).any(|part| api::is_sycl_namespace(part))
}

/// The collective that a call to an external function is, if any.
pub fn collective(name: &External) -> Option<api::Collective> {
    if name.last() == "barrier" && name.path.iter().any(|part| *part == "esimd") {
        return api::collective_method("barrier");
    }
    let in_dpct_group = name.path.len() == 3 && name.path[1] == "group" && is_sycl(name);
    if in_dpct_group { api::dpct_group_function(&name.last()) } else { api::collective_function(&name.last()) }
}

/// Whether a call to an external function is a launch.
pub fn is_launch(name: &External, has_template_args: bool) -> bool {
    match name.last().as_str() {
        "nd_launch" => true,
        "launch" if name.path[0] == "compat" => has_template_args,
        free if api::is_free_launch(free) => name.path.len() > 1 && is_sycl(name),
        other => api::is_launch_name(other) && is_sycl(name),
    }
}

/// The last part of the name of the function or method that is called.
pub fn called_name(callee: &Expr) -> Option<Ident> {
    match &callee.kind {
        ExprKind::Member { member, .. } => Some(member.ident),
        ExprKind::Name(path) => Some(path.last().ident),
        _ => None,
    }
}

pub fn takes_work_item(function: &Function) -> bool {
    function
        .params
        .iter()
        .any(|param| kernels::named(&param.ty).is_some_and(|path| api::is_work_item_type(&path.unqualified())))
}

/// The declared collectives and launch wrappers that have no body in the index.
fn out_of_sight(declared: &Declared, index: &Index) -> FxHashMap<Symbol, SiteKind> {
    let collectives = declared.collectives.keys().map(|name| (Symbol::from(name), SiteKind::Collective));
    let launchers = declared.launchers.keys().map(|name| (Symbol::from(name), SiteKind::Kernel));
    let is_defined = |name| index.named(name).iter().any(|(function, _)| function.body.is_some());
    collectives.chain(launchers).filter(|&(name, _)| !is_defined(name)).collect()
}

/// Whether the variables of a scope are out of every kernel's reach: globals, and the members of a class with a queue.
pub fn stays_on_host(index: &Index, scope: ScopeId) -> bool {
    let is_its_queue = |member: &Item| matches!(member, Item::Variable(member) if takes_commands(&member.ty));
    index.class(scope).is_none_or(|class| class.members.iter().any(is_its_queue))
}

/// Whether a type is written as a queue or a handler, or as something that holds or points to one.
fn takes_commands(ty: &Type) -> bool {
    struct Finder(bool);
    impl<'a> Visit<'a> for Finder {
        fn path(&mut self, path: &'a Path) {
            self.0 |=
                path.last().args.is_none() && matches!(path.unqualified().as_str(), "queue" | "queue_ptr" | "handler");
            visit::walk_path(self, path);
        }
    }
    let mut finder = Finder(false);
    finder.ty(ty);
    finder.0
}

impl<'a> Survey<'a> {
    /// Looks at every function in the index, and at `items` for what stands outside them.
    pub fn of(index: &Index<'a>, items: &'a [Item], global: ScopeId, declared: &Declared) -> Survey<'a> {
        let mut survey = Survey::default();
        let (declared, mut on_device) = (out_of_sight(declared, index), Vec::new());
        let (mut transfers, mut queues) = (Vec::new(), FxHashSet::default());
        let (system_memory, waits) = (host::SYSTEM_MEMORY.map(Symbol::from), host::WAITS.map(Symbol::from));
        for &(function, scope) in index.functions().iter().filter(|(function, _)| function.body.is_some()) {
            let mut walker = Walker::new(index, index.body_scope(function, scope), &declared);
            let is_candidate = kernels::takes_index(index, scope, function)
                && !matches!(function.result.kind, TypeKind::Other)
                || kernels::is_free_function_kernel(function);
            walker.in_device_code = is_candidate || takes_work_item(function);
            let uses = walker.body(function);
            survey.called.extend(&uses.called);
            survey.taken.extend(&uses.taken);
            let holds = |kind| walker.sites.iter().any(|site| site.kind == kind);
            let (launches, synchronises) = (holds(SiteKind::Kernel), holds(SiteKind::Collective));
            let Walker { sites, lambdas, allocated, .. } = walker;
            let Uses { ref mentions, commands, .. } = *uses;
            transfers.extend(uses.transfers.iter().map(|&call| (survey.bodies.len(), call)));
            queues.extend(uses.queues.iter().copied());
            for (variable, home, memory, loc) in allocated {
                survey.allocated.entry(variable).or_insert((memory, loc));
                on_device.extend(
                    (memory == Memory::Device && stays_on_host(index, home)).then_some((variable.name.name, home)),
                );
            }
            survey.asks_for_system_memory |= system_memory.iter().any(|name| mentions.contains_key(name));
            survey.lambdas.extend(lambdas.iter().copied());
            survey
                .defaults
                .extend(function.params.iter().filter_map(|param| Some((param.name?.loc, param.default.as_ref()?))));
            survey.positions.insert(function, survey.bodies.len());
            survey.asking.extend(mentions.contains_key(&symbol!("sub_group_sizes")).then_some(survey.bodies.len()));
            if index.class(scope).is_some() {
                survey.methods.entry(function.name.unqualified()).or_default().push(survey.bodies.len());
            }
            let lambdas = lambdas.into_iter().map(|(lambda, _)| lambda).collect();
            survey.bodies.push(Body {
                function,
                scope,
                sites,
                lambdas,
                launches,
                synchronises,
                commands,
                is_candidate,
                holds_candidate: false,
                waits: waits.iter().any(|name| mentions.contains_key(name)),
                uses,
            });
            survey.add_candidates(index, walker.candidates);
        }
        let mut walker = Walker::new(index, global, &declared);
        items.iter().for_each(|item| walker.item(item));
        queues.extend(walker.uses.queues);
        // The project's own classes may have a `fill` or a `copy` too.
        for (position, (method, object)) in transfers {
            let is_queue = |name: Symbol| queues.contains(&name) || host::gives_dpct_queue(&name);
            survey.bodies[position].commands |= !survey.methods.contains_key(&method) || object.is_some_and(is_queue);
        }
        survey.candidates.extend(walker.candidates);
        survey.called.extend(walker.uses.called);
        survey.taken.extend(walker.uses.taken);
        survey.defined = survey.bodies.iter().map(Body::name).collect();
        for (position, body) in survey.bodies.iter().enumerate() {
            let callees = body.uses.mentions.iter().filter(|(name, _)| survey.defined.contains(name));
            callees.for_each(|(&name, &mention)| survey.callers.entry(name).or_default().push((position, mention)));
        }
        survey.outside = walker.sites;
        survey.lambdas.extend(walker.lambdas);
        survey.declared = declared;
        survey.spread(index, |body| &mut body.launches);

        survey.spread(index, |body| &mut body.synchronises);
        survey.spread(index, |body| &mut body.waits);
        for body in &mut survey.bodies {
            let sees = |&(name, home): &(Symbol, ScopeId)| {
                body.mentions(name) && index.ancestors(body.scope).any(|outer| outer == home)
            };
            body.commands = body.commands || on_device.iter().any(sees);
        }
        survey.spread(index, |body| &mut body.commands);
        survey.follow_operators(index);
        survey.launching = survey.bodies.iter().filter(|body| body.launches).map(Body::name).collect();
        survey
    }

    /// Lists the latest body if it may be a kernel, and the lambdas in it that may be.
    fn add_candidates(&mut self, index: &Index, mut found: Vec<Candidate<'a>>) {
        let position = self.bodies.len() - 1;
        let body = &mut self.bodies[position];
        let wrappers = found.extract_if(.., |lambda| kernels::is_wrapper(index, lambda.function, body));
        self.wrappers.extend(wrappers.map(|lambda| std::ptr::from_ref(lambda.function)));
        body.holds_candidate = !found.is_empty();
        if body.is_candidate && kernels::is_wrapper(index, body.function, body) {
            body.is_candidate = false;
            self.wrappers.insert(body.function);
        }
        found.extend(body.is_candidate.then_some(Candidate {
            function: body.function,
            body: None,
            tag: None,
            launch: None,
        }));
        self.candidates.extend(found.into_iter().map(|candidate| Candidate { body: Some(position), ..candidate }));
    }

    /// A use of a functor, or of another operator that submits commands, names only its class.
    fn follow_operators(&mut self, index: &Index) {
        let is_active = |body: &&Body| (body.launches || body.commands) && body.name().starts_with("operator");
        let with_class = |body: &Body| Some((index.class(body.scope)?.name.unqualified(), body.name()));
        let operators: BTreeSet<(Symbol, Symbol)> =
            self.bodies.iter().filter(is_active).filter_map(with_class).collect();
        if operators.is_empty() {
            return;
        }
        for (position, body) in self.bodies.iter_mut().enumerate().filter(|(_, body)| !takes_work_item(body.function)) {
            for &(class, operator) in &operators {
                if body.mentions(class)
                    && Arc::make_mut(&mut body.uses).mentions.insert(operator, Mention::ANY) != Some(Mention::ANY)
                {
                    self.callers.entry(operator).or_default().push((position, Mention::ANY));
                }
            }
        }
        self.spread(index, |body| &mut body.launches);
        self.spread(index, |body| &mut body.commands);
    }

    pub fn body(&self, function: &Function) -> Option<&Body<'a>> {
        self.positions.get(&std::ptr::from_ref(function)).map(|&position| &self.bodies[position])
    }

    /// The one method of this name that leads to a collective, on the device, or to a launch.
    pub fn only_method(&self, name: Symbol, on_device: bool) -> Option<(&'a Function, ScopeId)> {
        let [position] = self.methods.get(&name)?[..] else { return None };
        let body = &self.bodies[position];
        (if on_device { body.synchronises } else { body.launches }).then_some((body.function, body.scope))
    }

    /// The names of the functions that the unit uses, and leaves to another unit to define.
    pub fn imported(&self, index: &Index) -> FxHashSet<Symbol> {
        let declared = index.functions().iter().filter(|(function, _)| function.body.is_none());
        let mut names: FxHashSet<Symbol> = declared.map(|(function, _)| function.name.unqualified()).collect();
        for body in &self.bodies {
            names.remove(&body.name());
        }
        self.bodies
            .iter()
            .flat_map(|body| body.uses.mentions.keys())
            .filter(|name| names.contains(name))
            .copied()
            .collect()
    }

    /// Whether a method does nothing, and another class has one of its name, which may override it.
    pub fn is_hook(&self, function: &Function) -> bool {
        let is_shared = |bodies: &Vec<usize>| {
            bodies.iter().any(|&other| self.body(function).is_some_and(|own| self.bodies[other].scope != own.scope))
        };
        function.body.as_ref().is_some_and(Vec::is_empty)
            && self.methods.get(&function.name.unqualified()).is_some_and(is_shared)
    }

    /// Whether a function's address may be taken, so that it can be called out of sight.
    pub fn is_taken(&self, body: &Body) -> bool {
        self.taken.contains(&body.name())
    }

    pub fn leads_to_launch(&self, name: Symbol) -> bool {
        self.launching.contains(&name)
    }

    pub fn has_method(&self, name: Symbol) -> bool {
        self.methods.contains_key(&name)
    }

    /// Whether any such function asks the device for its sub-group sizes, and so may keep the answer.
    pub fn asks_device(&self, among: impl Fn(&Body) -> bool) -> bool {
        self.asking.iter().any(|&position| among(&self.bodies[position]))
    }

    /// The bodies that `wanted` accepts, each after those that mention it, cycles aside.
    pub fn callers_first(&self, wanted: impl Fn(&Body) -> bool) -> Vec<&Body<'a>> {
        let bodies: Vec<&Body> = self.bodies.iter().filter(|body| wanted(body)).collect();
        // For each name, its bodies and how many bodies that mention it are still to come.
        let mut by_name: FxHashMap<Symbol, (Vec<usize>, usize)> = FxHashMap::default();
        bodies.iter().enumerate().for_each(|(at, body)| by_name.entry(body.name()).or_default().0.push(at));
        let callees = |at: usize| {
            let body: &Body = bodies[at];
            body.uses.mentions.keys().copied().filter(move |&name| name != body.name())
        };
        for name in (0..bodies.len()).flat_map(callees) {
            by_name.entry(name).and_modify(|(_, callers)| *callers += 1);
        }
        let mut pending: BTreeSet<usize> = (0..bodies.len()).collect();
        let mut ready: Vec<usize> = pending.iter().copied().filter(|&at| by_name[&bodies[at].name()].1 == 0).collect();
        let mut ordered = Vec::new();
        while let Some(&last) = pending.last() {
            let mut now = std::mem::take(&mut ready);
            now.retain(|at| pending.contains(at));
            now.sort_unstable();
            now.extend(now.is_empty().then_some(last));
            for at in now {
                pending.remove(&at);
                ordered.push(bodies[at]);
                for name in callees(at) {
                    let Some((called, callers)) = by_name.get_mut(&name) else { continue };
                    *callers -= 1;
                    if *callers == 0 {
                        ready.append(called);
                    }
                }
            }
        }
        ordered
    }

    fn spread(&mut self, index: &Index, flag: for<'b> fn(&'b mut Body<'a>) -> &'b mut bool) {
        let mut seen = FxHashSet::default();
        let mut pending: Vec<usize> = (0..self.bodies.len()).filter(|&at| *flag(&mut self.bodies[at])).collect();
        while let Some(callee) = pending.pop() {
            let Body { function, scope, .. } = self.bodies[callee];
            let (name, accepted) = (self.bodies[callee].name(), Mention::accepted_by(index, function, scope));
            let callers = self.callers.get(&name).filter(|_| seen.insert((name, accepted)));
            for &(caller, mention) in callers.into_iter().flatten() {
                if mention.meets(accepted) && !std::mem::replace(flag(&mut self.bodies[caller]), true) {
                    pending.push(caller);
                }
            }
        }
    }
}

impl Body<'_> {
    /// The number of expressions.
    pub fn size(&self) -> usize {
        self.uses.size
    }

    pub fn mentions(&self, name: Symbol) -> bool {
        self.uses.mentions.contains_key(&name)
    }

    /// Whether it bears on launches, collectives or commands.
    pub fn is_active(&self) -> bool {
        self.launches || self.synchronises || self.commands || self.is_candidate
    }

    /// Whether it requires a sub-group size.
    fn is_pinned(&self) -> bool {
        self.function.attributes.iter().any(|attribute| api::pins_sub_group_size(None, &attribute.name))
    }

    /// Whether it is run as host code when nothing calls it.
    pub fn is_host(&self) -> bool {
        self.launches
            || self.holds_candidate && self.sites.iter().all(|site| site.lambda.is_some())
            || self.commands && !self.is_device_code() && !takes_work_item(self.function)
    }

    /// Whether it has something to check as device code, should no launch reach it.
    pub fn is_device_code(&self) -> bool {
        !self.launches && (self.synchronises || !self.sites.is_empty() || self.is_pinned())
    }

    pub fn is_constructor(&self) -> bool {
        matches!(self.function.result.kind, TypeKind::Other)
    }

    pub fn name(&self) -> Symbol {
        self.function.name.unqualified()
    }
}
