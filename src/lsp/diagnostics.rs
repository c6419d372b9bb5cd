//! One run's advisories as diagnostics.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, Range, Uri};
use rustc_hash::FxHashSet;

use super::documents::Documents;
use super::lines::Lines;
use crate::advisory::{Advisory, Fix, Label, Severity};
use crate::driver::Outcome;
use crate::report::fixes::Offers;
use crate::report::printable;
use crate::source::Sources;

/// What a run on one document found.
pub struct Linted {
    pub sources: Sources,
    /// By file: a source's run also reports on its headers.
    pub findings: BTreeMap<PathBuf, Vec<Finding>>,
    pub failures: Vec<String>,
    /// The document as it was linted.
    pub text: Arc<str>,
    /// Whether a whole run reports on other files too.
    pub has_headers: bool,
    read: FxHashSet<PathBuf>,
}

pub struct Finding {
    pub diagnostic: Diagnostic,
    /// `None` for a failure of the run.
    pub rule: Option<&'static str>,
    /// With an id that findings share if they share the fix.
    pub fix: Option<(usize, Arc<Fix>)>,
}

impl Linted {
    pub fn new(outcome: Outcome, document: &Path, documents: &Documents) -> Linted {
        let sources = &outcome.sources;
        let failures = outcome.failures.iter().map(|reason| failure(reason)).collect();
        let mut findings = BTreeMap::from([(document.to_owned(), failures)]);
        let (mut lines, mut shown) = (Lines::new(sources), FxHashSet::default());
        let path_of = |label: &Label| sources.file(label.span.file).path.clone().unwrap_or_default();
        let mut offers = Offers::of(&outcome);
        for advisory in &outcome.advisories {
            let fix = offers.offer(advisory).map(|offer| (offer.id, Arc::clone(offer.fix)));
            let labels = || advisory.related.iter().chain([&advisory.primary]);
            // A fault that lies in another file also shows here, at the evidence that this document holds.
            let here = advisory.labels().find(|it| path_of(it) == document);
            for place in [&advisory.primary].into_iter().chain(here) {
                if !shown.insert((advisory.rule, place.span, &advisory.message)) {
                    continue;
                }
                let related = labels().filter(|label| label.span != place.span).map(|label| {
                    let location = Location::new(documents.uri_of(&path_of(label)), lines.range(label.span));
                    DiagnosticRelatedInformation { location, message: printable(&label.message) }
                });
                let related = related.collect();
                let diagnostic = advice(advisory, lines.range(place.span), related);
                let found = Finding { diagnostic, rule: Some(advisory.rule), fix: fix.clone() };
                findings.entry(path_of(place)).or_insert_with(Vec::new).push(found);
            }
        }
        let text = Arc::clone(&documents.0[document].text);
        let cited = outcome.advisories.iter().flat_map(|advisory| advisory.labels()).map(path_of);
        let read = cited.chain(outcome.read).collect();
        let has_headers = outcome.files.len() > 1;
        Linted { sources: outcome.sources, findings, failures: outcome.failures, text, has_headers, read }
    }

    /// Takes over the findings that do not touch the document. Their fixes are of other sources.
    pub fn keep_headers_of(&mut self, earlier: Linted, document: &Path, uri: &Uri) {
        self.has_headers = true;
        let is_apart = |finding: &Finding| {
            finding.diagnostic.related_information.iter().flatten().all(|related| related.location.uri != *uri)
        };
        for (path, findings) in earlier.findings.into_iter().filter(|(path, _)| path != document) {
            let kept = findings.into_iter().filter(is_apart).map(|finding| Finding { fix: None, ..finding });
            self.findings.entry(path).or_default().extend(kept);
        }
    }

    pub fn read(&self, path: &Path) -> bool {
        self.read.contains(path)
    }

    pub fn findings_in(&self, path: &Path) -> &[Finding] {
        self.findings.get(path).map_or(&[], Vec::as_slice)
    }
}

fn advice(advisory: &Advisory, range: Range, related: Vec<DiagnosticRelatedInformation>) -> Diagnostic {
    let severity = match advisory.severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Note => DiagnosticSeverity::INFORMATION,
    };
    let message = format!("{}\nhelp: {}", printable(&advisory.message), printable(&advisory.help));
    Diagnostic {
        code: Some(NumberOrString::String(advisory.rule.to_owned())),
        related_information: Some(related),
        ..diagnostic(range, severity, message)
    }
}

/// At the top of the document, so that a failed run never looks like a clean one.
fn failure(reason: &str) -> Finding {
    let diagnostic = diagnostic(Range::default(), DiagnosticSeverity::ERROR, failure_text(reason));
    Finding { diagnostic, rule: None, fix: None }
}

/// A fault in the configuration shows its line, so line breaks stay.
pub fn failure_text(reason: &str) -> String {
    format!("sycl-lint failed: {}", reason.lines().map(printable).collect::<Vec<_>>().join("\n"))
}

fn diagnostic(range: Range, severity: DiagnosticSeverity, message: String) -> Diagnostic {
    let source = Some(env!("CARGO_PKG_NAME").to_owned());
    Diagnostic { range, severity: Some(severity), source, message, ..Diagnostic::default() }
}
