//! `atomic-address-space`: an atomic declared for one address space and used on another.

use super::settled::with_comments;
use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::api::memory::Space;
use crate::checks::kernel::memory::WrongSpace;
use crate::rewrite::repair::settings;
use crate::source::Loc;

pub static RULE: Rule = Rule {
    name: "atomic-address-space",
    severity: Severity::Error,
    summary: "An atomic declared for one address space and used on another",
    page: include_str!("atomic_address_space.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let kernels = &cx.facts.kernels;
    let found = kernels.memory.wrong_spaces.iter().filter(|found| kernels.stands(found.entry));
    let repair = |found: &WrongSpace| settings::generic_space(cx.sources, found.declared, place(found).site);
    group_by(found, |found| (found.declared.spelling, found.space))
        .iter()
        .map(|group| Advisory { fix: with_comments(cx, repair(group[0]), &[1039]), ..advise(group) })
        .collect()
}

fn place(found: &WrongSpace) -> Loc {
    found.calls.first().copied().unwrap_or(found.operation)
}

fn advise(uses: &[&WrongSpace]) -> Advisory {
    let first = uses[0];
    let (declared, actual) = if first.space == Space::Local { ("local", "global") } else { ("global", "local") };
    let message = format!(
        "an atomic for `{declared}_space` is used on {actual} memory. CUDA's atomics take any address, but in SYCL \
         this is undefined: a CPU has one address space and may pass, and a GPU updates the wrong place or faults"
    );
    let help = format!(
        "declare it with `sycl::access::address_space::generic_space`, which takes both, or with `{actual}_space`"
    );
    let mut advisory =
        RULE.advise(place(first), format!("this is {actual} memory"), message, help).shown_by(&first.witness);
    advisory.relate(first.memory, format!("the {actual} memory comes from here"));
    if first.calls.is_empty() && !first.operation.site.contains(first.taken.site) {
        advisory.relate(first.taken, "its address is taken here");
    }
    wording::relate_calls(&mut advisory, first.calls.iter().skip(1));
    advisory.relate(first.declared, format!("this atomic is for `{declared}_space`"));
    advisory.relate(first.operation, "and is used here");
    uses[1..].iter().for_each(|other| advisory.relate(place(other), format!("this is {actual} memory too")));
    wording::relate_launch(&mut advisory, first.entry);
    advisory
}
