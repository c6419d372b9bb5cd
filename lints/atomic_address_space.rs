use super::Rule;
use crate::advisory::Severity;

pub static RULE: Rule = Rule {
    name: "atomic-address-space",
    severity: Severity::Error,
    summary: "An atomic declared for one address space and used on another",
    page: include_str!("atomic_address_space.md"),
    check: |_| Vec::new(),
};
