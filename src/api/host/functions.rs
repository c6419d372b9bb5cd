//! The free functions that allocate, free, wait, or give or use a library's queues.

use super::{Memory, Operation, Transfer, operation};
use crate::api::pattern::is_one_of;

/// Whose function a name is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// `std::`, `sycl::`, or unqualified.
    Standard,
    Dpct,
    Syclcompat,
    /// SYCL*TLA's copy of syclcompat. Other projects have a `compat` too.
    Compat,
    Other,
}

pub fn owner(outermost_namespace: Option<&str>) -> Owner {
    match outermost_namespace {
        None | Some("std" | "sycl") => Owner::Standard,
        Some("dpct") => Owner::Dpct,
        Some("syclcompat" | "cutlasscompat") => Owner::Syclcompat,
        Some("compat") => Owner::Compat,
        Some(_) => Owner::Other,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Allocate(Allocation),
    /// Frees its first argument: USM, or else heap memory.
    Free {
        is_usm: bool,
    },
    /// Waits for all of the library's queues and for the one that it is given, and then frees.
    WaitAndFree,
    /// Waits for its argument, or for the default queue.
    Wait,
    /// dpct's `cudaEventRecord`. On the default queue it first waits for all of dpct's queues.
    RecordEvent,
    Queue(LibraryQueue),
    SetDefaultQueue,
    /// A transfer on the queue that is given last, or on the default one.
    Transfer {
        transfer: Transfer,
        completion: Completion,
    },
    Reduction,
    /// The pointer to the first element of a container.
    Start,
    Exchange,
    /// Asks which kind of memory a pointer is in.
    PointerKind,
    /// A compiler's atomic built-in.
    Atomic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Completion {
    Blocks,
    GivesEvent,
    GivesNothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LibraryQueue {
    Default {
        in_order: bool,
    },
    New {
        in_order: bool,
    },
    /// `create_queue`: in order, unless a second argument says otherwise, as syclcompat's can.
    NewAsAsked,
    /// PyTorch's current stream, which is in order.
    Current,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    /// `Unknown` if an argument says which.
    pub memory: Memory,
    pub size: Size,
    /// It is made on the default queue unless it is given another.
    pub has_default_queue: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// The argument at this position counts elements if the call names their type, and bytes if not.
    At(usize),
    /// The first two arguments, multiplied.
    Product,
    Unstated,
}

/// `is_typed` if the call has template arguments.
pub fn allocation(owner: Owner, name: &str, arguments: usize, is_typed: bool) -> Option<Allocation> {
    let is_syclcompat = owner == Owner::Syclcompat || owner == Owner::Compat && is_typed;
    let (memory, size) = match (name, arguments) {
        _ if owner == Owner::Other => return None,
        // Thrust's `device_malloc`, which dpct puts in shared memory.
        ("malloc_device", _) if owner == Owner::Dpct => (Memory::Shared, Size::At(0)),
        ("malloc_device", _) | ("dpct_malloc", ..=2) => (Memory::Device, Size::At(0)),
        ("malloc", ..=2) if is_syclcompat => (Memory::Device, Size::At(0)),
        // The forms with a pitch.
        ("dpct_malloc", _) => (Memory::Device, Size::Unstated),
        ("malloc", _) if is_syclcompat => (Memory::Device, Size::Unstated),
        ("malloc", _) if owner == Owner::Compat => return None,
        ("aligned_alloc_device", _) => (Memory::Device, Size::At(1)),
        ("malloc_shared" | "malloc_host", _) => (Memory::Shared, Size::At(0)),
        ("aligned_alloc_shared" | "aligned_alloc_host", _) => (Memory::Shared, Size::At(1)),
        ("malloc", 1) | ("_mm_malloc" | "_aligned_malloc", 2) => (Memory::Heap, Size::At(0)),
        ("calloc", 2) => (Memory::Heap, Size::Product),
        ("aligned_alloc" | "memalign", 2) => (Memory::Heap, Size::At(1)),
        ("malloc", 3..) => (Memory::Unknown, Size::At(0)),
        ("aligned_alloc", 4..) | ("async_malloc_from_pool", 3) => (Memory::Unknown, Size::At(1)),
        ("async_malloc", 3) => (Memory::Unknown, Size::At(2)),
        _ => return None,
    };
    Some(Allocation { memory, size, has_default_queue: owner != Owner::Standard || name == "dpct_malloc" })
}

pub fn function(owner: Owner, name: &str, arguments: usize, is_typed: bool) -> Option<Function> {
    if let Some(allocation) = allocation(owner, name, arguments, is_typed) {
        return Some(Function::Allocate(allocation));
    }
    Some(match (name, arguments) {
        ("getCurrentSYCLQueue" | "getCurrentXPUStream", _) => Function::Queue(LibraryQueue::Current),
        _ if owner == Owner::Other => return None,
        ("free", 1..) => Function::Free { is_usm: arguments > 1 || owner != Owner::Standard },
        ("_mm_free" | "_aligned_free", 1) => Function::Free { is_usm: false },
        ("dpct_free" | "wait_and_free", 1..) => Function::WaitAndFree,
        ("wait" | "wait_and_throw", _) if arguments > 0 || owner != Owner::Standard => Function::Wait,
        ("sync_barrier", 1..) => Function::RecordEvent,
        ("reduction", 1..) => Function::Reduction,
        ("begin" | "cbegin" | "data", 1) => Function::Start,
        ("exchange", 2) => Function::Exchange,
        ("get_pointer_type", _) => Function::PointerKind,
        _ if name.starts_with("__sync_") || name.starts_with("__atomic_") => Function::Atomic,
        _ if owner == Owner::Standard && !name.contains("dpct") => return None,
        ("set_default_queue", 1) => Function::SetDefaultQueue,
        _ if let Some(queue) = library_queue(name) => Function::Queue(queue),
        _ => return library_transfer(name, arguments),
    })
}

/// dpct's `[async_]dpct_memcpy` and syclcompat's `memcpy[_async]`, and the same for `memset` and `fill`.
fn library_transfer(name: &str, arguments: usize) -> Option<Function> {
    let (name, completion) = match (name.strip_prefix("async_"), name.strip_suffix("_async")) {
        (Some(name), _) => (name, Completion::GivesNothing),
        (_, Some(name)) => (name, Completion::GivesEvent),
        _ => (name, Completion::Blocks),
    };
    let name = name.trim_start_matches("dpct_");
    let Operation::Transfer(transfer) = operation(name, arguments.max(3)).filter(|_| name != "copy")? else {
        return None;
    };
    Some(Function::Transfer { transfer, completion })
}

/// The queue that a function of dpct or syclcompat gives, or a method of their devices.
pub fn library_queue(name: &str) -> Option<LibraryQueue> {
    Some(match name.strip_prefix("get_").unwrap_or(name) {
        "default_queue" | "in_order_queue" => LibraryQueue::Default { in_order: true },
        "out_of_order_queue" => LibraryQueue::Default { in_order: false },
        "create_queue" => LibraryQueue::NewAsAsked,
        "create_in_order_queue" => LibraryQueue::New { in_order: true },
        "create_out_of_order_queue" => LibraryQueue::New { in_order: false },
        _ => return None,
    })
}

pub fn gives_dpct_queue(function: &str) -> bool {
    matches!(library_queue(function), Some(LibraryQueue::Default { .. }))
}

/// The functions whose result is a number that the program's user chooses.
pub fn parses_number(name: &str) -> bool {
    is_one_of!(name, atoi atol atoll stoi stol stoll stoul stoull strtol strtoll strtoul strtoull)
}

/// The standard functions that are given an object, and do not read it.
pub fn only_takes_address(name: &str) -> bool {
    name == "addressof"
}

/// The functions of C and POSIX, and dpct's queries, that cannot wait on a queue.
pub fn never_waits(name: &str) -> bool {
    is_one_of!(name,
        printf fprintf sprintf snprintf putchar fflush fopen fclose fseek ftell fgets fscanf sscanf perror
        atof strtod strtof strcpy strncpy strncmp rand srand drand48 lrand48 random time clock clock_gettime
        gettimeofday getenv sleep usleep omp_get_wtime round roundf now duration_cast to_string
        get_current_device get_device get_current_device_id get_device_id device_count select_device
    ) || crate::api::math::is_pure(name)
        || parses_number(name)
}

/// Whether a function that is out of sight says by its name that it waits, as `Kokkos::fence` does, or is one of the
/// methods by which a PyTorch tensor comes to the host. It may then find a queue by itself.
pub fn may_wait(name: &str) -> bool {
    const WORDS: [&str; 7] = ["sync", "wait", "fence", "finish", "barrier", "drain", "join"];
    let has_at = |at: usize, word: &str| name.get(at..at + word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
    let is_async = |at: usize| at.checked_sub(1).is_some_and(|before| has_at(before, "async"));
    (0..name.len()).any(|at| WORDS.iter().any(|word| has_at(at, word)) && !is_async(at))
        || is_one_of!(name, item cpu to copy_)
}

/// Whether a function's name suggests that it gives memory back.
pub fn may_free(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    ["free", "dealloc", "release", "destroy", "delete"].iter().any(|word| lower.contains(word))
}
