//! A progress bar on standard error, for a run that keeps someone at a terminal waiting.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::driver::Progress;

const DELAY: Duration = Duration::from_secs(1);
const BETWEEN_FRAMES: Duration = Duration::from_millis(100);

/// The bar is gone when this returns.
pub fn shown_during<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_running, end) = mpsc::channel();
        // The run goes on without a bar if no thread is left for one.
        let _ = std::thread::Builder::new().spawn_scoped(scope, move || draw(progress, &end));
        work()
    })
}

fn draw(progress: &Progress, end: &Receiver<()>) {
    let runs_on = |wait| end.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
    if !runs_on(DELAY) {
        return;
    }
    let style = ProgressStyle::with_template("Linting [{bar:30}] {pos}/{len} units").expect("the template is valid");
    let bar = ProgressBar::new(1).with_style(style.progress_chars("=> "));
    while runs_on(BETWEEN_FRAMES) {
        bar.update(|state| {
            state.set_len(progress.planned.load(Ordering::Relaxed).max(1) as u64);
            state.set_pos(progress.done.load(Ordering::Relaxed) as u64);
        });
    }
    bar.finish_and_clear();
}
