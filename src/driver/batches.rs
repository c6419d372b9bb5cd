//! Splits a wave of units into batches that run one after another, so that a unit can leave out the roots of a shared
//! header that earlier batches have run. The split depends on the paths alone, and so the output does not on timing.

use rustc_hash::FxHashMap;

/// Given the files that each unit may read, the units of each batch. A unit comes after the first readers of its files.
/// Besides, the batches double in size: each adds less than the one before, and each ends with threads left idle.
pub fn of<F: Iterator<Item = usize>>(units: impl Iterator<Item = F>) -> Vec<Vec<usize>> {
    let (mut batches, mut first_read, mut sharers) = (Vec::new(), FxHashMap::default(), 1usize);
    for (unit, files) in units.enumerate() {
        let files: Vec<usize> = files.collect();
        let latest = files.iter().filter_map(|file| first_read.get(file)).copied().max();
        sharers += usize::from(latest.is_some());
        let batch = latest.map_or(0, |latest: usize| (latest + 1).max(sharers.ilog2() as usize));
        files.into_iter().for_each(|file| _ = first_read.entry(file).or_insert(batch));
        batches.resize_with(batches.len().max(batch + 1), Vec::new);
        batches[batch].push(unit);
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

    #[test]
    fn a_header_that_a_later_unit_brings_delays_its_other_readers() {
        let files = [vec![0, 9], vec![1, 8, 9], vec![2, 8]];
        assert_eq!(super::of(files.into_iter().map(Vec::into_iter)), [[0], [1], [2]]);
    }
}
