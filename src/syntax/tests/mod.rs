//! Source text in, a dump of the tree out.

mod agreement;
mod declarations;
mod dump;
mod expressions;
mod macros;
mod robustness;
mod statements;

use super::Parser;
use super::ast::{Item, Unit};
use crate::preprocess::{Token, TokenKind};
use crate::source::{FileId, Loc, Span};

const PUNCTUATORS: &str = "<<= >>= ... ->* <=> :: -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= .*";

fn lex(source: &str) -> Vec<Token> {
    let (mut tokens, mut rest) = (Vec::new(), source.trim_start());
    while let Some(first) = rest.chars().next() {
        let run = |extra: &str| rest.find(|c: char| !c.is_alphanumeric() && !extra.contains(c)).unwrap_or(rest.len());
        let (kind, length) = match first {
            '"' => (TokenKind::String, rest[1..].find(first).unwrap() + 2),
            '\'' => (TokenKind::Char, rest[1..].find(first).unwrap() + 2),
            '0'..='9' => (TokenKind::Number, run("._'")),
            'a'..='z' | 'A'..='Z' | '_' => (TokenKind::Word, run("_")),
            _ => (TokenKind::Punct, PUNCTUATORS.split(' ').find(|it| rest.starts_with(it)).map_or(1, str::len)),
        };
        let start = (source.len() - rest.len()) as u32;
        let loc = Loc::plain(Span { file: FileId(0), start, end: start + length as u32 });
        tokens.push(Token { kind, text: rest[..length].into(), loc });
        rest = rest[length..].trim_start();
    }
    tokens
}

fn parse(source: &str) -> Unit {
    Parser::default().parse(&lex(source))
}

fn show(unit: &Unit) -> String {
    dump::list(&unit.items, dump::item)
}

/// The dump of statements, read as the body of a function.
fn show_body(statements: &str) -> String {
    let unit = parse(&format!("void test() {{ {statements} }}"));
    let [Item::Function(function)] = unit.items.as_slice() else { return show(&unit) };
    dump::list(function.body.iter().flatten(), dump::stmt)
}

#[track_caller]
fn check(cases: &[(&str, &str)], show: impl Fn(&str) -> String) {
    let results = cases.iter().map(|&(source, expected)| (source, expected, show(source)));
    let failures: Vec<_> = results
        .filter(|(_, expected, actual)| expected != actual)
        .map(|(source, expected, actual)| format!("{source}\n  expected {expected}\n  actual   {actual}"))
        .collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[track_caller]
fn check_units(cases: &[(&str, &str)]) {
    check(cases, |source| show(&parse(source)));
}

#[track_caller]
fn check_bodies(cases: &[(&str, &str)]) {
    check(cases, show_body);
}
