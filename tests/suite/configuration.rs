//! `sycl-lint.toml` and `--config`.

use crate::common::{Project, Report, run_in, ways_to_save};

const FILE: &str = "sycl-lint.toml";
const NATIVE: &str = "float fast(float x) { return sycl::native::exp(x); }\n";
const DPCT: &str = "void reset() { dpct::get_current_device(); }\n";
const PINNED: &str = "#include <sycl/sycl.hpp>
void halve(sycl::queue &q, float *data) {
  q.parallel_for(sycl::nd_range<1>(256, 64), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(32)]] {
    data[item.get_global_id(0)] *= 0.3;
  });
}
";

fn project(config: &str, source: &str) -> Project {
    Project::with(&[(FILE, config), ("src/main.cpp", source)])
}

fn lint_from(project: &Project, folder: &str, args: &[&str]) -> Report {
    Report(run_in(&project.path(folder), &[&["--format", "json"], args].concat()).json())
}

#[test]
fn on_pvc_a_pinned_32_and_a_double_are_both_fine() {
    assert!(project("", PINNED).lint(&[]).rules().contains(&"pinned-sub-group-size"));
    let project = project("targets = [\"intel-pvc\"]", PINNED);
    assert_eq!(project.lint(&[]).rules(), [""; 0]);
    assert_eq!(project.lint(&["--target", "amd-cdna"]).rules(), ["pinned-sub-group-size"]);
}

#[test]
fn it_is_found_above_the_file_or_else_above_the_working_directory() {
    let project = Project::with(&[("a/sycl-lint.toml", "ignore = [\"native-math\"]"), ("a/src/x.cpp", NATIVE)]);
    project.write("b/y.cpp", NATIVE);
    assert_eq!(project.lint(&[]).places(), ["b/y.cpp:1"]);
    assert_eq!(project.lint(&["a/src/x.cpp", "b/y.cpp"]).places(), ["b/y.cpp:1"]);
    assert!(lint_from(&project, "b", &["../a/src"]).rules().is_empty());
    assert!(lint_from(&project, "a/src", &[".", "../../b"]).rules().is_empty());
}

#[test]
fn each_program_of_a_tree_keeps_its_own_targets() {
    let project = project("targets = [\"nvidia\"]\nselect = [\"pinned-sub-group-size\"]", PINNED);
    project.write("amd/sycl-lint.toml", "targets = [\"amd-cdna\"]\nselect = [\"pinned-sub-group-size\"]");
    project.write("amd/main.cpp", PINNED);
    let report = project.lint(&[]);
    assert_eq!(report.places(), ["amd/main.cpp:3"]);
    assert!(!report.advisories()[0]["message"].as_str().unwrap().contains("Intel"));
    assert!(project.lint(&["--config", FILE]).rules().is_empty());
}

#[test]
fn select_replaces_the_choice_of_rules_and_ignore_adds_to_it() {
    let config = "select = [\"native-math\", \"leftover-dpct\"]\nignore = [\"leftover-dpct\"]";
    let project = project(config, &[NATIVE, DPCT, "void f() { cudaDeviceSynchronize(); }"].concat());
    assert_eq!(project.lint(&[]).rules(), ["native-math"]);
    assert_eq!(project.lint(&["--select", "leftover-dpct"]).rules(), ["leftover-dpct"]);
    assert!(project.lint(&["--ignore", "native-math"]).rules().is_empty());
}

#[test]
fn severities_and_fail_on_decide_the_exit_status() {
    let project = project("[severity]\nnative-math = \"note\"", NATIVE);
    assert_eq!(project.lint(&[]).only("native-math")["severity"], "note");
    assert_eq!(project.run(&[]).status, 0);
    project.write(FILE, "fail-on = \"note\"\n[severity]\nnative-math = \"note\"");
    assert_eq!([project.run(&[]).status, project.run(&["--fail-on", "warning"]).status], [1, 0]);
    project.write(FILE, "severity.native-math = \"error\"");
    assert_eq!(
        project.run(&["--format", "sarif", "--fail-on", "error"]).json()["runs"][0]["results"][0]["level"],
        "error"
    );
}

