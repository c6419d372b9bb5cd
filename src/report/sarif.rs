//! The `sarif` format: SARIF 2.1.0, shaped for GitHub code scanning.

use std::io;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::Report;
use crate::advisory::{Advisory, Label};
use crate::lints::Rule;
use crate::source::{FileId, SourceFile, Span};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// All but the unreserved characters of RFC 3986.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn log(report: &Report) -> Result<Value> {
    let root = source_root(report).context("cannot find the working directory")?;
    let mut run = Run { report, root, artifacts: FxHashMap::default() };
    Ok(json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": report.rules.iter().copied().map(descriptor).collect::<Value>(),
            }},
            "invocations": [run.invocation()],
            "columnKind": "utf16CodeUnits",
            "results": report.outcome.advisories.iter().map(|advisory| run.result(advisory)).collect::<Value>(),
        }],
    }))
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
    prose.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

struct Run<'a> {
    report: &'a Report<'a>,
    root: PathBuf,
    artifacts: FxHashMap<FileId, Value>,
}

impl Run<'_> {
    fn invocation(&mut self) -> Value {
        let Report { outcome, coverage, .. } = self.report;
        let failures =
            outcome.failures.iter().map(|failure| json!({ "level": "error", "message": { "text": literal(failure) } }));
        let gaps = coverage.gaps.iter().map(|&(kind, span, gap)| {
            json!({
                "level": "warning",
                "message": { "text": literal(&format!("this {} was not analysed: {}", kind.name(), gap.reason)) },
                "locations": [{ "physicalLocation": self.location(span) }],
            })
        });
        json!({
            "executionSuccessful": outcome.failures.is_empty(),
            "toolExecutionNotifications": failures.chain(gaps).collect::<Value>(),
        })
    }

    /// There is no fingerprint: GitHub reads only its own, which its upload action adds.
    fn result(&mut self, advisory: &Advisory) -> Value {
        let related = (1..).zip(&advisory.related).map(|(id, label)| self.related(id, label)).collect::<Value>();
        json!({
            "ruleId": advisory.rule,
            "ruleIndex": self.report.rules.iter().position(|rule| rule.name == advisory.rule),
            "level": advisory.severity.name(),
            "message": { "text": message(advisory) },
            "locations": [{ "physicalLocation": self.location(advisory.primary.span) }],
            "relatedLocations": related,
        })
    }

    fn related(&mut self, id: usize, label: &Label) -> Value {
        json!({ "id": id, "physicalLocation": self.location(label.span), "message": { "text": caption(label) } })
    }

    fn location(&mut self, span: Span) -> Value {
        let file = self.report.outcome.sources.file(span.file);
        json!({
            "artifactLocation": self.artifacts.entry(span.file).or_insert_with(|| artifact(&file, &self.root)),
            "region": {
                "startLine": file.position(span.start).line,
                "startColumn": utf16_column(&file, span.start),
                "endLine": file.position(span.end).line,
                "endColumn": utf16_column(&file, span.end),
            },
        })
    }
}

/// GitHub shows a related location only when the message links to it.
fn message(advisory: &Advisory) -> String {
    let links = (1..).zip(&advisory.related).map(|(id, label)| format!("\n[{}]({id})", caption(label)));
    format!("{}{}\nhelp: {}", literal(&advisory.message), links.collect::<String>(), literal(&advisory.help))
}

fn caption(label: &Label) -> String {
    if label.message.is_empty() { "related code".to_owned() } else { literal(&label.message) }
}

/// In a message, brackets make links (§3.11.6) and braces make placeholders (§3.11.5).
fn literal(text: &str) -> String {
    text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")
}

fn utf16_column(file: &SourceFile, offset: u32) -> usize {
    let before = &file.text[..offset as usize];
    before[before.rfind('\n').map_or(0, |at| at + 1)..].encode_utf16().count() + 1
}

/// The repository around the working directory if it holds the linted files, or else one that does.
fn source_root(report: &Report) -> io::Result<PathBuf> {
    let files: Vec<_> = report.outcome.files.iter().map(|&id| real_path(&report.outcome.sources.file(id))).collect();
    let here = std::env::current_dir()?.canonicalize()?;
    let around_files = files.first().into_iter().flat_map(|file| file.ancestors());
    let repositories = || here.ancestors().chain(around_files.clone()).filter(|folder| folder.join(".git").exists());
    let holding_all = repositories().find(|root| files.iter().all(|file| file.starts_with(root)));
    Ok(holding_all.or_else(|| repositories().next()).unwrap_or(&here).to_owned())
}

fn real_path(file: &SourceFile) -> PathBuf {
    let path = file.path.as_deref().unwrap_or(Path::new(&file.name));
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn artifact(file: &SourceFile, root: &Path) -> Value {
    let path = real_path(file);
    match path.strip_prefix(root) {
        Ok(relative) => json!({ "uri": uri_path(relative), "uriBaseId": "%SRCROOT%" }),
        Err(_) => json!({ "uri": format!("file:///{}", uri_path(&path)) }),
    }
}

fn uri_path(path: &Path) -> String {
    let segments = path.components().filter(|component| *component != Component::RootDir);
    let encoded = segments.map(|segment| percent_encode(segment.as_os_str().as_encoded_bytes(), ENCODED).to_string());
    encoded.collect::<Vec<_>>().join("/")
}
