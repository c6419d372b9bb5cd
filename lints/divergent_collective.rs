//! `divergent-collective`: a barrier or collective that only part of its group reaches.

use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::checks::kernel::convergence::{Divergence, Site, Split};
use crate::ir::term::{Departure, Reason, Scope};
use crate::source::Loc;

pub static RULE: Rule = Rule {
    name: "divergent-collective",
    severity: Severity::Error,
    summary: "A barrier or collective that only part of its group reaches",
    page: include_str!("divergent_collective.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let kernels = &cx.facts.kernels;
    let found = kernels.divergences.iter().filter(|divergence| kernels.stands(divergence.site.entry));
    let repair = |group: &[&Divergence]| cx.facts.repairs.covering(group.iter().map(|found| found.site.loc.site));
    let groups = group_by(found, |divergence| divergence.split.condition.site);
    groups.iter().map(|group| Advisory { fix: repair(group), ..advise(group) }).collect()
}

/// The collective, or the call that leads to it from the function that diverges.
fn place(site: &Site) -> Loc {
    site.calls.first().map_or(site.loc, |call| call.loc)
}

fn advise(divergences: &[&Divergence]) -> Advisory {
    let Divergence { site, split } = divergences[0];
    let group = wording::group(site.scope);
    let outcome = match site.scope {
        Scope::WorkGroup => {
            "CUDA does not wait for threads that have left, but in SYCL this is undefined: it can hang on a \
             GPU, and drop work-items on a CPU"
        }
        _ => "SYCL has no lane mask, so this is undefined: it can hang, or read lanes that are not there",
    };
    let glossed = wording::glossed_group(site.scope);
    let message = format!("only part of the {glossed} reaches `{}`{}. {outcome}", site.name, wording::only_at(site));
    let (arriving, members) = split.arriving;
    let label = format!("only {arriving} of {members} work-items get here, in at least one {group}");
    let mut advisory = RULE.advise(place(site), label, message, help(split, site)).shown_by(&site.witness);
    wording::relate_origin(&mut advisory, &split.origin);
    advisory.relate(split.condition, format!("this differs within the {group}"));
    if let Some((departure, at)) = split.jump {
        advisory.relate(at, format!("so some work-items {} here", verb(departure)));
    }
    split.others.iter().for_each(|&other| advisory.relate(other, "and so does this"));
    for (position, Divergence { site, .. }) in divergences.iter().enumerate() {
        if position > 0 {
            advisory.relate(place(site), "and not all get here");
        }
        if !site.calls.is_empty() {
            advisory.relate(site.loc, format!("the whole {} must get here", wording::group(site.scope)));
        }
    }
    wording::relate_calls(&mut advisory, site.calls.iter().skip(1).map(|call| &call.loc));
    wording::relate_launch(&mut advisory, site.entry);
    advisory
}

fn verb(departure: Departure) -> &'static str {
    match departure {
        Departure::Return => "return",
        Departure::Break => "break out",
        Departure::Continue => "skip ahead",
        Departure::Goto(_) | Departure::Abort => "jump away",
    }
}

fn help(split: &Split, site: &Site) -> String {
    let fix = match (split.jump, split.reason) {
        (Some((Departure::Break, _)), _) | (None, Reason::LoopTest) => {
            "give every work-item the same number of iterations (round the bound up, or loop while \
             `sycl::any_of_group`), and guard only the work inside"
        }
        (Some(_), _) => {
            "keep every work-item going: put the test in a flag, guard only the loads and stores with it, and \
             let idle work-items pass a neutral value. They must still fill any local memory that the others read"
        }
        (None, Reason::Operand) => "make the call first, for every work-item, and use its result in the expression",
        (None, _) => {
            "move the call out of the branch, and let the work-items that skip the branch pass a neutral value"
        }
    };
    let pin = if site.only_at.is_none() {
        ""
    } else {
        "; or take lanes from the sub-group itself, or pin a size that the test does not split"
    };
    format!("{fix}{pin}")
}
