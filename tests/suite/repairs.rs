//! The repairs of barriers: what they write, when they hold back, and the comments that go with them.
//! `corpus/proof` runs what they write.

use std::sync::Arc;

use sycl_lint::driver::{self, Options};
use sycl_lint::fix;

use crate::common::{Project, ways_to_save};

const FIX: [&str; 2] = ["--fix", "--unsafe-fixes"];
const BARRIER: &str = "sycl::group_barrier(it.get_group());";
const TAIL: &str = "s[t] += s[t + 16]; s[t] += s[t + 8]; s[t] += s[t + 4]; s[t] += s[t + 2]; s[t] += s[t + 1];";

/// `s` is local memory, filled and behind a barrier.
fn program(top: &str, code: &str) -> String {
    format!(
        "#include <sycl/sycl.hpp>
{top}
void run(sycl::queue &q, int *data, int n) {{
  q.submit([&](sycl::handler &h) {{
    sycl::local_accessor<int, 1> s(64, h);
    h.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {{
      const int t = it.get_local_id(0);
      s[t] = data[t];
      {BARRIER}
      {code}
    }});
  }});
}}
"
    )
}

/// Fixes a project, which must have errors and end with none.
#[track_caller]
fn repair(project: &Project) {
    let status = || project.run(&["--fail-on", "error"]);
    assert_eq!(status().status, 1);
    let run = project.run(&FIX);
    assert_eq!(status().status, 0, "{run:?}\n{}", project.read("a.cpp"));
    assert!(project.run(&FIX).stderr.contains("Fixed 0 "));
}

#[track_caller]
fn repaired(top: &str, code: &str) -> String {
    let project = Project::with(&[("a.cpp", &program(top, code))]);
    repair(&project);
    project.read("a.cpp")
}

/// The error stays, and no format offers an edit for it. Gives what `--fix` said.
#[track_caller]
fn assert_unrepaired(rule: &str, top: &str, code: &str) -> String {
    let project = Project::with(&[("a.cpp", &program(top, code))]);
    assert!(project.lint(&[]).of(rule)[0]["fix"].is_null(), "{code}");
    let run = project.run(&[&FIX[..], &["--select", rule]].concat());
    assert_eq!(project.read("a.cpp"), program(top, code));
    run.stderr
}

#[test]
fn one_unsafe_fix_mends_both_errors_of_a_tail_with_no_pin() {
    let code =
        format!("if (t < 32) {{ volatile int *v = &s[0]; {} }}\nif (t == 0) *data = s[0];", TAIL.replace("s[", "v["));
    let project = Project::with(&[("a.cpp", &program("", &code))]);
    let report = project.lint(&[]);
    let [race, width] = ["missing-barrier", "assumed-sub-group-size"].map(|rule| &report.only(rule)["fix"]);
    assert_eq!((&race["id"], &race["applicability"]), (&width["id"], &"unsafe".into()));
    project.run(&["--fix"]);
    assert_eq!(project.read("a.cpp"), program("", &code));
    repair(&project);
    assert_eq!(project.lint(&[]).rules(), [""; 0]);
}

#[test]
fn a_barrier_goes_above_the_comments_and_pragmas_of_its_statement() {
    let next = "// mirror\n#pragma unroll\n      for (int k = 0; k < 2; ++k) data[t] += s[63 - t];";
    let text = repaired("", &format!("s[t] = 1; // own\n      {next}"));
    assert!(text.contains(&format!("s[t] = 1; // own\n      {BARRIER}\n      {next}")), "{text}");
}

#[test]
fn new_names_hide_nothing() {
    let text = repaired("#define value 3\nconstexpr int active = 32;", &format!("if (t < active) {{ {TAIL} }}"));
    assert!(text.contains("const bool active2 = t < active;") && text.contains("s[t] += value2;"), "{text}");
}

#[test]
fn idle_work_items_neither_load_nor_divide() {
    let code = format!("if (t >= n) return;\nconst int a = data[t + 64], b = 1;\n{BARRIER}\ndata[t] = a + b;");
    assert_unrepaired("divergent-collective", "", &code);
    let text = repaired(
        "",
        &format!("if (t >= n) return;\nint a = data[t + 64], b = t / n, c = t + 1;\n{BARRIER}\ndata[t] = a + b + c;"),
    );
    assert!(
        text.contains("int a{}, b{}, c = t + 1;\n      if (active) a = data[t + 64];\n      if (active) b = t / n;"),
        "{text}"
    );
}

