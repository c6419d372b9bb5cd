//! Which files make up a run, and which of them link with each other.

mod area;
pub mod definers;
pub mod discover;
mod interface;
pub mod link;
pub mod named;
mod neighbours;
pub mod original;
pub mod vicinity;
