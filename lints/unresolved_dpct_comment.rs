//! The comments in which SYCLomatic asks for a review.

use super::{Context, Rule};
use crate::advisory::{Advisory, Severity};
use crate::api::diagnostics::{Concern, diagnostic};
use crate::source::{Loc, Span};

pub static RULE: Rule = Rule {
    name: "unresolved-dpct-comment",
    severity: Severity::Warning,
    summary: "A `DPCT1nnn` comment that nobody has resolved",
    page: include_str!("unresolved_dpct_comment.md"),
    check,
};

fn check(context: &Context) -> Vec<Advisory> {
    context.facts.names.comments().map(|(span, id)| advise(span, id)).collect()
}

fn advise(span: Span, id: u16) -> Advisory {
    let diagnostic = diagnostic(id);
    let (severity, label) = match diagnostic.concern {
        Concern::Correctness => (RULE.severity, "may change what the program does"),
        Concern::Portability => (Severity::Note, "may matter on another device"),
        Concern::Performance => (Severity::Note, "affects only speed"),
        Concern::Information => (Severity::Note, "for information"),
    };
    let message = format!("DPCT{id} is unresolved: {}", diagnostic.meaning);
    let help = format!("{}; then delete the comment", diagnostic.action);
    Advisory { severity, ..RULE.advise(Loc::plain(span), label, message, help) }
}
