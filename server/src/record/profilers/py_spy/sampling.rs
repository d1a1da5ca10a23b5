//! Turns looks at a Python process into CPU time by stack and thread.
//!
//! A look says which threads are at work, and where. It does not say for how long: a thread that
//! seems active may only be waiting for a core. The system counts each thread's CPU time, but a rise
//! between two looks may belong to code that neither saw. So a thread's time is shared out evenly,
//! a tenth of a second at a time, among the looks that found it at work.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use py_spy::{PythonSpy, StackTrace};
use rustc_hash::FxHashMap;

use super::threads::{self, CpuClock};
use crate::model::{MetricKind, Recorded, Sample, StackId, Unit, split_in_proportion};
use crate::record::feed::Stop;
use crate::record::profilers::python_hook::HOOK;

/// The time between looks. Deep stacks, many threads and many processes lengthen it, so that all
/// the looking takes no more than one part in `PATIENCE` of a core.
const INTERVAL: Duration = Duration::from_millis(2);
const LONGEST_INTERVAL: Duration = Duration::from_millis(20);
const PATIENCE: u32 = 5;
const SHARING: Duration = Duration::from_millis(100);
/// A look fails if a frame goes away under it. Trying again at once keeps short calls in the figures.
const TRIES: usize = 8;
/// CPU time that no look has found a place for waits for a later one, up to this many nanoseconds.
const MAX_UNPLACED: u64 = 100_000_000;

/// How many processes are being looked at.
static RUNNING: AtomicU32 = AtomicU32::new(0);

pub struct Sampler {
    spy: PythonSpy,
    process: u32,
    program: Option<String>,
    profile: Recorded,
    /// By Python's id and the system's.
    threads: FxHashMap<(u64, Option<u64>), Thread>,
    /// The CPU time that each thread had used before the recording.
    used_before: FxHashMap<u64, u64>,
    last_look: Instant,
}

struct Thread {
    /// The system's, where it is known.
    id: Option<u64>,
    number: u64,
    name: String,
    clock: Option<CpuClock>,
    /// In nanoseconds: its CPU time so far, and the part of that which is on stacks.
    used: u64,
    shared: u64,
    was_working: bool,
    last_seen: Instant,
    /// The looks that have found it at work since the last sharing, with their times.
    looks: Vec<(StackId, i64)>,
}

impl Sampler {
    pub fn new(spy: PythonSpy) -> Self {
        let mut profile = Recorded::default();
        (profile.about.format, profile.about.format_id) = ("py-spy".into(), "py-spy".into());
        if let Ok(metric) = profile.metric("time", Unit::Nanoseconds) {
            profile.about.metrics[metric].kind = MetricKind::Cpu;
        }
        let process = spy.pid as u32;
        let used = |thread| Some((thread, CpuClock::of(process, thread)?.read()?));
        Self {
            program: spy.process.exe().ok(),
            spy,
            process,
            profile,
            threads: FxHashMap::default(),
            used_before: threads::ids(process).into_iter().filter_map(used).collect(),
            last_look: Instant::now(),
        }
    }

    /// Until it is told to stop, or the process has ended or become another program.
    pub fn run(&mut self, stop: &Stop) {
        let (mut shared, mut pause) = (Instant::now(), INTERVAL);
        RUNNING.fetch_add(1, Relaxed);
        while !stop.comes_within(pause) {
            let started = Instant::now();
            match (0..TRIES).find_map(|_| self.spy.get_stack_traces().ok()) {
                Some(traces) => self.add_look(&traces),
                None if self.spy.process.exe().ok() != self.program => break,
                // A stack may be too deep to read. Its time still belongs to the whole.
                None => self.threads.values_mut().for_each(Thread::read_clock),
            }
            let took = started.elapsed();
            // A pause that varies cannot fall in step with a loop of the program.
            let jitter = 0.75 + f64::from(took.subsec_nanos() % 64) / 128.0;
            pause = (took * PATIENCE * RUNNING.load(Relaxed))
                .clamp(INTERVAL, LONGEST_INTERVAL)
                .mul_f64(jitter)
                .saturating_sub(took);
            if shared.elapsed() >= SHARING {
                self.share(false);
                shared = Instant::now();
            }
        }
        RUNNING.fetch_sub(1, Relaxed);
    }

    pub fn finish(mut self) -> Recorded {
        self.share(true);
        self.profile
    }

