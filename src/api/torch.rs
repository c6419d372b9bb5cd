//! PyTorch's macros, element types and tensors, for code whose framework headers are absent.

use super::types::Builtin;

/// Read in place of the first such header that is not found.
pub const MACROS: &str = include_str!("torch_macros.h");

pub fn is_header(name: &str) -> bool {
    is_core_header(name) || name.starts_with("torch/")
}

/// Whether it is one of ATen's or c10's headers. PyTorch's others may bring in Python's too.
pub fn is_core_header(name: &str) -> bool {
    name.starts_with("ATen/") || name.starts_with("c10/")
}

/// `c10::ScalarType`, with its numbers (c10/core/ScalarType.h).
const ELEMENTS: [(&str, i64, Builtin); 10] = [
    ("Byte", 0, Builtin::Int { bits: 8, signed: false }),
    ("Char", 1, Builtin::Int { bits: 8, signed: true }),
    ("Short", 2, Builtin::Int { bits: 16, signed: true }),
    ("Int", 3, Builtin::Int { bits: 32, signed: true }),
    ("Long", 4, Builtin::Int { bits: 64, signed: true }),
    ("Half", 5, Builtin::Half),
    ("Float", 6, Builtin::Float),
    ("Double", 7, Builtin::Double),
    ("Bool", 11, Builtin::Bool),
    ("BFloat16", 15, Builtin::Bfloat16),
];

/// The number of `ScalarType::Float` or `at::kFloat`, from the last two parts of its name.
pub fn element_number(owner: Option<&str>, name: &str) -> Option<i64> {
    let name = match (owner, name) {
        (Some("ScalarType"), _) => name,
        (Some("torch"), "kFloat16") => "Half",
        (Some("torch"), "kFloat32") => "Float",
        (Some("torch"), "kInt32") => "Int",
        (Some("torch"), "kInt64") => "Long",
        (Some("at" | "c10" | "torch") | None, _) => name.strip_prefix('k')?,
        _ => return None,
    };
    ELEMENTS.iter().find(|(known, ..)| *known == name).map(|(_, number, _)| *number)
}

pub fn element_type(number: i64) -> Option<Builtin> {
    ELEMENTS.iter().find(|(_, known, _)| *known == number).map(|(.., ty)| *ty)
}

/// Whether an alias template gives the type that PyTorch sums or computes its first argument in.
pub fn is_accumulator_type(name: &str) -> bool {
    matches!(name, "acc_type" | "acc_type_device" | "opmath_type")
}

/// Whether a call is the mark that [`MACROS`] put where `float` stands for `double` too.
pub fn marks_double(owner: &str, name: &str) -> bool {
    (owner, name) == ("c10", "or_double")
}

/// Whether a method of a tensor or an iterator gives an `int64_t`.
pub fn gives_extent(method: &str, arguments: usize) -> bool {
    matches!((method, arguments), ("numel" | "dim" | "ndimension" | "storage_offset", 0) | ("size" | "stride", 1))
}

/// Whether a method gives a pointer to its template argument.
pub fn gives_data(method: &str) -> bool {
    matches!(method, "data_ptr" | "const_data_ptr" | "mutable_data_ptr")
}

/// Whether a member of `c10::xpu::DeviceProp` holds the answer to SYCL's device query of the same name.
pub fn is_device_property(member: &str) -> bool {
    matches!(member, "sub_group_sizes" | "max_work_group_size")
}

/// Whether a member of `c10::xpu::DeviceProp` counts the device's execution units or their threads.
pub fn counts_hardware(member: &str) -> bool {
    matches!(member, "gpu_eu_count" | "gpu_eu_count_per_subslice" | "gpu_eu_simd_width" | "gpu_hw_threads_per_eu")
}
