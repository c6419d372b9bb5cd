//! The fixes for sub-group widths: what they write, and when they hold back.

use crate::common::Project;

const HEADER: &str = "#include <sycl/sycl.hpp>\n";
const BUTTERFLY: &str = "float sum = data[it.get_global_id(0)];
    for (int mask = WIDTH / 2; mask > 0; mask /= 2) sum += sycl::permute_group_by_xor(it.get_sub_group(), sum, mask);
    data[it.get_global_id(0)] = sum;";

/// The source after the fixes, and the rules that still report on it.
fn fixed(source: &str, flags: &[&str]) -> (String, Vec<String>) {
    let project = Project::with(&[("a.cpp", &format!("{HEADER}{source}"))]);
    project.run(&[flags, &["a.cpp"]].concat());
    let rules = project.lint(&["a.cpp"]).rules().into_iter().map(str::to_owned).collect();
    (project.read("a.cpp").replacen(HEADER, "", 1), rules)
}

fn fully_fixed(source: &str) -> (String, Vec<String>) {
    fixed(source, &["--fix", "--unsafe-fixes"])
}

fn lambda(head: &str) -> String {
    format!(
        "void sum(sycl::queue q, float *data) {{\n  q.parallel_for(sycl::nd_range<1>(512, 128), {head} {{\n    {BUTTERFLY}\n  }});\n}}\n"
    )
}

fn rows(groups: &str, guard: &str) -> String {
    format!(
        "void rows(sycl::queue q, float *out, int n) {{
  const size_t groups = {groups};
  q.parallel_for(sycl::nd_range<1>(groups * 256, 256), [=](sycl::nd_item<1> it) {{
    auto sg = it.get_sub_group();
    const int row = it.get_group(0) * sg.get_group_linear_range() + sg.get_group_linear_id();
    {guard}
    if (sg.leader()) out[row] = row;
  }});
}}\n"
    )
}

#[test]
fn a_pin_trades_the_error_for_a_warning_and_needs_a_review() {
    let source = format!("constexpr int WIDTH = 32;\n{}", lambda("[=, n = (1)](sycl::nd_item<1> it) -> void"));
    assert_eq!(fixed(&source, &["--fix"]).0, source);
    let pinned = source.replace("it) ->", "it) [[sycl::reqd_sub_group_size(32)]] ->");
    assert_eq!(fully_fixed(&source), (pinned, vec!["pinned-sub-group-size".to_owned()]));
}

#[test]
fn a_functor_is_pinned_at_its_call_operator() {
    let source = format!(
        "#define WIDTH 32\nstruct Sum {{\n  float *data;\n  void operator()(sycl::nd_item<1> it) const {{\n    {BUTTERFLY}\n  }}\n}};
void sum(sycl::queue q, float *data) {{ q.parallel_for(sycl::nd_range<1>(512, 128), Sum{{data}}); }}\n"
    );
    let pinned = vec!["pinned-sub-group-size".to_owned()];
    let first = source.replace("void op", "[[sycl::reqd_sub_group_size(32)]] void op");
    assert_eq!(fully_fixed(&source), (first, pinned.clone()));
    let source = source.replace("void op", "inline void op");
    let after_name = source.replace("operator()", "operator() [[sycl::reqd_sub_group_size(32)]]");
    assert_eq!(fully_fixed(&source), (after_name, pinned));
}

#[test]
fn instances_that_want_different_widths_are_left_alone() {
    let launcher = lambda("[=](sycl::nd_item<1> it)");
    let source = format!(
        "template <int WIDTH> {launcher}void both(sycl::queue q, float *a) {{ sum<16>(q, a); sum<32>(q, a); }}\n"
    );
    let (text, rules) = fully_fixed(&source);
    assert_eq!((text, rules[0].as_str()), (source, "assumed-sub-group-size"));
}

#[test]
fn a_grid_is_sized_for_the_widest_sub_group() {
    let guard = "if (row >= n) return;";
    for (before, after) in [
        ("(n + 7) / (256 / 32)", "(n + 7) / (256 / 64)"),
        ("(n + 7) / (256 / (4 * 8))", "(n + 7) / (256 / 64)"),
        ("(n + 7) / ((128 + 128) >> 5)", "(n + 7) / ((128 + 128) >> 6)"),
        ("(n + 256 / 32 - 1) / (256 / 32)", "(n + 256 / 64 - 1) / (256 / 64)"),
        ("n / (256 / 32) + (n % (256 / 32) != 0)", "n / (256 / 64) + (n % (256 / 64) != 0)"),
        ("(n + 7) / 8", "(n + 7) / 4"),
        ("(32 * (n + 1) + 255) / 256", "(64 * (n + 1) + 255) / 256"),
    ] {
        assert_eq!(fully_fixed(&rows(before, guard)), (rows(after, guard), Vec::new()));
    }
}

#[test]
fn a_grid_with_no_test_for_the_surplus_is_left_alone() {
    let source = rows("n / (256 / 32)", "");
    assert_eq!(fully_fixed(&source), (source, vec!["sub-group-launch-mismatch".to_owned()]));
}

#[test]
fn the_term_that_rounds_up_never_shrinks_alone() {
    let (text, _) = fully_fixed(&rows("(n + 256 / 32 - 1) / (256 >> 5)", "if (row >= n) return;"));
    assert!(!text.contains("256 / 64 - 1) / (256 >> 5)"), "{text}");
}

#[test]
fn a_kernel_that_is_pinned_keeps_its_grid() {
    let guard = "if (row >= n) return; float sum = out[it.get_global_id(0)];
    for (int mask = 16; mask > 0; mask /= 2) sum += sycl::permute_group_by_xor(sg, sum, mask);";
    let source = rows("(n + 7) / (256 / 32)", guard).replace("= row;", "= sum;");
    assert_eq!(fully_fixed(&source).0, source.replace("it) {", "it) [[sycl::reqd_sub_group_size(32)]] {"));
}
