//! The comments in which SYCLomatic asks for a review.

use std::sync::Arc;

use super::{Context, Rule};
use crate::advisory::{Advisory, Fix, Severity};
use crate::api::diagnostics::{Concern, Diagnostic, Question, diagnostic, question};
use crate::rewrite::comments::Comments;
use crate::source::{Loc, Span};

pub static RULE: Rule = Rule {
    name: "unresolved-dpct-comment",
    severity: Severity::Warning,
    summary: "A `DPCT1nnn` comment that nobody has resolved",
    page: include_str!("unresolved_dpct_comment.md"),
    check,
};

const OTHER_LAUNCHES: &str = "check that no code that was not linted launches the kernel in another way";

fn check(context: &Context) -> Vec<Advisory> {
    let comments = Comments::new(context.sources);
    let settle = |span: Span, id: u16| {
        let (question, comment) = (question(id)?, comments.around(span)?);
        let code = if question == Question::UsesGlobalMemory { comment.through_barrier } else { comment.subject };
        context.facts.kernels.assurances.settle(question, code).then_some((question, comment.deletion))
    };
    let advise = |(span, id)| {
        let mut advisory = advise(span, id);
        if let Some((question, deletion)) = settle(span, id) {
            advisory.help = format!("delete the comment: {}", answer(question));
            let review = (question != Question::UsesGlobalMemory).then(|| OTHER_LAUNCHES.to_owned());
            let (title, edits) = (format!("Delete the settled DPCT{id} comment"), vec![deletion]);
            advisory.fix = Some(Arc::new(Fix { title, review, note: None, edits, scope: Vec::new() }));
        }
        advisory
    };
    context.facts.names.comments().map(advise).collect()
}

fn answer(question: Question) -> &'static str {
    match question {
        Question::UsesGlobalMemory => {
            "the kernel uses global memory on both sides of this barrier, so it stays as CUDA had it"
        }
        Question::FenceSuffices => "no data crosses this barrier in memory that it leaves unordered",
        Question::AllArrive => "no launch was found in which part of the group misses this call",
        Question::GroupFits => "the work-group has a constant size that every target allows",
    }
}

/// What `--explain` says of one id.
pub fn page(id: u16) -> String {
    let Diagnostic { concern, meaning, action, .. } = diagnostic(id);
    let deleted = question(id).map(|asked| format!("\n`--fix` can delete it where {}.\n", answer(asked)));
    format!(
        "# DPCT{id}\n\nA comment that SYCLomatic left for review, which the rule `{}` reports.\n\n\
         - What happened: {meaning}.\n- Concern: {}.\n- What to do: {action}; then delete the comment.\n{}",
        RULE.name,
        stake(*concern).1,
        deleted.unwrap_or_default(),
    )
}

fn stake(concern: Concern) -> (Severity, &'static str) {
    match concern {
        Concern::Correctness => (RULE.severity, "may change what the program does"),
        Concern::Portability => (Severity::Note, "may matter on another device"),
        Concern::Performance => (Severity::Note, "affects only speed"),
        Concern::Information => (Severity::Note, "for information"),
    }
}

fn advise(span: Span, id: u16) -> Advisory {
    let diagnostic = diagnostic(id);
    let (severity, label) = stake(diagnostic.concern);
    let message = format!("DPCT{id} is unresolved: {}", diagnostic.meaning);
    let help = format!("{}; then delete the comment", diagnostic.action);
    Advisory { severity, ..RULE.advise(Loc::plain(span), label, message, help) }
}
