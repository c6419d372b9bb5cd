//! Files and places in them.

mod files;
pub mod library;
pub mod nearby;
mod span;
pub mod suffix;
pub mod walk;

pub use files::{MAX_FILE_BYTES, Position, SourceFile, Sources, Unsaved, read_text};
pub use span::{FileId, Loc, Span};

/// An interned identifier or token text.
pub type Symbol = ustr::Ustr;
