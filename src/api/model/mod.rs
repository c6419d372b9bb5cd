//! The libraries as exact execution sees them: C++ headers of our own, on top of a few primitives.
//!
//! A name that a project does not declare is looked for in these headers, whatever its namespace.

mod math;
pub mod query;

pub use math::{Accuracy, Math};

/// Which of the two programs of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Cuda,
    Sycl,
}

/// What both dialects' compilers and C headers define, as `-D` takes them. Alignment changes no value.
const MACROS: &[&str] = &[
    "assert(...)=__assert(!!(__VA_ARGS__))",
    "alignas(...)=",
    "aligned(...)=",
    "__align__(n)=",
    "INFINITY=(1.0f/0.0f)",
    "HUGE_VALF=(1.0f/0.0f)",
    "HUGE_VAL=(1.0/0.0)",
    "NAN=fabsf(0.0f/0.0f)",
    "RAND_MAX=2147483647",
    "CLOCKS_PER_SEC=1000000L",
    "M_LN10=2.30258509299404568402",
    "M_LOG10E=0.43429448190325182765",
    "M_2_SQRTPI=1.12837916709551257390",
    "UINT8_C(n)=n",
    "UINT16_C(n)=n",
    "INT32_C(n)=n",
    "UINT32_C(n)=n##u",
    "UINT64_C(n)=n##ul",
    "INT64_C(n)=n##l",
    "EOF=(-1)",
    "EXIT_SUCCESS=0",
    "EXIT_FAILURE=1",
    "CHAR_MAX=127",
    "INT8_MIN=(-128)",
    "INT16_MIN=(-32768)",
    "INT64_MIN=(-9223372036854775807L-1)",
];
const CUDA_MACROS: &[&str] =
    &["__CUDACC__", "__NVCC__", "__CUDA_ARCH__=800", "CUDART_VERSION=12040", "CUDA_VERSION=12040"];
/// The built-in macros that only a SYCL compiler has.
const SYCL_ONLY: &[&str] =
    &["SYCL_LANGUAGE_VERSION", "__SYCL_DEVICE_ONLY__", "__SYCL_COMPILER_VERSION", "__INTEL_LLVM_COMPILER", "__SPIR__"];

impl Dialect {
    pub fn headers(self) -> String {
        let own = match self {
            Dialect::Cuda => [include_str!("cuda.h"), include_str!("cub.h")],
            Dialect::Sycl => [include_str!("sycl.h"), include_str!("dpct.h")],
        };
        let shared = [query::DEFINITIONS, include_str!("std.h"), include_str!("files.h"), include_str!("device.h")];
        shared.into_iter().chain(own).collect()
    }

    /// Whether a name of CUDA's runtime lets the host run ahead of a copy, or one command of another.
    pub fn is_asynchronous(name: &str) -> bool {
        name.starts_with("cuda") && ["Async", "Stream", "Managed", "HostAlloc"].iter().any(|word| name.contains(word))
    }

    pub fn defined(self) -> impl Iterator<Item = &'static str> {
        MACROS.iter().chain(if self == Dialect::Cuda { CUDA_MACROS } else { &[] }).copied()
    }

    pub fn undefined(self) -> &'static [&'static str] {
        if self == Dialect::Cuda { SYCL_ONLY } else { &[] }
    }
}

/// Whether the headers stand for this outermost namespace. Another library's `sort` or `copy` is not theirs.
pub fn covers(namespace: &str) -> bool {
    const LIBRARIES: [&str; 8] = ["std", "cuda", "sycl", "dpct", "syclcompat", "cub", "thrust", "cooperative_groups"];
    // What `using namespace` leaves at the start of a name.
    const INNER: [&str; 8] = ["ext", "ONEAPI", "access", "info", "property", "native", "half_precision", "chrono"];
    LIBRARIES.contains(&namespace) || INNER.contains(&namespace)
}

