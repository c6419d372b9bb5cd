//! The host trace: what host code does to memory, and what it shows to code out of sight.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::api::host::Memory;
use crate::coverage::Ledger;
use crate::exec::Interpreter;
use crate::exec::value::{Arg, CellId, ClassType, Key, Operand, Place, Private, Ty, Value};
use crate::ir::host::Host;
use crate::ir::host::{Action, CommandId, Event, Extent, Mode, Object, QueueId, Region, RegionId, Target, Touch};
use crate::ir::term::{Deps, Op, PathId, Term, fingerprint};
use crate::sema::prelude::*;
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;

#[derive(Default)]
pub struct HostState<'a> {
    pub(super) trace: Host,
    /// Positive while the interpreter reads values for its own ends, and not because the program does.
    muted: u32,
    /// Shared with the checkpoints of the loops that are being run, until it changes.
    pub(super) now: Rc<Moment>,
    /// The default queues of dpct and its kin, out of order and in order.
    pub(super) default_queues: [Option<QueueId>; 2],
    pub(super) deleters: FxHashMap<RegionId, Value<'a>>,
    /// The smart pointers to objects of the project's classes, with those objects.
    pub(super) owners: FxHashMap<CellId, CellId>,
    /// The members and globals whose settings were looked at, and whether one is being looked at now.
    pub(super) settled: FxHashSet<u64>,
    pub(super) is_settling: bool,
    /// The classes of the objects to which the root is given pointers.
    pub(super) pointed_classes: FxHashMap<u64, Rc<ClassType<'a>>>,
    /// The range that each buffer is made with.
    pub(super) buffer_ranges: FxHashMap<RegionId, Value<'a>>,
    /// The host's variables to which a kernel may be handed a pointer.
    pointed: FxHashSet<CellId>,
    /// What addresses in device memory point to.
    pub(super) pointees: FxHashMap<Term, Ty<'a>>,
    /// The start of each variable whose address a command was given.
    variables: FxHashMap<CellId, Term>,
}

/// What holds at one point of the program. The other tables say what terms and variables stand for, and so
/// outlive a dry run, as those do.
#[derive(Clone, Default)]
pub(super) struct Moment {
    /// The command group that is being run, and the host task.
    pub group: Option<Group>,
    pub task: Option<CommandId>,
    /// The variables in scope, and the temporaries of the statements that are being run.
    pub scope: Vec<CellId>,
    pub temporaries: Vec<Temporary>,
    /// The regions that commands were given since the last wait.
    lent: FxHashSet<RegionId>,
    /// What the running kernel does to the host's variables.
    pub reached: Vec<(Private, Mode, Loc, PathId)>,
    /// What was last stored at an address, and on which path.
    stored: FxHashMap<(Option<RegionId>, u64), (Object, PathId)>,
}

/// The host's state before a pass over a loop that may be undone.
pub struct HostCheckpoint {
    now: Rc<Moment>,
    events: usize,
}

