//! What the name rules say, beyond where they fire: severity, grouping and wording.

use crate::common::lint;

const SYCL: &str = "#include <sycl/sycl.hpp>\n";

fn field(source: &str, rule: &str, key: &str) -> Vec<String> {
    let report = lint(&format!("{SYCL}{source}"));
    report.of(rule).iter().map(|advisory| advisory[key].as_str().unwrap().to_owned()).collect()
}

#[test]
fn only_a_double_argument_is_said_to_be_narrowed() {
    let narrows = |argument: &str| {
        let source = format!(
            "typedef double real;\nstruct Cell {{ real mass; float size; }};\n\
             float f(float x, double d, const real *p, Cell *c) {{\n\
               auto e = d * x;\n  return sycl::native::recip({argument});\n}}\n"
        );
        field(&source, "native-math", "message")[0].contains("narrows a double")
    };
    for double in ["d", "(float)d", "static_cast<float>(p[1])", "float(c->mass)", "e", "x * 0.5", "sycl::sqrt(d)"] {
        assert!(narrows(double), "{double}");
    }
    for single in ["x", "c->size", "x * 0.5f", "2.0", "(float)(int)d", "sycl::sqrt(x)", "d > 0 ? x : 1"] {
        assert!(!narrows(single), "{single}");
    }
}

#[test]
fn a_comment_is_a_warning_only_if_results_may_change() {
    let source = "// DPCT1114:0: a\n// DPCT1065:1: b\n// DPCT1049:2: c\n// DPCT1999:3: d\n";
    assert_eq!(field(source, "unresolved-dpct-comment", "severity"), ["warning", "note", "note", "warning"]);
}

#[test]
fn each_library_gets_its_own_trap() {
    let help = field("void f(int *p) {\n  dpct::dpct_free(p);\n  syclcompat::free(p);\n}\n", "leftover-dpct", "help");
    assert!(help[0].contains("first waits") && help[1].contains("Neither waits"), "{help:?}");
}

#[test]
fn uses_of_one_cuda_name_share_an_advisory() {
    let report = lint(&format!("{SYCL}int f() {{ return threadIdx.x; }}\nint g() {{ return threadIdx.y; }}\n"));
    let [advisory] = &report.of("leftover-cuda")[..] else { panic!("{:#}", report.0) };
    assert_eq!((advisory["line"].as_u64(), advisory["related"][0]["line"].as_u64()), (Some(2), Some(3)));
}

#[test]
fn a_missing_header_leaves_only_the_launch_an_error() {
    let body = "void f(float *p) {\n  cudaFree(p);\n  k<<<1, 1>>>(p);\n}\n";
    let severities = |include: &str| field(&format!("#include {include}\n{body}"), "leftover-cuda", "severity");
    assert_eq!(severities("\"absent.h\""), ["warning", "error"]);
    assert_eq!(severities("\"stdio.h\""), ["error", "error"]);
}

#[test]
fn a_cut_of_dpct_in_the_project_is_reported_where_it_is_used() {
    let helper = "#define __dpct_inline__ inline\nnamespace dpct {\n__dpct_inline__ int one() { return 1; }\n}\n";
    let main = format!("{SYCL}#include \"dpct/helper.hpp\"\n__dpct_inline__ int f() {{\n  return dpct::one();\n}}\n");
    let project = crate::common::Project::with(&[("dpct/helper.hpp", helper), ("a.cpp", &main)]);
    let report = crate::common::Report(crate::common::run_in(&project.path(""), &["--format", "json", "."]).json());
    let places: Vec<_> = report.of("leftover-dpct").iter().map(|it| format!("{}:{}", it["path"], it["line"])).collect();
    assert_eq!(places, ["\"a.cpp\":2", "\"a.cpp\":3", "\"a.cpp\":4"]);
}

#[test]
fn an_instrumented_cuda_original_is_not_a_leftover() {
    let original = "#include <dpct/codepin/codepin.hpp>\n__global__ void k(int *p) { p[threadIdx.x] = 0; }\n";
    let project = crate::common::Project::with(&[("original.cu", original), ("port.cpp", SYCL)]);
    let report = crate::common::Report(crate::common::run_in(&project.path(""), &["--format", "json", "."]).json());
    assert!(report.advisories().is_empty() && report.coverage()["files"] == 1, "{:#}", report.0);
}

