//! Math that gives up accuracy for speed.

use super::{Context, Rule};
use crate::advisory::{Advisory, Severity};
use crate::analysis::names::MathUse;
use crate::source::Loc;
use crate::sycl::math::Family;

pub static RULE: Rule = Rule {
    name: "native-math",
    severity: Severity::Warning,
    summary: "Approximate `native::`, `half_precision::` or `fast_*` math",
    page: include_str!("native_math.md"),
    check,
};

fn check(context: &Context) -> Vec<Advisory> {
    context.facts.names.math().map(|(loc, found)| advise(loc, found)).collect()
}

fn advise(loc: Loc, found: &MathUse) -> Advisory {
    let name = found.function.title();
    let accuracy = match found.function.family {
        Family::Native => "has no promised accuracy or input range, so its results differ from device to device",
        Family::HalfPrecision => "may keep only about three decimal digits (8192 ulp) on any device",
        Family::FastGeometry => "uses a half-precision square root, and may keep only about three decimal digits",
    };
    let message = match found.narrowed {
        Some(_) => {
            format!("`{name}` narrows a double to float, losing half its digits and its range; it also {accuracy}")
        }
        None => format!("`{name}` {accuracy}"),
    };
    let precise = found.function.precise(found.narrowed.is_some());
    let mut help = match found.narrowed {
        Some(_) => format!("write `{precise}` on the double itself, with no cast to float"),
        None => format!("write `{precise}`, unless the error is known to be acceptable on every device"),
    };
    if let Some(origin) = found.function.precise_cuda_origin() {
        help += &format!(". SYCLomatic turns {origin} into `{name}` without a warning, so check the CUDA source");
    }
    let mut advisory = RULE.advise(loc, "approximate", message, help);
    if let Some(introduced) = found.introduced {
        advisory.relate(introduced, "the name is brought in here");
    }
    if let Some(argument) = found.narrowed {
        advisory.relate(argument, "this is a double");
    }
    advisory
}
