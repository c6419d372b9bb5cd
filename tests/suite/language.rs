//! Types, templates and overloads, against answers that a compiler confirms.

use std::path::Path;

use crate::common::run_in;

#[test]
fn every_constant_has_the_value_that_cpp_gives_it() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/language");
    let report = run_in(&folder, &["checks.cpp", "--ignore", "partly-analysed", "--format", "json"]).json();
    let verdict =
        |advisory: &serde_json::Value| (advisory["line"].as_u64().unwrap(), advisory["rule"] == "invalid-nd-range");
    let verdicts: Vec<_> = report["advisories"].as_array().unwrap().iter().map(verdict).collect();
    let lines = (1..).zip(include_str!("../language/constants.cpp").lines());
    let holding: Vec<_> = lines.filter(|(_, text)| text.starts_with("CHECK(")).map(|(line, _)| (line, true)).collect();
    assert_eq!(verdicts, holding);
}
