//! What a whole program must change together: its queue, and last the include.

use super::{HEAD, assert_left_alone, fix, fixed, reasons};
use crate::common::Project;

const USER: &str = "void finish() { dpct::get_in_order_queue().wait(); }\n";
const MAIN: &str = "void finish();\nint main() { dpct::get_default_queue().wait(); finish(); }\n";

fn with_head(files: &[(&str, &str)]) -> Project {
    let project = Project::with(&[]);
    files.iter().for_each(|(name, text)| project.write(name, format!("{HEAD}{text}")));
    project
}

fn defines_queue(text: &str) -> bool {
    text.contains("\ninline sycl::queue &shared_queue(")
}

#[test]
fn every_unit_gets_the_same_inline_queue() {
    let project = with_head(&[("app/main.cpp", MAIN), ("lib/finish.cpp", USER)]);
    fix(&project, &[]);
    let definition = |name| project.read(name).split_once("#endif").map(|(before, _)| before.to_owned()).unwrap();
    assert_eq!(definition("app/main.cpp"), definition("lib/finish.cpp"));
    assert!(defines_queue(&definition("app/main.cpp")) && definition("app/main.cpp").contains("queue::in_order"));
    assert!(project.lint(&[]).of("leftover-dpct").is_empty());
}

#[test]
fn a_header_that_all_units_include_holds_it_once() {
    let [main, user] = [MAIN, USER].map(|text| format!("#include \"common.h\"\n{text}"));
    let project = with_head(&[("main.cpp", &main), ("finish.cpp", &user), ("common.h", "extern dpct::err0 status;\n")]);
    let note = "adds `shared_queue()` to the header common.h";
    assert!(project.run(&[]).stdout.contains(note));
    assert!(project.run(&["--fix"]).stderr.contains(note));
    assert_eq!(
        ["common.h", "main.cpp", "finish.cpp"].map(|name| defines_queue(&project.read(name))),
        [true, false, false]
    );
}

#[test]
fn the_queue_stays_while_anything_else_needs_dpcts() {
    let with_user = |code: &str| format!("{USER}{code}");
    assert_left_alone(&[
        &with_user("auto *stream = dpct::get_current_device().create_out_of_order_queue();"),
        &with_user("dpct::device_vector<int> values(8);"),
        &with_user("void f(dpct::device_ext &device) {}"),
        &with_user("#ifdef _WIN32\nvoid f(void *p) { dpct::dpct_free(p); }\n#endif"),
        &with_user("dpct::global_memory<int, 1> table(8);\nint f() { return table[0]; }"),
    ]);
}

#[test]
fn one_program_does_not_hold_back_another() {
    let held = format!("dpct::device_vector<int> values(8);\n{USER}");
    let project =
        with_head(&[("a/main.cpp", MAIN), ("a/finish.cpp", &held), ("b/main.cpp", MAIN), ("b/finish.cpp", USER)]);
    fix(&project, &[]);
    assert_eq!(["a/main.cpp", "b/main.cpp"].map(|name| defines_queue(&project.read(name))), [false, true]);
    let report = project.lint(&["a"]);
    let help = report.of("leftover-dpct").last().unwrap()["help"].as_str().unwrap();
    assert!(
        help.ends_with("because a/finish.cpp:3 must change with it, and cannot: that use has no rewrite"),
        "{help}"
    );
}

#[test]
fn part_of_a_program_is_not_moved_to_another_queue() {
    for named in ["main.cpp", "finish.cpp"] {
        let project = with_head(&[("main.cpp", MAIN), ("finish.cpp", USER)]);
        fix(&project, &["--unsafe-fixes", named]);
        assert!(!defines_queue(&project.read(named)));
    }
    // The rest may be anywhere, so this takes a review.
    let project = with_head(&[("main.cpp", MAIN)]);
    fix(&project, &[]);
    assert!(!defines_queue(&project.read("main.cpp")));
    assert!(project.run(&["--fix", "--unsafe-fixes"]).stderr.contains("do not define `finish`"));
    assert!(defines_queue(&project.read("main.cpp")));
}

