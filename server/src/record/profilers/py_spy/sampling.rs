//! Turns looks at a Python process into CPU time and waits, by stack and thread.
//!
//! A look says which threads are at work, and where. It does not say for how long: a thread that
//! seems active may only be waiting for a core. The system counts each thread's CPU time, but a rise
//! between two looks may belong to code that neither saw. So a thread's time is shared out evenly,
//! a tenth of a second at a time, among the looks that found it at work.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use py_spy::{PythonSpy, StackTrace};
use rustc_hash::FxHashMap;

use super::sightings::Sightings;
use super::stacks::Stacks;
use super::threads;
use super::waits::{Causes, is_in_event_loop};
use crate::formats::waits::{LATER_THREADS, NAMED_THREADS};
use crate::model::waits::{Cause, UNSEEN_WORK};
use crate::model::{
    Code, Interner, LabelsId, MetricKind, Recorded, Sample, StackId, Unit, split_in_proportion,
};
use crate::record::feed::{Pace, Stop};
use crate::record::hooks::LEAVING;
use crate::record::profilers::python_hook::{AWAITS_HOOK, HOOK, LAST_LOOK};
use crate::record::sums::Sums;
use crate::record::threads::{Schedule, State, Tally, Watch, thread_ids};
use crate::store::nanoseconds;

pub const METRIC: &str = "time";
const MAIN: &str = "MainThread";
/// A thread that has only just started has no name yet. That is asked for at so many more looks.
const NAMINGS: u32 = 3;
const SHARING: Duration = Duration::from_millis(100);
/// A look fails if a frame goes away under it. Trying again at once keeps short calls in the figures.
const TRIES: usize = 8;
/// CPU time that no look has found a place for waits for a later one, up to this many nanoseconds.
const MAX_UNPLACED: u64 = 100_000_000;

pub struct Sampler<'a> {
    sums: &'a Sums,
    spy: PythonSpy,
    process: u32,
    program: Program,
    profile: Recorded,
    causes: Causes,
    sightings: Sightings,
    /// By Python's id and the system's.
    threads: FxHashMap<(u64, Option<u64>), Thread>,
    /// The CPU time that each thread had used before the recording.
    used_before: FxHashMap<u64, u64>,
    last_look: Instant,
    /// The file whose removal lets the process end, and whether that has happened.
    leave: PathBuf,
    is_leaving: bool,
    /// It has an event loop that our hook does not time.
    has_unseen_awaits: bool,
}

struct Thread {
    /// The system's, where it is known.
    id: Option<u64>,
    labels: LabelsId,
    /// How often its name is still to be asked for.
    namings: u32,
    watch: Option<Watch>,
    tally: Tally,
    stacks: Stacks,
    /// In nanoseconds: its CPU time so far, and the part of that which is on stacks.
    used: u64,
    shared: u64,
    shared_at: i64,
    /// What the looks of its youth have added to the system's count.
    correction: i64,
    was_working: bool,
    last_state: State,
    /// Its counters just before the stacks were read, unless it had long been blocked.
    before_stacks: Option<Schedule>,
    last_seen: Instant,
    /// The looks that have found it at work since the last sharing, with their times.
    looks: Vec<(StackId, i64)>,
    /// Those that have found it active without the GIL, and the time that they stand for. It was in a
    /// short system call, or else had woken from a wait and had no core yet.
    doubtful: Vec<(StackId, i64)>,
    doubtful_time: u64,
    /// How long it had stood ready at the last sharing.
    ready: u64,
}

/// On the clock that the hook for asyncio has too, on any system.
fn now() -> i64 {
    nanoseconds(SystemTime::now()) as i64
}

/// A process's executable, and where Linux has loaded that. The second tells a new start of the same.
type Program = (Option<String>, Option<Vec<u8>>);

fn program_of(spy: &PythonSpy) -> Program {
    let places = std::fs::read(format!("/proc/{}/auxv", spy.pid));
    (spy.process.exe().ok(), places.ok())
}

fn title(thread: u64, name: &str) -> String {
    format!("Thread {thread} \"{name}\"")
}

fn labels(profile: &mut Recorded, process: u32, thread: &str) -> LabelsId {
    profile.labels(&[("pid", &process.to_string()), ("thread", thread)])
}

