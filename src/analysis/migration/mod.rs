//! How each use of dpct can be written in standard SYCL.

use super::Input;
use super::names::Names;
use crate::resolve::{Index, ScopeId};

#[derive(Debug, Default)]
pub struct Migration {}

impl Migration {
    pub fn merge(&mut self, _other: Migration) {}

    pub fn of(_input: &Input, _index: &Index, _global: ScopeId, _names: &Names) -> Migration {
        Migration {}
    }
}
