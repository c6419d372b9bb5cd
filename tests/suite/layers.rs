//! The direction of the layers: each may name only those before it.

use std::path::Path;

const LAYERS: [&str; 27] = [
    "limits",
    "source",
    "witness",
    "advisory",
    "api",
    "preprocess",
    "syntax",
    "coverage",
    "sema",
    "inventory",
    "ir",
    "exec",
    "solve",
    "checks",
    "compare",
    "rewrite",
    "analysis",
    "lints",
    "config",
    "project",
    "driver",
    "fix",
    "report",
    "lsp",
    "cli",
    "lib",
    "main",
];

fn rank(layer: &str) -> usize {
    LAYERS.iter().position(|known| *known == layer).unwrap_or_else(|| panic!("`{layer}` has no place among the layers"))
}

/// The top modules that some code names.
fn named_in(code: &str) -> Vec<&str> {
    let word = |rest: &'_ str| rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group[..group.find('}').unwrap()].split(',').map(str::trim).collect(),
        None => vec![rest],
    });
    paths.map(|path| &path[..word(path)]).collect()
}

#[test]
fn no_layer_names_a_later_one() {
    let files = ignore::WalkBuilder::new("src").add("lints").build().map(|entry| entry.unwrap().into_path());
    for file in files.filter(|file| file.extension() == Some("rs".as_ref())) {
        let top = file.strip_prefix("src").unwrap_or(&file).iter().next().unwrap();
        let layer = Path::new(top).file_stem().unwrap().to_str().unwrap();
        for named in named_in(&std::fs::read_to_string(&file).unwrap()) {
            assert!(rank(named) <= rank(layer), "{} names `{named}`, which comes after `{layer}`", file.display());
        }
    }
}

#[test]
fn both_forms_of_import_are_read() {
    assert_eq!(named_in("use crate::{ir, sema::Index};\nlet x = crate::cli::run();"), ["ir", "sema", "cli"]);
}
