//! `sycl-lint: allow(...)`, the `NOLINT` forms, and `unused-suppression`.

use crate::common::{Project, lint, ways_to_save};

const DIVERGENT: &str = "#include <sycl/sycl.hpp>
void run(sycl::queue &q) {
  LAUNCH
  q.parallel_for(sycl::nd_range<1>(1024, 64),
                 [=](sycl::nd_item<1> item) {
    if (item.get_global_id(0) >= 1000) return; GUARD
    sycl::group_barrier(item.get_group());
  });
}
";

/// `EXP` stands for a use of native math and `ALLOW` for its suppression.
fn expanded(source: &str) -> String {
    source.replace("EXP", "sycl::native::exp(x)").replace("ALLOW", "sycl-lint: allow(native-math) a reason")
}

/// Lines marked `@` keep their advisory, lines marked `?` hold an unused suppression, and no other line has either.
#[track_caller]
fn check(source: &str) {
    let marked =
        |mark| (1..).zip(source.lines()).filter(|(_, line)| line.starts_with(mark)).map(|(at, _)| at).collect();
    let project = Project::with(&[]);
    let text = expanded(&source.replace(['@', '?'], " "));
    for saved in [text.clone().into(), ways_to_save(&text)[2].clone()] {
        project.write("main.cpp", saved);
        let report = project.lint(&[]);
        let expected: (Vec<u64>, Vec<u64>) = (marked('@'), marked('?'));
        assert_eq!((report.lines("native-math"), report.lines("unused-suppression")), expected);
    }
}

#[test]
fn a_comment_covers_its_own_line_or_the_next() {
    check(
        "
  float f(float x) {
@   x = EXP;
    x = EXP; // ALLOW
@   x = EXP;
    // ALLOW
    // and more of the reason

    x = EXP + EXP;
@   x = EXP;
    /* ALLOW */ x = EXP;
    x = EXP; /* é */ //sycl-lint:allow( native-math , )
@   return EXP;
  }",
    );
}

#[test]
fn a_wrapped_statement_stays_covered() {
    check(
        "
  float f(float x) {
    // ALLOW
    x = g(1.0f,
          EXP);
    x = g(EXP,
          1.0f); // ALLOW
?   // ALLOW
    if (x > 0) {
@     x = EXP;
    }
  #define FIRST(x) x
@   x = EXP;
  #define SECOND(x) EXP // ALLOW
    return SECOND(x);
  }",
    );
}

#[test]
fn a_comment_above_a_function_covers_it() {
    check(
        "
  // ALLOW
  template <class T>
  SYCL_EXTERNAL T f(T x, int = {}) {
    x = EXP;
    return EXP;
  }
@ float g(float x) { return EXP; }
? // ALLOW
  namespace n {
  struct S {
    /** Documented.
     *  ALLOW */
    [[nodiscard]]
    float h(float x) const
    {
      return EXP;
    }
@   float i(float x) { return EXP; }
  };
  }
  void run(sycl::queue &q, float x) {
    // ALLOW
    q.single_task([=] {
      EXP;
    });
@   EXP;
  }",
    );
}

#[test]
fn a_comment_before_all_code_covers_the_file() {
    let rest = "float f(float x) { return EXP; }\nfloat g(float x) { return EXP; }\n";
    check(&format!("// A licence.\n// ALLOW\n#include <sycl/sycl.hpp>\n{rest}"));
    check(&format!("// ALLOW\n\n{rest}"));
    check(&format!("{rest}// sycl-lint: allow-file(native-math) a reason"));
    let project = Project::with(&[("main.cpp", &expanded("// ALLOW\n#include \"a.hpp\"\n"))]);
    project.write("a.hpp", expanded(rest));
    assert_eq!(project.lint(&[]).rules(), ["native-math", "native-math", "unused-suppression"]);
}

#[test]
fn nolint_counts_only_when_it_names_our_rules() {
    check(
        "
  float f(float x) {
    x = EXP; // NOLINT(native-math)
    x = EXP; // NOLINT(misc-other, sycl-lint-native-math): a reason
    x = EXP; // NOLINT(native-*)
    x = EXP; // NOLINT(sycl-lint-*)
    x = EXP; // NOLINT(sycl-*)
    x = EXP; // NOLINT(*-math)
    x = 1; // NOLINT(*-argument*)
?   x = 1; // NOLINT(sycl-lint-native-maths)
@   x = EXP; // NOLINT
@   x = EXP; // NOLINT(*)
@   x = EXP; // NOLINT(readability-*, -native-math)
    // NOLINTNEXTLINE(native-math)
    x = EXP;
@   x = EXP;
    // NOLINTBEGIN(native-math)
    x = EXP;
    // NOLINTEND(misc-other)
    x = EXP;
    // NOLINTEND(native-math)
@   x = EXP;
?   // NOLINTEND(native-math)
?   // NOLINTNEXTLINE(native-math)

@   x = EXP;
?   // NOLINTBEGIN(native-math)
@   return EXP;
  }
? // NOLINTNEXTLINE(native-math)",
    );
}

