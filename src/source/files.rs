//! The text of every file that a run reads, shared between threads.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};

use super::{FileId, Span};

/// A longer source file is refused.
pub const MAX_FILE_BYTES: usize = 16 << 20;

/// Text that stands in for what files hold on disk, by canonical path.
pub type Unsaved = rustc_hash::FxHashMap<PathBuf, Arc<str>>;

/// A source file's text, cut just past [`MAX_FILE_BYTES`].
pub fn read_text(path: &Path) -> io::Result<String> {
    let file = std::fs::File::open(path)?;
    let limit = MAX_FILE_BYTES as u64 + 4;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// A line and a column, both counted from 1; the column is in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Debug)]
pub struct SourceFile {
    /// The absolute path. `None` for text with no file: the prelude and `-D` flags.
    pub path: Option<PathBuf>,
    /// The path as reports show it, relative to the working directory.
    pub name: String,
    pub text: String,
    line_starts: Vec<usize>,
}

impl SourceFile {
    pub fn new(path: Option<PathBuf>, name: String, text: String) -> SourceFile {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        SourceFile { path, name, text, line_starts }
    }

    pub fn line(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|&start| start <= offset as usize)
    }

    pub fn position(&self, offset: u32) -> Position {
        let (line, offset) = (self.line(offset), offset as usize);
        let column = self.text[self.line_starts[line - 1]..offset].chars().count() + 1;
        Position { line, column }
    }
}

#[derive(Debug, Default)]
pub struct Sources {
    files: RwLock<Vec<Arc<SourceFile>>>,
}

impl Sources {
    pub fn add(&self, file: SourceFile) -> FileId {
        let mut files = self.files.write().expect("no holder of the lock panics");
        files.push(Arc::new(file));
        FileId(files.len() as u32 - 1)
    }

    pub fn file(&self, id: FileId) -> Arc<SourceFile> {
        Arc::clone(&self.files.read().expect("no holder of the lock panics")[id.0 as usize])
    }

    /// Of every file read, in no fixed order.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.files.read().expect("no holder of the lock panics").iter().filter_map(|file| file.path.clone()).collect()
    }

    pub fn text(&self, span: Span) -> String {
        self.file(span.file).text[span.start as usize..span.end as usize].to_owned()
    }

    /// Orders spans the same way at any thread count.
    pub fn order(&self, span: Span) -> (String, u32, u32) {
        (self.file(span.file).name.clone(), span.start, span.end)
    }
}