/// The files with an advisory of this rule, each once.
fn files_with(rule: &str, files: &[(&str, &str)]) -> Vec<String> {
    let report = crate::common::Project::with(files).lint(&[]);
    let mut paths: Vec<_> = report.of(rule).iter().map(|it| it["path"].as_str().unwrap().to_owned()).collect();
    paths.dedup();
    paths
}

#[test]
fn cuda_beside_a_shared_sycl_header_is_a_leftover_only_with_sycl_work() {
    let shared = format!("{SYCL}inline void sync(sycl::queue &q) {{ q.wait(); }}\n");
    let is_reported = |header: &str, work: &str| {
        let main = format!("{header}\n#include \"shared.h\"\nvoid f(float *p) {{\n{work}\ncudaFree(p);\n}}\n");
        files_with("leftover-cuda", &[("shared.h", &shared), ("a.cpp", &main)]) == ["a.cpp"]
    };
    for header in ["", "#include <cuda_runtime.h>"] {
        assert!(!is_reported(header, "") && !is_reported(header, "tbb::parallel_for(0, 4, g);"), "{header}");
        for work in ["sycl::queue q;", "q->memcpy(p, p, 4);", "q.single_task(k);", "dpct::dim3 d;", "// DPCT1007:0: a"]
        {
            assert!(is_reported(header, work), "{header} {work}");
        }
    }
}

#[test]
fn a_cuda_header_is_a_leftover_when_sycl_code_includes_it() {
    let kernels = format!("{SYCL}#include \"lane.h\"\nint f(sycl::nd_item<1> item) {{ return lane(); }}\n");
    let files = [
        ("lane.h", "#include <cuda_runtime.h>\nint lane() { return threadIdx.x; }\n"),
        ("kernels.h", &kernels),
        ("main.cpp", "#include \"kernels.h\"\nint main() {}\n"),
    ];
    assert_eq!(files_with("leftover-cuda", &files), ["lane.h"]);
}

#[test]
fn the_cuda_build_of_a_portable_file_has_no_leftovers() {
    let main = "#include <sycl/sycl.hpp>\n#ifdef APP_CUDA\n#define LANES 32\n#else\n#include \"shim.h\"\n#endif\n\
                void f(sycl::queue &q, float *p) { cudaFree(p); }\n";
    assert!(files_with("leftover-cuda", &[("shim.h", "void cudaFree(void *);\n"), ("a.cpp", main)]).is_empty());
}

#[test]
fn a_library_that_emulates_cuda_may_define_its_types() {
    assert!(field("#include <cutlass/cutlass.h>\ndim3 grid(cudaStream_t);\n", "leftover-cuda", "message").is_empty());
    assert_eq!(field("#include <zlib.h>\ndim3 grid();\n", "leftover-cuda", "severity"), ["error"]);
}

#[test]
fn a_header_that_only_keeps_the_name_is_not_dpct() {
    let reported = |own: &str| {
        let main = format!("{SYCL}#include \"base/dpct.hpp\"\n");
        let part = "namespace dpct { int one(); }\n";
        files_with("leftover-dpct", &[("base/dpct.hpp", own), ("base/part.hpp", part), ("a.cpp", &main)])
    };
    assert!(reported("#define OWN_INLINE inline\n").is_empty());
    assert_eq!(reported("#include \"part.hpp\"\n"), ["a.cpp"]);
    assert_eq!(reported("#include <dpct/dpct.hpp>\n"), ["base/dpct.hpp"]);
}

#[test]
fn the_help_keeps_the_meaning_of_the_cuda_name() {
    let help = |code: &str| field(&format!("#include <sycl/sycl.hpp>\n{code}"), "leftover-cuda", "help").concat();
    for (suffix, scope) in [("", "device"), ("_block", "work_group"), ("_system", "system")] {
        let help = help(&format!("void f(int *p) {{ atomicMax{suffix}(p, 1); }}"));
        assert!(help.contains(&format!("memory_scope::{scope}>")), "{help}");
    }
    let bounds = help("void __launch_bounds__(64) f() {}");
    assert!(bounds.contains("maximum") && !bounds.contains("reqd_work_group_size"), "{bounds}");
}

#[test]
fn noinit_is_not_said_to_break_the_build() {
    assert!(field("auto p = sycl::noinit;", "deprecated-sycl", "message")[0].contains("still accepts"));
}

#[test]
fn the_newest_comments_are_known() {
    use sycl_lint::api::diagnostics::{Concern, diagnostic};
    let concerns = [1135, 1136, 1137].map(|id| diagnostic(id).concern);
    assert_eq!(concerns, [Concern::Portability, Concern::Portability, Concern::Performance]);
}
