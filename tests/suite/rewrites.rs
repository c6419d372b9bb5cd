//! The edits of the rules about math, precision and deprecated forms.

use crate::common::Project;

const SYCL: &str = "#include <sycl/sycl.hpp>\n";
const UNSAFE: &[&str] = &["--unsafe-fixes"];

/// The code after `--fix` for one rule. A second run must change nothing.
fn fixed(rule: &str, flags: &[&str], code: &str) -> String {
    let project = Project::with(&[("a.cpp", code)]);
    let [once, twice] = [(); 2].map(|()| {
        let run = project.run(&[&["--fix", "--select", rule, "a.cpp"], flags].concat());
        assert!(run.status < 2, "{run:?}");
        project.read("a.cpp")
    });
    assert_eq!(once, twice);
    once
}

/// Puts each line of `cases` in `frame`, and holds it to what stands after its ` => `, or to itself.
#[track_caller]
fn check(rule: &str, flags: &[&str], frame: &str, cases: &str) {
    let pairs = cases.lines().map(str::trim).filter(|line| !line.is_empty());
    let (before, after): (Vec<_>, Vec<_>) = pairs.map(|line| line.split_once(" => ").unwrap_or((line, line))).unzip();
    let (head, line, tail) = frame
        .split_once('«')
        .and_then(|(head, rest)| rest.split_once('»').map(|(line, tail)| (head, line, tail)))
        .unwrap();
    let code = |lines: &[&str]| {
        let lines: Vec<String> = lines.iter().map(|text| line.replace('…', text)).collect();
        format!("{SYCL}{head}\n{}\n{tail}\n", lines.join("\n"))
    };
    let (got, wanted) = (fixed(rule, flags, &code(&before)), code(&after));
    let wrong: Vec<_> = got.lines().zip(wanted.lines()).filter(|(got, wanted)| got != wanted).collect();
    assert!(got == wanted, "{wrong:#?}");
}

const MATH: &str = "namespace s = sycl; namespace quick = sycl::native;\n#define FAST sycl::native\n\
                    template <class T> void f(float x, int n, double d, sycl::half h, sycl::float3 v, T t) {«…»}";

#[test]
fn approximate_calls_become_precise_ones_of_the_same_type() {
    let cases = "
        x = sycl::native::exp(x - 1); => x = sycl::exp(x - 1);
        x = s::half_precision::sqrt(x); => x = s::sqrt(x);
        x = quick::log(x) + FAST::sin(x); => x = sycl::log(x) + sycl::sin(x);
        x = sycl::fast_length(v) + fast_distance(v, v); => x = sycl::length(v) + sycl::distance(v, v);
        h = sycl::ext::oneapi::experimental::native::tanh(h); => h = sycl::tanh(h);
        x = sycl::native::exp(n + 1); => x = sycl::exp(static_cast<float>(n + 1));
        x = sycl::native::powr(x, 2) + sycl::native::log(h); => x = sycl::powr(x, 2.0f) + sycl::log(static_cast<float>(h));
        x = sycl::native::exp(d); => x = sycl::exp(static_cast<float>(d));
        x = sycl::native::recip(x); => x = 1.0f / x;
        x = 2 / sycl::native::recip(x + 1); => x = 2 / (1.0f / (x + 1));
        x = sycl::native::divide(x + 1, x * 2); => x = (x + 1) / (x * 2);
        x = sycl::native::divide(n,3); => x = static_cast<float>(n) / 3.0f;
        x = sycl::native::exp(t) + sycl::native::exp(t - t); => x = sycl::exp(1.0f * t) + sycl::exp(1.0f * (t - t));
        x = sycl::native::powr(t, x); => x = sycl::powr(static_cast<float>(t), x);
        x = sycl::native::divide(t, t); => x = 1.0f * t / t;
        x = sycl::native::recip(sycl::native::exp(x)); => x = 1.0f / sycl::exp(x);
        d = sycl::native::recip((float)d); => d = 1.0 / d;
        d = sycl::native::sqrt(static_cast<float>(d + 1)); => d = sycl::sqrt((d + 1));";
    check("native-math", UNSAFE, MATH, cases);
    check("native-math", UNSAFE, MATH, "x = 2 / ::sycl::native::recip(x); => x = 2 / (1.0f / x);");
    check("native-math", &[], MATH, "x = sycl::native::exp(x);");
}

