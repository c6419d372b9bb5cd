//! `--fix`, `--unsafe-fixes` and `--diff`: what is written, and what is never lost.

use std::fs;
use std::sync::Arc;

use crate::common::Project;
use sycl_lint::advisory::{Edit, Fix};
use sycl_lint::driver::{self, Options, Outcome};
use sycl_lint::fix;
use sycl_lint::source::Span;

const BEFORE: &str = "\
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>
// café
int main() {
\tsycl::queue q;
\tvoid *p = dpct::dpct_malloc(64, q);
\tdpct::dpct_free(p, q);
}
";

const AFTER: &str = "\
#include <sycl/sycl.hpp>
// café
int main() {
\tsycl::queue q;
\tvoid *p = sycl::malloc_device(64, q);
\tq.wait_and_throw();
\tsycl::free(p, q);
}
";

const CHECKED: &str = "\
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>
void finish(sycl::queue &q) {
  DPCT_CHECK_ERROR(q.wait());
}
";

fn project() -> Project {
    Project::with(&[("main.cpp", BEFORE)])
}

fn bytes(project: &Project, name: &str) -> Vec<u8> {
    fs::read(project.path(name)).unwrap()
}

#[test]
fn fixes_until_nothing_is_left_and_a_second_run_changes_nothing() {
    let project = project();
    let run = project.run(&["--fix"]);
    assert_eq!((run.status, project.read("main.cpp").as_str()), (0, AFTER), "{run:?}");
    assert!(run.stderr.contains("Fixed 3 advisories in 1 file."), "{run:?}");
    let again = project.run(&["--fix", "--unsafe-fixes"]);
    assert!(again.stderr.contains("Fixed 0 advisories in 0 files."), "{again:?}");
    assert_eq!(project.read("main.cpp"), AFTER);
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 1, "no temporary file is left");
}

#[test]
fn the_report_is_of_the_fixed_text() {
    let project = Project::with(&[("main.cpp", &BEFORE.replace("}\n", "\tdpct::list_devices();\n}\n"))]);
    project.write("main.cpp", project.read("main.cpp").replace("\tdpct::dpct_free(p, q);\n", ""));
    let report = project.lint(&["--fix"]);
    assert_eq!(report, project.lint(&[]));
    assert_eq!(report.lines("leftover-dpct"), [2, 7]);
}

#[test]
fn unsafe_fixes_wait_to_be_asked_for_and_say_what_to_check() {
    let project = Project::with(&[("main.cpp", CHECKED)]);
    let safe = project.run(&["--fix"]);
    assert_eq!((safe.status, project.read("main.cpp").as_str()), (1, CHECKED));
    assert!(safe.stderr.contains("--unsafe-fixes has edits for 1 more"), "{safe:?}");
    assert!(project.run(&["--unsafe-fixes"]).stderr.contains("does nothing without"));
    let run = project.run(&["--fix", "--unsafe-fixes"]);
    assert!(project.read("main.cpp").contains("\n  q.wait();\n"));
    // The include above it has gone since.
    assert!(run.stderr.contains("a failure is now an exception") && run.stderr.contains("  main.cpp:3\n"), "{run:?}");
}

#[test]
fn diff_writes_nothing() {
    let project = project();
    for flags in [&["--diff"][..], &["--diff", "--fix"]] {
        let run = project.run(flags);
        assert!(run.stdout.starts_with("--- a/main.cpp\n+++ b/main.cpp\n@@ -1,8 +1,8 @@\n"), "{run:?}");
        let side = |other: char| {
            let lines = run.stdout.lines().skip(3).filter(|line| !line.starts_with(other));
            lines.map(|line| format!("{}\n", &line[1..])).collect::<String>()
        };
        assert_eq!((side('+').as_str(), side('-').as_str(), run.status), (BEFORE, AFTER, 1));
        assert_eq!(project.read("main.cpp"), BEFORE);
    }
}

#[test]
fn every_other_byte_is_kept() {
    let latin1 = |text: &str| text.chars().map(|c| c as u8).collect::<Vec<u8>>();
    let utf16 = |text: &str, to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>()
    };
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let savings: [Save; 6] = [
        &|text| text.replace('\n', "\r\n").into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.trim_end().into(),
        &latin1,
        &|text| utf16(text, u16::to_le_bytes),
        &|text| utf16(text, u16::to_be_bytes),
    ];
    for save in savings {
        let project = project();
        project.write("main.cpp", save(BEFORE));
        let run = project.run(&["--fix"]);
        assert_eq!(bytes(&project, "main.cpp"), save(AFTER), "{run:?}");
    }
    let project = project();
    project.write("main.cpp", latin1(BEFORE));
    let diff = crate::common::command(&project.path(""), &["--diff"]).output().unwrap().stdout;
    assert!(diff.windows(5).any(|bytes| bytes == b"caf\xe9\n"));
}

