//! Measures a command as the system sees it: its elapsed time, its CPU time, and what a busy machine
//! took from it.

use std::io;
use std::process::{Child, ExitStatus};
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::cpu_time::{cpu_of_children, cpu_so_far};
use super::family::{self, Relative};
use super::losses::Losses;
use crate::model::Clock;
use crate::store::nanoseconds_of;

pub struct Stopwatch {
    /// For a command that builds: the programs that it has started, each with its CPU time at first
    /// and when last seen. Only their time counts.
    programs: Option<FxHashMap<u32, [u64; 2]>>,
    of_ended_programs: u64,
    last_tick: Instant,
    elapsed: u64,
    losses: Losses,
    /// A program has run in the window that is open.
    has_run: bool,
}

impl Stopwatch {
    pub fn start(may_build: bool) -> Self {
        Self {
            programs: may_build.then(FxHashMap::default),
            of_ended_programs: 0,
            last_tick: Instant::now(),
            elapsed: 0,
            losses: Losses::start(&[]),
            has_run: false,
        }
    }

    fn is_running(&self) -> bool {
        self.programs.as_ref().is_none_or(|all| !all.is_empty())
    }

    /// Counts the time since the last tick.
    pub fn tick(&mut self) {
        let since = std::mem::replace(&mut self.last_tick, Instant::now());
        if self.is_running() {
            self.elapsed += nanoseconds_of(self.last_tick - since);
            self.has_run = true;
        }
        for (&id, [_, last]) in self.programs.iter_mut().flatten() {
            *last = cpu_so_far(id).unwrap_or(*last);
        }
        let all = self.programs.iter_mut();
        for (_, [first, last]) in all.flat_map(|all| all.extract_if(|&id, _| family::is_over(id))) {
            self.of_ended_programs += last.saturating_sub(first);
        }
    }

    /// Lets `admit` take a process of the command through the gate. If it is the first, nothing else
    /// runs while it is held, so that time is left out.
    pub fn admit(&mut self, process: u32, command: u32, is_first: bool, admit: impl FnOnce()) {
        if is_first {
            self.close_window(&family::list_ids(command));
        }
        admit();
        if is_first {
            self.last_tick = Instant::now();
            self.losses.skip(&family::list_ids(command));
        }
        self.tick();
        let used = cpu_so_far(process).unwrap_or(0);
        (self.programs.iter_mut()).for_each(|all| _ = all.entry(process).or_insert([used; 2]));
    }

    /// Adds what a busy machine has taken from them.
    pub fn look_at(&mut self, processes: &[Relative]) {
        let processes = family::ids(processes);
        self.losses.glance(&processes);
        if self.losses.is_due() {
            self.close_window(&processes);
        }
    }

    /// Between two looks, for a command whose processes come and go.
    pub fn glance(&mut self, command: u32) {
        if self.losses.wants_glances() {
            self.losses.glance(&family::list_ids(command));
        }
    }

    fn close_window(&mut self, processes: &[u32]) {
        match std::mem::take(&mut self.has_run) {
            true => self.losses.close(processes),
            false => self.losses.skip(processes),
        }
    }

    /// Collects the command, which has ended, and says what it took.
    pub fn stop(&mut self, command: &mut Child) -> io::Result<(ExitStatus, Clock)> {
        let mut processes = family::list_ids(command.id());
        processes.push(command.id());
        self.close_window(&processes);
        let before = cpu_of_children();
        let status = command.wait()?;
        let of_command = cpu_of_children().zip(before);
        let of_programs = |all: &FxHashMap<_, [u64; 2]>| {
            let running = all
                .values()
                .map(|[first, last]| last.saturating_sub(*first));
            cfg!(target_os = "linux").then(|| self.of_ended_programs + running.sum::<u64>())
        };
        let cpu = match &self.programs {
            Some(all) => of_programs(all),
            None => of_command.map(|(now, before)| now - before),
        };
        Ok((status, self.losses.clock(self.elapsed, cpu)))
    }
}