#[test]
fn a_program_in_a_folder_below_is_no_part_of_this_one() {
    let own = format!("{USER}int main() {{}}\n");
    let project = with_head(&[("own.cpp", &own), ("other/main.cpp", MAIN), ("other/finish.cpp", USER)]);
    fix(&project, &["own.cpp"]);
    assert!(defines_queue(&project.read("own.cpp")));
}

#[test]
fn a_program_that_selects_devices_gets_a_queue_for_each() {
    let body = "void f(int n) {\n  dpct::device_ext &first = dpct::get_current_device();\n  SELECT\n  \
        first.queues_wait_and_throw();\n}";
    let one = fixed(&body.replace("SELECT", "n++;"), &[]);
    assert!(
        one.contains("{\n  n++;\n  shared_queue().wait_and_throw();\n}") && !one.contains("selected_device"),
        "{one}"
    );
    let several = fixed(&body.replace("SELECT", "dpct::select_device(n);"), &[]);
    let expected = "  sycl::device first = selected_device();\n  selected_device() = all_devices().at(n);\n  \
        shared_queue(first).wait_and_throw();\n";
    assert!(several.contains(expected) && several.contains("thread_local"), "{several}");
}

#[test]
fn the_queue_keeps_profiling_and_clear_of_the_programs_names() {
    let text = fixed(&format!("#define DPCT_PROFILING_ENABLED\nint shared_queue;\n{USER}"), &[]);
    assert!(text.contains("enable_profiling") && text.contains("{ shared_queue2().wait(); }"), "{text}");
}

#[test]
fn a_device_variable_is_allocated_and_set_on_first_use() {
    let text = fixed(
        "static dpct::constant_memory<float, 1> table(sycl::range<1>(4), {1, 2});\n\
         float *f() { table.init(); return table.get_ptr(); }",
        &[],
    );
    let parts = [
        "static float *table() {",
        "malloc_device<float>(4, shared_queue())",
        "initial[4] = {1, 2};",
        "{ table(); return table(); }",
    ];
    assert!(parts.iter().all(|part| text.contains(part)) && !text.contains("dpct"), "{text}");
}

#[test]
fn the_include_leaves_the_standard_headers_that_are_used() {
    let source = "#include <dpct/dpct.hpp>\n#include <cmath>\n#include <string.h>\n#ifdef __DPCT_HPP__\n\
        int main() { std::map<int, float> m; std::cout << abs(m[0]) << strlen(\"\"); }\n#endif\n";
    let project = Project::with(&[("main.cpp", source)]);
    fix(&project, &[]);
    let headers = "#include <sycl/sycl.hpp>\n#include <iostream>\n#include <map>\n#include <math.h>";
    let expected = source.replace("#include <dpct/dpct.hpp>", headers).replace("__DPCT_HPP__", "SYCL_LANGUAGE_VERSION");
    assert_eq!(project.read("main.cpp"), expected);
}

#[test]
fn the_include_stays_while_any_includer_or_skipped_branch_needs_it() {
    assert_left_alone(&["#ifdef _WIN32\ndpct::image_data image;\n#endif", "#include <dpct/dpl_utils.hpp>"]);
    let project = Project::with(&[
        ("common.h", HEAD),
        ("main.cpp", "#include \"common.h\"\ndpct::image_data image;\nint main() {}\n"),
    ]);
    fix(&project, &["--unsafe-fixes"]);
    fix(&project, &["--unsafe-fixes", "common.h"]);
    assert_eq!(project.read("common.h"), HEAD);
}

/// A library and its program in `src`, and these files elsewhere in the repository.
fn repository(others: &[(&str, &str)]) -> Project {
    let project = with_head(&[("src/main.cpp", MAIN), ("src/finish.cpp", USER)]);
    project.write(".git/HEAD", "");
    others.iter().for_each(|(name, text)| project.write(name, text));
    project
}

