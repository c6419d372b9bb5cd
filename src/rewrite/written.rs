//! A file's tokens as they are written. The tree says what code means; these say which characters to change.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::preprocess::{Class, Lexer, TokenKind};
use crate::source::{FileId, SourceFile, Sources, Span};

type Lexed = FxHashMap<FileId, Rc<Written>>;

thread_local! {
    /// The files of this thread's latest unit, whose headers the next one is likely to share.
    static LATEST: RefCell<Lexed> = RefCell::default();
}

/// Lexes each file on first use.
pub struct Files<'a> {
    pub sources: &'a Sources,
    lexed: RefCell<Lexed>,
}

impl<'a> Files<'a> {
    pub fn new(sources: &'a Sources) -> Files<'a> {
        Files { sources, lexed: RefCell::default() }
    }

    pub fn get(&self, file: FileId) -> Rc<Written> {
        let lex = || {
            let (source, known) = (self.sources.file(file), LATEST.with_borrow(|latest| latest.get(&file).cloned()));
            known.filter(|it| Arc::ptr_eq(&it.source, &source)).unwrap_or_else(|| Rc::new(Written::new(file, source)))
        };
        Rc::clone(self.lexed.borrow_mut().entry(file).or_insert_with(lex))
    }

    pub fn keep_for_next_unit(&self) {
        LATEST.set(self.lexed.borrow().clone());
    }

    /// The file, and the token in it that starts where `span` does.
    pub fn token(&self, span: Span) -> Option<(Rc<Written>, usize)> {
        let file = self.get(span.file);
        let at = file.tokens.binary_search_by_key(&span.start, |token| token.span.start).ok()?;
        file.source.path.is_some().then_some((file, at))
    }
}

struct Token {
    span: Span,
    is_word: bool,
    /// The `#` of the directive that it is part of.
    directive: Option<usize>,
    /// The innermost `(` that is open before it.
    parenthesis: Option<usize>,
    /// The `#` that starts the innermost `#if` branch around it.
    branch: Option<usize>,
}

/// Without `#if 0` branches. Positions past either end have empty text.
pub struct Written {
    pub source: Arc<SourceFile>,
    tokens: Vec<Token>,
    comments: Vec<Span>,
}

impl Written {
    pub fn new(file: FileId, source: Arc<SourceFile>) -> Written {
        let mut written = Written { source: Arc::clone(&source), tokens: Vec::new(), comments: Vec::new() };
        let (mut directive, mut open) = (None, Vec::new());
        // The `#if`s that are open in a dead branch, counting its own.
        let mut dead = 0_usize;
        let mut lexemes = Lexer::new(&source.text).peekable();
        let mut line_start = 0;
        while let Some(lexeme) = lexemes.next() {
            let span = Span { file, start: lexeme.start, end: lexeme.end };
            let Class::Token(kind) = lexeme.class else {
                written.comments.push(span);
                continue;
            };
            let (at, text) = (written.tokens.len(), written.slice(span));
            if lexeme.starts_line {
                (line_start, directive) = (at, (text == "#").then_some(at));
            }
            let parenthesis = if text == ")" { open.pop() } else { open.last().copied() };
            open.extend((text == "(").then_some(at));
            written.tokens.push(Token { span, is_word: kind == TokenKind::Word, directive, parenthesis, branch: None });
            let ends_line = lexemes.peek().is_none_or(|next| next.starts_line || next.class == Class::Comment);
            let was_dead = dead > 0;
            dead = match (written.directive(at), at - line_start) {
                (Some("if"), 2) if dead == 0 && ends_line && written.text(at) == "0" => 1,
                (Some("if" | "ifdef" | "ifndef"), 1) if was_dead => dead + 1,
                (Some("else" | "elif"), 1) if dead == 1 => 0,
                (Some("endif"), 1) => dead.saturating_sub(1),
                _ => dead,
            };
            if was_dead && dead > 0 && lexemes.peek().is_none_or(|next| next.starts_line) {
                written.tokens.truncate(line_start);
                open.retain(|&position| position < line_start);
            }
        }
        written.find_branches();
        written
    }

