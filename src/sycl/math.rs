//! The math functions that trade accuracy for speed (SYCL 2020, 4.17.5, 4.17.6 and 4.17.9).

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Native,
    HalfPrecision,
    /// `fast_length`, `fast_distance` and `fast_normalize`.
    FastGeometry,
}

/// One approximate function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Approximation {
    pub family: Family,
    /// Unqualified.
    pub function: &'static str,
}

/// `native` and `half_precision` hold the same functions; DPC++'s experimental `native` adds `tanh`.
const FUNCTIONS: [&str; 15] = [
    "cos", "divide", "exp", "exp2", "exp10", "log", "log2", "log10", "powr", "recip", "rsqrt", "sin", "sqrt", "tan",
    "tanh",
];
const GEOMETRY: [&str; 3] = ["fast_length", "fast_distance", "fast_normalize"];

impl Approximation {
    /// The function with this full name, such as `["sycl", "native", "exp"]`.
    pub fn named(name: &[&str]) -> Option<Approximation> {
        let (family, functions, last): (_, &[&'static str], _) = match name {
            ["sycl", "native", last] => (Family::Native, &FUNCTIONS[..14], last),
            ["sycl", "ext", "oneapi", "experimental", "native", last @ ("exp2" | "tanh")] => {
                (Family::Native, &FUNCTIONS, last)
            }
            ["sycl", "half_precision", last] => (Family::HalfPrecision, &FUNCTIONS[..14], last),
            ["sycl", last] => (Family::FastGeometry, &GEOMETRY, last),
            _ => return None,
        };
        functions.iter().find(|function| *function == last).map(|&function| Approximation { family, function })
    }

    /// The name as messages write it.
    pub fn title(self) -> String {
        let namespace = match self.family {
            Family::Native => "native::",
            Family::HalfPrecision => "half_precision::",
            Family::FastGeometry => "sycl::",
        };
        format!("{namespace}{}", self.function)
    }

    /// The full-precision code for the same value.
    pub fn precise(self, in_double: bool) -> String {
        match self.function {
            "recip" if in_double => "1.0 / x".to_owned(),
            "recip" => "1.0f / x".to_owned(),
            "divide" => "x / y".to_owned(),
            function => format!("sycl::{}", function.trim_start_matches("fast_")),
        }
    }

    /// The precise CUDA code that SYCLomatic turns into this function, without a warning.
    pub fn precise_cuda_origin(self) -> Option<&'static str> {
        match (self.family, self.function) {
            (Family::Native, "exp") => Some("the precise `expf` as well as the fast `__expf`"),
            (Family::Native, "recip") => Some("the precise `__frcp_rn`, `rcbrtf` and `rnormf`"),
            _ => None,
        }
    }
}

/// Whether the function of this unqualified name, from `<cmath>` or SYCL, is double for a double argument.
pub fn keeps_double(name: &str) -> bool {
    const OTHERS: &str = "abs fabs min max fmin fmax pow pown cbrt hypot fma floor ceil log1p expm1 clamp dot length";
    FUNCTIONS.contains(&name) || OTHERS.split(' ').any(|other| other == name)
}
