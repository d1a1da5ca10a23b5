//! A thread that brings costs in while the program runs.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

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

    pub fn set(&self) {
        let (is_set, change) = &*self.0;
        *is_set.lock().unwrap_or_else(PoisonError::into_inner) = true;
        change.notify_all();
    }

    pub fn has_come(&self) -> bool {
        self.comes_within(Duration::ZERO)
    }
}

/// Spaces the looks of a sampler of our own. Deep stacks, many threads and many processes lengthen
/// the pauses, so that all the looking takes no more than one part in `PATIENCE` of a core.
pub struct Pace {
    look_began: Instant,
    shortest: Duration,
    patience: u32,
}

/// How many samplers are at work.
static PACES: AtomicU32 = AtomicU32::new(0);

impl Drop for Pace {
    fn drop(&mut self) {
        PACES.fetch_sub(1, Relaxed);
    }
}

impl Pace {
    pub const SHORTEST: Duration = Duration::from_millis(2);
    pub const LONGEST: Duration = Duration::from_millis(20);
    const PATIENCE: u32 = 8;
    /// A service is recorded for longer than a command, and its throughput must not suffer.
    const PATIENCE_OF_SERVICE: u32 = 20;
    const SHORTEST_OF_SERVICE: Duration = Duration::from_millis(5);

    pub fn new(may_be_service: bool) -> Self {
        PACES.fetch_add(1, Relaxed);
        let (shortest, patience) = match may_be_service {
            true => (Self::SHORTEST_OF_SERVICE, Self::PATIENCE_OF_SERVICE),
            false => (Self::SHORTEST, Self::PATIENCE),
        };
        Self {
            look_began: Instant::now(),
            shortest,
            patience,
        }
    }

    /// Waits until the next look is due, and says whether there is to be one.
    pub fn next(&mut self, stop: &Stop) -> bool {
        let took = self.look_began.elapsed();
        // A pause that varies cannot fall in step with a loop of the program.
        let jitter = 0.75 + f64::from(took.subsec_nanos() % 64) / 128.0;
        let period =
            (took * self.patience * PACES.load(Relaxed)).clamp(self.shortest, Self::LONGEST);
        let is_over = stop.comes_within(period.mul_f64(jitter).saturating_sub(took));
        self.look_began = Instant::now();
        !is_over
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
        self.stop.set();
    }

    pub fn finish(self) -> Result<()> {
        self.ask_to_finish();
        let crashed = |_| Err(anyhow!("internal error in a profiler; please report it"));
        self.thread.join().unwrap_or_else(crashed)
    }
}
