//! Flags, exit status and bad input.

use std::path::Path;
use std::process::Stdio;

use crate::common::{Project, lint, lint_with, run_in};
use sycl_lint::lints::RULES;
use sycl_lint::source::suffix::{HEADER_SUFFIXES, SOURCE_SUFFIXES};

const CLEAN: &str = "#include <sycl/sycl.hpp>\nvoid run(sycl::queue &q) { q.single_task([=] {}); }\n";
const NOTE: &str = "// DPCT1065:0: a weaker fence may do.\n";
const WARNING: &str = "float fast(float x) { return sycl::native::exp(x); }\n";
const ERROR: &str = "void wait() { cudaDeviceSynchronize(); }\n";
const BROKEN: &str = "void broken(sycl::queue &q) { q.single_task([=] { 1 2 3 ? ; }); }\n";

fn program(parts: &[&str]) -> String {
    CLEAN.to_owned() + &parts.concat()
}

fn project(parts: &[&str]) -> Project {
    Project::with(&[("main.cpp", &program(parts))])
}

#[test]
fn a_clean_run_says_what_it_analysed() {
    let run = project(&[]).run(&[]);
    assert_eq!(run.stdout, "No advisories in 1 file; analysed 1 of 1 kernel (1 checked) and 0 of 0 collectives.\n");
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
}

#[test]
fn the_exit_status_follows_fail_on() {
    for (fault, statuses) in [(NOTE, [1, 0, 0]), (WARNING, [1, 1, 0]), (ERROR, [1, 1, 1])] {
        let project = project(&[fault]);
        assert_eq!(["note", "warning", "error"].map(|level| project.run(&["--fail-on", level]).status), statuses);
        assert_eq!(project.run(&[]).status, statuses[1]);
        assert_eq!(project.run(&["--fail-on", "note", "--exit-zero"]).status, 0);
    }
}

#[test]
fn a_missing_path_fails_the_run_and_the_rest_is_reported() {
    let run = project(&[WARNING]).run(&["--exit-zero", "--format", "json", "main.cpp", "absent.cpp"]);
    run.assert_failed("absent.cpp");
    assert_eq!(run.json()["advisories"][0]["rule"], "native-math");
}

