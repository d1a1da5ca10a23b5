//! The time that a program loses because other programs have the cores.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::cpu_time::{TICK, cores_of, cpu_of_all, cpu_of_others};
use super::threads::{Schedule, thread_ids};
use crate::model::Clock;
use crate::store::nanoseconds_of;

/// The scheduler's counters lag by some milliseconds, so a window is at least this long if it can be.
const WINDOW: Duration = Duration::from_millis(100);

/// A span of time, and how busy the machine was in it.
pub struct Window {
    start: Instant,
    /// What `cpu_of_others` was then.
    others: Option<u64>,
}

impl Window {
    pub fn start() -> Self {
        Self {
            others: cpu_of_others(),
            start: Instant::now(),
        }
    }

    /// The elapsed time that threads have lost which used so much `cpu` and stood `ready` so long.
    /// The next window starts now.
    ///
    /// They show a busy machine only as far as cores were left: a program with more threads than
    /// cores keeps its own waiting. And a thread stands ready for a moment whenever it wakes, so the
    /// loss is no more than what other programs have used.
    pub fn close(&mut self, cpu: u64, ready: u64, cores: usize) -> u64 {
        let before = std::mem::replace(self, Self::start());
        let span = nanoseconds_of(self.start - before.start) as f64;
        let wanted = ((cpu + ready) as f64 / span).min(cores as f64);
        let others = self.others.zip(before.others);
        let taken = others.map(|(now, then)| now.saturating_sub(then + cpu));
        // That is known only to a tick or two.
        let taken = taken.map(|taken| if taken < 2 * TICK { 0 } else { taken + TICK });
        let most = taken.map_or(ready, |taken| taken.min(ready));
        let lost = (wanted * span - cpu as f64).clamp(0.0, most as f64);
        (lost / wanted.max(1.0)) as u64
    }
}

/// The counters of some processes at one moment.
#[derive(Default)]
struct Reading {
    threads: FxHashMap<u64, Schedule>,
    /// Their whole CPU time, to a tick. It includes that of threads and children that have ended.
    cpu: u64,
}

impl Reading {
    fn of(processes: &[u32]) -> Self {
        let threads = processes.iter().flat_map(|&process| {
            let read = move |thread| Some((thread, Schedule::of(process, thread)?));
            thread_ids(process).into_iter().filter_map(read)
        });
        Self {
            cpu: cpu_of_all(processes).unwrap_or(0),
            threads: threads.collect(),
        }
    }
}

/// Tells from one reading to the next how long threads have run and stood ready.
///
/// A thread's counters go with it, and a build or a script consists of processes that end between
/// two readings. Their CPU time must not pass for that of other programs. It is what the whole has
/// beyond the threads that were read, and it is taken to have stood ready in the same ratio as those.
#[derive(Default)]
struct Usage {
    /// Its `cpu` is as much as has been accounted for.
    last: Reading,
    /// The CPU time and the ready time of the threads that were read.
    seen: [u64; 2],
}

impl Usage {
    fn since_last(&mut self, now: Reading) -> [u64; 2] {
        let (mut cpu, mut ready) = (0, 0);
        for (thread, now) in &now.threads {
            let before = self.last.threads.get(thread).copied().unwrap_or_default();
            cpu += now.cpu.saturating_sub(before.cpu);
            ready += now.ready.saturating_sub(before.ready);
        }
        self.seen = [self.seen[0] + cpu, self.seen[1] + ready];
        let ended = now.cpu.saturating_sub(self.last.cpu + cpu);
        let ratio = self.seen[1] as f64 / self.seen[0].max(1) as f64;
        self.last = Reading {
            cpu: self.last.cpu + cpu + ended,
            ..now
        };
        [cpu + ended, ready + (ended as f64 * ratio) as u64]
    }
}

/// The sums for a program, window by window. Its processes are given by their ids.
pub struct Losses {
    window: Window,
    usage: Usage,
    /// As in `Clock`.
    ready: u64,
    busy: u64,
}

impl Losses {
    /// What the processes have used before now is left out.
    pub fn start(processes: &[u32]) -> Self {
        Self {
            usage: Usage {
                last: Reading::of(processes),
                ..Usage::default()
            },
            window: Window::start(),
            ready: 0,
            busy: 0,
        }
    }

    /// Leaves out the time since the last window was closed.
    pub fn skip(&mut self, processes: &[u32]) {
        (self.usage.last, self.window) = (Reading::of(processes), Window::start());
    }

    pub fn is_due(&self) -> bool {
        self.window.start.elapsed() >= WINDOW
    }

    /// Adds what has been lost in this window, and starts the next.
    pub fn close(&mut self, processes: &[u32]) {
        let [cpu, ready] = self.usage.since_last(Reading::of(processes));
        let cores = processes.iter().map(|&id| cores_of(id)).max();
        self.ready += ready;
        self.busy += self.window.close(cpu, ready, cores.unwrap_or(1));
    }

    pub fn clock(&self, elapsed: u64, cpu: Option<u64>) -> Clock {
        Clock {
            elapsed,
            cpu,
            ready: self.ready,
            busy: self.busy.min(elapsed),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each thread is its id, its CPU time and its ready time.
    fn reading(cpu: u64, threads: &[[u64; 3]]) -> Reading {
        let schedule = |&[id, cpu, ready]: &[u64; 3]| {
            let turns = 0;
            (id, Schedule { cpu, ready, turns })
        };
        let threads = threads.iter().map(schedule).collect();
        Reading { threads, cpu }
    }

    #[test]
    fn processes_that_have_ended_are_counted_once_and_stood_ready_like_the_others() {
        let mut usage = Usage::default();
        assert_eq!(usage.since_last(reading(20, &[[1, 25, 50]])), [25, 50]);
        // The first has ended at 40, and is not collected yet.
        assert_eq!(usage.since_last(reading(10, &[[2, 10, 20]])), [10, 20]);
        assert_eq!(usage.since_last(reading(70, &[[2, 30, 60]])), [35, 70]);
        assert_eq!(usage.since_last(reading(70, &[[2, 30, 60]])), [0, 0]);
    }
}
