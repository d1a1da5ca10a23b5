//! The rounds of a comparison, and when they end.
//!
//! The first round is profiled. It warms caches, shows whether each side runs its own code, and is
//! often enough to find the lines of a large change. Then come rounds with no profiler, until the
//! verdict is clear. Then more are profiled, until lines explain the change.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::options::{CompareOptions, Stage};
use super::other_code;
use super::outcome::{Outcome, Output};
use super::runs::{Keeper, Sides};
use crate::analysis::{Estimate, Verdict, at_rest, typical};
use crate::copies::{BASE, NEW};
use crate::engine::scaling::set_time;
use crate::model::{Clock, Code};
use crate::record::{Interrupted, Plan, Printed, Runner};

/// Once its sign is known, a change's size is worth this part of the budget.
const FOR_THE_SIZE: u32 = 3;
/// The limits on rounds. Where nothing has changed, a few are profiled for the sake of the hints.
const MOST_TIMED: usize = 2000;
const FEW_PROFILED: usize = 4;
const MOST_PROFILED: usize = 100;
/// So many samples over the square of a change would show any line that has a quarter of it.
const ENOUGH_SAMPLES: f64 = 200.0;

/// Says which side an error is of.
#[derive(Debug)]
pub struct OfSide {
    words: String,
    pub is_base_at_start: bool,
}

impl OfSide {
    pub fn new(what: &str, side: usize, base: &str, is_start: bool) -> Self {
        let name = if side == BASE { base } else { "your files" };
        let again = match is_start {
            true => "",
            false => ", though it had worked. It must be able to run many times in one folder",
        };
        Self {
            words: format!("the {what} failed with {name}{again}"),
            is_base_at_start: side == BASE && is_start,
        }
    }
}

impl std::fmt::Display for OfSide {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.words)
    }
}

pub struct Rounds<'a> {
    sides: Sides<'a>,
    keeper: Keeper<'a>,
    runner: &'a mut Runner,
    show: &'a dyn Fn(Stage),
    /// By round and side: the clocks, and what the verdict is of.
    clocks: Vec<[Clock; 2]>,
    times: Vec<[f64; 2]>,
    /// The digests of each side's output.
    outputs: [Vec<Option<u64>>; 2],
    profiled: usize,
    /// How long the last round of each kind took, and all of them.
    timed_round: Duration,
    profiled_round: Duration,
    spent: Duration,
    /// Why elapsed times say nothing, to follow "since".
    set_time: Option<String>,
    /// The estimate and the metric, if the profiler counts exactly and was asked for.
    exact: Option<(Estimate, String)>,
}

impl<'a> Rounds<'a> {
    pub fn new(
        plans: &'a [Plan],
        roots: &'a [PathBuf],
        keeper: Keeper<'a>,
        runner: &'a mut Runner,
        show: &'a dyn Fn(Stage),
    ) -> Result<Self> {
        Ok(Self {
            sides: keeper.sides(plans, roots)?,
            keeper,
            runner,
            show,
            clocks: Vec::new(),
            times: Vec::new(),
            outputs: Default::default(),
            profiled: 0,
            timed_round: Duration::ZERO,
            profiled_round: Duration::ZERO,
            spent: Duration::ZERO,
            set_time: None,
            exact: None,
        })
    }

