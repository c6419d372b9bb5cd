//! Code on which the obvious rewrite would change what a program does, or break its build.

use super::{HEAD, assert_bodies, assert_left_alone, fixed, reasons};
use crate::common::{Project, lint};

/// `--fix` keeps `word`, and `--unsafe-fixes` removes it.
#[track_caller]
fn assert_unsafe(code: &str, word: &str) {
    assert!(fixed(code, &[]).contains(word), "{code}");
    assert!(!fixed(code, &["--unsafe-fixes"]).contains(word), "{code}");
}

#[test]
fn the_arguments_of_a_dim3_are_reversed_only_if_their_order_is_free() {
    assert_left_alone(&[
        "void f(char **v, int a) { dpct::dim3 grid{(unsigned)atoi(v[a++]), (unsigned)atoi(v[a++])}; }",
        "int n; int next() { return ++n; }\nvoid f() { dpct::dim3 grid(next(), n); }",
    ]);
    assert_unsafe("int read();\nvoid f() { dpct::dim3 grid(read(), read()); }", "dpct::dim3");
    let rounded = "int up(int n) { int m = n / 8; if (n % 8) m++; return m; }\nvoid f(int w, int h) { dpct::dim3 g(up(w), up(h)); }";
    assert!(fixed(rounded, &[]).contains("g(1, up(h), up(w))"));
    assert_bodies("int n", &[], &[("dpct::dim3 a(n++, 4);", "sycl::range<3> a(1, 4, n++);")]);
}

#[test]
fn a_field_keeps_its_32_bits() {
    let cases = [
        ("dpct::dim3 a; a.x /= 2;", "a[2] = CAST(a[2]) / 2;"),
        ("dpct::dim3 a; a.y--;", "a[1] = CAST(a[1]) - 1;"),
        ("dpct::dim3 a; a.x = wide;", "a[2] = CAST(wide);"),
        ("dpct::dim3 a; a.x *= wide + 1;", "a[2] = CAST(CAST(a[2]) * (wide + 1));"),
        ("dpct::dim3 a; a.x = a.y = 4;", "a[2] = CAST(a[1] = 4);"),
        ("dpct::dim3 a; a.x = n; sycl::range<3> r = a;", "a[2] = CAST(n); sycl::range<3> r = a;"),
    ];
    for (before, after) in cases {
        let after = format!("sycl::range<3> a(1, 1, 1); {}", after.replace("CAST", "static_cast<unsigned int>"));
        assert_bodies("int n, size_t wide", &[], &[(before, &after)]);
    }
    assert_unsafe("void f() { dpct::dim3 a(1 << 24), b(256); sycl::range<3> r = a * b; }", "dpct::dim3");
}

#[test]
fn a_dim3_stays_where_its_type_matters() {
    assert_left_alone(&[
        "struct T { void pick(unsigned &); };\nvoid f(T t) { dpct::dim3 a; t.pick(a.x); }",
        "void f() { auto pick = [](unsigned &n) {}; dpct::dim3 a; pick(a.x); }",
        "void f(int n) { dpct::dim3 a; std::cin >> n >> a.x; }",
        "void f() { dpct::dim3 a; auto [x, y, z] = a; }",
        "void f() { dpct::dim3 a, all[2]; }",
        "void g(dpct::dim3) {}\nvoid g(sycl::range<3>) {}",
        "void g(dpct::dim3) {}\nauto *indirect = g;",
        "struct S { dpct::dim3 d; S() : d(dpct::dim3(4)) {} };",
        "constexpr int f() { dpct::dim3 a(4); return a.x; }",
        "void g(dpct::dim3) {}\n#ifdef _WIN32\nvoid f() { g(4); }\n#endif",
    ]);
}

#[test]
fn a_selector_is_not_taken_for_a_number() {
    let text = fixed(
        "int prefer(const sycl::device &) { return 1; }\n\
         void f() { auto any = [](const sycl::device &) { return 1; }; dpct::select_device(prefer); dpct::select_device(any); }",
        &[],
    );
    assert!(text.contains("= sycl::device(prefer); selected_device() = sycl::device(any);"), "{text}");
    assert_left_alone(&["template <class T> void f(T choice) { dpct::select_device(choice); }"]);
    assert_unsafe("void f() { try { dpct::select_device(9); } catch (std::runtime_error &) {} }", "select_device");
}

#[test]
fn a_reference_to_the_current_device_does_not_follow_a_selection() {
    let text = fixed("void f() { const sycl::device &d = dpct::get_current_device(); dpct::select_device(1); }", &[]);
    assert!(text.contains("&d = sycl::device{selected_device()};"), "{text}");
}

#[test]
fn new_names_hide_none_of_the_programs() {
    let text = fixed("const int memory = 8;\nstatic dpct::global_memory<int, 1> table(memory);", &[]);
    assert!(text.contains("auto *memory2 = sycl::malloc_device<int>(memory, "), "{text}");
    let text = fixed("void f(long *target) { dpct::atomic_compare_exchange_strong(target, 0, 1); }", &[]);
    assert!(text.contains("[](auto &target2, std::remove_reference_t<decltype(*target)> old"), "{text}");
    assert_left_alone(&[
        "#define size 4\nint f() { return dpct::device_count(); }",
        "namespace app { namespace sycl {} int f(int a) { return dpct::min(a, 1); } }",
    ]);
}

