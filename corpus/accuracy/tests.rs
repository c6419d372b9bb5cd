//! The command on a tiny made-up code base.

use std::fs;
use std::path::Path;

use crate::{manifest, measure, precision, text_count};

const MANIFEST: &str = r#"
[[code_base]]
name = "tiny"
source = "made up"
version = "1"
paths = ["src/*-sycl"]
defines = ["FINISHED=0"]
vendored = ["**/dpct/**"]
"#;

const PROGRAM: &str = "#include <sycl/sycl.hpp>
void run(sycl::queue &q, float *p) {
  q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) { it.barrier(); });
  cudaDeviceSynchronize();
  cudaFree(p);
  cudaDeviceReset();
#if FINISHED
  q.single_task([=] {});
#endif
}
void broken(sycl::queue &q) { q.single_task([=] { 1 2 3 ? ; }); }
";

const VERDICTS: &str = "path\tline\trule\tverdict\treason
src/a-sycl/main.cpp\t4\tleftover-cuda\ttrue\tnothing defines it
src/a-sycl/main.cpp\t5\tleftover-cuda\tfalse\tthe build defines it
src/a-sycl/main.cpp\t9\tleftover-cuda\ttrue\tno longer reported
";

fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn measure_in(root: &Path) -> anyhow::Result<String> {
    measure(&manifest::read(&root.join("manifest.toml"))?[0], root, &root.join("tiny.tsv"))
}

#[test]
fn prints_precision_coverage_and_changes() {
    let folder = folder_with(&[
        ("manifest.toml", MANIFEST),
        ("tiny.tsv", VERDICTS),
        ("src/a-sycl/main.cpp", PROGRAM),
        ("src/a-sycl/dpct/util.hpp", "void f() { q.single_task(k); }"),
        ("src/a-omp/main.cpp", PROGRAM),
    ]);
    let printed = measure_in(folder.path()).unwrap();
    let words = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in [
        "leftover-cuda 3 1 1 1 33.3% 50.0% all 3 1 1 1 33.3% 50.0%",
        "launches 2 1 3 1 33.3% collectives 1 1 1 1 100.0%",
        "2 kernels: 1 checked (50.0%), 0 partial (0.0%), 1 not-analysed (50.0%)",
        "Gaps: src/a-sycl/main.cpp:11: kernel:",
        "not found by the linter: src/a-sycl/main.cpp:8: single_task New",
        "with no verdict: src/a-sycl/main.cpp 6 leftover-cuda ?",
        "vanished: src/a-sycl/main.cpp 9 leftover-cuda true",
    ] {
        assert!(words.contains(expected), "no {expected:?} in:\n{printed}");
    }
}

#[test]
fn refuses_a_folder_that_is_not_the_root() {
    let folder = folder_with(&[("manifest.toml", MANIFEST), ("tiny.tsv", VERDICTS)]);
    assert!(measure_in(folder.path()).unwrap_err().to_string().contains("has no src/*-sycl"));
}

#[test]
fn refuses_a_broken_verdict_by_its_line() {
    for (row, message) in [
        ("a.cpp\t1\tleftover-cuda\t?\twhy", ":5: the verdict is neither true nor false"),
        ("a.cpp\t1\tleftover-cuda\ttrue\t", ":5: the verdict has no reason"),
        ("a.cpp\t1\tleftover\ttrue\twhy", ":5: unknown rule"),
        ("a.cpp 1 leftover-cuda true why", ":5: expected five columns"),
        ("src/a-sycl/main.cpp\t4\tleftover-cuda\tfalse\twhy", ":5: a second verdict"),
    ] {
        let folder = folder_with(&[("tiny.tsv", &format!("{VERDICTS}{row}\n"))]);
        let error = format!("{:#}", precision::read_verdicts(&folder.path().join("tiny.tsv")).unwrap_err());
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn the_recorded_verdicts_are_well_formed() {
    let code_bases = manifest::read(Path::new("corpus/real/manifest.toml")).unwrap();
    assert!(!code_bases.is_empty());
    for code_base in code_bases {
        precision::read_verdicts(Path::new(&format!("corpus/real/{}.tsv", code_base.name))).unwrap();
    }
}

#[test]
fn the_text_count_skips_comments_strings_and_look_alikes() {
    let text = r#"// q.parallel_for(a) \
q.parallel_for(b)
/* it.barrier();
*/ puts("\"single_task(\" //"); char c = '"'; h.parallel_for<class K>(r, k);
auto s = R"x(" )" group_barrier(g))x"; int n = 1'000; it
  .barrier (); char d = 'a';
my_parallel_for(x); int barrier(0); it.get_sub_group(); std::shuffle(a, b, c);
sycl::reduce_over_group(g, dpct::shift_sub_group_left(g, x, 1), op);
task flow::single_task(F f); void parallel_for(int n);
"#;
    let sites = text_count::sites_in("a.cpp", text);
    let found: Vec<_> = sites.iter().map(|site| (site.line.number, site.name.as_str())).collect();
    assert_eq!(found, [(4, "parallel_for"), (6, "barrier"), (8, "reduce_over_group"), (8, "shift_sub_group_left")]);
}
