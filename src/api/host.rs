//! What the host functions of SYCL, dpct and the standard library do with queues and memory, by name.

use super::pattern::matches_any;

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

/// Whose function a name is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// `std::`, `sycl::`, or unqualified.
    Standard,
    Dpct,
    Syclcompat,
}

/// The names by which a program shows that its kernels can use pointers to plain host memory: the device may reach
/// it, or OpenMP's directives, which are not read, may exchange the pointers for a device's.
pub const SYSTEM_MEMORY: [&str; 2] = ["usm_system_allocations", "omp_get_interop_ptr"];

/// The memory that a function allocates, and the position of its size.
pub fn allocation(owner: Owner, name: &str, arguments: usize) -> Option<(Memory, usize)> {
    Some(match (name, owner, arguments) {
        ("malloc_device" | "dpct_malloc", ..) | ("malloc", Owner::Syclcompat, _) => (Memory::Device, 0),
        ("aligned_alloc_device", ..) => (Memory::Device, 1),
        ("malloc_shared" | "malloc_host", ..) => (Memory::Shared, 0),
        ("aligned_alloc_shared" | "aligned_alloc_host", ..) => (Memory::Shared, 1),
        ("malloc", _, 1) | ("calloc" | "_mm_malloc" | "_aligned_malloc", _, 2) => (Memory::Heap, 0),
        ("aligned_alloc" | "memalign", _, 2) => (Memory::Heap, 1),
        // SYCL's, which are given the kind of memory.
        ("malloc", _, 3..) => (Memory::Unknown, 0),
        ("aligned_alloc", _, 4..) => (Memory::Unknown, 1),
        _ => return None,
    })
}

/// Whether a call is likely to submit a command, other than a launch, or to allocate device memory.
pub fn is_command(name: &str, is_method: bool, arguments: usize) -> bool {
    match name {
        "memcpy" | "memset" => arguments >= if is_method { 2 } else { 4 },
        "copy" | "fill" => is_method && arguments >= 3,
        "ext_oneapi_memcpy2d" | "ext_oneapi_copy2d" => true,
        "submit" => is_method,
        "get_ptr" => is_method && arguments <= 1,
        "malloc" | "aligned_alloc" => arguments >= 3,
        "malloc_device" | "aligned_alloc_device" | "dpct_malloc" => true,
        "async_dpct_memcpy" | "async_dpct_memset" | "memcpy_async" | "memset_async" | "fill_async" => true,
        _ if is_method => false,
        _ => blas(name).is_some_and(|(_, count)| arguments >= count) || planned(name, arguments).is_some(),
    }
}

/// What a function does with the memory behind its arguments, by position.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effect {
    pub reads: &'static [usize],
    pub writes: &'static [usize],
    /// The argument that counts bytes.
    pub bytes: Option<usize>,
}

/// The standard functions that go through a pointer or an iterator. With an execution policy in front, the
/// algorithms' first argument is no pointer and their count is another.
pub fn effect(name: &str, arguments: usize) -> Option<Effect> {
    const READERS: &str = "accumulate reduce transform_reduce inner_product equal mismatch max_element min_element \
        minmax_element count count_if find find_if all_of any_of none_of is_sorted for_each copy copy_if transform \
        partial_sum inclusive_scan exclusive_scan lower_bound upper_bound fwrite strlen strcmp puts fputs";
    const WRITERS: &str = "fill fill_n iota generate generate_n sort stable_sort reverse shuffle nth_element fread";
    let of = |reads, writes, bytes| Some(Effect { reads, writes, bytes });
    match (name, arguments) {
        ("memcpy" | "memmove", 3) => of(&[1], &[0], Some(2)),
        ("memcmp", 3) => of(&[0, 1], &[], Some(2)),
        ("memset", 3) => of(&[], &[0], Some(2)),
        ("copy" | "copy_n" | "partial_sum" | "move" | "inclusive_scan", 3)
        | ("transform" | "copy_if" | "exclusive_scan", 4) => of(&[0], &[2], None),
        ("uninitialized_copy" | "uninitialized_copy_n", 3) => of(&[0], &[2], None),
        ("copy", 2) => of(&[0], &[1], None),
        ("equal" | "mismatch", 3) | ("inner_product", 4) => of(&[0, 2], &[], None),
        _ if matches_any(READERS, name) => of(&[0], &[], None),
        _ if matches_any(WRITERS, name) => of(&[], &[0], None),
        _ => None,
    }
}

