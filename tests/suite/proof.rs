//! What the linter says of the programs in `corpus/proof`. `corpus/proof/run` shows what they really do.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{Project, Report};
use serde_json::Value;
use sycl_lint::advisory::Severity;
use sycl_lint::lints::RULES;

/// A scratch copy of one program, which is a file or a folder.
struct Program {
    project: Project,
    /// From the corpus.
    path: String,
}

fn corpus() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/proof")
}

fn find(pattern: &str) -> Vec<String> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(corpus().to_str().unwrap()));
    let relative = |path: PathBuf| path.strip_prefix(corpus()).unwrap().to_str().unwrap().replace('\\', "/");
    glob::glob(&pattern).unwrap().map(|path| relative(path.unwrap())).collect()
}

/// Fails with every program's complaint, so that one does not hide the next.
#[track_caller]
fn check_each(pattern: &str, complaint: impl Fn(&Program) -> Option<String>) {
    let paths = find(pattern);
    assert!(!paths.is_empty(), "nothing matches {pattern}");
    let complain = |path: &String| Some(format!("{path}: {}", complaint(&Program::copy(path))?));
    let complaints: Vec<String> = paths.iter().filter_map(complain).collect();
    assert!(complaints.is_empty(), "\n{}", complaints.join("\n"));
}

/// The errors, and whatever `also` or the lack of analysis reports.
fn remaining(report: &Report, also: &str) -> Option<String> {
    let counts = |it: &&Value| it["severity"] == "error" || it["rule"] == also || it["rule"] == "not-analysed";
    let describe = |it: &Value| format!("\n  line {}: {} {}", it["line"], it["rule"], it["message"]);
    let found: String = report.advisories().iter().filter(counts).map(describe).collect();
    (!found.is_empty()).then_some(found)
}

impl Program {
    fn copy(path: &str) -> Program {
        let program = Program { project: Project::with(&[]), path: path.to_owned() };
        let folder = path.rsplit_once('/').unwrap().0;
        let original = ["sycl-lint.toml", "cuda/*"].map(|name| find(&format!("{folder}/{name}"))).concat();
        for name in find("*.hpp").into_iter().chain(original).chain(program.files()) {
            program.project.write(&name, fs::read(corpus().join(&name)).unwrap());
        }
        program
    }

    fn files(&self) -> Vec<String> {
        if corpus().join(&self.path).is_dir() { find(&format!("{}/*", self.path)) } else { vec![self.path.clone()] }
    }

    fn text(&self) -> String {
        self.files().iter().map(|name| self.project.read(name)).collect()
    }

    /// The name of its folder.
    fn rule(&self) -> &str {
        self.path.split('/').nth(1).unwrap()
    }

    fn lint(&self) -> Report {
        self.project.lint(&[&self.path])
    }

    fn fix(&self) -> Report {
        let text = self.text();
        let flags = text.lines().find_map(|line| line.strip_prefix("// flags: ")).unwrap_or("--fix --unsafe-fixes");
        self.project.lint(&flags.split(' ').chain([self.path.as_str()]).collect::<Vec<_>>())
    }
}

#[test]
fn every_error_rule_has_twins() {
    for rule in RULES.iter().filter(|rule| rule.severity == Severity::Error) {
        assert!(!find(&format!("twins/{}/*", rule.name)).is_empty(), "{} has no twins", rule.name);
    }
    let names = |kind: &str| -> Vec<String> {
        find(&format!("twins/*/*{kind}")).iter().map(|path| path.replace(kind, "")).collect()
    };
    assert_eq!(names(".faulty.cpp"), names(".fixed.cpp"));
}

#[test]
fn each_faulty_twin_is_an_error_under_its_rule() {
    check_each("twins/*/*.faulty.cpp", |program| {
        let report = program.lint();
        let is_found = report.of(program.rule()).iter().any(|advisory| advisory["severity"] == "error");
        (!is_found).then(|| format!("got only {:?}", report.rules()))
    });
}

#[test]
fn each_fixed_twin_is_analysed_and_has_no_error() {
    check_each("twins/*/*.fixed.cpp", |program| remaining(&program.lint(), program.rule()));
}

#[test]
fn fixing_leaves_nothing_of_the_rule_and_no_error_and_is_then_finished() {
    check_each("fixes/*/*", |program| {
        if program.lint().of(program.rule()).is_empty() {
            return Some("its rule reports nothing".to_owned());
        }
        program.fix();
        let once = program.text();
        program.fix();
        let changed = (program.text() != once).then(|| "a second run changed it again".to_owned());
        changed.or_else(|| remaining(&program.lint(), program.rule()))
    });
}

#[test]
fn a_repair_needs_no_pin() {
    for pattern in ["fixes/missing-barrier/*", "fixes/divergent-collective/*", "fixes/*/ladder-to-reduction.cpp"] {
        check_each(pattern, |program| {
            program.fix();
            program.text().contains("reqd_sub_group_size").then(|| "it was pinned".to_owned())
        });
    }
}

#[test]
fn the_manual_lists_the_faults_that_the_device_cannot_show() {
    let manual = fs::read_to_string(corpus().join("README.md")).unwrap();
    check_each("twins/*/*.faulty.cpp", |program| {
        let name = program.path.trim_start_matches("twins/").trim_end_matches(".faulty.cpp");
        let is_hidden = program.text().lines().any(|line| line == "// fails at: none");
        let is_listed = manual.contains(&format!("| `{name}` |"));
        (is_hidden != is_listed).then(|| format!("hidden: {is_hidden}, but listed: {is_listed}"))
    });
}
