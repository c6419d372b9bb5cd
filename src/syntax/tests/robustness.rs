//! Limits, mangled input and the cache.

use std::sync::Arc;

use super::{lex, parse, show, show_body};
use crate::syntax::Parser;
use crate::syntax::ast::{Item, Unit};

const PROGRAM: &str = r#"
namespace n { using namespace sycl; enum E { a, b = 2 }; typedef struct { int x : 2; } P;
template <class T, int N = (1 > 2), class... R> requires C<T> struct API S : B<T, V<int>> {
  public: S(T t) : m{t}, k(1) {} operator int() const; static constexpr T *(*f)[2] = {};
  [[sycl::size(N)]] auto operator()(nd_item<1> it, R &&...r) const -> decltype(m) {
    for (int i = 0; i < N >> 1; ++i) if (auto [p, q] = g<T>(r...); p) continue; else goto end;
    switch (k) { case 1: do x = (T)-y * sizeof(T); while (a ? b : c); default: break; }
    try { h.run<class K>([=, z = 1](auto v) __attribute__((a(1))) { k<<<1, 2>>>(new T[2]{.u = 1}); }); }
    catch (E &e) { throw e; } asm("" : "=r"(x)); EACH(int, i) { end: return ({ static_cast<T>(x); }); }
  } }; } extern "C" void f(void) {}
"#;

fn on_a_large_stack(test: fn()) {
    std::thread::Builder::new().stack_size(64 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn mangled_code_never_panics() {
    let original = lex(PROGRAM);
    let (parser, mut rng) = (Parser::default(), fastrand::Rng::with_seed(2));
    assert!(!show(&parser.parse(&original)).contains("DAMAGE"));
    for _ in 0..3000 {
        let mut tokens = original.clone();
        for _ in 0..rng.usize(1..8) {
            let (at, other) = (rng.usize(..tokens.len()), original[rng.usize(..original.len())]);
            match rng.u8(..8) {
                0 => tokens.truncate(at + 1),
                1..=3 => tokens.insert(at, other),
                4 | 5 => drop(tokens.splice(at..(at + rng.usize(..8)).min(tokens.len()), [other])),
                _ => tokens[at] = other,
            }
        }
        assert_eq!(show(&parser.parse(&tokens)), show(&Parser::default().parse(&tokens)));
    }
}

#[test]
fn what_is_too_deep_is_damage() {
    on_a_large_stack(|| {
        let nests = [
            ("(", "a", ")"),
            ("{", "a;", "}"),
            ("a + ", "a", ""),
            ("a < ", "a", ""),
            ("v<", "int", "> "),
            ("[] {", "a", ";}"),
            ("if (a) b; else ", "c", ""),
            ("struct S {", "", "};"),
            ("T{", "a", "}"),
            ("EACH(a) {", "b;", "}"),
            ("do ", "a", ""),
            ("throw ", "a", ""),
            ("sizeof(", "a", ")"),
            ("decltype(", "a", ")"),
        ];
        for (open, middle, close) in nests {
            let body = format!("{}{middle}{};", open.repeat(2100), close.repeat(2100));
            let dump = show(&parse(&format!("void f() {{ {body} }} int after;")));
            assert!(dump.contains("DAMAGE") && dump.ends_with("(var after:i32)"), "{open}");
        }
        assert!(show(&parse(&("namespace n {".repeat(500) + &"}".repeat(500)))).contains("DAMAGE"));
        assert!(!show_body(&("a + ".repeat(1500) + "a;")).contains("DAMAGE"));
    });
}

#[test]
fn data_tables_are_collapsed() {
    let rows = "{1, -2.5f},".repeat(40);
    assert_eq!(show(&parse(&format!("float t[][2] = {{{rows}}};"))), "(var t:[][2]float = (other))");
    assert!(show(&parse(&format!("float t[][2] = {{{rows} {{f()}}}};"))).ends_with("(list (call f))})"));
}

#[test]
fn a_header_is_shared_only_where_it_means_the_same() {
    let parser = Parser::default();
    let parse_after = |prefix: &str| parser.parse(&[lex(prefix), lex("int x = (A)-1;")].concat());
    let last = |unit: &Unit| match unit.items.last() {
        Some(Item::Variable(variable)) => Arc::clone(variable),
        _ => panic!("not a variable"),
    };
    let (value, ty, other_value) = (parse_after("int A;"), parse_after("using A = int;"), parse_after("int B, A;"));
    assert!(show(&value).ends_with("(Sub A 1))") && show(&ty).ends_with("(cast A (Neg 1)))"));
    assert!(Arc::ptr_eq(&last(&value), &last(&other_value)));
}

#[test]
fn code_included_twice_gives_two_nodes() {
    let unit = Parser::default().parse(&[lex("int x;"), lex("int x;"), lex("int x;")].concat());
    assert!(matches!(&unit.items[..], [_, Item::Variable(a), Item::Variable(b)] if !Arc::ptr_eq(a, b)));
}
