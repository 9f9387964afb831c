//! Threads only where the work repays them.
//!
//! A tree is hundreds of parallel steps of a few microseconds each, so the hand-over matters: no
//! thread sleeps between steps, and each returns to the items, and so the memory, that it had.

mod queue;
pub mod stretches;
mod waiting;

use std::cmp::Reverse;
use std::ops::Range;

use self::queue::Queue;

/// Work, in histogram-cell updates of about a quarter of a nanosecond, that is worth a thread.
const THREAD_WORK: usize = 10_000;
/// Less work than this takes longer to hand over than to do.
const FORK_WORK: usize = 40_000;

/// How many threads should share `work` cell updates.
pub fn threads_for(work: usize) -> usize {
    // From outside the pool, a fork puts the caller to sleep and has to wake two threads.
    let least = if rayon::current_thread_index().is_some() { FORK_WORK } else { 16 * FORK_WORK };
    if work < least { 1 } else { (work / THREAD_WORK).min(rayon::current_num_threads()) }
}

/// Runs `task` on every item, and returns the results in order.
#[track_caller]
pub fn map<I: Send, R: Send>(
    items: impl IntoIterator<Item = I>,
    work: usize,
    task: impl Fn(I) -> R + Send + Sync,
) -> Vec<R> {
    let threads = threads_for(work);
    if threads == 1 {
        return items.into_iter().map(task).collect();
    }
    let items: Vec<_> = items.into_iter().collect();
    let threads = threads.min(items.len());
    if threads <= 1 {
        return items.into_iter().map(task).collect();
    }
    if stretches::is_recording() {
        return stretches::time_each(items, threads, task);
    }
    let queue = Queue::new(items, threads);
    fork(threads, &|| queue.drain(&task), &|| queue.is_finished());
    queue.into_results()
}

/// The same for items whose work differs. The largest go first, so that the threads end together.
#[track_caller]
pub(crate) fn map_uneven<I: Send, R: Send>(
    items: Vec<I>,
    work_of: impl Fn(&I) -> usize,
    task: impl Fn(I) -> R + Send + Sync,
) -> Vec<R> {
    let work = items.iter().map(&work_of).sum();
    let threads = threads_for(work).min(items.len());
    if threads <= 1 {
        return items.into_iter().map(task).collect();
    }
    let mut ranked: Vec<_> = (0..items.len()).collect();
    ranked.sort_by_cached_key(|&index| Reverse(work_of(&items[index])));
    // Dealt like cards, each thread's run goes from large to small.
    let dealt = (0..threads).flat_map(|thread| ranked[thread..].iter().step_by(threads));
    let mut items: Vec<_> = items.into_iter().map(Some).collect();
    let mut results: Vec<_> = items.iter().map(|_| None).collect();
    let dealt = dealt.filter_map(|&index| Some((index, items[index].take()?)));
    for (index, result) in map(dealt, work, |(index, item)| (index, task(item))) {
        results[index] = Some(result);
    }
    results.into_iter().flatten().collect()
}

/// One of so many nearly equal `parts` of `whole`.
pub(crate) fn share(whole: Range<usize>, part: usize, parts: usize) -> Range<usize> {
    whole.start + part * whole.len() / parts..whole.start + (part + 1) * whole.len() / parts
}

/// Calls `drain` here, and on up to `threads - 1` others if they are free.
fn fork(threads: usize, drain: &(dyn Fn() + Sync), is_finished: &(dyn Fn() -> bool + Sync)) {
    rayon::scope(|scope| {
        let owner = rayon::current_thread_index();
        for _ in 1..threads {
            scope.spawn(move |_| {
                drain();
                if rayon::current_thread_index() != owner {
                    waiting::stay_awake(owner);
                }
            });
        }
        drain();
        waiting::spin_until(is_finished);
    });
}

#[cfg(test)]
mod tests {
    use rayon::ThreadPoolBuilder;

    use super::*;

    #[test]
    fn every_item_is_mapped_once_and_in_order_even_when_nested() {
        for threads in [1, 2, 5] {
            ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                for count in 0..40 {
                    let below = |end| map(0..end, usize::MAX, |item| item).into_iter().sum();
                    let sums: Vec<usize> = map(0..count, usize::MAX, below);
                    assert!(sums.into_iter().eq((0..count).map(|end| (0..end).sum::<usize>())));
                }
            });
        }
    }

    #[test]
    #[should_panic = "the seventh"]
    fn a_panic_reaches_the_caller() {
        let pool = ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        pool.install(|| map(0..9, usize::MAX, |item| assert_ne!(item, 6, "the seventh")));
    }
}
