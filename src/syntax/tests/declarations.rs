//! Declarations and their attributes.

use super::{check_bodies, check_units, parse, show};
use crate::source::Loc;
use crate::syntax::ast::Item;

#[test]
fn scopes_and_aliases() {
    check_units(&[
        ("namespace a::b { inline namespace c {} }", "(namespace a (namespace b (namespace inline c)))"),
        ("extern \"C\" { int a; } extern \"C\" int b; namespace {}", "(var a:i32) (var b:i32) (namespace)"),
        (
            "namespace s = ::sycl; using namespace s; using s::id;",
            "(namespace= s ::sycl) (using-namespace s) (using s::id)",
        ),
        ("template <class T> using V = vec<T, 4>;", "(alias <T> V vec<T 4>)"),
        ("typedef unsigned long A, *B[2], (*F)(int);", "(alias A u64) (alias B [2]*u64) (alias F *other)"),
        ("typedef struct { int a; } S;", "(class ? (var a:i32)) (alias S ?)"),
        ("enum class E : int { a, b = 1 << 2, }; enum { c };", "(enum class E a b=(Shl 1 2)) (enum c)"),
        ("class A; template class B<float>; extern template void f<int>(int); static_assert(a < b);", ""),
    ]);
}

#[test]
fn variables_and_functions() {
    check_units(&[
        ("static constexpr uint8_t a[2][3] = {1};", "(var static a:const [2]const [3]const u8 {1})"),
        (
            "sycl::queue q(sycl::gpu_selector_v); int S::n = 1;",
            "(var q:sycl::queue {sycl::gpu_selector_v}) (var n:i32 = 1)",
        ),
        ("R f(A *a, B); R g(void);", "(fn f (a:*A :B)->R) (fn g ()->R)"),
        ("void f(float *const __restrict p, T t = {}, ...);", "(fn f (p:const *float t:T=(list) ...)->void)"),
        ("int (*f(int a))[2];", "(fn f (a:i32)->*[2]i32)"),
        ("auto f(int (&a)[2]) noexcept -> T * {}", "(fn f (a:&[2]i32)->*T {})"),
        ("void f() try {} catch (...) {} int x;", "(fn f ()->void {(try {} {})}) (var x:i32)"),
    ]);
}

#[test]
fn templates() {
    check_units(&[
        (
            "template <typename T = A<int>, int N = (4 > 2), class... R> void f(R &&...r);",
            "(fn f <T=A<i32> #N=(Gt 4 2) R...>(r:&R...)->void)",
        ),
        ("template <int N, enable_if_t<N < 4 && b, int> = 0> T f();", "(fn f <#N #=0>()->T)"),
        ("template <template <class> class C, typename C<int>::t V> int x;", "(var <C #V> x:i32)"),
        ("template <> void f<int>(int) {}", "(fn f<i32> (:i32)->void {})"),
        ("template <class T> template <int N> T S<T>::f() {}", "(fn S<T>::f <T #N>()->T {})"),
        ("template <class T> requires A<T> && (b) void f() requires requires { c; } {}", "(fn f <T>()->void {})"),
        ("template <class T> concept C = requires(T t) { t.f(); };", "(var <T> C:const bool = (requires))"),
        (
            "template <class T> T f() { return (T)-1; } int x = (T)-1;",
            "(fn f <T>()->T {(return (cast T (Neg 1)))}) (var x:i32 = (Sub T 1))",
        ),
        ("template <bool B> int f(); int x = f<a || b>(1);", "(fn f <#B>()->i32) (var x:i32 = (call f<(Or a b)> 1))"),
    ]);
}

#[test]
fn classes() {
    check_units(&[
        (
            "struct S final : public A<int, 2>, virtual B { private: int a : 3, : 2, b{1}; } s;",
            "(class S :A<i32 2> :B (var a:i32) (var b:i32 {1})) (var s:S)",
        ),
        (
            "struct S { S(int a) : x(a), B<T>{a} {} ~S() = default; };",
            "(class S (fn S (a:i32)->other :x(a) :B<T>(a) {}) (fn ~S ()->other))",
        ),
        (
            "S::S(T) {} S::~S() {} S::operator int() {}",
            "(fn S::S (:T)->other {}) (fn S::~S ()->other {}) (fn S::operator int ()->other {})",
        ),
        (
            "struct S { void operator()(id<1>) const override; bool operator<(S) = 0; friend class T; };",
            "(class S (fn operator() (:id<1>)->void) (fn operator< (:S)->bool))",
        ),
        (
            "struct S { S &operator=(S) { } explicit operator T *() const; };",
            "(class S (fn operator= (:S)->&S {}) (fn operator T* ()->other))",
        ),
        ("template <class T> struct S<T *> {}; struct S *f() {}", "(class <T> S<*T>) (fn f ()->*S {})"),
    ]);
}

