//! Runs a plan as often as it says, and makes one capture of the repeats.

use std::ffi::OsString;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::benchmarks::{self, Listener, Round};
use super::capture::{Capture, Facts};
use super::gate::POLL;
use super::hooks::FAILURES;
use super::input::Input;
use super::onlooker::Onlooker;
use super::plan::{Plan, Step};
use super::repeat::Repeat;
use super::scratch::{Scratch, lack_of_room};
use super::signals;
use super::stint::Stint;
use super::streams::Streams;
use super::sums::{Sums, files_in};
use super::supervisor::{Supervisor, Tell};
use crate::formats::{ReadOptions, Reader};
use crate::model::waits::WALL;
use crate::model::{Code, Recorded, Unit};
use crate::source::find_commit;
use crate::store::Ending;

/// From so many repeats of a comparison on, the first is left out, since its caches were cold.
const ENOUGH_WITHOUT_FIRST: usize = 4;
/// No repeat is scaled by more than this factor.
const MAX_SCALE: f64 = 3.0;

/// One use of `profhint record`, or one side of a comparison. Its files go when it is dropped.
pub struct Session<'a> {
    pub(super) plan: &'a Plan,
    root: &'a Path,
    reading: ReadOptions,
    scratch: Scratch,
    supervisor: Supervisor<'a>,
    commit: Option<String>,
    /// The repeats that count.
    repeats: Vec<Repeat>,
    /// The costs of the first so many of those. `None` for one that has none.
    settled: Vec<Option<Recorded>>,
    /// What their benchmarks printed.
    rounds: Vec<Round>,
    /// How the first repeat ended, and how long it took.
    ending: Ending,
    elapsed: Duration,
}

impl<'a> Session<'a> {
    /// The binaries that run are held open in `reading`.
    pub fn new(plan: &'a Plan, root: &'a Path, reading: ReadOptions, tell: Tell) -> Result<Self> {
        let mut supervisor = Supervisor::new(plan, root, tell)?;
        let scratch = Scratch::new()?;
        supervisor.signals.guard_folder(scratch.path());
        Ok(Self {
            plan,
            root,
            reading,
            scratch,
            supervisor,
            commit: find_commit(root, "HEAD").ok(),
            repeats: Vec::new(),
            settled: Vec::new(),
            rounds: Vec::new(),
            ending: Ending::Failed,
            elapsed: Duration::ZERO,
        })
    }

    /// Returns the status of the last repeat. One that is interrupted, or ends otherwise than the
    /// first, is the last, and counts only if it is also the first.
    pub fn run(&mut self) -> Result<ExitStatus> {
        if let Some(build) = self.build() {
            let (streams, mut repeat) = (
                Streams::with_input(Stdio::null()),
                self.new_repeat("build")?,
            );
            let status = self.supervisor.run(&build, streams, &mut repeat, None)?;
            if !status.success() {
                return Ok(status);
            }
        }
        let (input, started) = (Input::for_repeats(self.plan.repeats), Instant::now());
        let (first, repeat) = self.repeat(Streams::with_input(input.rewind()?))?;
        self.elapsed = started.elapsed();
        self.repeats.push(repeat);
        // Ctrl-C is the usual end of a visit that has no load.
        let has_own_end = self.plan.starts_its_program() || self.plan.load.is_some();
        self.ending = match self.supervisor.is_interrupted && has_own_end {
            true => Ending::Interrupted,
            false => signals::ending(first),
        };
        while self.should_repeat() {
            let Ok(input) = (input.rewind()).map_err(|why| self.warn(&why.to_string())) else {
                break;
            };
            let counted = self.rounds.len();
            let (status, repeat) = self.repeat(Streams::with_input(input))?;
            if status != first || self.supervisor.is_interrupted {
                self.rounds.truncate(counted);
                let number = self.repeats.len() + 1;
                self.warn(&format!("repeat {number} ended early, and is left out"));
                return Ok(status);
            }
            self.repeats.push(repeat);
        }
        Ok(first)
    }

    /// For a comparison: one more repeat, which counts only if it succeeds.
    pub(super) fn repeat_if_whole(&mut self, streams: Streams) -> Result<(ExitStatus, Repeat)> {
        let (started, counted) = (Instant::now(), self.rounds.len());
        let (status, repeat) = self.repeat(streams)?;
        if status.success() && !self.supervisor.is_interrupted {
            (self.ending, self.elapsed) = (Ending::Success, started.elapsed());
            self.repeats.push(repeat.clone());
        } else {
            self.rounds.truncate(counted);
        }
        Ok((status, repeat))
    }

    /// What comes before all repeats, if anything.
    pub(super) fn build(&self) -> Option<Step> {
        self.plan.build(self.scratch.path())
    }

