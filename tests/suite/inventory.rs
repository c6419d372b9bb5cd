//! Kernels as users count them: which are listed, their statuses, and what the report says of the rest.

use serde_json::Value;

use crate::common::{Project, Report, lint, lint_with};

const SYCL: &str = "#include <sycl/sycl.hpp>\n";
const FUNCTOR: &str = "template <class T> struct Fill {\n  T *p;\n  \
                       void operator()(sycl::nd_item<1> it) const { p[it.get_global_id(0)] = 0; }\n};\n";
const SUBMIT: &str = "template <class K> void submit(sycl::queue &q, size_t n, K k) {\n  \
                      q.submit([&](sycl::handler &h) { h.parallel_for(sycl::nd_range<1>(n, 64), k); });\n}\n";

fn kernels(report: &Report) -> &[Value] {
    report.0["kernels"].as_array().unwrap()
}

/// "name status".
fn listed(report: &Report) -> Vec<String> {
    kernels(report).iter().map(|it| format!("{} {}", it["name"], it["status"]).replace('"', "")).collect()
}

fn reason(report: &Report) -> &str {
    kernels(report)[0]["undecided"][0]["reason"].as_str().unwrap()
}

#[test]
fn instances_are_one_kernel_launched_where_the_wrapper_is_called() {
    let report = lint(&format!(
        "{SYCL}{FUNCTOR}{SUBMIT}void run(sycl::queue &q, float *a, int *b) {{\n\
         submit(q, 64, Fill<float>{{a}});\nsubmit(q, 128, Fill<float>{{a}});\nsubmit(q, 64, Fill<int>{{b}});\n}}"
    ));
    assert_eq!(listed(&report), ["Fill checked"]);
    let kernel = &kernels(&report)[0];
    let lines: Vec<_> = kernel["launches"].as_array().unwrap().iter().map(|it| &it["line"]).collect();
    assert_eq!(lines, [10, 11, 12]);
    assert_eq!(
        (&kernel["instances"], &kernel["line"], &report.coverage()["kernels"]),
        (&2.into(), &4.into(), &1.into())
    );
}

#[test]
fn a_forwarding_wrapper_is_no_kernel() {
    let wrappers = [
        "template <class K> struct Pinned { K k; void operator()(sycl::nd_item<1> it) const { k(it); } };\n\
         template <class K> void go(sycl::queue &q, K k) { submit(q, 64, Pinned<K>{k}); }",
        "template <class K> void go(sycl::queue &q, K k) { submit(q, 64, [=](sycl::nd_item<1> it) { k(it); }); }",
    ];
    for wrapper in wrappers {
        let top = format!("{SYCL}{FUNCTOR}{SUBMIT}{wrapper}\n");
        let used = "void run(sycl::queue &q, int *p) { go(q, Fill<int>{p}); go(q, [=](sycl::nd_item<1>) { *p; }); }";
        assert_eq!(listed(&lint(&format!("{top}{used}"))), ["Fill checked", "lambda in run checked"]);
        assert_eq!(listed(&lint(&top)), ["Fill partial"]);
    }
}

#[test]
fn a_helper_that_is_called_is_no_kernel() {
    let report = lint(&format!(
        "{SYCL}void step(int *p, sycl::nd_item<1> it) {{ p[it.get_global_id(0)] = 0; }}\n\
         void unused(int *p, sycl::nd_item<1> it) {{ p[it.get_global_id(0)] = 1; }}\n\
         void run(sycl::queue &q, int *p) {{\n\
         q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {{ step(p, it); }}).wait();\n\
         q.parallel_for<class tag>(sycl::range<1>(64), [=](sycl::id<1> i) {{ p[i] = 2; }});\n}}"
    ));
    assert_eq!(listed(&report), ["unused partial", "step checked", "tag checked"]);
}

#[test]
fn a_lost_launch_names_its_function_and_header_in_one_note() {
    let report = lint(&format!(
        "{SYCL}#include <far/launch.h>\n#include <far/tensor.h>\n{FUNCTOR}void run(sycl::queue &q, int *p) {{\n\
         auto fill = Fill<int>{{p}};\nlaunch_it(q, fill);\nlaunch_it(q, [=](sycl::nd_item<1> it) {{ *p; }});\n}}"
    ));
    assert_eq!(listed(&report), ["Fill partial", "lambda in run partial"]);
    assert!(reason(&report).contains("`launch_it`") && reason(&report).contains("`far/launch.h`"), "{report:?}");
    assert!(report.only("partly-analysed")["message"].as_str().unwrap().starts_with("2 kernels were"));
}

#[test]
fn a_launch_in_any_unit_counts() {
    let header = format!("{SYCL}{FUNCTOR}{SUBMIT}");
    let user = "#include \"k.h\"\nvoid run(sycl::queue &q, int *p) { submit(q, 64, Fill<int>{p}); }";
    for [a, b] in [[user, "#include \"k.h\""], ["#include \"k.h\"", user]] {
        let report = Project::with(&[("k.h", &header), ("a.cpp", a), ("b.cpp", b)]).lint(&["."]);
        assert_eq!((listed(&report), report.advisories().len()), (vec!["Fill checked".to_owned()], 0));
    }
}

