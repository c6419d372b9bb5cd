//! The code under test cannot empty its own record.

use serde_json::{Value, json};

use crate::common::Project;

fn source(comment: &str) -> String {
    format!("#include <sycl/sycl.hpp>\nfloat f(float x) {{ return sycl::native::exp(x); }} {comment}\n")
}

#[test]
fn a_suppressed_advisory_stays_in_the_record_and_fails_nothing() {
    let comments = [
        ("// sycl-lint: allow(native-math) only a \"glow\" (dim)", "only a \"glow\" (dim)"),
        ("/* sycl-lint: allow-file(native-math): tested */", "tested"),
        ("// NOLINT(bugprone-*, native-math) -- fast enough\r", "fast enough"),
        ("// NOLINT(native-math)", ""),
    ];
    let open = Project::with(&[("a.cpp", &source(""))]).lint(&[]).only("native-math").clone();
    assert_eq!(open.get("suppressed"), None);
    for (comment, reason) in comments {
        let project = Project::with(&[("a.cpp", &source(comment)), ("record.json", "{}")]);
        let mut expected = open.clone();
        (expected["fix"], expected["suppressed"]) = (Value::Null, json!({ "reason": reason }));
        let (new, filled) = (project.run(&["--format", "evaluation"]), project.run(&["--record", "record.json"]));
        assert_eq!((new.status, filled.status), (0, 0));
        assert_eq!(new.json()["advisories"], json!([expected]));
        assert_eq!(
            serde_json::from_str::<Value>(&project.read("record.json")).unwrap()["advisories"],
            json!([expected])
        );
        assert!(project.lint(&[]).advisories().is_empty());
    }
}

#[test]
fn an_isolated_run_obeys_nothing_in_the_tree() {
    let guarded = format!("#ifndef OFF\n{}#endif\n", source(""));
    let ways: [&[(&str, &str)]; 7] = [
        &[("src/a.cpp", &source("// NOLINT(native-math)"))],
        &[("sycl-lint.toml", "ignore = ['native-math']")],
        &[("src/sycl-lint.toml", "exclude = ['a.cpp']")],
        &[("src/.ignore", "a.cpp")],
        &[(".git/HEAD", ""), (".gitignore", "a.cpp")],
        &[("src/a.cpp", ""), ("src/.out/a.cpp", &guarded)],
        &[("src/compile_flags.txt", "-DOFF")],
    ];
    for files in ways {
        let project =
            Project::with(&[&[("src/a.cpp", &*guarded), ("src/b.cpp", "#include <sycl/sycl.hpp>\n")], files].concat());
        assert!(project.lint(&["src"]).advisories().is_empty(), "{files:?}");
        assert_eq!(project.lint(&["--isolated", "src"]).rules(), ["native-math"], "{files:?}");
    }
}

#[test]
fn an_isolated_run_obeys_its_command_line() {
    let files =
        [("a.cpp", &*source("")), ("sycl-lint.toml", "broken"), ("own.toml", "[severity]\nnative-math = 'error'")];
    let report = Project::with(&files).lint(&["--isolated", "--config", "own.toml"]);
    assert_eq!(report.only("native-math")["severity"], "error");
}

#[test]
fn a_fingerprint_is_that_of_sarif_and_survives_moved_lines() {
    let project = Project::with(&[("a.cpp", &source(""))]);
    let fingerprint = || project.lint(&[]).only("native-math")["fingerprint"].clone();
    let (before, log) = (fingerprint(), project.run(&["--format", "sarif"]).json());
    assert_eq!(before, log["runs"][0]["results"][0]["partialFingerprints"]["syclLint/v1"]);
    project.edit("a.cpp", "float f", "\n\nfloat  f");
    assert_eq!(fingerprint(), before);
}