#[test]
fn idle_work_items_make_no_call_with_what_a_lambda_captured() {
    let code = format!("if (t >= n) return;\nint a = next(data);\n{BARRIER}\ndata[t] = a;");
    let text = repaired("int next(int *at) { return at[64]; }", &code);
    assert!(text.contains("if (active) a = next(data);"), "{text}");
}

#[test]
fn a_ladder_becomes_a_reduction_only_where_the_size_cannot_show() {
    let total = "sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(data[64])";
    let row = "int sum = 0; for (int c = lane; c < n; c += sg.get_local_linear_range()) sum += data[64 + c];";
    for (start, last, then, is_reduced) in [
        ("int sum = s[t];", 1, format!("if (lane == 0) {total}.fetch_add(sum);"), true),
        (row, 1, "if (lane == 0 && sg.get_group_linear_id() == 0) data[0] = sum;".to_owned(), true),
        ("int sum = s[t];", 4, format!("if (lane == 0) {total}.fetch_add(sum);"), false),
        ("int sum = s[t];", 1, format!("if (lane == 0) {total}.fetch_max(sum);"), false),
        ("int sum = s[t];", 1, format!("if (lane == 0) {total}.fetch_add(sum * sum);"), false),
        ("int sum = s[t];", 1, "if (lane == 0) data[64 + sg.get_group_linear_id()] = sum;".to_owned(), false),
        ("int sum = s[t];", 1, "data[t] = s[t] / sum;".to_owned(), false),
    ] {
        let code = format!(
            "auto sg = it.get_sub_group(); const int lane = sg.get_local_linear_id(); {start}
      for (int mask = 16; mask >= {last}; mask /= 2) sum += sycl::permute_group_by_xor(sg, sum, mask);
      {then}"
        );
        let text = repaired("", &code);
        let edits = (text.contains("reduce_over_group"), text.contains("reqd_sub_group_size"));
        assert_eq!(edits, (is_reduced, !is_reduced), "{text}");
    }
}

#[test]
fn a_repair_that_changes_what_the_kernel_stores_is_not_made() {
    let project =
        Project::with(&[("a.cpp", &program("", &format!("if (t < 32) {{ {TAIL} }}\nif (t == 0) *data = s[0];")))]);
    for (old, new, is_made) in
        [("+= value", "+= value", true), ("+= value", "-= value", false), ("t < 32", "t < 8", false)]
    {
        let lint = |options: &Options| {
            let mut outcome = driver::run(options)?;
            for fix in outcome.advisories.iter_mut().filter_map(|advisory| advisory.fix.as_mut()) {
                Arc::make_mut(fix).edits.iter_mut().for_each(|edit| edit.text = edit.text.replace(old, new));
            }
            Ok(outcome)
        };
        let memo = Some(Arc::default());
        let options = Options { paths: vec![project.path("")], wants_fixes: true, memo, ..Options::default() };
        let settled = fix::settle(&lint(&options).unwrap(), &options, &lint, true).unwrap();
        let is_refused = settled.refusals.iter().any(|it| it.ends_with("it would change what the kernel stores"));
        assert_eq!((settled.drafts.file_count() == 1, is_refused), (is_made, !is_made), "{:?}", settled.refusals);
    }
}

#[test]
fn a_helper_in_a_header_stays_for_its_other_callers() {
    let helper = format!("inline void fold(volatile int *s, int t) {{\n  {TAIL}\n}}\n");
    let source = program("#include \"fold.h\"", "if (t < 32) fold(&s[0], t);");
    let project = Project::with(&[("a.cpp", &source), ("fold.h", &helper)]);
    repair(&project);
    let header = project.read("fold.h");
    assert!(header.starts_with(&helper) && header.contains("int t, sycl::group<1> group, bool active) {"), "{header}");

    project.write("b.cpp", source.replace("void run", "void run_again"));
    repair(&project);
    assert_eq!(project.read("fold.h"), header);
}

#[test]
fn each_branch_of_an_if_directive_is_repaired() {
    let tail = format!("      if (t < 32) {{ {TAIL} }}");
    let text = repaired("", &format!("\n#ifdef ONE\n{tail}\n#endif\n#ifdef OTHER\n{tail}\n#endif"));
    assert_eq!(text.matches("const bool active = t < 32;").count(), 2, "{text}");
}

#[test]
fn branches_that_view_the_memory_as_different_types_are_repaired() {
    let tail =
        |ty: &str| format!("      if (t < 32) {{ volatile {ty} *v = ({ty} *)&s[0]; {} }}", TAIL.replace("s[", "v["));
    let text = repaired("", &format!("\n#ifdef ONE\n{}\n#endif\n#ifdef OTHER\n{}\n#endif", tail("int"), tail("short")));
    assert_eq!(text.matches("const bool active = t < 32;").count(), 2, "{text}");
}

