//! Uses of names that the project does not define.

use super::Input;

#[derive(Debug, Default)]
pub struct Names {}

impl Names {
    pub fn merge(&mut self, _other: Names) {}
}

pub fn collect(_input: &Input) -> Names {
    Names::default()
}
