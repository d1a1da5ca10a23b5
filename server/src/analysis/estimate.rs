//! How much faster one program is than another, from pairs of timings. It has no clock.
//!
//! Each round gives the logarithm of a ratio. The interval is looked at after every round, which would
//! make an ordinary one far too bold. So it is a *confidence sequence*: the chance that it ever misses
//! the truth, however long it goes on, is at most 1 in 20. It is where two such sequences overlap, each
//! of which has half of that chance:
//!
//! - One is of Student's kind (Wang and Ramdas, "Anytime-valid t-tests", 2023). It takes the rounds to
//!   be normal, and so can settle a large change in four.
//! - The other is by betting (Waudby-Smith and Ramdas, "Estimating means of bounded random variables by
//!   betting", 2023). As the order in a round is random, a round is as likely to be above the truth as
//!   below, by any amount. Whoever bets against the truth can expect no gain, so a value against which
//!   bets gain much is not the truth. A round that a neighbour has spoilt costs only one stake.

use serde::Serialize;

/// Of each of the two sequences.
const RISK: f64 = 0.025;
/// The Student's one is best for a change of about one over the root of this, in standard deviations.
const PRECISION: f64 = 0.25;
/// The bets: each part of the wealth, staked on each of so many sizes of noise from the smallest up.
const STAKES: [f64; 3] = [0.25, 0.5, 0.85];
const SIZES: i32 = 6;
const SMALLEST_SIZE: f64 = 0.001;
const SIZE_STEP: f64 = 3.0;
const BISECTIONS: usize = 30;
/// A change within this fraction is none.
const SAME: f64 = 0.01;
/// Two copies of one program can differ by this much, through where they lie in memory and on disk.
const MARGIN: f64 = 0.002;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Faster,
    Slower,
    Same,
    Undecided,
}

/// Changes are fractions of the base's time, and negative for a gain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub change: f64,
    /// `None` while there are too few rounds.
    pub interval: Option<[f64; 2]>,
    pub rounds: usize,
}

impl Estimate {
    /// Each round has the new time, and the base's. `None` if there is none.
    pub fn of(rounds: &[[f64; 2]]) -> Option<Self> {
        let logs = logs(rounds);
        let change = centre(&logs)?;
        let ([low, high], [least, most]) = (by_student(&logs), by_betting(&logs));
        // They fail to overlap only where the rounds are far from normal.
        let [low, high] = match low < most && least < high {
            true => [low.max(least), high.min(most)],
            false => [least, most],
        };
        let is_bounded = low.is_finite() && high.is_finite();
        Some(Self {
            change: change.exp_m1(),
            interval: is_bounded.then(|| [low.min(change), high.max(change)].map(f64::exp_m1)),
            rounds: rounds.len(),
        })
    }

    /// Of counts that are the same in each run.
    pub fn exact(now: i64, before: i64) -> Self {
        let change = now as f64 / before.max(1) as f64 - 1.0;
        Self {
            change,
            interval: Some([change; 2]),
            rounds: 1,
        }
    }

    pub fn verdict(&self) -> Verdict {
        match self.interval {
            Some([low, high]) if -SAME < low && high < SAME => Verdict::Same,
            Some([_, high]) if high < -MARGIN => Verdict::Faster,
            Some([low, _]) if low > MARGIN => Verdict::Slower,
            _ => Verdict::Undecided,
        }
    }

    pub fn is_change(&self) -> bool {
        matches!(self.verdict(), Verdict::Faster | Verdict::Slower)
    }

    /// It may be so by too little for the verdict.
    pub fn is_surely_positive(&self) -> bool {
        (self.interval).is_some_and(|[low, high]| low > MARGIN || low == high && low > 0.0)
    }

    fn radius(&self) -> Option<f64> {
        let [low, high] = self.interval?.map(f64::ln_1p);
        Some((high - low) / 2.0)
    }

    /// Whether its size is known too, and not only its sign.
    pub fn is_sharp(&self) -> bool {
        let is_narrow = |radius| radius < self.change.ln_1p().abs() / 2.0;
        self.verdict() == Verdict::Same || self.is_change() && self.radius().is_some_and(is_narrow)
    }

    /// About how many rounds in all would give a verdict, if the estimate is right. `None` while the
    /// interval says little of the noise.
    pub fn rounds_needed(&self) -> Option<usize> {
        const FEW: usize = 10;
        let size = self.change.abs();
        let room = (SAME - size).max(size - MARGIN);
        let radius = self.radius().filter(|_| self.rounds >= FEW)?;
        Some((self.rounds as f64 * (radius / room).powi(2).max(2.0)) as usize)
    }
}

