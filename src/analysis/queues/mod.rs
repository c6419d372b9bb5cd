//! Faults in the order of commands and host code, and in where memory lives.

use super::term::Terms;
use super::trace::Kernel;

#[derive(Debug, Default)]
pub struct Queues {}

impl Queues {
    pub fn merge(&mut self, _other: Queues) {}

    pub fn examine(&mut self, _terms: &Terms, _kernels: &[Kernel], _host: &Host) {}
}

/// What the interpreter records of the host code under one root.
#[derive(Debug, Default)]
pub struct Host {}
