//! Wording that the rules about host code share.

use super::wording;
use crate::advisory::Advisory;
use crate::checks::host::Named;
use crate::ir::host::Kind;
use crate::source::Loc;

pub fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Copy => "copy",
        Kind::Fill => "fill",
        Kind::Kernel => "kernel",
        Kind::HostTask => "host task",
        Kind::Barrier | Kind::Other => "command",
    }
}

pub fn name(memory: Named) -> String {
    memory.name.map_or_else(|| "the memory".to_owned(), |name| format!("`{name}`"))
}

/// The place that a trail leads to, and the calls that lead there.
pub fn end_and_calls(trail: &[Loc]) -> (&Loc, &[Loc]) {
    trail.split_last().expect("a trail has an end")
}

pub fn end(trail: &[Loc]) -> Loc {
    *end_and_calls(trail).0
}

/// Points to the calls that lead to the end of a trail.
pub fn relate_trail(advisory: &mut Advisory, trail: &[Loc]) {
    wording::relate_calls(advisory, end_and_calls(trail).1);
}
