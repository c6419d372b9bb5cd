//! The edits that mend a reliance on a sub-group size. Both need a review, and neither touches a macro.

use std::sync::Arc;

use super::{Context, wording};
use crate::advisory::{Edit, Fix};
use crate::analysis::width::Remedy;
use crate::preprocess::{Class, Lexer};
use crate::source::{Loc, Span};

/// The tokens from `start` on that stand outside all brackets, closing brackets included.
fn outer_tokens(text: &str, start: Span) -> impl Iterator<Item = (&str, Span)> {
    let (rest, mut depth) = (&text[start.start as usize..], 0);
    Lexer::new(rest).filter(|lexeme| lexeme.class != Class::Comment).filter_map(move |lexeme| {
        let spelling = &rest[lexeme.start as usize..lexeme.end as usize];
        depth -= i32::from(matches!(spelling, ")" | "]" | "}"));
        let is_outer = depth <= 0;
        depth += i32::from(matches!(spelling, "(" | "[" | "{"));
        is_outer
            .then_some((spelling, Span { start: start.start + lexeme.start, end: start.start + lexeme.end, ..start }))
    })
}

/// Requires `width` of each kernel, given by its function's name or its lambda's `[`.
pub fn pin(cx: &Context, kernels: &[Loc], width: u32) -> Option<Arc<Fix>> {
    let edit = |kernel: &Loc| {
        let file = cx.sources.file(kernel.site.file);
        let tokens: Vec<_> = outer_tokens(&file.text, kernel.site).take(16).collect();
        let body = tokens.iter().position(|(spelling, _)| matches!(*spelling, "{" | "->"))?;
        let (_, before) = tokens[..body].last().filter(|_| kernel.macro_body().is_none())?;
        let text = format!(" [[sycl::reqd_sub_group_size({width})]]");
        matches!(tokens[0].0, "[" | "operator").then_some(Edit { span: Span { start: before.end, ..*before }, text })
    };
    let lacking = cx.targets.lacking(width);
    let cost = if lacking.is_empty() {
        String::new()
    } else {
        format!(
            "this trades the error for a portability warning, as the kernel no longer launches on {}; ",
            wording::devices(&lacking)
        )
    };
    let review = format!("{cost}check that the work-group's last dimension is a multiple of {width}");
    let edits = kernels.iter().map(edit).collect::<Option<_>>()?;
    Some(Arc::new(Fix { title: format!("Require sub-groups of {width}"), review: Some(review), edits }))
}

/// Gives the operation at `sizing` its new operand.
pub fn regrow(cx: &Context, sizing: Loc, remedy: Remedy) -> Option<Arc<Fix>> {
    let (file, whole) = (cx.sources.file(sizing.site.file), sizing.site);
    let tokens: Vec<_> = outer_tokens(&file.text[..whole.end as usize], whole).collect();
    let at = tokens.iter().rposition(|(spelling, _)| *spelling == remedy.operator.spelling())?;
    let (before, after) = (tokens[..at].last()?.1, tokens.get(at + 1)?.1);
    let span = if remedy.is_left { Span { end: before.end, ..whole } } else { Span { start: after.start, ..whole } };
    let review =
        "check that nothing but the grid uses this value; sub-groups that have no work leave at the kernel's own test";
    Some(Arc::new(Fix {
        title: format!("Size the grid for sub-groups of {}", remedy.widest),
        review: Some(review.to_owned()),
        edits: vec![Edit { span, text: remedy.operand.to_string() }],
    }))
}
