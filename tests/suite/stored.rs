//! Files that the first release wrote or read. Users commit them, so every later release must open them.

use crate::common::{Project, ways_to_save};
use serde_json::Value;

const PORT: &str = include_str!("../stored/port.cpp");
const BASELINE: &str = include_str!("../stored/baseline-1.json");
const CONFIGURATION: &str = include_str!("../stored/configuration-1.toml");
const RECORD: &str = include_str!("../stored/record-1.json");
/// A later rule may find more in the port.
const RULES: &str =
    "native-math,leftover-dpct,leftover-cuda,divergent-collective,unresolved-dpct-comment,assumed-sub-group-size";

#[test]
fn a_baseline_opens_however_it_was_saved() {
    let project = Project::with(&[("src/port.cpp", PORT)]);
    let remaining = || project.lint(&["--select", RULES, "--baseline", "baseline.json"]).places();
    for saved in ways_to_save(BASELINE) {
        project.write("baseline.json", saved);
        assert_eq!(remaining(), [""; 0]);
    }
    project.edit("src/port.cpp", "    float slow", "    t = sycl::native::exp(t);\n    float slow");
    assert_eq!(remaining(), ["src/port.cpp:7"]);
}

#[test]
fn a_configuration_keeps_its_meaning() {
    let native = "float f(float x) { return sycl::native::exp(x); }\n";
    let guarded = "#include <sycl/sycl.hpp>\n#include <exp.hpp>\n#if defined(FAST) && LEVEL == 2 && !defined(SLOW)\n\
                   float f(float x) { dpct::get_current_device(); return sycl::EXP(x); }\n#endif\n";
    let project = Project::with(&[
        ("sycl-lint.toml", CONFIGURATION),
        ("baseline.json", BASELINE),
        ("src/port.cpp", PORT),
        ("src/new.cpp", guarded),
        ("fast/exp.hpp", "#define EXP native::exp\n"),
        ("precise/exp.hpp", "#define EXP exp\n"),
        ("third_party/a.cpp", native),
        ("tests/b.cpp", native),
    ]);
    let report = project.lint(&[]);
    assert_eq!(report.places(), ["src/new.cpp:4"]);
    assert_eq!(report.only("native-math")["severity"], "note");
    assert_eq!(project.run(&["--fail-on", "note"]).status, 1);
}

/// Whether `new` has every field of `old`, with a value of the same type. Any may be `null`, as `fix` is.
fn has_fields_of(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| has_fields_of(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => old.iter().all(|old| new.iter().any(|new| has_fields_of(new, old))),
        (Value::Null, _) | (_, Value::Null) => true,
        _ => std::mem::discriminant(new) == std::mem::discriminant(old),
    }
}

#[test]
fn a_record_keeps_its_fields_and_its_hash_and_can_be_filled_again() {
    let project = Project::with(&[("src/port.cpp", PORT), ("record.json", RECORD)]);
    let old: Value = serde_json::from_str(RECORD).unwrap();
    let new = project.run(&["--select", RULES, "--format", "evaluation"]).json();
    assert!(has_fields_of(&new, &old), "{new:#}");
    assert_eq!([&new["source_hash"], &new["helpers"]], [&old["source_hash"], &old["helpers"]]);
    assert_eq!(project.run(&["--select", RULES, "--record", "record.json"]).status, 1);
    assert_eq!(project.read("record.json"), format!("{new:#}\n"));
}
