//! Collectives over a sub-group whose result is taken for that of a fixed number of work-items.

use rustc_hash::FxHashSet;

use super::arithmetic::Arithmetic;
use super::cuts::{Part, as_width, counts};
use super::notes::shape_notes;
use super::{Assumption, Evidence, Note, USUAL_WIDTHS};
use crate::api::Exchange;
use crate::ir::kernel::{Access, Collective};
use crate::ir::term::{Deps, Op, Query, Scope, Term, X};
use crate::syntax::ast::BinaryOp;

impl Arithmetic<'_> {
    fn feeds(&self, result: Term, roots: impl IntoIterator<Item = Term>) -> bool {
        let terms = self.subject.terms;
        terms.reachable(roots, |term| terms.depends(term, Deps::EXCHANGED)).contains(&result)
    }

    /// A collective over the whole sub-group, in a kernel that numbers its "warps" and "lanes" by itself.
    pub(super) fn renumbering(&self) -> Option<Evidence> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        if self.cuts.is_empty() || self.knows_its_size() {
            return None;
        }
        let is_broadcast = |exchange, source| exchange == Exchange::Select && !terms.depends(source, Deps::VARYING);
        let mut whole = kernel.sub_group_collectives().filter(|it| {
            matches!(it.exchange, Exchange::Reduce | Exchange::Scan) || is_broadcast(it.exchange, it.source)
        });
        let asks = |query| self.live.iter().any(|&term| terms[term].op == Op::Query(query));
        let asks_nothing = !self.asks_sub_group();
        whole.find_map(|collective| {
            let inputs: FxHashSet<Term> =
                terms.reachable([collective.operand], |term| terms.depends(term, Deps::VARYING)).into_iter().collect();
            let has = |part, width| {
                self.cuts.iter().find(|cut| {
                    cut.part == part && cut.width == width && inputs.contains(&cut.term) && !self.picks_bit(cut.term)
                })
            };
            let uses = |query| asks(query) && inputs.iter().any(|&term| terms[term].op == Op::Query(query));
            let cut = USUAL_WIDTHS
                .into_iter()
                .filter(|&width| {
                    self.subject.pinned().is_none_or(|size| size < width || width == 32)
                        && (width > 8 || collective.exchange == Exchange::Select)
                })
                .find_map(|width| match (has(Part::Run, width), has(Part::Position, width)) {
                    (Some(run), Some(_)) if asks_nothing => Some(run),
                    (None, Some(position))
                        if asks_nothing && collective.exchange == Exchange::Select || uses(Query::SubGroupId) =>
                    {
                        Some(position)
                    }
                    (Some(run), None) if uses(Query::Lane) => Some(run),
                    _ => None,
                })?;
            self.found(Assumption::Numbering, (cut.term, cut.constant), cut.width, |size| {
                size < cut.width || size > cut.width && terms.depends(collective.operand, Deps::DATA)
            })
        })
    }

    /// `id % 32 == 0 ? edge : shifted`: only at a warp's edge does the kernel do without a neighbour.
    pub(super) fn warp_edge(&self) -> Option<Evidence> {
        let terms = self.subject.terms;
        let shift = self.subject.kernel.sub_group_collectives().find(|it| {
            matches!(it.exchange, Exchange::ShiftLeft | Exchange::ShiftRight) && terms[it.source].constant.is_some()
        })?;
        let edge = |&term: &Term| {
            let (Op::Select(test, a, b) | Op::Written { guard: test, new: a, old: b, .. }) = terms[term].op else {
                return None;
            };
            let tested = [a, b]
                .iter()
                .any(|&arm| terms.bare(arm) == shift.result)
                .then(|| terms.reachable([test], |part| terms.depends(part, Deps::LOCAL_X)))?;
            self.cuts.iter().find(|cut| cut.part == Part::Position && cut.width >= 32 && tested.contains(&cut.term))
        };
        let cut = self.live.iter().find_map(edge).filter(|_| !self.asks_sub_group() && !self.knows_its_size())?;
        self.found(Assumption::Numbering, (cut.term, cut.constant), cut.width, |size| size < cut.width)
    }

    /// A row of the work-group shares one piece of work, and only a reduction over the sub-group joins its parts.
    pub(super) fn row_reduction(&self) -> Option<Evidence> {
        let (subject, terms, kernel) = (self.subject, self.subject.terms, self.subject.kernel);
        let [depth, rows, row] = subject.shape()?;
        let width = as_width(row)?;
        let reduction = kernel.sub_group_collectives().find(|it| it.exchange == Exchange::Reduce)?;
        let has_other_way = kernel.collectives.iter().any(|it| it.scope != Scope::SubGroup)
            || kernel.accesses.iter().any(|it| it.atomic.is_some() || terms[it.address].block.is_some())
            || !kernel.escaped.is_empty();

        if has_other_way
            || !self.cuts.is_empty()
            || self.asks_sub_group()
            || !terms.depends(reduction.operand, Deps::LOCAL_X)
        {
            return None;
        }
        let steps_by_row = |term: Term| match (terms[term].op, terms.induction(term)) {
            (Op::Carried { first, .. }, Some((_, step))) => {
                counts(terms, first, Query::LocalId(X), Deps::LOCAL_X)
                    && (terms.integer(step) == Some(row)
                        || terms[terms.bare(step)].op == Op::Query(Query::LocalRange(X)))
            }
            _ => false,
        };
        let inputs = terms.reachable([reduction.operand], |term| terms.depends(term, Deps::LOCAL_X));
        let is_shared_out = inputs.into_iter().any(steps_by_row);
        let keeps_result = |&(store, value): &(&Access, Term)| {
            let tests = terms.conditions(store.path, kernel.root);
            let is_for_row = !terms.depends(store.address, Deps::LOCAL_X) && terms.depends(value, Deps::LOCAL_X);
            (is_shared_out || !terms.depends(store.address, Deps::LOCAL_X)) && self.feeds(reduction.result, [value])
                || is_for_row && self.feeds(reduction.result, tests)
        };
        let (store, _) = kernel.stores().find(keeps_result)?;
        let fails = |size| size < width || size > width && depth.saturating_mul(rows) > 1;
        let mut evidence = self.found(Assumption::Numbering, (reduction.result, kernel.local[X]), width, fails)?;
        evidence.notes.extend(shape_notes(subject).into_iter().chain([Note::Store(store.loc)]));
        Some(evidence)
    }

    /// `ballot & (1 << id % 32)`: the sub-group numbers the bits, and the kernel reads them by numbers of its own.
    pub(super) fn ballot_bit(&self) -> Option<Evidence> {
        let terms = self.subject.terms;
        let inputs = |term: Term| terms.reachable([term], |inner| terms.depends(inner, Deps::VARYING));
        let is_lane_bit = |term: Term| matches!(terms[term].op, Op::Binary(BinaryOp::Shl, _, by) if terms[terms.bare(by)].op == Op::Query(Query::Lane));
        let is_ballot = |it: &&Collective| {
            it.exchange == Exchange::Ballot
                || it.exchange == Exchange::Reduce && inputs(it.operand).into_iter().any(is_lane_bit)
        };
        let cut =
            self.cuts.iter().find(|cut| cut.part == Part::Position && cut.width >= 32 && self.picks_bit(cut.term))?;
        let ballot = self.subject.kernel.sub_group_collectives().find(is_ballot)?;
        let reads_bit = |&term: &Term| {
            matches!(terms[term].op, Op::Binary(BinaryOp::BitAnd | BinaryOp::Shr, bits, mask)
                if self.feeds(ballot.result, [bits]) && !terms.depends(mask, Deps::GEOMETRY) && inputs(mask).contains(&cut.term))
        };
        self.live.iter().copied().find(reads_bit).filter(|_| !self.knows_its_size())?;
        self.found(Assumption::Numbering, (cut.term, cut.constant), cut.width, |size| size < cut.width)
    }
}
