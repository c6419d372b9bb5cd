//! The drafts as a unified diff.

use similar::TextDiff;

use super::drafts::{Draft, Drafts};
use super::encoding;
use crate::source::encoding::decode;

impl Drafts {
    /// It holds the files' own bytes, so `git apply` and `patch -p1` take it. UTF-16 is shown as UTF-8.
    pub fn diff(&self) -> Vec<u8> {
        self.files.values().flat_map(diff).collect()
    }
}

fn diff(draft: &Draft) -> Vec<u8> {
    let text = |bytes: &[u8]| match encoding::is_utf16(bytes) {
        true => one_char_a_byte(decode(bytes).as_bytes()),
        false => one_char_a_byte(bytes),
    };
    let (old, new, name) = (text(&draft.original), text(&draft.bytes), one_char_a_byte(draft.name.as_bytes()));
    // A tab ends a name that holds spaces.
    let end = if name.contains(' ') { "\t" } else { "" };
    let lines = TextDiff::from_lines(&old, &new);
    let unified = lines.unified_diff().header(&format!("a/{name}{end}"), &format!("b/{name}{end}")).to_string();
    unified.chars().map(|byte| byte as u8).collect()
}

fn one_char_a_byte(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}
