//! Source text in, tokens and configurations out.

use super::Flags;
use super::*;
use crate::limits::MAX_CONFIGURATIONS;
use crate::source::Sources;
use crate::source::nearby::Tree;

struct Preprocessing {
    sources: Sources,
    configurations: Vec<Preprocessed>,
    refusals: Vec<String>,
    unreached: usize,
}

impl Preprocessing {
    fn of(text: &str) -> Preprocessing {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("main.cpp");
        std::fs::write(&path, format!("#include <sycl/sycl.hpp>\n{text}")).unwrap();
        let (shelf, flags) = (Shelf::default(), Flags::default());
        let store = Store::new(&shelf, Tree::around(Vec::new()));
        let main = store.open(&path).unwrap();
        let mut all = Configurations::new(&store, &main, &flags, Assumptions::default(), &|_| true);
        let configurations = all.by_ref().map(|configuration| configuration.preprocessed).collect();
        let unreached = all.unreached().len();
        let refusals = all.refusals.into_iter().map(|refusal| refusal.reason).collect();
        drop(store);
        Preprocessing { sources: shelf.sources, configurations, refusals, unreached }
    }

    fn texts(&self) -> Vec<String> {
        let spell =
            |output: &Preprocessed| output.tokens.iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" ");
        self.configurations.iter().map(spell).collect()
    }
}

#[track_caller]
fn assert_gives(text: &str, expected: &[&str]) {
    let run = Preprocessing::of(text);
    assert_eq!(run.texts(), expected, "{text}");
    assert!(run.refusals.is_empty() && run.unreached == 0, "{:?}, {} unreached", run.refusals, run.unreached);
}

#[track_caller]
fn assert_refused(text: &str, reason: &str) -> Preprocessing {
    let run = Preprocessing::of(text);
    assert!(run.refusals.iter().any(|refusal| refusal.contains(reason)), "{:?}", run.refusals);
    run
}

#[test]
fn tokens_are_the_longest_possible() {
    assert_gives("a<<=b>>c<=>d->*e...f..g k<<<1>>>", &["a <<= b >> c <=> d ->* e ... f . . g k << < 1 >> >"]);
    assert_gives(
        "1'000'000u 1e-3f+.5 0x1p+2 'a' '\\'' L\"x\\\"\"",
        &["1'000'000u 1e-3f + .5 0x1p+2 'a' '\\'' L\"x\\\"\""],
    );
    assert_gives("R\"x(a )\" /*\n#if 0\n)x\" größe", &["R\"x(a )\" /*\n#if 0\n)x\" größe"]);
}

#[test]
fn a_raw_string_may_have_quotes_in_its_delimiter() {
    for raw in ["R\"\"\"(\n#error\nbarrier(\"a\");\n)\"\"\"", "u8R\"\"(\n/* )\" \n)\"\""] {
        assert_gives(&format!("{raw};"), &[&format!("{raw} ;")]);
    }
}

#[test]
fn splices_and_comments_vanish_anywhere() {
    assert_gives("ba\\\nr +\\\r\n= 1; // a \\\r\n b\n/\\\n* c *\\\n/ d", &["bar += 1 ; d"]);
    assert_gives("/* a */ # /* b\n */ define A \\ \n 1\nA", &["1"]);
    assert_gives("#if 0\nit's prose\n#endif\nx\u{a0}y", &["x y"]);
}

#[test]
fn macros_do_not_expand_within_themselves() {
    assert_gives("#define a a + b\n#define b a\na", &["a + a"]);
    assert_gives("#define f(x) x * g\n#define g(x) f(x)\nf(2)(9)", &["2 * 9 * g"]);
    assert_gives("#define id(x) x\n#define loop id(loop)\nid(id(1)) id(loop) id + 1", &["1 loop id + 1"]);
    assert_gives(
        "#define none\n#define later(m) m none\n#define one() 1\n#define scan(x) x\nlater(one)() scan(later(one)())",
        &["one ( ) 1"],
    );
}

