//! Where code out of sight may hold a lock in a kernel.

use super::Interpreter;
use super::value::Ty;
use crate::ir::term::{Deps, LoopId, Term};
use crate::syntax::ast::{Init, Variable};

impl<'a> Interpreter<'_, 'a> {
    /// Notes an address that all work-items hand to code out of sight.
    pub(super) fn note_lock(&mut self, word: Term) {
        let Some(kernel) = self.kernel.as_mut().filter(|_| self.dry_runs == 0) else { return };
        let now = kernel.accesses.len();
        let start = *kernel.lock_starts.entry(self.terms[word].fingerprint).or_insert(now);
        kernel.locks.push(start..now);
    }

    pub(super) fn lock_count(&self) -> usize {
        self.kernel.as_ref().map_or(0, |kernel| kernel.locks.len())
    }

    /// A guard gives back the locks that its constructor took, the `earlier` ones aside, in a destructor that is not run.
    pub(super) fn note_guard(&mut self, variable: &Variable, ty: &Ty<'a>, earlier: usize) {
        let Some(kernel) = self.kernel.as_mut().filter(|kernel| kernel.locks.len() > earlier) else { return };
        let may_be_guard = match ty {
            Ty::Class(class) => self.program.index.destructor(class.scope).is_some(),
            // A view of an array is given a size as well.
            Ty::Library(..) => matches!(&variable.init, Some(Init::Args(args)) if args.len() == 1),
            _ => false,
        };
        if may_be_guard {
            kernel.locks[earlier..].iter_mut().for_each(|held| held.end = usize::MAX);
        }
    }

    /// Notes a loop that has just closed, if only code out of sight can end it, and all work-items ask that the same.
    pub(super) fn note_spin(&mut self, id: LoopId) {
        let (terms, Some(stays)) = (&self.terms, self.terms[id].stays) else { return };
        let is_spin = terms.depends(stays, Deps::OPAQUE)
            && !terms.depends(stays, Deps::HIDES_VARYING)
            && terms[stays].in_loop < Some(id);
        if let Some(kernel) = self.kernel.as_mut().filter(|_| is_spin && self.dry_runs == 0) {
            kernel.spin.get_or_insert((kernel.accesses.len(), terms[id].header));
        }
    }
}