#[test]
fn unknown_macros_among_specifiers() {
    check_units(&[
        ("MY_API static void f();", "(fn static f ()->void @MY_API)"),
        (
            "KOKKOS_INLINE_FUNCTION T f(U *RESTRICT p) NOEXCEPT {}",
            "(fn f (p:*U)->T @NOEXCEPT @KOKKOS_INLINE_FUNCTION {})",
        ),
        ("T CALL f(); my_inline T g();", "(fn f ()->T @CALL) (fn g ()->T @my_inline)"),
        (
            "struct API S { INLINE S(int) {} INLINE ~S(); };",
            "(class S (fn S (:i32)->other @INLINE {}) (fn ~S ()->other @INLINE))",
        ),
        (
            "void BOUNDS(256) k(); float ALIGN(16) a[4]; int b UNUSED;",
            "(fn k ()->void @BOUNDS(256)) (var a:[4]float) (var b:i32)",
        ),
        ("__global__ void __launch_bounds__(64) k() {}", "(fn k ()->void @__global__ @__launch_bounds__(64) {})"),
        ("A1X(a) PROPERTY((size<8>)) T k();", "(fn k ()->T @A1X(a) @PROPERTY(size<8>))"),
        ("BEGIN(a) namespace n { END }", "(DAMAGE BEGIN a) (namespace n (DAMAGE END))"),
        ("DECLARE(a); TEST(b, c) { f(); }", "(DAMAGE DECLARE a) (fn TEST ()->other {(call f)})"),
        ("VECTOR(int) v; REAL *p; REAL FUN(REAL X1);", "(var v:VECTOR) (var p:*REAL) (fn FUN (X1:REAL)->REAL)"),
    ]);
}

#[test]
fn attributes_in_every_position() {
    check_units(&[
        (
            "[[a::b(1)]] void f [[c]] ([[d]] int x) [[e, g(N)]] { [[h]] y; }",
            "(fn f (x:i32)->void @a::b(1) @c @e @g(N) {y})",
        ),
        ("template <int N> [[using sycl: a(N), b]] T f();", "(fn f <#N>()->T @sycl::a(N) @sycl::b)"),
        ("void __attribute__((__a__(8), b)) f() __attribute__((c));", "(fn f ()->void @a(8) @b @c)"),
        (
            "struct S { [[a]] void operator()() const [[b]] {} [[c]] S(); };",
            "(class S (fn operator() ()->void @a @b {}) (fn S ()->other @c))",
        ),
        ("void f() {} [[a]] void g() {}", "(fn f ()->void {}) (fn g ()->void @a {})"),
    ]);
    check_bodies(&[
        ("f([=] [[a(1)]] (T t) [[b(2)]] {});", "(call f (lambda (t:T)->auto @a(1) @b(2) {}))"),
        ("f([=](T t) __attribute__((a)) -> void [[b]] {});", "(call f (lambda (t:T)->void @a @b {}))"),
        ("f([=] DEVICE (T t) WIDTH(32) {});", "(call f (lambda (t:T)->auto @WIDTH(32) @DEVICE {}))"),
        ("f([=] [[a]] {});", "(call f (lambda ()->auto @a {}))"),
    ]);
}

#[test]
fn nodes_cover_their_source() {
    let source = "void f(int p) [[sycl::size(8)]] [[a, b(1)]] { return (p + 1) * 2; }";
    let text = |loc: Loc| &source[loc.site.start as usize..loc.site.end as usize];
    let unit = parse(source);
    let [Item::Function(function)] = unit.items.as_slice() else { panic!("not one function") };
    assert_eq!(text(function.loc), source);
    assert_eq!(text(function.params[0].name.unwrap().loc), "p");
    let attributes: Vec<_> = function.attributes.iter().map(|attribute| text(attribute.loc)).collect();
    assert_eq!(attributes, ["[[sycl::size(8)]]", "a", "b(1)"]);
    assert_eq!(text(function.body.as_ref().unwrap()[0].loc), "return (p + 1) * 2;");
}

#[test]
fn deduction_guides_leave_nothing_and_packs_of_references_are_types() {
    check_units(&[
        ("template <class T> struct V; template <class T> explicit V(T &&, int) -> V<T>; int a;", "(var a:i32)"),
        ("template <class... T> V<T &&...> a;", &show(&parse("template <class... T> V<T &&> a;"))),
    ]);
}
