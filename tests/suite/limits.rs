//! A fault past a limit does not pass for clean, and `docs/limits.md` lists every limit. `BLESS=1` rewrites its tables.

use std::fs;

use crate::common::{Report, lint};
use sycl_lint::limits::{
    Limit, MAX_MACRO_VALUES, MOST_ATOMICS, MOST_CELLS, MOST_FACTORS, MOST_UNRETURNED, MOST_USES, SECTIONS,
};

#[test]
fn the_page_lists_every_limit() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/limits.md");
    let page = fs::read_to_string(path).unwrap();
    let mut expected = page.split("\n## ").next().unwrap().to_owned();
    for (section, limits) in SECTIONS {
        expected += &format!("\n## {section}\n\n| At most | Of | Past it | Name |\n|---|---|---|---|\n");
        for limit in *limits {
            expected += &format!("| {} | {} | {} | `{}` |\n", limit.amount(), limit.bounds, limit.past, limit.name);
        }
    }
    if std::env::var_os("BLESS").is_some() {
        return fs::write(path, expected).unwrap();
    }
    assert!(page == expected, "docs/limits.md is out of date: run this test with BLESS=1");
}

fn lint_sycl(code: &str) -> Report {
    lint(&format!("#include <sycl/sycl.hpp>\n{code}\n"))
}

#[track_caller]
fn assert_stopped_by(report: &Report, limit: &Limit) {
    assert_eq!(report.rules(), ["partly-analysed"]);
    let message = report.only("partly-analysed")["message"].as_str().unwrap();
    assert!(message.contains(limit.bounds), "{message}");
}

#[test]
fn a_read_behind_one_of_too_many_buffers_is_undecided() {
    let with_buffers = |count: usize, result: &str| {
        let write = |at| {
            format!(
                "int h{at}[4] = {{}};
                 sycl::buffer<int> b{at}(h{at}, sycl::range<1>(4));
                 q.submit([&](sycl::handler &c) {{ sycl::accessor a(b{at}, c); c.single_task([=] {{ a[0] = 1; }}); }});\n"
            )
        };
        let writes: String = (1..=count).map(write).collect();
        lint_sycl(&format!("int main() {{\nsycl::queue q;\n{writes}return {result};\n}}"))
    };
    let read = format!("h{MOST_UNRETURNED}[0]");
    assert_eq!(with_buffers(MOST_UNRETURNED, &read).rules(), ["missing-wait"]);
    assert_stopped_by(&with_buffers(MOST_UNRETURNED + 1, &read), Limit::MOST_UNRETURNED);
    assert!(with_buffers(MOST_UNRETURNED + 1, "0").advisories().is_empty());
}

#[test]
fn the_guard_of_a_range_is_found_after_any_number_of_others() {
    for count in [1, 100] {
        let others: String = (0..count).map(|at| format!("if (i > {at}) x[i] += 1;\n")).collect();
        let report = lint_sycl(&format!(
            "void run(sycl::queue &q, float *x, int n) {{
               q.parallel_for(sycl::nd_range<1>(n, 64), [=](sycl::nd_item<1> it) {{
                 int i = it.get_global_id(0);
                 {others}
                 if (i < n) x[i] = 0;
               }});
             }}"
        ));
        assert_eq!(report.rules(), ["invalid-nd-range"]);
    }
}

#[test]
fn a_product_of_too_many_sizes_is_undecided() {
    let with_sizes = |count: usize| {
        let sizes: Vec<String> = (1..=count).map(|at| format!("s{at}")).collect();
        let (parameters, product) = (sizes.join(", int "), sizes.join(" * "));
        lint_sycl(&format!(
            "void run(sycl::queue &q, float *x, int {parameters}) {{
               if (s{count} > 2147483646) throw 1;
               const size_t total = {product};
               q.parallel_for(sycl::range<1>(total), [=](sycl::id<1> i) {{ float mine = x[i]; }});
             }}"
        ))
    };
    assert_eq!(with_sizes(MOST_FACTORS).rules(), ["index-overflow"]);
    assert_stopped_by(&with_sizes(MOST_FACTORS + 1), Limit::MOST_FACTORS);
}

