//! A port beside its CUDA original: differences, answers, origins, and finding the original.

use std::path::Path;

use serde_json::Value;

use crate::common::{Project, Report, run_in};

const RULE: &str = "differs-from-cuda";
const SYCL: &str = "#include <sycl/sycl.hpp>\n";

/// A library that stores `VALUE` for each `i` below `n`.
const CUDA_LIBRARY: &str = "__global__ void map_kernel(const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = VALUE;
}
void map(cudaStream_t stream, const float *x, float *y, int n) {
  map_kernel<<<(n + 127) / 128, 128, 0, stream>>>(x, y, n);
}
";
const SYCL_LIBRARY: &str = "void map(sycl::queue &q, const float *x, float *y, int n) {
  q.parallel_for(sycl::range<1>(n), [=](sycl::id<1> id) {
    int i = id[0];
    y[i] = VALUE;
  });
}
";

/// A program that sums rows. `FILL` gives the host's array its data.
const CUDA_PROGRAM: &str = "__global__ void sum_rows(const float *x, float *sums, int rows, int cols) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int c = 0; c < cols; c++) sum += x[row * cols + c];
  sums[row] = sum;
}
int main(int argc, char **argv) {
  int rows = atoi(argv[1]), cols = atoi(argv[2]);
  std::vector<float> x(rows * cols), sums(rows);
  FILL;
  float *d_x, *d_sums;
  cudaMalloc(&d_x, x.size() * sizeof(float));
  cudaMalloc(&d_sums, rows * sizeof(float));
  cudaMemcpy(d_x, x.data(), x.size() * sizeof(float), cudaMemcpyHostToDevice);
  sum_rows<<<(rows + 63) / 64, 64>>>(d_x, d_sums, rows, cols);
  cudaMemcpy(sums.data(), d_sums, rows * sizeof(float), cudaMemcpyDeviceToHost);
  for (float sum : sums) printf(\"%f\\n\", sum);
}
";
const SYCL_PROGRAM: &str = "int main(int argc, char **argv) {
  int rows = atoi(argv[1]), cols = atoi(argv[2]);
  std::vector<float> x(rows * cols), sums(rows);
  FILL;
  sycl::queue q{sycl::property::queue::in_order()};
  float *d_x = sycl::malloc_device<float>(x.size(), q), *d_sums = sycl::malloc_device<float>(rows, q);
  q.memcpy(d_x, x.data(), x.size() * sizeof(float));
  q.parallel_for(sycl::nd_range<1>((rows + 63) / 64 * 64, 64), [=](sycl::nd_item<1> it) {
    int row = it.get_global_id(0);
    if (row >= rows) return;
    float sum = 0;
    for (int c = 0; c < cols; c++) sum += d_x[row * cols + c];
    d_sums[row] = sum;
  });
  q.memcpy(sums.data(), d_sums, rows * sizeof(float)).wait();
  for (float sum : sums) printf(\"%f\\n\", sum);
}
";
const RANDOM: &str = "for (float &it : x) it = rand() % 100 / 7.0f";
const UNSEEN: &str = "load_matrix(argv[3], x.data())";
const COLUMN_MAJOR: (&str, &str) = ("d_x[row * cols + c]", "d_x[c * rows + row]");

fn pair(cuda: &str, port: &str) -> Project {
    Project::with(&[("cuda/main.cu", cuda), ("port/main.cpp", &format!("{SYCL}{port}"))])
}

fn library(cuda: &str, port: &str) -> Project {
    pair(&CUDA_LIBRARY.replace("VALUE", cuda), &SYCL_LIBRARY.replace("VALUE", port))
}

fn program(fill: &str, edits: &[(&str, &str)]) -> Project {
    let project = pair(&CUDA_PROGRAM.replace("FILL", fill), &SYCL_PROGRAM.replace("FILL", fill));
    edits.iter().for_each(|(old, new)| project.edit("port/main.cpp", old, new));
    project
}

fn compare(project: &Project) -> Report {
    project.lint(&["--cuda-source", "cuda", "port"])
}

fn answers(report: &Report) -> Vec<&Value> {
    report.0["kernels"].as_array().unwrap().iter().map(|kernel| &kernel["comparison"]).collect()
}

/// That of the only kernel, which has an error if it differs.
#[track_caller]
fn status(project: &Project) -> String {
    let report = compare(project);
    let [answer] = answers(&report)[..] else { panic!("{:#}", report.0) };
    assert_eq!(answer["status"] == "differs", !errors(&report).is_empty(), "{:#}", report.0);
    answer["status"].as_str().unwrap().to_owned()
}

#[track_caller]
fn reason(project: &Project) -> String {
    assert_eq!(status(project), "undecided");
    answers(&compare(project))[0]["reason"].as_str().unwrap().to_owned()
}

fn errors(report: &Report) -> Vec<&Value> {
    report.advisories().iter().filter(|advisory| advisory["severity"] == "error").collect()
}

/// Each right port agrees in every kernel, and each wrong one has an error or its own rule.
fn check_pairs(folder: &str) {
    let folder = Path::new("tests/pairs").join(folder);
    let table = std::fs::read_to_string(folder.join("pairs.tsv")).unwrap();
    let is_misjudged = |row: &&str| {
        let [name, port, verdict, _, _, kind, _] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let report = Report(run_in(&folder.join(name), &["--format", "json", "--cuda-source", "cuda", port]).json());
        match verdict {
            "right" => !errors(&report).is_empty() || answers(&report).iter().any(|it| it["status"] != "agrees"),
            _ => errors(&report).is_empty() && report.of(kind).is_empty(),
        }
    };
    assert_eq!(table.lines().skip(1).filter(is_misjudged).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn small_ports_are_judged_as_running_them_showed() {
    check_pairs("small");
}

#[test]
fn projects_are_judged_as_running_them_showed() {
    check_pairs("projects");
}

#[test]
fn the_cuda_model_gives_what_a_gpu_gave() {
    let report =
        Report(run_in(Path::new("tests/cuda"), &["--format", "json", "--cuda-source", "original", "port"]).json());
    assert_eq!(report.of(RULE), [&Value::Null; 0]);
    let answers = answers(&report);
    assert!(
        answers.len() == 4 && answers.iter().all(|it| it["status"] == "agrees" && it["reason"].is_null()),
        "{answers:#?}"
    );
}

#[test]
fn a_difference_gives_the_inputs_both_values_and_both_lines() {
    let report = compare(&program(RANDOM, &[COLUMN_MAJOR]));
    let found = report.only(RULE);
    let message = found["message"].as_str().unwrap();
    assert!(
        message.starts_with("for rows = 37, cols = 21, `d_sums[0]` is ") && message.ends_with(" in the CUDA"),
        "{message}"
    );
    assert_eq!((&found["line"], &found["origin"]), (&14.into(), &"introduced".into()));
    assert!(found["related"].as_array().unwrap().iter().any(|it| it["path"] == "cuda/main.cu" && it["line"] == 6));
    assert_eq!(found["witness"]["inputs"][1]["value"], 21);
    assert_eq!((&answers(&report)[0]["path"], &answers(&report)[0]["line"]), (&"cuda/main.cu".into(), &1.into()));
}

#[test]
fn rounding_and_the_error_of_math_functions_are_no_difference() {
    for (cuda, port) in [
        ("x[i] * 3.0f + x[i] / 7.0f + 0.1f", "0.1f + x[i] / 7.0f + x[i] * 3.0f"),
        ("__expf(x[i])", "sycl::exp(x[i])"),
        ("rsqrtf(x[i] * x[i] + 1.0f)", "1.0f / sycl::sqrt(sycl::fma(x[i], x[i], 1.0f))"),
        ("x[i] > 0 ? x[i] : 0.0f", "sycl::fmax(x[i], 0.0f)"),
    ] {
        assert_eq!(status(&library(cuda, port)), "agrees", "{port}");
    }
}

#[test]
fn slips_in_a_library_are_differences() {
    for (cuda, port) in [
        ("rintf(x[i])", "sycl::round(x[i])"),
        ("atan2f(x[i], 2.0f)", "sycl::atan2(2.0f, x[i])"),
        ("x[i] * 0.044715f", "x[i] * 0.04475f"),
        ("x[i] / 3.0f", "sycl::half(x[i] / 3.0f)"),
        ("x[n - 1 - i]", "x[n - i]"),
    ] {
        assert_eq!(status(&library(cuda, port)), "differs", "{port}");
    }
}

#[test]
fn a_parameter_s_class_may_refer_to_itself() {
    let node = "struct Node { const Node &next; int size; };\nvoid map(";
    for (parameter, size) in [("const Node &node", "node.next.size"), ("const Node *node", "node->next.size")] {
        let entry = format!("float *y, {parameter}) {{\n  int n = {size};");
        let side = |text: &str, value| {
            let (kernel, host) = text.split_once("void map(").unwrap();
            format!("{kernel}{node}{}", host.replace("float *y, int n) {", &entry)).replace("VALUE", value)
        };
        let answer = |port| status(&pair(&side(CUDA_LIBRARY, "x[i] + 1"), &side(SYCL_LIBRARY, port)));
        assert_eq!([answer("x[i] + 1"), answer("x[i] + 2")], ["agrees", "differs"], "{parameter}");
    }
}

#[test]
fn another_work_group_size_and_buffers_are_no_difference() {
    assert_eq!(status(&program(RANDOM, &[("(rows + 63) / 64 * 64, 64", "(rows + 15) / 16 * 16, 16")])), "agrees");
    let with_buffers = "void map(sycl::queue &q, const float *x, float *y, int n) {
      sycl::buffer<float> from(x, n), to(y, n);
      q.submit([&](sycl::handler &h) {
        sycl::accessor in(from, h, sycl::read_only);
        sycl::accessor out(to, h, sycl::write_only);
        h.parallel_for(sycl::range<1>(n), [=](sycl::id<1> i) { out[i] = 2 * in[i]; });
      });
    }";
    assert_eq!(status(&pair(&CUDA_LIBRARY.replace("VALUE", "x[i] + x[i]"), with_buffers)), "agrees");
}

#[test]
fn an_original_that_is_not_sound_convicts_no_port() {
    let racing = pair(
        &CUDA_LIBRARY.replace("y[i] = VALUE", "y[0] = x[i]"),
        &SYCL_LIBRARY.replace("y[i] = VALUE", "if (i == 1) y[0] = x[i]"),
    );
    assert!(compare(&racing).of(RULE).is_empty());
    let unfilled = program(RANDOM, &[COLUMN_MAJOR]);
    unfilled.edit("cuda/main.cu", "cudaMemcpy(d_x,", "// ");
    assert_eq!(status(&unfilled), "undecided");
}

#[test]
fn data_from_a_file_is_made_up_alike_for_both() {
    let fill = "FILE *file = fopen(argv[3], \"rb\"); fread(x.data(), sizeof(float), x.size(), file)";
    assert_eq!(status(&program(fill, &[])), "agrees");
    assert_eq!(status(&program(fill, &[COLUMN_MAJOR])), "differs");
}

#[test]
fn a_program_that_cannot_be_run_is_compared_launch_by_launch() {
    let report = compare(&program(UNSEEN, &[]));
    assert_eq!(answers(&report)[0]["status"], "agrees");
    assert!(answers(&report)[0]["reason"].as_str().unwrap().contains("made-up data"));
    assert_ne!(status(&program(UNSEEN, &[COLUMN_MAJOR])), "agrees");
    assert_ne!(status(&program(UNSEEN, &[("c < cols", "c < cols - 1")])), "agrees");
}

#[test]
fn other_data_and_another_order_of_arguments_are_no_difference() {
    assert_eq!(status(&program(RANDOM, &[("rand() % 100", "rand() % 13")])), "agrees");
    assert_eq!(
        status(&program(RANDOM, &[("argv[1]), cols = atoi(argv[2]", "argv[2]), cols = atoi(argv[1]")])),
        "agrees"
    );
}

#[test]
fn sizes_in_the_millions_are_sampled() {
    let large = |edits: &[(&str, &str)]| {
        let project = program(RANDOM, edits);
        for file in ["cuda/main.cu", "port/main.cpp"] {
            project.edit(file, "atoi(argv[1]), cols = atoi(argv[2])", "5000000, cols = 12");
        }
        status(&project)
    };
    assert_eq!(large(&[]), "agrees");
    assert_eq!(large(&[("sum += d_x", "sum -= d_x")]), "differs");
}

#[test]
fn both_sides_are_linked_with_their_other_sources() {
    let project = program("fill(x.data(), x.size())", &[COLUMN_MAJOR]);
    for (main, helper) in [("cuda/main.cu", "cuda/data.cpp"), ("port/main.cpp", "port/data.cpp")] {
        project.edit(main, "int main", "void fill(float *, int);\nint main");
        project.write(helper, "void fill(float *x, int n) { for (int i = 0; i < n; i++) x[i] = i % 11; }\n");
    }
    assert_eq!(status(&project), "differs");
}

#[test]
fn what_cannot_be_compared_is_undecided_with_its_reason() {
    assert!(
        reason(&library("mystery(x[i])", "x[i]"))
            .contains("in the CUDA original, `mystery` has no body here (cuda/main.cu:3)")
    );
    assert!(reason(&library("x[i] * SCALE", "x[i] * SCALE")).contains("SCALE"));
    let port = SYCL_LIBRARY.replace("VALUE", "x[i]");
    assert!(reason(&pair("void other() {}\n", &port)).contains("pairs with"));
    assert!(reason(&pair(&CUDA_LIBRARY.replace("VALUE", "x[i] +* / @"), &port)).contains("in the CUDA original"));
    assert!(
        reason(&pair(&CUDA_LIBRARY.replace("int n) {\n  map", "float n) {\n  map"), &port))
            .contains("other parameters")
    );
    let printed = pair("", &port).run(&["--cuda-source", "cuda", "port"]).stdout;
    assert!(printed.contains("could not be compared with the CUDA:\n      1  no entry point"), "{printed}");
    assert!(printed.ends_with("against the CUDA, 0 agree, 0 differ, 1 undecided.\n"), "{printed}");
}

#[test]
fn an_error_that_explains_the_difference_carries_it() {
    let report = compare(&program(RANDOM, &[("d_x, x.data(), x.size() * sizeof(float)", "d_x, x.data(), x.size()")]));
    let [error] = errors(&report)[..] else { panic!("{:#}", report.0) };
    assert_eq!((&error["rule"], &error["origin"]), (&"wrong-copy".into(), &"introduced".into()));
    assert!(error["related"].as_array().unwrap().iter().any(|it| it["path"] == "cuda/main.cu"));
    assert_eq!(answers(&report)[0]["status"], "differs");
}

#[test]
fn a_fault_is_inherited_only_if_cuda_has_it_too() {
    let origin = |rule: &str, cuda: &str, port: &str| {
        let cuda = format!(
            "__global__ void turn(float *x, int n) {{ __shared__ float tile[64]; int t = threadIdx.x; {cuda} }}
             void run(cudaStream_t s, float *x, int n) {{ turn<<<1, 64, 0, s>>>(x, n); }}"
        );
        let port = format!(
            "void run(sycl::queue &q, float *x, int n) {{ q.submit([&](sycl::handler &h) {{
               sycl::local_accessor<float> tile(64, h);
               h.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {{ int t = it.get_local_id(0); {port} }});
             }}); }}"
        );
        compare(&pair(&cuda, &port)).only(rule)["origin"].as_str().unwrap().to_owned()
    };
    let race = "tile[t] = x[t]; x[t] = tile[63 - t];";
    assert_eq!(origin("missing-barrier", race, race), "inherited");
    assert_eq!(origin("missing-barrier", &race.replacen(';', "; __syncthreads();", 1), race), "introduced");
    let early = "if (t >= n) return; tile[t] = x[t]; WAIT; x[t] = tile[0];";
    let (cuda, port) = (early.replace("WAIT", "__syncthreads()"), early.replace("WAIT", "it.barrier()"));
    assert_eq!(origin("divergent-collective", &cuda, &port), "introduced");
}

