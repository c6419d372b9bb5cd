//! Orders and folds advisories, so that hundreds of one kind do not bury the one that matters.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::advisory::{Advisory, Severity};

/// A rule with more advisories is folded, and a report with more is summed up.
pub const MANY: usize = 10;

pub struct Entry<'a> {
    pub first: &'a Advisory,
    /// The others that say the same.
    pub repeats: Vec<&'a Advisory>,
    /// One line must do for it.
    pub is_brief: bool,
}

/// From the least severe to the most. Within a severity the folded rules come first, and the rest keep their order.
pub fn entries(advisories: &[Advisory]) -> Vec<Entry<'_>> {
    let mut counts: BTreeMap<(&str, Severity), usize> = BTreeMap::new();
    advisories.iter().for_each(|advisory| *counts.entry((advisory.rule, advisory.severity)).or_default() += 1);
    let crowd = |advisory: &Advisory| {
        let count = counts[&(advisory.rule, advisory.severity)];
        // The evidence of an error is its own, however alike the words.
        let may_fold = count > MANY && (advisory.severity < Severity::Error || advisory.related.is_empty());
        may_fold.then_some((Reverse(count), advisory.rule))
    };
    let (mut entries, mut positions) = (Vec::<Entry>::new(), BTreeMap::new());
    for advisory in advisories {
        let words = (advisory.rule, advisory.severity, &advisory.message, &advisory.help);
        let position = crowd(advisory).map(|_| *positions.entry(words).or_insert(entries.len()));
        match position.and_then(|position| entries.get_mut(position)) {
            Some(entry) => entry.repeats.push(advisory),
            None => entries.push(Entry { first: advisory, repeats: Vec::new(), is_brief: false }),
        }
    }
    let kind = |entry: &Entry| (entry.first.severity, crowd(entry.first).is_none(), crowd(entry.first));
    entries.sort_by_key(|entry| (kind(entry), Reverse(entry.repeats.len())));
    for same in entries.chunk_by_mut(|a, b| kind(a) == kind(b)) {
        let may_cut = |entry: &&mut Entry| entry.first.severity < Severity::Error && crowd(entry.first).is_some();
        same.iter_mut().filter(may_cut).skip(MANY).for_each(|entry| entry.is_brief = true);
    }
    entries
}
