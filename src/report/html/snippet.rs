//! An advisory in its source: lines cut into marked and plain pieces, with the labels below them.

use std::ops::Range;

use crate::advisory::{Advisory, Label};
use crate::limits::MOST_SHOWN_LABELS;
use crate::report::excerpt::{self, Excerpts};
use crate::report::printable;
use crate::source::{FileId, Sources};

/// The lines shown on each side of the fault.
const SURROUNDINGS: usize = 2;

/// The lines of one file.
pub struct Snippet {
    pub path: String,
    pub lines: Vec<Line>,
}

pub struct Line {
    pub number: usize,
    /// Lines were left out before it.
    pub follows_gap: bool,
    /// Each with its class in the style sheet, unless it is plain.
    pub pieces: Vec<(Option<&'static str>, String)>,
    pub notes: Vec<Note>,
}

pub struct Note {
    pub class: &'static str,
    /// White space as wide as the code before its label.
    pub indent: String,
    pub message: String,
}

/// A label's class, range in the excerpt, and message. The primary one comes first.
type Placed<'a> = (&'static str, Range<usize>, &'a str);

/// The file of the fault comes first.
pub fn of(sources: &Sources, advisory: &Advisory) -> Vec<Snippet> {
    let primary = &advisory.primary;
    let labels: Vec<&Label> = advisory.labels().take(1 + MOST_SHOWN_LABELS).collect();
    let around = excerpt::surroundings(&sources.file(primary.span.file).text, primary.span, SURROUNDINGS);
    let excerpts = Excerpts::new(sources, labels.iter().map(|label| label.span).chain(around));
    let mut files: Vec<FileId> = Vec::new();
    for label in &labels {
        files.extend(Some(label.span.file).filter(|file| !files.contains(file)));
    }
    let snippet = |file: FileId| {
        let own = labels.iter().enumerate().filter(|(_, label)| label.span.file == file);
        let class = |at: usize| if at == 0 { "fault" } else { "evidence" };
        let placed: Vec<Placed> = own.map(|(at, it)| (class(at), excerpts.range(it.span), &*it.message)).collect();
        let mut lines: Vec<Line> = Vec::new();
        for (number, range, text) in excerpts.lines(file) {
            let follows_gap = lines.last().is_some_and(|last| last.number + 1 < number);
            let (pieces, notes) = (pieces(text, &range, &placed), notes(text, &range, &placed));
            lines.push(Line { number, follows_gap, pieces, notes });
        }
        Snippet { path: printable(&sources.file(file).name), lines }
    };
    files.into_iter().map(snippet).collect()
}

fn pieces(text: &str, line: &Range<usize>, labels: &[Placed]) -> Vec<(Option<&'static str>, String)> {
    let ends = labels.iter().flat_map(|(_, range, _)| [range.start, range.end]).filter(|end| line.contains(end));
    let mut cuts: Vec<usize> = ends.chain([line.start, line.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let piece = |cut: &[usize]| {
        let class = labels.iter().find(|(_, range, _)| range.contains(&cut[0])).map(|(class, ..)| *class);
        (class, text[cut[0] - line.start..cut[1] - line.start].to_owned())
    };
    cuts.windows(2).map(piece).collect()
}

fn notes(text: &str, line: &Range<usize>, labels: &[Placed]) -> Vec<Note> {
    let here = labels
        .iter()
        .filter(|(_, range, message)| (line.start..=line.end).contains(&range.start) && !message.is_empty());
    let note = |(class, range, message): &Placed| {
        let indent = text[..range.start - line.start].chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        Note { class, indent, message: printable(message) }
    };
    let mut notes: Vec<Note> = here.map(note).collect();
    notes.dedup_by(|a, b| a.message == b.message);
    notes
}