#[test]
fn without_an_original_there_is_no_answer_and_no_origin() {
    let report = program(RANDOM, &[("d_sums[row] =", "d_sums[row + 1] =")]).lint(&["port"]);
    assert!(answers(&report)[0].is_null() && report.only("out-of-bounds")["origin"].is_null());
}

#[test]
fn the_configuration_names_the_original() {
    let project = program(RANDOM, &[COLUMN_MAJOR]);
    project.write("port/sycl-lint.toml", "cuda-source = \"../cuda\"\n");
    assert_eq!(project.lint(&["port/main.cpp"]).lines(RULE), [14]);
    assert!(answers(&project.lint(&["--ignore", RULE, "port"]))[0].is_null());
    project.write("port/sycl-lint.toml", "cuda-source = \"gone\"\n");
    project.run(&["port"]).assert_failed("gone");
}

#[test]
fn an_original_in_plain_sight_is_suggested() {
    let hint = |port: &str, others: &[(&str, &str)]| {
        let project = Project::with(others);
        project.write(port, format!("{SYCL}{}", SYCL_LIBRARY.replace("VALUE", "x[i]")));
        let printed = project.run(&[port]).stdout;
        printed.split_once("`--cuda-source ").map(|(_, rest)| rest.split('`').next().unwrap().to_owned())
    };
    assert_eq!(hint("map-sycl/a.cpp", &[("map-cuda/b.cu", ""), ("fft-cuda/a.cu", "")]).unwrap(), "map-cuda");
    assert_eq!(hint("src/out/a.dp.cpp", &[("src/a.cu", "")]).unwrap(), "src");
    assert_eq!(hint("a.dp.cpp", &[("a.cu", "")]).unwrap(), ".");
    let record = "MainSourceFilesDigest:\n  - MainSourceFile:  '../old/x/a.cu'\n  - MainSourceFile:  '../old/y/b.cu'\n";
    let recorded = [("out/MainSourceFiles.yaml", record), ("old/x/a.cu", ""), ("old/y/b.cu", "")];
    assert_eq!(hint("out/x/a.dp.cpp", &recorded).unwrap(), "old");
    assert_eq!(hint("map-sycl/a.cpp", &[("fft-cuda/a.cu", "")]), None);
    assert!(!program(RANDOM, &[]).run(&["--cuda-source", "cuda", "port"]).stdout.contains("`--cuda-source"));
}

