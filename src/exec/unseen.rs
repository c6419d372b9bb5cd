//! Calls to code that is out of sight, and what that code may do with what it is given.

use rustc_hash::FxHashMap;

use super::Interpreter;
use super::value::{Arg, Handle, Operand, Overloads, Place, Value};
use crate::inventory::{FunctionKey, takes_work_item};
use crate::ir::term::{Reason, Term};
use crate::limits::{CHEAP_CALL, FUNCTION_FUEL, SIDE_CALL_FUEL};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Function, TypeKind};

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
        let SideCalls { start, costs } = &self.side_calls;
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
        self.note_hook(function);
        let (before, commands, is_outermost) = (self.spent, self.host.command_count(), self.side_calls.start.is_none());
        self.side_calls.start.get_or_insert(before);
        let result = call(self);
        let (cost, side_calls) = (self.spent.saturating_sub(before), &mut self.side_calls);
        side_calls.start.take_if(|_| is_outermost);
        if cost > CHEAP_CALL && self.host.command_count() == commands {
            let total = side_calls.costs.entry(function).or_default();
            *total = total.saturating_add(cost);
        }
        result
    }

    /// A call whose body is not followed, and of which nothing is known.
    pub(super) fn opaque(&mut self, name: Option<Symbol>, args: &[Arg<'a>], loc: Loc) -> Term {
        if self.on_device() { self.unseen_result(name, args, loc) } else { self.unseen_host_call(name, args, loc) }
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
}
