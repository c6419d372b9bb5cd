//! `--lsp`, driven as an editor drives it.

mod editor;

use editor::Editor;
use serde_json::{Value, json};

const CLEAN: &str = "#include <sycl/sycl.hpp>\nfloat f(float x) { return sycl::exp(x); }\n";
const NATIVE: &str = "#include <sycl/sycl.hpp>\nfloat f(float x) { return sycl::native::exp(x); }\n";

const KERNEL: &str = "#include <sycl/sycl.hpp>
inline void kernel(sycl::nd_item<1> it, int n) {
  if (it.get_global_id(0) >= n) return;
  sycl::group_barrier(it.get_group());
}
";

/// The kernel diverges unless `n` is a multiple of 64.
fn launch(n: u32) -> String {
    format!(
        "#include \"kernel.hpp\"
int main() {{
  sycl::queue q;
  q.parallel_for(sycl::nd_range<1>(128, 64), [=](sycl::nd_item<1> it) {{ kernel(it, {n}); }}).wait();
}}
"
    )
}

fn position(line: usize, character: usize) -> Value {
    json!({ "line": line, "character": character })
}

/// Makes the edits of a text in which a character is one UTF-16 unit.
fn edited(text: &str, edits: &Value) -> String {
    let offset = |at: &Value| {
        let above: usize = text.split_inclusive('\n').take(at["line"].as_u64().unwrap() as usize).map(str::len).sum();
        above + at["character"].as_u64().unwrap() as usize
    };
    let mut edits: Vec<_> = edits.as_array().unwrap().iter().collect();
    edits.sort_by_key(|edit| offset(&edit["range"]["start"]));
    edits.iter().rev().fold(text.to_owned(), |mut result, edit| {
        let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        result.replace_range(range, edit["newText"].as_str().unwrap());
        result
    })
}

#[test]
fn diagnostics_follow_the_unsaved_text() {
    let name = "a port/100% é.cpp";
    let mut editor = Editor::start(&[(name, CLEAN)]);
    editor.open(name, NATIVE);
    assert_eq!(editor.rules(name), ["native-math"]);
    editor.change(name, CLEAN);
    assert!(editor.rules(name).is_empty());
    editor.change(name, NATIVE);
    assert_eq!(editor.diagnostics(name)[0]["severity"], 2);
    editor.close(name);
    assert!(editor.rules(name).is_empty());
    assert_eq!(editor.project.read(name), CLEAN);
}

#[test]
fn a_new_file_is_linted_before_its_first_save() {
    let mut editor = Editor::start(&[]);
    editor.open("new.cpp", NATIVE);
    assert_eq!(editor.rules("new.cpp"), ["native-math"]);
}

#[test]
fn a_file_without_sycl_has_no_diagnostics() {
    for name in ["plain.cpp", "notes.txt"] {
        let mut editor = Editor::start(&[(name, "int x;")]);
        editor.open(name, "int x;");
        assert!(editor.rules(name).is_empty());
        assert_eq!(editor.publications(name).len(), 1);
    }
}

#[cfg(unix)]
#[test]
fn diagnostics_go_to_the_link_that_was_opened() {
    let mut editor = Editor::start(&[("real/a.cpp", CLEAN)]);
    std::os::unix::fs::symlink("real", editor.project.path("link")).unwrap();
    editor.open("link/a.cpp", NATIVE);
    assert_eq!(editor.rules("link/a.cpp"), ["native-math"]);
}

#[test]
fn positions_are_in_utf16_units_whatever_ends_a_line() {
    let mut editor = Editor::start(&[("a.cpp", "")]);
    let function = "float f(float x) { return /*😀é*/ sycl::native::exp(x); }";
    editor.open("a.cpp", &format!("\u{feff}#include <sycl/sycl.hpp>\r\n/*\r*/\n{function}\r\n"));
    assert_eq!(editor.diagnostics("a.cpp")[0]["range"], json!({ "start": position(3, 34), "end": position(3, 51) }));
}

