//! Macros from headers that were not found hide none of the code around them.

use super::{check_bodies, check_units, parse, show, show_body};

/// Each text must give the tree that it gives without the macros between `«` and `»`.
#[track_caller]
fn check_transparent(texts: &[&str], show: impl Fn(&str) -> String) {
    for text in texts {
        let without: String = text.split(['«', '»']).step_by(2).collect();
        assert!(!show(&without).contains("DAMAGE"), "{without}");
        assert_eq!(show(&text.replace(['«', '»'], " ")), show(&without), "{text}");
    }
}

#[test]
fn before_a_loop_or_a_controlled_statement() {
    check_transparent(
        &[
            "«UNROLL» for (;;) f(); «pragma_unroll» while (a) f(); «UNROLL NO_ALIAS» do f(); while (a);",
            "const int n = 4; if (a) «UNROLL(n / 2)» for (;;) f(); else g();",
            "int sum; «PRAGMA(unroll 4)» for (;;) «PRAGMA(omp parallel for reduction(+ : sum))» for (;;) f();",
            "if (a) «LIKELY» { it.barrier(); } else «UNLIKELY» return; g();",
            "for (;;) «NO_UNROLL» { it.barrier(); }",
        ],
        show_body,
    );
}

#[test]
fn a_macro_that_may_do_something_stays() {
    check_bodies(&[
        ("int q; WAIT(q) for (;;) f();", "(var q:i32) (call WAIT q) (loop _ _ _ (call f))"),
        ("CHECK(g()) for (;;) f();", "(call CHECK (call g)) (loop _ _ _ (call f))"),
        ("do STEP while (a);", &show_body("do STEP; while (a);")),
        ("if (a) STOP else f();", &show_body("if (a) STOP; else f();")),
        (
            "STEP ++a; switch (a) { case 1: NEXT default: f(); }",
            &show_body("STEP; ++a; switch (a) { case 1: NEXT; default: f(); }"),
        ),
        ("x = (n * SIZE) - 1;", "(= x (Sub (Mul n SIZE) 1))"),
    ]);
}

#[test]
fn inside_a_declaration_or_a_type() {
    check_transparent(
        &[
            "float «ALIGN(16)» a[4]; static «ALIGN(16)» float b[4]; const «ALIGN(4)» T c = 1; vec<T, 4> «ALIGN(16)» d;",
            "T t; x = («GLOBAL» T *)p; y = (float «GLOBAL» *)p; z = (T *«RESTRICT»)p; vec<«GLOBAL» T *> v;",
            "using P «DEPRECATED(1)» = float *«RESTRICT»;",
        ],
        show_body,
    );
    check_transparent(&["namespace «API» n { int a; }", "«EXTERN_C {» int a; «}»"], |text| show(&parse(text)));
    check_units(&[
        ("declare(a) void f() {}", "(DAMAGE declare a) (fn f ()->void {})"),
        ("void f() my_noexcept {}", "(fn f ()->void @my_noexcept {})"),
    ]);
}

#[test]
fn around_a_lambda() {
    check_transparent(&["auto k = «DEVICE» [=](int i) { f(i); }; run(«SIZE(16)» [=] { f(); });"], show_body);
    check_bodies(&[
        ("run(LAMBDA(int i) mutable -> int { return i; });", &show_body("run([](int i) -> int { return i; });")),
        ("run(LAMBDA { f(); });", &show_body("run([] { f(); });")),
        (
            "PICK(t, CASE(a, [&] { f(); }) CASE(b, [&] { g(); }));",
            &format!("(call PICK t (other {}))", show_body("CASE(a, [&] { f(); }); CASE(b, [&] { g(); });")),
        ),
    ]);
    let call = "REGISTER(a, [](queue &q) { q.wait(); });";
    check_units(&[(call, &format!("(fn REGISTER(...) ()->void {{{}}})", show_body(call)))]);
}

#[test]
fn around_statements() {
    check_bodies(&[
        ("ON_DEVICE((f(); g();))", &show_body("ON_DEVICE({ f(); g(); })")),
        ("IF_CONSTEXPR (a) { it.barrier(); } else { g(); }", &show_body("if (a) { it.barrier(); } else { g(); }")),
    ]);
}
