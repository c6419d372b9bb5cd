//! What the SYCL, dpct and CUDA APIs mean, and the devices: tables, with no analysis.

pub mod cuda;
pub mod declared;
pub mod deprecated;
pub mod devices;
pub mod diagnostics;
pub mod dpct;
pub mod headers;
pub mod host;
pub mod math;
pub mod memory;
pub mod model;
pub mod numbers;
pub mod pattern;
mod sycl;
pub mod torch;
pub mod types;

pub use sycl::*;
