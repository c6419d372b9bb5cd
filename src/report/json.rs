//! The `json` format. Its fields are a contract, which `docs/report.schema.json` states: add to them, never change one.

use anyhow::Result;
use serde_json::{Value, json};

use super::fixes::{Offer, Offers, applicability};
use super::repository::Repository;
use super::{Report, kernels, witness};
use crate::advisory::{Advisory, Edit, Label};
use crate::fix::with_line_endings;

pub fn document(report: &Report) -> Result<Value> {
    let mut advisories = recorded(report)?;
    advisories.truncate(report.outcome.advisories.len());
    Ok(json!({
        "version": 1,
        "advisories": advisories,
        "kernels": kernels::json(report),
        "coverage": coverage(report),
        "failures": report.outcome.failures,
    }))
}

/// Those that are reported, and then those that are suppressed: the code under test must not empty its own record.
pub fn recorded(report: &Report) -> Result<Vec<Value>> {
    let (outcome, mut offers) = (report.outcome, Offers::of(report.outcome));
    let reported = outcome.advisories.iter().map(|it| (it, offers.offer(it), None));
    let all = reported.chain(outcome.suppressed().map(|(it, reason)| (it, None, Some(reason))));
    let advisories = all.zip(Repository::of(outcome)?.fingerprints()).map(|((it, offer, reason), fingerprint)| {
        let mut value = advisory(report, it, offer, fingerprint);
        if let Some(origin) = it.origin {
            value["origin"] = json!(origin.name());
        }
        if let Some(reason) = reason {
            value["suppressed"] = json!({ "reason": reason });
        }
        value
    });
    Ok(advisories.collect())
}

fn advisory(report: &Report, advisory: &Advisory, offer: Option<Offer>, fingerprint: String) -> Value {
    let place = report.place(advisory.primary.span);
    json!({
        "rule": advisory.rule,
        "severity": advisory.severity.name(),
        "path": place.path,
        "line": place.start.line,
        "column": place.start.column,
        "end_line": place.end.line,
        "end_column": place.end.column,
        "message": advisory.message,
        "label": advisory.primary.message,
        "help": advisory.help,
        "kernel": report.kernel_of(advisory).map(|kernel| kernel.name.as_str()),
        "fingerprint": fingerprint,
        "witness": advisory.witness.as_ref().map(|it| witness::json(report, it)),
        "related": advisory.related.iter().map(|label| related(report, label)).collect::<Value>(),
        "fix": offer.map(|it| fix(report, it)),
    })
}

fn fix(report: &Report, Offer { fix, id, is_first }: Offer) -> Value {
    let edits = if is_first { &fix.edits[..] } else { &[] };
    json!({
        "id": id,
        "title": fix.title,
        "applicability": applicability(fix),
        "review": fix.review,
        "edits": edits.iter().map(|it| edit(report, it)).collect::<Value>(),
    })
}

fn edit(report: &Report, edit: &Edit) -> Value {
    let place = report.place(edit.span);
    json!({
        "path": place.path,
        "line": place.start.line,
        "column": place.start.column,
        "end_line": place.end.line,
        "end_column": place.end.column,
        "text": with_line_endings(&report.outcome.sources.file(edit.span.file).text, edit).text,
    })
}

fn related(report: &Report, label: &Label) -> Value {
    let place = report.place(label.span);
    json!({ "path": place.path, "line": place.start.line, "column": place.start.column, "message": label.message })
}

fn coverage(report: &Report) -> Value {
    let coverage = &report.coverage;
    let gaps = coverage.gaps.iter().map(|&(kind, span, gap)| {
        let place = report.place(span);
        json!({ "path": place.path, "line": place.start.line, "kind": kind.name(), "reason": gap.reason })
    });
    json!({
        "files": coverage.files,
        "skipped_files": coverage.skipped_files,
        "kernels": coverage.kernels.total,
        "kernels_analysed": coverage.kernels.analysed,
        "collectives": coverage.collectives.total,
        "collectives_analysed": coverage.collectives.analysed,
        "suppressed": report.outcome.left_out.suppressed.len(),
        "baselined": report.outcome.left_out.baselined.len(),
        "gaps": gaps.collect::<Value>(),
    })
}
