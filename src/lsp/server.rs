//! What the server does with each message, and with each finished run.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{
    DidChangeConfiguration, DidChangeTextDocument, DidChangeWatchedFiles, DidCloseTextDocument, DidOpenTextDocument,
    DidSaveTextDocument, Initialized, Notification as Note, PublishDiagnostics, ShowMessage,
};
use lsp_types::request::{CodeActionRequest, HoverRequest, RegisterCapability, Request as _, Shutdown};
use lsp_types::{
    CodeActionKind, Diagnostic, DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    MessageType, PublishDiagnosticsParams, ShowMessageParams, TextDocumentPositionParams, TextDocumentSyncKind, Uri,
};
use rayon::ThreadPool;
use rustc_hash::FxHashSet;
use serde_json::{Value, from_value, json};

use super::Event;
use super::carried::Carried;
use super::client::{Capabilities, Spellings};
use super::diagnostics::{Linted, failure_text};
use super::documents::Documents;
use super::requests::{FixesWanted, View};
use crate::driver::{self, Options, Outcome, Progress};
use crate::fix;
use crate::source::suffix::{HEADER_SUFFIXES, SOURCE_SUFFIXES};

/// How long a hover waits for a run, before it makes do with the last one.
const PATIENCE: Duration = Duration::from_millis(100);

pub fn capabilities() -> Value {
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::FULL, "save": true },
        "hoverProvider": true,
        "codeActionProvider": { "codeActionKinds": [CodeActionKind::QUICKFIX] },
    })
}

enum Question {
    /// With the time by which it is answered.
    Hover(TextDocumentPositionParams, Instant),
    QuickFixes(FixesWanted),
}

impl Question {
    fn uri(&self) -> &Uri {
        match self {
            Question::Hover(params, _) => &params.text_document.uri,
            Question::QuickFixes(params) => &params.text_document.uri,
        }
    }

    /// A fix has none, since it must fit the text.
    fn deadline(&self) -> Option<Instant> {
        if let Question::Hover(_, deadline) = self { Some(*deadline) } else { None }
    }
}

pub struct Server<'a> {
    connection: &'a Connection,
    options: Options,
    pool: ThreadPool,
    events: Sender<Event>,
    client: Capabilities,
    spellings: Spellings,
    documents: Documents,
    /// The document that is being linted, and its run.
    running: Option<(PathBuf, Arc<Progress>)>,
    carried: Carried,
    /// Requests about documents that are not linted yet.
    waiting: Vec<(RequestId, Question)>,
    /// What the editor shows now.
    published: BTreeMap<Uri, Vec<Diagnostic>>,
    pub is_shut_down: bool,
}

