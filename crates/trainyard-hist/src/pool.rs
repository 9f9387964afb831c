//! Buffers that tasks borrow instead of allocating.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// One thread's spare buffers.
#[derive(Debug, Default)]
#[repr(align(64))]
struct Shelf<T>(Mutex<Vec<T>>);

/// A thread is first lent the last buffer that it returned, which is the likeliest to be in its
/// cache.
#[derive(Debug)]
pub(crate) struct Pool<T>(Box<[Shelf<T>]>);

impl<T: Default> Default for Pool<T> {
    fn default() -> Self {
        Self((0..rayon::current_num_threads()).map(|_| Shelf::default()).collect())
    }
}

impl<T: Default> Pool<T> {
    /// Counted from this thread's own.
    fn shelf(&self, index: usize) -> MutexGuard<'_, Vec<T>> {
        let own = rayon::current_thread_index().unwrap_or(0);
        self.0[(own + index) % self.0.len()].0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take(&self) -> T {
        (0..self.0.len()).find_map(|index| self.shelf(index).pop()).unwrap_or_default()
    }

    pub fn give(&self, buffer: T) {
        self.shelf(0).push(buffer);
    }

    /// Lends a buffer that stays with this thread.
    pub fn with<R>(&self, task: impl FnOnce(&mut T) -> R) -> R {
        let spare = self.shelf(0).pop();
        let mut buffer = spare.unwrap_or_default();
        let result = task(&mut buffer);
        self.give(buffer);
        result
    }
}