#[test]
fn a_workspace_may_be_used_otherwise() {
    let cuda =
        "__global__ void square(const float *x, float *work) { work[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x]; }
      __global__ void add(const float *work, float *y) { y[threadIdx.x] = work[threadIdx.x] + 1; }
      void run(const float *x, float *work, float *y) { square<<<1, 64>>>(x, work); add<<<1, 64>>>(work, y); }";
    let port = "void run(const float *x, float *work, float *y) {
      sycl::queue().parallel_for(sycl::range<1>(64), [=](sycl::id<1> i) { y[i] = x[i] * x[i] + 1; }).wait();
    }";
    assert_eq!(status(&pair(cuda, port)), "agrees");
    assert_eq!(status(&pair(cuda, &port.replace("+ 1", "- 1"))), "differs");
}

#[test]
fn a_launch_of_no_work_items_is_no_failure() {
    let project = program(UNSEEN, &[("64 * 64, 64)", "64 * 64, rows - rows)")]);
    assert_eq!(answers(&compare(&project))[0]["status"], "undecided");
}

#[test]
fn a_loop_in_a_branch_leaves_the_other_work_items_values_alone() {
    let port = "[&] { float s = 0; if (i % 2) s = x[i]; else for (int k = 0; k < i % 3; k++) s += 2; return s; }()";
    assert_eq!(status(&library("i % 2 ? x[i] : i % 3 * 2", port)), "agrees");
}

