//! Fixes as the formats and the editor show them: each one's edits once, however many advisories share it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::advisory::{Edit, Fix};
use crate::source::SourceFile;

/// Numbers fixes from 1, in the order in which they are met. Equal fixes get the same number.
#[derive(Default)]
pub struct FixNumbers<'a> {
    by_value: FxHashMap<&'a Fix, usize>,
    /// Spares hashing a large fix again for each advisory that shares it.
    by_address: FxHashMap<*const Fix, usize>,
}

impl<'a> FixNumbers<'a> {
    /// The fix's number, and whether it is met for the first time.
    pub fn number(&mut self, fix: &'a Arc<Fix>) -> (usize, bool) {
        let next = self.by_value.len() + 1;
        let number =
            *self.by_address.entry(Arc::as_ptr(fix)).or_insert_with(|| *self.by_value.entry(fix).or_insert(next));
        (number, number == next)
    }
}

pub fn applicability(fix: &Fix) -> &'static str {
    if fix.review.is_none() { "safe" } else { "unsafe" }
}

/// The edit's text, with the line endings of its file.
pub fn inserted(edit: &Edit, file: &SourceFile) -> String {
    let is_crlf = || file.text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    if edit.text.contains('\n') && is_crlf() { edit.text.replace('\n', "\r\n") } else { edit.text.clone() }
}

/// The title, and for an unsafe fix what to check.
pub fn caption(fix: &Fix) -> String {
    match &fix.review {
        None => fix.title.clone(),
        Some(review) => format!("{} (unsafe: {review})", fix.title),
    }
}
