//! The math functions of C, CUDA and SYCL, under all their names.

/// How far from the exact result a device may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accuracy {
    Exact,
    /// A few units in the last place.
    Precise,
    /// A fast intrinsic, or a `native::` function.
    Fast,
}

type Compute = fn(f64, f64, f64) -> f64;

#[derive(Clone, Copy, Debug)]
pub struct Math {
    pub compute: Compute,
    pub operands: usize,
    pub accuracy: Accuracy,
    /// Its name ends in `f`, so it takes floats whatever it is given.
    pub is_single: bool,
}

impl Math {
    pub fn named(name: &str) -> Option<Math> {
        let (bare, is_fast) = name.strip_prefix("__").map_or((name, false), |bare| (bare, true));
        let single = || Some(Math { is_single: true, ..Math::plain(bare.strip_suffix('f')?)? });
        let math = Math::plain(bare).filter(|_| !is_fast).or_else(single)?;
        Some(if is_fast { Math { accuracy: Accuracy::Fast, ..math } } else { math })
    }

    fn plain(name: &str) -> Option<Math> {
        use std::f64::consts::{FRAC_1_SQRT_2, PI};

        use Accuracy::{Exact, Precise};
        let (operands, accuracy, compute): (usize, Accuracy, Compute) = match name {
            "fabs" => (1, Exact, |x, _, _| x.abs()),
            "floor" => (1, Exact, |x, _, _| x.floor()),
            "ceil" => (1, Exact, |x, _, _| x.ceil()),
            "trunc" => (1, Exact, |x, _, _| x.trunc()),
            "round" => (1, Exact, |x, _, _| x.round()),
            "rint" | "nearbyint" => (1, Exact, |x, _, _| x.round_ties_even()),
            "logb" => (1, Exact, |x, _, _| libm::ilogb(x).into()),
            "fmin" => (2, Exact, |x, y, _| x.min(y)),
            "fmax" => (2, Exact, |x, y, _| x.max(y)),
            "fmod" => (2, Exact, |x, y, _| libm::fmod(x, y)),
            "remainder" => (2, Exact, |x, y, _| libm::remainder(x, y)),
            "copysign" => (2, Exact, |x, y, _| x.copysign(y)),
            "ldexp" | "scalbn" => (2, Exact, |x, y, _| libm::ldexp(x, y as i32)),
            "fdim" => (2, Precise, |x, y, _| libm::fdim(x, y)),
            "fma" | "mad" => (3, Precise, libm::fma),
            "divide" | "fdivide" => (2, Precise, |x, y, _| x / y),
            "recip" => (1, Precise, |x, _, _| 1.0 / x),
            "sqrt" => (1, Precise, |x, _, _| x.sqrt()),
            "rsqrt" => (1, Precise, |x, _, _| 1.0 / x.sqrt()),
            "cbrt" => (1, Precise, |x, _, _| libm::cbrt(x)),
            "rcbrt" => (1, Precise, |x, _, _| 1.0 / libm::cbrt(x)),
            "hypot" => (2, Precise, |x, y, _| libm::hypot(x, y)),
            "rhypot" => (2, Precise, |x, y, _| 1.0 / libm::hypot(x, y)),
            "pow" | "pown" => (2, Precise, |x, y, _| libm::pow(x, y)),
            "powr" => (2, Precise, |x, y, _| if x < 0.0 { f64::NAN } else { libm::pow(x, y) }),
            "exp" => (1, Precise, |x, _, _| libm::exp(x)),
            "exp2" => (1, Precise, |x, _, _| libm::exp2(x)),
            "exp10" => (1, Precise, |x, _, _| libm::exp10(x)),
            "expm1" => (1, Precise, |x, _, _| libm::expm1(x)),
            "log" => (1, Precise, |x, _, _| libm::log(x)),
            "log2" => (1, Precise, |x, _, _| libm::log2(x)),
            "log10" => (1, Precise, |x, _, _| libm::log10(x)),
            "log1p" => (1, Precise, |x, _, _| libm::log1p(x)),
            "sin" => (1, Precise, |x, _, _| libm::sin(x)),
            "cos" => (1, Precise, |x, _, _| libm::cos(x)),
            "tan" => (1, Precise, |x, _, _| libm::tan(x)),
            "sinpi" => (1, Precise, |x, _, _| libm::sin(PI * x)),
            "cospi" => (1, Precise, |x, _, _| libm::cos(PI * x)),
            "tanpi" => (1, Precise, |x, _, _| libm::tan(PI * x)),
            "asin" => (1, Precise, |x, _, _| libm::asin(x)),
            "acos" => (1, Precise, |x, _, _| libm::acos(x)),
            "atan" => (1, Precise, |x, _, _| libm::atan(x)),
            "atan2" => (2, Precise, |y, x, _| libm::atan2(y, x)),
            "sinh" => (1, Precise, |x, _, _| libm::sinh(x)),
            "cosh" => (1, Precise, |x, _, _| libm::cosh(x)),
            "tanh" => (1, Precise, |x, _, _| libm::tanh(x)),
            "asinh" => (1, Precise, |x, _, _| libm::asinh(x)),
            "acosh" => (1, Precise, |x, _, _| libm::acosh(x)),
            "atanh" => (1, Precise, |x, _, _| libm::atanh(x)),
            "erf" => (1, Precise, |x, _, _| libm::erf(x)),
            "erfc" => (1, Precise, |x, _, _| libm::erfc(x)),
            "normcdf" => (1, Precise, |x, _, _| 0.5 * libm::erfc(-x * FRAC_1_SQRT_2)),
            "tgamma" => (1, Precise, |x, _, _| libm::tgamma(x)),
            "lgamma" => (1, Precise, |x, _, _| libm::lgamma(x)),
            "j0" => (1, Precise, |x, _, _| libm::j0(x)),
            "j1" => (1, Precise, |x, _, _| libm::j1(x)),
            _ => return None,
        };
        Some(Math { compute, operands, accuracy, is_single: false })
    }
}