#[test]
fn partial_results_may_be_laid_out_otherwise() {
    let project = program(RANDOM, &[("d_sums[row] =", "d_sums[rows - 1 - row] =")]);
    for file in ["cuda/main.cu", "port/main.cpp"] {
        project.edit(file, "atoi(argv[1]), cols = atoi(argv[2])", "5000000, cols = 12");
        project.edit(
            file,
            "for (float sum : sums) printf(\"%f\\n\", sum)",
            "printf(\"%f\", std::reduce(sums.begin(), sums.end()))",
        );
    }
    assert_ne!(status(&project), "differs");
}

#[test]
fn dpct_s_atomics_may_be_given_their_type() {
    let cuda = CUDA_LIBRARY.replace("y[i] = VALUE", "atomicAdd(&y[0], x[i])");
    let add = "dpct::atomic_fetch_add<float, sycl::access::address_space::generic_space>(&y[0], x[i])";
    let port = format!("#include <dpct/dpct.hpp>\n{}", SYCL_LIBRARY.replace("y[i] = VALUE", add));
    assert_eq!(status(&pair(&cuda, &port)), "agrees");
    assert_eq!(status(&pair(&cuda, &port.replace("fetch_add", "fetch_sub"))), "differs");
}

/// The same edit in both programs.
fn in_both(project: &Project, old: &str, new: &str) {
    ["cuda/main.cu", "port/main.cpp"].into_iter().for_each(|file| project.edit(file, old, new));
}

