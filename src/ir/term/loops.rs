//! Loops, as recurrences.

use super::{Loop, LoopId, Node, Op, PathId, Term, Terms};
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;

impl Terms {
    /// A loop, then the loops around it.
    pub fn nest(&self, innermost: Option<LoopId>) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(innermost, |&inner| self[inner].parent)
    }

    pub fn open_loop(&mut self, header: Loc, parent: Option<LoopId>) -> LoopId {
        let (top, back, first_term) = (PathId::DEAD, PathId::DEAD, self.nodes.len());
        self.loops.push(Loop { header, parent, top, back, stays: None, has_barrier: false, first_term });
        LoopId(self.loops.len() as u32 - 1)
    }

    pub fn set_next(&mut self, carried: Term, value: Term) {
        if let Op::Carried { next, .. } = &mut self.nodes[carried.position()].op {
            *next = Some(value);
        }
        self.nodes[carried.position()].is_induction = self.induction(carried).is_some();
    }

    /// Ties the loop's recurrences, and lets what they depend on flow round until it settles.
    pub fn close_loop(&mut self, id: LoopId, top: PathId, back: PathId, has_barrier: bool) {
        let stays = self.guard(back, top, self[id].header);
        let closed = &mut self.loops[id.0 as usize];
        (closed.top, closed.back, closed.stays, closed.has_barrier) = (top, back, Some(stays), has_barrier);
        let mut looking_ahead = Vec::new();
        loop {
            for at in self[id].first_term..self.nodes.len() {
                let Node { op, in_loop, .. } = self.nodes[at];
                if in_loop >= Some(id) {
                    let inherited = self.deps_of(op);
                    self.nodes[at].deps |= inherited;
                    looking_ahead.extend(matches!(op, Op::Carried { .. } | Op::Alive(_)).then_some(at));
                }
            }
            // Any other term is younger than its operands, and so is up to date.
            if looking_ahead.drain(..).all(|at| self.nodes[at].deps.contains(self.deps_of(self.nodes[at].op))) {
                return;
            }
        }
    }

    /// For `i += step` or `i -= step` with a step that the loop does not change: the operator and the step.
    pub fn induction(&self, carried: Term) -> Option<(BinaryOp, Term)> {
        let Op::Carried { of, next: Some(next), .. } = self[carried].op else { return None };
        let Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, step) = self[self.bare(next)].op else {
            return None;
        };
        (self.bare(left) == carried && self[step].in_loop < Some(of)).then_some((op, step))
    }
}
