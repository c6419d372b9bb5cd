//! Whether the uncommitted edits of a file can bear on a function that it now has no tie to.

use std::borrow::Cow;
use std::path::Path;

use crate::preprocess::{Class, Lexer};
use crate::source::encoding::decode;
use crate::source::git;

/// Whether the edits since the last commit keep a file's directives, its `using`s and its text up to its last include,
/// and take nothing out of its declarations.
pub fn spares_others(path: &Path, now: &str) -> bool {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return true };
    let Ok(old) = git::output(folder, &["cat-file", "blob", &format!("HEAD:./{}", name.display())]) else {
        return true;
    };
    let old = decode(&old);
    let (old, now) = (Skeleton::of(&old), Skeleton::of(now));
    let mut kept = now.declarations.iter();
    old.head == now.head
        && old.directives == now.directives
        && old.declarations.iter().all(|token| kept.any(|other| other == token))
}

/// The tokens of a file that other code can see.
#[derive(Default)]
struct Skeleton<'t> {
    /// All before the last include.
    head: Vec<Cow<'t, str>>,
    /// With the names that a `using` brings in, outside functions and classes.
    directives: Vec<Cow<'t, str>>,
    /// Those that no braces enclose but those of a namespace or an `extern` block.
    declarations: Vec<Cow<'t, str>>,
}

impl Skeleton<'_> {
    fn of(text: &str) -> Skeleton<'_> {
        let (mut skeleton, mut head_length) = (Skeleton::default(), 0);
        let (mut in_directive, mut depth, mut opens_scope) = (false, 0usize, false);
        let mut in_using = false;
        for lexeme in Lexer::new(text).filter(|lexeme| matches!(lexeme.class, Class::Token(_))) {
            let token = lexeme.text(text);
            in_directive = if lexeme.starts_line { token == "#" } else { in_directive };
            if in_directive && matches!(&*token, "include" | "include_next" | "import") {
                head_length = skeleton.head.len();
            }
            opens_scope |= matches!(&*token, "namespace" | "extern");
            depth += usize::from(token == "{" && (depth > 0 || !opens_scope));
            opens_scope &= !matches!(&*token, "{" | ";" | "(");
            skeleton.declarations.extend((depth == 0).then(|| token.clone()));
            depth = depth.saturating_sub((token == "}").into());
            in_using = depth == 0 && (token == "using" || in_using && token != ";" && token != "=");
            skeleton.directives.extend((in_directive || in_using).then(|| token.clone()));
            skeleton.head.push(token);
        }
        skeleton.head.truncate(head_length);
        skeleton
    }
}
