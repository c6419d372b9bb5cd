//! `missing-wait`: memory that is used while a command on it may still be running.

use std::sync::Arc;

use super::commands::{end_and_calls, noun};
use super::settled::with_comments;
use super::{Context, Rule, group_by};
use crate::advisory::{Advisory, Edit, Fix, Severity};
use crate::checks::host::{Cause, EarlyUse, Unfinished};
use crate::ir::host::{Kind, Mode, WaitSite};
use crate::rewrite::wait::wait_at;
use crate::source::Span;

pub static RULE: Rule = Rule {
    name: "missing-wait",
    severity: Severity::Error,
    summary: "Data used before the command on it has finished",
    page: include_str!("missing_wait.md"),
    check,
};

/// An advisory that points at everything has found nothing.
const MOST_RELATED: usize = 24;

fn check(cx: &Context) -> Vec<Advisory> {
    let by_place = group_by(&cx.facts.kernels.queues.early, |early| early.trail[0].site);
    // Each call of a function that meets its own earlier command on the same memory has one cause.
    let cause = |uses: &Vec<&EarlyUse>| {
        let (first, command) = (uses[0], &uses[0].commands[0]);
        let within = first.trail.last().zip(command.trail.last()).zip(first.name).filter(|_| first.trail.len() > 1);
        within.map(|((used, command), memory)| (*used, *command, memory)).ok_or(first.trail[0].site)
    };
    let all = |places: Vec<&Vec<_>>| places.into_iter().flatten().copied().collect::<Vec<_>>();
    group_by(&by_place, cause).into_iter().map(|places| advise(cx, &all(places))).collect()
}

/// An advisory's label, message and help.
fn words(early: &EarlyUse) -> (String, String, &'static str) {
    let command = &early.commands[0];
    let name = early.name.map_or_else(|| "the memory".to_owned(), |name| format!("`{name}`"));
    let doing = if command.writes { "writing" } else { "reading" };
    let which = if command.is_earlier_iteration { "the previous iteration's" } else { "an earlier" };
    let running = format!("{which} {} may still be {doing} it", noun(command.kind));
    let verb = if early.mode == Mode::Read { "reads" } else { "writes" };
    let wait = "wait for the command first: call `.wait()` on its event, or on its queue";
    match (early.cause, early.mode) {
        (Cause::Buffer, _) => (
            "read while the buffer lives".to_owned(),
            format!(
                "the host reads {name} while a buffer holds it: what the {} wrote is not copied back yet",
                noun(command.kind)
            ),
            "end the buffer's scope first, or read through a `sycl::host_accessor`; waiting on the queue copies nothing back",
        ),
        (Cause::Host, Mode::Free) => ("freed here".to_owned(), format!("{name} is freed while {running}"), wait),
        (Cause::Host, Mode::Expire) => (
            format!("{name} ends here"),
            format!("{name} goes out of scope while {running}"),
            "wait for the command before the scope ends, or keep the data alive until it has finished",
        ),
        (Cause::Host, _) => {
            (format!("this {verb} it too early"), format!("the host {verb} {name} while {running}"), wait)
        }
        (Cause::OutOfOrder(kind), _) => (
            "nothing makes this wait".to_owned(),
            format!(
                "this {} {verb} {name} while {running}: the queue is out of order, and no event links them",
                noun(kind)
            ),
            "pass the earlier command's event as a dependency, or construct the queue with \
             `sycl::property::queue::in_order`, which is how a CUDA stream works",
        ),
        (Cause::OtherQueue(kind), _) => (
            "nothing makes this wait".to_owned(),
            format!(
                "this {} {verb} {name} while {running}: they are on two queues, and no event links them",
                noun(kind)
            ),
            "pass the earlier command's event as a dependency, or wait for it; unlike CUDA's default stream, no queue \
             waits for another",
        ),
    }
}

fn advise(cx: &Context, uses: &[&EarlyUse]) -> Advisory {
    let first = uses[0];
    let (label, message, help) = words(first);
    let mut advisory = RULE.advise(first.trail[0], label, message, help.to_owned());
    if let Some(origin) = first.origin {
        let what = match first.cause {
            Cause::Host => "it is declared here",
            Cause::Buffer => "the buffer takes the memory here",
            Cause::OutOfOrder(_) => "this queue is out of order",
            Cause::OtherQueue(_) => "the second queue is made here",
        };
        advisory.relate(origin, what);
    }
    let commands = || uses.iter().flat_map(|early| &early.commands);
    for command in commands() {
        let (&last, calls) = end_and_calls(&command.trail);
        calls.iter().for_each(|&call| advisory.relate(call, "submitted through this call"));
        advisory.relate(last, format!("nothing waits for this {}", noun(command.kind)));
    }
    if let Some(access) = first.commands[0].access {
        advisory.relate(access, if first.commands[0].writes { "it writes here" } else { "it reads here" });
    }
    for early in uses {
        if early.trail[0].site != first.trail[0].site {
            advisory.relate(early.trail[0], "this is too early as well");
        }
        early.trail[1..].iter().for_each(|&place| advisory.relate(place, "used here"));
    }
    uses.iter().flat_map(|early| &early.later).for_each(|&later| advisory.relate(later, "this is too early as well"));
    advisory.related.truncate(MOST_RELATED);
    advisory.fix = with_comments(cx, fix(cx, first, commands()).map(Arc::new), &[1114, 1124]);
    advisory
}

fn fix<'c>(cx: &Context, early: &EarlyUse, commands: impl Iterator<Item = &'c Unfinished> + Clone) -> Option<Fix> {
    if early.cause == Cause::Buffer {
        return None;
    }
    // A wait after a declaration is too late for what happens in it, such as the end of a temporary.
    let comes_late =
        |site| matches!(site, WaitSite::Declaration(statement, _) if statement.site.contains(early.trail[0].site));
    let mut edits: Vec<Edit> = Vec::new();
    for command in commands.clone().filter(|command| !command.is_covered) {
        let edit = wait_at(cx.sources, command.wait_site.filter(|&site| !comes_late(site))?)?;
        edits.extend((!edits.contains(&edit)).then_some(edit));
    }
    // A kernel that polls what the host writes, or that a host task or accessor holds up, would never finish.
    let is_before = |a: Span, b: Span| a.file == b.file && a.start <= b.start;
    let is_released_later = |command: &Unfinished| {
        let (submitted, signals) =
            (command.trail[0].site, cx.facts.kernels.queues.early.iter().filter(|it| is_signal(it)));
        signals
            .filter(|signal| {
                is_before(submitted, signal.trail[0].site) && is_before(signal.trail[0].site, early.trail[0].site)
            })
            .any(|signal| {
                signal
                    .commands
                    .iter()
                    .any(|polling| polling.access.is_some() && is_before(polling.trail[0].site, submitted))
            })
    };
    let may_hang = |command: &Unfinished| {
        command.may_await_host || is_signal(early) && command.access.is_some() || is_released_later(command)
    };
    let review = commands
        .into_iter()
        .any(may_hang)
        .then(|| "neither the command nor one before it waits for the host".to_owned());
    Some(Fix::new("Wait for the command", review, edits))
}

/// Whether the use may be meant to reach a kernel while it runs.
fn is_signal(early: &EarlyUse) -> bool {
    early.mode == Mode::Write && matches!(early.cause, Cause::Host | Cause::OtherQueue(Kind::Copy | Kind::Fill))
}
