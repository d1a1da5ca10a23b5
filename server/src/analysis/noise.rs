//! How much two runs of an unchanged program differ. docs/change.md gives the method to users.
//!
//! There are three causes. *Sampling error* follows from the number of samples. *Jitter* is how
//! much one line's time varies with the machine's mood. *Drift* is what the mood does to all alike.

use super::change::{Changed, compared};
use super::costs::Costs;
use super::figures::Figures;

/// The chance that two runs of one program show any change, however many lines they have.
const FALSE_ALARMS: f64 = 0.05;
/// The relative standard deviation of a line in one run, unless repeats measure it.
const ASSUMED_JITTER: f64 = 0.06;
/// Repeats follow one another closely, so they may look calmer than the machine is.
const MIN_JITTER: f64 = 0.01;
/// Lines that differ by more than this have been changed, however many they are.
const MAX_SCATTER: f64 = 0.15;
/// No more than this factor is put down to drift, unless repeats measure it.
pub const ASSUMED_MAX_DRIFT: f64 = 1.25;
/// A line with fewer samples than this, in both runs together, says nothing by itself.
const ENOUGH_SAMPLES: f64 = 20.0;
/// A sampler that has fallen behind takes about so many at once, all of one stack.
const BURST: f64 = 5.0;
/// From so many repeats in turn, their spread says more than the model.
const ENOUGH_REPEATS: f64 = 8.0;
/// With fewer lines, one that has changed could be the median.
const ENOUGH_LINES: usize = 5;
/// The median size of a standard normal value.
const MEDIAN_SIZE: f64 = 0.6745;

/// The self cost of each line, on one side of a comparison.
pub(super) struct Side<'a> {
    pub costs: &'a Costs<'a>,
    pub lines: Vec<i64>,
    /// The same with the library code that the line calls, and with all that it calls.
    pub own: Vec<i64>,
    pub totals: Vec<i64>,
    /// By line: the variance of its mean over the repeats. Empty for a single run.
    pub spreads: Vec<f64>,
    /// The whole cost of each repeat.
    pub wholes: Vec<i64>,
    /// Its repeats took turns with the other side's.
    pub is_paired: bool,
}

/// What a difference must exceed.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    /// What one sample stands for, now and before. Both are 0 for exact counts.
    weights: [f64; 2],
    /// The relative variance that jitter gives to a difference.
    jitter: f64,
    /// How much more cost has lost its callers on one side than on the other. Any total may be
    /// off by that.
    slack: f64,
    /// In standard deviations.
    threshold: f64,
    /// The factor by which the typical line has changed, and as much of that as the machine could
    /// have caused.
    typical: f64,
    drift: f64,
    /// The lower and upper quartile of the factors by which the own costs of lines have changed.
    /// `None` if the user's code has too few samples.
    own_quartiles: Option<[f64; 2]>,
    /// The relative variance that the machine gives to a difference of the whole runs.
    mood: f64,
    /// Where a group's own spread is trusted in place of the model: the factor on it, for the few
    /// repeats that it is from.
    caution: Option<f64>,
    /// Whether both sides have repeats.
    pub is_measured: bool,
    /// Where the runs differ in their work, so that only shares are compared: what those are of.
    pub shares_of: Option<i64>,
}

impl Noise {
    pub const NONE: Self = Self {
        weights: [0.0; 2],
        jitter: 0.0,
        slack: 0.0,
        threshold: 0.0,
        typical: 1.0,
        drift: 1.0,
        own_quartiles: None,
        mood: 0.0,
        caution: None,
        is_measured: false,
        shares_of: None,
    };

