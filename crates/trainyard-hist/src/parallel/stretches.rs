//! Times the tasks of parallel steps on one thread, to estimate a fit on more cores than there are.

use std::cell::RefCell;
use std::time::{Duration, Instant};

/// One parallel step.
#[derive(Clone, Debug)]
pub struct Stretch {
    /// How many threads would have shared it.
    pub threads: usize,
    /// What each task took, with any steps within it.
    pub tasks: Vec<Duration>,
}

thread_local! {
    static RECORDED: RefCell<Option<Vec<Stretch>>> = const { RefCell::new(None) };
}

/// Runs `work` on this thread alone, though cut for all threads of the pool, and lists its steps.
pub fn record<R>(work: impl FnOnce() -> R) -> (R, Vec<Stretch>) {
    let outer = RECORDED.replace(Some(Vec::new()));
    let result = work();
    (result, RECORDED.replace(outer).unwrap_or_default())
}

pub(super) fn is_recording() -> bool {
    RECORDED.with_borrow(Option::is_some)
}

pub(super) fn time_each<I, R>(items: Vec<I>, threads: usize, task: impl Fn(I) -> R) -> Vec<R> {
    let timed = |item| {
        let start = Instant::now();
        (task(item), start.elapsed())
    };
    let ((results, tasks), _within) = record(|| items.into_iter().map(timed).unzip());
    RECORDED.with_borrow_mut(|all| all.get_or_insert_default().push(Stretch { threads, tasks }));
    results
}