const ARGUMENTS: &str = "int rows = atoi(argv[1]), cols = atoi(argv[2]);";

#[test]
fn options_are_tried() {
    for parser in [
        "for (int c; (c = getopt(argc, argv, \"vr:c:\")) != -1;) if (c == 'c') cols = atoi(optarg);",
        "for (int i = 1; i < argc; i++) if (!strcmp(argv[i], \"--cols\")) cols = atoi(argv[i + 1]);",
    ] {
        for (index, expected) in [("row * cols + c", "agrees"), ("row * rows + c", "differs")] {
            let project = program(RANDOM, &[("row * cols + c", index)]);
            in_both(&project, ARGUMENTS, &format!("int rows = 8, cols = 8; {parser}"));
            assert_eq!(status(&project), expected, "{parser}");
        }
    }
}

#[test]
fn a_range_must_be_rounded_up_only_if_the_original_s_is() {
    let project = program(RANDOM, &[("(rows + 63) / 64 * 64, 64", "rows, 64")]);
    let differences =
        |project: &Project| project.lint(&["--select", RULE, "--cuda-source", "cuda", "port"]).lines(RULE);
    assert_eq!(differences(&project), [9]);
    project.edit("cuda/main.cu", "(rows + 63) / 64, 64", "rows / 4, 4");
    assert!(differences(&project).is_empty());
}

