//! Removes an include of dpct once no unit that has it needs it, and keeps the standard headers that came with it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Unit;
use super::mentions::{INCLUDE_GUARD, Mentions};
use super::plan::{Offer, all_of};
use super::programs::{self, Extent, Program};
use super::written::{Files, Written};
use crate::advisory::{Edit, Fix};
use crate::api::pattern::matches_any;
use crate::api::{dpct, headers};
use crate::preprocess::Include;
use crate::source::{FileId, Span, suffix};

/// The others bring in oneMKL, oneDPL or oneDNN, which the code may use directly.
const CORE: &str = "dpct/dpct.hpp dpct/atomic.hpp dpct/device.hpp dpct/math.hpp dpct/memory.hpp dpct/util.hpp";
const SYCL: &str = "sycl/sycl.hpp";

pub fn offers<'e>(
    program: &Program,
    mentions: &Mentions,
    files: &Files,
    extent: &dyn Fn() -> &'e Extent,
) -> Vec<(Span, Offer)> {
    let mut users: BTreeMap<Span, Vec<&Unit>> = BTreeMap::new();
    for &unit in &program.units {
        unit.includes.iter().filter(|it| is_core(it)).for_each(|it| users.entry(it.span).or_default().push(unit));
    }
    let offer = |(include, units): (Span, Vec<&Unit>)| {
        units.iter().all(|unit| !needs_dpct(unit, mentions, files)).then_some(())?;
        let is_header = suffix::is_header(&programs::path(include.file, files.sources));
        // Other sources do not see what a source includes.
        let review = if is_header || !matches!(extent(), Extent::Partial(_)) { extent().review() } else { Ok(None) };
        let review =
            review.map(|review| review.filter(|_| is_header || units.iter().any(|it| lacks_header(it, files))));
        let fix = |review| {
            let title = "Include the standard headers in place of dpct's".to_owned();
            Some(Offer::Fix(Arc::new(Fix { title, review, edits: edits(include, &units, mentions, files)? })))
        };
        Some((include.head(), review.map_or_else(|reason| Some(Offer::Held(reason)), fix)?))
    };
    users.into_iter().filter_map(offer).collect()
}

fn is_core(include: &Include) -> bool {
    include.file.is_none() && matches_any(CORE, &include.name)
}

fn lacks_header(unit: &Unit, files: &Files) -> bool {
    unit.includes.iter().any(|include| programs::is_lost(include, files.sources))
}

fn needs_dpct(unit: &Unit, mentions: &Mentions, files: &Files) -> bool {
    // A test of the guard is known to hold only after the file's own include.
    let is_settled_test = |place: Span, name: &str| {
        let mut own = unit.includes.iter().filter(|it| is_core(it) && it.span.file == place.file);
        let is_test = |(file, at): (std::rc::Rc<Written>, usize)| {
            matches!(file.directive(at), Some("if" | "ifdef" | "ifndef" | "elif"))
        };
        name == INCLUDE_GUARD && own.any(|it| it.span.start < place.start) && files.token(place).is_some_and(is_test)
    };
    let mut mentioned = unit.files.iter().flat_map(|&file| mentions.range(all_of(file)));
    unit.includes.iter().any(|include| dpct::is_header(&include.name) && !is_core(include))
        || mentioned.any(|(&place, name)| !is_settled_test(place, name))
}

fn edits(include: Span, units: &[&Unit], mentions: &Mentions, files: &Files) -> Option<Vec<Edit>> {
    let (file, first) = files.token(include)?;
    let all_includes = || units.iter().flat_map(|unit| &unit.includes);
    let has = |file: FileId, header: &str| {
        all_includes().any(|it| it.span.file == file && headers::provides(&it.name, header))
    };
    let mut needed = BTreeSet::new();
    for user in units.iter().flat_map(|unit| &unit.files).copied().collect::<BTreeSet<_>>() {
        // A file with its own include of dpct sees to its own needs.
        if user == include.file || !all_includes().any(|it| it.span.file == user && is_core(it)) {
            needed.extend(headers_used(&files.get(user)).filter(|it| !has(user, it) && !has(include.file, it)));
        }
    }
    let is_before = |it: &Include| it.span.file == include.file && it.span.start < include.start;
    let has_sycl = all_includes().any(|it| is_before(it) && it.name.ends_with("/sycl.hpp"));
    let lines: Vec<_> =
        (!has_sycl).then_some(SYCL).into_iter().chain(needed).map(|it| format!("#include <{it}>")).collect();
    let last = file.directive_end(first);
    let span = if lines.is_empty() { file.with_own_lines(first, last) } else { file.through(first, last) };
    let tests = mentions.range(all_of(include.file)).filter(|(place, _)| place.start > include.start);
    let renamed = tests.map(|(place, name)| Edit {
        span: Span { end: place.start + name.len() as u32, ..*place },
        text: "SYCL_LANGUAGE_VERSION".to_owned(),
    });
    Some([Edit { span, text: lines.join("\n") }].into_iter().chain(renamed).collect())
}

fn headers_used(file: &Written) -> impl Iterator<Item = &'static str> {
    let words = file.positions().filter(|&at| file.is_word(at) && file.directive(at) != Some("include"));
    let opens_std = file.positions().any(|at| file.text(at) == "namespace" && file.text(at + 1) == "std");
    words.filter_map(move |at| match (file.before(at), file.text(at)) {
        ("::", name) if file.before(at - 1) == "std" => headers::of_std(name),
        ("." | "->", _) => None,
        ("::", _) if file.is_word(at.wrapping_sub(2)) => None,
        (_, name) => {
            let is_called = file.text(at + 1) == "(";
            headers::of_global(name, is_called).or_else(|| opens_std.then(|| headers::of_std(name))?)
        }
    })
}
