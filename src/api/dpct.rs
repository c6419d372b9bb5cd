//! SYCLomatic's helper libraries, dpct and syclcompat: what replaces each name in standard SYCL.
//!
//! Names are written without the library's namespace. A trailing `*` stands for any ending.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::pattern::matches_any;

/// What to write for a helper.
#[derive(Debug)]
pub struct Replacement {
    names: &'static str,
    /// Completes "write ...".
    pub instead: &'static str,
    /// How the replacement differs, as a sentence; empty when the rewrite is mechanical.
    pub trap: &'static str,
}

const fn row(names: &'static str, instead: &'static str, trap: &'static str) -> Replacement {
    Replacement { names, instead, trap }
}

pub const NAMESPACES: [&str; 2] = ["dpct", "syclcompat"];

pub fn is_library_namespace(name: &str) -> bool {
    NAMESPACES.contains(&name)
}

/// Whether an `#include` of this name asks for one of the libraries' headers.
pub fn is_header(name: &str) -> bool {
    name.split(['/', '\\']).any(|part| is_library_namespace(part.strip_suffix(".hpp").unwrap_or(part)))
}

/// The templates that the libraries declare outside their namespace.
pub fn is_global_name(name: &str) -> bool {
    matches_any("dpct_kernel_name dpct_kernel_scalar syclcompat_kernel_name syclcompat_kernel_scalar", name)
}

/// Whether `using namespace dpct` explains an unqualified name that the project does not define.
pub fn is_distinctive(name: &str) -> bool {
    const ALSO_ELSEWHERE: &str = "min max pow clamp length fast_length isnan ffs sort stable_sort iota unique* copy_if \
        partition* remove* replace* transform* reduce* accessor malloc* memcpy memset free fill wait group launch \
        global constant shared local success atomic atomic_ref atomic_fence error_code image_channel_* \
        image_sampler image_format";
    // This is asked of every unqualified external name.
    static ENTRIES: LazyLock<(Vec<&str>, FxHashSet<&str>)> = LazyLock::new(|| {
        let entries = || HELPERS.iter().chain(SYCLCOMPAT).flat_map(|row| row.names.split(' '));
        (entries().filter_map(|entry| entry.strip_suffix('*')).collect(), entries().collect())
    });
    let (stems, names) = &*ENTRIES;
    (names.contains(name) || stems.iter().any(|stem| name.starts_with(stem))) && !matches_any(ALSO_ELSEWHERE, name)
}

/// Whether a helper, named without its namespace, may reach the library's queues, their context or the current device.
pub fn needs_queue(name: &str) -> bool {
    const STATELESS: &str = "queue_ptr event_ptr device_ptr destroy_event err0 err1 error_code success default_error \
        get_error_* exception_handler dim3 device_info get_device_info get_major_version get_minor_version \
        has_capability_or_fail device_count get_device_id memcpy_direction host_to_* device_to_* automatic atomic* \
        select_from_sub_group shift_sub_group_* permute_sub_group_by_xor match_* logical_group nd_range_barrier group \
        min max pow clamp length fast_length isnan ffs dp4a dp2a* vectorized_* sub_sat add_sat abs_diff \
        byte_level_permute* reverse_bits bfe* bfi* extend_* cast_* compare* unordered_compare* fmax_nan fmin_nan relu \
        cmul cdiv cabs conj cbrt DPCT_* __DPCT_HPP__ USE_DPCT_HELPER __dpct_* dpct_kernel_*";
    let name = name.strip_prefix("experimental::").unwrap_or(name);
    // A method of a device is judged with the expression that gives the device.
    let first = name.split("::").next().unwrap_or(name);
    !name.is_empty() && !name.starts_with("device_ext::") && !matches_any(STATELESS, first)
}

/// Whether a function gives the in-order queue that the whole program shares.
pub fn is_queue_accessor(name: &str) -> bool {
    matches!(name, "get_in_order_queue" | "get_default_queue")
}

