//! Source text to tokens with origins.

mod assumptions;
mod branches;
mod condition;
mod configurations;
mod expand;
mod fall_back;
mod flags;
mod goals;
mod lexed;
mod lexer;
mod macros;
mod pairs;
mod pass;
mod prelude;
mod redundancy;
mod shelf;
mod store;
mod survey;
mod table;
#[cfg(test)]
mod tests;
mod token;

pub use assumptions::Assumptions;
pub use configurations::{Configuration, Configurations};
pub use flags::{Flags, MacroFlag, SearchPath};
pub use lexer::{Class, Lexeme, Lexer};
pub use shelf::{File, Shelf};
pub use store::Store;
pub use survey::{HeaderName, MarkKind, Survey};
pub use token::{Token, TokenKind};

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::{FileId, Loc, Span, Symbol};

/// A unit under its flags alone, whether or not it is SYCL, and the project files that it reads.
pub fn once(store: &Store, main: &Arc<File>, flags: &Flags) -> (Preprocessed, Vec<Arc<File>>) {
    let report = pass::run(store, main, flags, &Assumptions::default(), pass::Depth::Code);
    (report.output, report.files)
}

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
    /// `DPCT_COMPATIBILITY_TEMP` as the project's copy of dpct defines it, if it is used.
    pub dpct_architecture: Option<String>,
    /// The unknown feature macros on which each active branch, or included file, depends.
    pub switches: Vec<Switch>,
    /// The branches and macro expansions that differ when the code is compiled for NVIDIA's or AMD's GPUs.
    pub per_back_end: Vec<Span>,
    /// The macros that the flags or the files define or undefine, in any branch but `#if 0`.
    pub macro_names: FxHashSet<Symbol>,
}

impl Trivia {
    /// These files, and all that they include, directly or not.
    pub fn with_included(&self, files: impl IntoIterator<Item = FileId>) -> FxHashSet<FileId> {
        let mut included: FxHashMap<FileId, Vec<FileId>> = FxHashMap::default();
        self.includes.iter().for_each(|include| included.entry(include.span.file).or_default().extend(include.file));
        let (mut all, mut pending) = (FxHashSet::default(), Vec::from_iter(files));
        while let Some(file) = pending.pop() {
            all.insert(file);
            pending.extend(included.remove(&file).unwrap_or_default());
        }
        all
    }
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
    /// The file of the project that was read for it.
    pub file: Option<FileId>,
}

#[derive(Clone, Copy, Debug)]
pub struct MacroUse {
    pub name: Symbol,
    pub loc: Loc,
}
