//! Counts launches and collectives in raw source text.
//!
//! This is the yardstick for the linter's coverage, so it shares nothing with the linter: not its search for
//! files, its lexer or its tables of names.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use glob::Pattern;
use regex::{Captures, Regex};
use sycl_lint::coverage::SiteKind;

use crate::{Line, relative};

const SUFFIXES: &[&str] = &["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inc", "inl", "ipp", "tpp", "sycl"];

/// Numbers are matched so that a digit separator does not open a character literal.
static NOT_CODE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?xs)
        //(\\\r?\n|[^\n])* | /\*.*?\*/
        | (?-u:\b)R"\(.*?\)" | (?-u:\b)R"\w+\(.*?\)\w+"
        | "(\\\r?\n|\\.|[^"\\\n])*" | '(\\.|[^'\\\n])+'
        | (?-u:\b)[0-9][\w']*"#;
    Regex::new(pattern).expect("the pattern is valid")
});

static CALL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u)
        (
            \b(?<kernel> parallel_for | parallel_for_work_group | single_task | nd_launch )
            | (\.|->)\s* (?<method> barrier | async_work_group_copy | shuffle(_up|_down|_xor)? )
            | \b(?<function>
                group_(barrier|broadcast|ballot) | (any|all|none)_of_group | reduce_over_group
                | (in|ex)clusive_scan_over_group | joint_((any|all|none)_of|reduce|(in|ex)clusive_scan)
                | shift_(sub_)?group_(left|right) | permute_(sub_)?group_by_xor | select_from_(sub_)?group
                | match_(any|all)_over_sub_group | nd_range_barrier | wg_barrier )
        ) [\s\\]* [(<]";
    Regex::new(pattern).expect("the pattern is valid")
});

pub struct Site {
    pub kind: SiteKind,
    pub name: String,
    pub line: Line,
}

/// In every C and C++ file under `paths`, whether or not the linter took it for SYCL.
pub fn sites(root: &Path, paths: &[PathBuf], vendored: &[Pattern]) -> Result<Vec<Site>> {
    let mut files = BTreeSet::new();
    for entry in paths.iter().flat_map(|path| ignore::WalkBuilder::new(path).standard_filters(false).build()) {
        let path = entry?.into_path();
        if path.is_file() && path.extension().is_some_and(|suffix| SUFFIXES.iter().any(|known| suffix == *known)) {
            files.insert(path.canonicalize()?);
        }
    }
    let mut sites = Vec::new();
    for file in files {
        let path = relative(root, &file);
        if !vendored.iter().any(|pattern| pattern.matches(&path)) {
            sites.extend(sites_in(&path, &String::from_utf8_lossy(&fs::read(&file)?)));
        }
    }
    Ok(sites)
}

pub fn sites_in(path: &str, text: &str) -> Vec<Site> {
    let code = NOT_CODE.replace_all(text, |found: &Captures| " ".to_owned() + &"\n".repeat(newlines(&found[0])));
    let groups = [("kernel", SiteKind::Kernel), ("method", SiteKind::Collective), ("function", SiteKind::Collective)];
    let site = |call: Captures| {
        let (name, kind) = groups.into_iter().find_map(|(group, kind)| Some((call.name(group)?, kind)))?;
        if call.name("method").is_none() && is_declared(&code[..name.start()]) {
            return None;
        }
        let line = Line { path: path.to_owned(), number: newlines(&code[..name.start()]) + 1 };
        Some(Site { kind, name: name.as_str().to_owned(), line })
    };
    CALL.captures_iter(&code).filter_map(site).collect()
}

/// Whether a type stands before the name that follows this text, so that it is declared and not called.
fn is_declared(before: &str) -> bool {
    let in_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let line = before.rsplit('\n').next().unwrap_or_default();
    let word = line.trim_end_matches(|letter| in_word(letter) || letter == ':').trim_end();
    let word = &word[word.trim_end_matches(in_word).len()..];
    !line.trim_start().starts_with('#') && !["", "return", "else", "do", "template"].contains(&word)
}

fn newlines(text: &str) -> usize {
    text.matches('\n').count()
}