/// Whether a type holds an error code.
pub fn is_code_type(name: &str) -> bool {
    matches!(name, "err0" | "err1" | "error_code")
}

/// The class that a function, or a method of a helper class, returns.
pub fn result_class(function: &str) -> Option<&'static str> {
    Some(match function {
        "get_current_device" | "get_device" | "cpu_device" | "current_device" => "device_ext",
        "instance" => "dev_mgr",
        "get_device_info" => "device_info",
        "create_host_rng" => "host_rng_ptr",
        "get_device_pointer" | "malloc_device" => "device_pointer",
        _ => return None,
    })
}

/// Whether objects of this type have methods of the library's own, unlike an alias of a standard type.
pub fn is_class(name: &str) -> bool {
    matches_any(
        "device_ext dev_mgr device_info global_memory constant_memory shared_memory device_memory accessor \
         pitched_data image_* sampling_info bindless_* logical_group group group_* rng_generator host_rng* fft_engine* \
         device_vector device_pointer device_iterator engine_ext memory_desc_ext descriptor* kernel_function* \
         exchange radix_sort atomic pointer_attributes",
        name,
    )
}

/// Whether a method of a helper class is the library's: `device_ext` inherits the rest from `sycl::device`.
pub fn is_own_method(class: &str, method: &str) -> bool {
    const INHERITED: &str = "get_info get_backend get_backend_info get_platform has has_extension is_cpu is_gpu \
        is_host is_accelerator create_sub_devices ext_* get";
    class != "device_ext" || !matches_any(INHERITED, method)
}

/// For a function or type, by its segments after the library's namespace.
pub fn helper(library: &str, segments: &[&str]) -> &'static Replacement {
    let own = if library == "syclcompat" { SYCLCOMPAT } else { &[] };
    let find = |name: &&str| own.iter().chain(HELPERS).find(|row| matches_any(row.names, name));
    if segments.first() == Some(&"experimental") && segments.iter().any(|name| name.contains("_sub_group")) {
        return &MASKED_SHUFFLE;
    }
    segments.iter().find_map(find).unwrap_or(&UNKNOWN)
}

pub fn method(library: &str, class: &str, name: &str) -> &'static Replacement {
    let is_about_device = matches!(class, "device_ext" | "dev_mgr" | "device_info");
    let own = DEVICE_METHODS.iter().chain(HELPERS).find(|row| is_about_device && matches_any(row.names, name));
    let is_query = is_about_device && name.starts_with("get_");
    own.unwrap_or_else(|| helper(library, &[if is_query { "device_info" } else { class }]))
}

/// For a macro that the libraries define. The switches that a program defines for them are not theirs.
pub fn for_macro(name: &str) -> Option<&'static Replacement> {
    MACROS.iter().find(|row| matches_any(row.names, name))
}

pub static INCLUDE: Replacement = row(
    "",
    "`#include <sycl/sycl.hpp>` alone, once no helper is left",
    "The helper headers also bring in standard ones such as <iostream>, <vector> and <cstring>: include those that \
     the file needs.",
);

pub static NAMESPACE: Replacement = row("", "nothing, once no helper is reached through it", "");

static UNKNOWN: Replacement = row(
    "",
    "the same operation with standard SYCL calls",
    "Read the helper's definition first: many wait for a queue or use the library's default one.",
);

static MASKED_SHUFFLE: Replacement = row(
    "",
    "`sycl::select_from_group`, `shift_group_left`, `shift_group_right` or `permute_group_by_xor`",
    "These take no lane mask: every work-item of the sub-group must reach the call.",
);

const ONE_QUEUE: &str = "Create it once and share it: separate queues do not order their commands, a queue is \
    out-of-order unless it has that property, and memory from dpct's queues belongs to dpct's own context.";

