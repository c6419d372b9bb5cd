//! Edits to a file's decoded text, carried over to its bytes so that all the others stay as they are.

use encoding_rs::UTF_8;

use crate::advisory::Edit;
use crate::source::encoding::{decode, encode, encoding_and_mark};

const UNDECODED: char = char::REPLACEMENT_CHARACTER;

pub fn is_utf16(bytes: &[u8]) -> bool {
    encoding_and_mark(bytes).0 != UTF_8
}

/// Whether the file is UTF-16 with errors, whose offsets cannot be traced back.
pub fn is_broken(bytes: &[u8]) -> bool {
    is_utf16(bytes) && UTF_8.decode(bytes).2
}

/// Whether the edit drops or copies a character that stands for bytes of another encoding.
pub fn would_lose_bytes(text: &str, edit: &Edit) -> bool {
    edit.text.contains(UNDECODED) || text[edit.span.start as usize..edit.span.end as usize].contains(UNDECODED)
}

/// The edit with the ending of the line that it starts in, or for an unended last line of the one before.
pub fn with_line_endings(text: &str, edit: &Edit) -> Edit {
    let start = edit.span.start as usize;
    let line_end = text[start..].find('\n').map(|at| start + at).or_else(|| text.rfind('\n'));
    let is_crlf = line_end.is_some_and(|at| text[..at].ends_with('\r'));
    let text = if is_crlf { edit.text.replace("\r\n", "\n").replace('\n', "\r\n") } else { edit.text.clone() };
    Edit { span: edit.span, text }
}

/// `edits` are in order, and apart.
pub fn apply(bytes: &[u8], edits: &[Edit]) -> Vec<u8> {
    let (encoding, mark) = encoding_and_mark(bytes);
    let mut output = bytes[..mark].to_vec();
    if encoding == UTF_8 {
        output.extend(splice(&bytes[mark..], edits));
    } else {
        let edited = splice(decode(bytes).as_bytes(), edits);
        output.extend(encode(&String::from_utf8_lossy(&edited), encoding));
    }
    output
}

/// In the text, each run of bytes that is not UTF-8 has become one replacement character.
fn splice(bytes: &[u8], edits: &[Edit]) -> Vec<u8> {
    let mut starts = vec![(0, 0)];
    for chunk in bytes.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()) {
        let ((in_text, in_bytes), valid) = (starts[starts.len() - 1], chunk.valid().len());
        starts.push((in_text + valid + UNDECODED.len_utf8(), in_bytes + valid + chunk.invalid().len()));
    }
    let position = |offset: u32| {
        let (in_text, in_bytes) = starts[starts.partition_point(|(in_text, _)| *in_text <= offset as usize) - 1];
        in_bytes + (offset as usize - in_text)
    };
    let (mut output, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for edit in edits {
        output.extend(&bytes[copied..position(edit.span.start)]);
        output.extend(edit.text.as_bytes());
        copied = position(edit.span.end);
    }
    output.extend(&bytes[copied..]);
    output
}
