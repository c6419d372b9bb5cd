//! Arithmetic that takes a constant for the number of lanes: `lane == 31`, `i += 32`, `sub_group_id * 32 + lane`.

use super::arithmetic::Arithmetic;
use super::contrast::contrast;
use super::cuts::{as_width, counts, summands};
use super::notes::definitions;
use super::{Assumption, Evidence, Note, USUAL_WIDTHS, reach, writers};
use crate::api::Exchange;
use crate::checks::kernel::context::group_size;
use crate::ir::kernel::Collective;
use crate::ir::term::{Deps, Op, Query, Term, X};
use crate::syntax::ast::BinaryOp;

impl Arithmetic<'_> {
    pub fn evidence(&self) -> Vec<Evidence> {
        let by_term = self.live.iter().filter_map(|&term| {
            self.last_lane(term)
                .or_else(|| self.stalled(term))
                .or_else(|| self.stride(term))
                .or_else(|| self.packed_lanes(term))
                .or_else(|| self.rows_as_sub_groups(term))
                .or_else(|| self.scan_total(term))
        });
        let first_shift =
            self.subject.kernel.sub_group_collectives().find(|shuffle| shuffle.exchange == Exchange::ShiftRight);
        let whole = self
            .renumbering()
            .or_else(|| self.row_reduction())
            .or_else(|| self.ballot_bit())
            .or_else(|| self.warp_edge());
        by_term.chain(whole).chain(first_shift.and_then(|shuffle| self.short_scan(shuffle))).collect()
    }

    /// `lane == 31`.
    fn last_lane(&self, term: Term) -> Option<Evidence> {
        let terms = self.subject.terms;
        let Op::Binary(BinaryOp::Eq | BinaryOp::Ne, a, b) = terms[term].op else { return None };
        let (lane, last) = if terms[a].constant.is_some() { (b, a) } else { (a, b) };
        let is_lane = |lane: Term| terms[terms.bare(lane)].op == Op::Query(Query::Lane);
        let is_lane = is_lane(lane)
            || matches!(terms[lane].op, Op::Binary(BinaryOp::Rem | BinaryOp::BitAnd, inner, _) if is_lane(inner));
        let width = as_width(terms.integer(last)?.checked_add(1)?).filter(|_| is_lane)?;
        let wraps = terms[terms.bare(lane)].op != Op::Query(Query::Lane);
        self.found(Assumption::LastLane, (term, last), width, |size| {
            size < width || !wraps && self.outgrows(width, size)
        })
    }

    /// `group_broadcast(sg, scan, 31)`, for the total.
    fn scan_total(&self, term: Term) -> Option<Evidence> {
        let terms = self.subject.terms;
        let Op::Exchanged { exchange: Exchange::Select, operand, source, .. } = terms[term].op else { return None };
        let is_scan = summands(terms, operand)
            .into_iter()
            .any(|part| matches!(terms[part].op, Op::Exchanged { exchange: Exchange::Scan, .. }));
        let width = as_width(terms.integer(source)?.checked_add(1)?).filter(|_| is_scan)?;
        self.found(Assumption::LastLane, (term, source), width, |size| size < width || self.outgrows(width, size))
    }

    /// A scan by shuffles whose distances stop at a constant, while its lanes are the real ones.
    fn short_scan(&self, shuffle: &Collective) -> Option<Evidence> {
        let (subject, terms) = (self.subject, self.subject.terms);
        let is_rung = |rung: &&Collective| rung.exchange == Exchange::ShiftRight;
        let is_constant = |rung: &Collective| {
            let repeats = terms[rung.source].in_loop.and_then(|id| terms[id].stays);
            reach::is_fixed(subject, rung)
                && !repeats
                    .into_iter()
                    .chain([rung.source])
                    .any(|term| terms.depends(term, Deps::GEOMETRY | Deps::DEVICE))
        };
        let tests = shuffle.reads.iter().flat_map(|&read| terms.conditions(read, shuffle.path));
        let by_lane = tests.into_iter().any(|test| {
            terms.operands(terms[test].op).any(|side| terms[terms.bare(side)].op == Op::Query(Query::Lane))
        });
        let rungs: Vec<&Collective> = subject.kernel.sub_group_collectives().filter(is_rung).collect();
        if !by_lane || !rungs.iter().all(|rung| is_constant(rung)) || writers::is_second_stage(subject, shuffle) {
            return None;
        }
        let width = reach::ladder_length(subject, &rungs)?;
        let evidence = self
            .found(Assumption::ShortScan, (shuffle.result, shuffle.source), width, |size| self.outgrows(width, size))?;
        Some(Evidence { at: terms[shuffle.source].in_loop.map_or(shuffle.loc, |id| terms[id].header), ..evidence })
    }

    /// `for (i = lane; i < n; i += 32)`.
    fn stride(&self, term: Term) -> Option<Evidence> {
        let terms = self.subject.terms;
        let (Op::Carried { of, first, .. }, (_, step)) = (terms[term].op, terms.induction(term)?) else { return None };
        // Several lanes may share each element: `for (i = lane / 4; i < n; i += 8)`.
        let sharing = match summands(terms, first)
            .into_iter()
            .filter(|&part| terms.depends(part, Deps::MEMBER))
            .collect::<Vec<_>>()[..]
        {
            [part] if terms[part].op == Op::Query(Query::Lane) => 1,
            [part]
                if let Op::Binary(BinaryOp::Div, lane, sharing) = terms[part].op
                    && terms[terms.bare(lane)].op == Op::Query(Query::Lane) =>
            {
                terms.integer(sharing)?
            }
            _ => return None,
        };
        let width = as_width(terms.integer(step)?.checked_mul(sharing)?)?;
        // With the sub-group's own offset in it, the start is a local id and the step a work-group's size.
        let is_volume = group_size(self.subject).is_none_or(|size| size == i64::from(width));
        if is_volume && summands(terms, first).into_iter().any(|summand| self.sub_group_scale(summand).is_some()) {
            return None;
        }
        let evidence = self.found(Assumption::Stride, (term, step), width, |size| self.misplaces(width, size))?;
        Some(Evidence { at: terms[of].header, ..evidence })
    }

    /// `i += WIDTH / lanes_for_each`, where the required size is too small to make that 1.
    fn stalled(&self, term: Term) -> Option<Evidence> {
        let (subject, terms) = (self.subject, self.subject.terms);
        let (Op::Carried { of, .. }, (_, step)) = (terms[term].op, terms.induction(term)?) else { return None };
        let Op::Binary(BinaryOp::Div, lanes, each) = terms[terms.bare(step)].op else { return None };
        let (size, pin) = (subject.pinned()?, terms[terms.bare(subject.kernel.pin?.size)].loc.spelling);
        let is_bounded = terms.operands(terms[terms[of].stays?].op).any(|side| terms.bare(side) == term);
        let is_from_pin = terms.factors(lanes).any(|factor| terms[factor].loc.spelling == pin);
        (terms.integer(step) == Some(0) && is_bounded && is_from_pin).then_some(())?;
        let (lanes, each) = (terms.integer(lanes)?, terms.integer(each)?);
        let is_enough = |width: &u32| lanes.saturating_mul((*width).into()) >= each.saturating_mul(size.into());
        let width = USUAL_WIDTHS.into_iter().filter(is_enough).min()?;
        let mut evidence = self.found(Assumption::Stall, (term, step), width, |size| size < width)?;
        evidence.notes.push(Note::Arithmetic(terms[terms.bare(step)].loc));
        Some(Evidence { at: terms[of].header, ..evidence })
    }

    /// What the sub-group's id is multiplied by in this product.
    fn sub_group_scale(&self, term: Term) -> Option<Term> {
        let terms = self.subject.terms;
        let Op::Binary(BinaryOp::Mul, a, b) = terms[term].op else { return None };
        let is_id = |id| counts(terms, id, Query::SubGroupId, Deps::VARYING);
        if is_id(a) { Some(b) } else { is_id(b).then_some(a) }
    }

    /// `sub_group_id * 32 + lane`.
    fn packed_lanes(&self, term: Term) -> Option<Evidence> {
        let terms = self.subject.terms;
        let Op::Binary(BinaryOp::Add, ..) = terms[term].op else { return None };
        let scale = summands(terms, term).into_iter().find_map(|summand| self.sub_group_scale(summand))?;
        // The widest size leaves room for any sub-group, and a small one is a count of fields.
        let width = as_width(terms.integer(scale)?)
            .filter(|width| matches!(width, 16 | 32) && counts(terms, term, Query::Lane, Deps::MEMBER))?;
        let is_padding = terms[term].block.is_some()
            || self.subject.kernel.hand_overs(self.subject.terms).any(|access| {
                terms[access.address].block.is_some()
                    && matches!(terms[access.address].op, Op::Binary(_, _, index) if index == term)
            });
        self.found(Assumption::Numbering, (term, scale), width, |size| {
            self.misplaces(width, size) && (size > width || !is_padding)
        })
    }

    /// `local_id(1) * sub_group_size + local_id(2)`, which takes a row of the work-group for a sub-group.
    fn rows_as_sub_groups(&self, term: Term) -> Option<Evidence> {
        let (subject, terms) = (self.subject, self.subject.terms);
        let Op::Binary(BinaryOp::Add, a, b) = terms[term].op else { return None };
        let is =
            |term: Term, queries: &[Query]| queries.iter().any(|&query| terms[terms.bare(term)].op == Op::Query(query));
        let scales_row = |x, y| is(x, &[Query::LocalId(X - 1)]) && is(y, &[Query::SubGroupSize, Query::Width]);
        let is_row_start = |start: Term| match terms[start].op {
            Op::Binary(BinaryOp::Mul, x, y) => scales_row(x, y) || scales_row(y, x),
            _ => false,
        };
        let row = subject.kernel.local[X];
        if ![(a, b), (b, a)].into_iter().any(|(start, column)| is_row_start(start) && is(column, &[Query::LocalId(X)]))
            || terms.depends(row, Deps::UNKNOWN)
        {
            return None;
        }
        let mut launch = subject.ask(&[], &[]);
        launch.whole_sub_groups = false;
        let (width, breaks, (), witness) = contrast(&launch, |geometry| {
            Some(if launch.typical(geometry)?.sample.local[X] == i64::from(geometry.size) { Ok(()) } else { Err(()) })
        })?;
        Some(Evidence {
            assumption: Assumption::Numbering,
            width,
            breaks,
            at: terms[term].loc,
            notes: definitions(subject, row),
            witness,
        })
    }
}
