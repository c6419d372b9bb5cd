//! The uses of dpct that the tree does not hold, and the code that is dpct itself.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{HelperKind, HelperUse, Names};
use crate::api::dpct;
use crate::checks::Input;
use crate::preprocess::{Token, TokenKind};
use crate::source::{Loc, Span, Symbol};

/// Adds includes, macros and what the parser dropped, then drops what lies in a project's own copy of the library.
pub fn add_from_tokens(input: &Input, names: &mut Names) {
    let definitions = LazyCell::new(|| library_definitions(input.tokens));
    // A project may keep the name for a header of its own that holds nothing of the library.
    let mut defines_library = FxHashMap::default();
    let mut is_library = |file| {
        *defines_library.entry(file).or_insert_with(|| {
            let files = input.trivia.with_included([file]);
            definitions.iter().any(|definition| files.contains(&definition.file))
        })
    };
    let includes = input.trivia.includes.iter().filter(|include| dpct::is_header(&include.name));
    for include in includes.filter(|include| include.file.is_none_or(&mut is_library)) {
        let name = include.name.as_str().into();
        let found = HelperUse { name, kind: HelperKind::Include, replacement: &dpct::INCLUDE };
        names.add_helper(Loc::plain(include.span), found);
    }
    for used in &input.trivia.library_macros {
        if let Some(replacement) = dpct::for_macro(&used.name) {
            names.add_helper(used.loc, HelperUse { name: used.name, kind: HelperKind::Macro, replacement });
        }
    }
    add_dropped(input.tokens, &definitions, names);
    names.helpers.retain(|loc, found| {
        let in_prelude = input.sources.file(loc.spelling.file).path.is_none() && found.kind != HelperKind::Macro;
        !in_prelude && !definitions.iter().any(|definition| definition.contains(loc.site))
    });
}

/// Qualified names in function types, `static_assert`, `catch` and code that did not parse.
fn add_dropped(tokens: &[Token], definitions: &LazyCell<Vec<Span>, impl FnOnce() -> Vec<Span>>, names: &mut Names) {
    let libraries = dpct::NAMESPACES.map(Symbol::from);
    let mentions: Vec<usize> = (1..tokens.len()).filter(|&at| libraries.contains(&tokens[at].text)).collect();
    // Where the project has a namespace of that name, only lookup can tell which one is meant.
    let is_declared = |&at: &usize| tokens.get(at + 1).is_some_and(|next| matches!(&*next.text, "{" | "="));
    let is_foreign = |at: &usize| !definitions.iter().any(|it| it.contains(tokens[*at].loc.site));
    if mentions.iter().filter(|at| is_declared(at)).any(is_foreign) {
        return;
    }
    let start = |loc: Loc| (loc.site.file, loc.site.start, loc.spelling.file, loc.spelling.start);
    let known: FxHashSet<_> = names.helpers.keys().map(|&loc| start(loc)).collect();
    for at in mentions {
        let rest =
            tokens[at + 1..].chunks_exact(2).take_while(|it| it[0].text == "::" && it[1].kind == TokenKind::Word);
        let path: Vec<&Token> = std::iter::once(&tokens[at]).chain(rest.map(|pair| &pair[1])).collect();
        if let [first, .., last] = path[..]
            && tokens[at - 1].text != "::"
            && !known.contains(&start(first.loc.to(last.loc)))
        {
            let full: Vec<Symbol> = path.iter().map(|token| token.text).collect();
            names.add_helper(first.loc.to(last.loc), HelperUse::named(&full, HelperKind::Name));
        }
    }
}

/// The extent of each `namespace dpct { ... }` at the top level.
fn library_definitions(tokens: &[Token]) -> Vec<Span> {
    let mut definitions = Vec::new();
    let (mut depth, mut open) = (0_usize, None);
    for (at, token) in tokens.iter().enumerate() {
        match token.text.as_str() {
            "namespace" if depth == 0 => {
                let text = |ahead: usize| tokens.get(at + ahead).map_or("", |token| token.text.as_str());
                open = (dpct::is_library_namespace(text(1)) && matches!(text(2), "{" | "::")).then_some(token.loc.site);
            }
            "{" => depth += 1,
            "}" => {
                depth = depth.saturating_sub(1);
                definitions.extend(open.take_if(|_| depth == 0).map(|start| start.to(token.loc.site)));
            }
            _ => {}
        }
    }
    definitions
}
