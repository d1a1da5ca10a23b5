//! The time that a program loses because other programs have the cores.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::cpu_time::{TICK, cores_of, cpu_of_all, cpu_of_others};
use super::threads::{Schedule, state, thread_ids};
use crate::model::Clock;
use crate::store::nanoseconds_of;

/// The scheduler's counters lag by some milliseconds, so a window is at least this long if it can be.
const WINDOW: Duration = Duration::from_millis(100);
/// A glance at so many takes less than a millisecond.
const FEW_THREADS: usize = 32;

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

/// Each with its process.
fn threads_of(processes: &[u32]) -> impl Iterator<Item = (u32, u64)> {
    let of_one = |&process| thread_ids(process).into_iter().map(move |id| (process, id));
    processes.iter().flat_map(of_one)
}

/// What some processes have used between two readings.
struct Usage {
    /// Of the threads that were read.
    cpu: u64,
    ready: u64,
    /// The CPU time of the others, which have ended. It is what the whole has beyond those.
    ended: u64,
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
        let read = |(process, thread)| Some((thread, Schedule::of(process, thread)?));
        Self {
            cpu: cpu_of_all(processes).unwrap_or(0),
            threads: threads_of(processes).filter_map(read).collect(),
        }
    }

    /// Takes the place of `self`, whose `cpu` is then as much as has been accounted for.
    fn advance(&mut self, now: Self) -> Usage {
        let (mut cpu, mut ready) = (0, 0);
        for (thread, now) in &now.threads {
            let before = self.threads.get(thread).copied().unwrap_or_default();
            cpu += now.cpu.saturating_sub(before.cpu);
            ready += now.ready.saturating_sub(before.ready);
        }
        let ended = now.cpu.saturating_sub(self.cpu + cpu);
        (self.cpu, self.threads) = (self.cpu + cpu + ended, now.threads);
        Usage { cpu, ready, ended }
    }
}

/// The sums for a program, window by window. Its processes are given by their ids.
///
/// A thread's counters go with it, and a build or a script consists of processes that end between
/// two readings. Their CPU time must not pass for that of other programs, and their parents still have
/// it. How long they stood ready is found by glances: each counts the threads that have or want a core.
pub struct Losses {
    window: Window,
    last: Reading,
    /// How many active threads each glance of this window has found.
    glances: Vec<usize>,
    processes: Vec<u32>,
    /// Threads have ended in the last window, or processes have come or gone.
    is_changing: bool,
    /// The CPU time of threads that ended before it was read.
    pub of_short_lived: u64,
    /// As in `Clock`.
    ready: u64,
    busy: u64,
}

impl Losses {
    /// What the processes have used before now is left out.
    pub fn start(processes: &[u32]) -> Self {
        Self {
            last: Reading::of(processes),
            glances: Vec::new(),
            processes: processes.to_vec(),
            is_changing: false,
            of_short_lived: 0,
            window: Window::start(),
            ready: 0,
            busy: 0,
        }
    }

    /// Leaves out the time since the last window was closed.
    pub fn skip(&mut self, processes: &[u32]) {
        (self.last, self.window) = (Reading::of(processes), Window::start());
        (self.glances, self.processes) = (Vec::new(), processes.to_vec());
    }

    /// Whether glances are worth taking as often as can be.
    pub fn wants_glances(&self) -> bool {
        self.is_changing && self.last.threads.len() <= FEW_THREADS
    }

    pub fn glance(&mut self, processes: &[u32]) {
        if self.is_changing || self.last.threads.len() <= FEW_THREADS {
            let active =
                threads_of(processes).filter(|&(process, id)| state(process, id) == Some('R'));
            self.glances.push(active.count());
        }
    }

    pub fn is_due(&self) -> bool {
        self.window.start.elapsed() >= WINDOW
    }

    /// Adds what has been lost in this window, and starts the next.
    pub fn close(&mut self, processes: &[u32]) {
        let Usage {
            mut cpu,
            mut ready,
            ended,
        } = self.last.advance(Reading::of(processes));
        let glances = std::mem::take(&mut self.glances);
        cpu += ended;
        let before = std::mem::replace(&mut self.processes, processes.to_vec());
        self.is_changing = ended >= TICK / 2 || before != processes;
        if self.is_changing {
            let threads = glances.iter().sum::<usize>() as f64 / glances.len().max(1) as f64;
            let active = nanoseconds_of(self.window.start.elapsed().mul_f64(threads));
            ready = ready.max(active.saturating_sub(cpu));
            self.of_short_lived += ended;
        }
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
    fn the_cpu_time_of_a_process_that_has_ended_is_counted_once() {
        let mut last = Reading::default();
        let mut advance = |cpu, threads: &[[u64; 3]]| {
            let Usage { cpu, ready, ended } = last.advance(reading(cpu, threads));
            [cpu, ready, ended]
        };
        assert_eq!(advance(20, &[[1, 25, 50]]), [25, 50, 0]);
        // The first has ended at 40, and is not collected yet.
        assert_eq!(advance(10, &[[2, 10, 20]]), [10, 20, 0]);
        assert_eq!(advance(70, &[[2, 30, 60]]), [20, 40, 15]);
        assert_eq!(advance(70, &[[2, 30, 60]]), [0, 0, 0]);
    }
}
