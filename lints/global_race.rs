//! `global-race`: two work-items at one place in global memory, one writing, with nothing to order them.

use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::checks::kernel::memory::{GlobalRace, LateReset};

pub static RULE: Rule = Rule {
    name: "global-race",
    severity: Severity::Error,
    summary: "Two work-items touch one place in global memory, one writing, with nothing to order them",
    page: include_str!("global_race.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let found = &cx.facts.kernels.memory.global_races;
    let resets = group_by(&cx.facts.kernels.memory.late_resets, |reset| reset.store.spelling);
    let resets = resets.iter().map(|all| advise_reset(all[0]));
    group_by(found, |race| race.kernel.site).iter().map(|races| advise(races)).chain(resets).collect()
}

fn advise_reset(reset: &LateReset) -> Advisory {
    let message = "one work-group resets this counter while the others update it. Each access is atomic, but nothing \
                   orders work-groups, so the reset may wipe out their updates";
    let help = "reset it before the launch, with a `memset` or in an earlier kernel";
    let mut advisory =
        RULE.advise(reset.store, "reset here", message.to_owned(), help.to_owned()).shown_by(&reset.witness);
    advisory.relate(reset.update, "another work-group may come here first");
    wording::relate_launch(&mut advisory, reset.entry);
    advisory
}

fn advise(races: &[&GlobalRace]) -> Advisory {
    let race = races[0];
    // The store is what has to change.
    let (store, other) = if race.later.is_store { (&race.later, &race.earlier) } else { (&race.earlier, &race.later) };
    let is_across = store.group != other.group;
    let (reason, help) = match (race.is_sum, is_across || store.group.is_empty()) {
        _ if race.is_split_atomic => (
            "The load and the store are each atomic, but the sum is not, so updates are lost",
            "add in one operation, with `+=` or `fetch_add`",
        ),
        (true, _) => {
            ("The sum is not atomic, so updates are lost", "add through a `sycl::atomic_ref`, or use a reduction")
        }
        (false, true) => (
            "Nothing orders the work-items of different work-groups, so the result depends on timing",
            "write to other memory than is read, give each work-group a part of its own, or split the kernel in two",
        ),
        (false, false) => (
            "No barrier stands between them, so the result depends on timing",
            "write to other memory than is read, give each work-item a place of its own, or update it through a \
             `sycl::atomic_ref`. A `sycl::group_barrier(item.get_group())` between the two will do only if no other \
             work-group touches the place",
        ),
    };
    let message = format!(
        "{} writes {} while {} {} it{}. {reason}",
        wording::work_item(store),
        wording::element(&race.element),
        wording::work_item(other),
        wording::verb(other),
        wording::inputs(&race.witness)
    );
    let mut advisory = RULE.advise(store.loc, "written here", message, help.to_owned()).shown_by(&race.witness);
    advisory.relate(other.loc, format!("another work-item {} it here", wording::verb(other)));
    wording::relate_calls(&mut advisory, store.calls.iter().chain(&other.calls));
    for actor in races[1..].iter().flat_map(|race| [&race.later, &race.earlier]) {
        advisory.relate(actor.loc, "this races too");
    }
    wording::relate_launch(&mut advisory, race.entry);
    advisory
}
