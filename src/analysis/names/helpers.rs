//! The uses of dpct that only the preprocessor sees, and the code that is dpct itself.

use super::{HelperKind, HelperUse, Names};
use crate::analysis::Input;
use crate::preprocess::Token;
use crate::source::{Loc, Span};
use crate::sycl::dpct;

/// Adds includes and macros, then drops whatever lies inside a project's own copy of the library.
pub fn add_from_directives(input: &Input, names: &mut Names) {
    for include in input.trivia.includes.iter().filter(|include| dpct::is_header(&include.name)) {
        let name = include.name.as_str().into();
        let found = HelperUse { name, kind: HelperKind::Include, replacement: &dpct::INCLUDE };
        names.add_helper(Loc::plain(include.span), found);
    }
    for used in &input.trivia.library_macros {
        if let Some(replacement) = dpct::for_macro(&used.name) {
            names.add_helper(used.loc, HelperUse { name: used.name, kind: HelperKind::Macro, replacement });
        }
    }
    if names.helpers.is_empty() {
        return;
    }
    let definitions = library_definitions(input.tokens);
    names.helpers.retain(|loc, found| {
        let in_prelude = input.sources.file(loc.spelling.file).path.is_none() && found.kind != HelperKind::Macro;
        !in_prelude && !definitions.iter().any(|definition| definition.contains(loc.site))
    });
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
