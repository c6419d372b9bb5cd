//! The classes that are queues, hold memory or describe either, and their methods.

use super::{LibraryQueue, library_queue};
use crate::api::pattern::is_one_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Queue,
    QueuePointer,
    Event,
    Context,
    /// A device, a selector, a handler for errors, or a property of queues.
    QueueSetting {
        in_order: bool,
    },
    PropertyList,
    NoInit,
    Accessor,
    HostAccessor,
    /// `sycl::stream`.
    Output,
    /// A stream of the standard library.
    File,
    /// dpct's and syclcompat's classes for CUDA's `__device__` and `__constant__` variables.
    DeviceVariable,
    Vector,
    String,
    Array,
    Buffer,
    /// A smart pointer, or the function that `makes` one with its object.
    SmartPointer {
        is_shared: bool,
        makes: bool,
    },
}

pub fn class(name: &str) -> Option<Class> {
    Some(match name {
        "queue" => Class::Queue,
        "queue_ptr" => Class::QueuePointer,
        "event" => Class::Event,
        "context" => Class::Context,
        "in_order" => Class::QueueSetting { in_order: true },
        "property_list" => Class::PropertyList,
        "no_init" | "noinit" => Class::NoInit,
        "accessor" => Class::Accessor,
        "host_accessor" => Class::HostAccessor,
        "stream" => Class::Output,
        "global_memory" | "constant_memory" => Class::DeviceVariable,
        "vector" => Class::Vector,
        "string" => Class::String,
        "array" => Class::Array,
        "buffer" => Class::Buffer,
        "unique_ptr" | "shared_ptr" => Class::SmartPointer { is_shared: name == "shared_ptr", makes: false },
        "make_unique" | "make_unique_for_overwrite" => Class::SmartPointer { is_shared: false, makes: true },
        "make_shared" => Class::SmartPointer { is_shared: true, makes: true },
        _ if is_queue_setting(name) => Class::QueueSetting { in_order: false },
        _ if name.ends_with("stream") => Class::File,
        _ => return None,
    })
}

/// The classes, constants and functions that give a queue its device or a property other than its order.
pub fn is_queue_setting(name: &str) -> bool {
    is_one_of!(name, device device_ext async_handler enable_profiling get_device get_devices get_current_device)
        || name.ends_with("_selector")
        || name.ends_with("_selector_v")
}

/// What a tag or an `access::mode` says of an accessor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccessMode {
    pub writes: bool,
    /// The buffer's earlier contents are thrown away.
    pub discards: bool,
}

pub fn access_mode(name: &str) -> Option<AccessMode> {
    let (writes, discards) = match name {
        "read" | "read_only" | "read_only_host_task" | "read_constant" => (false, false),
        "write" | "write_only" | "read_write" | "atomic" | "write_only_host_task" | "read_write_host_task" => {
            (true, false)
        }
        "discard_write" | "discard_read_write" | "no_init" | "noinit" => (true, true),
        _ => return None,
    };
    Some(AccessMode { writes, discards })
}

/// A method of an object whose class the project does not define.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// After it, a program can know that a queue or an event has finished.
    Wait,
    /// Waits for the queues that dpct or syclcompat made.
    WaitForLibrary,
    Access,
    HostAccess,
    /// Moves data between a stream and the memory that it is given.
    Read,
    Write,
    /// `is_cpu` or `is_gpu`, with a GPU's answer.
    DeviceKind(bool),
    /// The address of one of dpct's device variables.
    Address,
    Reset,
    Context,
    Queue(LibraryQueue),
    /// The queue of a PyTorch stream.
    OwnQueue,
    Element,
    QueueSetting,
    /// It only asks about its object.
    Query,
}

/// `asked` is the name of its template argument.
pub fn method(name: &str, asked: Option<&str>) -> Option<Method> {
    Some(match name {
        // It blocks until the value exists, and only the last of the three times needs the command to end.
        "get_profiling_info" if matches!(asked, Some("command_submit" | "command_start")) => Method::Query,
        "wait" | "wait_and_throw" | "get_profiling_info" | "ext_oneapi_empty" | "khr_empty" | "synchronize" => {
            Method::Wait
        }
        "queues_wait_and_throw" => Method::WaitForLibrary,
        "get_access" => Method::Access,
        "get_host_access" => Method::HostAccess,
        "read" => Method::Read,
        "write" => Method::Write,
        "is_cpu" | "is_gpu" => Method::DeviceKind(name == "is_gpu"),
        "init" | "get_ptr" => Method::Address,
        "reset" => Method::Reset,
        "get_context" | "ext_oneapi_get_default_context" | "khr_get_default_context" => Method::Context,
        "queue" => Method::OwnQueue,
        "at" | "front" | "back" => Method::Element,
        _ if let Some(queue) = library_queue(name) => Method::Queue(queue),
        _ if is_queue_setting(name) => Method::QueueSetting,
        _ if only_asks(name) => Method::Query,
        _ => return None,
    })
}

/// The methods, of whatever class, that only ask about their object or make room in it.
pub fn only_asks(method: &str) -> bool {
    is_one_of!(method,
        size length end cend at front back empty capacity count c_str str reserve time_since_epoch is_open
        good fail what get_device get_context get_platform get_backend get_info has has_property is_in_order is_gpu is_cpu
        throw_asynchronous get_range get_size get_count byte_size get_name precision flush close
    )
}

/// A method of a container, a smart pointer or a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContainerMethod {
    Start,
    End,
    At,
    Front,
    Back,
    Size,
    Range,
    Access,
    Release,
    Reset,
    Swap,
    Reserve,
    Resize,
    Assign,
    Insert,
    /// `push_back`, or with `constructs`, `emplace_back`.
    Append {
        constructs: bool,
    },
    /// It drops or moves all the elements.
    Clear,
    Query,
    Other,
}

pub fn container_method(name: &str, arguments: usize) -> ContainerMethod {
    use ContainerMethod::*;
    match (name, arguments) {
        ("data" | "get" | "begin" | "cbegin" | "c_str", 0) => Start,
        ("end" | "cend", _) => End,
        ("at", 1) => At,
        ("front", 0) => Front,
        ("back", 0) => Back,
        ("size" | "length" | "get_count", 0) => Size,
        ("get_range", 0) => Range,
        ("get_access" | "get_host_access", _) => Access,
        ("release", 0) => Release,
        ("reset", _) => Reset,
        ("swap", 1) => Swap,
        ("reserve", _) => Reserve,
        ("resize", 1..) => Resize,
        ("assign", _) => Assign,
        ("insert", _) => Insert,
        ("push_back" | "emplace_back", _) => Append { constructs: name == "emplace_back" },
        ("clear" | "shrink_to_fit", _) => Clear,
        _ if only_asks(name) => Query,
        _ => Other,
    }
}
