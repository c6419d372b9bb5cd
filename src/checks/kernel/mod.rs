//! The checks of one kernel and its launch.

pub mod arithmetic;
pub mod assurance;
pub mod branching;
mod context;
pub mod convergence;
pub mod folds;
pub mod launch;
pub mod memory;
pub mod outputs;
pub mod width;
