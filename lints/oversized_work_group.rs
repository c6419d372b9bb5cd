//! `oversized-work-group`: a fixed work-group that some target refuses.

use super::launches::{self, shape};
use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::checks::kernel::launch::Oversized;

pub static RULE: Rule = Rule {
    name: "oversized-work-group",
    severity: Severity::Warning,
    summary: "A fixed work-group larger than some target allows, with no query",
    page: include_str!("oversized_work_group.md"),
    check,
};

/// Further launches are only pointed to.
const MOST_TRACED: usize = 4;

fn check(cx: &Context) -> Vec<Advisory> {
    // The launches that rest on the same constants have one cause.
    let cause = |Oversized { places, .. }: &Oversized| {
        let constants: Vec<_> = places.constants.iter().map(|constant| constant.spelling).collect();
        if constants.is_empty() { vec![places.parts.first().unwrap_or(&places.range).site] } else { constants }
    };
    group_by(&cx.facts.kernels.shapes.oversized, cause).iter().map(|all| advise(all)).collect()
}

fn advise(launches: &[&Oversized]) -> Advisory {
    let Oversized { local, witness, devices, places } = launches[0];
    let total = local.iter().fold(1i64, |total, &extent| total.saturating_mul(extent));
    let size = if local.contains(&total) { total.to_string() } else { format!("{} = {total}", shape(local)) };
    let limits = wording::limits(devices, |device| device.largest_work_group, |limit| limit.to_string());
    let message = format!(
        "a work-group of {size} is past the limit of {limits}, where the launch throws{}",
        wording::example(&witness.inputs)
    );
    let help = "cap the size by `device.get_info<sycl::info::device::max_work_group_size>()`, or leave out the devices \
     that the code is not for with `--target`";
    let mut advisory = RULE.advise(places.range, format!("{total} work-items in a group"), message, help.to_owned());
    launches::relate(&mut advisory, places);
    launches.iter().for_each(|oversized| advisory.relate(oversized.places.range, "used here too"));
    launches.iter().take(MOST_TRACED).for_each(|oversized| launches::relate(&mut advisory, &oversized.places));
    advisory.shown_by(witness)
}
