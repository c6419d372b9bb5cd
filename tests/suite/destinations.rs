//! `--output`, `--record` and new evaluation records: what is written, and what is never lost.

use crate::common::{Project, run_in, ways_to_save};
use serde_json::Value;

const SOURCE: &str = "#include <sycl/sycl.hpp>\n#include \"../config\"\nvoid f() { dpct::get_current_device(); }\n";
const RECORD: &str = "{\n  \"helpers\": 7,\n  \"advisories\": [],\n  \"score\": 1.50\n}\n";

fn project() -> Project {
    Project::with(&[
        ("src/main.cpp", SOURCE),
        ("src/host.cpp", "int x;\n"),
        ("config", "int y;\n"),
        ("record.json", RECORD),
    ])
}

fn parsed(project: &Project, name: &str) -> Value {
    serde_json::from_str(&project.read(name)).unwrap()
}

#[test]
fn the_files_get_the_results_and_standard_output_the_human_report() {
    let project = project();
    let run = project.run(&["--format", "json", "--output", "out.json", "--record", "record.json"]);
    assert_eq!(run, project.run(&[]));
    assert_eq!(parsed(&project, "out.json"), project.lint(&[]).0);
    assert_eq!(parsed(&project, "record.json")["advisories"], project.lint(&[]).0["advisories"]);
    let record = project.read("record.json");
    assert!(record.starts_with("{\n  \"helpers\": 7,\n") && record.ends_with("],\n  \"score\": 1.50\n}\n"), "{record}");
}

#[test]
fn a_record_that_is_not_a_json_object_is_refused_before_the_run() {
    let project = project();
    for (bytes, message) in [
        (&b"[]"[..], "not a JSON object"),
        (b"", "not valid JSON"),
        (b"{\"a\": 1,}", "line 1 column 9"),
        (b"{}\n{}\n", "not valid JSON"),
        (b"{\"a\": \"\xe9\"}", "not UTF-8"),
        (b"\xff\xfe{\0}", "not UTF-16"),
    ] {
        project.write("record.json", bytes);
        let run = project.run(&["--record", "record.json", "--exit-zero"]);
        run.assert_failed(message);
        assert_eq!(run.stdout, "");
        assert_eq!(std::fs::read(project.path("record.json")).unwrap(), bytes);
    }
    project.run(&["--record", "src"]).assert_failed("not a regular file");
    project.run(&["--record", "absent.json"]).assert_failed("absent.json");
    assert!(!project.path("absent.json").exists());
}

#[test]
fn a_record_is_written_back_as_it_was_saved() {
    let project = project();
    project.run(&["--record", "record.json"]);
    for (before, after) in ways_to_save(RECORD).into_iter().zip(ways_to_save(&project.read("record.json"))) {
        project.write("record.json", before);
        assert_eq!(project.run(&["--record", "record.json"]).status, 1);
        assert_eq!(std::fs::read(project.path("record.json")).unwrap(), after);
    }
}

#[test]
fn any_error_leaves_the_record_untouched() {
    let project = project();
    for (args, message) in [
        (["src", "absent"], "record.json is unchanged"),
        (["src/host.cpp", "src/host.cpp"], "no SYCL file was linted"),
        (["--select", "nothing"], "unknown rule"),
        (["--output", "absent/out.json"], "its folder does not exist"),
        (["--output", "src"], "it is a folder"),
        (["--output", "./record.json"], "the same file"),
        (["--output", "config"], "it is a source file"),
    ] {
        project.run(&[&["--record", "record.json"], &args[..]].concat()).assert_failed(message);
        assert_eq!(project.read("record.json"), RECORD);
    }
}

#[test]
fn a_source_is_never_overwritten() {
    let project = project();
    for name in ["src/../src/main.cpp", "src/host.cpp", "config"] {
        let before = project.read(name);
        project.run(&["--output", name, "src/main.cpp"]).assert_failed("it is a source file");
        assert_eq!(project.read(name), before);
    }
}

#[test]
fn a_failed_run_still_writes_sarif_but_no_new_record() {
    let project = project();
    project.run(&["--format", "sarif", "--output", "out.sarif", "src", "absent"]).assert_failed("absent");
    assert_eq!(parsed(&project, "out.sarif")["runs"][0]["results"][0]["ruleId"], "leftover-dpct");
    let run = project.run(&["--format", "evaluation", "src", "absent"]);
    run.assert_failed("no evaluation record");
    assert_eq!(run.stdout, "");
}

#[test]
fn no_record_calls_a_file_clean_that_was_not_linted() {
    let run = project().run(&["--format", "evaluation", "src/host.cpp"]);
    run.assert_failed("no SYCL file was linted");
    assert_eq!(run.stdout, "");
}

#[test]
fn a_dash_is_not_taken_for_a_file() {
    let project = project();
    project.run(&["--output", "-"]).assert_failed("standard output");
    assert!(!project.path("-").exists());
}

#[cfg(unix)]
#[test]
fn a_record_holds_no_control_character() {
    let project = project();
    project.write("src/a\u{9b}2J.cpp", SOURCE);
    project.run(&["--record", "record.json"]);
    assert!(project.read("record.json").contains(r"src/a\u009b2J.cpp"));
}

#[test]
fn a_new_record_has_the_seven_keys_and_a_stable_hash() {
    let project = project();
    let record = project.run(&["--format", "evaluation", "--ignore", "leftover-dpct"]).json();
    let hash = &record["source_hash"];
    let unknown = r#""compiled":null,"verify_status":null,"verify_summary":null"#;
    let expected = format!(r#"{{"type":"evaluation","source_hash":{hash},{unknown},"helpers":1,"advisories":[]}}"#);
    assert_eq!(record.to_string(), expected);

    let hash_from_src = || run_in(&project.path("src"), &["--format", "evaluation", ".."]).json()["source_hash"].take();
    project.write("src/main.cpp", format!("\u{feff}{}", SOURCE.replace('\n', "\r\n")));
    assert_eq!(&hash_from_src(), hash);
    project.write("src/main.cpp", SOURCE.replace("f()", "g()"));
    assert_ne!(&hash_from_src(), hash);
}

#[cfg(unix)]
mod unix {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode(project: &Project, name: &str) -> u32 {
        fs::metadata(project.path(name)).unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn permissions_and_links_survive() {
        let project = project();
        fs::set_permissions(project.path("record.json"), fs::Permissions::from_mode(0o640)).unwrap();
        symlink("record.json", project.path("link.json")).unwrap();
        assert_eq!(project.run(&["--record", "link.json", "--output", "new.txt"]).status, 1);
        assert!(project.path("link.json").is_symlink());
        assert!(project.read("record.json").contains("leftover-dpct"));
        assert_eq!(mode(&project, "record.json"), 0o640);
        assert_eq!(mode(&project, "new.txt"), mode(&project, "config"));
        assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 5, "a draft was left behind");
    }

    #[test]
    fn a_link_is_followed_unless_it_leads_to_a_source() {
        let project = project();
        symlink("src/main.cpp", project.path("to-source")).unwrap();
        project.run(&["--output", "to-source", "src"]).assert_failed("it is a source file");
        assert_eq!(project.read("src/main.cpp"), SOURCE);
        symlink("later.txt", project.path("dangling")).unwrap();
        assert_eq!(project.run(&["--output", "dangling", "src"]).stdout, project.read("later.txt"));
    }
}
