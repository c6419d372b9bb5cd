//! Puts off an interrupt while temporary files exist.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use signal_hook::{consts, flag, low_level};

#[cfg(unix)]
const SIGNALS: [c_int; 4] = [consts::SIGINT, consts::SIGTERM, consts::SIGHUP, consts::SIGQUIT];
#[cfg(not(unix))]
const SIGNALS: [c_int; 2] = [consts::SIGINT, consts::SIGTERM];

struct Handlers {
    is_idle: Arc<AtomicBool>,
    /// The last signal to arrive, or 0.
    pending: Arc<AtomicUsize>,
}

/// A handler cannot be removed, so between calls these do what the signal would have done.
static HANDLERS: LazyLock<Mutex<Handlers>> = LazyLock::new(|| {
    let handlers = Handlers { is_idle: Arc::new(AtomicBool::new(true)), pending: Arc::default() };
    for signal in SIGNALS {
        // Without a handler the files are still replaced whole.
        let _ = flag::register_conditional_default(signal, Arc::clone(&handlers.is_idle))
            .and_then(|_| flag::register_usize(signal, Arc::clone(&handlers.pending), signal as usize));
    }
    Mutex::new(handlers)
});

/// Runs `work` to its end. A signal that came meanwhile then ends the process.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let handlers = HANDLERS.lock().unwrap_or_else(PoisonError::into_inner);
    handlers.is_idle.store(false, SeqCst);
    let result = work();
    handlers.is_idle.store(true, SeqCst);
    if let signal @ 1.. = handlers.pending.load(SeqCst) {
        let _ = low_level::emulate_default_handler(signal as c_int);
    }
    result
}
