//! The terms of a kernel that may number its lanes, and the questions that several checks ask of them.

use rustc_hash::FxHashSet;

use super::cuts::{Cut, cut};
use super::notes::definitions;
use super::{Assumption, Evidence, Note};
use crate::coverage::Rules;
use crate::ir::kernel::Collective;
use crate::ir::term::{Deps, Op, Query, Term};
use crate::solve::{Affected, Point, Subject};
use crate::syntax::ast::BinaryOp;

pub struct Arithmetic<'s> {
    pub subject: &'s Subject<'s>,
    /// Every varying term that bears on a store or a collective.
    pub live: Vec<Term>,
    /// The same, with those that all members of a work-group share.
    all: Vec<Term>,
    pub cuts: Vec<Cut>,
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

    /// The evidence that `term` takes `constant` for the width, if the kernel can get a size at which that `fails`.
    pub fn found(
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
    pub fn knows_its_size(&self) -> bool {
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

    pub fn asks_sub_group(&self) -> bool {
        let terms = self.subject.terms;
        self.live.iter().any(|&term| matches!(terms[term].op, Op::Query(_)) && terms.depends(term, Deps::GEOMETRY))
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
    pub fn misplaces(&self, width: u32, size: u32) -> bool {
        size > width && !self.bounds_lanes() || size < width && !self.knows_its_size()
    }

    /// Whether code for a whole warp is given more lanes. A smaller constant is as likely meant as a part.
    pub fn outgrows(&self, width: u32, size: u32) -> bool {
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
            let has_distance = parts.iter().any(|&part| terms.are_alike(part, shuffle.source));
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

    /// Whether a term is the distance of a shift, and so a place in a word.
    pub fn picks_bit(&self, position: Term) -> bool {
        let terms = self.subject.terms;
        self.live.iter().any(|&term| match terms[term].op {
            Op::Binary(BinaryOp::Shl | BinaryOp::Shr, _, by) => terms.bare(by) == position,
            _ => false,
        })
    }
}
