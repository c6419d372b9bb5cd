use super::Rule;
use crate::advisory::Severity;

pub static RULE: Rule = Rule {
    name: "device-pointer-on-host",
    severity: Severity::Error,
    summary: "Device memory used on the host, or host memory in a kernel",
    page: include_str!("device_pointer_on_host.md"),
    check: |_| Vec::new(),
};