static MACROS: &[Replacement] = &[
    row(
        "DPCT_CHECK_ERROR SYCLCOMPAT_CHECK_ERROR",
        "the bare call, with `catch (const sycl::exception &)` where the error is handled",
        "The macro turns an exception into a code; without it, an uncaught error ends the program.",
    ),
    row(
        "DPCT_COMPATIBILITY_TEMP SYCLCOMPAT_COMPATIBILITY_TEMP",
        "`__SYCL_DEVICE_ONLY__` to tell device code from host code, or a `device.has(aspect)` query",
        "It stands for `__CUDA_ARCH__`, but is one fixed number on every device and is defined in host code too.",
    ),
    row("DPCT_PI DPCT_PI_F SYCLCOMPAT_PI SYCLCOMPAT_PI_F", "a constant of your own", "Keep a float one a float."),
    row("__dpct_inline__ __syclcompat_inline__", "`inline`, with `__attribute__((always_inline))` to force it", ""),
    row("__dpct_noinline__ __syclcompat_noinline__", "`__attribute__((noinline))`", ""),
    row("__dpct_align__ __syclcompat_align__", "`alignas(n)`", ""),
    row("DPCT_EXPORT SYCLCOMPAT_EXPORT", "your platform's export attribute", ""),
];

/// Where syclcompat differs from dpct.
static SYCLCOMPAT: &[Replacement] = &[
    row("free", "`sycl::free(p, q)`", "Neither waits, unlike `cudaFree`: finish the commands that use the memory."),
    row("malloc_host malloc_shared", "the `sycl::` function of the same name", "Pass the queue that will use it."),
    row(
        "local_id global_id work_group_id local_range global_range work_group_range",
        "the `sycl::nd_item` query",
        "`x` is the last dimension: index 2 of an `nd_item<3>`.",
    ),
    row("wg_barrier", "`sycl::group_barrier(item.get_group())`", ""),
    row("launch", "`q.parallel_for(sycl::nd_range<3>(grid * block, block), ...)`", "Ranges are in z, y, x order."),
    row("local_mem", "a `sycl::local_accessor` made in the command group", ""),
    row("wait wait_and_throw", "the queue's method of the same name", ""),
];

static DEVICE_METHODS: &[Replacement] = &[
    row("in_order_queue default_queue", "a `sycl::queue` with `property::queue::in_order`", ONE_QUEUE),
    row(
        "out_of_order_queue",
        "one shared `sycl::queue`",
        "Give it the context of the queues that it shares memory with.",
    ),
    row(
        "destroy_queue",
        "nothing: let the `sycl::queue` go out of scope",
        "Its destructor does not wait for its work.",
    ),
    row(
        "queues_wait_and_throw",
        "`q.wait_and_throw()`",
        "The helper waits for every queue of the device, as `cudaDeviceSynchronize` does: wait for each of yours.",
    ),
    row("reset", "nothing: SYCL has no device reset", "Wait for the queues and free their memory yourself."),
    row("get_context", "`q.get_context()`", "Memory may only be used by queues of the context that allocated it."),
    row(
        "get_max_sub_group_size",
        "the largest of `device.get_info<sycl::info::device::sub_group_sizes>()`",
        "A kernel may run with any size in that list unless it requires one.",
    ),
    row(
        "get_max_compute_units",
        "`device.get_info<sycl::info::device::max_compute_units>()`",
        "On Intel GPUs it counts execution units, which are much smaller than CUDA's multiprocessors.",
    ),
    row("get_max_work_group_size", "`device.get_info<sycl::info::device::max_work_group_size>()`", ""),
    row("get_global_mem_size", "`device.get_info<sycl::info::device::global_mem_size>()`", ""),
    row("get_local_mem_size", "`device.get_info<sycl::info::device::local_mem_size>()`", ""),
    row("get_name", "`device.get_info<sycl::info::device::name>()`", "It is a `std::string`, not a `char *`."),
    row(
        "get_max_clock_frequency",
        "`device.get_info<sycl::info::device::max_clock_frequency>()`",
        "SYCL answers in MHz; the helper and CUDA answer in kHz.",
    ),
    row(
        "get_memory_info",
        "`device.get_info<sycl::info::device::global_mem_size>()` for the total",
        "Standard SYCL cannot tell how much is free.",
    ),
];

