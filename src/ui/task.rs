//! Work that must not hold the window up.

use std::{
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};

/// Enough for a job that was cancelled, or that only starts something, unless it has hung.
pub const CANCEL_TIME: Duration = Duration::from_millis(1500);

/// One job on a thread of its own, or none.
pub struct Task<T>(Option<JoinHandle<Result<T>>>);

impl<T> Default for Task<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Send + 'static> Task<T> {
    pub fn spawn(job: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        Self(Some(thread::spawn(job)))
    }

    pub fn is_pending(&self) -> bool {
        self.0.is_some()
    }

    /// Gives the job this long to finish.
    pub fn wait(&self, limit: Duration) {
        let deadline = Instant::now() + limit;
        while self.0.as_ref().is_some_and(|thread| !thread.is_finished())
            && Instant::now() < deadline
        {
            thread::sleep(Duration::from_millis(2));
        }
    }

    /// The result, once, when it is there.
    pub fn poll(&mut self) -> Option<Result<T>> {
        let finished = self.0.take_if(|thread| thread.is_finished())?;
        Some(finished.join().unwrap_or_else(|_| Err(anyhow!("a background job panicked"))))
    }
}
