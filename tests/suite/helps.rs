//! Doing what an error's help says leads to right code.

use std::fs;

use crate::common::{Project, Report, lint};
use sycl_lint::advisory::Severity;
use sycl_lint::lints::RULES;

/// A faulty twin, what its help says, and the code by which the fixed twin does that. `corpus/proof` runs the twins.
const FOLLOWED: &[(&str, &str, &str)] = &[
    ("assumed-sub-group-size/leader-by-modulo", "`sg.leader()`", "sg.leader()"),
    ("assumed-sub-group-size/pinned-to-another", "reqd_sub_group_size(32)", "reqd_sub_group_size(32)"),
    ("assumed-sub-group-size/shuffle-ladder", "use `sycl::reduce_over_group`", "reduce_over_group"),
    ("atomic-address-space/global-atomic-on-local", "generic_space", "generic_space"),
    ("blocking-accessor/wait-under-accessor", "in a block of its own", "{\n    sycl::host_accessor"),
    ("device-pointer-on-host/kernel-reads-host-memory", "copy it to memory from `sycl::malloc_device`", "q.copy("),
    ("divergent-collective/return-before-barrier", "guard only the loads and stores", "if (i < n) tile[t]"),
    ("divergent-collective/reduction-in-grid-stride-loop", "the same number of iterations", "int first = 0"),
    ("divergent-collective/sub-group-reduction-in-branch", "pass a neutral value", "? value : 0"),
    ("global-race/in-place", "write to other memory than is read", "out = sycl::malloc_shared"),
    ("global-race/plain-sum", "`sycl::atomic_ref`", "atomic_ref"),
    ("invalid-nd-range/not-a-multiple", "round the global range up", "(n + block - 1) / block * block"),
    ("invalid-nd-range/missing-dimension", "which is 0 here", "get_local_range(0)"),
    ("leftover-cuda/built-in-indices", "write `item.get_", "it.get_"),
    ("missing-barrier/read-after-write", "between the store and the load", "group_barrier"),
    ("missing-barrier/refill", "end the loop's body", "group_barrier"),
    ("missing-wait/read-before-copy", "call `.wait()` on its event", "sizeof(int)).wait()"),
    ("missing-wait/out-of-order-chain", "event as a dependency", "produced, consume"),
    ("non-uniform-argument/shift-distance", "use `sycl::select_from_group", "select_from_group"),
    ("out-of-bounds/tail", "test the index against the size", "if (i < n)"),
    ("sub-group-launch-mismatch/grid-from-smallest-size", "stride over the work", "row += it.get_group_range(0)"),
    ("uninitialised-memory/lost-memset", "`queue.memset`", "q.memset"),
    ("use-after-free/read-after-free", "after its last use", ";\n  sycl::free(in, q);\n  "),
    ("weak-fence/last-group", "use an atomic with `memory_order::acq_rel`", "acq_rel"),
    ("weak-fence/local-fence-for-global-data", "write `sycl::group_barrier", "group_barrier"),
    ("wrong-context/second-context", "from one `sycl::context`", "first.get_context()"),
    ("wrong-copy/elements-for-bytes", "multiply the count by `sizeof`", "1024 * sizeof(int)"),
    ("wrong-identity/maximum-from-min", "lowest()", "lowest()"),
];

fn errors(report: &Report) -> Vec<&str> {
    let errors = report.advisories().iter().filter(|advisory| advisory["severity"] == "error");
    errors.map(|advisory| advisory["rule"].as_str().unwrap()).collect()
}

#[test]
fn each_fixed_twin_does_what_the_help_of_its_faulty_one_says() {
    let read = |name: &str| fs::read_to_string(format!("corpus/proof/{name}")).unwrap();
    for (twin, advice, code) in FOLLOWED {
        let [faulty, fixed] = ["faulty", "fixed"].map(|kind| read(&format!("twins/{twin}.{kind}.cpp")));
        let project = Project::with(&[("check.hpp", &read("check.hpp")), ("delay.hpp", &read("delay.hpp"))]);
        project.write("a/b/main.cpp", &faulty);
        let report = project.lint(&["a/b/main.cpp"]);
        let help = report.of(twin.split('/').next().unwrap())[0]["help"].as_str().unwrap();
        assert!(help.contains(advice), "{twin}: {help}");
        let is_moved = twin.starts_with("use-after-free") && fixed.find(code) > faulty.find(code);
        assert!(is_moved || fixed.matches(code).count() > faulty.matches(code).count(), "{twin} does not gain {code}");
        project.write("a/b/main.cpp", &fixed);
        assert_eq!(errors(&project.lint(&["a/b/main.cpp"])), [""; 0], "{twin}");
    }
}

#[test]
fn every_error_rule_that_needs_no_original_is_followed() {
    for rule in RULES.iter().filter(|rule| rule.severity == Severity::Error && !rule.name.ends_with("from-cuda")) {
        assert!(FOLLOWED.iter().any(|(twin, ..)| twin.split('/').next() == Some(rule.name)), "{}", rule.name);
    }
}

fn total(tail: &str) -> String {
    format!(
        "#include <sycl/sycl.hpp>
void total(sycl::queue &q, const float *in, float *out) {{
  q.submit([&](sycl::handler &h) {{
    sycl::local_accessor<float, 1> s(64, h);
    h.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> item) {{
      const int t = item.get_local_id(0);
      s[t] = in[t];
      sycl::group_barrier(item.get_group());
      {tail}
      if (t == 0) *out = s[0];
    }});
  }});
}}"
    )
}

#[test]
fn the_helps_of_a_lockstep_tail_lead_to_no_other_error() {
    let steps = |step: &str| [32, 16, 8, 4, 2, 1].map(|reach| step.replace('N', &reach.to_string())).join("\n");
    let report = lint(&total(&format!("if (t < 32) {{ {} }}", steps("s[t] += s[t + N];"))));
    let [race, width] = ["missing-barrier", "assumed-sub-group-size"].map(|it| report.only(it)["help"].to_string());
    assert!(race.contains("each step a load into a private variable") && race.contains("in a flag"), "{race}");
    assert!(width.contains("out of their branch") && !width.contains("reqd_sub_group_size"), "{width}");

    let barrier = "sycl::group_barrier(item.get_group());";
    let step = format!("if (on) v = s[t + N]; {barrier} if (on) s[t] += v; {barrier}");
    let followed = lint(&total(&format!("const bool on = t < 32; float v = 0; {}", steps(&step))));
    assert_eq!(followed.rules(), [""; 0]);
    let reduced = lint(&total(
        "const float all = sycl::reduce_over_group(item.get_group(), s[t], sycl::plus<>());
        if (t == 0) s[0] = all;",
    ));
    assert_eq!(reduced.rules(), [""; 0]);
}