impl<'a> Sampler<'a> {
    pub fn new(spy: PythonSpy, sums: &'a Sums) -> Self {
        let mut profile = sums.new_profile();
        (profile.about.format, profile.about.format_id) = ("py-spy".into(), "py-spy".into());
        if let Ok(metric) = profile.metric(METRIC, Unit::Nanoseconds) {
            profile.about.metrics[metric].kind = MetricKind::Cpu;
        }
        let process = spy.pid as u32;
        let used = |thread| Some((thread, Schedule::of(process, thread)?.cpu));
        Self {
            program: program_of(&spy),
            spy,
            process,
            profile,
            causes: Causes::default(),
            sightings: Sightings::default(),
            threads: FxHashMap::default(),
            used_before: thread_ids(process).into_iter().filter_map(used).collect(),
            last_look: Instant::now(),
            sums,
            leave: sums.folder.join(LEAVING).join(process.to_string()),
            is_leaving: false,
            has_unseen_awaits: false,
        }
    }

    /// Counts what the process did before the first look, which no line can have.
    pub fn add_start(&mut self) {
        let (profile, used) = (
            &mut self.profile,
            self.used_before.values().sum::<u64>() as i64,
        );
        let function = profile.function(UNSEEN_WORK, "", "");
        let frame = profile.frame(function, 0);
        let key = Sample {
            stack: profile.stacks.push(StackId::EMPTY, frame),
            labels: labels(profile, self.process, &title(self.process.into(), MAIN)),
        };
        profile.samples.add_samples(key, 1, 0, used);
        profile
            .samples
            .add_time(key, 0, [now() - used, now()], used);
    }

    /// Until it is told to stop, or the process has ended or become another program.
    pub fn run(&mut self, stop: &Stop) {
        let (mut shared, mut pace) = (Instant::now(), Pace::new(self.sums.has_bounds));
        let draft = self.sums.draft(false);
        while pace.next(stop) {
            for thread in self.threads.values_mut() {
                let is_stirring = thread.last_state != State::StillBlocked;
                let watch = thread.watch.as_mut().filter(|_| is_stirring);
                thread.before_stacks = watch.and_then(Watch::read);
            }
            match (0..TRIES).find_map(|_| self.spy.get_stack_traces().ok()) {
                Some(traces) => self.add_look(&traces),
                None if program_of(&self.spy) != self.program => break,
                // A stack may be too deep to read. Its time still belongs to the whole.
                None => (self.threads.values_mut()).for_each(|it| it.read_clock(self.process)),
            }
            if shared.elapsed() >= SHARING {
                self.share(false);
                shared = Instant::now();
                if draft.is_wanted() {
                    (self.threads.values_mut()).for_each(|it| it.tally.flush(&mut self.profile));
                    draft.set(self.profile.clone());
                }
            }
        }
    }

    pub fn finish(mut self) -> Recorded {
        self.cut_waits_off();
        self.share(true);
        self.sums.remark(self.has_unseen_awaits.then(|| {
            let what = "the time of its awaits is not seen, and passes for idle, as its event loop was joined or is uvloop";
            Code::Profiler.warning(what).remedy("have `profhint record` start it, on asyncio's own loop (uvicorn: --loop asyncio)")
        }));
        self.profile
    }

    /// Each thread that the last look found waiting never came back.
    fn cut_waits_off(&mut self) {
        for thread in self.threads.values_mut() {
            // The main thread's last wait ends with the program, unless the hook has seen otherwise.
            let is_main = thread.id == Some(self.process.into());
            let is_cut_off = thread.last_seen == self.last_look && !is_main && !self.sums.is_cut();
            thread.tally.finish(is_cut_off, &mut self.profile);
        }
    }

