//! The names that a build can switch between float and double, such as `real`.
//!
//! Only one branch of such an `#if` reaches the tree, so they are found in the files as written.

use rustc_hash::FxHashSet;

use crate::checks::Input;
use crate::checks::source::names::written::words;
use crate::source::{Span, Symbol};

pub struct Switches(FxHashSet<Symbol>);

/// The names that one file gives to float or to double in any branch, each with whether it is double.
struct Aliases(Vec<(Symbol, bool)>);

impl Aliases {
    fn in_text(text: &str) -> Aliases {
        let alias = |words: &[&str]| match *words {
            ["typedef", ty, name, ";"] | ["using", name, "=", ty] | ["#", "define", name, ty] => {
                matches!(ty, "float" | "double").then(|| (Symbol::from(name), ty == "double"))
            }
            _ => None,
        };
        Aliases(Vec::from_iter(words(text)).windows(4).filter_map(alias).collect())
    }
}

impl Switches {
    pub fn of(input: &Input) -> Switches {
        let (mut floats, mut doubles) = (FxHashSet::default(), FxHashSet::default());
        for file in input.trivia.with_included(input.trivia.includes.iter().map(|include| include.span.file)) {
            let file = input.sources.file(file);
            let Aliases(aliases) = file.derived.get_or_init(|| Aliases::in_text(&file.text));
            for &(name, is_double) in aliases {
                if is_double { &mut doubles } else { &mut floats }.insert(name);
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
