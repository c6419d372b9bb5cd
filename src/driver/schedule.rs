//! Which units go before which, so that a unit can leave out the roots of a shared header that those have run.
//! That depends on the paths alone, and so the output does not on timing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use crate::analysis::reuse::Runs;

/// The earlier units that one unit waits for, and whose runs it sees.
#[derive(Debug, Default, PartialEq)]
pub struct Needs {
    /// All before this position. Few positions are ever chosen, so what they saw is merged only a few times.
    pub prefix: usize,
    /// After those, the first readers of its files.
    pub readers: Vec<usize>,
}

/// The runs of all the units before each of some positions, merged when they are first asked for.
pub struct Prefixes(BTreeMap<usize, OnceLock<Runs>>);

impl Prefixes {
    pub fn for_ends(ends: impl Iterator<Item = usize>) -> Prefixes {
        Prefixes(ends.map(|end| (end, OnceLock::new())).collect())
    }

    pub fn before<'r>(&'r self, end: usize, runs_of: &impl Fn(usize) -> &'r Runs) -> &'r Runs {
        self.0[&end].get_or_init(|| {
            let shorter = self.0.range(..end).next_back().map(|(&start, _)| (start, self.before(start, runs_of)));
            let (start, earlier) = shorter.unzip();
            Runs::merged(earlier.into_iter().chain((start.unwrap_or(0)..end).map(runs_of)))
        })
    }
}

/// What each unit needs, and the first reader of each file, given the files that each unit may read.
///
/// A unit that shares a file also needs up to half of the earlier ones that do: each of those adds less than the one
/// before, and a slow one leaves the threads the other half to work on.
pub fn needs<F: Iterator<Item = usize>>(units: impl Iterator<Item = F>) -> (Vec<Needs>, FxHashMap<usize, usize>) {
    let (mut first_readers, mut sharers) = (FxHashMap::default(), Vec::new());
    let needs = |(unit, files): (usize, F)| {
        let mut readers: Vec<usize> = files.map(|file| *first_readers.entry(file).or_insert(unit)).collect();
        readers.retain(|&reader| reader != unit);
        if readers.is_empty() {
            return Needs::default();
        }
        sharers.push(unit);
        let prefix = sharers[rounded(sharers.len() / 2)];
        readers.retain(|&reader| reader >= prefix);
        readers.sort_unstable();
        readers.dedup();
        Needs { prefix, readers }
    };
    (units.enumerate().map(needs).collect(), first_readers)
}

/// Down to two significant bits.
fn rounded(count: usize) -> usize {
    let spare = count.checked_ilog2().unwrap_or(0).saturating_sub(1);
    count >> spare << spare
}

/// Does the work of each unit after that of those it needs. Of those that are ready, heavy ones go first, as one that
/// starts last would leave the other threads idle.
pub fn run(needs: &[Needs], weight: impl Fn(usize) -> usize, work: impl Fn(usize) + Sync) {
    let mut is_awaited = vec![false; needs.len()];
    needs.iter().flat_map(|it| &it.readers).for_each(|&reader| is_awaited[reader] = true);
    let rank = |unit: usize| (is_awaited[unit], weight(unit), Reverse(unit));
    let mut far: Vec<Rank> = (0..needs.len()).map(rank).collect();
    far.sort_by_key(|&(.., Reverse(unit))| Reverse(needs[unit].prefix));
    let (is_done, (near, ready)) = (vec![false; needs.len()], Default::default());
    let board = Mutex::new(Board { needs, is_done, done_before: 0, far, near, ready, workers: 1 });
    rayon::in_place_scope(|scope| keep_working(scope, &board, &work));
}

type Rank = (bool, usize, Reverse<usize>);

struct Board<'n> {
    needs: &'n [Needs],
    is_done: Vec<bool>,
    done_before: usize,
    /// The units that wait for their prefix, the nearest last; those that wait for a reader; and those that can start.
    far: Vec<Rank>,
    near: Vec<Rank>,
    ready: BinaryHeap<Rank>,
    workers: usize,
}

impl Board<'_> {
    /// The next unit for a worker, and how many more workers should start.
    fn next(&mut self, done: Option<usize>) -> Option<(usize, usize)> {
        done.into_iter().for_each(|unit| self.is_done[unit] = true);
        self.done_before += self.is_done[self.done_before..].iter().take_while(|&&is_done| is_done).count();
        let needs = |&(.., Reverse(unit)): &Rank| &self.needs[unit];
        self.near.extend(std::iter::from_fn(|| self.far.pop_if(|unit| needs(unit).prefix <= self.done_before)));
        self.ready.extend(self.near.extract_if(.., |unit| needs(unit).readers.iter().all(|&it| self.is_done[it])));
        let Some((.., Reverse(unit))) = self.ready.pop() else {
            self.workers -= 1;
            return None;
        };
        // A thread that waits for its own unit's checks would take up any spare worker, and hold that unit up.
        let more = self.ready.len().min(rayon::current_num_threads().saturating_sub(self.workers));
        self.workers += more;
        Some((unit, more))
    }
}

fn keep_working<'s>(scope: &rayon::Scope<'s>, board: &'s Mutex<Board>, work: &'s (impl Fn(usize) + Sync)) {
    let next = |done| board.lock().unwrap_or_else(PoisonError::into_inner).next(done);
    let mut done = None;
    while let Some((unit, more)) = next(done) {
        (0..more).for_each(|_| scope.spawn(|scope| keep_working(scope, board, work)));
        work(unit);
        done = Some(unit);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    fn earlier(unit: &Needs) -> Vec<usize> {
        (0..unit.prefix).chain(unit.readers.iter().copied()).collect()
    }

    #[test]
    fn units_that_share_a_header_wait_for_its_first_reader_and_not_for_their_neighbour() {
        let files = [vec![0, 9], vec![1, 9], vec![2], vec![3, 8, 9], vec![4, 9], vec![5, 9], vec![6, 8]];
        let (needs, _) = needs(files.into_iter().map(Vec::into_iter));
        assert_eq!(needs[2], Needs::default());
        assert!(earlier(&needs[1]) == [0] && !earlier(&needs[5]).contains(&4) && earlier(&needs[6]).contains(&3));
    }

    #[test]
    fn each_unit_runs_once_and_after_those_that_it_needs() {
        let mut random = fastrand::Rng::with_seed(7);
        for (threads, count) in [(1, 0), (1, 60), (2, 300), (5, 300)] {
            let (needs, _) = needs((0..count).map(|_| [random.usize(..40), random.usize(..400)].into_iter()));
            let runs: Vec<AtomicUsize> = needs.iter().map(|_| AtomicUsize::new(0)).collect();
            let work = |unit: usize| {
                assert!(earlier(&needs[unit]).iter().all(|&other| runs[other].load(Ordering::SeqCst) == 1));
                runs[unit].fetch_add(1, Ordering::SeqCst);
            };
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| run(&needs, |unit| unit % 7, work));
            assert!(runs.into_iter().all(|count| count.into_inner() == 1));
        }
    }
}
