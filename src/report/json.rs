//! The `json` format. Its fields are a contract: add to them, never change one.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Report;
use super::fixes::{FixNumbers, applicability, inserted};
use crate::advisory::{Advisory, Edit, Fix, Label};

pub fn document(report: &Report) -> Value {
    json!({
        "version": 1,
        "advisories": advisories(report),
        "coverage": coverage(report),
        "failures": report.outcome.failures,
    })
}

pub fn advisories(report: &Report) -> Value {
    let mut numbers = FixNumbers::default();
    report.outcome.advisories.iter().map(|it| advisory(report, it, &mut numbers)).collect()
}

fn advisory<'a>(report: &Report, advisory: &'a Advisory, numbers: &mut FixNumbers<'a>) -> Value {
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
        "help": advisory.help,
        "related": advisory.related.iter().map(|label| related(report, label)).collect::<Value>(),
        "fix": advisory.fix.as_ref().map(|it| fix(report, it, numbers)),
    })
}

fn fix<'a>(report: &Report, fix: &'a Arc<Fix>, numbers: &mut FixNumbers<'a>) -> Value {
    let (id, is_new) = numbers.number(fix);
    let edits = if is_new { &fix.edits[..] } else { &[] };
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
        "text": inserted(edit, &report.outcome.sources.file(edit.span.file)),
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
        "kernels": coverage.kernels.total,
        "kernels_analysed": coverage.kernels.analysed,
        "collectives": coverage.collectives.total,
        "collectives_analysed": coverage.collectives.analysed,
        "gaps": gaps.collect::<Value>(),
    })
}
