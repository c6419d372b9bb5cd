//! `--write-baseline` and `--baseline`.

use crate::common::{Project, run_in};

const PORT: &str = include_str!("../stored/port.cpp");
const VERSION_1: &str = include_str!("../stored/baseline-1.json");
const FILE: &str = "baseline.json";
const NONE: [&str; 0] = [];

fn baselined() -> Project {
    let project = Project::with(&[("src/port.cpp", PORT)]);
    assert_eq!(project.run(&["--write-baseline", FILE]).status, 0);
    project
}

fn news(project: &Project) -> Vec<String> {
    project.lint(&["--baseline", FILE]).places()
}

#[test]
fn baselined_advisories_leave_every_format_and_are_counted() {
    let project = baselined();
    for format in ["human", "concise", "json", "sarif", "evaluation"] {
        let run = project.run(&["--baseline", FILE, "--format", format]);
        let advisories = if format == "json" { run.json()["advisories"].to_string() } else { run.stdout.clone() };
        assert!(run.status == 0 && !advisories.contains("port.cpp"), "{run:?}");
    }
    let count = project.lint(&[]).advisories().len();
    assert_eq!(project.lint(&["--baseline", FILE]).coverage()["baselined"], count);
    assert!(project.run(&["--baseline", FILE]).stdout.ends_with(&format!("; {count} baselined.\n")));
}

#[test]
fn moving_and_reformatting_change_neither_the_report_nor_the_file() {
    let project = baselined();
    let before = project.read(FILE);
    let (head, rest) = PORT.split_at(PORT.find("struct").unwrap());
    let (decay, kernel) = rest.split_at(rest.find("void step").unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..8 {
        let mut text = format!("\n\n{head}");
        for c in format!("{kernel}int unrelated;\n{decay}").chars() {
            text.push(c);
            if "(),;{".contains(c) {
                text += random.choice(["", " ", "\n\t", "\r\n\r\n", " /* ; \" */ ", " // (\n", " \\\n"]).unwrap();
            }
        }
        project.write("src/port.cpp", &text);
        assert_eq!(news(&project), NONE, "{text}");
        project.run(&["--write-baseline", FILE]);
        assert_eq!(project.read(FILE), before);
    }
}

#[test]
fn a_new_fault_shows_beside_an_old_one() {
    let barrier = "sycl::group_barrier(item.get_group());";
    for (old, new, line) in [
        ("float fast =", "float mid = sycl::native::exp(t);\nfloat fast =", 8),
        ("float slow =", "float first = sycl::native::exp(t);\nfloat slow =", 7),
        ("return slow", "float fast = sycl::native::exp(t);\nreturn slow", 9),
        ("fast = sycl::native::exp(t)", "fast = sycl::native::exp(-t) + sycl::native::exp(t)", 8),
        ("fast = sycl::native::exp(t)", "fast = sycl::native::log(t)", 8),
        ("void run", "float copy(float t) { float fast = sycl::native::exp(t); }\nvoid run", 19),
        ("  if (item", &format!("  if (item.get_local_id(0) == 0) {{ {barrier} }}\n  if (item"), 14),
        // These join the old advisory as more of its evidence.
        (barrier, &format!("{barrier}\n{barrier}"), 16),
        ("cudaDeviceSynchronize();", "cudaDeviceSynchronize();\n}\nvoid later() {\ncudaDeviceSynchronize();", 25),
    ] {
        let project = baselined();
        project.edit("src/port.cpp", old, new);
        assert_eq!(news(&project), [format!("src/port.cpp:{line}")], "{new}");
    }
}

#[test]
fn edits_around_an_old_fault_do_not_bring_it_back() {
    let project = baselined();
    project.edit("src/port.cpp", "float slow =", "t += 1;\nconst float slow = 2 *");
    project.edit("src/port.cpp", "  /* DPCT", "  count++;\n  /* DPCT");
    assert_eq!(news(&project), NONE);
    project.write("src/copy.cpp", PORT);
    assert_eq!(news(&project), project.lint(&["src/copy.cpp"]).places());
}

const KERNELS: &str = "#include <sycl/sycl.hpp>
inline float step(sycl::nd_item<1> item, float x) {
  if (item.get_global_id(0) >= 1000) return 0;
  sycl::group_barrier(item.get_group());
  return x;
}
inline float warp_sum(sycl::nd_item<1> item, float x) {
  for (int mask = 16; mask > 0; mask /= 2) x += sycl::permute_group_by_xor(item.get_sub_group(), x, mask);
  return x;
}
";

fn launches(name: &str) -> String {
    let launch = |kernel| {
        format!(
            "q.parallel_for(sycl::nd_range<1>(1024, 64), [=](sycl::nd_item<1> item) {{
               data[item.get_global_id(0)] = {kernel}(item, data[item.get_global_id(0)]); }});\n"
        )
    };
    format!(
        "#include \"kernels.hpp\"\nvoid {name}(sycl::queue &q, float *data) {{ {} }}",
        launch("step") + &launch("warp_sum")
    )
}

