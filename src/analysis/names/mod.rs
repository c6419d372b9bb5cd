//! Uses of names that the project does not define.

use super::Input;
use crate::resolve::{Index, ScopeId};

#[derive(Debug, Default)]
pub struct Names {}

impl Names {
    pub fn merge(&mut self, _other: Names) {}
}

pub fn collect(_input: &Input, _index: &Index, _global: ScopeId) -> Names {
    Names::default()
}
