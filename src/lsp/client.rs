//! What the editor can take, and how it spells URIs.
//!
//! The protocol lets a client send values that a server does not know, so only what is needed is read.

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use rustc_hash::FxHashMap;
use serde_json::Value;

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'+');

#[derive(Clone, Copy)]
pub struct Capabilities {
    /// It takes edits that name the version which they were made for.
    pub has_versions: bool,
    pub watches_files: bool,
    pub prefers_markdown: bool,
}

impl Capabilities {
    /// From the parameters of `initialize`.
    pub fn of(params: &Value) -> Capabilities {
        let (workspace, documents) = (&params["capabilities"]["workspace"], &params["capabilities"]["textDocument"]);
        let mut formats = documents["hover"]["contentFormat"].as_array().into_iter().flatten();
        Capabilities {
            has_versions: workspace["workspaceEdit"]["documentChanges"] == true,
            watches_files: workspace["didChangeWatchedFiles"]["dynamicRegistration"] == true,
            prefers_markdown: formats
                .find(|it| *it == "markdown" || *it == "plaintext")
                .is_some_and(|it| it == "markdown"),
        }
    }
}

/// Some editors leave `[` or `é` unencoded, and know a document only by that spelling. Keyed by the valid URI.
#[derive(Default)]
pub struct Spellings(FxHashMap<String, String>);

impl Spellings {
    /// Makes the document's URI in a message from the editor valid.
    pub fn encode(&mut self, params: &mut Value) {
        if let Some(Value::String(uri)) = params.pointer_mut("/textDocument/uri")
            && uri.parse::<Uri>().is_err()
        {
            let valid = percent_encode(&Vec::from_iter(percent_decode_str(uri)), ENCODED).to_string();
            self.0.insert(valid.clone(), std::mem::replace(uri, valid));
        }
    }

    /// Spells each URI in a message to the editor as the editor did. An edit has them as keys.
    pub fn restore(&self, value: &mut Value) {
        let spelled = |text: &String| self.0.get(text).cloned();
        match value {
            _ if self.0.is_empty() => {}
            Value::String(text) => *text = spelled(text).unwrap_or_else(|| std::mem::take(text)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.restore(item)),
            Value::Object(fields) => {
                *fields =
                    std::mem::take(fields).into_iter().map(|(key, it)| (spelled(&key).unwrap_or(key), it)).collect();
                fields.values_mut().for_each(|field| self.restore(field));
            }
            _ => {}
        }
    }
}
