//! What a change affects: the files that a hook names, and `--changed-since`.

use std::process::Command;

use crate::common::{Project, Report, run_in};

const NATIVE: &str = "inline float old(float x) { return sycl::native::exp(x); }\n";
const NONE: [&str; 0] = [];
const STEP: &str = "void step(sycl::nd_item<1> item) {
  if (item.get_global_id(0) >= 1000) return;
  sycl::group_barrier(item.get_group());
}
";

/// With a size that does not divide 1000, `step` diverges.
fn launch(header: &str, callee: &str, size: &str) -> String {
    format!(
        "#include <sycl/sycl.hpp>\n#include \"{header}\"\nint main() {{\n  sycl::queue().parallel_for(\n    \
         sycl::nd_range<1>(3200, {size}), [](sycl::nd_item<1> item) {{ {callee}(item); }});\n}}\n"
    )
}

pub fn git(project: &Project, args: &[&str]) {
    let mut command = Command::new("git");
    // Inside a hook, these name the repository that is being committed to.
    command.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env("GIT_CONFIG_GLOBAL", project.path("none"));
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    let output = command.current_dir(project.path("")).args(identity).args(args).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn commit(project: &Project) {
    git(project, &["add", "--all"]);
    git(project, &["commit", "--message", "change"]);
}

fn committed(files: &[(&str, &str)]) -> Project {
    let project = Project::with(files);
    git(&project, &["init", "--initial-branch", "main"]);
    commit(&project);
    project
}

fn since(project: &Project, revision: &str) -> Vec<String> {
    project.lint(&["--changed-since", revision]).places()
}

fn hook(project: &Project, file: &str) -> Vec<String> {
    project.lint(&["--force-exclude", "--named-only", file]).places()
}

#[test]
fn a_hook_finds_the_includers_of_a_header_anywhere_in_the_repository() {
    let header = "lib/a/b/c/d/step.hpp";
    let project = committed(&[
        (header, STEP),
        ("lib/a/b/c/d/near.cpp", &launch("step.hpp", "step", "100")),
        ("lib/all.hpp", "#include \"a/b/c/d/step.hpp\"\n"),
        ("apps/far/main.cpp", &(launch("../../lib/all.hpp", "step", "64") + NATIVE)),
    ]);
    assert_eq!(hook(&project, header), [format!("{header}:3")]);
    assert_eq!(hook(&project, "apps/far/main.cpp"), ["apps/far/main.cpp:7".to_owned(), format!("{header}:3")]);
    assert_eq!(hook(&project, "lib/a/b/c/d/near.cpp"), NONE);
}

#[test]
fn a_hook_follows_device_code_from_unit_to_unit() {
    let declarations = "#include <sycl/sycl.hpp>\nSYCL_EXTERNAL void step(sycl::nd_item<1> item);\n\
                        SYCL_EXTERNAL void outer(sycl::nd_item<1> item);\n";
    let project = committed(&[
        ("include/api.hpp", declarations),
        ("lib/device/step.cpp", &format!("#include \"api.hpp\"\nSYCL_EXTERNAL {STEP}")),
        ("lib/mid/outer.cpp", "#include \"api.hpp\"\nSYCL_EXTERNAL void outer(sycl::nd_item<1> i) { step(i); }\n"),
        ("apps/one/main.cpp", &launch("api.hpp", "outer", "64")),
    ]);
    for file in ["lib/device/step.cpp", "apps/one/main.cpp"] {
        assert_eq!(hook(&project, file), ["lib/device/step.cpp:4"], "{file}");
    }
    project.edit("apps/one/main.cpp", "64", "100");
    for file in ["lib/device/step.cpp", "lib/mid/outer.cpp", "apps/one/main.cpp"] {
        assert_eq!(hook(&project, file), NONE, "{file}");
    }
}

#[test]
fn a_hook_reports_the_error_that_a_constant_causes_elsewhere() {
    for sizes in ["#define SIZE 100\nvoid declared(int);\n", "constexpr int SIZE = 100;\n"] {
        let project = committed(&[
            ("sizes.h", sizes),
            ("step.hpp", &format!("#include \"sizes.h\"\n{STEP}")),
            ("small.cpp", "#include <sycl/sycl.hpp>\n#include \"sizes.h\"\n"),
            ("main.cpp", &(launch("step.hpp", "step", "SIZE") + "void old() { cudaDeviceSynchronize(); }")),
        ]);
        project.edit("sizes.h", "100", "50");
        assert_eq!(hook(&project, "sizes.h"), NONE);
        project.edit("sizes.h", "50", "64");
        assert_eq!(hook(&project, "sizes.h"), ["step.hpp:4"]);
    }
}

#[test]
fn a_hook_leaves_the_old_faults_of_other_files_alone() {
    let project =
        Project::with(&[("main.cpp", "#include <sycl/sycl.hpp>\n#include \"old.hpp\"\n"), ("old.hpp", NATIVE)]);
    assert_eq!(hook(&project, "main.cpp"), NONE);
    assert_eq!(hook(&project, "old.hpp"), ["old.hpp:1"]);
}

#[test]
fn a_hook_runs_each_header_function_that_may_lead_into_its_source() {
    const WAIT: &str = "{ if (item.get_local_id(0) < 3) sycl::group_barrier(item.get_group()); }";
    let ways = [
        ("void step(Item item);", "step(item);", "void step(Item item)"),
        ("void step(Item); inline void outer(Item i) { step(i); }", "outer(item);", "void step(Item item)"),
        ("struct S { void operator()(Item) const; };", "S{}(item);", "void S::operator()(Item item) const"),
        ("struct S { S(Item); }; using T = S;", "T made(item);", "S::S(Item item)"),
        ("struct S { int n; }; void operator+(S, Item);", "S{1} + item;", "void operator+(S s, Item item)"),
        ("struct B { void f(Item) const; }; struct S : B {};", "S{}.f(item);", "void B::f(Item item) const"),
        (
            "struct S { void f(Item) const; void g(Item i) const { f(i); } };",
            "S{}.g(item);",
            "void S::f(Item item) const",
        ),
        ("void step(Item); struct S { S(Item i) { step(i); } };", "S made(item);", "void step(Item item)"),
        ("void step(Item);", "struct L { void f(Item i) { step(i); } } l; l.f(item);", "void step(Item item)"),
        ("struct S { void f(Item) const; }; S make();", "make().f(item);", "void S::f(Item item) const"),
    ];
    for (declarations, body, definition) in ways {
        let header = format!(
            "#include <sycl/sycl.hpp>\nusing Item = sycl::nd_item<1>;\n{declarations}\n\
             inline void run(sycl::queue &q) {{ q.parallel_for(sycl::nd_range<1>(64, 64), [](Item item) {{ {body} }}); }}\n"
        );
        let source = format!("#include \"run.hpp\"\n{definition} {WAIT}\n");
        let project = Project::with(&[("run.hpp", &header), ("step.cpp", &source)]);
        let dump = project.run(&["--named-only", "--dump", "ir", "step.cpp"]).stdout;
        assert!(dump.contains("run.hpp:4"), "{body}\n{dump}");
        assert_eq!(hook(&project, "step.cpp"), ["step.cpp:2"], "{body}");
    }
}

#[test]
fn a_hook_skips_the_header_functions_that_read_nothing_of_its_source() {
    let header = launch("none.hpp", "step", "SIZE").replace("int main", "inline void run");
    let (constant, none) = ("constexpr int SIZE = 64;\n", format!("#include <sycl/sycl.hpp>\n{STEP}"));
    let is_run = |source: &str, before: &str| {
        let header = format!("{before}{header}");
        let project = Project::with(&[("none.hpp", &none), ("run.hpp", &header), ("a.cpp", source)]);
        project.run(&["--named-only", "--dump", "ir", "a.cpp"]).stdout.contains("run.hpp:")
    };
    assert!(!is_run("#include \"run.hpp\"\nvoid other() {}\n", constant));
    assert!(!is_run("#define UNUSED 1\nusing std::max;\n#include \"run.hpp\"\n", constant));
    assert!(!is_run("#include \"run.hpp\"\nusing library::SIZE;\n", constant));
    let printer = "struct S {};\nstd::ostream &operator<<(std::ostream &out, S s) { step(s); return out; }\n";
    assert!(!is_run(&format!("#include \"run.hpp\"\n{printer}"), constant));
    // These only share a name with something in the header.
    assert!(!is_run("#include \"run.hpp\"\nvoid item() {}\nvoid parallel_for() {}\n", constant));
    assert!(!is_run("#include \"run.hpp\"\nvoid other() { int SIZE; SIZE = 1; }\n", "int SIZE;\n"));
    assert!(is_run("#include \"run.hpp\"\nvoid other() { SIZE = 1; }\n", "int SIZE;\n"));
    assert!(is_run("#define SIZE 64\n#include \"run.hpp\"\n", ""));
    assert!(is_run(&format!("{constant}#include \"run.hpp\"\n"), ""));
    assert!(is_run("#include \"run.hpp\"\nvoid other() { run(); }\n", constant));
}

#[test]
fn a_hook_on_a_header_runs_just_the_functions_that_read_it() {
    let user = |name: &str, body: &str| {
        format!(
            "void {name}(sycl::queue &q) {{ q.parallel_for(sycl::nd_range<1>(3200, 64), [](sycl::nd_item<1> item) {{\n{body}\n}}); }}\n"
        )
    };
    let apart = user("apart", "sycl::group_barrier(item.get_group());");
    let lines = "if (item.get_global_id(0) >= 1000) return;\nsycl::group_barrier(item.get_group());\n";
    let ways = [
        (STEP.to_owned(), "#include \"part.hpp\"\n", "step(item);"),
        (format!("#define STEP {}\n", lines.replace('\n', " ")), "#include \"part.hpp\"\n", "STEP"),
        (lines.to_owned(), "", "#include \"part.hpp\""),
    ];
    for (header, include, body) in ways {
        let source = format!("#include <sycl/sycl.hpp>\n{apart}{include}{}", user("near", body));
        let project = committed(&[("part.hpp", &header), ("a.cpp", &source)]);
        assert_eq!(hook(&project, "part.hpp").len(), 1, "{body}");
        let dump = project.run(&["--named-only", "--dump", "ir", "part.hpp"]).stdout;
        assert!(dump.contains("near") && !dump.contains("apart"), "{body}\n{dump}");
    }
}

#[test]
fn a_hook_blames_a_using_that_a_header_gains() {
    let sizes = "#include <sycl/sycl.hpp>\nnamespace large { constexpr int SIZE = 64; }\nconstexpr int SIZE = 50;\nnamespace app {}\n";
    let source = format!("#include \"sizes.hpp\"\nnamespace app {{\n{}}}\n", sized_launch("", "SIZE"));
    let project = committed(&[("sizes.hpp", sizes), ("a.cpp", &source)]);
    assert_eq!(hook(&project, "sizes.hpp"), NONE);
    project.edit("sizes.hpp", "app {}", "app { using large::SIZE; }");
    assert_eq!(hook(&project, "sizes.hpp"), ["a.cpp:5"]);
}

/// A header whose launch is invalid if `size` is 64.
fn sized_launch(declarations: &str, size: &str) -> String {
    format!(
        "#include <sycl/sycl.hpp>\n{declarations}\n\
         inline void run(sycl::queue &q) {{ q.parallel_for(sycl::nd_range<1>(100, {size}), [](sycl::nd_item<1>) {{}}); }}\n"
    )
}

#[test]
fn a_hook_blames_an_edit_of_the_includes_for_what_it_causes_and_no_more() {
    let project = committed(&[
        ("small.hpp", "constexpr int SIZE = 50;\n"),
        ("large.hpp", "constexpr int SIZE = 64;\n"),
        ("run.hpp", &sized_launch("", "SIZE")),
        ("a.cpp", "#include \"small.hpp\"\n#include \"run.hpp\"\n"),
    ]);
    project.edit("a.cpp", "small", "large");
    assert_eq!(hook(&project, "a.cpp"), ["run.hpp:3"]);
    commit(&project);
    project.edit("a.cpp", "#include \"large", "#define VERBOSE 1\n#include \"large");
    assert_eq!(hook(&project, "a.cpp"), NONE);
}

#[test]
fn a_hook_blames_a_deleted_definition_and_skips_headers_for_an_edited_body() {
    let header =
        sized_launch("template <class T> struct Size { static constexpr int value = 64; };", "Size<int>::value");
    let special = "template <> struct Size<int> { static constexpr int value = 50; };";
    let source = format!("#include \"run.hpp\"\n{special}\nnamespace own {{ int f() {{ return 1; }} }}\n");
    let project = committed(&[("run.hpp", &header), ("a.cpp", &source)]);
    assert_eq!(hook(&project, "a.cpp"), NONE);
    let switched_off = format!("\n#if 0\n{special}\n#endif");
    project.edit("a.cpp", special, &switched_off);
    assert_eq!(hook(&project, "a.cpp"), ["run.hpp:3"]);
    project.edit("a.cpp", &switched_off, "");
    assert_eq!(hook(&project, "a.cpp"), ["run.hpp:3"]);
    commit(&project);
    let runs_header = || project.run(&["--named-only", "--dump", "ir", "a.cpp"]).stdout.contains("run.hpp:");
    project.edit("a.cpp", "return 1; }", "return 2; } int g();");
    assert!(!runs_header());
    project.edit("a.cpp", "int f()", "int h()");
    assert!(runs_header());
}

#[test]
fn a_hook_follows_constraints_defaults_and_members_into_its_source() {
    let constrained = "template <class T> constexpr bool wide = false; \
        template <class T> requires wide<T> int size() { return 64; } \
        template <class T> requires(!wide<T>) int size() { return 50; }";
    let defaulted = "struct S { static int size(); }; template <class T = S> using A = T;";
    let member = "#include <sycl/sycl.hpp>\nstruct S { sycl::queue q; float *p;\n\
        void go() { q.memset(p, 0, 4).wait(); p[0] = 1; } };\n";
    for (header, code) in [
        (sized_launch(constrained, "size<float>()"), "template <> constexpr bool wide<float> = true;"),
        (sized_launch(defaulted, "A<>::size()"), "int S::size() { return 64; }"),
        (member.to_owned(), "struct D : S { D() { p = sycl::malloc_device<float>(64, q); } };"),
    ] {
        let project = committed(&[("run.hpp", &header), ("a.cpp", "#include \"run.hpp\"\n")]);
        project.write("a.cpp", format!("#include \"run.hpp\"\n{code}\n"));
        assert_eq!(hook(&project, "a.cpp"), ["run.hpp:3"], "{code}");
    }
}

#[test]
fn a_hook_blames_an_edit_of_a_header_that_changes_what_a_name_means() {
    let shared = "constexpr int B = 70; template <class T> struct Size { static constexpr int n = 70; };
        namespace cfg { constexpr int S = 50; } namespace large { constexpr int S = 70; } namespace opened {}
        namespace app { namespace v2 { constexpr int N = 70; } }\n#define USE(n) using namespace n;\n";
    let split = "#ifdef X\ninline void f(int) {\n#else\ninline void f() {\n#endif\n}\n";
    let special = format!("{split}template <> struct Size<int> {{ static constexpr int n = 50; }};");
    for (before, after, size) in [
        ("namespace app { enum { B = 50 }; }", "namespace app { enum { BLOCK = 50 }; }", "B"),
        (&special, split, "Size<int>::n"),
        ("", "namespace app { namespace cfg = large; }", "cfg::S"),
        ("", "namespace app { using large::S; }", "S"),
        ("", "namespace app { USE(v2) }", "N"),
        ("", "namespace app { namespace opened = v2; }", "N"),
    ] {
        let source = sized_launch("#include \"edited.hpp\"\nnamespace app { using namespace opened;", size) + "}";
        let project = committed(&[("shared.hpp", shared), ("a.cpp", &source), ("edited.hpp", "")]);
        project.write("edited.hpp", format!("#include \"shared.hpp\"\n{before}"));
        commit(&project);
        project.write("edited.hpp", format!("#include \"shared.hpp\"\n{after}"));
        assert_eq!(hook(&project, "edited.hpp"), ["a.cpp:4"], "{after}");
    }
}

#[test]
fn a_hook_blames_a_deleted_assignment() {
    let statement = "g = sycl::malloc_shared<float>(8, q);";
    let project = committed(&[
        ("shared.hpp", "#include <sycl/sycl.hpp>\ninline float *g;\n"),
        ("edited.hpp", &format!("#include \"shared.hpp\"\ninline void stage(sycl::queue &q) {{ {statement} }}\n")),
        (
            "a.cpp",
            "#include \"edited.hpp\"\nvoid init(sycl::queue &q) { g = sycl::malloc_device<float>(8, q); }\n\
             void use() { g[0] = 1; }\n",
        ),
    ]);
    project.edit("edited.hpp", statement, &format!("float *{statement}"));
    assert_eq!(hook(&project, "edited.hpp"), ["a.cpp:3"]);
    project.edit("edited.hpp", &format!("float *{statement}"), "");
    assert_eq!(hook(&project, "edited.hpp"), ["a.cpp:3"]);
}

#[test]
fn naming_the_caller_too_keeps_the_fault_of_a_linked_function() {
    let header = "#include <sycl/sycl.hpp>\nSYCL_EXTERNAL void step(sycl::nd_item<1>);\n";
    let run = launch("step.hpp", "step", "64").replace("int main", "inline void run");
    let project = committed(&[
        ("step.hpp", header),
        ("run.hpp", &run),
        ("a.cpp", "#include \"run.hpp\"\n"),
        ("b.cpp", &format!("#include \"step.hpp\"\nSYCL_EXTERNAL {STEP}")),
    ]);
    assert_eq!(hook(&project, "b.cpp"), ["b.cpp:4"]);
    assert_eq!(project.lint(&["--named-only", "a.cpp", "b.cpp"]).places(), ["b.cpp:4"]);
}

#[test]
fn a_hook_finds_the_units_that_force_a_header_in() {
    let project = Project::with(&[
        ("main.cpp", "#include <sycl/sycl.hpp>\nfloat f(float x) { return EXP(x); }\n"),
        ("forced.h", "#define EXP(x) sycl::native::exp(x)\n"),
        ("compile_flags.txt", "-include\nforced.h\n"),
    ]);
    assert_eq!(hook(&project, "forced.h"), ["main.cpp:2"]);
}

#[test]
fn only_changed_lines_are_reported_whether_committed_staged_or_untracked() {
    let project = committed(&[("src/a.cpp", NATIVE), ("src/b é.cpp", NATIVE)]);
    let run = project.run(&["--changed-since", "HEAD"]);
    assert!(run.status == 0 && run.stdout.ends_with("; 2 unchanged.\n"), "{run:?}");
    project.write("src/a.cpp", NATIVE.replace("old", "new_one") + NATIVE);
    commit(&project);
    project.edit("src/b é.cpp", "return", "return 2 *");
    git(&project, &["add", "--all"]);
    project.write("src/c.cpp", NATIVE);
    assert_eq!(since(&project, "HEAD"), ["src/b é.cpp:1", "src/c.cpp:1"]);
    assert_eq!(since(&project, "HEAD~"), ["src/a.cpp:1", "src/b é.cpp:1", "src/c.cpp:1"]);
    let inside = run_in(&project.path("src"), &["--format", "json", "--changed-since", "HEAD~", "a.cpp"]);
    assert_eq!(Report(inside.json()).places(), ["a.cpp:1"]);
}

#[test]
fn a_change_that_breaks_unchanged_lines_is_reported() {
    let sizes = "#define SIZE 64\n#undef SIZE\n#define SIZE 100\n#include \"step.hpp\"\n";
    let main = launch("sizes.hpp", "step", "SIZE") + NATIVE;
    let project = committed(&[("step.hpp", STEP), ("sizes.hpp", sizes), ("main.cpp", &main)]);
    assert_eq!(since(&project, "HEAD"), NONE);
    project.edit("sizes.hpp", "#undef SIZE\n#define SIZE 100\n", "");
    assert_eq!(since(&project, "HEAD"), ["step.hpp:3"]);
}

#[test]
fn a_renamed_or_resaved_file_has_nothing_new() {
    let project = committed(&[("a.cpp", NATIVE), ("b.cpp", &NATIVE.replace("old", "other"))]);
    git(&project, &["mv", "a.cpp", "moved.cpp"]);
    project.write("b.cpp", format!("\u{feff}\r\n\t{}", project.read("b.cpp").replace('\n', "\r\n")));
    assert_eq!(since(&project, "HEAD"), NONE);
}

#[test]
fn a_renamed_header_has_nothing_new() {
    let main = launch("../old/step.hpp", "step", "64");
    let project = committed(&[("old/step.hpp", STEP), ("src/main.cpp", &main)]);
    git(&project, &["mv", "old/step.hpp", "src/kernel.hpp"]);
    project.edit("src/main.cpp", "../old/step.hpp", "kernel.hpp");
    assert_eq!(project.lint(&[]).places(), ["src/kernel.hpp:3"]);
    assert_eq!(since(&project, "HEAD"), NONE);
}

#[test]
fn a_branch_is_compared_with_where_it_forked() {
    let project = committed(&[("a.cpp", NATIVE)]);
    git(&project, &["branch", "topic"]);
    project.edit("a.cpp", "native::", "");
    commit(&project);
    git(&project, &["switch", "topic"]);
    project.write("b.cpp", NATIVE);
    commit(&project);
    assert_eq!(since(&project, "main"), ["b.cpp:1"]);
}

#[test]
fn an_unknown_revision_is_refused_and_nothing_is_written() {
    let project = committed(&[("a.cpp", NATIVE), ("out.txt", "old")]);
    for revision in ["absent", "HEAD~9", "", "--output=out.txt", "HEAD:a.cpp"] {
        let run = project.run(&[&format!("--changed-since={revision}"), "--exit-zero", "--output", "out.txt"]);
        run.assert_failed("unknown revision");
        assert_eq!((run.stdout.as_str(), project.read("out.txt").as_str()), ("", "old"));
    }
    Project::with(&[("a.cpp", NATIVE)]).run(&["--changed-since", "HEAD"]).assert_failed("not in a Git repository");
}

#[test]
fn a_header_is_run_again_where_a_qualified_name_leads_elsewhere() {
    let sizes = "namespace round { constexpr int N = 64; } namespace odd { constexpr int N = 50; }";
    for (first, second) in [
        ("namespace chosen { using round::N; }", "namespace chosen { using odd::N; }"),
        ("namespace chosen = round;", "namespace chosen = odd;"),
    ] {
        let source = |choice: &str| format!("{sizes}\n{choice}\n#include \"run.hpp\"\n");
        let (header, first, second) = (sized_launch("", "chosen::N"), source(first), source(second));
        let project = committed(&[("run.hpp", &header), ("a.cpp", &first), ("b.cpp", &second)]);
        assert!(project.run(&["."]).stdout.contains("invalid-nd-range"), "{second}");
    }
}
