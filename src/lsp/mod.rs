//! The language server: its life cycle, and the loop that takes messages and finished runs in turn.
//!
//! One run goes on at a time, off this thread. It is abandoned as soon as its inputs may have changed.

mod carried;
mod client;
mod diagnostics;
mod documents;
mod lines;
mod requests;
mod server;
#[cfg(test)]
mod tests;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

use anyhow::{Context, Result};
use lsp_server::{Connection, ErrorCode, Message, Response};
use lsp_types::notification::{Exit, Notification};
use lsp_types::request::{Initialize, Request};
use serde_json::json;

use crate::driver::{self, Options, Outcome};
use client::Capabilities;
use server::Server;

enum Event {
    Message(Message),
    Finished(Box<Outcome>),
    Disconnected,
}

/// Serves standard input and output, and tells whether the editor asked for a shutdown before it left.
/// Each run takes `options`, with one document as its path.
pub fn serve(options: Options, threads: usize) -> Result<bool> {
    let (connection, io_threads) = Connection::stdio();
    let was_shut_down = match initialize(&connection)? {
        Some(client) => run(&connection, client, options, threads)?,
        None => false,
    };
    drop(connection);
    io_threads.join()?;
    Ok(was_shut_down)
}

/// `None` if the editor leaves first.
fn initialize(connection: &Connection) -> Result<Option<Capabilities>> {
    for message in &connection.receiver {
        match message {
            Message::Request(request) if request.method == Initialize::METHOD => {
                let info = json!({ "name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION") });
                let result = json!({ "capabilities": server::capabilities(), "serverInfo": info });
                connection.sender.send(Response::new_ok(request.id, result).into())?;
                return Ok(Some(Capabilities::of(&request.params)));
            }
            Message::Request(request) => {
                let (code, reason) = (ErrorCode::ServerNotInitialized, "the server is not initialized");
                connection.sender.send(Response::new_err(request.id, code as i32, reason.to_owned()).into())?;
            }
            Message::Notification(note) if note.method == Exit::METHOD => break,
            _ => {}
        }
    }
    Ok(None)
}

fn run(connection: &Connection, client: Capabilities, options: Options, threads: usize) -> Result<bool> {
    let (events, inbox) = mpsc::channel();
    let (messages, sender) = (connection.receiver.clone(), events.clone());
    let forward = move || {
        messages.iter().map(Event::Message).chain([Event::Disconnected]).try_for_each(|event| sender.send(event).ok())
    };
    std::thread::Builder::new().spawn(forward).context("cannot start a thread")?;
    // The pool comes last, as it can do with fewer threads.
    let mut server = Server::new(connection, client, options, driver::pool(threads)?, events);
    loop {
        let event = match server.next_wake() {
            Some(due) => inbox.recv_timeout(due.saturating_duration_since(Instant::now())),
            None => inbox.recv().map_err(RecvTimeoutError::from),
        };
        match event {
            Ok(Event::Message(Message::Request(request))) => server.request(request),
            Ok(Event::Message(Message::Notification(note))) if note.method != Exit::METHOD => server.notification(note),
            Ok(Event::Message(Message::Response(_))) => {}
            Ok(Event::Finished(outcome)) => server.finish_run(*outcome),
            Err(RecvTimeoutError::Timeout) => server.wake(Instant::now()),
            _ => return Ok(server.is_shut_down),
        }
    }
}
