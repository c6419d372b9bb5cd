//! `wrong-copy`: a copy or a fill with the wrong length, or a copy that runs the wrong way.

use super::commands::{end, name, noun, relate_trail};
use super::{Context, Rule, group_by};
use crate::advisory::{Advisory, Severity};
use crate::checks::host::{BackwardCopy, Mistake, WrongLength};

pub static RULE: Rule = Rule {
    name: "wrong-copy",
    severity: Severity::Error,
    summary: "A copy, fill or memset with the wrong length, or a copy that runs the wrong way",
    page: include_str!("wrong_copy.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let queues = &cx.facts.kernels.queues;
    let lengths = group_by(&queues.wrong_lengths, |wrong| (wrong.length.site, end(&wrong.trail).site));
    let backward = group_by(&queues.backward, |copy| end(&copy.trail).site);
    lengths.iter().map(|all| wrong_length(all[0])).chain(backward.iter().map(|all| wrong_way(all[0]))).collect()
}

fn wrong_length(wrong: &WrongLength) -> Advisory {
    let (command, memory) = (noun(wrong.kind), name(wrong.memory));
    let values: Vec<String> = wrong.inputs.iter().map(|(name, value)| format!("`{name}` is {value}")).collect();
    let when = if values.is_empty() { String::new() } else { format!(" when {}", values.join(" and ")) };
    let (label, message, help) = match wrong.mistake {
        Mistake::Overrun { end, size } => (
            "this runs past the end",
            format!(
                "this {command} {} past the end of {memory}: up to byte {end} of {size}{when}",
                if wrong.writes { "writes" } else { "reads" }
            ),
            "give the command the size that the memory was allocated with, or allocate as much as it needs",
        ),
        Mistake::ElementsForBytes { length, size } => (
            "this counts bytes",
            format!(
                "this {command} is given the number of elements in {memory}, but counts bytes: it covers {length} of {size}{when}"
            ),
            "multiply the count by `sizeof` an element, or use `queue::copy` or `queue::fill`, which count elements",
        ),
        Mistake::BytesForElements { unit } => (
            "this counts elements",
            format!(
                "this {command} of {memory} is given a size in bytes, but counts elements, and so covers {unit} times as much"
            ),
            "leave out the `sizeof`; unlike `memcpy` and `memset`, `copy` and `fill` count elements",
        ),
        Mistake::ElementSize { taken, element } => (
            "this covers only a part",
            format!("this {command} takes {taken} bytes for each element of {memory}, whose elements have {element}"),
            "multiply the count by `sizeof` the elements' own type",
        ),
        Mistake::PatternSize { pattern, element } => (
            "this covers only a part",
            format!(
                "this fill repeats a value of {pattern} bytes once for each element of {memory}, whose elements have {element}"
            ),
            "give the value the elements' type, as in `fill<double>(p, 0, n)`; `fill` takes its type from the value, not the pointer",
        ),
    };
    let mut advisory = RULE.advise(end(&wrong.trail), label, message, help.to_owned());
    advisory.relate(wrong.length, "the length");
    advisory.relate(wrong.memory.origin, "the memory is made here");
    relate_trail(&mut advisory, &wrong.trail);
    advisory
}

fn wrong_way(copy: &BackwardCopy) -> Advisory {
    let memory = name(copy.device);
    let (harm, kernel) = if copy.overwrites {
        (
            format!(
                "overwrites a kernel's results in {memory}, which nothing has read, and nothing uses {memory} again"
            ),
            "writes the results",
        )
    } else {
        (
            format!("reads {memory} before anything has written it, and a kernel then reads {memory} too"),
            "needs the data",
        )
    };
    let help = "swap the two pointers: `memcpy` takes its target first, and `copy` its source";
    let message = format!("this copy runs the wrong way: it {harm}");
    let mut advisory = RULE.advise(end(&copy.trail), "source and target are swapped", message, help.to_owned());
    advisory.relate(copy.kernel, format!("this kernel {kernel}"));
    relate_trail(&mut advisory, &copy.trail);
    advisory
}
