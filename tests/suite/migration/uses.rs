//! Uses that one function or file settles.

use super::{assert_bodies, assert_left_alone, fixed};

#[test]
fn pointer_aliases_keep_their_meaning() {
    assert_bodies(
        "",
        &[],
        &[
            ("dpct::event_ptr start, stop = nullptr, *all;", "sycl::event *start, *stop = nullptr, **all;"),
            ("const dpct::queue_ptr q = nullptr;", "sycl::queue *const q = nullptr;"),
            (
                "std::vector<dpct::queue_ptr> all(sizeof(::dpct::queue_ptr));",
                "std::vector<sycl::queue *> all(sizeof(sycl::queue *));",
            ),
            ("sycl::event *e[2]; dpct::destroy_event(e[1]);", "sycl::event *e[2]; delete e[1];"),
        ],
    );
    assert_left_alone(&["const dpct::queue_ptr a = 0, b = 0;", "auto none = dpct::queue_ptr();"]);
}

#[test]
fn dim3_is_reversed_and_padded() {
    assert_bodies(
        "int n, int m",
        &[],
        &[
            ("dpct::dim3 a(n, m), b, c = n;", "sycl::range<3> a(1, m, n), b(1, 1, 1), c(1, 1, n);"),
            (
                "dpct::dim3 a = {1, 2, 3}; auto b = a; b.z = a.x;",
                "sycl::range<3> a(3, 2, 1); auto b = a; b[0] = static_cast<unsigned int>(a[2]);",
            ),
            (
                "dpct::dim3 a(8); dpct::dim3 b(n / a.x, m); a = b;",
                "sycl::range<3> a(1, 1, 8); sycl::range<3> b(1, m, n / static_cast<unsigned int>(a[2])); a = b;",
            ),
            (
                "sycl::nd_range<3> r(dpct::dim3(n, 2) * dpct::dim3(4), dpct::dim3(4));",
                "sycl::nd_range<3> r(sycl::range<3>(1, 2, n) * sycl::range<3>(1, 1, 4), sycl::range<3>(1, 1, 4));",
            ),
            ("dpct::dim3 a(n, /* rows */ m);", "sycl::range<3> /* rows */ a(1, m, n);"),
        ],
    );
    let passed = fixed("int g(dpct::dim3 d) { return d.y; }\nvoid f() { dpct::dim3 a(2, 3); g(a); }", &[]);
    assert!(
        passed.contains("g(sycl::range<3> d) { return static_cast<unsigned int>(d[1]); }")
            && passed.contains("a(1, 3, 2)")
    );
}

#[test]
fn dim3_stays_where_a_range_would_not_do() {
    assert_left_alone(&[
        "void f() { dpct::dim3 a; unsigned *p = &a.x; }",
        "void f() { dpct::dim3 a; a = 4; }",
        "void f(bool c) { dpct::dim3 a; (c ? a.x : a.y) = 4; }",
        "void f() { constexpr dpct::dim3 a(4); }",
        "void g(unsigned &n);\nvoid f() { dpct::dim3 a; g(a.x); }",
        "template <class T> int g(T d) { return d.x; }\nvoid f() { dpct::dim3 a; g(a); }",
        "void g(dpct::dim3 d) {}\nvoid f() { g(4); }",
        "struct S { dpct::dim3 d; };\nvoid f(S s) { dpct::dim3 a(s.d); }",
        "#define WIDTH a.x\nint f() { dpct::dim3 a; return WIDTH; }",
        "#define WIDTH(v) v.x\nint f() { dpct::dim3 a; return WIDTH(a); }",
        "void f() {\n  dpct::dim3 a;\n#ifdef _WIN32\n  a.x = 2;\n#endif\n}",
    ]);
}

#[test]
fn memory_functions_still_wait() {
    assert_bodies(
        "sycl::queue &q, sycl::queue *s, char *a, char *b",
        &[],
        &[
            ("dpct::dpct_memcpy(a, b, 8, dpct::host_to_device, q);", "q.memcpy(a, b, 8).wait();"),
            ("dpct::async_dpct_memcpy(a, b, 8, dpct::automatic, *s);", "(*s).memcpy(a, b, 8);"),
            ("dpct::dpct_memcpy(a, b, 8);", "shared_queue().memcpy(a, b, 8).wait();"),
            ("dpct::dpct_memset(a, 0, 8, q);", "q.memset(a, 0, 8).wait();"),
            ("a = (char *)dpct::dpct_malloc(8);", "a = (char *)sycl::malloc_device(8, shared_queue());"),
            ("if (a) dpct::dpct_free(a, q);", "if (a) (q.wait_and_throw(), sycl::free(a, q));"),
            (
                "dpct::dpct_memset(a, 0, 8); dpct::dpct_free(a, q);",
                "shared_queue().memset(a, 0, 8).wait(); shared_queue().wait_and_throw(); q.wait_and_throw(); sycl::free(a, q);",
            ),
        ],
    );
    assert_left_alone(&[
        "void f(dpct::pitched_data a, sycl::id<3> at, sycl::range<3> n) { dpct::dpct_memcpy(a, at, a, at, n); }",
        "void f(size_t pitch) { void *p = dpct::dpct_malloc(pitch, 8, pitch); }",
        "#define DPCT_USM_LEVEL_NONE\nvoid f(char *a) { dpct::dpct_free(a, dpct::get_default_queue()); }",
    ]);
}