#[test]
fn bad_flags_get_a_message_and_no_report() {
    let project = project(&[]);
    for (args, message) in [
        (["--select", "native-math,native_maths"], "did you mean 'native-math'?"),
        (["--ignore", "not-analyzed"], "did you mean 'not-analysed'?"),
        (["--explain", "divergent"], "unknown rule"),
        (["--select", ""], "unknown rule"),
        (["--target", "PVC"], "did you mean 'intel-pvc'?"),
        (["--target", "zzz"], "The targets are: intel-cpu"),
        (["--format", "xml"], "possible values"),
        (["-D", "=1"], "identifier"),
        (["-j", "0"], "-j"),
        (["--cuda-source", "absent"], "absent"),
        (["--exit-zero", "--fast"], "--fast"),
    ] {
        let run = project.run(&args);
        run.assert_failed(message);
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn errors_hold_no_control_characters() {
    for argument in ["a\u{1b}[2J\u{9b}.cpp", "--a\u{1b}[2J\u{9b}"] {
        let run = project(&[]).run(&[argument]);
        run.assert_failed("error: ");
        assert!(!run.stderr.contains(['\u{1b}', '\u{9b}']), "{run:?}");
    }
}

#[test]
fn select_and_ignore_choose_the_rules() {
    let source = program(&[WARNING, ERROR, BROKEN]);
    assert_eq!(lint(&source).rules(), ["native-math", "leftover-cuda", "not-analysed"]);
    assert_eq!(lint_with(&source, &["--select", "leftover-cuda,leftover-cuda"]).rules(), ["leftover-cuda"]);
    let flags = ["--ignore", "native-math", "--select", "native-math", "--select", "not-analysed"];
    assert_eq!(lint_with(&source, &flags).rules(), ["not-analysed"]);
}

#[test]
fn a_gap_shows_even_with_its_rule_off() {
    let run = project(&[BROKEN]).run(&["--ignore", "not-analysed"]);
    assert!(run.stdout.contains("analysed 1 of 2 kernels") && run.stdout.contains("not analysed."), "{run:?}");
}

#[test]
fn macros_apply_in_command_line_order() {
    let source = program(&["#if FAST == 2\n", WARNING, "#endif\n"]);
    let fires = |flags: &[&str]| lint_with(&source, flags).rules() == ["native-math"];
    assert!(fires(&["-UFAST", "-DFAST=2"]));
    assert!(fires(&["-D", "FAST=1", "-U", "FAST", "-D", "FAST=2"]));
    assert!(!fires(&["-DFAST=2", "-UFAST"]));
    assert!(!fires(&["-DFAST=2", "-DFAST=1"]));
}

#[test]
fn include_folders_and_the_build_folder_reach_the_preprocessor() {
    let source = program(&["#include <math.hpp>\nfloat f(float x) { return sycl::EXP(x); }\n"]);
    let project = Project::with(&[
        ("main.cpp", &source),
        ("fast/math.hpp", "#define EXP native::exp\n"),
        ("precise/math.hpp", "#define EXP exp\n"),
    ]);
    assert_eq!(project.lint(&["-Ifast", "-Iprecise", "main.cpp"]).rules(), ["native-math"]);
    assert!(project.lint(&["-Iprecise", "-Ifast", "main.cpp"]).rules().is_empty());
    let entry = serde_json::json!([{ "directory": project.path(""), "file": "main.cpp", "command": "icpx -Ifast" }]);
    project.write("a/b/compile_commands.json", entry.to_string());
    assert_eq!(project.lint(&["-p", "a/b", "main.cpp"]).rules(), ["native-math"]);
}

#[test]
fn targets_repeat_or_take_commas() {
    let source = program(&["void pinned(sycl::queue &q) {
        q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1>) [[sycl::reqd_sub_group_size(32)]] {});
    }"]);
    let fires = |flags: &[&str]| lint_with(&source, flags).rules() == ["pinned-sub-group-size"];
    assert!(fires(&[]));
    assert!(!fires(&["--target", "nvidia,intel-pvc"]));
    assert!(fires(&["--target", "amd-cdna", "--target", "nvidia"]));
}

#[test]
fn colour_is_for_people_and_only_on_request_in_a_pipe() {
    let project = project(&[WARNING]);
    let coloured = |args: &[&str]| project.run(args).stdout.contains('\u{1b}');
    assert!(coloured(&["--color", "always"]) && coloured(&["--color", "always", "--format", "concise"]));
    assert!(!coloured(&[]) && !coloured(&["--color", "never"]));
    assert!(!coloured(&["--color", "always", "--format", "json"]));
    assert!(coloured(&["--color", "always", "--output", "report.txt"]));
    assert_eq!(project.read("report.txt"), project.run(&[]).stdout);
}

#[test]
fn general_flags_come_first_in_the_help() {
    let help = Project::with(&[]).run(&["--help"]).stdout;
    let general = help.split("Compiler flags:").next().unwrap();
    assert!(["--lsp", "--completions", "-j <N>"].iter().all(|flag| general.contains(flag)), "{help}");
}

#[test]
fn rules_are_listed_and_explained() {
    let project = Project::with(&[]);
    let list = project.run(&["--list-rules"]);
    assert_eq!((list.status, list.stdout.lines().count()), (0, RULES.len()));
    for (rule, line) in RULES.iter().zip(list.stdout.lines()) {
        assert!(line.starts_with(rule.name) && line.ends_with(rule.summary));
        assert_eq!(project.run(&["--explain", rule.name]).stdout, rule.page);
    }
    assert_eq!(project.run(&["--version"]).stdout, format!("sycl-lint {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_status() {
    let project = project(&[WARNING]);
    for (args, status) in [(&["--output", "out.txt"][..], 1), (&["--help"], 0), (&["--list-rules"], 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = crate::common::command(&project.path(""), args).stdout(Stdio::from(writer)).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(status), Vec::new()));
    }
    assert!(project.read("out.txt").contains("native-math"));
}

#[test]
fn sarif_paths_start_at_the_repository_from_any_folder() {
    let project = Project::with(&[("repo/.git/HEAD", ""), ("repo/src/é #1.cpp", &program(&[WARNING]))]);
    let sarif = |folder, path| run_in(&project.path(folder), &["--format", "sarif", path]).json();
    let log = sarif("repo", "src");
    let location = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "src/%C3%A9%20%231.cpp");
    assert_eq!(sarif("repo/src", "."), log);
    assert_eq!(sarif("", "repo"), log);
    for rule in log["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap() {
        assert!((1..=1024).contains(&rule["fullDescription"]["text"].as_str().unwrap().len()), "{}", rule["id"]);
    }
}

#[test]
fn the_report_is_the_same_at_any_thread_count() {
    let project = Project::with(&[("shared.hpp", &program(&[WARNING, BROKEN]))]);
    for unit in 0..24 {
        project.write(&format!("unit{unit}.cpp"), format!("#include \"shared.hpp\"\n{ERROR}"));
    }
    let corpus = Path::new("corpus/migrated").canonicalize().unwrap();
    for format in ["human", "json", "sarif", "evaluation"] {
        let run = |threads| project.run(&["-j", threads, "--format", format, ".", corpus.to_str().unwrap()]);
        let serial = run("1");
        assert_eq!(serial.status, 1, "{serial:?}");
        assert_eq!(run("8"), serial);
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let source = program(&["// cafe\n", " ", WARNING, NOTE, ERROR, BROKEN]);
    let project = Project::with(&[("main.cpp", &source)]);
    let (report, human) = (project.lint(&[]), project.run(&[]));
    assert_eq!(report.advisories().len(), 4);
    let latin1: Vec<u8> = source.replace("cafe", "café").chars().map(|c| c as u8).collect();
    for saved in [source.replace('\n', "\r\n").into(), format!("\u{feff}{source}").into(), latin1] {
        project.write("main.cpp", saved);
        assert_eq!(project.lint(&[]), report);
        assert_eq!(project.run(&[]), human);
    }
    project.write("main.cpp", source.replace("\n ", "\n\t"));
    assert_eq!(project.lint(&[]), report);
}

#[test]
fn the_demo_migration_shows_every_family_of_fault() {
    let report = crate::common::Report(run_in(Path::new("corpus"), &["--format", "json", "migrated"]).json());
    let mut rules = report.rules();
    rules.sort();
    rules.dedup();
    let expected = [
        "assumed-sub-group-size",
        "deprecated-sycl",
        "divergent-collective",
        "leftover-dpct",
        "native-math",
        "non-uniform-argument",
        "pinned-sub-group-size",
        "sub-group-launch-mismatch",
        "unresolved-dpct-comment",
    ];
    assert_eq!(rules, expected);
}

#[test]
fn the_hook_gets_every_suffix_that_is_read() {
    let suffixes = [SOURCE_SUFFIXES, HEADER_SUFFIXES].concat().join("|").replace('+', r"\+");
    let files = format!(r"files: '(?i)\.({suffixes})$'");
    assert!(include_str!("../../.pre-commit-hooks.yaml").contains(&files), "expected {files}");
}