static HELPERS: &[Replacement] = &[
    row("get_in_order_queue", "a `sycl::queue` with `property::queue::in_order`", ONE_QUEUE),
    row(
        "get_default_queue",
        "a `sycl::queue` with `property::queue::in_order` (without it under `DPCT_USM_LEVEL_NONE`)",
        ONE_QUEUE,
    ),
    row(
        "get_out_of_order_queue",
        "one shared `sycl::queue`",
        "Give it the context of the queues that it shares memory with.",
    ),
    row(
        "create_queue create_in_order_queue create_out_of_order_queue",
        "`sycl::queue(context, device)`, with `property::queue::in_order` for a CUDA stream",
        "Pass the context of the other queues, or their memory is not valid on this one. `queues_wait_and_throw`, \
         `dpct_free` and `sync_barrier` wait only for the queues that dpct made: wait for the new one at each of those \
         calls too, which `--fix` leaves to you.",
    ),
    row("queue_ptr", "`sycl::queue *`", ""),
    row("event_ptr", "`sycl::event *`", ""),
    row("device_ptr", "`char *`", ""),
    row("destroy_event", "`delete event`", ""),
    row(
        "get_default_context",
        "`q.get_context()`",
        "Memory may only be used by queues of the context that allocated it.",
    ),
    row(
        "get_current_device current_device device_ext",
        "a `sycl::device`, such as `q.get_device()`",
        "dpct's device also owns the queues and their context; a `sycl::device` owns neither, so keep them yourself.",
    ),
    row(
        "get_device cpu_device dev_mgr select_device device_count get_current_device_id current_device_id \
         get_device_id filter_device list_devices push_device* pop_device*",
        "`sycl::device::get_devices()` or a device selector, and pass the chosen device's queue around",
        "SYCL has no current device. dpct keeps one for each thread and numbers the default device 0, so its ids are \
         not positions in that list.",
    ),
    row(
        "get_major_version get_minor_version",
        "`device.has(aspect)` for the feature that the version stands for",
        "The number comes from the device's version string, and is a compute capability only on NVIDIA.",
    ),
    row(
        "device_info get_device_info",
        "`device.get_info<sycl::info::device::...>()` for each property",
        "Some of dpct's fields are fixed guesses with no SYCL query, and clock rates change from kHz to MHz.",
    ),
    row(
        "has_capability_or_fail",
        "`device.has(aspect)` for each aspect",
        "The helper throws when one is missing; `has` only answers.",
    ),
    row(
        "sync_barrier",
        "the event that the last command on the queue returned",
        "On the default queue the helper first waits for all of the device's queues.",
    ),
    row("err0 err1 error_code", "`int`, or `sycl::exception` in place of error codes", ""),
    row("success", "`0`", ""),
    row("default_error", "`999`, or throw in place of an error code", ""),
    row(
        "get_error_string_dummy get_error_dummy",
        "`what()` of a caught `sycl::exception`",
        "The helper returns a fixed placeholder, whatever the error was.",
    ),
    row("exception_handler", "an asynchronous handler of your own", "dpct's only prints the error and carries on."),
    row(
        "dim3",
        "`sycl::range<3>(z, y, x)`",
        "The order is reversed and no value defaults to 1: `dim3(n)` is `range<3>(1, 1, n)`, and `.x` is `[2]`.",
    ),
    row(
        "dpct_malloc malloc",
        "`sycl::malloc_device(bytes, q)`",
        "It returns null on failure, and has no pitched form: round the rows up yourself.",
    ),
    row(
        "dpct_free wait_and_free",
        "`q.wait()` and then `sycl::free(p, q)`",
        "The helper first waits for all of the device's queues, as `cudaFree` does; `sycl::free` waits for none.",
    ),
    row("async_dpct_free enqueue_free", "`sycl::free` in a `host_task` that depends on the last use", ""),
    row(
        "dpct_memcpy memcpy",
        "`q.memcpy(to, from, bytes).wait()`",
        "The helper blocks, as `cudaMemcpy` does; without `.wait()` the copy has only been queued.",
    ),
    row(
        "dpct_memset* memset fill",
        "`q.memset(p, value, bytes).wait()`, or `q.fill` for wider values",
        "The helper blocks; without `.wait()` the command has only been queued.",
    ),
    row("async_dpct_memcpy memcpy_async", "`q.memcpy(to, from, bytes)`", "Copy pitched memory row by row."),
    row("async_dpct_memset* memset_async fill_async", "`q.memset(p, value, bytes)`, or `q.fill`", ""),
    row(
        "memcpy_direction host_to_* device_to_* automatic",
        "nothing: `q.memcpy` finds the direction from the pointers",
        "",
    ),
    row(
        "pitched_data memcpy_parameter",
        "a pointer and a pitch of your own",
        "Standard SYCL copies no pitched memory.",
    ),
    row(
        "global_memory constant_memory shared_memory device_memory accessor constant global shared local memory_region",
        "memory from `sycl::malloc_device` (`malloc_shared` for managed memory), passed to the kernel",
        "The helper allocates and copies its initial value on first use; do both before the first launch.",
    ),
    row(
        "get_buffer* get_access access_wrapper get_host_ptr buffer_t",
        "a `sycl::buffer` and its accessors, or USM",
        "",
    ),
    row(
        "atomic_fetch_compare_*",
        "a `compare_exchange_strong` loop on a `sycl::atomic_ref`",
        "Like `atomicInc` and `atomicDec`, the helper wraps round at a bound, which `fetch_add` does not.",
    ),
    row(
        "atomic_compare_exchange_strong",
        "`compare_exchange_strong` on a `sycl::atomic_ref`",
        "The helper returns the old value, as `atomicCAS` does; the method returns a bool and overwrites `expected`.",
    ),
    row(
        "atomic_fetch_* atomic_exchange atomic",
        "the same operation on a `sycl::atomic_ref<T, memory_order::relaxed, memory_scope::device>`",
        "Keep any order, scope and address space that the call names.",
    ),
    row(
        "select_from_sub_group",
        "`sycl::select_from_group(sg, x, lane)`",
        "The helper counts lanes within segments of 32 (or its last argument) and wraps round; the standard \
         function counts within the whole sub-group.",
    ),
    row(
        "shift_sub_group_left shift_sub_group_right",
        "`sycl::shift_group_left` or `sycl::shift_group_right`",
        "In the helper, lanes at the edge of a segment of 32 (or its last argument) keep their own value, as in \
         CUDA; the standard function gives them an unspecified one.",
    ),
    row(
        "permute_sub_group_by_xor",
        "`sycl::permute_group_by_xor(sg, x, mask)`",
        "The mask must be the same in every lane and below the sub-group size; the helper returns a lane's own value \
         when the mask leaves its segment of 32 (or its last argument).",
    ),
    row(
        "match_any_over_sub_group match_all_over_sub_group",
        "a loop of `sycl::group_broadcast` and comparisons",
        "A 32-bit mask cannot describe a sub-group of 64.",
    ),
    row(
        "logical_group",
        "arithmetic on `item.get_local_linear_id()`",
        "A part of a sub-group has no barrier of its own.",
    ),
    row(
        "nd_range_barrier",
        "two kernels, split at the barrier",
        "SYCL does not promise that all work-groups run at once.",
    ),
    row(
        "group",
        "SYCL's group algorithms, such as `sycl::reduce_over_group`",
        "Each takes one value from a work-item; sorting and exchange have no standard form.",
    ),
    row(
        "min max",
        "`sycl::min` or `sycl::max` (`fmin` or `fmax` for floating point)",
        "Cast both arguments to one type.",
    ),
    row("pow", "`sycl::pow`, or `sycl::pown` for an integer exponent", "`sycl::pow` needs both arguments in one type."),
    row("clamp length isnan", "the `sycl::` function of the same name", "Check that it takes these argument types."),
    row("fast_length", "`sycl::length`", "The helper is approximate for up to four elements."),
    row("ffs", "`x == 0 ? 0 : sycl::ctz(x) + 1`", ""),
    row(
        "dp4a dp2a*",
        "the products of the packed parts, added to the third argument",
        "Each part is signed or unsigned as its argument is.",
    ),
    row(
        "vectorized_* sub_sat add_sat abs_diff byte_level_permute* reverse_bits bfe* bfi* extend_*",
        "the operation on each part, through `sycl::vec::as` or shifts and masks",
        "Keep the signedness and the saturation of the parts.",
    ),
    row("dpct_kernel_* syclcompat_kernel_*", "nothing: SYCL 2020 kernels need no name", ""),
    row(
        "rng rng_generator host_rng* create_host_rng random_engine_type",
        "oneMKL's random number engines; standard SYCL has none",
        "The same seed may give another sequence.",
    ),
    row(
        "fft fft_* blas blas_gemm sparse lapack gemm* library_data_t get_value matrix_mem_copy",
        "the oneMKL call; standard SYCL has none",
        "oneMKL calls return before they finish, and take scalars by value.",
    ),
    row("dnnl engine_ext memory_desc_ext", "the oneDNN call; standard SYCL has none", ""),
    row(
        "device_vector device_pointer device_iterator get_device_pointer get_raw_pointer malloc_device free_device \
         sort* stable_sort iota unique* copy_if partition* remove* replace* transform* reduce* segmented_* \
         make_counting_iterator make_constant_iterator",
        "USM memory and oneDPL's algorithms; standard SYCL has none",
        "Several of dpct's, such as `sort` and `unique`, work by key on two ranges, unlike their namesakes.",
    ),
    row(
        "image_accessor_ext",
        "a `const T *` with the width, the height and the pitch, and for `read(x, y)` a load of \
         `data[row * pitch + column]`, with each coordinate rounded down and passed through `sycl::clamp`",
        "That is nearest filtering, clamped to the edge. For linear filtering, subtract 0.5 from each coordinate and \
         `sycl::mix` the neighbours by its fraction.",
    ),
    row(
        "sampling_info",
        "nothing on the host, and its three modes in the code that reads",
        "Multiply normalised coordinates by the size. `repeat` takes an index modulo the size, `clamp_to_edge` the \
         nearest that is inside, and `clamp` gives 0 outside.",
    ),
    row(
        "image_channel*",
        "the element type of a pointer: `float`, or `sycl::uchar4` for four channels of 8 bits",
        "A texture that was read as normalised floats also divided each integer by its type's largest value.",
    ),
    row(
        "image_matrix* image_mem_wrapper* to_pitched_data",
        "`sycl::malloc_device<T>(width * height, q)`, filled by `q.memcpy`",
        "Its rows are then `width` elements apart.",
    ),
    row(
        "image_data*",
        "a struct of your own that holds the pointer, the width, the height and the pitch",
        "dpct counts the pitch in bytes, and so the width of linear data.",
    ),
    row(
        "image_wrapper* create_image_wrapper",
        "the pointer to the data and its sizes, captured by the kernel in place of `get_access` and `get_sampler`",
        "The helper copies device memory into its image, so a kernel that also writes the data needs a copy to read.",
    ),
    row(
        "image_* bindless_* create_bindless_image destroy_bindless_image",
        "plain memory, read through a pointer; or DPC++'s bindless images, where hardware filtering matters",
        "Standard SYCL's `sampled_image` is optional, and most of its formats have four channels.",
    ),
    row(
        "command_graph* node_ptr begin_recording end_recording",
        "commands ordered by events, or DPC++'s graph extension",
        "Standard SYCL cannot record and replay commands.",
    ),
];