#[test]
fn a_math_macro_is_edited_only_if_every_expansion_agrees() {
    let frame = "«…»void f(float x, int n) { x = EXP(x) + EXP(x + 1) + LOG(x) + LOG(n) + DIV(x, x) + CALL(cos, x); }";
    let cases = "
        #define EXP sycl::native::exp => #define EXP sycl::exp
        #define DIV(a, b) sycl::native::divide(a, b) => #define DIV(a, b) ((a) / (b))
        #define LOG(a) sycl::native::log(a)
        #define CALL(f, a) sycl::native::f(a)";
    check("native-math", UNSAFE, frame, cases);
}

const KERNELS: &str = "#define GAIN 0.3\n#define THIRD 1.0 / 3.0\nconstexpr double kTau = 6.28;\ndouble host = GAIN + THIRD;\n\
                       void f(sycl::queue &q, float *x, int n, double alpha) {\nconst double late = 0.1;\nconstexpr double early = 0.1;\
                       «q.single_task([=] { … });»}";

#[test]
fn doubles_become_floats() {
    let cases = "
        x[0] = 0.3 * x[0] - 1e-3 / x[1] * -2.; => x[0] = 0.3f * x[0] - 1e-3f / x[1] * -2.f;
        x[0] *= n ? 0.1 : 0.2; => x[0] *= n ? 0.1f : 0.2f;
        x[0] += GAIN; => x[0] += static_cast<float>(GAIN);
        x[0] = 2.0 * M_PI * x[0]; => x[0] = static_cast<float>(2.0 * M_PI) * x[0];
        x[0] = x[0] * (1.0 / 3.0); => x[0] = x[0] * static_cast<float>(1.0 / 3.0);
        x[0] = kTau * x[0] + early; => x[0] = static_cast<float>(kTau) * x[0] + static_cast<float>(early);
        x[0] = sycl::fmax((double)x[0], 0.0); => x[0] = sycl::fmax((float)x[0], 0.0f);
        x[0] = static_cast<double>(n) / 3; => x[0] = static_cast<float>(n) / 3;
        x[0] = std::pow(x[0], 2) + std::sqrt(n + 1); => x[0] = std::pow(x[0], 2.0f) + std::sqrt(static_cast<float>(n + 1));
        x[0] = pow(x[0], 0.3) + ::fabs(x[1]); => x[0] = sycl::pow(x[0], 0.3f) + sycl::fabs(x[1]);
        auto sum = 0.0; sum += x[0]; x[1] = sycl::fmin(sum, 9.0); => auto sum = 0.0f; sum += x[0]; x[1] = sycl::fmin(sum, 9.0f);
        x[0] = x[0] * THIRD;
        x[0] = x[0] * late;
        x[0] = x[0] * 1e-60;
        x[0] = sycl::fmax(alpha, x[0] * 0.3);";
    check("implicit-fp64", UNSAFE, KERNELS, cases);
}

#[test]
fn only_a_change_that_no_result_shows_is_safe() {
    let cases = "
        if (x[0] > 0.0) x[0] = x[1] * 0.5; => if (x[0] > 0.0f) x[0] = x[1] * 0.5f;
        x[0] /= 4.0; => x[0] /= 4.0f;
        x[0] /= 3.0;
        if (x[0] > 0.1) x[0] = 0;
        x[0] = x[0] * 0.5 + x[1];
        x[0] = n * 0.5;";
    check("implicit-fp64", &[], KERNELS, cases);
}

