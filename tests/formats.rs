//! Each format on advisories made by hand, so that a change in a rule's wording changes nothing here.

use serde_json::{Value, json};
use sycl_lint::advisory::{Advisory, Label, Severity};
use sycl_lint::analysis::coverage::{Gap, SiteKind};
use sycl_lint::check::Outcome;
use sycl_lint::lints::Rule;
use sycl_lint::report::{Format, Record, Report};
use sycl_lint::source::{FileId, SourceFile, Span};

static RULE: Rule = Rule {
    name: "some-rule",
    severity: Severity::Error,
    summary: "A summary",
    page: "# some-rule\n\n## What it does\n\nReports\nthings.\n\nMore.\n",
    check: |_| Vec::new(),
};

const KERNEL: &str = "void scan(sycl::nd_item<1> it, int n) {
\tint i = it.get_global_id(0);
\t// Past the end.
\tif (i >= n ||
\t    i < 0) return;
\tone();
\ttwo();
\t/* é😀 */ SYNC();
}
";

fn add_file(outcome: &mut Outcome, name: &str, text: &str) -> FileId {
    let path = std::env::current_dir().unwrap().join(name);
    let id = outcome.sources.add(SourceFile::new(Some(path), name.to_owned(), text.to_owned()));
    outcome.files.push(id);
    id
}

fn label(outcome: &Outcome, file: FileId, code: &str, message: &str) -> Label {
    let start = outcome.sources.file(file).text.find(code).unwrap() as u32;
    Label { span: Span { file, start, end: start + code.len() as u32 }, message: message.to_owned() }
}

fn advise(outcome: &mut Outcome, message: &str, primary: Label, related: Vec<Label>) {
    let (message, help) = (message.to_owned(), "write `if (a[i]) { ... }`".to_owned());
    outcome.advisories.push(Advisory {
        rule: RULE.name,
        severity: RULE.severity,
        message,
        help,
        primary,
        related,
        fix: None,
    });
}

/// One error with evidence in two files, an analysed collective and a gap.
fn story() -> Outcome {
    let mut outcome = Outcome::default();
    let main = add_file(&mut outcome, "scan 100%.cpp", KERNEL);
    let header = add_file(&mut outcome, "sync.hpp", "#define SYNC() it.barrier()\nq.single_task(?);");
    let primary = label(&outcome, main, "SYNC()", "and never reach this");
    let related = vec![
        label(&outcome, main, "it.get_global_id(0)", "this varies"),
        label(&outcome, main, "i >= n ||\n\t    i < 0", "so some return here"),
        label(&outcome, header, "it.barrier()", "written in this macro"),
    ];
    outcome.census.analysed(SiteKind::Collective, related[2].span);
    let launch = label(&outcome, header, "single_task", "").span;
    outcome.census.gap(SiteKind::Kernel, launch, Gap { reason: "it does not parse".to_owned(), cause: None });
    advise(&mut outcome, "only part of the group reaches this barrier", primary, related);
    outcome
}

/// One advisory on `code` in a file of its own.
fn about(name: &str, text: &str, code: &str) -> Outcome {
    let mut outcome = Outcome::default();
    let file = add_file(&mut outcome, name, text);
    let primary = label(&outcome, file, code, code);
    advise(&mut outcome, code, primary, Vec::new());
    outcome
}

fn render(outcome: &Outcome, format: Format) -> String {
    Report::new(outcome, &[&RULE]).render(format, false).unwrap()
}

fn parsed(outcome: &Outcome, format: Format) -> Value {
    serde_json::from_str(&render(outcome, format)).unwrap()
}

fn recorded(record: &str, outcome: &Outcome) -> String {
    Record::parse(record.to_owned()).unwrap().with_advisories(&Report::new(outcome, &[&RULE]))
}

#[test]
fn human() {
    insta::assert_snapshot!(render(&story(), Format::Human));
}

#[test]
fn concise() {
    insta::assert_snapshot!(render(&story(), Format::Concise));
}

#[test]
fn json() {
    insta::assert_snapshot!(render(&story(), Format::Json));
}

#[test]
fn sarif() {
    let mut log = parsed(&story(), Format::Sarif);
    for key in ["version", "semanticVersion"] {
        let version = log["runs"][0]["tool"]["driver"][key].take();
        assert_eq!(version, env!("CARGO_PKG_VERSION"));
    }
    insta::assert_snapshot!(format!("{log:#}"));
}

