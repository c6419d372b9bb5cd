//! The forms that SYCL 2020 or DPC++ deprecates or has removed.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use self::Change::*;
use self::Status::*;
use super::pattern::matches_any;
use crate::source::Symbol;

#[derive(Debug)]
pub struct Form {
    /// As messages write it. A method's is `class::method`.
    pub title: &'static str,
    /// Split by spaces: its names inside `sycl`, or the names of the method or attribute.
    names: &'static str,
    /// For a method, the classes that have it.
    classes: &'static str,
    pub status: Status,
    /// Completes "use ...".
    pub replacement: &'static str,
    pub change: Change,
    /// What to check after the change, unless it keeps behaviour.
    pub review: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// By SYCL 2020.
    Deprecated,
    /// By DPC++, whose extension it is.
    Superseded,
    /// SYCL 2020 lacks it, but DPC++ still has it.
    Dropped,
    /// DPC++ no longer compiles it.
    Removed,
    /// DPC++ accepts it, to no effect.
    Ignored,
}

/// How a use is rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    ByHand,
    /// The last part of the name becomes this.
    Last(&'static str),
    /// The name becomes this one inside `sycl`.
    InSycl(&'static str),
    Whole(&'static str),
    Selector,
    LocalAccessor,
    GroupBarrier,
    /// The method becomes this free function, which takes the group first.
    GroupFunction(&'static str),
    Fence,
    MultiPointer,
    HostAccess,
}

impl Form {
    pub fn is_method(&self) -> bool {
        !self.classes.is_empty()
    }

    pub fn is_of(&self, class: &str) -> bool {
        matches_any(self.classes, class)
    }

    const fn by(self, change: Change) -> Form {
        Form { change, ..self }
    }

    const fn check(self, review: &'static str) -> Form {
        Form { review: Some(review), ..self }
    }

    const fn of(self, classes: &'static str) -> Form {
        Form { classes, ..self }
    }
}

const fn form(title: &'static str, names: &'static str, status: Status, replacement: &'static str) -> Form {
    Form { title, names, classes: "", status, replacement, change: Change::ByHand, review: None }
}

/// The forms whose name ends in this word, each with that full name.
pub fn ending_in(word: Symbol) -> &'static [(&'static Form, Vec<Symbol>)] {
    type Spelling = (&'static Form, Vec<Symbol>);
    static BY_LAST: LazyLock<FxHashMap<Symbol, Vec<Spelling>>> = LazyLock::new(|| {
        let mut by_last: FxHashMap<Symbol, Vec<_>> = FxHashMap::default();
        for (form, name) in NAMES.iter().flat_map(|form| form.names.split(' ').map(move |name| (form, name))) {
            let full: Vec<Symbol> = ["sycl"].into_iter().chain(name.split("::")).map(Symbol::from).collect();
            by_last.entry(full[full.len() - 1]).or_default().push((form, full));
        }
        by_last
    });
    BY_LAST.get(&word).map_or(&[], Vec::as_slice)
}

/// Whether a using-directive is enough to take this unqualified name for SYCL's.
pub fn is_distinctive(name: &str) -> bool {
    name.ends_with("_selector") || name.ends_with("_class") || name.starts_with("this_") || name == "make_ptr"
}

pub fn methods(name: Symbol) -> impl Iterator<Item = &'static Form> {
    static BY_NAME: LazyLock<FxHashMap<Symbol, Vec<&Form>>> = LazyLock::new(|| {
        let mut by_name: FxHashMap<Symbol, Vec<_>> = FxHashMap::default();
        for form in METHODS {
            form.names.split(' ').for_each(|name| by_name.entry(name.into()).or_default().push(form));
        }
        by_name
    });
    BY_NAME.get(&name).into_iter().flatten().copied()
}

pub fn attribute(namespace: Option<&str>, name: &str) -> Option<&'static Form> {
    let is_it =
        |own: &str| own.split_once("::").map_or((None, own), |(outer, own)| (Some(outer), own)) == (namespace, name);
    ATTRIBUTES.iter().find(|form| form.names.split(' ').any(is_it))
}

pub static HEADER: Form = form("<CL/sycl.hpp>", "", Superseded, "`<sycl/sycl.hpp>`, once nothing names `cl::sycl`");
pub static OFFSET: Form =
    form("offset (of a launch)", "", Deprecated, "an offset that the kernel adds to its id itself");
pub static NAMESPACE: Form = form("cl::sycl", "", Superseded, "the namespace `sycl`");

