//! The tokens around a place, for the edits that must fit among them.

use crate::preprocess::{Class, Lexer};
use crate::source::{FileId, Span};

pub type Token<'t> = (&'t str, Span);

pub fn tokens(text: &str, file: FileId) -> Vec<Token<'_>> {
    let lexemes = Lexer::new(text).filter(|lexeme| lexeme.class != Class::Comment);
    lexemes.map(|it| (&text[it.start as usize..it.end as usize], Span { file, start: it.start, end: it.end })).collect()
}

/// The tokens from `start` on that stand outside all brackets, closing brackets included.
pub fn outer_tokens(text: &str, start: Span) -> impl Iterator<Item = Token<'_>> {
    let (rest, mut depth) = (&text[start.start as usize..], 0);
    Lexer::new(rest).filter(|lexeme| lexeme.class != Class::Comment).filter_map(move |lexeme| {
        let spelling = &rest[lexeme.start as usize..lexeme.end as usize];
        depth -= i32::from(matches!(spelling, ")" | "]" | "}"));
        let is_outer = depth <= 0;
        depth += i32::from(matches!(spelling, "(" | "[" | "{"));
        is_outer
            .then_some((spelling, Span { start: start.start + lexeme.start, end: start.start + lexeme.end, ..start }))
    })
}
