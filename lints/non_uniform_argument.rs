//! `non-uniform-argument`: an argument that the group must agree on, and that varies.

use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::checks::kernel::convergence::Disagreement;

pub static RULE: Rule = Rule {
    name: "non-uniform-argument",
    severity: Severity::Error,
    summary: "An argument of a collective that the group must agree on, and that varies",
    page: include_str!("non_uniform_argument.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let kernels = &cx.facts.kernels;
    let found = kernels.disagreements.iter().filter(|disagreement| kernels.stands(disagreement.site.entry));
    group_by(found, |disagreement| disagreement.site.loc).iter().map(|group| advise(cx, group)).collect()
}

fn advise(cx: &Context, disagreements: &[&Disagreement]) -> Advisory {
    let Disagreement { site, role, argument, origin } = disagreements[0];
    let group = wording::group(site.scope);
    let message = format!(
        "the {role} of `{}` differs within the {}{}. CUDA lets each lane choose, but SYCL requires one \
         value, and a device may apply one lane's to all",
        site.name,
        wording::glossed_group(site.scope),
        wording::only_at(site),
    );
    let help = if role.ends_with("pointer") {
        "pass the same range from every work-item, as the group shares the work out itself; for a range of \
         one's own, write a plain loop"
    } else {
        "to read a different lane in each work-item, use `sycl::select_from_group(sg, x, source_lane)`, or \
         local memory across a work-group"
    };
    let mut advisory = RULE
        .advise(*argument, format!("must be the same for the whole {group}"), message, help.to_owned())
        .shown_by(&site.witness);
    wording::relate_origin(&mut advisory, origin);
    for Disagreement { site, argument, .. } in disagreements {
        wording::relate_calls(&mut advisory, site.calls.iter().map(|call| &call.loc));
        advisory.relate(*argument, "this differs too");
    }
    if cx.sources.file(site.loc.site.file).position(site.loc.site.start).line
        != cx.sources.file(argument.site.file).position(argument.site.start).line
    {
        advisory.relate(site.loc, "in this call");
    }
    advisory
}
