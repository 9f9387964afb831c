//! Threads only where the work repays waking them.

use rayon::prelude::*;

/// Work, in histogram-cell updates of about half a nanosecond, that is worth a task of its own.
pub(crate) const TASK_WORK: usize = 40_000;

/// Whether `work` cell updates should be shared between threads.
pub(crate) fn is_worthwhile(work: usize) -> bool {
    // From outside the pool, a fork puts the caller to sleep and has to wake two threads.
    let tasks = if rayon::current_thread_index().is_some() { 2 } else { 16 };
    work >= tasks * TASK_WORK && rayon::current_num_threads() > 1
}

/// Runs `task` on every item, and returns the results in order.
pub(crate) fn map<I: Send, R: Send>(
    items: impl IntoIterator<Item = I>,
    work: usize,
    task: impl Fn(I) -> R + Send + Sync,
) -> Vec<R> {
    if is_worthwhile(work) {
        items.into_iter().collect::<Vec<_>>().into_par_iter().map(task).collect()
    } else {
        items.into_iter().map(task).collect()
    }
}
