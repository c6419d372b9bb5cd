//! `pinned-sub-group-size`: a required size that some target lacks.

use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::api::devices::Device;
use crate::checks::kernel::width::Requirement;

pub static RULE: Rule = Rule {
    name: "pinned-sub-group-size",
    severity: Severity::Warning,
    summary: "A required sub-group size that some target does not offer",
    page: include_str!("pinned_sub_group_size.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let kernels = &cx.facts.kernels;
    let is_unmet = |pin: &&Requirement| kernels.stands(pin.entry) && !pin.is_queried && !lacking(cx, pin).is_empty();
    group_by(kernels.requirements.iter().filter(is_unmet), |pin| pin.attribute.site)
        .iter()
        .map(|group| advise(cx, group))
        .collect()
}

fn lacking(cx: &Context, pin: &Requirement) -> Vec<&'static Device> {
    cx.targets.lacking(pin.size).into_iter().filter(|device| !pin.is_for_spirv || device.runs_spirv()).collect()
}

fn advise(cx: &Context, pins: &[&Requirement]) -> Advisory {
    let mut sizes = pins.to_vec();
    sizes.sort_by_key(|pin| pin.size);
    sizes.dedup_by_key(|pin| pin.size);
    let failures =
        sizes.iter().map(|pin| format!("{}, which {} cannot run", pin.size, wording::devices(&lacking(cx, pin))));
    let message = format!(
        "the kernel requires sub-group (warp) size {}: the launch throws `kernel_not_supported` there",
        failures.collect::<Vec<_>>().join("; or ")
    );
    let help = "take the width from `sg.get_local_linear_range()` and drop the requirement, or choose the kernel by \
        `info::device::sub_group_sizes`; if those devices do not matter, name yours with --target";
    let mut advisory = RULE.advise(pins[0].attribute, "required here", message, help.to_owned());
    for pin in pins {
        wording::relate_notes(&mut advisory, &pin.notes);
        wording::relate_launch(&mut advisory, pin.entry);
    }
    advisory
}
