//! What suppressed and baselined advisories keep from changing.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::advisory::{Edit, Fix};
use crate::driver::Outcome;
use crate::source::{FileId, Span};

#[derive(Default)]
pub struct Hidden<'a> {
    fixes: FxHashSet<&'a Fix>,
    places: FxHashMap<(&'a str, FileId), Vec<Span>>,
}

impl<'a> Hidden<'a> {
    pub fn of(outcome: &'a Outcome) -> Hidden<'a> {
        let mut hidden = Hidden::default();
        for advisory in &outcome.hidden {
            hidden.fixes.extend(advisory.fix.as_deref());
            let place = advisory.primary.span;
            hidden.places.entry((advisory.rule, place.file)).or_default().push(place);
        }
        hidden
    }

    pub fn holds_back(&self, rule: &'a str, fix: &Fix) -> bool {
        let rewrites_hidden = |edit: &Edit| {
            let mut places = self.places.get(&(rule, edit.span.file)).into_iter().flatten();
            places.any(|place| place.start < edit.span.end && edit.span.start < place.end)
        };
        (!self.fixes.is_empty() && self.fixes.contains(fix)) || fix.edits.iter().any(rewrites_hidden)
    }
}
