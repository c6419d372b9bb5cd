//! The text of every file that a run reads, shared between threads.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::iter::once;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, RwLock};

use super::Derived;
use super::encoding::decode;
use super::{FileId, Span};
use crate::limits::MAX_FILE_BYTES;

/// Text that stands in for what files hold on disk, by canonical path.
pub type Unsaved = rustc_hash::FxHashMap<PathBuf, Arc<str>>;

/// A source file's text. One that is too long is cut, though never to [`MAX_FILE_BYTES`] or less.
pub fn read_text(path: &Path) -> io::Result<String> {
    let file = std::fs::File::open(path)?;
    // UTF-16 shrinks by half as it is decoded.
    let limit = 2 * MAX_FILE_BYTES as u64 + 4;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(decode(&bytes).into_owned())
}

/// Where the line that holds an offset starts.
pub fn line_start(text: &str, offset: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..offset]).map_or(0, |at| at + 1)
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
    pub derived: Derived,
    /// Made when a position is first asked for, which for most files is never.
    landmarks: OnceLock<Landmarks>,
}

#[derive(Debug)]
struct Landmarks {
    line_starts: Vec<u32>,
    /// How many characters precede each block of [`BLOCK`] bytes, so that a long line is not counted for each column.
    characters: Vec<usize>,
}

const BLOCK: usize = 256;

fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| !matches!(byte, 0x80..0xc0)).count()
}

impl SourceFile {
    pub fn new(path: Option<PathBuf>, name: String, text: String) -> SourceFile {
        SourceFile { path, name, text, derived: Derived::default(), landmarks: OnceLock::new() }
    }

    fn landmarks(&self) -> &Landmarks {
        self.landmarks.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1);
            let blocks = self.text.as_bytes().chunks(BLOCK).scan(0, |total, block| {
                *total += count_characters(block);
                Some(*total)
            });
            Landmarks { line_starts: once(0).chain(breaks).collect(), characters: once(0).chain(blocks).collect() }
        })
    }

    pub fn line(&self, offset: u32) -> usize {
        self.landmarks().line_starts.partition_point(|&start| start <= offset)
    }

    pub fn position(&self, offset: u32) -> Position {
        let (line, Landmarks { line_starts, characters }) = (self.line(offset), self.landmarks());
        let before = |at: usize| characters[at / BLOCK] + count_characters(&self.text.as_bytes()[at - at % BLOCK..at]);
        Position { line, column: before(offset as usize) - before(line_starts[line - 1] as usize) + 1 }
    }
}

/// A clone is the same collection.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Arc<RwLock<Vec<Arc<SourceFile>>>>,
    by_name: Arc<Mutex<rustc_hash::FxHashMap<String, Vec<FileId>>>>,
}

impl Sources {
    /// A file that is added again, with the same text, keeps its id.
    pub fn add(&self, file: SourceFile) -> FileId {
        let mut by_name = self.by_name.lock().expect("no holder of the lock panics");
        let namesakes = by_name.entry(file.name.clone()).or_default();
        let is_same = |known: Arc<SourceFile>| known.path == file.path && known.text == file.text;
        if let Some(&known) = namesakes.iter().find(|&&id| is_same(self.file(id))) {
            return known;
        }
        let mut files = self.files.write().expect("no holder of the lock panics");
        let id = FileId(files.len() as u32);
        files.push(Arc::new(file));
        namesakes.push(id);
        id
    }

    pub fn file(&self, id: FileId) -> Arc<SourceFile> {
        Arc::clone(&self.files.read().expect("no holder of the lock panics")[id.0 as usize])
    }

    /// Of every file read, in any of the runs that share these.
    pub fn paths(&self) -> BTreeSet<PathBuf> {
        let files = self.files.read().expect("no holder of the lock panics");
        files.iter().filter_map(|file| file.path.clone()).collect()
    }

    pub fn text(&self, span: Span) -> String {
        self.file(span.file).text[span.start as usize..span.end as usize].to_owned()
    }

    /// Orders spans the same way at any thread count.
    pub fn order(&self, span: Span) -> (String, u32, u32) {
        (self.file(span.file).name.clone(), span.start, span.end)
    }
}
