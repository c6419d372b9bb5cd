//! Command groups, copies and fills, and the events that they give.

use super::state::Group;
use crate::api::host::{self, Completion, Memory, Operation, Transfer, Unit};
use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Operand, Place, Value};
use crate::ir::host::{
    Action, Command, CommandId, Extent, Kind, Length, Mode, Object, QueueId, Reach, Source, Target, Touch, WaitSite,
};
use crate::ir::term::{Reason, Term};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Expr, ExprKind, Ident, Stmt, Variable};

/// What a launch is called on.
pub enum Launcher<'a> {
    Object(Operand<'a>),
    /// One of the free functions, which are given their queue or handler.
    Function(Option<QueueId>),
    /// A function of the project's that is out of sight.
    Wrapper,
}

impl<'a> Interpreter<'_, 'a> {
    pub fn add_command(&mut self, kind: Kind, queue: QueueId, name: Loc, whole: Loc) -> CommandId {
        self.side_calls.restart(self.spent);
        let host = &mut self.host.trace;
        let (in_order, after, touches) = (host.queues[queue.0].in_order, Vec::new(), Vec::new());
        host.commands.push(Command {
            kind,
            queue,
            in_order,
            whole,
            name,
            action: None,
            after,
            touches,
            ranges: None,
            kernel: None,
            length: None,
            is_opaque: false,
            exposed: Vec::new(),
            accumulates: Vec::new(),
            has_accessors: false,
            accessors: Vec::new(),
            wait_site: None,
        });
        CommandId(host.commands.len() - 1)
    }

    pub(super) fn command(&mut self, id: CommandId) -> &mut Command {
        &mut self.host.trace.commands[id.0]
    }

    pub fn submitted(&mut self, id: CommandId, event: Term) {
        self.emit(Action::Submit(id));
        self.host.trace.define_only(event, Object::Event(id));
    }

    pub fn depend(&mut self, id: CommandId, events: &[Arg<'a>]) {
        let events = self.terms_of(events);
        self.command(id).after.extend(events);
    }

    /// Runs a command group, on the queue that `receiver` is.
    pub fn submit(&mut self, receiver: &Operand<'a>, group: &Arg<'a>, name: Loc, loc: Loc) -> Term {
        let handler = self.terms.fresh(&[], loc);
        let queue = self.kernel.is_none().then(|| self.receiving_queue(receiver, true, loc)).flatten();
        let command = queue.map(|queue| self.add_command(Kind::Other, queue, name, loc));
        let opened = command.map(|command| Group { command, handler, may_block: false });
        let outer = std::mem::replace(&mut self.host.change().group, opened);
        self.call_value(group.operand.clone(), vec![Arg { operand: handler.into(), loc }], loc);
        let event = self.terms.fresh(&[], loc);
        match std::mem::replace(&mut self.host.change().group, outer) {
            Some(Group { command, may_block, .. }) => {
                self.command(command).is_opaque |= may_block;
                self.submitted(command, event);
                may_block.then(|| self.wait(Target::Command(command)));
            }
            None => self.unseen(Cause::NoBody("submit".into()), Vec::new(), Reach::Everything, loc),
        }
        event
    }

    /// The command group whose handler an operand is.
    pub fn group_of(&mut self, operand: &Operand<'a>, loc: Loc) -> Option<CommandId> {
        let group = self.host.now.group?;
        matches!(self.peek(operand, loc), Value::Scalar(term) if term == group.handler).then_some(group.command)
    }

    /// A method of the open command group's handler, or a function that is given that handler first.
    pub(super) fn handler_method(&mut self, id: CommandId, name: Ident, types: &[Value<'a>], args: &[Arg<'a>]) {
        match host::operation(&name.name, args.len()) {
            Some(Operation::DependsOn) => self.depend(id, args),
            Some(Operation::Require) => (self.command(id).has_accessors, self.command(id).is_opaque) = (true, true),
            Some(Operation::UpdateHost) => {
                self.host.note_unseen_buffer();
                self.wait(Target::Buffers);
            }
            Some(operation) => {
                self.operate(id, operation, types, args);
                self.command(id).action = Some(name.loc).filter(|_| operation != Operation::Barrier);
            }
            None => self.command(id).is_opaque = true,
        }
    }

    pub fn host_task(&mut self, id: CommandId, name: Loc, task: &Arg<'a>) {
        let command = self.command(id);
        (command.kind, command.action, command.is_opaque) = (Kind::HostTask, Some(name), true);
        let (task, outer) = (self.inspect(task), self.host.change().task.replace(id));
        let perhaps = (self.terms.fresh(&[], name), Reason::Branch, name);
        self.branch(perhaps, |this| this.call_with_unknowns(&task, name), |_| ());
        self.host.change().task = outer;
    }

    /// A method that submits a command to a queue. Says whether it is one.
    pub(super) fn queue_method(
        &mut self,
        receiver: &Operand<'a>,
        (name, types): (Ident, &[Value<'a>]),
        args: &[Arg<'a>],
        event: Term,
    ) -> bool {
        let loc = self.terms[event].loc;
        let Some(operation) = host::operation(&name.name, args.len()) else { return false };
        let moves_usm = matches!(operation, Operation::Transfer(_))
            && args.len() > 2
            && args[..2].iter().any(|arg| self.is_usm(arg));
        let is_likely =
            (moves_usm || !host::is_common_method(&name.name)) && !self.program.survey.has_method(name.name);
        let Some(queue) = self.receiving_queue(receiver, is_likely, loc) else { return false };
        let id = self.add_command(Kind::Other, queue, name.loc, loc);
        self.operate(id, operation, types, args);
        self.submitted(id, event);
        true
    }

    /// Gives a command its kind, its memory and the events that it follows.
    fn operate(&mut self, id: CommandId, operation: Operation, types: &[Value<'a>], args: &[Arg<'a>]) {
        let mut own = 0;
        match operation {
            Operation::Transfer(transfer) => {
                self.transfer(id, transfer, types, args);
                own = transfer.arguments;
            }
            Operation::Barrier => self.command(id).kind = Kind::Barrier,
            Operation::Free => {
                self.add_touch(id, &args[0], Extent::Whole, Mode::Free);
                own = 1;
            }
            Operation::Hint => own = 2,
            _ => self.command(id).is_opaque = true,
        }
        self.depend(id, args.get(own..).unwrap_or_default());
    }

    /// A copy or a fill by one of dpct's or syclcompat's functions.
    pub(super) fn library_transfer(
        &mut self,
        (mut transfer, completion): (Transfer, Completion),
        (name, types): (Ident, &[Value<'a>]),
        args: &[Arg<'a>],
        result: Term,
    ) {
        let named = self.queue_among(args);
        // A further argument that is no enumerator may be the queue.
        let is_enumerator =
            |arg: &Arg<'a>| matches!(self.inspect(arg), Value::Scalar(term) if self.terms.unseen_name(term).is_some());
        let has_no_more =
            args.iter().skip(3).map(is_enumerator).filter(|is| !is).count() == usize::from(named.is_some());
        let queue = match named {
            Some(queue) => queue,
            None if has_no_more => self.default_queue(true),
            None => self.add_queue(None, Source::Unknown, None),
        };
        let id = self.add_command(Kind::Other, queue, name.loc, self.terms[result].loc);
        // syclcompat's `memcpy<T>` counts elements.
        if transfer.source.is_some() && !types.is_empty() {
            transfer.unit = Some(Unit::Elements);
        }
        // The forms with pitches and device ids have more arguments.
        if has_no_more || args.len() == 4 {
            self.transfer(id, transfer, types, args);
        } else {
            self.command(id).is_opaque = true;
        }
        self.emit(Action::Submit(id));
        match completion {
            Completion::Blocks => self.wait_at(Target::Command(id), name.loc),
            Completion::GivesEvent => self.host.trace.define_only(result, Object::Event(id)),
            Completion::GivesNothing => {}
        }
    }

    /// Gives a command the memory that a copy or a fill touches.
    fn transfer(&mut self, id: CommandId, transfer: Transfer, types: &[Value<'a>], args: &[Arg<'a>]) {
        let (Some(target), true) = (args.get(transfer.target), args.len() > 1) else {
            self.command(id).is_opaque = true;
            return;
        };
        self.command(id).kind = if transfer.source.is_some() { Kind::Copy } else { Kind::Fill };
        // The pointers and the length may themselves be read from memory.
        self.read_args(args.iter().take(3));
        let length = transfer.unit.and_then(|unit| self.length_of(unit, types, args));
        let extent = length.map_or(Extent::One, |length| {
            if length.counts_bytes { Extent::Bytes(length.count) } else { Extent::Elements(length.count) }
        });
        self.command(id).length = length;
        transfer.source.into_iter().for_each(|source| self.add_touch(id, &args[source], extent, Mode::Read));
        self.add_touch(id, target, extent, Mode::Write);
    }

    fn length_of(&mut self, unit: Unit, types: &[Value<'a>], args: &[Arg<'a>]) -> Option<Length> {
        let loc = args.get(2)?.loc;
        let Value::Scalar(count) = self.inspect(&args[2]) else { return None };
        let size = match (unit, types) {
            (Unit::Bytes, _) => Some(1),
            (Unit::Words(bytes), _) => Some(bytes.into()),
            (_, [_, ..]) => self.element_size(types),
            (Unit::Elements, []) => self.pointee_size(&args[0]),
            (Unit::Patterns, []) => self.value_size(&args[1]),
        };
        Some(Length { count, counts_bytes: unit == Unit::Bytes, unit: size, loc })
    }

    pub fn add_touch(&mut self, id: CommandId, pointer: &Arg<'a>, extent: Extent, mode: Mode) {
        if let Some(address) = self.address_in(pointer).filter(|&address| self.lend(address).is_some()) {
            let touch = Touch { address, extent, mode, loc: pointer.loc, path: self.path };
            self.command(id).touches.push(touch);
        } else if mode != Mode::Read {
            self.command(id).is_opaque = true;
        }
    }

    pub fn is_usm(&mut self, pointer: &Arg<'a>) -> bool {
        matches!(
            self.address_in(pointer).and_then(|address| self.memory(address)),
            Some(Memory::Device | Memory::Shared)
        )
    }

    /// Evaluates an expression whose value is thrown away. If that is a new event, a wait can be added to it.
    pub fn discard(&mut self, expr: &'a Expr) {
        let earlier = self.host.trace.commands.len();
        if let (Operand::Value(value), ExprKind::Call(..)) = (self.operand(expr), &expr.kind) {
            self.note_wait_site(&value, earlier, WaitSite::Call(expr.loc));
        }
    }

    /// Declares a variable that has a statement to itself.
    pub fn declare_alone(&mut self, stmt: &'a Stmt, variable: &'a Variable) {
        let (earlier, name): (usize, Symbol) = (self.host.trace.commands.len(), variable.name.name);
        self.declare(variable);
        if self.host.trace.commands.len() > earlier
            && let Some(Operand::Place(Place::Private(place))) = self.context.env.get(name).cloned()
        {
            let value = self.read(&place, stmt.loc);
            self.note_wait_site(&value, earlier, WaitSite::Declaration(stmt.loc, name));
        }
    }

    fn note_wait_site(&mut self, value: &Value<'a>, earlier_commands: usize, site: WaitSite) {
        if self.host.trace.commands.len() > earlier_commands
            && let &Value::Scalar(event) = value
            && let Some(Object::Event(id)) = self.object(event)
            && id.0 >= earlier_commands
        {
            self.command(id).wait_site = Some(site);
        }
    }
}
