//! The enumerators of SYCL's memory model (SYCL 2020 3.8.3, 4.15), by name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Relaxed,
    Acquire,
    Release,
    /// `acq_rel` or `seq_cst`.
    Both,
}

/// A `memory_scope`: the work-items for which an operation orders memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    SubGroup,
    WorkGroup,
    Device,
}

/// An `address_space` or `fence_space`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Local,
    Global,
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Enumerator {
    Order(Order),
    Reach(Reach),
    Space(Space),
}

/// An order or a scope may also be spelled as a constant, with `memory_order_` or `memory_scope_` in front.
pub fn enumerator(name: &str) -> Option<Enumerator> {
    let name = name.strip_prefix("memory_order_").or(name.strip_prefix("memory_scope_")).unwrap_or(name);
    Some(match name {
        "relaxed" => Enumerator::Order(Order::Relaxed),
        "acquire" => Enumerator::Order(Order::Acquire),
        "release" => Enumerator::Order(Order::Release),
        "acq_rel" | "seq_cst" => Enumerator::Order(Order::Both),
        "work_item" | "sub_group" => Enumerator::Reach(Reach::SubGroup),
        "work_group" => Enumerator::Reach(Reach::WorkGroup),
        "device" | "system" => Enumerator::Reach(Reach::Device),
        "local_space" => Enumerator::Space(Space::Local),
        "global_space" | "ext_intel_global_device_space" => Enumerator::Space(Space::Global),
        "generic_space" | "global_and_local" => Enumerator::Space(Space::Generic),
        _ => return None,
    })
}