#[test]
fn bytes_that_an_edit_would_garble_are_left_with_a_message() {
    let source = b"#include <dpct/dpct.hpp>\nvoid f() { dpct::dim3 a(1, /* \xe9 */ 2); }\n";
    let project = project();
    project.write("main.cpp", source);
    let run = project.run(&["--fix"]);
    assert!(run.stderr.contains("main.cpp:2: not fixed, because it would rewrite bytes that are not UTF-8"), "{run:?}");
    assert_eq!(bytes(&project, "main.cpp"), source);
}

#[test]
fn a_suppressed_use_stays_and_so_does_what_must_change_with_it() {
    let source = "#include <dpct/dpct.hpp>\nint main() {\n  dpct::get_in_order_queue().wait();\n  \
        dpct::get_in_order_queue().wait(); // sycl-lint: allow(leftover-dpct)\n  \
        dpct::queue_ptr a; // sycl-lint: allow(leftover-dpct)\n  dpct::queue_ptr b;\n}\n";
    let project = Project::with(&[("main.cpp", source)]);
    let run = project.run(&["--fix", "--unsafe-fixes"]);
    assert_eq!(project.read("main.cpp"), source.replace("dpct::queue_ptr b", "sycl::queue *b"));
    assert!(run.stderr.contains("main.cpp:3: not fixed, because it must change together with suppressed"), "{run:?}");
}

#[test]
fn a_header_outside_the_named_paths_is_left_and_so_is_its_program() {
    let header = "#include <dpct/dpct.hpp>\ninline void finish() { dpct::get_in_order_queue().wait(); }\n";
    let main = "#include \"util.h\"\nint main() { dpct::get_in_order_queue().wait(); }\n";
    let project = Project::with(&[("util.h", header), ("main.cpp", main)]);
    let run = project.run(&["--fix", "--unsafe-fixes", "main.cpp"]);
    assert!(run.stderr.contains("util.h is left alone") && run.stderr.contains("outside the named paths"), "{run:?}");
    assert_eq!((project.read("util.h").as_str(), project.read("main.cpp").as_str()), (header, main));
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    use super::*;

    #[test]
    fn the_file_is_replaced_whole_and_keeps_its_mode() {
        let project = project();
        fs::set_permissions(project.path("main.cpp"), fs::Permissions::from_mode(0o751)).unwrap();
        let reader = fs::File::open(project.path("main.cpp")).unwrap();
        project.run(&["--fix"]);
        assert_eq!(project.read("main.cpp"), AFTER);
        assert_eq!(fs::metadata(project.path("main.cpp")).unwrap().mode() & 0o777, 0o751);
        assert_eq!(std::io::read_to_string(reader).unwrap(), BEFORE, "the old file was never half written");
    }

    #[test]
    fn a_named_symbolic_link_stays_one() {
        let project = Project::with(&[("real/main.cpp", BEFORE)]);
        symlink("real/main.cpp", project.path("link.cpp")).unwrap();
        project.run(&["--fix", "link.cpp"]);
        assert!(project.path("link.cpp").is_symlink());
        assert_eq!(project.read("real/main.cpp"), AFTER);
    }

    #[test]
    fn a_link_out_of_the_named_folder_is_not_written_through() {
        let header = "#include <dpct/dpct.hpp>\nextern dpct::queue_ptr stream;\n";
        let project = Project::with(&[("outside/util.h", header), ("app/main.cpp", "#include \"util.h\"\n")]);
        symlink("../outside/util.h", project.path("app/util.h")).unwrap();
        project.run(&["--fix", "--unsafe-fixes", "app"]);
        assert_eq!(project.read("outside/util.h"), header);
    }

    #[test]
    fn read_only_and_hard_linked_files_are_left_with_a_message() {
        let project = Project::with(&[("a/main.cpp", BEFORE), ("b/main.cpp", BEFORE), ("c/main.cpp", BEFORE)]);
        fs::set_permissions(project.path("a/main.cpp"), fs::Permissions::from_mode(0o444)).unwrap();
        fs::hard_link(project.path("b/main.cpp"), project.path("b/main.txt")).unwrap();
        let run = project.run(&["--fix"]);
        assert!(run.stderr.contains("a/main.cpp is left alone: it is read-only"), "{run:?}");
        assert!(run.stderr.contains("b/main.cpp is left alone: it has other hard links"), "{run:?}");
        assert_eq!(["a", "b", "c"].map(|it| project.read(&format!("{it}/main.cpp"))), [BEFORE, BEFORE, AFTER]);
        assert_eq!(run.status, 1);
    }
}

