//! The commands other than launches. Queues, handlers, the enqueue functions and `sycl::khr` share their names.

use crate::api::pattern::is_one_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Transfer(Transfer),
    /// Its arguments are the events that it follows.
    Barrier,
    /// `async_free`.
    Free,
    /// A command that changes no memory.
    Hint,
    /// A command about which nothing more is known, with the number of its arguments before any events.
    Other(usize),
    DependsOn,
    /// `require`, which takes a placeholder accessor.
    Require,
    UpdateHost,
}

/// A copy or a fill, by the positions of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// `None` for a fill.
    pub source: Option<usize>,
    pub target: usize,
    /// What the third argument counts, if that is the length.
    pub unit: Option<Unit>,
    /// The number of arguments before any events.
    pub arguments: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Bytes,
    /// Elements of the type that the pointers point to.
    Elements,
    /// Copies of the second argument, whatever the pointer points to.
    Patterns,
    /// Words of this many bytes.
    Words(u8),
}

pub fn operation(name: &str, arguments: usize) -> Option<Operation> {
    let transfer = |source, target, unit, arguments| Operation::Transfer(Transfer { source, target, unit, arguments });
    Some(match (name, arguments) {
        // With two arguments, an accessor or a `device_global` gives the length.
        ("memcpy", 2..) => transfer(Some(1), 0, Some(Unit::Bytes), 3),
        ("copy", 2..) => transfer(Some(0), 1, Some(Unit::Elements), 3),
        ("memset", 3..) => transfer(None, 0, Some(Unit::Bytes), 3),
        ("memset_d16", 3..) => transfer(None, 0, Some(Unit::Words(2)), 3),
        ("memset_d32", 3..) => transfer(None, 0, Some(Unit::Words(4)), 3),
        ("fill", 2..) => transfer(None, 0, Some(Unit::Patterns), 3),
        ("ext_oneapi_memcpy2d", 6..) => transfer(Some(2), 0, None, 6),
        ("ext_oneapi_copy2d", 6..) => transfer(Some(0), 2, None, 6),
        ("ext_oneapi_memset2d" | "ext_oneapi_fill2d", 5..) => transfer(None, 0, None, 5),
        _ if is_barrier(name) => Operation::Barrier,
        ("async_free", 1) => Operation::Free,
        ("prefetch" | "mem_advise", _) => Operation::Hint,
        ("ext_oneapi_copy" | "ext_oneapi_graph" | "execute_graph", _) => Operation::Other(0),
        ("depends_on", _) => Operation::DependsOn,
        ("require", _) => Operation::Require,
        ("update_host", _) => Operation::UpdateHost,
        _ => return None,
    })
}

fn is_barrier(name: &str) -> bool {
    is_one_of!(name, ext_oneapi_submit_barrier ext_oneapi_barrier barrier partial_barrier command_barrier event_barrier)
}

/// Whether other classes than a queue commonly have a method of this name.
pub fn is_common_method(name: &str) -> bool {
    is_one_of!(name, copy fill barrier depends_on require update_host)
}

/// The launches that take no range before their events.
pub fn is_task(launch: &str) -> bool {
    matches!(launch, "single_task" | "launch_task")
}