#[test]
fn include_paths_start_at_the_file_and_the_command_line_wins() {
    let source = "#include <sycl/sycl.hpp>\n#include <exp.hpp>\n#if LEVEL == 2 && !defined(OFF)\n\
                  float f(float x) { return sycl::EXP(x); }\n#endif\n";
    let project = project("include-paths = [\"fast\"]\ndefines = [\"LEVEL=2\"]", source);
    project.write("fast/exp.hpp", "#define EXP native::exp\n");
    project.write("precise/exp.hpp", "#define EXP exp\n");
    let fires = |flags: &[&str]| lint_from(&project, "src", flags).rules() == ["native-math"];
    assert!(fires(&[]) && fires(&["--config", "../sycl-lint.toml"]));
    assert!(!fires(&["-I../precise"]) && !fires(&["-DLEVEL=1"]));
    project.write(FILE, "include-paths = [\"fast\"]\nundefines = [\"LEVEL\"]");
    assert!(!fires(&[]) && fires(&["-DLEVEL=2"]));
}

#[test]
fn excluded_files_are_linted_only_when_named_and_not_forced() {
    let main = "#include <sycl/sycl.hpp>\n#include \"table.gen.h\"\n";
    let project = project("exclude = [\"./third_party\", \"*.gen.h\", \"old/\"]", main);
    for name in ["third_party/lib/a.cpp", "src/table.gen.h", "src/old/b.cpp", "src/third_party/c.cpp"] {
        project.write(name, NATIVE);
    }
    project.write("third_party/lib/sycl-lint.toml", "broken");
    assert_eq!(project.lint(&[]).places(), ["src/third_party/c.cpp:1"]);
    assert_eq!(lint_from(&project, "src", &[]).places(), ["third_party/c.cpp:1"]);
    assert!(project.lint(&["src/main.cpp"]).rules().is_empty());
    assert_eq!(project.lint(&["src/old/b.cpp"]).places(), project.lint(&["src/old"]).places());
    assert_eq!(project.lint(&["src/old"]).rules(), ["native-math"]);
    let forced = project.run(&["--force-exclude", "third_party/lib/a.cpp", "src/table.gen.h", "src/old"]);
    assert_eq!((forced.status, forced.stderr.as_str()), (0, ""));
}

#[test]
fn rules_are_ignored_by_path() {
    let project = project("[per-file-ignores]\n\"tests/**\" = [\"native-math\"]\ndemo = [\"leftover-dpct\"]", NATIVE);
    project.write("tests/deep/a.cpp", [NATIVE, DPCT].concat());
    project.write("src/demo/b.cpp", [NATIVE, DPCT].concat());
    assert_eq!(project.lint(&[]).places(), ["src/demo/b.cpp:1", "src/main.cpp:1", "tests/deep/a.cpp:2"]);
    assert_eq!(lint_from(&project, "tests/deep", &["a.cpp"]).places(), ["a.cpp:2"]);
}

#[test]
fn declared_collectives_and_launch_wrappers_are_followed() {
    let source = "#include <sycl/sycl.hpp>\n#include <lib/absent.hpp>
        void run(sycl::queue &q, float *data) {
          lib::launch(q, sycl::range<1>(4), sycl::range<1>(64), [=](sycl::nd_item<1> item) {
            if (item.get_global_id(0) >= LIMIT) return;
            data[0] = lib::block_sum(item, 1.0f);
          });
        }";
    assert!(project("", source).lint(&["-DLIMIT=100"]).of("divergent-collective").is_empty());
    let config = "[collectives]\n\"lib::block_sum\" = \"work-group\"\n[launch-wrappers]\nlaunch = \"grid-block\"";
    let project = project(config, source);
    assert_eq!(project.lint(&["-DLIMIT=100"]).lines("divergent-collective"), [6]);
    assert!(project.lint(&["-DLIMIT=128"]).of("divergent-collective").is_empty());
}

