//! Code as it stands in its file, before macros are expanded: what an edit has to work on.

use std::sync::Arc;

use crate::advisory::{Edit, joined};
use crate::limits::MOST_EDITED_TOKENS;
use crate::preprocess::{Class, Lexer};
use crate::source::{Loc, SourceFile, Sources, Span, Symbol};
use crate::syntax::ast::Segment;

#[derive(Clone, Copy)]
pub struct Word<'t> {
    pub text: &'t str,
    pub span: Span,
}

/// A bracketed list, split at its own commas.
pub struct List<'t> {
    pub open: Span,
    pub items: Vec<Vec<Word<'t>>>,
    pub commas: Vec<Span>,
    pub close: Span,
}

/// The text around one token.
pub struct Spelling {
    file: Arc<SourceFile>,
    at: Span,
    pub in_macro: bool,
}

impl Spelling {
    /// `None` for a token that no file holds.
    pub fn at(sources: &Sources, loc: Loc) -> Option<Spelling> {
        let file = sources.file(loc.spelling.file);
        file.path.is_some().then(|| Spelling { file, at: loc.spelling, in_macro: loc.macro_body().is_some() })
    }

    /// The token and those after it, up to a directive or the end of its macro.
    pub fn words(&self) -> impl Iterator<Item = Word<'_>> {
        self.words_from(self.at.start)
    }

    pub fn words_from(&self, offset: u32) -> impl Iterator<Item = Word<'_>> {
        let text = &self.file.text[offset as usize..];
        let lexemes = Lexer::new(text).filter(|lexeme| lexeme.class != Class::Comment).take(MOST_EDITED_TOKENS);
        lexemes.map_while(move |lexeme| {
            let word = &text[lexeme.start as usize..lexeme.end as usize];
            let is_new_line = lexeme.starts_line && text[..lexeme.start as usize].contains('\n');
            let span = Span { start: offset + lexeme.start, end: offset + lexeme.end, ..self.at };
            (!(is_new_line && (self.in_macro || word == "#"))).then_some(Word { text: word, span })
        })
    }

    pub fn word_after(&self, span: Span) -> &str {
        self.words_from(span.end).next().map_or("", |word| word.text)
    }

    /// The text before an offset, without the space at its end.
    pub fn before(&self, offset: u32) -> &str {
        self.file.text[..offset as usize].trim_end()
    }

    pub fn whole_file(&self) -> &str {
        &self.file.text
    }

    /// The list that opens right after `span` with `(`, `{` or `<`.
    pub fn list_after(&self, span: Span, opener: &str) -> Option<List<'_>> {
        let mut words = self.words_from(span.end);
        let open = words.next().filter(|word| word.text == opener)?.span;
        let (mut items, mut commas, mut current) = (Vec::new(), Vec::new(), Vec::new());
        let (mut depth, mut angles) = (0, 0);
        for word in words {
            let counts_angles = opener == "<" && depth == 0;
            let closed = if counts_angles && matches!(word.text, ">" | ">>") { word.text.len() as u32 } else { 0 };
            if closed > angles || depth == 0 && matches!(word.text, ")" | "]" | "}") {
                items.extend((!current.is_empty() || !items.is_empty()).then_some(current));
                let start = word.span.start + angles;
                let is_own = (closed > 0) == (opener == "<");
                return is_own.then_some(List { open, items, commas, close: Span { start, end: start + 1, ..open } });
            }
            angles -= closed;
            match word.text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                "<" if counts_angles => angles += 1,
                "," if depth == 0 && angles == 0 => {
                    commas.push(word.span);
                    items.push(std::mem::take(&mut current));
                    continue;
                }
                _ => {}
            }
            current.push(word);
        }
        None
    }

    /// The arguments of the call whose name this is, past any template arguments.
    pub fn arguments(&self) -> Option<List<'_>> {
        self.list_after(self.list_after(self.at, "<").map_or(self.at, |list| list.close), "(")
    }
}

/// The tokens of a text, in every branch of its `#if`s.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    Lexer::new(text).filter(|it| it.class != Class::Comment).map(|it| &text[it.start as usize..it.end as usize])
}

pub fn replace(span: Span, text: impl Into<String>) -> Edit {
    Edit { span, text: text.into() }
}

