//! What identifies an advisory across edits.
