//! Fixes as the formats and the editor show them: each one's edits once, however many advisories share it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::advisory::{Advisory, Fix};
use crate::driver::Outcome;
use crate::fix::Hidden;

pub struct Offer<'a> {
    pub fix: &'a Arc<Fix>,
    /// From 1, in the order in which fixes are met. Equal fixes have the same.
    pub id: usize,
    pub is_first: bool,
}

pub struct Offers<'a> {
    hidden: Hidden<'a>,
    by_value: FxHashMap<&'a Fix, usize>,
    /// Spares reading a large fix again for each advisory that shares it.
    by_address: FxHashMap<*const Fix, Option<usize>>,
}

impl<'a> Offers<'a> {
    pub fn of(outcome: &'a Outcome) -> Offers<'a> {
        Offers { hidden: Hidden::of(outcome), by_value: FxHashMap::default(), by_address: FxHashMap::default() }
    }

    /// As with `--fix`, there is none if it would change suppressed code.
    pub fn offer(&mut self, advisory: &'a Advisory) -> Option<Offer<'a>> {
        let (fix, next) = (advisory.fix.as_ref()?, self.by_value.len() + 1);
        let id = (*self.by_address.entry(Arc::as_ptr(fix)).or_insert_with(|| {
            (!self.hidden.holds_back(advisory.rule, fix)).then(|| *self.by_value.entry(fix).or_insert(next))
        }))?;
        Some(Offer { fix, id, is_first: id == next })
    }
}

pub fn applicability(fix: &Fix) -> &'static str {
    if fix.is_safe() { "safe" } else { "unsafe" }
}

/// The title and any note, and for an unsafe fix what to check.
pub fn caption(fix: &Fix) -> String {
    let note = fix.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
    let review = fix.review.as_ref().map(|review| format!(" (unsafe: {review})")).unwrap_or_default();
    format!("{}{note}{review}", fix.title)
}
