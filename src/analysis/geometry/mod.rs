//! Faults in a launch's ranges.

use super::witness::Subject;

#[derive(Debug, Default)]
pub struct Shapes {}

impl Shapes {
    pub fn merge(&mut self, _other: Shapes) {}

    pub fn examine(&mut self, _subject: &Subject) {}
}
