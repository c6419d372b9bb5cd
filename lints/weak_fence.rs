use super::Rule;
use crate::advisory::Severity;

pub static RULE: Rule = Rule {
    name: "weak-fence",
    severity: Severity::Error,
    summary: "Data handed over through a fence or atomic too weak to order it",
    page: include_str!("weak_fence.md"),
    check: |_| Vec::new(),
};
