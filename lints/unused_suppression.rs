//! `unused-suppression`: a comment that silences nothing today, and may hide a fault tomorrow.

use super::{Context, Rule};
use crate::advisory::{Advisory, Severity};
use crate::checks::source::outline::{Idle, Idleness};
use crate::source::Loc;

pub static RULE: Rule = Rule {
    name: "unused-suppression",
    severity: Severity::Warning,
    summary: "A suppression comment that silences nothing",
    page: include_str!("unused_suppression.md"),
    check,
};

fn check(context: &Context) -> Vec<Advisory> {
    context.facts.outline.idle.iter().map(advise).collect()
}

fn advise(idle: &Idle) -> Advisory {
    let (problem, help) = match &idle.cause {
        Idleness::NothingToSilence { rules, elsewhere } => (
            format!("no `{rules}` advisory stands in the code that it covers"),
            if elsewhere.is_some() { "move it to where the advisory stands" } else { "remove it" }.to_owned(),
        ),
        Idleness::UnknownRule { name, nearest } => (
            format!("`{name}` is not a rule"),
            nearest.map_or("`sycl-lint --list-rules` names them".to_owned(), |rule| format!("did you mean `{rule}`?")),
        ),
        Idleness::Malformed => (
            "it is not in a form that sycl-lint reads".to_owned(),
            "write `sycl-lint: allow(RULE) reason`, or `allow-file(RULE)` for the whole file".to_owned(),
        ),
        Idleness::NeverEnded => ("its range never ends".to_owned(), "add a `NOLINTEND` with the same names".to_owned()),
        Idleness::NeverBegun => {
            ("its range never began".to_owned(), "add a `NOLINTBEGIN` with the same names, or remove it".to_owned())
        }
    };
    let message = format!("this suppression has no effect: {problem}");
    let mut advisory = RULE.advise(Loc::plain(idle.span), "silences nothing", message, help);
    if let Idleness::NothingToSilence { elsewhere: Some(place), .. } = idle.cause {
        advisory.relate(Loc::plain(place), "the advisory stands here; the comment covers only its evidence");
    }
    advisory
}
