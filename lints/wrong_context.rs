//! `wrong-context`: USM that is used with a queue of another context.

use super::commands::{end, name, noun, relate_trail};
use super::{Context, Rule, group_by};
use crate::advisory::{Advisory, Severity};
use crate::checks::host::ForeignMemory;
use crate::ir::host;

pub static RULE: Rule = Rule {
    name: "wrong-context",
    severity: Severity::Error,
    summary: "USM that is used with a queue of another context",
    page: include_str!("wrong_context.md"),
    check,
};

/// An advisory that points at everything has found nothing.
const MOST_RELATED: usize = 16;

fn check(cx: &Context) -> Vec<Advisory> {
    group_by(&cx.facts.kernels.queues.foreign, |foreign| foreign.memory.origin.site)
        .iter()
        .map(|all| advise(all))
        .collect()
}

fn describe(context: host::Context) -> &'static str {
    match context {
        host::Context::Default => "the platform's default context",
        host::Context::Library => "the context of dpct's or syclcompat's queues",
        host::Context::Own(_) | host::Context::Unknown => "a context that the program makes",
    }
}

fn advise(uses: &[&ForeignMemory]) -> Advisory {
    let first = uses[0];
    let user = first.command.map_or("it is freed with".to_owned(), |kind| format!("this {} runs in", noun(kind)));
    let (own, other) = (describe(first.own), describe(first.other));
    let message =
        format!("{} belongs to {own}, but {user} {}", name(first.memory), if own == other { "another" } else { other });
    let help = "allocate the memory with the queue that uses it, or construct both queues from one `sycl::context`; \
                unlike a CUDA pointer, USM is valid in one context only";
    let mut advisory = RULE.advise(end(&first.trail), "another context", message, help.to_owned());
    advisory.relate(first.memory.origin, "allocated here");
    first.queue.iter().for_each(|&queue| advisory.relate(queue, "the queue is made here"));
    for context in [first.own, first.other] {
        if let host::Context::Own(made) = context {
            advisory.relate(made, "a new context");
        }
    }
    relate_trail(&mut advisory, &first.trail);
    uses[1..].iter().for_each(|other| advisory.relate(end(&other.trail), "and here"));
    advisory.related.truncate(MOST_RELATED);
    advisory
}
