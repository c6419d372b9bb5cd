//! Who makes a faulty access, and to which element, as an advisory tells it.

use crate::checks::kernel::context::calls;
use crate::solve::Subject;
use crate::solve::player::{Crew, Touch};
use crate::source::{Loc, Symbol};
use crate::witness::{Marked, Witness, WorkItem, global_id};

/// One work-item's part in a fault.
#[derive(Clone, Debug)]
pub struct Actor {
    pub loc: Loc,
    pub is_store: bool,
    /// Its linear local id.
    pub member: usize,
    /// Its work-group, which a plain range has none of, and its global id, in the launch's own dimensions.
    pub group: Vec<i64>,
    pub id: Vec<i64>,
    /// The calls from the kernel's own function, outermost first.
    pub calls: Vec<Loc>,
}

impl Actor {
    pub(super) fn of(subject: &Subject, touch: &Touch, member: usize, (crew, local): (&Crew, [i64; 3])) -> Actor {
        let (access, first) = (touch.used.access, 3 - subject.kernel.layout.dimensions.max(1));
        let (group, id) = match crew {
            Crew::Group(group) => (group[first..].to_vec(), global_id(*group, local, member, 3 - first)),
            Crew::Items { ids, .. } => (Vec::new(), ids[member][first..].to_vec()),
        };
        Actor {
            loc: access.loc,
            is_store: access.stored.is_some(),
            member,
            group,
            id,
            calls: calls(subject, access.call),
        }
    }
}

/// The witness of a launch, with the work-items that show a fault in it.
pub(super) fn cast(mut witness: Witness, actors: &[&Actor], marked: Option<Marked>) -> Witness {
    for actor in actors {
        match actor.group.is_empty() {
            true => witness.work_items.push(WorkItem { group: Vec::new(), id: actor.id.clone() }),
            false => witness.add_member(&actor.group, actor.member),
        }
    }
    Witness { marked: marked.filter(|_| !witness.local.is_empty()), ..witness }
}

/// A place in memory, as the kernel names it.
#[derive(Clone, Debug)]
pub struct Element {
    pub name: Option<Symbol>,
    pub indices: Vec<i64>,
}

impl Element {
    pub(super) fn of(touch: &Touch, lane: usize) -> Element {
        let indices = touch.indices.iter().flatten().map(|index| index.at(lane).int()).collect();
        Element { name: touch.used.name.map(|name| name.name), indices }
    }
}
