//! The formats for people: `human` and `concise`.

use std::io::Write;

use anyhow::Result;
use codespan_reporting::diagnostic::{self, Diagnostic, LabelStyle};
use codespan_reporting::term::termcolor::{Buffer, WriteColor};
use codespan_reporting::term::{self, Config, Styles, StylesWriter};

use super::excerpt::Excerpts;
use super::fold::{self, Entry};
use super::text::{counted, printable};
use super::{Report, summary, witness};
use crate::advisory::{Advisory, Severity};
use crate::limits::MOST_LABELS;

/// The places listed under a folded advisory.
const MOST_PLACES: usize = 12;
/// The errors repeated at the end of a long report.
const MOST_RECALLED: usize = 10;

/// The end of a report is what stays on the screen, so the errors go there.
pub fn human(report: &Report, colour: bool) -> Result<String> {
    let mut out = buffer(colour);
    let advisories = &report.outcome.advisories;
    let entries = fold::entries(advisories);
    let (others, errors) = entries.split_at(entries.partition_point(|entry| entry.first.severity < Severity::Error));
    let is_long = advisories.len() > fold::MANY;
    show_all(&mut out, report, others)?;
    if is_long {
        write!(out, "{}", summary::by_helper(report.outcome))?;
    }
    show_all(&mut out, report, errors)?;
    if is_long {
        write!(out, "{}", summary::by_rule(advisories))?;
        recall(&mut out, report, errors)?;
        write!(out, "{}", summary::where_to_start(report))?;
    }
    write!(out, "{}", summary::about_original(report.outcome))?;
    if entries.iter().any(|entry| entry.is_brief || !entry.repeats.is_empty()) {
        writeln!(out, "Repeats are folded; `--format concise` lists every advisory.")?;
    }
    write!(out, "{}{}", summary::fix_hint(advisories), summary::accepted_errors(report.outcome))?;
    finish(out, report)
}

pub fn concise(report: &Report, colour: bool) -> Result<String> {
    let mut out = buffer(colour);
    for advisory in &report.outcome.advisories {
        show_briefly(&mut out, report, advisory, 0)?;
    }
    finish(out, report)
}

fn buffer(colour: bool) -> Buffer {
    if colour { Buffer::ansi() } else { Buffer::no_color() }
}

fn finish(mut out: Buffer, report: &Report) -> Result<String> {
    writeln!(out, "{}", summary::closing_line(report))?;
    Ok(inert(&String::from_utf8(out.into_inner())?))
}

/// In a GitHub log, `##[` starts a command anywhere in a line.
pub fn inert(text: &str) -> String {
    text.replace("##[", r"##\[")
}

fn show_all(out: &mut Buffer, report: &Report, entries: &[Entry]) -> Result<()> {
    for run in entries.chunk_by(|a, b| a.is_brief && b.is_brief) {
        if !run[0].is_brief {
            show_in_full(out, report, &run[0])?;
            continue;
        }
        run.iter().try_for_each(|entry| show_briefly(out, report, entry.first, entry.repeats.len()))?;
        writeln!(out)?;
    }
    Ok(())
}

fn recall(out: &mut Buffer, report: &Report, errors: &[Entry]) -> Result<()> {
    let (earlier, last) = errors.split_at(errors.len().saturating_sub(MOST_RECALLED));
    match (earlier, last) {
        (_, []) => return Ok(()),
        ([], _) => writeln!(out, "Errors:")?,
        _ => writeln!(out, "The last errors:")?,
    }
    last.iter().try_for_each(|entry| show_briefly(out, report, entry.first, entry.repeats.len()))?;
    Ok(writeln!(out)?)
}

fn show_in_full(out: &mut Buffer, report: &Report, entry: &Entry) -> Result<()> {
    let advisory = entry.first;
    let labels = || advisory.labels().take(1 + MOST_LABELS);
    let hidden = advisory.related.len().saturating_sub(MOST_LABELS);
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
        .with_notes_iter((hidden > 0).then(|| format!("and {}, in the JSON", counted(hidden, "more label"))))
        .with_notes_iter(witness::conditions(advisory).map(|it| format!("shows with {}", printable(&it))))
        .with_note(format!("help: {}", printable(&advisory.help)))
        .with_notes_iter(other_places(report, &entry.repeats));
    let styles = Styles::default();
    Ok(term::emit_to_write_style(&mut StylesWriter::new(out, &styles), &Config::default(), &excerpts, &diagnostic)?)
}

fn other_places(report: &Report, repeats: &[&Advisory]) -> Option<String> {
    let listed = repeats.iter().take(MOST_PLACES).map(|repeat| format!("\n  {}", position(report, repeat)));
    let rest = (repeats.len() > MOST_PLACES).then(|| format!("\n  and {} more", repeats.len() - MOST_PLACES));
    let places: String = listed.chain(rest).collect();
    (!repeats.is_empty()).then(|| format!("the same at {}:{places}", counted(repeats.len(), "other place")))
}

fn show_briefly(out: &mut Buffer, report: &Report, advisory: &Advisory, repeats: usize) -> Result<()> {
    write!(out, "{}: ", position(report, advisory))?;
    out.set_color(Styles::default().header(level(advisory.severity)))?;
    write!(out, "{}[{}]", advisory.severity.name(), advisory.rule)?;
    out.reset()?;
    let others = if repeats == 0 { String::new() } else { format!(" (and {})", counted(repeats, "other place")) };
    Ok(writeln!(out, ": {}{others}", printable(&advisory.message))?)
}

pub(super) fn position(report: &Report, advisory: &Advisory) -> String {
    let place = report.place(advisory.primary.span);
    // In a GitHub log, a line that starts with `::` is a command.
    let prefix = if place.path.trim_start().starts_with("::") { "./" } else { "" };
    format!("{prefix}{}:{}:{}", printable(&place.path), place.start.line, place.start.column)
}

fn level(severity: Severity) -> diagnostic::Severity {
    match severity {
        Severity::Error => diagnostic::Severity::Error,
        Severity::Warning => diagnostic::Severity::Warning,
        Severity::Note => diagnostic::Severity::Note,
    }
}
