//! Names an advisory for the services that follow it from one commit to the next.

use crate::advisory::Advisory;
use crate::driver::identity::{code, digest};
use crate::source::Sources;

/// 16 hex digits from the rule and the code, whatever its place and layout. The path takes no part, and equal code
/// gives equal digits.
pub fn fingerprint(advisory: &Advisory, sources: &Sources) -> String {
    let span = advisory.primary.span;
    digest(&format!("{}\n{}", advisory.rule, code(&sources.file(span.file).text, span)), 16)
}
