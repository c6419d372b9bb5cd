//! The rules about a launch's ranges, across files and launches.

use crate::common::{Project, lint};

const CLEAR: &str = "#include <sycl/sycl.hpp>
void clear(sycl::queue &q, int *cells, size_t count) {
  q.parallel_for(sycl::nd_range<1>(count, 256), [=](sycl::nd_item<1> it) {
    if (it.get_global_id(0) < count) cells[it.get_global_id(0)] = 0;
  });
}
";

const CALLER: &str = "#include <sycl/sycl.hpp>
void clear(sycl::queue &q, int *cells, size_t count);
void reset(sycl::queue &q, int *cells) { clear(q, cells, 4096); }
";

#[test]
fn a_size_that_another_file_chooses_is_not_taken_for_input() {
    assert_eq!(lint(CLEAR).lines("invalid-nd-range"), [3]);
    let both = Project::with(&[("clear.cpp", CLEAR), ("reset.cpp", CALLER)]).lint(&[]);
    assert!(both.of("invalid-nd-range").is_empty());
}

#[test]
fn launches_that_rest_on_one_constant_share_an_advisory() {
    let report = lint(
        "#include <sycl/sycl.hpp>
         constexpr size_t threads = 1024;
         void both(sycl::queue &q, int *a, int *b) {
           q.parallel_for(sycl::nd_range<1>(threads, threads), [=](sycl::nd_item<1> it) { a[it.get_local_id(0)] = 0; });
           q.parallel_for(sycl::nd_range<1>(threads, threads), [=](sycl::nd_item<1> it) { b[it.get_local_id(0)] = 0; });
         }",
    );
    let related = report.only("oversized-work-group")["related"].as_array().expect("a list");
    assert!(related.iter().any(|place| place["line"] == 5));
}
