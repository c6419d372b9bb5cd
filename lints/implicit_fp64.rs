//! Doubles in kernels that are otherwise single-precision.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Context, Rule, wording};
use crate::advisory::{Advisory, Edit, Fix, Severity, joined};
use crate::api::devices::Device;
use crate::checks::source::precision::{Cause, Promotion, Slip, Stray};
use crate::source::Span;

pub static RULE: Rule = Rule {
    name: "implicit-fp64",
    severity: Severity::Warning,
    summary: "A double in an otherwise single-precision kernel",
    page: include_str!("implicit_fp64.md"),
    check,
};

/// The fix covers every double, however many are shown.
const MOST_SHOWN: usize = 16;

fn check(context: &Context) -> Vec<Advisory> {
    let lacking: Vec<&Device> = context.targets.0.iter().copied().filter(|device| !device.has_fp64).collect();
    let precision = &context.facts.precision;
    let shared = precision.shared_literals();
    let strays = precision.strays().filter(|stray| !lacking.is_empty() && context.facts.kernels.stands(stray.entry));
    let advise = |stray| {
        let fix = fix(stray, &shared).filter(|_| !precision.is_wide_elsewhere(stray));
        Advisory { fix: fix.map(Arc::new), ..advise(stray, &lacking, context) }
    };
    strays.map(advise).collect()
}

fn advise(stray: &Stray, lacking: &[&Device], context: &Context) -> Advisory {
    let mut slips: Vec<&Slip> = stray.slips.iter().collect();
    slips.sort_by_cached_key(|slip| context.sources.order(slip.loc.site));
    // One place to a line is enough to find them all.
    slips.dedup_by_key(|slip| (slip.loc.site.file, context.sources.file(slip.loc.site.file).line(slip.loc.site.start)));
    let first = slips[0];
    let what = match first.cause {
        Cause::Constant => "a double constant makes this arithmetic double".to_owned(),
        Cause::Cast => "a cast makes this value a double".to_owned(),
        Cause::Function(name, Promotion::Integer) => format!("`{name}` works in double when an argument is an integer"),
        Cause::Function(name, Promotion::OnlyDouble) => {
            format!("the unqualified `{name}` is C's function, which works in double")
        }
        Cause::Variable(name) => format!("`{name}` is a double"),
        Cause::Result => format!("`{}` returns a double", stray.function.name),
    };
    let devices = wording::devices(lacking);
    let message = format!("{what}, so a kernel with no double data needs fp64, and can fail to launch on {devices}");
    let mut advisory = RULE.advise(first.loc, "double", message, help(first));
    for slip in slips.iter().take(MOST_SHOWN) {
        advisory.relate(slip.loc, "double too");
        slip.declared.into_iter().for_each(|declared| advisory.relate(declared, "declared double here"));
    }
    stray.call.into_iter().for_each(|call| advisory.relate(call, "the kernel reaches it through this call"));
    wording::relate_launch(&mut advisory, stray.entry);
    advisory
}

fn help(slip: &Slip) -> String {
    let ty = slip.parameter.map_or("float", |name| name.as_str());
    match slip.cause {
        Cause::Constant if slip.parameter.is_some() => {
            format!("write `static_cast<{ty}>(...)` around each constant, which also suits double")
        }
        Cause::Constant => {
            "give each literal the suffix `f`, and declare or cast each other constant as `float`".to_owned()
        }
        Cause::Cast => {
            format!("cast to `{ty}`; if the precision is needed, launch only after `device.has(sycl::aspect::fp64)`")
        }
        Cause::Function(name, Promotion::Integer) if name == "pow" => {
            format!("pass every argument as a `{ty}`, or call `sycl::pown` for an integer power")
        }
        Cause::Function(_, Promotion::Integer) => format!("pass every argument as a `{ty}`"),
        Cause::Function(name, Promotion::OnlyDouble) => format!("call `sycl::{name}`, which is overloaded for float"),
        Cause::Variable(_) => {
            "declare it `float`, or convert it on the host: a cast in the kernel needs fp64 too".to_owned()
        }
        Cause::Result => "compute and return a `float`".to_owned(),
    }
}

/// All of a function's doubles go, or none: a call with one float and one double argument does not compile.
fn fix(stray: &Stray, shared: &FxHashSet<Span>) -> Option<Fix> {
    let mut edits: Vec<Edit> = stray.slips.iter().map(|slip| slip.edits.clone()).collect::<Option<Vec<_>>>()?.concat();
    if edits.is_empty() || edits.iter().any(|edit| shared.contains(&edit.span)) {
        return None;
    }
    edits.sort_by_key(|edit| edit.span);
    edits.dedup();
    let is_exact = stray.slips.iter().all(|slip| slip.is_exact);
    let review = (!is_exact)
        .then(|| "check that float has the precision and range for it: results change in their last digits".to_owned());
    Some(Fix::new("Compute in single precision", review, joined(edits)))
}
