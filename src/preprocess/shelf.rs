//! Files as surveyed and lexed. One is used again only for the same text, so runs may share them.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use rustc_hash::FxHashMap;

use super::lexed::Lexed;
use super::survey::Survey;
use crate::limits::MAX_FILE_BYTES;
use crate::source::{FileId, SourceFile, Sources};

/// Recently lexed files stay in memory up to this many tokens.
const MAX_CACHED_TOKENS: usize = 1 << 20;

#[derive(Debug)]
pub struct File {
    /// Canonical; empty for text with no file.
    pub path: PathBuf,
    pub survey: Survey,
    /// Why its text cannot be analysed.
    pub refusal: Option<String>,
    /// Set once its text is kept, which for a file with no SYCL is when a unit includes it.
    id: OnceLock<FileId>,
    lexed: Mutex<Weak<Lexed>>,
}

impl File {
    fn new(path: PathBuf, survey: Survey, refusal: Option<String>) -> File {
        File { path, survey, refusal, id: OnceLock::new(), lexed: Mutex::default() }
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn is_virtual(&self) -> bool {
        self.path.as_os_str().is_empty()
    }

    pub(super) fn is_kept(&self) -> bool {
        self.id.get().is_some()
    }

    /// Tells files apart within one run, and costs less than the path.
    pub fn key(self: &Arc<File>) -> usize {
        Arc::as_ptr(self) as usize
    }
}

#[derive(Default)]
pub struct Shelf {
    /// A text keeps its id from run to run, and so the spans in old trees and facts stay true.
    pub sources: Sources,
    /// The latest at each path.
    files: Mutex<FxHashMap<PathBuf, Arc<File>>>,
    recently_lexed: Mutex<(VecDeque<Arc<Lexed>>, usize)>,
}

impl Shelf {
    /// The file that holds this text. With none, it cannot be read.
    pub(super) fn file(&self, path: &Path, text: Option<String>, name: impl FnOnce() -> String) -> Arc<File> {
        let (text, refusal) = text.map_or_else(|| (String::new(), Some("it cannot be read".to_owned())), screen);
        let is_same = |file: &Arc<File>| {
            refusal.is_none()
                && file.refusal.is_none()
                && file.id.get().is_some_and(|&id| self.sources.file(id).text == text)
        };
        let latest = lock(&self.files).get(path).cloned();
        latest.filter(is_same).unwrap_or_else(|| {
            let is_refused = refusal.is_some();
            let file = Arc::new(File::new(path.to_owned(), Survey::of(&text), refusal));
            if is_refused || !file.survey.marks(0..u32::MAX).is_empty() {
                self.id(&file, || (name(), if is_refused { String::new() } else { text }));
            }
            lock(&self.files).insert(path.to_owned(), Arc::clone(&file));
            file
        })
    }

    /// Text with no file behind it.
    pub(super) fn text(&self, name: &str, text: &str) -> Arc<File> {
        let file = File::new(PathBuf::new(), Survey::default(), None);
        self.id(&file, || (name.to_owned(), text.to_owned()));
        Arc::new(file)
    }

    /// `read` gives the file's name and text, if they are not kept yet.
    pub(super) fn id(&self, file: &File, read: impl FnOnce() -> (String, String)) -> FileId {
        *file.id.get_or_init(|| {
            let (name, text) = read();
            self.sources.add(SourceFile::new((!file.is_virtual()).then(|| file.path.clone()), name, text))
        })
    }

    pub(super) fn lexed(&self, file: &File, id: FileId) -> Arc<Lexed> {
        let mut shared = lock(&file.lexed);
        if let Some(lexed) = shared.upgrade() {
            return lexed;
        }
        let lexed = Arc::new(Lexed::new(id, &self.sources.file(id).text));
        *shared = Arc::downgrade(&lexed);
        let (recent, tokens) = &mut *lock(&self.recently_lexed);
        while *tokens > MAX_CACHED_TOKENS {
            *tokens -= recent.pop_front().map_or(*tokens, |oldest| oldest.token_count());
        }
        *tokens += lexed.token_count();
        recent.push_back(Arc::clone(&lexed));
        lexed
    }
}

/// A panic in one unit leaves these caches whole, so the other units go on.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The text to survey, and why it cannot be analysed if it cannot.
fn screen(text: String) -> (String, Option<String>) {
    let holds = |byte| memchr::memchr(byte, text.as_bytes()).is_some();
    if text.len() > MAX_FILE_BYTES {
        (text, Some(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)))
    } else if holds(0) {
        (text.replace('\0', ""), Some("it holds NUL bytes: it is binary, or UTF-16 with no byte-order mark".to_owned()))
    } else if !holds(b'\n') && text.trim_end().contains('\r') {
        (text.replace('\r', "\n"), Some("its lines end in a lone carriage return".to_owned()))
    } else {
        (text, None)
    }
}