#[test]
fn atomics_keep_their_order_scope_and_space() {
    let reference = |ty: &str, order: &str, space: &str| {
        format!(
            "sycl::atomic_ref<{ty}, sycl::memory_order::{order}, sycl::memory_scope::device, sycl::access::address_space::{space}>"
        )
    };
    let global = reference("int", "relaxed", "global_space");
    assert_bodies(
        "int *p, float *x, long *w",
        &[],
        &[
            ("dpct::atomic_fetch_add(p + 1, 2);", &format!("{global}(*(p + 1)).fetch_add(2);")),
            (
                "dpct::atomic_exchange<sycl::access::address_space::local_space, sycl::memory_order::acq_rel>(&x[1], 2);",
                &format!("{}(x[1]).exchange(2);", reference("float", "acq_rel", "local_space")),
            ),
            (
                "dpct::atomic_fetch_max(w, 2);",
                &format!(
                    "{}(*w).fetch_max(2);",
                    reference("std::remove_reference_t<decltype(*w)>", "relaxed", "global_space")
                ),
            ),
            (
                "constexpr auto any = sycl::access::address_space::generic_space; x[dpct::atomic_fetch_sub<any>(p, 2)];",
                "constexpr auto any = sycl::access::address_space::generic_space; \
                 x[(sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device, any>(*p).fetch_sub(2))];",
            ),
            ("CHECK(dpct::atomic_fetch_or(p, 2));", &format!("CHECK(({global}(*p).fetch_or(2)));")),
            (
                "int was = dpct::atomic_compare_exchange_strong(p, 0, 1);",
                &format!(
                    "int was = [](auto &target, int old, int desired) {{ {global}(target).compare_exchange_strong(old, desired); \
                     return old; }}(*p, 0, 1);"
                ),
            ),
        ],
    );
    assert_left_alone(&["void f(sycl::half2 *p, sycl::half2 v) { dpct::atomic_fetch_add(p, v); }"]);
}

#[test]
fn edge_lanes_keep_their_own_value() {
    let select = |source: &str| {
        format!("x = sycl::select_from_group(g, x, {});", source.replace("LANE", "g.get_local_linear_id()"))
    };
    assert_bodies(
        "sycl::sub_group g, float x, int d",
        &[],
        &[
            ("x = dpct::shift_sub_group_left(g, x, d);", &select("LANE + (LANE % 32 + d < 32 ? d : 0)")),
            ("x = dpct::shift_sub_group_right(g, x, d + 1, 8);", &select("LANE - (LANE % 8 >= (d + 1) ? (d + 1) : 0)")),
            ("x = dpct::select_from_sub_group(g, x, d);", &select("LANE / 32 * 32 + d % 32")),
            ("x = dpct::permute_sub_group_by_xor(g, x, 1u * d, 16);", &select("LANE ^ ((1u * d) < 16 ? (1u * d) : 0)")),
            ("x = dpct::select_from_sub_group(g, x, x);", &select("LANE / 32 * 32 + static_cast<int>(x) % 32")),
            ("x = dpct::permute_sub_group_by_xor(g, x, 4);", "x = sycl::permute_group_by_xor(g, x, 4);"),
        ],
    );
    assert_left_alone(&[
        "void f(sycl::sub_group g, int x, int d) { dpct::shift_sub_group_left(g, x, d++); }",
        "void f(sycl::sub_group g, int x) { dpct::experimental::shift_sub_group_left(0xff, g, x, 1); }",
    ]);
}

#[test]
fn math_keeps_its_types() {
    assert_bodies(
        "int i, unsigned u, float x, double d",
        &[],
        &[
            ("dpct::min(i, u - 1);", "sycl::min(static_cast<unsigned int>(i), u - 1);"),
            ("dpct::max(x, d);", "sycl::fmax(static_cast<double>(x), d);"),
            (
                "dpct::ffs<long>(i);",
                "static_cast<int>((sycl::ctz(static_cast<long>(i)) + 1) % (8 * sizeof(long) + 1));",
            ),
            ("dpct::pow(x, 2);", "sycl::pown(x, 2);"),
            ("dpct::pow(i, x);", "sycl::pow(static_cast<double>(i), static_cast<double>(x));"),
        ],
    );
    assert_left_alone(&[
        "template <class T> T f(T a) { return dpct::min(a, 1); }",
        "#define LEAST(a, b) dpct::min(a, b)\nvoid f(int i, float x) { LEAST(i, i); LEAST(x, x); }",
    ]);
}

