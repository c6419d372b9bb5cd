//! A run of a kernel in which a fault shows.

use std::ops::Range;

use crate::source::{Span, Symbol};

/// Ranges and ids have the launch's own dimensions, in SYCL's order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Witness {
    /// The kernel's name, or a lambda's `[`.
    pub kernel: Option<Span>,
    /// Those that have a name, and bear on the fault or on the ranges.
    pub inputs: Vec<Input>,
    pub global: Extents,
    /// Empty for a plain range.
    pub local: Extents,
    /// `None` if it has no bearing.
    pub sub_group_size: Option<u32>,
    /// Those that show the fault, if it takes certain ones.
    pub work_items: Vec<WorkItem>,
    pub marked: Option<Marked>,
}

/// An extent is `None` if it is out of sight, or has no bearing and was given no value.
pub type Extents = Vec<Option<i64>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub name: Symbol,
    pub value: i64,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkItem {
    /// Empty in a plain range.
    pub group: Vec<i64>,
    /// The local id, or in a plain range the global one.
    pub id: Vec<i64>,
}

/// The members of the first work-item's group that share a part in the fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Marked {
    pub part: Part,
    /// By linear id, ascending.
    pub members: Vec<Range<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// They miss a collective.
    Absent,
    /// They pass another argument than the first work-item.
    Differing,
    /// They meet at one address.
    Colliding,
    Outside,
    /// They read what nothing wrote.
    Unwritten,
}

impl Marked {
    /// `members` ascend.
    pub fn new(part: Part, members: impl IntoIterator<Item = usize>) -> Marked {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for member in members {
            match runs.last_mut().filter(|run| run.end >= member) {
                Some(run) => run.end = member + 1,
                None => runs.push(member..member + 1),
            }
        }
        Marked { part, members: runs }
    }
}

/// One dimension of the id of the member that has this linear id, in a work-group of this shape.
fn local_id(local: &[i64], member: usize, axis: usize) -> i64 {
    member as i64 / local[axis + 1..].iter().product::<i64>() % local[axis]
}

/// The same member's id in the whole launch, in the last `dimensions`.
pub fn global_id(group: [i64; 3], local: [i64; 3], member: usize, dimensions: usize) -> Vec<i64> {
    (3 - dimensions..3).map(|axis| group[axis] * local[axis] + local_id(&local, member, axis)).collect()
}

impl Witness {
    /// Adds the member of a work-group that has this linear id. The group's id may have more dimensions than the launch.
    pub fn add_member(&mut self, group: &[i64], member: usize) {
        let local = known(&self.local).unwrap_or_default();
        let id: Vec<i64> = (0..local.len()).map(|axis| local_id(&local, member, axis)).collect();
        let padded = [&[0; 3], group].concat();
        let group = padded[padded.len() - id.len()..].to_vec();
        self.work_items.extend((!id.is_empty()).then_some(WorkItem { group, id }));
    }

    /// Two members of a work-group that meet at one address.
    pub fn with_collision(mut self, group: &[i64], members: [usize; 2]) -> Witness {
        members.into_iter().for_each(|member| self.add_member(group, member));
        let [a, b] = members;
        Witness { marked: Some(Marked::new(Part::Colliding, [a.min(b), a.max(b)])), ..self }
    }

    /// "`n` = 1027", "a range of 1280", "work-groups of 256" and "sub-groups of 16".
    pub fn conditions(&self) -> Vec<String> {
        const MOST_INPUTS: usize = 6;
        let inputs = self.inputs.iter().take(MOST_INPUTS).map(|input| format!("`{}` = {}", input.name, input.value));
        let range = known(&self.global).map(|global| format!("a range of {}", coordinates(&global)));
        let local = known(&self.local).map(|local| format!("work-groups of {}", coordinates(&local)));
        inputs
            .chain(range)
            .chain(local)
            .chain(self.sub_group_size.map(|size| format!("sub-groups of {size}")))
            .collect()
    }
}

/// The extents, if there are any and all are known.
pub fn known(extents: &Extents) -> Option<Vec<i64>> {
    extents.iter().copied().collect::<Option<Vec<i64>>>().filter(|extents| !extents.is_empty())
}

/// "7", or "(0, 3, 7)".
pub fn coordinates(values: &[i64]) -> String {
    let listed = values.iter().map(i64::to_string).collect::<Vec<_>>().join(", ");
    if values.len() == 1 { listed } else { format!("({listed})") }
}
