//! Removes an include of dpct once no unit that has it needs it, and keeps the standard headers that came with it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Unit;
use super::mentions::{INCLUDE_GUARD, Mentions, all_of};
use super::plan::{Offer, Planner};
use super::programs::{self, Extent};
use super::sites::is_library_header;
use crate::advisory::{Edit, Fix};
use crate::api::dpct;
use crate::api::headers::{self, Platform};
use crate::api::pattern::matches_any;
use crate::preprocess::Include;
use crate::rewrite::written::{Files, Written};
use crate::source::{FileId, Span, suffix};

/// dpct's headers whose include can go. Its others bring in oneMKL, oneDPL or oneDNN, which the code may use directly.
const CORE: &str = "dpct/dpct.hpp dpct/atomic.hpp dpct/device.hpp dpct/math.hpp dpct/memory.hpp dpct/util.hpp";
const TITLE: &str = "Include the standard headers in place of dpct's";
const PLATFORM_MACROS: [&str; 6] = ["_WIN32", "_WIN64", "WIN32", "_MSC_VER", "__linux__", "__unix__"];
const SYCL: &str = "sycl/sycl.hpp";

pub fn offers<'e>(planner: &Planner, extent: &dyn Fn() -> &'e Extent) -> Vec<(Span, Offer)> {
    let (mentions, files) = (planner.mentions, planner.files);
    let mut users: BTreeMap<Span, Vec<&Unit>> = BTreeMap::new();
    for &unit in &planner.program.units {
        unit.includes.iter().filter(|it| is_core(it)).for_each(|it| users.entry(it.span).or_default().push(unit));
    }
    let mut known: FxHashMap<FileId, Needs> = FxHashMap::default();
    let offer = |(include, units): (Span, Vec<&Unit>)| {
        let needs: BTreeSet<Span> = units.iter().flat_map(|unit| needs_of_dpct(unit, mentions, files)).collect();
        if !needs.is_empty() {
            // The other uses have advisories of their own.
            let unseen = needs.into_iter().filter_map(|place| Some((place, planner.why_unseen(place)?)));
            let (place, reason) = unseen.min_by_key(|(place, _)| files.sources.order(*place))?;
            return Some((
                include.head(),
                Offer::Held(format!("{} still needs it: {reason}", planner.place_name(place))),
            ));
        }
        let fix = |review| {
            let read: BTreeSet<FileId> = units.iter().flat_map(|unit| &unit.files).copied().collect();
            read.iter().for_each(|&file| _ = known.entry(file).or_insert_with(|| Needs::of(&files.get(file))));
            let users: Vec<_> = read.into_iter().map(|file| (file, &known[&file])).collect();
            let (title, edits) = (TITLE.to_owned(), edits(include, &users, mentions, files)?);
            Some(Offer::Fix(Arc::new(Fix::new(title, review, edits))))
        };
        // Other sources do not see what a source includes.
        let is_header = suffix::is_header(&programs::path(include.file, files.sources));
        let review = review(&units, files, is_header.then(extent));
        Some((include.head(), review.map_or_else(|reason| Some(Offer::Held(reason)), fix)?))
    };
    users.into_iter().filter_map(offer).collect()
}

/// What to check once the include has gone, or why it must stay. `extent` is given for an include in a header.
fn review(units: &[&Unit], files: &Files, extent: Option<&Extent>) -> Result<Option<String>, String> {
    match extent {
        Some(Extent::Whole { includer: Some(path) }) => Ok(Some(format!(
            "{} was not linted, and may lean on the standard headers that dpct brought in",
            programs::short_name(path)
        ))),
        Some(extent) => extent.review(),
        _ if units.iter().any(|unit| lacks_header(unit, files)) => {
            Ok(Some("a header that was not found may need dpct, or the standard headers that it brought in".to_owned()))
        }
        _ => Ok(None),
    }
}

fn is_core(include: &Include) -> bool {
    include.file.is_none() && matches_any(CORE, &include.name)
}

fn lacks_header(unit: &Unit, files: &Files) -> bool {
    unit.includes.iter().any(|include| programs::is_lost(include, files.sources))
}

/// The places that keep dpct in the unit.
fn needs_of_dpct(unit: &Unit, mentions: &Mentions, files: &Files) -> Vec<Span> {
    // A test of the guard is known to hold only after the file's own include.
    let is_settled_test = |place: Span, name: &str| {
        let mut own = unit.includes.iter().filter(|it| is_core(it) && it.span.file == place.file);
        let is_test = |(file, at): (std::rc::Rc<Written>, usize)| {
            matches!(file.directive(at), Some("if" | "ifdef" | "ifndef" | "elif"))
        };
        name == INCLUDE_GUARD && own.any(|it| it.span.start < place.start) && files.token(place).is_some_and(is_test)
    };
    let mentioned = unit.files.iter().flat_map(|&file| mentions.range(all_of(file)));
    let mentioned = mentioned.filter(|(place, name)| !is_settled_test(**place, name)).map(|(place, _)| *place);
    let others = unit.includes.iter().filter(|include| dpct::is_header(&include.name) && !is_core(include));
    others.map(|include| include.span.head()).chain(mentioned).collect()
}

