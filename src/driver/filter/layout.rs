//! How comments and statements lie on the lines of a file, in every `#if` branch.

use std::ops::Range;

use crate::preprocess::{Class, Lexer};
use crate::source::line_start;

pub struct Layout<'a> {
    text: &'a str,
    bodies: &'a [Range<usize>],
    pub comments: Vec<Range<usize>>,
    tokens: Vec<Range<usize>>,
    /// Directives, and the code up to each `;`, `{` and `}`.
    statements: Vec<Range<usize>>,
}

impl<'a> Layout<'a> {
    pub fn new(text: &'a str, bodies: &'a [Range<usize>]) -> Layout<'a> {
        let mut layout = Layout { text, bodies, comments: Vec::new(), tokens: Vec::new(), statements: Vec::new() };
        let (mut in_directive, mut has_ended) = (false, true);
        for lexeme in Lexer::new(text) {
            let range = lexeme.start as usize..lexeme.end as usize;
            if lexeme.class == Class::Comment {
                layout.comments.push(range);
                continue;
            }
            let token = &text[range.clone()];
            if lexeme.starts_line {
                has_ended |= in_directive || token == "#";
                in_directive = token == "#";
            }
            match layout.statements.last_mut() {
                Some(statement) if !has_ended => statement.end = range.end,
                _ => layout.statements.push(range.clone()),
            }
            has_ended = !in_directive && matches!(token, ";" | "{" | "}");
            layout.tokens.push(range);
        }
        layout
    }

    /// The line that holds an offset, without its `\n`.
    pub fn line(&self, offset: usize) -> Range<usize> {
        let (before, after) = self.text.as_bytes().split_at(offset.min(self.text.len()));
        let start = line_start(self.text, before.len());
        start..before.len() + memchr::memchr(b'\n', after).unwrap_or(after.len())
    }

    /// What an `allow` in this comment covers.
    pub fn scope_of(&self, comment: &Range<usize>) -> Range<usize> {
        let line = self.line(comment.start);
        let earlier = self.tokens.partition_point(|token| token.start < comment.start);
        if self.tokens[..earlier].last().is_some_and(|token| token.end > line.start) {
            return self.with_whole_statements(line);
        }
        let Some(next) = self.tokens.get(earlier) else { return line.start..self.text.len() };
        let head = self.with_whole_statements(self.line(next.start));
        let starting = self.bodies[self.bodies.partition_point(|body| body.start < next.start)..].iter();
        let body_end = starting.take_while(|body| body.start < head.end).map(|body| body.end).max();
        let between = self.text[comment.end..next.start].split_inclusive('\n').skip(1);
        let stands_apart = between.into_iter().any(|line| line.ends_with('\n') && line.trim().is_empty());
        if earlier == 0 && (body_end.is_none() || stands_apart) {
            return 0..self.text.len();
        }
        let start = if body_end.is_some() { head.start.min(line.start) } else { line.start };
        start..head.end.max(body_end.unwrap_or(0))
    }

    /// A formatter may wrap a statement, and so carry its code away from the comment's line.
    fn with_whole_statements(&self, line: Range<usize>) -> Range<usize> {
        let on_line = self.statements[self.statements.partition_point(|statement| statement.end <= line.start)..]
            .iter()
            .take_while(|statement| statement.start < line.end);
        on_line.fold(line.clone(), |all, statement| all.start.min(statement.start)..all.end.max(statement.end))
    }
}
