//! `out-of-bounds`: a kernel's access outside an array whose size the program states.

use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::checks::kernel::memory::{Overrun, PrivateOverrun, Unguarded};
use crate::checks::kernel::width::{LaunchFault, Note};

pub static RULE: Rule = Rule {
    name: "out-of-bounds",
    severity: Severity::Error,
    summary: "A kernel's access outside an array whose size the program states",
    page: include_str!("out_of_bounds.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let kernels = &cx.facts.kernels;
    let short = kernels.mismatches.iter().filter(|found| matches!(found.fault, LaunchFault::Scratch { .. }));
    let told: Vec<&Note> = short.flat_map(|found| &found.notes).collect();
    let is_new = |found: &&Overrun| {
        !told.contains(&&Note::Scratch(found.memory)) && !told.contains(&&Note::Store(found.actor.loc))
    };
    let found = kernels.memory.overruns.iter().filter(|found| kernels.stands(found.entry)).filter(is_new);
    // One missing guard takes a work-item out of every array that it touches.
    let by_kernel = group_by(found, |found| (found.kernel.site, found.is_local.then_some(found.memory.site)));
    let is_untold = |found: &&Unguarded| by_kernel.iter().all(|overruns| overruns[0].kernel != found.kernel);
    let unguarded = kernels.memory.unguarded.iter().filter(|found| kernels.stands(found.entry)).filter(is_untold);
    let unguarded = group_by(unguarded, |found| found.kernel.site);
    let private = kernels.memory.private_overruns.iter().filter(|found| kernels.stands(found.entry));
    let private = group_by(private, |found| found.array.loc.spelling);
    let stated = by_kernel.iter().map(|all| advise(all)).chain(private.iter().map(|all| advise_private(all[0])));
    stated.chain(unguarded.iter().map(|all| advise_unguarded(all))).collect()
}

fn advise_private(&PrivateOverrun { entry, loc, array, index, length, ref witness }: &PrivateOverrun) -> Advisory {
    let side = if index < 0 { "before the start" } else { "past the end" };
    let message = format!("this is `{}[{index}]`, {side} of a private array that holds {length}", array.name);
    let help = "match the array's length and the loop's bounds".to_owned();
    let mut advisory = RULE.advise(loc, format!("this is {side}"), message, help).shown_by(witness);
    advisory.relate(array.loc, "the array is sized here");
    wording::relate_launch(&mut advisory, entry);
    advisory
}

fn advise_unguarded(all: &[&Unguarded]) -> Advisory {
    let first = all[0];
    let (verb, noun) = if first.is_store { ("writes", "store") } else { ("reads", "load") };
    let other = if first.is_same_array { "another access to this array" } else { "another store" };
    let place = match first.values {
        Some((index, limit)) => format!("at index {index} of {limit}{}", wording::inputs(&first.witness)),
        None => "at the indices that the test turns away".to_owned(),
    };
    let message = format!("this {noun} lacks the test that guards {other} at the same index, so it {verb} {place}");
    let help = "put it under the same test".to_owned();
    let mut advisory = RULE.advise(first.loc, "this has no guard", message, help).shown_by(&first.witness);
    advisory.relate(first.guard, "the index is tested here");
    advisory.relate(first.guarded, "for this access");
    wording::relate_calls(&mut advisory, &first.calls);
    all[1..].iter().for_each(|other| advisory.relate(other.loc, "this has no guard either"));
    wording::relate_launch(&mut advisory, first.entry);
    advisory
}

fn advise(overruns: &[&Overrun]) -> Advisory {
    let Overrun { actor, element, offset, size, bytes, counts_bytes, is_local, witness, .. } = overruns[0];
    let side = if *offset < 0 { "before the start" } else { "past the end" };
    let memory = if *is_local { "local memory" } else { "memory" };
    let place = if offset % size == 0 && bytes % size == 0 || !counts_bytes {
        format!("element {} of {memory} that holds {}", offset.div_euclid(*size), bytes / size)
    } else {
        format!("bytes {offset} to {} of {memory} that holds {bytes}", offset + size - 1)
    };
    let message = format!(
        "{} {} {}, {side}: it is {place}{}",
        wording::work_item(actor),
        wording::verb(actor),
        wording::element(element),
        wording::inputs(witness)
    );
    let help = match (*offset < 0, is_local) {
        (true, _) => "test the index before the access, or shift it by the width of the halo",
        (false, true) => "size the local memory for every index that the work-group uses, or test the index first",
        (false, false) => {
            "test the index against the size before the access, or match the range and the allocation to it"
        }
    };
    let mut advisory = RULE.advise(actor.loc, format!("this is {side}"), message, help.to_owned()).shown_by(witness);
    wording::relate_calls(&mut advisory, &actor.calls);
    advisory.relate(overruns[0].memory, "the memory is sized here");
    overruns[1..].iter().for_each(|other| advisory.relate(other.actor.loc, "this is out of bounds too"));
    wording::relate_launch(&mut advisory, overruns[0].entry);
    advisory
}
