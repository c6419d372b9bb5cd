//! Knows an advisory again after its lines have moved or been reformatted.
//!
//! Baselines store what this computes, so it must give the same in every release. It reads no message, and has its
//! own idea of white space and comments, which a change to the lexer cannot disturb.

use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::advisory::Advisory;
use crate::analysis::outline::Functions;
use crate::config::text;
use crate::source::{Sources, Span};

const LONGEST_CODE: usize = 100;
/// The characters of a statement that count, on each side of a place in it.
const REACH: usize = 200;
/// The hex digits for each of the two statements in a context.
const HALF_CONTEXT: usize = 6;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity {
    pub path: String,
    pub rule: String,
    function: String,
    code: String,
    /// Hashes of its statement and the one before. They only say which of several equals is the new one.
    context: String,
    /// The other functions that its evidence lies in. One cause is one advisory, however far it spreads.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    reaches: BTreeSet<String>,
    /// How often its evidence is the same code again.
    #[serde(default, skip_serializing_if = "is_zero")]
    repeats: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Identity {
    /// One for each advisory, with paths from `base`.
    pub fn of<'a>(
        advisories: impl IntoIterator<Item = &'a Advisory>,
        sources: &Sources,
        functions: &Functions,
        base: &Path,
    ) -> Vec<Identity> {
        let (mut latest, mut in_file) = (None, Vec::new());
        let identify = |advisory: &Advisory| {
            let (span, file) = (advisory.primary.span, sources.file(advisory.primary.span.file));
            let function = functions.around(span);
            if latest.replace(span.file) != Some(span.file) {
                in_file = significant(&file.text).collect();
            }
            let bare = |span| significant(&sources.text(span)).map(|(_, c)| c).collect::<String>();
            let evidence = advisory.related.iter().map(|label| label.span);
            let reached = evidence.clone().map(|span| functions.around(span));
            Identity {
                path: text::relative(file.path.as_deref().unwrap_or(base), base),
                rule: advisory.rule.to_owned(),
                code: code(&file.text, span),
                context: if function.is_empty() { String::new() } else { context(&in_file, span.start as usize) },
                reaches: reached.filter(|other| !other.is_empty() && *other != function).collect(),
                repeats: evidence.filter(|&other| bare(other) == bare(span)).count(),
                function,
            }
        };
        advisories.into_iter().map(identify).collect()
    }

    fn key(&self, context_digits: usize) -> [&str; 5] {
        let context = self.context.get(..context_digits).unwrap_or(&self.context);
        [&self.path, &self.rule, &self.function, &self.code, context]
    }

    fn accounts_for(&self, later: &Identity) -> bool {
        later.reaches.is_subset(&self.reaches) && later.repeats <= self.repeats
    }
}

/// For each of `later`, whether it is one of `earlier`. Each of those accounts for at most one.
pub fn recognised(earlier: &[Identity], later: &[Identity]) -> Vec<bool> {
    let mut is_known = vec![false; later.len()];
    let mut unclaimed: Vec<&Identity> = earlier.iter().collect();
    for digits in [2 * HALF_CONTEXT, HALF_CONTEXT, 0] {
        let mut by_key: FxHashMap<_, Vec<&Identity>> = FxHashMap::default();
        unclaimed.into_iter().for_each(|old| by_key.entry(old.key(digits)).or_default().push(old));
        for (new, is_known) in later.iter().zip(&mut is_known).filter(|(_, is_known)| !**is_known) {
            let Some(equals) = by_key.get_mut(&new.key(digits)) else { continue };
            let exact = equals.iter().rposition(|old| (&old.reaches, old.repeats) == (&new.reaches, new.repeats));
            let claimed = exact.or_else(|| equals.iter().rposition(|old| old.accounts_for(new)));
            *is_known = claimed.map(|at| equals.swap_remove(at)).is_some();
        }
        unclaimed = by_key.into_values().flatten().collect();
    }
    is_known
}

/// The code in `span` and the arguments that follow it, up to any block.
pub fn code(text: &str, span: Span) -> String {
    let length = (span.end - span.start) as usize;
    let (mut depth, mut has_arguments) = (0_usize, false);
    let belongs = |&(at, c): &(usize, char)| {
        let opens_arguments = at >= length && depth == 0 && c == '(' && !std::mem::replace(&mut has_arguments, true);
        let belongs = at < length || depth > 0 || opens_arguments;
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        belongs && c != '{'
    };
    significant(&text[span.start as usize..]).take_while(belongs).take(LONGEST_CODE).map(|(_, c)| c).collect()
}

fn context(file: &[(usize, char)], offset: usize) -> String {
    let (before, after) = file.split_at(file.partition_point(|&(at, _)| at < offset));
    let (before, after) = (&before[before.len().saturating_sub(REACH)..], &after[..after.len().min(REACH)]);
    let ends_statement = |(_, c): &(usize, char)| matches!(c, ';' | '{' | '}');
    let mut earlier = before.rsplit(ends_statement);
    let own = [earlier.next(), after.split(ends_statement).next()];
    let previous = [earlier.find(|statement| !statement.is_empty()), None];
    let hash = |parts: [Option<&[(usize, char)]>; 2]| {
        digest(&parts.into_iter().flatten().flatten().map(|(_, c)| c).collect::<String>(), HALF_CONTEXT)
    };
    hash(own) + &hash(previous)
}

/// The first hex digits of the text's SHA-256.
pub fn digest(text: &str, digits: usize) -> String {
    Sha256::digest(text).iter().take(digits / 2).map(|byte| format!("{byte:02x}")).collect()
}

/// The characters, with their offsets, that are not white space, comments or the `\` that continues a line.
fn significant(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut resume, mut in_string, mut is_escaped) = (0, false, false);
    text.char_indices().filter(move |&(at, c)| {
        let rest = &text[at..];
        if at >= resume && !in_string {
            let end = |close: &str| rest[2..].find(close).map_or(text.len(), |end| at + 2 + end + close.len());
            match rest.get(..2) {
                Some("//") => resume = end("\n"),
                Some("/*") => resume = end("*/"),
                _ => {}
            }
        }
        if at < resume {
            return false;
        }
        in_string = c != '\n' && in_string != (c == '"' && !is_escaped);
        is_escaped = c == '\\' && !is_escaped;
        !c.is_whitespace() && c != '\\'
    })
}
