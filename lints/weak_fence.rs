//! `weak-fence`: data handed between work-items or groups through a fence or atomic too weak to order it.

use super::settled::with_comments;
use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::api::memory::Space;
use crate::checks::kernel::memory::{HandOff, NarrowAtomic, Race, Weakness};
use crate::rewrite::repair::settings;
use crate::source::Loc;

pub static RULE: Rule = Rule {
    name: "weak-fence",
    severity: Severity::Error,
    summary: "Data handed over through a barrier, fence or atomic too weak to order it",
    page: include_str!("weak_fence.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let kernels = &cx.facts.kernels;
    let races = kernels.memory.races.iter().filter(|race| race.weak_barrier.is_some() && kernels.stands(race.entry));
    let barriers = group_by(races, |race| race.weak_barrier.map(|barrier| barrier.site));
    let hand_offs = group_by(kernels.memory.hand_offs.iter().filter(|found| kernels.stands(found.entry)), |found| {
        weak_end(found).site
    });
    let widened = |at: Loc, races| Advisory {
        fix: with_comments(cx, settings::whole_barrier(cx.sources, at), &[1113]),
        ..barrier(at, races)
    };
    let barriers = barriers.iter().filter_map(|races| Some(widened(races[0].weak_barrier?, races)));
    let fenced = |found: &HandOff| Advisory { fix: cx.facts.repairs.covering([found.signal.site]), ..atomic(found) };
    let narrow = group_by(&kernels.memory.narrow_atomics, |found| found.declared.site);
    barriers
        .chain(hand_offs.iter().map(|found| fenced(found[0])))
        .chain(
            narrow
                .iter()
                .map(|uses| Advisory { fix: settings::device_scope(cx.sources, uses[0].declared), ..scope(uses) }),
        )
        .collect()
}

fn scope(uses: &[&NarrowAtomic]) -> Advisory {
    let message = "several work-groups update one place in global memory through this atomic, but its scope does not \
                reach past one of them. On a GPU, updates can be lost";
    let help = "give it `memory_scope::device`, which is the scope of CUDA's atomics";
    let mut advisory = RULE
        .advise(uses[0].declared, "the scope is not the device", message.to_owned(), help.to_owned())
        .shown_by(&uses[0].witness);
    for found in uses {
        wording::relate_calls(&mut advisory, &found.calls);
        advisory.relate(found.operation, "the work-groups update it here");
    }
    wording::relate_launch(&mut advisory, uses[0].entry);
    advisory
}

fn barrier(at: Loc, races: &[&Race]) -> Advisory {
    let memory = if races[0].space == Space::Local { "local" } else { "global" };
    let message = format!(
        "this barrier does not order {memory} memory, as `__syncthreads` does, yet data crosses it there: {}. \
         A GPU may give the old value",
        wording::conflict(races[0])
    );
    let help = "write `sycl::group_barrier(item.get_group())`, which orders both local and global memory";
    let mut advisory = RULE
        .advise(at, format!("this leaves {memory} memory unordered"), message, help.to_owned())
        .shown_by(&races[0].witness);
    for race in races {
        race.barrier_calls.iter().for_each(|&call| advisory.relate(call, "the barrier is reached through this call"));
        wording::relate_race(&mut advisory, race);
    }
    wording::relate_launch(&mut advisory, races[0].entry);
    advisory
}

fn weak_end(found: &HandOff) -> Loc {
    if matches!(found.weakness, Weakness::NoAcquire) { found.gate } else { found.signal }
}

fn atomic(found: &HandOff) -> Advisory {
    let (label, lack) = match found.weakness {
        Weakness::NoRelease => ("this does not publish the store", "nothing releases the data first"),
        Weakness::Narrow(_) => ("this publishes only within the work-group", "the release reaches only one work-group"),
        Weakness::NoAcquire => ("this does not acquire the data", "nothing acquires the data afterwards"),
    };
    let (party, scope) =
        if found.space == Space::Local { ("work-item", "work_group") } else { ("work-group", "device") };
    let signal = if found.declared.is_some() { "atomic" } else { "volatile flag" };
    let message = format!(
        "{party}s hand data over through this {signal}, but {lack}. On a GPU, a {party} can see the signal and \
         still read the old data"
    );
    let help = format!(
        "use an atomic with `memory_order::acq_rel` and `memory_scope::{scope}`, or call \
         `sycl::atomic_fence(memory_order::acq_rel, memory_scope::{scope})` after the store and before the load"
    );
    let mut advisory = RULE.advise(weak_end(found), label, message, help).shown_by(&found.witness);
    advisory.relate(found.store, format!("one {party} writes its data here"));
    if let Weakness::Narrow(fence) = found.weakness {
        advisory.relate(fence, "the scope is not the device");
    }
    wording::relate_calls(&mut advisory, &found.calls);
    found.declared.into_iter().for_each(|declared| advisory.relate(declared, "the atomic is made here"));
    advisory.relate(found.signal, "and signals here");
    advisory.relate(found.gate, "another sees the signal here");
    advisory.relate(found.test, "goes on because of it");
    advisory.relate(found.load, "and reads the data here");
    wording::relate_launch(&mut advisory, found.entry);
    advisory
}
