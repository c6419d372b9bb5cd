//! `uninitialised-memory`: a value that matters, read from memory that nothing wrote.

use super::commands::{end, name, noun, relate_calls};
use super::{Context, Rule, group_by};
use crate::advisory::{Advisory, Severity};
use crate::checks::host::BlankRead;

pub static RULE: Rule = Rule {
    name: "uninitialised-memory",
    severity: Severity::Error,
    summary: "A value that matters, read from memory that nothing wrote",
    page: include_str!("uninitialised_memory.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let allocations = group_by(&cx.facts.kernels.queues.blank_reads, |read| end(&read.trail).site);
    allocations.iter().map(|reads| allocation(reads)).collect()
}

fn allocation(reads: &[&BlankRead]) -> Advisory {
    let first = reads[0];
    let (memory, reader) = (name(first.memory), noun(first.kind));
    let verb = if first.accumulates { "adds to" } else { "reads" };
    let (message, help) = if first.discarded.is_some() {
        (
            format!("a {reader} {verb} {memory} through an accessor that discards what the buffer held"),
            "leave out `no_init`, or use `read_write` for a `discard_` mode; they are for kernels that only overwrite",
        )
    } else {
        (
            format!(
                "a {reader} {verb} {memory}, which nothing has written. New device memory is often zero, but need not be"
            ),
            "fill the memory first, with `queue.memset`, `queue.fill` or a copy from the host",
        )
    };
    let mut advisory = RULE.advise(end(&first.trail), "nothing has written this", message, help.to_owned());
    relate_calls(&mut advisory, &first.trail);
    for read in reads {
        match read.discarded {
            Some(accessor) => advisory.relate(accessor, "the contents are discarded here"),
            None => advisory.relate(read.memory.origin, "allocated here"),
        }
        advisory.relate(read.command, "launched here");
    }
    advisory
}
