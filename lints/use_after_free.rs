//! `use-after-free`: USM that is used, or freed again, after it was freed.

use super::commands::{end, name, noun, relate_trail};
use super::{Context, Rule, group_by};
use crate::advisory::{Advisory, Severity};
use crate::checks::host::StaleUse;
use crate::ir::host::Mode;

pub static RULE: Rule = Rule {
    name: "use-after-free",
    severity: Severity::Error,
    summary: "USM that is used, or freed again, after `sycl::free`",
    page: include_str!("use_after_free.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    group_by(&cx.facts.kernels.queues.stale, |stale| stale.trail[0].site).iter().map(|all| advise(all[0])).collect()
}

fn advise(stale: &StaleUse) -> Advisory {
    let memory = name(stale.memory);
    let when = if stale.is_earlier_iteration { "the previous iteration freed it" } else { "it was freed" };
    let (label, message, help) = if stale.mode == Mode::Free {
        (
            "freed again",
            format!("{memory} is freed after {when}"),
            "free it once, and set the pointer to null if later code may free it too",
        )
    } else {
        let who = stale.command.map_or("the host".to_owned(), |kind| format!("this {}", noun(kind)));
        let verb = if stale.mode == Mode::Read { "reads" } else { "writes" };
        (
            "the memory is gone",
            format!("{who} {verb} {memory} after {when}"),
            "free the memory after its last use, and after a wait for that",
        )
    };
    let mut advisory = RULE.advise(stale.trail[0], label, message, help.to_owned());
    stale.trail[1..].iter().chain(&stale.access).for_each(|&place| advisory.relate(place, "used here"));
    relate_trail(&mut advisory, &stale.freed);
    advisory.relate(end(&stale.freed), "freed here");
    advisory
}
