//! The language server: its life cycle, and the loop that takes messages and finished runs in turn.
//!
//! One run goes on at a time, off this thread. A result whose inputs changed meanwhile is never shown.

mod diagnostics;
mod documents;
mod lines;
mod requests;
mod server;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

use anyhow::{Result, bail};
use lsp_server::{Connection, Message};
use lsp_types::InitializeParams;
use lsp_types::notification::{Exit, Notification};
use rayon::ThreadPool;
use serde_json::json;

use crate::driver::{Options, Outcome};
use server::Server;

enum Event {
    Message(Message),
    Finished(Box<Outcome>),
    Disconnected,
}

/// Serves standard input and output. Each run takes `options`, with one document as its path.
pub fn serve(options: Options, pool: ThreadPool) -> Result<()> {
    let (connection, io_threads) = Connection::stdio();
    let (id, params) = connection.initialize_start()?;
    let params: InitializeParams = serde_json::from_value(params)?;
    let info = json!({ "name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(id, json!({ "capabilities": server::capabilities(), "serverInfo": info }))?;

    let (events, inbox) = mpsc::channel();
    let (messages, forward) = (connection.receiver.clone(), events.clone());
    std::thread::spawn(move || {
        messages.iter().map(Event::Message).chain([Event::Disconnected]).try_for_each(|event| forward.send(event).ok())
    });
    let mut server = Server::new(&connection, &params.capabilities, options, pool, events);
    loop {
        let event = match server.next_run() {
            Some(due) => inbox.recv_timeout(due.saturating_duration_since(Instant::now())),
            None => inbox.recv().map_err(RecvTimeoutError::from),
        };
        match event {
            Ok(Event::Message(Message::Request(request))) => server.request(request),
            Ok(Event::Message(Message::Notification(note))) if note.method != Exit::METHOD => server.notification(note),
            Ok(Event::Message(Message::Response(_))) => {}
            Ok(Event::Finished(outcome)) => server.finish_run(*outcome),
            Err(RecvTimeoutError::Timeout) => server.start_run(),
            _ => break,
        }
    }
    let was_shut_down = server.is_shut_down;
    drop(server);
    drop(connection);
    io_threads.join()?;
    if !was_shut_down {
        bail!("the editor left without a shutdown request");
    }
    Ok(())
}
