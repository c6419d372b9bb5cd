//! What the functions, constructors and methods that the project does not define do on the host.

use super::queues::{class_of, held_class};
use crate::api::host::{self, Class, Function, Memory, Method, Owner};
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Handle, Operand, Shape, Ty, Value};
use crate::inventory;
use crate::ir::host::{Context, Extent, Kind, Mode, Object, Source, Target};
use crate::ir::term::Term;
use crate::sema::External;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::Ident;

impl<'a> Interpreter<'_, 'a> {
    /// `written` is where the function's name stands.
    pub fn host_function(
        &mut self,
        name: &External,
        written: Loc,
        types: &[Value<'a>],
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Operand<'a> {
        let (last, is_sycl) = (name.last(), inventory::is_sycl(name));
        let ident = Ident { name: last, loc: written };
        let owner = match host::owner(
            name.path.split_last().and_then(|(_, outer)| outer.first()).map(|outer| outer.as_str()),
        ) {
            // `property::queue::in_order`, where SYCL's namespace is open.
            Owner::Other if is_sycl && name.path[0] == "property" => Owner::Standard,
            owner => owner,
        };
        let function = host::function(owner, &last, args.len(), !types.is_empty());
        match (function, args) {
            (Some(Function::Allocate(allocation)), _) => {
                self.read_args(args);
                let element = if let [Value::Type(element)] = types { element.clone() } else { Ty::Void };
                let pointer = self.terms.fresh(&[], loc);
                let pointer = self.typed(pointer, &element.pointer());
                self.allocate_memory(allocation, types, args, pointer);
                return pointer.into();
            }
            (Some(Function::Start), [container]) if let Some(start) = self.start_of(&container.operand, loc) => {
                return start.into();
            }
            (Some(Function::Exchange), [Arg { operand: Operand::Place(place), .. }, new]) if name.path[0] == "std" => {
                let (old, new) = (self.load(Operand::Place(place.clone()), loc), self.arg_value(new));
                self.write(place, new, loc);
                return old.into();
            }
            _ => {}
        }
        let model = |this: &mut Self, result: Term| {
            let is_standard = owner == Owner::Standard;
            if this.library_routine(name, ident, args, result)
                || is_standard && is_sycl && this.enqueue_function((ident, types), args, result)
                || function.is_some_and(|function| this.known_function(function, (ident, types), args, result))
                || owner != Owner::Other && this.note_object(last, types, args, result)
            {
                return true;
            }
            let effect = host::effect(&last, args.len()).filter(|_| is_standard);
            let is_known = effect.is_some()
                || is_standard && name.path.len() > 1
                || owner != Owner::Other && host::never_waits(&last);
            if !is_known {
                return name.path.len() == 1 && this.note_undeclared(last, args, loc);
            }
            this.read_args(args.iter().filter(|_| !is_sycl && !host::only_takes_address(&last)));
            effect.iter().for_each(|effect| this.note_effect(effect, args, loc));
            host::parses_number(&last).then(|| this.host.trace.add_input(&this.terms, result, true));
            let given = this.terms_of(args);
            this.hand_to_library(last, given, loc);
            true
        };
        self.host_call_to(Some(last), types.is_empty(), args, loc, model).into()
    }

    /// DPC++ and `sycl::khr` also have the commands as functions, which take a queue or a handler and give no event.
    fn enqueue_function(&mut self, (name, types): (Ident, &[Value<'a>]), args: &[Arg<'a>], result: Term) -> bool {
        let loc = self.terms[result].loc;
        let Some((on, rest)) = args.split_first().filter(|(_, rest)| host::operation(&name.name, rest.len()).is_some())
        else {
            return false;
        };
        if let Some(command) = self.group_of(&on.operand, loc) {
            self.handler_method(command, name, types, rest);
            return true;
        }
        let event = self.terms.fresh(&[], loc);
        self.queue_among(&args[..1]).is_some() && self.queue_method(&on.operand, (name, types), rest, event)
    }

    fn note_effect(&mut self, effect: &host::Effect, args: &[Arg<'a>], loc: Loc) {
        let bytes = effect.bytes.and_then(|position| self.number_in(&args[position]));
        for (positions, mode) in [(effect.reads, Mode::Read), (effect.writes, Mode::Write)] {
            for arg in positions.iter().filter_map(|&position| args.get(position)) {
                self.use_behind(arg, bytes.map_or(Extent::One, Extent::Bytes), mode, loc);
            }
        }
    }

    pub(super) fn use_behind(&mut self, pointer: &Arg<'a>, extent: Extent, mode: Mode, loc: Loc) {
        if let Some(address) = self.address_in(pointer) {
            self.note_use(address, extent, mode, loc);
        }
    }

    /// Says whether that is all that the call does.
    fn known_function(
        &mut self,
        function: Function,
        (name, types): (Ident, &[Value<'a>]),
        args: &[Arg<'a>],
        result: Term,
    ) -> bool {
        let loc = self.terms[result].loc;
        match function {
            Function::Free { is_usm } => self.free_memory(args, is_usm, loc),
            Function::WaitAndFree => {
                self.wait_at(Target::Library, loc);
                self.wait_for(&args[1..], loc);
                self.free_memory(args, true, loc);
            }
            Function::Wait if args.is_empty() => {
                let queue = self.default_queue(true);
                self.wait_at(Target::Queue(queue), loc);
            }
            Function::Wait => self.wait_for(args, loc),
            Function::RecordEvent => self.record_event(name, args, result),
            Function::Queue(which) => {
                let queue = self.library_queue(which, args, Some(loc));
                self.host.trace.define_only(result, Object::Queue(queue));
            }
            Function::SetDefaultQueue => self.replace_default_queue(args),
            Function::Transfer { transfer, completion } => {
                self.library_transfer((transfer, completion), (name, types), args, result)
            }
            Function::Reduction => self.note_reduction(args, result),
            Function::PointerKind => self.host.trace.placement_queries.extend(self.terms.key(result).zip(Some(None))),
            // Host code that uses atomics means to run beside its kernels.
            Function::Atomic => self.wait(Target::Everything),
            Function::Allocate(_) | Function::Start | Function::Exchange => return false,
        }
        true
    }

    fn wait_for(&mut self, handles: &[Arg<'a>], loc: Loc) {
        self.terms_of(handles).into_iter().for_each(|handle| self.wait_at(Target::Handle(handle), loc));
    }

    /// dpct's `sync_barrier(event, queue)`.
    fn record_event(&mut self, name: Ident, args: &[Arg<'a>], event: Term) {
        let (default, loc) = (self.default_queue(true), self.terms[event].loc);
        let queue = args.get(1).map_or(Some(default), |queue| self.receiving_queue(&queue.operand, true, loc));
        if queue.is_none_or(|queue| self.host.trace.may_be_one_queue(queue, default)) {
            self.wait(Target::Library);
        }
        let id = self.add_command(Kind::Barrier, queue.unwrap_or(default), name.loc, loc);
        self.submitted(id, event);
        let pointer = self.inspect(&args[0]);
        if let Operand::Place(place) = self.deref(pointer, loc) {
            self.muted(|this| this.write(&place, Value::Scalar(event), loc));
        }
    }

    fn note_reduction(&mut self, args: &[Arg<'a>], result: Term) {
        let loc = self.terms[result].loc;
        // Properties come after the operator, and one of them drops the first value.
        let accumulates =
            matches!(self.inspect(&args[args.len() - 1]), Value::Handle(Handle::Operator(_)) | Value::Closure(_));
        let address = if args.get(1).is_some_and(|handler| self.group_of(&handler.operand, loc).is_some()) {
            self.note_accessor(&[], &args[..2], false, result);
            self.container_in(&args[0].operand, loc).map(|(buffer, ..)| buffer)
        } else {
            self.address_in(&args[0])
        };
        let object = address
            .filter(|&address| self.lend(address).is_some())
            .map_or(Object::OtherEvent, |address| Object::Reduction(address, accumulates));
        self.host.trace.define_only(result, object);
    }

    /// An object of a class that the project does not define.
    pub fn host_object(&mut self, name: Symbol, template_args: &[Value<'a>], args: &[Arg<'a>], loc: Loc) -> Term {
        let given = self.terms_of(args);
        let made = self.muted(|this| this.unseen_result(None, args, loc));
        let object = self.terms.fresh(&[made], loc);
        if !self.note_object(name, template_args, args, object) && self.hand_to_object(name, given, object) {
            self.define(object, Object::Foreign);
        }
        object
    }

    /// Says what a library's constructor makes, if that is known.
    fn note_object(&mut self, name: Symbol, template_args: &[Value<'a>], args: &[Arg<'a>], made: Term) -> bool {
        let (Some(class), loc) = (host::class(&name), self.terms[made].loc) else { return false };
        let object = match class {
            Class::Queue => Object::Queue(self.make_queue(args, Source::Made, loc)),
            Class::SmartPointer { makes: true, .. } if held_class(template_args) == Some(Class::Queue) => {
                Object::Queue(self.make_queue(args, Source::Made, loc))
            }
            Class::Event if args.is_empty() => Object::OtherEvent,
            Class::Context => {
                // An argument of no known type may be a context to copy.
                let first = args.first().map(|first| self.inspect(first));
                let is_new = args.len() != 1 || first.is_some_and(|first| self.asks_for_order(&first).is_some());
                let made = if is_new { Context::Own(loc) } else { Context::Unknown };
                Object::Context(self.context_among(args).unwrap_or(made))
            }
            Class::QueueSetting { in_order } => Object::Properties { in_order },
            Class::NoInit => Object::NoInit,
            Class::PropertyList => {
                let properties: Vec<Value> = args.iter().map(|arg| self.inspect(arg)).collect();
                let list = Value::record(Shape::Plain, properties);
                let other = if self.modes_in(&list).is_empty() { Object::Unknown } else { Object::NoInit };
                self.asks_for_order(&list).map_or(other, |in_order| Object::Properties { in_order })
            }
            Class::Accessor | Class::HostAccessor => {
                self.note_accessor(template_args, args, class == Class::HostAccessor, made);
                return true;
            }
            Class::Output => return true,
            _ => return self.note_container(class, template_args, args, made),
        };
        self.host.trace.define_only(made, object);
        true
    }

    /// A method of an object whose class is out of sight. `args` start with the object.
    pub fn host_method(&mut self, name: Ident, types: &[Value<'a>], args: &[Arg<'a>], loc: Loc) -> Term {
        self.host_call_to(Some(name.name), true, args, loc, |this, result| {
            this.note_method((name, types), args, result)
        })
    }

    /// Says whether a method's effect is known.
    fn note_method(&mut self, (name, types): (Ident, &[Value<'a>]), all: &[Arg<'a>], result: Term) -> bool {
        let loc = self.terms[result].loc;
        let (object, args) = all.split_first().expect("a method has an object");
        if let Some(command) = self.group_of(&object.operand, loc) {
            self.handler_method(command, name, types, args);
            return true;
        }
        let held = self.number_in(object);
        let asked = if let [Value::Type(Ty::Library(asked, _))] = types { Some(asked.as_str()) } else { None };
        let (method, known) = (host::method(&name.name, asked), held.and_then(|term| self.object(term)));
        let is_file = class_of(&self.type_of(object)) == Some(Class::File);
        let made = match (method, known) {
            (Some(Method::Query), _) => return true,
            // Any other question to an event may be one about its status.
            (Some(Method::Wait), _) | (_, Some(Object::Event(_))) => {
                match held {
                    Some(handle) if args.is_empty() => self.wait_at(Target::Handle(handle), loc),
                    Some(_) => self.wait_for(args, loc),
                    None => self.wait(Target::Everything),
                }
                return true;
            }
            (Some(Method::WaitForLibrary), _) => {
                self.wait_at(Target::Library, loc);
                return true;
            }
            (Some(Method::Access | Method::HostAccess), _) => {
                self.note_accessor(types, all, true, result);
                return true;
            }
            _ if is_file => {
                if let (Some(Method::Read | Method::Write), [data, _]) = (method, args) {
                    self.use_behind(
                        data,
                        Extent::One,
                        if method == Some(Method::Read) { Mode::Write } else { Mode::Read },
                        loc,
                    );
                }
                return true;
            }
            (Some(Method::DeviceKind(answer)), _) => {
                self.host.trace.placement_queries.extend(self.terms.key(result).zip(Some(Some(answer.into()))));
                return true;
            }
            (Some(Method::Address), Some(variable @ Object::Pointer(region)))
                if self.region_mut(region).memory == Memory::Device =>
            {
                variable
            }
            (Some(Method::Reset), _)
                if let (Operand::Place(owner), [new], Some(_)) = (&object.operand, args, self.queue_among(args)) =>
            {
                let queue = self.arg_value(new);
                self.write(owner, queue, loc);
                return true;
            }
            (Some(Method::OwnQueue), Some(queue @ Object::Queue(_))) => queue,
            (Some(Method::Context), _) => Object::Context(self.context_among(&all[..1]).unwrap_or(Context::Unknown)),
            _ if self.queue_method(&object.operand, (name, types), args, result) => return true,
            _ if self.program.survey.has_method(name.name) && !host::only_asks(&name.name) => return false,
            (Some(Method::Queue(which)), _) => Object::Queue(self.library_queue(which, args, Some(loc))),
            (Some(Method::Element), Some(device @ Object::Properties { .. })) => device,
            (Some(Method::QueueSetting), _) => Object::Properties { in_order: false },
            _ => return host::only_asks(&name.name),
        };
        self.host.trace.define_only(result, made);
        true
    }

    /// Says what an unknown must be, to have a declared type.
    pub fn note_type(&mut self, term: Term, ty: &Ty<'a>) {
        let Some(key) = self.terms.key(term) else { return };
        let is_given = self.host.trace.is_input(key);
        match (ty, self.object(term)) {
            (Ty::Bool, _) if is_given => drop(self.host.trace.flags.insert(key)),
            (Ty::Pointer { target, .. }, None) if class_of(target) == Some(Class::Queue) => _ = self.adopt_queue(term),
            (Ty::Pointer { target, .. }, _) if let (Ty::Class(class), true) = (&**target, is_given) => {
                self.host.pointed_classes.insert(key, class.clone());
            }
            (Ty::Library(name, template_args), None) => match host::class(name) {
                Some(Class::Queue | Class::QueuePointer) => _ = self.adopt_queue(term),
                Some(Class::Event) if is_given => self.define(term, Object::OtherEvent),
                Some(Class::DeviceVariable) => {
                    let region = self.add_region(Memory::Device, term, self.terms[term].loc);
                    self.define(term, Object::Pointer(region));
                }
                Some(Class::Context) => self.define(term, Object::Context(Context::Unknown)),
                Some(Class::QueueSetting { in_order }) => self.define(term, Object::Properties { in_order }),
                Some(class) => self.adopt_container(term, class, template_args),
                None => {}
            },
            _ => {}
        }
    }
}
