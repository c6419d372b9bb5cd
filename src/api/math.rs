//! The math functions: those that trade accuracy for speed (SYCL 2020, 4.17.5, 4.17.6 and 4.17.9), and the
//! types of all their results.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::pattern::{is_one_of, matches_any};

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

/// `native` and `half_precision` hold the same functions.
const FUNCTIONS: [&str; 14] =
    ["cos", "divide", "exp", "exp2", "exp10", "log", "log2", "log10", "powr", "recip", "rsqrt", "sin", "sqrt", "tan"];
const GEOMETRY: [&str; 3] = ["fast_length", "fast_distance", "fast_normalize"];

impl Approximation {
    /// The function with this full name, such as `["sycl", "native", "exp"]`.
    pub fn named(name: &[&str]) -> Option<Approximation> {
        let (family, functions, last): (_, &[&'static str], _) = match name {
            ["sycl", "native", last] => (Family::Native, &FUNCTIONS, last),
            ["sycl", "ext", "oneapi", "experimental", "native", last] => (Family::Native, &["exp2", "tanh"], last),
            ["sycl", "half_precision", last] => (Family::HalfPrecision, &FUNCTIONS, last),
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

    /// The CUDA functions that compute the same value: the precise ones, and the fast intrinsics.
    pub fn cuda_functions(self) -> (Vec<String>, Vec<String>) {
        let names = |list: &str| list.split_whitespace().map(str::to_owned).collect();
        match self.function {
            _ if self.family == Family::FastGeometry => Default::default(),
            "recip" => {
                (names("__frcp_rn __frcp_rz __frcp_ru __frcp_rd __drcp_rn rcbrtf rnormf rnorm3df rnorm4df"), Vec::new())
            }
            "divide" => (names("__fdiv_rn __fdiv_rz __fdiv_ru __fdiv_rd fdividef"), names("__fdividef")),
            "powr" => (names("pow powf"), names("__powf")),
            "sqrt" => (names("sqrt sqrtf __fsqrt_rn __fsqrt_rz __fsqrt_ru __fsqrt_rd"), Vec::new()),
            "rsqrt" => (names("rsqrt rsqrtf __frsqrt_rn"), Vec::new()),
            name => (vec![name.to_owned(), format!("{name}f")], vec![format!("__{name}f")]),
        }
    }

    /// Whether DPC++ compiles the precise float function as the native one under `-ffast-math`.
    pub fn returns_under_fast_math(self) -> bool {
        self.family != Family::FastGeometry && !matches!(self.function, "recip" | "divide" | "tanh")
    }
}

/// How the type of a math function's result follows from its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Floating, as wide as the widest argument.
    Real,
    /// Like its first argument; the others are integers or pointers.
    Scaling,
    /// Like its arguments, even if they are integers.
    Choice,
    /// An element of its vector arguments.
    Measure,
    /// A truth value.
    Test,
    /// C's function for floats, such as `sqrtf`.
    Single,
}

const C_REAL: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim \
    floor fma fmax fmin fmod hypot lgamma log log10 log1p log2 logb nearbyint nextafter pow remainder rint round sin sinh \
    sqrt tan tanh tgamma trunc";
const C_SCALING: &str = "frexp ldexp scalbn";

/// For the function of this unqualified name in `<cmath>`, `<algorithm>` or SYCL.
pub fn kind(name: &str) -> Option<Kind> {
    static KINDS: LazyLock<FxHashMap<String, Kind>> = LazyLock::new(|| {
        let lists = [
            (C_REAL, Kind::Real),
            (
                "exp10 rsqrt powr recip divide mad mix sinpi cospi tanpi degrees radians step smoothstep sign",
                Kind::Real,
            ),
            (C_SCALING, Kind::Scaling),
            ("pown rootn sincos modf fract", Kind::Scaling),
            ("abs min max clamp cross normalize fast_normalize", Kind::Choice),
            ("dot length distance fast_length fast_distance", Kind::Measure),
            ("isnan isinf isfinite signbit", Kind::Test),
        ];
        let generic = lists.into_iter().flat_map(|(names, kind)| names.split(' ').map(move |it| (it.to_owned(), kind)));
        let single = C_REAL.split(' ').chain(C_SCALING.split(' ')).map(|name| (format!("{name}f"), Kind::Single));
        single.chain(generic).collect()
    });
    KINDS.get(name).copied()
}

/// Whether C has the function, for doubles.
pub fn is_in_c(name: &str) -> bool {
    matches_any(C_REAL, name) || matches_any(C_SCALING, name)
}

/// The C library's functions whose result is taken to vary as their arguments do. Those that round are not among them.
pub fn is_pure(name: &str) -> bool {
    let is_it = |name: &str| {
        is_one_of!(name,
            acos asin atan atan2 cbrt copysign cos cosh erf erfc exp exp2 exp10 expm1 fma fmod hypot isfinite isinf isnan
            log log10 log1p log2 pow rsqrt sin sinh tan tanh
        )
    };
    is_it(name) || name.strip_suffix('f').is_some_and(is_it)
}

/// Whether `<cmath>` or `<cfloat>` defines this macro as a double.
pub fn is_double_constant(name: &str) -> bool {
    matches!(name, "M_LOG10E" | "M_LN10" | "M_2_SQRTPI" | "HUGE_VAL" | "DBL_TRUE_MIN")
}