    fn find_branches(&mut self) {
        let mut open = Vec::new();
        for at in self.positions() {
            let name = self.directive(at).filter(|_| self.tokens[at].directive == Some(at)).unwrap_or_default();
            let (ends, starts) =
                (name.starts_with("el") || name == "endif", name.starts_with("el") || name.starts_with("if"));
            open.truncate(open.len().saturating_sub(usize::from(ends)));
            self.tokens[at].branch = open.last().copied();
            open.extend(starts.then_some(at));
        }
    }

    /// The `#` of each branch around the token, innermost first.
    pub fn branches(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.tokens[at].branch, |&inner| self.tokens[inner].branch)
    }

    /// The innermost branch around the token that a build may skip: not an include guard.
    pub fn condition(&self, at: usize) -> Option<usize> {
        let is_guard = |hash: usize| {
            let next = self.directive_end(hash) + 1;
            self.text(hash + 1) == "ifndef"
                && self.directive(next) == Some("define")
                && self.text(next + 2) == self.text(hash + 2)
                && self.directive_end(next) <= next + 3
                && self.directive(self.directive_end(next) + 1) != Some("endif")
        };
        self.branches(at).find(|&hash| !is_guard(hash))
    }

    /// Whether every build that has the token at `user` has the one at `at`.
    pub fn is_there_for(&self, at: usize, user: usize) -> bool {
        self.condition(at).is_none_or(|condition| self.branches(user).any(|branch| branch == condition))
    }

    /// The position of the name in each `#define`.
    pub fn macro_definitions(&self) -> impl Iterator<Item = usize> {
        self.positions()
            .filter(|&at| self.tokens[at].directive == Some(at.wrapping_sub(2)) && self.before(at) == "define")
    }

    /// Whether the macro whose name is defined at this position takes arguments.
    pub fn has_parameters(&self, name: usize) -> bool {
        self.text(name + 1) == "(" && self.span(name).end == self.span(name + 1).start
    }

    pub fn opens_namespace(&self, name: &str) -> bool {
        let is_opened =
            |at: usize| self.text(at + 1) == ";" && (1..4).any(|it| self.text(at.wrapping_sub(it)) == "namespace");
        self.positions().any(|at| self.text(at) == name && is_opened(at))
    }

    pub fn is_in_parentheses(&self, at: usize) -> bool {
        self.tokens[at].parenthesis.is_some_and(|open| (open..at).all(|inner| self.text(inner) != "{"))
    }

    pub fn positions(&self) -> Range<usize> {
        0..self.tokens.len()
    }

    /// The positions of the names and keywords, without those in an `#include`'s path.
    pub fn words(&self) -> impl Iterator<Item = usize> {
        self.positions().filter(|&at| self.is_word(at) && self.directive(at) != Some("include"))
    }

    /// Of the tokens that start in the span.
    pub fn positions_in(&self, span: Span) -> Range<usize> {
        let first_from = |offset| self.tokens.partition_point(|token| token.span.start < offset);
        first_from(span.start)..first_from(span.end)
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.source.text[span.start as usize..span.end as usize]
    }