#[test]
fn operands_of_hash_operators_are_not_expanded() {
    let macros = "#define s(x) #x\n#define xs(x) s(x)\n#define cat(a, b) a ## b\n#define N 4\n#define N2 8\n";
    assert_gives(&format!("{macros}s(N) xs(N) s( a  +\"b\") s()"), &["\"N\" \"4\" \"a +\\\"b\\\"\" \"\""]);
    assert_gives(&format!("{macros}cat(N, 2) cat(, N) cat(x y,) cat(+, =) cat(a, +)"), &["8 4 x y += a +"]);
    assert_gives("#define t(a, b, c) x a ## b ## c\nt(,,3) t(1,,3)", &["x 3 x 13"]);
}

#[test]
fn variadic_macros_take_every_form() {
    assert_gives("#define p(f, ...) g(f, ## __VA_ARGS__)\np(1) p(1, 2, (3, 4))", &["g ( 1 ) g ( 1 , 2 , ( 3 , 4 ) )"]);
    assert_gives("#define p(f, ...) f __VA_OPT__(: __VA_ARGS__)\n#define E\np(1) p(2, E) p(3, 4)", &["1 2 3 : 4"]);
    assert_gives("#define p(rest...) [rest]\np(1, 2)", &["[ 1 , 2 ]"]);
}

#[test]
fn directives_work_inside_arguments() {
    assert_gives("#define f(a, b) b a\nf(1,\n#if 1\n2\n#else\n3\n#endif\n)", &["2 1"]);
}

#[test]
fn pragmas_leave_nothing() {
    assert_gives("#define U(x) _Pragma(#x)\n#pragma unroll\nU(unroll 4) _Pragma(\"a\") __LINE__", &["4"]);
    assert_gives("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", &["A 1"]);
}

#[test]
fn conditions_follow_c_arithmetic() {
    let truths = [
        "1 + 2 * 3 == 7 && (1 << 4 | 1) == 0x11",
        "-1 < 0 && !(-1 < 0u) && 010 == 8 && 'a' == 97",
        "0 ? 1 / 0 : 5 % 3 == 2",
        "defined __cplusplus and not defined(_WIN32) and INT_MAX > 65535",
        "__has_include(<vector>) && __has_include(<sycl/ext/oneapi/bfloat16.hpp>) && !__has_include(\"none.h\")",
        "defined(__has_include) && !AT_LEAST(1, 2) && true",
    ];
    for truth in truths {
        assert_gives(&format!("#if {truth}\nyes\n#else\nno\n#endif"), &["yes"]);
    }
}

#[test]
fn a_body_token_stands_at_the_outermost_invocation_and_an_argument_at_itself() {
    let run = Preprocessing::of("#define INNER(x) body x\n#define OUTER(x) INNER(x)\nOUTER(argument)");
    let places = |token: &Token| [token.loc.site, token.loc.spelling].map(|span| run.sources.text(span));
    let places: Vec<_> = run.configurations[0].tokens.iter().map(places).collect();
    assert_eq!(places, [["OUTER(argument)", "body"], ["argument", "argument"]]);
}

#[test]
fn dpct_macros_count_unless_the_project_defines_them() {
    let uses = |text| Preprocessing::of(text).configurations[0].trivia.library_macros.len();
    assert_eq!(uses("__dpct_inline__ DPCT_CHECK_ERROR(f<1, 2>())\n#ifdef DPCT_COMPATIBILITY_TEMP\n#endif"), 3);
    assert_eq!(uses("#ifndef __dpct_inline__\n#define __dpct_inline__\n#endif\n__dpct_inline__"), 0);
}

#[test]
fn only_active_comments_are_kept() {
    let run = Preprocessing::of("/*a*/\n#if 0\n/*b*/\n#elif 1\n/*c*/\n#else\n/*d*/\n#endif\n/*e*/");
    let comments: Vec<_> = run.configurations[0].trivia.comments.iter().map(|span| run.sources.text(*span)).collect();
    assert_eq!(comments, ["/*a*/", "/*c*/", "/*e*/"]);
}

#[test]
fn a_feature_is_assumed_consistently_and_only_for_sycl_code() {
    let text = "#ifdef A\na\n#endif\n#if defined(A)\nbarrier()\n#else\nb\n#endif\n#ifdef LOG\nprint()\n#endif";
    assert_gives(text, &["b", "a barrier ( )"]);
    let run = Preprocessing::of(text);
    let on = run.configurations.iter().map(|output| output.trivia.switches.iter().filter(|it| it.is_on).count());
    assert_eq!(on.collect::<Vec<_>>(), [0, 2]);
}

