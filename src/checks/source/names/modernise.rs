//! The edits that put a deprecated form's replacement in its place.

use super::deprecated::MethodCall;
use super::written::{self, Spelling, Word, replace};
use crate::advisory::Edit;
use crate::api::deprecated::{Change, Form};
use crate::checks::Input;
use crate::preprocess::{Include, Token};
use crate::source::{Loc, Sources, Span, Symbol, suffix};
use crate::syntax::ast::{Attribute, ExprKind, Segment};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewrite {
    pub edits: Vec<Edit>,
    /// What to check afterwards, if the edits are not safe.
    pub review: Option<&'static str>,
}

fn rewrite(sources: &Sources, form: &Form, edits: Vec<Edit>) -> Rewrite {
    Rewrite { edits: written::fitted(sources, edits), review: form.review }
}

/// `segments` end with the deprecated name, whose full form is `full`.
pub fn name(sources: &Sources, form: &Form, segments: &[Segment], full: &[Symbol]) -> Option<Rewrite> {
    let last = &segments[segments.len() - 1..];
    let edits = match form.change {
        Change::Last(new) => vec![replace(written::name_span(sources, last)?, new)],
        Change::InSycl(new) => vec![written::rename(sources, segments, full, new)?],
        Change::Whole(new) => vec![replace(written::name_span(sources, segments)?, new)],
        Change::Selector => return selector(sources, form, segments),
        Change::LocalAccessor => local_accessor(sources, segments)?,
        _ => return None,
    };
    Some(rewrite(sources, form, edits))
}

/// The new selectors are plain callables, so code that wants the old base class keeps the old ones.
fn selector(sources: &Sources, form: &Form, segments: &[Segment]) -> Option<Rewrite> {
    let name = segments.last()?.ident;
    let written = Spelling::at(sources, name.loc)?;
    if ["select_device", "device_selector"].iter().any(|word| written.whole_file().contains(word)) {
        return None;
    }
    let whole = written::name_span(sources, segments)?;
    // A using-declaration brings in only the old name.
    let new = format!("{}{}_v", if segments.len() == 1 { "sycl::" } else { "" }, sources.text(whole));
    let before = written.before(whole.start);
    match written.words().skip(1).take(4).map(|word| (word.text, word.span)).collect::<Vec<_>>()[..] {
        [("(", _), (")", end), ("," | ")" | "}", _), ..] | [("{", _), ("}", end), ("," | ")" | "}", _), ..]
            if before.ends_with(['(', '{', ',']) =>
        {
            let review =
                (!constructs_sycl_object(before)).then_some("that the selector only goes to SYCL's constructors");
            Some(Rewrite { review, ..rewrite(sources, form, vec![replace(whole.to(end), new)]) })
        }
        [(variable, _), (";", end), ..] | [(variable, _), ("{", _), ("}", _), (";", end)]
            if name.name == sources.text(name.loc.spelling).as_str() =>
        {
            let edits = vec![replace(whole.to(end), format!("auto {variable} = {new};"))];
            Some(Rewrite {
                edits,
                review: Some("that the variable is no class member, and is only passed to SYCL's constructors"),
            })
        }
        _ => None,
    }
}

/// Whether the text ends in `queue(`, `queue name{` or the like, where a selector is only called.
fn constructs_sycl_object(before: &str) -> bool {
    let statement = before.rsplit(';').next().unwrap_or(before);
    let is_class = |word: &str| matches!(word, "queue" | "device" | "platform");
    let mut words: Vec<&str> = written::words(statement).collect();
    // Earlier declarators of the same type, as in `queue a(...), b(`.
    while let [.., ")" | "}", ",", _, "(" | "{"] = words[..] {
        let mut depth = 0;
        let opens = |word: &&str| {
            depth += i32::from(matches!(*word, ")" | "}")) - i32::from(matches!(*word, "(" | "{"));
            depth == 0
        };
        words.truncate(words[..words.len() - 3].iter().rposition(opens).map_or(0, |open| open + 1));
    }
    match words[..] {
        [.., "sycl", "::", class, "(" | "{"] | [.., class, _, "(" | "{"] if is_class(class) => true,
        [.., "=" | "new" | "return", class, "(" | "{"] => is_class(class),
        _ => false,
    }
}

