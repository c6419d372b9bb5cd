//! Containers, smart pointers and buffers: whose memory they hold, and what copies and moves do to that.

use std::rc::Rc;

use crate::api::host::{self, Memory};
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Key, Operand, Place, Record, Shape, Ty, Value};
use crate::ir::host::{Copies, Extent, Mode, Object, RegionId};
use crate::ir::term::{Op, Term};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::BinaryOp;

/// The memory of a standard class, by its name and template arguments, and how it is copied.
fn class_of(name: &str, template_args: &[Value]) -> Option<(Memory, Copies)> {
    let is_plain = matches!(
        template_args.first(),
        Some(Value::Type(Ty::Array(..) | Ty::Int { .. } | Ty::Float { .. } | Ty::Unknown))
    );
    // A second argument is an allocator or a deleter.
    let memory = if template_args.len() == 1 { Memory::Heap } else { Memory::Unknown };
    Some(match name {
        "vector" => (memory, Copies::Contents),
        "string" => (Memory::Heap, Copies::Contents),
        "buffer" => (Memory::Buffer, Copies::SameBuffer),
        "unique_ptr" | "make_unique" | "make_unique_for_overwrite" if is_plain => (memory, Copies::Never),
        "make_shared" if is_plain => (memory, Copies::SharedPointer),
        "shared_ptr" if is_plain => (Memory::Unknown, Copies::SharedPointer),
        _ => return None,
    })
}

