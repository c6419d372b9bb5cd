//! Applying fixes.

pub mod cuda_source;
