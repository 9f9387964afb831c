//! Buffers that tasks borrow instead of allocating.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// The last buffer returned is lent first, since it is the likeliest to be in the cache.
#[derive(Debug, Default)]
pub(crate) struct Pool<T>(Mutex<Vec<T>>);

impl<T: Default> Pool<T> {
    fn free(&self) -> MutexGuard<'_, Vec<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take(&self) -> T {
        self.free().pop().unwrap_or_default()
    }

    pub fn give(&self, buffer: T) {
        self.free().push(buffer);
    }

    pub fn with<R>(&self, task: impl FnOnce(&mut T) -> R) -> R {
        let mut buffer = self.take();
        let result = task(&mut buffer);
        self.give(buffer);
        result
    }
}
