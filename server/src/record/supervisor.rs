//! Runs one command: passes its signals on, and gives each of its processes a profiler.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Child, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};

use super::binary::{has_debug_info, is_written_in_go};
use super::choice::Choice;
use super::family::{self, Relative};
use super::feed::Feed;
use super::gate::{self, POLL, Waiting};
use super::onlooker::Onlooker;
use super::plan::{Plan, Step};
use super::profilers::Process;
use super::repeat::Repeat;
use super::signals::Signals;
use super::stint::Stint;
use super::stopping::end_politely;
use super::stopwatch::Stopwatch;
use super::streams::Streams;
use super::sums::Sums;
use crate::discover::display_path;
use crate::model::{Code, Diagnostic, Witnessed};
use crate::source::{Files, take_texts};

/// Waking costs the program a little too, so the pauses grow while no process comes to the gate.
const QUIET_A_PAUSE: u32 = 50;
const LONGEST_PAUSE: Duration = Duration::from_millis(10);
/// How often the command's processes are listed.
pub const LISTING: Duration = Duration::from_millis(50);
/// A helper that ends with its parent, such as a language's compiler service, gets this long.
const LAST_CHILDREN: Duration = Duration::from_millis(150);
/// After Ctrl-C a build tool ends at once, while its child may still be writing a profile.
const LAST_WRITES: Duration = Duration::from_secs(3);
/// A process that does not come to the gate is joined at these sightings, until that works.
const JOINING: [u32; 4] = [2, 4, 10, 40];

/// Tells the user something at once.
pub type Tell = fn(&Diagnostic);

/// What lasts from one command of a session to the next.
pub struct Supervisor<'a> {
    pub plan: &'a Plan,
    pub root: &'a Path,
    pub onlooker: Arc<Onlooker>,
    pub signals: Signals,
    pub choice: Choice,
    pub witnessed: Option<Arc<Witnessed>>,
    /// How many processes have come to the gate or were joined, and how many of those got a profiler.
    pub arrivals: usize,
    profiled: usize,
    pub is_interrupted: bool,
    /// A profiler has failed, and the user was told why.
    pub has_complained: bool,
    /// The processes that have outlived a command.
    pub survivors: Vec<u32>,
    tell: Tell,
    told: Vec<Diagnostic>,
}

/// One command while it runs.
struct Running<'a> {
    step: &'a Step,
    sums: &'a Arc<Sums>,
    /// By process, for those that have come to the gate or were joined.
    feeds: BTreeMap<u32, Option<Feed>>,
    /// In how many listings in a row each other process was seen.
    sightings: Vec<(Relative, u32)>,
    /// The processes that were there before the program, such as a build's.
    of_build: Vec<u32>,
    /// Why no profiler works.
    refusal: Option<anyhow::Error>,
}

impl Running<'_> {
    /// Those that are the program's.
    fn own(&self, mut all: Vec<Relative>) -> Vec<Relative> {
        all.retain(|it| !self.of_build.contains(&it.id));
        all
    }
}

impl<'a> Supervisor<'a> {
    pub fn new(plan: &'a Plan, root: &'a Path, tell: Tell) -> Result<Self> {
        family::adopt_orphans();
        Ok(Self {
            plan,
            root,
            onlooker: Arc::default(),
            signals: Signals::catch()?,
            choice: plan.choice.clone(),
            witnessed: None,
            arrivals: 0,
            profiled: 0,
            is_interrupted: false,
            has_complained: false,
            survivors: Vec::new(),
            tell,
            told: Vec::new(),
        })
    }

    /// After a build and before the program, since the user may edit during either.
    pub fn take_source(&mut self) {
        let root = self.root;
        (self.witnessed).get_or_insert_with(|| take_texts(&Files::new(root, &[])).into());
    }

