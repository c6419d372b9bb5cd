//! The `evaluation` format: a new record, with what a linter can know.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Report, json};
use crate::check::Outcome;

pub fn new_record(report: &Report) -> Result<Value> {
    // A record has no place to say that it is partial, so it would read as clean.
    ensure!(report.outcome.failures.is_empty(), "no evaluation record was written, because the run failed");
    Ok(json!({
        "type": "evaluation",
        "source_hash": source_hash(report.outcome),
        "compiled": null,
        "verify_status": null,
        "verify_summary": null,
        "helpers": report.outcome.helpers,
        "advisories": json::advisories(report),
    }))
}

/// Defined in `docs/output.md`. Paths take no part, so it is the same from any folder.
fn source_hash(outcome: &Outcome) -> String {
    let digest = |&id| sha256(&outcome.sources.file(id).text.replace("\r\n", "\n")) + "\n";
    let mut digests: Vec<String> = outcome.files.iter().map(digest).collect();
    digests.sort();
    sha256(&digests.concat())[..16].to_owned()
}

fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}
