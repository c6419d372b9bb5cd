//! Includes, feature macros and limits, as a user of the binary meets them.

use crate::common::{Project, lint, lint_with};

const SYCL: &str = "#include <sycl/sycl.hpp>\n";
const NATIVE: &str = "inline float f(float x) { return sycl::native::exp(x); }\n";

/// Whether `main` gets its `FAST` macro from a header that means `native::exp`.
fn finds_header(main: &str, include: &str, headers: &[(&str, bool)], args: &[&str]) -> bool {
    let project =
        Project::with(&[(main, &format!("{SYCL}#include {include}\nfloat f(float x) {{ return FAST(x); }}\n"))]);
    for (path, is_native) in headers {
        project.write(path, if *is_native { "#define FAST sycl::native::exp\n" } else { "#define FAST sycl::exp\n" });
    }
    project.lint(args).lines("native-math") == [3]
}

#[test]
fn includes_are_sought_beside_the_includer_and_then_along_the_search_path() {
    assert!(finds_header("a/m.cpp", "\"x.h\"", &[("a/x.h", true), ("b/x.h", false)], &["-I", "b", "a"]));
    assert!(finds_header("a/m.cpp", "<x.h>", &[("a/x.h", false), ("b/x.h", true)], &["-I", "b", "a"]));
}

#[test]
fn an_unresolved_include_takes_the_clearly_nearest_file() {
    let above = [("lib/include/x.h", true), ("include/x.h", false)];
    assert!(finds_header("lib/src/gpu/m.cpp", "\"x.h\"", &above, &["lib/src/gpu"]));
    let twins = [("scan-cuda/x.h", true), ("scan-omp/x.h", false), ("sort-cuda/x.h", false), ("include/x.h", false)];
    assert!(finds_header("scan-sycl/m.cpp", "\"x.h\"", &twins, &["scan-sycl"]));
    assert!(finds_header("scan-sycl/m.cpp", "\"x.h\"", &twins, &["."]));
    assert!(!finds_header("a/m.cpp", "\"x.h\"", &[("b/x.h", true), ("c/x.h", false)], &["."]));
    assert!(finds_header("a/m.cpp", "\"x.h\"", &[("b/x.h", true), ("c/x.h", true)], &["."]));
    assert!(!finds_header("a/m.cpp", "<math.h>", &[("a/util/math.h", true)], &["."]));
    assert!(!finds_header("a/m.cpp", "\"x.h\"", &[("unrelated/x.h", true)], &["a"]));
}

#[test]
fn library_headers_are_not_read_but_a_derived_helper_is() {
    assert!(!finds_header("m.cpp", "\"dpct/dpct.hpp\"", &[("dpct/dpct.hpp", true)], &["."]));
    assert!(!finds_header(
        "m.cpp",
        "\"lib/dpct/math.hpp\"",
        &[("lib/dpct/math.hpp", true), ("lib/dpct/dpct.hpp", true)],
        &["."]
    ));
    assert!(finds_header("m.cpp", "\"dpct/helper.hpp\"", &[("dpct/helper.hpp", true)], &["."]));
}

#[test]
fn features_are_analysed_unless_a_flag_rules_them_out() {
    let source = format!("{SYCL}#ifdef FAST\n{NATIVE}#endif\n");
    assert_eq!(lint(&source).lines("native-math"), [3]);
    assert!(lint_with(&source, &["-U", "FAST"]).rules().is_empty());
}

#[test]
fn the_cuda_build_of_a_file_with_two_back_ends_is_left_alone() {
    let source = format!("#ifdef USE_SYCL\n{SYCL}{NATIVE}#else\nvoid f() {{ cudaDeviceSynchronize(); }}\n#endif\n");
    assert_eq!(lint(&source).rules(), ["native-math"]);
}

#[test]
fn a_fragment_behind_a_feature_is_analysed_in_place() {
    let main =
        format!("{SYCL}using namespace sycl;\nvoid f(float x) {{\n#ifdef FAST\n#include \"body.inc\"\n#endif\n}}\n");
    let report = Project::with(&[("main.cpp", &main), ("body.inc", "x = native::exp(x);\n")]).lint(&[]);
    assert_eq!(report.only("native-math")["path"], "body.inc");
}

#[test]
fn launches_that_no_configuration_reaches_are_gaps() {
    let kernel = |n| format!("#if MODE == {n}\nvoid f(sycl::queue &q) {{ q.single_task([] {{}}); }}\n#endif\n");
    let report = lint(&format!("{SYCL}{}", (1..=17).map(kernel).collect::<String>()));
    assert_eq!(report.lines("not-analysed"), [48, 51]);
}

#[test]
fn a_condition_sees_the_counter_that_code_has_advanced() {
    let launch = "void f(sycl::queue &q) { q.parallel_for(sycl::nd_range<1>(100, 64), [](sycl::nd_item<1>) {}); }";
    let source =
        format!("int a = __COUNTER__;\n#ifdef X\n#if __COUNTER__ > 0\n#ifdef Y\n{launch}\n#endif\n#endif\n#endif");
    assert_eq!(lint(&format!("{SYCL}{source}\n")).lines("invalid-nd-range"), [6]);
}

#[test]
fn unreadable_text_is_a_gap_that_names_the_cause() {
    let utf16: Vec<u8> = SYCL.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let huge = [SYCL.as_bytes(), &vec![b' '; 17 << 20]].concat();
    for (bytes, cause) in
        [(utf16, "UTF-16"), (huge, "larger than 16 MiB"), (b"int a;\rsycl::queue q;\r".into(), "carriage")]
    {
        let project = Project::with(&[]);
        project.write("main.cpp", bytes);
        assert!(project.lint(&[]).only("not-analysed")["message"].as_str().unwrap().contains(cause));
    }
}

#[test]
fn utf16_with_a_mark_reads_as_utf8_does() {
    let source = format!("{SYCL}{NATIVE}");
    let project = Project::with(&[]);
    project
        .write("main.cpp", format!("\u{feff}{source}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(project.lint(&[]), lint(&source));
}

#[test]
fn a_limit_in_a_header_outside_the_paths_still_shows() {
    let project = Project::with(&[
        ("a/main.cpp", &format!("{SYCL}#include \"../b/x.h\"\n{NATIVE}")),
        ("b/x.h", "#include \"x.h\"\n"),
    ]);
    let report = project.lint(&["a"]);
    assert_eq!((report.lines("not-analysed"), report.lines("native-math")), (vec![2], vec![3]));
}

#[test]
fn the_architecture_is_that_of_the_projects_own_dpct() {
    let test = "#include <dpct/dpct.hpp>\n#define ARCH DPCT_COMPATIBILITY_TEMP\n#if ARCH >= 700";
    let main = format!("{SYCL}{test}\n{NATIVE}#endif\n");
    assert_eq!(lint(&main).lines("native-math"), [5]);
    let own = ("include/dpct/dpct.hpp", "#define DPCT_COMPATIBILITY_TEMP (600)\n");
    let project = Project::with(&[("main.cpp", &main), own]);
    assert!(project.lint(&["main.cpp"]).lines("native-math").is_empty());
    project.run(&["--fix", "--unsafe-fixes", "main.cpp"]);
    assert!(project.read("main.cpp").contains("#define ARCH (600)"), "{}", project.read("main.cpp"));
}