impl HostState<'_> {
    pub fn new(uses_system_memory: bool) -> Self {
        let mut state = HostState::default();
        state.trace.uses_system_memory = uses_system_memory;
        state
    }

    pub fn ledger(&self) -> &Ledger {
        &self.trace.ledger
    }

    pub fn into_trace(self) -> Host {
        self.trace
    }

    pub fn save(&self) -> HostCheckpoint {
        HostCheckpoint { now: Rc::clone(&self.now), events: self.trace.events.len() }
    }

    pub fn restore(&mut self, checkpoint: &HostCheckpoint) {
        self.now = Rc::clone(&checkpoint.now);
        self.trace.events.truncate(checkpoint.events);
    }

    pub fn is_muted(&self) -> bool {
        self.muted > 0
    }

    pub fn command_count(&self) -> usize {
        self.trace.commands.len()
    }

    /// The number of variables in scope, for `close_scope`.
    pub fn scope_size(&self) -> usize {
        self.now.scope.len()
    }

    /// The number of live temporaries, for `end_temporaries`.
    pub fn temporary_count(&self) -> usize {
        self.now.temporaries.len()
    }

    /// Notes a computed value to which a parameter is a reference. It ends with the caller's statement.
    pub fn add_bound_temporary(&mut self, cell: CellId) {
        self.change().temporaries.push(Temporary::Bound(cell));
    }

    /// Notes that the open command group uses a buffer whose end is out of sight.
    pub fn note_unseen_buffer(&mut self) {
        self.change().group.iter_mut().for_each(|group| group.may_block = true);
    }

    pub(super) fn change(&mut self) -> &mut Moment {
        Rc::make_mut(&mut self.now)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Temporary {
    Container(Term),
    /// A value to which a parameter is a reference.
    Bound(CellId),
}

#[derive(Clone, Copy)]
pub(super) struct Group {
    pub command: CommandId,
    pub handler: Term,
    /// It uses a buffer whose end is out of sight, and may come at once.
    pub may_block: bool,
}

impl<'a> Interpreter<'_, 'a> {
    pub fn emit(&mut self, action: Action) {
        if self.dry_runs > 0 || self.path == PathId::DEAD || self.on_device() || self.exhausted() {
            return;
        }
        let event = Event { action, path: self.path, call: self.current_call() };
        if self.host.now.task.is_none() && matches!(action, Action::Wait(Target::Handle(_) | Target::Everything)) {
            self.host.change().lent.clear();
        }
        let host = &mut self.host.trace;
        match (self.host.now.task.map(|task| &mut host.commands[task.0]), action) {
            (Some(task), Action::Use(touch)) => task.touches.push(touch),
            // A task that waits by itself may follow any command.
            (Some(task), Action::Wait(Target::Handle(_))) => task.after.push(self.terms.fresh(&[], task.name)),
            (Some(_), _) => {}
            (None, Action::Wait(target)) => {
                let repeats = |last: &Event| {
                    last.path == event.path && matches!(last.action, Action::Wait(same) if same == target)
                };
                host.events.extend((!host.events.last().is_some_and(repeats)).then_some(event));
            }
            (None, _) => host.events.push(event),
        }
    }

    pub fn wait(&mut self, target: Target) {
        self.emit(Action::Wait(target));
    }

    /// Marks the top or the end of a loop's body. These always pair up.
    pub fn mark_loop(&mut self, action: Action) {
        let events = &mut self.host.trace.events;
        match (action, events.last().map(|last| last.action)) {
            _ if self.kernel.is_some() => {}
            (Action::Leave(_), Some(Action::Enter(..))) => drop(events.pop()),
            _ => events.push(Event { action, path: self.path, call: None }),
        }
    }

    pub fn muted<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.host.muted += 1;
        let result = work(self);
        self.host.muted -= 1;
        result
    }

    /// Notes an unknown that the root's caller chooses.
    pub fn note_input(&mut self, term: Term, ty: &Ty<'a>) {
        self.host.trace.add_input(&self.terms, term, true);
        self.note_parameter(term, ty);
    }

    /// Notes that an unknown is a field or an element of another.
    pub fn note_part_of(&mut self, whole: Term, part: Term) {
        self.host.trace.add_part(&self.terms, whole, part);
    }

    pub fn note_sizeof(&mut self, size: Term) {
        self.host.trace.sizes.extend(self.kernel.is_none().then_some(size));
    }

    pub fn object(&self, term: Term) -> Option<Object> {
        self.host.trace.object(&self.terms, term)
    }

    pub fn define(&mut self, term: Term, object: Object) {
        self.host.trace.define(&self.terms, term, object);
    }

    pub fn region(&self, address: Term) -> Option<RegionId> {
        self.host.trace.region(&self.terms, address, None)
    }

    pub fn memory(&self, address: Term) -> Option<Memory> {
        self.region(address).map(|region| self.host.trace.regions[region.0].memory)
    }

    pub fn add_region(&mut self, memory: Memory, start: Term, origin: Loc) -> RegionId {
        let host = &mut self.host.trace;
        let born = if host.is_given(&self.terms, start) { PathId::ROOT } else { self.path };
        host.regions.push(Region {
            memory,
            start,
            origin,
            born,
            name: None,
            length: None,
            backing: None,
            events: None,
        });
        RegionId(host.regions.len() - 1)
    }

    /// The region of an address that a command is given. Memory that is new to the trace gets one.
    pub fn lend(&mut self, address: Term) -> Option<RegionId> {
        let start = self.host.trace.start(&self.terms, address, None)?;
        if matches!(self.object(start), None | Some(Object::Unknown)) {
            let region = self.add_region(Memory::Unknown, start, self.terms[start].loc);
            self.define(start, Object::Pointer(region));
        }
        let region = self.region(start)?;
        self.host.change().lent.insert(region);
        Some(region)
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
            let (name, born, memory) = (cell.name, cell.born, cell.memory);
            let length = if let Ty::Array(_, Some(length)) = cell.ty { Some(Extent::Elements(length)) } else { None };
            let id = self.add_region(memory, start, name.map_or(loc, |name| name.loc));
            let region = &mut self.host.trace.regions[id.0];
            (region.name, region.born, region.length) = (name.map(|name| name.name), born, length);
            self.define(start, Object::Pointer(id));
            self.host.variables.insert(place.cell, start);
        }
        let mut address = self.host.variables[&place.cell];
        for (position, &key) in place.keys.iter().enumerate() {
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

    /// Whether an argument is device memory, or memory that a command may still be using.
    pub fn is_in_flight(&mut self, arg: &Arg<'a>) -> bool {
        let start = match (self.peek(&arg.operand, arg.loc), &arg.operand) {
            (Value::Scalar(address), _) if self.region(address).is_some() => Some(address),
            (Value::Pointer(place), _) => self.host.variables.get(&place.cell).copied(),
            (_, Operand::Place(Place::Private(place))) => self.host.variables.get(&place.cell).copied(),
            _ => None,
        };
        let region = start.and_then(|start| self.region(start));
        region.is_some_and(|region| {
            self.host.now.lent.contains(&region) || self.host.trace.regions[region.0].memory == Memory::Device
        })
    }

    pub fn is_lent(&self, cell: CellId) -> bool {
        self.host.variables.contains_key(&cell)
    }

    pub fn note_use(&mut self, address: Term, extent: Extent, mode: Mode, loc: Loc) {
        if self.host.muted > 0 || self.dry_runs > 0 {
            return;
        }
        if self.host.now.task.is_some() {
            self.lend(address);
        }
        // In a loop, a command further down may yet be given the memory.
        let host = &self.host.trace;
        let may_matter = match self.memory(address) {
            Some(Memory::Device) => true,
            // A program that polls a volatile flag means to.
            _ if self.terms.depends(address, Deps::VOLATILE) => false,
            Some(_) => self.in_loop.is_some() || !host.commands.is_empty(),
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
        } else if self.host.muted == 0 && (self.is_lent(place.cell) || self.host.now.task.is_some()) {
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
        if !place.keys.is_empty() {
            self.note_carried(value);
        }
        if !place.keys.is_empty() || self.cells[place.cell.0].memory != Memory::Stack && !is_result {
            self.let_escape(value);
        }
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
        if let Some(&(object, path)) = self.host.now.stored.get(&(region, self.terms[address].fingerprint)) {
            self.host
                .trace
                .define_only(value, if self.terms.passes(self.path, path) { object } else { Object::Unknown });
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
        self.let_escape(value);
        let start = self.host.trace.start(&self.terms, address, None);
        if region.is_some() || start.is_some_and(|start| self.host.trace.is_given(&self.terms, start)) {
            let object = match if let &Value::Scalar(term) = value { self.object(term) } else { None } {
                Some(Object::Container { region, copies, .. }) => Object::Container { region, copies, owns: false },
                object => object.unwrap_or(Object::Unknown),
            };
            self.host.change().stored.insert((region, self.terms[address].fingerprint), (object, self.path));
        }
    }

    pub fn hold_events(&mut self, container: RegionId, values: &[Value<'a>]) {
        let events: Vec<Term> = values.iter().flat_map(|value| self.terms_in(value)).collect();
        self.host.trace.regions[container.0].events.iter_mut().for_each(|held| held.extend(&events));
    }

    /// Whether an address in device memory may be that of an array, which is not read by being named.
    fn may_be_array(&self, address: Term) -> bool {
        let is_field = matches!(self.terms[address].op, Op::Part(..));
        self.memory(address) == Some(Memory::Device)
            && self.pointee(address).map_or(is_field, |ty| matches!(ty, Ty::Array(..)))
    }

    pub fn pointee(&self, mut address: Term) -> Option<&Ty<'a>> {
        loop {
            match (self.host.pointees.get(&address), self.terms[address].op) {
                (None, Op::Part(..)) => return None,
                (None, _) => address = self.host.trace.pointer_in(&self.terms, address)?,
                (known, _) => return known,
            }
        }
    }

    /// Gives a field or a row in device memory its type.
    pub fn note_part(&mut self, (whole, part): (Term, Term), key: Option<Key>) {
        if let (Some(Key::Field(name)), false) = (key, self.on_device()) {
            self.note_pointed_member((whole, part), name);
        }
        let ty = match (self.pointee(whole).cloned(), key) {
            (Some(Ty::Class(class)), Some(Key::Field(name))) => self.member_type(&class, name),
            (Some(Ty::Array(element, _) | Ty::Pointer { target: element, .. }), None) => Ty::clone(&element),
            _ => return,
        };
        self.host.pointees.insert(part, ty);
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
