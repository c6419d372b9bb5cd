//! The `gitlab` format: a Code Quality report.

use anyhow::Result;
use serde_json::{Value, json};

use super::repository::Repository;
use super::{Report, printable};
use crate::advisory::Severity;

pub fn issues(report: &Report) -> Result<Value> {
    let mut repository = Repository::of(report.outcome)?;
    // The format has no other place for a failure, and without one GitLab would show every finding as fixed.
    let failures = (1..).zip(&report.outcome.failures).map(|(number, failure)| {
        json!({
            "description": printable(&format!("sycl-lint failed, so this report is incomplete: {failure}")),
            "check_name": "run-failed",
            "fingerprint": format!("run-failed:{number}"),
            "severity": "blocker",
            "location": { "path": ".", "lines": { "begin": 1, "end": 1 } },
        })
    });
    let advisories = report.outcome.advisories.iter().zip(repository.fingerprints()).map(|(advisory, fingerprint)| {
        let place = report.place(advisory.primary.span);
        json!({
            "description": printable(&format!("{}. Help: {}", advisory.message, advisory.help)),
            "check_name": advisory.rule,
            "fingerprint": fingerprint,
            "severity": match advisory.severity {
                Severity::Error => "major",
                Severity::Warning => "minor",
                Severity::Note => "info",
            },
            "location": {
                "path": repository.name(advisory.primary.span.file),
                "lines": { "begin": place.start.line, "end": place.end.line },
            },
        })
    });
    Ok(failures.chain(advisories).collect())
}
