//! Grids for kernels that give each sub-group one piece of work.
//!
//! How many pieces a work-group takes then depends on the sub-group size. The host has to guess it
//! when it sizes the grid, and pieces are never done if sub-groups turn out wider than the guess.

use rustc_hash::FxHashSet;

use super::contrast::decide;
use super::notes::{definitions, shape_notes};
use super::{LaunchFault, Mismatch, Note, Remedy, USUAL_WIDTHS};
use crate::checks::kernel::context::group_size;
use crate::ir::term::{Deps, Op, PathId, Query, Term};
use crate::solve::{Geometry, Point, Question, Subject, World};
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;

/// The piece of work that a sub-group takes.
struct Assignment {
    index: Term,
    /// The number of pieces, from the test that guards the work.
    bound: Option<Term>,
    path: PathId,
}

/// The divisions in a term of a work-group's size by something that could be a sub-group's.
pub fn width_divisions(subject: &Subject, term: Term) -> Vec<Term> {
    let terms = subject.terms;
    let volume = group_size(subject);
    let is_work_group = |size: Term| match terms.integer(size) {
        // A size may be padded, to round the quotient up.
        Some(size) => volume.is_some_and(|volume| (volume..volume.saturating_add(64)).contains(&size)),
        None => terms.depends(size, Deps::LOCAL_RANGE) || subject.follows_work_group(size),
    };
    let is_width = |width: i64| width >= 4 && (width as u64).is_power_of_two() && width <= 64;
    let divides = |inner: &Term| match terms[*inner].op {
        Op::Binary(BinaryOp::Div, size, width) if terms.depends(width, Deps::DEVICE) => {
            !terms.depends(size, Deps::DEVICE)
        }
        Op::Binary(BinaryOp::Div, size, width) => terms.integer(width).is_some_and(is_width) && is_work_group(size),
        Op::Binary(BinaryOp::Shr, size, bits) => {
            terms.integer(bits).is_some_and(|bits| (2..=6).contains(&bits)) && is_work_group(size)
        }
        _ => false,
    };
    terms.reachable([term], |_| true).into_iter().filter(divides).collect()
}

fn assignments(subject: &Subject) -> Vec<Assignment> {
    use BinaryOp::{Ge, Gt, Le, Lt};
    let (terms, kernel) = (subject.terms, subject.kernel);
    let is_index = |term: Term| {
        terms[term].deps.contains(Deps::GROUP | Deps::GEOMETRY)
            && terms.depends(term, Deps::VARYING)
            && !terms.depends(term, Deps::DATA)
    };
    let is_bound = |term: Term| !terms.depends(term, Deps::VARYING | Deps::GROUP | Deps::GEOMETRY | Deps::DATA);
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut is_guarded = false;
    for step in
        kernel.stores().flat_map(|(store, _)| terms.steps(store.path, kernel.root)).filter(|&step| seen.insert(step))
    {
        for (test, truth) in terms.conjuncts(terms[step].condition) {
            is_guarded |= is_index(test);
            let (index, bound) = match (terms[test].op, truth) {
                (Op::Binary(Lt, index, bound) | Op::Binary(Gt, bound, index), true) => (index, bound),
                (Op::Binary(Ge, index, bound) | Op::Binary(Le, bound, index), false) => (index, bound),
                _ => continue,
            };
            // An index that a loop advances covers the rest, if the sub-groups fill one whole stride.
            if let (Op::Carried { first, .. }, Some((BinaryOp::Add, stride))) =
                (terms[index].op, terms.induction(index))
                && is_index(first)
                && is_bound(stride)
                && terms[first].in_loop <= kernel.in_loop
                && !width_divisions(subject, stride).is_empty()
            {
                found.push(Assignment { index: first, bound: Some(stride), path: kernel.root });
            }
            if is_index(index) && is_bound(bound) && terms[index].in_loop <= kernel.in_loop {
                found.push(Assignment { index, bound: Some(bound), path: terms[step].parent });
            }
        }
    }
    if !is_guarded {
        let addresses = kernel.stores().map(|(store, _)| store.address);
        let counts = |term: Term| {
            let is_id = |id: Term| terms[terms.bare(id)].op == Op::Query(Query::SubGroupId);
            matches!(terms[term].op, Op::Binary(BinaryOp::Add, a, b) if is_id(a) || is_id(b))
                && terms[term].in_loop <= kernel.in_loop
        };
        let index = terms.reachable(addresses, is_index).into_iter().find(|&term| counts(term));
        found.extend(index.map(|index| Assignment { index, bound: None, path: kernel.root }));
    }
    found
}

