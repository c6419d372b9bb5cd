//! A witness is a run in which its fault shows.

use serde_json::{Value, json};

use crate::common::{Project, lint};

/// Their errors may be the host's own.
const HOST_RULES: [&str; 9] = [
    "blocking-accessor",
    "device-pointer-on-host",
    "leftover-cuda",
    "missing-wait",
    "uninitialised-memory",
    "use-after-free",
    "wrong-context",
    "wrong-copy",
    "wrong-identity",
];

fn numbers(list: &Value) -> Vec<i64> {
    list.as_array().into_iter().flatten().map(Value::as_i64).collect::<Option<_>>().unwrap_or_default()
}

/// What is wrong with an error's witness. The fixtures put each of theirs to this.
pub fn flaw(error: &Value) -> Option<&'static str> {
    let (witness, rule) = (&error["witness"], error["rule"].as_str()?);
    let [global, local, group] = ["global", "local", "group"].map(|field| numbers(&witness[field]));
    let is_within = |id: &[i64], range: &[i64]| id.iter().zip(range).all(|(id, extent)| (0..*extent).contains(id));
    let groups: Vec<i64> = global.iter().zip(&local).map(|(all, each)| (all - 1) / each.max(&1) + 1).collect();
    let range = if witness["local"].is_null() { &global } else { &local };
    match witness["work_items"].as_array() {
        None => (!HOST_RULES.contains(&rule)).then_some("it has no witness"),
        Some(_) if error["kernel"].is_null() && !global.is_empty() => Some("it has no kernel"),
        Some(_) if global.iter().chain(&local).any(|&extent| extent < 1) => Some("a range is empty"),
        Some(_) if !is_within(&group, &groups) => Some("its work-group is outside the range"),
        Some(items) => {
            (!items.iter().all(|id| is_within(&numbers(id), range))).then_some("a work-item is outside its range")
        }
    }
}

fn launch(range: &str, body: &str) -> String {
    format!(
        "#include <sycl/sycl.hpp>
struct Step;
void run(sycl::queue &q, int n) {{
  float *data = sycl::malloc_device<float>(n, q);
  q.fill(data, 1.f, n).wait();
  q.submit([&](sycl::handler &h) {{
    sycl::local_accessor<float, 1> tile(64, h);
    h.parallel_for<Step>({range}, [=](auto it) {{ {body} }});
  }}).wait();
}}
"
    )
}

const PADDED: &str = "sycl::nd_range<1>((n + 63) / 64 * 64, 64)";

/// The input `n`, and the global ids of the work-items.
fn replayed(witness: &Value) -> (i64, Vec<i64>) {
    let n = witness["inputs"][0]["value"].as_i64().unwrap();
    assert_eq!(witness["inputs"], json!([{ "name": "n", "value": n, "path": "main.cpp", "line": 3 }]));
    assert_eq!((&witness["global"], &witness["local"]), (&json!([(n + 63) / 64 * 64]), &json!([64])));
    let start = numbers(&witness["group"])[0] * 64;
    (n, witness["work_items"].as_array().unwrap().iter().map(|id| start + numbers(id)[0]).collect())
}

#[test]
fn one_work_item_arrives_at_a_divergent_barrier_and_the_other_does_not() {
    let report = lint(&launch(PADDED, "if (it.get_global_id(0) >= n) return; sycl::group_barrier(it.get_group());"));
    let error = report.only("divergent-collective");
    let (n, ids) = replayed(&error["witness"]);
    assert!(ids[0] < n && ids[1] == n, "{error:#}");
    assert_eq!(error["kernel"], "Step");
    assert_eq!(error["label"], format!("only {} of 64 work-items get here, in at least one work-group", n % 64));
}

#[test]
fn a_fault_of_every_work_group_still_has_a_whole_launch() {
    let report = lint(&launch(PADDED, "if (it.get_local_id(0) < 9) sycl::group_barrier(it.get_group());"));
    assert_eq!(replayed(&report.only("divergent-collective")["witness"]).1, [0, 9]);
}

#[test]
fn the_work_item_of_an_overrun_is_past_the_end() {
    let report = lint(&launch(PADDED, "data[it.get_global_id(0)] = 0;"));
    let (n, ids) = replayed(&report.only("out-of-bounds")["witness"]);
    assert_eq!(ids, [n]);
}

#[test]
fn ids_have_the_dimensions_of_the_launch() {
    let body = "int y = it.get_local_id(0), x = it.get_local_id(1); tile[y * 8 + x] = x;
                data[it.get_global_linear_id() % n] = tile[x * 8 + y];";
    let report = lint(&launch("sycl::nd_range<2>({8, 8}, {8, 8})", body));
    let witness = &report.only("missing-barrier")["witness"];
    let [writer, reader] = [0, 1].map(|at| numbers(&witness["work_items"][at]));
    assert!(writer != reader && writer == [reader[1], reader[0]], "{witness}");
    assert_eq!((&witness["local"], &witness["group"]), (&json!([8, 8]), &json!([0, 0])));
}

#[test]
fn a_race_between_work_groups_names_both() {
    let report = lint(&launch("sycl::nd_range<1>(128, 64)", "if (it.get_local_id(0) == 5) data[0] += 1;"));
    let witness = &report.only("global-race")["witness"];
    assert_eq!([&witness["group"], &witness["other_group"]], [&json!([0]), &json!([1])]);
    assert_eq!(witness["work_items"], json!([[5], [5]]));
}

#[test]
fn a_shuffle_shows_at_a_size_that_it_overreaches() {
    let body =
        "data[it.get_global_id(0) % n] = sycl::permute_group_by_xor(it.get_sub_group(), 1.f * it.get_local_id(0), 16);";
    let project = Project::with(&[("main.cpp", &launch("sycl::nd_range<1>(64, 64)", body))]);
    assert_eq!(
        project.lint(&["--target", "intel-pvc"]).only("assumed-sub-group-size")["witness"]["sub_group_size"],
        16
    );
    let [human, dump] =
        [&[][..], &["--dump", "witness"]].map(|args| project.run(&[args, &["--target", "intel-pvc"]].concat()).stdout);
    assert!(human.lines().any(|line| line.contains("= shows with ") && line.ends_with("sub-groups of 16")), "{human}");
    assert!(dump.contains("main.cpp:8 assumed-sub-group-size in Step\n") && dump.contains("  local [64]\n"), "{dump}");
}

#[test]
fn an_invalid_launch_has_the_range_that_throws() {
    let report =
        lint(&launch("sycl::nd_range<1>(n, 64)", "if (it.get_global_id(0) < n) data[it.get_global_id(0)] = 0;"));
    let witness = &report.only("invalid-nd-range")["witness"];
    assert_eq!(witness["global"][0], witness["inputs"][0]["value"]);
    assert_ne!(numbers(&witness["global"])[0] % 64, 0);
}
