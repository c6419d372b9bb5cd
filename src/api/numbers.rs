//! The limits of integer types, SYCL's operators, and the frameworks' questions about a tensor's size.

/// SYCL's function objects (SYCL 2020 4.17.2), short of the logical ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Plus,
    Multiplies,
    Minimum,
    Maximum,
    BitAnd,
    BitOr,
    BitXor,
}

impl Operator {
    pub fn named(name: &str) -> Option<Operator> {
        Some(match name {
            "plus" => Operator::Plus,
            "multiplies" => Operator::Multiplies,
            "minimum" => Operator::Minimum,
            "maximum" => Operator::Maximum,
            "bit_and" => Operator::BitAnd,
            "bit_or" => Operator::BitOr,
            "bit_xor" => Operator::BitXor,
            _ => return None,
        })
    }
}

/// Whether a function of C's gives a `float` whatever it is given.
pub fn gives_float(name: &str) -> bool {
    name.strip_suffix('f').is_some_and(|stem| super::math::is_in_c(stem) || matches!(stem, "exp10" | "rsqrt"))
}

/// The least and the greatest value of an integer type.
pub fn integer_range(bits: u8, signed: bool) -> (i128, i128) {
    let count = 1i128 << bits.clamp(1, 64);
    if signed { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SizeQuery {
    /// The number of a tensor's elements or bytes.
    Total,
    /// Whether 32 bits can index it.
    FitsInt,
    /// The distance between its elements in one dimension.
    Stride,
}

/// PyTorch's and ggml's functions and methods.
pub fn size_query(name: &str) -> Option<SizeQuery> {
    match name {
        "numel" | "nbytes" | "ggml_nelements" | "ggml_nbytes" => Some(SizeQuery::Total),
        "canUse32BitIndexMath" | "can_use_32bit_indexing" | "with_32bit_indexing" => Some(SizeQuery::FitsInt),
        "stride" => Some(SizeQuery::Stride),
        _ => None,
    }
}
