//! The checks that read the tree, and run nothing.

pub mod names;
pub mod outline;
pub mod precision;
