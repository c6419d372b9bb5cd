//! Edits of source text.

pub mod dpct;