impl Assignment {
    /// The indices that one work-group takes, ascending.
    fn pieces(&self, world: &mut World) -> Vec<i64> {
        let indices = world.value(self.index, Point::default());
        let mut pieces: Vec<i64> = (0..world.members()).map(|member| indices.at(member).int()).collect();
        pieces.sort_unstable();
        pieces.dedup();
        pieces
    }

    /// How many distinct pieces the whole grid takes, and how many there are if a test says so.
    fn coverage(&self, question: &Question, axis: usize, geometry: Geometry) -> Option<(i64, Option<i64>)> {
        let mut world = question.typical(geometry)?;
        let bound = self.bound.map(|bound| world.uniform(bound));
        let (first, mut pieces) = (world.uniform(self.index), self.pieces(&mut world));
        // An index that wraps round reaches as many pieces from any start.
        let terms = question.subject.terms;
        if matches!(terms[terms.bare(self.index)].op, Op::Binary(BinaryOp::Rem, ..)) {
            pieces.iter_mut().for_each(|piece| *piece = piece.saturating_sub(first));
        }
        let mut next_group = [0; 3];
        next_group[axis] = 1;
        world.enter(next_group, None);
        let stride =
            world.value(self.index, Point::default()).at(0).int().checked_sub(first).filter(|&stride| stride > 0)?;
        let groups = world.sample.groups[axis];
        let end = bound.unwrap_or(i64::MAX / 2);
        let taken = |piece: i64| (end.saturating_sub(piece).saturating_add(stride - 1) / stride).clamp(0, groups);
        // When a sub-group takes several pieces in a row, its index stands for all of them.
        let least_gap = |pieces: &[i64]| pieces.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).min();
        let if_narrower = || least_gap(&self.pieces(&mut question.typical(Geometry { size: 4, ..geometry })?));
        let run = least_gap(&pieces).or_else(if_narrower).unwrap_or(1).min(stride);
        let covered = pieces
            .iter()
            .filter(|&&piece| piece.saturating_sub(pieces[0]) < stride)
            .fold(0i64, |sum, &piece| sum.saturating_add(taken(piece)));
        world.is_exact().then_some((covered.saturating_mul(run).min(end), bound))
    }

    fn mismatch(&self, subject: &Subject, launch: Loc) -> Option<Mismatch> {
        let (terms, kernel) = (subject.terms, subject.kernel);
        let [axis] = subject.group_axes(self.index)[..] else { return None };
        let grid = kernel.global[axis];
        if self.bound.is_some_and(|bound| !subject.related(grid, bound)) {
            return None;
        }
        let entry = [grid, self.index].into_iter().chain(self.bound).find_map(|term| {
            width_divisions(subject, term).into_iter().find(|&division| !terms.depends(division, Deps::VARYING))
        });
        let question = subject.ask(&[self.path], &[[self.index, grid].as_slice(), self.bound.as_slice()].concat());
        let literal = entry.and_then(|entry| match terms[entry].op {
            Op::Binary(BinaryOp::Div, _, width) => terms.integer(width),
            Op::Binary(_, _, bits) => terms.integer(bits).map(|bits| 1 << bits),
            _ => None,
        });
        let loss = |geometry: Geometry| {
            let (covered, bound) = self.coverage(&question, axis, geometry)?;
            let wanted = bound
                .or_else(|| Some(self.coverage(&question, axis, Geometry { size: literal? as u32, ..geometry })?.0))?;
            (wanted > 0).then(|| (100.0 * (wanted - covered).max(0) as f64 / wanted as f64).round() as u32)
        };
        let failing = subject
            .geometries(question.deps, false)
            .into_iter()
            .map(|possible| possible.geometry)
            .filter_map(|geometry| Some((geometry, loss(geometry).filter(|&lost| lost > 0)?)));
        let failing: Vec<(Geometry, u32)> = failing.collect();
        let example = failing.first()?.0;
        let works =
            USUAL_WIDTHS.into_iter().chain([4]).filter(|&size| loss(Geometry { size, ..example }) == Some(0)).max()?;
        let by_device = question.deps.contains(Deps::DEVICE);
        let on_example = failing.iter().filter(|(geometry, _)| !by_device || geometry.offered == example.offered);
        let losses = on_example.map(|(geometry, lost)| (geometry.size, *lost)).collect();
        let mut notes = definitions(subject, entry.unwrap_or(grid));
        notes.extend(entry.is_none().then(|| shape_notes(subject)).into_iter().flatten());
        notes.push(Note::Index(terms[self.index].loc));
        let sizing = entry.unwrap_or_else(|| scaling(subject, grid, works));
        let remedy = self.remedy(subject, sizing, entry.is_some(), works);
        let fault = LaunchFault::Grid { assumed: works, losses, offered: by_device.then_some(example.offered), remedy };
        Some(Mismatch { fault, launch, at: terms[sizing].loc, notes, witness: question.typical_run(example) })
    }

    /// A larger grid is harmless only if a test stops the surplus, and the kernel itself does not use the guess.
    fn remedy(&self, subject: &Subject, sizing: Term, divides_by_width: bool, assumed: u32) -> Option<Remedy> {
        let terms = subject.terms;
        let widest = subject.pinned().or(subject.targets.sizes().last().copied())?;
        let (width, volume) = (i64::from(widest), group_size(subject)?);
        let Op::Binary(operator, left, right) = terms[sizing].op else { return None };
        let is = |operand: Term, value: i64| terms.integer(operand) == Some(value);
        let (is_left, operand) = match operator {
            BinaryOp::Div if divides_by_width => (false, width),
            BinaryOp::Shr if divides_by_width => (false, width.ilog2().into()),
            BinaryOp::Div if is(right, volume / i64::from(assumed)) => (false, volume / width),
            BinaryOp::Mul if is(right, assumed.into()) || is(left, assumed.into()) => {
                (!is(right, assumed.into()), width)
            }
            _ => return None,
        };
        let kernel_uses_it = terms.reachable([self.index, self.bound?], |_| true).contains(&sizing);
        (volume % width == 0 && !kernel_uses_it).then_some(Remedy { operator, is_left, operand, widest })
    }
}