impl<'a> Server<'a> {
    pub fn new(
        connection: &'a Connection,
        client: Capabilities,
        options: Options,
        pool: ThreadPool,
        events: Sender<Event>,
    ) -> Server<'a> {
        Server {
            connection,
            options,
            pool,
            events,
            client,
            spellings: Spellings::default(),
            documents: Documents::default(),
            running: None,
            carried: Carried::default(),
            waiting: Vec::new(),
            published: BTreeMap::new(),
            is_shut_down: false,
        }
    }

    fn watch_files(&self) {
        let sources = format!("**/*.{{{}}}", [SOURCE_SUFFIXES, HEADER_SUFFIXES].concat().join(","));
        let patterns = [&sources, "**/sycl-lint.toml", "**/compile_commands.json"];
        let watchers = patterns.map(|pattern| json!({ "globPattern": pattern }));
        let registration = json!({ "id": "files", "method": DidChangeWatchedFiles::METHOD, "registerOptions": { "watchers": watchers } });
        let params = json!({ "registrations": [registration] });
        self.send(Request::new(0.into(), RegisterCapability::METHOD.to_owned(), params));
    }

    /// If the editor is gone, the loop hears of it.
    fn send(&self, message: impl Into<Message>) {
        let mut message = message.into();
        if let Message::Notification(Notification { params: value, .. })
        | Message::Response(Response { response_result: Ok(value), .. }) = &mut message
        {
            self.spellings.restore(value);
        }
        let _ = self.connection.sender.send(message);
    }

    fn notify<N: Note>(&self, params: N::Params) {
        self.send(Notification::new(N::METHOD.to_owned(), params));
    }

    fn refuse(&self, id: RequestId, code: ErrorCode, reason: impl ToString) {
        self.send(Response::new_err(id, code as i32, reason.to_string()));
    }

    fn complain(&self, reason: &str) {
        self.notify::<ShowMessage>(ShowMessageParams { typ: MessageType::ERROR, message: failure_text(reason) });
    }

    pub fn request(&mut self, Request { id, method, mut params }: Request) {
        self.spellings.encode(&mut params);
        let question = match method.as_str() {
            _ if self.is_shut_down => return self.refuse(id, ErrorCode::InvalidRequest, "the server is shut down"),
            HoverRequest::METHOD => from_value(params).map(|params| Question::Hover(params, Instant::now() + PATIENCE)),
            CodeActionRequest::METHOD => from_value(params).map(Question::QuickFixes),
            Shutdown::METHOD => {
                (self.documents, self.is_shut_down) = (Documents::default(), true);
                self.abandon_run();
                self.answer_waiting(Instant::now());
                return self.send(Response::new_ok(id, ()));
            }
            _ => return self.refuse(id, ErrorCode::MethodNotFound, format!("unknown method {method}")),
        };
        match question {
            Ok(question) => {
                self.documents.hasten(question.uri());
                self.waiting.push((id, question));
            }
            Err(error) => self.refuse(id, ErrorCode::InvalidParams, error),
        }
        self.answer_waiting(Instant::now());
    }

    fn answer_waiting(&mut self, now: Instant) {
        for (id, question) in std::mem::take(&mut self.waiting) {
            let Some(path) = self.documents.path_of(question.uri()) else {
                self.send(Response::new_ok(id, ()));
                continue;
            };
            let document = &self.documents.0[path];
            let is_current = document.due.is_none() && self.running.as_ref().is_none_or(|(other, _)| other != path);
            if !is_current && question.deadline().is_none_or(|deadline| now < deadline) {
                self.waiting.push((id, question));
                continue;
            }
            let Some(linted) = &document.linted else {
                self.send(Response::new_ok(id, ()));
                continue;
            };
            let view = View { path, linted, documents: &self.documents, client: self.client };
            self.send(match &question {
                Question::Hover(params, _) => Response::new_ok(id, view.hover(params.position)),
                Question::QuickFixes(params) => Response::new_ok(id, view.quick_fixes(params)),
            });
        }
    }

    pub fn notification(&mut self, Notification { method, mut params }: Notification) {
        self.spellings.encode(&mut params);
        if let Err(error) = self.take_note(&method, params) {
            self.complain(&format!("cannot read the editor's {method}: {error}"));
        }
    }

    fn take_note(&mut self, method: &str, params: Value) -> serde_json::Result<()> {
        let mut edited = None;
        match method {
            _ if self.is_shut_down => return Ok(()),
            Initialized::METHOD if self.client.watches_files => self.watch_files(),
            DidOpenTextDocument::METHOD => {
                let DidOpenTextDocumentParams { text_document: opened } = from_value(params)?;
                self.documents.open(opened.uri, opened.version, &opened.text);
            }
            DidChangeTextDocument::METHOD => {
                let DidChangeTextDocumentParams { text_document: changed, content_changes } = from_value(params)?;
                let Some(change) = content_changes.last() else { return Ok(()) };
                self.documents.change(&changed.uri, changed.version, &change.text);
                edited = self.documents.path_of(&changed.uri).cloned();
                let is_moot = |(_, question): &mut (RequestId, Question)| *question.uri() == changed.uri;
                for (id, _) in self.waiting.extract_if(.., is_moot).collect::<Vec<_>>() {
                    self.refuse(id, ErrorCode::ContentModified, "the document has changed");
                }
            }
            DidCloseTextDocument::METHOD => {
                let DidCloseTextDocumentParams { text_document: closed } = from_value(params)?;
                self.documents.close(&closed.uri);
                self.publish(None);
                self.answer_waiting(Instant::now());
            }
            DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD | DidChangeConfiguration::METHOD => {
                self.documents.outdate(|_, _| true);
            }
            _ => return Ok(()),
        }
        self.carried.note_change(edited.as_deref());
        // What the current run reads is not known until it ends.
        self.abandon_run();
        Ok(())
    }

    fn abandon_run(&mut self) {
        let Some((running, progress)) = &self.running else { return };
        progress.abandon();
        self.documents.outdate(|path, _| path == running);
    }

    fn next_run(&self) -> Option<Instant> {
        self.documents.next_due().filter(|_| self.running.is_none()).map(|(due, _)| due)
    }

    /// When there is something to do, if no event comes first.
    pub fn next_wake(&self) -> Option<Instant> {
        self.waiting.iter().filter_map(|(_, question)| question.deadline()).chain(self.next_run()).min()
    }

    pub fn wake(&mut self, now: Instant) {
        self.answer_waiting(now);
        if self.next_run().is_some_and(|due| due <= now) {
            self.start_run();
        }
    }

    fn start_run(&mut self) {
        let Some(path) = self.documents.next_due().map(|(_, path)| path.clone()) else { return };
        self.documents.0.entry(path.clone()).and_modify(|document| document.due = None);
        let (paths, unsaved, progress) = (vec![path.clone()], self.documents.unsaved(), Arc::default());
        let named_only = self.options.named_only || self.documents.0[&path].is_linted_alone();
        let (vicinity, readings) =
            (self.client.watches_files.then(|| self.carried.vicinity(&path)), self.carried.readings());
        self.running = Some((path, Arc::clone(&progress)));
        let options = Options {
            paths,
            unsaved,
            progress,
            named_only,
            vicinity,
            readings,
            force_exclude: true,
            wants_fixes: true,
            ..self.options.clone()
        };
        let events = self.events.clone();
        let run = move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| fix::run_vetted(&options, &driver::run)))
                .unwrap_or_else(|_| Err(anyhow!("internal error; this is a bug in sycl-lint")))
                .unwrap_or_else(|error| Outcome { failures: vec![format!("{error:#}")], ..Outcome::default() });
            // The server may have ended meanwhile.
            let _ = events.send(Event::Finished(Box::new(outcome)));
        };
        // Where no worker could be started, this thread is the pool.
        if self.pool.current_thread_index().is_some() { run() } else { self.pool.spawn(run) }
    }

    pub fn finish_run(&mut self, outcome: Outcome) {
        let Some((path, _)) = self.running.take() else { return };
        let Some(document) = self.documents.0.get(&path).filter(|document| document.due.is_none()) else { return };
        let mut shown = self.documents.0.values().flat_map(|document| &document.linted).flat_map(|it| &it.failures);
        if let Some(failure) = outcome.failures.first().filter(|&failure| !shown.any(|it| it == failure)) {
            self.complain(failure);
        }
        let linted = Linted::new(outcome, &path, &self.documents);
        // A header that this document has begun to include has a new user.
        let is_new = |other: &&PathBuf| **other != path && linted.read(other) && !document.has_read(other);
        let newly_read: Vec<_> = self.documents.0.keys().filter(is_new).cloned().collect();
        self.documents.outdate(|other, it| newly_read.iter().any(|new| new == other) && !it.has_read(&path));
        self.documents.update(&path, linted);
        self.waiting.iter().for_each(|(_, question)| self.documents.hasten(question.uri()));
        self.publish(Some(&path));
        self.answer_waiting(Instant::now());
    }

    /// Sends what differs from what the editor shows, and always the diagnostics of the document just linted.
    #[expect(clippy::mutable_key_type, reason = "a URI is ordered by its text, which never changes")]
    fn publish(&mut self, just_linted: Option<&Path>) {
        let documents = &self.documents;
        let mut wanted: BTreeMap<Uri, Vec<Diagnostic>> = BTreeMap::new();
        let mut seen = FxHashSet::default();
        let has_own_run = |path: &Path| documents.0.get(path).is_some_and(|document| document.linted.is_some());
        for (own, document) in &documents.0 {
            // An open file shows its own run; any other, what the open ones found in it.
            let findings = document.linted.iter().flat_map(|linted| &linted.findings);
            for (path, findings) in findings.filter(|(path, _)| *path == own || !has_own_run(path)) {
                let diagnostics = findings.iter().map(|finding| &finding.diagnostic);
                let new = diagnostics.filter(|it| seen.insert((path, it.range, &it.code, &it.message)));
                wanted.entry(documents.uri_of(path)).or_default().extend(new.cloned());
            }
        }
        let just_linted = just_linted.map(|path| &documents.0[path]);
        let cleared = self.published.keys().filter(|uri| !wanted.contains_key(uri));
        let mut updates: Vec<_> = cleared.map(|uri| PublishDiagnosticsParams::new(uri.clone(), vec![], None)).collect();
        for (uri, diagnostics) in &wanted {
            let version = just_linted.filter(|document| document.uri == *uri).map(|document| document.version);
            if version.is_some() || self.published.get(uri) != Some(diagnostics) {
                updates.push(PublishDiagnosticsParams::new(uri.clone(), diagnostics.clone(), version));
            }
        }
        updates.into_iter().for_each(|update| self.notify::<PublishDiagnostics>(update));
        self.published = wanted;
    }
}