    fn add_look(&mut self, traces: &[StackTrace]) {
        let (moment, process, time) = (Instant::now(), self.process, now());
        let before = std::mem::replace(&mut self.last_look, moment);
        let elapsed = (moment - before).as_nanos() as u64;
        let profile = &mut self.profile;
        for trace in traces.iter().filter(|trace| !trace.frames.is_empty()) {
            let new = || {
                Thread::new(
                    process,
                    trace,
                    (traces.len(), self.sums.has_bounds.then_some(before)),
                    &mut self.used_before,
                    profile,
                )
            };
            let known = self.threads.entry((trace.thread_id, trace.os_thread_id));
            let thread = known.or_insert_with(new);
            thread.last_seen = moment;
            if thread.namings > 0 {
                thread.take_name(trace, profile);
                // py-spy would remember for a second that it has none.
                self.spy
                    .python_thread_names
                    .retain(|_, name| name.is_some());
            }
            let Some((state, is_working)) = thread.look(trace, elapsed, &mut self.sightings) else {
                continue;
            };
            let mut near = trace.frames.iter().take(2);
            // The hook for asyncio times the wait of its event loop itself.
            let is_ours = trace.frames[0].filename.ends_with(HOOK)
                || near.any(|frame| frame.filename.ends_with(AWAITS_HOOK));
            if is_ours || self.is_leaving {
                thread.tally.skip_to(time, profile);
                continue;
            }
            // A thread may have gone from one wait to the next after its stack was read. So a new
            // wait is placed again at the next look, if it has lasted.
            let state = match (state, std::mem::replace(&mut thread.last_state, state)) {
                (State::StillBlocked, new @ State::Blocked(_)) => {
                    thread.tally.has_lasted(profile);
                    new
                }
                _ => state,
            };
            match state {
                State::StillBlocked => {}
                State::Active => thread.tally.turn_to(None, profile),
                State::Blocked(call) => {
                    let cause = self.causes.of(call, &trace.frames);
                    let cause = cause.map(|cause| self.sums.clients.refine(cause, call));
                    self.has_unseen_awaits |=
                        cause == Some(Cause::Request) && is_in_event_loop(&trace.frames);
                    let wait = cause.map(|cause| (thread.stacks.of(trace, time, profile), cause));
                    thread.tally.turn_to(wait, profile);
                }
            }
            let (waited, waits) =
                (thread.watch.as_ref()).map_or((elapsed, 0), |it| (it.waited, it.waits));
            thread.tally.go_on(time, waited, waits, profile);
            if is_working {
                let stack = thread.stacks.of(trace, time, profile);
                thread.looks.push((stack, time));
            } else if state == State::Active {
                let stack = thread.stacks.of(trace, time, profile);
                thread.doubtful.push((stack, time));
                thread.doubtful_time += elapsed;
            }
        }
        let mut innermost = traces.iter().filter_map(|trace| trace.frames.first());
        if innermost.any(|frame| frame.name == LAST_LOOK)
            && std::fs::remove_file(&self.leave).is_ok()
        {
            self.cut_waits_off();
            self.is_leaving = true;
        }
    }

    fn share(&mut self, is_last: bool) {
        let profile = &mut self.profile;
        self.threads.retain(|_, thread| {
            let has_ended = thread.last_seen < self.last_look;
            thread.resolve_doubts();
            let unshared = thread.used.saturating_sub(thread.shared);
            let is_unplaced = thread.looks.is_empty() && unshared > MAX_UNPLACED;
            if is_unplaced {
                let unknown = profile.stacks.push(StackId::EMPTY, Default::default());
                thread.looks.push((unknown, now()));
            }
            // The clock of a thread that has only just started may not have moved yet.
            let amount = match unshared {
                0 if has_ended || is_last => {
                    thread.looks.len() as u64 * Pace::SHORTEST.as_nanos() as u64
                }
                _ => unshared,
            };
            if amount > 0 && !thread.looks.is_empty() {
                let parts =
                    split_in_proportion(amount as i64, std::iter::repeat_n(1, thread.looks.len()));
                for ((stack, time), part) in thread.looks.drain(..).zip(parts) {
                    let (labels, samples) = (thread.labels, &mut profile.samples);
                    samples.add_samples(Sample { stack, labels }, 1, 0, part);
                    // So much for one look was used in many short turns, between waits.
                    let is_spread = part > Pace::LONGEST.as_nanos() as i64;
                    let span = if is_spread {
                        [thread.shared_at, now()]
                    } else {
                        [time; 2]
                    };
                    samples.add_time(Sample { stack, labels }, 0, span, part);
                }
                thread.shared = thread.used;
            }
            if thread.shared == thread.used {
                thread.shared_at = now();
            }
            if has_ended {
                thread.tally.finish(false, profile);
                // One that was only out of Python for a while is not to be counted again.
                self.used_before.extend(
                    thread
                        .id
                        .map(|id| (id, thread.used.saturating_add_signed(-thread.correction))),
                );
            }
            !has_ended
        });
        // A service may start a thread for each request.
        if self.used_before.len() > 2 * NAMED_THREADS {
            let living = thread_ids(self.process);
            self.used_before.retain(|id, _| living.contains(id));
        }
    }
}

