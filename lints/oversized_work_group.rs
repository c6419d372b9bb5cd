use super::Rule;
use crate::advisory::Severity;

pub static RULE: Rule = Rule {
    name: "oversized-work-group",
    severity: Severity::Warning,
    summary: "A fixed work-group larger than some target allows",
    page: include_str!("oversized_work_group.md"),
    check: |_| Vec::new(),
};
