//! Waits for commands that cannot start, because the waiting thread holds a host accessor to their buffer.

use super::conditions::Conditions;
use super::{Named, action_of, named, trail};
use crate::ir::host::{Accessor, Action, CommandId, Context, Event, Kind, Object, Target};
use crate::ir::term::PathId;
use crate::source::Loc;

#[derive(Clone, Debug)]
pub struct Deadlock {
    pub buffer: Named,
    /// The calls that lead to the wait, then the wait.
    pub trail: Vec<Loc>,
    /// The wait is that of a second host accessor.
    pub is_accessor: bool,
    pub accessor: Loc,
    /// The command that needs the buffer.
    pub command: (Kind, Loc),
}

/// A command that cannot start while a host accessor lives.
#[derive(Clone, Copy)]
struct Blocked {
    id: CommandId,
    path: PathId,
    by: Accessor,
    /// The command that needs the buffer: this one, or one that it follows.
    first: CommandId,
}

fn conflict(a: &Accessor, b: &Accessor) -> bool {
    let writes = |accessor: &Accessor| accessor.mode.is_some_and(|mode| mode.writes);
    a.buffer == b.buffer && (a.is_whole || b.is_whole) && (writes(a) || writes(b))
}

pub fn deadlocks(conditions: Conditions) -> Vec<Deadlock> {
    let Conditions { terms, host } = conditions;
    let (mut held, mut blocked, mut found): (Vec<(Accessor, PathId)>, Vec<Blocked>, Vec<Deadlock>) = Default::default();
    let deadlock = |stuck: &Blocked, wait: Loc, event: &Event| Deadlock {
        buffer: named(terms, host, stuck.by.buffer),
        trail: trail(terms, (wait, event.call), None),
        is_accessor: matches!(event.action, Action::Acquire(_)),
        accessor: stuck.by.loc,
        command: (host.commands[stuck.first.0].kind, action_of(&host.commands[stuck.first.0])),
    };
    for event in &host.events {
        let comes_before = |stuck: &&Blocked| conditions.are_compatible(stuck.path, event.path);
        let wait = match event.action {
            Action::Hold(accessor) => {
                held.push((accessor, event.path));
                continue;
            }
            Action::Release(accessor) => {
                held.retain(|(it, _)| *it != accessor);
                blocked.retain(|it| it.by != accessor);
                continue;
            }
            Action::Submit(id) if !held.is_empty() => {
                let command = &host.commands[id.0];
                let needs = |(by, path): &&(Accessor, PathId)| {
                    command.accessors.iter().any(|own| conflict(own, by))
                        && conditions.are_compatible(*path, event.path)
                };
                let follows = |stuck: &&Blocked| {
                    let earlier = &host.commands[stuck.id.0];
                    command.queue == earlier.queue && command.in_order == Some(true)
                        || command.after.iter().any(|&it| is_behind(conditions, Target::Handle(it), stuck))
                        || command.accessors.iter().any(|own| earlier.accessors.iter().any(|it| conflict(own, it)))
                };
                let cause = held.iter().find(needs).map(|&(by, _)| (by, id));
                let cause =
                    cause.or_else(|| blocked.iter().filter(follows).find(comes_before).map(|it| (it.by, it.first)));
                blocked.extend(cause.map(|(by, first)| Blocked { id, path: event.path, by, first }));
                continue;
            }
            Action::Wait(target, Some(loc)) => {
                blocked.iter().filter(|stuck| is_behind(conditions, target, stuck)).find(comes_before).zip(Some(loc))
            }
            Action::Acquire(accessor) => {
                let needs =
                    |stuck: &&Blocked| host.commands[stuck.id.0].accessors.iter().any(|it| conflict(it, &accessor));
                blocked.iter().filter(needs).find(comes_before).zip(Some(accessor.loc))
            }
            _ => None,
        };
        if let Some((&stuck, loc)) = wait {
            found.push(deadlock(&stuck, loc, event));
            blocked.retain(|it| it.by != stuck.by);
        }
    }
    found
}

/// Whether a wait is surely one for a command.
fn is_behind(Conditions { terms, host }: Conditions, target: Target, stuck: &Blocked) -> bool {
    let queue = host.commands[stuck.id.0].queue;
    match target {
        Target::Handle(handle) => {
            let handles = host.handles(terms, handle);
            handles[..] == [Object::Queue(queue)] || handles.contains(&Object::Event(stuck.id))
        }
        Target::Queue(id) => id == queue,
        Target::Command(id) => id == stuck.id,
        Target::Library => host.queues[queue.0].context == Context::Library,
        Target::Buffers | Target::Outside | Target::Everything => false,
    }
}
