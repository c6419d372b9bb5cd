//! Knows an advisory again after its lines have moved or been reformatted.
//!
//! Baselines store what this computes, so it must give the same in every release. It reads no message, and has its
//! own idea of white space and comments, which a change to the lexer cannot disturb. Evidence that only explains takes
//! no part: it differs with the launch that a run happens to see first.

use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::advisory::Advisory;
use crate::checks::source::outline::Functions;
use crate::source::path::relative;
use crate::source::{Sources, Span};

const LONGEST_CODE: usize = 100;
/// The characters of a statement that count, on each side of a place in it.
const REACH: usize = 200;
/// The hex digits for each of the two statements in a context.
const HALF_CONTEXT: usize = 6;
/// These list every launch that lacks the width, and each is a fault of its own.
const LISTING_USERS: [&str; 2] = ["assumed-sub-group-size", "sub-group-launch-mismatch"];

/// What a baseline keeps of one place.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    pub path: String,
    pub rule: String,
    function: String,
    code: String,
    /// Hashes of its statement and the one before, which say which of several equals is the new one.
    context: String,
    /// Another function that the fault spreads to.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    reaches: String,
}

/// One place of an advisory. It stands at its primary place, and wherever its evidence is the same code again.
pub struct Identity {
    /// The advisory's position in its list.
    pub advisory: usize,
    pub span: Span,
    pub entry: Entry,
}

impl Identity {
    /// In path order, with paths from `base`.
    pub fn of<'a>(
        advisories: impl IntoIterator<Item = &'a Advisory>,
        sources: &Sources,
        functions: &Functions,
        base: &Path,
    ) -> Vec<Identity> {
        let bare = |span| significant(&sources.text(span)).map(|(_, c)| c).collect::<String>();
        let mut spans = Vec::new();
        for (at, advisory) in advisories.into_iter().enumerate() {
            let (primary, evidence) = (advisory.primary.span, advisory.related.iter().map(|label| label.span));
            let (own, written) = (functions.around(primary), bare(primary));
            let users = advisory.related.iter().filter(|it| LISTING_USERS.contains(&advisory.rule) && !it.gives_number);
            let mut reached: BTreeSet<_> = users.map(|it| functions.around(it.span)).filter(|it| *it != own).collect();
            reached.insert(String::new());
            spans.extend(reached.into_iter().map(|reaches| (at, advisory.rule, primary, reaches)));
            let repeats = evidence.filter(|&span| bare(span) == written);
            spans.extend(repeats.map(|span| (at, advisory.rule, span, String::new())));
        }
        spans.sort_by_cached_key(|&(_, _, span, _)| sources.order(span));
        let (mut latest, mut in_file) = (None, Vec::new());
        let identify = |(advisory, rule, span, reaches): (usize, &str, Span, String)| {
            let (file, function) = (sources.file(span.file), functions.around(span));
            if latest.replace(span.file) != Some(span.file) {
                in_file = significant(&file.text).collect();
            }
            let entry = Entry {
                path: relative(file.path.as_deref().unwrap_or(base), base),
                rule: rule.to_owned(),
                code: code(&file.text, span),
                context: if function.is_empty() { String::new() } else { context(&in_file, span.start as usize) },
                function,
                reaches,
            };
            Identity { advisory, span, entry }
        };
        spans.into_iter().map(identify).collect()
    }
}

/// How two entries may differ and still be one place, from the best match to the worst.
#[derive(Clone, Copy, PartialEq)]
enum Allowance {
    Nothing,
    PreviousStatement,
    Statement,
    /// Another release underlines more or less of an unchanged statement.
    Extent,
    /// Another release joins two advisories, so that a function is reached from the other's place.
    Joined,
    /// The file was renamed.
    Path,
}

impl Entry {
    fn key(&self, allowance: Allowance) -> Option<[&str; 6]> {
        let (path, code, context) = (&*self.path, &*self.code, &*self.context);
        let (path, code, context) = match allowance {
            Allowance::Nothing => (path, code, context),
            Allowance::PreviousStatement => (path, code, context.get(..HALF_CONTEXT)?),
            Allowance::Statement => (path, code, ""),
            Allowance::Extent if context.is_empty() => return None,
            Allowance::Extent => (path, "", context),
            Allowance::Joined => {
                let function = if self.reaches.is_empty() { &self.function } else { &self.reaches };
                return Some([path, &self.rule, function, "", "", ""]);
            }
            Allowance::Path => ("", code, context),
        };
        Some([path, &self.rule, &self.function, code, context, &self.reaches])
    }
}

/// Those of `later` that are none of `earlier`, each of which accounts for at most one. Paths start at `base`.
pub fn unrecognised(earlier: &[Entry], later: Vec<Identity>, base: &Path) -> Vec<Identity> {
    paired(earlier, later, base).1
}

/// The places in `earlier` that are none of `later`.
pub fn gone<'e>(earlier: &'e [Entry], later: Vec<Identity>, base: &Path) -> impl Iterator<Item = &'e Entry> + use<'e> {
    let entries = earlier.iter().zip(paired(earlier, later, base).0);
    entries.filter(|(entry, is_claimed)| !is_claimed && entry.reaches.is_empty()).map(|(entry, _)| entry)
}

/// Whether each of `earlier` is one of `later`, and the rest of those.
fn paired(earlier: &[Entry], mut later: Vec<Identity>, base: &Path) -> (Vec<bool>, Vec<Identity>) {
    use Allowance::{Extent, Joined, Nothing, PreviousStatement, Statement};
    let mut is_claimed = vec![false; earlier.len()];
    for allowance in [Nothing, PreviousStatement, Statement, Extent, Joined, Allowance::Path] {
        if later.is_empty() {
            break;
        }
        let mut by_key: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (at, old) in earlier.iter().enumerate().filter(|&(at, _)| !is_claimed[at]) {
            let is_copy = allowance == Allowance::Path && base.join(&old.path).exists();
            if let Some(key) = old.key(allowance).filter(|_| !is_copy) {
                by_key.entry(key).or_default().push(at);
            }
        }
        let may_match = |new: &Entry| allowance != Joined || !new.reaches.is_empty();
        let keys = later.iter().map(|new| new.entry.key(allowance).filter(|_| may_match(&new.entry)));
        let claims: Vec<_> = keys.map(|key| by_key.get_mut(&key?)?.pop()).collect();
        claims.iter().flatten().for_each(|&at| is_claimed[at] = true);
        later = later.into_iter().zip(claims).filter(|(_, claim)| claim.is_none()).map(|(new, _)| new).collect();
    }
    (is_claimed, later)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::FileId;

    fn entry(function: &str, reaches: &str) -> Entry {
        let [path, rule, code, context] = ["a.cpp", LISTING_USERS[0], function, ""].map(str::to_owned);
        Entry { path, rule, function: function.to_owned(), code, context, reaches: reaches.to_owned() }
    }

    #[test]
    fn advisories_that_a_release_joins_stay_known_and_a_new_user_does_not() {
        let earlier = [entry("first", ""), entry("second", ""), entry("second", "launch")];
        let span = Span { file: FileId(0), start: 0, end: 0 };
        let later = ["", "second", "launch", "another"].map(|reaches| Identity {
            advisory: 0,
            span,
            entry: entry("first", reaches),
        });
        let new = unrecognised(&earlier, later.into(), Path::new("."));
        assert_eq!(new.iter().map(|place| &place.entry.reaches).collect::<Vec<_>>(), ["another"]);
    }
}