#[test]
fn look_alikes_silence_nothing_and_mistakes_are_reported() {
    check(
        "
  float f(float x) {
@   g(\"// ALLOW\", EXP);
@   x = EXP; // sycl-lint: says that this is too rough
?   // sycl-lint: allow(leftover-dpct)
@   x = EXP;
?   // sycl-lint: allow native-math
?   // sycl-lint: ignore(native-math)
?   // sycl-lint: allow()
?   // sycl-lint: allow(native-math
@   x = EXP;
?   x = EXP; // sycl-lint: allow(native-math, leftover-cuda)
    x = 1; // sycl-lint: allow(native-math, unused-suppression)
  #if 0
    x = EXP; // ALLOW
  #endif
    return x;
  } // sycl-lint:",
    );
    let report = lint(&expanded("float f(float x) { return EXP; } // sycl-lint: allow(native-maths)"));
    assert_eq!(report.only("unused-suppression")["help"], "did you mean `native-math`?");
}

#[test]
fn a_comment_on_the_evidence_is_told_where_to_go() {
    let allow = "// sycl-lint: allow(divergent-collective) a reason";
    assert!(lint(&DIVERGENT.replace("LAUNCH", allow).replace("GUARD", "")).rules().is_empty());
    let report = lint(&DIVERGENT.replace("LAUNCH", "").replace("GUARD", allow));
    assert_eq!(report.lines("divergent-collective"), [7]);
    assert_eq!(report.only("unused-suppression")["related"][0]["line"], 7);
}

#[test]
fn allowing_one_use_of_a_cuda_name_leaves_the_others() {
    let remaining = |allowed: &[usize]| {
        let comment = |line| if allowed.contains(&line) { "// sycl-lint: allow(leftover-cuda)" } else { "" };
        let uses: String =
            (2..5).map(|n| format!("void f{n}() {{ cudaDeviceSynchronize(); }} {}\n", comment(n))).collect();
        lint(&format!("#include <sycl/sycl.hpp>\n{uses}")).places()
    };
    assert_eq!(remaining(&[2, 3]), ["main.cpp:4"]);
    assert_eq!(remaining(&[3]), ["main.cpp:2"]);
    assert!(remaining(&[2, 3, 4]).is_empty());
}

#[test]
fn a_suppression_is_not_called_unused_on_partial_knowledge() {
    let project = Project::with(&[("main.cpp", &expanded("float f(float x) { return EXP; } // ALLOW"))]);
    assert!(project.lint(&["--select", "unused-suppression"]).rules().is_empty());
    let gap = "void f(sycl::queue &q) { q.single_task([=] {\n 1 2 3 ? ; // sycl-lint: allow(missing-barrier)\n}); }";
    assert_eq!(lint(gap).rules(), ["not-analysed"]);
    project.write("fast.hpp", expanded("#define FAST(x) EXP // ALLOW\n"));
    project.write("user.cpp", "#include <sycl/sycl.hpp>\n#include \"fast.hpp\"\nfloat g(float x) { return FAST(x); }");
    project.write("main.cpp", "#include <sycl/sycl.hpp>\n#include \"fast.hpp\"\n");
    for path in [".", "main.cpp", "user.cpp", "fast.hpp"] {
        assert_eq!(project.lint(&[path]).rules(), [""; 0], "{path}");
    }
}

#[test]
fn a_suppression_holds_in_a_unit_that_is_only_linked() {
    let head = "#include <sycl/sycl.hpp>\nSYCL_EXTERNAL void step(sycl::nd_item<1> item)";
    let body = "{\n  if (item.get_local_id(0) > 3) return;\n  sycl::group_barrier(item.get_group());\n}";
    let launch = "int main() { sycl::queue().parallel_for(sycl::nd_range<1>(64, 64), [](auto item) { step(item); }); }";
    let project =
        Project::with(&[("step.cpp", &format!("{head} {body}")), ("main.cpp", &format!("{head};\n{launch}"))]);
    assert_eq!(project.lint(&["main.cpp"]).places(), ["step.cpp:4"]);
    project.edit("step.cpp", "SYCL_EXTERNAL", "// sycl-lint: allow(divergent-collective)\nSYCL_EXTERNAL");
    assert!(project.lint(&["main.cpp"]).rules().is_empty());
}

#[test]
fn a_suppressed_advisory_leaves_every_report_and_is_counted() {
    let project = Project::with(&[("main.cpp", &expanded("float f(float x) { return EXP + EXP; } // ALLOW"))]);
    for format in ["human", "concise", "json", "sarif", "html"] {
        let run = project.run(&["--format", format]);
        assert!(run.status == 0 && !run.stdout.contains("main.cpp"), "{run:?}");
    }
    assert!(project.run(&[]).stdout.ends_with("; 2 suppressed.\n"));
    assert!(!project.run(&["--ignore", "native-math"]).stdout.contains("suppressed"));
}
