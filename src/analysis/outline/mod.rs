//! Where functions and suppression comments stand.

use super::Input;

#[derive(Debug, Default)]
pub struct Outline {}

impl Outline {
    pub fn merge(&mut self, _other: Outline) {}

    pub fn of(_input: &Input) -> Outline {
        Outline {}
    }
}
