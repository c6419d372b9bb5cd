//! Each format on advisories made by hand, so that a change in a rule's wording changes nothing here.

use std::sync::Arc;

use clap::ValueEnum;
use serde_json::{Value, json};
use sycl_lint::advisory::{Advisory, Edit, Fix, Label, Severity};
use sycl_lint::coverage::{Gap, Rules, SiteKind};
use sycl_lint::driver::Outcome;
use sycl_lint::lints::Rule;
use sycl_lint::report::sarif::{self, Limits};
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
    Label {
        span: Span { file, start, end: start + code.len() as u32 },
        message: message.to_owned(),
        gives_number: false,
    }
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
        fallback: None,
        witness: None,
        origin: None,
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
    outcome.census = outcome.census.settled(&outcome.sources, Rules::ALL, |_| true);
    advise(&mut outcome, "only part of the group reaches this barrier", primary, related);
    let edits = [(header, "it.barrier()", "sycl::group_barrier(g)"), (main, " return", "\n"), (main, "two();", "")];
    let edits = edits.map(|(file, code, text)| (label(&outcome, file, code, "").span, text));
    outcome.advisories[0].fix = fix(Some("check the guards"), edits);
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

/// One advisory on each of `count` like lines.
fn repeats(count: u32, severity: impl Fn(u32) -> Severity) -> Outcome {
    let mut outcome = Outcome::default();
    let file = add_file(&mut outcome, "a.cpp", &"f();\n".repeat(count as usize));
    for line in 0..count {
        let primary = Label {
            span: Span { file, start: line * 5, end: line * 5 + 1 },
            message: String::new(),
            gives_number: false,
        };
        advise(&mut outcome, "fault", primary, Vec::new());
        outcome.advisories[line as usize].severity = severity(line);
    }
    outcome
}