#[test]
fn a_repair_is_the_same_however_the_file_was_saved() {
    let code = format!(
        "if (t < 32) {{\n        // the\n        // tail\n        {}\n      }}",
        TAIL.replace("; ", ";\n        ")
    );
    for (before, after) in ways_to_save(&program("", &code)).into_iter().zip(ways_to_save(&repaired("", &code))) {
        let project = Project::with(&[]);
        project.write("a.cpp", before);
        project.run(&FIX);
        assert_eq!(std::fs::read(project.path("a.cpp")).unwrap(), after);
    }
}

#[test]
fn what_could_hang_hide_a_fault_or_not_build_is_left() {
    let flag = "sycl::atomic_ref<int, sycl::memory_order::acq_rel, sycl::memory_scope::device>";
    for code in [
        // A work-item would spin while the one that it waits for stands at the new barrier.
        format!("while ({flag}(data[64 + t]).load() == 0) {{}}\nif (t < 32) {{ {TAIL} }}"),
        "s[t / 2] = t;".to_owned(),
        format!("if (t < 32) {{\n#ifdef EARLY\nreturn;\n#endif\n{TAIL} }}"),
        format!("if (t < 32) {{ {flag} total(data[data[t]]); {TAIL} total += 1; }}"),
    ] {
        assert_unrepaired("missing-barrier", "", &code);
    }
    // In CUDA the two barriers meet.
    let roles = format!("if (t < 32) {{ s[t] = 1; {BARRIER} }} else {{ {BARRIER} data[t] = s[t - 32]; }}");
    assert_unrepaired("divergent-collective", "", &roles);
}

#[test]
fn a_repair_that_brings_another_error_is_neither_offered_nor_made() {
    // The helper's other caller is one work-item, which would wait alone at the new barrier.
    let helper = "void mirror(int *s, int *to, int t, sycl::nd_item<1> it) { s[t] = t; *to = s[t ^ 1]; }";
    let other =
        "void other(sycl::queue &q, int *d) { q.submit([&](sycl::handler &h) { sycl::local_accessor<int, 1> s(64, h);
        h.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {
          if (it.get_local_id(0) == 0) { s[1] = 0; mirror(&s[0], d, 0, it); } }); }); }";
    let said = assert_unrepaired("missing-barrier", &format!("{helper}\n{other}"), "mirror(&s[0], data + t, t, it);");
    assert!(said.contains("it would add an error of the rule divergent-collective"), "{said}");
}

#[test]
fn an_early_return_stays_if_the_others_read_what_it_leaves_unfilled() {
    let source =
        program("", "data[64 + t] = s[63 - t];").replace("s[t] = data[t];", "if (t >= n % 64) return; s[t] = data[t];");
    let project = Project::with(&[("a.cpp", &source)]);
    let said = project.run(&[&FIX[..], &["--select", "divergent-collective"]].concat()).stderr;
    assert!(said.contains("local memory that idle work-items leave unfilled"), "{said}");
    assert_eq!(project.read("a.cpp"), source);

    project.write("a.cpp", source.replace("63 - t", "t / 2"));
    repair(&project);
}

#[test]
fn a_weak_barrier_in_a_macro_is_mended_safely_where_it_is_defined() {
    let top = "#define SYNC() it.barrier(sycl::access::fence_space::local_space)";
    let project = Project::with(&[("a.cpp", &program(top, "data[t] = 1; SYNC(); data[64 + t] = data[63 - t];"))]);
    assert_eq!(project.lint(&["--fix", "--select", "weak-fence"]).rules(), [""; 0]);
    assert!(project.read("a.cpp").contains("#define SYNC() it.barrier()\n"));
}

fn comment(id: u32) -> String {
    format!("/*\n      DPCT{id}:0: Review this.\n      */\n      ")
}