const GUARDED: &str = "void run(sycl::queue &q, int mode) {\n  if (mode != 1) return;\n  \
    q.parallel_for(sycl::nd_range<1>(1024, 64), [=](sycl::nd_item<1> it) {\n    \
    if (it.get_global_id(0) >= 1000) return;\n    sycl::group_barrier(it.get_group());\n  }).wait();\n}\n";

#[test]
fn a_launch_is_dead_only_if_no_source_reaches_it() {
    let main = format!("{SYCL}{GUARDED}void more(sycl::queue &);\nint main() {{ sycl::queue q; run(q, 0); more(q); }}");
    let with = |mode: u8| {
        let other = format!("{SYCL}void run(sycl::queue &, int);\nvoid more(sycl::queue &q) {{ run(q, {mode}); }}");
        Project::with(&[("a.cpp", &main), ("b.cpp", &other)]).lint(&["."])
    };
    assert_eq!(with(1).rules(), ["divergent-collective"]);
    assert_eq!(with(2).rules(), ["partly-analysed"]);
    assert!(reason(&with(2)).contains("rule out its launch"));
}

#[test]
fn a_function_whose_address_is_taken_has_other_callers() {
    let report = lint(&format!("{SYCL}{GUARDED}int main() {{ sycl::queue q; run(q, 0); on_request(&run); }}"));
    assert_eq!(report.rules(), ["divergent-collective"]);
}

#[test]
fn a_hierarchical_launch_is_listed_as_partial() {
    let report = lint(&format!(
        "{SYCL}void run(sycl::queue &q, int *p) {{ q.submit([&](sycl::handler &h) {{\n\
         h.parallel_for_work_group(sycl::range<1>(4), sycl::range<1>(64), [=](sycl::group<1> g) {{\n\
         p[g.get_group_id(0)] += 1;\n\
         g.parallel_for_work_item([&](sycl::h_item<1> it) {{ p[4 + it.get_global_id(0)] = 0; }});\n}}); }}); }}"
    ));
    assert_eq!((listed(&report), report.rules()), (vec!["lambda in run partial".to_owned()], vec!["partly-analysed"]));
    assert!(reason(&report).contains("parallel_for_work_group"));
}

#[test]
fn a_bad_range_is_placed_at_the_caller_and_stays_in_a_baseline_that_holds_the_wrapper() {
    let calls = "void run(sycl::queue &q, int *p) {\nsubmit(q, 1000, Fill<int>{p});\n}";
    let project = Project::with(&[("a.cpp", &format!("{SYCL}{FUNCTOR}{SUBMIT}{calls}"))]);
    let report = project.lint(&["a.cpp"]);
    let advisory = report.only("invalid-nd-range");
    assert_eq!([&advisory["line"], &advisory["column"], &advisory["end_column"]], [10, 11, 15]);
    let entry = r#""path":"a.cpp","rule":"invalid-nd-range","function":"submit","code":"sycl::nd_range<1>(n,64)""#;
    project.run(&["--write-baseline", "old.json", "a.cpp"]);
    let header = project.read("old.json").split('[').next().unwrap().to_owned();
    project.write("old.json", format!("{header}[{{{entry},\"context\":\"\"}}]}}"));
    assert_eq!(project.lint(&["--baseline", "old.json", "a.cpp"]).rules(), [""; 0]);
}

#[test]
fn the_table_has_a_row_for_each_kernel() {
    let run = Project::with(&[("a.cpp", &format!("{SYCL}{FUNCTOR}"))]).run(&["--list-kernels"]);
    let expected = "Status   Kernel  Place    Launches  Instances  Reason\n\
                    partial  Fill    a.cpp:4  0         1          no launch was found\n\
                    1 note in 1 file; analysed 1 of 1 kernel (1 partial) and 0 of 0 collectives.\n";
    assert_eq!((run.status, &*run.stdout), (0, expected));
}

#[test]
fn rules_that_read_the_source_run_no_kernel_and_say_so() {
    let source = format!("{SYCL}{GUARDED}");
    let report = lint_with(&source, &["--select", "native-math,leftover-dpct"]);
    assert_eq!(
        (listed(&report), &report.coverage()["kernels_analysed"]),
        (vec!["lambda in run not-analysed".into()], &0.into())
    );
    let project = Project::with(&[("a.cpp", &source)]);
    assert!(project.run(&["--select", "native-math"]).stdout.ends_with("no selected rule analyses kernels.\n"));
    assert!(!project.run(&["--select", "native-math", "--dump", "ir"]).stdout.contains("root run"));
    let dump = project.run(&["--dump", "ir"]).stdout;
    assert!(dump.contains("root run") && dump.contains("global [1, 1, 1024] local [1, 1, 64]"), "{dump}");
}
