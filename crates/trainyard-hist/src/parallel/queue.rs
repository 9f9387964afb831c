//! The items of one parallel step. Each thread has a run of its own, and then helps the others.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// Keeps what different threads write in different cache lines.
#[repr(align(64))]
struct Line<T>(T);

enum Slot<I, R> {
    Waiting(I),
    Running,
    Done(R),
}

struct Run {
    next: AtomicUsize,
    end: usize,
}

pub(super) struct Queue<I, R> {
    slots: Vec<Line<Mutex<Slot<I, R>>>>,
    runs: Vec<Line<Run>>,
    finished: Line<AtomicUsize>,
}

impl<I, R> Queue<I, R> {
    pub fn new(items: Vec<I>, threads: usize) -> Self {
        let start = |run: usize| run * (items.len() / threads) + run.min(items.len() % threads);
        let run = |run| Line(Run { next: start(run).into(), end: start(run + 1) });
        Self {
            runs: (0..threads).map(run).collect(),
            slots: items.into_iter().map(|item| Line(Slot::Waiting(item).into())).collect(),
            finished: Line(0.into()),
        }
    }

    /// Runs `task` on items until none is waiting.
    pub fn drain(&self, task: impl Fn(I) -> R) {
        let home = rayon::current_thread_index().unwrap_or(0) % self.runs.len();
        let mut finished = 0;
        for Line(run) in self.runs[home..].iter().chain(&self.runs[..home]) {
            while run.next.load(Relaxed) < run.end {
                let Some(slot) = self.slots[..run.end].get(run.next.fetch_add(1, Relaxed)) else {
                    break;
                };
                let mut slot = slot.0.lock().unwrap_or_else(PoisonError::into_inner);
                if let Slot::Waiting(item) = std::mem::replace(&mut *slot, Slot::Running) {
                    *slot = Slot::Done(task(item));
                    finished += 1;
                }
            }
        }
        self.finished.0.fetch_add(finished, Relaxed);
    }

    pub fn is_finished(&self) -> bool {
        self.finished.0.load(Relaxed) == self.slots.len()
    }

    pub fn into_results(self) -> Vec<R> {
        let result = |Line(slot): Line<Mutex<_>>| match slot.into_inner() {
            Ok(Slot::Done(result)) => result,
            _ => unreachable!("the queue was drained"),
        };
        self.slots.into_iter().map(result).collect()
    }
}