    pub(super) fn new(now: &Side, before: &Side) -> Self {
        let weights = [now, before].map(|side| side.costs.sample_weight());
        let weight = weights[0].max(weights[1]);
        let lines = Lines::new(&now.lines, &before.lines, weight);
        let broken =
            |side: &Side| side.costs.broken.unwrap_or(0.0) / 100.0 * side.costs.basis as f64;
        let totals = now.totals.iter().zip(&before.totals);
        let compared =
            totals.filter(|&(&now, &before)| now as f64 + before as f64 >= lines.enough / 2.0);
        let repeats = now.wholes.len().min(before.wholes.len()) as f64;
        let mut noise = Self {
            weights,
            slack: (broken(now) - broken(before)).abs(),
            threshold: threshold(FALSE_ALARMS / compared.count().max(1) as f64),
            is_measured: !now.spreads.is_empty() && !before.spreads.is_empty(),
            caution: (before.is_paired && repeats >= ENOUGH_REPEATS)
                .then(|| (repeats + 5.0) / (repeats - 1.0)),
            ..Self::NONE
        };
        // What a program allocates does not depend on the machine.
        if now.costs.metric().is_work() {
            let limit = match (now.max_drift(), before.max_drift()) {
                (Some(now), Some(before)) => now.max(before),
                _ => ASSUMED_MAX_DRIFT,
            };
            let own = Lines::new(&now.own, &before.own, weight);
            noise.own_quartiles = own.ratio(0.25).zip(own.ratio(0.75)).map(Into::into);
            noise.typical = lines.ratio(0.5).unwrap_or(1.0);
            noise.drift = noise.typical.clamp(limit.recip(), limit);
            noise.jitter = now.jitter(weights[0]) + before.jitter(weights[1]);
            noise.mood = (limit.ln() / threshold(FALSE_ALARMS)).powi(2) + noise.jitter / 2.0;
            noise.jitter = noise.jitter.max(noise.scatter(&lines));
        }
        noise
    }

    /// Whether the lines have moved with the whole, by at least half as much as `factor`. Most of
    /// all lines must have, and three quarters of the user's: the many library lines under one
    /// call move together when that call alone has changed.
    pub(super) fn is_drift(&self, factor: f64) -> bool {
        let follows = |ratio: f64| (ratio - 1.0) / (factor - 1.0) > 0.5;
        follows(self.typical) && self.own_quartiles.into_iter().flatten().all(follows)
    }

    /// For the whole cost. With `by_sampling_alone`, the machine is taken to have been the same.
    pub(super) fn is_exceeded_in_all(
        &self,
        now: i64,
        before: i64,
        by_sampling_alone: bool,
    ) -> bool {
        if self.is_exact() {
            return now != before;
        }
        let (now, before) = (now as f64, before as f64);
        let cost = (now.abs() + before.abs()) / 2.0;
        let mood = if by_sampling_alone { 0.0 } else { self.mood };
        let variance = self.sampling_variance(cost) + mood * cost * cost;
        (now - before).abs() > threshold(FALSE_ALARMS) * variance.sqrt()
    }

    pub fn is_exact(&self) -> bool {
        self.weights == [0.0; 2]
    }

    /// `spreads` has one for each figure that is `compared`.
    pub(super) fn judge(&self, now: &Figures, before: &Figures, spreads: [f64; 3]) -> Changed {
        let (now, before) = (compared(now), compared(before));
        let exceeds = |at: usize| self.is_exceeded(now[at], before[at], spreads[at]);
        let self_cost = exceeds(0);
        let [blame, total] = [1, 2].map(|at| {
            let is_all_self = (now[at], before[at]) == (now[0], before[0]);
            exceeds(at) && (is_all_self || now[at].abs_diff(before[at]) as f64 > self.slack)
        });
        Changed {
            self_cost,
            blame,
            total,
        }
    }

    /// `spread` is the variance of the difference as repeats show it, or 0.
    pub fn is_exceeded(&self, now: i64, before: i64, spread: f64) -> bool {
        if self.is_exact() {
            return now != before;
        }
        let (now, before) = (now as f64, before as f64);
        // It must stand out whether or not the drift was the machine's, and reached this line.
        let drifted = before * self.drift;
        let expected = now.clamp(before.min(drifted), before.max(drifted));
        let cost = (now.abs() + expected.abs()) / 2.0;
        let variance = match self.caution.filter(|_| spread > 0.0) {
            // Samples at an even pace vary far less than the model's, which come by chance.
            Some(caution) => {
                caution * spread + self.sampling_variance(0.0) + (MIN_JITTER * cost).powi(2)
            }
            None => spread.max(self.sampling_variance(cost) + self.jitter * cost * cost),
        };
        (now - expected).abs() > self.threshold * variance.sqrt()
    }

    fn sampling_variance(&self, cost: f64) -> f64 {
        let burst = BURST * self.weights[0].max(self.weights[1]);
        (self.weights[0] + self.weights[1]) * cost + burst * burst
    }