impl<'a> Interpreter<'_, 'a> {
    fn add_container(&mut self, term: Term, memory: Memory, template_args: &[Value<'a>]) -> RegionId {
        let region = self.add_region(memory, term, self.terms[term].loc);
        let holds_events = matches!(template_args, [Value::Type(Ty::Library(held, _))] if *held == "event");
        self.host.trace.regions[region.0].events = holds_events.then(Vec::new);
        region
    }

    /// Takes an unknown for an object of a class that holds memory.
    pub fn adopt_container(&mut self, term: Term, class: &str, template_args: &[Value<'a>]) {
        let Some((memory, copies)) = class_of(class, template_args) else { return };
        let region = self.add_container(term, memory, template_args);
        if !self.host.trace.is_given(&self.terms, term) {
            self.host.trace.regions[region.0].events = None;
        }
        self.define(term, Object::Container { region, copies, owns: false });
    }

    /// Says whether a constructor is that of a class that holds memory.
    pub fn note_container(&mut self, class: &str, template_args: &[Value<'a>], args: &[Arg<'a>], made: Term) -> bool {
        let Some((memory, copies)) = class_of(class, template_args) else { return false };
        let loc = self.terms[made].loc;
        if let [only] = args
            && self.container_in(&only.operand, loc).is_some_and(|(.., other)| other == copies)
        {
            let copy = self.arg_term(only);
            self.host.trace.define_only(made, self.object(copy).unwrap_or(Object::Unknown));
            return true;
        }
        let values: Vec<Value> = args.iter().map(|arg| self.inspect(arg)).collect();
        let first = args.first().and_then(|first| self.address_in(first));
        let mut owns = true;
        let region = match (copies, first) {
            (Copies::Never | Copies::SharedPointer, Some(pointer)) if class.ends_with("_ptr") => {
                let Some(region) = self.lend(pointer) else { return true };
                let deleter = match (values.get(1), template_args.get(1)) {
                    (None, Some(Value::Type(class @ Ty::Class(_)))) => Some(self.construct(class, Vec::new(), loc)),
                    (given, declared) => given.or(declared).cloned(),
                };
                owns = deleter.clone().is_none_or(|deleter| self.entry_of(&deleter.into(), None, loc).is_some());
                self.host.deleters.extend(deleter.map(|deleter| (region, deleter)));
                region
            }
            _ => self.add_container(made, memory, template_args),
        };
        match (copies, first) {
            (Copies::SameBuffer, Some(data)) => {
                // Iterators are only read from, and a property may keep the data where it is.
                let is_container = self.container_in(&args[0].operand, loc).is_some();
                let is_range = |value: &Value<'a>| !matches!(value, &Value::Scalar(end) if self.region(end).is_some());
                if values.len() == 2 - usize::from(is_container) && values[1..].iter().all(is_range) {
                    self.host.trace.regions[region.0].backing = self.lend(data);
                }
            }
            (Copies::Contents, Some(start)) if self.region(start).is_some() => {
                self.note_use(start, Extent::One, Mode::Read, loc)
            }
            (_, Some(length)) if !class.ends_with("_ptr") => {
                self.host.trace.regions[region.0].length = Some(Extent::Elements(length))
            }
            _ => {}
        }
        let range = values.iter().find(|value| matches!(value.shape(), Some(Shape::Range)));
        self.host
            .buffer_ranges
            .extend(range.filter(|_| copies == Copies::SameBuffer).map(|range| (region, range.clone())));
        self.keep(region, &values);
        self.host.trace.define_only(made, Object::Container { region, copies, owns });
        true
    }

    /// Puts values in a container.
    fn keep(&mut self, container: RegionId, values: &[Value<'a>]) {
        if self.host.trace.regions[container.0].events.is_some() {
            self.hold_events(container, values);
        } else if self.host.trace.regions[container.0].memory == Memory::Heap {
            let shown: Vec<Term> = values.iter().flat_map(|value| self.terms_in(value)).collect();
            self.show(&shown);
        }
    }

    /// The container that a number is, with its own term.
    fn container(&self, mut term: Term) -> Option<(Term, RegionId, Copies)> {
        while let Op::Carried { first: inner, .. } | Op::Exit(_, inner) | Op::Written { new: inner, .. } =
            self.terms[term].op
        {
            term = inner;
        }
        let object = matches!(self.terms[term].op, Op::Symbol(_)).then(|| self.object(term))??;
        if let Object::Container { region, copies, .. } = object { Some((term, region, copies)) } else { None }
    }

    /// The container that an operand is, with the term that stands for it here.
    pub fn container_in(&mut self, operand: &Operand<'a>, loc: Loc) -> Option<(Term, RegionId, Copies)> {
        let Value::Scalar(term) = self.inspect(&Arg { operand: operand.clone(), loc }) else { return None };
        self.container(term).map(|(_, region, copies)| (term, region, copies))
    }

    /// A term that equals `term` as a number, and can stand for another object.
    fn twin(&mut self, term: Term, object: Object, loc: Loc) -> Term {
        let twin = self.terms.twin(term, loc);
        self.host.trace.define_only(twin, object);
        twin
    }

    /// The pointer to the first element of a container.
    pub fn start_of(&mut self, container: &Operand<'a>, loc: Loc) -> Option<Term> {
        let (term, region, _) =
            self.container_in(container, loc).filter(|(.., copies)| *copies != Copies::SameBuffer)?;
        if matches!(self.terms[term].op, Op::Symbol(_)) {
            return Some(self.twin(term, Object::Pointer(region), loc));
        }
        let zero = self.terms.int(0, loc);
        Some(self.terms.binary(BinaryOp::Add, term, zero, loc))
    }

    pub fn container_method(
        &mut self,
        receiver: &Operand<'a>,
        name: Symbol,
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Option<Operand<'a>> {
        let (term, region, copies) = self.container_in(receiver, loc)?;
        let index = match (name.as_str(), args) {
            ("data" | "get" | "begin" | "cbegin" | "c_str", []) => {
                return self.start_of(receiver, loc).map(Operand::from);
            }
            ("release", []) => {
                self.disown(&Value::Scalar(term));
                return self.start_of(receiver, loc).map(Operand::from);
            }
            ("swap", [other]) => {
                self.exchange(&Arg { operand: receiver.clone(), loc }, other, loc);
                return Some(Value::Undefined.into());
            }
            ("get_access" | "get_host_access", _) => return None,
            ("get_range", []) if let Some(range) = self.host.buffer_ranges.get(&region) => {
                return Some(range.clone().into());
            }
            ("at", [index]) => self.arg_term(index),
            ("front", []) => self.terms.int(0, loc),
            ("back", []) if let Some(Extent::Elements(length)) = self.host.trace.regions[region.0].length => {
                let one = self.terms.int(1, loc);
                self.terms.binary(BinaryOp::Sub, length, one, loc)
            }
            ("back", []) => self.terms.symbol(name, &[term], loc),
            _ => {
                let all: Vec<Arg> =
                    std::iter::once(Arg { operand: receiver.clone(), loc }).chain(args.iter().cloned()).collect();
                let result = self.muted(|this| this.unseen_result(Some(name), &all, loc));
                self.change_container((receiver, term, region, copies), &name, args, result);
                return Some(result.into());
            }
        };
        Some(Operand::Place(Place::Memory(self.terms.binary(BinaryOp::Add, term, index, loc))))
    }

    fn change_container(
        &mut self,
        container: (&Operand<'a>, Term, RegionId, Copies),
        method: &str,
        args: &[Arg<'a>],
        result: Term,
    ) {
        let ((receiver, term, region, copies), loc) = (container, self.terms[result].loc);
        match method {
            "size" | "length" => {
                self.host.trace.define_only(result, Object::Size(region));
                self.host.trace.add_part(&self.terms, term, result);
            }
            "end" | "cend" => self.host.trace.define_only(result, Object::Pointer(region)),
            "reset" => {
                self.expire(&Value::Scalar(term), Mode::Free, loc);
                if let Operand::Place(Place::Private(place)) = receiver {
                    self.forget(place.clone(), &[], loc);
                }
            }
            "reserve" => self.host.trace.regions[region.0].length = None,
            _ if host::only_asks(method) => {}
            _ if copies == Copies::SameBuffer => {
                self.host.trace.regions[region.0].backing = None;
                self.show(&[term]);
            }
            _ => {
                // A vector that is made with its length has no room to spare.
                let moves = matches!(method, "push_back" | "emplace_back")
                    && self.host.trace.regions[region.0].length.is_some();
                if moves || matches!(method, "clear" | "resize" | "assign" | "shrink_to_fit") {
                    self.note_use(term, Extent::Whole, Mode::Write, loc);
                }
                if let ("assign", [from, _]) | ("insert", [_, from, _]) = (method, args) {
                    self.use_behind(from, Extent::One, Mode::Read, loc);
                }
                let values: Vec<Value> = args.iter().map(|arg| self.arg_value(arg)).collect();
                self.host.trace.regions[region.0].length = None;
                self.keep(region, &values[usize::from(method == "resize").min(values.len())..]);
            }
        }
    }

    /// Swaps two variables, with the memory that they hold.
    pub fn exchange(&mut self, a: &Arg<'a>, b: &Arg<'a>, loc: Loc) {
        self.muted(|this| {
            let (first, second) = (this.arg_value(a), this.arg_value(b));
            for (target, value) in [(a, second), (b, first)] {
                if let Operand::Place(place) = &target.operand {
                    this.write(place, value, loc);
                }
            }
        });
    }

    fn has_containers(&self, value: &Value<'a>) -> bool {
        match value {
            Value::Scalar(term) => self.container(*term).is_some(),
            Value::Record(record) => record
                .fields
                .iter()
                .any(|(key, field)| matches!(key, Key::Field(_) | Key::Index(0..4)) && self.has_containers(field)),
            _ => false,
        }
    }

    /// Replaces each container in a value. `change` is given its term as it stands, and its own.
    fn map_containers(
        &mut self,
        value: &Value<'a>,
        change: &mut dyn FnMut(&mut Self, Term, Term) -> Term,
    ) -> Value<'a> {
        match value {
            &Value::Scalar(term) if let Some((own, ..)) = self.container(term) => {
                Value::Scalar(change(self, term, own))
            }
            Value::Record(record) if self.has_containers(value) => {
                let fields =
                    record.fields.iter().map(|(key, field)| (*key, self.map_containers(field, change))).collect();
                Value::Record(Rc::new(Record { fields, shape: record.shape.clone(), rest: record.rest }))
            }
            other => other.clone(),
        }
    }

    /// A copy of a value, as the program makes by naming it.
    pub fn copy_of(&mut self, value: &Value<'a>, loc: Loc) -> Value<'a> {
        self.map_containers(value, &mut |this, term, own| {
            let Some(Object::Container { region, copies, .. }) = this.object(own) else { return term };
            match copies {
                Copies::Never => term,
                // Which copy is the last is not followed.
                Copies::SharedPointer => {
                    this.disown(&Value::Scalar(term));
                    term
                }
                Copies::SameBuffer => this.twin(term, Object::Container { region, copies, owns: false }, loc),
                Copies::Contents => {
                    this.note_use(term, Extent::Whole, Mode::Read, loc);
                    let (copy, original) = (this.terms.twin(term, loc), &this.host.trace.regions[region.0]);
                    let (memory, length, holds_events) = (original.memory, original.length, original.events.is_some());
                    let region = this.add_region(memory, copy, loc);
                    let made = &mut this.host.trace.regions[region.0];
                    (made.born, made.length, made.events) = (this.path, length, holds_events.then(|| vec![term]));
                    this.host.trace.define_only(copy, Object::Container { region, copies, owns: true });
                    copy
                }
            }
        })
    }

    /// The value for a new variable: a container that is known only by its type is copied into it.
    pub fn owned(&mut self, value: Value<'a>, loc: Loc) -> Value<'a> {
        let is_borrowed =
            |term| matches!(self.object(term), Some(Object::Container { copies: Copies::Contents, owns: false, .. }));
        if matches!(value, Value::Scalar(term) if is_borrowed(term)) { self.copy_of(&value, loc) } else { value }
    }

    /// What `std::move` or `return` makes of a variable: a value that takes over any memory that it holds.
    pub fn move_from(&mut self, source: Operand<'a>, loc: Loc) -> Operand<'a> {
        let (Operand::Place(Place::Private(place)), false) = (&source, self.on_device()) else { return source };
        self.cells[place.cell.0].is_copied = true;
        let value = self.read(place, loc);
        let mut take = |this: &mut Self, term: Term, own: Term| {
            let heir =
                this.object(own).filter(|_| term == own).map_or(term, |container| this.twin(term, container, loc));
            this.disown(&Value::Scalar(term));
            heir
        };
        if self.has_containers(&value) { self.map_containers(&value, &mut take).into() } else { source }
    }

    pub fn disown(&mut self, value: &Value<'a>) {
        self.map_containers(value, &mut |this, term, own| {
            if let Some(Object::Container { region, copies, owns: true }) = this.object(own) {
                this.host.trace.define_only(own, Object::Container { region, copies, owns: false });
            }
            term
        });
    }
}