/// Two kernels on integers, whose temporaries in the port have the types `FIRST` and `SECOND`.
fn two_steps(first: &str, second: &str) -> Project {
    let cuda = "__global__ void raise(int *x, int by) { x[threadIdx.x] = threadIdx.x + by; }
      __global__ void lower(int *x, int *y) { y[threadIdx.x] = x[threadIdx.x] - 2; }
      int main(int argc, char **argv) {
        int by = atoi(argv[1]), *x, *y;
        cudaMallocManaged(&x, 64), cudaMallocManaged(&y, 64);
        raise<<<1, 16>>>(x, by);
        lower<<<1, 16>>>(x, y);
        for (int i = 0; i < 16; i++) printf(\"%d\", y[i]);
      }";
    let port = "int main(int argc, char **argv) {
        sycl::queue q;
        int by = atoi(argv[1]), *x = sycl::malloc_shared<int>(16, q), *y = sycl::malloc_shared<int>(16, q);
        sycl::nd_range<1> all(16, 16);
        q.parallel_for(all, [=](sycl::nd_item<1> it) { int i = it.get_local_id(0); FIRST t = i + by; x[i] = t; }).wait();
        q.parallel_for(all, [=](sycl::nd_item<1> it) { int i = it.get_local_id(0); SECOND t = x[i] - 2; y[i] = t; }).wait();
        for (int i = 0; i < 16; i++) printf(\"%d\", y[i]);
      }";
    pair(cuda, &port.replace("FIRST", first).replace("SECOND", second))
}

#[test]
fn integers_that_pass_through_floats_lose_digits() {
    assert_eq!(compare(&two_steps("int", "float")).lines(RULE), [7]);
    assert!(compare(&two_steps("double", "long")).of(RULE).is_empty());
}

#[test]
fn a_later_kernel_is_blamed_only_for_a_fault_of_its_own() {
    assert_eq!(compare(&two_steps("float", "int")).lines(RULE), [6]);
    assert_eq!(compare(&two_steps("float", "float")).lines(RULE), [6, 7]);
}

#[test]
fn an_accessor_gives_only_what_it_was_asked_for() {
    let differs = |access: &str, value: &str| {
        let port = format!(
            "void map(sycl::queue &q, const float *x, float *y, int n) {{
               sycl::buffer<float> to(y, n);
               q.submit([&](sycl::handler &h) {{
                 auto out = {access};
                 h.parallel_for(sycl::range<1>(n), [=](sycl::id<1> id) {{ int i = id[0]; out[i] = {}; }});
               }});
             }}",
            value.replace("y[", "out[")
        );
        let project = pair(&CUDA_LIBRARY.replace("VALUE", value), &port);
        !project.lint(&["--select", RULE, "--cuda-source", "cuda", "port"]).of(RULE).is_empty()
    };
    for discarding in [
        "to.get_access<sycl::access::mode::discard_write>(h)",
        "sycl::accessor(to, h, sycl::read_write, sycl::no_init)",
    ] {
        assert!(differs(discarding, "x[i] + y[i]") && !differs(discarding, "x[i]"), "{discarding}");
    }
    assert!(!differs("to.get_access<sycl::access::mode::read_write>(h, sycl::range<1>(n))", "x[i] + y[i]"));
    assert!(differs("to.get_access<sycl::access::mode::read_write>(h, sycl::range<1>(n - 1))", "x[i] + y[i]"));
}

