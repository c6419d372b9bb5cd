//! `--cuda-source`: pairing approximate calls with their CUDA originals.

use crate::common::Project;
use serde_json::Value;

const SYCL: &str = "#include <sycl/sycl.hpp>\n";
const ARGS: [&str; 5] = ["--select", "native-math", "--cuda-source", "cuda", "port"];

fn project(cuda: &[(&str, &str)], port: &str) -> Project {
    let project =
        Project::with(&[("port/math.dp.cpp", &format!("{SYCL}{}", port.replace("EXP", "sycl::native::exp")))]);
    cuda.iter().for_each(|(name, text)| project.write(&format!("cuda/{name}"), text));
    project
}

/// For each advisory, its line, whether its fix is safe, and the CUDA line that it cites.
fn verdicts(cuda: &[(&str, &str)], port: &str) -> Vec<String> {
    let verdict = |advisory: &Value| {
        let cited =
            advisory["related"].as_array().unwrap().iter().find(|it| it["path"].as_str().unwrap().starts_with("cuda/"));
        let cited = cited.map(|it| format!(" {}:{}", it["path"].as_str().unwrap(), it["line"])).unwrap_or_default();
        format!("{} {}{cited}", advisory["line"], advisory["fix"]["applicability"].as_str().unwrap())
    };
    project(cuda, port).lint(&ARGS).advisories().iter().map(verdict).collect()
}

#[test]
fn a_downgrade_is_cited_and_fixed_and_a_faithful_call_is_left_alone() {
    let cuda = "// expf(x) is precise\ntemplate <int N> __global__ void __launch_bounds__(256) k(float *x) {\n  x[0] = __expf(x[0]);\n  \
                x[1] = expf(x[threadIdx.x]);\n  x[2] = exp(1.0);\n}\n__device__ float r(float x) { return __frcp_rn(x); }\n";
    let port = "float r(float x) { return sycl::native::recip(x); }\ntemplate <int N> void k(float *x, sycl::nd_item<3> item) {\n  \
                x[0] = EXP(x[0]);\n  x[1] = EXP(x[item.get_local_id(2)]);\n  x[2] = sycl::exp(1.0);\n}\n";
    assert_eq!(verdicts(&[("math.cu", cuda)], port), ["2 safe cuda/math.cu:7", "5 safe cuda/math.cu:4"]);
    let project = project(&[("math.cu", cuda)], port);
    for _ in 0..2 {
        assert_eq!(project.run(&[&ARGS[..], &["--fix"]].concat()).status, 0);
        let fixed = project.read("port/math.dp.cpp");
        assert!(
            fixed.contains("x[0] = sycl::native::exp(")
                && fixed.contains("x[1] = sycl::exp(")
                && fixed.contains("1.0f / x"),
            "{fixed}"
        );
    }
    assert_eq!(project.read("cuda/math.cu"), cuda);
}

#[test]
fn calls_that_moved_are_paired_by_their_arguments() {
    let cuda =
        [("math.cu", "__global__ void k(float *y, float a, float b) {\n  y[0] = expf(a);\n  y[1] = __expf(b);\n}\n")];
    let swapped = "void k(float *y, float a, float b) {\n  y[1] = EXP(b);\n  y[0] = EXP(a);\n}\n";
    assert_eq!(verdicts(&cuda, swapped), ["4 safe cuda/math.cu:2"]);
    assert_eq!(verdicts(&cuda, &swapped.replace("void k", "void inlined")), ["4 safe cuda/math.cu:2"]);
}

#[test]
fn a_macro_is_paired_with_the_macro_of_its_name() {
    let cuda = [("math.cu", "#define FAST(x) __expf(x)\n#define GOOD(x) \\\n  expf(x)\n")];
    let port = "#define GOOD(x) EXP(x)\n#define FAST(x) EXP(x)\nfloat f(float x) { return GOOD(x) + FAST(x); }\n";
    assert_eq!(verdicts(&cuda, port), ["4 safe cuda/math.cu:3"]);
}

#[test]
fn an_unsure_pairing_proves_nothing() {
    let port = "float f(float x) { return EXP(x); }\n";
    let precise = "__device__ float f(float x) { return expf(x); }\n";
    let unsure: [&[(&str, &str)]; 7] = [
        &[("other.cu", precise)],
        &[("a/math.cu", precise), ("b/math.cu", precise)],
        &[("math.cu", "__device__ float f(float x) { return x > 0 ? expf(x) : __expf(x); }")],
        &[(
            "math.cu",
            "__device__ float f(float x) {\n#ifdef FAST\nreturn __expf(x);\n#else\nreturn expf(x);\n#endif\n}",
        )],
        &[("math.cu", "__device__ float g(float y) { return expf(y + 1); }")],
        &[("math.cu", &format!("#define expf __expf\n{precise}"))],
        &[(
            "math.cu",
            "#define E __expf\n__device__ float f(float x) { return E(x); }\nfloat on_host(float x) { return expf(x); }",
        )],
    ];
    for cuda in unsure {
        assert_eq!(verdicts(cuda, port), ["2 unsafe"], "{cuda:?}");
    }
    assert_eq!(
        verdicts(&[("math.cu", precise), ("Makefile", "FLAGS = --use_fast_math\n")], port),
        ["2 unsafe cuda/math.cu:1"]
    );
    assert_eq!(verdicts(&[("math.cu", precise), ("Makefile", "# --use_fast_math\n")], port), ["2 safe cuda/math.cu:1"]);
}

#[test]
fn the_folder_of_the_most_similar_name_holds_the_original() {
    let port = format!("{SYCL}float f(float x) {{ return sycl::native::exp(x); }}\n");
    let files = [
        ("a-sycl/main.cpp", &*port),
        ("b-sycl/main.cpp", &port),
        ("a-cuda/main.cu", "float f(float x) { return __expf(x); }"),
        ("b-cuda/main.cu", "float f(float x) { return expf(x); }"),
    ];
    let report = Project::with(&files).lint(&["--cuda-source", "."]);
    let advisory = report.only("native-math");
    assert_eq!([&advisory["path"], &advisory["related"][0]["path"]], ["b-sycl/main.cpp", "b-cuda/main.cu"]);
}

#[test]
fn a_folder_that_is_not_there_fails_the_run() {
    let project = Project::with(&[("a.cpp", SYCL)]);
    project.run(&["--cuda-source", "absent"]).assert_failed("--cuda-source folder absent");
    project.run(&["--cuda-source", "a.cpp"]).assert_failed("a.cpp is a file");
}

#[test]
fn flags_that_would_undo_the_fix_are_named() {
    let help = |flags: &str| {
        let project =
            Project::with(&[("a.cpp", &format!("{SYCL}float f(float x) {{ return sycl::native::exp(x); }}\n"))]);
        let entry = serde_json::json!([{"directory": project.path(""), "file": "a.cpp", "command": format!("icpx -fsycl {flags} a.cpp")}]);
        project.write("build/compile_commands.json", entry.to_string());
        project.lint(&["-p", "build", "a.cpp"]).only("native-math")["help"].to_string()
    };
    assert!(help("-ffast-math").contains("native again") && !help("-O3").contains("native again"));
}
