//! The `html` format: one page that needs nothing else. The templates in `templates/` escape all that they are given.

mod lanes;
mod progress;
mod snippet;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use askama::Template;
use rustc_hash::FxHashMap;

use self::lanes::Picture;
use self::progress::{Progress, folder_of};
use self::snippet::Snippet;
use super::causes::{self, Lack};
use super::fixes::{Offers, caption};
use super::text::printable;
use super::{Report, kernels, summary};
use crate::advisory::{Advisory, Origin};
use crate::coverage::{Listed, Status};
use crate::limits::MOST_SHOWN_LABELS;
use crate::lints::wording;

/// How many causes of each kind "Where to start" lists.
const MOST_CAUSES: usize = 10;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    summary: String,
    failures: &'a [String],
    causes: Vec<Cause<'a>>,
    lacks: Vec<Lack>,
    progress: Progress,
    kernels: Vec<(&'static str, Vec<Kernel>)>,
    /// What the filters offer.
    rules: BTreeMap<&'static str, usize>,
    folders: BTreeSet<String>,
    origins: BTreeSet<&'static str>,
    cards: Vec<Card<'a>>,
}

struct Cause<'a> {
    first: &'a Advisory,
    place: String,
    errors: usize,
    fixable: usize,
}

struct Kernel {
    name: &'static str,
    place: String,
    launches: usize,
    instances: usize,
    reason: String,
}

/// One advisory.
struct Card<'a> {
    advisory: &'a Advisory,
    path: String,
    line: usize,
    kernel: Option<&'a str>,
    /// Its position in "Where to start".
    cause: Option<usize>,
    origin: Option<&'static str>,
    snippets: Vec<Snippet>,
    hidden_labels: usize,
    conditions: String,
    picture: Option<Picture>,
    fix: Option<String>,
}

pub fn page(report: &Report) -> Result<String> {
    let outcome = report.outcome;
    let mut causes = causes::of_errors(outcome);
    causes.truncate(MOST_CAUSES);
    let positions = causes
        .iter()
        .enumerate()
        .flat_map(|(at, errors)| errors.iter().map(move |&error| (std::ptr::from_ref(error), at)));
    let positions: FxHashMap<*const Advisory, usize> = positions.collect();
    let (mut offers, mut rules) = (Offers::of(outcome), BTreeMap::new());
    let mut cards = Vec::new();
    for advisory in &outcome.advisories {
        *rules.entry(advisory.rule).or_default() += 1;
        let (cause, fix) = (positions.get(&std::ptr::from_ref(advisory)).copied(), offers.offer(advisory));
        cards.push(Card { cause, fix: fix.map(|offer| caption(offer.fix)), ..Card::of(report, advisory) });
    }
    cards.sort_by_key(|card| Reverse(card.advisory.severity));
    let cause = |(at, errors): (usize, &Vec<_>)| {
        let mut own = cards.iter().filter(|card| card.cause == Some(at)).peekable();
        let first = *own.peek()?;
        let (place, fixable) =
            (format!("{}:{}", first.path, first.line), own.filter(|card| card.fix.is_some()).count());
        Some(Cause { first: first.advisory, place, errors: errors.len(), fixable })
    };
    let page = Page {
        summary: summary::accepted_errors(outcome) + &summary::closing_line(report),
        failures: &outcome.failures,
        causes: causes.iter().enumerate().filter_map(cause).collect(),
        lacks: causes::of_unchecked(outcome).into_iter().take(MOST_CAUSES).collect(),
        progress: Progress::of(outcome),
        kernels: Status::ALL.into_iter().rev().map(|status| (status.name(), with_status(report, status))).collect(),
        rules,
        folders: cards.iter().flat_map(|card| folders_above(&card.path)).map(str::to_owned).collect(),
        origins: cards.iter().filter_map(|card| card.origin).collect(),
        cards,
    };
    // It may be printed on a terminal, and a browser too lets some characters reorder a line.
    Ok(page.render()?.lines().map(|line| printable(line) + "\n").collect())
}

impl<'a> Card<'a> {
    fn of(report: &Report<'a>, advisory: &'a Advisory) -> Card<'a> {
        let (place, witness) = (report.place(advisory.primary.span), advisory.witness.as_ref());
        Card {
            advisory,
            path: printable(&place.path),
            line: place.start.line,
            kernel: report.kernel_of(advisory).map(|kernel| kernel.name.as_str()),
            cause: None,
            origin: advisory.origin.map(Origin::name),
            snippets: snippet::of(&report.outcome.sources, advisory),
            hidden_labels: advisory.related.len().saturating_sub(MOST_SHOWN_LABELS),
            conditions: witness.map(|witness| wording::list(witness.conditions(), "and")).unwrap_or_default(),
            picture: witness.and_then(Picture::of),
            fix: None,
        }
    }
}

fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..=end]).chain([folder_of(path)])
}

fn with_status(report: &Report, status: Status) -> Vec<Kernel> {
    let row = |kernel: &Listed| {
        let place = report.place(kernel.span);
        Kernel {
            name: kernel.name.as_str(),
            place: format!("{}:{}", place.path, place.start.line),
            launches: kernel.launches.len(),
            instances: kernel.instances,
            reason: kernels::reason(kernel),
        }
    };
    report.outcome.census.kernels.iter().filter(|kernel| kernel.status == status).map(row).collect()
}
