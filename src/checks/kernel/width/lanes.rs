//! Arithmetic that takes a constant for the number of lanes: `id % 32`, `lane == 31`, `i += 32`.

use rustc_hash::FxHashSet;

use super::{Assumption, Evidence, Note, USUAL_WIDTHS, contrast, definitions, reach, writers};
use crate::api::Exchange;
use crate::coverage::Rules;
use crate::ir::kernel::Collective;
use crate::ir::term::{Deps, Op, Query, Term, Terms, X};
use crate::solve::{Affected, Point, Subject};
use crate::syntax::ast::BinaryOp;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    /// `id / width`: which run of work-items.
    Run,
    /// `id % width`: where in the run.
    Position,
    /// `id < width`: the first run.
    First,
}

/// An operation that cuts consecutive work-items into runs of a constant width.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) term: Term,
    pub(super) part: Part,
    pub(super) width: u32,
    pub(super) constant: Term,
}

pub struct Arithmetic<'s> {
    pub(super) subject: &'s Subject<'s>,
    /// Every varying term that bears on a store or a collective.
    pub(super) live: Vec<Term>,
    /// The same, with those that all members of a work-group share.
    all: Vec<Term>,
    pub(super) cuts: Vec<Cut>,
}

/// The operands of a chain of additions.
fn summands(terms: &Terms, term: Term) -> Vec<Term> {
    let (mut pending, mut found) = (vec![term], Vec::new());
    while let Some(term) = pending.pop() {
        match terms[terms.bare(term)].op {
            Op::Binary(BinaryOp::Add, a, b) if found.len() + pending.len() < 16 => pending.extend([a, b]),
            _ => found.push(terms.bare(term)),
        }
    }
    found
}

/// Whether a term goes up by one with each step of a query.
pub(super) fn counts(terms: &Terms, term: Term, query: Query, deps: Deps) -> bool {
    let varying: Vec<Term> =
        summands(terms, term).into_iter().filter(|&summand| terms.depends(summand, deps)).collect();
    matches!(varying[..], [only] if terms[only].op == Op::Query(query))
}

pub(super) fn as_width(value: i64) -> Option<u32> {
    USUAL_WIDTHS.into_iter().find(|&width| i64::from(width) == value)
}

fn cut(terms: &Terms, term: Term) -> Option<Cut> {
    let Op::Binary(op, id, constant) = terms[term].op else { return None };
    let (id, constant) =
        if op == BinaryOp::BitAnd && terms[id].constant.is_some() { (constant, id) } else { (id, constant) };
    let value = terms.integer(constant)?;
    let (part, width) = match op {
        BinaryOp::Div => (Part::Run, value),
        BinaryOp::Shr if (0..8).contains(&value) => (Part::Run, 1 << value),
        BinaryOp::Rem => (Part::Position, value),
        BinaryOp::BitAnd => (Part::Position, value.checked_add(1)?),
        BinaryOp::Lt | BinaryOp::Ge => (Part::First, value),
        _ => return None,
    };
    let width = as_width(width)?;
    // A position in a longer run still counts work-items.
    let id = match terms[terms.bare(id)].op {
        Op::Binary(BinaryOp::Rem, whole, run)
            if terms.integer(run).is_some_and(|run| run > width.into() && run % i64::from(width) == 0) =>
        {
            whole
        }
        _ => id,
    };
    counts(terms, id, Query::LocalId(X), Deps::LOCAL_X).then_some(Cut { term, part, width, constant })
}

pub fn has_arithmetic(subject: &Subject, term: Term) -> bool {
    let terms = subject.terms;
    terms
        .reachable([term], |inner| terms.depends(inner, Deps::LOCAL_X))
        .into_iter()
        .any(|inner| cut(terms, inner).is_some())
}

