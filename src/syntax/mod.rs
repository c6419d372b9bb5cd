//! Tokens to an owned, typed tree. No other module sees tree-sitter.
//!
//! C++ cannot be parsed without knowing which names are types and templates, and the headers that
//! say so are mostly absent. So `scan` cuts the tokens into declarations and statements, and settles
//! each ambiguity from the names declared so far and the shape of the code. `grammar` has tree-sitter
//! parse the unambiguous outline of each expression and declarator, and `lower` builds the tree from
//! that outline and the original tokens.

pub mod ast;
mod brackets;
mod cache;
mod code;
mod grammar;
mod kind;
mod lower;
mod names;
mod scan;
#[cfg(test)]
mod tests;
mod unit;
pub mod visit;

use crate::preprocess::Token;

/// Parses translation units. One is shared by all threads, so that they share the headers' trees.
#[derive(Default)]
pub struct Parser {
    cache: cache::Cache,
    keeps_tables: bool,
}

impl Parser {
    /// One that also reads long lists of literals, whose values no check needs.
    pub fn with_tables() -> Parser {
        Parser { keeps_tables: true, ..Parser::default() }
    }

    /// Never fails: code that does not parse becomes [`ast::Damage`]. The deepest code that is
    /// accepted needs a stack of 64 MB.
    pub fn parse(&self, tokens: &[Token]) -> ast::Unit {
        unit::parse(tokens, &self.cache, self.keeps_tables)
    }
}
