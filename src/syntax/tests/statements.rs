//! Statements, and the damage that stays in one.

use super::{check_bodies, check_units};

#[test]
fn declarations_are_told_from_expressions() {
    check_bodies(&[
        ("sycl::range<1> lws(n);", "(var lws:sycl::range<1> {n})"),
        ("sycl::range<1> lws(256), gws(a * b);", "(var lws:sycl::range<1> {256}) (var gws:sycl::range<1> {(Mul a b)})"),
        ("local_accessor<float, 1> t(range<1>(N), h);", "(var t:local_accessor<float 1> {(call range<1> N) h})"),
        ("T x(size_t(n)), y(float(m));", "(var x:T {(call size_t n)}) (var y:T {(cast float m)})"),
        ("R a(type), b(half * 2);", "(var a:R {type}) (var b:R {(Mul half 2)})"),
        ("int a; a * b;", "(var a:i32) (Mul a b)"),
        ("T * b; U &c = d;", "(var b:*T) (var c:&U = d)"),
        ("a * b + c; ok && run();", "(Add (Mul a b) c) (And ok (call run))"),
        ("int g(int); T h(U u);", "(fn g (:i32)->i32) (fn h (u:U)->T)"),
        ("float (*p)[4] = q; T (*f)(int);", "(var p:*[4]float = q) (var f:*other)"),
        ("int *p; f(*p)[0] = 1;", "(var p:*i32) (= (at (call f (Deref p)) 0) 1)"),
        ("int (x) = 1; void(x); T{1}.run();", "(var x:i32 = 1) (cast void x) (call (. (make T 1) run))"),
        ("auto &[a, b] = p;", "(var [a b]:&auto = p)"),
        ("typename T::U u{1}, v = {2};", "(var u:T::U {1}) (var v:T::U {2})"),
        ("extern __shared__ float s[]; float a[4] __attribute__((aligned(16)));", "(var s:[]float) (var a:[4]float)"),
        ("if (a & b) f(); if (a * b) g();", "(if (BitAnd a b) (call f)) (if (Mul a b) (call g))"),
    ]);
}

#[test]
fn control_flow() {
    check_bodies(&[
        ("if (a) if (b) f(); else g();", "(if a (if b (call f) (call g)))"),
        ("if constexpr (a) ; else [[likely]] {}", "(if constexpr a {} {})"),
        ("if (int n = f(); n) g();", "{(var n:i32 = (call f)) (if n (call g))}"),
        ("if (T *p = f()) g();", "{(var p:*T = (call f)) (if p (call g))}"),
        ("while (T p = f()) g();", "(loop _ _ _ {(var p:T = (call f)) (if p (call g) break)})"),
        ("for (int i = 0; i < n; i++) continue;", "(loop (var i:i32 = 0) (Lt i n) (PostIncrement i) continue)"),
        ("for (const auto &x : {1, 2}) break;", "(each (var x:&const auto) (list 1 2) break)"),
        ("do f(); while (a); g();", "(do _ a _ (call f)) (call g)"),
        ("switch (a) { case A::b: case 2: f(); default: ; }", "(switch a {(case A::b) (case 2) (call f) (case)})"),
        ("top: if (a) again: goto top;", "(label top) (if a {(label again) (goto top)})"),
        ("try { f(); } catch (E &e) { g(); } catch (...) {}", "(try {(call f)} {(var e:&E) (call g)} {})"),
        ("asm volatile(\"x\" : \"=r\"(a) : \"r\"(b)); asm(\"y\" :: \"r\"(c));", "(asm a) (asm)"),
        ("return {a, b};", "(return (list a b))"),
    ]);
}

#[test]
fn unknown_statement_macros() {
    check_bodies(&[
        ("LOG(a) f(); LOG(b) int x; LOG(c)", "(call LOG a) (call f) (call LOG b) (var x:i32) (call LOG c)"),
        ("FOR_EACH(i) { f(i); } g();", "{(call FOR_EACH i) {(call f i)}} (call g)"),
        ("FOR_EACH(i) { it.barrier(); } g();", "(DAMAGE FOR_EACH i it barrier) (call g)"),
        ("SYNC it.barrier();", "SYNC (call (. it barrier))"),
        ("if LIKELY(a) f();", "(if (call LIKELY a) (call f))"),
    ]);
}

#[test]
fn damage_stays_in_its_statement() {
    check_bodies(&[
        ("a(); b = c + ; d();", "(call a) (DAMAGE b c) (call d)"),
        ("a(b, c; d();", "(DAMAGE a b c) (call d)"),
        ("a(b)); d();", "(DAMAGE a b) (call d)"),
        ("a[b = 1; d(); x = 1 if (e) f();", "(DAMAGE a b) (call d) (= x 1) (if e (call f))"),
        ("if (a +) f(); g();", "(if {(DAMAGE a)} (call f)) (call g)"),
        ("if (a { f(); } g();", "(DAMAGE a f) (call g)"),
        ("else f(); g();", "(DAMAGE f) (call g)"),
    ]);
}

#[test]
fn damage_belongs_to_the_innermost_function() {
    check_units(&[
        ("void f() { g([] { a +; }); }", "(fn f ()->void {(call g (lambda ()->auto damaged {(DAMAGE a)}))})"),
        ("void f() { a +; g([] {}); }", "(fn f ()->void damaged {(DAMAGE a) (call g (lambda ()->auto {}))})"),
        ("struct S { int a +; int b; };", "(class S (DAMAGE a) (var b:i32))"),
    ]);
}

#[test]
fn unbalanced_brackets_cost_one_function() {
    check_units(&[
        ("void f() { if (a) { b(); } void g() {}", "(fn f ()->void damaged {(DAMAGE a b)}) (fn g ()->void {})"),
        (
            "namespace n { void f() { { a(); } int g() {} } int x;",
            "(namespace n (fn f ()->void damaged {(DAMAGE a)}) (fn g ()->i32 {})) (var x:i32)",
        ),
        ("void f() { g([] { a(); ); } int x;", "(fn f ()->void damaged {(DAMAGE g a)}) (var x:i32)"),
        ("void f() { } a(1); } int x;", "(fn f ()->void {}) (DAMAGE a) (DAMAGE) (var x:i32)"),
        ("void f(int a { b(); } int x;", "(DAMAGE f a b) (var x:i32)"),
        ("namespace n { int x;", "(namespace n (var x:i32) (DAMAGE))"),
    ]);
}
