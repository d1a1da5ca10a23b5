//! One run of the program, of which a recording may have several.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::cpu_time::TICK;
use super::stint::Spent;
use super::sums::Sums;
use crate::formats::Reader;
use crate::formats::waits::{Cut, Sampling, Setting};
use crate::model::{Clock, Code, MetricKind, Recorded, Unit, label_in};
use crate::store::Terms;

/// A process with less than one part in so many of the cost has no say in how old the code is.
const NOTABLE: i64 = 50;
/// Less CPU time than this is too roughly counted to say that some is missing.
const LEAST_CPU: u64 = 20 * TICK;

#[derive(Clone)]
pub struct Repeat {
    pub sums: Arc<Sums>,
    pub clock: Clock,
    /// `None` if it is the program's whole life.
    pub cut: Option<Cut>,
    pub terms: Terms,
    /// As in `Losses`, if the recording is a stint.
    of_short_lived: u64,
    /// By joined process whose code is in no binary that we hold: when it got that.
    pub loaded: BTreeMap<u32, SystemTime>,
}

impl Repeat {
    pub fn new(sums: Arc<Sums>, terms: Terms) -> Self {
        Self {
            sums,
            clock: Clock::default(),
            cut: None,
            terms,
            of_short_lived: 0,
            loaded: BTreeMap::new(),
        }
    }

    /// As far as a stint has got.
    pub fn with(mut self, spent: Spent) -> Self {
        (self.clock, self.cut) = (spent.clock, Some(spent.cut));
        self.of_short_lived = spent.of_short_lived;
        self.terms.is_service = spent.cut.is_service;
        self.terms.is_for_set_time |= spent.is_for_set_time;
        self
    }

    /// Turns what its feeds have read into its costs, if it has any. `root` is the workspace.
    pub fn settle(
        &mut self,
        mut reader: Reader,
        sampling: Option<Sampling>,
        root: &Path,
    ) -> Result<Option<Recorded>> {
        if let Some(sampling) = sampling.filter(|_| reader.has_format()) {
            let Self { clock, cut, .. } = *self;
            reader.settle_waits(sampling, Some(Setting { clock, root, cut }))?;
        }
        let mut costs = reader.has_costs().then(|| reader.into_sums()).transpose()?;
        let was_started = self.terms.load.is_some() && !self.terms.is_joined;
        if let Some(costs) = costs
            .as_mut()
            .filter(|it| was_started && it.samples.times.span.is_none())
        {
            let what = "this profiler does not say when a cost arose, so those of the service's start are among them";
            costs.about.diagnostics.push(Code::Profiler.warning(what));
        }
        if let Some(costs) = costs.as_mut().filter(|_| sampling.is_some()) {
            self.check_cpu_time(costs);
        }
        Ok(costs)
    }

    /// Holds the CPU time that was sampled against the system's count.
    fn check_cpu_time(&mut self, costs: &mut Recorded) {
        let mut metrics = costs.about.metrics.iter();
        let metric =
            metrics.position(|it| it.kind == MetricKind::Cpu && it.unit == Unit::Nanoseconds);
        let Some((metric, counted)) = metric.zip(self.clock.cpu) else {
            return;
        };
        let sampled = costs
            .samples
            .rows()
            .map(|row| row.values[metric])
            .sum::<i64>() as u64;
        // The system drops the time of a child whose parent ignores SIGCHLD.
        if sampled > 2 * counted.max(TICK) {
            self.clock.cpu = Some(sampled);
        }
        let is_of_children = self.terms.is_joined && self.of_short_lived > counted / 10;
        if is_of_children && counted >= LEAST_CPU && sampled < counted / 2 {
            let warning = Code::Profiler.warning(format!(
                "only {}% of the CPU time was sampled; the rest is of short-lived children",
                100 * sampled / counted
            ));
            let remedy = "have `profhint record` start the program";
            costs.about.diagnostics.push(warning.remedy(remedy));
        }
    }

    /// When the processes that did the work got their code. A reloader is older than its child.
    pub fn loaded(&self, costs: &Recorded) -> Option<SystemTime> {
        let (metric, mut by_process) = (
            costs.about.default_metric.unwrap_or(0),
            FxHashMap::<u32, i64>::default(),
        );
        for row in costs.samples.rows() {
            if let Some(Ok(id)) =
                label_in(&costs.about.labels[row.key.labels], "pid").map(str::parse)
            {
                *by_process.entry(id).or_default() += row.values[metric];
            }
        }
        let whole: i64 = by_process.values().sum();
        let notable = by_process
            .iter()
            .filter(|&(_, &cost)| cost >= whole / NOTABLE);
        let dates = notable.filter_map(|(id, _)| self.loaded.get(id));
        dates.min().or(self.loaded.values().min()).copied()
    }
}
