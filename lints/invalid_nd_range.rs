use super::Rule;
use crate::advisory::Severity;

pub static RULE: Rule = Rule {
    name: "invalid-nd-range",
    severity: Severity::Error,
    summary: "A global range that the local range does not divide",
    page: include_str!("invalid_nd_range.md"),
    check: |_| Vec::new(),
};
