//! What a profiler's samples are worth.

use std::time::Duration;

use super::ledger::RUNNING;
use crate::model::waits::{Cause, WAITS, WALL};
use crate::model::{About, Unit};

/// From JDK 25, a JVM can sample the CPU time itself.
pub const JFR_CPU_TIME: &str = "cpu time";

/// How a profiler samples work.
#[derive(Clone, Copy)]
pub struct Sampling {
    pub metric: &'static str,
    /// What one sample stands for, if the metric counts them.
    pub period: Option<Duration>,
    /// It samples a thread that is blocked, or is ready and has no core, as if that worked.
    pub is_by_wall_clock: bool,
}

impl Sampling {
    pub const fn of_cpu(metric: &'static str) -> Self {
        Self {
            metric,
            period: None,
            is_by_wall_clock: false,
        }
    }

    pub const fn by_wall_clock(metric: &'static str) -> Self {
        Self {
            is_by_wall_clock: true,
            ..Self::of_cpu(metric)
        }
    }

    /// `None` unless a reader has noted waits or times that are still to be settled.
    pub fn of_file(about: &About) -> Option<Self> {
        let has_causes = about
            .labels
            .keys()
            .iter()
            .any(|set| Cause::among(set).is_some());
        let has_waits = has_causes && about.column(WAITS).is_some() && about.column(WALL).is_none();
        if about.column(RUNNING).is_some() || has_waits && about.format_id == "jfr" {
            return Some(match about.column(JFR_CPU_TIME) {
                Some(_) => Self::of_cpu(JFR_CPU_TIME),
                None => Self::by_wall_clock(RUNNING),
            });
        }
        let is_time = |name: &&str| {
            about
                .column(name)
                .is_some_and(|at| about.metrics[at].unit == Unit::Nanoseconds)
        };
        let metric = ["cpu-clock", "task-clock"].into_iter().find(is_time);
        has_waits.then(|| Self::of_cpu(metric.unwrap_or("cpu")))
    }

    /// For a metric that counts samples, of which there are so many a second.
    pub const fn at_rate(self, rate: u64) -> Self {
        Self {
            period: Some(Duration::from_nanos(1_000_000_000 / rate)),
            ..self
        }
    }
}
