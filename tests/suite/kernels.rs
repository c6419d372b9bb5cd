//! The kernel rules across files and flags, and what their messages say.

use crate::common::{Project, Report, lint, lint_with};
use serde_json::{Value, json};
use sycl_lint::limits::{Limit, MOST_RELAY_LOADS};

const PINNED: &str = "pinned-sub-group-size";
const ASSUMED: &str = "assumed-sub-group-size";
const MISMATCH: &str = "sub-group-launch-mismatch";
const DIVERGENT: &str = "divergent-collective";

const SYCL: &str = "#include <sycl/sycl.hpp>\n";
const PIN_32: &str = "[[sycl::reqd_sub_group_size(32)]]";
const GUARDED_BARRIER: &str = "if (it.get_global_id(0) >= n) return;\ngroup_barrier(it.get_group());";

/// A source with one launch, whose kernel has `it`, `x` and `n`.
fn source(top: &str, attribute: &str, body: &str) -> String {
    format!(
        "{SYCL}{top}\nvoid run(sycl::queue &q, float *x, int n) {{\n\
         q.parallel_for(sycl::nd_range<1>(1024, 128), [=](sycl::nd_item<1> it) {attribute} {{\n{body}\n}});\n}}\n"
    )
}

fn ladder(width: &str) -> String {
    format!(
        "float v = x[it.get_global_id(0)];\n\
         for (int m = {width} / 2; m > 0; m /= 2) v += sycl::permute_group_by_xor(it.get_sub_group(), v, m);\n\
         x[it.get_global_id(0)] = v;"
    )
}

/// A launch that gives each sub-group one row, and counts on sub-groups of `width`.
fn row_grid(width: &str, attribute: &str) -> String {
    format!(
        "{SYCL}void run(sycl::queue &q, int *done, size_t rows) {{
           const auto sizes = q.get_device().get_info<sycl::info::device::sub_group_sizes>();
           const size_t each = 256 / {width};
           const sycl::nd_range<1> shape((rows + each - 1) / each * 256, 256);
           q.parallel_for(shape, [=](sycl::nd_item<1> it) {attribute} {{
             auto sg = it.get_sub_group();
             const size_t row = it.get_group(0) * sg.get_group_linear_range() + sg.get_group_linear_id();
             if (row < rows) done[row] = 1;
           }});
         }}"
    )
}

fn errors(report: &Report) -> Vec<&str> {
    report.rules().into_iter().filter(|rule| *rule != PINNED).collect()
}

/// The files of an advisory and its evidence.
fn files(advisory: &Value) -> Vec<&str> {
    let places = advisory["related"].as_array().unwrap().iter().chain([advisory]);
    let mut paths: Vec<&str> = places.map(|place| place["path"].as_str().unwrap()).collect();
    paths.sort();
    paths.dedup();
    paths
}

#[track_caller]
fn assert_says(advisory: &Value, parts: &[&str]) {
    let message = advisory["message"].as_str().unwrap();
    assert!(parts.iter().all(|part| message.contains(part)), "expected {parts:?} in {message:?}");
}

#[test]
fn a_width_in_a_header_is_cited() {
    let main = source("#include \"warp.h\"", "", &ladder("WARP"));
    let report = Project::with(&[("main.cpp", &main), ("warp.h", "#define WARP 32\n")]).lint(&["."]);
    assert_eq!(files(report.only(ASSUMED)), ["main.cpp", "warp.h"]);
}

#[test]
fn an_attribute_in_a_header_pins_the_kernel() {
    let main = source("#include \"pin.h\"", "PIN", &ladder("32"));
    let rules = |pin: &str| {
        let header = format!("#define PIN {pin}\n");
        Project::with(&[("main.cpp", &main), ("pin.h", &header)]).lint(&["."]).rules().join(" ")
    };
    assert_eq!(rules(PIN_32), PINNED);
    assert_eq!(rules(""), ASSUMED);
}

#[test]
fn a_kernel_in_another_source_takes_the_pin_of_its_launch() {
    let signature = "SYCL_EXTERNAL void fold(sycl::nd_item<1> it, float *x)";
    let kernel = format!("{SYCL}{signature} {{\n{}\n}}\n", ladder("32"));
    let report = |attribute| {
        let main = source(&format!("{signature};"), attribute, "fold(it, x);");
        Project::with(&[("main.cpp", &main), ("fold.cpp", &kernel)]).lint(&["."])
    };
    assert_eq!(report(PIN_32).rules(), [PINNED]);
    assert_eq!(files(report("").only(ASSUMED)), ["fold.cpp", "main.cpp"]);
}

