//! The `github` format: workflow commands that annotate a pull request.

use std::cmp::Reverse;

use anyhow::Result;

use super::repository::Repository;
use super::{Report, printable};
use crate::advisory::{Advisory, Severity};
use crate::source::Span;

/// GitHub shows only a step's first annotations, so the worst come first.
pub fn annotations(report: &Report) -> Result<String> {
    let mut repository = Repository::of(report.outcome)?;
    let mut advisories: Vec<_> = report.outcome.advisories.iter().collect();
    advisories.sort_by_key(|advisory| Reverse(advisory.severity));
    let failures = report.outcome.failures.iter();
    let failures = failures.map(|failure| format!("::error title=sycl-lint failed::{}\n", data(&printable(failure))));
    Ok(failures.chain(advisories.into_iter().map(|advisory| annotation(report, &mut repository, advisory))).collect())
}

fn annotation(report: &Report, repository: &mut Repository, advisory: &Advisory) -> String {
    let level = if advisory.severity == Severity::Note { "notice" } else { advisory.severity.name() };
    let place = report.place(advisory.primary.span);
    let (start, end) = (place.start, place.end);
    let file = property(&repository.name(advisory.primary.span.file));
    let mut properties = format!("file={file},line={},endLine={}", start.line, end.line);
    // GitHub refuses columns on a span of several lines.
    if start.line == end.line {
        properties += &format!(",col={},endColumn={}", start.column, end.column);
    }
    // The log shows the message alone, so that names its place too.
    let mut line = |span: Span, text: &str| {
        let start = report.place(span).start;
        printable(&format!("{}:{}:{}: {text}", repository.name(span.file), start.line, start.column))
    };
    let mut lines = vec![line(advisory.primary.span, &advisory.message)];
    lines.extend(advisory.related.iter().map(|label| format!("  {}", line(label.span, &label.message))));
    lines.push(format!("help: {}", printable(&advisory.help)));
    format!("::{level} {properties},title=sycl-lint ({})::{}\n", advisory.rule, data(&lines.join("\n")))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    printable(&data(text)).replace(':', "%3A").replace(',', "%2C")
}
