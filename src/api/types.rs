//! The types and traits of the standard library, SYCL and the frameworks, by unqualified name.

use super::numbers::Operator;

/// A number that a library names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Bool,
    Int { bits: u8, signed: bool },
    Bfloat16,
    Half,
    Float,
    Double,
}

pub fn builtin(name: &str) -> Option<Builtin> {
    let int = |bits, signed| Builtin::Int { bits, signed };
    Some(match name {
        "size_t" | "uint64_t" | "uintptr_t" | "ulong" | "ulonglong" => int(64, false),
        "ptrdiff_t" | "int64_t" | "intptr_t" | "longlong" => int(64, true),
        "uint32_t" | "uint" => int(32, false),
        "int32_t" => int(32, true),
        "uint16_t" | "ushort" => int(16, false),
        "int16_t" => int(16, true),
        "uint8_t" | "uchar" => int(8, false),
        "int8_t" | "schar" => int(8, true),
        "half" | "Half" | "_Float16" => Builtin::Half,
        "bfloat16" | "BFloat16" => Builtin::Bfloat16,
        _ => return None,
    })
}

/// The element and the length of an alias such as `float4` (SYCL 2020 4.14.2.2).
pub fn vector(name: &str) -> Option<(Builtin, i64)> {
    name.as_bytes().last().filter(|last| last.is_ascii_digit())?;
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let length = name[stem.len()..].parse().ok().filter(|length| matches!(length, 2 | 3 | 4 | 8 | 16))?;
    let element = match stem {
        "char" => Builtin::Int { bits: 8, signed: true },
        "short" => Builtin::Int { bits: 16, signed: true },
        "int" => Builtin::Int { bits: 32, signed: true },
        "long" => Builtin::Int { bits: 64, signed: true },
        "float" => Builtin::Float,
        "double" => Builtin::Double,
        _ => builtin(stem)?,
    };
    Some((element, length))
}

/// The address space of an alias of `multi_ptr`.
pub fn pointer_space(name: &str) -> Option<&'static str> {
    match name.strip_prefix("raw_").or(name.strip_prefix("decorated_")).unwrap_or(name) {
        "global_ptr" | "device_ptr" => Some("global_space"),
        "local_ptr" => Some("local_space"),
        "private_ptr" => Some("private_space"),
        _ => None,
    }
}

/// How a class holds elements of its first template argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    Flat,
    /// In as many dimensions as its second argument says.
    Dimensions,
}

pub fn holding(name: &str) -> Option<Holding> {
    match name {
        "accessor" | "local_accessor" | "host_accessor" | "buffer" | "global_memory" | "constant_memory" => {
            Some(Holding::Dimensions)
        }
        "multi_ptr" | "span" | "vector" | "array" | "vec" | "marray" | "unique_ptr" | "shared_ptr"
        | "annotated_ptr" | "work_group_memory" => Some(Holding::Flat),
        _ => None,
    }
}

/// The classes whose elements lie in the object itself.
pub fn holds_inline(name: &str) -> bool {
    matches!(name, "vec" | "marray" | "array")
}

/// The classes that nothing else converts to, or is made from.
pub fn is_closed(name: &str) -> bool {
    matches!(
        name,
        "nd_item"
            | "h_item"
            | "group"
            | "sub_group"
            | "queue"
            | "handler"
            | "nd_range"
            | "integral_constant"
            | "integer_sequence"
    )
}

pub fn converts_to_number(name: &str) -> bool {
    matches!(name, "id" | "item" | "integral_constant" | "atomic_ref" | "multi_ptr" | "accessor" | "local_accessor")
}

/// The function objects that group algorithms take (SYCL 2020 4.17.1).
pub fn is_operator(name: &str) -> bool {
    Operator::named(name).is_some() || matches!(name, "logical_and" | "logical_or")
}

/// Whether a name is surely a class of its own, and no alias of a number or of another class.
pub fn is_known(name: &str) -> bool {
    holding(name).is_some()
        || is_closed(name)
        || is_operator(name)
        || matches!(
            name,
            "id" | "item"
                | "range"
                | "dim3"
                | "atomic_ref"
                | "event"
                | "device"
                | "context"
                | "complex"
                | "pair"
                | "tuple"
                | "string"
                | "function"
        )
}

/// Whether two instances with different numbers of arguments are different types.
pub fn is_variadic(name: &str) -> bool {
    matches!(name, "tuple" | "integer_sequence")
}

pub fn is_concept(name: &str) -> bool {
    matches!(
        name,
        "same_as"
            | "derived_from"
            | "convertible_to"
            | "integral"
            | "signed_integral"
            | "unsigned_integral"
            | "floating_point"
    )
}

/// The traits that change only `const`, `volatile` or a reference.
pub fn keeps_type(name: &str) -> bool {
    matches!(
        name,
        "remove_cv"
            | "remove_const"
            | "remove_volatile"
            | "remove_reference"
            | "remove_cvref"
            | "add_const"
            | "add_lvalue_reference"
            | "type_identity"
    )
}

/// The classes whose `value` or `type` follows from their arguments.
pub fn is_trait(name: &str) -> bool {
    is_concept(name)
        || keeps_type(name)
        || matches!(
            name,
            "is_same"
                | "is_base_of"
                | "is_convertible"
                | "is_floating_point"
                | "is_integral"
                | "is_arithmetic"
                | "is_fundamental"
                | "is_signed"
                | "is_unsigned"
                | "is_pointer"
                | "is_array"
                | "is_void"
                | "is_enum"
                | "is_class"
                | "is_trivial"
                | "is_trivially_copyable"
                | "is_device_copyable"
                | "has_known_identity"
                | "conjunction"
                | "disjunction"
                | "negation"
                | "enable_if"
                | "conditional"
                | "decay"
                | "add_pointer"
                | "remove_pointer"
                | "remove_extent"
                | "make_signed"
                | "make_unsigned"
                | "common_type"
                | "tuple_size"
                | "tuple_element"
                | "true_type"
                | "false_type"
                | "bool_constant"
                | "integral_constant"
        )
}