#[test]
fn a_barrier_in_another_source_is_reported_at_the_diverging_call() {
    let signature = "SYCL_EXTERNAL void meet(sycl::nd_item<1> it)";
    let main = source(&format!("{signature};"), "", "if (it.get_local_id(0) < 5) meet(it);");
    let meet = format!("{SYCL}{signature} {{ group_barrier(it.get_group()); }}\n");
    let report = Project::with(&[("main.cpp", &main), ("meet.cpp", &meet)]).lint(&["."]);
    assert_eq!(report.only(DIVERGENT)["path"], "main.cpp");
    assert_eq!(files(report.only(DIVERGENT)), ["main.cpp", "meet.cpp"]);
}

#[test]
fn programs_that_share_names_keep_their_own_widths() {
    let main = source("#include \"warp.h\"", PIN_32, &ladder("WARP"));
    let project = Project::with(&[
        ("a/main.cpp", &main),
        ("a/warp.h", "constexpr int WARP = 32;\n"),
        ("b/main.cpp", &main),
        ("b/warp.h", "constexpr int WARP = 64;\n"),
    ]);
    assert_eq!(files(project.lint(&["."]).only(ASSUMED)), ["b/main.cpp", "b/warp.h"]);
}

#[test]
fn a_file_included_into_a_lambda_is_part_of_its_kernel() {
    for name in ["body.cpp", "body.inc", "body.sycl"] {
        let main = source("", "", &format!("#include \"{name}\""));
        let report = Project::with(&[("main.cpp", &main), (name, GUARDED_BARRIER)]).lint(&["."]);
        assert_eq!(report.rules(), [DIVERGENT], "{name}");
        assert_eq!(report.only(DIVERGENT)["path"], name);
        assert_eq!(report.lines(DIVERGENT), [2]);
    }
}

#[test]
fn a_missing_header_hides_no_fault() {
    assert_eq!(lint(&source("#include \"absent.h\"", "", GUARDED_BARRIER)).rules(), [DIVERGENT]);
}

#[test]
fn a_width_from_a_missing_header_is_not_guessed() {
    let top = "#include \"absent.h\"";
    for width in ["WARP", "32"] {
        let report = lint(&source(top, "[[sycl::reqd_sub_group_size(WARP)]]", &ladder(width)));
        assert_eq!(errors(&report), ["partly-analysed"]);
        assert!(report.only("partly-analysed")["help"].as_str().unwrap().contains("-DWARP="));
    }
}

#[test]
fn a_fault_that_hangs_on_a_missing_constant_is_undecided() {
    for guard in ["it.get_local_id(0) >= WORKERS", "WORKERS && it.get_local_id(0) > 5"] {
        let text =
            source("#include \"absent.h\"", "", &format!("if ({guard}) return;\ngroup_barrier(it.get_group());"));
        assert!(lint(&text).only("partly-analysed")["help"].as_str().unwrap().contains("-DWORKERS="));
        assert_eq!(lint_with(&text, &["-DWORKERS=64"]).rules(), [DIVERGENT]);
    }
}

#[test]
fn a_message_gives_inputs_for_which_the_fault_shows() {
    let body = "if (n * 3 + 1 == 2332 && it.get_local_id(0) > 5) return;\ngroup_barrier(it.get_group());";
    assert_says(lint(&source("", "", body)).only(DIVERGENT), &["when `n` is 777"]);
}

#[test]
fn a_fault_at_a_size_that_no_target_offers_is_not_reported() {
    let text = source("", "[[sycl::reqd_sub_group_size(16)]]", &ladder("32"));
    assert_eq!(errors(&lint_with(&text, &["--target", "intel-pvc"])), [ASSUMED]);
    assert_eq!(lint_with(&text, &["--target", "nvidia"]).rules(), [PINNED]);
}

#[test]
fn an_attribute_macro_from_a_missing_header_may_be_a_pin() {
    let report = lint(&source("#include \"absent.h\"", "KERNEL_ATTRIBUTES(32)", &ladder("32")));
    assert_eq!(report.of(ASSUMED), [&Value::Null; 0]);
}

#[test]
fn a_define_sets_the_width() {
    let text = source("#ifndef WARP\n#define WARP 32\n#endif", "[[sycl::reqd_sub_group_size(WARP)]]", &ladder("32"));
    assert_eq!(errors(&lint(&text)), [""; 0]);
    assert_says(lint_with(&text, &["-DWARP=16"]).only(ASSUMED), &["32", "16"]);
}

#[test]
fn targets_decide_whether_a_pin_is_portable() {
    let text = source("", PIN_32, &ladder("32"));
    assert_says(lint(&text).only(PINNED), &["32", "AMD CDNA"]);
    assert_eq!(lint_with(&text, &["--target", "intel-pvc,nvidia"]).rules(), [""; 0]);
    assert_eq!(lint_with(&text, &["--target", "nvidia,amd-cdna"]).rules(), [PINNED]);
}