#[test]
fn any_branch_inside_device_code_is_worth_a_configuration() {
    let both = ["void k ( ) { barrier ( ) ; }", "void k ( ) { return ; barrier ( ) ; }"];
    assert_gives("void k() {\n#ifdef EARLY\nreturn;\n#endif\nbarrier(); }", &both);
}

#[test]
fn nested_and_derived_features_are_reached() {
    assert_gives("#ifdef A\n#if B && !defined C\nbarrier()\n#endif\n#endif", &["", "", "barrier ( )"]);
    let derived = "#ifdef A\n#define B\n#endif\n#ifdef B\n#define C\n#endif\n#ifdef C\nbarrier()\n#endif";
    assert_gives(derived, &["", "barrier ( )"]);
    assert_gives("#ifndef OFF\n#define ON\n#endif\n#ifndef ON\nbarrier()\n#endif", &["", "barrier ( )"]);
}

#[test]
fn values_are_not_invented() {
    assert_gives("#if W == 16\nbarrier(W)\n#elif W > 32\nbarrier(W)\n#endif", &["", "barrier ( 16 )", "barrier ( W )"]);
    assert_gives("#ifdef W\nbarrier(W)\n#endif", &["", "barrier ( W )"]);
}

#[test]
fn decided_branches_stay_out() {
    for condition in
        ["0", "defined(__CUDACC__)", "__CUDA_ARCH__ >= 700", "_WIN32", "A && !A", "K == 1", "defined CURAND_H_"]
    {
        assert_gives(&format!("#ifndef K\n#define K 2\n#endif\n#if {condition}\nbarrier()\n#endif"), &[""]);
    }
}

#[test]
fn the_host_pass_is_read_only_for_a_launch() {
    assert_gives("#ifdef __SYCL_DEVICE_ONLY__\n#define W 32\n#else\n#define W 4\n#endif\nW", &["32"]);
    assert_gives("#ifndef __SYCL_DEVICE_ONLY__\nq.single_task()\n#endif", &["q . single_task ( )"]);
}

#[test]
fn the_cuda_compiler_is_assumed_only_for_a_sycl_launch() {
    assert_gives("#ifdef __CUDACC__\nKokkos::parallel_for()\n#endif", &[""]);
    assert_gives("#ifdef __CUDACC__\nq.single_task(sycl::a)\n#endif", &["q . single_task ( sycl :: a )"]);
    assert_gives(
        "#if __CUDACC__ || A\nq.single_task(sycl::a)\n#endif\n#if __CUDACC__\nx\n#endif",
        &["q . single_task ( sycl :: a )"],
    );
}

#[test]
fn configurations_avoid_errors() {
    assert_gives("#if defined A\na\n#elif defined B\nb\n#else\n#error choose\n#endif", &["a"]);
    assert_gives("#if ON_CUDA\na\n#elif ON_DPCPP\nb\n#elif ON_OMP\nc\n#else\n#error choose\n#endif", &["b"]);
    assert_gives("#ifdef A\n#error gone\nbarrier()\n#endif", &[""]);
    assert_gives(
        "#if A && !B\n#error A needs B\n#endif\n#if A\nbarrier()\n#endif\n#if B\nb\n#endif",
        &["", "barrier ( ) b"],
    );
    assert_gives("#error always\nx\n#if A\nbarrier()\n#endif", &["x", "x barrier ( )"]);
}

#[test]
fn many_features_share_configurations_and_too_many_choices_are_gaps() {
    let independent: String = (0..60).map(|n| format!("#ifdef F{n}\nbarrier({n})\n#endif\n")).collect();
    let run = Preprocessing::of(&independent);
    assert!(run.unreached == 0 && (0..60).all(|n| run.texts().concat().contains(&format!("( {n} )"))));
    let exclusive: String = (1..=20).map(|n| format!("#if MODE == {n}\nbarrier()\n#endif\n")).collect();
    let run = Preprocessing::of(&exclusive);
    assert_eq!((run.configurations.len(), run.unreached), (MAX_CONFIGURATIONS, 21 - MAX_CONFIGURATIONS));
}

