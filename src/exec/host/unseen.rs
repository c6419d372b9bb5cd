//! What code that is out of sight may do with the queues and memory that it is given.
//!
//! Such code does only what its arguments allow. It may wait if it gets a queue, an event, or an object that holds
//! one. It is taken to find queues by itself only on evidence: device memory among its arguments, or its name.

use smallvec::SmallVec;

use crate::api::host::{self, Class, Memory};
use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Context, Operand, Place, Value};
use crate::ir::host::{Action, Copies, Mode, Object, QueueId, Reach, Target, UnseenCall};
use crate::ir::term::{PathId, Term};
use crate::limits::{Limit, MOST_SHOWN_VALUES};
use crate::sema::functions;
use crate::sema::prelude::*;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Function, TypeKind};

impl<'a> Interpreter<'_, 'a> {
    /// A host call whose body is not followed, and of which nothing is known.
    pub fn unseen_host_call(&mut self, name: Option<Symbol>, args: &[Arg<'a>], loc: Loc) -> Term {
        let result = self.host_call_to(name, true, args, loc, |_, _| false);
        name.into_iter().for_each(|name| self.note_returned_container(name, result));
        result
    }

    /// A host call that is known to touch no queue.
    pub fn harmless_call(&mut self, args: &[Arg<'a>], loc: Loc) -> Term {
        self.host_call_to(None, false, args, loc, |_, _| true)
    }

    /// Text that may stand for any code: a macro that is not defined, or what does not parse.
    pub fn unseen_text(&mut self, cause: Cause, loc: Loc) {
        self.unseen(cause, Vec::new(), Reach::Everything, loc);
    }

    /// An empty method that another class also defines may be overridden by one that waits.
    pub fn note_hook(&mut self, function: &Function) {
        if self.program.survey.is_hook(function) {
            self.unseen(Cause::IndirectCall, Vec::new(), Reach::Escaped, function.name.loc);
        }
    }

    /// Adds what the declaration of a function that was not followed says of the call.
    pub fn note_unfollowed(&mut self, function: &Function, this: Option<&Place>, args: &[Arg<'a>], loc: Loc) {
        if self.on_device() {
            return;
        }
        let name = function.name.unqualified();
        let object: Vec<Arg> =
            this.map(|this| Arg { operand: Operand::Place(this.clone()), loc }).into_iter().collect();
        let given = self.terms_of(&object);
        match self.program.survey.body(function) {
            Some(body) if body.waits || body.commands => {
                self.unseen(Cause::Limit(Limit::LARGE_FUNCTION), given, Reach::Escaped, loc)
            }
            _ => self.unseen(Cause::NoBody(name), given, Reach::Given, loc),
        }
        // Another source may define a wrapper of `free`. Reading that source is dear, so the name must suggest one.
        if function.body.is_none() && host::may_free(&name) && args.iter().any(|arg| self.is_lent_to_command(arg)) {
            self.progress.undefined.insert(name);
        }
        // It reads the host memory that it takes as constant data, after any wait of its own.
        for (param, arg) in function.params.iter().zip(args) {
            if matches!(&param.ty.kind, TypeKind::Pointer(data) | TypeKind::Reference(data) if data.is_const)
                && let Value::Scalar(address) = self.peek(&arg.operand, arg.loc)
                && self.memory(address) == Some(Memory::Heap)
            {
                self.pass_on(arg, Mode::Read);
            }
        }
    }

    /// A function that is not followed still says that it returns a container.
    fn note_returned_container(&mut self, name: Symbol, result: Term) {
        let declared = Vec::from_iter(functions(self.program.index.visible(self.context.scope, name)));
        let returns = |class: Class| {
            let is_it = |(function, _): &(&Function, _)| matches!(&function.result.kind, TypeKind::Named(path) if host::class(&path.unqualified()) == Some(class));
            !declared.is_empty() && declared.iter().all(is_it)
        };
        if returns(Class::Vector) || returns(Class::String) {
            let ty = self.within(Context::at(declared[0].1), |this| this.ty(&declared[0].0.result));
            self.note_type(result, &ty);
        }
    }

    /// A call whose result is unknown: the same for the same arguments if it `repeats`. `model` says whether it
    /// knows what the call does.
    pub(super) fn host_call_to(
        &mut self,
        name: Option<Symbol>,
        repeats: bool,
        args: &[Arg<'a>],
        loc: Loc,
        model: impl FnOnce(&mut Self, Term) -> bool,
    ) -> Term {
        let given = self.terms_of(args);
        let result = self.muted(|this| this.unseen_result(name.filter(|_| repeats), args, loc));
        if model(self, result) {
            return result;
        }
        // A lambda can hand back an event, or use a queue.
        let takes_code = args.iter().any(|arg| matches!(self.peek(&arg.operand, loc), Value::Closure(_)));
        let has_own_queue = name.is_some_and(|name| host::may_wait(&name))
            || given.iter().any(|&term| self.memory(term) == Some(Memory::Device));
        let reach = match (takes_code, has_own_queue) {
            (true, _) => Reach::Everything,
            (_, true) => Reach::Escaped,
            _ => Reach::Given,
        };
        // The result may be a part of the first argument, as a getter's is.
        let whole = given.first().and_then(|&first| self.host.trace.start(&self.terms, first, None));
        whole.into_iter().for_each(|whole| self.host.trace.add_origin(&self.terms, whole, result));
        // It may keep a queue in its result, in another argument, or in a variable that it fills.
        let queues = self.queues_in(&given);
        if !queues.is_empty() {
            let keepers = [self.terms_of(args), vec![result]].concat();
            self.put_queues(&queues, &keepers);
        }
        self.unseen(name.map_or(Cause::IndirectCall, Cause::NoBody), given, reach, loc);
        result
    }

    /// A function with no declaration may put another queue in a variable, and a macro may name any. Says whether
    /// it is spelled as a macro.
    pub(super) fn note_undeclared(&mut self, name: Symbol, args: &[Arg<'a>], loc: Loc) -> bool {
        let given = self.terms_of(args);
        for &term in &given {
            if let Some(Object::Queue(queue)) = self.object(term) {
                self.queue(queue).in_order = None;
            }
        }
        let is_macro = !name.chars().any(char::is_lowercase);
        is_macro.then(|| self.unseen(Cause::UndefinedMacro(name), given, Reach::Everything, loc));
        is_macro
    }

    /// A function of the standard library or of SYCL that has no model. It matters only if it gets memory or a queue.
    pub(super) fn hand_to_library(&mut self, name: Symbol, given: Vec<Term>, loc: Loc) {
        if !self.queues_in(&given).is_empty() || given.iter().any(|&term| self.region(term).is_some()) {
            self.unseen(Cause::NoBody(name), given, Reach::Given, loc);
        }
    }

    /// The constructor of a class that is out of sight. Says whether the object may hold a queue.
    pub(super) fn hand_to_object(&mut self, class: Symbol, given: Vec<Term>, object: Term) -> bool {
        let queues = self.queues_in(&given);
        self.put_queues(&queues, &[object]);
        self.hand_to_library(class, given, self.terms[object].loc);
        !queues.is_empty()
    }

    pub(super) fn unseen(&mut self, cause: Cause, mut given: Vec<Term>, reach: Reach, loc: Loc) {
        given.retain(|&term| self.terms[term].constant.is_none());
        for &term in &given {
            match self.object(term) {
                _ if let Some(group) = self.host.now.group.filter(|group| group.handler == term) => {
                    self.command(group.command).after.push(term);
                    self.command(group.command).is_opaque = true;
                }
                Some(Object::Container { copies: Copies::SameBuffer, .. }) => self.wait(Target::Buffers),
                Some(Object::HostAccessor(accessor)) => self.emit(Action::Release(accessor)),
                _ => {}
            }
            if let Some((_, region, Copies::Contents)) = self.container(term) {
                self.forget_length(region);
            }
            self.let_handles_escape(term);
        }
        if self.dry_runs == 0 && self.path != PathId::DEAD && !self.on_device() {
            self.host.trace.unseen.push(UnseenCall { cause, loc, given, reach });
            self.emit(Action::Unseen(self.host.trace.unseen.len() - 1));
        }
    }

    /// The numbers in a value, and in the variables that it points to.
    pub fn terms_in(&self, value: &Value<'a>) -> SmallVec<[Term; 8]> {
        let (mut pending, mut found) = (SmallVec::<[_; 8]>::from_elem(value, 1), SmallVec::new());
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
        let mut terms = Vec::new();
        for arg in args {
            let value = self.inspect(arg);
            terms.extend(self.terms_in(&value));
        }
        terms
    }

    /// The queues among some values, and those of the events among them.
    fn queues_in(&self, values: &[Term]) -> Vec<QueueId> {
        let host = &self.host.trace;
        let values = values.iter().filter(|&&value| !host.queues.is_empty() && self.terms[value].constant.is_none());
        let queue = |handle| match handle {
            Object::Queue(queue) => Some(queue),
            Object::Event(command) => Some(host.commands[command.0].queue),
            _ => None,
        };
        let queues = values.flat_map(|&value| host.handles(&self.terms, value)).filter_map(queue);
        queues.flat_map(|queue| host.candidates(queue).map(|(id, _)| id)).collect()
    }

    /// Notes that some objects may hold these queues. Numbers and arrays of data hold none.
    fn put_queues(&mut self, queues: &[QueueId], objects: &[Term]) {
        let host = &self.host.trace;
        let is_opaque = |start: &Term| {
            !start.ty().is_number() && matches!(self.object(*start), None | Some(Object::Unknown | Object::Foreign))
        };
        let starts = objects.iter().filter_map(|&object| host.start(&self.terms, object, None)).filter(is_opaque);
        let keys: Vec<u64> = starts.filter_map(|start| self.terms.key(start)).collect();
        keys.into_iter().for_each(|key| self.add_holder(queues, key));
    }

    fn add_holder(&mut self, queues: &[QueueId], key: u64) {
        for &id in queues {
            let holders = &mut self.queue(id).holders;
            holders.extend((!holders.contains(&key)).then_some(key));
        }
    }

    fn let_handles_escape(&mut self, term: Term) -> Vec<QueueId> {
        let queues = self.queues_in(&[term]);
        queues.iter().for_each(|&id| self.queue(id).has_escaped = true);
        queues
    }

    /// Notes that a value is put where it is not followed: in the object at `holder`, if that is known.
    pub(super) fn let_escape(&mut self, value: &Value<'a>, holder: Option<Term>) {
        for term in self.terms_in(value) {
            if self.terms[term].constant.is_some() {
                continue;
            }
            self.region(term).into_iter().for_each(|region| self.region_mut(region).has_escaped = true);
            let queues = self.let_handles_escape(term);
            holder.and_then(|holder| self.terms.key(holder)).into_iter().for_each(|key| self.add_holder(&queues, key));
        }
    }
}
