//! Two stages of work, side by side.

use std::sync::atomic::{AtomicBool, Ordering};

/// Gives each item to `consume`, in order. If a thread is idle it does that, while this one makes up to `ahead` more.
pub fn overlap<T: Send>(items: impl Iterator<Item = T>, ahead: usize, mut consume: impl FnMut(T) + Send) {
    let mut items = items.fuse();
    let mut made = Vec::from_iter(items.next());
    while !made.is_empty() {
        let (ready, is_busy) = (std::mem::take(&mut made), AtomicBool::new(false));
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                is_busy.store(true, Ordering::Relaxed);
                ready.into_iter().for_each(&mut consume);
                is_busy.store(false, Ordering::Relaxed);
            });
            while made.is_empty() || made.len() < ahead && is_busy.load(Ordering::Relaxed) {
                let Some(item) = items.next() else { break };
                made.push(item);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;

    #[test]
    fn items_arrive_in_order_and_few_wait() {
        for threads in [1, 4] {
            let (made, mut seen) = (AtomicUsize::new(0), Vec::new());
            let items = (0..500).inspect(|_| _ = made.fetch_add(1, Ordering::SeqCst));
            let consume = |item: usize| seen.push((item, made.load(Ordering::SeqCst) - item));
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| overlap(items, 3, consume));
            assert!(seen.iter().map(|&(item, _)| item).eq(0..500));
            assert!(seen.iter().all(|&(_, waiting)| waiting <= 6), "{seen:?}");
        }
    }
}