fn fix(review: Option<&str>, edits: impl IntoIterator<Item = (Span, &'static str)>) -> Option<Arc<Fix>> {
    let edits = edits.into_iter().map(|(span, text)| Edit { span, text: text.to_owned() }).collect();
    Some(Arc::new(Fix {
        title: "Mend it".to_owned(),
        review: review.map(str::to_owned),
        note: None,
        scope: Vec::new(),
        edits,
    }))
}

fn results(log: &Value) -> &[Value] {
    log["runs"][0]["results"].as_array().unwrap()
}

fn render(outcome: &Outcome, format: Format) -> String {
    Report::new(outcome, &[&RULE]).render(format, false).unwrap()
}

fn parsed(outcome: &Outcome, format: Format) -> Value {
    serde_json::from_str(&render(outcome, format)).unwrap()
}

fn recorded(record: &str, outcome: &Outcome) -> String {
    Record::parse(record.to_owned()).unwrap().with_advisories(&Report::new(outcome, &[&RULE])).unwrap()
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
    log["runs"][0]["results"][0]["partialFingerprints"]["syclLint/v1"].take().as_str().unwrap();
    insta::assert_snapshot!(format!("{log:#}"));
}

#[test]
fn github() {
    insta::assert_snapshot!(render(&story(), Format::Github));
}

#[test]
fn gitlab() {
    let mut issues = parsed(&story(), Format::Gitlab);
    issues[0]["fingerprint"].take().as_str().unwrap();
    insta::assert_snapshot!(format!("{issues:#}"));
}

#[test]
fn annotations_come_worst_first() {
    let outcome = repeats(3, |line| [Severity::Note, Severity::Warning, Severity::Error][line as usize]);
    let text = render(&outcome, Format::Github);
    let levels: Vec<_> = text.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(levels, ["::error", "::warning", "::notice"]);
}

#[test]
fn an_annotation_of_several_lines_has_no_columns() {
    let text = render(&about("a.cpp", "one\ntwo", "e\nt"), Format::Github);
    assert!(text.starts_with("::error file=a.cpp,line=1,endLine=2,title="), "{text}");
}

#[test]
fn text_cannot_forge_a_workflow_command() {
    let code = "%0A\n::error::x";
    let text = render(&about("a,line=9::%0A\n::b.cpp", code, code), Format::Github);
    let (properties, message) = text.strip_prefix("::error ").unwrap().split_once("::").unwrap();
    assert!(properties.starts_with("file=a%2Cline=9%3A%3A%250A%0A%3A%3Ab.cpp,line=1,"), "{properties}");
    assert!(message.starts_with(r"a,line=9::%250A\n::b.cpp:1:1: %250A\n::error::x%0Ahelp: "), "{message}");
    assert_eq!(text.lines().count(), 1);
}

#[test]
fn fingerprints_tell_like_advisories_apart_and_survive_moved_lines() {
    let fingerprints = |outcome: &Outcome| -> Vec<Value> {
        parsed(outcome, Format::Gitlab).as_array().unwrap().iter().map(|it| it["fingerprint"].clone()).collect()
    };
    let twins = repeats(2, |_| Severity::Error);
    assert_ne!(fingerprints(&twins)[0], fingerprints(&twins)[1]);
    let second = results(&parsed(&twins, Format::Sarif))[1]["partialFingerprints"].clone();
    assert_eq!(second, json!({ "syclLint/v1": fingerprints(&twins)[1] }));
    let original = fingerprints(&about("a.cpp", "f();", "f"));
    assert_eq!(original, fingerprints(&about("a.cpp", "\n\n  f();", "f")));
    assert_ne!(original, fingerprints(&about("b.cpp", "f();", "f")));
}

#[test]
fn a_shared_fix_lists_its_edits_once() {
    let mut outcome = repeats(300, |_| Severity::Warning);
    let spans: Vec<_> = outcome.advisories.iter().map(|advisory| advisory.primary.span).collect();
    let shared = fix(None, spans[2..].iter().map(|&span| (span, "REPLACEMENT")));
    for (index, advisory) in outcome.advisories.iter_mut().enumerate() {
        // The first two have equal fixes of their own, as the uses of one macro do.
        advisory.fix = if index < 2 { fix(None, [(spans[0], "REPLACEMENT")]) } else { shared.clone() };
    }
    for format in [Format::Json, Format::Sarif, Format::Evaluation] {
        assert_eq!(render(&outcome, format).matches("REPLACEMENT").count(), 299);
    }
    let (report, log) = (parsed(&outcome, Format::Json), parsed(&outcome, Format::Sarif));
    for (index, id, edits) in [(0, 1, 1), (1, 1, 0), (2, 2, 298), (299, 2, 0)] {
        let (fix, result) = (&report["advisories"][index]["fix"], &results(&log)[index]);
        assert_eq!((&fix["id"], &result["properties"]["fixId"]), (&json!(id), &json!(id)));
        assert_eq!((fix["edits"].as_array().unwrap().len(), result.get("fixes").is_some()), (edits, edits > 0));
        assert_eq!(fix["applicability"], "safe");
    }
}

#[test]
fn a_fix_that_needs_suppressed_code_to_change_is_not_offered() {
    let mut outcome = repeats(2, |_| Severity::Warning);
    let shared = fix(None, outcome.advisories.iter().map(|advisory| (advisory.primary.span, "g")));
    outcome.advisories.iter_mut().for_each(|advisory| advisory.fix = shared.clone());
    outcome.hidden.extend(outcome.advisories.pop());
    assert_eq!(parsed(&outcome, Format::Json)["advisories"][0]["fix"], Value::Null);
    assert_eq!(results(&parsed(&outcome, Format::Sarif))[0].get("fixes"), None);
}

#[test]
fn an_edit_has_the_line_endings_of_its_file() {
    let mut outcome = about("a.cpp", "f();\r\n", "f");
    outcome.advisories[0].fix = fix(None, [(outcome.advisories[0].primary.span, "g();\nf")]);
    for format in [Format::Json, Format::Sarif] {
        assert!(render(&outcome, format).contains(r#""g();\r\nf""#));
    }
}

#[test]
fn sarif_past_a_limit_keeps_the_worst_results_and_says_so() {
    let outcome = repeats(200, |line| if line == 199 { Severity::Error } else { Severity::Warning });
    let within = |limits| -> Value {
        serde_json::from_str(&sarif::render(&Report::new(&outcome, &[&RULE]), limits).unwrap()).unwrap()
    };
    let log = within(Limits { results: 3, ..sarif::GITHUB });
    let lines = results(&log).iter().map(|it| it["locations"][0]["physicalLocation"]["region"]["startLine"].clone());
    assert_eq!(lines.collect::<Vec<_>>(), [1, 2, 200]);
    let notice = &log["runs"][0]["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"];
    assert!(notice.as_str().unwrap().starts_with("197 of the least severe results were left out"));

    let small = within(Limits { gzipped_bytes: 2000, ..sarif::GITHUB });
    assert!((2..200).contains(&results(&small).len()));
    assert_eq!(results(&small).last().unwrap()["level"], "error");
    assert_eq!(results(&within(Limits { gzipped_bytes: 20_000, ..sarif::GITHUB })).len(), 200);
}

#[test]
fn long_evidence_is_cut_to_what_github_keeps() {
    let mut outcome = repeats(1200, |_| Severity::Error);
    outcome.advisories[0].related = outcome.advisories.drain(1..).map(|advisory| advisory.primary).collect();
    let log = parsed(&outcome, Format::Sarif);
    let result = &results(&log)[0];
    assert_eq!(result["relatedLocations"].as_array().unwrap().len(), 99);
    assert!(result["message"]["text"].as_str().unwrap().contains("(99)\nand 1100 more places\n"));
    let steps = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    assert_eq!(steps.len(), 1000);
    assert_eq!(steps[999]["location"]["physicalLocation"], result["locations"][0]["physicalLocation"]);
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
    for &format in Format::value_variants() {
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
            Label {
                span: Span { file, start: a.min(b), end: a.max(b) },
                message: "here".to_owned(),
                gives_number: false,
            }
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
    assert_eq!(render(&outcome, Format::Github), "::error title=sycl-lint failed::cannot read a.cpp\n");
    assert_eq!(parsed(&outcome, Format::Gitlab)[0]["severity"], "blocker");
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
