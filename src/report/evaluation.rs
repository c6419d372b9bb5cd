//! The `evaluation` format: a new record, with what a linter can know.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Report, json};
use crate::driver::Outcome;
use crate::driver::identity::digest;

pub fn new_record(report: &Report) -> Result<Value> {
    // A record has no place to say that it is partial, so it would read as clean.
    ensure!(report.outcome.failures.is_empty(), "no evaluation record was written, because the run failed");
    ensure!(!report.outcome.files.is_empty(), "no evaluation record was written, because no SYCL file was linted");
    Ok(json!({
        "type": "evaluation",
        "source_hash": source_hash(report.outcome),
        "compiled": null,
        "verify_status": null,
        "verify_summary": null,
        "helpers": report.outcome.helpers,
        "advisories": json::recorded(report)?,
    }))
}

/// Defined in `docs/output.md`. Paths take no part, so it is the same from any folder.
fn source_hash(outcome: &Outcome) -> String {
    let line = |&id| digest(&outcome.sources.file(id).text.replace("\r\n", "\n"), 64) + "\n";
    let mut digests: Vec<String> = outcome.files.iter().map(line).collect();
    digests.sort();
    digest(&digests.concat(), 16)
}
