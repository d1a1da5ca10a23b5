//! Notes what threads did besides their samples, in metrics that last until the waits are settled.

use crate::model::waits::{CAUSE, Cause, WAITING, WAITS};
use crate::model::{Id, LabelsId, Recorded, Sample, StackId, Unit};

/// The time for which a thread had a core, or was ready for one.
pub const ACTIVE: &str = "active";
/// Time by the wall clock in which a thread was not known to wait.
pub const RUNNING: &str = "running";
/// Marks a place at which a thread was still waiting when its program ended.
pub const UNFINISHED: &str = "unfinished";

/// A service may start a thread for each request. So that its profile does not grow for ever, only
/// about so many get a label of their own.
pub const NAMED_THREADS: usize = 256;
/// Each of these labels stands for many threads, whose waits add up.
pub const LATER_THREADS: &str = "later threads";
pub const GOROUTINES: &str = "goroutines";
pub const VIRTUAL_THREADS: &str = "virtual threads";

/// Whether a metric lasts only until the waits are settled.
pub fn is_of_ledger(name: &str) -> bool {
    [WAITING, WAITS, ACTIVE, RUNNING, UNFINISHED].contains(&name)
}

/// Writes to one profile. Times are in nanoseconds, on the clock of its samples.
pub struct Ledger<'a>(pub &'a mut Recorded);

impl Ledger<'_> {
    /// The row for a thread's waits at a stack. `thread` has the labels of its samples.
    pub fn row(&mut self, stack: StackId, thread: LabelsId, cause: Cause) -> Sample {
        let labels = &mut self.0.about.labels;
        let mut set = labels.keys()[thread.index()].clone();
        set.push((CAUSE.to_owned(), cause.name().to_owned()));
        let labels = labels.intern(set);
        Sample { stack, labels }
    }

    /// `count` waits begin or go on in `span`, and take `time` of it.
    pub fn wait(&mut self, row: Sample, span: [i64; 2], time: i64, count: u64) {
        self.add_timed(row, WAITING, span, time);
        self.add(row, WAITS, Unit::Count, count as i64);
    }

    pub fn never_came_back(&mut self, row: Sample) {
        self.add(row, UNFINISHED, Unit::Count, 1);
    }

    pub fn active(&mut self, labels: LabelsId, span: [i64; 2], time: i64) {
        let stack = StackId::EMPTY;
        self.add_timed(Sample { stack, labels }, ACTIVE, span, time);
    }

    pub fn running(&mut self, row: Sample, span: [i64; 2], time: i64) {
        self.add_timed(row, RUNNING, span, time);
    }

    /// Forgets all that was noted.
    pub fn discard(&mut self) {
        let metrics = &mut self.0.about.metrics;
        let kept =
            Vec::from_iter((0..metrics.len()).filter(|&at| !is_of_ledger(&metrics[at].name)));
        metrics.retain(|metric| !is_of_ledger(&metric.name));
        self.0.samples = self.0.samples.only_metrics(&kept);
    }

    fn add_timed(&mut self, row: Sample, name: &str, span: [i64; 2], time: i64) {
        if let Some(metric) = self.add(row, name, Unit::Nanoseconds, time) {
            self.0.samples.add_time(row, metric, span, time);
        }
    }

    fn add(&mut self, row: Sample, name: &str, unit: Unit, value: i64) -> Option<usize> {
        let metric = self.0.metric(name, unit).ok()?;
        self.0.samples.add_samples(row, 0, metric, value);
        Some(metric)
    }
}
