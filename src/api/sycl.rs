//! Launches, collectives and work-item queries, by name.

/// The methods of a queue or handler, and the free functions, that start a kernel.
pub fn is_launch_name(name: &str) -> bool {
    matches!(name, "parallel_for" | "single_task" | "nd_launch" | "parallel_for_work_group")
}

/// The launches of `sycl::khr` (sycl_khr_free_function_commands), of which syclcompat has the first.
pub fn is_free_launch(name: &str) -> bool {
    matches!(name, "launch" | "launch_reduce" | "launch_grouped" | "launch_grouped_reduce" | "launch_task")
}

/// Whether a function that is out of sight says, by its name, that it waits or orders memory.
pub fn suggests_barrier(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("barrier")
        || name.contains("fence")
        || name.match_indices("sync").any(|(at, _)| !name[..at].ends_with('a'))
}

/// What a group of sycl_khr_group_interface, or a member of one, calls a query of SYCL 2020.
pub fn khr_query(name: &str, is_member: bool) -> Option<&'static str> {
    Some(match (name, is_member) {
        ("id", false) => "get_group_id",
        ("linear_id", false) => "get_group_linear_id",
        ("range", false) => "get_group_range",
        ("size", false) => "get_local_linear_range",
        ("max_size", false) => "get_max_local_range",
        ("id", true) => "get_local_id",
        ("linear_id", true) => "get_local_linear_id",
        ("range", true) => "get_local_range",
        _ => return None,
    })
}

/// Whether a call to this unqualified name is likely a collective. For code that has no tree.
pub fn is_collective_name(name: &str) -> bool {
    name == "barrier" || collective_function(name).is_some()
}

/// The namespaces of SYCL and of the helper libraries that migration tools target.
pub fn is_sycl_namespace(name: &str) -> bool {
    matches!(name, "sycl" | "hipsycl" | "acpp" | "dpct" | "syclcompat")
}

/// The types that only device code is handed.
pub fn is_work_item_type(name: &str) -> bool {
    matches!(name, "nd_item" | "h_item" | "sub_group")
}

/// What a collective gives each member of the group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exchange {
    Barrier,
    Any,
    All,
    None,
    /// One value made of every member's.
    Reduce,
    /// One value that records every member's predicate.
    Ballot,
    Scan,
    /// The value of the member that the next argument names.
    Select,
    ShiftLeft,
    ShiftRight,
    Xor,
    /// Works on memory; any result is the same for the whole group.
    Joint,
    /// Any result differs between members.
    Distributed,
}

impl Exchange {
    pub fn is_shuffle(self) -> bool {
        matches!(self, Exchange::Select | Exchange::ShiftLeft | Exchange::ShiftRight | Exchange::Xor)
    }

    pub fn is_uniform(self) -> bool {
        use Exchange::*;
        matches!(self, Any | All | None | Reduce | Ballot | Joint)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Collective {
    pub exchange: Exchange,
    /// The arguments that members must agree on: position after the group, and what to call it.
    pub agreed: &'static [(usize, &'static str)],
    /// dpct's shuffles work in segments, of 32 lanes unless a last argument says otherwise.
    pub segmented: bool,
    /// It waits for the group's accesses to memory, as a barrier does.
    pub orders: bool,
}

pub const fn plain(exchange: Exchange) -> Collective {
    Collective { exchange, agreed: &[], segmented: false, orders: true }
}

/// The free functions that take a group (SYCL 2020 4.17.2, 4.17.3; DPC++ extensions; dpct's `util.hpp`).
pub fn collective_function(name: &str) -> Option<Collective> {
    use Exchange::*;
    const DELTA: &[(usize, &str)] = &[(1, "distance")];
    // Where no initial value is given, the operator stands in its place, and is the same for all.
    const FIRST: (usize, &str) = (0, "first pointer");
    const LAST: (usize, &str) = (1, "last pointer");
    const RESULT: (usize, &str) = (2, "result pointer");
    const INITIAL: &str = "initial value";
    let agreeing = |exchange, agreed| Collective { agreed, ..plain(exchange) };
    let segmented = |exchange, agreed| Collective { agreed, segmented: true, ..plain(exchange) };
    Some(match name {
        "group_barrier" | "wg_barrier" | "nd_range_barrier" => plain(Barrier),
        "group_broadcast" => agreeing(Select, &[(1, "source id")]),
        "any_of_group" => plain(Any),
        "all_of_group" => plain(All),
        "none_of_group" => plain(None),
        "reduce_over_group" => agreeing(Reduce, &[(1, INITIAL)]),
        "group_ballot" | "match_all_over_sub_group" => plain(Ballot),
        "inclusive_scan_over_group" => agreeing(Scan, &[(2, INITIAL)]),
        "exclusive_scan_over_group" => agreeing(Scan, &[(1, INITIAL)]),
        "select_from_group" => plain(Select),
        "shift_group_left" => agreeing(ShiftLeft, DELTA),
        "shift_group_right" => agreeing(ShiftRight, DELTA),
        "permute_group_by_xor" => agreeing(Xor, &[(1, "mask")]),
        "select_from_sub_group" => segmented(Select, &[]),
        "shift_sub_group_left" => segmented(ShiftLeft, DELTA),
        "shift_sub_group_right" => segmented(ShiftRight, DELTA),
        "permute_sub_group_by_xor" => segmented(Xor, &[]),
        "joint_any_of" | "joint_all_of" | "joint_none_of" => agreeing(Joint, &[FIRST, LAST]),
        "joint_reduce" => agreeing(Joint, &[FIRST, LAST, (2, INITIAL)]),
        "joint_inclusive_scan" => agreeing(Joint, &[FIRST, LAST, RESULT, (4, INITIAL)]),
        "joint_exclusive_scan" => agreeing(Joint, &[FIRST, LAST, RESULT, (3, INITIAL)]),
        "joint_sort" => plain(Joint),
        "joint_prefetch" | "joint_matrix_prefetch" => Collective { orders: false, ..plain(Joint) },
        "group_load" => agreeing(Distributed, &[(0, "pointer")]),
        "group_store" => agreeing(Distributed, &[(1, "pointer")]),
        "sort_over_group" | "sort_key_value_over_group" | "match_any_over_sub_group" => plain(Distributed),
        "joint_matrix_load" | "joint_matrix_store" | "joint_matrix_fill" | "joint_matrix_mad"
        | "joint_matrix_apply" | "joint_matrix_copy" => plain(Distributed),
        _ => return Option::None,
    })
}

