//! What host code reads and writes, and which of that a command may also be using.

use crate::api::host::Memory;
use crate::exec::Interpreter;
use crate::exec::types::is_vector;
use crate::exec::value::{Arg, CellId, Key, Operand, Place, Private, Ty, Value};
use crate::ir::host::{Action, Extent, Mode, Object, RegionId, Touch};
use crate::ir::term::{Deps, Op, Term, fingerprint};
use crate::sema::prelude::*;
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;

/// The key of an array of queues that is a whole region.
pub(super) fn region_key(region: RegionId) -> u64 {
    fingerprint(region)
}

impl<'a> Interpreter<'_, 'a> {
    /// The region of an address that a command is given.
    pub(super) fn lend(&mut self, address: Term) -> Option<RegionId> {
        let region = self.adopt_memory(address)?;
        self.host.change().lent.insert(region);
        Some(region)
    }

    /// The region of an address. Memory that is new to the trace gets one.
    pub(super) fn adopt_memory(&mut self, address: Term) -> Option<RegionId> {
        let start = self.host.trace.start(&self.terms, address, None)?;
        if matches!(self.object(start), None | Some(Object::Unknown)) {
            let region = self.add_region(Memory::Unknown, start, self.terms[start].loc);
            self.define(start, Object::Pointer(region));
        }
        self.region(start)
    }

    /// The value of an argument, which the program does not read by passing it.
    pub fn inspect(&mut self, arg: &Arg<'a>) -> Value<'a> {
        self.muted(|this| this.arg_value(arg))
    }

    /// The address that an argument holds.
    pub fn address_in(&mut self, arg: &Arg<'a>) -> Option<Term> {
        match self.inspect(arg) {
            Value::Scalar(address) => Some(address),
            Value::Pointer(place) => Some(self.variable_address(&place, arg.loc)),
            object => match self.as_pointer(&object, arg.loc)? {
                Value::Scalar(address) => Some(address),
                _ => None,
            },
        }
    }

    /// A variable's place, as an address in a region of its own.
    pub fn variable_address(&mut self, place: &Private, loc: Loc) -> Term {
        if !self.host.variables.contains_key(&place.cell) {
            let (start, cell) = (self.terms.fresh(&[], loc), &self.cells[place.cell.0]);
            let (name, born, memory, ty) = (cell.name, cell.born, cell.memory, cell.ty.clone());
            let id = self.add_region(memory, start, name.map_or(loc, |name| name.loc));
            let region = &mut self.host.trace.regions[id.0];
            (region.name, region.born) = (name.map(|name| name.name), born);
            self.size_as(id, &ty, loc);
            let pointer = if matches!(ty, Ty::Array(..)) || is_vector(&ty) { self.element(&ty) } else { ty }.pointer();
            let start = self.typed(start, &pointer);
            self.define(start, Object::Pointer(id));
            self.host.variables.insert(place.cell, start);
        }
        let mut address = self.host.variables[&place.cell];
        for (position, &key) in place.keys().iter().enumerate() {
            let index = match key {
                Key::Field(_) => {
                    address = self.terms.add(Op::Part(address, fingerprint(key)), loc);
                    continue;
                }
                Key::Index(index) => self.terms.int(index, loc),
                Key::Dynamic(index) => index,
            };
            let row = if position > 0 { self.terms.add(Op::Part(address, 0), loc) } else { address };
            address = self.terms.binary(BinaryOp::Add, row, index, loc);
        }
        address
    }

    /// Whether an argument, which holds `held`, is device memory or memory that a command may still be using.
    pub fn is_in_flight(&self, arg: &Arg<'a>, held: &Value<'a>) -> bool {
        self.region_behind(arg, held).is_some_and(|region| {
            self.host.now.lent.contains(&region) || self.host.trace.regions[region.0].memory == Memory::Device
        })
    }

    pub(super) fn is_lent_to_command(&mut self, arg: &Arg<'a>) -> bool {
        let held = self.peek(&arg.operand, arg.loc);
        self.region_behind(arg, &held).is_some_and(|region| self.host.now.lent.contains(&region))
    }

    /// The region that an argument points to or is, if the trace knows it.
    fn region_behind(&self, arg: &Arg<'a>, held: &Value<'a>) -> Option<RegionId> {
        let variable = match (held, &arg.operand) {
            (&Value::Scalar(address), _) if let Some(region) = self.region(address) => return Some(region),
            (Value::Pointer(place), _) | (_, Operand::Place(Place::Private(place))) => place.cell,
            _ => return None,
        };
        self.region(*self.host.variables.get(&variable)?)
    }

    pub fn is_lent(&self, cell: CellId) -> bool {
        self.host.variables.contains_key(&cell)
    }

    pub fn note_use(&mut self, address: Term, extent: Extent, mode: Mode, loc: Loc) {
        if self.host.is_muted() || self.dry_runs > 0 {
            return;
        }
        if self.host.now.task.is_some() {
            self.lend(address);
        }
        // In a loop, a command further down may yet be given the memory.
        let host = &self.host.trace;
        let may_matter = match self.memory(address) {
            Some(Memory::Device) => true,
            // Whoever fills it first matters to every later reader.
            Some(Memory::Shared) if host.commands.is_empty() => true,
            // A program that polls a volatile flag means to.
            _ if self.terms.depends(address, Deps::VOLATILE) => {
                self.region(address).into_iter().for_each(|region| self.region_mut(region).starts_blank = false);
                false
            }
            Some(_) => self.in_loop.is_some() || !host.commands.is_empty(),
            // A store through a pointer that is not traced may be what fills some shared memory.
            None if mode == Mode::Write
                && host.regions.iter().any(|it| it.starts_blank && it.memory == Memory::Shared) =>
            {
                true
            }
            None => {
                self.in_loop.is_some()
                    && host.start(&self.terms, address, None).is_some_and(|start| host.is_given(&self.terms, start))
            }
        };
        if may_matter {
            self.emit(Action::Use(Touch { address, extent, mode, loc, path: self.path }));
        }
    }

    /// Notes that the program reads or writes a variable.
    pub fn note_variable(&mut self, place: &Private, mode: Mode, loc: Loc) {
        if self.on_device() {
            if place.cell.0 < self.captured && self.dry_runs == 0 && self.host.pointed.contains(&place.cell) {
                self.host.change().reached.push((place.clone(), mode, loc, self.path));
            }
        } else if !self.host.is_muted() && (self.is_lent(place.cell) || self.host.now.task.is_some()) {
            let address = self.variable_address(place, loc);
            self.note_use(address, Extent::One, mode, loc);
        }
    }

    pub fn note_write(&mut self, place: &Private, value: &Value<'a>, loc: Loc) {
        self.note_variable(place, Mode::Write, loc);
        if self.on_device() {
            return;
        }
        let is_result = self.frames.last().is_some_and(|frame| frame.result == place.cell);
        if !place.keys().is_empty() {
            self.note_carried(value);
        }
        if !place.keys().is_empty() || self.cells[place.cell.0].memory != Memory::Stack && !is_result {
            self.let_escape(value, None);
        }
        self.note_element_write(place, value);
    }

    /// Notes a value that a lambda captures or an object holds, and so may take into a kernel.
    pub fn note_carried(&mut self, value: &Value<'a>) {
        if let Value::Pointer(target) = value
            && !self.on_device()
            && self.cells[target.cell.0].memory != Memory::Unknown
        {
            self.host.pointed.insert(target.cell);
        }
    }

    /// The unknown for what an address holds.
    pub fn loaded(&mut self, address: Term, loc: Loc) -> Term {
        self.terms.symbol("load", &[address], loc)
    }

    /// What the host reads from memory. A pointer, queue or event that it stored there keeps its meaning.
    pub fn host_load(&mut self, address: Term, loc: Loc) -> Term {
        let value = self.loaded(address, loc);
        if let Some(queue @ Object::Queue(_)) = self.object(address) {
            self.host.trace.define_only(value, queue);
            return value;
        }
        let Some(start) = self.host.trace.start(&self.terms, address, None) else { return value };
        let region = self.region(start);
        self.host.trace.add_origin(&self.terms, start, value);
        let stored = self.host.now.stored.get(&(region, self.terms[address].fingerprint)).copied();
        let is_sure = stored.is_some_and(|(_, path)| self.terms.passes(self.path, path));
        if !is_sure && self.load_queue(address, value) {
            return value;
        }
        if let Some((object, _)) = stored {
            self.host.trace.define_only(value, if is_sure { object } else { Object::Unknown });
        } else if let Some(events) = region.filter(|region| self.host.trace.regions[region.0].events.is_some()) {
            self.host.trace.define_only(value, Object::Pointer(events));
        } else if let Some(devices @ Object::Properties { .. }) = self.object(start) {
            self.host.trace.define_only(value, devices);
        } else if self.terms[address].in_loop.is_none() {
            self.host.trace.add_part(&self.terms, start, value);
        }
        if !self.may_be_array(address) {
            self.note_use(address, Extent::One, Mode::Read, loc);
        }
        value
    }

    pub fn host_store(&mut self, address: Term, value: &Value<'a>, loc: Loc) {
        self.note_use(address, Extent::One, Mode::Write, loc);
        let region = self.region(address);
        if let Some(events) = region.filter(|region| self.host.trace.regions[region.0].events.is_some()) {
            return self.hold_events(events, std::slice::from_ref(value));
        }
        let start = self.host.trace.start(&self.terms, address, None);
        self.let_escape(value, start);
        // One element of an array that the root is given says nothing of the others.
        let is_filled = self.terms[address].in_loop.is_some()
            || start.is_some_and(|start| !self.host.trace.is_given(&self.terms, start));
        if let Some(array) = self.array_key(address).filter(|_| is_filled && !self.host.trace.queues.is_empty()) {
            self.store_element(array, value);
        }
        if region.is_some() || start.is_some_and(|start| self.host.trace.is_given(&self.terms, start)) {
            let object = match if let &Value::Scalar(term) = value { self.object(term) } else { None } {
                Some(Object::Container { region, copies, .. }) => Object::Container { region, copies, owns: false },
                object => object.unwrap_or(Object::Unknown),
            };
            self.host.change().stored.insert((region, self.terms[address].fingerprint), (object, self.path));
        }
    }

    /// Tells apart the arrays in memory, and those that are members of one object.
    pub(super) fn array_key(&self, address: Term) -> Option<u64> {
        let host = &self.host.trace;
        let start = host.start(&self.terms, address, None)?;
        let whole = self.region(start).map_or(self.terms[start].fingerprint, region_key);
        Some(host.parts(&self.terms, address).fold(whole, |whole, (_, field)| fingerprint((whole, field))))
    }

    /// Says whether what is read at an address is one of the queues that were stored in its array.
    fn load_queue(&mut self, address: Term, value: Term) -> bool {
        let index = match self.terms[address].op {
            Op::Binary(BinaryOp::Add, start, index) if self.terms.key(start).is_some() => self.terms.integer(index),
            _ => None,
        };
        !self.host.queue_arrays.is_empty()
            && self.array_key(address).is_some_and(|array| self.load_element(array, index, value))
    }

    pub fn hold_events(&mut self, container: RegionId, values: &[Value<'a>]) {
        let events: Vec<Term> = values.iter().flat_map(|value| self.terms_in(value)).collect();
        self.host.trace.regions[container.0].events.iter_mut().for_each(|held| held.extend(&events));
    }

    /// Whether an address in device memory may be that of an array, which is not read by being named.
    fn may_be_array(&self, address: Term) -> bool {
        let is_field = matches!(self.terms[address].op, Op::Part(..));
        self.memory(address) == Some(Memory::Device)
            && matches!((self.type_at(address), is_field), (Ty::Array(..), _) | (Ty::Unknown, true))
    }

    /// Notes the address of a field or a row in memory.
    pub fn note_part(&mut self, (whole, part): (Term, Term), key: Option<Key>) {
        if let (Some(Key::Field(name)), false) = (key, self.on_device()) {
            self.note_pointed_member((whole, part), name);
        }
    }

    /// Notes that a function reads its arguments, as one that takes them by value does.
    pub fn read_args<'r>(&mut self, args: impl IntoIterator<Item = &'r Arg<'a>>)
    where
        'a: 'r,
    {
        for arg in args.into_iter().filter(|_| self.kernel.is_none()).collect::<Vec<_>>() {
            match &arg.operand {
                Operand::Place(Place::Memory(address)) => drop(self.host_load(*address, arg.loc)),
                Operand::Place(Place::Private(place)) if matches!(self.read(place, arg.loc), Value::Scalar(_)) => {
                    self.note_variable(place, Mode::Read, arg.loc);
                }
                _ => {}
            }
        }
    }
}