    /// Returns when the command has ended, or we have ended it, and all its costs are in the repeat's
    /// sums. Only a program has a `stint`, and no build.
    pub fn run(
        &mut self,
        step: &Step,
        streams: Streams,
        repeat: &mut Repeat,
        mut stint: Option<Stint>,
    ) -> Result<ExitStatus> {
        let (mut command, sums) = (step.line.to_command(&step.folder), &repeat.sums.clone());
        let older = family::list_ids(0);
        let mut stopwatch = Stopwatch::start(self.plan.may_build());
        let started = streams.attach(&mut command).spawn();
        drop(command);
        let mut child =
            started.with_context(|| format!("{} did not start", step.line.words[0].display()))?;
        self.signals.direct_to(Some(child.id()));
        let collector = self.choice.profiler.collect(sums.clone());
        let mut running = Running {
            step,
            sums,
            feeds: BTreeMap::new(),
            sightings: Vec::new(),
            of_build: older,
            refusal: None,
        };
        let has_load = stint.is_some() && self.plan.load.is_some();
        let (mut listed, mut arrived, mut status) = (Instant::now(), Instant::now(), None);
        let mut has_program = !self.plan.may_build();
        let is_ours_to_end = loop {
            self.is_interrupted |= self.signals.pass_on();
            stopwatch.tick();
            if status.is_none() && family::has_exited(&mut child, false)? {
                let (ended, clock) = stopwatch.stop(&mut child)?;
                (status, repeat.clock) = (Some(ended), clock);
                self.signals.direct_to(None);
            }
            // A service may go into the background, and its load may tell it to end.
            if status.is_some_and(|it| !has_load || !it.success() || self.is_interrupted) {
                break Ok(false);
            } else if has_load && self.is_interrupted {
                break Ok(true);
            }
            for process in gate::waiting(&sums.folder) {
                let (id, is_first) = (process.id, running.feeds.is_empty());
                stopwatch.admit(id, child.id(), is_first, || {
                    self.admit(&process, child.id(), &mut running);
                    drop(process);
                });
                let early = stint
                    .as_mut()
                    .filter(|it| is_first && !(has_load && it.has_begun()));
                if let Some(stint) = early.filter(|_| !has_program || self.arrivals == 1) {
                    stint.start_anew(&running.own(family::list(child.id())));
                }
                (arrived, has_program) = (Instant::now(), true);
            }
            if listed.elapsed() >= LISTING {
                let relatives = family::list(child.id());
                stopwatch.look_at(&relatives);
                let own = running.own(relatives.clone());
                self.look_over(relatives, &mut running);
                listed = Instant::now();
                if status.is_some() && own.is_empty() && stint.iter().any(|it| !it.has_begun()) {
                    break Err(anyhow!(
                        "the service ended before it listened, so the load was not run"
                    ));
                }
                match stint
                    .as_mut()
                    .filter(|_| has_program)
                    .map(|it| self.advance(it, &own, repeat))
                {
                    None if self.onlooker.wants_end() => break Ok(true),
                    None | Some(Ok(false)) => {}
                    Some(over) => break over,
                }
            } else if status.is_none() {
                stopwatch.glance(child.id());
            }
            std::thread::sleep((arrived.elapsed() / QUIET_A_PAUSE).clamp(POLL, LONGEST_PAUSE));
        };
        self.is_interrupted |= self.signals.pass_on() || self.onlooker.wants_end();
        let spent = stint.as_mut().and_then(|it| self.end_stint(it));
        let mut feeds = Vec::new();
        let status = match (status, &is_ours_to_end) {
            (Some(status), Ok(false)) if !has_load => {
                // Whoever stops a service has recorded it for a while, and not to its end.
                let cut = spent
                    .map(|it| it.cut)
                    .filter(|it| it.is_service && self.is_interrupted);
                (repeat.cut, repeat.terms.is_service) = (cut, cut.is_some());
                gate::close(&sums.folder);
                self.wait_for_children(child.id(), &running);
                feeds.extend(running.feeds.into_values().flatten());
                status
            }
            _ => {
                self.cut_short(&mut child, &mut running);
                let of_stint = self.conclude(spent, repeat);
                let failure = status.filter(|it| !it.success());
                repeat.terms.has_load_failed &= failure.is_none();
                if has_load && spent.is_none() && is_ours_to_end.is_ok() && !self.is_interrupted {
                    self.complain("the service ended before its load began");
                }
                failure.unwrap_or(of_stint)
            }
        };
        feeds.iter().for_each(Feed::ask_to_finish);
        for feed in feeds.into_iter().chain([collector]) {
            sums.complain_of(feed.finish());
        }
        self.pass_complaints_on(sums);
        running
            .refusal
            .or(is_ours_to_end.err())
            .map_or(Ok(status), Err)
    }