/// SYCL 2020's name for a group algorithm of DPC++'s former `ONEAPI` and `intel` namespaces.
pub fn renamed_collective(name: &str) -> Option<&'static str> {
    Some(match name {
        "reduce" => "reduce_over_group",
        "inclusive_scan" => "inclusive_scan_over_group",
        "exclusive_scan" => "exclusive_scan_over_group",
        "broadcast" => "group_broadcast",
        _ => return None,
    })
}

/// A half of SYCL*TLA's work-group barrier. Every work-item must make both calls (SPV_INTEL_split_barrier).
pub fn is_split_barrier(function: &str, scope: &str) -> bool {
    matches!(function, "barrier_arrive" | "barrier_wait") && scope == "ScopeWorkgroup"
}

/// The collectives in `dpct::group`, which take an `nd_item` and span its work-group.
pub fn dpct_group_function(name: &str) -> Option<Collective> {
    match name {
        "reduce" => Some(plain(Exchange::Reduce)),
        "inclusive_scan" | "exclusive_scan" => Some(plain(Exchange::Scan)),
        _ => None,
    }
}

/// The collective methods of `nd_item`, `group` and `sub_group`.
pub fn collective_method(name: &str) -> Option<Collective> {
    Some(match name {
        "barrier" => plain(Exchange::Barrier),
        "async_work_group_copy" => Collective { orders: false, ..plain(Exchange::Joint) },
        "shuffle" => plain(Exchange::Select),
        "shuffle_down" => plain(Exchange::ShiftLeft),
        "shuffle_up" => plain(Exchange::ShiftRight),
        "shuffle_xor" => plain(Exchange::Xor),
        _ => return None,
    })
}

/// The functions that make a group of only some members of a sub-group.
pub fn makes_partial_group(name: &str) -> bool {
    matches!(
        name,
        "get_ballot_group"
            | "get_fixed_size_group"
            | "get_tangle_group"
            | "get_opportunistic_group"
            | "binary_partition"
            | "chunked_partition"
            | "entangle"
    )
}

/// Whether an attribute requires a sub-group size. DPC++ ignores the `cl::` spelling.
pub fn pins_sub_group_size(namespace: Option<&str>, name: &str) -> bool {
    match name.trim_matches('_') {
        "reqd_sub_group_size" | "sub_group_size" => true,
        "intel_reqd_sub_group_size" => namespace != Some("cl"),
        _ => false,
    }
}

/// The read-modify-write methods of `atomic_ref`, and the functions of SYCL 1.2.1 and dpct.
pub fn is_atomic_update(name: &str) -> bool {
    let name = name.strip_prefix("atomic_").unwrap_or(name);
    name.starts_with("fetch_") || name.starts_with("compare_exchange") || name == "exchange"
}

/// The element of a `vec` that a method such as `x()` or `s3()` names.
pub fn vector_component(method: &str) -> Option<i64> {
    match method.as_bytes() {
        [letter] => b"xyzw".iter().position(|known| known == letter).map(|position| position as i64),
        [b's', digit] => char::from(*digit).to_digit(16).map(i64::from),
        _ => None,
    }
}

/// The standard algorithms that read all of the range that they are given first.
pub fn reads_range(name: &str) -> bool {
    matches!(name, "accumulate" | "reduce" | "inner_product" | "max_element" | "min_element" | "count" | "copy")
}

/// Whether a method with so many arguments is the one by which a kernel gives a value to a `sycl::reduction`.
pub fn adds_to_reducer(method: &str, arguments: usize) -> bool {
    (method, arguments) == ("combine", 1)
}
