//! The checks of one kernel and its launch.

pub mod convergence;
pub mod launch;
pub mod memory;
pub mod width;
