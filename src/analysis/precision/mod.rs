//! Doubles in single-precision kernels.

use super::Input;
use super::kernels::Instance;
use super::names::Names;
use crate::resolve::{Index, ScopeId};

#[derive(Debug, Default)]
pub struct Precision {}

impl Precision {
    pub fn merge(&mut self, _other: Precision) {}

    pub fn of(
        _input: &Input,
        _index: &Index,
        _global: ScopeId,
        _instances: &[Instance],
        _names: &mut Names,
    ) -> Precision {
        Precision {}
    }
}
