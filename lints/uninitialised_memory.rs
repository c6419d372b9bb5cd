//! `uninitialised-memory`: a value that matters, read from memory that nothing wrote.

use super::commands::{end, name, noun, relate_trail};
use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::checks::host::BlankRead;
use crate::checks::kernel::memory::{UnsetVariable, UnwrittenLoad};

pub static RULE: Rule = Rule {
    name: "uninitialised-memory",
    severity: Severity::Error,
    summary: "A value that matters, read from memory that nothing wrote",
    page: include_str!("uninitialised_memory.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let allocations = group_by(&cx.facts.kernels.queues.blank_reads, |read| end(&read.trail).site);
    let blocks = group_by(&cx.facts.kernels.memory.unwritten_loads, |load| load.memory.site);
    let variables = group_by(&cx.facts.kernels.memory.unset_variables, |unset| unset.variable.loc.site);
    let memory = allocations.iter().map(|reads| allocation(reads)).chain(blocks.iter().map(|loads| local(loads)));
    memory.chain(variables.iter().map(|reads| variable(reads[0]))).collect()
}

fn variable(&UnsetVariable { entry, variable, read, test, effect, ref witness }: &UnsetVariable) -> Advisory {
    let name = variable.name;
    let message = match test {
        None => {
            format!("`{name}` is read before anything has set it, so the result depends on the compiler and the device")
        }
        Some(_) => format!(
            "`{name}` is never set if no element beats the value that the search starts from, and is stored all the same"
        ),
    };
    let help = format!("give `{name}` a value where it is declared");
    let mut advisory = RULE.advise(read, "nothing has written this", message, help).shown_by(witness);
    advisory.relate(variable.loc, "declared with no value");
    match test {
        Some(test) => advisory.relate(test, "it is set only where this holds"),
        None => advisory.relate(effect, "this result depends on it"),
    }
    wording::relate_launch(&mut advisory, entry);
    advisory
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
    advisory.witness = first.witness.clone();
    relate_trail(&mut advisory, &first.trail);
    for read in reads {
        match read.discarded {
            Some(accessor) => advisory.relate(accessor, "the contents are discarded here"),
            None => advisory.relate(read.memory.origin, "allocated here"),
        }
        advisory.relate(read.command, "launched here");
    }
    advisory
}

fn local(loads: &[&UnwrittenLoad]) -> Advisory {
    let UnwrittenLoad { entry, actor, element, memory, effect, is_deserted, witness } = loads[0];
    let message = format!(
        "{} reads {}, which no work-item has written{}. Local memory starts with whatever an earlier work-group left there",
        wording::work_item(actor),
        wording::element(element),
        wording::inputs(witness)
    );
    let help = match is_deserted {
        true => {
            "let the work-items past the end fill their slots too: guard only their own results, and do not return early"
        }
        false => {
            "store to every slot that is read, and call `sycl::group_barrier` before others read it; or read only the slots that were written"
        }
    };
    let mut advisory = RULE.advise(actor.loc, "nothing has written this", message, help.to_owned()).shown_by(witness);
    wording::relate_calls(&mut advisory, &actor.calls);
    advisory.relate(*effect, "this result depends on it");
    loads[1..].iter().for_each(|other| advisory.relate(other.actor.loc, "nothing has written this either"));
    advisory.relate(*memory, "the local memory");
    wording::relate_launch(&mut advisory, *entry);
    advisory
}
