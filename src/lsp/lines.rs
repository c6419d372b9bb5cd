//! Spans as the protocol counts them: from 0, in UTF-16 units, with a lone CR ending a line too.

use std::sync::Arc;

use lsp_types::{Position, Range};
use rustc_hash::FxHashMap;

use crate::source::{FileId, SourceFile, Sources, Span};

pub struct Lines<'a> {
    sources: &'a Sources,
    files: FxHashMap<FileId, (Arc<SourceFile>, Vec<usize>)>,
}

impl<'a> Lines<'a> {
    pub fn new(sources: &'a Sources) -> Lines<'a> {
        Lines { sources, files: FxHashMap::default() }
    }

    pub fn range(&mut self, span: Span) -> Range {
        let (file, starts) = self.files.entry(span.file).or_insert_with(|| {
            let file = self.sources.file(span.file);
            let starts = line_starts(file.text.as_bytes());
            (file, starts)
        });
        let position = |offset: u32| {
            let line = starts.partition_point(|&start| start <= offset as usize) - 1;
            Position::new(line as u32, file.text[starts[line]..offset as usize].encode_utf16().count() as u32)
        };
        Range::new(position(span.start), position(span.end))
    }
}

fn line_starts(text: &[u8]) -> Vec<usize> {
    let ends = memchr::memchr2_iter(b'\r', b'\n', text).filter(|&at| !text[at..].starts_with(b"\r\n"));
    std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
}

/// A cursor at either end of a range touches it.
pub fn touch(a: Range, b: Range) -> bool {
    a.start <= b.end && b.start <= a.end
}

/// Where a line of `new` stood in `old`, if it lies before or after all that changed.
pub fn earlier_line(old: &str, new: &str, line: u32) -> Option<u32> {
    let split =
        |text: &str| -> Vec<String> { text.replace("\r\n", "\n").split(['\n', '\r']).map(str::to_owned).collect() };
    let (old, new, at) = (split(old), split(new), line as usize);
    if new.get(..=at).is_some_and(|head| old.starts_with(head)) {
        return Some(line);
    }
    let tail = new.get(at..)?;
    old.ends_with(tail).then(|| (old.len() - tail.len()) as u32)
}