#[test]
fn code_that_is_also_for_double_keeps_its_precision() {
    let template = "template <class T> void f(sycl::queue &q, T *x, int n) {«q.single_task([=] { … });»}\n\
                    void g(sycl::queue &q, float *x, double *d) { f(q, x, 1); f(q, d, 1); }";
    let cases = "
        x[0] = 0.3 * x[0]; => x[0] = static_cast<T>(0.3) * x[0];
        x[0] = std::pow(x[0], 2); => x[0] = std::pow(x[0], static_cast<T>(2));
        x[0] = n * 0.3;";
    check("implicit-fp64", UNSAFE, template, cases);
    let switched =
        "#ifdef WIDE\ntypedef double real;\n#else\ntypedef float real;\n#endif\nvoid f(sycl::queue &q, real *x) {«…»}";
    check(
        "implicit-fp64",
        UNSAFE,
        switched,
        "q.single_task([=] { x[0] *= 0.3; }); => q.single_task([=] { x[0] *= static_cast<real>(0.3); });",
    );
}

#[test]
fn a_macro_with_a_double_is_edited_only_if_nothing_else_expands_it() {
    let frame = "«…»void f(sycl::queue &q, float *x, double d) {\nq.single_task([=] { x[0] = OWN(x[0]) + OWN(x[1]); });\n\
                 q.single_task([=] { x[0] = SHARED(x[0]); });\nd = SHARED(d);\n}";
    let cases = "#define OWN(a) (0.3 * (a)) => #define OWN(a) (0.3f * (a))\n#define SHARED(a) (0.3 * (a))";
    check("implicit-fp64", UNSAFE, frame, cases);
}

const OLD: &str = "void f(sycl::queue &q, sycl::handler &h, sycl::buffer<float> &b, sycl::local_accessor<float> tile,\n\
                   sycl::nd_item<1> it, const sycl::nd_item<1> *p, sycl::sub_group sg, float x) {«{ … }»}";

#[test]
fn deprecated_forms_with_an_equal_are_fixed_safely() {
    let cases = "
        it.barrier(sycl::access::fence_space::local_space); => sycl::group_barrier(it.get_group());
        p->barrier(); (*p).barrier(); => sycl::group_barrier(p->get_group()); sycl::group_barrier((*p).get_group());
        it.get_sub_group().barrier(); => sycl::group_barrier(it.get_sub_group());
        x = sg.shuffle_down(sg.shuffle(x, 0), 1); => x = sycl::shift_group_left(sg, sycl::select_from_group(sg, x, 0), 1);
        x = it.get_group().get_id(0) + b.get_count() + b.get_size(); => x = it.get_group().get_group_id(0) + b.size() + b.byte_size();
        b.get_access<cl::sycl::access::mode::read, sycl::access::target::global_buffer>(h); => b.get_access<sycl::access_mode::read, sycl::target::device>(h);
        using namespace sycl; auto mode = access::mode::write; => using namespace sycl; auto mode = sycl::access_mode::write;
        sycl::queue a(sycl::gpu_selector{}), c{sycl::cpu_selector()}; => sycl::queue a(sycl::gpu_selector_v), c{sycl::cpu_selector_v};
        sycl::vector_class<sycl::byte> bytes; => std::vector<std::uint8_t> bytes;
        sycl::ext::oneapi::experimental::this_sub_group(); => sycl::ext::oneapi::this_work_item::get_sub_group();
        auto k = [](sycl::nd_item<1>) [[intel::reqd_sub_group_size(16)]] {}; => auto k = [](sycl::nd_item<1>) [[sycl::reqd_sub_group_size(16)]] {};
        auto k = [](sycl::nd_item<1>) __attribute__((intel_reqd_sub_group_size(8))) {}; => auto k = [](sycl::nd_item<1>) [[sycl::reqd_sub_group_size(8)]] {};
        using sycl::gpu_selector; sycl::queue g(gpu_selector{}); => using sycl::gpu_selector; sycl::queue g(sycl::gpu_selector_v);
        it.barrier(/* all */); => sycl::group_barrier(it. /* all */ get_group());
        try {} catch (const cl::sycl::exception &) {} => try {} catch (const sycl::exception &) {}
        it.mem_fence(); tile.get_pointer(); sycl::default_selector chosen;";
    check("deprecated-sycl", &[], OLD, cases);
}