#[test]
fn a_mistake_shows_its_line_and_nothing_is_written() {
    for (line, message) in [
        ("targest = [\"nvidia\"]", "unknown key 'targest'; did you mean 'targets'?"),
        ("include_paths = []", "did you mean 'include-paths'?"),
        ("[severities]", "did you mean 'severity'?"),
        ("targets = [\"pvc\"]", "did you mean 'intel-pvc'?"),
        ("targets = \"nvidia\"", "expected a list"),
        ("targets = []", "the list is empty"),
        ("select = []", "the list is empty"),
        ("severity.native-maths = \"note\"", "did you mean 'native-math'?"),
        ("severity.native-math = \"warn\"", "did you mean 'warning'?"),
        ("per-file-ignores.\"a\" = [\"dpct\"]", "unknown rule 'dpct'"),
        ("per-file-ignores.\"a[\" = []", "unclosed character class"),
        ("exclude = [\"../a\"]", "names nothing"),
        ("defines = [\"-DA\"]", "identifier"),
        ("collectives.sum = \"subgroup\"", "did you mean 'sub-group'?"),
        ("collectives.\"sum()\" = \"sub-group\"", "not the name of a function"),
        ("exclude = [\"a\" \"b\"]", "comma"),
        ("ignore = []", "duplicate key"),
    ] {
        let project = project(&format!("# Ours.\nignore = []\n{line}\n"), NATIVE);
        project.write("out.json", "old");
        let run = project.run(&["--exit-zero", "--output", "out.json"]);
        run.assert_failed(message);
        run.assert_failed("error: sycl-lint.toml:3:");
        run.assert_failed(&format!("\n   3 | {line}\n"));
        assert_eq!((run.stdout.as_str(), project.read("out.json").as_str()), ("", "old"));
    }
}

#[test]
fn a_setting_below_a_table_is_told_where_to_go() {
    for table in ["severity", "per-file-ignores", "collectives"] {
        for line in ["targets = [\"nvidia\"]", "ignore = [\"native-math\"]", "fail-on = \"error\""] {
            let run = project(&format!("[{table}]\n{line}\n"), NATIVE).run(&[]);
            run.assert_failed("move it above the first `[table]`");
        }
    }
}

#[test]
fn a_name_like_no_other_gets_no_suggestion() {
    project("select = [\"all\"]", NATIVE).run(&[]).assert_failed("unknown rule 'all'. The rules are");
    project("baseline = \"\"", NATIVE).run(&[]).assert_failed("cannot read .: it is not a regular file");
}

#[test]
fn a_mistake_in_a_long_list_is_found_and_stays_text() {
    let project = project("ignore = [\n  \"native-math\",\n  \"a\\u001b[2J\\n\", # \u{9b}\n]", "int plain;");
    let run = project.run(&["src/main.cpp"]);
    run.assert_failed("sycl-lint.toml:3:3: unknown rule");
    assert!(!run.stderr.contains(['\u{1b}', '\u{9b}']) && run.stderr.lines().count() == 2, "{run:?}");
}

#[test]
fn a_named_configuration_must_be_a_file() {
    let project = project("", NATIVE);
    project.run(&["--config", "absent.toml"]).assert_failed("cannot read absent.toml");
    project.run(&["--config", "src"]).assert_failed("not a regular file");
}

#[test]
fn the_way_it_is_saved_changes_nothing() {
    let config = "# café\nignore = [\n\t\"native-math\",\n]\n";
    let project = project("", NATIVE);
    for saved in ways_to_save(config).into_iter().chain([config.chars().map(|c| c as u8).collect()]) {
        project.write(FILE, saved);
        assert_eq!(project.run(&[]).status, 0);
    }
    project.write(FILE, &ways_to_save(config)[2][2..]);
    project.run(&[]).assert_failed("UTF-16 with no byte-order mark");
}

#[test]
fn a_report_never_replaces_it() {
    let project = project("# Ours.", NATIVE);
    project.write("other.toml", "# Ours.");
    project.run(&["--output", FILE]).assert_failed("it is the configuration");
    project.run(&["--config", "other.toml", "--output", "other.toml"]).assert_failed("it is the configuration");
    assert_eq!([project.read(FILE), project.read("other.toml")], ["# Ours."; 2]);
}
