//! The names that a build can switch between float and double, such as `real`.
//!
//! Only one branch of such an `#if` reaches the tree, so they are found in the files as written.

use rustc_hash::FxHashSet;

use crate::checks::Input;
use crate::checks::source::names::written::words;
use crate::source::{Span, Symbol};

pub struct Switches(FxHashSet<Symbol>);

impl Switches {
    pub fn of(input: &Input) -> Switches {
        let (mut floats, mut doubles) = (FxHashSet::default(), FxHashSet::default());
        for file in input.trivia.with_included(input.trivia.includes.iter().map(|include| include.span.file)) {
            let file = input.sources.file(file);
            for words in words(&file.text).collect::<Vec<_>>().windows(4) {
                if let ["typedef", ty, name, ";"] | ["using", name, "=", ty] | ["#", "define", name, ty] = *words {
                    floats.extend((ty == "float").then(|| Symbol::from(name)));
                    doubles.extend((ty == "double").then(|| Symbol::from(name)));
                }
            }
        }
        Switches(&floats & &doubles)
    }

    /// The first that this code mentions, and so can see.
    pub fn first_in(&self, input: &Input, code: Span) -> Option<Symbol> {
        if self.0.is_empty() {
            return None;
        }
        words(&input.sources.text(code)).map(Symbol::from).find(|word| self.0.contains(word))
    }
}
