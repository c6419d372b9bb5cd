//! Sets `advisories` in someone else's evaluation record.
//!
//! The value is spliced into the text, so every other byte stays: order, spacing, escapes and numbers.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Report, json, printable_json};

pub struct Record {
    text: String,
    /// Where the value of `advisories` stands.
    slot: Range<usize>,
    /// What stands between the opening brace and the first key.
    key_spacing: String,
}

impl Record {
    pub fn parse(mut text: String) -> Result<Record> {
        let body = text.trim_start_matches('\u{feff}');
        let object = serde_json::from_str::<&RawValue>(body).context("it is not valid JSON")?.get();
        ensure!(object.starts_with('{'), "it is not a JSON object");
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(object)?;
        let inside = &object[1..object.len() - 1];
        let key_spacing = inside[..inside.len() - inside.trim_start().len()].to_owned();
        let slot = match members.get("advisories") {
            Some(value) => range_in(&text, value.get()),
            None => {
                let end = range_in(&text, inside.trim_end()).end;
                let key = format!("{}{key_spacing}\"advisories\": ", if members.is_empty() { "" } else { "," });
                text.insert_str(end, &key);
                end + key.len()..end + key.len()
            }
        };
        Ok(Record { text, slot, key_spacing })
    }

    /// The new array follows the record's layout: on one line, or with its indent and line ending.
    pub fn with_advisories(mut self, report: &Report) -> Result<String> {
        let advisories = Value::from(json::recorded(report)?);
        let value = match self.key_spacing.rsplit_once('\n') {
            Some((before, indent)) => {
                let newline = if before.ends_with('\r') { "\r\n" } else { "\n" };
                let pretty = printable_json(&format!("{advisories:#}"));
                let lines: Vec<_> = pretty.lines().map(|line| reindent(line, indent)).collect();
                lines.join(&format!("{newline}{indent}"))
            }
            None => printable_json(&advisories.to_string()),
        };
        self.text.replace_range(self.slot, &value);
        Ok(self.text)
    }
}

fn reindent(line: &str, indent: &str) -> String {
    let code = line.trim_start();
    indent.repeat((line.len() - code.len()) / 2) + code
}

fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}
