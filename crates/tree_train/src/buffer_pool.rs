//! Reusable scratch buffers, so that memory is allocated once per thread instead of once per task.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A thread-safe free list of buffers.
#[derive(Default)]
pub(crate) struct BufferPool<T>(Mutex<Vec<T>>);

impl<T: Default> BufferPool<T> {
    /// Lends a buffer to `task`. The buffer keeps the contents that its previous user left.
    pub fn with<R>(&self, task: impl FnOnce(&mut T) -> R) -> R {
        let mut buffer = self.take();
        let result = task(&mut buffer);
        self.put(buffer);
        result
    }

    /// Removes a buffer from the pool, or creates one if the pool is empty.
    pub fn take(&self) -> T {
        lock(&self.0).pop().unwrap_or_default()
    }

    /// Returns `buffer` to the pool.
    pub fn put(&self, buffer: T) {
        lock(&self.0).push(buffer);
    }
}

/// Locks `mutex` and ignores poisoning, because rayon already propagates a task's panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns the first `len` elements of `buffer`, which is reallocated if it is shorter. Their
/// values are unspecified.
#[inline]
pub(crate) fn ensure_len<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        *buffer = vec![T::default(); len];
    }
    &mut buffer[..len]
}
