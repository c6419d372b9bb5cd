//! Queues, and the commands and waits that host code puts on them.

use rustc_hash::FxHashMap;

use super::state::Group;
use crate::api::host::{self, Memory};
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Operand, Place, Shape, Ty, Value};
use crate::ir::host::{
    Action, Command, CommandId, Extent, Kind, Mode, Object, Queue, QueueId, Source, Target, Touch, WaitSite,
};
use crate::ir::term::{Op, Reason, Term};
use crate::limits::MOST_FOOTPRINT;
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
    pub fn add_queue(&mut self, in_order: Option<bool>, source: Source, origin: Option<Loc>) -> QueueId {
        let queues = &mut self.host.trace.queues;
        queues.push(Queue { in_order, source, origin, has_escaped: source != Source::Made });
        QueueId(queues.len() - 1)
    }

    /// Takes an unknown for a queue.
    pub fn adopt_queue(&mut self, term: Term) -> QueueId {
        let source = if self.host.trace.is_given(&self.terms, term) { Source::Given } else { Source::Unknown };
        let queue = self.add_queue(None, source, None);
        self.define(term, Object::Queue(queue));
        queue
    }

    pub fn default_queue(&mut self, in_order: bool) -> QueueId {
        let known = self.host.default_queues[usize::from(in_order)];
        let queue = known.unwrap_or_else(|| self.add_queue(Some(in_order), Source::Static, None));
        *self.host.default_queues[usize::from(in_order)].insert(queue)
    }

    /// The queue that one of dpct's functions or methods gives.
    pub fn dpct_queue(&mut self, name: &str, loc: Loc) -> Option<QueueId> {
        let in_order = !name.contains("out_of_order");
        match name {
            _ if host::gives_dpct_queue(name) => Some(self.default_queue(in_order)),
            "create_queue" | "create_in_order_queue" | "create_out_of_order_queue" => {
                let queue = self.add_queue(Some(in_order), Source::Made, Some(loc));
                self.host.trace.queues[queue.0].has_escaped = true;
                Some(queue)
            }
            _ => None,
        }
    }

    /// The queue that a constructor makes of these arguments.
    pub fn make_queue(&mut self, args: &[Arg<'a>], source: Source, loc: Loc) -> QueueId {
        if let Some(queue) = self.queue_among(args).filter(|_| args.len() == 1) {
            return queue;
        }
        // Properties come last.
        let in_order = args.last().map_or(Some(false), |last| {
            let last = self.inspect(last);
            self.asks_for_order(&last)
        });
        let may_be_copy = in_order.is_none() && args.len() == 1;
        self.add_queue(in_order, if may_be_copy { Source::Unknown } else { source }, Some(loc))
    }

    /// Whether an argument of a queue's constructor holds the `in_order` property. `None` if it may.
    pub fn asks_for_order(&self, value: &Value<'a>) -> Option<bool> {
        match value {
            &Value::Scalar(term)
                if let Op::Select(_, a, b) | Op::Written { new: a, old: b, .. } = self.terms[term].op =>
            {
                let plain = |arm: Term| self.terms.key(arm).and_then(|_| self.asks_for_order(&Value::Scalar(arm)));
                plain(a).filter(|&order| plain(b) == Some(order))
            }
            &Value::Scalar(term) => match self.object(term) {
                Some(Object::Properties { in_order }) => Some(in_order),
                _ => self.terms.unseen_name(term).filter(|name| host::is_queue_argument(name)).map(|_| false),
            },
            Value::Record(list) if matches!(list.shape, Shape::Plain) && list.rest.is_none() => {
                let answers: Vec<_> = list.fields.iter().map(|(_, property)| self.asks_for_order(property)).collect();
                if answers.contains(&Some(true)) { Some(true) } else { (!answers.contains(&None)).then_some(false) }
            }
            Value::Closure(_) | Value::Functions(_) => Some(false),
            // A selector of the project's own.
            _ if value
                .class()
                .is_some_and(|class| !self.program.index.declared(class.scope, "operator()".into()).is_empty()) =>
            {
                Some(false)
            }
            _ => None,
        }
    }

    pub fn queue_among(&mut self, args: &[Arg<'a>]) -> Option<QueueId> {
        args.iter().find_map(|arg| match self.inspect(arg) {
            Value::Scalar(term) if let Some(Object::Queue(queue)) = self.object(term) => Some(queue),
            _ => None,
        })
    }

    /// The queue that a method is called on. With `is_likely`, an object of no known type is taken for one.
    fn receiving_queue(&mut self, receiver: &Operand<'a>, is_likely: bool, loc: Loc) -> Option<QueueId> {
        let arg = Arg { operand: receiver.clone(), loc };
        let Value::Scalar(term) = self.inspect(&arg) else { return None };
        let is_queue = match self.type_of(&arg) {
            Ty::Library(name, _) => name == "queue",
            _ => is_likely,
        };
        match self.object(term) {
            Some(Object::Queue(queue)) => Some(queue),
            None | Some(Object::Unknown) if is_queue => Some(self.adopt_queue(term)),
            _ => None,
        }
    }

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
            has_accessors: false,
            wait_site: None,
        });
        CommandId(host.commands.len() - 1)
    }

    fn command(&mut self, id: CommandId) -> &mut Command {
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
                self.submitted(command, event);
                may_block.then(|| self.wait(Target::Command(command)));
            }
            None => self.wait(Target::Everything),
        }
        event
    }

    /// The command group whose handler an operand is.
    pub fn group_of(&mut self, operand: &Operand<'a>, loc: Loc) -> Option<CommandId> {
        let group = self.host.now.group?;
        matches!(self.peek(operand, loc), Value::Scalar(term) if term == group.handler).then_some(group.command)
    }

    /// A method of the open command group's handler.
    pub fn handler_method(&mut self, id: CommandId, name: Ident, args: &[Arg<'a>]) {
        match name.name.as_str() {
            "depends_on" => self.depend(id, args),
            "require" => self.command(id).has_accessors = true,
            "update_host" => {
                self.host.note_unseen_buffer();
                self.wait(Target::Buffers);
            }
            "ext_oneapi_barrier" => {
                self.command(id).kind = Kind::Barrier;
                self.depend(id, args);
            }
            method => {
                if self.transfer(id, method, args).is_some() {
                    self.command(id).action = Some(name.loc);
                }
            }
        }
    }

    pub fn host_task(&mut self, id: CommandId, name: Loc, task: &Arg<'a>) {
        (self.command(id).kind, self.command(id).action) = (Kind::HostTask, Some(name));
        let (task, outer) = (self.inspect(task), self.host.change().task.replace(id));
        let perhaps = (self.terms.fresh(&[], name), Reason::Branch, name);
        self.branch(perhaps, |this| this.call_with_unknowns(&task, name), |_| ());
        self.host.change().task = outer;
    }

    /// A method that submits a command to a queue. Says whether it is one.
    pub fn queue_method(&mut self, receiver: &Operand<'a>, name: Ident, args: &[Arg<'a>], event: Term) -> bool {
        let (method, loc) = (name.name.as_str(), self.terms[event].loc);
        // A `device_global` knows its own length.
        let is_transfer = matches!((method, args.len()), ("memcpy", 2..) | ("memset" | "copy" | "fill", 3..));
        let is_barrier = method == "ext_oneapi_submit_barrier";
        if !(is_transfer || is_barrier || host::is_other_command(method)) {
            return false;
        }

        let is_likely = (!matches!(method, "copy" | "fill") || args[..2].iter().any(|arg| self.is_usm(arg)))
            && !self.program.survey.has_method(name.name);
        let Some(queue) = self.receiving_queue(receiver, is_likely, loc) else { return false };
        let id = self.add_command(if is_barrier { Kind::Barrier } else { Kind::Other }, queue, name.loc, loc);
        self.transfer(id, method, args);
        let own = if is_transfer {
            3
        } else if method.ends_with("2d") {
            6
        } else {
            0
        };
        self.depend(id, args.get(own..).unwrap_or(args));
        self.submitted(id, event);
        true
    }

    /// A copy or a fill by one of dpct's or syclcompat's functions.
    pub fn library_transfer(&mut self, method: &str, args: &[Arg<'a>], name: Loc, loc: Loc) -> CommandId {
        let named = self.queue_among(args);
        // A further argument of no known type may be the queue.
        let is_plain =
            |arg: &Arg<'a>| matches!(self.inspect(arg), Value::Scalar(term) if self.terms.unseen_name(term).is_some());
        let queue = match named {
            Some(queue) => queue,
            None if args.iter().skip(3).all(is_plain) => self.default_queue(true),
            None => self.add_queue(None, Source::Unknown, None),
        };
        let id = self.add_command(Kind::Other, queue, name, loc);
        // The forms with pitches and device ids have more.
        if args.len() <= 4 + usize::from(named.is_some()) {
            self.transfer(id, method, args);
        }
        self.emit(Action::Submit(id));
        id
    }

    /// Gives a command the memory that a copy or a fill touches. `None` if `method` is neither.
    fn transfer(&mut self, id: CommandId, method: &str, args: &[Arg<'a>]) -> Option<()> {
        let (kind, source, target) = match (method, args) {
            ("memcpy", [target, source, ..]) | ("copy", [source, target, ..]) => (Kind::Copy, Some(source), target),
            ("ext_oneapi_memcpy2d", [target, _, source, ..]) | ("ext_oneapi_copy2d", [source, _, target, ..]) => {
                (Kind::Copy, Some(source), target)
            }
            ("memset" | "fill", [target, _, ..]) => (Kind::Fill, None, target),
            _ => return None,
        };
        self.command(id).kind = kind;
        // The pointers and the length may themselves be read from memory.
        self.read_args(args.iter().take(3));
        let extent = match args.get(2).map(|length| self.inspect(length)) {
            _ if method.ends_with("2d") => Extent::One,
            Some(Value::Scalar(length)) if method.starts_with("mem") => Extent::Bytes(length),
            Some(Value::Scalar(length)) => Extent::Elements(length),
            _ => Extent::One,
        };
        source.into_iter().for_each(|source| self.add_touch(id, source, extent, Mode::Read));
        self.add_touch(id, target, extent, Mode::Write);
        Some(())
    }

    pub fn add_touch(&mut self, id: CommandId, pointer: &Arg<'a>, extent: Extent, mode: Mode) {
        if let Some(address) = self.address_in(pointer).filter(|&address| self.lend(address).is_some()) {
            let touch = Touch { address, extent, mode, loc: pointer.loc, path: self.path };
            self.command(id).touches.push(touch);
        }
    }

    pub fn is_usm(&mut self, pointer: &Arg<'a>) -> bool {
        matches!(
            self.address_in(pointer).and_then(|address| self.memory(address)),
            Some(Memory::Device | Memory::Shared)
        )
    }

    /// The command of a launch. Its kernel, if that was run, is the last; its terms are younger than `event`.
    pub fn note_kernel(&mut self, on: &Launcher<'a>, name: Ident, args: &[Arg<'a>], event: Term, was_run: bool) {
        let loc = self.terms[event].loc;
        let (group, queue) = match on {
            Launcher::Object(receiver) => match self.group_of(receiver, loc) {
                None => (None, self.receiving_queue(receiver, !self.program.survey.has_method(name.name), loc)),
                group => (group, None),
            },
            &Launcher::Function(queue) => (self.host.now.group.map(|group| group.command), queue),
            Launcher::Wrapper => (self.host.now.group.map(|group| group.command), None),
        };
        let id = group.unwrap_or_else(|| {
            let on = queue.unwrap_or_else(|| self.add_queue(None, Source::Unknown, None));
            self.add_command(Kind::Kernel, on, name.loc, loc)
        });
        (self.command(id).kind, self.command(id).action) = (Kind::Kernel, group.map(|_| name.loc));
        self.footprint(id, event, was_run);
        let through_this = args.iter().find_map(|arg| self.use_of_this(arg));
        self.command(id).touches.extend(through_this);
        let is_kernel = |arg: &Arg<'a>| self.entry_of(&arg.operand, None, loc).is_some();
        let end = args.iter().position(is_kernel).unwrap_or(args.len().saturating_sub(1));
        let settings = &args[usize::from(name.name != "single_task").min(end)..end];
        for setting in self.terms_of(settings) {
            match self.object(setting) {
                Some(Object::Reduction(address)) => {
                    let touch = Touch {
                        address,
                        extent: Extent::One,
                        mode: Mode::Write,
                        loc: self.terms[setting].loc,
                        path: self.path,
                    };
                    self.command(id).touches.push(touch);
                }
                _ if group.is_none() && matches!(on, Launcher::Object(_)) => self.command(id).after.push(setting),
                _ => {}
            }
        }
        if group.is_none() {
            self.submitted(id, event);
            // A wrapper that is out of sight may wait.
            queue.is_none().then(|| self.wait(Target::Everything));
        }
    }

    fn footprint(&mut self, id: CommandId, event: Term, was_run: bool) {
        let reached = std::mem::take(&mut self.host.change().reached);
        let Some(kernel) = self.kernels.last().filter(|_| was_run) else { return };
        let is_nd = kernel.layout.extent.is_none();
        let ranges = (kernel.layout.extent.unwrap_or(kernel.global), is_nd.then_some(kernel.local));
        let ranges = (kernel.layout.dimensions > 0).then_some(ranges);
        let mut touches: Vec<Touch> = Vec::new();
        for access in kernel.accesses.iter().filter(|access| self.terms[access.address].block.is_none()) {
            let mode = match (access.atomic, access.stored) {
                (Some(_), Some(_)) => Mode::Atomic,
                (_, stored) => {
                    if stored.is_some() {
                        Mode::Write
                    } else {
                        Mode::Read
                    }
                }
            };
            touches.push(Touch {
                address: access.address,
                extent: Extent::One,
                mode,
                loc: access.loc,
                path: access.path,
            });
        }
        for (place, mode, loc, path) in reached.into_iter().take(4 * MOST_FOOTPRINT) {
            touches.push(Touch { address: self.variable_address(&place, loc), extent: Extent::One, mode, loc, path });
        }
        let mut counts = FxHashMap::default();
        for mut touch in touches {
            let Some(region) = self.lend(touch.address) else { continue };
            let memory = self.host.trace.regions[region.0].memory;
            // A row may be a pointer, which is only read on the way to other memory.
            let row = self.host.trace.parts(&self.terms, touch.address).filter(|&(_, key)| key == 0).last();
            match row.filter(|_| !matches!(memory, Memory::Stack | Memory::Buffer)) {
                Some((row, _)) if row < event => continue,
                Some(_) => touch.mode = Mode::Read,
                None => {}
            }
            if *counts.entry((region, touch.mode)).and_modify(|count| *count += 1).or_insert(1) <= MOST_FOOTPRINT {
                self.command(id).has_accessors |= memory == Memory::Buffer;
                self.command(id).touches.push(touch);
            }
        }
        self.command(id).ranges = ranges;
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
