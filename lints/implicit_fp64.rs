use super::Rule;
use crate::advisory::Severity;

pub static RULE: Rule = Rule {
    name: "implicit-fp64",
    severity: Severity::Warning,
    summary: "A double in an otherwise single-precision kernel",
    page: include_str!("implicit_fp64.md"),
    check: |_| Vec::new(),
};
