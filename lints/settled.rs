//! SYCLomatic's comments, deleted by the fix that does what they ask.

use std::sync::Arc;

use super::Context;
use crate::advisory::Fix;
use crate::rewrite::comments::Comments;
use crate::source::Span;

/// The fix, also deleting the comments with these ids above the statements that it edits.
pub fn with_comments(cx: &Context, fix: Option<Arc<Fix>>, ids: &[u16]) -> Option<Arc<Fix>> {
    let (mut fix, comments) = (fix?, Comments::new(cx.sources));
    let edited: Vec<Span> = fix.edits.iter().map(|edit| edit.span).collect();
    let is_asked = |&(span, id): &(Span, u16)| ids.contains(&id) && edited.iter().any(|edit| edit.file == span.file);
    let mut found: Vec<_> =
        cx.facts.names.comments().filter(is_asked).filter_map(|(id, _)| comments.around(id)).collect();
    found.retain(|comment| edited.iter().any(|&edit| comment.subject.contains(edit)));
    found.sort_by_cached_key(|comment| cx.sources.order(comment.deletion.span));
    if !found.is_empty() {
        Arc::make_mut(&mut fix).edits.extend(found.into_iter().map(|comment| comment.deletion));
    }
    Some(fix)
}
