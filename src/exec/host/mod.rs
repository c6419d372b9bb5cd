//! Queues, memory and lifetimes in host code.

mod calls;
mod captures;
pub mod commands;
mod containers;
mod lifetimes;
mod routines;
pub mod state;
mod statics;
mod unseen;