#[test]
fn a_fault_in_a_header_shows_there_and_at_its_launch() {
    let mut editor = Editor::start(&[("kernel.hpp", KERNEL), ("main.cpp", &launch(128))]);
    editor.open("main.cpp", &launch(100));
    let at_launch = editor.diagnostics("main.cpp").remove(0);
    let at_barrier = editor.diagnostics("kernel.hpp").remove(0);
    assert_eq!((&at_barrier["code"], &at_barrier["severity"]), (&json!("divergent-collective"), &json!(1)));
    assert_eq!(at_barrier["range"]["start"]["line"], 3);
    let leads_to = |from: &Value, name: &str, to: &Value| {
        let location = json!({ "uri": editor.uri(name), "range": to["range"] });
        from["relatedInformation"].as_array().unwrap().iter().any(|related| related["location"] == location)
    };
    assert!(leads_to(&at_barrier, "main.cpp", &at_launch) && leads_to(&at_launch, "kernel.hpp", &at_barrier));

    editor.change("main.cpp", &launch(128));
    assert!(editor.rules("main.cpp").is_empty() && editor.rules("kernel.hpp").is_empty());
}

#[test]
fn an_edit_is_answered_first_and_its_headers_keep_their_own_findings() {
    let header = "#include <sycl/sycl.hpp>\ninline float old(float x) { return sycl::native::exp(x); }\n";
    let source = "#include <sycl/sycl.hpp>\n#include \"old.hpp\"\n#include \"other.hpp\"\n";
    let mut editor = Editor::start(&[("old.hpp", header), ("other.hpp", ""), ("main.cpp", source)]);
    editor.open("main.cpp", source);
    assert!(editor.rules("main.cpp").is_empty());
    assert_eq!(editor.rules("old.hpp"), ["native-math"]);
    editor.change("main.cpp", &format!("{source}float own(float x) {{ return sycl::native::exp(x); }}\n"));
    assert_eq!(editor.rules("main.cpp"), ["native-math"]);
    assert_eq!(editor.publications("main.cpp").iter().filter(|it| it["version"] == 2).count(), 2);
    assert_eq!(editor.publications("old.hpp").len(), 1);
    editor.change("main.cpp", &source.replace("#include \"old.hpp\"\n", ""));
    assert!(editor.rules("main.cpp").is_empty() && editor.rules("old.hpp").is_empty());
}

#[test]
fn an_open_header_follows_the_launch_in_another_document() {
    let mut editor = Editor::start(&[("kernel.hpp", KERNEL), ("main.cpp", &launch(128))]);
    editor.open("kernel.hpp", KERNEL);
    editor.open("main.cpp", &launch(128));
    assert!(editor.rules("kernel.hpp").is_empty());
    editor.change("main.cpp", &launch(100));
    assert_eq!(editor.rules("kernel.hpp"), ["divergent-collective"]);
    editor.close("main.cpp");
    assert!(editor.rules("kernel.hpp").is_empty());
}

