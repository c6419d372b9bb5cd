//! A range that does not fit the rows in which an unguarded kernel lays out its index.

use super::Launch;
use crate::ir::kernel::Access;
use crate::ir::term::{Deps, Term};
use crate::limits::MOST_ROW_ACCESSES;
use crate::solve::{Example, Grid, spread, unknowns};
use crate::source::Loc;

/// What an access shows of two dimensions, in one example.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    /// A row is as long as the dimension that runs along it, or is meant to be longer.
    Right,
    /// It is as long as the other dimension. Rows overlap, or pass the end of the allocation, if it `harms`.
    Crossed { harms: bool },
}

impl Launch<'_> {
    /// A store whose rows run along `along`, and are as long as `across`, if no access shows the range to be right.
    pub(super) fn misfit(&self, (across, along): (usize, usize)) -> Option<Loc> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let is_guarded =
            |access: &Access| terms.conditions(access.path, kernel.root).any(|test| terms.depends(test, Deps::GROUP));
        if [across, along].iter().any(|&axis| kernel.layout.group_reads[axis].is_none())
            || kernel.accesses.iter().any(is_guarded)
        {
            return None;
        }
        let is_plain =
            |access: &&Access| terms[access.address].block.is_none() && !terms.depends(access.address, Deps::DATA);
        let mut accesses = kernel.accesses.iter().filter(is_plain).take(MOST_ROW_ACCESSES);
        let fit = |access: &Access, reversed| self.fit(access.address, (across, along), reversed);
        let harms = |access: &Access, reversed| match fit(access, reversed)? {
            Fit::Crossed { harms } => Some(harms),
            Fit::Right => None,
        };
        let is_harmful =
            |store: &&Access| harms(store, false).and_then(|a| Some(a | harms(store, true)?)) == Some(true);
        let found =
            accesses.clone().filter(|access| access.stored.is_some() && access.atomic.is_none()).find(is_harmful)?;
        let is_right =
            |access: &Access| [false, true].into_iter().all(|reversed| fit(access, reversed) == Some(Fit::Right));
        (!accesses.any(is_right)).then_some(found.loc)
    }

    fn fit(&self, address: Term, (across, along): (usize, usize), reversed: bool) -> Option<Fit> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let global = kernel.range();
        let start = self.host.start(terms, address, None)?;
        let mut keys = unknowns(terms, global.into_iter().chain([address]));
        keys.retain(|&key| Some(key) != terms.key(start));
        let given = |term: Term| {
            let key = terms.key(term)?;
            let size =
                keys.iter().position(|known| *known == key).map(|position| spread(position, keys.len(), reversed));
            size.or((Some(key) == terms.key(start)).then_some(0))
        };
        let example = Example { terms, given: &given, lap: None, item: None };
        let local = if kernel.layout.extent.is_some() { [1; 3] } else { example.range(kernel.local)? };
        let grid = Grid::covering(example.range(global)?, local)?;
        let at = |id: [i64; 3]| Example { item: Some((grid, id)), ..example }.value(address);
        let overflows =
            || Some(at([0, 1, 2].map(|axis| grid.global(axis) - 1))? >= example.value(terms.length(start)?)?);
        // An index that starts further on is that of a block in a larger array, such as a halo.
        if at([0; 3])? != 0 {
            return Some(Fit::Right);
        }
        // Work-items may make up the rows, or whole work-groups.
        [[1; 3], local].into_iter().find_map(|step| {
            let stride = |axis: usize| {
                at(std::array::from_fn(|other| if other == axis { step[axis] } else { 0 }))?.checked_sub(at([0; 3])?)
            };
            let count = |axis: usize| Some(grid.global(axis) / step[axis]).filter(|&count| count > 1);
            let (rows, columns, long, short) = (count(across)?, count(along)?, stride(across)?, stride(along)?);
            if short <= 0 {
                None
            } else if short.checked_mul(columns) == Some(long) || long.checked_mul(rows) == Some(short) {
                Some(Fit::Right)
            } else {
                (short.checked_mul(rows) == Some(long))
                    .then(|| Fit::Crossed { harms: columns > rows || overflows() == Some(true) })
            }
        })
    }
}
