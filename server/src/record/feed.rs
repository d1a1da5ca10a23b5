//! A thread that brings costs in while the program runs.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Result, anyhow};

/// Tells a feed that the command has ended.
#[derive(Clone, Default)]
pub struct Stop(Arc<(Mutex<bool>, Condvar)>);

impl Stop {
    /// Sleeps for at most so long, and says whether the feed should finish.
    pub fn comes_within(&self, time: Duration) -> bool {
        let (is_set, change) = &*self.0;
        let guard = is_set.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = change.wait_timeout_while(guard, time, |is_set| !*is_set);
        *waited.unwrap_or_else(PoisonError::into_inner).0
    }

    pub fn has_come(&self) -> bool {
        self.comes_within(Duration::ZERO)
    }
}

/// It keeps what it has brought in, even if it fails.
pub struct Feed {
    stop: Stop,
    thread: JoinHandle<Result<()>>,
}

impl Feed {
    pub fn start(work: impl FnOnce(&Stop) -> Result<()> + Send + 'static) -> Self {
        let stop = Stop::default();
        let own = stop.clone();
        let thread = std::thread::spawn(move || work(&own));
        Self { stop, thread }
    }

    pub fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn ask_to_finish(&self) {
        let (is_set, change) = &*self.stop.0;
        *is_set.lock().unwrap_or_else(PoisonError::into_inner) = true;
        change.notify_all();
    }

    pub fn finish(self) -> Result<()> {
        self.ask_to_finish();
        let crashed = |_| Err(anyhow!("internal error in a profiler; please report it"));
        self.thread.join().unwrap_or_else(crashed)
    }
}
