//! One file as tokens and directives, whatever the macros: the form that units share.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::lexer::{Class, Lexer};
use super::macros::{self, Macro};
use super::survey::HeaderName;
use super::{Token, TokenKind};
use crate::source::{FileId, Loc, Span, Symbol};

/// A token on its way through macro expansion.
#[derive(Clone, Copy, Debug)]
pub struct PpToken {
    pub token: Token,
    /// Space precedes it, which `#` keeps.
    pub spaced: bool,
    /// It names a macro that was met inside its own expansion, and never expands.
    pub painted: bool,
}

impl PpToken {
    pub fn new(kind: TokenKind, text: &str, loc: Loc) -> PpToken {
        PpToken { token: Token { kind, text: Symbol::from(text), loc }, spaced: false, painted: false }
    }

    pub fn text(&self) -> &'static str {
        self.token.text.as_str()
    }

    pub fn is_word(&self) -> bool {
        self.token.kind == TokenKind::Word
    }
}

#[derive(Clone, Copy, Debug)]
struct StoredToken {
    text: Symbol,
    start: u32,
    end: u32,
    kind: TokenKind,
    spaced: bool,
}

impl StoredToken {
    fn in_file(self, file: FileId) -> Token {
        Token { kind: self.kind, text: self.text, loc: Loc::plain(Span { file, start: self.start, end: self.end }) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Expression,
    Defined,
    Undefined,
    Else,
}

#[derive(Debug)]
pub enum DirectiveKind {
    If(Test),
    /// A later branch of the same `#if`.
    Else(Test),
    Endif,
    Define(Arc<Macro>),
    Undef(Symbol),
    Include,
    Pragma,
    Error,
    Ignored,
}

#[derive(Debug)]
pub struct Directive {
    pub kind: DirectiveKind,
    /// Its tokens, from the `#` on.
    pub tokens: Range<usize>,
    pub span: Span,
    /// For a branch, the directive that ends it; past the last one if none does.
    pub next: usize,
    /// What an `#include` names, unless a macro does.
    pub header: Option<HeaderName>,
}

#[derive(Debug)]
pub struct Lexed {
    pub whole: Span,
    tokens: Vec<StoredToken>,
    pub directives: Vec<Directive>,
    comments: Vec<Span>,
    /// The macros that it defines or undefines, in any branch but `#if 0`.
    pub controlled: FxHashSet<Symbol>,
    /// What is left open at the end of the file, and where it starts.
    pub unclosed: Option<(&'static str, Span)>,
}

impl Lexed {
    pub fn new(file: FileId, text: &str) -> Lexed {
        let mut lexed = Lexed {
            whole: Span { file, start: 0, end: text.len() as u32 },
            tokens: Vec::with_capacity(text.len() / 5),
            directives: Vec::new(),
            comments: Vec::new(),
            controlled: FxHashSet::default(),
            unclosed: None,
        };
        lexed.read(text);
        lexed.pair_branches();
        lexed.note_controlled_macros();
        lexed
    }

    fn read(&mut self, text: &str) {
        let (file, mut directive_start) = (self.whole.file, None);
        for lexeme in Lexer::new(text) {
            let (start, end) = (lexeme.start, lexeme.end);
            match lexeme.class {
                Class::Comment => self.comments.push(Span { file, start, end }),
                Class::Unclosed => {
                    self.unclosed = Some(("a comment or raw string", Span { file, start, end: start + 1 }))
                }
                Class::Token(kind) => {
                    let text = Symbol::from(&lexeme.text(text));
                    if lexeme.starts_line {
                        self.end_directive(directive_start);
                        directive_start = (text == "#").then_some(self.tokens.len());
                    }
                    self.tokens.push(StoredToken { text, start, end, kind, spaced: lexeme.spaced });
                }
            }
        }
        self.end_directive(directive_start);
    }

    pub fn token_count(&self) -> usize {
        self.tokens.len()
    }

    pub fn token(&self, index: usize) -> PpToken {
        let stored = self.tokens[index];
        PpToken { token: stored.in_file(self.whole.file), spaced: stored.spaced, painted: false }
    }

    /// Adds the tokens of a range to `output`, up to the first word that is not `plain`. Returns how many.
    pub fn copy_while(&self, range: Range<usize>, plain: impl Fn(Symbol) -> bool, output: &mut Vec<Token>) -> usize {
        let tokens = self.tokens.get(range).unwrap_or_default();
        let count = tokens.iter().take_while(|token| token.kind != TokenKind::Word || plain(token.text)).count();
        output.extend(tokens[..count].iter().map(|token| token.in_file(self.whole.file)));
        count
    }

    /// What follows a directive's name.
    pub fn operands(&self, directive: &Directive) -> Vec<PpToken> {
        directive.tokens.clone().skip(2).map(|index| self.token(index)).collect()
    }

    pub fn comments(&self, range: Range<u32>) -> &[Span] {
        let first = self.comments.partition_point(|comment| comment.start < range.start);
        &self.comments[first..self.comments.partition_point(|comment| comment.start < range.end).max(first)]
    }

    /// Where a directive starts; past the last one, the end of the file.
    pub fn offset(&self, directive: usize) -> u32 {
        self.directives.get(directive).map_or(self.whole.end, |directive| directive.span.start)
    }

    /// The directives that open a branch of one `#if`, from `first` on.
    pub fn branches(&self, first: usize) -> impl Iterator<Item = usize> {
        let is_branch =
            |index: &usize| matches!(self.directives.get(*index), Some(Directive { kind: DirectiveKind::Else(_), .. }));
        std::iter::successors(Some(first), move |index| Some(self.directives[*index].next).filter(is_branch))
    }

    /// The `#endif` after this branch and the later ones.
    pub fn end_of_group(&self, branch: usize) -> usize {
        self.directives[self.branches(branch).last().unwrap_or(branch)].next
    }

    /// The macros that these directives define or undefine.
    pub fn macros_set_by(&self, directives: Range<usize>) -> impl Iterator<Item = Symbol> {
        self.directives[directives].iter().filter_map(Directive::macro_set)
    }

    fn end_directive(&mut self, start: Option<usize>) {
        let Some(start) = start else { return };
        let tokens = start..self.tokens.len();
        let span = self.token(start).token.loc.site.to(self.token(tokens.end - 1).token.loc.site);
        let mut directive = Directive { kind: DirectiveKind::Ignored, tokens, span, next: usize::MAX, header: None };
        directive.kind = match self.tokens.get(start + 1).map_or("", |name| name.text.as_str()) {
            "if" => DirectiveKind::If(Test::Expression),
            "ifdef" => DirectiveKind::If(Test::Defined),
            "ifndef" => DirectiveKind::If(Test::Undefined),
            "elif" => DirectiveKind::Else(Test::Expression),
            "elifdef" => DirectiveKind::Else(Test::Defined),
            "elifndef" => DirectiveKind::Else(Test::Undefined),
            "else" => DirectiveKind::Else(Test::Else),
            "endif" => DirectiveKind::Endif,
            "define" => Macro::parse(&self.operands(&directive))
                .map_or(DirectiveKind::Ignored, |definition| DirectiveKind::Define(Arc::new(definition))),
            "undef" => {
                self.tokens.get(start + 2).map_or(DirectiveKind::Ignored, |name| DirectiveKind::Undef(name.text))
            }
            "include" | "include_next" | "import" => DirectiveKind::Include,
            "pragma" => DirectiveKind::Pragma,
            "error" => DirectiveKind::Error,
            _ => DirectiveKind::Ignored,
        };
        if matches!(directive.kind, DirectiveKind::Include) {
            directive.header = HeaderName::parse(&macros::spell(&self.operands(&directive)));
        }
        self.directives.push(directive);
    }

    fn pair_branches(&mut self) {
        let mut open: Vec<usize> = Vec::new();
        for index in 0..self.directives.len() {
            if matches!(self.directives[index].kind, DirectiveKind::Else(_) | DirectiveKind::Endif) {
                match open.pop() {
                    Some(previous) => self.directives[previous].next = index,
                    None => self.directives[index].kind = DirectiveKind::Ignored,
                }
            }
            if matches!(self.directives[index].kind, DirectiveKind::If(_) | DirectiveKind::Else(_)) {
                open.push(index);
            }
        }
        for index in open {
            self.directives[index].next = self.directives.len();
            self.unclosed.get_or_insert(("an `#if`", self.directives[index].span));
        }
    }

    fn note_controlled_macros(&mut self) {
        let mut index = 0;
        while let Some(directive) = self.directives.get(index) {
            self.controlled.extend(directive.macro_set());
            let is_dead = matches!(directive.kind, DirectiveKind::If(Test::Expression))
                && matches!(&self.tokens[directive.tokens.clone()], [_, _, only] if only.text == "0");
            index = if is_dead { directive.next } else { index + 1 };
        }
    }
}

impl Directive {
    fn macro_set(&self) -> Option<Symbol> {
        match &self.kind {
            DirectiveKind::Define(definition) => Some(definition.name),
            DirectiveKind::Undef(name) => Some(*name),
            _ => None,
        }
    }
}
