use super::Rule;
use crate::advisory::Severity;

pub static RULE: Rule = Rule {
    name: "missing-wait",
    severity: Severity::Error,
    summary: "Data used before the command on it has finished",
    page: include_str!("missing_wait.md"),
    check: |_| Vec::new(),
};
