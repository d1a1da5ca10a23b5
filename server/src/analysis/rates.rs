//! Miss rates and instructions a cycle, which say more than the counters that they are made of.

use super::selection::find_metric;
use super::view::{Measure, View};

/// With fewer samples of a counter, a rate would be mostly chance.
const MIN_SAMPLES: f64 = 20.0;

/// A name, and the sums above and below the line.
const RATES: [(&str, &str, &str); 13] = [
    // callgrind and cachegrind
    ("L1 data misses", "D1mr D1mw", "Dr Dw"),
    ("Last-level data misses", "DLmr DLmw", "Dr Dw"),
    ("L1 instruction misses", "I1mr", "Ir"),
    ("Last-level instruction misses", "ILmr", "Ir"),
    ("Branch misses", "Bcm Bim", "Bc Bi"),
    // perf
    (IPC, "instructions", "cycles"),
    (IPC, "instructions", "cpu-cycles"),
    ("Cache misses", "cache-misses", "cache-references"),
    ("L1 data misses", "L1-dcache-load-misses", "L1-dcache-loads"),
    ("Last-level data misses", "LLC-load-misses", "LLC-loads"),
    ("Branch misses", "branch-misses", "branches"),
    ("Branch misses", "branch-misses", "branch-instructions"),
    // VTune
    (IPC, "INST_RETIRED.ANY", "CPU_CLK_UNHALTED.THREAD"),
];
pub const IPC: &str = "IPC";

/// One rate of a line or a function, with all that it calls.
pub struct Rate {
    pub name: &'static str,
    pub part: i64,
    pub whole: i64,
    /// It is from samples, or from totals that are estimates.
    pub estimated: bool,
    /// The metrics that it is made of.
    pub metrics: Vec<usize>,
}

impl View {
    pub fn rates(&self, measure: &Measure) -> Vec<Rate> {
        let sum = |names: &str| {
            let metrics = names
                .split(' ')
                .map(|name| find_metric(&self.placed.about, name).ok());
            let metrics: Vec<_> = metrics.collect::<Option<_>>()?;
            let costs = metrics
                .iter()
                .map(|&metric| Some(measure.metrics.get(metric)?.total));
            let cost = costs
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .fold(0, i64::saturating_add);
            let is_sure = cost as f64 >= MIN_SAMPLES * self.sample_weights[metrics[0]];
            is_sure.then_some((cost, metrics))
        };
        let rate = |&(name, above, below): &(&'static str, &str, &str)| {
            let ((part, above), (whole, below)) = (sum(above)?, sum(below)?);
            let metrics = [above, below].concat();
            let is_rough = |&metric: &usize| {
                measure.metrics[metric].estimated || self.sample_weights[metric] > 0.0
            };
            Some(Rate {
                name,
                part,
                whole,
                estimated: metrics.iter().any(is_rough),
                metrics,
            })
        };
        RATES.iter().filter_map(rate).collect()
    }
}
