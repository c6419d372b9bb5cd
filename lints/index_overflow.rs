//! `index-overflow`: 32-bit arithmetic that wraps for sizes which the code means to take.

use rustc_hash::FxHashSet;

use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::checks::kernel::arithmetic::{Intent, Overflow, Site, Wrap};
use crate::rewrite::widen::widen;
use crate::source::Span;

pub static RULE: Rule = Rule {
    name: "index-overflow",
    severity: Severity::Warning,
    summary: "32-bit arithmetic that wraps for sizes which the code shows that it means to take",
    page: include_str!("index_overflow.md"),
    check,
};

/// A kernel's further wraps are listed up to this many.
const MOST_SITES: usize = 8;

fn check(cx: &Context) -> Vec<Advisory> {
    let kernels = &cx.facts.kernels;
    let standing = kernels.numbers.overflows.iter().filter(|overflow| kernels.stands(overflow.entry));
    // An instance for `float` cannot tell its data from its scales, but one for `half` can.
    let sites = standing.clone().flat_map(|overflow| &overflow.sites);
    let aside: FxHashSet<Span> = sites.filter(|site| site.is_aside).map(|site| site.loc.spelling).collect();
    let of_bulk = |overflow: &Overflow| {
        let sites: Vec<Site> = overflow.sites.iter().filter(|it| !aside.contains(&it.loc.spelling)).cloned().collect();
        (!sites.is_empty()).then_some(Overflow { entry: overflow.entry, sites })
    };
    let kept: Vec<Overflow> = standing.filter_map(of_bulk).collect();
    group_by(&kept, |overflow| overflow.sites[0].origin.spelling).iter().map(|all| advise(cx, all)).collect()
}

fn advise(cx: &Context, all: &[&Overflow]) -> Advisory {
    let sites = group_by(all.iter().flat_map(|overflow| &overflow.sites), |site| site.loc.spelling);
    let sites: Vec<&Site> = sites.iter().map(|same| same[0]).collect();
    let first = sites[0];
    let limit = if first.is_signed { "2^31" } else { "2^32" };
    let when = match (first.intent, &first.sizes) {
        (Intent::Reaches(value), _) => format!("the program's sizes take it to about {:.1} billion", value / 1e9),
        (_, Some(sizes)) => {
            let product = sizes.iter().map(|size| size.as_str()).collect::<Vec<_>>().join(" * ");
            format!("it wraps once `{product}` passes {limit}")
        }
        (_, None) => format!("it wraps once it passes {limit}"),
    };
    let held =
        first.holders.first().map_or_else(String::new, |holder| format!(", and keep `{}` in 64 bits", holder.name));
    let (label, message, help) = match first.wrap {
        Wrap::Product => (
            "a 32-bit product",
            format!("this product is computed in 32 bits, and {when}"),
            format!("cast its first factor to `int64_t`{held}; or check the size before the launch"),
        ),
        Wrap::Narrowing => (
            "cut to 32 bits",
            format!("this 64-bit value is cut to 32 bits, and {when}"),
            "keep it in `int64_t` or `size_t`, or check the size before the launch".to_owned(),
        ),
        Wrap::Sum => (
            "a 32-bit sum",
            "this sum is computed in 32 bits, and it wraps for the largest sizes that the host's check lets through"
                .to_owned(),
            "round up in `int64_t`, or lower the limit by the step".to_owned(),
        ),
        Wrap::Range => (
            "more work-items than an `int` holds",
            format!("DPC++ by default throws `errc::nd_range` for a range of 2^31 work-items, and {when}"),
            "let each work-item take several elements, or build with `-fno-sycl-id-queries-fit-in-int`".to_owned(),
        ),
    };
    let mut advisory = RULE.advise(first.loc, label, message, help);
    for site in sites.iter().take(MOST_SITES) {
        advisory.relate(site.loc, "this wraps too");
        match site.intent {
            Intent::Reaches(_) => {}
            Intent::Widened(loc) => advisory.relate(loc, "it is widened only afterwards"),
            Intent::WideProduct(loc) => advisory.relate(loc, "these sizes are multiplied in 64 bits here"),
            Intent::WideSize(loc) => advisory.relate(loc, "this size has 64 bits"),
            Intent::LargeBranch(loc) => advisory.relate(loc, "the launch is for the sizes that 32 bits cannot index"),
            Intent::Allowed(loc) => advisory.relate(loc, "the size may be the largest `int`"),
        }
        site.parameter.into_iter().for_each(|loc| advisory.relate(loc, "this parameter cuts a size to 32 bits"));
    }
    wording::relate_launch(&mut advisory, all[0].entry);
    advisory.fix = widen(cx.sources, &sites);
    advisory
}