/// A run cannot be paused from outside, and the rules offer no harmful fix, so these call the library.
fn settle(project: &Project, tamper: impl Fn(&mut Outcome) + Sync) -> fix::Settled {
    let options = Options { paths: vec![project.path("")], wants_fixes: true, ..Options::default() };
    let pool = driver::pool(1).unwrap();
    let lint = |options: &Options| {
        let mut outcome = pool.install(|| driver::run(options))?;
        tamper(&mut outcome);
        Ok(outcome)
    };
    fix::settle(&lint(&options).unwrap(), &options, &lint, false).unwrap()
}

#[test]
fn a_file_that_changed_meanwhile_is_kept_with_those_tied_to_it() {
    let other = "#include <dpct/dpct.hpp>\nvoid finish() { dpct::get_in_order_queue().wait(); }\n";
    let main = "#include <dpct/dpct.hpp>\nint main() { dpct::get_in_order_queue().wait(); }\n";
    let project = Project::with(&[("a/main.cpp", main), ("a/other.cpp", other), ("b/main.cpp", BEFORE)]);
    let mut drafts = settle(&project, |_| {}).drafts;
    project.write("a/other.cpp", "// saved by an editor\n");
    let failures = drafts.save();
    assert!(matches!(&failures[..], [only] if only.contains("other.cpp: it has changed since it was read")));
    let texts = ["a/main.cpp", "a/other.cpp", "b/main.cpp"].map(|name| project.read(name));
    assert_eq!(texts, [main, "// saved by an editor\n", AFTER]);
    assert_eq!(fs::read_dir(project.path("a")).unwrap().count(), 2);
}

#[test]
fn a_fix_that_adds_an_error_or_a_gap_is_not_made_and_the_others_are() {
    let source = "#include <dpct/dpct.hpp>\nvoid f(sycl::queue &q, float *p) {\n  dpct::event_ptr done;\n  \
        q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> item) {\n    p[0] = DPCT_PI_F;\n    \
        sycl::group_barrier(item.get_group());\n  });\n}\n";
    let harms = [("0; if (item.get_local_id(0) < 3) return", "divergent-collective"), ("+ * /", "a coverage gap")];
    for (text, harm) in harms {
        let project = Project::with(&[("main.cpp", source)]);
        let mut settled = settle(&project, |outcome| {
            for advisory in &mut outcome.advisories {
                let span: Span = advisory.primary.span;
                if outcome.sources.text(span) == "DPCT_PI_F" {
                    let edits = vec![Edit { span, text: text.to_owned() }];
                    advisory.fix = Some(Arc::new(Fix {
                        title: String::new(),
                        review: None,
                        note: None,
                        scope: Vec::new(),
                        edits,
                    }));
                }
            }
        });
        assert!(
            settled.refusals.iter().any(|it| it.contains("main.cpp:5") && it.contains(harm)),
            "{:?}",
            settled.refusals
        );
        assert!(settled.drafts.save().is_empty());
        assert_eq!(project.read("main.cpp"), source.replace("dpct::event_ptr done", "sycl::event *done"));
    }
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_no_temporary_file_and_no_program_half_fixed() {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Stdio;

    const FILES: usize = 200;
    let source = |name: String| format!("#include <dpct/dpct.hpp>\nint {name}() {{ dpct::get_default_queue(); }}\n");
    // The files may all be written before the signal lands.
    let was_interrupted = (0..10).any(|_| {
        let project = Project::with(&[("0.cpp", &source("main".to_owned()))]);
        (1..FILES).for_each(|number| project.write(&format!("{number}.cpp"), source(format!("f{number}"))));
        let entries = || std::fs::read_dir(project.path("")).unwrap().count();
        let mut command = crate::common::command(&project.path(""), &["--fix"]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            if entries() > FILES {
                // SAFETY: the child has not been reaped, so the id is still its own.
                unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
                break;
            }
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
        let status = child.wait().unwrap();
        assert_eq!(entries(), FILES);
        assert!((0..FILES).all(|number| project.read(&format!("{number}.cpp")).contains("shared_queue")));
        status.signal() == Some(libc::SIGINT)
    });
    assert!(was_interrupted);
}
