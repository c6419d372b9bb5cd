//! Which files make up a run, and which of them link with each other.

mod area;
pub mod discover;
mod interface;
pub mod link;
pub mod named;
mod neighbours;