#[test]
fn a_kernel_may_be_chosen_through_a_pointer() {
    let cuda = "__global__ void twice(const float *x, float *y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }
      __global__ void halve(const float *x, float *y) { y[threadIdx.x] = x[threadIdx.x] / 2; }
      void run(const float *x, float *y, bool up) {
        void (*kernel)(const float *, float *) = halve;
        if (up) kernel = twice;
        kernel<<<1, 64>>>(x, y);
      }";
    let port = "void run(const float *x, float *y, bool up) {
      sycl::queue().parallel_for(sycl::range<1>(64), [=](sycl::id<1> i) { y[i] = x[i] * (up ? 2.0f : 0.5f); }).wait();
    }";
    assert_eq!(status(&pair(cuda, port)), "agrees");
    assert_eq!(status(&pair(cuda, &port.replace("(up ?", "(!up ?"))), "differs");
}

#[test]
fn sizes_that_were_never_read_are_made_up() {
    let unread = |edits: &[(&str, &str)]| {
        let project = program(UNSEEN, edits);
        in_both(&project, ARGUMENTS, "char name[99] = {}; read_name(name); int rows = strlen(name), cols = 5;");
        status(&project)
    };
    assert_eq!(unread(&[]), "agrees");
    assert_eq!(unread(&[COLUMN_MAJOR]), "undecided");
}

#[test]
fn a_kernel_that_runs_too_long_is_cut_short_and_says_so() {
    let long = |step: &str| {
        let sum = |step| format!("[&] {{ float s = 0; for (int k = 0; k < 90000000; k++) s += {step}; return s; }}()");
        answers(&compare(&library(&sum("x[k % n]"), &sum(step))))[0].clone()
    };
    let same = long("x[k % n]");
    assert!(same["status"] == "agrees" && same["reason"].as_str().unwrap().contains("cut short"), "{same}");
    assert_eq!(long("x[k % n] * 2")["status"], "undecided");
}

#[test]
fn kernels_that_do_nothing_agree() {
    let cuda = "__global__ void idle() {}\nint main() { idle<<<1, 1>>>(); }";
    let port = "int main() { sycl::queue().single_task([] {}).wait(); }";
    assert_eq!(status(&pair(cuda, port)), "agrees");
}

#[test]
fn both_sides_avoid_an_error_directive_alike() {
    let choice = "#if defined(SINGLE)\ntypedef float real;\n#else\n#error choose a type\n#endif\n";
    let [cuda, port] = [CUDA_LIBRARY, SYCL_LIBRARY].map(|it| format!("{choice}{}", it.replace("float", "real")));
    assert_eq!(status(&pair(&cuda.replace("VALUE", "x[i]"), &port.replace("VALUE", "-x[i]"))), "differs");
}

#[test]
fn a_long_loop_that_fits_the_budget_is_run_to_its_end() {
    for fill in [
        "for (float &it : x) it = 1",
        "for (size_t i = x.size(); i-- > 0;) x[i] = 1",
        "for (int i = 0; i < x.size(); i++) x[i] = 1",
    ] {
        // No sample of the work-groups has this row.
        let project = program(fill, &[("d_sums[row] = sum", "d_sums[row] = row == 1500 ? 0 : sum")]);
        in_both(&project, ARGUMENTS, "int rows = 4000, cols = 2;");
        assert_eq!(status(&project), "differs", "{fill}");
    }
}

