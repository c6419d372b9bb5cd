//! Measures precision and coverage on local copies of real code bases. See `corpus/README.md`.

mod coverage;
mod manifest;
mod precision;
#[cfg(test)]
mod tests;
mod text_count;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{Arg, Command, value_parser};
use sycl_lint::advisory::Severity;
use sycl_lint::driver::{self, Outcome};
use sycl_lint::source::Span;

use manifest::CodeBase;

/// A line of a file, by its path from the code base's root.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    path: String,
    number: usize,
}

/// A code base after linting.
struct Linted {
    root: PathBuf,
    outcome: Outcome,
}

fn main() -> Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/real");
    let code_bases = manifest::read(&folder.join("manifest.toml"))?;
    let matches = Command::new("accuracy")
        .about("Prints precision, coverage and what changed since the verdicts were recorded")
        .args(code_bases.iter().map(flag_for))
        .arg_required_else_help(true)
        .get_matches();
    for code_base in &code_bases {
        if let Some(root) = matches.get_one::<PathBuf>(&code_base.name) {
            let verdicts = folder.join(format!("{}.tsv", code_base.name));
            writeln!(io::stdout(), "{}", measure(code_base, root, &verdicts)?)?;
        }
    }
    Ok(())
}

fn flag_for(code_base: &CodeBase) -> Arg {
    let name: &'static str = code_base.name.clone().leak();
    let help = format!("A copy of {} at {}", code_base.source, code_base.version);
    Arg::new(name).long(name).value_name("DIR").value_parser(value_parser!(PathBuf)).help(help)
}

fn measure(code_base: &CodeBase, root: &Path, verdicts: &Path) -> Result<String> {
    let verdicts = precision::read_verdicts(verdicts)?;
    let root = root.canonicalize().with_context(|| format!("cannot read {}", root.display()))?;
    let options = code_base.options(&root)?;
    let start = Instant::now();
    let outcome = driver::pool(0)?.install(|| driver::run(&options))?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(outcome.failures.is_empty(), "the run failed:\n{}", outcome.failures.join("\n"));

    let in_text = text_count::sites(&root, &options.paths, &code_base.vendored()?)?;
    let linted = Linted { root, outcome };
    let title = format!("# {} {}", code_base.name, code_base.version);
    let time = format!("Linted {} files in {seconds:.1} s.", linted.outcome.files.len());
    let sections = [
        format!("{title}\n\n{time}\n"),
        precision::table(&linted, &verdicts),
        other_advisories(&linted.outcome),
        coverage::table(&linted, &in_text),
        coverage::gaps(&linted, &in_text),
        precision::changes(&linted, &verdicts),
    ];
    Ok(sections.join("\n"))
}

fn other_advisories(outcome: &Outcome) -> String {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for advisory in outcome.advisories.iter().filter(|advisory| advisory.severity != Severity::Error) {
        *counts.entry(advisory.rule).or_default() += 1;
    }
    list("Warnings and notes", counts.iter().map(|(rule, count)| format!("{rule}: {count}")))
}

fn list(title: &str, items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.map(|item| item + "\n").collect();
    format!("{title}{}\n{}", if items.is_empty() { ": none" } else { ":" }, items.concat())
}

/// Rounded down, so that 100% means all.
fn percent(part: usize, whole: usize) -> String {
    (part * 1000).checked_div(whole).map_or("-".to_owned(), |tenths| format!("{}.{}%", tenths / 10, tenths % 10))
}

fn relative(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl Linted {
    fn line(&self, span: Span) -> Line {
        let file = self.outcome.sources.file(span.file);
        let path = relative(&self.root, file.path.as_deref().unwrap_or(Path::new(&file.name)));
        Line { path, number: file.position(span.start).line }
    }
}
