//! Waiting without sleeping. Waking a thread takes longer than most steps of a tree do.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// After this, a waiting thread goes to sleep in the pool's usual way.
const PATIENCE: Duration = Duration::from_micros(200);
/// A thread may have stayed awake in the middle of other work, to which it must soon return.
const SHIFT: Duration = Duration::from_millis(5);

thread_local! {
    static IS_STAYING_AWAKE: Cell<bool> = const { Cell::new(false) };
}

/// With more threads than cores, one that spins keeps another from its work.
fn has_own_core() -> bool {
    // No lock, which a forked child could find held.
    static CORES: AtomicUsize = AtomicUsize::new(0);
    if CORES.load(Relaxed) == 0 {
        CORES.store(std::thread::available_parallelism().map_or(1, usize::from), Relaxed);
    }
    rayon::current_num_threads() <= CORES.load(Relaxed)
}

/// Waits a moment, unless it has `waited` too long.
fn pause(waited: Duration) -> bool {
    std::hint::spin_loop();
    waited < PATIENCE
}

/// Returns when `is_ready`, or when sleeping is better.
pub(super) fn spin_until(is_ready: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_ready() && has_own_core() && pause(start.elapsed()) {}
}

/// Has this thread, once it is free, look out for the next step of the thread `owner`.
pub(super) fn stay_awake(owner: Option<usize>) {
    if IS_STAYING_AWAKE.get() || !has_own_core() {
        return;
    }
    rayon::spawn(move || {
        if rayon::current_thread_index() == owner || IS_STAYING_AWAKE.replace(true) {
            return;
        }
        let start = Instant::now();
        let mut idle_since = start;
        while idle_since - start < SHIFT && pause(idle_since.elapsed()) {
            if rayon::yield_now() == Some(rayon::Yield::Executed) {
                idle_since = Instant::now();
            }
        }
        IS_STAYING_AWAKE.set(false);
    });
}
