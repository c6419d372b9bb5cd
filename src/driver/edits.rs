//! What the uncommitted edits of a file may do to code that it now has no tie to.

use std::borrow::Cow;
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::preprocess::{Class, Lexer};
use crate::source::encoding::decode;
use crate::source::{Symbol, git};

/// The names that a file set, or took the address of, more often at the last commit. `None` if the edits may bear on any
/// code: they change its directives or its text up to its last include, or take something out of its declarations.
pub fn no_longer_set(path: &Path, now: &str) -> Option<Vec<Symbol>> {
    let (folder, name) = path.parent().zip(path.file_name())?;
    let Ok(old) = git::output(folder, &["cat-file", "blob", &format!("HEAD:./{}", name.display())]) else {
        // With no commit there are no edits. A file that the commit lacks may have had another name.
        return git::output(folder, &["rev-parse", "--verify", "HEAD"]).is_err().then(Vec::new);
    };
    let old = decode(&old);
    let (old, now) = (Skeleton::of(&old), Skeleton::of(now));
    let mut kept = now.declarations.iter();
    let spares_others = old.head == now.head
        && old.directives == now.directives
        && old.declarations.iter().all(|token| kept.any(|other| other == token));
    let fewer = old.targets.iter().filter(|&(target, count)| now.targets.get(target).is_none_or(|left| left < count));
    spares_others.then(|| fewer.map(|([_, name], _)| Symbol::from(name.as_ref())).collect())
}

/// The tokens of a file that other code can see.
#[derive(Default)]
struct Skeleton<'t> {
    /// All before the last include.
    head: Vec<Cow<'t, str>>,
    directives: Vec<Cow<'t, str>>,
    /// Those that no braces enclose but those of a namespace, an enum or an `extern` block. All, if braces do not pair.
    declarations: Vec<Cow<'t, str>>,
    /// How often each stands before an `=` or after an `&`, with the token before it, which tells a declaration.
    targets: FxHashMap<[Cow<'t, str>; 2], usize>,
}

impl Skeleton<'_> {
    fn of(text: &str) -> Skeleton<'_> {
        let (mut skeleton, mut tokens, mut head_length) = (Skeleton::default(), Vec::<Cow<str>>::new(), 0);
        let (mut in_directive, mut depth, mut opens_scope) = (false, 0usize, false);
        for lexeme in Lexer::new(text).filter(|lexeme| matches!(lexeme.class, Class::Token(_))) {
            let token = lexeme.text(text);
            in_directive = if lexeme.starts_line { token == "#" } else { in_directive };
            if in_directive && matches!(&*token, "include" | "include_next" | "import") {
                head_length = tokens.len();
            }
            opens_scope |= matches!(&*token, "namespace" | "enum" | "extern");
            depth += usize::from(token == "{" && (depth > 0 || !opens_scope));
            opens_scope &= !matches!(&*token, "{" | ";" | "(");
            skeleton.declarations.extend((depth == 0).then(|| token.clone()));
            depth = depth.saturating_sub((token == "}").into());
            skeleton.directives.extend(in_directive.then(|| token.clone()));
            tokens.push(token);
        }
        for three in tokens.windows(3).filter(|three| three[0] == "&" || three[2] == "=") {
            *skeleton.targets.entry([three[0].clone(), three[1].clone()]).or_default() += 1;
        }
        skeleton.head = tokens[..head_length].to_vec();
        if depth > 0 {
            skeleton.declarations = tokens;
        }
        skeleton
    }
}
