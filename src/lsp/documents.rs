//! The open documents, and which of them need linting.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use lsp_types::Uri;

use super::diagnostics::Linted;
use crate::report::uri;
use crate::source::Unsaved;

/// Changes that follow each other more closely than this are linted once.
const PAUSE: Duration = Duration::from_millis(20);
/// The documents that a change only bears on wait until typing has stopped.
const LONG_PAUSE: Duration = Duration::from_millis(300);

pub struct Document {
    /// As the editor spells it, which may be through a symbolic link.
    pub uri: Uri,
    pub version: i32,
    pub text: Arc<str>,
    /// When to lint it again; `None` if `linted` is, or is about to be, up to date.
    pub due: Option<Instant>,
    pub linted: Option<Linted>,
    /// It has changed since `linted`.
    pub is_edited: bool,
}

impl Document {
    /// Whether its next run leaves out its headers' own findings, which an edit here seldom changes.
    pub fn is_linted_alone(&self) -> bool {
        self.is_edited && self.linted.as_ref().is_some_and(|linted| linted.has_headers)
    }

    pub fn has_read(&self, path: &Path) -> bool {
        self.linted.as_ref().is_some_and(|linted| linted.read(path))
    }
}

/// By canonical path.
#[derive(Default)]
pub struct Documents(pub BTreeMap<PathBuf, Document>);

impl Documents {
    pub fn open(&mut self, uri: Uri, version: i32, text: &str) {
        let Some(path) = uri::path(uri.as_str()).map(canonical) else { return };
        let text = without_byte_order_mark(text);
        self.0.insert(
            path.clone(),
            Document { uri, version, text, due: Some(Instant::now()), linted: None, is_edited: false },
        );
        self.outdate_readers(&path);
    }

    pub fn change(&mut self, uri: &Uri, version: i32, text: &str) {
        let Some((path, document)) = self.0.iter_mut().find(|(_, document)| document.uri == *uri) else { return };
        (document.version, document.text) = (version, without_byte_order_mark(text));
        (document.due, document.is_edited) = (Some(Instant::now() + PAUSE), true);
        let path = path.clone();
        self.outdate_readers(&path);
    }

    /// Keeps what a run on a document found. After one on the document alone, one with its headers is due.
    pub fn update(&mut self, path: &Path, mut linted: Linted) {
        let Some(document) = self.0.get_mut(path) else { return };
        if document.is_linted_alone()
            && let Some(earlier) = document.linted.take()
        {
            linted.keep_headers_of(earlier, path, &document.uri);
            document.due = Some(Instant::now() + LONG_PAUSE);
        }
        (document.linted, document.is_edited) = (Some(linted), false);
    }

    /// What is on disk counts again.
    pub fn close(&mut self, uri: &Uri) {
        let Some(path) = self.path_of(uri).cloned() else { return };
        self.0.remove(&path);
        self.outdate_readers(&path);
    }

    fn outdate_readers(&mut self, changed: &Path) {
        self.outdate(|path, document| path != changed && document.has_read(changed));
    }

    pub fn outdate(&mut self, is_affected: impl Fn(&Path, &Document) -> bool) {
        let due = Instant::now() + LONG_PAUSE;
        for (_, document) in self.0.iter_mut().filter(|(path, document)| is_affected(path, document)) {
            document.due = document.due.or(Some(due));
        }
    }

    /// Someone waits for this document, so it need not wait for a pause.
    pub fn hasten(&mut self, uri: &Uri) {
        let now = Instant::now();
        self.0
            .values_mut()
            .filter(|document| document.uri == *uri)
            .for_each(|it| it.due = it.due.map(|due| due.min(now)));
    }

    pub fn next_due(&self) -> Option<(Instant, &PathBuf)> {
        self.0.iter().filter_map(|(path, document)| Some((document.due?, path))).min()
    }

    pub fn path_of(&self, uri: &Uri) -> Option<&PathBuf> {
        self.0.iter().find(|(_, document)| document.uri == *uri).map(|(path, _)| path)
    }

    pub fn uri_of(&self, path: &Path) -> Uri {
        let unopened = || uri::absolute(path).parse().expect("a percent-encoded path is a URI");
        self.0.get(path).map_or_else(unopened, |document| document.uri.clone())
    }

    pub fn unsaved(&self) -> Unsaved {
        self.0.iter().map(|(path, document)| (path.clone(), Arc::clone(&document.text))).collect()
    }
}

/// A new file is not on disk yet, and its folder may not be.
fn canonical(path: PathBuf) -> PathBuf {
    let resolve = |known: &Path| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?));
    path.ancestors().find_map(resolve).map_or(path, |real| real.components().collect())
}

/// A space takes its place, so that columns stay those of the editor.
fn without_byte_order_mark(text: &str) -> Arc<str> {
    text.strip_prefix('\u{feff}').map_or_else(|| text.into(), |rest| format!(" {rest}").into())
}