/// Where a count of pieces is turned into work-items by `width`, or else the grid itself.
fn scaling(subject: &Subject, grid: Term, width: u32) -> Term {
    let terms = subject.terms;
    let is_width = |factor: Term| terms.integer(factor) == Some(width.into());
    let per_group = group_size(subject).map(|size| size / i64::from(width));
    let scales = |&term: &Term| match terms[term].op {
        Op::Binary(BinaryOp::Mul, a, b) => {
            (is_width(a) || is_width(b)) && !subject.kernel.local.iter().any(|extent| [a, b].contains(extent))
        }
        Op::Binary(BinaryOp::Div, _, divisor) => per_group.is_some() && terms.integer(divisor) == per_group,
        _ => false,
    };
    terms.reachable([grid], |_| true).into_iter().find(scales).unwrap_or(grid)
}

pub fn mismatches(subject: &Subject, launch: Loc) -> Vec<Mismatch> {
    let (terms, addresses) = (subject.terms, subject.kernel.stores().map(|(store, _)| store.address));
    // Work that is drawn from a counter gets done, however few sub-groups there are.
    let inputs = terms.reachable(addresses, |term| {
        terms.depends(term, Deps::EXCHANGED | Deps::MEMBER) && terms.depends(term, Deps::DATA)
    });
    if inputs.into_iter().any(|term| terms[term].op == Op::Ticket)
        && subject
            .kernel
            .accesses
            .iter()
            .any(|access| access.atomic.is_some() && access.stored.is_some() && access.in_loop > subject.kernel.in_loop)
    {
        return Vec::new();
    }
    assignments(subject)
        .iter()
        .find_map(|assignment| decide(subject, || assignment.mismatch(subject, launch)))
        .into_iter()
        .collect()
}
