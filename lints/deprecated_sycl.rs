//! Forms that SYCL 2020 or DPC++ deprecates or has removed.

use std::sync::Arc;

use super::{Context, Rule, group_by};
use crate::advisory::{Advisory, Edit, Fix, Severity};
use crate::api::deprecated::{Form, Status};
use crate::checks::source::names::DeprecatedUse;

pub static RULE: Rule = Rule {
    name: "deprecated-sycl",
    severity: Severity::Note,
    summary: "A form that SYCL 2020 or DPC++ deprecates or has removed",
    page: include_str!("deprecated_sycl.md"),
    check,
};

/// The fix covers every use, however many are shown.
const MOST_SHOWN: usize = 12;

fn check(context: &Context) -> Vec<Advisory> {
    let mut uses = context.facts.names.deprecated.uses();
    uses.sort_by_key(|found| (found.loc.site, found.loc.spelling.start));
    group_by(&uses, |found| (found.loc.site.file, found.form.title)).iter().map(|uses| advise(uses)).collect()
}

fn advise(uses: &[&DeprecatedUse]) -> Advisory {
    let form = uses[0].form;
    let status = match form.status {
        Status::Deprecated => "is deprecated in SYCL 2020",
        Status::Superseded => "is deprecated in DPC++",
        Status::Dropped => "is not part of SYCL 2020, although DPC++ still accepts it",
        Status::Removed => "has been removed, and DPC++ no longer compiles it",
        Status::Ignored => "is not part of SYCL 2020, and DPC++ ignores it",
    };
    let label =
        if uses.len() == 1 { "used here".to_owned() } else { format!("the first of {} uses in this file", uses.len()) };
    let mut advisory =
        RULE.advise(uses[0].loc, label, format!("{} {status}", title(form)), format!("use {}", form.replacement));
    uses.iter().take(MOST_SHOWN).for_each(|found| advisory.relate(found.loc, "also used here"));
    advisory.fix = fix(uses).map(Arc::new);
    advisory
}

/// The name in a title is code, and the words after it are not.
fn title(form: &Form) -> String {
    form.title.split_once(' ').map_or_else(|| format!("`{}`", form.title), |(name, rest)| format!("`{name}` {rest}"))
}

/// The safe edits if there are any, so that `--fix` is not held up by the others.
fn fix(uses: &[&DeprecatedUse]) -> Option<Fix> {
    let rewrites = uses.iter().filter_map(|found| found.rewrite.as_ref());
    let review = rewrites.clone().map(|rewrite| rewrite.review).min()?;
    let mut edits: Vec<Edit> = rewrites.filter(|it| it.review == review).flat_map(|it| it.edits.clone()).collect();
    edits.sort_by_key(|edit| edit.span);
    edits.dedup();
    Some(Fix::new(format!("Replace {}", title(uses[0].form)), review.map(|what| format!("check {what}")), edits))
}