impl Thread {
    /// `others` is how many threads the process has. Only a service has a `last_look`.
    fn new(
        process: u32,
        trace: &StackTrace,
        (others, last_look): (usize, Option<Instant>),
        used_before: &mut FxHashMap<u64, u64>,
        profile: &mut Recorded,
    ) -> Self {
        let id = (trace.os_thread_id).or_else(|| threads::id_at(process, trace.thread_id));
        let known = id.and_then(|id| used_before.remove(&id));
        let used = known.unwrap_or(0);
        // The first thread has no name until `threading` is imported.
        let is_main = id == Some(process.into()) || others == 1;
        let name = trace.thread_name.as_deref().or(is_main.then_some(MAIN));
        let (number, name) = (id.unwrap_or(trace.thread_id), name.unwrap_or_default());
        let label = match is_main || profile.about.labels.count() < 2 * NAMED_THREADS {
            true => title(number, name),
            false => LATER_THREADS.to_owned(),
        };
        let labels = labels(profile, process, &label);
        let watch = id.and_then(|id| Watch::new(process, id, others));
        let watch = watch.map(|it| match last_look.filter(|_| known.is_none()) {
            Some(look) => it.begun_after(look),
            None => it,
        });
        Self {
            id,
            labels,
            namings: if label.ends_with("\"\"") { NAMINGS } else { 0 },
            tally: Tally::new(labels, now()),
            stacks: Stacks::default(),
            used,
            shared: used,
            shared_at: now(),
            correction: 0,
            was_working: false,
            last_state: State::Active,
            before_stacks: None,
            last_seen: Instant::now(),
            looks: Vec::new(),
            doubtful: Vec::new(),
            doubtful_time: 0,
            ready: watch.as_ref().map_or(0, |it| it.schedule.ready),
            watch,
        }
    }

    /// Renames its set of labels, so that its costs so far get the name too.
    fn take_name(&mut self, trace: &StackTrace, profile: &mut Recorded) {
        self.namings -= 1;
        let Some(name) = &trace.thread_name else {
            return;
        };
        let number = self.id.unwrap_or(trace.thread_id);
        let (old, new) = (title(number, ""), title(number, name));
        let (sets, labels) = (
            profile.about.labels.keys().to_vec(),
            &mut profile.about.labels,
        );
        *labels = Interner::default();
        for mut set in sets {
            let values = set.iter_mut().map(|(_, value)| value);
            values
                .filter(|value| **value == old)
                .for_each(|value| value.clone_from(&new));
            labels.intern(set);
        }
        self.namings = 0;
    }

    /// The doubtful looks were work, unless it has stood ready for much of their time.
    fn resolve_doubts(&mut self) {
        let ready = self.watch.as_ref().map_or(0, |it| it.schedule.ready);
        let rise = ready.saturating_sub(std::mem::replace(&mut self.ready, ready));
        let is_work = 2 * rise < std::mem::take(&mut self.doubtful_time);
        // CPU time that has no better place is still on the line that made the calls.
        let is_unplaced = self.looks.is_empty() && self.used > self.shared + MAX_UNPLACED / 4;
        let doubtful = self.doubtful.drain(..);
        self.looks
            .extend(doubtful.filter(|_| is_work || is_unplaced));
    }

    fn read_clock(&mut self, process: u32) {
        let schedule = self.id.and_then(|id| Schedule::of(process, id));
        self.used = schedule.map_or(self.used, |it| {
            it.cpu.saturating_add_signed(self.correction)
        });
    }

    /// Its state, and whether it is at work on the stack of `trace`. `elapsed` is the time since the
    /// last look. `None` if it has ended.
    fn look(
        &mut self,
        trace: &StackTrace,
        elapsed: u64,
        sightings: &mut Sightings,
    ) -> Option<(State, bool)> {
        let Some(watch) = &mut self.watch else {
            self.used += if trace.active { elapsed } else { 0 };
            let state = if trace.active {
                State::Active
            } else {
                State::Blocked(None)
            };
            return Some((state, trace.active));
        };
        let before = self.used.saturating_add_signed(-self.correction);
        let mut state = watch.look()?;
        let Schedule { cpu, ready, .. } = watch.schedule;
        // The stack was read a moment earlier, and so perhaps before the thread came to its wait.
        let is_believed = match state {
            State::Blocked(_) if trace.active && trace.os_thread_id.is_some() => false,
            State::Blocked(Some(call)) => {
                let is_sure = self.before_stacks == Some(watch.schedule) && !watch.has_run();
                let line = (trace.frames[0].filename.clone(), trace.frames[0].line);
                sightings.add(call.next_instruction, line, is_sure)
            }
            _ => true,
        };
        if !is_believed {
            watch.take_back();
            state = State::Active;
        }
        let is_active = trace.active && (trace.os_thread_id.is_some() || state == State::Active);
        // A thread that has woken from a wait, and has no core yet, still stands on the line that
        // waited. Without the GIL it counts only once it is seen to use a core.
        let has_run = 2 * cpu.saturating_sub(before) >= elapsed;
        self.was_working = is_active && (trace.owns_gil || self.was_working || has_run);
        if watch.is_young() {
            let with_core = (cpu + 1) as f64 / (cpu + ready + 1) as f64;
            let worked = if self.was_working {
                elapsed as f64 * with_core
            } else {
                0.0
            };
            self.correction = (self.used + worked as u64) as i64 - cpu as i64;
        }
        self.used = cpu.saturating_add_signed(self.correction);
        Some((state, self.was_working))
    }
}