#[test]
fn columns_are_characters_but_utf16_units_in_sarif() {
    assert_eq!(parsed(&story(), Format::Json)["advisories"][0]["column"], 11);
    let log = parsed(&story(), Format::Sarif);
    assert_eq!(log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"]["startColumn"], 12);
}

#[test]
fn text_cannot_forge_a_sarif_link_or_placeholder() {
    let code = r"f[0](1){0}\[";
    let log = parsed(&about("a.cpp", code, code), Format::Sarif);
    let message = log["runs"][0]["results"][0]["message"]["text"].as_str().unwrap();
    assert_eq!(message.lines().next().unwrap(), r"f\[0\](1){{0}}\\\[");
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let code = "x\u{1b}[2J\u{9b}\u{7}\u{7f}\r\u{202e}y";
    let name = "a\u{1b}]0;\n.cpp";
    let outcome = about(name, &format!("/*\u{1b}*/ {code} //\u{8}\n"), code);
    for format in [Format::Human, Format::Concise, Format::Json, Format::Sarif, Format::Evaluation] {
        let text = render(&outcome, format);
        assert!(!text.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{text:?}");
    }
    assert!(render(&outcome, Format::Human).contains(r"a\u{1b}]0;\n.cpp:1:7"));
    let advisory = &parsed(&outcome, Format::Json)["advisories"][0];
    assert_eq!((&advisory["path"], &advisory["message"]), (&json!(name), &json!(code)));
}

#[test]
fn a_long_line_is_cut_around_its_label() {
    let padding = "é, ".repeat(5000);
    insta::assert_snapshot!(render(&about("a.cpp", &format!("{padding}fault(){padding}"), "fault()"), Format::Human));
}

#[test]
fn any_span_renders() {
    let mut random = fastrand::Rng::with_seed(1);
    let long = "long ".repeat(40);
    let pieces = ["a", "é", "😀", "\t", " ", "\n", "\n\n\n", "\r\n", "\r", "\u{1b}", "\u{a0}", &long];
    for _ in 0..2000 {
        let text: String = (0..random.usize(..16)).map(|_| random.choice(pieces).unwrap()).collect();
        let offsets: Vec<u32> = (0..=text.len()).filter(|&at| text.is_char_boundary(at)).map(|at| at as u32).collect();
        let mut outcome = Outcome::default();
        let file = add_file(&mut outcome, "a.cpp", &text);
        let mut labels = std::iter::repeat_with(|| {
            let (a, b) = (*random.choice(&offsets).unwrap(), *random.choice(&offsets).unwrap());
            Label { span: Span { file, start: a.min(b), end: a.max(b) }, message: "here".to_owned() }
        });
        advise(&mut outcome, "fault", labels.next().unwrap(), labels.take(2).collect());
        assert_eq!(render(&outcome, Format::Human).matches("here").count(), 3, "{text:?}");
    }
}

#[test]
fn a_failure_shows_in_every_format() {
    let outcome = Outcome { failures: vec!["cannot read a.cpp".to_owned()], ..Outcome::default() };
    assert!(render(&outcome, Format::Concise).ends_with("this report is incomplete.\n"));
    assert_eq!(parsed(&outcome, Format::Json)["failures"], json!(["cannot read a.cpp"]));
    let run = &parsed(&outcome, Format::Sarif)["runs"][0];
    assert_eq!(run["results"], json!([]));
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert_eq!(run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"], "cannot read a.cpp");
    assert!(Report::new(&outcome, &[]).render(Format::Evaluation, false).is_err());
}

#[test]
fn the_source_hash_is_the_documented_one() {
    let mut outcome = Outcome::default();
    add_file(&mut outcome, "z.cpp", "one\r\n");
    add_file(&mut outcome, "a.cpp", "two\n");
    // From the shell pipeline in docs/output.md.
    assert_eq!(parsed(&outcome, Format::Evaluation)["source_hash"], "173ca3ab6b78c67f");
}

#[test]
fn a_record_keeps_every_other_byte() {
    let record = "\u{feff} {\"z\":1.10,\"n\" : 123456789012345678901234567890, \"e\":1E400,\"s\":\"\\u00e9\\/\",\
                  \"inner\":{\"advisories\":[1]},\"advisories\" : OLD ,\"z\":-0}\r\n";
    assert_eq!(recorded(&record.replace("OLD", "[{}]"), &Outcome::default()), record.replace("OLD", "[]"));
}

#[test]
fn a_record_without_advisories_gains_them_last() {
    let clean = Outcome::default();
    assert_eq!(recorded("{}", &clean), r#"{"advisories": []}"#);
    assert_eq!(recorded("{\n  \"a\": 1\n}\n", &clean), "{\n  \"a\": 1,\n  \"advisories\": []\n}\n");
}

#[test]
fn new_advisories_follow_the_layout_of_the_record() {
    let expected = json!({ "advisories": parsed(&story(), Format::Json)["advisories"] });
    assert_eq!(recorded(r#"{"advisories":null}"#, &story()), expected.to_string());
    assert_eq!(recorded("{\n  \"advisories\": []\n}", &story()), format!("{expected:#}"));
    let tabbed = recorded("{\r\n\t\"advisories\": []\r\n}", &story());
    assert_eq!(tabbed, format!("{expected:#}").replace("  ", "\t").replace('\n', "\r\n"));
}
