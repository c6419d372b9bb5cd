//! What the SYCL, dpct and CUDA APIs mean, and the devices: tables, with no analysis.

pub mod api;
pub mod devices;
