//! A small client that talks to the binary over its standard streams.

use std::collections::HashMap;
use std::io::BufReader;
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};
use sycl_lint::report::uri;

use crate::common::{Project, command};

pub struct Editor {
    pub project: Project,
    pub encodes_uris: bool,
    server: Child,
    input: ChildStdin,
    output: Receiver<Message>,
    /// Each notification and request from the server so far, with its method.
    heard: Vec<(String, Value)>,
    versions: HashMap<String, i32>,
    last_id: i32,
}

impl Editor {
    pub fn start(files: &[(&str, &str)]) -> Editor {
        Editor::with_capabilities(files, json!({}))
    }

    pub fn with_capabilities(files: &[(&str, &str)], capabilities: Value) -> Editor {
        let mut editor = Editor::uninitialized(files);
        editor.request("initialize", json!({ "capabilities": capabilities, "trace": "compact" })).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uninitialized(files: &[(&str, &str)]) -> Editor {
        let project = Project::with(files);
        let mut command = command(&project.path(""), &["--lsp", "--stdio"]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (input, mut stdout) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut stdout).ok()?).try_for_each(|message| sender.send(message).ok())
        });
        Editor {
            project,
            server,
            input,
            output,
            heard: vec![],
            versions: HashMap::new(),
            last_id: 0,
            encodes_uris: true,
        }
    }

    pub fn uri(&self, name: &str) -> String {
        let path = self.project.path("").canonicalize().unwrap().join(name);
        if self.encodes_uris { uri::absolute(&path) } else { format!("file://{}", path.display()) }
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.to_owned(), params)).write(&mut self.input).unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.last_id += 1;
        Message::from(Request::new(self.last_id.into(), method.to_owned(), params)).write(&mut self.input).unwrap();
        loop {
            match self.output.recv_timeout(Duration::from_secs(120)).expect("the server answers") {
                Message::Response(response) => return response.response_result,
                Message::Notification(Notification { method, params })
                | Message::Request(Request { method, params, .. }) => self.heard.push((method, params)),
            }
        }
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.versions.insert(name.to_owned(), 1);
        let document = json!({ "uri": self.uri(name), "languageId": "cpp", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn change(&mut self, name: &str, text: &str) {
        let version = *self.versions.entry(name.to_owned()).and_modify(|version| *version += 1).or_default();
        let document = json!({ "uri": self.uri(name), "version": version });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
    }

    pub fn close(&mut self, name: &str) {
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    /// Once the file is up to date.
    pub fn hover(&mut self, name: &str, position: &Value) -> Value {
        self.diagnostics(name);
        let params = json!({ "textDocument": { "uri": self.uri(name) }, "position": position });
        self.request("textDocument/hover", params).unwrap()
    }

    pub fn actions(&mut self, name: &str, range: &Value, only: Value) -> Vec<Value> {
        let context = json!({ "diagnostics": [], "only": only });
        let params = json!({ "textDocument": { "uri": self.uri(name) }, "range": range, "context": context });
        self.request("textDocument/codeAction", params).unwrap().as_array().unwrap().clone()
    }

    /// What is shown for a file, once it is up to date: the server answers a request for fixes only then.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        let start = json!({ "line": 0, "character": 0 });
        let params = json!({ "textDocument": { "uri": self.uri(name) }, "range": { "start": start, "end": start } });
        self.request("textDocument/codeAction", params).unwrap();
        self.publications(name).last().map_or(Vec::new(), |last| last["diagnostics"].as_array().unwrap().clone())
    }

    pub fn rules(&mut self, name: &str) -> Vec<Value> {
        self.diagnostics(name).iter().map(|diagnostic| diagnostic["code"].clone()).collect()
    }

    pub fn publications(&self, name: &str) -> Vec<&Value> {
        let uri = self.uri(name);
        self.heard("textDocument/publishDiagnostics").filter(|params| params["uri"] == uri).collect()
    }

    pub fn heard(&self, method: &'static str) -> impl Iterator<Item = &Value> {
        self.heard.iter().filter(move |(heard, _)| heard == method).map(|(_, params)| params)
    }

    pub fn exit(&mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
