//! Launches and collectives, by name.

/// The methods of a queue or handler, and the free functions, that start a kernel.
pub fn is_launch_name(name: &str) -> bool {
    matches!(name, "parallel_for" | "single_task" | "nd_launch" | "parallel_for_work_group")
}

/// Whether a call to this unqualified name is likely a collective. For code that has no tree.
pub fn is_collective_name(name: &str) -> bool {
    matches!(name, "barrier" | "group_barrier" | "group_broadcast") || name.ends_with("_group")
}