#[test]
fn a_comment_goes_once_the_analysis_has_answered_it() {
    let is_deleted = |id: u32, code: &str, flags: &[&str]| {
        let project = Project::with(&[("a.cpp", &program("", &code.replace('@', &comment(id))))]);
        project.run(&[flags, &["--select", "unresolved-dpct-comment"]].concat());
        let text = project.read("a.cpp");
        assert!(text.contains("DPCT") || text == program("", &code.replace('@', "")), "{text}");
        !text.contains("DPCT")
    };
    assert!(is_deleted(1065, &format!("@{BARRIER} data[t] = s[t];"), &["--fix"]));
    assert!(is_deleted(1065, &format!("@s[t] += 1; {BARRIER} data[t] = s[t];"), &["--fix"]));
    assert!(!is_deleted(1065, &format!("@{BARRIER} s[t] = 1;"), &FIX));
    assert!(is_deleted(1118, &format!("if (n > 0) {{\n      @{BARRIER} }}"), &FIX));
    assert!(!is_deleted(1118, &format!("if (n > 0) {{\n      @{BARRIER} }}"), &["--fix"]));
    assert!(!is_deleted(1118, &format!("if (n > t) {{\n      @{BARRIER} }}"), &FIX));
    assert!(!is_deleted(1064, &format!("@{BARRIER} data[t] = s[t];"), &FIX));

    for (size, is_kept) in [("64", false), ("1024", true), ("n", true)] {
        let launch = format!("q.parallel_for(sycl::nd_range<1>(4096, {size}), [=](sycl::nd_item<1>) {{}});");
        let project = Project::with(&[(
            "a.cpp",
            &program(&format!("void f(sycl::queue q, int n) {{\n{}{launch} }}", comment(1049)), ""),
        )]);
        project.run(&FIX);
        assert_eq!(project.read("a.cpp").contains("DPCT"), is_kept, "{size}");
    }
}

#[test]
fn a_comment_goes_with_the_fix_that_it_asks_for() {
    let code = |copy: &str| {
        format!(
            "#include <sycl/sycl.hpp>\nint f(sycl::queue q) {{\n      int *d = sycl::malloc_shared<int>(1, q), h;\n      *d = 1;\n      {copy};\n      return h;\n}}\n"
        )
    };
    let copy = "q.memcpy(&h, d, sizeof h)";
    let project = Project::with(&[("a.cpp", &code(&format!("{}{copy}", comment(1114))))]);
    project.run(&["--fix"]);
    assert_eq!(project.read("a.cpp"), code(&format!("{copy}.wait()")));
}

#[test]
fn a_comment_is_explained_by_its_id() {
    let project = Project::with(&[]);
    let page = project.run(&["--explain", "DPCT1065"]);
    assert!(page.status == 0 && page.stdout.starts_with("# DPCT1065\n") && page.stdout.contains("__syncthreads"));
    assert_eq!(project.run(&["--explain", "dpct1065"]), page);
    project.run(&["--explain", "DPCT65"]).assert_failed("unknown rule");
}

#[test]
fn a_pass_analyses_again_the_units_that_link_with_what_it_changed() {
    let declaration = "#include <sycl/sycl.hpp>\nSYCL_EXTERNAL void pass(int *data, sycl::nd_item<1> it)";
    let body = "{ const int t = it.get_local_id(0); data[t] = t;\n it.barrier(sycl::access::fence_space::local_space);\n data[64 + t] = data[63 - t]; }";
    let launch = "int main() { sycl::queue q; int *d = sycl::malloc_device<int>(128, q);
        q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) { pass(d, it); }).wait(); }";
    let project = Project::with(&[
        ("a.cpp", &format!("{declaration} {body}")),
        ("main.cpp", &format!("{declaration};\n{launch}")),
    ]);
    assert_eq!(project.lint(&["--select", "weak-fence"]).rules(), ["weak-fence"]);
    assert_eq!(project.lint(&["--select", "weak-fence", "--fix"]).rules(), [""; 0]);
}

#[test]
fn idle_work_items_do_not_read_through_a_constant_reference() {
    let steps = format!("int twice = mine * 2;\n{BARRIER}");
    let local = repaired("", &format!("if (t >= n) return;\nconst int &mine = data[t];\n{steps}\ndata[t] = twice;"));
    assert!(local.contains("if (active) twice = mine * 2;"), "{local}");
    let helper = format!("void put(sycl::nd_item<1> it, const int &mine, int *to) {{\n{steps}\n*to = twice;\n}}");
    let passed = repaired(&helper, "if (t < n) put(it, data[t], &s[t]);");
    assert!(passed.contains("if (active) twice = mine * 2;"), "{passed}");
}

#[test]
fn idle_work_items_do_not_run_a_constructor_that_loads() {
    let class = |value: &str| format!("struct Cell {{ int a; Cell(const int *from, int i) : a({value}) {{}} }};");
    let code = format!("if (t >= n) return;\nCell cell(data, t);\n{BARRIER}\ndata[t] = cell.a;");
    assert_unrepaired("divergent-collective", &class("from[i]"), &code);
    assert!(repaired(&class("i"), &code).contains("active"));
}
