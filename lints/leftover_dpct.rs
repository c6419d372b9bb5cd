//! Uses of SYCLomatic's helper libraries.

use super::{Context, Rule};
use crate::advisory::{Advisory, Severity};
use crate::analysis::names::{HelperKind, HelperUse};
use crate::source::Loc;

pub static RULE: Rule = Rule {
    name: "leftover-dpct",
    severity: Severity::Warning,
    summary: "A use of the dpct or syclcompat migration helpers",
    page: include_str!("leftover_dpct.md"),
    check,
};

fn check(context: &Context) -> Vec<Advisory> {
    context.facts.names.helpers().map(|(loc, found)| advise(loc, found)).collect()
}

fn advise(loc: Loc, found: &HelperUse) -> Advisory {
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
    RULE.advise(loc, "not standard SYCL", message, help)
}
