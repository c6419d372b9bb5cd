//! The `sarif` format: SARIF 2.1.0, shaped for GitHub code scanning.

use std::cmp::Reverse;
use std::io::Write;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use super::fixes::{self, Offer, Offers, applicability};
use super::repository::Repository;
use super::{Report, printable, text, uri};
use crate::advisory::{Advisory, Edit, Fix, Label};
use crate::fix::with_line_endings;
use crate::lints::Rule;
use crate::source::{FileId, SourceFile, Span, line_start};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// GitHub refuses a whole file that is past one of these.
#[derive(Clone, Copy)]
pub struct Limits {
    pub results: usize,
    pub gzipped_bytes: usize,
}

/// The size is a tenth short of GitHub's, for the fingerprints that the upload action adds.
pub const GITHUB: Limits = Limits { results: 25_000, gzipped_bytes: 9_000_000 };
/// What GitHub keeps of one result: its locations, the primary one among them, and the steps of its flow.
const MAX_LOCATIONS: usize = 100;
const MAX_STEPS: usize = 1000;
const MAX_DESCRIPTION_CHARS: usize = 1024;

/// Past the limits, the least severe results are left out.
pub fn render(report: &Report, limits: Limits) -> Result<String> {
    let advisories = &report.outcome.advisories;
    let mut worst_first: Vec<usize> = (0..advisories.len()).collect();
    worst_first.sort_by_key(|&index| Reverse(advisories[index].severity));
    worst_first.truncate(limits.results);
    loop {
        let mut kept = worst_first.clone();
        kept.sort_unstable();
        let log = text::pretty_json(&log(report, &kept)?)?;
        if kept.is_empty() || log.len() <= limits.gzipped_bytes || gzipped_size(&log)? <= limits.gzipped_bytes {
            return Ok(log);
        }
        worst_first.truncate(kept.len() * 3 / 4);
    }
}

fn gzipped_size(text: &str) -> Result<usize> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes())?;
    Ok(encoder.finish()?.len())
}

fn log(report: &Report, kept: &[usize]) -> Result<Value> {
    let advisories = &report.outcome.advisories;
    let mut run = Run { report, repository: Repository::of(report.outcome)?, offers: Offers::of(report.outcome) };
    let fingerprints = run.repository.fingerprints();
    let mut log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": report.rules.iter().copied().map(descriptor).collect::<Value>(),
            }},
            "invocations": [run.invocation(advisories.len() - kept.len())],
            "columnKind": "utf16CodeUnits",
        }],
    });
    // Set apart, because `json!` would copy them.
    log["runs"][0]["results"] = kept.iter().map(|&at| run.result(&advisories[at], &fingerprints[at])).collect();
    Ok(log)
}

fn descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": { "text": rule.summary },
        "fullDescription": { "text": first_paragraph(rule.page) },
        "help": { "text": rule.page, "markdown": rule.page },
        "defaultConfiguration": { "level": rule.severity.name() },
        "properties": { "tags": ["sycl"], "precision": "high" },
    })
}

fn first_paragraph(page: &str) -> String {
    let prose = page.lines().skip_while(|line| line.is_empty() || line.starts_with('#'));
    let paragraph = prose.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
    paragraph.chars().take(MAX_DESCRIPTION_CHARS).collect()
}

struct Run<'a> {
    report: &'a Report<'a>,
    repository: Repository<'a>,
    offers: Offers<'a>,
}

impl<'a> Run<'a> {
    fn invocation(&mut self, left_out: usize) -> Value {
        let Report { outcome, coverage, .. } = self.report;
        let notification = |level, text: &str| json!({ "level": level, "message": { "text": literal(text) } });
        let failures = outcome.failures.iter().map(|failure| notification("error", failure));
        let cut = (left_out > 0).then(|| {
            let text = format!("{left_out} of the least severe results were left out, to stay within GitHub's limits");
            notification("warning", &text)
        });
        let gaps = coverage.gaps.iter().map(|&(kind, span, gap)| {
            let mut gap = notification("warning", &format!("this {} was not analysed: {}", kind.name(), gap.reason));
            gap["locations"] = json!([{ "physicalLocation": self.location(span) }]);
            gap
        });
        json!({
            "executionSuccessful": outcome.failures.is_empty(),
            "toolExecutionNotifications": failures.chain(cut).chain(gaps).collect::<Value>(),
        })
    }

