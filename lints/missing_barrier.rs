//! `missing-barrier`: two work-items touch one place in local memory, one writing, with no barrier between.

use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::checks::kernel::memory::Race;

pub static RULE: Rule = Rule {
    name: "missing-barrier",
    severity: Severity::Error,
    summary: "Two work-items touch one place in local memory, one writing, with no barrier between",
    page: include_str!("missing_barrier.md"),
    check,
};

const ALL_MUST_ARRIVE: &str = "The whole work-group must reach each barrier: where a branch or a return keeps some \
                               away, put its test in a flag that guards only the loads and stores";

fn check(cx: &Context) -> Vec<Advisory> {
    let kernels = &cx.facts.kernels;
    let found = kernels.memory.races.iter().filter(|race| race.weak_barrier.is_none() && kernels.stands(race.entry));
    let mut groups = group_by(found, |race| race.cause.site);
    // An instance of a template may show only the last of the races that another shows.
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let mut told: Vec<Vec<&Race>> = Vec::new();
    for group in groups {
        let teller = |race: &&Race| told.iter().position(|it| it.iter().any(|other| other.later.loc == race.later.loc));
        match group.iter().map(teller).collect::<Option<Vec<usize>>>() {
            Some(tellers) => tellers.into_iter().zip(group).for_each(|(at, race)| told[at].push(race)),
            None => told.push(group),
        }
    }
    let repair = |races: &[&Race]| cx.facts.repairs.covering(races.iter().map(|race| race.later.loc.site));
    told.iter().map(|races| Advisory { fix: repair(races), ..advise(races) }).collect()
}

fn advise(races: &[&Race]) -> Advisory {
    let race = races[0];
    let (earlier, later) = (&race.earlier, &race.later);
    // A step of a tree reads what its neighbours store in that same statement.
    let is_step = races.iter().any(|Race { earlier, later, .. }| {
        later.is_store && later.loc.site.contains(earlier.loc.site) && !earlier.is_store
    });
    let (reason, help) = match (race.sub_group_barrier, race.fence) {
        (Some((_, size)), _) => (
            format!("At sub-group (warp) size {size} they are in different sub-groups, and a sub-group barrier orders only its own"),
            "make it a barrier of the work-group, `sycl::group_barrier(item.get_group())`, or keep each exchange within the real sub-group",
        ),
        (None, Some(_)) => (
            "A fence waits for nobody, and SYCL work-items do not run in lockstep".to_owned(),
            "put `sycl::group_barrier` in place of the fence",
        ),
        (None, None) => (
            "SYCL work-items do not run in lockstep, even in one sub-group (warp), so the result depends on timing and on the device".to_owned(),
            match (race.round_loop, earlier.is_store, later.is_store) {
                _ if is_step => "make each step a load into a private variable, `sycl::group_barrier(item.get_group())`, the store, and that barrier again",
                (Some(_), false, _) => "end the loop's body with `sycl::group_barrier(item.get_group())`, so that all have read before any refills",
                (None, false, _) => "read into a private variable, call `sycl::group_barrier(item.get_group())`, and then store",
                (_, true, true) => "let one work-item store, give each its own slot, or use an atomic; or put a `sycl::group_barrier` between the stores",
                (_, true, false) => "put `sycl::group_barrier(item.get_group())` between the store and the load",
            },
        ),
    };
    let message = format!("{}, with no barrier between. {reason}", wording::conflict(race));
    let mut advisory = RULE
        .advise(later.loc, wording::touch(later), message, format!("{help}. {ALL_MUST_ARRIVE}"))
        .shown_by(&race.witness);
    wording::relate_race(&mut advisory, race);
    for other in &races[1..] {
        advisory.relate(other.later.loc, "this races too");
        advisory.relate(other.earlier.loc, "this races too");
    }
    wording::relate_launch(&mut advisory, race.entry);
    advisory
}
