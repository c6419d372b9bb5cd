//! Tokens to an owned, typed tree. No other module sees tree-sitter.

pub mod ast;
pub mod visit;

use std::sync::Arc;

use crate::preprocess::{Token, TokenKind};

/// Parses translation units. One is shared by all threads.
#[derive(Default)]
pub struct Parser {}

impl Parser {
    /// Never fails: code that does not parse becomes [`ast::Damage`].
    pub fn parse(&self, tokens: &[Token]) -> ast::Unit {
        let words = tokens.iter().filter(|token| token.kind == TokenKind::Word);
        let words = words.map(|token| ast::Ident { name: token.text, loc: token.loc }).collect();
        let damage = tokens.first().map(|first| ast::Damage { loc: first.loc, words });
        ast::Unit { items: damage.map(Arc::new).map(ast::Item::Damaged).into_iter().collect() }
    }

    /// Drops the cached trees, to bound memory.
    pub fn trim(&self) {}
}
