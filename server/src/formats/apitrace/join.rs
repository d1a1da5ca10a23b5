//! Joins the calls of a replay with the backtraces of a dump, by call number.

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use crate::formats::builder::Builder;
use crate::model::recorded::Function;
use crate::model::{LabelsId, Name, Peak, Sample, StackId, Unit};

/// A dump is of the same trace if at least this many calls agree for each that does not.
const JOINED_PER_MISMATCH: usize = 10;

/// The columns that hold costs.
pub const METRICS: [(&str, Unit); 5] = [
    ("gpu_dura", Unit::Nanoseconds),
    ("cpu_dura", Unit::Nanoseconds),
    ("pixels", Unit::Count),
    ("vsize_dura", Unit::Bytes),
    ("rss_dura", Unit::Bytes),
];

/// One call of the graphics API.
pub struct ReplayedCall {
    pub number: u64,
    pub name: Name,
    pub labels: LabelsId,
    pub costs: [i64; METRICS.len()],
}

/// Calls wait here until all files are read, since the dump may come first or last.
#[derive(Default)]
pub struct Replay {
    pub calls: Vec<ReplayedCall>,
    /// By call number: the call's name, and its callers.
    pub backtraces: FxHashMap<u64, (Name, StackId)>,
}

/// Joins the calls with their backtraces.
pub fn finish(builder: &mut Builder) -> Result<()> {
    let Replay { calls, backtraces } = builder.take_kept();
    let profile = &mut builder.profile;
    let metrics = METRICS.map(|(name, _)| {
        profile
            .about
            .metrics
            .iter()
            .position(|metric| metric.name == name)
    });
    let (mut joined, mut mismatched) = (0, 0);
    for call in &calls {
        let backtrace = backtraces.get(&call.number);
        let callers = backtrace
            .filter(|(name, _)| *name == call.name)
            .map(|&(_, stack)| stack);
        joined += usize::from(callers.is_some());
        mismatched += usize::from(backtrace.is_some() && callers.is_none());
        let function = Function {
            name: call.name,
            ..profile.function("", "", "[graphics API]")
        };
        let frame = profile.frame(function, 0);
        let sample = Sample {
            stack: profile.stacks.push(callers.unwrap_or_default(), frame),
            labels: call.labels,
        };
        profile.samples.add(sample, 1, &[]);
        for (metric, cost) in metrics
            .iter()
            .zip(call.costs)
            .filter_map(|(metric, cost)| Some(((*metric)?, cost)))
        {
            profile.samples.add_one(sample, 0, metric, cost);
            let peak = Peak {
                cost,
                call: call.number,
            };
            let longest = profile
                .about
                .peaks
                .entry((call.labels, metric))
                .or_insert(peak);
            if cost > longest.cost {
                *longest = peak;
            }
        }
    }
    ensure!(
        mismatched <= joined / JOINED_PER_MISMATCH,
        "the dump is of another trace, as {mismatched} of its calls differ; \
         dump the trace that was replayed"
    );
    if calls.is_empty() {
        Ok(())
    } else {
        profile.check_sums()
    }
}