    pub fn text(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| self.slice(token.span))
    }

    pub fn before(&self, at: usize) -> &str {
        self.text(at.wrapping_sub(1))
    }

    pub fn is_word(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is_word)
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.source.text.contains(word) && self.positions().any(|at| self.text(at) == word)
    }

    pub fn span(&self, at: usize) -> Span {
        self.tokens[at].span
    }

    pub fn through(&self, first: usize, last: usize) -> Span {
        self.span(first).to(self.span(last))
    }

    /// All the text between two tokens.
    pub fn between(&self, open: usize, close: usize) -> Span {
        Span { start: self.span(open).end, end: self.span(close).start, ..self.span(open) }
    }

    pub fn comments_in(&self, span: Span) -> impl Iterator<Item = Span> {
        let first = self.comments.partition_point(|comment| comment.start < span.start);
        self.comments[first..].iter().copied().take_while(move |comment| comment.end <= span.end)
    }

    /// The name of the directive that holds the token.
    pub fn directive(&self, at: usize) -> Option<&str> {
        Some(self.text(self.tokens.get(at)?.directive? + 1))
    }

    /// The last token of the directive that holds this one.
    pub fn directive_end(&self, at: usize) -> usize {
        let same = self.tokens[at..].iter().take_while(|token| token.directive == self.tokens[at].directive);
        at + same.count() - 1
    }

    /// The word before the innermost open parenthesis, which may be a macro that splits at commas.
    pub fn enclosing_callee(&self, at: usize) -> Option<&str> {
        let callee = self.tokens[at].parenthesis?.checked_sub(1)?;
        self.is_word(callee).then(|| self.text(callee))
    }

    /// The items of the list that opens here, and its closing token. With `angles`, `name<` opens a list too.
    /// `None` if a directive interrupts it.
    pub fn list(&self, open: usize, angles: bool) -> Option<(Vec<Range<usize>>, usize)> {
        let (mut items, mut start, mut stack) = (Vec::new(), open + 1, vec![self.text(open)]);
        for at in open + 1..self.tokens.len() {
            if self.tokens[at].directive != self.tokens[open].directive {
                return None;
            }
            let text = self.text(at);
            match text {
                "(" | "[" | "{" => stack.push(text),
                "<" if angles && self.is_word(at - 1) && (stack.len() == 1 || stack.last() == Some(&"<")) => {
                    stack.push(text)
                }
                ">" | ">>" => {
                    let open_angles = stack.iter().rev().take_while(|bracket| **bracket == "<").count();
                    stack.truncate(stack.len() - open_angles.min(text.len()));
                }
                ")" | "]" | "}" if stack.pop() == Some("<") => return None,
                "," if stack.len() == 1 => items.push(std::mem::replace(&mut start, at + 1)..at),
                _ => {}
            }
            if stack.is_empty() {
                // In `a<b<c>>` the last item shares its last token with the list.
                let end = at + usize::from(text == ">>");
                items.extend((start < end).then_some(start..end));
                return items.iter().all(|item| !item.is_empty()).then_some((items, at));
            }
        }
        None
    }

    pub fn close(&self, open: usize) -> Option<usize> {
        Some(self.list(open, self.text(open) == "<")?.1)
    }

    /// The first `,` or `;` from here on that no bracket encloses.
    pub fn separator(&self, at: usize) -> Option<usize> {
        self.expression_end(at).filter(|&end| matches!(self.text(end), "," | ";"))
    }

    /// The first `,` or `;` from here on that no bracket encloses, or the bracket that closes around the token.
    pub fn expression_end(&self, mut at: usize) -> Option<usize> {
        loop {
            at = match self.text(at) {
                "," | ";" | ")" | "]" | "}" => return Some(at),
                "(" | "[" | "{" => self.close(at)? + 1,
                "" | "#" => return None,
                _ => at + 1,
            };
        }
    }

    /// Whether the tokens are a statement that may become several.
    pub fn is_block_statement(&self, first: usize, last: usize) -> bool {
        let is_plain = self.directive(first).is_none() && self.directive(first.wrapping_sub(1)).is_none();
        is_plain && matches!(self.before(first), ";" | "{" | "}") && self.text(last + 1) == ";"
    }

    /// The space before the token, if it is the first thing on its line.
    pub fn indentation(&self, at: usize) -> Option<&str> {
        let before = &self.source.text[..self.span(at).start as usize];
        let rest = before.trim_end_matches([' ', '\t']);
        (rest.is_empty() || rest.ends_with('\n')).then(|| &before[rest.len()..])
    }

    /// The start of the next line after the token and any comments on its line.
    pub fn next_line(&self, at: usize) -> Span {
        let (span, text) = (self.span(at), &self.source.text);
        let line_end = |from: u32| text[from as usize..].find('\n').map_or(text.len(), |at| from as usize + at + 1);
        let mut end = line_end(span.end) as u32;
        for comment in self.comments_in(Span { start: span.end, end: u32::MAX, ..span }) {
            if comment.start >= end {
                break;
            }
            end = line_end(comment.end) as u32;
        }
        Span { start: end, end, ..span }
    }

    /// What to delete with the tokens: their whole lines, if those hold nothing else.
    pub fn with_own_lines(&self, first: usize, last: usize) -> Span {
        let (span, end) = (self.through(first, last), self.next_line(last).end);
        match self.indentation(first) {
            Some(indent) if self.slice(Span { start: span.end, end, ..span }).trim().is_empty() => {
                Span { start: span.start - indent.len() as u32, end, ..span }
            }
            _ => span,
        }
    }
}
