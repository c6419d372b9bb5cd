//! What the user and the build say about how the code is compiled.

mod database;
mod flags;

pub use database::Databases;
pub use flags::{Flags, MacroFlag, SearchPath};
