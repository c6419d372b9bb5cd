//! The threads of a run: as many of those asked for as the system will start.

use std::io::ErrorKind;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// Trees are walked by recursion, to depths that the parser's limits allow.
const STACK_BYTES: usize = 256 << 20;

/// A pool fit for [`run`](super::run); 0 threads means one for each core. If none starts, it is the calling thread.
pub fn pool(threads: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
    let wanted = if threads == 0 { thread::available_parallelism().map_or(1, usize::from) } else { threads };
    // Rayon gives up if one thread fails to start, so they are started first.
    let mut idle: Vec<_> = (0..wanted).map_while(|_| start()).collect();
    if idle.len() < wanted {
        // Whatever ran out, address space or processes, the work needs some too.
        for (sender, handle) in idle.split_off(idle.len().div_ceil(2)) {
            drop(sender);
            let _ = handle.join();
        }
    }
    if idle.is_empty() {
        return ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
    }
    let employ = |worker: ThreadBuilder| idle[worker.index()].0.send(worker).map_err(|_| ErrorKind::BrokenPipe.into());
    ThreadPoolBuilder::new().num_threads(idle.len()).spawn_handler(employ).build()
}

/// A thread that waits to be made a worker.
fn start() -> Option<(Sender<ThreadBuilder>, JoinHandle<()>)> {
    let (sender, receiver) = mpsc::channel();
    let work = move || receiver.recv().map_or((), ThreadBuilder::run);
    Some((sender, thread::Builder::new().stack_size(STACK_BYTES).spawn(work).ok()?))
}

/// Runs `work`, and gives the message of its panic instead of unwinding.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        text.unwrap_or("a panic").to_owned()
    })
}