/// oneMKL's common BLAS routines, with the number of arguments before their dependencies. The queue comes first.
pub fn blas(name: &str) -> Option<(Effect, usize)> {
    let of = |reads, writes, count| Some((Effect { reads, writes, bytes: None }, count));
    match name {
        "dot" | "dotc" | "dotu" => of(&[2, 4], &[6], 7),
        "nrm2" | "asum" | "iamax" | "iamin" => of(&[2], &[4], 5),
        "scal" => of(&[], &[3], 5),
        "axpy" => of(&[3], &[5], 7),
        "gemv" => of(&[5, 7], &[10], 12),
        "gemm" => of(&[7, 9], &[12], 14),
        _ => None,
    }
}

/// oneMKL's generators and transforms. Each writes, at least, the argument that is listed.
pub fn planned(name: &str, arguments: usize) -> Option<Effect> {
    let writes: &[usize] = match (name, arguments) {
        ("generate", 4..) => &[3],
        ("compute_forward" | "compute_backward", 2) => &[1],
        ("compute_forward" | "compute_backward", 3..) => &[2],
        _ => return None,
    };
    Some(Effect { writes, ..Effect::default() })
}

/// MPI's transfers, which know nothing of queues.
pub fn message(name: &str) -> Option<Effect> {
    let of = |reads, writes| Some(Effect { reads, writes, bytes: None });
    match name.strip_prefix("MPI_")? {
        "Send" | "Ssend" | "Isend" | "Bcast" => of(&[0], &[]),
        "Recv" | "Irecv" => of(&[], &[0]),
        "Reduce" | "Allreduce" => of(&[0], &[1]),
        "Gather" | "Allgather" | "Alltoall" => of(&[0], &[3]),
        "Sendrecv" => of(&[0], &[5]),
        _ => None,
    }
}

pub fn gives_dpct_queue(function: &str) -> bool {
    matches!(
        function.strip_prefix("get_").unwrap_or(function),
        "default_queue" | "in_order_queue" | "out_of_order_queue"
    )
}

/// dpct's and syclcompat's classes for CUDA's `__device__` and `__constant__` variables.
pub fn is_device_variable(class: &str) -> bool {
    matches!(class, "global_memory" | "constant_memory")
}

/// The functions whose result is a number that the program's user chooses.
pub fn parses_number(name: &str) -> bool {
    matches_any("atoi atol atoll stoi stol stoll stoul stoull strtol strtoll strtoul strtoull", name)
}

/// The functions of C and POSIX, and dpct's queries, that cannot wait on a queue.
pub fn never_waits(name: &str) -> bool {
    const NAMES: &str = "printf fprintf sprintf snprintf putchar fflush fopen fclose fseek ftell fgets fscanf sscanf perror \
        atof strtod strtof strcpy strncpy strncmp rand srand drand48 lrand48 random time clock clock_gettime \
        gettimeofday getenv sleep usleep omp_get_wtime isnan isinf round roundf now duration_cast to_string \
        get_current_device get_device get_current_device_id get_device_id device_count select_device";
    matches_any(NAMES, name) || super::api::is_c_math(name) || parses_number(name)
}

/// The methods of a queue or an event after which a program can know that it has finished.
pub fn waits(method: &str) -> bool {
    matches!(method, "wait" | "wait_and_throw" | "get_profiling_info" | "ext_oneapi_empty" | "khr_empty")
}

/// The methods, of whatever class, that only ask about their object or change a container.
pub fn only_asks(method: &str) -> bool {
    const NAMES: &str = "size length end cend at front back empty capacity count c_str str reserve time_since_epoch is_open good fail what \
        get_device get_context get_platform get_backend get_info has has_property is_in_order is_gpu is_cpu \
        throw_asynchronous get_range get_size get_count byte_size get_name precision flush close";
    matches_any(NAMES, method)
}

/// The methods of a queue that submit a command about which nothing more is known.
pub fn is_other_command(method: &str) -> bool {
    const NAMES: &str = "prefetch mem_advise ext_oneapi_memcpy2d ext_oneapi_copy2d ext_oneapi_fill2d \
        ext_oneapi_memset2d ext_oneapi_copy ext_oneapi_graph";
    matches_any(NAMES, method)
}

/// What a queue is constructed from, other than properties and other queues.
pub fn is_queue_argument(name: &str) -> bool {
    matches_any("device device_ext context async_handler get_device get_devices get_context get_current_device", name)
        || name.ends_with("_selector")
        || name.ends_with("_selector_v")
}
