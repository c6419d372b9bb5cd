//! A kernel that asks for what its kind of launch does not have.

use super::Launch;
use crate::ir::kernel::Entry;
use crate::ir::term::{Deps, Reason};
use crate::solve::Subject;
use crate::source::Loc;
use crate::witness::Witness;

#[derive(Clone, Debug)]
pub struct Misuse {
    pub entry: Entry,
    pub loc: Loc,
    pub lacking: Lacking,
    pub witness: Witness,
}

#[derive(Clone, Debug)]
pub enum Lacking {
    /// The launch has no work-groups, and the kernel uses the local accessor that is made here.
    WorkGroups {
        accessor: Loc,
    },
    Dimension {
        asked: i64,
        dimensions: usize,
    },
}

impl Launch<'_> {
    pub(super) fn local_accessor_without_groups(&self) -> Option<Misuse> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        kernel.accesses.iter().filter(|_| kernel.layout.lacks_work_groups).find_map(|access| {
            let block = terms[access.address].block.filter(|block| terms.notes.local_accessors.contains(block))?;
            let lacking = Lacking::WorkGroups { accessor: terms[block].loc };
            Some(Misuse { entry: kernel.entry, loc: access.loc, lacking, witness: self.subject.any_run(access.path) })
        })
    }
}

pub fn missing_dimensions(subject: &Subject) -> Vec<Misuse> {
    let (terms, kernel) = (subject.terms, subject.kernel);
    // The number of dimensions that execution gives an item can be a guess. The kernel's own types are none.
    let asked = kernel.layout.stray_queries.iter().filter(|query| kernel.layout.declared == Some(query.dimensions));
    // A test that is the same for all work-items may be one of the number of dimensions.
    let reached = asked.filter(|query| {
        terms.steps(query.path, kernel.root).map(|step| terms[step]).all(|step| {
            matches!(step.reason, Reason::Alive(_) | Reason::LoopTest)
                || terms.depends(step.condition, Deps::VARYING | Deps::GROUP)
        })
    });
    let misuses = reached.map(|query| {
        let lacking = Lacking::Dimension { asked: query.asked, dimensions: query.dimensions };
        Misuse { entry: kernel.entry, loc: query.loc, lacking, witness: subject.any_run(query.path) }
    });
    misuses.collect()
}
