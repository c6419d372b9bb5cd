//! The README shows real output.

use std::path::Path;

#[test]
fn the_excerpt_is_what_the_demo_prints() {
    let excerpt = include_str!("../../README.md").split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let run = crate::common::run_in(Path::new(env!("CARGO_MANIFEST_DIR")), &["corpus/migrated"]);
    let printed: String = run.stdout.lines().map(|line| format!("{}\n", line.trim_end())).collect();
    assert_eq!(excerpt.split("\n\n").count(), 2);
    for part in excerpt.split("\n\n") {
        assert!(printed.contains(part), "the demo no longer prints:\n{part}");
    }
}
