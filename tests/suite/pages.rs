//! Holds every rule's page to one shape, and lints its two examples.

use sycl_lint::lints::{RULES, Rule};

use crate::common::{Project, Report};

const SECTIONS: [&str; 5] = ["What it does", "Why it matters", "Faulty", "Fixed", "Specification"];

fn example(rule: &Rule, section: &str) -> String {
    let page = rule.page.replace("\r\n", "\n");
    let (_, rest) = page.split_once(&format!("## {section}\n")).unwrap();
    let blocks: Vec<&str> = rest.split("\n## ").next().unwrap().split("```cpp\n").skip(1).collect();
    assert_eq!(blocks.len(), 1, "{}: `{section}` needs one cpp block", rule.name);
    blocks[0].split("```").next().unwrap().to_owned()
}

/// Lints an example, beside the page's CUDA original if it has one.
fn lint(rule: &Rule, section: &str) -> Report {
    let (page, project) = (rule.page.replace("\r\n", "\n"), Project::with(&[("main.cpp", &example(rule, section))]));
    let Some((_, original)) = page.split_once("```cuda\n") else { return project.lint(&["main.cpp"]) };
    project.write("cuda/main.cu", original.split("```").next().unwrap());
    project.lint(&["--cuda-source", "cuda", "main.cpp"])
}

#[test]
fn every_page_has_the_same_sections() {
    for rule in RULES {
        let sections: Vec<&str> = rule.page.lines().filter_map(|line| line.strip_prefix("## ")).collect();
        assert_eq!(sections, SECTIONS, "{}", rule.name);
    }
}

#[test]
fn every_page_is_registered_once_under_its_name() {
    let files = std::fs::read_dir("lints").unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut pages: Vec<String> = files.filter_map(|name| Some(name.strip_suffix(".md")?.replace('_', "-"))).collect();
    let mut names: Vec<&str> = RULES.iter().map(|rule| rule.name).collect();
    pages.sort();
    names.sort();
    assert_eq!(pages, names);
}

#[test]
fn every_faulty_example_fires_its_rule() {
    let silent = RULES.iter().filter(|rule| lint(rule, "Faulty").of(rule.name).is_empty());
    assert_eq!(silent.map(|rule| rule.name).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_fixed_example_is_analysed_and_cleared() {
    for rule in RULES {
        let report = lint(rule, "Fixed");
        let faults = report.advisories().iter().filter(|it| it["severity"] == "error" || it["rule"] == rule.name);
        let analysed = report.coverage()["files"] == 1 && report.of("not-analysed").is_empty();
        assert!(analysed && faults.count() == 0, "{}: {:#}", rule.name, report.0);
    }
}
