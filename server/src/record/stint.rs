//! The part of a program's life that is recorded: all of it, a set time, or the time of a load.
//!
//! A service that listens may still be starting, as when its workers import their code. So the load
//! begins only once it has been quiet for a moment. That rest also shows which waits go on with no
//! requests at all.

use std::process::ExitStatus;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, bail};

use super::cpu_time::cpu_of_all;
use super::family::{self, Relative};
use super::load::{Load, Loading};
use super::losses::Losses;
use super::plan::Plan;
use super::sockets;
use super::streams::Streams;
use super::threads;
use crate::formats::waits::Cut;
use crate::model::{Clock, Code, Diagnostic};
use crate::store::{TIMED_OUT, nanoseconds, nanoseconds_of};

/// It is quiet if it uses no more than a hundredth of a second of CPU time in so long.
const REST: Duration = Duration::from_millis(200);
const QUIET: u64 = 10_000_000;
/// Some never are quiet, and some have a proxy at the load's port.
const LONGEST_SETTLING: Duration = Duration::from_secs(5);
/// The hooks report a wait a moment after its end.
const LAST_REPORTS: Duration = Duration::from_millis(150);
/// Once it listens, its ports are listed again this often.
const RELISTING: Duration = Duration::from_secs(2);

enum Stage {
    Starting,
    /// It listens since then, and has been quiet since the second moment, when it had this CPU time.
    Settling(Instant, Instant, u64),
    Running(Option<Loading>),
    /// The load has ended then.
    Ending(Instant),
}

/// What a stint has been, so far or in all.
#[derive(Clone, Copy)]
pub struct Spent {
    pub clock: Clock,
    /// As in `Losses`.
    pub of_short_lived: u64,
    pub cut: Cut,
    /// `None` unless a load has ended by itself.
    pub load: Option<ExitStatus>,
    pub is_for_set_time: bool,
}

pub struct Stint<'a> {
    plan: &'a Plan,
    /// The load's, until it is started.
    streams: Option<Streams>,
    stage: Stage,
    /// When the stage began, and that on the clocks of profilers.
    since: (Instant, [i64; 2]),
    losses: Losses,
    /// The CPU time of the processes at that moment, and when they were last seen.
    cpu: Option<[u64; 2]>,
    /// `None` until it is known to listen.
    pub ports: Option<Vec<u16>>,
    listed: Instant,
    load: Option<(ExitStatus, Instant)>,
    /// What the user has still to be told.
    pub notes: Vec<Diagnostic>,
}

fn now() -> (Instant, [i64; 2]) {
    (
        Instant::now(),
        [threads::now(), nanoseconds(SystemTime::now()) as i64],
    )
}

impl<'a> Stint<'a> {
    /// `processes` are those that the program has by now. `streams` are for its load.
    pub fn new(plan: &'a Plan, processes: &[Relative], streams: Streams) -> Self {
        let mut stint = Self {
            plan,
            streams: Some(streams),
            stage: match plan.load {
                Some(_) => Stage::Starting,
                None => Stage::Running(None),
            },
            since: now(),
            losses: Losses::start(&[]),
            cpu: None,
            ports: None,
            listed: Instant::now(),
            load: None,
            notes: Vec::new(),
        };
        stint.start_anew(processes);
        stint
    }

    /// Forgets the time so far, as after a build.
    pub fn start_anew(&mut self, processes: &[Relative]) {
        self.losses = Losses::start(&family::ids(processes));
        self.cpu = cpu_of_all(&family::ids(processes)).map(|used| [used; 2]);
        self.list_ports(processes);
        self.since = now();
    }

    fn list_ports(&mut self, processes: &[Relative]) {
        self.ports = sockets::ports(&family::ids(processes)).or(self.ports.take());
        self.listed = Instant::now();
    }

    /// The process of its load, while that runs.
    pub fn loading(&self) -> Option<u32> {
        match &self.stage {
            Stage::Running(load) => load.as_ref().map(|it| it.id),
            _ => None,
        }
    }

    /// The load has not ended by itself, and is not to go on.
    pub fn end_load(&mut self) {
        if let Stage::Running(load) = &mut self.stage {
            *load = None;
        }
    }

    pub fn has_begun(&self) -> bool {
        matches!(self.stage, Stage::Running(_) | Stage::Ending(_))
    }

