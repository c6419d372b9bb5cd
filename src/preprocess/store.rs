//! The files of a run: each read once, and found by `#include`.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::SearchPath;
use super::lexed::Lexed;
use super::shelf::{File, Shelf, lock};
use super::survey::HeaderName;
use crate::limits::MAX_INCLUDE_DEPTH;
use crate::source::case::Listings;
use crate::source::library::{self, Library};
use crate::source::nearby::{Distance, Tree};
use crate::source::path::{relative, working_directory};
use crate::source::{FileId, Sources, Symbol, Unsaved, read_text};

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

type Includes = Arc<[(u32, Arc<File>)]>;

pub struct Store<'a> {
    shelf: &'a Shelf,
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
    failures: Mutex<FxHashMap<PathBuf, String>>,
}

impl<'a> Store<'a> {
    pub fn new(shelf: &'a Shelf, tree: impl Into<Arc<Tree>>) -> Store<'a> {
        Store {
            shelf,
            sources: &shelf.sources,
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
            Some(self.shelf.file(path, self.read(path), || self.name(path)))
        })
    }

    /// Text with no file behind it.
    pub fn text(&self, name: &str, text: &str) -> Arc<File> {
        self.texts.get(text.to_owned(), || self.shelf.text(name, text))
    }

    pub fn id(&self, file: &File) -> FileId {
        self.shelf.id(file, || (self.name(&file.path), self.read(&file.path).unwrap_or_default()))
    }

    pub(super) fn lexed(&self, file: &File) -> Arc<Lexed> {
        self.shelf.lexed(file, self.id(file))
    }

    /// The files whose text this run may have used, in no fixed order.
    pub fn paths(&self) -> Vec<PathBuf> {
        let files = lock(&self.files.0);
        let opened = files.values().filter_map(|file| file.get()?.as_ref());
        opened.filter(|file| file.is_kept()).map(|file| file.path.clone()).collect()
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

    /// The project's own copy of dpct's main header, along the search path or nearest to a folder.
    pub(super) fn vendored_dpct(&self, folder: &Path, search: &SearchPath) -> Option<Arc<File>> {
        const NAME: &str = "dpct/dpct.hpp";
        let listed = search.all.iter().find_map(|place| place.join(NAME).canonicalize().ok());
        self.open(&listed.or_else(|| self.tree.find(folder, NAME).first().map(|path| path.to_path_buf()))?)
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
