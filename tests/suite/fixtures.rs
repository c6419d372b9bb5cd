//! Lints each `tests/fixtures/**/*.cpp` alone, and holds it to its own comments:
//!
//! - `// expect: RULE, ...`: an advisory of the rule covers this line, or has evidence on it.
//! - `// checks: RULE, ...`: the rule is reported nowhere else in the file.
//! - `// flags: ...`: more arguments for the command.
//!
//! A fixture that does not expect `not-analysed` must be analysed in full.
//! `FIXTURE=text cargo test fixtures::` runs those with `text` in their path.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::common::Report;
use rayon::prelude::*;
use serde_json::Value;
use sycl_lint::lints::RULES;

// An advisory that points at everything has found nothing.
const LONGEST_SPAN: usize = 8;
const MOST_RELATED: usize = 40;

#[test]
fn fixtures_give_what_they_expect() {
    let wanted = std::env::var("FIXTURE").unwrap_or_default();
    let mut paths = fixtures_in(Path::new("tests/fixtures"));
    paths.retain(|path| path.to_string_lossy().contains(&wanted));
    assert!(!paths.is_empty(), "no fixture was found");
    let failures: Vec<String> = paths.par_iter().flat_map_iter(|path| failures_of(path)).collect();
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn the_harness_catches_each_kind_of_failure() {
    let body = "#include <sycl/sycl.hpp>\nvoid f(sycl::queue q) {\n  q.single_task([=] { 1 2 3 ? ; });\n}\n";
    let failures = |text: &str| failures_of(&crate::common::Project::with(&[("a.cpp", text)]).path("a.cpp")).join("\n");
    let marked = format!("// checks: not-analysed\n{}", body.replace("});", "}); // expect: not-analysed"));
    assert_eq!(failures(&marked), "");
    assert!(failures(&format!("// checks: not-analysed\n{body}")).contains("a.cpp:4: unexpected not-analysed"));
    assert!(failures(&format!("// checks: native-math\n{body}")).contains("a.cpp:4: gap"));
    assert!(failures(&format!("{marked}// expect: native-math")).contains("a.cpp:6: missed native-math"));
    assert!(failures(&format!("// checks: natve-math\n{body}")).contains("unknown rule natve-math"));
    assert!(failures(&format!("// flags: --ignore not-analysed\n{marked}")).contains("missed not-analysed"));
    assert!(failures(body).contains("checks nothing"));
    assert!(failures("// checks: native-math\nint x;\n").contains("not linted"));
}

fn fixtures_in(folder: &Path) -> Vec<PathBuf> {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_path(Path::cmp).build();
    entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.extension() == Some("cpp".as_ref())).collect()
}

fn failures_of(path: &Path) -> Vec<String> {
    let text = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    let fixture = Fixture::parse(path.file_name().unwrap().to_str().unwrap(), &text);
    let args: Vec<&str> = fixture.flags.iter().map(String::as_str).chain(["--format", "json", fixture.name]).collect();
    // In its own folder, its neighbours would be searched for callers.
    let needs_folder = text.contains("#include \"") || !fixture.flags.is_empty();
    let alone = crate::common::Project::with(&[]);
    alone.write(fixture.name, fs::read(path).unwrap());
    let run = if needs_folder { crate::common::run_in(path.parent().unwrap(), &args) } else { alone.run(&args) };
    let mut failures = fixture.marker_failures();
    if run.status < 2 {
        let report = Report(run.json());
        failures.extend(fixture.missed(&report));
        failures.extend(fixture.unexpected(&report));
        failures.extend(fixture.uncovered(&report));
        let errors = report.advisories().iter().filter(|advisory| advisory["severity"] == "error");
        failures.extend(
            errors.filter_map(|it| Some((line(it), format!("{}: {}", it["rule"], crate::witnesses::flaw(it)?)))),
        );
    } else {
        failures.push((1, format!("the run failed: {}", run.stderr.trim())));
    }
    failures.sort();
    failures.into_iter().map(|(line, what)| format!("{}:{line}: {what}", path.display())).collect()
}

/// A line, and what is wrong there.
type Failure = (u64, String);

struct Fixture<'a> {
    name: &'a str,
    flags: Vec<String>,
    checks: Vec<(u64, &'a str)>,
    expected: Vec<(u64, &'a str)>,
}

impl<'a> Fixture<'a> {
    fn parse(name: &'a str, text: &'a str) -> Fixture<'a> {
        let flags = text.lines().filter_map(|line| line.strip_prefix("// flags:"));
        let flags = flags.flat_map(|flags| shlex::split(flags).unwrap()).collect();
        Fixture { name, flags, checks: markers(text, "// checks:"), expected: markers(text, "// expect:") }
    }

    fn marker_failures(&self) -> Vec<Failure> {
        if self.checks.is_empty() && self.expected.is_empty() {
            return vec![(1, "the fixture checks nothing".to_owned())];
        }
        let named = self.checks.iter().chain(&self.expected);
        let unknown = named.filter(|(_, name)| RULES.iter().all(|rule| rule.name != *name));
        unknown.map(|(line, name)| (*line, format!("unknown rule {name}"))).collect()
    }

    fn missed(&self, report: &Report) -> Vec<Failure> {
        let hit = |line, rule| report.of(rule).iter().any(|advisory| self.lines_of(advisory).contains(line));
        let missed = self.expected.iter().filter(|(line, rule)| !hit(line, rule));
        missed.map(|(line, rule)| (*line, format!("missed {rule}"))).collect()
    }

    fn unexpected(&self, report: &Report) -> Vec<Failure> {
        let checked = self.checks.iter().flat_map(|&(_, rule)| report.of(rule).into_iter().map(move |it| (rule, it)));
        checked
            .filter(|&(rule, it)| !self.lines_of(it).into_iter().any(|line| self.expected.contains(&(line, rule))))
            .map(|(rule, it)| (line(it), format!("unexpected {rule}: {}", it["message"])))
            .collect()
    }

    fn uncovered(&self, report: &Report) -> Vec<Failure> {
        if report.coverage()["files"] == 0 {
            return vec![(1, "the file was not linted".to_owned())];
        }
        if self.expected.iter().any(|&(_, rule)| rule == "not-analysed") {
            return Vec::new();
        }
        let gaps = report.coverage()["gaps"].as_array().unwrap();
        gaps.iter().map(|gap| (line(gap), format!("gap: {}", gap["reason"]))).collect()
    }

    /// The lines of this file that an advisory underlines or cites.
    fn lines_of(&self, advisory: &Value) -> BTreeSet<u64> {
        let related = advisory["related"].as_array().unwrap().iter().take(MOST_RELATED);
        let mut lines: BTreeSet<u64> = related.filter(|it| it["path"] == self.name).map(line).collect();
        if advisory["path"] == self.name {
            lines.extend((line(advisory)..=advisory["end_line"].as_u64().unwrap()).take(LONGEST_SPAN));
        }
        lines
    }
}

fn line(place: &Value) -> u64 {
    place["line"].as_u64().unwrap()
}

/// The rule names that follow `marker`, each with its line.
fn markers<'a>(text: &'a str, marker: &str) -> Vec<(u64, &'a str)> {
    let in_list = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || ", -".contains(c);
    let mut found = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let Some((_, rest)) = line.split_once(marker) else { continue };
        let list = rest.split(|c| !in_list(c)).next().unwrap();
        found.extend(list.split([',', ' ']).filter(|name| !name.is_empty()).map(|name| (number, name)));
    }
    found
}
