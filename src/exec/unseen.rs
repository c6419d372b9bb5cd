//! Calls to code that is out of sight, and what that code may do with what it is given.

use rustc_hash::FxHashMap;

use super::Interpreter;
use super::names::functions;
use super::value::{Arg, Context, Handle, Operand, Overloads, Place, Value};
use crate::api::host::Memory;
use crate::inventory::{FunctionKey, takes_work_item};
use crate::ir::host::{Copies, Mode, Object, Target};
use crate::ir::term::{Reason, Term};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Function, TypeKind};

/// How many expressions one side call may cost, and all the dear calls of one function.
const SIDE_CALL_FUEL: u32 = 2_000;
const FUNCTION_FUEL: u32 = 4_000;
/// A helper this cheap is followed however often it is called.
const CHEAP_CALL: u32 = 150;

/// Host calls that lead to no command: parsers, reference solutions, logs. Few bear on a launch, and some are long.
#[derive(Default)]
pub struct SideCalls {
    /// What had been spent when the outermost one began, or since at the last command.
    start: Option<u32>,
    costs: FxHashMap<FunctionKey, u32>,
}

impl SideCalls {
    pub fn restart(&mut self, spent: u32) {
        self.start = self.start.and(Some(spent));
    }
}

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn can_afford(&self, function: &Function) -> bool {
        let SideCalls { start, costs } = &self.host.side_calls;
        start.is_none_or(|start| self.spent.saturating_sub(start) < SIDE_CALL_FUEL)
            && costs.get(&std::ptr::from_ref(function)).is_none_or(|&cost| cost < FUNCTION_FUEL)
    }

    /// Whether the dry run of a host loop can pass over a call that launches: it is given no variable to change.
    /// Should it change one even so, the loop finds that out and is run again.
    pub(super) fn skips_in_dry_run(
        &mut self,
        function: &Function,
        overloads: &Overloads<'a>,
        args: &[Arg<'a>],
    ) -> bool {
        let launches = || self.program.survey.body(function).is_some_and(|body| body.launches);
        self.dry_runs > 0
            && !self.on_device()
            && overloads.this.is_none()
            && launches()
            && function.params.iter().zip(args).all(|(param, arg)| {
                let is_shared = matches!(&param.ty.kind, TypeKind::Reference(target) if !target.is_const)
                    && matches!(arg.operand, Operand::Place(Place::Private(_)));
                !is_shared
                    && !param.is_pack
                    && matches!(
                        self.peek(&arg.operand, arg.loc),
                        Value::Scalar(_) | Value::Undefined | Value::Functions(_)
                    )
            })
    }

    /// Makes a call, and counts what it costs if it is a side call.
    pub(super) fn metered(&mut self, function: &Function, call: impl FnOnce(&mut Self) -> Operand<'a>) -> Operand<'a> {
        if self.on_device() || self.program.survey.body(function).is_none_or(|body| body.launches || body.commands) {
            return call(self);
        }
        self.program.survey.is_hook(function).then(|| self.wait(Target::Outside));
        let (before, commands, is_outermost) =
            (self.spent, self.host.trace.commands.len(), self.host.side_calls.start.is_none());
        self.host.side_calls.start.get_or_insert(before);
        let result = call(self);
        let (cost, side_calls) = (self.spent.saturating_sub(before), &mut self.host.side_calls);
        side_calls.start.take_if(|_| is_outermost);
        if cost > CHEAP_CALL && self.host.trace.commands.len() == commands {
            let total = side_calls.costs.entry(function).or_default();
            *total = total.saturating_add(cost);
        }
        result
    }

    /// A call whose body is not followed, and of which nothing is known.
    pub(super) fn opaque(&mut self, name: Option<Symbol>, args: &[Arg<'a>], loc: Loc) -> Term {
        if self.on_device() {
            self.unseen_result(name, args, loc)
        } else {
            let result = self.host_call(name, args, loc, |_, _| false);
            name.into_iter().for_each(|name| self.note_returned_container(name, result));
            result
        }
    }

    /// A function that is not followed reads the host memory that it takes as constant data, after any wait of its own.
    pub(super) fn note_read_only(&mut self, function: &Function, args: &[Arg<'a>]) {
        for (param, arg) in function.params.iter().zip(args) {
            if matches!(&param.ty.kind, TypeKind::Pointer(data) | TypeKind::Reference(data) if data.is_const)
                && !self.on_device()
                && let Value::Scalar(address) = self.peek(&arg.operand, arg.loc)
                && self.memory(address) == Some(Memory::Heap)
            {
                self.pass_on(arg, Mode::Read);
            }
        }
    }

    /// A function that is not followed still says that it returns a container.
    fn note_returned_container(&mut self, name: Symbol, result: Term) {
        let declared = functions(&self.program.index.visible(self.context.scope, name));
        let returns = |class: &str| {
            let is_it = |(function, _): &(&Function, _)| matches!(&function.result.kind, TypeKind::Named(path) if path.last().ident.name == class);
            !declared.is_empty() && declared.iter().all(is_it)
        };
        if returns("vector") || returns("string") {
            let ty = self.within(Context::at(declared[0].1), |this| this.ty(&declared[0].0.result));
            self.note_type(result, &ty);
        }
    }

    /// What such a call gives. It may change what it is pointed to, and call the lambdas it is given.
    /// On the host, calls of one `name` on the same arguments give the same unknown.
    pub(super) fn unseen_result(&mut self, name: Option<Symbol>, args: &[Arg<'a>], loc: Loc) -> Term {
        let values: Vec<Value> = args.iter().map(|arg| self.arg_value(arg)).collect();
        let inputs: Vec<Term> = values.iter().map(|value| self.scalar(value, loc)).collect();
        let result = match name {
            Some(name) => self.terms.symbol(name, &inputs, loc),
            None => self.terms.fresh(&inputs, loc),
        };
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
                (Value::Closure(closure), _) if self.on_device() || !self.is_device_code(&closure.lambda.function) => {
                    let perhaps = (self.terms.fresh(&[], loc), Reason::Branch, loc);
                    self.branch(perhaps, |this| this.call_with_unknowns(value, loc), |_| ());
                }
                _ => {}
            }
        }
        if let Some(kernel) = &mut self.kernel {
            kernel.escaped.extend(escaped);
            kernel.layout.is_hidden |=
                values.iter().any(|value| matches!(value, Value::Handle(Handle::Item(_) | Handle::Group(..))));
        }
        self.unseen_sync(loc);
        result
    }

    fn is_device_code(&self, lambda: &Function) -> bool {
        takes_work_item(lambda) || self.program.survey.lambdas.get(&std::ptr::from_ref(lambda)) == Some(&false)
    }

    /// A call whose result is unknown. Unless `model` knows what it does, it may wait for whatever it can reach.
    pub(super) fn host_call(
        &mut self,
        name: Option<Symbol>,
        args: &[Arg<'a>],
        loc: Loc,
        model: impl FnOnce(&mut Self, Term) -> bool,
    ) -> Term {
        let shown = self.terms_of(args);
        let result = self.muted(|this| this.unseen_result(name, args, loc));
        if !model(self, result) {
            self.show(&shown);
            // A lambda can hand back an event, or use a queue.
            let takes_code = args.iter().any(|arg| matches!(self.peek(&arg.operand, loc), Value::Closure(_)));
            self.wait(if takes_code { Target::Everything } else { Target::Outside });
        }
        result
    }

    /// The numbers in a value, and in the variables that it points to.
    pub(super) fn terms_in(&self, value: &Value<'a>) -> Vec<Term> {
        const MOST_VALUES: usize = 256;
        let (mut pending, mut found) = (vec![value], Vec::new());
        for _ in 0..MOST_VALUES {
            match pending.pop() {
                None => break,
                Some(Value::Scalar(term)) => found.push(*term),
                Some(Value::Record(record)) => {
                    pending.extend(record.fields.iter().map(|(_, field)| field));
                    found.extend(record.rest);
                }
                Some(Value::Pointer(place) | Value::Reference(Place::Private(place))) => {
                    pending.push(&self.cells[place.cell.0].value);
                }
                Some(Value::Reference(Place::Memory(address))) => found.push(*address),
                Some(_) => {}
            }
        }
        found
    }

    pub(super) fn terms_of(&mut self, args: &[Arg<'a>]) -> Vec<Term> {
        let values: Vec<Value> = args.iter().map(|arg| self.inspect(arg)).collect();
        values.iter().flat_map(|value| self.terms_in(value)).collect()
    }

    /// Notes that a value is put where it is not followed, and says whether it holds a queue or an event.
    pub(super) fn let_escape(&mut self, value: &Value<'a>) -> bool {
        let (host, terms) = (&mut self.host.trace, &self.terms);
        let &Value::Scalar(term) = value else { return false };
        let mut has_handles = false;
        for handle in if host.queues.is_empty() { Vec::new() } else { host.handles(terms, term) } {
            let queue = match handle {
                Object::Queue(queue) => queue,
                Object::Event(command) => host.commands[command.0].queue,
                _ => continue,
            };
            (host.queues[queue.0].has_escaped, has_handles) = (true, true);
        }
        has_handles
    }

    /// Code out of sight may wait on the queues, events and buffers that it is given. Says whether there are any.
    pub(super) fn show(&mut self, shown: &[Term]) -> bool {
        let mut has_handles = false;
        for &term in shown {
            if let Some(Object::Container { region, copies: Copies::Contents, .. }) = self.object(term) {
                self.host.trace.regions[region.0].length = None;
            }
            if let Some(group) = self.host.group.filter(|group| group.handler == term) {
                self.host.trace.commands[group.command.0].after.push(term);
            } else if let Some(Object::Container { copies: Copies::SameBuffer, .. }) = self.object(term) {
                self.wait(Target::Buffers);
            } else if self.let_escape(&Value::Scalar(term)) {
                self.wait(Target::Shown(term));
                has_handles = true;
            }
        }
        has_handles
    }
}
