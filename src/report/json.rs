//! The `json` format. Its fields are a contract: add to them, never change one.

use serde_json::{Value, json};

use super::fixes::{Offer, Offers, applicability};
use super::{Report, kernels};
use crate::advisory::{Advisory, Edit, Label};
use crate::fix::with_line_endings;

pub fn document(report: &Report) -> Value {
    json!({
        "version": 1,
        "advisories": advisories(report),
        "kernels": kernels::json(report),
        "coverage": coverage(report),
        "failures": report.outcome.failures,
    })
}

pub fn advisories(report: &Report) -> Value {
    let mut offers = Offers::of(report.outcome);
    report.outcome.advisories.iter().map(|it| advisory(report, it, offers.offer(it))).collect()
}

fn advisory(report: &Report, advisory: &Advisory, offer: Option<Offer>) -> Value {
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
        "suppressed": report.outcome.left_out.suppressed,
        "baselined": report.outcome.left_out.baselined,
        "gaps": gaps.collect::<Value>(),
    })
}
