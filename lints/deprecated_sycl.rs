use super::Rule;
use crate::advisory::Severity;

pub static RULE: Rule = Rule {
    name: "deprecated-sycl",
    severity: Severity::Note,
    summary: "A form that SYCL 2020 or DPC++ deprecates or has removed",
    page: include_str!("deprecated_sycl.md"),
    check: |_| Vec::new(),
};