#[test]
fn other_deprecated_forms_need_a_review() {
    let cases = "
        it.mem_fence(); => sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::work_group);
        float *all = tile.get_pointer(); => float *all = tile.template get_multi_ptr<sycl::access::decorated::no>().get();
        auto all = b.get_access<sycl::access::mode::read>(); => auto all = b.get_host_access(sycl::read_only);
        b.get_access<sycl::access::mode::discard_write>(h); => b.get_access<sycl::access_mode::write>(h);
        sycl::accessor<sycl::vec<int, 2>, 1, sycl::access::mode::read_write, sycl::access::target::local> a(8, h); => sycl::local_accessor<sycl::vec<int, 2>, 1> a(8, h);
        sycl::default_selector chosen; => auto chosen = sycl::default_selector_v;
        sycl::atomic<int> *counter;";
    check("deprecated-sycl", UNSAFE, OLD, cases);
}

#[test]
fn a_barrier_macro_is_edited_only_if_it_always_gets_the_same_class() {
    let frame = "struct Team { void barrier(); };«…»\
                 void f(sycl::nd_item<1> item, sycl::sub_group sg, Team team) { SYNC(); ONE(item); EITHER(item); EITHER(sg); ANY(item); ANY(team); }";
    let cases = "
        #define SYNC() item.barrier() => #define SYNC() sycl::group_barrier(item.get_group())
        #define ONE(i) i.barrier() => #define ONE(i) sycl::group_barrier(i.get_group())
        #define EITHER(i) i.barrier()
        #define ANY(i) i.barrier()";
    check("deprecated-sycl", &[], frame, cases);
}

#[test]
fn the_old_header_goes_once_nothing_needs_its_namespace() {
    let old = "#include <CL/sycl.hpp>\nusing namespace cl::sycl;\n::cl::sycl::queue q;\n";
    assert_eq!(fixed("deprecated-sycl", &[], old), format!("{SYCL}using namespace sycl;\n::sycl::queue q;\n"));
    let hidden = "#include <CL/sycl.hpp>\n#if 0\ncl::sycl::queue q;\n#endif\n";
    assert_eq!(fixed("deprecated-sycl", &[], hidden), hidden);
    let own = format!("{SYCL}namespace app {{ namespace sycl {{}} cl::sycl::queue q; }}\n");
    assert_eq!(fixed("deprecated-sycl", &[], &own), own.replace(" cl::", " ::"));
}

#[test]
fn a_form_is_reported_once_and_fixed_everywhere() {
    let code = format!("{SYCL}void f(sycl::nd_item<1> it) {{\n{}}}\n", "it.barrier();\n".repeat(30));
    assert_eq!(crate::common::lint(&code).lines("deprecated-sycl"), [3]);
    assert_eq!(fixed("deprecated-sycl", &[], &code).matches("group_barrier").count(), 30);
}

#[test]
fn a_helper_in_another_file_is_followed() {
    let main = format!(
        "{SYCL}SYCL_EXTERNAL float shape(float);\nvoid f(sycl::queue &q, float *x) {{ q.single_task([=] {{ x[0] = shape(x[0]); }}); }}\n"
    );
    let helper = format!("{SYCL}SYCL_EXTERNAL float shape(float v) {{ return v * 0.3; }}\n");
    let report = Project::with(&[("main.cpp", &main), ("shape.cpp", &helper)]).lint(&[]);
    assert_eq!(report.only("implicit-fp64")["path"], "shape.cpp");
}

#[test]
fn code_in_its_own_namespace_sycl_still_names_the_real_one() {
    let frame = "namespace app::sycl { void f(::sycl::nd_item<1> it, float x) {«…»} }";
    check("deprecated-sycl", &[], frame, "it.barrier(); => ::sycl::group_barrier(it.get_group());");
    check(
        "native-math",
        UNSAFE,
        frame,
        "using namespace ::sycl; native::exp(x); => using namespace ::sycl; ::sycl::exp(x);",
    );
}
