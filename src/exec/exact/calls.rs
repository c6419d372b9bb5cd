//! Which function a call or an operator runs.

use std::rc::Rc;

use crate::api::model::{ELEMENTS, Math};
use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Choice, Context, Operand, Overloads, Ty, Value};
use crate::limits::{Limit, MOST_LAUNCH_FUNCTIONS, MOST_RECURSIONS, SURE_INSTANCES, TRACE_FUEL};
use crate::sema::prelude::*;
use crate::sema::{Entity, Fit, Rank, ScopeId, functions, takes_class};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Function, Ident};

/// The models' namespace of functions on numbers that SYCL also applies to each element of a vector.
const ELEMENTWISE: &str = "__each";

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn elementwise(&self, name: Symbol) -> Vec<(&'a Function, ScopeId)> {
        let index = self.program.index;
        match index.declared(self.linked().models, ELEMENTWISE.into()) {
            &[Entity::Namespace(scope)] => functions(index.declared(scope, name)).collect(),
            _ => Vec::new(),
        }
    }

    fn modelled(&self, name: Symbol) -> Vec<(&'a Function, ScopeId)> {
        functions(self.program.index.declared(self.linked().models, name)).collect()
    }

    pub(super) fn call_model(&mut self, name: &str, operands: Vec<Operand<'a>>, loc: Loc) -> Operand<'a> {
        let (name, args) = (Symbol::from(name), operands.into_iter().map(|operand| Arg { operand, loc }).collect());
        match self.modelled(name) {
            found if found.is_empty() => self.unsupported("this use of a library", loc),
            found => self.call_overloads(&Overloads::free(found, Vec::new()), args, loc),
        }
    }

    /// The value of a name such as `threadIdx`, which a model's function gives.
    pub(in crate::exec) fn built_in_variable(&mut self, name: Symbol, loc: Loc) -> Option<Operand<'a>> {
        let getter = format!("__get_{name}");
        (!self.modelled(getter.as_str().into()).is_empty()).then(|| self.call_model(&getter, Vec::new(), loc))
    }

    pub(in crate::exec) fn exact_call(
        &mut self,
        overloads: &Overloads<'a>,
        args: Vec<Arg<'a>>,
        loc: Loc,
    ) -> Operand<'a> {
        let (first, mut overloads) = (overloads.candidates[0].0, overloads.clone());
        let name = first.name.unqualified();
        // Types keep no `const`, so of two getters the one that can be assigned through has to serve for both.
        let gives_place = |it: &Function| it.result.is_writable_reference();
        Rc::make_mut(&mut overloads.candidates).sort_by_key(|(function, _)| !gives_place(function));
        let mut best = self.best(&overloads, &args);
        // A project's function of a library's name adds to the library's overloads.
        let is_fit = best.as_ref().is_some_and(|(choice, rank)| *rank == Rank::Exact && choice.function.body.is_some());
        if !is_fit && overloads.class.is_none() && !self.is_model(first.name.loc) {
            let is_defined =
                best.as_ref().is_some_and(|(choice, rank)| *rank > Rank::UserDefined && choice.function.body.is_some());
            let are_numbers = args.iter().all(|arg| self.type_of(arg).is_number());
            let is_library = Math::named(&name).is_some() || !self.elementwise(name).is_empty();
            if is_library
                && (are_numbers || !is_defined)
                && let Some(result) = self.call_numeric(name, false, &args, loc)
            {
                return result.into();
            }
            let is_linked = is_defined && overloads.candidates.iter().all(|(function, _)| function.body.is_none());
            if let (more @ [_, ..], false) = (&self.modelled(name)[..], is_linked) {
                overloads.retain(|function| function.body.is_some());
                overloads.candidates = [&overloads.candidates[..], more].concat().into();
                best = self.best(&overloads, &args);
            }
        }
        match best {
            Some((choice, rank)) if rank != Rank::Impossible || !self.is_model(choice.function.name.loc) => {
                let choice = self.specialisation(&choice, &overloads).unwrap_or(choice);
                self.call_chosen(&choice, &overloads, args, loc)
            }
            _ => self.stop(Cause::Overload(name), loc).into(),
        }
    }

    /// For a call that spells out template arguments, the `template <>` function that leaves them to be deduced.
    fn specialisation(&mut self, chosen: &Choice<'a>, overloads: &Overloads<'a>) -> Option<Choice<'a>> {
        let is_rival = |it: &Function| it.template.is_empty() && it.body.is_some() && it.name.last().args.is_none();
        let is_spelt_out = !overloads.template_args.is_empty() && !chosen.function.template.is_empty();
        let mut rivals = overloads
            .candidates
            .iter()
            .filter(|(it, _)| is_spelt_out && overloads.class.is_none() && is_rival(it))
            .peekable();
        rivals.peek()?;
        let wanted = self.signature_of(chosen);
        rivals.map(|&(function, scope)| Choice::only(function, scope)).find(|rival| {
            let given = self.signature_of(rival);
            given.len() == wanted.len() && given.iter().zip(&wanted).all(|(a, b)| self.same_type(a, b) == Fit::Yes)
        })
    }

    /// The types of a function's result and parameters.
    pub(super) fn signature_of(&mut self, choice: &Choice<'a>) -> Vec<Ty<'a>> {
        self.within(Context::at(choice.scope), |this| {
            this.bind_function_template(choice.function, &choice.template_args);
            let types = std::iter::once(&choice.function.result).chain(choice.function.params.iter().map(|it| &it.ty));
            types.map(|ty| this.ty(ty)).collect()
        })
    }

    /// Why a function's body is not run, if it is not.
    pub(in crate::exec) fn obstacle(&mut self, function: &'a Function, args: &[Value<'a>]) -> Option<Cause> {
        let name = function.name.unqualified();
        let on_stack = self.frames.iter().filter(|frame| std::ptr::eq(frame.function, function)).count();
        let ends = !function.template.is_empty()
            || self.is_model(function.name.loc)
            || args.iter().any(|arg| matches!(arg, &Value::Scalar(it) if self.terms[it].constant.is_some()));
        // A host's recursion that branches would use up the trace.
        let ends = ends && (self.spent < TRACE_FUEL / 8 || self.state().launch.is_some());
        match function.body {
            None => Some(Cause::NoBody(name)),
            _ if on_stack >= if ends { MOST_RECURSIONS } else { 2 } => Some(Cause::Recursion(name)),
            _ => self.has_had_its_share(function).then_some(Cause::Limit(Limit::SURE_INSTANCES)),
        }
    }

    pub(in crate::exec) fn exact_operator(
        &mut self,
        spelling: &str,
        operands: &[Operand<'a>],
        loc: Loc,
    ) -> Option<Operand<'a>> {
        let held: Vec<Value> = operands.iter().map(|operand| self.peek(operand, loc)).collect();
        let classes: Vec<_> = held.iter().filter_map(Value::class).cloned().collect();
        classes.first()?;
        let name = crate::sema::operator_name(spelling);
        let args: Vec<Arg> = operands.iter().map(|operand| Arg { operand: operand.clone(), loc }).collect();
        let mut found: Vec<(Rank, Choice, Overloads, &[Arg])> = Vec::new();
        if let Some(mut members) = self.methods(&operands[0], &held[0], name) {
            members.retain(|member| member.params.len() == args.len() - 1);
            let best = (!members.candidates.is_empty()).then(|| self.best(&members, &args[1..])).flatten();
            let is_defaulted = |choice: &Choice| spelling == "=" && choice.function.body.is_none();
            found.extend(
                best.filter(|(choice, _)| !is_defaulted(choice))
                    .map(|(choice, rank)| (rank, choice, members, &args[1..])),
            );
        }
        let index = self.program.index;
        let enclosing = classes.iter().flat_map(|class| index.ancestors(class.scope));
        let scopes: Vec<ScopeId> = enclosing.chain(index.ancestors(self.context.scope)).collect();
        let mut free: Vec<(&Function, ScopeId)> = Vec::new();
        for candidate in scopes.into_iter().flat_map(|scope| functions(index.members(scope, name))) {
            // Anything that converts would do for a string, as types keep too little to tell.
            let is_for_others =
                self.is_model(candidate.0.name.loc) && !classes.iter().any(|it| takes_class(candidate.0, it.name()));
            // A friend is declared in its class, and takes all its operands.
            if candidate.0.params.len() == args.len()
                && !is_for_others
                && spelling != "="
                && !free.iter().any(|(known, _)| std::ptr::eq(*known, candidate.0))
            {
                free.push(candidate);
            }
        }
        if !free.is_empty() {
            let owner = classes.iter().find(|class| free.iter().any(|(_, scope)| *scope == class.scope));
            let free = Overloads { class: owner.map(Rc::clone), ..Overloads::free(free, Vec::new()) };
            found.extend(self.best(&free, &args).map(|(choice, rank)| (rank, choice, free, &args[..])));
        }
        let is_vector = held
            .iter()
            .any(|value| value.class().is_some_and(|class| self.find_member(class, ELEMENTS.into()).is_some()));
        let least = if is_vector { Rank::Conversion } else { Rank::UserDefined };
        let (_, choice, overloads, args) = found.into_iter().rev().filter(|it| it.0 >= least).max_by_key(|it| it.0)?;
        Some(self.call_chosen(&choice, &overloads, args.to_vec(), loc))
    }

    /// A method of something that is no object of a class in sight. The models' `multi_ptr` is a plain pointer, and
    /// their `device_global` a plain variable.
    pub(in crate::exec) fn exact_method(
        &mut self,
        receiver: Operand<'a>,
        name: Ident,
        args: Vec<Arg<'a>>,
        loc: Loc,
    ) -> Operand<'a> {
        let ty = self.type_of(&Arg { operand: receiver.clone(), loc });
        match (ty, name.name.as_str()) {
            (Ty::Callable, "operator()") => self.call_value(receiver, args, loc),
            (Ty::Array(..) | Ty::Int { .. } | Ty::Float(_) | Ty::Bool, "get") => receiver,
            (Ty::Pointer { .. }, "get" | "get_raw" | "get_decorated") => self.load(receiver, loc).into(),
            (Ty::Class(class), _)
                if self.members(&class).all.iter().any(|(member, _)| member.name.name == name.name) =>
            {
                let member = self.field(receiver, name.name, loc);
                self.call_value(member, args, loc)
            }
            // An element of an atomic accessor is a plain number here.
            (Ty::Int { .. } | Ty::Float(_), method)
                if !self.modelled(format!("atomic_{method}").as_str().into()).is_empty() =>
            {
                let operands = std::iter::once(receiver).chain(args.into_iter().map(|arg| arg.operand)).collect();
                self.call_model(&format!("atomic_{method}"), operands, loc)
            }
            (Ty::Library(class, _), _) => self.stop(Cause::UnknownType(class), loc).into(),
            _ => self.stop(Cause::NoBody(name.name), loc).into(),
        }
    }

    /// Lists a function among those by which the running launch's kernel is known.
    pub(in crate::exec) fn note_entered(&mut self, function: &'a Function) {
        let name = function.name.last().ident;
        let Some(launch) = self.state().launch.filter(|_| !self.is_model(name.loc)) else { return };
        let launch = &mut self.state().launches[launch];
        let is_known = launch.functions.iter().any(|known| known.loc.spelling == name.loc.spelling);
        if launch.functions.len() < MOST_LAUNCH_FUNCTIONS && !is_known {
            launch.functions.push(name);
        }
    }

    /// Whether a kernel has had its share of a trace that is getting long. The other kernels need theirs.
    fn has_had_its_share(&mut self, function: &'a Function) -> bool {
        let (is_long, is_real) = (self.spent > TRACE_FUEL / 3, self.dry_runs == 0);
        let is_own = !self.is_model(function.name.loc);
        let state = self.state();
        let is_kernel = is_own && state.launch.is_some_and(|launch| state.launches[launch].functions.len() <= 1);
        let count = is_kernel.then(|| state.instances.entry(std::ptr::from_ref(function)).or_default());
        count.is_some_and(|count| {
            *count += u32::from(is_real);
            is_long && *count > SURE_INSTANCES
        })
    }
}
