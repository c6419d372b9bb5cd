//! USM that is used with a queue of another context than its own.

use super::{Named, action_of, named, trail};
use crate::ir::host::{Action, Context, Host, Kind, Touch};
use crate::ir::term::Terms;
use crate::source::Loc;

#[derive(Clone, Debug)]
pub struct ForeignMemory {
    pub memory: Named,
    /// The memory's context, and the one that it is used with.
    pub own: Context,
    pub other: Context,
    /// `None` for `sycl::free`.
    pub command: Option<Kind>,
    /// The calls that lead to the use, then the use.
    pub trail: Vec<Loc>,
    pub queue: Option<Loc>,
}

pub fn foreign_memory(terms: &Terms, host: &Host) -> Vec<ForeignMemory> {
    let mut found = Vec::new();
    for event in &host.events {
        let (touches, other, command): (&[Touch], _, _) = match &event.action {
            Action::Free(touch, context) => (std::slice::from_ref(touch), *context, None),
            Action::Submit(id) => match &host.commands[id.0] {
                task if task.kind == Kind::HostTask => continue,
                command => (&command.touches, host.queues[command.queue.0].context, Some(command)),
            },
            _ => continue,
        };
        let is_foreign = |own: Context| own != other && own != Context::Unknown && other != Context::Unknown;
        for touch in touches {
            let Some(id) = host.region(terms, touch.address, None).filter(|id| is_foreign(host.regions[id.0].context))
            else {
                continue;
            };
            if host.sure_region(terms, touch.address).is_some() {
                found.push(ForeignMemory {
                    memory: named(terms, host, id),
                    own: host.regions[id.0].context,
                    other,
                    command: command.map(|command| command.kind),
                    trail: trail(terms, (command.map_or(touch.loc, action_of), event.call), None),
                    queue: command.and_then(|command| host.queues[command.queue.0].origin),
                });
            }
        }
    }
    found
}