#[test]
fn arguments_are_evaluated_once_and_when_they_were() {
    let free =
        "[](void *memory, sycl::queue &queue) { queue.wait_and_throw(); sycl::free(memory, queue); }(take(), q);";
    assert_bodies("sycl::queue &q", &[], &[("dpct::dpct_free(take(), q);", free)]);
    assert_left_alone(&[
        "int seed = 1;\ndpct::global_memory<int, 0> state(seed);",
        "void f(char **a, sycl::queue *q, int i) { dpct::dpct_memset(a[i++], 0, 8, q[i]); }",
        "int n; struct S { int size() { return ++n; } };\n\
         void f(sycl::sub_group g, S s) { dpct::shift_sub_group_left(g, 1, s.size()); }",
    ]);
}

#[test]
fn a_type_that_another_build_changes_is_not_written_in() {
    let real = "#ifdef DOUBLE\ntypedef double real;\n#else\ntypedef float real;\n#endif\n";
    let count = "#ifndef COUNT\n#define COUNT int\n#endif\n";
    assert_left_alone(&[
        &format!("{real}float f(real x) {{ return dpct::max(x, 1.0f); }}"),
        &format!("{count}int f(COUNT n) {{ return dpct::min(n, 2); }}"),
    ]);
    let text = fixed(&format!("{real}void f(real *p) {{ dpct::atomic_fetch_add(p, 1); }}"), &[]);
    assert!(text.contains("atomic_ref<std::remove_reference_t<decltype(*p)>,"), "{text}");
}

#[test]
fn overloads_see_the_types_that_they_saw() {
    let least = "g(sycl::min(static_cast<decltype(n + 1)>(n), static_cast<decltype(n + 1)>(1)));";
    assert_bodies("long long n", &[], &[("g(dpct::min(n, 1));", least)]);
    assert_left_alone(&[
        "template <class T> void say(T) {}\nvoid say(int) {}\nvoid f(dpct::err0 e) { say(e); }",
        "template <class T> struct Name {};\ntemplate <> struct Name<dpct::err0> {};",
        "#define STREAM dpct::queue_ptr\nconst STREAM a = 0;",
    ]);
}

#[test]
fn headers_that_dpct_brought_in_are_kept() {
    for (code, header) in [
        ("long id = syscall(SYS_gettid);", "#include <sys/syscall.h>\n#include <unistd.h>\n"),
        ("float x = log1pf(1);", "#include <math.h>\n"),
        ("std::weibull_distribution<> d;", "#include <random>\n"),
        ("#ifdef DEBUG\n#include <map>\n#endif\nstd::map<int, int> m;", "sycl.hpp>\n#include <map>\n"),
        ("#ifdef __linux__\nint n = getpid();\n#endif", "#ifndef _WIN32\n#include <unistd.h>\n#endif\n"),
    ] {
        let text = fixed(code, &[]);
        assert!(text.contains(header) && !text.contains("dpct"), "{text}");
    }
    let main = format!("{HEAD}#include \"table.h\"\n#include <map>\nint main() {{}}\n");
    let project = Project::with(&[("main.cpp", &main), ("table.h", "std::map<int, int> table;\n")]);
    super::fix(&project, &[]);
    assert!(project.read("main.cpp").contains("<map>\n#include \"table.h\""));
}

#[test]
fn the_help_says_why_a_use_is_held_back() {
    for (code, reason) in [
        (
            "void f() { dpct::get_default_queue(); }\n#ifdef _WIN32\nvoid g(void *p) { dpct::dpct_free(p); }\n#endif",
            "main.cpp:5 must change with it, and cannot: it is in an `#if` branch that this build skips",
        ),
        ("#ifdef _WIN32\ndpct::image_data image;\n#endif", "main.cpp:4 still needs it: it is in an `#if` branch"),
        (
            "void f() {\n  dpct::dim3 a;\n#ifdef _WIN32\n  a.x = 2;\n#endif\n}",
            "main.cpp:6 must change with it, and cannot: it is in an `#if`",
        ),
        ("void f(int n) { dpct::dim3 a(n++, n); }", "a range reverses their order"),
        ("template <class T> T f(T a) { return dpct::min(a, a); }", "the types of its arguments are not known"),
    ] {
        let reasons = reasons(&lint(&format!("{HEAD}{code}\nint main() {{}}\n")));
        assert!(reasons.contains(reason), "{code}\n{reasons}");
    }
}

#[test]
fn other_rules_call_safe_only_what_is() {
    let applicability = |rule: &str, body: &str| {
        let report = lint(&format!("#include <sycl/sycl.hpp>\nvoid f(sycl::queue &q, float *p) {{ {body} }}"));
        report.only(rule)["fix"]["applicability"].as_str().unwrap_or("none").to_owned()
    };
    let attribute = "__attribute__((intel_reqd_sub_group_size(16), always_inline))";
    for (rule, body, expected) in [
        ("implicit-fp64", "q.single_task([=] { p[0] = p[1] + 0.5; });", "safe"),
        ("implicit-fp64", "q.single_task([=] { p[0] = p[1] * p[2] + 0.5; });", "unsafe"),
        ("deprecated-sycl", "sycl::queue own(sycl::gpu_selector{});", "safe"),
        ("deprecated-sycl", "start(sycl::gpu_selector{});", "unsafe"),
        ("deprecated-sycl", &format!("q.single_task([=]() {attribute} {{}});"), "none"),
    ] {
        assert_eq!(applicability(rule, body), expected, "{body}");
    }
}
