use super::Rule;
use crate::advisory::Severity;

pub static RULE: Rule = Rule {
    name: "dimension-order",
    severity: Severity::Warning,
    summary: "A range in CUDA's order for a kernel that reads SYCL's",
    page: include_str!("dimension_order.md"),
    check: |_| Vec::new(),
};