/// Each time as it would be with no load. A run's load is the part of it that a busy machine took.
///
/// That part is left out of the times already. But a program with several threads is still timed too
/// short or too long under load, and a round would be spoilt whenever a neighbour came or went in it.
/// So the trend of time with load is taken out, as it shows among the runs of each side.
pub fn at_rest(rounds: &[[f64; 2]], loads: &[[f64; 2]]) -> Vec<[f64; 2]> {
    /// With fewer rounds, or a load that varies less, the trend would be mostly noise.
    const FEW: usize = 6;
    const LEAST_SPREAD: f64 = 0.05;
    let count = rounds.len() as f64;
    let (mut together, mut spread) = (0.0, 0.0);
    for side in 0..2 {
        let mean = loads.iter().map(|it| it[side]).sum::<f64>() / count;
        for (times, loads) in rounds.iter().zip(loads) {
            together += (loads[side] - mean) * times[side].max(1.0).ln();
            spread += (loads[side] - mean).powi(2);
        }
    }
    let is_telling = rounds.len() >= FEW && spread > 2.0 * count * LEAST_SPREAD.powi(2);
    let trend = if is_telling { together / spread } else { 0.0 };
    let level = |(times, loads): (&[f64; 2], &[f64; 2])| {
        [0, 1].map(|side| times[side] * (-trend * loads[side]).exp())
    };
    rounds.iter().zip(loads).map(level).collect()
}

/// A time for each side, as is typical of these rounds, whose ratio is the estimate's.
pub fn typical(rounds: &[[f64; 2]]) -> Option<[f64; 2]> {
    let half = (centre(&logs(rounds))? / 2.0).exp();
    let both = median(rounds.iter().map(|[a, b]| (a * b).sqrt()).collect())?;
    Some([both * half, both / half])
}

fn logs(rounds: &[[f64; 2]]) -> Vec<f64> {
    let log = |[now, before]: &[f64; 2]| (now.max(1.0) / before.max(1.0)).ln();
    rounds.iter().map(log).collect()
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some(values[last / 2].midpoint(values[last.div_ceil(2)]))
}

/// Huber's estimate: the mean, with each round drawn in to the typical distance from it.
fn centre(logs: &[f64]) -> Option<f64> {
    let middle = median(logs.into())?;
    let reach = 1.5 * median(logs.iter().map(|it| (it - middle).abs()).collect())?;
    let pull = |at: f64| (logs.iter().map(|it| (it - at).clamp(-reach, reach))).sum::<f64>();
    Some(bisect([middle - reach, middle + reach], |at| {
        pull(at) > 0.0
    }))
}

/// The place between two ends at which `is_before` stops holding.
fn bisect([mut low, mut high]: [f64; 2], is_before: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..BISECTIONS {
        let middle = low.midpoint(high);
        *if is_before(middle) {
            &mut low
        } else {
            &mut high
        } = middle;
    }
    low.midpoint(high)
}

fn by_student(logs: &[f64]) -> [f64; 2] {
    let count = logs.len() as f64;
    let mean = logs.iter().sum::<f64>() / count;
    let variance = logs.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / count;
    let weight = count + PRECISION;
    let bound = (RISK * RISK * PRECISION / weight).powf(count.recip());
    let radius = match bound * weight - PRECISION {
        room if room > 0.0 => (variance * weight * (1.0 - bound) / room).sqrt(),
        _ => f64::INFINITY,
    };
    [mean - radius, mean + radius]
}

fn by_betting(logs: &[f64]) -> [f64; 2] {
    // Half of the wealth is staked that the truth is above a value, and half that it is below.
    let lowest = |sign: f64| {
        let is_refuted = |value: f64| wealth(logs.iter().map(|it| sign * it - value)) > 2.0 / RISK;
        let farthest = logs.iter().fold(1.0, |most, it| it.abs().max(most)) * 2.0;
        match is_refuted(-farthest) {
            true => bisect([-farthest, farthest], is_refuted),
            false => f64::NEG_INFINITY,
        }
    };
    [lowest(1.0), -lowest(-1.0)]
}

/// What a unit has become that was spread over all the bets that `excesses` are positive.
fn wealth(excesses: impl Iterator<Item = f64> + Clone) -> f64 {
    let sizes = (0..SIZES).map(|step| SMALLEST_SIZE * SIZE_STEP.powi(step));
    let bets = sizes.flat_map(|size| STAKES.map(|stake| (size, stake)));
    let outcome = |(size, stake): (f64, f64)| {
        let wins = excesses.clone().map(|it| (it / size).clamp(-1.0, 1.0));
        let factors = wins.map(|win| 1.0 + stake * win);
        factors.fold(1.0, |wealth, factor| f64::min(wealth * factor, 1e300))
    };
    bets.map(outcome).sum::<f64>() / (f64::from(SIZES) * STAKES.len() as f64)
}

#[cfg(test)]
mod tests;
