//! Records a program that we did not start, and leaves it running.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitStatus;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, anyhow, bail, ensure};

use super::address::{Address, Unheard};
use super::binary::is_written_in_go;
use super::family::{self, Relative};
use super::feed::Feed;
use super::gate::{self, POLL};
use super::plan::Visited;
use super::processes::{Processes, Running};
use super::profilers::Joined;
use super::profilers::endpoint::{self, Cover};
use super::repeat::Repeat;
use super::runtime::Runtime;
use super::sockets;
use super::stint::Stint;
use super::streams::Streams;
use super::supervisor::{LISTING, Supervisor};
use crate::model::Code;

/// A new child is joined so many milliseconds after it was first seen, until that works. Most
/// profilers must leave a young one in peace.
const JOINING: &[u64] = &[250, 1000, 3000];
const JOINING_AT_ONCE: &[u64] = &[0, 5, 15, 40, 100, 250, 1000, 3000];
/// Such a profiler tries so often to join the processes that are there at first.
const FIRST_TRIES: u32 = 6;
/// Joining takes no more than one part in so many of the time. Past that, only children of the age
/// `SETTLED` are joined.
const PATIENCE: u32 = 3;
const SETTLED: Duration = Duration::from_millis(250);
/// How often children are looked for, if they are joined at once and have been coming.
const WATCHFUL: Duration = Duration::from_millis(3);

/// The processes of one visit.
struct Visit {
    /// `None` for an address of another machine.
    first: Option<Relative>,
    feeds: BTreeMap<u32, Feed>,
    /// When each was first seen, and the ages at which it is still to be tried. `None` once it is
    /// settled whether it is recorded.
    sightings: BTreeMap<u32, Option<(Instant, &'static [u64])>>,
    /// Those whose feed has ended before they have.
    counted: BTreeSet<u32>,
    began: Instant,
    /// The time that has gone to joining new children.
    joining: Duration,
    has_new_children: bool,
}

impl Visit {
    fn of(process: Option<&Running>) -> Self {
        Self {
            first: process.map(|it| Relative {
                id: it.pid,
                program: it.program.clone(),
            }),
            feeds: BTreeMap::new(),
            sightings: BTreeMap::new(),
            counted: BTreeSet::new(),
            began: Instant::now(),
            joining: Duration::ZERO,
            has_new_children: false,
        }
    }

    fn has_time(&self) -> bool {
        self.joining < self.began.elapsed() / PATIENCE
    }

    /// Where the system lists no children, it is the first alone.
    fn processes(&self) -> Vec<Relative> {
        let first = self.first.iter().filter(|it| !family::is_over(it.id));
        match cfg!(target_os = "linux") {
            true => first.flat_map(|it| family::from(it.id)).collect(),
            false => first.cloned().collect(),
        }
    }
}

impl Supervisor<'_> {
    /// As `run`. `streams` are for the load.
    pub fn visit(
        &mut self,
        visited: &Visited,
        streams: Streams,
        repeat: &mut Repeat,
    ) -> Result<ExitStatus> {
        let sums = &repeat.sums.clone();
        gate::open(&sums.folder)?;
        let collector = self.choice.profiler.collect(sums.clone());
        let mut visit = match visited {
            Visited::Process(process, _) => self.join_all(process, repeat)?,
            Visited::Address(address) => self.ask(address, repeat)?,
        };
        self.arrivals += 1;
        let (mut stint, is_remote) = (
            Stint::new(self.plan, &visit.processes(), streams),
            self.plan.is_remote(),
        );
        let mut has_ended = false;
        let outcome = loop {
            self.is_interrupted |= self.signals.pass_on() || self.onlooker.wants_end();
            let processes = visit.processes();
            match self.advance(&mut stint, &processes, repeat) {
                Ok(false) if !self.is_interrupted => {}
                over => break over,
            }
            if !is_remote {
                self.join_new(&processes, &mut visit, repeat);
            }
            has_ended = visit.feeds.values().all(Feed::has_ended) && (is_remote || !cfg!(unix))
                || !is_remote && processes.is_empty();
            if has_ended {
                break Ok(true);
            }
            self.pass_complaints_on(sums);
            self.pause(&mut visit, repeat);
        };
        let spent = self.end_stint(&mut stint);
        self.choice.profiler.save(sums);
        sums.cut();
        visit.feeds.values().for_each(Feed::ask_to_finish);
        let mut failure = None;
        for feed in visit.feeds.into_values() {
            self.wait_until(|| feed.has_ended())?;
            failure = feed.finish().err().or(failure);
        }
        gate::close(&sums.folder);
        sums.complain_of(collector.finish());
        self.pass_complaints_on(sums);
        outcome?;
        let Some(spent) = spent else {
            bail!("the recording ended before its load began");
        };
        let is_spoilt = has_ended && self.plan.load.is_some() && spent.load.is_none();
        match failure {
            Some(why) if is_spoilt || !sums.so_far()?.has_costs() => return Err(why),
            Some(why) => self.complain(&format!("the recording is cut short: {why:#}")),
            None if is_spoilt => bail!("the process ended under its load, so the run is not kept"),
            None if has_ended => self.tell_once(Code::Profiler.note("the process has ended")),
            None => {}
        }
        Ok(self.conclude(Some(spent), repeat))
    }

