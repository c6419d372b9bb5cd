//! What the binary's reports for other programs say of real sources.

use crate::common::{Project, run_in};
use serde_json::Value;

const SOURCE: &str = "\u{feff}#include <sycl/sycl.hpp>\r
float f(float x) { return /* é😀 */ sycl::native::exp(x) + sycl::native::log(x); }\r
";

/// Makes `edits` in a text without its byte-order mark. Each is a range and a text, with `width` columns a character.
fn edited(text: &str, width: fn(char) -> usize, edits: Vec<([&Value; 4], &Value)>) -> String {
    let text = text.trim_start_matches('\u{feff}');
    let offset = |line: &Value, column: &Value| {
        let start: usize = text.split_inclusive('\n').take(line.as_u64().unwrap() as usize - 1).map(str::len).sum();
        let mut columns = text[start..].chars().scan(1, |next, c| Some(std::mem::replace(next, *next + width(c))));
        let characters = columns.position(|it| *column == it).unwrap();
        start + text[start..].chars().take(characters).map(char::len_utf8).sum::<usize>()
    };
    let mut edits: Vec<_> = edits.iter().map(|([a, b, c, d], new)| (offset(a, b)..offset(c, d), new)).collect();
    edits.sort_by_key(|(range, _)| range.start);
    let mut result = text.to_owned();
    for (range, new) in edits.into_iter().rev() {
        result.replace_range(range, new.as_str().unwrap());
    }
    format!("\u{feff}{result}")
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[test]
fn json_and_sarif_hold_the_edits_that_fix_makes() {
    let project = Project::with(&[("a.cpp", SOURCE)]);
    let (report, log) = (project.lint(&[]), project.run(&["--format", "sarif"]).json());
    project.run(&["--fix", "--unsafe-fixes"]);
    let fixed = project.read("a.cpp");
    assert_eq!(fixed, SOURCE.replace("native::", ""));

    let edits = report.advisories().iter().flat_map(|advisory| each(&advisory["fix"]["edits"]));
    let edits = edits.map(|it| (["line", "column", "end_line", "end_column"].map(|key| &it[key]), &it["text"]));
    assert_eq!(edited(SOURCE, |_| 1, edits.collect()), fixed);

    let results = each(&log["runs"][0]["results"]);
    let edits = results.flat_map(|result| each(&result["fixes"][0]["artifactChanges"][0]["replacements"])).map(|it| {
        let range = ["startLine", "startColumn", "endLine", "endColumn"].map(|key| &it["deletedRegion"][key]);
        (range, &it["insertedContent"]["text"])
    });
    assert_eq!(edited(SOURCE, char::len_utf16, edits.collect()), fixed);
}

#[test]
fn code_hosts_get_the_same_report_from_any_folder() {
    let project = Project::with(&[("repo/.git/HEAD", ""), ("repo/src/a.cpp", SOURCE)]);
    for (format, path) in [("github", " file=src/a.cpp,"), ("gitlab", r#""path": "src/a.cpp""#)] {
        let report = |folder, path| run_in(&project.path(folder), &["--format", format, path]);
        let run = report("repo", ".");
        assert_eq!((run.status, run.stdout.matches(path).count()), (1, 2), "{run:?}");
        assert_eq!(report("repo/src", "./a.cpp"), run);
        assert_eq!(report("", "repo"), run);
    }
}
