//! Which calls are worth following, and what each has cost.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::value::{Arg, Choice, ClassType, Handle, Operand, Overloads, Place, Ty, Value};
use super::{Frame, Interpreter};
use crate::inventory::{Body, FunctionKey};
use crate::ir::term::fingerprint;
use crate::limits::{
    CHEAP_CALL, DEEPEST_ARGUMENT, DETAIL_FUEL, FUNCTION_FUEL, HOST_FUEL, LARGE_FUNCTION, MOST_RECURSIONS,
    SIDE_CALL_FUEL, SMALL_FUNCTION, TINY_FUNCTION,
};
use crate::syntax::ast::Function;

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
    /// Whether a function's body is worth running on some operands, which hold `args`.
    pub(super) fn follows(
        &self,
        body: &Body,
        (choice, overloads): (&Choice<'a>, &Overloads<'a>),
        operands: &[Arg<'a>],
        args: &[Value<'a>],
    ) -> bool {
        let function = choice.function;
        let on_stack = self.frames.iter().filter(|frame| std::ptr::eq(frame.function, function)).count();
        let takes_code = args.iter().any(|arg| matches!(arg, Value::Closure(_)));
        if on_stack > 0 {
            let stage = self.stage(choice, overloads.class.as_ref(), args);
            let is_stuck = |frame: &Frame| std::ptr::eq(frame.function, function) && frame.stage == stage;
            if on_stack >= MOST_RECURSIONS || stage.is_none() || self.frames.iter().any(is_stuck) {
                return false;
            }
        }
        if self.on_device() {
            let takes_item = args.iter().any(|arg| matches!(arg, Value::Handle(Handle::Item(_) | Handle::Group(..))));
            function.damage.is_none() && (body.synchronises || takes_code || takes_item || self.spent < DETAIL_FUEL)
        } else {
            let is_number = |arg: &Value| matches!(arg, Value::Scalar(term) if term.ty().is_number());
            // It is given memory that it should not touch.
            let is_in_flight = || operands.iter().zip(args).any(|(arg, held)| self.is_in_flight(arg, held));
            body.launches
                || takes_code
                || !body.lambdas.is_empty()
                || body.size() <= TINY_FUNCTION && !args.is_empty() && args.iter().all(is_number)
                || body.size() <= SMALL_FUNCTION
                    && self.spent < HOST_FUEL / 2
                    && (self.can_afford(function) || is_in_flight())
                || body.size() <= LARGE_FUNCTION && self.spent < HOST_FUEL / 8 && (body.commands || is_in_flight())
        }
    }

    /// A call's [`stage`](Self::stage), and the [code that it is passed](Self::code_passed).
    pub(super) fn outline(
        &self,
        choice: &Choice<'a>,
        class: Option<&Rc<ClassType<'a>>>,
        args: &[Value<'a>],
    ) -> (Option<u64>, u64) {
        (self.stage(choice, class, args), self.code_passed(choice, class, args))
    }

    /// A hash of what a recursion can count with: constant template arguments, packs, or arguments that are all constant.
    pub(super) fn stage(
        &self,
        choice: &Choice<'a>,
        class: Option<&Rc<ClassType<'a>>>,
        args: &[Value<'a>],
    ) -> Option<u64> {
        let count = |arg: &Value| match arg {
            Value::Scalar(term) => self.terms.integer(*term),
            Value::Pack(pack) => Some(pack.len() as i64),
            _ => None,
        };
        let template_args = choice.template_args.iter().chain(class.iter().flat_map(|class| &class.args));
        let args = if args.iter().all(|arg| count(arg).is_some()) { args } else { &[] };
        template_args.chain(args).filter_map(count).fold(None, |hash, count| Some(fingerprint((hash, count))))
    }

    /// A hash of the lambdas, functions and functors that a host call hands over; 0 if there are none.
    pub(super) fn code_passed(
        &self,
        choice: &Choice<'a>,
        class: Option<&Rc<ClassType<'a>>>,
        args: &[Value<'a>],
    ) -> u64 {
        if self.on_device() {
            return 0;
        }
        let owners = class.into_iter().flat_map(|class| &class.given);
        self.code_within(&mut args.iter().chain(&choice.template_args).chain(owners), DEEPEST_ARGUMENT)
    }

    /// A hash of the code in some values, and in the lambdas and template arguments within them.
    pub(super) fn code_within<'v>(&self, values: &mut dyn Iterator<Item = &'v Value<'a>>, depth: u32) -> u64
    where
        'a: 'v,
    {
        let of_class = |class: &ClassType<'a>| {
            fingerprint((class.class.name.loc, self.code_within(&mut class.given.iter(), depth - 1)))
        };
        let of = |value: &Value<'a>| match value {
            _ if depth == 0 => None,
            // What a wrapper's lambda runs is among its captures, so it is told by who called the wrapper.
            Value::Closure(closure) => {
                Some(fingerprint((closure.lambda.function.loc, self.frames.last().map(|it| it.code))))
            }
            Value::Functions(overloads) => Some(fingerprint(overloads.candidates[0].0.loc)),
            Value::Type(Ty::Class(class)) => Some(of_class(class)),
            Value::Record(record) => {
                let mut fields =
                    record.fields.iter().map(|(_, field)| field).filter(|it| matches!(it, Value::Closure(_)));
                value.class().map(|class| of_class(class) ^ self.code_within(&mut fields, depth - 1))
            }
            _ => None,
        };
        values.filter_map(of).fold(0, |hash, code| fingerprint((hash, code)))
    }

    /// The expressions evaluated under this root so far, in host code and in kernels.
    pub(super) fn work(&self) -> u64 {
        u64::from(self.spent.min(HOST_FUEL)) + self.spent_in_kernels
    }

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
                let is_shared =
                    param.ty.is_writable_reference() && matches!(arg.operand, Operand::Place(Place::Private(_)));
                !is_shared
                    && !param.is_pack
                    && matches!(
                        self.peek(&arg.operand, arg.loc),
                        Value::Scalar(_) | Value::Undefined | Value::Functions(_)
                    )
            })
    }

    /// Makes a call, and counts what it costs if it is a side call.
    pub(super) fn metered(&mut self, body: Option<&Body>, call: impl FnOnce(&mut Self) -> Operand<'a>) -> Operand<'a> {
        let Some(&Body { function, .. }) = body.filter(|body| !(self.on_device() || body.launches || body.commands))
        else {
            return call(self);
        };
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
}
