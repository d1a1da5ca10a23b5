//! Runs a plan as often as it says, and makes one capture of the repeats.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, anyhow};

use super::benchmarks::{self, Listener, Round};
use super::capture::Capture;
use super::gate::POLL;
use super::hooks::{FAILURES, SCRIPTS};
use super::input::Input;
use super::plan::{Plan, Step};
use super::scratch::{Scratch, lack_of_room};
use super::streams::Streams;
use super::sums::{Sums, files_in};
use super::supervisor::{Supervisor, Tell};
use super::{class_path, signals, work};
use crate::discover::display_path;
use crate::formats::waits::Setting;
use crate::formats::{ReadOptions, Reader};
use crate::model::waits::WALL;
use crate::model::{Clock, Code, Recorded, Unit};
use crate::source::find_commit;
use crate::store::{Ending, RecordedBy};

/// From so many repeats of a comparison on, the first is left out, since its caches were cold.
const ENOUGH_WITHOUT_FIRST: usize = 4;
/// No repeat is scaled by more than this factor.
const MAX_SCALE: f64 = 3.0;

/// One use of `profhint record`, or one side of a comparison. Its files go when it is dropped.
pub struct Session<'a> {
    plan: &'a Plan,
    root: &'a Path,
    reading: ReadOptions,
    scratch: Scratch,
    supervisor: Supervisor<'a>,
    commit: Option<String>,
    /// The repeats that count.
    repeats: Vec<(Arc<Sums>, Clock)>,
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
            let (streams, sums) = (Streams::with_input(Stdio::null()), self.new_sums("build")?);
            let status = self.supervisor.run(&build, streams, &sums)?;
            if !status.success() {
                return Ok(status);
            }
        }
        let (input, started) = (Input::for_repeats(self.plan.repeats), Instant::now());
        let (first, sums) = self.repeat(Streams::with_input(input.rewind()?))?;
        self.elapsed = started.elapsed();
        self.repeats.push((sums, self.supervisor.clock));
        self.ending = match self.supervisor.is_interrupted {
            true => Ending::Interrupted,
            false => signals::ending(first),
        };
        while self.should_repeat() {
            let Ok(input) = (input.rewind()).map_err(|why| self.warn(&why.to_string())) else {
                break;
            };
            let counted = self.rounds.len();
            let (status, sums) = self.repeat(Streams::with_input(input))?;
            if status != first || self.supervisor.is_interrupted {
                self.rounds.truncate(counted);
                let number = self.repeats.len() + 1;
                self.warn(&format!("repeat {number} ended early, and is left out"));
                return Ok(status);
            }
            self.repeats.push((sums, self.supervisor.clock));
        }
        Ok(first)
    }

    /// For a comparison: one more repeat, which counts only if it succeeds.
    pub(super) fn repeat_if_whole(&mut self, streams: Streams) -> Result<(ExitStatus, Clock)> {
        let (started, counted) = (Instant::now(), self.rounds.len());
        let (status, sums) = self.repeat(streams)?;
        if status.success() && !self.supervisor.is_interrupted {
            (self.ending, self.elapsed) = (Ending::Success, started.elapsed());
            self.repeats.push((sums, self.supervisor.clock));
        } else {
            self.rounds.truncate(counted);
        }
        Ok((status, self.supervisor.clock))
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
        let mut all = Vec::from_iter(self.repeats.iter().map(|(_, clock)| clock.net()));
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

    fn new_sums(&self, name: &str) -> Result<Arc<Sums>> {
        Sums::new(self.scratch.path().join(name), self.reading.clone())
    }

    fn repeat(&mut self, mut streams: Streams) -> Result<(ExitStatus, Arc<Sums>)> {
        let sums = self.new_sums(&(self.repeats.len() + 1).to_string())?;
        let step = self.plan.step(self.scratch.path(), &sums.folder)?;
        if !self.plan.may_build() {
            self.supervisor.take_source();
        }
        // This signal came too early to reach the program.
        if self.supervisor.signals.pass_on() {
            self.supervisor.is_interrupted = true;
            return Ok((signals::interrupted(), sums));
        }
        let listen = || Listener::start(&mut streams.output);
        let listener = self.plan.prints_its_work().then(listen).transpose()?;
        let status = self.supervisor.run(&step, streams, &sums)?;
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
        Ok((status, sums))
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
        } else if self.ending != Ending::Success {
            format!("the command {ending} before there was any cost")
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
        for (sums, clock) in &self.repeats[self.settled.len()..] {
            let (mut reader, clock, root) = (sums.take()?, *clock, self.root);
            if let Some(sampling) = sampling.filter(|_| reader.has_format()) {
                reader.settle_waits(sampling, Some(Setting { clock, root }))?;
            }
            let costs = reader.has_costs().then(|| reader.into_sums());
            self.settled.push(costs.transpose()?);
        }
        let cold = usize::from(elapsed.is_some() && self.settled.len() >= ENOUGH_WITHOUT_FIRST);
        let parts = self.settled.iter().zip(&self.repeats).skip(cold);
        let parts = Vec::from_iter(parts.filter_map(|(costs, it)| Some((costs.as_ref()?, it.1))));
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
        let recorded = recorded.filter(|it| it.self_costs().flatten().any(|&cost| cost != 0));
        let nothing = anyhow!("nothing was recorded: {}", self.why_nothing());
        let is_kept = recorded.is_some() || self.has_started() && self.ending != Ending::Success;
        let Some(mut witnessed) = self.supervisor.witnessed.clone().filter(|_| is_kept) else {
            return Err(nothing);
        };
        let emptiness = recorded.is_none().then_some(nothing);
        let recorded = recorded.map_or_else(without_cost, Ok)?;
        let lists =
            (self.repeats.iter()).flat_map(|(sums, _)| files_in(&sums.folder.join(SCRIPTS)));
        for list in lists.filter_map(|path| fs::read(path).ok()) {
            let mut scripts = serde_json::from_slice(&list).unwrap_or_default();
            Arc::make_mut(&mut witnessed).scripts.append(&mut scripts);
        }
        let profiler = self.supervisor.choice.profiler;
        let sampling = profiler.sampling(self.plan.measure);
        let benchmarks = benchmarks::mean(self.rounds.clone(), self.repeats.len());
        let input = work::input(&self.plan.folder);
        let files = input.as_deref().into_iter().chain(self.plan.arguments());
        let sizes = work::sizes(files, &self.plan.folder, witnessed.started);
        let class_path = self.plan.class_path();
        Ok(Capture {
            built_at: class_path::build_dates(&class_path, &recorded, &witnessed, self.root),
            emptiness,
            recorded,
            command: self.plan.typed.clone(),
            by: RecordedBy {
                profiler: profiler.name().to_owned(),
                folder: display_path(&self.plan.folder, self.root),
                variables: self.plan.variables.clone(),
                input,
                sizes,
                ending: self.ending.clone(),
                clock: Clock::mean(&Vec::from_iter(self.repeats.iter().map(|it| it.1))),
                stopped_early: false,
                benchmarks: self.plan.runs_for_a_set_time().then_some(benchmarks),
                against: None,
            },
            metric: sampling
                .map(|_| WALL)
                .or(profiler.metric(self.plan.measure)),
            is_of_cpu: profiler.samples_only_cpu(),
            commit: self.commit.clone(),
            ended: SystemTime::now(),
            witnessed,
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
