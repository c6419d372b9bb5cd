//! Source text to tokens with origins.

mod assumptions;
mod branches;
mod condition;
mod configurations;
mod expand;
mod goals;
mod lexed;
mod lexer;
mod macros;
mod pass;
mod prelude;
mod store;
mod survey;
#[cfg(test)]
mod tests;
mod token;

pub use assumptions::Assumptions;
pub use configurations::{Configuration, Configurations, MAX_CONFIGURATIONS};
pub use store::{File, Store};
pub use survey::MarkKind;
pub use token::{Token, TokenKind};

use crate::source::{Loc, Span, Symbol};

/// One translation unit under one choice of its unknown feature macros.
#[derive(Debug, Default)]
pub struct Preprocessed {
    /// Active code with macros expanded and project headers in place; no directives or comments.
    pub tokens: Vec<Token>,
    pub trivia: Trivia,
}

/// What the active code holds besides tokens.
#[derive(Debug, Default)]
pub struct Trivia {
    pub comments: Vec<Span>,
    pub includes: Vec<Include>,
    /// Expansions and `#if` tests of the macros that the prelude defines on behalf of a library.
    pub library_macros: Vec<MacroUse>,
    /// The unknown feature macros on which each active branch, or included file, depends.
    pub switches: Vec<Switch>,
    /// The macros that the flags or the files define or undefine, in any branch but `#if 0`.
    pub macro_names: ustr::UstrSet,
}

#[derive(Clone, Copy, Debug)]
pub struct Switch {
    pub name: Symbol,
    /// Whether this configuration assumes that it is defined.
    pub is_on: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Include {
    /// The text between the quotes or angle brackets.
    pub name: String,
    pub span: Span,
    /// Whether a file of the project was read for it.
    pub found: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct MacroUse {
    pub name: Symbol,
    pub loc: Loc,
}
