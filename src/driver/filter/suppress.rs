//! Applies suppression comments to advisories, and finds those that silence nothing.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::comments::{self, Effect, Suppression};
use crate::advisory::Advisory;
use crate::checks::source::outline::{Idle, Idleness, Outline};
use crate::config::lists;
use crate::source::{FileId, Sources, Span};

/// The rule that reports [`Idle`] suppressions.
pub const UNUSED: &str = "unused-suppression";

#[derive(Default)]
pub struct Suppressions(FxHashMap<FileId, Vec<Tracked>>);

struct Tracked {
    suppression: Suppression,
    is_active: bool,
    is_used: bool,
    /// An advisory that it covers only the evidence of.
    near_miss: Option<Span>,
}

impl Suppressions {
    pub fn read(outline: &Outline, sources: &Sources) -> Suppressions {
        let mut bodies: FxHashMap<FileId, Vec<Range<usize>>> =
            outline.comments.iter().map(|comment| (comment.file, Vec::new())).collect();
        for body in &outline.bodies {
            bodies.entry(body.file).or_default().push(body.start as usize..body.end as usize);
        }
        let read = |(file, mut bodies): (FileId, Vec<Range<usize>>)| {
            bodies.sort_by_key(|body| body.start);
            let track = |suppression: Suppression| Tracked {
                is_active: outline.comments.contains(&span(file, &suppression.comment)),
                suppression,
                is_used: false,
                near_miss: None,
            };
            (file, comments::read(&sources.file(file).text, &bodies).into_iter().map(track).collect())
        };
        Suppressions(bodies.into_iter().map(read).collect())
    }

    /// These must run even when they are off, to tell whether their suppressions are needed.
    pub fn rules(&self) -> FxHashSet<&'static str> {
        let effects = self.0.values().flatten().filter_map(|tracked| tracked.suppression.effect.as_ref().ok());
        effects.flat_map(|effect| &effect.rules).map(|rule| rule.name).collect()
    }

    /// The reason of the comment that silences an advisory, if one does.
    /// Evidence does not count: an advisory may be shared by code that the comment's author never saw.
    /// One whose evidence is only more uses of the same name just loses the uses that are covered.
    pub fn silence(&mut self, advisory: &mut Advisory, sources: &Sources) -> Option<String> {
        let places = [Some(advisory.primary.span), advisory.macro_body()].into_iter().flatten();
        let claimed: Vec<Span> = places.filter(|&place| self.claims(advisory.rule, place)).collect();
        let is_silenced = !claimed.is_empty();
        if advisory.is_list(sources) {
            advisory.related.retain(|label| !self.claims(advisory.rule, label.span));
            if is_silenced && !advisory.related.is_empty() {
                // The fix was worked out for the use that is now accepted.
                (advisory.primary.span, advisory.fix) = (advisory.related.remove(0).span, None);
                return None;
            }
        }
        for label in advisory.related.iter().filter(|_| !is_silenced) {
            for tracked in self.covering(advisory.rule, label.span) {
                tracked.near_miss.get_or_insert(advisory.primary.span);
            }
        }
        let place = *claimed.first()?;
        let reason = |tracked: &mut Tracked| tracked.suppression.reason(&sources.file(place.file).text).to_owned();
        self.covering(advisory.rule, place)
            .map(reason)
            .reduce(|first, next| if first.is_empty() { next } else { first })
    }

    /// Whether any suppression covers the place. Those that do are then used.
    fn claims(&mut self, rule: &str, place: Span) -> bool {
        self.covering(rule, place).fold(false, |_, tracked| {
            tracked.is_used = true;
            true
        })
    }

    fn covering(&mut self, rule: &str, place: Span) -> impl Iterator<Item = &mut Tracked> {
        let covers = move |Effect { rules, covers }: &Effect| {
            place.start as usize <= covers.end && covers.start <= place.end as usize && lists(rules, rule)
        };
        let in_file = self.0.get_mut(&place.file).into_iter().flatten();
        in_file.filter(move |tracked| tracked.suppression.effect.as_ref().is_ok_and(covers))
    }

    /// Only in a file that `is_fully_known` does the lack of an advisory mean anything.
    pub fn idle(&self, sources: &Sources, is_fully_known: impl Fn(FileId) -> bool) -> Vec<Idle> {
        let mut idle = Vec::new();
        for (&file, in_file) in &self.0 {
            for tracked in in_file.iter().filter(|tracked| tracked.is_active && !tracked.is_used) {
                let span = span(file, &tracked.suppression.written);
                let cause = match &tracked.suppression.effect {
                    // `*-argument*` may well have been written for a check of clang-tidy.
                    _ if sources.text(span).starts_with('*') => continue,
                    Ok(effect) if !is_fully_known(file) || effect.rules.iter().all(|it| it.name == UNUSED) => continue,
                    Ok(_) => Idleness::NothingToSilence { rules: sources.text(span), elsewhere: tracked.near_miss },
                    Err(cause) => cause.clone(),
                };
                idle.push(Idle { span, cause });
            }
        }
        idle
    }
}

fn span(file: FileId, range: &Range<usize>) -> Span {
    Span { file, start: range.start as u32, end: range.end as u32 }
}
