//! Where files name dpct, in code that was analysed or not.

use std::collections::BTreeMap;

use crate::api::dpct;
use crate::checks::source::names::{HelperKind, HelperUse};
use crate::rewrite::written::Written;
use crate::source::{FileId, Span};

/// The name that starts at each place: a macro, or the part after `dpct::`. A bare `dpct` has an empty one.
pub type Mentions = BTreeMap<Span, String>;

pub const INCLUDE_GUARD: &str = "__DPCT_HPP__";

pub fn name(found: &HelperUse) -> &'static str {
    let full = found.name.as_str();
    if found.kind == HelperKind::Namespace { "" } else { full.split_once("::").map_or(full, |(_, name)| name) }
}

pub fn of(file: &Written) -> impl Iterator<Item = (Span, String)> {
    file.words().filter_map(|at| {
        let word = file.text(at);
        let name = if dpct::is_library_namespace(word) {
            let parts = (at + 1..).step_by(2).take_while(|&colons| file.text(colons) == "::");
            parts.map(|colons| file.text(colons + 1)).collect::<Vec<_>>().join("::")
        } else {
            let may_be_ours = ["dpct", "DPCT", "syclcompat", "SYCLCOMPAT"].iter().any(|stem| word.contains(stem));
            let is_ours = || {
                matches!(word, INCLUDE_GUARD | "USE_DPCT_HELPER")
                    || dpct::for_macro(word).is_some()
                    || dpct::is_global_name(word)
            };
            (may_be_ours && is_ours()).then(|| word.to_owned())?
        };
        Some((file.span(at).head(), name))
    })
}

/// The keys that lie in one file, for a map by place.
pub fn all_of(file: FileId) -> std::ops::RangeInclusive<Span> {
    Span { file, start: 0, end: 0 }..=Span { file, start: u32::MAX, end: u32::MAX }
}
