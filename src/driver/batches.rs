//! Splits a wave of units into batches that run one after another, so that a unit can leave out the roots of a shared
//! header that earlier batches have run. The split depends on the paths alone, and so the output does not on timing.

use rustc_hash::FxHashSet;

/// Every unit of a batch runs the roots that are new to it, so a larger one repeats more.
const MOST_DOUBLINGS: usize = 3;

/// Given the files that each unit may read, the units of each batch. The first holds all that share no file with an
/// earlier unit. The rest double in size up to a cap, since each adds less than the one before.
pub fn of<F: Iterator<Item = usize>>(units: impl Iterator<Item = F>) -> Vec<Vec<usize>> {
    let (mut batches, mut read) = (vec![Vec::new()], FxHashSet::default());
    for (unit, files) in units.enumerate() {
        let shared = files.filter(|&file| !read.insert(file)).count();
        let last = batches.len() - 1;
        match shared {
            0 => batches[0].push(unit),
            _ if last > 0 && batches[last].len() < 1 << last.min(MOST_DOUBLINGS) => batches[last].push(unit),
            _ => batches.push(vec![unit]),
        }
    }
    batches
}

#[cfg(test)]
mod tests {
    #[test]
    fn units_that_share_a_header_wait_for_its_first_reader() {
        let files = [vec![0, 9], vec![1, 9], vec![2], vec![3, 9], vec![4, 2], vec![5, 9]];
        assert_eq!(super::of(files.into_iter().map(Vec::into_iter)), [[0, 2], [1, 3], [4, 5]]);
    }
}
