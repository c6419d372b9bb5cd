//! Files and places in them.

pub mod case;
mod derived;
pub mod encoding;
mod files;
pub mod git;
pub mod library;
pub mod nearby;
pub mod path;
mod span;
pub mod suffix;
mod symbol;
pub mod walk;

pub use derived::Derived;
pub use files::{Position, SourceFile, Sources, Unsaved, line_start, read_text};
pub use span::{FileId, Loc, Span};
pub use symbol::Symbol;
pub(crate) use symbol::symbol;
