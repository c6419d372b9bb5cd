//! The files of a run: each read and surveyed once, lexed on demand, and found by `#include`.

use std::collections::VecDeque;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use rustc_hash::{FxHashMap, FxHashSet};

use super::SearchPath;
use super::lexed::Lexed;
use super::survey::{HeaderName, Survey};
use crate::limits::{MAX_FILE_BYTES, MAX_INCLUDE_DEPTH};
use crate::source::case::Listings;
use crate::source::library::{self, Library};
use crate::source::nearby::{Distance, Tree};
use crate::source::path::{relative, working_directory};
use crate::source::{FileId, SourceFile, Sources, Symbol, Unsaved, read_text};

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
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn is_virtual(&self) -> bool {
        self.path.as_os_str().is_empty()
    }

    /// Tells files apart within one run, and costs less than the path.
    pub fn key(self: &Arc<File>) -> usize {
        Arc::as_ptr(self) as usize
    }
}

/// What an `#include` names.
#[derive(Clone, Debug)]
pub enum Header {
    Project(Arc<File>),
    Library(Library),
    System,
    Missing,
}

/// A header found in the tree.
#[derive(Clone)]
struct Guess {
    header: Header,
    /// Its name is as written, and more than a common ancestor ties it to the includer.
    is_likely: bool,
}

/// Computes each value once, without holding a lock on the others meanwhile.
struct Memo<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    fn new() -> Memo<K, V> {
        Memo(Mutex::default())
    }

    fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cell = Arc::clone(lock(&self.0).entry(key).or_default());
        cell.get_or_init(compute).clone()
    }
}

/// A panic in one unit leaves these caches whole, so the other units go on.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

type Includes = Arc<[(u32, Arc<File>)]>;

pub struct Store<'a> {
    pub sources: &'a Sources,
    working_directory: PathBuf,
    pub tree: Arc<Tree>,
    listings: Listings,
    unsaved: Unsaved,
    files: Memo<PathBuf, Option<Arc<File>>>,
    texts: Memo<String, Arc<File>>,
    probes: Memo<PathBuf, Option<Header>>,
    probes_in_any_case: Memo<PathBuf, Option<Header>>,
    guesses: Memo<(PathBuf, Symbol), Option<Guess>>,
    includes: Memo<(usize, Arc<SearchPath>), Includes>,
    /// By the addresses of the includer and of the search path, which the entry keeps alive.
    resolved: Memo<(usize, HeaderName, usize), (Header, Arc<SearchPath>)>,
    recently_lexed: Mutex<(VecDeque<Arc<Lexed>>, usize)>,
    failures: Mutex<FxHashMap<PathBuf, String>>,
}

impl<'a> Store<'a> {
    pub fn new(sources: &'a Sources, tree: impl Into<Arc<Tree>>) -> Store<'a> {
        Store {
            sources,
            working_directory: working_directory().unwrap_or_default(),
            tree: tree.into(),
            listings: Listings::default(),
            unsaved: Unsaved::default(),
            files: Memo::new(),
            texts: Memo::new(),
            probes: Memo::new(),
            probes_in_any_case: Memo::new(),
            guesses: Memo::new(),
            includes: Memo::new(),
            resolved: Memo::new(),
            recently_lexed: Mutex::default(),
            failures: Mutex::default(),
        }
    }

    pub fn with_unsaved(self, unsaved: Unsaved) -> Store<'a> {
        Store { unsaved, ..self }
    }

    /// The path as reports show it.
    pub fn name(&self, path: &Path) -> String {
        relative(path, &self.working_directory)
    }

    /// Why the file at this path could not be read, if it could not.
    pub fn failure(&self, path: &Path) -> Option<String> {
        lock(&self.failures).get(path).cloned()
    }

    fn read(&self, path: &Path) -> Option<String> {
        let note =
            |error| lock(&self.failures).insert(path.to_owned(), format!("cannot read {}: {error}", self.name(path)));
        self.unsaved.get(path).map(|text| text.to_string()).or_else(|| read_text(path).map_err(note).ok())
    }

    /// Whether a word stands anywhere in a file, which costs far less to tell than to open it.
    pub fn has_word(&self, path: &Path, word: &str) -> bool {
        let text = path.is_file().then(|| self.read(path)).flatten().unwrap_or_default();
        let is_letter = |at: usize| text.as_bytes().get(at).is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_');
        let mut starts = memchr::memmem::find_iter(text.as_bytes(), word);
        starts.any(|start| !is_letter(start.wrapping_sub(1)) && !is_letter(start + word.len()))
    }

    /// The regular file at a canonical path. An unreadable one is empty and refused.
    pub fn open(&self, path: &Path) -> Option<Arc<File>> {
        self.files.get(path.to_owned(), || {
            (self.unsaved.contains_key(path) || path.is_file()).then_some(())?;
            let (text, refusal) = match self.read(path) {
                Some(text) => screen(text),
                None => (String::new(), Some("it cannot be read".to_owned())),
            };
            let (survey, id) = (Survey::of(&text), OnceLock::new());
            if refusal.is_some() || !survey.marks(0..u32::MAX).is_empty() {
                let text = if refusal.is_some() { String::new() } else { text };
                id.get_or_init(|| self.keep(path, text));
            }
            Some(Arc::new(File { path: path.to_owned(), survey, refusal, id, lexed: Mutex::default() }))
        })
    }

    /// Text with no file behind it.
    pub fn text(&self, name: &str, text: &str) -> Arc<File> {
        self.texts.get(text.to_owned(), || {
            let id = self.sources.add(SourceFile::new(None, name.to_owned(), text.to_owned())).into();
            Arc::new(File {
                path: PathBuf::new(),
                survey: Survey::default(),
                refusal: None,
                id,
                lexed: Mutex::default(),
            })
        })
    }