    /// Takes a look at the program's processes, and says whether the stint is over.
    pub fn advance(&mut self, processes: &[Relative]) -> Result<bool> {
        // Reading the tables takes a millisecond or two, which a job that never listens must not pay for ever.
        let is_young = self.ports.is_none() && self.since.0.elapsed() < RELISTING;
        if !self.has_begun()
            || is_young && self.plan.has_bounds()
            || self.listed.elapsed() >= RELISTING
        {
            self.list_ports(processes);
        }
        let (elapsed, used) = (self.since.0.elapsed(), cpu_of_all(&family::ids(processes)));
        match &mut self.stage {
            Stage::Starting => {
                if self.listens(elapsed)? {
                    self.stage = Stage::Settling(Instant::now(), Instant::now(), used.unwrap_or(0));
                }
            }
            Stage::Settling(listening, quiet, before) => {
                let used = used.unwrap_or(0);
                let ports = self.ports.as_deref().unwrap_or_default();
                let port = self.plan.load.as_ref().and_then(|load| load.port());
                let is_ready =
                    used <= *before + QUIET && port.is_none_or(|port| ports.contains(&port));
                // One that has long been running may have other clients, and is as ready as it gets.
                if !is_ready && listening.elapsed() < LONGEST_SETTLING && self.plan.is_starting() {
                    (*quiet, *before) = (Instant::now(), used);
                } else if quiet.elapsed() >= REST {
                    self.begin_load(processes)?;
                }
            }
            Stage::Running(load) => {
                let mut all = processes.to_vec();
                // What the load takes from the service is none of a busy machine's doing.
                all.extend(load.iter().flat_map(|load| family::from(load.id)));
                let all = family::ids(&all);
                self.losses.glance(&all);
                if self.losses.is_due() {
                    self.losses.close(&all);
                }
                if let Some((used, [_, last])) = used.zip(self.cpu.as_mut()) {
                    *last = used.max(*last);
                }
                self.load = load.as_mut().and_then(Loading::ending);
                match self.load {
                    Some((_, ended)) => self.stage = Stage::Ending(ended),
                    None => {
                        return Ok(self.plan.is_of_a_moment()
                            || self.plan.time.is_some_and(|time| elapsed >= time));
                    }
                }
            }
            Stage::Ending(since) => return Ok(since.elapsed() >= LAST_REPORTS),
        }
        Ok(false)
    }

    /// Whether to go on as if it did. It fails once it has had its time.
    fn listens(&mut self, waited: Duration) -> Result<bool> {
        if self.ports.is_some() || self.plan.is_remote() || self.plan.patience.is_zero() {
            return Ok(true);
        }
        if !cfg!(target_os = "linux") {
            bail!(
                "only Linux says when a service listens; have the load wait for it, and add `--wait 0`"
            );
        }
        if waited >= self.plan.patience {
            bail!(
                "the service did not listen on any port or socket within {:.0?}, so the load was not \
                 run; give it longer with --wait, or add `--wait 0` if it takes its work in another way",
                self.plan.patience
            );
        }
        let is_old = !self.plan.is_starting();
        if is_old || waited >= LONGEST_SETTLING {
            self.notes.push(Code::Profiler.note(match is_old {
                true => "the process listens on no port or socket, and gets its load all the same",
                false => "waiting for the service to listen",
            }));
        }
        Ok(is_old)
    }

    fn begin_load(&mut self, processes: &[Relative]) -> Result<()> {
        self.start_anew(processes);
        let load = self.plan.load.as_ref().zip(self.streams.take());
        let start = |(load, streams): (&Load, _)| load.start(&self.plan.folder, streams);
        self.stage = Stage::Running(load.map(start).transpose()?);
        Ok(())
    }

    /// `None` until it has begun.
    pub fn spent(&self) -> Option<Spent> {
        let ended = self.load.map_or_else(Instant::now, |(_, when)| when);
        let elapsed = nanoseconds_of(ended.saturating_duration_since(self.since.0));
        let has_load = self.plan.load.is_some();
        // `timeout` says so when it has ended a load that has no end of its own.
        let is_on_time = |status: &ExitStatus| {
            status.code() == Some(TIMED_OUT) && self.plan.load.iter().any(Load::runs_for_a_set_time)
        };
        let load = self.load.map(|(status, _)| {
            if is_on_time(&status) {
                ExitStatus::default()
            } else {
                status
            }
        });
        self.has_begun().then(|| Spent {
            clock: (self.losses).clock(elapsed, self.cpu.map(|[first, last]| last - first)),
            of_short_lived: self.losses.of_short_lived,
            cut: Cut {
                spans: self.since.1.map(|start| [start, start + elapsed as i64]),
                rest: if has_load {
                    nanoseconds_of(REST) as i64
                } else {
                    0
                },
                is_service: has_load || self.ports.is_some() || self.plan.is_remote(),
                is_joined: !self.plan.starts_its_program(),
                is_under_way: false,
            },
            load,
            is_for_set_time: match has_load {
                true => load.is_none() && self.plan.time.is_some(),
                // What a heap holds at one moment is a total that can be compared.
                false => self.plan.has_bounds() && !self.plan.is_of_heap_at_a_moment(),
            },
        })
    }
}