#[test]
fn an_error_code_that_is_looked_at_is_still_given() {
    let caught = "[&] { try { q.wait(); return 0; } catch (const std::exception &error) { \
        std::cerr << error.what() << '\\n'; return 999; } }()";
    let kept = format!("int e = {caught}; if (e != 0) e = 999;");
    let cases = [
        ("dpct::err0 e = DPCT_CHECK_ERROR(q.wait()); if (e != dpct::success) e = dpct::default_error;", &*kept),
        ("check(DPCT_CHECK_ERROR(q.wait()));", "check((q.wait(), 0));"),
        ("DPCT_CHECK_ERROR(q.wait());", "q.wait();"),
    ];
    assert_bodies("sycl::queue &q", &["--unsafe-fixes"], &cases);
    assert_bodies("sycl::queue &q", &[], &[cases[0], (cases[1].0, cases[1].0)]);
    assert_left_alone(&["void say(dpct::err0 e) {}\nvoid say(int e) {}"]);
}

#[test]
fn macros_and_kernel_names_are_written_out() {
    let text = fixed(
        "struct __dpct_align__(16) S { int a; };\nstatic __dpct_inline__ float g() { return DPCT_PI_F; }\n\
         void f(sycl::queue &q) { q.single_task<dpct_kernel_name<class k, dpct_kernel_scalar<2>>>([] {}); }",
        &[],
    );
    for expected in [
        "struct __attribute__((aligned(16))) S",
        "static inline __attribute__((always_inline)) float g() { return 3.14159274f;",
        "q.single_task([] {})",
    ] {
        assert!(text.contains(expected) && !text.contains("dpct"), "{text}");
    }
}

#[test]
fn device_queries_keep_their_types_and_units() {
    let info = |name: &str| format!("get_info<sycl::info::device::{name}>()");
    assert_bodies(
        "sycl::queue &q",
        &[],
        &[
            (
                "dpct::get_device(1).get_max_clock_frequency();",
                &format!("static_cast<int>(all_devices().at(1).{} * 1000);", info("max_clock_frequency")),
            ),
            (
                "dpct::device_info p; dpct::get_current_device().get_device_info(p); puts(p.get_name());",
                &format!("sycl::device p; p = shared_queue().get_device(); puts(p.{}.c_str());", info("name")),
            ),
            (
                "dpct::get_device(dpct::get_device_id(q.get_device())).has_capability_or_fail({sycl::aspect::fp64});",
                "(!q.get_device().has(sycl::aspect::fp64) ? throw std::runtime_error(\"the device must support fp64\") : void());",
            ),
        ],
    );
    assert_left_alone(&[
        "const char *f(sycl::device d) { dpct::device_info p; dpct::get_device_info(p, d); return p.get_name(); }",
        "int f() { dpct::filter_device({\"A\"}); return dpct::device_count(); }",
    ]);
}

#[test]
fn names_are_resolved_and_other_text_is_kept() {
    let text = fixed(
        "namespace d = dpct;\n// dpct::err0\nvoid f() { d::get_in_order_queue().wait(); puts(\"dpct::err0\"); }\n\
         #if 0\ndpct::err0 e;\n#endif",
        &[],
    );
    assert!(
        text.contains("// dpct::err0\nvoid f() { shared_queue().wait(); puts(\"dpct::err0\"); }\n#if 0\ndpct::err0 e;"),
        "{text}"
    );
    let opened = fixed("using namespace dpct;\nvoid f() { get_in_order_queue().wait(); }", &["--unsafe-fixes"]);
    assert!(!opened.contains("dpct"), "{opened}");
    assert_left_alone(&["namespace dpct { typedef int err0; }\ndpct::err0 e;"]);
}

#[test]
fn wide_integers_stay_wide_where_long_is_not() {
    let after = "sycl::max(static_cast<std::uint64_t>(n), static_cast<std::uint64_t>(i));";
    assert_bodies("size_t n, int i", &[], &[("dpct::max(n, i);", after)]);
}

#[test]
fn a_query_in_a_template_may_be_of_a_dependent_type() {
    let text = fixed("template <class N> size_t f(N n) { return dpct::get_device(n).get_global_mem_size(); }", &[]);
    assert!(text.contains("all_devices().at(n).template get_info<"), "{text}");
}

#[test]
fn a_kernel_that_is_looked_up_keeps_its_name() {
    assert_left_alone(&["class k; void f(sycl::queue &q) { sycl::get_kernel_id<dpct_kernel_name<k>>(); \
        q.single_task<dpct_kernel_name<k>>([] {}); }"]);
}
