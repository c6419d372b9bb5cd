//! Which files are analysed, and which are reported.

use crate::common::{Project, Report};

const NATIVE: &str = "inline float f(float x) { return sycl::native::exp(x); }\n";
/// Native math only where `using namespace sycl` is in force.
const BARE: &str = "inline float g(float x) { return native::exp(x); }\n";
const CUDA: &str = "__global__ void k(float *p) { p[threadIdx.x] = 0; }\n";

fn paths(report: &Report) -> Vec<&str> {
    report.advisories().iter().map(|advisory| advisory["path"].as_str().unwrap()).collect()
}

fn main_with(header: &str) -> String {
    format!("#include <sycl/sycl.hpp>\nusing namespace sycl;\n#include \"{header}\"\nint main() {{}}\n")
}

#[test]
fn a_folder_gives_its_sycl_files_and_what_they_include() {
    let project = Project::with(&[
        ("main.cpp", &main_with("part.cpp")),
        ("part.cpp", BARE),
        ("alone.hpp", NATIVE),
        ("base.hpp", "#include <sycl/sycl.hpp>\nusing namespace sycl;\n"),
        ("indirect.cc", &format!("#include \"base.hpp\"\n{BARE}")),
        ("plain.cpp", BARE),
        ("notes.txt", NATIVE),
    ]);
    let report = project.lint(&[]);
    assert_eq!(paths(&report), ["alone.hpp", "indirect.cc", "part.cpp"]);
    assert_eq!(report.coverage()["files"], 5);
}

#[test]
fn originals_vendored_copies_and_ignored_files_are_not_reported() {
    let project = Project::with(&[
        ("port.cpp", &format!("#include \"shared.h\"\n{NATIVE}")),
        ("shared.h", "#ifdef SYCL_LANGUAGE_VERSION\n#include <sycl/sycl.hpp>\n#endif\n"),
        ("original.cu", &format!("#include \"shared.h\"\n{CUDA}")),
        ("host.cpp", &format!("#include <cuda_runtime.h>\n#include \"shared.h\"\n{CUDA}")),
        ("mention.cpp", &format!("// sycl::queue\n#if 0\n#include <sycl/sycl.hpp>\n#endif\n{CUDA}")),
        ("include/dpct/dpct.hpp", NATIVE),
        ("include/dpct/dpl_extras/vector.h", NATIVE),
        (".hidden/a.cpp", NATIVE),
        (".ignore", "generated\n"),
        ("generated/a.cpp", NATIVE),
    ]);
    assert_eq!(paths(&project.lint(&[])), ["port.cpp"]);
    assert_eq!(paths(&project.lint(&["generated/a.cpp", "original.cu", "include/dpct/dpct.hpp"])), ["generated/a.cpp"]);
}

#[test]
fn a_folder_without_sycl_fails_and_a_named_file_without_it_is_skipped() {
    let project = Project::with(&[("a.cu", CUDA), ("b.cpp", BARE), ("README.md", NATIVE)]);
    project.run(&[]).assert_failed("no SYCL source found");
    assert_eq!(project.run(&["a.cu", "b.cpp", "README.md"]).status, 0);
}

#[test]
fn a_named_header_is_analysed_through_its_includer_and_reported_alone() {
    let project = Project::with(&[("src/main.cpp", &(main_with("x.h") + NATIVE)), ("include/x.h", BARE)]);
    let report = project.lint(&["include/x.h"]);
    assert_eq!(paths(&report), ["include/x.h"]);
    assert_eq!(report.coverage()["files"], 1);
}

#[test]
fn a_named_source_brings_only_the_headers_below_its_folder() {
    let main = main_with("sub/in.h") + "#include \"../out.h\"\n";
    let project =
        Project::with(&[("src/main.cpp", &main), ("src/sub/in.h", BARE), ("out.h", NATIVE), ("src/other.h", NATIVE)]);
    assert_eq!(paths(&project.lint(&["src/main.cpp"])), ["src/sub/in.h"]);
    assert_eq!(paths(&project.lint(&["src"])), ["src/other.h", "src/sub/in.h"]);
}

#[test]
fn a_shared_header_is_reported_once_at_any_thread_count() {
    let project = Project::with(&[("x.h", BARE), ("a.hpp", &format!("#pragma once\n#include \"b.hpp\"\n{NATIVE}"))]);
    project.write("b.hpp", "#pragma once\n#include \"a.hpp\"\n");
    (0..8).for_each(|n| project.write(&format!("m{n}.cpp"), main_with("x.h")));
    let report = project.lint(&["-j", "1", ".", "m0.cpp"]);
    assert_eq!(paths(&report), ["a.hpp", "x.h"]);
    assert_eq!(report, project.lint(&["-j", "4"]));
}

#[cfg(unix)]
#[test]
fn link_loops_and_includes_of_devices_are_harmless() {
    let project =
        Project::with(&[("main.cpp", &(main_with("/dev/zero") + "#include \"loop/loop/none.h\"\n" + NATIVE))]);
    std::os::unix::fs::symlink(".", project.path("loop")).unwrap();
    assert_eq!(paths(&project.lint(&[])), ["main.cpp"]);
}

#[test]
fn a_handle_to_a_forward_declared_class_is_not_sycl() {
    let api = "#include \"fwd.h\"\nstruct Backend { sycl::queue *q; std::unique_ptr<sycl::event> e; };\n";
    let project = Project::with(&[
        ("fwd.h", "namespace sycl { inline namespace _V1 { class queue; class event; } }\n"),
        ("api.h", api),
        ("cuda.cpp", &format!("#include \"api.h\"\nvoid attach(sycl::queue &q);\n{CUDA}")),
    ]);
    project.run(&[]).assert_failed("no SYCL source found");
    project
        .write("port.cpp", "#include \"api.h\"\nvoid f(sycl::queue &q) { q.single_task([] { __syncthreads(); }); }\n");
    assert_eq!(paths(&project.lint(&[])), ["port.cpp"]);
}