    /// The jitter that the lines themselves show, since most of them have not changed.
    fn scatter(&self, lines: &Lines) -> f64 {
        let excess = |&[now, before]: &[f64; 2]| {
            let cost = (now + before * self.drift) / 2.0;
            let deviation = (now - before * self.drift) / MEDIAN_SIZE;
            // The median of a few lines can be well above what sampling gives on average.
            let unexplained = deviation * deviation - 2.0 * self.sampling_variance(cost);
            (unexplained / (cost * cost), cost.sqrt())
        };
        let all = lines.notable.iter().map(excess).collect();
        let typical = quantile(all, 0.5).filter(|_| lines.notable.len() >= ENOUGH_LINES);
        typical.unwrap_or(0.0).min(MAX_SCATTER * MAX_SCATTER)
    }
}

impl Side<'_> {
    /// Few repeats tell little of the spread, so it is taken to be larger, as by Student's t.
    fn caution(&self) -> f64 {
        let count = self.wholes.len() as f64;
        (count + 3.0) / (count - 1.0)
    }

    /// The relative variance of a line's cost, beyond sampling error.
    fn jitter(&self, weight: f64) -> f64 {
        if self.spreads.is_empty() {
            return ASSUMED_JITTER * ASSUMED_JITTER;
        }
        let lines = self
            .lines
            .iter()
            .map(|&cost| cost as f64)
            .zip(&self.spreads);
        let notable = lines.filter(|&(cost, _)| cost >= weight * ENOUGH_SAMPLES);
        let (excess, whole) = notable.fold((0.0, 0.0), |(excess, whole), (cost, spread)| {
            (excess + spread / cost - weight, whole + cost)
        });
        (self.caution() * excess / f64::max(whole, 1.0)).max(MIN_JITTER * MIN_JITTER)
    }

    /// From the slowest and the fastest repeat.
    fn max_drift(&self) -> Option<f64> {
        let (least, most) = self.wholes.iter().min().zip(self.wholes.iter().max())?;
        let range = (*most).max(1) as f64 / (*least).max(1) as f64;
        Some(range.powf(self.caution().sqrt()))
    }
}

/// The costs of lines, now and before.
struct Lines {
    notable: Vec<[f64; 2]>,
    /// All those with too few samples, taken together.
    rest: [f64; 2],
    /// The least that a notable line costs.
    enough: f64,
}

impl Lines {
    fn new(now: &[i64], before: &[i64], weight: f64) -> Self {
        let pair = |(&now, &before): (&i64, &i64)| [now, before].map(|cost| cost.max(0) as f64);
        let pairs = now.iter().zip(before).map(pair);
        let enough = weight * ENOUGH_SAMPLES;
        let (notable, small): (Vec<_>, Vec<_>) = pairs.partition(|[a, b]| a + b >= enough);
        let sum = |side: usize| small.iter().map(|pair| pair[side]).sum();
        Self {
            notable,
            rest: [sum(0), sum(1)],
            enough,
        }
    }

    /// A quantile of the factors by which the lines have changed. A line's vote grows with the
    /// root of its cost, so that one hot line cannot outvote the rest.
    fn ratio(&self, fraction: f64) -> Option<f64> {
        let vote = |&[now, before]: &[f64; 2]| (now / before, now.min(before).sqrt());
        let mut votes: Vec<_> = self.notable.iter().map(vote).collect();
        let [now, before] = self.rest;
        if now + before >= self.enough {
            votes.push((now / before, now.min(before) / self.enough.sqrt()));
        }
        quantile(votes, fraction)
    }
}

/// Of `(value, weight)` pairs, the value that has this fraction of the weight below it.
fn quantile(mut values: Vec<(f64, f64)>, fraction: f64) -> Option<f64> {
    values.retain(|&(_, weight)| weight > 0.0);
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = values.iter().map(|(_, weight)| weight).sum::<f64>() * fraction;
    let found = values.into_iter().find(|(_, weight)| {
        left -= weight;
        left <= 0.0
    });
    found.map(|(value, _)| value)
}

/// How many standard deviations a normal value strays beyond, either way, with this chance.
fn threshold(chance: f64) -> f64 {
    let steps = (0..).map(|step| f64::from(step) / 100.0);
    let mut beyond = steps.filter(|z| libm::erfc(z / std::f64::consts::SQRT_2) <= chance);
    beyond.next().unwrap_or_default()
}

#[cfg(test)]
mod tests;