/// Each work-item stores a row of so many floats to local memory, and `rest` follows.
fn with_rows(length: i64, rest: &str) -> Report {
    lint_sycl(&format!(
        "constexpr int LAST = {length} - 1;
         struct Row {{ float v[{length}]; }};
         void run(sycl::queue &q, Row *in, float *x) {{
           q.submit([&](sycl::handler &c) {{
             sycl::local_accessor<Row> rows(32, c);
             c.parallel_for(sycl::nd_range<1>(32, 32), [=](sycl::nd_item<1> it) {{
               int i = it.get_local_id(0);
               rows[i] = in[i];
               {rest}
             }});
           }});
         }}"
    ))
}

#[test]
fn a_race_at_the_end_of_too_large_an_object_is_undecided() {
    let race = "x[i] = rows[31 - i].v[LAST];";
    assert_eq!(with_rows(MOST_CELLS, race).rules(), ["missing-barrier"]);
    assert_stopped_by(&with_rows(MOST_CELLS + 1, race), Limit::MOST_CELLS);
}

#[test]
fn the_end_of_too_large_an_object_is_not_called_unwritten() {
    let read = "sycl::group_barrier(it.get_group()); x[i] = reinterpret_cast<float *>(&rows[31 - i])[LAST];";
    assert!(with_rows(MOST_CELLS, read).advisories().is_empty());
    assert_stopped_by(&with_rows(MOST_CELLS + 1, read), Limit::MOST_CELLS);
}

#[test]
fn a_missing_guard_among_too_many_accesses_is_undecided() {
    let with_accesses = |count: usize| {
        let loads = "s = x[i];\n".repeat(count - 2);
        lint_sycl(&format!(
            "void run(sycl::queue &q, const float *x, float *y, int n) {{
               q.parallel_for(sycl::nd_range<1>((n + 63) / 64 * 64, 64), [=](sycl::nd_item<1> it) {{
                 int i = it.get_global_id(0);
                 float s = x[i];
                 if (i < n) {{ {loads} y[i] = s; }}
               }});
             }}"
        ))
    };
    assert_eq!(with_accesses(MOST_USES).rules(), ["out-of-bounds"]);
    assert_stopped_by(&with_accesses(MOST_USES + 1), Limit::MOST_USES);
}

#[test]
fn a_branch_behind_too_many_constants_is_a_gap() {
    let with_constants = |count: usize| {
        let tests: Vec<String> = (1..=count).map(|at| format!("N > {at}0")).collect();
        lint_sycl(&format!(
            "#if {}
             void run(sycl::queue &q) {{
               q.parallel_for(sycl::nd_range<1>(128, 64), [=](sycl::nd_item<1> it) {{
                 if (it.get_local_id(0) < 3) sycl::group_barrier(it.get_group());
               }});
             }}
             #endif",
            tests.join(" && ")
        ))
    };
    // Each constant is tried with the values on either side of it.
    assert_eq!(with_constants(MAX_MACRO_VALUES / 3).rules(), ["divergent-collective"]);
    assert_eq!(with_constants(MAX_MACRO_VALUES / 3 + 1).rules(), ["not-analysed"]);
}

#[test]
fn a_hand_over_behind_too_many_atomics_is_undecided() {
    let with_sums = |count: usize, rest: &str| {
        let sums: String = (0..count).map(|at| format!("Flag(sums[{at}]).fetch_add(1);\n")).collect();
        lint_sycl(&format!(
            "using Flag = sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>;
             void run(sycl::queue &q, int *sums, int *done, float *parts, float *total) {{
               q.parallel_for(sycl::nd_range<1>(8, 1), [=](sycl::nd_item<1> it) {{
                 {sums}
                 parts[it.get_group(0)] = 1;
                 {rest}
               }});
             }}"
        ))
    };
    let last_adds = "if (Flag(*done).fetch_add(1) == 7) *total = parts[0] + parts[1];";
    assert_eq!(with_sums(MOST_ATOMICS - 1, last_adds).rules(), ["weak-fence"]);
    assert_stopped_by(&with_sums(MOST_ATOMICS, last_adds), Limit::MOST_ATOMICS);
    assert!(with_sums(MOST_ATOMICS + 8, "").advisories().is_empty());
}