#[rustfmt::skip]
static ATTRIBUTES: &[Form] = &[
    form("[[intel::reqd_sub_group_size]]", "intel::reqd_sub_group_size intel::sub_group_size", Superseded,
        "`[[sycl::reqd_sub_group_size]]`").by(InSycl("reqd_sub_group_size")),
    form("__attribute__((intel_reqd_sub_group_size))", "intel_reqd_sub_group_size", Superseded,
        "`[[sycl::reqd_sub_group_size]]`").by(InSycl("reqd_sub_group_size")),
    form("[[cl::intel_reqd_sub_group_size]]", "cl::intel_reqd_sub_group_size", Ignored,
        "`[[sycl::reqd_sub_group_size]]`").by(InSycl("reqd_sub_group_size"))
        .check("that every device offers the size, which now takes effect"),
    form("[[cl::reqd_work_group_size]]", "cl::reqd_work_group_size intel::reqd_work_group_size reqd_work_group_size",
        Deprecated, "`[[sycl::reqd_work_group_size]]`").by(InSycl("reqd_work_group_size"))
        .check("that the sizes match the launch's local range in number and order"),
];

#[rustfmt::skip]
static NAMES: &[Form] = &[
    form("access::mode", "access::mode", Deprecated, "`sycl::access_mode`").by(InSycl("access_mode")),
    form("access::target", "access::target", Deprecated, "`sycl::target`").by(InSycl("target")),
    form("access::placeholder", "access::placeholder", Deprecated, "an accessor that is made without a handler"),
    form("access_mode::discard_write", "access::mode::discard_write access_mode::discard_write", Deprecated,
        "the mode `write` and the property `sycl::no_init`").by(Last("write")).check(NO_INIT),
    form("access_mode::discard_read_write", "access::mode::discard_read_write access_mode::discard_read_write",
        Deprecated, "the mode `read_write` and the property `sycl::no_init`").by(Last("read_write")).check(NO_INIT),
    form("access_mode::atomic", "access::mode::atomic access_mode::atomic", Deprecated,
        "the mode `read_write`, with `sycl::atomic_ref` on the elements"),
    form("target::global_buffer", "access::target::global_buffer target::global_buffer", Deprecated,
        "`target::device`").by(Last("device")),
    form("target::constant_buffer", "access::target::constant_buffer target::constant_buffer", Deprecated,
        "`target::device` with the mode `read`").by(Last("device")).check(SAME_TYPES),
    form("target::host_buffer", "access::target::host_buffer target::host_buffer", Deprecated, "`sycl::host_accessor`"),
    form("target::local", "access::target::local target::local", Deprecated, "`sycl::local_accessor<T, N>`")
        .by(LocalAccessor).check(SAME_TYPES),
    form("address_space::constant_space", "access::address_space::constant_space constant_ptr", Deprecated,
        "a pointer to constant data in global memory"),
    form("gpu_selector", "gpu_selector", Deprecated, "`sycl::gpu_selector_v`").by(Selector),
    form("cpu_selector", "cpu_selector", Deprecated, "`sycl::cpu_selector_v`").by(Selector),
    form("default_selector", "default_selector", Deprecated, "`sycl::default_selector_v`").by(Selector),
    form("accelerator_selector", "accelerator_selector", Deprecated, "`sycl::accelerator_selector_v`").by(Selector),
    form("device_selector", "device_selector", Dropped, "a callable that takes a device and returns its score"),
    form("host_selector", "host_selector", Removed, "`sycl::cpu_selector_v`; there is no host device"),
    form("sycl::atomic", "atomic atomic_load atomic_store atomic_exchange atomic_compare_exchange_strong \
        atomic_fetch_add atomic_fetch_sub atomic_fetch_and atomic_fetch_or atomic_fetch_xor atomic_fetch_min \
        atomic_fetch_max", Deprecated, "`sycl::atomic_ref`, with relaxed order and device scope"),
    form("sycl::byte", "byte", Deprecated, "`std::byte`, or `std::uint8_t` for the same type").by(Whole("std::uint8_t")),
    form("sycl::cl_float (like its kin)", "cl_bool cl_char cl_uchar cl_short cl_ushort cl_int cl_uint cl_long cl_ulong \
        cl_half cl_float cl_double", Dropped, "the C++ type, or the same name in `sycl::opencl`"),
    form("make_ptr", "make_ptr", Deprecated, "`sycl::address_space_cast`"),
    form("noinit", "noinit property::noinit", Dropped, "`no_init`").by(Last("no_init")),
    form("sycl::program", "program", Removed, "`sycl::kernel_bundle`"),
    form("sycl::runtime_error (like its kin)", "runtime_error kernel_error accessor_error nd_range_error event_error \
        invalid_parameter_error device_error compile_program_error link_program_error invalid_object_error \
        memory_allocation_error platform_error profiling_error feature_not_supported", Removed,
        "`sycl::exception` and its `code()`"),
    form("vector_class", "vector_class", Removed, "`std::vector`").by(Whole("std::vector")),
    form("string_class", "string_class", Removed, "`std::string`").by(Whole("std::string")),
    form("function_class", "function_class", Removed, "`std::function`").by(Whole("std::function")),
    form("mutex_class", "mutex_class", Removed, "`std::mutex`").by(Whole("std::mutex")),
    form("shared_ptr_class", "shared_ptr_class", Removed, "`std::shared_ptr`").by(Whole("std::shared_ptr")),
    form("unique_ptr_class", "unique_ptr_class", Removed, "`std::unique_ptr`").by(Whole("std::unique_ptr")),
    form("weak_ptr_class", "weak_ptr_class", Removed, "`std::weak_ptr`").by(Whole("std::weak_ptr")),
    form("hash_class", "hash_class", Removed, "`std::hash`").by(Whole("std::hash")),
    form("exception_ptr_class", "exception_ptr_class", Removed, "`std::exception_ptr`").by(Whole("std::exception_ptr")),
    form("sycl::ONEAPI", "ONEAPI INTEL", Removed, "the standard name, or `sycl::ext::oneapi` or `sycl::ext::intel`"),
    form("ext::oneapi::atomic_ref", "ext::oneapi::atomic_ref", Removed, "`sycl::atomic_ref`").by(InSycl("atomic_ref")),
    form("ext::oneapi::atomic_fence", "ext::oneapi::atomic_fence", Removed, "`sycl::atomic_fence`").by(InSycl("atomic_fence")),
    form("ext::oneapi::memory_order", "ext::oneapi::memory_order", Removed, "`sycl::memory_order`").by(InSycl("memory_order")),
    form("ext::oneapi::memory_scope", "ext::oneapi::memory_scope", Removed, "`sycl::memory_scope`").by(InSycl("memory_scope")),
    form("ext::oneapi::sub_group", "ext::oneapi::sub_group", Superseded, "`sycl::sub_group`").by(InSycl("sub_group")),
    form("ext::oneapi::broadcast", "ext::oneapi::broadcast", Removed, "`sycl::group_broadcast`").by(InSycl("group_broadcast")),
    form("ext::oneapi::reduce", "ext::oneapi::reduce", Removed, "`sycl::reduce_over_group`, or `joint_reduce` for a range")
        .by(InSycl("reduce_over_group")).check(NO_RANGE),
    form("ext::oneapi::inclusive_scan", "ext::oneapi::inclusive_scan", Removed, "`sycl::inclusive_scan_over_group`")
        .by(InSycl("inclusive_scan_over_group")).check(NO_RANGE),
    form("ext::oneapi::exclusive_scan", "ext::oneapi::exclusive_scan", Removed, "`sycl::exclusive_scan_over_group`")
        .by(InSycl("exclusive_scan_over_group")).check(NO_RANGE),
    form("ext::oneapi::any_of", "ext::oneapi::any_of", Removed, "`sycl::any_of_group`").by(InSycl("any_of_group")).check(NO_RANGE),
    form("ext::oneapi::all_of", "ext::oneapi::all_of", Removed, "`sycl::all_of_group`").by(InSycl("all_of_group")).check(NO_RANGE),
    form("ext::oneapi::none_of", "ext::oneapi::none_of", Removed, "`sycl::none_of_group`").by(InSycl("none_of_group")).check(NO_RANGE),
    form("experimental::this_nd_item", "ext::oneapi::experimental::this_nd_item", Superseded,
        "`ext::oneapi::this_work_item::get_nd_item`").by(InSycl("ext::oneapi::this_work_item::get_nd_item")),
    form("experimental::this_group", "ext::oneapi::experimental::this_group", Superseded,
        "`ext::oneapi::this_work_item::get_work_group`").by(InSycl("ext::oneapi::this_work_item::get_work_group")),
    form("experimental::this_sub_group", "ext::oneapi::experimental::this_sub_group", Superseded,
        "`ext::oneapi::this_work_item::get_sub_group`").by(InSycl("ext::oneapi::this_work_item::get_sub_group")),
    form("experimental::this_item", "ext::oneapi::experimental::this_item ext::oneapi::experimental::this_id", Superseded,
        "an `nd_range` launch and `ext::oneapi::this_work_item::get_nd_item`"),
    form("info::device::extensions (like its kin)", "info::device::extensions info::platform::extensions \
        info::device::image_support info::device::host_unified_memory info::device::is_compiler_available \
        info::device::is_linker_available info::device::queue_profiling", Deprecated, "`device::has` with an aspect"),
    form("info::device::max_constant_buffer_size (like its kin)", "info::device::max_constant_buffer_size \
        info::device::max_constant_args info::device::is_endian_little info::device::printf_buffer_size \
        info::device::preferred_interop_user_sync", Deprecated, "no query: SYCL 2020 has none in its place"),
];

