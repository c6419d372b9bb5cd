//! `blocking-accessor`: a wait that a live host accessor keeps from ending.

use super::commands::{end, name, noun, relate_trail};
use super::{Context, Rule, group_by};
use crate::advisory::{Advisory, Severity};
use crate::checks::host::Deadlock;

pub static RULE: Rule = Rule {
    name: "blocking-accessor",
    severity: Severity::Error,
    summary: "A wait that a live host accessor of the same thread keeps from ending",
    page: include_str!("blocking_accessor.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    group_by(&cx.facts.kernels.queues.deadlocks, |deadlock| deadlock.accessor.site)
        .iter()
        .map(|all| advise(all[0]))
        .collect()
}

fn advise(deadlock: &Deadlock) -> Advisory {
    let (kind, command) = deadlock.command;
    let wait = if deadlock.is_accessor { "this host accessor is never ready" } else { "this wait never ends" };
    let buffer = deadlock.buffer.name.map_or("its buffer".to_owned(), |_| name(deadlock.buffer));
    let message =
        format!("{wait}: the {} cannot start while this thread holds a host accessor to {buffer}", noun(kind));
    let help = "put the host accessor in a block of its own, so that it ends before the command is submitted";
    let mut advisory = RULE.advise(end(&deadlock.trail), "the program hangs here", message, help.to_owned());
    advisory.relate(deadlock.accessor, "this accessor is still alive");
    advisory.relate(command, format!("this {} needs the buffer", noun(kind)));
    relate_trail(&mut advisory, &deadlock.trail);
    advisory
}
