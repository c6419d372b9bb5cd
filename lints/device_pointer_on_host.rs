//! `device-pointer-on-host`: memory that is touched from the side that cannot reach it.

use super::commands::{end, end_and_calls};
use super::{Context, Rule, group_by};
use crate::advisory::{Advisory, Severity};
use crate::api::host::Memory;
use crate::checks::host::Misplaced;

pub static RULE: Rule = Rule {
    name: "device-pointer-on-host",
    severity: Severity::Error,
    summary: "Host code that dereferences device memory, or a kernel that dereferences plain host memory",
    page: include_str!("device_pointer_on_host.md"),
    check,
};

const MOST_RELATED: usize = 24;

fn check(cx: &Context) -> Vec<Advisory> {
    group_by(&cx.facts.kernels.queues.misplaced, |misplaced| misplaced.origin.site)
        .iter()
        .map(|all| advise(all))
        .collect()
}

fn advise(accesses: &[&Misplaced]) -> Advisory {
    let first = accesses[0];
    let name = first.name.map_or_else(String::new, |name| format!(" through `{name}`"));
    let verb = if first.writes { "writes" } else { "reads" };
    let (label, message, help) = if first.memory == Memory::Device {
        (
            "this is host code",
            format!("the host {verb} device memory{name}. That works on a CPU device, and crashes with a GPU"),
            "copy the data with `queue.memcpy(...).wait()`, or allocate it with `sycl::malloc_shared`",
        )
    } else {
        let memory = if first.memory == Memory::Stack { "the host's stack" } else { "plain host memory" };
        (
            "this is device code",
            format!("a kernel {verb} {memory}{name}. That works on a CPU device, and faults on most GPUs"),
            "allocate the data with `sycl::malloc_shared`, or copy it to memory from `sycl::malloc_device`",
        )
    };
    let mut advisory = RULE.advise(end(&first.trail), label, message, help.to_owned());
    advisory.witness = first.witness.clone();
    advisory.relate(first.origin, if first.memory == Memory::Stack { "declared here" } else { "allocated here" });
    for access in accesses {
        let (&last, calls) = end_and_calls(&access.trail);
        calls.iter().for_each(|&call| advisory.relate(call, "reached through this call"));
        access.launch.iter().for_each(|&launch| advisory.relate(launch, "launched here"));
        advisory.relate(last, "and here");
    }
    advisory.related.truncate(MOST_RELATED);
    advisory
}
