//! Calls to code that is out of sight, and what that code may do with what it is given.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Interpreter;
use super::value::{Arg, Choice, Handle, Operand, Overloads, Place, Value};
use crate::api;
use crate::coverage::{Cause, Gap, Rules};
use crate::inventory::takes_work_item;
use crate::ir::term::{Departure, Deps, Function as Unary, Op, PathId, Reason, Term, Type};
use crate::limits::{DEEPEST_ARGUMENT, DETAIL_FUEL, Limit};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{BinaryOp, Lambda, TypeKind};

#[derive(Default)]
pub struct Unseen {
    /// The expression that is being run for its effects alone.
    pub discarded: Option<Loc>,
    /// The objects that code out of sight has made of a work-item or a group.
    wrappers: FxHashSet<Term>,
}

/// What the arguments of a call let it reach.
#[derive(Default)]
struct Reach {
    work_item: bool,
    local_memory: bool,
    global_memory: bool,
    /// The places in global memory that are the same for all work-items.
    shared_addresses: SmallVec<[Term; 2]>,
    /// A number that differs between work-items.
    varies: bool,
}

impl<'a> Interpreter<'_, 'a> {
    /// A call whose body is not followed, and of which nothing is known.
    pub(super) fn opaque(&mut self, name: Option<Symbol>, args: &[Arg<'a>], loc: Loc) -> Term {
        self.opaque_for(name.map_or(Cause::IndirectCall, Cause::NoBody), name, args, loc)
    }

    /// The same, with the reason why it is not followed. In a kernel it does only what its arguments allow, and the
    /// rules that this bears on are undecided.
    pub(super) fn opaque_for(&mut self, cause: Cause, key: Option<Symbol>, args: &[Arg<'a>], loc: Loc) -> Term {
        if self.is_exact() {
            return self.stop(cause, loc);
        }
        if !self.on_device() {
            return self.unseen_host_call(key, args, loc);
        }
        let mut reach = Reach::default();
        for arg in args {
            let value = match &arg.operand {
                &Operand::Place(Place::Memory(address)) if !self.type_at(address).is_number() => Value::Scalar(address),
                other => self.peek(other, arg.loc),
            };
            self.add_reach(&value, &mut reach, DEEPEST_ARGUMENT);
        }
        // A statement that passes nothing can only be there to wait, or to order memory.
        let is_bare = args.is_empty() && self.unseen.discarded == Some(loc);
        let is_named =
            matches!(cause, Cause::NoBody(name) | Cause::UnknownSyclName(name) if api::suggests_barrier(&name));
        let result = self.unseen_result(key, args, loc);
        if reach.varies {
            self.terms.note_hidden_variation(result, cause);
        }
        if reach.work_item {
            self.unseen.wrappers.insert(result);
        }
        if reach.work_item || is_bare || is_named {
            self.unseen_code(cause, loc);
        } else if reach.local_memory {
            self.undecided(Rules::MEMORY, cause, loc);
        } else if reach.global_memory {
            self.undecided(Rules::GLOBAL_RACE | Rules::OUT_OF_BOUNDS | Rules::UNINITIALISED_MEMORY, cause, loc);
            reach.shared_addresses.into_iter().filter(|_| !reach.varies).for_each(|word| self.note_lock(word));
        }
        result
    }

    /// A call that in a kernel neither waits nor hides an access that matters.
    pub(super) fn inert(&mut self, key: Option<Symbol>, args: &[Arg<'a>], loc: Loc) -> Term {
        if self.is_exact() {
            return self.terms.fresh(&[], loc);
        }
        if self.on_device() { self.unseen_result(key, args, loc) } else { self.unseen_host_call(key, args, loc) }
    }

    /// Device code that may hold anything.
    pub(super) fn unseen_code(&mut self, cause: Cause, loc: Loc) {
        if self.is_exact() {
            self.stop(cause, loc);
        } else if self.on_device() {
            self.unseen_sync(loc);
            self.undecided(Rules::KERNEL, cause, loc);
        }
    }

    fn add_reach(&self, value: &Value<'a>, reach: &mut Reach, depth: u32) {
        match value {
            _ if depth == 0 => {}
            &Value::Scalar(number) if number.ty().is_number() => {
                reach.varies |= self.terms.depends(number, Deps::VARYING)
            }
            Value::Handle(handle) => reach.work_item |= handle.is_work_item(),
            &Value::Scalar(term) | &Value::Reference(Place::Memory(term)) if !term.ty().is_number() => {
                reach.work_item |= self.unseen.wrappers.contains(&term) || self.supplied.contains(&term);
                reach.local_memory |= self.terms[term].block.is_some();
                if matches!(term.ty(), Type::Address(_)) {
                    reach.global_memory = true;
                    reach.shared_addresses.extend(Some(term).filter(|&it| !self.terms.depends(it, Deps::VARYING)));
                }
            }
            Value::Record(record) => {
                reach.work_item |= record.rest.is_some_and(|rest| self.unseen.wrappers.contains(&rest));
                record.fields.iter().for_each(|(_, field)| self.add_reach(field, reach, depth - 1));
            }
            Value::Pointer(place) | Value::Reference(Place::Private(place)) => {
                self.add_reach(&self.cells[place.cell.0].value, reach, depth - 1);
            }
            _ => {}
        }
    }

    /// A witness may not choose what a function out of sight makes of numbers, since the two are related.
    pub(super) fn note_computed(&mut self, result: Term, name: Symbol, args: &[Arg<'a>]) {
        let is_plain = matches!(self.terms[result].op, Op::Symbol(_)) && self.object(result).is_none();
        if is_plain && !args.is_empty() && args.iter().all(|arg| self.type_of(arg).is_number()) {
            self.terms.mark_unseen(result, name);
        }
    }

    /// A host statement that hands a test to a function out of sight is a check, which returns only if that holds.
    pub(super) fn note_check(&mut self, name: Symbol, args: &[Arg<'a>], loc: Loc) {
        use BinaryOp::{And, Eq, Ge, Gt, Le, Lt, Ne, Or};
        let Some(first) = args.first().filter(|_| self.unseen.discarded == Some(loc)) else { return };
        let is_test = matches!(first.operand, Operand::Value(Value::Scalar(test)) if self.terms[test].name.is_none()
            && matches!(self.terms[test].op, Op::Binary(Lt | Le | Gt | Ge | Eq | Ne | And | Or, ..) | Op::Apply(Unary::Not, _)));
        if is_test && !self.on_device() || self.program.declared.checks.contains(name.as_str()) {
            let holds = self.muted(|this| this.arg_term(first));
            self.assert(holds, loc);
        }
    }

    /// A failed assertion ends the whole program or kernel, so it splits no group.
    pub(super) fn assert(&mut self, holds: Term, loc: Loc) {
        let node = &self.terms[holds];
        if !node.deps.intersects(Deps::VARYING) && node.in_loop.is_none() && node.constant.is_none() {
            self.branch((holds, Reason::Branch, loc), |_| (), |this| this.depart(Departure::Abort, loc));
        }
    }

    /// What such a call gives. It may change what it is pointed to, and call the lambdas it is given.
    /// On the host, calls of one `name` on the same arguments give the same unknown.
    pub(super) fn unseen_result(&mut self, name: Option<Symbol>, args: &[Arg<'a>], loc: Loc) -> Term {
        // It may take a variable by reference, to set it.
        for arg in args {
            if let Operand::Place(Place::Private(place)) = &arg.operand {
                self.cells[place.cell.0].is_bare = false;
            }
        }
        let values: SmallVec<[Value; 4]> = args.iter().map(|arg| self.arg_value(arg)).collect();
        let inputs: SmallVec<[Term; 8]> = values.iter().map(|value| self.scalar(value, loc)).collect();
        let result = match name {
            Some(name) => self.terms.symbol(name, &inputs, loc),
            None => self.terms.fresh(&inputs, loc),
        };
        self.terms.note_opaque(result);
        let mut escaped = inputs;
        for (value, arg) in values.iter().zip(args) {
            match (value, &arg.operand) {
                (Value::Pointer(target), _) => {
                    let pointee = self.read(target, loc);
                    escaped.push(self.scalar(&pointee, loc));
                    self.forget(target.clone(), &[result], loc);
                }
                // Nobody passes a variable with no value but to have it filled in.
                (Value::Undefined, Operand::Place(Place::Private(target))) => {
                    self.forget(target.clone(), &[result], loc)
                }
                (Value::Closure(closure), _) if self.on_device() || !self.is_device_code(closure.lambda, name) => {
                    let perhaps = (self.terms.fresh(&[], loc), Reason::Branch, loc);
                    self.branch(perhaps, |this| this.call_with_unknowns(value, loc), |_| ());
                }
                _ => {}
            }
        }
        if let Some(kernel) = &mut self.kernel {
            kernel.escaped.extend(escaped);
            kernel.layout.is_hidden |=
                values.iter().any(|value| matches!(value, Value::Handle(handle) if handle.is_work_item()));
        }
        result
    }

    /// A function with no declaration may have taken these variables by reference.
    pub(super) fn expose(&mut self, args: &[Arg<'a>]) {
        for arg in args {
            if let Operand::Place(Place::Private(variable)) = &arg.operand {
                self.cells[variable.cell.0].is_exposed = true;
            }
        }
    }

    /// A lambda with parameters that copies its captures is a kernel's body, if its `receiver` launches.
    fn is_device_code(&self, lambda: &Lambda, receiver: Option<Symbol>) -> bool {
        let (survey, function) = (self.program.survey, &lambda.function);
        let copies = !lambda.by_reference && lambda.captures.iter().all(|(_, by_reference)| !by_reference);
        let is_body = || copies && !function.params.is_empty() && receiver.is_some_and(|it| survey.leads_to_launch(it));
        takes_work_item(function)
            || survey.lambdas.get(&std::ptr::from_ref(function)).map_or_else(is_body, |launches| !launches)
    }

    /// A call to a function that is declared, and is not followed.
    pub(super) fn pass_over(
        &mut self,
        choice: &Choice<'a>,
        overloads: &Overloads<'a>,
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Value<'a> {
        let function = choice.function;
        let name = function.name.unqualified();
        self.progress.read.insert(function, function);
        if self.dry_runs == 0 && self.path != PathId::DEAD {
            self.progress.passed_over.insert(function);
        }
        if function.body.is_none() && self.on_device() {
            let is_constructor = matches!(function.result.kind, TypeKind::Other);
            // Where types are in doubt, a value is converted to classes that no kernel could make.
            let is_conversion = is_constructor && args.len() == 1;
            self.progress.undefined.extend((self.is_in_real_kernel() && !is_conversion).then_some(name));
            self.handed_over = if is_constructor { self.handed_over } else { Some(loc) };
        }
        if let (Some(damage), true) = (function.damage, self.on_device()) {
            let has_own_gap = self.program.survey.body(function).is_some_and(|body| !body.sites.is_empty());
            self.progress
                .gaps
                .extend((!has_own_gap).then(|| (function.name.last().ident.loc.site, Gap::unparsed(damage))));
        }
        let changes = function.params.iter().map(|param| param.ty.is_writable_reference());
        let changed = changes.zip(args).filter(|(changes, _)| *changes).map(|(_, arg)| arg.operand.clone());
        let by_value =
            function.params.iter().zip(args).filter(|(param, _)| !matches!(param.ty.kind, TypeKind::Reference(_)));
        self.read_args(by_value.map(|(_, arg)| arg));
        let body = self.program.survey.body(function);
        let cause = match body {
            None => Cause::NoBody(name),
            _ if function.damage.is_some() => Cause::Unparsed,
            _ if self.frames.iter().any(|frame| std::ptr::eq(frame.function, function)) => Cause::Recursion(name),
            _ if overloads.candidates.len() > 1 && self.spent < DETAIL_FUEL => Cause::Overload(name),
            _ => Cause::Limit(Limit::DETAIL_FUEL),
        };
        let object =
            overloads.this.clone().filter(|_| self.on_device()).map(|this| Arg { operand: Operand::Place(this), loc });
        let result = self.opaque_for(cause, Some(name), &[args, object.as_slice()].concat(), loc);
        if body.is_some_and(|body| body.synchronises) {
            self.unseen_code(cause, loc);
        }
        if overloads.this.is_none() && !matches!(function.result.kind, TypeKind::Pointer(_)) {
            self.note_computed(result, name, args);
        }
        body.is_none().then(|| self.note_check(name, args, loc));
        self.note_unfollowed(function, overloads.this.as_ref(), args, loc);
        let objects = args.iter().map(|arg| arg.operand.clone()).chain(overloads.this.clone().map(Operand::Place));
        for object in objects.filter(|object| !matches!(object, Operand::Place(Place::Memory(_)))) {
            self.forget_exposed(&object, result, loc);
        }
        let keeps_object = overloads.candidates.iter().all(|(method, _)| method.is_const || method.is_static);
        for operand in changed.chain(overloads.this.clone().filter(|_| !keeps_object).map(Operand::Place)) {
            if let Operand::Place(Place::Private(place)) = operand {
                self.forget(place, &[result], loc);
            }
        }
        let mut attributes = choice.declarations.iter().flat_map(|declared| &declared.attributes);
        if !self.on_device() && attributes.any(|attribute| attribute.name.trim_matches('_') == "noreturn") {
            self.depart(Departure::Abort, loc);
        }
        self.as_result(result, choice, overloads, loc)
    }

    /// Notes a call to something unknown that is given the work-item itself.
    pub(super) fn note_handing_over(&mut self, args: &[Arg<'a>], loc: Loc) {
        if args.iter().any(|arg| matches!(self.peek(&arg.operand, loc), Value::Handle(Handle::Item(_)))) {
            self.handed_over = Some(loc);
        }
    }
}