    /// Until the next listing. Where children have been coming, it looks out for more meanwhile.
    fn pause(&mut self, visit: &mut Visit, repeat: &mut Repeat) {
        let listed = Instant::now();
        let is_watchful = visit.has_new_children && self.choice.profiler.joins_at_once();
        while is_watchful && visit.has_time() && listed.elapsed() < LISTING {
            std::thread::sleep(WATCHFUL);
            let started = Instant::now();
            let processes = visit.processes();
            visit.joining += started.elapsed();
            self.join_new(&processes, visit, repeat);
        }
        std::thread::sleep(LISTING.saturating_sub(listed.elapsed()));
    }

    /// Fails at Ctrl-C, since an address may take half a minute to answer.
    fn wait_until(&mut self, is_done: impl Fn() -> bool) -> Result<()> {
        while !is_done() {
            ensure!(
                !(self.signals.pass_on() && self.plan.is_remote()),
                "interrupted before the address had answered"
            );
            std::thread::sleep(POLL);
        }
        Ok(())
    }

    fn join_all(&mut self, first: &Running, repeat: &mut Repeat) -> Result<Visit> {
        let (mut visit, mut refusals) = (Visit::of(Some(first)), Vec::new());
        let ports = sockets::ports(&family::ids(&visit.processes()));
        repeat.sums.clients.come_at(ports);
        // A child may be starting or ending just now.
        let tries = if self.choice.profiler.joins_at_once() {
            FIRST_TRIES
        } else {
            1
        };
        for number in 1..=tries {
            refusals.clear();
            for process in &visit.processes() {
                visit.sightings.insert(process.id, None);
                if !visit.feeds.contains_key(&process.id) {
                    refusals.extend(self.join(process, false, &mut visit, repeat).err());
                }
                ensure!(
                    !self.signals.pass_on(),
                    "interrupted before the recording began"
                );
            }
            if number == tries || refusals.is_empty() && !visit.feeds.is_empty() {
                break;
            }
            std::thread::sleep(LISTING);
        }
        if visit.feeds.is_empty() {
            let name = self.choice.profiler.name();
            let nothing = || {
                anyhow!(
                    "{name} finds nothing that it can record in process {} or its children",
                    first.pid
                )
            };
            return Err(refusals.into_iter().next().unwrap_or_else(nothing));
        }
        for why in refusals {
            self.complain(&format!("a process is not recorded: {why:#}"));
        }
        (visit.processes().iter()).for_each(|it| self.check_for_go(&it.running_binary()));
        Ok(visit)
    }

    fn join(
        &mut self,
        process: &Relative,
        is_new: bool,
        visit: &mut Visit,
        repeat: &mut Repeat,
    ) -> Result<()> {
        let joined = Joined {
            process,
            is_first: visit.first.as_ref().is_some_and(|it| it.id == process.id),
            is_new,
            measure: self.plan.measure,
        };
        let profiler = self.choice.profiler;
        if let Some(feed) = profiler.join(joined, &repeat.sums)? {
            visit.feeds.insert(process.id, feed);
            // A binary has a date of its own.
            if !profiler.runtimes().contains(&Runtime::Native) {
                let loaded = Processes::now(self.root).loaded(process.id);
                repeat.loaded.extend(loaded.map(|date| (process.id, date)));
            }
        }
        Ok(())
    }

