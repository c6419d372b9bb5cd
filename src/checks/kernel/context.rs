//! What several checks ask of a kernel: where its calls, loops and terms stand, and how large its work-group is.

use crate::ir::kernel::Access;
use crate::ir::term::{CallId, Deps, LoopId, Term};
use crate::solve::Subject;
use crate::source::Loc;

/// The name of the kernel's own function, or else its launch.
pub fn own_function(subject: &Subject) -> Loc {
    subject.kernel.reached.first().map_or(subject.kernel.entry.loc(), |first| first.function.loc)
}

/// The calls from the kernel's own function down to this one, outermost first.
pub fn calls(subject: &Subject, call: Option<CallId>) -> Vec<Loc> {
    let stack = subject.terms.stack(call).take_while(|&call| Some(call) != subject.kernel.call);
    let mut calls: Vec<Loc> = stack.map(|call| subject.terms[call].loc).collect();
    calls.reverse();
    calls
}

/// The work-items in a range, which may be more than a number holds.
pub fn volume(extents: &[i64]) -> i64 {
    extents.iter().fold(1, |volume, &extent| volume.saturating_mul(extent))
}

/// The work-items in a work-group, if the source fixes that.
pub fn group_size(subject: &Subject) -> Option<i64> {
    Some(volume(&subject.shape()?))
}

/// Whether the host made a term before the kernel began.
pub fn is_from_host(subject: &Subject, term: Term) -> bool {
    subject.kernel.call.is_some_and(|start| subject.terms.predates(term, start))
}

/// A loop and those around it, as far as they are the kernel's and not the host's.
pub fn own_loops<'s>(subject: &'s Subject, innermost: Option<LoopId>) -> impl Iterator<Item = LoopId> + 's {
    subject.terms.nest(innermost).take_while(|&id| Some(id) > subject.kernel.in_loop)
}

/// Whether an access may read another work-group's signal: it gives an atomic or volatile value in global memory.
pub fn reads_flag(subject: &Subject, access: &Access) -> bool {
    let terms = subject.terms;
    let is_flag = access.atomic.is_some() || terms.depends(access.address, Deps::VOLATILE);
    is_flag && access.result.is_some() && terms[access.address].block.is_none()
}
