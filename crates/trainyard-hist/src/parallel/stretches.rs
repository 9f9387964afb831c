//! Times the tasks of parallel steps on one thread, to estimate a fit on more cores than there are.

use std::cell::RefCell;
use std::panic::Location;
use std::time::{Duration, Instant};

/// One parallel step, and the serial work that leads up to it.
#[derive(Clone, Debug)]
pub struct Stretch {
    /// Where the step is in the source.
    pub place: &'static Location<'static>,
    /// Since the step before.
    pub serial: Duration,
    /// How many threads would have shared it.
    pub threads: usize,
    /// What each task took, with any steps within it.
    pub tasks: Vec<Duration>,
}

struct Recording {
    stretches: Vec<Stretch>,
    last_end: Instant,
}

thread_local! {
    static RECORDING: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

/// Runs `work` on this thread alone, though cut for all threads of the pool, and lists its steps.
/// The last has no tasks.
#[track_caller]
pub fn record<R>(work: impl FnOnce() -> R) -> (R, Vec<Stretch>) {
    let recording = Recording { stretches: Vec::new(), last_end: Instant::now() };
    let outer = RECORDING.replace(Some(recording));
    let result = work();
    push(Instant::now(), 1, Vec::new());
    (result, RECORDING.replace(outer).map(|ours| ours.stretches).unwrap_or_default())
}

pub(super) fn is_recording() -> bool {
    RECORDING.with_borrow(Option::is_some)
}

#[track_caller]
pub(super) fn time_each<I, R>(items: Vec<I>, threads: usize, task: impl Fn(I) -> R) -> Vec<R> {
    let timed = |item| {
        let start = Instant::now();
        (task(item), start.elapsed())
    };
    let start = Instant::now();
    let ((results, tasks), _within) = record(|| items.into_iter().map(timed).unzip());
    push(start, threads, tasks);
    results
}

#[track_caller]
fn push(start: Instant, threads: usize, tasks: Vec<Duration>) {
    let place = Location::caller();
    RECORDING.with_borrow_mut(|recording| {
        let Some(Recording { stretches, last_end }) = recording else { return };
        stretches.push(Stretch { place, serial: start - *last_end, threads, tasks });
        *last_end = Instant::now();
    });
}
