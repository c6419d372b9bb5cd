//! `sub-group-launch-mismatch`: a launch that counts on a sub-group size which the kernel may not get.

use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::analysis::width::{LaunchFault, Mismatch, Note};
use crate::analysis::witness::Affected;

pub static RULE: Rule = Rule {
    name: "sub-group-launch-mismatch",
    severity: Severity::Error,
    summary: "A grid, scratch size or work-group shape that counts on a sub-group size the kernel may not get",
    page: include_str!("sub_group_launch_mismatch.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    group_by(&cx.facts.kernels.mismatches, |mismatch| mismatch.at.site).iter().map(|group| advise(cx, group)).collect()
}

fn advise(cx: &Context, mismatches: &[&Mismatch]) -> Advisory {
    let first = mismatches[0];
    let is_pinned = first.notes.iter().any(|note| matches!(note, Note::Pin(_)));
    let (label, message, help) = match &first.fault {
        LaunchFault::Grid { assumed, losses, offered } => (
            format!("this counts on sub-groups of {assumed}"),
            grid_message(cx, *assumed, losses, *offered, is_pinned),
            "size the grid for the largest size that the kernel can get, or let sub-groups stride over the work by \
             `get_group_range(0) * sg.get_group_linear_range()`"
                .to_owned(),
        ),
        &LaunchFault::Scratch { slots, size, needed, example } => (
            format!("room for {slots}"),
            format!(
                "{}the scratch memory has {slots} slots, but at sub-group {} the kernel needs {needed}: {}% of them lie out of bounds",
                example.map_or_else(String::new, |members| format!("with a work-group of {members}, say, ")),
                wording::affected(&Affected { sizes: vec![size], devices: cx.targets.offering(size) }),
                (needed - slots).saturating_mul(100) / needed.max(1),
            ),
            "give it room for every sub-group at each size that the kernel can get, or reduce over the work-group with `sycl::reduce_over_group`".to_owned(),
        ),
        LaunchFault::OneSubGroup { breaks } => (
            "the work-group is sized to be one sub-group".to_owned(),
            format!(
                "the kernel takes its work-group for one sub-group, but the runtime chooses the size. At {} it can be two or more, and 50% or more of the work is then lost",
                wording::affected(breaks),
            ),
            "run the collective over the work-group, `item.get_group()`, or require the size that the host chose".to_owned(),
        ),
        &LaunchFault::Shape { shape, pinned, lanes, only_split_rows } => {
            let shape = shape.iter().enumerate().skip_while(|&(axis, &extent)| extent == 1 && axis < 2).map(|(_, extent)| extent.to_string());
            let place = if only_split_rows { "on Intel CPUs, where a sub-group ends with its row" } else { "on every device" };
            (
                format!("the last dimension is no multiple of {pinned}"),
                format!(
                    "a work-group of {} cuts a sub-group down to size {lanes} {place}, but the kernel uses all {pinned} lanes that it pins: {}% of the lanes that it counts on there do not exist",
                    shape.collect::<Vec<_>>().join(" x "),
                    100 - lanes * 100 / pinned as usize,
                ),
                format!("make the work-group's last dimension a multiple of {pinned}, or bound the kernel's use of lanes by `sg.get_local_linear_range()`"),
            )
        }
    };
    let mut advisory = RULE.advise(first.at, label, message, help);
    for mismatch in mismatches {
        wording::relate_notes(&mut advisory, &mismatch.notes);
        let is_pinned = mismatch.notes.iter().any(|note| matches!(note, Note::Pin(_)));
        advisory
            .relate(mismatch.launch, if is_pinned { "launched here" } else { "launched here, with no required size" });
    }
    advisory
}

fn grid_message(cx: &Context, assumed: u32, losses: &[(u32, u32)], offered: Option<&[u32]>, is_pinned: bool) -> String {
    // Of the sizes that break it, 16 is the one that devices most often choose.
    let &(size, lost) = losses.iter().find(|(size, _)| *size == 16).unwrap_or(&losses[0]);
    let mut devices = cx.targets.offering(size);
    devices.retain(|device| offered.is_none_or(|offered| device.sub_group_sizes == offered));
    let place = if devices.is_empty() { String::new() } else { format!(" ({})", wording::devices(&devices)) };
    let others: Vec<String> =
        losses.iter().filter(|(other, _)| *other != size).map(|(size, lost)| format!("{lost}% at {size}")).collect();
    let others = if others.is_empty() { String::new() } else { format!("; {}", others.join(", ")) };
    let chooser = if is_pinned { "the kernel is pinned to another size" } else { "the runtime chooses the size" };
    format!(
        "the grid is sized for sub-groups of {assumed}, but {chooser}. At size {size}{place}, {lost}% of the work is never done{others}"
    )
}
