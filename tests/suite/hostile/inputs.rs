//! Sources made to exhaust the stack, the memory or the patience. The benchmark times them too.

use std::fmt::Display;
use std::path::Path;
use std::process::Command;

/// A name, what a gap's reason must hold if there has to be one, and the source for a size.
pub type Input = (&'static str, Option<&'static str>, fn(usize) -> Vec<u8>);

/// Which limit or token ends the parse depends on the size.
const UNPARSED: Option<&str> = Some("the code ");
const TOO_DEEP: Option<&str> = Some("nests past the limit");
const EXPANSION: Option<&str> = Some("expanding a macro takes more than");
const STEPS: Option<&str> = Some("more steps to analyse");

pub const INPUTS: &[Input] = &[
    ("parentheses", TOO_DEEP, |n| kernel("", nest(n, "(", "a", ")"))),
    ("braces", TOO_DEEP, |n| kernel("", nest(n, "{", "", "}"))),
    ("subscripts", TOO_DEEP, |n| kernel("", nest(n, "x[", "0", "]"))),
    ("calls", TOO_DEEP, |n| kernel("", nest(n, "f(", "0", ")"))),
    ("lambdas", TOO_DEEP, |n| kernel("", nest(n, "[&] {", "it.barrier();", "}();"))),
    ("open brackets", UNPARSED, |n| kernel("", "({[".repeat(n))),
    ("closing brackets", UNPARSED, |n| kernel("", ")}]".repeat(n))),
    ("sums", UNPARSED, |n| kernel("", nest(n, "a + ", "a", ""))),
    ("assignments", UNPARSED, |n| kernel("", nest(n, "a = ", "a", ""))),
    ("conditionals", UNPARSED, |n| kernel("", nest(n, "a ? 1 : ", "a", ""))),
    ("comparisons", UNPARSED, |n| kernel("", nest(n, "b < ", "b", ""))),
    ("template arguments", UNPARSED, |n| kernel("", nest(n, "v<", "int", ">") + " w")),
    ("else if", UNPARSED, |n| kernel("", each(n / 10, |i| format!("if (a == {i}) x[0] = 1; else ")))),
    ("unclosed comment", Some("still open"), |n| kernel("", "/* ".repeat(n))),
    ("unclosed raw string", Some("still open"), |n| kernel("", "R\"x(".repeat(n))),
    ("splices", None, |n| kernel("", "a\\\n".repeat(n))),
    ("doubling macros", EXPANSION, |_| kernel(each(40, |i| format!("#define M{i} M{0} + M{0}\n", i - 1)), "M40")),
    ("doubling arguments", EXPANSION, |_| kernel("#define D(x) x x", nest(40, "D(", "a", ")"))),
    ("doubling pastes", EXPANSION, |_| kernel("#define C(x) x##x\n#define D(x) C(x)", nest(40, "D(", "a", ")"))),
    ("nested #if", Some("nested over"), |n| kernel("", nest(n, "#if A\n", "it.barrier();\n", "#endif\n"))),
    ("many #if", Some("macro configurations"), |n| {
        kernel("", each(n / 10, |i| format!("#ifdef A{i}\nit.barrier();\n#endif\n")))
    }),
    ("include cycle", Some("includes are nested"), |_| kernel("#include \"main.cpp\"\n".repeat(2), "")),
    ("doubling calls", STEPS, |_| helpers(40, |callee| format!("{callee}; {callee};"))),
    ("chain of calls", STEPS, |n| helpers(n / 10, |callee| format!("{callee};"))),
    ("calls in deep expressions", STEPS, |n| {
        helpers(n / 1000, |callee| format!("return {callee}{};", " - 1".repeat(1900)))
    }),
    ("recursion", None, |_| kernel("void f(sycl::nd_item<1> i) { i.barrier(); f(i); f(i); }", "f(it)")),
    ("endless template", None, |_| {
        kernel("template <int N> struct S : S<N + 1> { enum { v = S<N + 1>::v + S<N + 2>::v }; };", "a = S<1>::v")
    }),
    ("nested loops", None, |n| kernel("", nest(n / 1000, "for (int i = 0; i < n; ++i) ", "it.barrier()", ""))),
    ("early returns", None, |n| kernel("", each(n / 10, |i| format!("if (a == 64 + {i}) return;")))),
    ("local variables", None, |n| kernel("", each(n / 2, |i| format!("int v{i} = a;")))),
    ("overloads", None, |n| kernel(each(n / 10, |i| format!("void f(T{i}) {{}}")), "f(a);".repeat(n / 40))),
    ("base classes", None, |_| {
        let class = |i| format!("struct S{i} : {}B {{ void g() {{ h(); }} }};", format!("S{}, ", i - 1).repeat(30));
        kernel(each(30, class), "")
    }),
    ("using-directives", None, |n| {
        let opens = |i| format!("namespace n{i} {{ {} }}", each(30, |j| format!("using namespace n{j};")));
        let namespaces = each(30, |i| format!("namespace n{i} {{}}")) + &each(30, opens);
        kernel(namespaces + &each(n / 10, |i| format!("using namespace n{i};")), "f(a);".repeat(n / 200))
    }),
    ("advisories on one line", None, |n| kernel("", "x[0] = sycl::native::exp(1.f);".repeat(n / 20))),
    ("100 MB", Some("larger than 16 MiB"), |_| kernel("// 100 MB\n".repeat(10_000_000), "")),
    ("long UTF-16", Some("larger than 16 MiB"), |_| {
        let text = kernel("", "").into_iter().flat_map(|byte| [byte, 0]);
        [vec![0xff, 0xfe], text.collect(), b"/\0/\0\n\0".repeat(6_000_000)].concat()
    }),
    ("binary data", Some("NUL bytes"), |n| [kernel("", ""), noise(n).collect()].concat()),
    ("noise", None, |n| [kernel("", ""), noise(n).filter(|byte| *byte != 0).collect()].concat()),
];

/// `program`, with 2 GiB of address space and so many seconds of processor time.
pub fn capped(program: &Path, seconds: u32) -> Command {
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("ulimit -v {} && ulimit -t {seconds} && exec \"$0\" \"$@\"", 2 << 20)).arg(program);
    command.args(["-j", "2"]);
    command
}

/// A source with one launch, whose kernel has `it`, `a`, `x` and `n`, and ends with a barrier.
pub fn kernel(top: impl Display, body: impl Display) -> Vec<u8> {
    let launch = "q.parallel_for(sycl::nd_range<1>(1024, 64), [=](sycl::nd_item<1> it) { int a = it.get_local_id(0);";
    let run = format!("void run(sycl::queue &q, int *x, int n) {{\n{launch}\n{body};\nit.barrier(); }}); }}\n");
    format!("#include <sycl/sycl.hpp>\n{top}\n{run}").into_bytes()
}

/// Each helper calls the one before it, and the first holds a barrier.
fn helpers(count: usize, body: impl Fn(String) -> String) -> Vec<u8> {
    let helper = |i| format!("int f{i}(sycl::nd_item<1> it) {{ {} }}\n", body(format!("f{}(it)", i - 1)));
    kernel("int f0(sycl::nd_item<1> it) { it.barrier(); }\n".to_owned() + &each(count, helper), format!("f{count}(it)"))
}

fn nest(depth: usize, open: &str, middle: &str, close: &str) -> String {
    [&open.repeat(depth), middle, &close.repeat(depth)].concat()
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (1..=count).map(text).collect()
}

fn noise(length: usize) -> impl Iterator<Item = u8> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..10 * length).map(move |_| random.u8(..))
}