/// `accessor<T, N, mode, target::local>` becomes `local_accessor<T, N>`.
fn local_accessor(sources: &Sources, segments: &[Segment]) -> Option<Vec<Edit>> {
    let target = segments.last()?.ident.loc;
    let written = Spelling::at(sources, target)?;
    let start = written.before(target.spelling.start).rfind("accessor")?;
    let name = Span { start: start as u32, end: (start + "accessor".len()) as u32, ..target.spelling };
    let list = written.list_after(name, "<")?;
    let [_, _, mode, last] = &list.items[..] else { return None };
    let is_whole_word = !written.whole_file()[..start].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let is_plain = mode.last()?.text.ends_with("read_write") && last.last()?.span == target.spelling;
    let tail = Span { start: list.commas[1].start, end: list.close.start, ..name };
    (is_whole_word && is_plain).then(|| vec![Edit::before(name, "local_"), replace(tail, "")])
}

pub fn method(sources: &Sources, form: &Form, call: &MethodCall) -> Option<Rewrite> {
    let written = Spelling::at(sources, call.method.loc)?;
    let name = written.words().next().filter(|word| call.method.name == word.text)?.span;
    if let Change::Last(new) = form.change {
        return Some(rewrite(sources, form, vec![replace(name, new)]));
    }
    let list = written.arguments().filter(|list| list.items.len() == call.args.len())?;
    let is_simple = call.args.iter().all(|arg| matches!(arg.kind, ExprKind::Name(_)));
    let access = written.before(name.start);
    let access = access.strip_suffix("template").map_or(access, str::trim_end);
    let rest = Span { start: access.len() as u32, ..list.close };
    let edits = match form.change {
        Change::GroupBarrier if is_simple => {
            vec![Edit::before(receiver(&written, call, access)?, "sycl::group_barrier("), replace(rest, "get_group())")]
        }
        Change::GroupFunction(function) if !call.arrow && (is_simple || function != "group_barrier") => {
            let start = Edit::before(receiver(&written, call, access)?, format!("sycl::{function}("));
            let dot = Span { start: rest.start - 1, ..rest };
            let end = if function == "group_barrier" {
                replace(dot, ")")
            } else {
                replace(Span { end: list.open.end, ..dot }, ", ")
            };
            vec![start, end]
        }
        Change::Fence if is_simple && matches!(call.base.kind, ExprKind::Name(_)) => {
            let fence = "sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::work_group)";
            vec![replace(receiver(&written, call, access)?.to(list.close), fence)]
        }
        Change::MultiPointer => {
            let is_unwrapped = written.words_from(list.close.end).take(2).map(|word| word.text).eq([".", "get"]);
            let pointer = replace(rest, "template get_multi_ptr<sycl::access::decorated::no>()");
            [pointer].into_iter().chain((!is_unwrapped).then(|| Edit::after(rest, ".get()"))).collect()
        }
        Change::HostAccess if call.args.is_empty() => {
            let tag = match written.list_after(name, "<")?.items.last()?.last()?.text {
                "read" => "sycl::read_only",
                "write" => "sycl::write_only",
                "read_write" => "sycl::read_write",
                _ => return None,
            };
            vec![replace(rest, format!("get_host_access({tag})"))]
        }
        _ => return None,
    };
    Some(rewrite(sources, form, edits))
}

/// Where the receiver of a call starts. `access` is the file's text up to and with its `.` or `->`.
fn receiver(written: &Spelling, call: &MethodCall, access: &str) -> Option<Span> {
    let object = access.strip_suffix(if call.arrow { "->" } else { "." })?.trim_end();
    let at = |start: usize| Span { start: start as u32, end: object.len() as u32, ..call.method.loc.spelling };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    if matches!(&call.base.kind, ExprKind::Name(path) if path.single().is_some()) && object.ends_with(is_word) {
        let before = object.trim_end_matches(is_word);
        return (!before.trim_end().ends_with("##")).then(|| at(before.len()));
    }
    // In a macro's body, only the first token of the whole call has a place of its own.
    let start = if written.in_macro { call.loc.macro_body()? } else { call.loc.site };
    let words = || written.words_from(start.start).take_while(|word| word.span.end as usize <= object.len());
    let depth = |depth: i32, word: Word| {
        Some(depth + i32::from(word.text == "(") - i32::from(word.text == ")")).filter(|it| *it >= 0)
    };
    let is_whole = start.file == call.method.loc.spelling.file
        && words().last().is_some_and(|word| word.span.end as usize == object.len())
        && words().try_fold(0, depth) == Some(0);
    is_whole.then(|| at(start.start as usize))
}