    fn join_new(&mut self, processes: &[Relative], visit: &mut Visit, repeat: &mut Repeat) {
        visit
            .sightings
            .retain(|&id, _| processes.iter().any(|it| it.id == id));
        let is_quick = self.choice.profiler.joins_at_once();
        // A child that was joined at once may have replaced its program since, and is joined again.
        let is_done = |id: u32, feed: &Feed| {
            feed.has_ended() && (family::is_over(id) || is_quick && cfg!(target_os = "linux"))
        };
        let done = visit.feeds.iter().filter(|&(&id, feed)| is_done(id, feed));
        for id in Vec::from_iter(done.map(|(&id, _)| id)) {
            (repeat.sums).complain_of(visit.feeds.remove(&id).map_or(Ok(()), Feed::finish));
            visit.sightings.remove(&id);
            visit.counted.insert(id);
        }
        visit
            .counted
            .retain(|&id| processes.iter().any(|it| it.id == id));
        let attempts = match is_quick {
            true => JOINING_AT_ONCE,
            false => JOINING,
        };
        for process in processes {
            let has_time = visit.has_time();
            let newcomer = || Some((Instant::now(), attempts));
            let known = visit.sightings.entry(process.id).or_insert_with(newcomer);
            let Some((seen, [age, later @ ..])) = *known else {
                continue;
            };
            let age = Duration::from_millis(*age);
            if seen.elapsed() < if has_time { age } else { age.max(SETTLED) } {
                continue;
            }
            *known = Some((seen, later));
            let started = Instant::now();
            let outcome = self.join(process, !visit.counted.contains(&process.id), visit, repeat);
            visit.joining += started.elapsed();
            let is_joined = visit.feeds.contains_key(&process.id);
            visit.has_new_children |= is_joined;
            if is_joined || later.is_empty() {
                visit.sightings.insert(process.id, None);
                repeat
                    .sums
                    .complain_of(outcome.map_err(|why| why.context("a process is not recorded")));
            }
        }
    }

    fn ask(&mut self, address: &Address, repeat: &mut Repeat) -> Result<Visit> {
        let (plan, started) = (self.plan, Instant::now());
        let cover = match plan.load {
            Some(_) => Cover::Load,
            None if plan.is_of_a_moment() => Cover::Moment,
            None => Cover::Time,
        };
        let feed = loop {
            let (address, sums) = (address.clone(), repeat.sums.clone());
            let asking = std::thread::spawn(move || endpoint::start(address, cover, sums));
            self.wait_until(|| asking.is_finished())?;
            match asking
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            {
                Err(why) if why.is::<Unheard>() && cover == Cover::Load => {
                    let patience = plan.patience;
                    ensure!(
                        started.elapsed() < patience,
                        "{why} after {patience:.0?}, so the load was not run"
                    );
                    self.tell_once(
                        Code::Profiler.note(format!("{why} yet; waiting for the service")),
                    );
                    let asked = Instant::now();
                    self.wait_until(|| asked.elapsed() >= 2 * LISTING)?;
                }
                outcome => break outcome?,
            }
        };
        // Only Go's own address is sure to be of the process that has the port.
        let port = address.go_profile().and(address.local_port());
        let process = port.and_then(|port| Processes::now(self.root).listening_at(port));
        let mut visit = Visit::of(process.as_ref());
        visit
            .first
            .take_if(|it| !is_written_in_go(&it.running_binary()));
        if let Some(first) = &visit.first {
            repeat.sums.hold_former_binaries(first);
            repeat
                .loaded
                .extend(build_date(first).map(|date| (first.id, date)));
        }
        visit.feeds.insert(0, feed);
        Ok(visit)
    }
}

fn build_date(process: &Relative) -> Option<SystemTime> {
    process.running_binary().metadata().ok()?.modified().ok()
}
