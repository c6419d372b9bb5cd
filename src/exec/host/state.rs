//! The state of host code, which only this folder sees, and the trace that it builds.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::queues::QueueArray;
use crate::api::host::{LibraryQueue, Memory};
use crate::coverage::Ledger;
use crate::exec::Interpreter;
use crate::exec::value::{CellId, ClassType, Private, Ty, Value};
use crate::ir::host::{Action, CommandId, Event, Host, Mode, Object, QueueId, RegionId, Target};
use crate::ir::term::{PathId, Term};
use crate::source::Loc;

#[derive(Default)]
pub struct HostState<'a> {
    pub(super) trace: Host,
    /// Positive while the interpreter reads values for its own ends, and not because the program does.
    muted: u32,
    /// Shared with the checkpoints of the loops that are being run, until it changes.
    pub(super) now: Rc<Moment>,
    pub(super) default_queues: FxHashMap<LibraryQueue, QueueId>,
    /// By a hash of the variable or the memory.
    pub(super) queue_arrays: FxHashMap<u64, QueueArray>,
    /// The containers whose elements are queues.
    pub(super) queue_containers: FxHashSet<RegionId>,
    /// The containers that had a known length, and then changed it.
    pub(super) resized: Vec<RegionId>,
    pub(super) deleters: FxHashMap<RegionId, Value<'a>>,
    /// The smart pointers to objects of the project's classes, with those objects.
    pub(super) owners: FxHashMap<CellId, CellId>,
    /// The members and globals whose settings were looked at, and whether one is being looked at now.
    pub(super) settled: FxHashSet<u64>,
    pub(super) is_settling: bool,
    /// The classes of the objects to which the root is given pointers.
    pub(super) pointed_classes: FxHashMap<u64, Rc<ClassType<'a>>>,
    /// The host's variables to which a kernel may be handed a pointer.
    pub(super) pointed: FxHashSet<CellId>,
    /// The start of each variable whose address a command was given.
    pub(super) variables: FxHashMap<CellId, Term>,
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
    pub lent: FxHashSet<RegionId>,
    /// The vectors that were made with no elements, and not changed since.
    pub empty: FxHashSet<RegionId>,
    /// What the running kernel does to the host's variables.
    pub reached: Vec<(Private, Mode, Loc, PathId)>,
    /// What was last stored at an address, and on which path.
    pub stored: FxHashMap<(Option<RegionId>, u64), (Object, PathId)>,
}

/// The host's state before a pass over a loop that may be undone.
pub struct HostCheckpoint {
    now: Rc<Moment>,
    events: usize,
    regions: usize,
    resized: usize,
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
        let (events, regions, resized) = (self.trace.events.len(), self.trace.regions.len(), self.resized.len());
        HostCheckpoint { now: Rc::clone(&self.now), events, regions, resized }
    }

    pub fn restore(&mut self, checkpoint: &HostCheckpoint) {
        self.now = Rc::clone(&checkpoint.now);
        self.trace.events.truncate(checkpoint.events);
    }

    /// Whether a loop's body changed the length of an older container, and so may have read a length that holds only
    /// in the first iteration.
    pub fn has_resized(&self, since: &HostCheckpoint) -> bool {
        self.resized[since.resized..].iter().any(|region| region.0 < since.regions)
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
        if self.host.now.task.is_none()
            && matches!(action, Action::Wait(Target::Handle(_) | Target::Library | Target::Everything, _))
        {
            self.host.change().lent.clear();
        }
        let host = &mut self.host.trace;
        match (self.host.now.task.map(|task| &mut host.commands[task.0]), action) {
            (Some(task), Action::Use(touch) | Action::Free(touch, _)) => task.touches.push(touch),
            // A task that waits by itself may follow any command.
            (Some(task), Action::Wait(Target::Handle(_), _)) => task.after.push(self.terms.fresh(&[], task.name)),
            (Some(_), _) => {}
            (None, Action::Wait(target, _)) => {
                let repeats = |last: &Event| {
                    last.path == event.path && matches!(last.action, Action::Wait(same, _) if same == target)
                };
                host.events.extend((!host.events.last().is_some_and(repeats)).then_some(event));
            }
            (None, _) => host.events.push(event),
        }
    }

    pub fn wait(&mut self, target: Target) {
        self.emit(Action::Wait(target, None));
    }

    /// A wait that the program writes at `loc`.
    pub(super) fn wait_at(&mut self, target: Target, loc: Loc) {
        self.emit(Action::Wait(target, Some(loc)));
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
}