#[test]
fn a_change_on_disk_is_heard_of() {
    let capabilities = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    let mut editor = Editor::with_capabilities(&[("kernel.hpp", KERNEL), ("main.cpp", &launch(100))], capabilities);
    editor.open("kernel.hpp", KERNEL);
    assert_eq!(editor.rules("kernel.hpp"), ["divergent-collective"]);
    assert!(editor.heard("client/registerCapability").any(|params| params.to_string().contains("sycl-lint.toml")));
    editor.project.write("main.cpp", launch(128));
    let changes = json!([{ "uri": editor.uri("main.cpp"), "type": 2 }]);
    editor.notify("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
    assert!(editor.rules("kernel.hpp").is_empty());
}

#[test]
fn an_edit_sees_a_header_that_changed_unreported() {
    let mut editor = Editor::start(&[("kernel.hpp", KERNEL), ("main.cpp", &launch(100))]);
    editor.open("main.cpp", &launch(100));
    assert_eq!(editor.rules("main.cpp"), ["divergent-collective"]);
    editor.project.write("kernel.hpp", KERNEL.replace("return", "(void)0"));
    editor.change("main.cpp", &format!("\n{}", launch(100)));
    assert!(editor.rules("main.cpp").is_empty());
    editor.project.write("kernel.hpp", KERNEL);
    editor.change("main.cpp", &launch(100));
    assert_eq!(editor.rules("main.cpp"), ["divergent-collective"]);
}

#[test]
fn a_new_includer_counts_at_the_next_edit_or_once_it_is_reported() {
    let watching = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    for is_watching in [false, true] {
        let capabilities = if is_watching { watching.clone() } else { json!({}) };
        let mut editor = Editor::with_capabilities(&[("kernel.hpp", KERNEL), ("main.cpp", &launch(128))], capabilities);
        editor.open("kernel.hpp", KERNEL);
        assert!(editor.rules("kernel.hpp").is_empty());
        editor.project.write("new.cpp", launch(100));
        if is_watching {
            let changes = json!([{ "uri": editor.uri("new.cpp"), "type": 1 }]);
            editor.notify("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
        }
        editor.change("kernel.hpp", &format!("\n{KERNEL}"));
        assert_eq!(editor.rules("kernel.hpp"), ["divergent-collective"]);
    }
}

#[test]
fn a_burst_of_changes_is_not_linted_one_by_one() {
    let mut editor = Editor::start(&[("a.cpp", CLEAN)]);
    editor.open("a.cpp", CLEAN);
    for version in 2..=200 {
        editor.change("a.cpp", &("\n".repeat(version) + NATIVE));
    }
    assert_eq!(editor.diagnostics("a.cpp")[0]["range"]["start"]["line"], 201);
    let publications = editor.publications("a.cpp");
    assert!(publications.len() < 20, "{}", publications.len());
    assert_eq!(publications.last().unwrap()["version"], 200);
}

#[test]
fn hover_shows_the_page_of_the_rule() {
    let capabilities = json!({ "textDocument": { "hover": { "contentFormat": ["html", "markdown", "plaintext"] } } });
    let mut editor = Editor::with_capabilities(&[("a.cpp", NATIVE)], capabilities);
    editor.open("a.cpp", NATIVE);
    let page = include_str!("../../../lints/native_math.md");
    assert_eq!(editor.hover("a.cpp", &position(1, 30))["contents"], json!({ "kind": "markdown", "value": page }));
    assert_eq!(editor.hover("a.cpp", &position(1, 2)), Value::Null);
}

#[test]
fn a_quick_fix_mends_the_unsaved_text() {
    let mut editor = Editor::start(&[("a.cpp", "")]);
    editor.open("a.cpp", NATIVE);
    let diagnostic = editor.diagnostics("a.cpp").remove(0);
    // Asked at once, it is still about the new text.
    editor.change("a.cpp", &format!("\n{NATIVE}"));
    assert!(editor.actions("a.cpp", &diagnostic["range"], Value::Null).is_empty());
    let cursor = json!({ "start": position(2, 30), "end": position(2, 30) });
    assert!(editor.actions("a.cpp", &cursor, json!(["refactor"])).is_empty());
    let action = editor.actions("a.cpp", &cursor, json!(["quickfix"])).remove(0);
    assert!(action["title"].as_str().unwrap().contains("(unsafe: ") && action["isPreferred"] == false, "{action}");
    let edits = &action["edit"]["changes"][editor.uri("a.cpp")];
    assert_eq!(edited(&format!("\n{NATIVE}"), edits), format!("\n{CLEAN}"));
}

#[test]
fn a_shared_fix_is_offered_once_and_only_for_the_text_that_was_linted() {
    let header = "#include <sycl/sycl.hpp>\n#define EXP(x) sycl::native::exp(x)\n";
    let source = "#include \"math.hpp\"\nfloat f(float x) { return EXP(x) + EXP(-x); }\n";
    let capabilities = json!({ "workspace": { "workspaceEdit": { "documentChanges": true } } });
    let mut editor = Editor::with_capabilities(&[("math.hpp", header), ("a.cpp", source)], capabilities);
    editor.open("a.cpp", source);
    let line = json!({ "start": position(1, 0), "end": position(2, 0) });
    let actions = editor.actions("a.cpp", &line, Value::Null);
    assert_eq!((actions.len(), actions[0]["diagnostics"].as_array().unwrap().len()), (1, 2));
    let change = &actions[0]["edit"]["documentChanges"][0];
    assert_eq!(change["textDocument"], json!({ "uri": editor.uri("math.hpp"), "version": null }));
    assert_eq!(edited(header, &change["edits"]), header.replace("native::", ""));

    editor.project.write("math.hpp", format!("\n{header}"));
    assert!(editor.actions("a.cpp", &line, Value::Null).is_empty());
    editor.open("math.hpp", &format!("\n{header}"));
    let actions = editor.actions("a.cpp", &line, Value::Null);
    let change = &actions[0]["edit"]["documentChanges"][0];
    assert_eq!(change["textDocument"]["version"], 1);
    assert_eq!(change["edits"][0]["range"]["start"]["line"], 2);
}

#[test]
fn a_broken_configuration_is_shown_once_and_survived() {
    let mut editor = Editor::start(&[("a.cpp", NATIVE), ("sycl-lint.toml", "tragets = []\n")]);
    editor.open("a.cpp", NATIVE);
    editor.diagnostics("a.cpp");
    editor.change("a.cpp", CLEAN);
    assert!(editor.diagnostics("a.cpp")[0]["message"].as_str().unwrap().contains("tragets"));
    assert_eq!(editor.heard("window/showMessage").count(), 1);

    editor.project.write("sycl-lint.toml", "");
    editor.change("a.cpp", NATIVE);
    assert_eq!(editor.rules("a.cpp"), ["native-math"]);
}

#[test]
fn bad_messages_are_refused_and_survived() {
    let mut editor = Editor::start(&[("a.cpp", NATIVE)]);
    assert_eq!(editor.request("textDocument/rename", json!({})).unwrap_err().code, -32601);
    assert_eq!(editor.request("textDocument/hover", json!({})).unwrap_err().code, -32602);
    editor.notify("textDocument/didOpen", json!({}));
    let untitled = json!({ "uri": "untitled:1", "languageId": "cpp", "version": 1, "text": NATIVE });
    editor.notify("textDocument/didOpen", json!({ "textDocument": untitled }));
    editor.change("never-opened.cpp", NATIVE);
    editor.open("a.cpp", NATIVE);
    assert_eq!(editor.rules("a.cpp"), ["native-math"]);
    assert_eq!(editor.heard("window/showMessage").count(), 1);
}

#[test]
fn the_exit_status_tells_whether_it_was_shut_down() {
    let mut editor = Editor::start(&[("a.cpp", NATIVE)]);
    editor.open("a.cpp", NATIVE);
    assert_eq!(editor.request("shutdown", Value::Null).unwrap(), Value::Null);
    assert_eq!(editor.request("textDocument/hover", json!({})).unwrap_err().code, -32600);
    assert_eq!(editor.exit(), Some(0));
    assert_eq!(Editor::start(&[]).exit(), Some(1));
    let mut early = Editor::uninitialized(&[]);
    assert_eq!(early.request("shutdown", Value::Null).unwrap_err().code, -32002);
    assert_eq!(early.exit(), Some(1));
}

#[test]
fn an_editor_that_does_not_ask_for_markdown_gets_plain_text() {
    for hover in [json!({}), json!({ "contentFormat": ["plaintext", "markdown"] })] {
        let mut editor = Editor::with_capabilities(&[], json!({ "textDocument": { "hover": hover } }));
        editor.open("a.cpp", NATIVE);
        let contents = &editor.hover("a.cpp", &position(1, 30))["contents"];
        let text = contents["value"].as_str().unwrap();
        assert!(contents["kind"] == "plaintext" && text.starts_with("native-math") && !text.contains("``"), "{text}");
    }
}

#[test]
fn values_from_a_later_protocol_are_passed_over() {
    let edit = json!({ "documentChanges": true, "resourceOperations": ["copy"], "failureHandling": "retry" });
    let mut editor = Editor::with_capabilities(&[], json!({ "workspace": { "workspaceEdit": edit } }));
    editor.open("a.cpp", NATIVE);
    let range = json!({ "start": position(1, 0), "end": position(2, 0) });
    let context = json!({ "diagnostics": [{ "range": range, "message": {}, "severity": "grave" }], "triggerKind": 9 });
    let params = json!({ "textDocument": { "uri": editor.uri("a.cpp") }, "range": range, "context": context });
    assert!(editor.request("textDocument/codeAction", params).unwrap()[0]["edit"]["documentChanges"].is_array());
}

#[cfg(unix)]
#[test]
fn a_uri_that_is_not_encoded_is_read_and_answered_as_it_was_spelled() {
    for name in ["[port]/a.cpp", "é 100%.cpp"] {
        let mut editor = Editor::start(&[(name, CLEAN)]);
        editor.encodes_uris = false;
        editor.open(name, NATIVE);
        let range = editor.diagnostics(name)[0]["range"].clone();
        let action = editor.actions(name, &range, Value::Null).remove(0);
        assert_eq!(edited(NATIVE, &action["edit"]["changes"][editor.uri(name)]), CLEAN);
    }
}