    fn add_look(&mut self, traces: &[StackTrace]) {
        let (now, process) = (Instant::now(), self.process);
        let elapsed = (now - std::mem::replace(&mut self.last_look, now)).as_nanos() as u64;
        for trace in traces.iter().filter(|trace| !trace.frames.is_empty()) {
            let new = || Thread::new(process, trace, &mut self.used_before);
            let thread = self
                .threads
                .entry((trace.thread_id, trace.os_thread_id))
                .or_insert_with(new);
            if let Some(name) = &trace.thread_name {
                thread.name.clone_from(name);
            }
            thread.last_seen = now;
            let is_at_gate = trace.frames[0].filename.ends_with(HOOK);
            if thread.is_working(process, trace, elapsed) && !is_at_gate {
                let frames = trace.frames.iter().rev().map(|frame| {
                    let function = self.profile.function(&frame.name, &frame.filename, "");
                    self.profile
                        .frame(function, frame.line.try_into().unwrap_or(0))
                });
                let frames = Vec::from_iter(frames);
                let stack = self.profile.stacks.extend(StackId::EMPTY, frames);
                thread.looks.push((stack, time_of(now)));
            }
        }
    }

    fn share(&mut self, is_last: bool) {
        let (profile, pid) = (&mut self.profile, self.process.to_string());
        self.threads.retain(|_, thread| {
            let has_ended = thread.last_seen < self.last_look;
            let unshared = thread.used.saturating_sub(thread.shared);
            let is_unplaced = thread.looks.is_empty() && unshared > MAX_UNPLACED;
            if is_unplaced {
                let unknown = profile.stacks.push(StackId::EMPTY, Default::default());
                thread.looks.push((unknown, time_of(Instant::now())));
            }
            // The clock of a thread that has only just started may not have moved yet.
            let amount = match unshared {
                0 if has_ended || is_last => thread.looks.len() as u64 * INTERVAL.as_nanos() as u64,
                _ => unshared,
            };
            if amount > 0 && !thread.looks.is_empty() {
                let label = format!("Thread {} \"{}\"", thread.number, thread.name);
                let labels = profile.labels(&[("pid", &pid), ("thread", &label)]);
                let parts =
                    split_in_proportion(amount as i64, std::iter::repeat_n(1, thread.looks.len()));
                for ((stack, time), part) in thread.looks.drain(..).zip(parts) {
                    profile
                        .samples
                        .add_samples(Sample { stack, labels }, 1, 0, part);
                    profile
                        .samples
                        .add_time(Sample { stack, labels }, 0, [time; 2], part);
                }
                thread.shared = thread.used;
            }
            if has_ended {
                // One that was only out of Python for a while is not to be counted again.
                self.used_before
                    .extend(thread.id.map(|id| (id, thread.used)));
            }
            !has_ended
        });
    }
}

impl Thread {
    fn new(process: u32, trace: &StackTrace, used_before: &mut FxHashMap<u64, u64>) -> Self {
        let id = (trace.os_thread_id).or_else(|| threads::id_at(process, trace.thread_id));
        let used = id.and_then(|id| used_before.remove(&id)).unwrap_or(0);
        let clock = id.and_then(|id| CpuClock::of(process, id));
        Self {
            id,
            number: id.unwrap_or(trace.thread_id),
            name: String::new(),
            clock,
            used,
            shared: used,
            was_working: false,
            last_seen: Instant::now(),
            looks: Vec::new(),
        }
    }

    fn read_clock(&mut self) {
        self.used = self
            .clock
            .as_mut()
            .and_then(CpuClock::read)
            .unwrap_or(self.used);
    }

    /// `elapsed` is the time since the last look.
    fn is_working(&mut self, process: u32, trace: &StackTrace, elapsed: u64) -> bool {
        if self.clock.is_none() {
            self.used += if trace.active { elapsed } else { 0 };
            return trace.active;
        }
        let before = self.used;
        self.read_clock();
        let is_runnable = || self.id.is_some_and(|id| threads::is_runnable(process, id));
        let is_active = trace.active && (trace.os_thread_id.is_some() || is_runnable());
        // A thread that has woken from a wait, and has no core yet, still stands on the line that
        // waited. Without the GIL it counts only once it is seen to use a core.
        let has_run = 2 * self.used.saturating_sub(before) >= elapsed;
        self.was_working = is_active && (trace.owns_gil || self.was_working || has_run);
        self.was_working
    }
}

/// In nanoseconds, on one clock for all processes.
fn time_of(moment: Instant) -> i64 {
    static START: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
    moment.saturating_duration_since(*START).as_nanos() as i64
}
