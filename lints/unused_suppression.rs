use super::Rule;
use crate::advisory::Severity;

pub static RULE: Rule = Rule {
    name: "unused-suppression",
    severity: Severity::Warning,
    summary: "A suppression comment that hides nothing",
    page: include_str!("unused_suppression.md"),
    check: |_| Vec::new(),
};
