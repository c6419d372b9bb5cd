//! Whether two touches of one region meet in some element.

use std::ops::Range;

use super::conditions::{Conditions, Lap};
use crate::api::host::Memory;
use crate::ir::host::{Command, Extent, Kind, Object, Region, Touch};
use crate::ir::term::{Deps, Op, PathId, Term};
use crate::solve::{Example, Grid, inputs, spread, unknowns};

/// Where `sizeof` does not show an element's size, it is taken to be no more than this.
const LARGEST_ELEMENT: i64 = 8;
/// Added to an unknown that is another in the next iteration.
const SHIFT: i64 = 1 << 40;

/// A touch, by a command or by the host, in some iteration.
#[derive(Clone, Copy)]
pub struct Toucher<'t> {
    pub touch: &'t Touch,
    pub command: Option<&'t Command>,
    pub lap: Option<Lap>,
}

/// Some of the elements that are touched.
enum Cover {
    Everything,
    /// An element that only data decides.
    Somewhere,
    Runs(Vec<Range<i64>>),
}

impl Conditions<'_> {
    pub fn overlap(&self, region: &Region, a: Toucher, b: Toucher) -> bool {
        let (terms, host) = (self.terms, self.host);
        let fields = |side: Toucher| {
            let mut keys: Vec<u64> =
                host.parts(terms, side.touch.address).map(|(_, key)| key).filter(|&key| key != 0).collect();
            keys.reverse();
            keys
        };
        if fields(a).into_iter().zip(fields(b)).any(|(a, b)| a != b) {
            return false;
        }
        let roots = |side: Toucher| {
            let ranges = side.command.and_then(|command| command.ranges).map(|(global, _)| global);
            [side.touch.address].into_iter().chain(length_of(side.touch.extent)).chain(ranges.into_iter().flatten())
        };
        let mut keys = unknowns(terms, roots(a).chain(roots(b)));
        let bounds = unknowns(
            terms,
            self.guards(a.touch).chain(self.guards(b.touch)).filter(|&test| !terms.depends(test, Deps::DATA)),
        );
        keys.extend(bounds.into_iter().filter(|key| !keys.contains(key)).collect::<Vec<_>>());
        let samples = [false, true].map(|reversed| [a, b].map(|side| self.cover(region, side, &keys, reversed)));
        let is_whole = |side: usize| samples.iter().all(|covers| matches!(covers[side], Cover::Everything));
        let is_empty =
            |side: usize| samples.iter().any(|covers| matches!(&covers[side], Cover::Runs(runs) if runs.is_empty()));
        let meet = samples.each_ref().map(|[a, b]| a.meets(b));
        // An element at an index that has nothing to do with a run from the start is taken to lie in it.
        let is_inside = |run: Toucher, side: usize, element: Toucher| {
            length_of(run.touch.extent).is_some()
                && element.touch.extent == Extent::One
                && samples.iter().all(|covers| covers[side].has_start())
        };
        !is_empty(0)
            && !is_empty(1)
            && (is_whole(0)
                || is_whole(1)
                || meet == [true; 2]
                || meet.contains(&true) && (is_inside(a, 0, b) || is_inside(b, 1, a)))
    }

    fn cover(&self, region: &Region, side: Toucher, keys: &[u64], reversed: bool) -> Cover {
        let (terms, host, touch) = (self.terms, self.host, side.touch);
        let local = side.command.and_then(|command| command.ranges?.1);
        let in_work_group = unknowns(terms, local.into_iter().flatten());
        let given = |term: Term| {
            if host.sizes.contains(&term) {
                return Some(1);
            }
            let Some(key) = terms.key(term) else { return (terms[term].op == Op::DeviceLimit).then_some(256) };
            if host.region_of(terms, term).is_some() {
                return Some(0);
            }
            let position = keys.iter().position(|known| *known == key)?;
            let shift = if side.lap.is_some_and(|lap| self.shifts(term, lap)) { SHIFT } else { 0 };
            Some(if in_work_group.contains(&key) { 64 } else { spread(position, keys.len(), reversed) + shift })
        };
        let example = Example { terms, given: &given, lap: side.lap.map(|lap| (lap.id, 1)), item: None };
        if let Some(kernel) = side.command.filter(|command| command.kind == Kind::Kernel) {
            return self.by_work_items(kernel, touch, example);
        }
        let elements = |extent: Extent| match extent {
            Extent::Bytes(bytes) if !terms.factors(bytes).any(|factor| host.sizes.contains(&factor)) => {
                Some((example.value(bytes)? / LARGEST_ELEMENT).max(1))
            }
            _ => example.value(length_of(extent)?),
        };
        let (Some(start), true) = (example.value(touch.address), touch.extent != Extent::Whole) else {
            return if touch.extent == Extent::Whole { Cover::Everything } else { Cover::Somewhere };
        };
        let length = elements(touch.extent).unwrap_or(1);
        let is_full = region.length.and_then(elements).is_some_and(|full| length >= full)
            || length_of(touch.extent).is_some_and(|length| self.is_size_of(region, length));
        if start == 0 && is_full {
            return Cover::Everything;
        }
        Cover::Runs(std::iter::once(start..start.saturating_add(length.max(1))).collect())
    }

    /// Whether a length is the container's `size()`, or the variable's `sizeof`.
    fn is_size_of(&self, region: &Region, length: Term) -> bool {
        let (terms, host) = (self.terms, self.host);
        let is_size = |factor| matches!(host.object(terms, factor), Some(Object::Size(of)) if host.regions[of.0].start == region.start);
        terms.factors(length).any(is_size)
            || region.memory == Memory::Stack && host.sizes.contains(&length) && terms[length].constant.is_none()
    }

    /// The tests of their ids that work-items pass on the way to a touch.
    fn guards(&self, touch: &Touch) -> impl Iterator<Item = Term> {
        let terms = self.terms;
        let tests = terms.conditions(touch.path, PathId::ROOT);
        tests.filter(|&test| terms.depends(test, Deps::VARYING | Deps::GROUP))
    }

    /// The elements that the first, middle and last work-items touch, if their guards let them.
    fn by_work_items(&self, kernel: &Command, touch: &Touch, example: Example) -> Cover {
        let terms = self.terms;
        let grid = |(global, local): ([Term; 3], Option<[Term; 3]>)| {
            Grid::covering(example.range(global)?, local.map_or(Some([1; 3]), |local| example.range(local))?)
        };
        let grid = kernel.ranges.and_then(grid).unwrap_or(Grid { groups: [1, 1, 64], local: [1, 1, 64] });
        let guards: Vec<Term> = self.guards(touch).collect();
        if inputs(terms, [touch.address]).iter().any(|&term| terms.depends(term, Deps::DATA)) {
            return Cover::Somewhere;
        }
        let places: [fn(i64) -> i64; 6] = [|_| 0, |_| 1, |_| 2, |_| 3, |end| end / 2, |end| end - 1];
        let element = |place: fn(i64) -> i64| {
            let id = [0, 1, 2].map(|axis| place(grid.global(axis)).min(grid.global(axis) - 1));
            let example = Example { item: Some((grid, id)), ..example };
            let at = guards
                .iter()
                .all(|&test| example.holds(test) != Some(false))
                .then(|| example.value(touch.address))??;
            let rank = (0..3).fold(0i64, |rank, axis| rank.wrapping_mul(grid.global(axis)).wrapping_add(id[axis]));
            Some((at, at.wrapping_sub(rank)))
        };
        let (mut runs, mut previous): (Vec<Range<i64>>, _) = (Vec::new(), None);
        let samples = places.map(element);
        // In more dimensions, a guard may leave out the ends of every row.
        let is_dense = grid.global(0) == 1 && grid.global(1) == 1 || samples.iter().all(Option::is_some);
        for sample in samples {
            match (sample, runs.last_mut()) {
                // Work-items that each take their own element also take those between.
                (Some((at, offset)), Some(run)) if is_dense && previous == Some(offset) => {
                    run.end = run.end.max(at.saturating_add(1))
                }
                _ => runs.extend(sample.map(|(at, _)| at..at.saturating_add(1))),
            }
            previous = sample.map(|(_, offset)| offset);
        }
        Cover::Runs(runs)
    }
}

impl Cover {
    fn has_start(&self) -> bool {
        match self {
            Cover::Runs(runs) => runs.iter().any(|run| run.contains(&0)),
            other => matches!(other, Cover::Everything),
        }
    }

    fn meets(&self, other: &Cover) -> bool {
        match (self, other) {
            (Cover::Everything, _) | (_, Cover::Everything) => true,
            (Cover::Somewhere, known) | (known, Cover::Somewhere) => known.has_start(),
            (Cover::Runs(ours), Cover::Runs(theirs)) => {
                ours.iter().any(|a| theirs.iter().any(|b| a.start < b.end && b.start < a.end))
            }
        }
    }
}

fn length_of(extent: Extent) -> Option<Term> {
    if let Extent::Elements(length) | Extent::Bytes(length) = extent { Some(length) } else { None }
}
