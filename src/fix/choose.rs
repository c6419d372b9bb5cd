//! Picks the fixes of one pass: those that are allowed, and do not get in each other's way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::drafts::{Draft, Drafts};
use super::{Hidden, encoding, write};
use crate::advisory::{Advisory, Edit, Fix, Severity};
use crate::driver::Outcome;
use crate::source::Span;

pub struct Candidate {
    pub fix: Arc<Fix>,
    /// Of each advisory that offers it.
    pub places: Vec<Span>,
    rules: Vec<&'static str>,
    pub mends_error: bool,
    /// The files that it edits, as they stand.
    pub files: Vec<Draft>,
}

/// Tells a fix again after other edits have moved it.
pub type Identity = (String, String, Vec<String>);

impl Candidate {
    /// Whether it is a repair, and the advisory offers it.
    pub fn mends(&self, advisory: &Advisory) -> bool {
        let mut offers = self.places.iter().zip(&self.rules);
        self.fix.is_repair() && offers.any(|offer| offer == (&advisory.primary.span, &advisory.rule))
    }

    pub fn identity(&self, outcome: &Outcome) -> Identity {
        let place = self.places[0];
        let file = outcome.sources.file(place.file);
        let line = file.text.lines().nth(file.line(place.start) - 1).unwrap_or_default();
        let texts = self.fix.edits.iter().map(|edit| edit.text.clone()).collect();
        (file.name.clone(), line.to_owned(), texts)
    }

    pub fn refusal(&self, outcome: &Outcome, reason: &str) -> String {
        let file = outcome.sources.file(self.places[0].file);
        format!("{}:{}: not fixed, because {reason}", file.name, file.line(self.places[0].start))
    }
}

pub struct Chooser {
    named: Vec<PathBuf>,
    with_unsafe: bool,
    /// Each file as the disk held it, or why it must be left alone.
    opened: FxHashMap<PathBuf, Result<Draft, String>>,
}

impl Chooser {
    pub fn new(named: &[PathBuf], with_unsafe: bool) -> Chooser {
        let named = named.iter().filter_map(|path| path.canonicalize().ok()).collect();
        Chooser { named, with_unsafe, opened: FxHashMap::default() }
    }

    /// The fixes to make, and a message for each that cannot be made.
    pub fn choose(
        &mut self,
        outcome: &Outcome,
        drafts: &Drafts,
        harmful: &FxHashSet<Identity>,
    ) -> (Vec<Candidate>, BTreeSet<String>) {
        let (mut chosen, mut refusals) = (Vec::new(), BTreeSet::new());
        let (mut taken, hidden) = (Taken::default(), Hidden::of(outcome));
        let mut all = offers(outcome, |advisory| advisory.fix.as_ref());
        let is_harmful = |it: &Candidate| !harmful.is_empty() && harmful.contains(&it.identity(outcome));
        let failed = all.iter().filter(|(_, it)| is_harmful(it));
        let failed: FxHashSet<_> = failed.map(|(_, candidate)| Arc::as_ptr(&candidate.fix)).collect();
        let has_failed =
            |advisory: &Advisory| advisory.fix.as_ref().is_some_and(|it| failed.contains(&Arc::as_ptr(it)));
        all.extend(offers(outcome, |advisory| advisory.fallback.as_ref().filter(|_| has_failed(advisory))));
        for (advisory, mut candidate) in all {
            let is_allowed = self.with_unsafe || candidate.fix.is_safe();
            if !is_allowed || is_harmful(&candidate) {
                continue;
            }
            if hidden.holds_back(advisory.rule, &candidate.fix) {
                refusals.insert(candidate.refusal(outcome, "it must change together with suppressed code"));
                continue;
            }
            match self.files(&candidate, outcome, drafts) {
                Ok(files) if taken.take(&candidate.fix) => {
                    candidate.files = files;
                    chosen.push(candidate);
                }
                Ok(_) => {}
                Err(refusal) => drop(refusals.insert(refusal)),
            }
        }
        (chosen, refusals)
    }