pub fn attribute(sources: &Sources, form: &Form, attribute: &Attribute, is_lambda: bool) -> Option<Rewrite> {
    let Change::InSycl(new) = form.change else { return None };
    let written = Spelling::at(sources, attribute.loc)?;
    let words: Vec<Word> = written.words().take(5).collect();
    let edits = match (attribute.namespace, &words[..]) {
        (Some(namespace), _) => {
            let name = words.windows(3).find(|it| namespace == it[0].text && attribute.name == it[2].text)?;
            vec![replace(name[0].span.to(name[2].span), format!("sycl::{new}"))]
        }
        // Elsewhere the two syntaxes stand in different places.
        (None, [keyword @ Word { text: "__attribute__", .. }, _, _, name, _]) if is_lambda && !written.in_macro => {
            let list = written.list_after(name.span, "(")?;
            let end = written.list_after(keyword.span, "(")?.close;
            // The list may hold other attributes, and the standard form follows `mutable` where GNU's precedes it.
            (written.word_after(list.close) == ")" && matches!(written.word_after(end), "{" | "->" | "["))
                .then_some(())?;
            vec![
                replace(keyword.span.to(name.span), format!("[[sycl::{new}")),
                replace(Span { start: list.close.end, ..end }, "]]"),
            ]
        }
        _ => return None,
    };
    Some(rewrite(sources, form, edits))
}

/// `tokens[at]` is the `cl` of `cl::sycl`. `is_hidden` says that the project has a namespace `sycl` of its own.
pub fn namespace(sources: &Sources, tokens: &[Token], at: usize, is_hidden: bool) -> Option<Rewrite> {
    let written = Spelling::at(sources, tokens[at].loc)?;
    let words: Vec<Word> = written.words().take(4).collect();
    let [cl @ Word { text: "cl", .. }, Word { text: "::", .. }, sycl, rest @ ..] = &words[..] else { return None };
    let before = |distance: usize| at.checked_sub(distance).map_or("", |at| tokens[at].text.as_str());
    let is_global = before(1) == "::";
    let lead = usize::from(is_global);
    let edit = match ([before(3 + lead), before(2 + lead), before(1 + lead)], rest) {
        (["namespace", "sycl", "="], [end @ Word { text: ";", .. }]) if !written.in_macro => {
            replace(tokens[at - 3 - lead].loc.site.to(end.span), "")
        }
        (["namespace", "sycl", "="], _) => return None,
        ([_, previous, "namespace"], _) if previous != "using" => return None,
        _ if is_hidden && !is_global => replace(cl.span, ""),
        _ => replace(Span { end: sycl.span.start, ..cl.span }, ""),
    };
    Some(Rewrite { edits: vec![edit], review: None })
}

/// Only the old header declares the namespace `cl`, so it goes once no branch of any file names that.
pub fn header(input: &Input, include: &Include) -> Option<Rewrite> {
    let names_cl = |text: &str| {
        written::words(text)
            .collect::<Vec<_>>()
            .windows(2)
            .any(|pair| matches!(pair, ["cl", "::"] | ["namespace", "cl"]))
    };
    let files = input.trivia.with_included(input.trivia.includes.iter().map(|include| include.span.file));
    if files.into_iter().any(|file| names_cl(&input.sources.file(file).text)) {
        return None;
    }
    let start = include.span.start + input.sources.text(include.span).find(&include.name)? as u32;
    let written = Spelling::at(input.sources, Loc::plain(include.span))?;
    let is_header = input.sources.file(include.span.file).path.as_deref().is_some_and(suffix::is_header);
    let folder = written.words_from(start).next()?.span;
    Some(Rewrite {
        edits: vec![replace(folder, "sycl")],
        review: is_header.then_some("that no other file which includes this one names `cl::sycl`"),
    })
}
