//! Uses of SYCLomatic's helper libraries.

use super::settled::with_comments;
use super::{Context, Rule};
use crate::advisory::{Advisory, Severity};
use crate::checks::source::names::{HelperKind, HelperUse};
use crate::rewrite::dpct::{Offer, Plan};
use crate::source::Loc;

pub static RULE: Rule = Rule {
    name: "leftover-dpct",
    severity: Severity::Warning,
    summary: "A use of the dpct or syclcompat migration helpers",
    page: include_str!("leftover_dpct.md"),
    check,
};

fn check(context: &Context) -> Vec<Advisory> {
    let plan = Plan::new(&context.facts.migration, &context.facts.names, context.sources);
    let advise = |(loc, found): (Loc, &HelperUse)| {
        let mut advisory = advise(loc, found, plan.offer(loc));
        if found.name.contains("experimental::") {
            advisory.fix = with_comments(context, advisory.fix, &[1108]);
        }
        advisory
    };
    context.facts.names.helpers().map(advise).collect()
}

fn advise(loc: Loc, found: &HelperUse, offer: Option<&Offer>) -> Advisory {
    let what = match found.kind {
        HelperKind::Include => "a header of SYCLomatic's helper library",
        HelperKind::Namespace => "a namespace of SYCLomatic's helper library",
        HelperKind::Name => "a migration helper",
        HelperKind::Method => "a method of a migration helper",
        HelperKind::Macro => "a macro of SYCLomatic's helper library",
    };
    let message = format!("`{}` is {what}, not SYCL, so this code builds only with the helper headers", found.name);
    let help = match (found.replacement.instead, found.replacement.trap) {
        (instead, "") => format!("write {instead}"),
        (instead, trap) => format!("write {instead}. {}", trap.trim_end_matches('.')),
    };
    let mut advisory = RULE.advise(loc, "not standard SYCL", message, help);
    match offer {
        Some(Offer::Fix(fix)) => {
            advisory.help.extend(fix.note.iter().map(|note| format!(". The fix {note}")));
            advisory.fix = Some(fix.clone());
        }
        Some(Offer::Held(reason)) => advisory.help += &format!(". `--fix` leaves it, because {reason}"),
        None => {}
    }
    advisory
}