fn launched_twice() -> Project {
    let project = Project::with(&[("kernels.hpp", KERNELS), ("a.cpp", &launches("a")), ("b.cpp", &launches("b"))]);
    assert_eq!(project.lint(&[]).rules(), ["divergent-collective", "assumed-sub-group-size"]);
    project.run(&["--write-baseline", FILE]);
    project
}

#[test]
fn it_holds_whichever_launch_a_run_sees() {
    let project = launched_twice();
    let before = project.read(FILE);
    for file in ["a.cpp", "b.cpp", "kernels.hpp"] {
        assert_eq!(project.lint(&["--baseline", FILE, "--named-only", file]).places(), NONE, "{file}");
        project.run(&["--write-baseline", FILE, "--named-only", file]);
        assert_eq!(project.read(FILE), before, "{file}");
    }
    std::fs::remove_file(project.path("a.cpp")).unwrap();
    assert_eq!(news(&project), NONE);
}

#[test]
fn a_new_kernel_that_counts_on_an_old_width_is_new() {
    let project = launched_twice();
    project.write("c.cpp", launches("c"));
    for path in [".", "c.cpp"] {
        assert_eq!(project.lint(&["--baseline", FILE, "--named-only", path]).rules(), ["assumed-sub-group-size"]);
    }
}

#[test]
fn a_caller_that_only_gives_sizes_does_not_bring_a_fault_back() {
    let launch = "#include <sycl/sycl.hpp>
void total(sycl::queue &q, const float *in, float *out, int lanes, int rows) {
  sycl::range<2> block(rows, lanes);
  q.parallel_for(sycl::nd_range<2>(block, block), [=](sycl::nd_item<2> it) {
    int id = it.get_local_id(1), row = it.get_local_id(0);
    float sum = in[row * 32 + id];
    for (int step = 16; step > 0; step /= 2) sum += sycl::shift_group_left(it.get_sub_group(), sum, step);
    if (id == 0) out[row] = sum;
  });
}
";
    let caller = "void run(sycl::queue &q, float *in, float *out) { total(q, in, out, 32, 4); }\n";
    let project = Project::with(&[("a.cpp", format!("{launch}{caller}").as_str())]);
    assert_eq!(project.lint(&[]).rules(), ["assumed-sub-group-size"]);
    assert_eq!(project.run(&["--write-baseline", FILE]).status, 0);
    project.edit("a.cpp", "void run(", "void start(");
    assert_eq!(news(&project), NONE);
}

#[test]
fn mending_the_first_use_of_a_name_does_not_bring_back_the_others() {
    let project = baselined();
    project.edit("src/port.cpp", "cudaFree(data);", "");
    assert_eq!(news(&project), NONE);
}

#[test]
fn a_renamed_file_keeps_its_entries_and_a_copy_gets_none() {
    let project = baselined();
    project.write("lib/moved.cpp", PORT);
    assert_eq!(project.lint(&["--baseline", FILE, "lib"]).places(), project.lint(&["lib"]).places());
    std::fs::remove_file(project.path("src/port.cpp")).unwrap();
    assert_eq!(news(&project), NONE);
    project.edit("lib/moved.cpp", "return slow", "return sycl::native::exp(t) + slow");
    assert_eq!(news(&project), ["lib/moved.cpp:9"]);
}

#[test]
fn it_holds_when_another_release_underlined_other_code_in_the_statement() {
    let project = baselined();
    project.edit(FILE, "\"sycl::group_barrier(", "\"group_barrier(");
    assert_eq!(news(&project), NONE);
}