    /// Ends the samplers, and then the program, so that none sees it shut down.
    fn cut_short(&mut self, child: &mut Child, running: &mut Running) {
        let sums = running.sums;
        self.choice.profiler.save(sums);
        sums.cut();
        let feeds = Vec::from_iter(std::mem::take(&mut running.feeds).into_values().flatten());
        feeds.iter().for_each(Feed::ask_to_finish);
        feeds
            .into_iter()
            .for_each(|feed| sums.complain_of(feed.finish()));
        let note = end_politely(child, &running.of_build, || {
            drop(gate::waiting(&sums.folder));
            self.signals.pass_on()
        });
        note.into_iter().for_each(|note| self.tell_once(note));
        self.signals.direct_to(None);
        gate::close(&sums.folder);
    }

    fn admit(&mut self, waiting: &Waiting, command: u32, running: &mut Running) {
        if self.arrivals == 0 && self.plan.may_build() {
            running.of_build.extend(family::list_ids(command));
            running.of_build.retain(|&id| id != waiting.id);
        }
        self.arrivals += 1;
        let sums = running.sums;
        // A process comes again if it has replaced its program, which its sampler does not know.
        if let Some(Some(earlier)) = running.feeds.remove(&waiting.id) {
            sums.complain_of(earlier.finish());
        }
        let process = Process {
            id: waiting.id,
            program: waiting.program.as_deref(),
            is_waiting: true,
        };
        let mut wrapping = running.step.wrapping.clone();
        let feed = self.attach(process, sums).unwrap_or_else(|why| {
            // A launcher's program has not started, so the user loses nothing if it never does.
            wrapping.is_refused = self.profiled == 0 && process.program.is_some();
            match wrapping.is_refused {
                true => _ = running.refusal.get_or_insert(why),
                false => sums.complain_of(Err(why.context("a process is not recorded"))),
            }
            None
        });
        running.feeds.insert(waiting.id, feed);
        self.take_source();
        if let Some(program) = process.program {
            sums.binaries().inspect(|binaries| binaries.hold(program));
            self.check_debug_info(program);
            self.check_for_go(program);
            let id = waiting.id.to_string();
            let wrapped =
                (self.choice.profiler).wrap(&mut wrapping, &id, self.plan.measure, &sums.folder);
            sums.complain_of(wrapped.and_then(|()| waiting.answer(&wrapping)));
        }
    }

    /// Until a first process has been profiled, a profiler that is refused gives way to the next.
    fn attach(&mut self, process: Process, sums: &Arc<Sums>) -> Result<Option<Feed>> {
        loop {
            let why = match self.choice.profiler.attach(process, sums) {
                Ok(feed) => {
                    self.profiled += 1;
                    return Ok(feed);
                }
                // It was killed at the gate.
                Err(_) if family::is_over(process.id) => return Ok(None),
                Err(why) => why,
            };
            if self.profiled > 0 {
                let Some(other) = self.choice.stand_in() else {
                    return Err(why);
                };
                let (name, drawback) = (other.name(), other.drawback());
                self.tell_once(Code::Profiler.warning(format!(
                    "{why:#}. For such processes {name} is used, which {drawback}"
                )));
                return other.attach(process, sums);
            }
            let note = self.choice.move_on(&why)?;
            self.tell_once(Code::Profiler.note(note));
        }
    }

    pub fn check_for_go(&mut self, program: &Path) {
        if self.plan.has_bounds() && !self.plan.may_build() && is_written_in_go(program) {
            let note =
                Code::Profiler.note("Go's waits are not seen from outside, and pass for idle");
            self.tell_once(note.remedy("for those, record its /debug/pprof with --url"));
        }
    }

