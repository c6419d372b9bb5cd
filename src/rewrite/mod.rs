//! Edits of source text.

pub mod comments;
pub mod dpct;
pub mod repair;
mod written;
