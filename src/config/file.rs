//! `sycl-lint.toml` as it is written. Each value is checked while it is read, so that a mistake has a line.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashMap;
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer};

use super::names::{self, Choice};
use super::text::{self, Mistake};
use crate::advisory::Severity;
use crate::api::declared::{Declared, Members, Ranges};
use crate::api::devices::Device;
use crate::lints::Rule;
use crate::source::line_start;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct File {
    pub select: Option<AtLeastOne<&'static Rule>>,
    pub ignore: Vec<Word<&'static Rule>>,
    pub severity: FxHashMap<Word<RuleName>, Word<Severity>>,
    pub fail_on: Option<Word<Severity>>,
    pub targets: Option<AtLeastOne<&'static Device>>,
    pub include_paths: Vec<PathBuf>,
    pub defines: Vec<Word<Macro>>,
    pub undefines: Vec<Word<Macro>>,
    pub exclude: Patterns,
    pub per_file_ignores: FxHashMap<Word<PatternKey>, Vec<Word<&'static Rule>>>,
    pub baseline: Option<PathBuf>,
    pub cuda_source: Option<PathBuf>,
    checks: Vec<Word<Function>>,
    collectives: FxHashMap<Word<Function>, Members>,
    launch_wrappers: FxHashMap<Word<Function>, Ranges>,
}

impl File {
    pub fn read(path: &Path) -> Result<File> {
        let text = text::read(path)?;
        let mistake = |error: toml::de::Error| {
            let span = error.span().unwrap_or_default();
            let message = misplaced(&text, &span).unwrap_or_else(|| reworded(error.message()));
            Mistake::new(path, &text, span.start, &message)
        };
        Ok(toml::from_str(&text).map_err(mistake)?)
    }

    pub fn declared(&self) -> Declared {
        Declared {
            checks: self.checks.iter().map(|name| name.0.0.clone()).collect(),
            collectives: self.collectives.iter().map(|(name, members)| (name.0.0.clone(), *members)).collect(),
            launchers: self.launch_wrappers.iter().map(|(name, ranges)| (name.0.0.clone(), *ranges)).collect(),
        }
    }
}

/// A setting that is added at the end of the file falls into the last table.
fn misplaced(text: &str, mistake: &Range<usize>) -> Option<String> {
    let start = line_start(text, mistake.start.min(text.len()));
    let key = text[start..].split_once('=')?.0.trim();
    let is_in_table = text[..start].lines().any(|line| line.trim_start().starts_with('['));
    let as_setting = toml::from_str::<File>(&format!("{key:?} = 0")).err()?;
    (is_in_table && !as_setting.message().starts_with("unknown field"))
        .then(|| format!("'{key}' stands in a table here; move it above the first `[table]`"))
}

/// Serde quotes the unknown name and then the known ones, but does not suggest one.
fn reworded(message: &str) -> String {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    match (message.split('`').next(), &quoted[..]) {
        (Some("unknown field "), [typed, known @ ..]) => names::unknown("key", typed, known),
        (Some("unknown variant "), [typed, known @ ..]) => names::unknown("value", typed, known),
        _ => message.replace("a sequence", "a list in brackets").replace("a map", "a table"),
    }
}

/// A value that is written as a string.
#[derive(PartialEq, Eq, Hash)]
pub struct Word<T>(pub T);

pub trait Parse: Sized {
    fn parse(text: &str) -> Result<Self, String>;
}

impl<'de, T: Parse> Deserialize<'de> for Word<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Word<T>, D::Error> {
        deserializer.deserialize_str(WordVisitor(T::parse)).map(Word)
    }
}

/// An error from inside a visitor points at the string; a later one, at the list around it.
struct WordVisitor<T>(fn(&str) -> Result<T, String>);

impl<T> Visitor<'_> for WordVisitor<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        self.0(text).map_err(E::custom)
    }
}

impl<T: Choice> Parse for T {
    fn parse(text: &str) -> Result<T, String> {
        T::named(text)
    }
}

#[derive(PartialEq, Eq, Hash)]
pub struct RuleName(pub &'static str);

impl Parse for RuleName {
    fn parse(text: &str) -> Result<RuleName, String> {
        <&Rule>::named(text).map(|rule| RuleName(rule.name))
    }
}

pub struct Macro(pub String);

impl Parse for Macro {
    fn parse(text: &str) -> Result<Macro, String> {
        Ok(Macro(names::macro_flag(text)?))
    }
}

/// The last part of a function's name.
#[derive(PartialEq, Eq, Hash)]
struct Function(String);

impl Parse for Function {
    fn parse(text: &str) -> Result<Function, String> {
        let name = text.rsplit("::").next().unwrap_or(text);
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        is_name.then(|| Function(name.to_owned())).ok_or_else(|| format!("'{text}' is not the name of a function"))
    }
}

/// A line of a `.gitignore`.
#[derive(PartialEq, Eq, Hash)]
pub struct Pattern(String);

impl Parse for Pattern {
    fn parse(text: &str) -> Result<Pattern, String> {
        if text.trim().is_empty() || text.split('/').any(|part| part == "..") {
            return Err(format!("'{text}' names nothing in this file's folder"));
        }
        let written = text.replace('\\', "/");
        let pattern = Pattern(written.strip_prefix("./").map_or(written.clone(), |rest| format!("/{rest}")));
        Patterns::of(&[&pattern]).map(|_| pattern).map_err(|error| error.to_string())
    }
}

#[derive(PartialEq, Eq, Hash)]
pub struct PatternKey(pub Pattern);

impl Parse for PatternKey {
    fn parse(text: &str) -> Result<PatternKey, String> {
        match text {
            // These take a list of rules too, and would pass for the name of a folder.
            "select" | "ignore" => Err(format!("'{text}' is a setting")),
            _ => Pattern::parse(text).map(PatternKey),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Vec<Word<Pattern>>")]
pub struct Patterns(pub Gitignore);

impl Patterns {
    pub fn of(patterns: &[&Pattern]) -> Result<Patterns, ignore::Error> {
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for pattern in patterns {
            builder.add_line(None, &pattern.0)?;
        }
        builder.build().map(Patterns)
    }
}

impl Default for Patterns {
    fn default() -> Patterns {
        Patterns(Gitignore::empty())
    }
}

impl TryFrom<Vec<Word<Pattern>>> for Patterns {
    type Error = ignore::Error;

    fn try_from(patterns: Vec<Word<Pattern>>) -> Result<Patterns, ignore::Error> {
        Patterns::of(&patterns.iter().map(|pattern| &pattern.0).collect::<Vec<_>>())
    }
}

/// With no rule or no target, any code would pass for clean.
pub struct AtLeastOne<T>(pub Vec<T>);

impl<'de, T: Parse> Deserialize<'de> for AtLeastOne<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<AtLeastOne<T>, D::Error> {
        match values(Vec::deserialize(deserializer)?) {
            list if list.is_empty() => Err(Error::custom("the list is empty; name at least one, or remove the key")),
            list => Ok(AtLeastOne(list)),
        }
    }
}

pub fn values<T>(words: Vec<Word<T>>) -> Vec<T> {
    words.into_iter().map(|word| word.0).collect()
}
