//! No error depends on the order of code, on code that has no bearing on it, or on which unit first reads a header.

use std::fs;
use std::path::Path;

use rayon::prelude::*;

use crate::common::{Project, Report, lint};

const SEED: u64 = 11;
const FIXTURES: usize = 60;

/// The rule and the code of each error, which stay the same when lines move.
fn errors(source: &str) -> Vec<(String, String)> {
    let (report, lines) = (lint(source), source.lines().collect::<Vec<_>>());
    let errors = report.advisories().iter().filter(|advisory| advisory["severity"] == "error");
    let code = |line: u64| lines[line as usize - 1].replace(PRINT, "");
    let mut errors: Vec<_> = errors.map(|it| (it["rule"].to_string(), code(it["line"].as_u64().unwrap()))).collect();
    errors.sort();
    errors
}

const PRINT: &str = " if (std::getenv(\"VERBOSE\")) std::printf(\"submitting\\n\");";

fn with_prints(source: &str) -> String {
    let group = regex::Regex::new(r"submit\(\[&\] ?\([\w: &]+\) ?\{").unwrap();
    group.replace_all(source, format!("$0{PRINT}")).into_owned()
}

#[test]
fn a_print_in_a_command_group_changes_no_error() {
    let files = ignore::WalkBuilder::new("tests/fixtures").sort_by_file_path(Path::cmp).build();
    let mut sources: Vec<String> = files.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok()).collect();
    sources.retain(|source| source.contains("// expect:") && with_prints(source) != *source);
    fastrand::Rng::with_seed(SEED).shuffle(&mut sources);
    assert!(sources.len() >= FIXTURES);
    sources[..FIXTURES].par_iter().for_each(|source| assert_eq!(errors(&with_prints(source)), errors(source)));
}

/// Functions that need no declarations but those at the top. The last two have faults at some sizes.
const FUNCTIONS: [&str; 4] = [
    "void scale(sycl::queue &q, float *p, int n) {\n\
     q.parallel_for(sycl::range<1>(n), [=](sycl::id<1> i) { p[i] *= 2; }).wait();\n}\n",
    "void both(sycl::queue &q, float *p, int n) { scale(q, p, n); guarded(q, p, n); ragged(q, p, n); }\n",
    "void guarded(sycl::queue &q, float *p, int n) {\n\
     q.parallel_for(sycl::nd_range<1>((n + 63) / 64 * 64, 64), [=](sycl::nd_item<1> it) {\n\
     if (it.get_global_id(0) >= n) return;\nsycl::group_barrier(it.get_group());\n}).wait();\n}\n",
    "void ragged(sycl::queue &q, float *p, int n) {\n\
     q.parallel_for(sycl::nd_range<1>(n, 128), [=](sycl::nd_item<1> it) { p[it.get_global_id(0)] = 1; }).wait();\n}\n",
];

#[test]
fn the_order_of_functions_and_of_sizes_changes_no_error() {
    let mut rng = fastrand::Rng::with_seed(SEED);
    let (mut functions, mut sizes) = (FUNCTIONS, [128, 256, 512, 1000, 1024, 2048, 4096, 256]);
    let declarations: String =
        FUNCTIONS.map(|function| format!("{};\n", function.split(" {").next().unwrap())).concat();
    for round in 0..12 {
        rng.shuffle(&mut functions);
        rng.shuffle(&mut sizes);
        let calls = match round % 2 {
            0 => sizes.map(|size| format!("both(q, p, {size});\n")).concat(),
            _ => format!("for (int n : {{{}}}) both(q, p, n);\n", sizes.map(|size| size.to_string()).join(", ")),
        };
        let main =
            format!("int main() {{\nsycl::queue q;\nfloat *p = sycl::malloc_device<float>(4096, q);\n{calls}}}\n");
        let source = format!("#include <sycl/sycl.hpp>\n{declarations}{}{main}", functions.concat());
        let rules: Vec<_> = errors(&source).into_iter().map(|(rule, _)| rule).collect();
        assert_eq!(rules, ["\"divergent-collective\"", "\"invalid-nd-range\""], "{source}");
    }
}

const HEADER: &str = "#include <sycl/sycl.hpp>\ninline int total() { return TOTAL; }\n\
    inline void fill(sycl::queue &q, int *p) {\n\
    q.parallel_for(sycl::nd_range<1>(total() + extra, 64), [=](sycl::nd_item<1> it) { p[it.get_global_id(0)] = 0; });\n}\n";

