//! No input crashes or hangs a run, or hides the faults of the file beside it.

#![cfg(target_os = "linux")]

mod inputs;

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::common::{Project, Report};
use inputs::{INPUTS, PAIRS, Pair, capped, kernel};
use rayon::prelude::*;

/// Past every limit, and quick in a build without optimisation. The benchmark takes ten times as much.
const SIZE: usize = 20_000;
/// Catches a hang, in a build without optimisation on a busy machine.
const SECONDS: u32 = 180;

/// The reasons of the gaps, once the fault in another file has been seen to be reported.
fn gaps(project: &Project) -> Result<Vec<String>, String> {
    project.write("other.cpp", kernel("", "if (a > 3) return"));
    let mut command = capped(Path::new(env!("CARGO_BIN_EXE_sycl-lint")), SECONDS);
    let output = command.args(["--format", "json"]).current_dir(project.path("")).output().unwrap();
    if output.status.code() != Some(1) {
        return Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr)));
    }
    let report = Report(serde_json::from_slice(&output.stdout).unwrap());
    if !report.of("divergent-collective").iter().any(|advisory| advisory["path"] == "other.cpp") {
        return Err("the other file was not reported".to_owned());
    }
    let mut command = capped(Path::new(env!("CARGO_BIN_EXE_sycl-lint")), SECONDS);
    let page = command.args(["--format", "html"]).current_dir(project.path("")).output().unwrap();
    if String::from_utf8_lossy(&page.stdout).matches("<noscript data-").count() != report.advisories().len() {
        return Err(format!("the page lacks advisories: {}: {}", page.status, String::from_utf8_lossy(&page.stderr)));
    }
    Ok(report.coverage()["gaps"].as_array().unwrap().iter().map(|gap| gap["reason"].to_string()).collect())
}

#[test]
fn each_hostile_source_is_analysed_or_refused_with_its_cause() {
    let failure = |(name, reason, source): &inputs::Input| {
        let project = Project::with(&[]);
        project.write("main.cpp", source(SIZE));
        match (gaps(&project), reason) {
            (Err(failure), _) => Some(format!("{name}: {failure}")),
            (Ok(gaps), Some(reason)) if !gaps.iter().any(|gap| gap.contains(reason)) => {
                Some(format!("{name}: expected a gap for {reason:?}, found {:?}", gaps.first()))
            }
            _ => None,
        }
    };
    let failures: Vec<_> = INPUTS.par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn a_program_that_cannot_be_run_is_not_said_to_differ() {
    PAIRS.par_iter().for_each(|(name, pair)| {
        let project = Project::with(&[]);
        pair.write(&project.path("")).unwrap();
        let mut command = capped(Path::new(env!("CARGO_BIN_EXE_sycl-lint")), SECONDS);
        let output =
            command.args(["--format", "json"]).args(Pair::ARGS).current_dir(project.path("")).output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | 1)), "{name}: {output:?}");
        let report = Report(serde_json::from_slice(&output.stdout).unwrap());
        assert!(report.of("differs-from-cuda").is_empty(), "{name}");
        assert!(report.0["kernels"][0]["comparison"].is_object(), "{name}");
    });
}

#[test]
fn pipes_devices_and_loops_of_links_are_not_read() {
    let project = Project::with(&[]);
    let includes = ["pipe.h", "loop/a.h", "here/here/missing.h", "device.h"].map(|it| format!("#include \"{it}\"\n"));
    project.write("main.cpp", kernel(includes.concat(), ""));
    assert!(Command::new("mkfifo").args(["pipe.h", "pipe.cpp"].map(|it| project.path(it))).status().unwrap().success());
    for (link, target) in [("loop", "loop"), ("here", "."), ("device.h", "/dev/zero"), ("device.cpp", "/dev/zero")] {
        symlink(target, project.path(link)).unwrap();
    }
    assert_eq!(gaps(&project), Ok(Vec::new()));
    for name in ["pipe.cpp", "device.cpp", "loop"] {
        project.run(&[name]).assert_failed("cannot read");
    }
}