    /// `named` are the paths that the command may mean.
    pub fn run(&mut self, options: &CompareOptions, named: &[PathBuf]) -> Result<Outcome> {
        let has_seen_change = self.warm_up(options, named)?;
        let done = (self.time(options.budget)).and_then(|()| self.find_lines(options.budget));
        let is_interrupted = done.as_ref().is_err_and(|it| it.is::<Interrupted>());
        done.or_else(|error| if is_interrupted { Ok(()) } else { Err(error) })?;
        let (estimate, clocks) = (self.estimate(), self.typical_clocks());
        let verdict = estimate.map_or(Verdict::Undecided, |it| it.verdict());
        if !has_seen_change && matches!(verdict, Verdict::Same | Verdict::Undecided) {
            let note = "none of the files that you changed was seen to run";
            (self.keeper.tell)(&Code::UnlikeRuns.note(note));
        }
        if verdict == Verdict::Same && options.bounds.load.is_some() && self.set_time.is_none() {
            let note = "the load was timed, which shows no change if it sends at a set rate or for a set time";
            (self.keeper.tell)(&Code::SetTime.note(note));
        }
        let snapshot = self.keeper.keep(&mut self.sides, clocks, estimate);
        let unit = if options.bounds.load.is_some() {
            "one request"
        } else {
            "one operation"
        };
        let is_by_operation = self.set_time.is_some().then(|| unit.to_owned());
        let obstacle = self
            .set_time
            .as_ref()
            .filter(|_| estimate.is_none() && !is_interrupted);
        Ok(Outcome {
            verdict: Some(verdict),
            estimate,
            measure: self
                .exact
                .clone()
                .map(|(_, metric)| metric)
                .or(is_by_operation),
            base: Some(self.keeper.base.to_owned()),
            clocks: clocks.map_or([None; 2], |both| both.map(Some)),
            output: self.output(),
            round: self.timed_round,
            obstacle: obstacle.map(|why| format!("{why}; have it do a fixed amount of work")),
            is_interrupted,
            snapshot,
        })
    }

    /// Says whether a changed file was seen to run, or there is none.
    fn warm_up(&mut self, options: &CompareOptions, named: &[PathBuf]) -> Result<bool> {
        (self.show)(Stage::WarmingUp);
        for side in [NEW, BASE] {
            let of_side = OfSide::new("build", side, self.keeper.base, true);
            self.runner
                .prepare(&self.sides[side].session)
                .context(of_side)?;
        }
        let (clocks, _) = self.round(true)?;
        // Its own length may be mostly that of a build.
        if options.bounds.load.is_none() || self.sides[NEW].session.builds() {
            self.profiled_round = Duration::from_nanos(clocks[NEW].elapsed + clocks[BASE].elapsed);
        }
        (self.timed_round, self.spent) = (self.profiled_round, self.profiled_round);
        let runs = self.sides.each_mut().map(|side| side.place(None).ok());
        let is_built = options.build.is_some() || self.sides[NEW].session.builds();
        let has_seen_change = other_code::check(self.keeper.copies, &runs, named, is_built)?;
        self.set_time = runs.iter().flatten().find_map(set_time);
        let is_exact = options.with.is_some()
            && self.is_counted()
            && self.set_time.is_none()
            && options.bounds.load.is_none();
        if let (true, [Some(now), Some(before)]) = (is_exact, &runs) {
            let estimate = Estimate::exact(now.info.total, before.info.total);
            self.exact = Some((estimate, now.info.metric.clone()));
        }
        Ok(has_seen_change)
    }

    fn is_counted(&self) -> bool {
        self.sides[NEW].session.is_exact()
    }

    /// Runs each side once. The first round has the user's side first, whose failure says more.
    fn round(&mut self, is_profiled: bool) -> Result<([Clock; 2], [Vec<f64>; 2])> {
        let (started, is_first) = (Instant::now(), self.profiled == 0);
        let first = if is_first { NEW } else { fastrand::usize(..2) };
        let (mut clocks, mut operations) = <([Clock; 2], [Vec<f64>; 2])>::default();
        for side in [first, 1 - first] {
            let session = &mut self.sides[side].session;
            let clock = match is_profiled {
                true => self.runner.profile(session),
                false => self.runner.time(session),
            };
            clocks[side] =
                clock.context(OfSide::new("command", side, self.keeper.base, is_first))?;
            let Printed {
                digest,
                operations: own,
            } = self.runner.printed(&self.keeper.copies.outwards(side))?;
            self.outputs[side].push(digest);
            operations[side] = own;
        }
        self.profiled += usize::from(is_profiled);
        self.spent += started.elapsed();
        *if is_profiled {
            &mut self.profiled_round
        } else {
            &mut self.timed_round
        } = started.elapsed();
        Ok((clocks, operations))
    }

    fn estimate(&self) -> Option<Estimate> {
        let exact = self.exact.as_ref().map(|(estimate, _)| *estimate);
        exact.or_else(|| Estimate::of(&self.at_rest(&self.times)))
    }