/// The member in which a vector, a range or an id keeps its elements. Operators and math apply to each of them.
pub const ELEMENTS: &str = "__s";
/// The member in which a container keeps the address of its contents.
pub const CONTENTS: &str = "__p";

/// What the headers cannot say in C++.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    /// `__allocate(bytes, space)`, with a [`Space`] by its number.
    Allocate,
    /// `__copy(to, from, bytes)`.
    Copy,
    /// `__set(to, byte, bytes)`.
    Set,
    /// `__repeat(to, element, size, count)` fills an array with copies of one element.
    Repeat,
    /// `__begin(groups x, y, z, work-group x, y, z, bytes of dynamic local memory)` starts a launch. If the
    /// work-group does not divide the range, the number of work-items follows.
    Begin,
    /// `__next_group()` makes the lanes the members of the next work-group. It is false after the last.
    NextGroup,
    End,
    /// The lanes of a work-group run in step, so it only marks where they wait.
    Barrier,
    /// `__query(code)` gives an id or a size, by one of the codes in [`query`].
    Query,
    /// `__shuffle(value, lane)` gives the value of the work-item with that linear local id.
    Shuffle,
    /// `__vote(predicate, width)`: a bit for each active lane of an aligned run of lanes in which it holds.
    Ballot,
    /// `__count(predicate, width)`: how many those are.
    Count,
    /// `__atomic(operation, address, operand, expected)` gives the old value. See [`Update`].
    Atomic,
    /// `__print(stream, values...)`.
    Print,
    /// `__read(address, bytes)`: the host passes memory on, as to a file.
    Read,
    /// `__exit(status)`.
    Exit,
    /// `__random()`: the next 64 bits of the one stream that stands for every generator.
    Random,
    /// `__parse(text)`: the number that it starts with.
    Parse,
    /// `__unknown()`: a number that no two runs share, such as the time.
    Unknown,
    /// `__bits(value, T())`: a number with the bits of another.
    Bits,
    /// `__discard(address)`: until it is called with null, a kernel finds nothing in that array but what it has stored.
    Discard,
    /// `__mapped(address)`: the address at which a device sees the host's memory. It reaches the same bytes.
    Mapped,
    /// `__options(letters)` only shows the options that a program takes, as `getopt` is given them.
    Options,
}

impl Primitive {
    pub fn named(name: &str) -> Option<Primitive> {
        use Primitive::*;
        Some(match name {
            "__allocate" => Allocate,
            "__copy" => Copy,
            "__set" => Set,
            "__repeat" => Repeat,
            "__begin" => Begin,
            "__next_group" => NextGroup,
            "__end" => End,
            "__barrier" => Barrier,
            "__query" => Query,
            "__shuffle" => Shuffle,
            "__vote" => Ballot,
            "__count" => Count,
            "__atomic" => Atomic,
            "__print" => Print,
            "__read" => Read,
            "__exit" => Exit,
            "__random" => Random,
            "__parse" => Parse,
            "__unknown" => Unknown,
            "__bits" => Bits,
            "__discard" => Discard,
            "__mapped" => Mapped,
            "__options" => Options,
            _ => return None,
        })
    }
}

/// Where an object lives. The headers give the first three by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Host,
    /// Device, shared or buffer memory.
    Device,
    /// Each work-group has its own.
    Local,
    /// Each lane has its own.
    Private,
    /// A global or a static, which starts as zeros.
    Static,
}

impl Space {
    pub const NUMBERED: [Space; 3] = [Space::Host, Space::Device, Space::Local];
}

/// The operation of an atomic, in the order in which `device.h` numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Add,
    Subtract,
    Min,
    Max,
    And,
    Or,
    Xor,
    Multiply,
    Exchange,
    CompareExchange,
    /// CUDA's `atomicInc` and `atomicDec`, which wrap at the operand.
    Increment,
    Decrement,
}

impl Update {
    pub const NUMBERED: [Update; 12] = {
        use Update::*;
        [Add, Subtract, Min, Max, And, Or, Xor, Multiply, Exchange, CompareExchange, Increment, Decrement]
    };
}