    /// The command with no profiler.
    pub(super) fn bare_step(&self, launcher: &[OsString]) -> Result<Step> {
        (self.plan).through(launcher, self.plan.line.clone(), self.scratch.path())
    }

    /// Whether the command builds what it runs.
    pub fn builds(&self) -> bool {
        self.plan.may_build() || self.build().is_some()
    }

    pub fn is_exact(&self) -> bool {
        self.supervisor.choice.profiler.is_exact()
    }

    /// The median of the repeats, less what a busy machine took.
    pub fn typical_elapsed(&self) -> i64 {
        let mut all = Vec::from_iter(self.repeats.iter().map(|it| it.clock.net()));
        all.sort_unstable();
        all.get(all.len().saturating_sub(1) / 2)
            .copied()
            .unwrap_or(0)
    }

    fn should_repeat(&mut self) -> bool {
        let supervisor = &mut self.supervisor;
        let has_run = supervisor.arrivals > 0 || !self.plan.may_build();
        let is_wanted =
            self.repeats.len() < self.plan.repeats && has_run && !supervisor.is_interrupted;
        let profiler = supervisor.choice.profiler;
        if is_wanted && profiler.is_exact() {
            let note = format!("{} counts exactly, so it is run once", profiler.name());
            supervisor.tell_once(Code::Profiler.note(note));
        }
        is_wanted && !profiler.is_exact()
    }

    pub fn onlooker(&self) -> Arc<Onlooker> {
        self.supervisor.onlooker.clone()
    }

    fn new_repeat(&self, name: &str) -> Result<Repeat> {
        let sums = Sums::new(
            self.scratch.path().join(name),
            self.reading.clone(),
            self.plan.has_bounds(),
        )?;
        Ok(Repeat::new(sums, self.plan.terms()))
    }

    fn repeat(&mut self, mut streams: Streams) -> Result<(ExitStatus, Repeat)> {
        let mut repeat = self.new_repeat(&(self.repeats.len() + 1).to_string())?;
        let sums = repeat.sums.clone();
        if !self.plan.may_build() {
            self.supervisor.take_source();
        }
        // This signal came too early to reach the program.
        if self.supervisor.signals.pass_on() {
            self.supervisor.is_interrupted = true;
            return Ok((signals::interrupted(), repeat));
        }
        let listen = || Listener::start(&mut streams.output);
        let listener = self.plan.prints_its_work().then(listen).transpose()?;
        let of_load = streams.for_load(self.plan.load.is_some())?;
        let status = match &self.plan.visited {
            Some(visited) => self.supervisor.visit(visited, of_load, &mut repeat)?,
            None => {
                let step = self.plan.step(self.scratch.path(), &sums.folder)?;
                let stint = Stint::new(self.plan, &[], of_load);
                self.supervisor
                    .run(&step, streams, &mut repeat, Some(stint))?
            }
        };
        (self.rounds).extend(listener.into_iter().flat_map(Listener::finish));
        let profiler = self.supervisor.choice.profiler;
        for failure in files_in(&sums.folder.join(FAILURES)) {
            let cause = failure.file_name().unwrap_or_default().display();
            let complaint = format!(
                "{} failed in a process, so costs are missing: {cause}",
                profiler.name()
            );
            self.supervisor.complain(&complaint);
        }
        if let Some(complaint) = lack_of_room(&sums.folder) {
            self.supervisor.complain(&complaint);
        }
        if profiler.writes_at_exit() && !self.supervisor.survivors.is_empty() {
            self.scratch.leave_to(&self.supervisor.survivors);
        }
        Ok((status, repeat))
    }

    fn warn(&mut self, warning: &str) {
        self.supervisor.tell_once(Code::Profiler.warning(warning));
    }

    fn has_started(&self) -> bool {
        !self.repeats.is_empty() && (self.supervisor.arrivals > 0 || !self.plan.may_build())
    }

    /// Why there is no cost to show. It states only what was seen.
    fn why_nothing(&self) -> String {
        let profiler = self.supervisor.choice.profiler;
        let ending = self.ending.in_words();
        if !self.has_started() {
            "no program was started".to_owned()
        } else if self.supervisor.has_complained {
            format!("see the warning above; the command {ending}")
        } else if self.repeats[0].terms.has_load_failed {
            format!("the load {ending} before the service had any cost")
        } else if self.ending != Ending::Success {
            format!("the command {ending} before the profiler had written any cost")
        } else if self.repeats[0].terms.is_service && !self.plan.is_of_a_moment() {
            let remedy = match self.plan.load {
                Some(_) => "does the load reach it?",
                None => "send it requests meanwhile, or name a command that does with --load",
            };
            format!("the service was idle; {remedy}")
        } else {
            let (name, milliseconds) = (profiler.name(), self.elapsed.as_millis());
            let needs = profiler.sees();
            format!(
                "{name} saw no cost in the {milliseconds} ms that the command took; it sees {needs}"
            )
        }
    }

