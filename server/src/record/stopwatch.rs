//! Measures a command as the system sees it: its elapsed time, its CPU time, and what a busy machine
//! took from it.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::family::{self, Relative};
use super::threads::{Schedule, thread_ids};
use crate::model::Clock;
use crate::store::nanoseconds_of;

/// The scheduler's counters lag by some milliseconds, so they are read no more often than this.
const WINDOW: Duration = Duration::from_millis(100);

pub struct Stopwatch {
    /// For a command that builds: the programs that it has started, each with its CPU time at first
    /// and when last seen. Only their time counts.
    programs: Option<FxHashMap<u32, [u64; 2]>>,
    of_ended_programs: u64,
    last_tick: Instant,
    clock: Clock,
    /// When the threads were last read, and what each had counted.
    window: (Window, FxHashMap<u64, Schedule>),
}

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

impl Stopwatch {
    pub fn start(may_build: bool) -> Self {
        Self {
            programs: may_build.then(FxHashMap::default),
            of_ended_programs: 0,
            last_tick: Instant::now(),
            clock: Clock::default(),
            window: (Window::start(), FxHashMap::default()),
        }
    }

    /// For processes that have been running for a while.
    pub fn of_running(processes: &[Relative]) -> Self {
        Self {
            window: (Window::start(), schedules(processes)),
            ..Self::start(false)
        }
    }

    /// With the times that another has taken.
    pub fn reading(&self, elapsed: u64, cpu: Option<u64>) -> Clock {
        let (ready, busy) = (self.clock.ready, self.clock.busy.min(elapsed));
        Clock {
            elapsed,
            cpu,
            ready,
            busy,
        }
    }

    fn is_running(&self) -> bool {
        self.programs.as_ref().is_none_or(|all| !all.is_empty())
    }

    /// Counts the time since the last tick.
    pub fn tick(&mut self) {
        let since = std::mem::replace(&mut self.last_tick, Instant::now());
        if self.is_running() {
            self.clock.elapsed += nanoseconds_of(self.last_tick - since);
        }
        for (&id, [_, last]) in self.programs.iter_mut().flatten() {
            *last = cpu_so_far(id).unwrap_or(*last);
        }
        let all = self.programs.iter_mut();
        for (_, [first, last]) in all.flat_map(|all| all.extract_if(|&id, _| family::is_over(id))) {
            self.of_ended_programs += last.saturating_sub(first);
        }
    }

    /// A process has just left the gate. If it is the `first`, nothing else ran while it was held.
    pub fn admit(&mut self, process: u32, is_first: bool) {
        if is_first {
            self.last_tick = Instant::now();
        }
        self.tick();
        let used = cpu_so_far(process).unwrap_or(0);
        (self.programs.iter_mut()).for_each(|all| _ = all.entry(process).or_insert([used; 2]));
    }

    /// Adds what a busy machine has taken from them.
    pub fn look_at(&mut self, processes: &[Relative]) {
        if self.window.0.start.elapsed() < WINDOW {
            return;
        }
        let before = std::mem::replace(&mut self.window.1, schedules(processes));
        let (mut cpu, mut ready) = (0, 0);
        for (thread, now) in self.window.1.iter().filter(|_| self.is_running()) {
            let before = before.get(thread).copied().unwrap_or_default();
            cpu += now.cpu.saturating_sub(before.cpu);
            ready += now.ready.saturating_sub(before.ready);
        }
        let cores = processes
            .iter()
            .map(|it| cores_of(it.id))
            .max()
            .unwrap_or(1);
        self.clock.ready += ready;
        self.clock.busy += self.window.0.close(cpu, ready, cores);
    }

    /// `cpu` is that of the whole command.
    pub fn stop(&mut self, cpu: Option<u64>) -> Clock {
        self.tick();
        let of_programs = |all: &FxHashMap<_, [u64; 2]>| {
            let running = all
                .values()
                .map(|[first, last]| last.saturating_sub(*first));
            cfg!(target_os = "linux").then(|| self.of_ended_programs + running.sum::<u64>())
        };
        Clock {
            cpu: self.programs.as_ref().map_or(cpu, of_programs),
            busy: self.clock.busy.min(self.clock.elapsed),
            ..self.clock
        }
    }
}

/// By thread.
fn schedules(processes: &[Relative]) -> FxHashMap<u64, Schedule> {
    let threads = processes.iter().flat_map(|it| {
        let read = move |thread| Some((thread, Schedule::of(it.id, thread)?));
        thread_ids(it.id).into_iter().filter_map(read)
    });
    threads.collect()
}

/// The CPU time of all our children that have been collected, and of theirs.
#[cfg(unix)]
pub fn cpu_of_children() -> Option<u64> {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).ok()?;
    (usage.user_time() + usage.system_time())
        .num_nanoseconds()
        .try_into()
        .ok()
}

#[cfg(not(unix))]
pub fn cpu_of_children() -> Option<u64> {
    None
}

/// Linux counts CPU time in hundredths of a second.
const TICK: u64 = 10_000_000;

/// What all processes but this one have used since the machine started, a hypervisor's too.
fn cpu_of_others() -> Option<u64> {
    const IDLE_COLUMNS: [usize; 2] = [3, 4];
    let table = std::fs::read_to_string("/proc/stat").ok()?;
    let columns = table.split_whitespace().skip(1).take(8).enumerate();
    let used = columns.filter(|(at, _)| !IDLE_COLUMNS.contains(at));
    let all: u64 = used.flat_map(|(_, it)| it.parse::<u64>()).sum();
    (all * TICK).checked_sub(cpu_times(std::process::id())?[0])
}

/// That of a process, and of the children that it has collected.
pub fn cpu_so_far(process: u32) -> Option<u64> {
    cpu_times(process).map(|[own, children]| own + children)
}

fn cpu_times(process: u32) -> Option<[u64; 2]> {
    let row = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let mut times = row.rsplit_once(") ")?.1.split(' ').skip(11);
    let mut next = || Some(times.next()?.parse::<u64>().ok()? * TICK);
    Some([next()? + next()?, next()? + next()?])
}

/// How many cores a process may use.
pub fn cores_of(_process: u32) -> usize {
    static ALL: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    #[cfg(target_os = "linux")]
    if let Ok(allowed) = rustix::thread::sched_getaffinity(family::pid(_process)) {
        return (allowed.count() as usize).clamp(1, *ALL);
    }
    *ALL
}
