//! `sub-group-launch-mismatch`: a launch that counts on a sub-group size which the kernel may not get.

use std::sync::Arc;

use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Fix, Severity};
use crate::checks::kernel::width::{LaunchFault, Mismatch, Note, Remedy};
use crate::rewrite;
use crate::solve::Affected;
use crate::source::Span;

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

/// An advisory's label, message and help.
type Words = (String, String, String);

fn is_pinned(mismatch: &Mismatch) -> bool {
    mismatch.notes.iter().any(|note| matches!(note, Note::Pin(_)))
}

/// A kernel that relies on a width is to be pinned, and its grid is then right as it is.
fn regrow(cx: &Context, sizing: Span, remedy: Remedy) -> Option<Arc<Fix>> {
    let kernels = &cx.facts.kernels;
    let mut sized = kernels.mismatches.iter().filter(|mismatch| mismatch.at.site == sizing);
    if sized.any(|mismatch| kernels.reliances.iter().any(|reliance| reliance.launch == mismatch.launch)) {
        return None;
    }
    let edits = rewrite::width::regrow(cx.sources, sizing, remedy)?;
    let review =
        "check that nothing but the grid uses this value; sub-groups that have no work leave at the kernel's own test";
    let title = format!("Size the grid for sub-groups of {}", remedy.widest);
    Some(Arc::new(Fix::new(title, Some(review.to_owned()), edits)))
}

fn advise(cx: &Context, mismatches: &[&Mismatch]) -> Advisory {
    let first = mismatches[0];
    let (label, message, help) = match &first.fault {
        LaunchFault::Grid { assumed, losses, offered, .. } => grid(cx, *assumed, losses, *offered, is_pinned(first)),
        &LaunchFault::Scratch { slots, size, needed, example } => scratch(cx, slots, size, needed, example),
        LaunchFault::OneSubGroup { breaks } => one_sub_group(breaks),
        &LaunchFault::Shape { shape, pinned, lanes, only_split_rows } => {
            cut_short(shape, pinned, lanes, only_split_rows)
        }
    };
    let mut advisory = RULE.advise(first.at, label, message, help).shown_by(&first.witness);
    let remedy =
        |mismatch: &&Mismatch| if let LaunchFault::Grid { remedy, .. } = mismatch.fault { remedy } else { None };
    let agreed = remedy(&first).filter(|&wanted| mismatches.iter().all(|other| remedy(other) == Some(wanted)));
    advisory.fix = agreed.and_then(|remedy| regrow(cx, first.at.site, remedy));
    for mismatch in mismatches {
        wording::relate_notes(&mut advisory, &mismatch.notes);
        let launched = if is_pinned(mismatch) { "launched here" } else { "launched here, with no required size" };
        advisory.relate(mismatch.launch, launched);
    }
    advisory
}

fn grid(cx: &Context, assumed: u32, losses: &[(u32, u32)], offered: Option<&[u32]>, is_pinned: bool) -> Words {
    // Of the sizes that break it, 16 is the one that most devices offer.
    let &(size, lost) = losses.iter().find(|(size, _)| *size == 16).unwrap_or(&losses[0]);
    let mut devices = cx.targets.offering(size);
    devices.retain(|device| offered.is_none_or(|offered| device.sub_group_sizes == offered));
    let place = wording::affected(&Affected { sizes: vec![size], devices });
    let others: Vec<String> =
        losses.iter().filter(|(other, _)| *other != size).map(|(size, lost)| format!("{lost}% at {size}")).collect();
    let others = if others.is_empty() { String::new() } else { format!("; {}", others.join(", ")) };
    let chooser = if is_pinned { "the kernel is pinned to another size" } else { "the runtime chooses the size" };
    let message = format!(
        "the grid is sized for sub-groups (warps) of {assumed}, but {chooser}. At {place}, {lost}% of the work is never \
         done{others}"
    );
    let help = "size the grid for the largest size that the kernel can get, or let sub-groups stride over the \
     work by `get_group_range(0) * sg.get_group_linear_range()`";
    (format!("this counts on sub-groups of {assumed}"), message, help.to_owned())
}

fn scratch(cx: &Context, slots: i64, size: u32, needed: i64, example: Option<usize>) -> Words {
    let example = example.map_or_else(String::new, |members| format!("with a work-group of {members}, say, "));
    let place = wording::affected(&Affected { sizes: vec![size], devices: cx.targets.offering(size) });
    let lost = needed.saturating_sub(slots).saturating_mul(100) / needed.max(1);
    let message = format!(
        "{example}the scratch memory has {slots} slots, but at sub-group (warp) {place} the kernel needs {needed}: \
         {lost}% of them lie out of bounds"
    );
    let help = "give it room for every sub-group at each size that the kernel can get, or reduce over the \
     work-group with `sycl::reduce_over_group`";
    (format!("room for {slots}"), message, help.to_owned())
}

fn one_sub_group(breaks: &Affected) -> Words {
    let place = wording::affected(breaks);
    let message = format!(
        "the kernel takes its work-group for one sub-group (warp), but the runtime chooses the size. At {place} it can \
         be two or more, and 50% or more of the work is then lost"
    );
    let help = "run the collective over the work-group, `item.get_group()`, or require the size that the host chose";
    ("the work-group is sized to be one sub-group".to_owned(), message, help.to_owned())
}

fn cut_short(shape: [i64; 3], pinned: u32, lanes: usize, only_split_rows: bool) -> Words {
    let first = shape.iter().position(|&extent| extent != 1).unwrap_or(2);
    let shape = shape[first..].iter().map(i64::to_string).collect::<Vec<_>>().join(" x ");
    let place = if only_split_rows { "on Intel CPUs, where a sub-group ends with its row" } else { "on every device" };
    let lost = 100 - lanes * 100 / pinned as usize;
    let message = format!(
        "a work-group of {shape} cuts a sub-group (warp) down to size {lanes} {place}, but the kernel uses all \
         {pinned} lanes that it pins: {lost}% of the lanes that it counts on there do not exist"
    );
    let help = format!(
        "make the work-group's last dimension a multiple of {pinned}, or bound the kernel's use of lanes by \
         `sg.get_local_linear_range()`"
    );
    (format!("the last dimension is no multiple of {pinned}"), message, help)
}
