//! `dimension-order`: a range in CUDA's order for a kernel that reads SYCL's, or the other way round.

use super::{Context, Rule, group_by, launches};
use crate::advisory::{Advisory, Severity};
use crate::checks::kernel::launch::{Swap, Symptom};

pub static RULE: Rule = Rule {
    name: "dimension-order",
    severity: Severity::Warning,
    summary: "A range written in CUDA's x, y, z order for a kernel that reads SYCL's",
    page: include_str!("dimension_order.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    group_by(&cx.facts.kernels.shapes.swapped, |swap| swap.places.range.site).iter().map(|all| advise(all)).collect()
}

fn advise(swaps: &[&Swap]) -> Advisory {
    let &Swap { given, needed, symptom, ref places, .. } = swaps[0];
    let message = match symptom {
        Symptom::OneGroup | Symptom::OneItem => {
            let what = if symptom == Symptom::OneGroup { "work-groups" } else { "work-items" };
            format!(
                "the {what} lie along dimension {given}, which the kernel never reads. It reads dimension {needed}, \
                 where there is only one, so they all do the same work and the rest is never done"
            )
        }
        Symptom::Bounds => format!(
            "dimension {given} of the range is sized for the bound that the kernel tests in dimension {needed}, and \
             the other way round. Unless the two are equal, part of the work is never done"
        ),
        Symptom::Rows => format!(
            "dimension {given} of the range has the length of a row, but the kernel's index runs along a row in \
             dimension {needed}. Unless the two are equal, it writes the wrong elements"
        ),
    };
    let help =
        "write the range in the order that the kernel reads: CUDA's `dim3(x, y, z)` is `sycl::range<3>(z, y, x)`";
    let label = format!("dimensions {} and {} are exchanged", given.min(needed), given.max(needed));
    let mut advisory = RULE.advise(places.range, label, message, help.to_owned());
    for swap in swaps {
        launches::relate(&mut advisory, &swap.places);
        let what = match swap.symptom {
            Symptom::Bounds => "the kernel tests this bound",
            Symptom::Rows => "the kernel lays out its rows here",
            Symptom::OneGroup | Symptom::OneItem => "this id is always 0",
        };
        swap.reads.iter().for_each(|&read| advisory.relate(read, what));
    }
    advisory
}
