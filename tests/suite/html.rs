//! The page's figures, and the summary that the terminal shares with it. `.ci/page` tries it in a browser.

use regex::Regex;

use crate::common::Project;

/// So many kernels that each have an error.
fn kernels(count: usize) -> String {
    let kernel = |number| {
        format!(
            "void k{number}(sycl::queue &q) {{ q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {{
  if (it.get_local_id(0) >= 40) return;
  sycl::group_barrier(it.get_group()); }}); }}\n"
        )
    };
    format!("#include <sycl/sycl.hpp>\n{}", (0..count).map(kernel).collect::<String>())
}

/// The text of each row of a section's tables.
fn rows(page: &str, section: &str) -> Vec<String> {
    let section =
        page.split(&format!("<section id=\"{section}\">")).nth(1).unwrap().split("</section>").next().unwrap();
    let (markup, row) = (Regex::new(r"(<[^>]*>|\s)+").unwrap(), Regex::new(r"<tr[^>]*>").unwrap());
    row.split(section).skip(2).map(|row| markup.replace_all(row, " ").trim().to_owned()).collect()
}

#[test]
fn progress_counts_what_is_fixed_accepted_and_new() {
    let project = Project::with(&[("a/one.cpp", &kernels(3)), ("a/two.cpp", &kernels(1)), ("b/old.cpp", &kernels(1))]);
    project.run(&["--write-baseline", "baseline.json"]);
    project.edit("a/two.cpp", "return;", "{}");
    project.edit("a/one.cpp", "group()); }); }", "group()); }); } // NOLINT(divergent-collective)");
    project.write("b/old.cpp", kernels(2));
    let page = |path| project.run(&["--format", "html", "--baseline", "baseline.json", path]).stdout;
    let expected = ["All 4 0 1 of 3 6 0 0 1 3 1", "a/ 2 0 1 of 2 4 0 0 1 2 0", "b/ 2 0 0 of 1 2 0 0 0 1 1"];
    assert_eq!(rows(&page("."), "progress"), expected);
    assert!(project.run(&["--baseline", "baseline.json"]).stdout.contains("The baseline accepts 3 errors"));
    assert_eq!(rows(&page("b"), "progress")[0], "All 2 0 0 of 1 2 0 0 0 1 1");
}

#[test]
fn causes_are_ranked_by_what_they_cost() {
    let blind = |callee: &str| {
        format!(
            "void by_{callee}(sycl::queue &q) {{ q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {{ sycl::group_barrier(it.get_group()); sum(it); }}); }}\n"
        )
    };
    let partial = format!("#include <sycl/sycl.hpp>\nvoid sum(sycl::nd_item<1>);\n{}{}", blind("one"), blind("two"));
    let project = Project::with(&[("a.cpp", &kernels(3)), ("b.cpp", &kernels(8)), ("c.cpp", &partial)]);
    let causes = rows(&project.run(&["--format", "html"]).stdout, "start");
    assert!(causes[0].starts_with("8 divergent-collective b.cpp:4 keep") && causes[1].starts_with("3 "), "{causes:?}");
    assert!(causes[3].starts_with("2 sum has no body here"), "{causes:?}");
    let expected = "Where to start:
      8  errors   divergent-collective, from b.cpp:4:3 on
      3  errors   divergent-collective, from a.cpp:4:3 on
      2  kernels  not fully checked: `sum` has no body here; lint the source";
    let human = project.run(&[]).stdout;
    assert!(human.contains(expected), "{human}");
}

#[test]
fn the_picture_marks_those_that_never_arrive() {
    let page = Project::with(&[("a.cpp", &kernels(1))]).run(&["--format", "html"]).stdout;
    assert!(page.contains(r#"<path class="marked" d="M480 0h288v12h-288z"/>"#), "{page}");
    assert!(page.contains("Work-group 0 has 64 work-items. Marked: 24 never arriving"));
}
