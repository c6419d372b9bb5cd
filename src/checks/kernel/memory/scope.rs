//! Atomics whose scope leaves out some of the work-groups that update one place in global memory.

use crate::api::memory::Reach;
use crate::checks::kernel::context::calls;
use crate::ir::address;
use crate::ir::kernel::{Access, Entry};
use crate::ir::term::{Deps, Op, Term};
use crate::solve::Subject;
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;
use crate::witness::Witness;

#[derive(Clone, Debug)]
pub struct NarrowAtomic {
    pub entry: Entry,
    pub witness: Witness,
    pub declared: Loc,
    pub operation: Loc,
    /// The calls that lead to the operation, outermost first.
    pub calls: Vec<Loc>,
}

pub fn find(subject: &Subject) -> Vec<NarrowAtomic> {
    subject.kernel.accesses.iter().filter_map(|access| judge(subject, access)).collect()
}

fn judge(subject: &Subject, access: &Access) -> Option<NarrowAtomic> {
    use BinaryOp::{Ge, Gt, Le, Lt};
    let (terms, kernel, model) = (subject.terms, subject.kernel, access.atomic?.model);
    let (Entry::Launch { .. }, Some(operand), true) = (kernel.entry, access.stored, model.reach? < Reach::Device)
    else {
        return None;
    };
    let is_common = !terms.depends(access.address, Deps::GROUP | Deps::DATA)
        && terms[access.address].block.is_none()
        && terms.is_held_by_host(address::root(terms, access.address));
    // Any test of the group's id but the problem's bounds may leave one group alone here.
    let may_pick_group = |(test, _): (Term, bool)| match terms[test].op {
        _ if !terms.depends(test, Deps::GROUP) => false,
        Op::Binary(Lt | Le | Gt | Ge, _, bound) => {
            !terms.depends(test, Deps::DATA) && !terms.depends(bound, Deps::SYMBOL)
        }
        Op::Alive(_) => false,
        _ => !terms.depends(test, Deps::DATA),
    };
    let mut tests = terms.tests(access.path, kernel.root);
    if !is_common || kernel.layout.dimensions == 0 || tests.any(may_pick_group) {
        return None;
    }
    let question = subject.ask(&[access.path], &[operand]);
    let groups = question.typical(subject.usual_geometry())?.sample.groups;
    groups.iter().any(|&count| count > 1).then(|| NarrowAtomic {
        entry: kernel.entry,
        witness: subject.any_run(access.path),
        declared: model.declared,
        operation: access.loc,
        calls: calls(subject, access.call),
    })
}