/// Sources that each define a macro and a constant, and then include the header.
fn includers(settings: &[(u32, u32)]) -> (Report, usize) {
    let project = Project::with(&[("fill.h", HEADER)]);
    for (number, (total, extra)) in settings.iter().enumerate() {
        project
            .write(&format!("{total}-{extra}.h"), format!("#define TOTAL {total}\nconstexpr int extra = {extra};\n"));
        project.write(&format!("{number}.cpp"), format!("#include \"{total}-{extra}.h\"\n#include \"fill.h\"\n"));
    }
    let report = project.lint(&["-j1"]);
    assert_eq!(report, project.lint(&["-j4"]));
    (report, project.run(&["--dump", "ir"]).stdout.matches("root fill").count())
}

#[test]
fn a_header_is_run_again_only_where_its_code_differs() {
    let (report, runs) = includers(&[(1024, 0); 6]);
    assert_eq!((report.advisories().len(), runs, &report.0["kernels"][0]["status"]), (0, 1, &"checked".into()));
    for odd in [(1000, 0), (1024, 1)] {
        let (report, runs) = includers(&[(1024, 0), (1024, 0), (1024, 0), odd, (1024, 0)]);
        assert_eq!((report.rules(), runs), (vec!["invalid-nd-range"], 2));
    }
}

#[test]
fn names_that_a_header_does_not_use_do_not_run_it_again() {
    let project = Project::with(&[("fill.h", HEADER), ("sizes.h", "#define TOTAL 1024\nconstexpr int extra = 0;\n")]);
    for (number, own) in ["", "static int q = 1;", "using std::min; int data = 2;"].iter().enumerate() {
        project.write(&format!("{number}.cpp"), format!("#include \"sizes.h\"\n#include \"fill.h\"\n{own}\n"));
    }
    assert_eq!(project.run(&["--dump", "ir"]).stdout.matches("root fill").count(), 1);
}

#[test]
fn a_namesake_of_a_launching_method_leads_to_no_launch() {
    let source = "#include <sycl/sycl.hpp>
        struct Field { sycl::queue q; float *at; void max(int part = 0) { q.single_task([p = at] { *p = 1; }); } };
        int by_function(int max, int b) { return std::max(max, b); }
        int by_arity(Box box) { return box.max(1, 2); }
        void by_method(Field field) { field.max(); }";
    let dump = Project::with(&[("a.cpp", source)]).run(&["--dump", "ir"]).stdout;
    let roots = ["by_function", "by_arity", "by_method"].map(|name| dump.contains(&format!("root {name}")));
    assert_eq!(roots, [false, false, true]);
}

/// A portability layer whose launch needs two switches, and a source that has a fault only when the first is off.
#[test]
fn a_configuration_without_launches_is_analysed_where_the_source_has_code_for_it() {
    let layer = "#include <sycl/sycl.hpp>\n#ifdef ON_GPU\ntemplate <class F> void each(sycl::queue &q, F f) {\n\
        q.parallel_for(sycl::nd_range<1>(256, 64), f);\n}\n#else\ntemplate <class F> void each(sycl::queue &, F) {}\n#endif\n";
    let plain = "#include \"layer.h\"\nvoid f(sycl::queue &q) {\n\
        each(q, [](sycl::nd_item<1> it) { if (it.get_local_id(0) < 5) sycl::group_barrier(it.get_group()); });\n}\n";
    let own = "#include \"layer.h\"\n#ifndef ON_GPU\nfloat g(float x) { return sycl::native::exp(x); }\n#endif\n";
    let project = Project::with(&[("layer.h", layer), ("a.cpp", plain), ("b.cpp", plain), ("c.cpp", own)]);
    assert_eq!(project.lint(&["."]).rules(), ["divergent-collective", "divergent-collective", "native-math"]);
    let dump = project.run(&["--dump", "ir", "."]).stdout;
    let units: Vec<&str> = dump.lines().filter(|line| line.starts_with("unit")).map(str::trim).collect();
    assert!(!units.contains(&"unit b.cpp") && units.contains(&"unit b.cpp -DON_GPU"), "{units:?}");
}

#[test]
fn a_header_is_read_again_where_a_directive_changes_its_names() {
    let header = "#include <sycl/sycl.hpp>\ninline float grow(float x) { return exp(x); }\n";
    let plain = "#include \"grow.h\"\nsycl::queue q;\n";
    let fast = "#include <sycl/sycl.hpp>\nusing namespace sycl::native;\n#include \"grow.h\"\n";
    let report = Project::with(&[("grow.h", header), ("a.cpp", plain), ("b.cpp", fast)]).lint(&["."]);
    assert_eq!(report.only("native-math")["path"], "grow.h");
}
