//! Which files are analysed, and which are reported.

use crate::changes::git;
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
    assert_eq!(paths(&project.lint(&["--select", "leftover-cuda"])), ["port.cpp"]);
}

#[test]
fn a_named_folder_that_git_ignores_finds_its_own_headers() {
    for pattern in ["out/", "out/*", "out/**"] {
        let main = main_with("x.h");
        let project = Project::with(&[(".gitignore", pattern), ("out/src/main.cpp", &main), ("out/inc/x.h", BARE)]);
        project.write("original.cu", CUDA);
        git(&project, &["init"]);
        assert_eq!(paths(&project.lint(&["out"])), ["out/inc/x.h"], "{pattern}");
        assert_eq!(paths(&project.lint(&["out/inc/x.h"])), ["out/inc/x.h"], "{pattern}");
        project.write("out/inc/x.h", "#define EXP native::exp\n");
        project.write("out/src/main.cpp", main + "float e = EXP(1.f);\n");
        assert_eq!(paths(&project.lint(&["out/src/main.cpp"])), ["out/src/main.cpp"], "{pattern}");
    }
}

#[test]
fn an_include_in_another_case_resolves_when_one_file_fits() {
    for (written, real) in
        [("Sum.hpp", "src/sum.hpp"), ("..\\INC\\sum.HPP", "inc/Sum.hpp"), ("Lib/Sum.h", "a/lib/sum.h")]
    {
        let project = Project::with(&[("src/main.cpp", &main_with(written)), (real, BARE)]);
        assert_eq!(paths(&project.lint(&[])), [real]);
        assert_eq!(paths(&project.lint(&[real])), [real]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_exact_case_wins_and_two_others_tie() {
    let project = Project::with(&[("src/main.cpp", &main_with("Sum.h")), ("src/sum.h", BARE), ("src/SUM.h", "")]);
    assert!(paths(&project.lint(&[])).is_empty());
    project.write("include/Sum.h", BARE);
    assert_eq!(paths(&project.lint(&[])), ["include/Sum.h"]);
}

#[test]
fn tracked_files_are_linted_though_git_ignores_them_and_the_rest_are_counted() {
    let project = Project::with(&[
        (".gitignore", "*.dp.cpp\ngen/\n"),
        (".ignore", "muted.dp.cpp\n"),
        ("sycl-lint.toml", "exclude = [\"old\"]\n"),
        ("main.cpp", &main_with("x.h")),
        ("plain.cpp", ""),
        ("gen/x.h", BARE),
        ("kept.dp.cpp", NATIVE),
        ("muted.dp.cpp", NATIVE),
        ("old/a.dp.cpp", NATIVE),
    ]);
    git(&project, &["init"]);
    git(&project, &["add", "--force", "."]);
    ["new.dp.cpp", "gen/new.cpp", ".hidden/a.cpp", "gen/notes.txt"].iter().for_each(|name| project.write(name, NATIVE));
    let report = project.lint(&[]);
    assert_eq!(paths(&report), ["gen/x.h", "kept.dp.cpp"]);
    assert_eq!(report.coverage()["skipped_files"], 5);
    assert!(project.run(&[]).stdout.ends_with("; 5 files skipped.\n"));
    assert_eq!(project.lint(&["kept.dp.cpp", "plain.cpp"]).coverage()["skipped_files"], 1);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_source_is_linted_once_with_the_headers_beside_the_link() {
    let project = Project::with(&[("shared/main.cpp", &(main_with("x.h") + NATIVE)), ("port/x.h", BARE)]);
    project.write("shared/other/x.h", "");
    for (target, link) in [("../shared/main.cpp", "port/a.cpp"), ("a.cpp", "port/b.cpp"), ("gone.cpp", "port/c.cpp")] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    let report = project.lint(&["port"]);
    assert_eq!(paths(&report), ["port/x.h", "shared/main.cpp"]);
    assert_eq!(report.coverage()["skipped_files"], 1);
    std::os::unix::fs::symlink("../shared", project.path("port/folder")).unwrap();
    assert_eq!(project.lint(&["port"]).coverage()["skipped_files"], 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_makes_do_with_the_threads_that_start() {
    use std::os::unix::process::CommandExt;
    let project = Project::with(&[("a.cpp", NATIVE), ("b.cpp", NATIVE)]);
    // Room for a few stacks, and for none.
    for bytes in [4 << 30, 250 << 20] {
        let mut command = crate::common::command(&project.path(""), &["-j", "64"]);
        let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
        // SAFETY: `setrlimit` is async-signal-safe, and is given a valid limit.
        unsafe { command.pre_exec(move || Ok(_ = libc::setrlimit(libc::RLIMIT_AS, &limit))) };
        let output = command.output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), project.run(&[]).stdout, "{output:?}");
    }
}