#[test]
fn a_library_keeps_dpcts_queue_while_a_program_that_may_link_with_it_does() {
    let test =
        |head: &str, call: &str| format!("{HEAD}{head}\nint main() {{ dpct::get_out_of_order_queue(); {call} }}\n");
    let wrapper = ("tools/wrap.cpp", "void finish();\nvoid wrapped() { finish(); }\n");
    for (text, others) in [
        (test("extern void finish();", "finish();"), &[][..]),
        (test("", "extern void finish(); finish();"), &[]),
        (test("#include \"api.h\"", "finish();"), &[("include/api.h", "void finish();\n")]),
        (test("void wrapped();", "wrapped();"), &[wrapper]),
    ] {
        let project = repository(&[others, &[("far/away/from/it/test.cpp", &text)]].concat());
        for named in ["src", "."] {
            fix(&project, &["--unsafe-fixes", named]);
            assert!(!defines_queue(&project.read("src/finish.cpp")), "{named}: {text}");
            assert!(reasons(&project.lint(&[named])).contains("it/test.cpp"));
        }
    }
}

#[test]
fn programs_that_share_a_library_move_together() {
    let project = repository(&[("tests/test.cpp", &format!("{HEAD}{MAIN}"))]);
    fix(&project, &[]);
    assert!(["src/main.cpp", "src/finish.cpp", "tests/test.cpp"].iter().all(|it| defines_queue(&project.read(it))));
}

#[test]
fn a_program_that_only_shares_code_without_dpct_holds_nothing_back() {
    let other = format!("{HEAD}void say();\nint main() {{ dpct::get_default_queue(); say(); }}\n");
    let project = repository(&[("other/main.cpp", &other), ("common/say.cpp", "void say() {}\n")]);
    project.edit("src/main.cpp", "int main() {", "void say();\nint main() { say();");
    fix(&project, &["src"]);
    assert!(defines_queue(&project.read("src/finish.cpp")));
}

#[test]
fn a_wait_for_the_whole_device_stays_once_the_program_has_a_queue_of_its_own() {
    let waits = [
        "dpct::get_current_device().queues_wait_and_throw();",
        "dpct::dpct_free(p, dpct::get_in_order_queue());",
        "dpct::sync_barrier(e);",
    ];
    let queues = ["auto *s = new sycl::queue(d);", "sycl::queue s{d};", "std::vector<sycl::queue> s(4);"];
    for (wait, queue) in waits.into_iter().zip(queues) {
        let code = |queue| format!("void f(void *p, sycl::event *e, sycl::device d) {{\n{queue}\n{wait}\n}}");
        assert_left_alone(&[&code(queue)]);
        let project = with_head(&[("main.cpp", &code(queue))]);
        assert!(reasons(&project.lint(&[])).contains("main.cpp:4 makes a queue of its own"));
        assert!(!fixed(&code("sycl::queue copy = dpct::get_in_order_queue(), &same = copy;"), &[]).contains("dpct"));
    }
    assert!(!fixed("void f(void *p) { sycl::queue q; dpct::dpct_free(p, q); }", &[]).contains("dpct"));
}

#[test]
fn the_help_for_a_stream_names_the_waits_that_miss_its_replacement() {
    let project = with_head(&[("main.cpp", "auto *s = dpct::get_current_device().create_queue();")]);
    assert!(project.run(&[]).stdout.contains("wait only for the queues that dpct made"));
}

#[test]
fn the_waits_for_a_device_cover_its_streams() {
    let wait = "void g() { dpct::get_current_device().queues_wait_and_throw(); }";
    assert!(fixed(wait, &[]).contains("{ shared_queue().wait_and_throw(); }"));
    let text = fixed(&format!("auto *f() {{ return dpct::get_current_device().create_queue(); }}\n{wait}"), &[]);
    assert!(
        text.contains("return create_stream(shared_queue());") && text.contains("{ wait_for_device(shared_queue()); }")
    );
}

#[test]
fn a_method_or_a_variable_links_sources_as_a_function_does() {
    for (declaration, call, definition) in [
        ("struct Stage { void run(); };", "Stage().run();", "void Stage::run() { dpct::get_default_queue(); }"),
        ("extern sycl::queue *queue;", "queue->wait();", "sycl::queue *queue = &dpct::get_default_queue();"),
    ] {
        let main = format!("{declaration}\nint main() {{ dpct::get_default_queue(); {call} }}\n");
        let project = with_head(&[("app/main.cpp", &main), ("lib/stage.cpp", &format!("{declaration}\n{definition}"))]);
        fix(&project, &["--unsafe-fixes", "app"]);
        assert!(reasons(&project.lint(&["app"])).contains("lib/stage.cpp uses dpct too"), "{declaration}");
    }
}
