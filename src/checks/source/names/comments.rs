//! SYCLomatic's `DPCT1nnn:N:` comments.

use rustc_hash::FxHashMap;

use crate::checks::Input;
use crate::source::Span;

const ID_LENGTH: usize = "DPCT1nnn".len();

pub fn find(input: &Input) -> FxHashMap<Span, u16> {
    let mut found = FxHashMap::default();
    let finder = memchr::memmem::Finder::new("DPCT1");
    for comments in input.trivia.comments.chunk_by(|a, b| a.file == b.file) {
        let file = input.sources.file(comments[0].file);
        for comment in comments {
            let text = &file.text[comment.start as usize..comment.end as usize];
            for at in finder.find_iter(text.as_bytes()) {
                let Some(id) = id_at(text, at) else { continue };
                let start = comment.start + at as u32;
                found.insert(Span { file: comment.file, start, end: start + ID_LENGTH as u32 }, id);
            }
        }
    }
    found
}

/// The tool starts a line with the id and a counter; a person's mention of an id lacks one or the other.
fn id_at(comment: &str, at: usize) -> Option<u16> {
    let before = comment[..at].trim_end_matches([' ', '\t', '/', '*', '!']);
    let (id, rest) = comment[at..].split_at_checked(ID_LENGTH)?;
    let counter = rest.strip_prefix(':')?;
    let after = counter.trim_start_matches(|c: char| c.is_ascii_digit());
    let has_counter = after.len() < counter.len() && after.starts_with(':');
    let starts_line = before.is_empty() || before.ends_with(['\n', '\r']);
    (starts_line && has_counter).then(|| id["DPCT".len()..].parse().ok())?
}