    fn keep(&self, path: &Path, text: String) -> FileId {
        self.sources.add(SourceFile::new(Some(path.to_owned()), self.name(path), text))
    }

    pub fn id(&self, file: &File) -> FileId {
        *file.id.get_or_init(|| self.keep(&file.path, self.read(&file.path).unwrap_or_default()))
    }

    pub(super) fn lexed(&self, file: &File) -> Arc<Lexed> {
        let mut shared = lock(&file.lexed);
        if let Some(lexed) = shared.upgrade() {
            return lexed;
        }
        let id = self.id(file);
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

    /// Looks beside the includer, along the search path, and then around the tree.
    pub fn resolve(&self, includer: &File, header: HeaderName, search: &SearchPath) -> Header {
        let name = header.name.as_str();
        if let Some(library) = library::named(name) {
            return Header::Library(library);
        }
        let is_system = library::is_system(name);
        if is_system && header.angled && !name.contains('/') {
            return Header::System;
        }
        let beside = (!includer.is_virtual() || Path::new(name).is_absolute()).then(|| includer.folder());
        let quoted = beside.into_iter().chain(search.quoted.iter().map(PathBuf::as_path)).filter(|_| !header.angled);
        let places = quoted.chain(search.all.iter().map(PathBuf::as_path)).map(|folder| folder.join(name));
        let mut found = places.clone().filter_map(|path| self.probe(path));
        let first = found.next();
        // A wrapper that includes its own name means the next header of that name.
        let is_includer = |header: &Header| matches!(header, Header::Project(file) if file.path == includer.path);
        match first {
            Some(itself) if is_includer(&itself) => found.find(|other| !is_includer(other)).unwrap_or(itself),
            Some(header) => header,
            None if is_system => Header::System,
            None => {
                let guess = self.guess(includer.folder(), header).filter(|guess| !is_includer(&guess.header));
                let in_any_case = || places.filter_map(|path| self.probe_in_any_case(path)).find(|it| !is_includer(it));
                let found = match guess {
                    Some(Guess { header, is_likely: true }) => Some(header),
                    _ => in_any_case().or(guess.map(|guess| guess.header)),
                };
                found.unwrap_or_else(|| library::implied(name).map_or(Header::Missing, Header::Library))
            }
        }
    }

    /// The same, for the many passes that meet one directive.
    pub(super) fn resolve_once(&self, includer: &Arc<File>, header: HeaderName, search: &Arc<SearchPath>) -> Header {
        let key = (includer.key(), header, Arc::as_ptr(search).addr());
        self.resolved.get(key, || (self.resolve(includer, header, search), Arc::clone(search))).0
    }

    /// The project file that `-include` names.
    pub fn forced(&self, path: &Path, search: &SearchPath) -> Option<Arc<File>> {
        let name = HeaderName { name: Symbol::from(&path.to_string_lossy()), angled: false };
        match self.resolve(&self.text("<command line>", ""), name, search) {
            Header::Project(file) => Some(file),
            _ => None,
        }
    }

    fn probe(&self, path: PathBuf) -> Option<Header> {
        self.probes.get(path.clone(), || {
            let path = path.is_file().then(|| path.canonicalize().ok())??;
            library::vendored(&path).map(Header::Library).or_else(|| self.open(&path).map(Header::Project))
        })
    }

    fn probe_in_any_case(&self, path: PathBuf) -> Option<Header> {
        self.probes_in_any_case.get(path.clone(), || self.probe(self.listings.find(&path)?))
    }

    fn guess(&self, folder: &Path, header: HeaderName) -> Option<Guess> {
        if header.angled && library::implied(&header.name).is_some() {
            return None;
        }
        self.guesses.get((folder.to_owned(), header.name), || {
            let exact = self.tree.find(folder, &header.name);
            let is_likely = exact.first().is_some_and(|path| !Distance::between(folder, path).is_stranger());
            let nearest = if exact.is_empty() { self.tree.find_in_any_case(folder, &header.name) } else { exact };
            let (first, others) = nearest.split_first()?;
            let text = if others.is_empty() { None } else { read_text(first).ok() };
            let is_clear = others.iter().all(|other| read_text(other).ok() == text);
            Some(Guess { header: is_clear.then(|| self.probe(first.to_path_buf()))??, is_likely })
        })
    }

    /// The project files that `file` includes in any branch, by the offset of the directive.
    pub fn includes(&self, file: &Arc<File>, search: &Arc<SearchPath>) -> Includes {
        self.includes.get((file.key(), Arc::clone(search)), || {
            let project_file = |&(offset, header): &(u32, HeaderName)| match self.resolve(file, header, search) {
                Header::Project(included) => Some((offset, included)),
                _ => None,
            };
            file.survey.includes.iter().filter_map(project_file).collect()
        })
    }

    /// `file`, then every project file that it may include, directly or not.
    pub fn closure(&self, file: &Arc<File>, search: &Arc<SearchPath>) -> Vec<Arc<File>> {
        let mut seen = FxHashSet::from_iter([file.key()]);
        let mut closure = vec![Arc::clone(file)];
        let mut level = 0..1;
        for _ in 0..MAX_INCLUDE_DEPTH {
            for includer in level.clone() {
                let includes = self.includes(&closure[includer], search);
                closure.extend(includes.iter().map(|(_, file)| file).filter(|file| seen.insert(file.key())).cloned());
            }
            level = level.end..closure.len();
        }
        closure
    }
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