    fn files(&mut self, candidate: &Candidate, outcome: &Outcome, drafts: &Drafts) -> Result<Vec<Draft>, String> {
        let mut files: Vec<Draft> = Vec::new();
        for edit in &candidate.fix.edits {
            let source = outcome.sources.file(edit.span.file);
            let left_alone = |reason: &str| {
                let is_elsewhere = candidate.places[0].file != edit.span.file;
                let others = if is_elsewhere { ", and so is the code that must change with it" } else { "" };
                format!("{} is left alone{others}: {reason}", source.name)
            };
            let path = source.path.as_ref().ok_or_else(|| left_alone("it is not a file"))?;
            if files.iter().all(|file| file.path != *path) {
                let open = || {
                    let is_named = |real: PathBuf| self.named.iter().any(|named| real.starts_with(named));
                    if !path.canonicalize().is_ok_and(is_named) {
                        return Err("it is outside the named paths".to_owned());
                    }
                    if !outcome.files.contains(&edit.span.file) {
                        return Err("it is ignored or excluded".to_owned());
                    }
                    write::open(path, &source)
                };
                let on_disk = || self.opened.entry(path.clone()).or_insert_with(open).clone();
                files.push(drafts.get(path).cloned().map_or_else(on_disk, Ok).map_err(|reason| left_alone(&reason))?);
            }
            if encoding::would_lose_bytes(&source.text, edit) {
                return Err(candidate.refusal(outcome, "it would rewrite bytes that are not UTF-8"));
            }
        }
        Ok(files)
    }
}

/// The repairs on offer, in batches that can be tried together. Their files are as they were read.
pub fn repairs(outcome: &Outcome) -> Vec<Vec<Candidate>> {
    let mut batches: Vec<(Taken, Vec<Candidate>)> = Vec::new();
    for (_, mut candidate) in
        offers(outcome, |advisory| advisory.fix.as_ref()).into_iter().filter(|(_, it)| it.fix.is_repair())
    {
        for file in candidate.fix.edits.iter().map(|edit| outcome.sources.file(edit.span.file)) {
            let (name, bytes) = (file.name.clone(), Arc::<[u8]>::from(file.text.as_bytes()));
            candidate.files.extend(file.path.clone().map(|path| Draft { path, name, original: bytes.clone(), bytes }));
        }
        let position = batches.iter_mut().position(|(taken, _)| taken.take(&candidate.fix)).unwrap_or_else(|| {
            let mut taken = Taken::default();
            taken.take(&candidate.fix);
            batches.push((taken, Vec::new()));
            batches.len() - 1
        });
        batches[position].1.push(candidate);
    }
    batches.into_iter().map(|(_, batch)| batch).collect()
}

/// Each distinct fix, with the first advisory that offers it. Repairs come first, as they move other code.
fn offers<'a>(
    outcome: &'a Outcome,
    fix: impl Fn(&'a Advisory) -> Option<&'a Arc<Fix>>,
) -> Vec<(&'a Advisory, Candidate)> {
    let mut offers: Vec<(&Advisory, Candidate)> = Vec::new();
    let mut positions = FxHashMap::default();
    for advisory in &outcome.advisories {
        let Some(fix) = fix(advisory).filter(|fix| !fix.edits.is_empty()) else { continue };
        let position = *positions.entry(Arc::as_ptr(fix)).or_insert_with(|| {
            let mends_error = advisory.severity == Severity::Error;
            offers.push((
                advisory,
                Candidate {
                    fix: Arc::clone(fix),
                    places: Vec::new(),
                    rules: Vec::new(),
                    mends_error,
                    files: Vec::new(),
                },
            ));
            offers.len() - 1
        });
        offers[position].1.places.push(advisory.primary.span);
        offers[position].1.rules.push(advisory.rule);
    }
    offers.sort_by_key(|(_, candidate)| !candidate.fix.is_repair());
    offers
}

/// The edits of the fixes chosen so far. Two fixes may ask for the very same edit.
#[derive(Default)]
struct Taken(BTreeMap<Span, String>);

impl Taken {
    fn take(&mut self, fix: &Fix) -> bool {
        let is_free = fix.edits.iter().all(|edit| self.is_free(edit));
        if is_free {
            self.0.extend(fix.edits.iter().map(|edit| (edit.span, edit.text.clone())));
        }
        is_free
    }

    fn is_free(&self, Edit { span, text }: &Edit) -> bool {
        if let Some(other) = self.0.get(span) {
            // Whole lines can go in at one place in either order.
            return other == text || (span.start == span.end && other.ends_with('\n') && text.ends_with('\n'));
        }
        let mut neighbours = self.0.range(..span).next_back().into_iter().chain(self.0.range(span..).next());
        !neighbours.any(|(other, _)| span.overlaps(*other))
    }
}