#[test]
fn limits_refuse_and_go_on() {
    let doubling: String = (0..40).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    assert_eq!(assert_refused(&format!("{doubling}a M40 b"), "expanding a macro").texts(), ["a M40 b"]);
    let nested = format!("#define f(x) x\n{}1{}", "f(".repeat(300), ")".repeat(300));
    assert_refused(&nested, "nested more than");
    assert_refused(
        &format!("#define c(x) x ## x\n#define d(x) c(x)\n{}a{}", "d(".repeat(40), ")".repeat(40)),
        "expanding",
    );
    assert_refused("#include \"main.cpp\"\n#include \"main.cpp\"", "includes are nested");
    assert_refused(&"#if 1\n".repeat(1000), "nested over");
    assert_refused("#define f(x) x\nf(", "never closed");
    assert_refused("/* open", "still open");
    assert_refused("#if 1 +\n#endif", "cannot be evaluated");
}

#[test]
fn random_text_keeps_every_span_in_bounds() {
    let pieces = "#define f( #define g #if #ifdef #elif #else #endif #undef #include #error f g A ( ) , # ## ... \\ \" ' R\"( \
        /* */ // é \u{fffd} 1 __VA_ARGS__ __VA_OPT__ defined __has_include barrier == && { } \n \n \n \n \r\n";
    let pieces: Vec<_> = pieces.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..1000 {
        let text: String = (0..60)
            .map(|_| [pieces[random.usize(..pieces.len())], if random.bool() { " " } else { "" }].concat())
            .collect();
        let run = Preprocessing::of(&text);
        for span in run
            .configurations
            .iter()
            .flat_map(|output| &output.tokens)
            .flat_map(|token| [token.loc.site, token.loc.spelling])
        {
            assert!(run.sources.file(span.file).text.get(span.start as usize..span.end as usize).is_some(), "{text:?}");
        }
    }
}

#[test]
fn two_features_of_one_kernel_are_also_defined_together() {
    let kernel = "void k() {\n#ifdef A\na\n#endif\n#ifdef B\nb\n#endif\nbarrier(); }";
    let has_both =
        |before: &str| Preprocessing::of(&format!("{before}\n{kernel}")).texts().concat().contains("a b barrier");
    assert!(has_both(""));
    assert!(!has_both("#if defined A && defined B\n#error choose\n#endif"));
    assert!(!has_both("#ifdef A\nsingle_task()\n#elif defined B\nsingle_task()\n#endif"));
    let apart = "void j() {\n#ifdef A\na\n#endif\nbarrier(); }\nvoid k() {\n#ifdef B\nb\n#endif\nbarrier(); }";
    assert_eq!(Preprocessing::of(apart).configurations.len(), 3);
}

#[test]
fn every_pair_of_eight_features_fits_in_the_configurations() {
    let features: String = (0..8).map(|n| format!("#ifdef F{n}\nf{n}\n#endif\n")).collect();
    let run = Preprocessing::of(&format!("void k() {{\n{features}barrier(); }}"));
    let together = |a, b| run.texts().iter().any(|text| [a, b].iter().all(|n| text.contains(&format!("f{n}"))));
    assert!(run.unreached == 0 && (0..8).all(|a| (0..a).all(|b| together(a, b))));
}

#[test]
fn a_missing_configuration_does_not_fall_back_to_cuda() {
    let uses = "#if ON_CUDA\ncuda\n#elif ON_SYCL\nport\n#endif";
    let neither = "#if !defined ON_CUDA && !defined ON_SYCL\n#define ON_CUDA 1\n#endif";
    assert_gives(&format!("{neither}\n{uses}"), &["port"]);
    assert_gives(&format!("#include \"made.h\"\n#ifndef ON_SYCL\n#define ON_CUDA 1\n#endif\n{uses}"), &["port"]);
    let default = "#ifndef ON_CUDA\n#define ON_CUDA 1\n#endif";
    assert_gives(&format!("#include \"made.h\"\n{default}\n{uses}"), &["", "port"]);
    assert_gives(&format!("{default}\n{uses}"), &["cuda"]);
    let by_value = "#define BY_CUDA 1\n#ifndef BY\n#define BY BY_CUDA\n#endif\n#if BY == BY_CUDA\ncuda\n#elif BY == 2\nbarrier()\n#endif";
    assert_gives(&format!("#include \"made.h\"\n{by_value}"), &["", "barrier ( )"]);
    assert_gives("#include \"made.h\"\n#ifndef CUDA_CALLABLE\n#define CUDA_CALLABLE\n#endif\nCUDA_CALLABLE f", &["f"]);
}
