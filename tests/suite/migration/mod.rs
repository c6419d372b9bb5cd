//! What `--fix` makes of dpct.

mod hazards;
mod programs;
mod uses;

use crate::common::{Project, Report};

const HEAD: &str = "#include <sycl/sycl.hpp>\n#include <dpct/dpct.hpp>\n";

/// Runs with `--fix`, and checks that a second run has nothing to do.
#[track_caller]
fn fix(project: &Project, flags: &[&str]) {
    let args = [&["--select", "leftover-dpct", "--fix"], flags].concat();
    let run = project.run(&args);
    assert!(run.status < 2, "{run:?}");
    let again = project.run(&args);
    assert!(again.stderr.contains("Fixed 0 "), "{again:?}");
}

/// The text of a one-file program after the fixes.
#[track_caller]
fn fixed(code: &str, flags: &[&str]) -> String {
    let project = Project::with(&[("main.cpp", &format!("{HEAD}{code}\nint main() {{}}\n"))]);
    fix(&project, flags);
    project.read("main.cpp")
}

/// Each case is the body of a function with these parameters, and what the body becomes.
#[track_caller]
fn assert_bodies(parameters: &str, flags: &[&str], cases: &[(&str, &str)]) {
    for (before, after) in cases {
        let text = fixed(&format!("void f({parameters}) {{ {before} }}"), flags);
        assert!(text.contains(&format!("{{ {after} }}\nint main")), "{before}\nshould become\n{after}\nin\n{text}");
    }
}

#[track_caller]
fn assert_left_alone(cases: &[&str]) {
    for code in cases {
        assert_eq!(fixed(code, &["--unsafe-fixes"]), format!("{HEAD}{code}\nint main() {{}}\n"));
    }
}

/// What the helps say of the uses that are held back.
fn reasons(report: &Report) -> String {
    let helps = report.of("leftover-dpct").into_iter().map(|advisory| advisory["help"].as_str().unwrap());
    helps.filter_map(|help| help.split_once("`--fix` leaves it, because ")).map(|(_, why)| format!("{why}\n")).collect()
}
