//! Tokens to an owned, typed tree. No other module sees tree-sitter.

pub mod ast;
pub mod visit;
