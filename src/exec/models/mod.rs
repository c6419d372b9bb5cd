//! What the names of libraries mean in a kernel and around its launch.

mod atomics;
mod declared;
mod devices;
mod functions;
mod groups;
mod math;
mod numbers;
pub mod objects;
