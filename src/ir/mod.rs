//! What execution records: terms, and the traces of kernels and of host code.

pub mod address;
pub mod canon;
pub mod dump;
pub mod host;
pub mod kernel;
pub mod program;
pub mod term;
