//! Sums weights exactly, and makes whole costs of them once all are known.

use anyhow::Result;

use super::rows::{Columns, ONE, Weights};
use crate::formats::{idle, values};
use crate::model::{Interner, Metric, Recorded, Sample, Unit};

/// Fractions that cannot be rounded are multiplied by this.
const MICRO: i64 = 1_000_000;
/// Rounding moves a stack by up to 1, which shows in the shares of a smaller whole.
const SMALLEST_ROUNDED_WHOLE: i128 = 100;

/// The rows so far, by stack.
pub struct Sums {
    columns: Columns,
    samples: Interner<usize, Sample>,
    /// By sample: the number of its rows, and their weights.
    sums: Vec<(u64, Weights)>,
    has_fractions: bool,
}

impl Sums {
    pub fn new(columns: Columns) -> Self {
        Self {
            columns,
            samples: Interner::default(),
            sums: Vec::new(),
            has_fractions: false,
        }
    }

    pub fn add(&mut self, sample: Sample, weights: Weights) {
        let index = self.samples.intern(sample);
        self.sums.resize(self.samples.count(), Default::default());
        let (rows, sums) = &mut self.sums[index];
        *rows += 1;
        for (sum, weight) in sums.iter_mut().zip(weights).filter(|(_, new)| *new != 0) {
            *sum = sum.saturating_add(weight);
            self.has_fractions |= weight % i128::from(ONE) != 0;
        }
    }

    /// Whether rounding would distort the weights, as it does seconds.
    fn needs_finer_unit(&self) -> bool {
        let sizes = self.sums.iter().flat_map(|(_, weights)| weights);
        let sizes = sizes.map(|weight| weight.saturating_abs() / i128::from(ONE / MICRO));
        let whole = sizes.clone().fold(0, i128::saturating_add);
        let has_small = sizes.clone().any(|size| (1..MICRO.into()).contains(&size));
        self.has_fractions
            && (has_small || whole < SMALLEST_ROUNDED_WHOLE * i128::from(MICRO))
            && whole < (i64::MAX / 2).into()
    }

    /// Austin writes a row a sample. Elsewhere a whole number counts them.
    pub fn finish(self, profile: &mut Recorded, rows_are_samples: bool) -> Result<()> {
        let is_finer = self.needs_finer_unit();
        for (column, &(name, unit)) in self.columns.metrics().iter().enumerate() {
            let (unit, mut scale) = Unit::parse(unit);
            let mut name = name.to_owned();
            if is_finer && unit == Unit::Count {
                // Under its usual name, it could be compared with whole samples.
                (name, scale) = (format!("micro{name}"), MICRO);
                let note = format!("Weights are fractions, so {name} counts their millionths");
                profile.about.descriptions.push(note);
            }
            let metric = profile.metric(&name, unit)?;
            // Rounding the running total keeps the whole right.
            let (mut exact, mut rounded) = (0i128, 0i128);
            for (&sample, (rows, weights)) in self.samples.keys().iter().zip(&self.sums) {
                exact = exact.saturating_add(weights[column].saturating_mul(scale.into()));
                let next = exact
                    .saturating_add((ONE / 2).into())
                    .div_euclid(ONE.into());
                let cost = values::narrow(next - std::mem::replace(&mut rounded, next))?;
                let count = match unit {
                    _ if cost == 0 => 0,
                    Unit::Count if !self.has_fractions => cost.max(0) as u64,
                    // Which rows of the full mode went into which metric is not kept.
                    _ if self.columns == Columns::Full && name != "wall" => 0,
                    _ => rows * u64::from(rows_are_samples),
                };
                profile.samples.add_samples(sample, count, metric, cost);
            }
        }
        if self.columns == Columns::Full {
            self.describe_idle(profile)?;
        }
        Ok(())
    }

    fn describe_idle(&self, profile: &mut Recorded) -> Result<()> {
        let (name, unit) = self.columns.metrics()[0];
        let (name, (unit, scale)) = (name.to_owned(), Unit::parse(unit));
        let total = |column: usize| {
            let weights = self.sums.iter().map(|(_, weights)| weights[column]);
            let sum = weights.fold(0, i128::saturating_add);
            values::narrow(sum / i128::from(ONE / scale))
        };
        let (busy, wall) = (total(0)?, total(1)?);
        if (0..wall).contains(&busy) {
            let note = idle::describe(&Metric::new(name, unit), wall - busy, wall);
            profile.about.descriptions.push(note);
        }
        Ok(())
    }
}
