use super::Rule;
use crate::advisory::Severity;

pub static RULE: Rule = Rule {
    name: "missing-barrier",
    severity: Severity::Error,
    summary: "Work-items race on local memory",
    page: include_str!("missing_barrier.md"),
    check: |_| Vec::new(),
};
