//! The calls in a file's text, each with the function or macro that holds it. Nothing is preprocessed,
//! as a migration keeps macros and `#if` branches where they were.

use crate::limits::MOST_COMPARED_TOKENS;
use crate::preprocess::{Class, Lexer, TokenKind};
use crate::source::Symbol;

pub struct Call {
    pub name: Symbol,
    /// Where its name starts.
    pub offset: u32,
    /// The unqualified name of the outermost function around it, or of its macro.
    pub owner: Option<Symbol>,
    /// The names and operators in its arguments, without what a migration adds or respells.
    pub gist: Vec<Symbol>,
}

#[derive(Clone, Copy)]
struct Word<'t> {
    text: &'t str,
    offset: u32,
    kind: TokenKind,
    starts_line: bool,
}

/// Each call of a name that `wanted` accepts, and each mention of one in a macro, in order.
pub fn find(text: &str, wanted: impl Fn(&str) -> bool) -> Vec<Call> {
    let word = |lexeme: crate::preprocess::Lexeme| {
        let Class::Token(kind) = lexeme.class else { return None };
        let text = &text[lexeme.start as usize..lexeme.end as usize];
        Some(Word { text, offset: lexeme.start, kind, starts_line: lexeme.starts_line })
    };
    let words: Vec<Word> = Lexer::new(text).filter_map(word).collect();
    let (mut calls, mut outline) = (Vec::new(), Outline::default());
    let mut directive: Option<&[Word]> = None;
    for (at, word) in words.iter().enumerate() {
        if word.starts_line {
            directive = (word.text == "#").then(|| &words[at..]);
        }
        let owner = match directive {
            Some([_, Word { text: "define", .. }, name, ..]) => Some(name.text),
            Some(_) => continue,
            None => outline.step(word, at.checked_sub(1).map(|previous| &words[previous])),
        };
        let is_called = words.get(at + 1).is_some_and(|next| next.text == "(");
        let is_member = at > 0 && matches!(words[at - 1].text, "." | "->");
        if word.kind == TokenKind::Word && (is_called || directive.is_some()) && !is_member && wanted(word.text) {
            let gist = if is_called { gist(&words[at + 1..]) } else { Vec::new() };
            calls.push(Call { name: word.text.into(), offset: word.offset, owner: owner.map(Symbol::from), gist });
        }
    }
    calls
}

fn gist(from_parenthesis: &[Word]) -> Vec<Symbol> {
    let (mut gist, mut depth) = (Vec::new(), 0);
    for pair in from_parenthesis.windows(2).take(MOST_COMPARED_TOKENS) {
        depth += i32::from(pair[0].text == "(") - i32::from(pair[0].text == ")");
        let is_name = pair[0].kind == TokenKind::Word && !matches!(pair[1].text, "(" | "::");
        match pair[0].text {
            _ if depth == 0 => break,
            "float" | "double" | "static_cast" => {}
            text if is_name || pair[0].kind == TokenKind::Number || matches!(text, "+" | "-" | "*" | "/") => {
                gist.push(text.into())
            }
            _ => {}
        }
    }
    gist
}

/// Follows the braces of a file, to know which function they are in.
#[derive(Default)]
struct Outline<'t> {
    /// The name before the first parameter list of the present declaration.
    name: Option<&'t str>,
    parentheses: u32,
    /// How many braces are open inside that function.
    depth: u32,
}

impl<'t> Outline<'t> {
    /// Gives the function around `word`.
    fn step(&mut self, word: &Word<'t>, previous: Option<&Word<'t>>) -> Option<&'t str> {
        match (word.text, self.depth) {
            ("{", _) if self.name.is_some() => self.depth += 1,
            ("}", 2..) => self.depth -= 1,
            ("}", _) | (";", 0) => *self = Outline::default(),
            ("operator", 0) => self.name = self.name.or(Some(word.text)),
            ("struct" | "class" | "namespace", 0) if self.parentheses == 0 => self.name = None,
            ("(", 0) => {
                let name = previous.filter(|name| self.parentheses == 0 && name.kind == TokenKind::Word);
                self.name = self.name.or(name.map(|name| name.text).filter(|name| !is_specifier(name)));
                self.parentheses += 1;
            }
            (")", 0) => self.parentheses = self.parentheses.saturating_sub(1),
            _ => {}
        }
        self.name.filter(|_| self.depth > 0)
    }
}

fn is_specifier(name: &str) -> bool {
    name.starts_with("__") && name.ends_with("__")
        || name.starts_with("reqd_")
        || matches!(name, "alignas" | "decltype" | "sizeof")
}
