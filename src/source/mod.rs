//! Files and places in them.

mod files;
mod span;

pub use files::{Position, SourceFile, Sources};
pub use span::{FileId, Loc, Span};

/// An interned identifier or token text.
pub type Symbol = ustr::Ustr;