    /// GitHub reads only its own fingerprint, which its upload action adds beside ours.
    fn result(&mut self, advisory: &'a Advisory, fingerprint: &str) -> Value {
        let linked = &advisory.related[..advisory.related.len().min(MAX_LOCATIONS - 1)];
        let mut result = json!({
            "ruleId": advisory.rule,
            "ruleIndex": self.report.rules.iter().position(|rule| rule.name == advisory.rule),
            "level": advisory.severity.name(),
            "message": { "text": message(advisory, linked) },
            "locations": [{ "physicalLocation": self.location(advisory.primary.span) }],
            "relatedLocations": (1..).zip(linked).map(|(id, label)| self.related(id, label)).collect::<Value>(),
            "partialFingerprints": { "syclLint/v1": fingerprint },
        });
        if !advisory.related.is_empty() {
            let steps = advisory.related.iter().take(MAX_STEPS - 1).chain([&advisory.primary]);
            let steps: Value = steps.map(|label| json!({ "location": self.labelled(label) })).collect();
            result["codeFlows"] = json!([{ "threadFlows": [{ "locations": steps }] }]);
        }
        if let Some(Offer { fix, id, is_first }) = self.offers.offer(advisory) {
            result["properties"] = json!({ "fixId": id });
            if is_first {
                result["fixes"] = json!([self.fix(fix)]);
            }
        }
        result
    }

    fn fix(&mut self, fix: &Fix) -> Value {
        let sources = &self.report.outcome.sources;
        let mut edits: Vec<_> = fix.edits.iter().collect();
        edits.sort_by_cached_key(|edit| sources.order(edit.span));
        let changes = edits.chunk_by(|a, b| a.span.file == b.span.file).map(|edits| {
            let id = edits[0].span.file;
            let replacements: Value = edits.iter().map(|edit| replacement(&sources.file(id), edit)).collect();
            json!({ "artifactLocation": self.artifact(id), "replacements": replacements })
        });
        json!({
            "description": { "text": literal(&fixes::caption(fix)) },
            "artifactChanges": changes.collect::<Value>(),
            "properties": { "applicability": applicability(fix) },
        })
    }

    fn related(&mut self, id: usize, label: &Label) -> Value {
        let mut location = self.labelled(label);
        location["id"] = json!(id);
        location
    }

    fn labelled(&mut self, label: &Label) -> Value {
        json!({ "physicalLocation": self.location(label.span), "message": { "text": caption(label) } })
    }

    fn location(&mut self, span: Span) -> Value {
        let file = self.report.outcome.sources.file(span.file);
        json!({ "artifactLocation": self.artifact(span.file), "region": region(&file, span) })
    }

    fn artifact(&mut self, file: FileId) -> Value {
        match self.repository.path(file) {
            path if path.is_absolute() => json!({ "uri": uri::absolute(&path) }),
            path => json!({ "uri": uri::relative(&path), "uriBaseId": "%SRCROOT%" }),
        }
    }
}

/// GitHub shows a related location only when the message links to it.
fn message(advisory: &Advisory, linked: &[Label]) -> String {
    let mut lines = vec![literal(&advisory.message)];
    lines.extend((1..).zip(linked).map(|(id, label)| format!("[{}]({id})", caption(label))));
    if linked.len() < advisory.related.len() {
        lines.push(format!("and {}", text::counted(advisory.related.len() - linked.len(), "more place")));
    }
    lines.push(format!("help: {}", literal(&advisory.help)));
    lines.join("\n")
}

fn caption(label: &Label) -> String {
    if label.message.is_empty() { "related code".to_owned() } else { literal(&label.message) }
}

/// In a message, brackets make links (§3.11.6) and braces make placeholders (§3.11.5).
fn literal(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")
}

fn replacement(file: &SourceFile, edit: &Edit) -> Value {
    let Edit { span, text } = with_line_endings(&file.text, edit);
    json!({ "deletedRegion": region(file, span), "insertedContent": { "text": text } })
}

fn region(file: &SourceFile, span: Span) -> Value {
    json!({
        "startLine": file.line(span.start),
        "startColumn": utf16_column(file, span.start),
        "endLine": file.line(span.end),
        "endColumn": utf16_column(file, span.end),
    })
}

fn utf16_column(file: &SourceFile, offset: u32) -> usize {
    file.text[line_start(&file.text, offset as usize)..offset as usize].encode_utf16().count() + 1
}
