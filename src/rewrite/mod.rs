//! Edits of source text.

pub mod comments;
pub mod dpct;
pub mod repair;
pub mod tokens;
pub mod wait;
pub mod widen;
pub mod width;
mod written;
