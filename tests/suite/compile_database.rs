//! Flags from `compile_commands.json` and `compile_flags.txt`.

use crate::common::Project;
use serde_json::{Value, json};

/// Native math on line 3 if `A` is defined, on line 6 if `B` is, and on line 8 if `EXP` means it.
const SOURCE: &str = "#include <sycl/sycl.hpp>
#ifdef A
float a(float x) { return sycl::native::exp(x); }
#endif
#ifdef B
float b(float x) { return sycl::native::exp(x); }
#endif
float c(float x) { return EXP(x); }
";

fn project(database: &str, entries: &[Value]) -> Project {
    let project = Project::with(&[("src/main.cpp", SOURCE)]);
    let complete = |entry: &Value| {
        let mut entry = entry.clone();
        (entry["directory"], entry["file"]) = (json!(project.path("")), json!("src/main.cpp"));
        entry
    };
    project.write(database, Value::from_iter(entries.iter().map(complete)).to_string());
    project
}

fn lines(project: &Project, args: &[&str]) -> Vec<u64> {
    project.lint(args).lines("native-math")
}

#[test]
fn an_entry_decides_the_feature_macros_and_the_command_line_overrides_it() {
    let project = project("out/compile_commands.json", &[json!({"arguments": ["icpx", "-D", "A", "-DB", "-UB"]})]);
    assert_eq!(lines(&project, &[]), [3, 6]);
    assert_eq!(lines(&project, &["-p", "out"]), [3]);
    assert_eq!(lines(&project, &["-p", "out/compile_commands.json", "-UA", "-DB"]), [6]);
    project.write("src/new.cpp", SOURCE);
    assert_eq!(lines(&project, &["-p", "out", "src/new.cpp"]), [3, 6]);
}

#[test]
fn a_database_is_found_above_the_file_and_its_command_is_not_run() {
    for place in ["compile_commands.json", "build/compile_commands.json"] {
        let project = project(place, &[json!({"command": "touch ran \"-DEXP(x)=sycl::native::exp (x)\" -DB"})]);
        assert_eq!(lines(&project, &["src"]), [6, 8]);
        assert!(!project.path("ran").exists());
    }
}

#[test]
fn every_entry_of_a_file_is_analysed() {
    let project = project("compile_commands.json", &[json!({"command": "c++ -DA"}), json!({"command": "c++ -DB"})]);
    assert_eq!(lines(&project, &[]), [3, 6]);
}

#[test]
fn search_paths_forced_includes_and_response_files_count() {
    for option in ["-Ione", "-isystem one", "-iquote one", "@flags.rsp"] {
        let project = project("compile_commands.json", &[json!({"command": format!("c++ {option} -include exp.h")})]);
        project.write("flags.rsp", "-I one\n");
        project.write("one/exp.h", "#define EXP sycl::native::exp\n");
        project.write("two/exp.h", "#define EXP sycl::exp\n");
        assert_eq!(lines(&project, &["src"]), [8], "{option}");
    }
}

#[test]
fn fixed_flags_apply_to_every_file_and_leave_other_macros_open() {
    let flags = "\u{feff}-UA\r\n-D\r\nEXP=sycl::native::exp\r\n";
    assert_eq!(lines(&Project::with(&[("src/main.cpp", SOURCE), ("compile_flags.txt", flags)]), &[]), [6, 8]);
}

#[test]
fn a_bad_database_fails_the_run() {
    let project = project("out/compile_commands.json", &[json!({})]);
    project.run(&["-p", "none"]).assert_failed("-p none");
    project.run(&["-p", "src"]).assert_failed("no compile_commands.json");
    project.run(&["-p", "out"]).assert_failed("no `arguments` or `command`");
    project.write("compile_commands.json", "[{");
    let run = project.run(&["--format", "concise"]);
    run.assert_failed("is not a compilation database");
    assert!(run.stdout.contains("native-math"));
}

#[test]
fn a_database_from_windows_is_read_where_the_project_now_lies() {
    let project = project("unused.json", &[]);
    project.write("my inc/exp.h", "#define EXP sycl::native::exp\n");
    project.write("other/exp.h", "#define EXP sycl::exp\n");
    project.write("build/k.rsp", "/DB\r\n/I\"..\\My Inc\"\r\n");
    for options in [r#"/DB /I"C:\work\port\my inc""#, "@k.rsp"] {
        let command = format!(r#""C:\Program Files\icx-cl.exe" /nologo {options} /FIexp.h /c ..\src\main.cpp"#);
        let entry =
            json!({"directory": r"C:\work\port\build", "file": r"c:\work\port\src\main.cpp", "command": command});
        project.write("build/compile_commands.json", json!([entry]).to_string());
        assert_eq!(lines(&project, &["src"]), [6, 8], "{options}");
    }
}

#[test]
fn an_apostrophe_in_a_path_swallows_no_flag() {
    let project = project("compile_commands.json", &[json!({"command": "icpx -I/o'brien/inc -DB -o /o'brien/k.o"})]);
    assert_eq!(lines(&project, &[]), [6]);
}

#[test]
fn response_files_nest_and_one_that_cannot_be_read_leaves_the_macros_open() {
    let project = project("compile_commands.json", &[json!({"command": "icpx -DA=0 -UA -UB @flags/outer.rsp"})]);
    project.write("flags/outer.rsp", "-O2 @inner.rsp");
    assert_eq!(lines(&project, &[]), [3, 6]);
    for (inner, expected) in
        [("-DB", &[6][..]), ("-O\0", &[3, 6]), ("\"-O", &[3, 6]), ("@inner.rsp @inner.rsp", &[3, 6])]
    {
        project.write("inner.rsp", inner);
        assert_eq!(lines(&project, &[]), expected, "{inner:?}");
    }
}

#[test]
fn the_build_names_the_targets_unless_the_user_does() {
    let pinned = "#include <sycl/sycl.hpp>\ninline void run(sycl::queue &q) {\n\
        q.parallel_for(sycl::nd_range<1>(64, 64), [](sycl::nd_item<1>) [[sycl::reqd_sub_group_size(16)]] {});\n}\n";
    let built = |options: &str| {
        let project = project("compile_commands.json", &[json!({"command": format!("icpx -fsycl {options}")})]);
        ["src/main.cpp", "src/alone.hpp"].iter().for_each(|name| project.write(name, pinned));
        project
    };
    let count = |project: &Project, args| project.lint(args).of("pinned-sub-group-size").len();
    assert_eq!(count(&built(""), &[]), 2);
    assert_eq!(count(&built("-fsycl-targets=nvptx64-nvidia-cuda"), &[]), 2);
    let for_intel = built("-fsycl-targets=spir64_gen -Xs \"-device pvc\"");
    assert_eq!(count(&for_intel, &[]), 0);
    assert_eq!(count(&for_intel, &["--target", "nvidia"]), 2);
    for_intel.write("sycl-lint.toml", "targets = [\"nvidia\"]\n");
    assert_eq!(count(&for_intel, &[]), 2);
}
