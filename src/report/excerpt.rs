//! The source lines behind one advisory, made fit to show.
//!
//! The renderer prints lines as it finds them. So it gets a copy of only the labelled ones, with control
//! characters spelled out and long lines cut down to the text around their labels.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use codespan_reporting::files::{Error, Files};

use super::text::printable;
use crate::source::{FileId, SourceFile, Sources, Span, line_start};

/// A span over more lines is underlined on its first line only.
const TALLEST_LABEL: usize = 4;
/// In a longer line, only `CONTEXT` characters are kept on each side of a label's ends.
const LONGEST_LINE: usize = 160;
const CONTEXT: usize = 40;

pub struct Excerpts(BTreeMap<FileId, Excerpt>);

struct Excerpt {
    file: Arc<SourceFile>,
    text: String,
    /// Each line's number in the file, and its range in `text`.
    lines: Vec<(usize, Range<usize>)>,
    /// The ends of labels: from an offset in the file to one in `text`.
    marks: BTreeMap<usize, usize>,
}

impl Excerpts {
    pub fn new(sources: &Sources, spans: impl Iterator<Item = Span>) -> Excerpts {
        let mut by_file: BTreeMap<FileId, Vec<Span>> = BTreeMap::new();
        for span in spans {
            by_file.entry(span.file).or_default().push(span);
        }
        Excerpts(by_file.into_iter().map(|(id, spans)| (id, Excerpt::new(sources.file(id), &spans))).collect())
    }

    /// Where one of the spans given to `new` lies in its excerpt.
    pub fn range(&self, span: Span) -> Range<usize> {
        let excerpt = &self.0[&span.file];
        let range = underlined(&excerpt.file.text, span);
        excerpt.marks[&range.start]..excerpt.marks[&range.end]
    }

    /// The number, range and text of each line in a file's excerpt, without its line ending.
    pub fn lines(&self, file: FileId) -> impl Iterator<Item = (usize, Range<usize>, &str)> {
        let excerpt = &self.0[&file];
        let copied = excerpt.lines.iter().filter(|(_, range)| !range.is_empty());
        copied.map(|(number, range)| (*number, range.start..range.end - 1, &excerpt.text[range.start..range.end - 1]))
    }
}

/// Empty spans that bring the lines before and after a span's first into an excerpt.
pub fn surroundings(text: &str, span: Span, lines: usize) -> Vec<Span> {
    let own = line_start(text, span.start as usize);
    let before = std::iter::successors(Some(own), |&start| Some(line_start(text, start.checked_sub(1)?)));
    let after = text[own..].match_indices('\n').map(|(at, _)| own + at + 1).filter(|&start| start < text.len());
    let starts = before.skip(1).take(lines).chain(after.take(lines));
    starts.map(|start| Span { start: start as u32, end: start as u32, ..span }).collect()
}

impl Excerpt {
    fn new(file: Arc<SourceFile>, spans: &[Span]) -> Excerpt {
        let ranges: Vec<_> = spans.iter().map(|&span| underlined(&file.text, span)).collect();
        let marks: BTreeSet<usize> = ranges.iter().flat_map(|range| [range.start, range.end]).collect();
        let line_starts: BTreeSet<usize> = ranges.iter().flat_map(|range| line_starts(&file.text, range)).collect();
        let mut excerpt = Excerpt { file, text: String::new(), lines: Vec::new(), marks: BTreeMap::new() };
        for start in line_starts {
            excerpt.bridge_to(start);
            excerpt.copy_line(start, &marks);
        }
        excerpt
    }

    /// The renderer shows a lone line between two labelled ones, and a break in place of two or more.
    fn bridge_to(&mut self, start: usize) {
        let Some(&(previous, _)) = self.lines.last() else { return };
        match self.file.line(start as u32) - previous {
            1 => {}
            2 => self.copy_line(line_start(&self.file.text, start - 1), &BTreeSet::new()),
            _ => self.lines.extend(std::iter::repeat_n((previous, self.text.len()..self.text.len()), 2)),
        }
    }

    fn copy_line(&mut self, start: usize, marks: &BTreeSet<usize>) {
        let source = &self.file.text;
        let end = line_end(source, start);
        let long = end - start > LONGEST_LINE;
        let copy_start = self.text.len();
        let mut from = start;
        for &mark in marks.range(start..=end) {
            let head = if from == start { 0 } else { CONTEXT };
            self.text += &shown(&source[from..mark], long, head, CONTEXT);
            self.marks.insert(mark, self.text.len());
            from = mark;
        }
        self.text += &shown(&source[from..end], long, CONTEXT, 0);
        self.text.push('\n');
        self.lines.push((self.file.line(start as u32), copy_start..self.text.len()));
    }
}

/// With `cut`, only `head` characters from the start of `text` and `tail` from its end.
fn shown(text: &str, cut: bool, head: usize, tail: usize) -> String {
    let head_end = text.char_indices().nth(head).map_or(text.len(), |(at, _)| at);
    let tail_start = text.char_indices().rev().take(tail).last().map_or(text.len(), |(at, _)| at);
    if cut && head_end < tail_start {
        printable(&format!("{}…{}", &text[..head_end], &text[tail_start..]))
    } else {
        printable(text)
    }
}

/// The part of a span that gets an underline. It never reaches into a line ending.
fn underlined(text: &str, span: Span) -> Range<usize> {
    let (start, end) = (span.start as usize, span.end as usize);
    let end = start + text[start..end].trim_end().len();
    let first_line_end = line_end(text, line_start(text, start));
    let fits = end > start && text[start..end].lines().nth(TALLEST_LABEL).is_none();
    start.min(first_line_end)..if fits { end } else { end.min(first_line_end) }
}

fn line_starts(text: &str, range: &Range<usize>) -> impl Iterator<Item = usize> {
    let later = text[range.clone()].match_indices('\n').map(|(at, _)| range.start + at + 1);
    std::iter::once(line_start(text, range.start)).chain(later)
}

fn line_end(text: &str, start: usize) -> usize {
    start + text[start..].lines().next().map_or(0, str::len)
}

impl<'a> Files<'a> for Excerpts {
    type FileId = FileId;
    type Name = String;
    type Source = &'a str;

    fn name(&self, id: FileId) -> Result<String, Error> {
        Ok(printable(&self.0[&id].file.name))
    }

    fn source(&'a self, id: FileId) -> Result<&'a str, Error> {
        Ok(&self.0[&id].text)
    }

    fn line_index(&self, id: FileId, offset: usize) -> Result<usize, Error> {
        Ok(self.0[&id].lines.partition_point(|(_, range)| range.end <= offset))
    }

    fn line_range(&self, id: FileId, index: usize) -> Result<Range<usize>, Error> {
        Ok(self.0[&id].lines[index].1.clone())
    }

    fn line_number(&self, id: FileId, index: usize) -> Result<usize, Error> {
        Ok(self.0[&id].lines[index].0)
    }

    /// The column in the file, not in the copy. The renderer asks only where a label starts.
    fn column_number(&self, id: FileId, _: usize, offset: usize) -> Result<usize, Error> {
        let excerpt = &self.0[&id];
        let mark = excerpt.marks.iter().find(|&(_, &copied)| copied == offset);
        let (&original, _) = mark.ok_or(Error::InvalidCharBoundary { given: offset })?;
        Ok(excerpt.file.position(original as u32).column)
    }
}
