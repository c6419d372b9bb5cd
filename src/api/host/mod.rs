//! What the host functions of SYCL, dpct, PyTorch and the standard library do with queues and memory, by name.

mod classes;
mod commands;
mod functions;
mod routines;

pub use classes::*;
pub use commands::*;
pub use functions::*;
pub use routines::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Device,
    /// Shared or host USM, which both sides can reach.
    Shared,
    /// What `malloc`, `new` and the standard containers give.
    Heap,
    Stack,
    Buffer,
    Unknown,
}

/// The names by which a program shows that its kernels can use pointers to plain host memory: the device may reach
/// it, or OpenMP's directives, which are not read, may exchange the pointers for a device's.
pub const SYSTEM_MEMORY: [&str; 2] = ["usm_system_allocations", "omp_get_interop_ptr"];

/// The names by which a function shows that it may wait for commands.
pub const WAITS: [&str; 8] = [
    "wait",
    "wait_and_throw",
    "queues_wait_and_throw",
    "synchronize",
    "dpct_free",
    "dpct_memcpy",
    "sync_barrier",
    "get_profiling_info",
];

/// The memory that an enumerator of `usm::alloc` stands for.
pub fn usm_kind(enumerator: &str) -> Option<Memory> {
    match enumerator {
        "device" => Some(Memory::Device),
        "shared" | "host" => Some(Memory::Shared),
        _ => None,
    }
}

/// Whether a call is likely to submit a command, other than a launch, or to allocate or free device memory.
pub fn is_command(name: &str, is_method: bool, arguments: usize) -> bool {
    match name {
        "memcpy" | "memset" => arguments >= if is_method { 2 } else { 4 },
        "copy" | "fill" => is_method && arguments >= 3,
        "ext_oneapi_memcpy2d" | "ext_oneapi_copy2d" => true,
        "free" => !is_method && arguments == 2,
        "submit" => is_method,
        "get_ptr" => is_method && arguments <= 1,
        "malloc" | "aligned_alloc" => arguments >= 3,
        "malloc_device" | "aligned_alloc_device" | "dpct_malloc" | "async_malloc" => true,
        "async_dpct_memcpy" | "async_dpct_memset" | "memcpy_async" | "memset_async" | "fill_async" => true,
        _ if is_method => false,
        _ => blas(name).is_some_and(|(_, count)| arguments >= count) || planned(name, arguments).is_some(),
    }
}
