//! Ranges whose extents stand in other dimensions than those in which the kernel looks for them.

use super::{Launch, Places};
use crate::ir::term::{Op, Term, Terms};
use crate::solve::{Example, Grid, spread, unknowns};
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;

#[derive(Clone, Debug)]
pub struct Swap {
    /// The dimension that holds the extent, and the one in which the kernel needs it.
    pub given: usize,
    pub needed: usize,
    pub symptom: Symptom,
    /// The kernel's reads or tests of its ids.
    pub reads: Vec<Loc>,
    pub places: Places,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    /// The kernel reads an id that is always 0, and ignores one that is not.
    OneGroup,
    OneItem,
    /// The range stops short of the kernel's bound, and would reach both bounds if it were turned round.
    Bounds,
    /// The kernel's index takes one dimension's extent for the length of a row, and runs along the row in another.
    Rows,
}

impl Launch<'_> {
    pub(super) fn swap(&self) -> Option<Swap> {
        let layout = &self.subject.kernel.layout;
        let first = 3 - layout.dimensions;
        let pairs = || [(0, 2), (2, 0), (1, 2), (2, 1), (0, 1), (1, 0)].into_iter().filter(|&(a, b)| a.min(b) >= first);
        let ignored = pairs().find_map(|axes| Some((axes, self.ignored(axes)?)));
        let ((given, needed), (symptom, reads)) = ignored
            .or_else(|| pairs().find_map(|axes| Some((axes, (Symptom::Bounds, self.crossed(axes)?)))))
            .or_else(|| pairs().find_map(|axes| Some((axes, (Symptom::Rows, vec![self.misfit(axes)?])))))?;
        let (local, global) = (&layout.local_ranges, &layout.global_ranges);
        let parts: Vec<Loc> = match symptom {
            Symptom::OneItem => local.iter().chain(global).copied().collect(),
            Symptom::OneGroup => global.iter().filter(|range| !local.contains(range)).copied().collect(),
            Symptom::Bounds | Symptom::Rows => global.clone(),
        };
        let mut places = self.places(&parts, &[]);
        places.range = parts.first().copied().unwrap_or(places.range);
        places.parts.push(self.range);
        // An extent may have been assigned after its range was made.
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        if let Op::Binary(BinaryOp::Mul, groups, _) = terms[kernel.global[given]].op
            && matches!(terms[groups].op, Op::Binary(..))
            && !places.parts.iter().any(|part| part.site.contains(terms[groups].loc.site))
        {
            places.parts.push(terms[groups].loc);
        }
        Some(Swap { given: given - first, needed: needed - first, symptom, reads, places })
    }

    fn ignored(&self, (given, needed): (usize, usize)) -> Option<(Symptom, Vec<Loc>)> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let layout = Some(&kernel.layout).filter(|layout| !layout.is_hidden && kernel.stores().next().is_some())?;
        let is_one = |extent: Term| terms.integer(extent) == Some(1);
        let (one_item, one_group): ([bool; 3], [bool; 3]) = match layout.extent {
            Some(extent) => (extent.map(is_one), [false; 3]),
            None => (
                kernel.local.map(is_one),
                [0, 1, 2].map(|axis| is_one_group(terms, kernel.global[axis], kernel.local[axis])),
            ),
        };
        let misses = |is_one: [bool; 3], reads: [Option<Loc>; 3]| {
            reads[needed].filter(|_| is_one[needed] && !is_one[given] && reads[given].is_none())
        };
        // Sub-groups can tell apart the work-items of a dimension whose id is never read.
        let by_item = misses(one_item, layout.local_reads).filter(|_| !layout.asks_sub_group);
        let by_group = misses(one_group, layout.group_reads).map(|read| (Symptom::OneGroup, vec![read]));
        by_item.map(|read| (Symptom::OneItem, vec![read])).or(by_group)
    }

    /// The guards of two dimensions, if only the range with those two exchanged reaches them.
    fn crossed(&self, (given, needed): (usize, usize)) -> Option<Vec<Loc>> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let guards = [needed, given].map(|axis| (axis, self.guards(axis, false)));
        if guards[0].1.is_empty() {
            return None;
        }
        let global = kernel.range();
        let tests = guards.iter().flat_map(|(_, tests)| tests).map(|(test, _)| *test);
        let keys = unknowns(terms, global.into_iter().chain(tests));
        let in_work_group = unknowns(terms, kernel.local);
        let (mut falls_short, mut reached) = (false, Vec::new());
        for reversed in [false, true] {
            let given_value = |term: Term| {
                let key = terms.key(term)?;
                let position = keys.iter().position(|known| *known == key).filter(|_| !in_work_group.contains(&key));
                Some(position.map_or(16, |position| spread(position, keys.len(), reversed)))
            };
            let example = Example { terms, given: &given_value, lap: None, item: None };
            let local = if kernel.layout.extent.is_some() { [1; 3] } else { example.range(kernel.local)? };
            let grid = Grid::covering(example.range(global)?, local)?;
            let mut turned = [grid; 2];
            turned.iter_mut().for_each(|turned| turned.groups.swap(given, needed));
            turned[1].local.swap(given, needed);
            falls_short |= bound_reached(&example, grid, &guards[0]).is_none();
            let reaches = |grid: Grid| guards.iter().map(|guards| bound_reached(&example, grid, guards)).collect();
            reached = if guards[1].1.is_empty() {
                // With no bound of its own, the other dimension must have just the work-groups that this one needs.
                let mut fewer = turned[0];
                fewer.groups[needed] = fewer.groups[needed].checked_sub(2).filter(|&groups| groups > 0)?;
                let is_tight = local[needed] > local[given] && bound_reached(&example, fewer, &guards[0]).is_none();
                vec![bound_reached(&example, turned[0], &guards[0]).filter(|_| is_tight)?]
            } else {
                turned.into_iter().find_map::<Vec<Term>, _>(reaches)?
            };
        }
        falls_short.then(|| reached.into_iter().map(|test| terms[test].loc).collect())
    }
}

/// A guard that lets in a work-item of the grid, and turns away the first one past its end.
fn bound_reached(example: &Example, grid: Grid, (axis, guards): &(usize, Vec<(Term, bool)>)) -> Option<Term> {
    let holds = |test: Term, id: i64| {
        let id = std::array::from_fn(|other| if other == *axis { id } else { 0 });
        Example { item: Some((grid, id)), ..*example }.holds(test)
    };
    // A border of a few work-items, which a stencil leaves out, is no lost work.
    let end = grid.global(*axis).saturating_add(2);
    let bounds = |&&(test, truth): &&(Term, bool)| holds(test, 0) == Some(truth) && holds(test, end) == Some(!truth);
    guards.iter().find(bounds).map(|(test, _)| *test)
}

fn is_one_group(terms: &Terms, global: Term, local: Term) -> bool {
    let is_local = |term: Term| terms.are_alike(term, local);
    let is_once = |(count, size)| terms.integer(count) == Some(1) && is_local(size);
    is_local(global)
        || matches!(terms[global].op, Op::Binary(BinaryOp::Mul, a, b) if is_once((a, b)) || is_once((b, a)))
}
