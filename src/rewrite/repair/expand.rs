//! Writes out the macros that hide a fault's statements, so that barriers can go between them.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::unit::Unit;
use crate::preprocess::{Token, TokenKind};
use crate::rewrite::written::Written;
use crate::source::{Loc, SourceFile, Span};
use crate::syntax::Parser;
use crate::syntax::ast::{Item, Stmt};

/// A function's statements, in a copy of their file.
pub struct Expanded {
    pub file: Written,
    pub statements: Vec<Stmt>,
    /// Each invocation, and what it has become. In order.
    pub macros: Vec<(Span, Span)>,
}

/// `None` if there is no such macro in `extent`, or one cannot be written out.
pub fn expand(unit: &Unit, extent: Span, faults: &FxHashSet<Span>) -> Option<Expanded> {
    let is_inside = |token: &&Token| extent.contains(token.loc.site);
    let tokens: Vec<&Token> = unit.input.tokens.iter().skip_while(|it| !is_inside(it)).take_while(is_inside).collect();
    let holds_statement = |token: &&&Token| {
        token.loc.macro_body().is_some()
            && (token.text == ";" || is_assignment(&token.text))
            && faults.iter().any(|&fault| token.loc.site.contains(fault))
    };
    let mut invocations: Vec<Span> = tokens.iter().filter(holds_statement).map(|token| token.loc.site).collect();
    invocations.dedup_by(|inner, outer| outer.contains(*inner));
    invocations.first()?;

    let source = unit.input.sources.file(extent.file);
    let (mut text, mut copied, mut macros, mut moved) = (String::new(), 0, Vec::new(), Vec::new());
    let invocation = |token: &Token| invocations.iter().copied().find(|it| it.contains(token.loc.site));
    for run in tokens.chunk_by(|a, b| invocation(a) == invocation(b)) {
        let Some(site) = invocation(run[0]) else {
            let loc = |Loc { site, spelling }: Loc| {
                let site_now = moved_by(&macros, site);
                Loc { site: site_now, spelling: if spelling == site { site_now } else { spelling } }
            };
            moved.extend(run.iter().map(|&&token| Token { loc: loc(token.loc), ..token }));
            continue;
        };
        text += source.text.get(copied..site.start as usize)?;
        let (start, mut previous) = (text.len() as u32, None);
        for &token in run {
            text += if previous.replace(token).is_some_and(|last| is_spaced(last, token)) { " " } else { "" };
            let from = text.len() as u32;
            text += &spelling(unit, token)?;
            moved.push(Token { loc: Loc::plain(Span { start: from, end: text.len() as u32, ..site }), ..*token });
        }
        macros.push((site, Span { start, end: text.len() as u32, ..site }));
        copied = site.end as usize;
    }
    text += &source.text[copied..];

    let loc = moved[0].loc;
    let token = |text: &str, kind| Token { kind, text: text.into(), loc };
    let head = ["void", "f"].map(|word| token(word, TokenKind::Word));
    let [open, close, begin, end] = ["(", ")", "{", "}"].map(|mark| token(mark, TokenKind::Punct));
    let tree = Parser::default().parse(&[&head[..], &[open, close, begin], &moved, &[end]].concat());
    let [Item::Function(function)] = &tree.items[..] else { return None };
    let file = Written::new(extent.file, Arc::new(SourceFile::new(source.path.clone(), source.name.clone(), text)));
    Some(Expanded { file, statements: function.body.clone()?, macros })
}

/// Where a place lies once the macros are written out. One inside a macro becomes all of it.
pub fn moved_by(macros: &[(Span, Span)], place: Span) -> Span {
    let shift = |offset: u32| {
        let before = macros.iter().rfind(|(old, _)| old.file == place.file && old.end <= offset);
        before.map_or(offset, |(old, new)| new.end + (offset - old.end))
    };
    let inside = macros.iter().find(|(old, _)| old.contains(place));
    inside.map_or(Span { start: shift(place.start), end: shift(place.end), ..place }, |(_, new)| *new)
}

pub fn is_assignment(text: &str) -> bool {
    text.ends_with('=') && !matches!(text, "==" | "!=" | "<=" | ">=")
}

/// A constant keeps its name. There is no spelling for what another build may define differently.
fn spelling(unit: &Unit, token: &Token) -> Option<String> {
    let Some(body) = token.loc.macro_body() else { return Some(token.text.to_string()) };
    let (file, at) = unit.files.token(body)?;
    let name = (0..at).rfind(|&word| file.text(word) == "define" && file.before(word) == "#")? + 1;
    let has_parameters = file.has_parameters(name);
    let end = file.directive_end(at);
    if !has_parameters && end == name + 1 {
        return Some(file.text(name).to_owned());
    }
    let is_code = has_parameters || (name..=end).any(|at| file.text(at) == ";" || is_assignment(file.text(at)));
    (is_code && file.condition(at).is_none()).then(|| token.text.to_string())
}

fn is_spaced(last: &Token, next: &Token) -> bool {
    let (a, b) = (last.loc.spelling, next.loc.spelling);
    let is_applied = matches!(next.text.as_str(), "(" | "[")
        && (last.kind == TokenKind::Word || last.text == "]")
        && !matches!(last.text.as_str(), "if" | "for" | "while");
    let are_joined = a.file == b.file && a.end == b.start;
    !(are_joined
        || is_applied
        || matches!(last.text.as_str(), "(" | "[" | "." | "->" | "::")
        || matches!(next.text.as_str(), ")" | "]" | "," | ";" | "." | "->"))
}