    fn check_debug_info(&mut self, program: &Path) {
        if program.starts_with(self.root) && has_debug_info(program) == Some(false) {
            self.tell_once(Code::Profiler.warning(format!(
                "{} has no debug information, so its costs will have no lines; build it with -g",
                display_path(program, self.root)
            )));
        }
    }

    /// Collects the feeds that have ended, and sees to the processes that no hook has reached.
    fn look_over(&mut self, relatives: Vec<Relative>, running: &mut Running) {
        let sums = running.sums;
        for feed in running.feeds.values_mut() {
            if let Some(ended) = feed.take_if(|feed| feed.has_ended()) {
                sums.complain_of(ended.finish());
            }
        }
        running
            .feeds
            .retain(|&id, feed| feed.is_some() || !family::has_ended(id));
        let earlier = std::mem::take(&mut running.sightings);
        for relative in relatives
            .into_iter()
            .filter(|it| !running.feeds.contains_key(&it.id))
        {
            let known = earlier.iter().find(|(other, _)| *other == relative);
            running
                .sightings
                .push((relative, known.map_or(1, |(_, count)| count + 1)));
        }
        let profiler = self.choice.profiler;
        for (relative, count) in &running.sightings {
            if JOINING.contains(count) && profiler.can_join(relative) {
                let process = Process {
                    id: relative.id,
                    program: None,
                    is_waiting: false,
                };
                match profiler.attach(process, sums) {
                    Ok(feed) => {
                        running.feeds.insert(relative.id, feed);
                        self.arrivals += 1;
                        self.profiled += 1;
                    }
                    Err(why) if JOINING.last() == Some(count) => {
                        sums.complain_of(Err(why.context("a process is not recorded")));
                    }
                    Err(_) => {}
                }
            }
            if let Some(why) = (*count == 2)
                .then(|| profiler.overlooks(relative, self.root))
                .flatten()
            {
                self.tell_once(Code::Profiler.warning(why));
            }
        }
        self.pass_complaints_on(sums);
    }

    /// A child that goes on is left alone, as it would be with no profhint.
    fn wait_for_children(&mut self, command: u32, running: &Running) {
        let is_writing = self.is_interrupted && self.choice.profiler.writes_at_exit();
        let (ended, patience) = (
            Instant::now(),
            if is_writing {
                LAST_WRITES
            } else {
                LAST_CHILDREN
            },
        );
        let is_of_program = |relative: &Relative| {
            let has_program = self.witnessed.is_some();
            has_program
                && !running.of_build.contains(&relative.id)
                && !self.survivors.contains(&relative.id)
        };
        let left = loop {
            let left = Vec::from_iter(family::list(command).into_iter().filter(is_of_program));
            // Only Linux lists any, but elsewhere those that came to the gate are known.
            let is_awaited = |&id: &u32| cfg!(unix) && is_writing && !family::is_over(id);
            if ended.elapsed() >= patience
                || left.is_empty() && !running.feeds.keys().any(is_awaited)
            {
                break left;
            }
            std::thread::sleep(POLL);
        };
        let mut names = Vec::from_iter(left.iter().map(Relative::name));
        names.sort();
        names.dedup();
        if !names.is_empty() {
            let (verb, whose) = if names.len() == 1 {
                ("is", "its")
            } else {
                ("are", "their")
            };
            let note = Code::Profiler.note(format!(
                "{} {verb} still running, so {whose} cost is cut short where the command ended",
                names.join(", ")
            ));
            self.tell_once(note.remedy("to record all of it, have the command wait"));
        }
        self.survivors
            .extend(left.iter().map(|relative| relative.id));
    }

    pub fn pass_complaints_on(&mut self, sums: &Sums) {
        for complaint in sums.take_complaints() {
            self.complain(&complaint);
        }
    }

    pub fn complain(&mut self, complaint: &str) {
        self.has_complained = true;
        self.tell_once(Code::Profiler.warning(complaint));
    }

    pub fn tell_once(&mut self, diagnostic: Diagnostic) {
        if !self.told.contains(&diagnostic) {
            (self.tell)(&diagnostic);
            self.told.push(diagnostic);
        }
    }
}