#[test]
fn targets_decide_which_sizes_a_kernel_may_get() {
    let (kernel, grid) = (source("", "", &ladder("32")), row_grid("32", ""));
    assert_eq!(lint_with(&kernel, &["--target", "nvidia"]).rules(), [""; 0]);
    assert_says(lint_with(&kernel, &["--target", "intel-pvc"]).only(ASSUMED), &["16"]);
    assert_eq!(lint_with(&grid, &["--target", "intel-pvc"]).rules(), [""; 0]);
    assert_eq!(lint_with(&grid, &["--target", "amd-cdna"]).rules(), [MISMATCH]);
}

#[test]
fn a_default_size_in_the_database_holds_unless_an_attribute_overrides_it() {
    let errors_at = |size: u32, attribute: &str| {
        let project = Project::with(&[("main.cpp", &source("", attribute, &ladder("32")))]);
        let command = format!("icpx -fsycl -fsycl-default-sub-group-size={size} -c main.cpp");
        let database = json!([{"directory": project.path(""), "file": "main.cpp", "command": command}]);
        project.write("compile_commands.json", database.to_string());
        errors(&project.lint(&["main.cpp"])).join(" ")
    };
    assert_eq!(errors_at(32, ""), "");
    assert_eq!(errors_at(16, ""), ASSUMED);
    assert_eq!(errors_at(16, PIN_32), "");
}

#[test]
fn a_damaged_function_costs_only_itself() {
    let damaged = "void damaged(sycl::queue &q) {\n\
                   q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) { if (1 2 ? ) group_barrier(it.get_group()); });\n}";
    let report = lint(&source(damaged, "", GUARDED_BARRIER));
    assert_eq!(report.rules(), ["not-analysed", DIVERGENT]);
    assert_eq!([&report.coverage()["kernels"], &report.coverage()["kernels_analysed"]], [2, 1]);
}

#[test]
fn a_mismatch_gives_the_breaking_size_and_the_share_lost() {
    assert_says(lint(&row_grid("32", "")).only(MISMATCH), &["size 64", "50%"]);
    assert_says(lint(&row_grid("8", PIN_32)).only(MISMATCH), &["32", "75%"]);
    let smallest = row_grid("*std::min_element(sizes.begin(), sizes.end())", "");
    assert_says(lint(&smallest).only(MISMATCH), &["size 16", "75%"]);
}

#[test]
fn all_that_one_return_cuts_off_is_one_advisory() {
    let report = lint(&source("", "", &format!("{GUARDED_BARRIER}\ngroup_barrier(it.get_group());")));
    assert_eq!(report.lines(DIVERGENT), [6]);
    let related = report.only(DIVERGENT)["related"].as_array().unwrap();
    assert!([5, 7].iter().all(|line| related.iter().any(|place| place["line"] == *line)), "{related:?}");
}

#[test]
fn a_second_stage_with_too_many_loads_is_undecided() {
    let with_loads = |count: usize| {
        let loads: String = (0..count).map(|at| format!("sum += slots[{}];\n", at % 4)).collect();
        let body = format!(
            "auto &slots = *sycl::ext::oneapi::group_local_memory_for_overwrite<float[128]>(it.get_group());
             auto sg = it.get_sub_group();
             const float part = sycl::reduce_over_group(sg, x[it.get_global_id(0)], sycl::plus<float>());
             if (sg.leader()) slots[sg.get_group_linear_id()] = part;
             sycl::group_barrier(it.get_group());
             float sum = 0;
             {loads}
             x[it.get_global_id(0)] = sum;"
        );
        lint(&source("", "", &body))
    };
    assert_eq!(errors(&with_loads(MOST_RELAY_LOADS)), [ASSUMED]);
    let report = with_loads(MOST_RELAY_LOADS + 1);
    assert_eq!(report.rules(), ["partly-analysed"]);
    assert_says(report.only("partly-analysed"), &[Limit::MOST_RELAY_LOADS.bounds]);
    assert_eq!(report.0["kernels"][0]["undecided"][0]["rules"], json!([ASSUMED]));
}

#[test]
fn a_work_group_too_large_to_count_is_oversized() {
    let report = lint(&format!(
        "{SYCL}void run(sycl::queue &q, float *x) {{
           const size_t B = 1ul << 30;
           q.parallel_for(sycl::nd_range<3>({{B, B, B}}, {{B, B, B}}), [=](sycl::nd_item<3> it) {{
             auto sg = it.get_sub_group();
             float s = 0;
             for (int i = sg.get_local_linear_id(); i < 99; i += 32) s += x[i];
             x[it.get_global_id(0)] = sycl::reduce_over_group(sg, s, sycl::plus<float>());
           }});
         }}"
    ));
    assert_eq!(report.lines("oversized-work-group"), [4]);
}