#[rustfmt::skip]
static METHODS: &[Form] = &[
    form("nd_item::barrier", "barrier", Dropped, "`sycl::group_barrier(item.get_group())`, which fences both local \
        and global memory").of("nd_item").by(GroupBarrier),
    form("sub_group::barrier", "barrier", Superseded, "`sycl::group_barrier(sub_group)`").of("sub_group")
        .by(GroupFunction("group_barrier")),
    form("mem_fence", "mem_fence", Dropped, "`sycl::atomic_fence`").of("nd_item group").by(Fence)
        .check("the scope: a fence that hands data to other work-groups needs `memory_scope::device`"),
    form("sub_group::shuffle", "shuffle", Removed, "`sycl::select_from_group`").of("sub_group")
        .by(GroupFunction("select_from_group")),
    form("sub_group::shuffle_down", "shuffle_down", Removed, "`sycl::shift_group_left`").of("sub_group")
        .by(GroupFunction("shift_group_left")),
    form("sub_group::shuffle_up", "shuffle_up", Removed, "`sycl::shift_group_right`").of("sub_group")
        .by(GroupFunction("shift_group_right")),
    form("sub_group::shuffle_xor", "shuffle_xor", Removed, "`sycl::permute_group_by_xor`").of("sub_group")
        .by(GroupFunction("permute_group_by_xor")),
    form("sub_group::load (like its store)", "load store", Superseded,
        "indexing by the local id, or `ext::oneapi::experimental::group_load` and `group_store`").of("sub_group"),
    form("group::get_id", "get_id", Superseded, "`get_group_id`").of("group").by(Last("get_group_id")),
    form("group::get_linear_id", "get_linear_id", Superseded, "`get_group_linear_id`").of("group")
        .by(Last("get_group_linear_id")),
    form("group::get_global_range", "get_global_range", Superseded, "`get_group_range() * get_max_local_range()`").of("group"),
    form("get_offset", "get_offset", Deprecated, "an offset that the kernel adds to its id itself").of("nd_item item nd_range"),
    form("accessor::get_pointer", "get_pointer", Deprecated, "`get_multi_ptr<sycl::access::decorated::no>()`")
        .of("accessor local_accessor").by(MultiPointer)
        .check("that the accessor is for a kernel, and that a plain pointer will do where a `multi_ptr` was"),
    form("get_count", "get_count", Deprecated, "`size`").of("buffer accessor local_accessor host_accessor vec").by(Last("size")),
    form("get_size", "get_size", Deprecated, "`byte_size`").of("buffer accessor local_accessor host_accessor vec")
        .by(Last("byte_size")),
    form("stream::get_size", "get_size", Deprecated, "`size`").of("stream").by(Last("size")),
    form("stream::get_max_statement_size", "get_max_statement_size", Deprecated, "`get_work_item_buffer_size`").of("stream")
        .by(Last("get_work_item_buffer_size")),
    form("buffer::get_access with no handler", "get_access", Deprecated, "`get_host_access`").of("buffer").by(HostAccess)
        .check("that the result is not kept in a variable or parameter of the old accessor type"),
    form("has_extension", "has_extension", Deprecated, "`has` with an aspect").of("device platform"),
    form("is_host", "is_host", Removed, "nothing: there is no host device").of("device queue context platform event"),
];

const NO_INIT: &str = "whether to pass `sycl::no_init` too, without which the old contents are copied to the device";
const SAME_TYPES: &str = "that each function which takes the accessor was changed with it";
const NO_RANGE: &str = "that no call takes a range of pointers, which needs the `joint_` function";
