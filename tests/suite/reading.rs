//! A long report in a terminal, and the shell's completions.

use crate::common::Project;

const DIVERGENT: &str = "void run(sycl::queue &q) {
  q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> item) {
    if (item.get_local_id(0) == 0) sycl::group_barrier(item.get_group());
  });
}
";

/// One error in the first file, and hundreds of dpct uses after it.
fn crowded() -> Project {
    let rare: String = (0..20).map(|n| format!("  dpct::rare_{n}();\n")).collect();
    let uses = format!("void f() {{\n{}{rare}}}\n", "  dpct::get_in_order_queue();\n".repeat(300));
    Project::with(&[("a.cpp", DIVERGENT), ("z.cpp", &uses)])
}

#[test]
fn hundreds_of_warnings_do_not_bury_one_error() {
    let project = crowded();
    let text = project.run(&[]).stdout;
    let lines: Vec<&str> = text.lines().collect();
    assert!(lines.len() < 200, "{text}");
    assert!(
        text.contains("the same at 299 other places:\n      z.cpp:3:3\n") && text.contains("and 287 more"),
        "{text}"
    );
    assert!((0..20).all(|n| text.contains(&format!("`dpct::rare_{n}` is"))), "{text}");
    assert!(text.rfind("warning[").unwrap() < text.find("error[divergent-collective]").unwrap());
    assert!(lines[lines.len() - 6..].iter().any(|line| line.starts_with("a.cpp:3:36: error")), "{text}");
    assert_eq!(project.run(&["--format", "concise"]).stdout.lines().count(), 322);
}

#[test]
fn a_long_report_is_summed_up_by_rule_and_by_helper() {
    let project = crowded();
    project.edit("z.cpp", "queue();", "queue(); // sycl-lint: allow(leftover-dpct)");
    let text = project.run(&[]).stdout;
    let helpers =
        "By dpct helper: 319 uses of 21 helpers, in 1 of 2 files\n    299  dpct::get_in_order_queue\n      1  ";
    let rules = "By rule:\n    319  warning  leftover-dpct\n      1  error    divergent-collective\n";
    assert!(text.contains(helpers) && text.contains(rules), "{text}");
}

#[test]
fn a_short_report_is_whole_and_ends_with_its_errors() {
    let project = Project::with(&[("a.cpp", &format!("{DIVERGENT}void f() {{ dpct::one(); dpct::one(); }}"))]);
    let text = project.run(&[]).stdout;
    let heads: Vec<_> = text.lines().filter_map(|line| line.split_once("]: ")).map(|(head, _)| head).collect();
    assert_eq!(heads, ["warning[leftover-dpct", "warning[leftover-dpct", "error[divergent-collective"]);
    assert!(!text.contains("By rule") && !text.contains("folded"), "{text}");
}

#[test]
fn errors_with_evidence_are_never_folded() {
    let project = Project::with(&[]);
    (0..12).for_each(|n| project.write(&format!("{n}.cpp"), DIVERGENT));
    assert_eq!(project.run(&[]).stdout.matches("\nerror[").count() + 1, 12);
}

#[test]
fn the_hint_counts_what_each_kind_of_fix_removes() {
    let source = "#include <sycl/sycl.hpp>\n__dpct_inline__ float f(float x) { return sycl::native::exp(x); }\n";
    let project = Project::with(&[("a.cpp", source)]);
    let text = || project.run(&[]).stdout;
    assert!(text().contains("`--fix` can fix 1 of these, and with `--unsafe-fixes` 1 more.\n2 warnings"), "{}", text());
    project.run(&["--fix"]);
    assert!(text().contains("`--fix --unsafe-fixes` can fix 1 of these.\n1 warning"), "{}", text());
    project.run(&["--fix", "--unsafe-fixes"]);
    assert!(text().starts_with("No advisories"), "{}", text());
}

#[test]
fn completions_offer_flags_rules_and_targets() {
    let project = Project::with(&[]);
    for shell in ["bash", "zsh", "fish"] {
        let script = project.run(&["--completions", shell]).stdout;
        assert!(["write-baseline", "native-math", "intel-pvc"].iter().all(|word| script.contains(word)), "{shell}");
    }
    project.run(&["--completions", "dos"]).assert_failed("possible values");
}

#[cfg(unix)]
#[test]
fn bash_completes_a_rule() {
    let project = Project::with(&[]);
    let ask = "COMP_WORDS=(sycl-lint --explain nat) COMP_CWORD=2; set -- $(complete -p sycl-lint)
               \"${@: -2:1}\" sycl-lint nat --explain; echo \"${COMPREPLY[@]}\"";
    let script = project.run(&["--completions", "bash"]).stdout + ask;
    assert_eq!(std::process::Command::new("bash").args(["-c", &script]).output().unwrap().stdout, b"native-math\n");
}

#[cfg(unix)]
#[test]
fn no_path_or_source_line_becomes_a_workflow_command() {
    let project = Project::with(&[("::error::a.cpp", &"void f() { dpct::one(); } // ##[error]\n".repeat(12))]);
    for format in ["human", "concise"] {
        let text = project.run(&["--format", format]).stdout;
        assert!(text.contains("./::error::a.cpp:2:") && !text.contains("##["), "{text}");
        assert!(!text.lines().any(|line| line.trim_start().starts_with("::")), "{text}");
    }
}
