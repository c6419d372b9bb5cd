//! Queues, memory and lifetimes in host code.

mod accessors;
mod allocations;
mod calls;
mod captures;
pub mod commands;
mod containers;
mod copies;
mod kernels;
mod lifetimes;
mod memory;
mod queues;
mod routines;
pub mod state;
mod statics;
mod unseen;
