//! The outcome of a run as text, in each format.

mod causes;
mod coverage;
mod evaluation;
mod excerpt;
pub mod fingerprint;
pub mod fixes;
mod fold;
mod github;
mod gitlab;
mod html;
mod json;
mod kernels;
mod record;
mod repository;
pub mod sarif;
mod summary;
mod terminal;
mod text;
pub mod uri;
mod witness;

use anyhow::Result;

use crate::advisory::Advisory;
use crate::coverage::Listed;
use crate::driver::Outcome;
use crate::lints::Rule;
use crate::source::{Position, Span};
use coverage::Coverage;
pub use record::Record;
pub use text::{printable, printable_json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Human,
    Concise,
    Json,
    Sarif,
    Evaluation,
    Github,
    Gitlab,
    Html,
}

pub struct Report<'a> {
    outcome: &'a Outcome,
    rules: &'a [&'static Rule],
    coverage: Coverage<'a>,
    kernels: crate::coverage::Index<'a>,
}

/// A span as a reader knows it. The end is exclusive.
struct Place {
    path: String,
    start: Position,
    end: Position,
}

impl<'a> Report<'a> {
    /// `rules` are those that ran.
    pub fn new(outcome: &'a Outcome, rules: &'a [&'static Rule]) -> Report<'a> {
        Report {
            outcome,
            rules,
            coverage: Coverage::of(outcome),
            kernels: crate::coverage::Index::of(&outcome.census.kernels),
        }
    }

    /// Only the formats for people use colour.
    pub fn render(&self, format: Format, colour: bool) -> Result<String> {
        match format {
            Format::Human => terminal::human(self, colour),
            Format::Concise => terminal::concise(self, colour),
            Format::Json => text::pretty_json(&json::document(self)?),
            Format::Sarif => sarif::render(self, sarif::GITHUB),
            Format::Evaluation => text::pretty_json(&evaluation::new_record(self)?),
            Format::Html => html::page(self),
            Format::Github => github::annotations(self),
            Format::Gitlab => text::pretty_json(&gitlab::issues(self)?),
        }
    }

    /// The table of kernels, and the closing line.
    pub fn kernel_table(&self) -> String {
        terminal::inert(&format!("{}{}\n", kernels::table(self), summary::closing_line(self)))
    }

    /// `--dump witness`.
    pub fn witnesses(&self) -> String {
        witness::dump(self)
    }

    fn kernel_of(&self, advisory: &Advisory) -> Option<&'a Listed> {
        self.kernels.find(advisory)
    }

    fn place(&self, span: Span) -> Place {
        let file = self.outcome.sources.file(span.file);
        Place { path: file.name.clone(), start: file.position(span.start), end: file.position(span.end) }
    }
}
