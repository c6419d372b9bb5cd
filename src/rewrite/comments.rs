//! Deletes SYCLomatic's comments.

use super::written::{Files, Written};
use crate::advisory::Edit;
use crate::source::{Sources, Span};

/// A comment, and the code that it speaks of.
pub struct Comment {
    pub deletion: Edit,
    /// The next statement, or the head of one that has a block.
    pub subject: Span,
    /// `subject`, and on to the next barrier of its block. A comment on a barrier stands above all of its line.
    pub through_barrier: Span,
}

pub struct Comments<'a>(Files<'a>);

impl<'a> Comments<'a> {
    pub fn new(sources: &'a Sources) -> Comments<'a> {
        Comments(Files::new(sources))
    }

    /// The block comment that opens with this id and holds no other. One that a user has added to in front, or that
    /// continues a macro, is left alone.
    pub fn around(&self, id: Span) -> Option<Comment> {
        let file = self.0.get(id.file);
        let next = file.positions_in(Span { end: u32::MAX, ..id }).next()?;
        let gap = Span { start: next.checked_sub(1).map_or(0, |at| file.span(at).end), ..file.span(next) };
        let whole = file.comments_in(gap).find(|comment| comment.contains(id))?;
        let (head, rest) = file.slice(whole).split_at((id.start - whole.start) as usize);
        let is_alone = head.trim_end() == "/*" && rest.matches("DPCT1").count() == 1;
        (is_alone && !rest.lines().any(|line| line.ends_with('\\'))).then_some(())?;
        let text = &file.source.text;
        let before = text[..whole.start as usize].trim_end_matches([' ', '\t']);
        let after = text[whole.end as usize..].trim_start_matches([' ', '\t', '\r']);
        let (start, end) = (before.len() as u32, (text.len() - after.len()) as u32);
        let deletion = match (before.is_empty() || before.ends_with('\n'), after.starts_with('\n')) {
            (true, true) => Edit { span: Span { start, end: end + 1, ..id }, text: String::new() },
            (true, false) => Edit { span: Span { end, ..whole }, text: String::new() },
            (false, true) => Edit { span: Span { start, ..whole }, text: String::new() },
            (false, false) => Edit { span: Span { start, end, ..id }, text: " ".to_owned() },
        };
        let last = statement_end(&file, next)?;
        let mut rest = (next..file.positions().end).take_while(|&at| !matches!(file.text(at), "{" | "}"));
        let barrier = rest.find(|&at| matches!(file.text(at), "barrier" | "group_barrier"));
        let through_barrier = file.through(next, barrier.unwrap_or(last).max(last));
        Some(Comment { deletion, subject: file.through(next, last), through_barrier })
    }
}

fn statement_end(file: &Written, mut at: usize) -> Option<usize> {
    loop {
        at = match file.text(at) {
            ";" | "{" | "}" => return Some(at),
            "(" | "[" => file.close(at)? + 1,
            "" => return None,
            _ => at + 1,
        };
    }
}
