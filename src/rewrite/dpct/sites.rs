//! Where the support functions can go: after an include of dpct, and before its first use.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Unit;
use crate::checks::Input;
use crate::rewrite::written::Files;
use crate::source::{Span, library};

/// A site after each of these includes of dpct that comes before its first use, and after the library includes that
/// follow.
pub fn of_unit(input: &Input, of_dpct: &[Span], files: &Files) -> Vec<Span> {
    let first_use = input.tokens.iter().position(|token| token.text == "dpct").unwrap_or(input.tokens.len());
    let precedes_uses = |include: Span| {
        let mut before = input.tokens.iter().take(first_use + 1);
        before.any(|token| token.loc.site.file == include.file && token.loc.site.start > include.start)
    };
    let is_library_include = |start: Span| {
        let include = input.trivia.includes.iter().find(|include| include.span.contains(start));
        include.is_some_and(|it| it.file.is_none() && is_library_header(&it.name))
    };
    let in_order = input.trivia.includes.iter().map(|include| include.span).filter(|span| of_dpct.contains(span));
    let usable = in_order.enumerate().filter(|&(position, include)| position == 0 || precedes_uses(include));
    let site = |(_, include)| {
        let (file, at) = files.token(include)?;
        let mut last = file.directive_end(at);
        while file.text(last + 1) == "#" && is_library_include(file.span(last + 1)) {
            last = file.directive_end(last + 1);
        }
        Some(file.next_line(last))
    };
    usable.filter_map(site).collect()
}

/// A site for each unit that has any, with few distinct ones. `rank` breaks ties.
pub fn choose<K: Ord>(units: &[&Unit], rank: impl Fn(Span) -> K) -> Vec<Option<Span>> {
    let mut chosen = vec![None; units.len()];
    loop {
        let mut served: FxHashMap<Span, usize> = FxHashMap::default();
        let waiting = units.iter().zip(&chosen).filter(|(_, site)| site.is_none());
        waiting.flat_map(|(unit, _)| &unit.sites).for_each(|&site| *served.entry(site).or_default() += 1);
        let Some((best, _)) = served.into_iter().min_by_key(|&(site, count)| (Reverse(count), rank(site))) else {
            return chosen;
        };
        for (_, site) in units.iter().zip(&mut chosen).filter(|(unit, _)| unit.sites.contains(&best)) {
            site.get_or_insert(best);
        }
    }
}

pub fn is_library_header(name: &str) -> bool {
    library::is_system(name) || library::named(name).is_some()
}