/// The name of the header, for the `#` of an include.
fn included(file: &Written, hash: usize) -> &str {
    let operand = (file.directive_end(hash) > hash + 1).then(|| file.through(hash + 2, file.directive_end(hash)));
    operand.map_or("", |span| file.slice(span).trim_matches(['<', '>', '"']))
}

/// The file's includes, each by the position of its `#`.
fn includes_of(file: &Written) -> Vec<(usize, &str)> {
    let hashes = file.positions().filter(|&at| file.text(at) == "#" && file.directive(at) == Some("include"));
    hashes.map(|hash| (hash, included(file, hash))).collect()
}

/// What one file needs of the headers around it. Many units share a file, so this is worked out once.
struct Needs {
    /// The standard headers whose names it uses, and that it does not include before that.
    lacked: BTreeSet<&'static str>,
    includes_dpct: bool,
    is_portable: bool,
}

impl Needs {
    fn of(file: &Written) -> Needs {
        let own = includes_of(file);
        let is_lacked = |&(at, header): &(usize, &str)| {
            !own.iter().any(|&(hash, name)| hash < at && headers::provides(name, header) && file.is_there_for(hash, at))
        };
        Needs {
            lacked: headers_used(file).filter(is_lacked).map(|(_, header)| header).collect(),
            includes_dpct: own.iter().any(|(hash, name)| matches_any(CORE, name) && file.condition(*hash).is_none()),
            is_portable: PLATFORM_MACROS.iter().any(|name| file.mentions(name)),
        }
    }
}

/// The headers that the `users` got through this include of dpct, and would otherwise lack.
fn lost_headers(include: Span, users: &[(FileId, &Needs)], files: &Files) -> Option<BTreeSet<&'static str>> {
    let (file, first) = files.token(include)?;
    let beside = includes_of(&file);
    // The project's next header may already need it.

    let next_own =
        beside.iter().find(|(hash, name)| *hash > first && !is_library_header(name)).map_or(usize::MAX, |it| it.0);
    let is_beside = |header: &str| {
        let mut earlier = beside.iter().filter(|(hash, _)| *hash < next_own);
        earlier.any(|&(hash, name)| headers::provides(name, header) && file.is_there_for(hash, first))
    };
    let mut lost = BTreeSet::new();
    for &(user, needs) in users {
        if user == include.file {
            lost.extend(&needs.lacked);
        } else if !needs.includes_dpct {
            // A file with its own include of dpct sees to its own needs.
            lost.extend(needs.lacked.iter().filter(|header| !is_beside(header)));
        }
    }
    Some(lost)
}

fn edits(include: Span, users: &[(FileId, &Needs)], mentions: &Mentions, files: &Files) -> Option<Vec<Edit>> {
    let (file, first) = files.token(include)?;
    let is_sycl =
        |&(hash, name): &(usize, &str)| hash < first && name.ends_with("/sycl.hpp") && file.is_there_for(hash, first);
    let has_sycl = includes_of(&file).iter().any(is_sycl);
    let is_portable = users.iter().any(|(_, needs)| needs.is_portable);
    let line = |header: &str| match headers::platform(header) {
        Platform::Windows => {
            format!("#ifdef _WIN32\n#ifndef NOMINMAX\n#define NOMINMAX\n#endif\n#include <{header}>\n#endif")
        }
        Platform::Posix if is_portable => format!("#ifndef _WIN32\n#include <{header}>\n#endif"),
        _ => format!("#include <{header}>"),
    };
    let lines: Vec<_> =
        (!has_sycl).then_some(SYCL).into_iter().chain(lost_headers(include, users, files)?).map(line).collect();
    let last = file.directive_end(first);
    let span = if lines.is_empty() { file.with_own_lines(first, last) } else { file.through(first, last) };
    let tests = mentions.range(all_of(include.file)).filter(|(place, _)| place.start > include.start);
    let renamed = tests.map(|(place, name)| Edit {
        span: Span { end: place.start + name.len() as u32, ..*place },
        text: "SYCL_LANGUAGE_VERSION".to_owned(),
    });
    Some([Edit { span, text: lines.join("\n") }].into_iter().chain(renamed).collect())
}

/// The header of each library name in the file, with the name's position.
fn headers_used(file: &Written) -> impl Iterator<Item = (usize, &'static str)> {
    let opens_std = file.opens_namespace("std");
    let header = move |at: usize| match (file.before(at), file.text(at)) {
        ("::", name) if file.before(at - 1) == "std" => headers::of_std(name),
        ("." | "->", _) => None,
        ("::", _) if file.is_word(at.wrapping_sub(2)) && file.before(at - 1) != "return" => None,
        (before, name) => {
            // A function is called, or passed on.
            let is_passed = matches!(before, "=" | "," | "(" | "&") && matches!(file.text(at + 1), ";" | "," | ")");
            let is_function = file.text(at + 1) == "(" || is_passed && headers::is_passed_around(name);
            headers::of_global(name, is_function).or_else(|| opens_std.then(|| headers::of_std(name))?)
        }
    };
    file.words().filter_map(move |at| Some((at, header(at)?)))
}
