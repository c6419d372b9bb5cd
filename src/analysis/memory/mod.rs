//! Faults in how a kernel's work-items share memory.

use super::witness::Subject;

#[derive(Debug, Default)]
pub struct Hazards {}

impl Hazards {
    pub fn merge(&mut self, _other: Hazards) {}

    pub fn examine(&mut self, _subject: &Subject) {}
}
