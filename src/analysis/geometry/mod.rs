//! Faults in a launch's ranges.

use super::witness::Subject;

/// What a launch says of its ranges.
#[derive(Debug, Default)]
pub struct Layout {}

impl Layout {
    pub fn note(&mut self, _: super::term::Query, _: crate::source::Loc) {}
}

#[derive(Debug, Default)]
pub struct Shapes {}

impl Shapes {
    pub fn merge(&mut self, _other: Shapes) {}

    pub fn examine(&mut self, _subject: &Subject) {}
}
