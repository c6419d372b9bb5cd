//! Tokens, as the preprocessor hands them to the parser.

use crate::source::{Loc, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    /// An identifier or a keyword.
    Word,
    Number,
    Char,
    /// A string literal, with its prefix and quotes.
    String,
    /// The longest C++ punctuator: `>>` is one token, and CUDA's `<<<` is `<<` then `<`.
    Punct,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub kind: TokenKind,
    pub text: Symbol,
    pub loc: Loc,
}
