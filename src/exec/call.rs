//! Calls to the project's own functions and lambdas.

use std::rc::Rc;

use smallvec::SmallVec;

use super::value::{Arg, Choice, Closure, Context, Handle, Operand, Overloads, Place, Ty, Value};
use super::{Frame, Interpreter};
use crate::api::host;
use crate::coverage::{Cause, Rules};
use crate::inventory::called_name;
use crate::ir::term::{Call, Departure, Op, PathId, Term, Type, fingerprint};
use crate::limits::{CALLEE_FUEL, FRUITLESS_CALL, KERNEL_FUEL, Limit};
use crate::sema::Meaning;
use crate::sema::prelude::*;
use crate::source::{Loc, Symbol, symbol};
use crate::syntax::ast::{Expr, ExprKind, TypeKind};

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn call(&mut self, callee: &'a Expr, exprs: &'a [Expr], loc: Loc) -> Operand<'a> {
        if let Some(name) = called_name(callee).filter(|name| self.program.survey.declared.contains_key(&name.name)) {
            let args = self.args(exprs);
            return self.call_declared(name, args, loc);
        }
        let meaning = match &callee.kind {
            ExprKind::Member { base, member, arrow } => {
                let receiver = self.receiver(base, *arrow);
                if matches!(base.kind, ExprKind::Call(..) | ExprKind::Construct(..)) {
                    self.add_temporary(&receiver);
                }
                let args = self.args(exprs);
                return self.method(receiver, member, args, loc);
            }
            ExprKind::Name(path) => self.meaning(path),
            _ => Meaning::Known(self.operand(callee)),
        };
        let args = self.args(exprs);
        let meaning = match (&callee.kind, meaning) {
            (ExprKind::Name(path), Meaning::External(name, template_args)) if path.segments.len() == 1 => {
                match self.associated(name.last(), &args) {
                    found if found.is_empty() => Meaning::External(name, template_args),
                    found => Meaning::Known(Value::Functions(Rc::new(Overloads::free(found, template_args))).into()),
                }
            }
            (_, meaning) => meaning,
        };
        match (meaning, &callee.kind) {
            (Meaning::External(name, template_args), ExprKind::Name(path)) => {
                self.library_function(&name, path.last().ident.loc, &template_args, args, loc)
            }
            // A static function of a library's class, such as `Clock::now`, named through an alias.
            (Meaning::Known(Operand::Value(Value::Scalar(_))), ExprKind::Name(path))
                if !self.on_device() && host::never_waits(&path.unqualified()) =>
            {
                self.harmless_call(&args, loc).into()
            }
            (Meaning::Known(callable), _) => self.call_value(callable, args, loc),
            (Meaning::External(..), _) => self.opaque(None, &args, loc).into(),
        }
    }

    pub(super) fn call_value(&mut self, callable: Operand<'a>, args: Vec<Arg<'a>>, loc: Loc) -> Operand<'a> {
        match self.peek(&callable, loc) {
            Value::Functions(overloads) => self.call_overloads(&overloads, args, loc),
            Value::Closure(closure) => self.call_closure(&closure, Vec::new(), args, loc),
            Value::Type(ty) => self.construct(&ty, args, loc).into(),
            Value::Scalar(constant) if args.is_empty() && self.is_integral_constant(constant) => constant.into(),
            Value::Scalar(_) | Value::Undefined if self.is_exact() => {
                let pointer = self.load(callable, loc);
                let pointer = self.scalar(&pointer, loc);
                self.call_pointed(pointer, 0, &args, loc)
            }
            Value::Handle(Handle::Operator(tag)) => self.apply_operator(tag, &args, loc).into(),
            held => match self.methods(&callable, &held, symbol!("operator()")) {
                Some(operators) => self.call_overloads(&operators, args, loc),
                None => {
                    // What a template is given to call is its caller's to supply.
                    let is_generic = self.frames.first().is_some_and(|root| !root.function.template.is_empty())
                        || self.is_in_class_template();
                    if !is_generic {
                        self.note_handing_over(&args, loc);
                    }
                    self.opaque(None, &args, loc).into()
                }
            },
        }
    }

    pub(super) fn call_closure(
        &mut self,
        closure: &Closure<'a>,
        template_args: Vec<Value<'a>>,
        args: Vec<Arg<'a>>,
        loc: Loc,
    ) -> Operand<'a> {
        let (function, scope) = (&closure.lambda.function, closure.context.scope);
        let mut choice = Choice::only(function, scope);
        if !function.template.is_empty() {
            let types: Vec<Ty> = args.iter().map(|arg| self.type_of(arg)).collect();
            let chosen = self.choose(&Overloads::free(vec![(function, scope)], template_args), Some(&types));
            choice = chosen.first().cloned().unwrap_or(choice);
        }
        self.invoke(&choice, closure.context.clone(), Some(args), loc)
    }

    pub(super) fn is_integral_constant(&self, value: Term) -> bool {
        matches!(self.tagged_type(value.ty()), Ty::Library(class, _) if class == "integral_constant")
    }

    fn is_in_class_template(&self) -> bool {
        let root = self.frames.first().and_then(|root| self.program.survey.body(root.function));
        root.and_then(|root| self.program.index.class(root.scope)).is_some_and(|class| !class.template.is_empty())
    }

    /// The methods of this name in the class of an object.
    pub(super) fn methods(&mut self, object: &Operand<'a>, held: &Value<'a>, name: Symbol) -> Option<Overloads<'a>> {
        let (entities, class) = self.find_member(held.class()?, name)?;
        let candidates = Some(entities.functions()).filter(|found| !found.is_empty()).cloned()?;
        Some(Overloads {
            candidates,
            template_args: Vec::new(),
            class: Some(class),
            this: Some(self.place_of(object.clone())),
        })
    }

    pub(super) fn call_member(
        &mut self,
        object: &Operand<'a>,
        held: &Value<'a>,
        (name, template_args): (Symbol, &[Value<'a>]),
        args: Vec<Arg<'a>>,
        loc: Loc,
    ) -> Option<Operand<'a>> {
        let overloads = Overloads { template_args: template_args.to_vec(), ..self.methods(object, held, name)? };
        Some(self.call_overloads(&overloads, args, loc))
    }

    pub(super) fn call_chosen(
        &mut self,
        choice: &Choice<'a>,
        overloads: &Overloads<'a>,
        args: Vec<Arg<'a>>,
        loc: Loc,
    ) -> Operand<'a> {
        if self.path == PathId::DEAD || self.skips_in_dry_run(choice.function, overloads, &args) {
            let result = self.terms.fresh(&[], loc);
            return self.as_result(result, choice, overloads, loc).into();
        }
        let (values, body) = (self.peek_all(&args), self.program.survey.body(choice.function));
        if self.is_exact() {
            if let Some(cause) = self.obstacle(choice.function, &values) {
                let result = self.stop(cause, loc);
                return self.as_result(result, choice, overloads, loc).into();
            }
        } else if !body.is_some_and(|body| self.follows(body, (choice, overloads), &args, &values)) {
            return self.pass_over(choice, overloads, &args, loc).into();
        }
        let outline @ (_, passed) = self.outline(choice, overloads.class.as_ref(), &values);
        let context = self.context_for(choice, overloads);
        if self.on_device() || !body.is_some_and(|body| body.launches) {
            return self.metered(body, |this| this.run_function(choice, context, (Some(args), outline), loc));
        }
        // It is the same in every unit.
        let callee = fingerprint((choice.function.loc, passed));
        if (self.program.spent_earlier)(callee) + self.progress.costs.get(&callee).unwrap_or(&0) > CALLEE_FUEL {
            self.undecided(Rules::OF_KERNELS, Cause::Limit(Limit::CALLEE_FUEL), loc);
            return self.pass_over(choice, overloads, &args, loc).into();
        }
        let (before, launches) = (self.work(), self.launches_met);
        let result = self.run_function(choice, context, (Some(args), outline), loc);
        // Whether a function launches is judged by the names that it mentions, which in a large project says little.
        let cost = match self.work().saturating_sub(before) {
            cost if cost > FRUITLESS_CALL && self.launches_met == launches => CALLEE_FUEL + 1,
            cost => cost * u64::from(self.dry_runs == 0),
        };
        *self.progress.costs.entry(callee).or_default() += cost;
        result
    }

    fn peek_all(&mut self, args: &[Arg<'a>]) -> SmallVec<[Value<'a>; 4]> {
        args.iter().map(|arg| self.peek(&arg.operand, arg.loc)).collect()
    }

    /// An unknown as what a function is declared to return.
    pub(super) fn as_result(
        &mut self,
        result: Term,
        choice: &Choice<'a>,
        overloads: &Overloads<'a>,
        loc: Loc,
    ) -> Value<'a> {
        let context = self.context_for(choice, overloads);
        let ty = self.within(context, |this| {
            this.bind_function_template(choice.function, &choice.template_args);
            this.ty(&choice.function.result)
        });
        match ty {
            Ty::Class(_) if self.path == PathId::DEAD => self.convert(Value::Scalar(result), &ty, loc),
            _ => Value::Scalar(self.typed(result, &ty)),
        }
    }

    /// Runs a function or lambda whose arguments are unknown.
    pub(super) fn call_with_unknowns(&mut self, callable: &Value<'a>, loc: Loc) {
        if let Some((choice, context)) = self.entry_of(&callable.clone().into(), None, loc) {
            let result = self.invoke(&choice, context, None, loc);
            self.frames.is_empty().then(|| self.hand_back(&result, loc));
        }
    }

    /// The function that calling a lambda, a functor or a function's name would run.
    pub(super) fn entry_of(
        &mut self,
        callable: &Operand<'a>,
        types: Option<&[Ty<'a>]>,
        loc: Loc,
    ) -> Option<(Choice<'a>, Context<'a>)> {
        let overloads = match self.peek(callable, loc) {
            Value::Closure(closure) => {
                return Some((Choice::only(&closure.lambda.function, closure.context.scope), closure.context.clone()));
            }
            Value::Functions(overloads) => overloads,
            held => Rc::new(self.methods(callable, &held, symbol!("operator()"))?),
        };
        let choice =
            [types, None].into_iter().find_map(|types| self.candidates_for(&overloads, types).first().cloned())?;
        let context = self.context_for(&choice, &overloads);
        Some((choice, context))
    }

    fn context_for(&mut self, choice: &Choice<'a>, overloads: &Overloads<'a>) -> Context<'a> {
        let scope = self.program.index.body_scope(choice.function, choice.scope);
        match &overloads.class {
            Some(class) => {
                // A using-declaration may have brought it in from a base.
                let bases = if class.scope == choice.scope { Vec::new() } else { self.ancestry(class) };
                let owner = bases.iter().find_map(|base| match base {
                    Ty::Class(base) if base.scope == choice.scope => Some(base),
                    _ => None,
                });
                Context { scope, this: overloads.this.clone(), ..Context::inside(owner.unwrap_or(class)) }
            }
            None => Context::at(scope),
        }
    }

    /// Runs a function. With no `args`, its parameters are unknown.
    pub(super) fn invoke(
        &mut self,
        choice: &Choice<'a>,
        context: Context<'a>,
        args: Option<Vec<Arg<'a>>>,
        loc: Loc,
    ) -> Operand<'a> {
        let values = self.peek_all(args.as_deref().unwrap_or_default());
        let outline = self.outline(choice, context.class.as_ref(), &values);
        self.run_function(choice, context, (args, outline), loc)
    }

    /// The same, given the call's [`outline`](Self::outline).
    fn run_function(
        &mut self,
        choice: &Choice<'a>,
        context: Context<'a>,
        (args, (stage, passed)): (Option<Vec<Arg<'a>>>, (Option<u64>, u64)),
        loc: Loc,
    ) -> Operand<'a> {
        let function = choice.function;
        let Some(body) = &function.body else { return self.terms.fresh(&[], loc).into() };
        let key = std::ptr::from_ref(function);
        if self.dry_runs == 0 && self.path != PathId::DEAD {
            self.progress.entered.insert(key);
        }
        let gives_up = self.gives_up(loc);
        // Host code still holds its launches around a statement that did not parse. Device code cannot be trusted.
        if self.path == PathId::DEAD || gives_up || function.damage.is_some() && self.on_device() && !self.is_exact() {
            self.unseen_code(if gives_up { Cause::Limit(Limit::DEEPEST_CALL) } else { Cause::Unparsed }, loc);
            return self.inert(None, &args.unwrap_or_default(), loc).into();
        }
        self.note_reached(function, loc);
        let callee = function.name.unqualified();
        let call = Some(self.terms.add_call(Call { caller: self.current_call(), loc, callee }));
        if let Some(kernel) = &mut self.kernel {
            kernel.call = kernel.call.or(call);
        }
        let (mark, result) = (self.mark(), self.allocate(key.cast(), None, Ty::Auto, Value::Undefined));
        let outer = self.frames.last().map_or(0, |it| it.code);
        let code = if passed == 0 { outer } else { fingerprint((outer, passed)) };
        let is_early = self.on_device() && self.spent < KERNEL_FUEL / 64;
        self.within(context, |this| {
            let (instance, outer) = (this.bind_own_template(choice), this.host.scope_size());
            this.bind_params(choice, args, loc);
            this.terms.is_in_kernel = this.kernel.is_some();
            this.note_attributes(&choice.declarations);
            this.note_required(&choice.declarations);
            let result_type = this.ty(&function.result);
            this.frames.push(Frame { function, call, result: result.cell, result_type, instance, code, stage });
            this.run_initializers(function);
            this.sequence(body);
            this.close_scope(outer, function.loc);
            this.frames.pop();
        });
        self.absorb(mark, |departure| departure != Departure::Abort);
        self.rejoin(mark);
        if !self.exhausted() && self.dry_runs == 0 {
            self.progress.finished.insert(key);
        } else if is_early && self.spent > KERNEL_FUEL {
            self.progress.too_large.insert(key);
        }
        self.read(&result, loc).into()
    }

    /// Binds the function's template parameters, and gives a hash of the constants among those on the stack.
    fn bind_own_template(&mut self, choice: &Choice<'a>) -> u64 {
        let bound = match choice.function.template[..] {
            [] => Vec::new(),
            _ => self.bind_function_template(choice.function, &choice.template_args),
        };
        let constant = |value: &Value| if let Value::Scalar(term) = value { self.terms.integer(*term) } else { None };
        let constants = self.context.class.iter().flat_map(|class| &class.args).chain(&bound).filter_map(constant);
        let outer = self.frames.last().map_or(0, |frame| frame.instance);
        constants.fold(outer, |hash, constant| fingerprint((hash, constant, "instance")))
    }

    fn bind_params(&mut self, choice: &Choice<'a>, args: Option<Vec<Arg<'a>>>, loc: Loc) {
        let is_call = args.is_some();
        let mut args = args.unwrap_or_default().into_iter();
        for (position, param) in choice.function.params.iter().enumerate() {
            let default = || choice.declarations.iter().find_map(|declared| declared.params[position].default.as_ref());
            let bound = if param.is_pack && is_call {
                Value::Pack(args.by_ref().collect()).into()
            } else {
                let arg = args.next().unwrap_or_else(|| match default().filter(|_| is_call) {
                    Some(default) => Arg { operand: self.operand(default), loc: default.loc },
                    None => {
                        let (ty, loc) = (self.ty(&param.ty), param.name.map_or(loc, |name| name.loc));
                        let unknown = self.unknown(&ty, loc);
                        // Migrated code passes a variable in local memory this way.
                        if let (TypeKind::Reference(target), &Value::Scalar(address)) = (&param.ty.kind, &unknown)
                            && !target.is_const
                            && self.on_device()
                        {
                            return Arg {
                                operand: Operand::Place(Place::Memory(self.typed(address, &ty.pointer()))),
                                loc,
                            };
                        }
                        if let (Ty::Unknown | Ty::Auto, &Value::Scalar(term), true) =
                            (&ty, &unknown, self.frames.is_empty())
                        {
                            self.supplied.push(term);
                        }
                        Arg { operand: unknown.into(), loc }
                    }
                });
                let is_borrowed = matches!(&param.ty.kind, TypeKind::Reference(target) if target.is_const);
                is_borrowed.then(|| self.add_temporary(&arg.operand));
                let is_computed = matches!(arg.operand, Operand::Value(Value::Scalar(term)) if matches!(self.terms[term].op, Op::Binary(..)) || self.terms[term].constant.is_some() && self.terms[term].name.is_none());
                let bound = self.bind(std::ptr::from_ref(param).cast(), param.name, &param.ty, arg.operand, arg.loc);
                if let (Operand::Place(Place::Private(place)), true) =
                    (&bound, is_borrowed && is_computed && !self.on_device())
                {
                    self.host.add_bound_temporary(place.cell);
                }
                bound
            };
            if let Some(name) = param.name {
                self.context.env.bind(name.name, bound);
            }
        }
    }

    /// A library function whose result depends on its arguments alone.
    pub(super) fn pure(&mut self, args: &[Arg<'a>], loc: Loc) -> Term {
        let inputs: Vec<Term> = args.iter().map(|arg| self.arg_term(arg)).collect();
        let seed = self.terms.int(1, loc);
        if let Some(kernel) = &mut self.kernel {
            kernel.escaped.extend(inputs.iter().filter(|&&input| self.terms[input].block.is_some()));
        }
        let mut call = |a: Term, b: Term| {
            let result = self.mix(a, b, loc);
            self.terms.note_call(result);
            result
        };
        let result = match inputs[..] {
            [] => self.terms.fresh(&[], loc),
            [only] => call(only, seed),
            [first, ref rest @ ..] => rest.iter().fold(first, |whole, &input| call(whole, input)),
        };
        // Nearly all of them give the type of number that they take.
        let ty = inputs.iter().map(|input| input.ty()).reduce(|a, b| if a == b { a } else { a.common(b) });
        result.with_type(ty.filter(|ty| matches!(ty, Type::Float(_))).unwrap_or(Type::Unknown))
    }
}
