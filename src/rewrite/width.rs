//! The edits that mend a reliance on a sub-group size.

use super::tokens::{Token, outer_tokens, tokens};
use crate::advisory::Edit;
use crate::checks::kernel::width::Remedy;
use crate::limits::MOST_HEAD_TOKENS;
use crate::source::{Loc, Sources, Span};

/// Requires `width` of a kernel, given by its function's name or its lambda's `[`, unless a macro writes it.
pub fn pin(sources: &Sources, kernel: Loc, width: u32) -> Option<Edit> {
    let attribute = format!("[[sycl::reqd_sub_group_size({width})]]");
    let file = sources.file(kernel.site.file);
    let head: Vec<_> = outer_tokens(&file.text, kernel.site).take(MOST_HEAD_TOKENS).collect();
    let body = head.iter().position(|(spelling, _)| matches!(*spelling, "{" | "->"))?;
    let after = |(_, span): Token| Edit::after(span, format!(" {attribute}"));
    match head[..body] {
        _ if kernel.macro_body().is_some() => None,
        [("[", _), .., last] => Some(after(last)),
        // After a function's parameters it would belong to the type. After its name it is always in place.
        [("operator", name), _, last_of_name, ..] => match tokens(&file.text[..name.start as usize], name.file)[..] {
            [.., (";" | "{" | "}" | ":" | ">", _), ("void", result)] => {
                Some(Edit::before(result, format!("{attribute} ")))
            }
            _ => Some(after(last_of_name)),
        },
        _ => None,
    }
}

/// Gives the operation at `whole` its new operand, wherever its expression repeats it, as one that rounds up does.
pub fn regrow(sources: &Sources, whole: Span, remedy: Remedy) -> Option<Vec<Edit>> {
    let file = sources.file(whole.file);
    let outer: Vec<_> = outer_tokens(&file.text[..whole.end as usize], whole).collect();
    let operator = outer.iter().rfind(|(spelling, _)| *spelling == remedy.operator.spelling())?.1;
    let tokens = tokens(&file.text, whole.file);
    let position = |offset: u32| tokens.partition_point(|(_, span)| span.start < offset);
    let (first, at, length) =
        (position(whole.start), position(operator.start), position(whole.end) - position(whole.start));
    let operand = if remedy.is_left { 0..at - first } else { at + 1 - first..length };
    let ends = |(spelling, _): &Token| matches!(*spelling, ";" | "," | "{" | "}" | "=");
    let start = tokens[..first].iter().rposition(ends).map_or(0, |end| end + 1);
    let end = first + length + tokens[first + length..].iter().position(ends)?;
    let is_copy = |&copy: &usize| (0..length).all(|step| tokens[copy + step].0 == tokens[first + step].0);
    let copies: Vec<usize> = (start..=end - length).filter(is_copy).collect();
    // A smaller term that rounds up, over a divisor that is written some other way, would only shrink the grid.
    let rounds_up = |&copy: &usize| {
        let next = tokens[copy + length..].iter().find(|(spelling, _)| *spelling != ")");
        next.is_some_and(|(spelling, _)| *spelling == "-")
    };
    if operand.is_empty() || copies.iter().all(rounds_up) {
        return None;
    }
    let edit = |copy: &usize| Edit {
        span: tokens[copy + operand.start].1.to(tokens[copy + operand.end - 1].1),
        text: remedy.operand.to_string(),
    };
    let edits: Vec<Edit> = copies.iter().map(edit).collect();
    (sources.text(edits[0].span) != edits[0].text).then_some(edits)
}
