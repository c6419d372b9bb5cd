//! Device code that cannot be followed is a gap, and never passes for clean.

use crate::common::{Project, Report, lint};

/// A source with one launch, whose kernel has `it`.
fn kernel(top: &str, body: &str) -> Report {
    lint(&format!(
        "#include <sycl/sycl.hpp>\n{top}\nvoid run(sycl::queue &q, int *x) {{\n\
         q.parallel_for(sycl::nd_range<1>(1024, 64), [=](sycl::nd_item<1> it) {{\n{body}\n}});\n}}\n"
    ))
}

fn assert_only_gap(report: &Report, reason: &str) {
    assert_eq!(report.rules(), ["not-analysed"]);
    let message = report.only("not-analysed")["message"].as_str().unwrap();
    assert!(message.contains(reason), "{message}");
}

#[test]
fn a_helper_that_does_not_parse_is_a_gap_and_may_change_its_arguments() {
    let report = kernel(
        "void reset(int &t) { t = < < 0; }",
        "int t = it.get_local_id(0); reset(t); if (t) group_barrier(it.get_group());",
    );
    assert_eq!(report.rules(), ["not-analysed", "partly-analysed"]);
    assert!(report.only("not-analysed")["message"].as_str().unwrap().contains("does not parse"));
}

#[test]
fn a_kernel_that_only_calls_an_undefined_function_is_a_gap() {
    for top in ["SYCL_EXTERNAL void step(int *x, sycl::nd_item<1> it);", ""] {
        let report = kernel(top, "step(x, it);");
        assert_only_gap(&report, "not defined");
        assert_eq!(report.coverage()["kernels_analysed"], 0);
    }
}

#[test]
fn a_kernel_with_work_of_its_own_is_partly_analysed_if_a_missing_library_gets_its_item() {
    let report = kernel("", "x[it.get_global_id(0)] = library::noise(it);");
    assert_eq!(report.rules(), ["partly-analysed"]);
    assert!(kernel("", "x[it.get_global_id(0)] = library::noise(1);").advisories().is_empty());
    assert_eq!(report.coverage()["kernels_analysed"], 1);
}

#[test]
fn a_missing_fragment_in_a_kernel_is_a_gap() {
    assert_only_gap(&kernel("", "#include \"body.inc\""), "was not found");
}

#[test]
fn types_that_double_at_each_level_are_a_gap_if_their_members_do() {
    let aliases: String = (1..=40).map(|level| format!("using T{level} = Pair<T{0}, T{0}>;\n", level - 1)).collect();
    for (members, analysed) in [("", 1), ("A a; B b;", 0)] {
        let top = format!("template <class A, class B> struct Pair {{ {members} }};\nusing T0 = int;\n{aliases}");
        let report = kernel(&top, "T40 pair; group_barrier(it.get_group());");
        assert!(report.rules().iter().all(|rule| *rule == "not-analysed"));
        assert_eq!(report.coverage()["kernels_analysed"], analysed);
    }
}

#[test]
fn a_merge_conflict_is_a_gap_and_no_cuda_launch() {
    assert_only_gap(&kernel("", "<<<<<<< HEAD\nit.barrier();\n=======\n>>>>>>> other"), "does not parse");
}

#[test]
fn code_that_does_not_parse_says_why() {
    let too_deep = format!("x[0] = {}1{};", "(".repeat(2100), ")".repeat(2100));
    for (body, reason) in [
        ("EACH_TILE(t) { it.barrier(); }", "macro `EACH_TILE`, which is not defined; define it with -D"),
        ("x[0] = x[1] OPERATOR x[2];", "macro `OPERATOR`"),
        ("x[0] = LIMIT + / 2;", "does not parse at `/`"),
        ("x[0] = f(1, 2 + );", "does not parse at `)`"),
        ("using P = T *RESTRICT;", "macro `RESTRICT`"),
        ("int a = 1, 2;", "does not parse at `2`"),
        ("x[0] = x[1]];", "a `]` has no partner"),
        (&too_deep, "limit of 2000 levels"),
    ] {
        assert_only_gap(&kernel("", body), reason);
    }
}

#[test]
fn device_code_past_the_last_configuration_is_a_gap_that_names_its_flag() {
    let modes: String = (1..=16).map(|n| format!("#if MODE == {n}\nx[it.get_global_id(0)] = {n};\n#endif\n")).collect();
    assert_only_gap(&kernel("", &modes), "lint again with `-DMODE=16`");
}

const STEP: &str =
    "#include <sycl/sycl.hpp>\ninline void step(sycl::nd_item<1> it) { group_barrier(it.get_group()); }\n";
const LAUNCH: &str = "#include \"step.hpp\"\n\
    void run(sycl::queue &q) { q.parallel_for(sycl::nd_range<1>(64, 64), [](sycl::nd_item<1> it) { step(it); }); }\n";

#[test]
fn a_named_header_with_more_users_than_are_analysed_is_a_gap() {
    let project = Project::with(&[(".git/HEAD", ""), ("near/step.hpp", STEP), ("far/away/a.cpp", LAUNCH)]);
    (0..128).for_each(|n| project.write(&format!("near/{n}.cpp"), LAUNCH));
    assert_only_gap(&project.lint(&["near/step.hpp"]), "not in the other 1; add `far/away` to the paths");
    assert!(project.lint(&["near/step.hpp", "far/away"]).advisories().is_empty());
}

#[test]
fn a_named_header_whose_launch_lies_beyond_the_search_is_a_gap() {
    let project = Project::with(&[(".git/HEAD", ""), ("include/step.hpp", STEP), ("src/a.cpp", LAUNCH)]);
    (0..5001).for_each(|n| project.write(&format!("data/{n}"), ""));
    assert_only_gap(&project.lint(&["--ignore", "partly-analysed", "include/step.hpp"]), "over 5000 files");
    assert!(project.lint(&["include/step.hpp", "src"]).advisories().is_empty());
}