impl<'s> Arithmetic<'s> {
    pub fn of(subject: &'s Subject) -> Arithmetic<'s> {
        let (terms, kernel) = (subject.terms, subject.kernel);
        let stores = kernel.stores().map(|(store, value)| (store.path, [store.address, value]));
        let events = stores.chain(
            kernel.collectives.iter().map(|collective| (collective.path, [collective.operand, collective.source])),
        );
        let mut seen = FxHashSet::default();
        let mut roots = Vec::new();
        for (path, values) in events {
            roots.extend(
                terms.steps(path, kernel.root).take_while(|&step| seen.insert(step)).map(|step| terms[step].condition),
            );
            roots.extend(values);
        }
        let mut live =
            terms.reachable(roots.iter().copied(), |term| terms.depends(term, Deps::VARYING | Deps::GEOMETRY));
        let shared = |term: Term| {
            terms.depends(term, Deps::VARYING | Deps::GEOMETRY | Deps::GROUP) || terms[term].in_loop > kernel.in_loop
        };
        let all = terms.reachable(roots, shared);
        live.sort_unstable();
        let cuts = live.iter().filter_map(|&term| cut(terms, term)).collect();
        Arithmetic { subject, live, all, cuts }
    }

    /// Every place that cuts work-items by one of these widths.
    pub fn uses(&self, widths: &[u32]) -> Vec<Note> {
        let cuts = self.cuts.iter().filter(|cut| widths.contains(&cut.width));
        cuts.flat_map(|cut| {
            definitions(self.subject, cut.constant)
                .into_iter()
                .chain([Note::Arithmetic(self.subject.terms[cut.term].loc)])
        })
        .collect()
    }

    /// Where the kernel divides by a size that the host took from the device's list.
    pub fn queried_widths(&self) -> Vec<Note> {
        let terms = self.subject.terms;
        let divides = |&term: &Term| match terms[term].op {
            Op::Binary(BinaryOp::Div | BinaryOp::Rem, _, width) if terms.depends(width, Deps::DEVICE) => {
                Some((term, width))
            }
            _ => None,
        };
        let notes = |(term, width): (Term, Term)| {
            definitions(self.subject, width).into_iter().chain([Note::Arithmetic(terms[term].loc)])
        };
        self.live.iter().filter_map(divides).flat_map(notes).collect()
    }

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

    pub(super) fn found(
        &self,
        assumption: Assumption,
        (term, constant): (Term, Term),
        width: u32,
        fails: impl Fn(u32) -> bool,
    ) -> Option<Evidence> {
        let subject = self.subject;
        let launch = subject.ask(&[], &[]);
        // The host, or the kernel itself, may keep this code to the sizes that it is right for.
        let path = subject.terms[term].path;
        let is_tested = launch.deps.contains(Deps::DEVICE)
            || subject.selectors(path).iter().any(|(test, _)| subject.terms.depends(*test, Deps::GEOMETRY));
        let is_launched = |geometry| {
            !is_tested
                || launch.typical(geometry).is_some_and(|mut world| !world.selected(path, Point::default()).never())
        };
        let mut failing = subject.geometries(launch.deps, false);
        failing.retain(|it| fails(it.geometry.size) && is_launched(it.geometry));
        let breaks = Affected::of(&failing)?;
        subject.is_surely_taken(path, Rules::WIDTH).then_some(())?;
        let mut notes = definitions(subject, constant);
        notes.extend(subject.kernel.sub_group_collectives().take(3).map(|collective| Note::Collective(collective.loc)));
        let witness = launch.typical_run(failing[0].geometry);
        Some(Evidence { assumption, width, breaks, at: subject.terms[term].loc, notes, witness })
    }

    /// Whether the kernel works with its pinned size too, so that a wider constant may be two runs of it.
    pub(super) fn knows_its_size(&self) -> bool {
        let (terms, Some(size)) = (self.subject.terms, self.subject.pinned()) else { return false };
        let is_size = |operand: Term| {
            terms.integer(operand) == Some(size.into())
                || matches!(terms[operand].op, Op::Query(Query::SubGroupSize | Query::Width))
        };
        let scaled =
            |operand: Term| matches!(terms[operand].op, Op::Binary(BinaryOp::Mul, a, b) if is_size(a) || is_size(b));
        self.cuts.iter().any(|cut| cut.width == size)
            || self
                .all
                .iter()
                .any(|&term| terms.operands(terms[term].op).any(|operand| is_size(operand) || scaled(operand)))
    }

    /// Whether some test lets only some lanes through, other than a leader's.
    fn bounds_lanes(&self) -> bool {
        let terms = self.subject.terms;
        self.live.iter().any(|&term| {
            matches!(terms[term].op, Op::Binary(BinaryOp::Lt | BinaryOp::Le | BinaryOp::Ge | BinaryOp::Gt, lane, bound)
                if terms[terms.bare(lane)].op == Op::Query(Query::Lane) && terms[bound].constant.is_some())
        })
    }

    /// Whether lanes laid out `width` apart go wrong in sub-groups of `size`.
    fn misplaces(&self, width: u32, size: u32) -> bool {
        size > width && !self.bounds_lanes() || size < width && !self.knows_its_size()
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

    /// Whether code for a whole warp is given more lanes. A smaller constant is as likely meant as a part.
    fn outgrows(&self, width: u32, size: u32) -> bool {
        let terms = self.subject.terms;
        let names_last = |&term: &Term| {
            terms.operands(terms[term].op).any(|operand| terms.integer(operand) == Some(i64::from(size) - 1))
        };
        width == 32 && size > width && !self.splits_by(width) && !self.live.iter().any(names_last)
    }

    /// Whether the kernel tests the lane and a shuffle's distance against the real size, to drop bad results.
    pub fn bounds(&self, shuffle: &Collective) -> bool {
        let terms = self.subject.terms;
        let is_bound = |&term: &Term| {
            let Op::Binary(BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge, ..) = terms[term].op else {
                return false;
            };
            let parts = terms.reachable([term], |part| !terms.depends(part, Deps::DATA));
            let has = |wanted: &[Query]| {
                parts.iter().any(|&part| matches!(terms[part].op, Op::Query(query) if wanted.contains(&query)))
            };
            let has_distance = parts.iter().any(|&part| terms[part].fingerprint == terms[shuffle.source].fingerprint);
            has_distance && has(&[Query::SubGroupSize, Query::Width]) && has(&[Query::Lane])
        };
        self.live.iter().filter(|&&term| terms.depends(term, Deps::LANE)).any(is_bound)
    }

    /// Whether the kernel cuts anything that varies into runs of this width.
    fn splits_by(&self, width: u32) -> bool {
        let terms = self.subject.terms;
        let width = i64::from(width);
        self.live.iter().any(|&term| match terms[term].op {
            Op::Binary(BinaryOp::Div | BinaryOp::Rem | BinaryOp::Lt | BinaryOp::Ge, _, by) => {
                terms.integer(by) == Some(width)
            }
            Op::Binary(BinaryOp::BitAnd, _, mask) => {
                terms.integer(mask).is_some_and(|mask| mask == width - 1 || mask == width || mask == -width)
            }
            Op::Binary(BinaryOp::Shr, _, bits) => terms.integer(bits) == Some(width.ilog2().into()),
            _ => false,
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
        let tests =
            shuffle.reads.iter().flat_map(|&read| terms.steps(read, shuffle.path)).map(|step| terms[step].condition);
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
        let is_volume = self.subject.shape().is_none_or(|shape| shape.iter().product::<i64>() == i64::from(width));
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

    /// Whether a term is the distance of a shift, and so a place in a word.
    pub(super) fn picks_bit(&self, position: Term) -> bool {
        let terms = self.subject.terms;
        self.live.iter().any(|&term| match terms[term].op {
            Op::Binary(BinaryOp::Shl | BinaryOp::Shr, _, by) => terms.bare(by) == position,
            _ => false,
        })
    }

    /// A collective over the whole sub-group, in a kernel that numbers its "warps" and "lanes" by itself.
    fn renumbering(&self) -> Option<Evidence> {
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
}
