//! What the server does while a run is under way. The test holds the only worker, and keeps the clock itself.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use lsp_server::{Connection, Message, Notification, Request};
use serde_json::{Value, json};

use super::Event;
use super::client::Capabilities;
use super::server::Server;
use crate::driver::{self, Options, Outcome};
use crate::report::uri;

const NATIVE: &str = "#include <sycl/sycl.hpp>\nfloat f(float x) { return sycl::native::exp(x); }\n";

struct Rig<'a> {
    server: Server<'a>,
    editor: &'a Connection,
    events: Receiver<Event>,
    uri: String,
    /// Runs wait until this is dropped.
    hold: Option<Sender<()>>,
}

/// Opens a document, whose first run is then held.
fn with_rig(test: impl FnOnce(&mut Rig)) {
    let (folder, (connection, editor)) = (tempfile::tempdir().unwrap(), Connection::memory());
    let (pool, (sender, events), (hold, held)) = (driver::pool(1).unwrap(), mpsc::channel(), mpsc::channel::<()>());
    pool.spawn(move || _ = held.recv());
    let server = Server::new(&connection, Capabilities::of(&Value::Null), Options::default(), pool, sender);
    let uri = uri::absolute(&folder.path().join("a.cpp"));
    let document = json!({ "uri": uri, "languageId": "cpp", "version": 1, "text": NATIVE });
    let mut rig = Rig { server, editor: &editor, events, uri, hold: Some(hold) };
    rig.notify("textDocument/didOpen", json!({ "textDocument": document }));
    test(&mut rig);
}

impl Rig<'_> {
    fn let_time_pass(&mut self) {
        self.server.wake(Instant::now() + Duration::from_secs(60));
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.server.notification(Notification::new(method.to_owned(), params));
        self.let_time_pass();
    }

    fn change(&mut self, text: &str) {
        let document = json!({ "uri": self.uri, "version": 2 });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
    }

    /// The answer, if there is one before the server hears that a run has ended.
    fn ask(&mut self, method: &str, line: u32) -> Option<Value> {
        let at = json!({ "line": line, "character": 30 });
        let params =
            json!({ "textDocument": { "uri": self.uri }, "position": at, "range": { "start": at, "end": at } });
        self.server.request(Request::new(1.into(), format!("textDocument/{method}"), params));
        self.let_time_pass();
        self.answer()
    }

    fn answer(&self) -> Option<Value> {
        self.editor.receiver.try_iter().find_map(|message| match message {
            Message::Response(response) => response.response_result.ok(),
            _ => None,
        })
    }

    /// Lets the run end, and gives its failures.
    fn finish(&mut self) -> Vec<String> {
        self.hold = None;
        let Ok(Event::Finished(outcome)) = self.events.recv() else { panic!("no run ended") };
        let outcome: Outcome = *outcome;
        let failures = outcome.failures.clone();
        self.server.finish_run(outcome);
        failures
    }
}

#[test]
fn a_hover_is_answered_during_the_first_run_and_a_fix_after_it() {
    with_rig(|rig| {
        assert_eq!(rig.ask("hover", 1), Some(Value::Null));
        assert_eq!(rig.ask("codeAction", 1), None);
        assert!(rig.finish().is_empty());
        assert_eq!(rig.answer().unwrap().as_array().unwrap().len(), 1);
    });
}

#[test]
fn a_hover_during_a_later_run_follows_lines_that_only_moved() {
    with_rig(|rig| {
        rig.finish();
        rig.change(&NATIVE.replace("float f", "int a;\nint b;\nfloat f"));
        let hover = rig.ask("hover", 3).unwrap();
        assert!(hover["contents"]["value"].as_str().unwrap().starts_with("native-math"), "{hover}");
        assert_eq!(hover["range"]["start"], json!({ "line": 3, "character": 26 }));
        assert_eq!(rig.ask("hover", 1), Some(Value::Null));
    });
}

#[test]
fn a_change_abandons_the_run_and_nothing_of_it_is_shown() {
    with_rig(|rig| {
        rig.change(&format!("\n{NATIVE}"));
        assert_eq!(rig.finish(), ["the run was abandoned"]);
        assert!(rig.editor.receiver.is_empty());
        rig.let_time_pass();
        assert!(rig.finish().is_empty());
        let Ok(Message::Notification(published)) = rig.editor.receiver.try_recv() else { panic!("nothing was shown") };
        assert_eq!(published.params["diagnostics"][0]["range"]["start"]["line"], 2);
    });
}
