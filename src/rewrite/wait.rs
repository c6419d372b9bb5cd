//! The edit that waits for a command where it is submitted.

use crate::advisory::Edit;
use crate::ir::host::WaitSite;
use crate::source::{Sources, Span, line_start};

pub fn wait_at(sources: &Sources, site: WaitSite) -> Option<Edit> {
    let (WaitSite::Call(loc) | WaitSite::Declaration(loc, _)) = site;
    let (span, file) = (Some(loc.site).filter(|_| loc.site == loc.spelling)?, sources.file(loc.site.file));
    let (before, after) = file.text.split_at(span.end as usize);
    let insert = |skipped: usize, text: String| {
        let at = span.end + skipped as u32;
        Edit { span: Span { start: at, end: at, ..span }, text }
    };
    match site {
        WaitSite::Call(_) => {
            let ends_there = before.ends_with(')') && after.trim_start().starts_with([';', ')']);
            ends_there.then(|| insert(0, ".wait()".to_owned()))
        }
        // In the head of an `if` or a `for` it does not begin a line, and no statement may follow it.
        WaitSite::Declaration(_, event) => {
            let indent = &before[line_start(before, span.start as usize)..span.start as usize];
            let rest = after.lines().next().unwrap_or_default();
            let ends_line = rest.trim().is_empty() || rest.trim_start().starts_with("//") && !rest.ends_with('\\');
            (indent.trim().is_empty() && before.ends_with(';') && ends_line)
                .then(|| insert(rest.len(), format!("\n{indent}{event}.wait();")))
        }
    }
}
