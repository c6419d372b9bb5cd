//! What code that is out of sight may do with the queues and memory that it is given.

use crate::api::host::Memory;
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Context, Place, Value};
use crate::ir::host::{Copies, Mode, Object, Target};
use crate::ir::term::Term;
use crate::limits::MOST_SHOWN_VALUES;
use crate::sema::functions;
use crate::sema::prelude::*;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Function, TypeKind};

impl<'a> Interpreter<'_, 'a> {
    /// A host call whose body is not followed, and of which nothing is known.
    pub fn unseen_host_call(&mut self, name: Option<Symbol>, args: &[Arg<'a>], loc: Loc) -> Term {
        let result = self.host_call(name, args, loc, |_, _| false);
        name.into_iter().for_each(|name| self.note_returned_container(name, result));
        result
    }

    /// An empty method that another class also defines may be overridden by one that waits.
    pub fn note_hook(&mut self, function: &Function) {
        self.program.survey.is_hook(function).then(|| self.wait(Target::Outside));
    }

    /// A function that is not followed reads the host memory that it takes as constant data, after any wait of its own.
    pub fn note_read_only(&mut self, function: &Function, args: &[Arg<'a>]) {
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

    /// A call whose result is unknown. Unless `model` knows what it does, it may wait for whatever it can reach.
    pub fn host_call(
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
    pub fn terms_in(&self, value: &Value<'a>) -> Vec<Term> {
        let (mut pending, mut found) = (vec![value], Vec::new());
        for _ in 0..MOST_SHOWN_VALUES {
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

    pub fn terms_of(&mut self, args: &[Arg<'a>]) -> Vec<Term> {
        let values: Vec<Value> = args.iter().map(|arg| self.inspect(arg)).collect();
        values.iter().flat_map(|value| self.terms_in(value)).collect()
    }

    /// Notes that a value is put where it is not followed, and says whether it holds a queue or an event.
    pub fn let_escape(&mut self, value: &Value<'a>) -> bool {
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
    pub fn show(&mut self, shown: &[Term]) -> bool {
        let mut has_handles = false;
        for &term in shown {
            if let Some(Object::Container { region, copies: Copies::Contents, .. }) = self.object(term) {
                self.host.trace.regions[region.0].length = None;
            }
            if let Some(group) = self.host.now.group.filter(|group| group.handler == term) {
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
