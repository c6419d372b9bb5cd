//! The formats for people: `human` and `concise`.

use std::io::Write;

use anyhow::Result;
use codespan_reporting::diagnostic::{self, Diagnostic, LabelStyle};
use codespan_reporting::term::termcolor::{Buffer, WriteColor};
use codespan_reporting::term::{self, Config, Styles, StylesWriter};

use super::Report;
use super::excerpt::Excerpts;
use super::text::{counted, printable};
use crate::advisory::{Advisory, Severity};

pub fn human(report: &Report, colour: bool) -> Result<String> {
    let (config, styles) = (Config::default(), Styles::default());
    each_advisory(report, colour, |out, advisory| {
        let labels = || std::iter::once(&advisory.primary).chain(&advisory.related);
        let excerpts = Excerpts::new(&report.outcome.sources, labels().map(|label| label.span));
        let underlines = labels().enumerate().map(|(index, label)| {
            let style = if index == 0 { LabelStyle::Primary } else { LabelStyle::Secondary };
            diagnostic::Label::new(style, label.span.file, excerpts.range(label.span))
                .with_message(printable(&label.message))
        });
        let diagnostic = Diagnostic::new(level(advisory.severity))
            .with_code(advisory.rule)
            .with_message(printable(&advisory.message))
            .with_labels_iter(underlines)
            .with_note(format!("help: {}", printable(&advisory.help)));
        Ok(term::emit_to_write_style(&mut StylesWriter::new(out, &styles), &config, &excerpts, &diagnostic)?)
    })
}

pub fn concise(report: &Report, colour: bool) -> Result<String> {
    let styles = Styles::default();
    each_advisory(report, colour, |out, advisory| {
        let place = report.place(advisory.primary.span);
        write!(out, "{}:{}:{}: ", printable(&place.path), place.start.line, place.start.column)?;
        out.set_color(styles.header(level(advisory.severity)))?;
        write!(out, "{}[{}]", advisory.severity.name(), advisory.rule)?;
        out.reset()?;
        Ok(writeln!(out, ": {}", printable(&advisory.message))?)
    })
}

fn each_advisory(report: &Report, colour: bool, show: impl Fn(&mut Buffer, &Advisory) -> Result<()>) -> Result<String> {
    let mut out = if colour { Buffer::ansi() } else { Buffer::no_color() };
    for advisory in &report.outcome.advisories {
        show(&mut out, advisory)?;
    }
    writeln!(out, "{}", closing_line(report))?;
    Ok(String::from_utf8(out.into_inner())?)
}

fn level(severity: Severity) -> diagnostic::Severity {
    match severity {
        Severity::Error => diagnostic::Severity::Error,
        Severity::Warning => diagnostic::Severity::Warning,
        Severity::Note => diagnostic::Severity::Note,
    }
}

/// Gaps and failures show here whichever rules ran, so that neither passes for clean.
fn closing_line(report: &Report) -> String {
    let coverage = &report.coverage;
    let mut line = format!(
        "{} in {}; analysed {} of {} and {} of {}",
        severity_counts(&report.outcome.advisories),
        counted(coverage.files, "file"),
        coverage.kernels.analysed,
        counted(coverage.kernels.total, "kernel"),
        coverage.collectives.analysed,
        counted(coverage.collectives.total, "collective"),
    );
    if !coverage.gaps.is_empty() {
        line += &format!("; {} not analysed", counted(coverage.gaps.len(), "place"));
    }
    if !report.outcome.failures.is_empty() {
        line += "; the run failed, so this report is incomplete";
    }
    line + "."
}

fn severity_counts(advisories: &[Advisory]) -> String {
    let counts = [Severity::Error, Severity::Warning, Severity::Note].into_iter().filter_map(|severity| {
        let count = advisories.iter().filter(|advisory| advisory.severity == severity).count();
        (count > 0).then(|| counted(count, severity.name()))
    });
    if advisories.is_empty() { "No advisories".to_owned() } else { counts.collect::<Vec<_>>().join(", ") }
}
