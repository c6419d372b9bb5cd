//! An editor that opens a file, and then types in it.

use std::io::BufReader;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use sycl_lint::report::uri;

/// The seconds from an edit to its diagnostics, with the server's pause for more typing.
pub fn edit(server: &mut Command, file: &Path) -> Result<f64> {
    let mut server = server.arg("--lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, output) = server.stdin.take().zip(server.stdout.take()).context("the server has no pipes")?;
    let mut output = BufReader::new(output);
    let (uri, text) = (uri::absolute(file), std::fs::read_to_string(file)?);
    let capabilities = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    Message::from(Request::new(1.into(), "initialize".into(), json!({ "capabilities": capabilities })))
        .write(&mut input)?;
    let mut notify =
        |method: &str, params: Value| Message::from(Notification::new(method.into(), params)).write(&mut input);
    let mut await_diagnostics = |version: u32| loop {
        match Message::read(&mut output)?.context("the server ended")? {
            Message::Notification(it) if it.params["version"] == version => return anyhow::Ok(()),
            _ => {}
        }
    };
    notify("initialized", json!({}))?;
    let document = json!({ "uri": uri, "languageId": "cpp", "version": 1, "text": text });
    notify("textDocument/didOpen", json!({ "textDocument": document }))?;
    await_diagnostics(1)?;
    let (start, changes) = (Instant::now(), json!([{ "text": format!("\n{text}") }]));
    notify(
        "textDocument/didChange",
        json!({ "textDocument": { "uri": uri, "version": 2 }, "contentChanges": changes }),
    )?;
    await_diagnostics(2)?;
    let seconds = start.elapsed().as_secs_f64();
    server.kill()?;
    server.wait()?;
    Ok(seconds)
}
