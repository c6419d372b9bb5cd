//! The queues that a program makes itself. dpct's waits for a whole device stand for CUDA's, which cover every stream,
//! so where a stream has become a queue of the program's own, a wait on one queue will not do.
//!
//! Tokens are judged, so that skipped branches and sources without dpct count too. Doubt counts as a queue.

use crate::api::dpct::is_queue_accessor;
use crate::rewrite::written::Written;
use crate::source::Span;

pub struct OwnQueue {
    pub place: Span,
    /// The name of the plain variable that holds it, if it is one queue and not several.
    pub variable: Option<String>,
}

/// `guards` are those of the definitions of the shared queue and the streams.
pub fn own_queues(file: &Written, guards: &[String]) -> Vec<OwnQueue> {
    let is_shared =
        |at: usize| file.branches(at).any(|branch| guards.iter().any(|guard| file.text(branch + 2) == guard));
    let opens_sycl = file.opens_namespace("sycl");
    let is_type = |at: usize| match file.before(at) {
        "::" => file.before(at - 1) == "sycl",
        before => !matches!(before, "." | "->" | "&" | "*" | "queue") && opens_sycl,
    };
    let types = file.positions().filter(|&at| file.text(at) == "queue" && is_type(at) && !is_shared(at));
    types.filter_map(|at| made_at(file, at)).collect()
}

/// For the last token of the type's name.
fn made_at(file: &Written, at: usize) -> Option<OwnQueue> {
    let made = |variable| Some(OwnQueue { place: file.span(at), variable });
    let is_copy = |open: usize| {
        let last = file.close(open).and_then(|close| close.checked_sub(3));
        last.is_some_and(|name| is_queue_accessor(file.text(name)) && file.text(name + 1) == "(")
    };
    let start = (0..at).rev().step_by(2).take_while(|&colons| file.text(colons) == "::").last().map_or(at, |it| it - 1);
    let name = at + 1 + usize::from(file.text(at + 1) == "const");
    match (file.text(name), file.text(name + 1)) {
        ("&" | "&&" | "*" | "::" | ")", _) => None,
        ("(" | "{", _) if is_copy(name) => None,
        ("(" | "{", _) => {
            let is_stored = file.before(start) == "=" && file.before(start - 2) == "auto";
            made(is_stored.then(|| file.before(start - 1).to_owned()))
        }
        _ if !file.is_word(name) => made(None).filter(|_| !file.is_in_parentheses(at) || file.text(name) != ","),
        // A parameter, or a copy of a queue that is found where it is made.
        (_, "=" | ")") => None,
        (_, ",") if file.is_in_parentheses(at) => None,
        _ if file.before(start) == "extern" => None,
        (_, "(" | "{") if is_copy(name + 1) => None,
        (variable, "(" | "{" | ";") => {
            let is_alone = file.expression_end(name).is_some_and(|end| file.text(end) == ";");
            made(is_alone.then(|| variable.to_owned()))
        }
        _ => made(None),
    }
}
