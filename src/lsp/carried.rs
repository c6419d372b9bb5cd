//! What one run hands on to the next, so that an edit does not cost as much as a first look.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::driver::{Readings, Vicinity};

/// How long the runs on one document share what lies around it, as an editor watches only its workspace.
const VICINITY_LIFE: Duration = Duration::from_secs(5);
/// Readings keep each version of an edited text, so they start afresh now and then.
const RUNS_PER_READINGS: u32 = 200;

#[derive(Default)]
pub struct Carried {
    /// That of the latest document that was linted, and when it was made.
    vicinity: Option<(PathBuf, Instant, Arc<Vicinity>)>,
    readings: Arc<Readings>,
    runs: u32,
}

impl Carried {
    /// Something has changed: the text of this document, or else anything.
    pub fn note_change(&mut self, edited: Option<&Path>) {
        self.vicinity.take_if(|(own, ..)| edited != Some(own));
    }

    pub fn vicinity(&mut self, document: &Path) -> Arc<Vicinity> {
        self.vicinity.take_if(|(own, made, _)| own != document || made.elapsed() > VICINITY_LIFE);
        let (.., vicinity) = self.vicinity.get_or_insert_with(|| (document.to_owned(), Instant::now(), Arc::default()));
        Arc::clone(vicinity)
    }

    pub fn readings(&mut self) -> Arc<Readings> {
        self.runs += 1;
        if self.runs.is_multiple_of(RUNS_PER_READINGS) {
            self.readings = Arc::default();
        }
        Arc::clone(&self.readings)
    }
}