#[test]
fn a_dear_first_iteration_is_not_taken_for_them_all() {
    // Noting the two large inputs falls to the port's first loads.
    let body = "float s = 0; for (int k = 0; k < 900; k++) s += a[k * 64 + i] * b[k * 64 + i]; out[i] = s;";
    let host = "int main() { const int n = 1 << 16; std::vector<float> x(n), y(n), z(64);
      x[0] = y[0] = 3;";
    let cuda = format!(
        "__global__ void dot(float *a, float *b, float *out) {{ int i = threadIdx.x; {body} }}
         {host} float *a, *b, *out; cudaMalloc(&a, 4 * n), cudaMalloc(&b, 4 * n), cudaMalloc(&out, 256);
         cudaMemcpy(a, x.data(), 4 * n, cudaMemcpyDefault), cudaMemcpy(b, y.data(), 4 * n, cudaMemcpyDefault);
         dot<<<1, 64>>>(a, b, out); }}"
    );
    let port = format!(
        "{host} sycl::buffer<float> from(x), by(y), to(z);
         sycl::queue().submit([&](sycl::handler &h) {{ sycl::accessor a(from, h), b(by, h), out(to, h);
           h.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {{ int i = it.get_local_id(0); {body} }});
         }}); }}"
    );
    assert_eq!(status(&pair(&cuda, &port.replace("s +=", "s -="))), "differs");
}

#[test]
fn the_original_is_not_taken_for_another_back_end_to_avoid_an_error_directive() {
    let choice = "#ifdef OTHER\n#define GAIN 3\n#else\n#error unknown compiler\n#define GAIN 2\n#endif\n";
    let cuda = format!("{choice}{}", CUDA_LIBRARY.replace("VALUE", "x[i] * GAIN"));
    assert_eq!(status(&pair(&cuda, &SYCL_LIBRARY.replace("VALUE", "x[i] * 2"))), "agrees");
}

/// A sum over 32 lanes, in a program that cannot be run whole, launched in work-groups of `group` if `width` is 32.
fn evidence_for_a_warp_sum(group: &str) -> Option<String> {
    let host = "int main(int argc, char **argv) {\n  int width = 32 * atoi(argv[1]);\n  ALLOCATE;\n  load(x);\n";
    let ladder =
        "float sum = x[i];\n  for (int by = 16; by > 0; by /= 2) sum += SHIFT;\n  if (i % 32 == 0) y[i / 32] = sum;";
    let cuda = format!(
        "__global__ void fold(float *x, float *y) {{\n  int i = threadIdx.x;\n  {}\n}}\n{}  if (width >= 32) fold<<<1, {group}>>>(x, y);\n}}\n",
        ladder.replace("SHIFT", "__shfl_down_sync(~0u, sum, by)"),
        host.replace("ALLOCATE", "float *x, *y; cudaMalloc(&x, 4096); cudaMalloc(&y, 4096)")
    );
    let port = format!(
        "{}  if (width >= 32) q.parallel_for(sycl::nd_range<1>({group}, {group}), [=](sycl::nd_item<1> it) {{\n  int i = it.get_local_id(0);\n  {}\n}}).wait();\n}}\n",
        host.replace(
            "ALLOCATE",
            "sycl::queue q; auto *x = sycl::malloc_device<float>(1024, q), *y = sycl::malloc_device<float>(1024, q)"
        ),
        ladder.replace("SHIFT", "sycl::shift_group_left(it.get_sub_group(), sum, by)")
    );
    let report = compare(&pair(&cuda, &port));
    let [error] = report.of("assumed-sub-group-size")[..] else { panic!("{:#}", report.0) };
    let labels = error["related"].as_array().unwrap();
    labels.iter().find(|it| it["path"] == "cuda/main.cu").map(|it| it["message"].to_string())
}

#[test]
fn a_launch_by_itself_is_evidence_only_with_a_work_group_that_it_really_has() {
    assert!(evidence_for_a_warp_sum("64").unwrap().contains("on made-up data and sub-groups of 16"));
    assert_eq!(evidence_for_a_warp_sum("width"), None);
}