    /// `times` are of the first so many rounds.
    fn at_rest(&self, times: &[[f64; 2]]) -> Vec<[f64; 2]> {
        let load = |clock: Clock| clock.busy as f64 / clock.elapsed.max(1) as f64;
        let loads = self
            .clocks
            .iter()
            .take(times.len())
            .map(|both| both.map(load));
        at_rest(times, &Vec::from_iter(loads))
    }

    fn time(&mut self, budget: Duration) -> Result<()> {
        while self.exact.is_none() && self.times.len() < MOST_TIMED {
            let estimate = self.estimate();
            let is_over = |estimate: Estimate| {
                // Hints need a few profiled rounds, but not at the cost of a verdict.
                let reserve = (FEW_PROFILED as u32 * self.profiled_round).min(budget / 10);
                estimate.is_sharp()
                    || estimate.is_change() && self.spent > budget / FOR_THE_SIZE
                    || self.spent + self.timed_round + reserve > budget
            };
            if estimate.is_some_and(is_over) {
                break;
            }
            (self.show)(Stage::Timing(estimate));
            let (clocks, [now, before]) = self.round(false)?;
            self.clocks.push(clocks);
            let mean =
                |all: &[f64]| (all.iter().map(|it| it.ln()).sum::<f64>() / all.len() as f64).exp();
            self.times.push(match self.set_time {
                None => clocks.map(|clock| clock.net() as f64),
                Some(_) if now.is_empty() || now.len() != before.len() => break,
                // Times are whole numbers to the estimate, and an operation may take under 1 ns.
                Some(_) => [now, before].map(|all| 1000.0 * mean(&all)),
            });
        }
        Ok(())
    }

    fn find_lines(&mut self, budget: Duration) -> Result<()> {
        let estimate = self.estimate();
        let change = estimate.filter(Estimate::is_change).map(|it| it.change);
        let (most, mut next_look) = (change.map_or(FEW_PROFILED, |_| MOST_PROFILED), 1);
        while !self.is_counted()
            && self.profiled < most
            && self.spent + self.profiled_round <= budget
        {
            (self.show)(Stage::Profiling(estimate));
            if let Some(change) = change.filter(|_| self.profiled >= next_look) {
                let (started, clocks) = (Instant::now(), self.typical_clocks());
                let snapshot = self.keeper.open(&mut self.sides, clocks, estimate);
                let is_enough = snapshot.is_ok_and(|snapshot| {
                    let samples = snapshot.view().samples.unwrap_or(0) as f64;
                    snapshot.analysis().has_lines_for_change()
                        || samples * change * change > ENOUGH_SAMPLES
                });
                if is_enough {
                    break;
                }
                // Each look is a chance for noise to pass for a change, so they grow rare.
                next_look = self.profiled + self.profiled.div_ceil(2);
                self.spent += started.elapsed();
            }
            self.round(true)?;
        }
        Ok(())
    }

    fn typical_clocks(&self) -> Option<[Clock; 2]> {
        let of = |time: fn(Clock) -> Option<f64>| {
            let rounds = self
                .clocks
                .iter()
                .map(|&[now, before]| Some([time(now)?, time(before)?]));
            typical(&self.at_rest(&rounds.collect::<Option<Vec<_>>>()?))
        };
        let (elapsed, cpu) = (
            of(|it| Some(it.net() as f64))?,
            of(|it| Some(it.cpu? as f64)),
        );
        Some([NEW, BASE].map(|side| Clock {
            elapsed: elapsed[side] as u64,
            cpu: cpu.map(|both| both[side] as u64),
            ..Clock::default()
        }))
    }

    fn output(&self) -> Output {
        let is_steady = |all: &Vec<_>| all.iter().all(|digest| *digest == all[0]);
        // A program that prints the time differs too, which only a second run shows.
        let is_repeated = self.outputs.iter().all(|all| all.len() > 1) || self.exact.is_some();
        match self.outputs.each_ref().map(|all| all[0]) {
            _ if !self.outputs.iter().all(is_steady) => Output::Unknown,
            [None, None] => Output::Nothing,
            [now, before] if now == before => Output::Same,
            _ if is_repeated => Output::Different,
            _ => Output::Unknown,
        }
    }
}