/// Where a qualified name is written, if it stands in one piece.
pub fn name_span(sources: &Sources, segments: &[Segment]) -> Option<Span> {
    let (first, last) = (segments.first()?.ident, segments.last()?.ident);
    // A macro may stand for the qualifier.
    let is_abbreviated = first.loc.macro_body().is_some() && last.loc.macro_body().is_none();
    let written = Spelling::at(sources, if is_abbreviated { Loc::plain(first.loc.site) } else { first.loc })?;
    let mut words = written.words().take(2 * segments.len());
    let start = words.next()?;
    let mut end = start;
    while end.span != last.loc.spelling {
        words.next().filter(|word| word.text == "::")?;
        end = words.next()?;
    }
    (last.name == end.text).then(|| start.span.to(end.span))
}

/// Writes `sycl::{new}` for the name whose full form is `full`, keeping the code's own spelling of `sycl`.
pub fn rename(sources: &Sources, segments: &[Segment], full: &[Symbol], new: &str) -> Option<Edit> {
    let inner = segments.len().checked_sub(full.len() - 1).filter(|&qualifiers| qualifiers > 0 && full.len() > 1);
    let inner = inner.map(|at| &segments[at..]).filter(|it| it.iter().map(|it| &it.ident.name).eq(&full[1..]));
    let is_whole =
        |it: &&[Segment]| it[0].ident.loc.macro_body().is_some() == it[it.len() - 1].ident.loc.macro_body().is_some();
    match inner.filter(is_whole) {
        Some(inner) => Some(replace(name_span(sources, inner)?, new)),
        None => Some(replace(name_span(sources, segments)?, format!("sycl::{new}"))),
    }
}

/// The float literal with the value of a plain decimal one: `2.0f` for `2` or `2.0`.
pub fn as_float_literal(literal: &str) -> Option<String> {
    let value: f64 = literal.parse().ok().filter(|_| literal.starts_with(|c: char| c.is_ascii_digit() || c == '.'))?;
    if literal.contains(['.', 'e', 'E']) {
        fits_float(value).then(|| format!("{literal}f"))
    } else {
        (literal == "0" || !literal.starts_with('0')).then(|| format!("{literal}.0f"))
    }
}

pub fn fits_float(value: f64) -> bool {
    value == 0.0 || (value as f32).is_normal()
}

/// Converts the expression that these tokens spell to a floating type.
pub fn converted(words: &[Word], ty: &str) -> Vec<Edit> {
    match words {
        [literal] | [Word { text: "-", .. }, literal]
            if let Some(text) = as_float_literal(literal.text).filter(|_| ty == "float") =>
        {
            vec![replace(literal.span, text)]
        }
        [first, ..] => {
            vec![Edit::before(first.span, format!("static_cast<{ty}>(")), Edit::after(words[words.len() - 1].span, ")")]
        }
        [] => Vec::new(),
    }
}

/// Joins the edits, keeps the comments in what they replace, and spells `sycl::` as their file has to.
pub fn fitted(sources: &Sources, edits: Vec<Edit>) -> Vec<Edit> {
    let fit = |Edit { span, mut text }| {
        let file = sources.file(span.file);
        if text.contains("sycl::") && !text.contains("reqd_") && qualifies_sycl(&file.text) {
            text = text.replace("sycl::", "::sycl::").replace("::::", "::");
        }
        let old = &file.text[span.start as usize..span.end as usize];
        let comments = Lexer::new(old).filter(|lexeme| lexeme.class == Class::Comment);
        let comments = comments.map(|lexeme| old[lexeme.start as usize..lexeme.end as usize].trim_end());
        // The space keeps a comment from making another with a `/` before it.
        let kept = comments.map(|it| format!(" {it}{}", if it.starts_with("//") { '\n' } else { ' ' }));
        Edit { span, text: kept.chain([text]).collect() }
    };
    joined(edits).into_iter().map(fit).collect()
}

/// Whether the text writes `::sycl::`, as code does that lies in a namespace `sycl` of its own.
fn qualifies_sycl(text: &str) -> bool {
    text.match_indices("::sycl::").any(|(at, _)| !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_'))
}
