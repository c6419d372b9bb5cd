//! What the functions, constructors and methods that the project does not define do on the host.

use crate::api::host::{self, Memory, Owner};
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Operand, Shape, Ty, Value};
use crate::inventory;
use crate::ir::host::{Copies, Extent, Mode, Object, Source, Target};
use crate::ir::term::Term;
use crate::sema::External;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::Ident;

impl<'a> Interpreter<'_, 'a> {
    pub fn host_function(
        &mut self,
        name: &External,
        written: Loc,
        template_args: &[Value<'a>],
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Operand<'a> {
        let last = name.last();
        if let ("begin" | "cbegin" | "data", [container]) = (last.as_str(), args)
            && let Some(start) = self.start_of(&container.operand, loc)
        {
            return start.into();
        }
        if let ("exchange", [Arg { operand: Operand::Place(place), .. }, new]) = (last.as_str(), args)
            && name.path[0] == "std"
        {
            let (old, new) = (self.load(Operand::Place(place.clone()), loc), self.arg_value(new));
            self.write(place, new, loc);
            return old.into();
        }
        let owner = match name.path[0].as_str() {
            "dpct" => Some(Owner::Dpct),
            "syclcompat" => Some(Owner::Syclcompat),
            "property" if inventory::is_sycl(name) => Some(Owner::Standard),
            first => (name.path.len() == 1 || first == "std" || first == "sycl").then_some(Owner::Standard),
        };
        let model = |this: &mut Self, result: Term| {
            let ident = Ident { name: last, loc: written };
            if this.library_routine(name, ident, args, result) {
                return true;
            }
            let Some(owner) = owner else { return false };
            // DPC++ also has the queue's methods as functions, which give no event.
            if let (Owner::Standard, [queue, rest @ ..], true) = (owner, args, inventory::is_sycl(name))
                && rest.len() == 3
                && this.queue_among(&args[..1]).is_some()
                && let event = this.terms.fresh(&[], loc)
                && this.queue_method(&queue.operand, ident, rest, event)
            {
                return true;
            }
            if last == "get_pointer_type" {
                this.host.trace.placement_queries.extend(this.terms.key(result).zip(Some(None)));
            }
            if this.note_allocation(owner, &last, template_args, args, result)
                || this.note_object(last, template_args, args, result)
                || this.queue_function(owner, ident, args, result)
            {
                return true;
            }
            let effect = host::effect(&last, args.len()).filter(|_| owner == Owner::Standard);
            let is_qualified = owner == Owner::Standard && name.path.len() > 1;
            if effect.is_none() && !is_qualified && !host::never_waits(&last) {
                this.note_stranger(name, args);
                return false;
            }
            this.read_args(args.iter().filter(|_| !inventory::is_sycl(name) && last != "addressof"));
            effect.iter().for_each(|effect| this.note_effect(effect, args, loc));
            host::parses_number(&last).then(|| this.host.trace.add_input(&this.terms, result, true));
            let shown = this.terms_of(args);
            this.show(&shown);
            true
        };
        self.host_call(Some(last).filter(|_| template_args.is_empty()), args, loc, model).into()
    }

    /// A function with no declaration may put another queue in a variable, and a macro may name any.
    fn note_stranger(&mut self, name: &External, args: &[Arg<'a>]) {
        for term in self.terms_of(args).into_iter().filter(|_| name.path.len() == 1) {
            if let Some(Object::Queue(queue)) = self.object(term) {
                self.host.trace.queues[queue.0].in_order = None;
            }
        }
        // Host code that uses atomics means to run beside its kernels.
        let is_atomic = name.last().starts_with("__sync_") || name.last().starts_with("__atomic_");
        if is_atomic || !name.last().chars().any(char::is_lowercase) {
            self.wait(Target::Everything);
        }
    }

    fn note_effect(&mut self, effect: &host::Effect, args: &[Arg<'a>], loc: Loc) {
        let extent = match effect.bytes.map(|position| self.inspect(&args[position])) {
            Some(Value::Scalar(bytes)) => Extent::Bytes(bytes),
            _ => Extent::One,
        };
        for (positions, mode) in [(effect.reads, Mode::Read), (effect.writes, Mode::Write)] {
            for arg in positions.iter().filter_map(|&position| args.get(position)) {
                self.use_behind(arg, extent, mode, loc);
            }
        }
    }

    pub fn use_behind(&mut self, pointer: &Arg<'a>, extent: Extent, mode: Mode, loc: Loc) {
        if let Some(address) = self.address_in(pointer) {
            self.note_use(address, extent, mode, loc);
        }
    }

    pub fn note_allocation(
        &mut self,
        owner: Owner,
        name: &str,
        template_args: &[Value<'a>],
        args: &[Arg<'a>],
        pointer: Term,
    ) -> bool {
        let Some((mut memory, size)) = host::allocation(owner, name, args.len()) else { return false };
        if memory == Memory::Unknown {
            let kinds: Vec<_> =
                self.terms_of(args).into_iter().filter_map(|term| self.terms.unseen_name(term)).collect();
            memory = if kinds.iter().any(|kind| *kind == "device") { Memory::Device } else { memory };
        }
        let region = self.add_region(memory, pointer, self.terms[pointer].loc);
        if let Some(Value::Scalar(length)) = args.get(size).map(|length| self.inspect(length)) {
            let counts = !template_args.is_empty() || name == "calloc";
            self.host.trace.regions[region.0].length =
                Some(if counts { Extent::Elements(length) } else { Extent::Bytes(length) });
        }
        if let ([Value::Type(element)], Memory::Device) = (template_args, memory) {
            self.host.pointees.insert(pointer, element.clone());
        }
        self.host.trace.define_only(pointer, Object::Pointer(region));
        true
    }

    /// The free functions that wait, free memory, or give or use one of dpct's queues.
    fn queue_function(&mut self, owner: Owner, name: Ident, args: &[Arg<'a>], result: Term) -> bool {
        let (function, loc) = (name.name.as_str(), self.terms[result].loc);
        match (function, args) {
            ("wait" | "wait_and_throw", [events]) => self
                .terms_of(std::slice::from_ref(events))
                .into_iter()
                .for_each(|handle| self.wait(Target::Handle(handle))),
            ("wait" | "wait_and_throw" | "dpct_free" | "wait_and_free" | "sync_barrier", _) => {
                self.wait(Target::Everything)
            }
            ("free" | "_mm_free" | "_aligned_free", [pointer, ..]) => {
                self.read_args([pointer]);
                self.use_behind(pointer, Extent::Whole, Mode::Free, loc);
            }
            ("reduction", [variable, rest @ ..]) => {
                let on_buffer =
                    rest.first().is_some_and(|handler| self.note_accessor(&variable.operand, &handler.operand, result));
                let address = if on_buffer {
                    self.container_in(&variable.operand, loc).map(|(buffer, ..)| buffer)
                } else {
                    self.address_in(variable)
                };
                let object = address
                    .filter(|&address| self.lend(address).is_some())
                    .map_or(Object::OtherEvent, Object::Reduction);
                self.host.trace.define_only(result, object);
            }
            _ if owner == Owner::Standard && !function.contains("dpct") => return false,
            _ if let Some(queue) = self.dpct_queue(function, loc) => {
                self.host.trace.define_only(result, Object::Queue(queue))
            }
            _ => {
                let method =
                    function.trim_start_matches("async_").trim_start_matches("dpct_").trim_end_matches("_async");
                if !matches!(method, "memcpy" | "memset" | "fill") {
                    return false;
                }
                let command = self.library_transfer(method, args, name.loc, loc);
                if function.ends_with("_async") {
                    self.host.trace.define_only(result, Object::Event(command));
                } else if !function.starts_with("async_") {
                    self.wait(Target::Command(command));
                }
            }
        }
        true
    }

    /// An object of a class that the project does not define.
    pub fn host_object(&mut self, name: Symbol, template_args: &[Value<'a>], args: &[Arg<'a>], loc: Loc) -> Term {
        let shown = self.terms_of(args);
        let made = self.muted(|this| this.unseen_result(None, args, loc));
        let object = self.terms.fresh(&[made], loc);
        if !self.note_object(name, template_args, args, object) && self.show(&shown) {
            self.define(object, Object::Foreign);
        }
        object
    }

    /// Says what a library's constructor makes, if that is known.
    fn note_object(&mut self, class: Symbol, template_args: &[Value<'a>], args: &[Arg<'a>], made: Term) -> bool {
        let loc = self.terms[made].loc;
        let holds_queue = matches!(template_args, [Value::Type(Ty::Library(held, _))] if *held == "queue");
        let object = match (class.as_str(), args) {
            ("queue", _) => Object::Queue(self.make_queue(args, Source::Made, loc)),
            ("make_shared" | "make_unique", _) if holds_queue => {
                Object::Queue(self.make_queue(args, Source::Made, loc))
            }
            ("event", []) => Object::OtherEvent,
            ("in_order", []) => Object::Properties { in_order: true },
            ("enable_profiling", []) => Object::Properties { in_order: false },
            ("property_list", _) => {
                let properties: Vec<Value> = args.iter().map(|arg| self.inspect(arg)).collect();
                let list = Value::record(Shape::Plain, properties);
                self.asks_for_order(&list).map_or(Object::Unknown, |in_order| Object::Properties { in_order })
            }
            ("accessor" | "host_accessor", [buffer, rest @ ..]) => {
                let on_device =
                    rest.first().is_some_and(|handler| self.note_accessor(&buffer.operand, &handler.operand, made));
                (!on_device).then(|| self.wait(Target::Buffers));
                return true;
            }
            ("stream", _) => return true,
            _ if host::is_queue_argument(&class) => Object::Properties { in_order: false },
            _ => return self.note_container(&class, template_args, args, made),
        };
        self.host.trace.define_only(made, object);
        true
    }

    /// An accessor for the open command group. Says whether `handler` is that group's.
    fn note_accessor(&mut self, buffer: &Operand<'a>, handler: &Operand<'a>, accessor: Term) -> bool {
        let loc = self.terms[accessor].loc;
        let Some(command) = self.group_of(handler, loc) else { return false };
        self.host.trace.commands[command.0].has_accessors = true;
        self.terms.held_by_host(accessor);
        match self.container_in(buffer, loc) {
            Some((_, region, Copies::SameBuffer)) => self.host.trace.define_only(accessor, Object::Pointer(region)),
            _ => self.host.note_unseen_buffer(),
        }
        true
    }

    /// Says whether a method's effect is known. `args` start with the object.
    pub fn note_method(&mut self, name: Ident, args: &[Arg<'a>], result: Term) -> bool {
        let (loc, method) = (self.terms[result].loc, name.name.as_str());
        let (object, args) = args.split_first().expect("a method has an object");
        if let Some(command) = self.group_of(&object.operand, loc) {
            self.handler_method(command, name, args);
            return true;
        }
        let held = if let Value::Scalar(term) = self.inspect(object) { Some(term) } else { None };
        let is_event = held.is_some_and(|term| matches!(self.object(term), Some(Object::Event(_))));
        match (method, held) {
            // Asking an event for its status or its times is a way to wait for it.
            (_, Some(handle)) if is_event || host::waits(method) => {
                let handles = if args.is_empty() { vec![handle] } else { self.terms_of(args) };
                handles.into_iter().for_each(|handle| self.wait(Target::Handle(handle)));
            }
            _ if host::waits(method) || method == "queues_wait_and_throw" => self.wait(Target::Everything),
            ("get_access" | "get_host_access", _) => {
                let on_device =
                    args.first().is_some_and(|handler| self.note_accessor(&object.operand, &handler.operand, result));
                (!on_device).then(|| self.wait(Target::Buffers));
            }
            _ if matches!(self.type_of(object), Ty::Library(class, _) if class.ends_with("stream") && class != "stream") => {
                if let ("read" | "write", [data, _]) = (method, args) {
                    self.use_behind(data, Extent::One, if method == "read" { Mode::Write } else { Mode::Read }, loc);
                }
            }
            ("is_cpu" | "is_gpu", _) => {
                let answer = Some(i64::from(method == "is_gpu"));
                self.host.trace.placement_queries.extend(self.terms.key(result).zip(Some(answer)));
            }
            ("init" | "get_ptr", Some(variable))
                if let Some(region) =
                    self.region(variable).filter(|_| self.memory(variable) == Some(Memory::Device)) =>
            {
                self.host.trace.define_only(result, Object::Pointer(region))
            }
            ("reset", _)
                if let (Operand::Place(owner), [new], Some(_)) = (&object.operand, args, self.queue_among(args)) =>
            {
                let queue = self.arg_value(new);
                self.write(owner, queue, loc);
            }
            _ if self.queue_method(&object.operand, name, args, result) => {}
            _ if self.program.survey.has_method(name.name) && !host::only_asks(method) => return false,
            _ if let Some(queue) = self.dpct_queue(method, loc) => {
                self.host.trace.define_only(result, Object::Queue(queue))
            }
            ("at" | "front" | "back", Some(devices))
                if let Some(device @ Object::Properties { .. }) = self.object(devices) =>
            {
                self.host.trace.define_only(result, device)
            }
            _ if host::is_queue_argument(method) => {
                self.host.trace.define_only(result, Object::Properties { in_order: false })
            }
            _ => return host::only_asks(method),
        }
        true
    }

    /// Says what an unknown must be, to have a declared type.
    pub fn note_type(&mut self, term: Term, ty: &Ty<'a>) {
        let Some(key) = self.terms.key(term) else { return };
        let is_given = self.host.trace.is_input(key);
        match (ty, self.object(term)) {
            (Ty::Bool, _) if is_given => drop(self.host.trace.flags.insert(key)),
            (Ty::Pointer { target, .. }, Some(_)) if self.memory(term) == Some(Memory::Device) => {
                let known = self.host.pointees.entry(term).or_insert(Ty::Unknown);
                if matches!(known, Ty::Unknown) {
                    *known = Ty::clone(target);
                }
            }
            (Ty::Pointer { target, .. }, None) if matches!(**target, Ty::Library(name, _) if name == "queue") => {
                self.adopt_queue(term);
            }
            (Ty::Pointer { target, .. }, _) if let (Ty::Class(class), true) = (&**target, is_given) => {
                self.host.pointed_classes.insert(key, class.clone());
            }
            (Ty::Library(name, template_args), None) => match name.as_str() {
                "queue" | "queue_ptr" => drop(self.adopt_queue(term)),
                "event" if is_given => self.define(term, Object::OtherEvent),
                _ if host::is_device_variable(name) => {
                    let region = self.add_region(Memory::Device, term, self.terms[term].loc);
                    self.define(term, Object::Pointer(region));
                }
                _ if host::is_queue_argument(name) => self.define(term, Object::Properties { in_order: false }),
                _ => self.adopt_container(term, name, template_args),
            },
            _ => {}
        }
    }
}
