//! Macro definitions, and the `#` and `##` operators.

use rustc_hash::FxHashMap;

use super::TokenKind;
use super::lexed::PpToken;
use super::lexer::{Class, Lexer};
use crate::source::{Loc, Span, Symbol};

#[derive(Debug)]
pub struct Macro {
    pub name: Symbol,
    /// Where its name is written.
    pub span: Span,
    /// `None` for an object-like macro.
    pub parameters: Option<Parameters>,
    pub body: Vec<PpToken>,
}

#[derive(Debug, Default)]
pub struct Parameters {
    /// Each with its position.
    pub names: FxHashMap<Symbol, usize>,
    /// The last name takes all remaining arguments.
    pub variadic: bool,
}

impl Macro {
    /// Reads what follows `#define`.
    pub fn parse(operands: &[PpToken]) -> Option<Macro> {
        let (name, rest) = operands.split_first().filter(|(name, _)| name.is_word())?;
        let (parameters, body) = match rest {
            [open, rest @ ..] if open.text() == "(" && !open.spaced => {
                let close = rest.iter().position(|token| token.text() == ")")?;
                (Some(Parameters::parse(&rest[..close])?), &rest[close + 1..])
            }
            _ => (None, rest),
        };
        Some(Macro { name: name.token.text, span: name.token.loc.site, parameters, body: body.to_vec() })
    }

    pub fn parameter(&self, token: &PpToken) -> Option<usize> {
        self.parameters.as_ref().filter(|_| token.is_word())?.names.get(&token.token.text).copied()
    }

    /// The index of the parameter that takes the remaining arguments.
    pub fn variadic_parameter(&self) -> Option<usize> {
        self.parameters.as_ref().filter(|parameters| parameters.variadic).map(|parameters| parameters.names.len() - 1)
    }
}

impl Parameters {
    fn parse(tokens: &[PpToken]) -> Option<Parameters> {
        let mut names: Vec<_> = tokens.iter().filter(|token| token.is_word()).map(|token| token.token.text).collect();
        let variadic = tokens.last().is_some_and(|last| last.text() == "...");
        if variadic && !matches!(tokens, [.., name, _] if name.is_word()) {
            names.push(Symbol::from("__VA_ARGS__"));
        }
        let positions: FxHashMap<Symbol, usize> = names.iter().copied().zip(0..).collect();
        (positions.len() == names.len()).then_some(Parameters { names: positions, variadic })
    }
}

/// The tokens as text, spaced as they were written.
pub fn spell(tokens: &[PpToken]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.spaced && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.text());
    }
    text
}

pub fn string_literal(text: &str, loc: Loc) -> PpToken {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    PpToken::new(TokenKind::String, &format!("\"{escaped}\""), loc)
}

/// `left ## right`, if they form one token.
pub fn paste(left: &PpToken, right: &PpToken, loc: Loc) -> Option<PpToken> {
    let text = format!("{}{}", left.text(), right.text());
    let lexeme = Lexer::new(&text).next().filter(|lexeme| lexeme.end as usize == text.len())?;
    let Class::Token(kind) = lexeme.class else { return None };
    Some(PpToken { spaced: left.spaced, ..PpToken::new(kind, &text, loc) })
}

/// The index of the `)` that closes the `(` at the start of `tokens`.
pub fn closing_parenthesis(tokens: &[PpToken]) -> Option<usize> {
    tokens.first().filter(|first| first.text() == "(")?;
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += i32::from(token.text() == "(") - i32::from(token.text() == ")");
        depth == 0
    })
}
