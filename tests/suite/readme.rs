//! The README shows real output, and the walkthrough works.

use std::path::Path;

use crate::common::Project;

#[test]
fn the_excerpt_is_what_the_demo_prints() {
    let excerpt = include_str!("../../README.md").split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let run = crate::common::run_in(
        Path::new(env!("CARGO_MANIFEST_DIR")),
        &["--cuda-source", "corpus/cuda", "corpus/migrated"],
    );
    let printed: String = run.stdout.lines().map(|line| format!("{}\n", line.trim_end())).collect();
    assert_eq!(excerpt.split("\n\n").count(), 2);
    for part in excerpt.split("\n\n") {
        assert!(printed.contains(part), "the demo no longer prints:\n{part}");
    }
}

#[test]
fn the_walkthrough_ends_with_a_green_hook() {
    let project = Project::with(&[("sycl-lint.toml", "")]);
    for file in std::fs::read_dir("corpus/migrated").unwrap().map(Result::unwrap) {
        project.write(&format!("migrated/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
    }
    let mut statuses = Vec::new();
    for block in include_str!("../../docs/walkthrough.md").split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("toml", keys) => project.write("sycl-lint.toml", project.read("sycl-lint.toml") + keys),
            ("diff", lines) => {
                let (old, new) = lines[1..].trim_end().split_once("\n+").unwrap();
                project.edit("migrated/kernels.dp.hpp", old, new);
            }
            (_, commands) => {
                let run = |command: &str| project.run(&command.split(' ').skip(1).collect::<Vec<_>>()).status;
                statuses.extend(commands.lines().map(run));
            }
        }
    }
    assert!(matches!(statuses[..], [1, .., 0]) && !statuses.contains(&2), "{statuses:?}");
    assert!(!project.read("sycl-lint-baseline.json").contains("non-uniform-argument"));
}
