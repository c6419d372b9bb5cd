//! `invalid-nd-range`: a launch that every device refuses.

use super::launches::{self, shape};
use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::checks::kernel::launch::{Invalid, Lacking, Misuse, Problem};
use crate::witness::Input;

pub static RULE: Rule = Rule {
    name: "invalid-nd-range",
    severity: Severity::Error,
    summary: "A global range that the local range does not divide, or a launch that does not suit its kernel",
    page: include_str!("invalid_nd_range.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let misuses = cx.facts.kernels.shapes.misuses.iter().filter(|misuse| cx.facts.kernels.stands(misuse.entry));
    group_by(cx.facts.kernels.shapes.invalid(), |invalid| invalid.places.range.site)
        .iter()
        .map(|all| advise(all))
        .chain(group_by(misuses, |misuse| misuse.loc).iter().map(|all| advise_misuse(all[0])))
        .collect()
}

fn advise_misuse(misuse: &Misuse) -> Advisory {
    let mut advisory = match misuse.lacking {
        Lacking::WorkGroups { accessor } => {
            let message = "the kernel uses a local accessor, but its launch has no work-groups: it throws \
                           `errc::kernel_argument`";
            let help = "launch it over an `nd_range`, or use a private variable";
            let mut advisory = RULE.advise(misuse.loc, "local memory", message.to_owned(), help.to_owned());
            advisory.relate(accessor, "the accessor is made here");
            advisory
        }
        Lacking::Dimension { asked, dimensions } => {
            let last = dimensions - 1;
            let message = format!(
                "the kernel asks for dimension {asked}, but its range is {dimensions}-dimensional: the answer is undefined"
            );
            let help = format!("CUDA's x is the last dimension, which is {last} here");
            RULE.advise(misuse.loc, format!("no dimension {asked}"), message, help)
        }
    };
    wording::relate_launch(&mut advisory, misuse.entry);
    advisory.shown_by(&misuse.witness)
}

fn advise(launches: &[&Invalid]) -> Advisory {
    let first = launches[0];
    let (global, local) = (shape(&first.global), shape(&first.local));
    let within = |dimension: Option<usize>| dimension.map_or_else(String::new, |at| format!(" in dimension {at}"));
    let (label, message, help) = match &first.problem {
        &Problem::Indivisible { dimension, is_example, .. } => (
            format!("no multiple of {local}"),
            format!(
                "the global range{} {} {global}, which the work-group's {local} does not divide: the launch throws \
                 `errc::nd_range`",
                within(dimension),
                if is_example { "can be" } else { "is" },
            ),
            "round the global range up, `(n + local - 1) / local * local`, and have the kernel skip the work-items \
             past the end",
        ),
        &Problem::CountsGroups { dimension } => (
            "this counts work-groups".to_owned(),
            format!(
                "the global range{} is the number of work-groups, as in CUDA, but SYCL counts work-items. At {global}, \
                 which the work-group's {local} does not divide, the launch throws `errc::nd_range`",
                within(dimension),
            ),
            "multiply it by the local range: `nd_range(groups * local, local)`",
        ),
        Problem::Contradicts { required, .. } => (
            format!("a work-group of {local}"),
            format!(
                "the work-group is {local}, but the kernel requires {}: the launch throws `errc::nd_range`",
                shape(required)
            ),
            "take the local range and the requirement from the same constants, in the same order",
        ),
    };
    // An input that is the range itself is in the message already.
    let mut inputs = first.witness.inputs.clone();
    inputs.retain(|Input { value, .. }| !first.global.contains(value) && !first.local.contains(value));
    let message = message + &wording::example(&inputs);
    let mut advisory = RULE.advise(first.places.range, label, message, help.to_owned()).shown_by(&first.witness);
    for invalid in launches {
        launches::relate(&mut advisory, &invalid.places);
        match invalid.problem {
            Problem::Indivisible { guard: Some(guard), .. } => {
                advisory.relate(guard, "the kernel expects a range that is rounded up");
            }
            Problem::Contradicts { attribute, .. } => advisory.relate(attribute, "the size is required here"),
            _ => {}
        }
    }
    advisory
}
