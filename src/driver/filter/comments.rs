//! Reads the suppression comments of one file, and works out the code that each covers.

use std::ops::Range;

use globset::Glob;
use rustc_hash::FxHashMap;

use super::layout::Layout;
use crate::checks::source::outline::{CLANG_TIDY_MARK, Idleness, OUR_MARK};
use crate::config::names::{Choice, nearest};
use crate::lints::{RULES, Rule};

/// What may stand before a rule's name in a `NOLINT`.
const PREFIX: &str = "sycl-lint-";

/// One name in a comment's list. Offsets are in the file.
pub struct Suppression {
    pub comment: Range<usize>,
    pub written: Range<usize>,
    pub effect: Result<Effect, Idleness>,
}

impl Suppression {
    /// What its comment says after the list of names. `text` is the file's.
    pub fn reason<'t>(&self, text: &'t str) -> &'t str {
        let rest = text[self.written.end..self.comment.end].split_once(')').map_or("", |(_, rest)| rest);
        let line = rest.lines().next().unwrap_or_default().trim_end().trim_end_matches("*/");
        line.trim_start_matches([':', '-', ' ', '\t']).trim()
    }
}

pub struct Effect {
    pub rules: Vec<&'static Rule>,
    pub covers: Range<usize>,
}

/// `bodies` are the file's functions and lambdas, ascending.
pub fn read(text: &str, bodies: &[Range<usize>]) -> Vec<Suppression> {
    let layout = Layout::new(text, bodies);
    let mut reader = Reader { text, layout: &layout, found: Vec::new(), begun: FxHashMap::default() };
    for comment in &layout.comments {
        let marks = |mark| text[comment.clone()].match_indices(mark).map(|(at, _)| comment.start + at);
        marks(OUR_MARK).for_each(|at| reader.ours(comment, at));
        marks(CLANG_TIDY_MARK).for_each(|at| reader.clang_tidy(comment, at));
    }
    for (comment, names) in std::mem::take(&mut reader.begun).into_values().flatten() {
        reader.add_globs(&comment, &names, Err(Idleness::NeverEnded));
    }
    reader.found
}

type Names = Vec<Range<usize>>;

struct Reader<'a> {
    text: &'a str,
    layout: &'a Layout<'a>,
    found: Vec<Suppression>,
    /// The open `NOLINTBEGIN`s by their names, each with its comment.
    begun: FxHashMap<Vec<&'a str>, Vec<(Range<usize>, Names)>>,
}

impl<'a> Reader<'a> {
    fn ours(&mut self, comment: &Range<usize>, at: usize) {
        let verb = self.word(self.trimmed(at + OUR_MARK.len()..comment.end));
        let rest = self.trimmed(verb.end..comment.end);
        let (names, covers) = match (&self.text[verb.clone()], self.names(rest.clone())) {
            ("allow", Some(names)) => (names, self.layout.scope_of(comment)),
            ("allow-file", Some(names)) => (names, 0..self.text.len()),
            // Anything else is prose, unless it looks like an attempt.
            (word, _) => {
                let is_attempt = ["allow", "ignore", "disable"].iter().any(|verb| word.starts_with(verb));
                if is_attempt || self.text[verb.end..rest.end.max(verb.end)].starts_with(['(', '[', '=']) {
                    self.add(comment, at..verb.end, Err(Idleness::Malformed));
                }
                return;
            }
        };
        for written in names {
            let name = &self.text[written.clone()];

            let effect = <&Rule>::named(name).map(|rule| Effect { rules: vec![rule], covers: covers.clone() });
            self.add(comment, written, effect.map_err(|_| unknown_rule(name)));
        }
    }

    fn clang_tidy(&mut self, comment: &Range<usize>, at: usize) {
        let form = self.word(at..comment.end);
        let Some(names) = self.names(form.end..comment.end) else { return };
        let key: Vec<_> = names.iter().map(|name| &self.text[name.clone()]).collect();
        let line = self.layout.line(at);
        match &self.text[form.start + CLANG_TIDY_MARK.len()..form.end] {
            "" => self.add_globs(comment, &names, Ok(line)),
            "NEXTLINE" => self.add_globs(comment, &names, Ok(self.layout.line(line.end + 1))),
            "BEGIN" => self.begun.entry(key).or_default().push((comment.clone(), names)),
            "END" => match self.begun.get_mut(&key).and_then(Vec::pop) {
                Some((begin, names)) => self.add_globs(&begin, &names, Ok(begin.start..at)),
                None => self.add_globs(comment, &names, Err(Idleness::NeverBegun)),
            },
            _ => {}
        }
    }

    /// Names that match none of our rules are another tool's.
    fn add_globs(&mut self, comment: &Range<usize>, names: &Names, covers: Result<Range<usize>, Idleness>) {
        for written in names {
            let glob = &self.text[written.clone()];
            let rules = rules_matching(glob);
            if !rules.is_empty() {
                self.add(comment, written.clone(), covers.clone().map(|covers| Effect { rules, covers }));
            } else if let Some(name) = glob.strip_prefix(PREFIX) {
                self.add(comment, written.clone(), Err(unknown_rule(name)));
            }
        }
    }

    fn add(&mut self, comment: &Range<usize>, written: Range<usize>, effect: Result<Effect, Idleness>) {
        self.found.push(Suppression { comment: comment.clone(), written, effect });
    }

    /// The list in the parentheses that start `within`, if it holds a name.
    fn names(&self, within: Range<usize>) -> Option<Names> {
        let (list, _) = self.text[within.clone()].strip_prefix('(')?.split_once(')')?;
        let mut start = within.start + 1;
        let names = list.split(',').map(|name| {
            let range = start..start + name.len();
            start = range.end + 1;
            self.trimmed(range)
        });
        Some(names.filter(|name| !name.is_empty()).collect()).filter(|names: &Names| !names.is_empty())
    }

    fn word(&self, within: Range<usize>) -> Range<usize> {
        let rest = self.text[within.clone()].trim_start_matches(|c: char| c.is_alphanumeric() || "-_".contains(c));
        within.start..within.end - rest.len()
    }

    fn trimmed(&self, range: Range<usize>) -> Range<usize> {
        let rest = self.text[range.clone()].trim_start();
        let start = range.end - rest.len();
        start..start + rest.trim_end().len()
    }
}

fn unknown_rule(name: &str) -> Idleness {
    let nearest = nearest(name, &RULES.iter().map(|rule| rule.name).collect::<Vec<_>>());
    Idleness::UnknownRule { name: name.to_owned(), nearest }
}

/// A bare `*` was written for clang-tidy, so ours takes the prefix.
fn rules_matching(written: &str) -> Vec<&'static Rule> {
    if !written.contains('*') {
        return <&Rule>::named(written.strip_prefix(PREFIX).unwrap_or(written)).into_iter().collect();
    }
    let glob = Glob::new(written).ok().filter(|_| written.contains(char::is_alphabetic));
    let Some(glob) = glob.map(|glob| glob.compile_matcher()) else { return Vec::new() };
    let is_match = |rule: &&Rule| glob.is_match(rule.name) || glob.is_match(format!("{PREFIX}{}", rule.name));
    RULES.iter().copied().filter(is_match).collect()
}
