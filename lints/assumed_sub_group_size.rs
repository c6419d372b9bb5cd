//! `assumed-sub-group-size`: a kernel that relies on a width which its launch does not guarantee.

use std::sync::Arc;

use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Fix, Severity};
use crate::checks::kernel::width::{Assumption, Evidence, Note, Reliance};
use crate::rewrite;
use crate::source::Loc;

pub static RULE: Rule = Rule {
    name: "assumed-sub-group-size",
    severity: Severity::Error,
    summary: "A kernel that relies on a sub-group size which its launch does not guarantee",
    page: include_str!("assumed_sub_group_size.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let groups = group_by(&cx.facts.kernels.reliances, |reliance| reliance.evidence[0].at.site);
    let mended = |group: &Vec<&Reliance>| {
        let (fix, fallback) = match (barriers(cx, group), reductions(cx, group)) {
            (Some(barriers), _) => (Some(barriers), None),
            (_, Some(reduction)) => (Some(reduction), pin(cx, group)),
            _ => (pin(cx, group), None),
        };
        Advisory { fix, fallback, ..advise(group) }
    };
    groups.iter().map(mended).collect()
}

/// Barriers make a kernel right at every size, if lockstep is all that it relies on.
fn barriers(cx: &Context, reliances: &[&Reliance]) -> Option<Arc<Fix>> {
    let evidence = || reliances.iter().flat_map(|reliance| &reliance.evidence);
    evidence().all(|found| found.assumption == Assumption::Lockstep).then_some(())?;
    cx.facts.repairs.covering(evidence().map(|found| found.at.site))
}

/// Reductions make a kernel right at every size, if the length of its shuffle ladders is all that it relies on.
fn reductions(cx: &Context, reliances: &[&Reliance]) -> Option<Arc<Fix>> {
    let evidence = || reliances.iter().flat_map(|reliance| &reliance.evidence);
    evidence().all(|found| found.assumption.is_of_fold()).then_some(())?;
    let ladders = evidence().filter(|found| found.assumption == Assumption::Reach);
    cx.facts.repairs.covering(ladders.map(|found| found.at.site))
}

/// One attribute mends a kernel only if all its instances want the same size, and the host does not choose it.
fn pin(cx: &Context, reliances: &[&Reliance]) -> Option<Arc<Fix>> {
    let width = reliances[0].evidence[0].width;
    let mut kernels: Vec<Loc> = Vec::new();
    for kernel in reliances.iter().map(|reliance| reliance.kernel) {
        kernels.extend(Some(kernel?).filter(|kernel| !kernels.contains(kernel)));
    }
    let mut instances =
        cx.facts.kernels.reliances.iter().filter(|other| other.kernel.is_some_and(|kernel| kernels.contains(&kernel)));
    let agree = instances.all(|other| other.pin.is_none() && other.evidence[0].width == width && !is_queried(other));
    agree.then_some(())?;
    let edits = kernels.iter().map(|&kernel| rewrite::width::pin(cx.sources, kernel, width)).collect::<Option<_>>()?;
    Some(Arc::new(Fix::new(format!("Require sub-groups of {width}"), Some(review_of_pin(cx, width)), edits)))
}

fn review_of_pin(cx: &Context, width: u32) -> String {
    let lacking = cx.targets.lacking(width);
    let cost = if lacking.is_empty() {
        String::new()
    } else {
        format!(
            "this trades the error for a portability warning, as the kernel no longer launches on {}; ",
            wording::devices(&lacking)
        )
    };
    format!("{cost}check that the work-group's last dimension is a multiple of {width}")
}

fn is_queried(Reliance { pin, evidence, .. }: &Reliance) -> bool {
    pin.is_none() && evidence.iter().flat_map(|found| &found.notes).any(|note| matches!(note, Note::DeviceSize(_)))
}

fn advise(reliances: &[&Reliance]) -> Advisory {
    // Of a template's instances, the one that breaks on most devices speaks for all.
    let reach = |reliance: &&&Reliance| {
        std::cmp::Reverse((reliance.evidence[0].breaks.devices.len(), reliance.evidence[0].width))
    };
    let speaker @ Reliance { pin, evidence, .. } = reliances.iter().min_by_key(reach).expect("a group is not empty");
    let Evidence { assumption, width, breaks, at, .. } = &evidence[0];
    let given = match pin {
        Some((size, _)) => format!("but is pinned to {size}. On every device"),
        None => format!("but its launch leaves the size to the device. At {}", wording::affected(breaks)),
    };
    let is_queried = is_queried(speaker);
    let mut also: Vec<u32> = evidence
        .iter()
        .flat_map(|other| &other.breaks.sizes)
        .copied()
        .filter(|size| !breaks.sizes.contains(size))
        .collect();
    also.sort_unstable();
    also.dedup();
    let needs = match assumption {
        Assumption::Relay => "a lane or an iteration for each sub-group (warp)".to_owned(),
        _ if is_queried => "sub-groups (warps) of the size that the host takes from the device's list".to_owned(),
        Assumption::Reach | Assumption::Lockstep | Assumption::Stall if also.is_empty() => {
            format!("sub-groups (warps) of at least {width}")
        }
        _ => format!("sub-groups (warps) of {width}"),
    };
    let also = if also.is_empty() {
        String::new()
    } else {
        format!(". It also goes wrong at size {}", wording::list(also, "or"))
    };
    let message = format!("the kernel needs {needs}, {given}, {}{also}", consequence(*assumption));
    let help = match assumption {
        Assumption::Relay => fix(*assumption).to_owned(),
        Assumption::Lockstep => format!("{}. Requiring a size brings no lockstep back", fix(*assumption)),
        _ if is_queried => {
            format!(
                "{}; or require the size that the host chose, with `[[sycl::reqd_sub_group_size]]`",
                fix(*assumption)
            )
        }
        _ => format!(
            "{}; or require the size with `[[sycl::reqd_sub_group_size({width})]]`, which not every device offers",
            fix(*assumption)
        ),
    };
    let mut advisory = RULE.advise(*at, label(&evidence[0]), message, help).shown_by(&evidence[0].witness);
    for reliance in reliances {
        for evidence in &reliance.evidence {
            advisory.relate(evidence.at, label(evidence));
        }
        match reliance.pin {
            Some((size, attribute)) => {
                attribute
                    .into_iter()
                    .for_each(|attribute| advisory.relate(attribute, format!("pinned to {size} here")));
                advisory.relate(reliance.launch, "launched here");
            }
            None => advisory.relate(reliance.launch, "launched here, with no required size"),
        }
        reliance.evidence.iter().for_each(|evidence| wording::relate_notes(&mut advisory, &evidence.notes));
    }
    advisory
}

fn label(Evidence { assumption, width, .. }: &Evidence) -> String {
    match assumption {
        Assumption::Reach => format!("this shuffles across {width} lanes"),
        Assumption::Lockstep => format!("this reads what another of {width} work-items has just written"),
        Assumption::LostResult | Assumption::MixedResults => {
            format!("this keeps one result for every {width} work-items")
        }
        Assumption::Relay => "this gathers only some of the sub-groups' results".to_owned(),
        Assumption::ShortScan => format!("this scans only {width} lanes"),
        Assumption::LastLane => format!("this looks for the last of {width} lanes"),
        Assumption::Stall => format!("this steps by 0 with fewer than {width} lanes"),
        Assumption::Stride => format!("lanes step {width} at a time here"),
        Assumption::Numbering => format!("this takes {width} work-items for one warp"),
    }
}

fn consequence(assumption: Assumption) -> &'static str {
    match assumption {
        Assumption::Reach => "the shuffle reads lanes that do not exist, and gets unspecified values",
        Assumption::Lockstep => {
            "writer and reader are in different sub-groups, which do not keep step, so stale values are read"
        }
        Assumption::LostResult | Assumption::MixedResults => "results are lost, merged or counted twice",
        Assumption::ShortScan => "the later lanes get only part of their sum",
        Assumption::Relay => "it does not read one result for each, so some are dropped or never written",
        Assumption::LastLane => "that lane does not exist, or is not the last",
        Assumption::Stall => "the loop's step rounds down to 0, so it never ends",
        Assumption::Stride => "elements are skipped or handled twice",
        Assumption::Numbering => {
            "what the code takes for one warp is not one sub-group, so the wrong work-items are combined"
        }
    }
}

fn fix(assumption: Assumption) -> &'static str {
    match assumption {
        Assumption::Reach | Assumption::ShortScan => {
            "use `sycl::reduce_over_group` or a scan, or bound the shuffles by `sg.get_local_linear_range()`"
        }
        Assumption::Lockstep => {
            "use `sycl::reduce_over_group`; or take the steps out of their branch, and make each a guarded load into a \
             private variable, `sycl::group_barrier(item.get_group())`, a guarded store, and that barrier again"
        }
        Assumption::Stall => "give each lane several parts of an element, so that the step is at least 1",
        Assumption::Relay => {
            "loop over all `sg.get_group_linear_range()` results, or reduce over the work-group with \
             `sycl::reduce_over_group`"
        }
        _ => {
            "ask the sub-group: `sg.leader()`, `sg.get_local_linear_id()`, `sg.get_group_linear_id()` and \
             `sg.get_local_linear_range()`"
        }
    }
}
