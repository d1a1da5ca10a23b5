//! The samples in a span of time.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::model::{Sample, Table, Unit};

/// With more of its cost in samples that have no time, a metric has no times.
const MAX_UNTIMED: f64 = 0.01;

/// In nanoseconds from the first sample. It holds its start, but not its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeRange {
    pub start: i64,
    pub end: Option<i64>,
}

/// `2s..6s`, `500ms..` or `..1.5s`. A bare number has the other's unit, or else is seconds.
impl FromStr for TimeRange {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let expected = "a time range is written as 2s..6s, 500ms.. or ..1.5s";
        let (start, end) = text.split_once("..").context(expected)?;
        let [start, end] = [start, end].map(|side| {
            let (number, unit) =
                side.split_at(side.find(char::is_alphabetic).unwrap_or(side.len()));
            (number.trim(), unit.trim())
        });
        let side = |(number, unit): (&str, &str), other: &str| -> Result<Option<i64>> {
            if number.is_empty() && unit.is_empty() {
                return Ok(None);
            }
            let named = [unit, other].into_iter().find(|unit| !unit.is_empty());
            let (unit, scale) =
                Unit::parse(named.map_or("s", |unit| if unit == "m" { "min" } else { unit }));
            let is_time = |number: &f64| *number >= 0.0 && unit == Unit::Nanoseconds;
            let number = number.parse().ok().filter(is_time).context(expected)?;
            Ok(Some((number * scale as f64).round() as i64))
        };
        let (start, end) = (side(start, end.1)?.unwrap_or(0), side(end, start.1)?);
        ensure!(
            end.is_none_or(|end| end > start),
            "a time range must end after it starts"
        );
        Ok(Self { start, end })
    }
}

/// It parses as what it was.
impl fmt::Display for TimeRange {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let spell = |time: i64| match time {
            1..1_000_000 => format!("{}µs", time as f64 / 1e3),
            1_000_000..1_000_000_000 => format!("{}ms", time as f64 / 1e6),
            _ => format!("{}s", time as f64 / 1e9),
        };
        write!(
            out,
            "{}..{}",
            spell(self.start),
            self.end.map(spell).unwrap_or_default()
        )
    }
}

/// How much of one row's cost in one metric is in the range, and how much in all.
#[derive(Clone, Copy, Default)]
struct Parts {
    weight: [f64; 2],
    moments: [f64; 2],
    is_merged: bool,
}

impl TimeRange {
    /// Whether nearly all of a metric's cost has times.
    pub fn applies_to(samples: &Table<Sample>, metric: usize) -> bool {
        let mut is_timed = vec![false; samples.count()];
        for moment in samples.times.moments() {
            is_timed[moment.row as usize] |= usize::from(moment.metric) == metric;
        }
        let mut sums = [0.0; 2];
        for (row, is_timed) in samples.rows().zip(is_timed) {
            sums[usize::from(is_timed)] += (row.values[metric] as f64).abs();
        }
        sums[0] < MAX_UNTIMED * sums[1]
    }

    /// The samples in it, and whether some that were merged lie across its edges. Calls have no
    /// times, and so are not counted.
    pub fn cut(self, samples: &Table<Sample>, metrics: usize) -> (Table<Sample>, bool) {
        let [first, last] = samples.times.span.unwrap_or_default();
        let end = self.end.map(|end| first.saturating_add(end));
        let span = [
            first.saturating_add(self.start),
            end.filter(|&end| end < last).unwrap_or(i64::MAX),
        ];
        let mut parts = vec![Parts::default(); samples.count() * metrics];
        let mut is_rough = false;
        for moment in samples.times.moments() {
            let part = moment.part_in(span);
            let all = &mut parts[moment.row as usize * metrics + usize::from(moment.metric)];
            for (index, part) in [part, 1.0].into_iter().enumerate() {
                all.weight[index] += part * moment.weight as f64;
                all.moments[index] += part;
            }
            all.is_merged |= moment.is_merged;
            is_rough |= moment.is_merged && part.fract() != 0.0;
        }
        let mut table = Table::new(metrics);
        for (row, parts) in samples.rows().zip(parts.chunks(metrics)) {
            for (metric, parts) in parts
                .iter()
                .enumerate()
                .filter(|(_, at)| at.weight[0] > 0.0)
            {
                let of = |amount: f64, [inside, all]: [f64; 2]| (amount * inside / all).round();
                let counted = if parts.is_merged {
                    parts.weight
                } else {
                    parts.moments
                };
                let count = of(row.sample_count(metric) as f64, counted) as u64;
                let cost = of(row.values[metric] as f64, parts.weight) as i64;
                table.add_samples(*row.key, count, metric, cost);
            }
        }
        (table, is_rough)
    }
}
