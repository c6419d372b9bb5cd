//! Gives a helper more parameters. One that other code may call stays as it is, and gets an overload.

use super::body::Body;
use super::unit::Unit;
use super::writer::edited;
use crate::advisory::Edit;
use crate::source::{Span, suffix};

/// All the edits of the function, given those of its body, and how many of its calls are rewritten.
pub fn extend(unit: &Unit, body: &Body, added: &[String], calls: usize, mut edits: Vec<Edit>) -> Option<Vec<Edit>> {
    let (function, file) = (body.function, &body.file);
    let name = function.name.single()?;
    let is_fixed = !function.variadic && function.params.iter().all(|it| it.default.is_none() && !it.is_pack);
    let namesakes = || unit.named(name).iter().map(|&id| unit.functions[id]);
    let is_plain = is_fixed && function.name.last().args.is_none() && namesakes().all(|it| it.body.is_some());
    let at = body.tokens(function.name.loc.site).start;
    (is_plain && calls > 0 && file.text(at) == name.as_str() && file.text(at + 1) == "(").then_some(())?;
    if let Some(other) = namesakes().find(|other| other.params.len() == function.params.len() + added.len()) {
        // An earlier fix has added the overload.
        let own = other.params[function.params.len()..].iter().zip(added);
        return own
            .clone()
            .all(|(param, ours)| param.name.is_some_and(|it| ours.ends_with(it.name.as_str())))
            .then(Vec::new);
    }
    let close = file.close(at + 1)?;
    let list = match function.params.is_empty() {
        true => Edit { span: file.between(at + 1, close), text: added.join(", ") },
        false => {
            let end = file.span(close - 1).end;
            Edit { span: Span { start: end, end, ..body.extent }, text: format!(", {}", added.join(", ")) }
        }
    };
    edits.insert(0, list);

    let is_before = |at: usize| matches!(file.text(at), ";" | "{" | "}" | ":") || file.directive(at).is_some();
    let first = (0..at).rfind(|&at| is_before(at)).map_or(0, |at| at + 1);
    let real = unit.files.get(body.extent.file);
    let mentions = real.positions().filter(|&at| real.text(at) == name.as_str()).count();
    let is_private = file.source.path.as_deref().is_some_and(suffix::is_source)
        && !(first..at).any(|at| file.text(at) == "SYCL_EXTERNAL")
        && mentions == calls + 1
        && unit.input.tokens.iter().filter(|token| token.text == name).count() == mentions;
    if is_private {
        return Some(edits);
    }
    let last = body.tokens(body.place(function.loc.site)).end - 1;
    let whole = file.through(first, last);
    (file.text(last) == "}" && edits.iter().all(|edit| whole.contains(edit.span))).then_some(())?;
    let indent = body.indentation(whole.start).0;
    let copy = edited(&file.source.text, whole, &edits).replace("\r\n", "\n");
    // Two fixes that would each add the overload get in each other's way at the brace.
    Some(vec![Edit {
        span: file.span(last),
        text: format!("}}\n\n{indent}// The same, for the whole work-group to call.\n{indent}{copy}"),
    }])
}