#[test]
fn a_fix_removes_one_line_from_the_file() {
    let project = baselined();
    let before = project.read(FILE);
    project.edit("src/port.cpp", "fast = sycl::native::", "fast = sycl::");
    project.run(&["--write-baseline", FILE]);
    let after = project.read(FILE);
    assert_eq!(before.lines().filter(|line| !after.contains(line)).count(), 1);
    assert_eq!(after.lines().count(), before.lines().count() - 1);
}

#[test]
fn it_holds_from_any_folder_and_from_the_configuration() {
    let project = baselined();
    assert_eq!(run_in(&project.path("src"), &["--baseline", "../baseline.json", "port.cpp"]).status, 0);
    project.write("sycl-lint.toml", "baseline = \"ci/accepted.json\"");
    project.run(&[]).assert_failed("ci/accepted.json does not exist");
    project.write("ci/accepted.json", "");
    assert_eq!(run_in(&project.path("src"), &["--write-baseline", "../ci/accepted.json"]).status, 0);
    assert_eq!([project.run(&[]).status, run_in(&project.path("src"), &[]).status], [0, 0]);
}

#[test]
fn a_partial_run_keeps_what_it_did_not_check() {
    let project = baselined();
    let before = project.read(FILE);
    project.write("more/a.cpp", "float f(float x) { return sycl::native::exp(x); }");
    project.run(&["--write-baseline", FILE, "more"]);
    project.run(&["--write-baseline", FILE, "--select", "leftover-dpct"]);
    assert_eq!(news(&project), NONE);
    std::fs::remove_file(project.path("more/a.cpp")).unwrap();
    project.run(&["--write-baseline", FILE, "src"]);
    assert_eq!(project.read(FILE), before);
}

#[test]
fn a_broken_or_newer_file_is_refused_and_kept() {
    let project = Project::with(&[("src/port.cpp", PORT), ("out.txt", "old")]);
    for (text, message) in [
        (&VERSION_1[..200], "not a valid baseline"),
        (&VERSION_1.replace("\"advisories\": [\n", "\"advisories\": [\n<<<<<<< HEAD\n"), "   5 | <<<<<<< HEAD"),
        (&VERSION_1.replace("\"code\"", "\"text\""), "missing field `code`"),
        (&VERSION_1.replace("\"version\": 1", "\"version\": 2").replace("advisories", "other"), "upgrade sycl-lint"),
        (&project.run(&["--format", "json"]).stdout, "is not a baseline"),
        ("My notes.", "not a valid baseline"),
    ] {
        project.write(FILE, text);
        project.run(&["--baseline", FILE, "--exit-zero", "--output", "out.txt"]).assert_failed(message);
        project.run(&["--write-baseline", FILE]).assert_failed(message);
        assert_eq!([project.read(FILE), project.read("out.txt")], [text, "old"]);
    }
}

#[test]
fn nothing_but_a_whole_run_replaces_it() {
    let project = baselined();
    let before = project.read(FILE);
    project.edit("src/port.cpp", "native::", "");
    let failed = project.run(&["--write-baseline", FILE, "src", "absent"]);
    failed.assert_failed("was not written, because the run failed");
    assert!(!failed.stdout.contains("baselined"), "{failed:?}");
    project.run(&["--write-baseline", FILE, "--changed-since", "HEAD"]).assert_failed("cannot be used with");
    project.run(&["--baseline", FILE, "--output", FILE]).assert_failed("it is a baseline");
    project.run(&["--output", FILE]).assert_failed("it is a baseline");
    project.run(&["--record", FILE]).assert_failed("it is a baseline");
    project.run(&["--write-baseline", "src/port.cpp"]).assert_failed("it is a source file");
    assert_eq!(project.read(FILE), before);
}

#[cfg(unix)]
#[test]
fn odd_paths_stay_text() {
    let project = Project::with(&[("a\n\"é%\u{1b}[2J\u{9b}::.cpp", PORT)]);
    project.run(&["--write-baseline", FILE]);
    assert!(!project.read(FILE).contains(['\u{1b}', '\u{9b}']));
    assert_eq!(news(&project), NONE);
}
