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
    ("doubling types", None, |_| {
        let alias = |i| format!("using T{i} = P<T{0}, T{0}>;", i - 1);
        let pair = "template <class A, class B> struct P { A a; B b; }; using T0 = int;".to_owned();
        kernel(pair + &each(60, alias), "T60 v; a = sizeof(v)")
    }),
    ("host checks that no input passes", None, |n| {
        let check = |i| format!("if (n % {} != m % {}) return;", i + 1, 2 * i + 3);
        launch(each(n / 100, check) + "if (n * n == 2 * m * m) return;", "if (a < n) it.barrier()")
    }),
    ("long loops over local memory", None, |n| {
        let lap = "for (int i = 0; i < 1 << 30; i += 1 + (i & 1)) { t[(a + i) % 4096] += t[a]; it.barrier(); }";
        launch("", each(n / 2000, |_| lap.to_owned()))
    }),
    ("scattered addresses", None, |n| {
        launch("", each(n / 200, |i| format!("x[a * 1000003L * {i}] += t[a * 4099 * {i}]; t[a * 8191 * {i}] = a;")))
    }),
    ("calls with no body", None, |n| launch("", each(n / 2, |i| format!("take(x + {i});")))),
    ("advisories on one line", None, |n| kernel("", "x[0] = sycl::native::exp(1.f);".repeat(n / 20))),
    ("100 MB", Some("larger than 16 MiB"), |_| kernel("// 100 MB\n".repeat(10_000_000), "")),
    ("long UTF-16", Some("larger than 16 MiB"), |_| {
        let text = kernel("", "").into_iter().flat_map(|byte| [byte, 0]);
        [vec![0xff, 0xfe], text.collect(), b"/\0/\0\n\0".repeat(6_000_000)].concat()
    }),
    ("binary data", Some("NUL bytes"), |n| [kernel("", ""), noise(n).collect()].concat()),
    ("noise", None, |n| [kernel("", ""), noise(n).filter(|byte| *byte != 0).collect()].concat()),
];

/// A program in CUDA and in SYCL: what its host does first, and its kernel's body, which has `a` and `x`.
pub struct Pair(&'static str, &'static str);

pub const PAIRS: &[(&str, Pair)] = &[
    ("endless host loop", Pair("for (volatile int i = 0; i >= 0; i |= 1) {}", "x[a] = a")),
    ("endless kernel loop", Pair("", "while (x[0] != -1) x[a + 1] += 1")),
    ("endless allocation", Pair("for (;;) *new char[1 << 30] = 1;", "x[a] = a")),
    ("wild pointers", Pair("*(int *)8 = 1;", "x[a * 99999999999L] = *(int *)(long)x[a]")),
    ("class that holds itself", Pair("struct A { A a, b[2]; int n; }; A plain, listed{1, 2, 3};", "x[a] = a")),
    ("class that is its own base", Pair("struct A : A, A { int n; }; A plain, listed{1};", "x[a] = a")),
    ("class that refers to itself", Pair("struct A { A &a; int n; }; A listed[3] = {1};", "x[a] = a")),
    ("designator for a number", Pair("int n = {.n = 1};", "x[a] = a")),
];

impl Pair {
    pub const ARGS: [&str; 3] = ["--cuda-source", ".", "main.cpp"];

    pub fn write(&self, folder: &Path) -> std::io::Result<()> {
        let Pair(host, body) = self;
        let cuda = format!(
            "__global__ void k(int *x) {{ int a = threadIdx.x; {body}; }}
            int main() {{ {host} int *x; cudaMallocManaged(&x, 512); k<<<1, 64>>>(x); cudaDeviceSynchronize(); return x[1]; }}"
        );
        let sycl = format!(
            "#include <sycl/sycl.hpp>
            int main() {{ {host} sycl::queue q; int *x = sycl::malloc_shared<int>(128, q);
              q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {{ int a = it.get_local_id(0); {body}; }});
              q.wait(); return x[1]; }}"
        );
        std::fs::write(folder.join("main.cu"), cuda).and(std::fs::write(folder.join("main.cpp"), sycl))
    }
}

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

/// The same behind the host's `checks` of `n` and `m`, with local memory `t`.
fn launch(checks: impl Display, body: impl Display) -> Vec<u8> {
    let source = format!(
        "#include <sycl/sycl.hpp>
        void run(sycl::queue &q, int *x, int n, int m) {{ {checks}
          q.submit([&](sycl::handler &h) {{ sycl::local_accessor<int, 1> t(4096, h);
            h.parallel_for(sycl::nd_range<1>(1024, 256), [=](sycl::nd_item<1> it) {{ int a = it.get_local_id(0); {body}; }}); }}); }}\n"
    );
    source.into_bytes()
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
