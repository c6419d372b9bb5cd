//! Calls to code that is out of sight, and what that code may do with what it is given.

use super::Interpreter;
use super::value::{Arg, Handle, Operand, Place, Value};
use crate::analysis::queues::host::{Copies, Object, Target};
use crate::analysis::survey::takes_work_item;
use crate::analysis::term::{Reason, Term};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::Function;

impl<'a> Interpreter<'_, 'a> {
    /// A call whose body is not followed, and of which nothing is known.
    pub(super) fn opaque(&mut self, name: Option<Symbol>, args: &[Arg<'a>], loc: Loc) -> Term {
        if self.on_device() {
            self.unseen_result(name, args, loc)
        } else {
            self.host_call(name, args, loc, |_, _| false)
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
        let values: Vec<Value> = args.iter().map(|arg| self.glance(arg)).collect();
        values.iter().flat_map(|value| self.terms_in(value)).collect()
    }

    /// Notes that a value is put where it is not followed, and says whether it holds a queue or an event.
    pub(super) fn let_escape(&mut self, value: &Value<'a>) -> bool {
        let (host, terms) = (&mut self.watch.host, &self.terms);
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
            if let Some(group) = self.watch.group.filter(|group| group.handler == term) {
                self.watch.host.commands[group.command.0].after.push(term);
            } else if let Some(Object::Holder { copies: Copies::SameBuffer, .. }) = self.object(term) {
                self.wait(Target::Buffers);
            } else if self.let_escape(&Value::Scalar(term)) {
                self.wait(Target::Shown(term));
                has_handles = true;
            }
        }
        has_handles
    }
}