    /// The mean of the repeats, if any has costs. `elapsed` is as for `capture_as`.
    fn mean(&mut self, elapsed: Option<i64>) -> Result<Option<Recorded>> {
        let sampling = self.supervisor.choice.profiler.sampling(self.plan.measure);
        for repeat in &mut self.repeats[self.settled.len()..] {
            self.settled
                .push(repeat.settle(repeat.sums.take()?, sampling, self.root)?);
        }
        let cold = usize::from(elapsed.is_some() && self.settled.len() >= ENOUGH_WITHOUT_FIRST);
        let parts = self.settled.iter().zip(&self.repeats).skip(cold);
        let parts =
            Vec::from_iter(parts.filter_map(|(costs, it)| Some((costs.as_ref()?, it.clock))));
        let mut all = Reader::new(self.reading.clone());
        for &(costs, clock) in &parts {
            let mut costs = costs.clone();
            if let Some(elapsed) = elapsed.filter(|_| sampling.is_some()) {
                let factor = elapsed as f64 / clock.net().max(1) as f64;
                let (factor, metrics) = (
                    factor.clamp(MAX_SCALE.recip(), MAX_SCALE),
                    &costs.about.metrics,
                );
                let is_time = |metric: usize| metrics[metric].unit == Unit::Nanoseconds;
                (costs.samples).scale(|_, metric| if is_time(metric) { factor } else { 1.0 });
            }
            all.absorb(Reader::of(costs))?;
            if parts.len() > 1 {
                all.end_repeat();
            }
        }
        Ok((!parts.is_empty()).then(|| all.finish()).transpose()?)
    }

    /// What was recorded, or why nothing was.
    pub fn capture(&mut self) -> Result<Capture> {
        self.capture_as(None)
    }

    /// With `elapsed`, the times of each repeat are scaled as if it had taken so many nanoseconds.
    /// More repeats may follow.
    pub fn capture_as(&mut self, elapsed: Option<i64>) -> Result<Capture> {
        let recorded = self.mean(elapsed)?;
        // A service always has idle time.
        let is_service = self.repeats.iter().any(|it| it.terms.is_service);
        let has_cost = |it: &Recorded| match it.about.column(WALL).filter(|_| is_service) {
            Some(wall) => it.self_costs().any(|costs| costs[wall] != 0),
            None => it.self_costs().flatten().any(|&cost| cost != 0),
        };
        let recorded = recorded.filter(has_cost);
        let nothing = anyhow!("nothing was recorded: {}", self.why_nothing());
        let is_kept = recorded.is_some() || self.has_started() && self.ending != Ending::Success;
        let Some(witnessed) = self.supervisor.witnessed.clone().filter(|_| is_kept) else {
            return Err(nothing);
        };
        let emptiness = recorded.is_none().then_some(nothing);
        let recorded = recorded.map_or_else(without_cost, Ok)?;
        let facts = Facts {
            plan: self.plan,
            root: self.root,
            profiler: self.supervisor.choice.profiler,
            commit: self.commit.clone(),
            witnessed,
            repeats: &self.repeats,
            ending: self.ending.clone(),
            benchmarks: benchmarks::mean(self.rounds.clone(), self.repeats.len()),
        };
        Ok(Capture {
            emptiness,
            ..facts.with(recorded)
        })
    }

    /// Does some work while a stray Ctrl-C is ignored. A second one ends profhint, and the witness
    /// then removes its files.
    pub fn shielded<T: Send>(&mut self, work: impl FnOnce() -> T + Send) -> T {
        std::thread::scope(|scope| {
            let worker = scope.spawn(work);
            let mut is_warned = false;
            while !worker.is_finished() {
                if self.supervisor.signals.pass_on() {
                    if std::mem::replace(&mut is_warned, true) {
                        std::process::exit(signals::INTERRUPTED);
                    }
                    let note = Code::Profiler.note("reading the profile");
                    (self.supervisor).tell_once(note.remedy("press Ctrl-C again to give it up"));
                }
                std::thread::sleep(POLL);
            }
            worker
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

/// Stands for a command that failed before its profiler saw anything.
fn without_cost() -> Result<Recorded> {
    let mut recorded = Recorded::default();
    recorded.about.format = "no profile".to_owned();
    recorded.about.format_id = "none".to_owned();
    recorded.metric("time", Unit::Nanoseconds)?;
    Ok(recorded)
}
